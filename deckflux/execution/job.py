"""A task with what its items share, and how it is run wherever it lands."""

import io
import pickle
import pkgutil
import sys
import threading
import time
import traceback
from collections.abc import Callable, Mapping, Sequence
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Any

import cloudpickle
import numpy as np
from numpy.typing import NDArray

from deckflux.core.errors import InputError
from deckflux.execution.fingerprint import is_users, users_modules
from deckflux.sim.match.threads import limit_threads, one_blas_thread

Arrays = Mapping[str, NDArray[Any]]

# A task that runs tasks of its own has only the cores that it was given.
cores_of_task: ContextVar[int | None] = ContextVar("cores_of_task", default=None)


@dataclass(frozen=True)
class Failure:
    error: Exception
    message: str

    @classmethod
    def of(cls, error: Exception) -> "Failure":
        return cls(error, str(error) if isinstance(error, InputError) else f"{type(error).__name__}: {error}")


Outcome = Arrays | Failure
Timed = tuple[list[Outcome], float]  # the outcomes of a batch, and the seconds that they took together

_loaded = threading.local()
_PLAIN = (bool, int, float, str, np.float64, np.int64)


@dataclass(frozen=True)
class Job:
    """`task(shared, item)` for any item, with `threads` for the match kernel."""

    task: Callable[[Any, Any], Arrays]
    shared: Any
    threads: int = 1

    def run(self, items: Sequence[Any]) -> Timed:
        """The outcome of each item, in order. An error in one task does not stop the others."""
        started = time.perf_counter()
        token = cores_of_task.set(self.threads)
        try:
            with one_blas_thread(), limit_threads(self.threads):
                return [self._attempt(item) for item in items], time.perf_counter() - started
        finally:
            cores_of_task.reset(token)

    def _attempt(self, item: Any) -> Outcome:
        try:
            return {name: _plain(name, values) for name, values in self.task(self.shared, item).items()}
        except Exception as error:
            return Failure.of(error)


def pack(value: Any) -> bytes:
    """A pickle in which classes and functions from a script or a notebook travel by value."""
    _Packer(buffer := io.BytesIO()).dump(value)
    return buffer.getvalue()


def pack_with_modules(value: Any) -> bytes:
    """Like `pack`, but what comes from the user's own modules travels by value too, as it now stands."""
    registered = cloudpickle.list_registry_pickle_by_value()
    modules = {each.__name__: each for each in users_modules() if each.__name__ in sys.modules.keys() - registered}
    for module in modules.values():
        cloudpickle.register_pickle_by_value(module)
    try:
        return pack(value)
    finally:
        for module in modules.values():
            cloudpickle.unregister_pickle_by_value(module)


class _Packer(cloudpickle.Pickler):  # type: ignore[misc]
    """A worker imports a class of the user's module afresh, so the values set on it since then travel with its name."""

    def reducer_override(self, value: Any) -> Any:
        reduced = super().reducer_override(value)
        if reduced is not NotImplemented or not (isinstance(value, type) and is_users(value.__module__)):
            return reduced
        plain = {key: each for key, each in vars(value).items() if type(each) in _PLAIN and not key.startswith("__")}
        return _imported, (f"{value.__module__}:{value.__qualname__}", plain, value.__bases__)


def _imported(name: str, attributes: Mapping[str, Any], bases: tuple[type, ...]) -> Any:
    """The class with these attributes. Unpickling its `bases` has given those theirs."""
    kind = pkgutil.resolve_name(name)
    for key, value in attributes.items():
        if key not in vars(kind) or vars(kind)[key] != value:
            setattr(kind, key, value)
    return kind


def run_packed(packed_job: bytes, items: Sequence[Any]) -> Timed:
    """On a worker: run a job, which each thread unpacks once. Errors come back with their traceback as text."""
    if getattr(_loaded, "packed", None) != packed_job:
        _loaded.job, _loaded.packed = pickle.loads(packed_job), packed_job
    outcomes, seconds = _loaded.job.run(items)
    return [_portable(each.error) if isinstance(each, Failure) else each for each in outcomes], seconds


def _portable(error: Exception) -> Failure:
    """The error as a failure that plain pickle can carry."""
    trace, message = "".join(traceback.format_exception(error)), Failure.of(error).message
    try:
        error = pickle.loads(pickle.dumps(error))
    except Exception:
        error = RuntimeError(message)
    error.add_note(f"In a worker process:\n{trace}")
    return Failure(error, message)


def _plain(name: str, values: Any) -> NDArray[Any]:
    """A copy in one memory layout, as it would come back from a worker or from the store."""
    array = np.array(values, order="C")
    if array.dtype.hasobject:
        raise TypeError(f"a task must return arrays of numbers or text, but {name!r} holds Python objects")
    return array
