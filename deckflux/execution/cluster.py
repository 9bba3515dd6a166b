"""Workers on a Dask cluster. Everything travels over its connections, so they need no shared disk."""

import asyncio
import itertools
import pickle
import time
import uuid
import warnings
from concurrent.futures import CancelledError, Future
from typing import Any

from deckflux.core.errors import InputError, import_extra
from deckflux.execution.dispatch import BATCHES_AHEAD
from deckflux.execution.fingerprint import source_fingerprint
from deckflux.execution.job import Failure, Job, Timed, pack_with_modules, run_packed

_CONNECT_SECONDS = 10.0
_NO_WORKER_SECONDS = 120.0  # a cluster that scales itself needs a while to answer the first tasks
_RECOUNT_SECONDS = 1.0
_SAME_EVERYWHERE = "Install the same deckflux and libraries here, on the scheduler and on every worker"


def connect(address: str) -> Any:
    distributed = import_extra("distributed", "cluster")
    try:
        return distributed.Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError, TypeError) as error:
        why = "no Dask scheduler answers there" if isinstance(error, OSError) else f"not a usable address ({error})"
        cause = f"{why}. Give the address that `dask scheduler` prints, such as tcp://HOST:8786"
        raise InputError(cause, place=f"scheduler {address}") from None


class DaskWorkers:
    """A worker is known by its address. None stands for whichever joins an empty cluster first."""

    batches_ahead = BATCHES_AHEAD

    def __init__(self, client: Any, job: Job, address: str) -> None:
        self.size = 1
        self._client, self._place = client, f"scheduler {address}"
        self._threads: dict[str | None, int] = {}
        self._numbers = itertools.count()
        self._counted, self._last_seen = -_RECOUNT_SECONDS, time.monotonic()
        # A task's result, unlike scattered data, is made again if the worker that holds it dies.
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Sending large graph")
            self._packed_job = client.submit(bytes, self._pack(job), key=f"deckflux-{uuid.uuid4().hex}")

    def ready(self, seconds_waiting: float) -> dict[str | None, int]:
        now = time.monotonic()
        if self._client.status != "running":
            raise self._lost()
        if now - self._counted > _RECOUNT_SECONDS:
            try:
                self._threads, self._counted = self._client.nthreads(), now
            except (CancelledError, OSError):
                raise self._lost() from None
            self.size = max(1, sum(self._threads.values()))
            if self._threads:
                self._last_seen = now
            elif now - self._last_seen > _NO_WORKER_SECONDS:
                raise InputError("the cluster has no workers. Start some with `dask worker ADDRESS`", place=self._place)
        return self._threads or {None: 1}

    def submit(self, worker: str | None, items: list[Any]) -> Future[Timed]:
        # Left to itself, Dask would queue every batch on the worker that first got the job.
        place = {"workers": worker, "allow_other_workers": bool(worker), "priority": -next(self._numbers)}
        work = _run_batch, self._packed_job, self._pack(items), source_fingerprint()
        # Dask's own executor would report a result as an error if its worker died just after sending it.
        result = self._client.gather(self._client.submit(*work, **place, pure=False), asynchronous=True)
        return asyncio.run_coroutine_threadsafe(result, self._client.loop.asyncio_loop)

    def recover(self, error: Exception, tasks: int) -> Failure | None:
        """Dask itself replaces a dead worker's tasks, and gives up on a batch only when it has killed several."""
        if isinstance(error, CancelledError | OSError):
            raise self._lost()
        if type(error).__name__ != "KilledWorker":
            cause = f"the cluster cannot run this study ({Failure.of(error).message}). {_SAME_EVERYWHERE}"
            raise InputError(cause, place=self._place) from None
        if tasks > 1:
            return None
        return Failure.of(InputError("every worker that tried this run died, perhaps for lack of memory"))

    def _lost(self) -> ConnectionError:
        return ConnectionError(f"{self._place}: the connection was lost. Run the same command again to resume")

    def _pack(self, value: Any) -> bytes:
        try:
            return pack_with_modules(value)  # workers do not have the user's files
        except (TypeError, pickle.PicklingError) as error:
            raise InputError(f"this study cannot be sent to a cluster: {error}", place=self._place) from None


def _run_batch(packed_job: bytes, packed_items: bytes, source: str) -> Timed:
    """On a worker."""
    if source != source_fingerprint():
        raise InputError("a worker has another version of deckflux")
    return run_packed(packed_job, pickle.loads(packed_items))
