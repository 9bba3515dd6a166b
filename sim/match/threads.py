"""How many threads the match kernel may use. Results are the same for any number."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

_threads: ContextVar[int] = ContextVar("match_threads", default=1)


def match_threads() -> int:
    return _threads.get()


@contextmanager
def limit_threads(threads: int) -> Iterator[None]:
    token = _threads.set(max(1, threads))
    try:
        yield
    finally:
        _threads.reset(token)
