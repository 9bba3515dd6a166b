"""Run tasks on a Dask cluster. Everything travels over its connections, so workers need no shared disk."""

import pickle
import queue
import sys
import threading
import time
import uuid
import warnings
from collections import Counter
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager
from typing import Any

import cloudpickle

from deckflux.core.errors import InputError, import_extra
from deckflux.execution.board import Board
from deckflux.execution.fingerprint import source_fingerprint, users_modules
from deckflux.execution.job import Failure, Job, Outcome, pack

_CONNECT_SECONDS = 10.0
_NO_WORKER_SECONDS = 120.0  # a cluster that scales itself needs a while to answer the first tasks
_RECOUNT_SECONDS = 1.0
_BATCHES_PER_THREAD = 3  # so that a worker has its next batch while the last one's results travel
_SAME_EVERYWHERE = "Install the same deckflux and libraries here, on the scheduler and on every worker"

_loaded = threading.local()


@contextmanager
def dask_cluster(job: Job, board: Board, address: str) -> Iterator[Callable[[int], None]]:
    """Yield a function that keeps the cluster fed, and waits a moment for a batch to come back."""
    client = _connect(address)
    try:
        yield _Dispatcher(client, job, board, address).advance
    finally:
        client.close()  # which cancels whatever is left


def _connect(address: str) -> Any:
    distributed = import_extra("distributed", "cluster")
    try:
        return distributed.Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError, TypeError) as error:
        why = "no Dask scheduler answers there" if isinstance(error, OSError) else f"not a usable address ({error})"
        cause = f"{why}. Give the address that `dask scheduler` prints, such as tcp://HOST:8786"
        raise InputError(cause, place=f"scheduler {address}") from None


class _Dispatcher:
    def __init__(self, client: Any, job: Job, board: Board, address: str) -> None:
        self._client, self._board, self._place = client, board, f"scheduler {address}"
        self._name = f"deckflux-{uuid.uuid4().hex}"
        self._modules = [module for module in users_modules() if module.__name__ in sys.modules]
        self._running: dict[Any, tuple[list[int], str | None]] = {}
        self._threads: dict[str, int] = {}  # by worker
        self._load: Counter[str | None] = Counter()
        self._arrived: queue.SimpleQueue[Any] = queue.SimpleQueue()
        self._counted, self._staffed = -_RECOUNT_SECONDS, time.monotonic()
        # A task's result, unlike scattered data, is made again if the worker that holds it dies.
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Sending large graph")
            self._packed_job = client.submit(bytes, self._pack(job), key=self._name)

    def advance(self, _: int) -> None:
        try:
            self._count_threads()
            self._submit()
            self._receive_arrived()
        except queue.Empty:
            pass
        except CancelledError:
            raise self._lost() from None

    def _count_threads(self) -> None:
        now = time.monotonic()
        if self._client.status != "running":
            raise self._lost()
        if now - self._counted > _RECOUNT_SECONDS:
            try:
                self._threads, self._counted = self._client.nthreads(), now
            except OSError:
                raise self._lost() from None
            if self._threads:
                self._staffed = now
            elif now - self._staffed > _NO_WORKER_SECONDS:
                raise InputError("the cluster has no workers. Start some with `dask worker ADDRESS`", place=self._place)

    def _submit(self) -> None:
        threads = max(sum(self._threads.values()), 1)
        while len(self._running) < _BATCHES_PER_THREAD * threads:
            if not (batch := self._board.take(self._board.batch_size(threads))):
                return
            # Left to itself, Dask would queue every batch on the worker that first got the job.
            idlest = min(self._threads, key=lambda worker: self._load[worker] / self._threads[worker], default=None)
            items = self._pack([self._board.items[index] for index in batch])
            work = _run_batch, self._name, self._packed_job, items, source_fingerprint()
            future = self._client.submit(
                *work, workers=idlest, allow_other_workers=bool(idlest), priority=-batch[0], pure=False
            )
            self._running[future] = batch, idlest
            self._load[idlest] += 1
            future.add_done_callback(self._arrived.put)

    def _receive_arrived(self) -> None:
        """One request fetches all that are ready. A round trip for each could not keep up with a large cluster."""
        arrived = [self._arrived.get(timeout=0.2), *(self._arrived.get() for _ in range(self._arrived.qsize()))]
        try:
            answers = self._client.gather(arrived)
        except Exception:  # asked one by one, the faulty one says what is wrong
            answers = [None] * len(arrived)
        for future, answer in zip(arrived, answers, strict=True):
            self._receive(future, answer)

    def _receive(self, future: Any, answer: tuple[list[Outcome], float] | None) -> None:
        batch, worker = self._running.pop(future)
        self._load[worker] -= 1
        try:
            outcomes, seconds = answer or future.result()
        except (CancelledError, OSError):
            raise self._lost() from None
        except Exception as error:
            if type(error).__name__ != "KilledWorker":
                cause = f"the cluster cannot run this study ({Failure.of(error).message}). {_SAME_EVERYWHERE}"
                raise InputError(cause, place=self._place) from None
            if len(batch) > 1:
                self._board.give_back(batch)
                return
            died = InputError("every worker that tried this run died, perhaps for lack of memory")
            outcomes, seconds = [Failure.of(died)], 1.0
        self._board.post(batch, outcomes, seconds)

    def _lost(self) -> ConnectionError:
        return ConnectionError(f"{self._place}: the connection was lost. Run the same command again to resume")

    def _pack(self, value: Any) -> bytes:
        """Pack with the user's own modules inside, since workers do not have those files."""
        registered = cloudpickle.list_registry_pickle_by_value()
        modules = {each.__name__: each for each in self._modules if each.__name__ not in registered}
        for module in modules.values():
            cloudpickle.register_pickle_by_value(module)
        try:
            return pack(value)
        except (TypeError, pickle.PicklingError) as error:
            raise InputError(f"this study cannot be sent to a cluster: {error}", place=self._place) from None
        finally:
            for module in modules.values():
                cloudpickle.unregister_pickle_by_value(module)


def _run_batch(name: str, packed_job: bytes, items: bytes, source: str) -> tuple[list[Outcome], float]:
    """On a worker. Each of its threads unpacks the job once, for itself."""
    if source != source_fingerprint():
        raise InputError("a worker has another version of deckflux")
    if getattr(_loaded, "name", None) != name:
        _loaded.job, _loaded.name = pickle.loads(packed_job), name
    job: Job = _loaded.job
    return job.run_packed(items)
