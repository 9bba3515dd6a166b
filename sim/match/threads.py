"""Threads: the match kernel's, whose number changes no result, and those of linear algebra, whose number does."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

from threadpoolctl import ThreadpoolController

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


def blas_libraries() -> Any:
    """Those loaded so far, to `limit`. Finding them is slow, so callers keep the result."""
    return ThreadpoolController().select(user_api="blas")
