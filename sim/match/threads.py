"""Threads: the match kernel's, whose number changes no result, and those of linear algebra, whose number does."""

import sys
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from contextvars import ContextVar
from functools import lru_cache
from typing import Any, cast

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


def one_blas_thread() -> AbstractContextManager[Any]:
    """Threaded BLAS sums in another order, so it could make a result depend on the number of cores."""
    return cast(AbstractContextManager[Any], _blas_libraries(len(sys.modules)).limit(limits=1))


@lru_cache(maxsize=1)
def _blas_libraries(_modules_loaded: int) -> Any:
    """Finding them is slow, and only an import brings more."""
    return ThreadpoolController().select(user_api="blas")
