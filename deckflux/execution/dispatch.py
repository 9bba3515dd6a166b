"""The one loop that sends batches to workers, local or on a cluster, and takes in what their futures bring."""

import sys
import threading
from collections import Counter
from collections.abc import Iterator, Mapping
from concurrent.futures import Future
from contextlib import contextmanager, suppress
from queue import Empty, SimpleQueue
from typing import Any, Protocol, TypeVar

from deckflux.execution.job import Failure, Timed
from deckflux.execution.task_queue import TaskQueue

Worker = TypeVar("Worker")

POLL_SECONDS = 0.05
_FIRST_POLL_SECONDS = 0.002  # a worker that is already there loads a job in a moment
_BATCHES_PER_THREAD = 3  # so that a worker has its next batch while the last one's results travel


class Workers(Protocol[Worker]):
    """Somewhere to run one job's items. An error raised by any method stops the study."""

    size: int  # how many tasks run at once when every worker has joined

    def ready(self, seconds_waiting: float) -> Mapping[Worker, int]:
        """The workers that can take a batch now, with the number of batches that each runs at once."""

    def submit(self, worker: Worker, items: list[Any]) -> Future[Timed]:
        """Start on a batch."""

    def recover(self, worker: Worker, error: Exception, tasks: int) -> Failure | None:
        """A batch of `tasks` was lost to `error`. Return None to run them again, or else their outcome."""


@contextmanager
def dispatching(queue: TaskQueue, workers: Workers[Any]) -> Iterator[None]:
    """Keep `workers` busy from another thread, so that this one is free to run tasks and to read results."""
    arrived: SimpleQueue[Future[Timed] | None] = SimpleQueue()  # None ends the loop

    def dispatch() -> None:
        running: dict[Future[Timed], tuple[Any, list[int]]] = {}
        patience = _FIRST_POLL_SECONDS
        try:
            while True:
                for worker, batch in _next_batches(queue, workers, [worker for worker, _ in running.values()]):
                    future = workers.submit(worker, [queue.items[index] for index in batch])
                    running[future] = worker, batch
                    future.add_done_callback(arrived.put)
                with suppress(Empty):
                    for _ in range(max(1, arrived.qsize())):
                        if (done := arrived.get(timeout=patience)) is None:
                            return
                        _receive(queue, workers, done, *running.pop(done))
                patience = min(1.25 * patience, POLL_SECONDS)
        except Exception as error:
            queue.abort(error)

    thread = threading.Thread(target=dispatch, daemon=True)
    thread.start()
    try:
        yield
    finally:
        arrived.put(None)
        if not sys.is_finalizing():  # by which time threads no longer run
            thread.join()


def _next_batches(queue: TaskQueue, workers: Workers[Worker], busy: list[Worker]) -> Iterator[tuple[Worker, list[int]]]:
    """Batches for the idlest workers, until all have enough. `busy` names a worker once for each batch that it has."""
    threads = workers.ready(queue.seconds_waiting())
    load = Counter(busy)
    while threads:
        idlest = min(threads, key=lambda worker: load[worker] / threads[worker])
        # The last tasks must not wait behind one worker while another is about to be free.
        depth = _BATCHES_PER_THREAD if queue.waiting > _BATCHES_PER_THREAD * workers.size else 1
        if load[idlest] >= depth * threads[idlest] or not (batch := queue.take(queue.batch_size(workers.size))):
            return
        load[idlest] += 1
        yield idlest, batch


def _receive(queue: TaskQueue, workers: Workers[Worker], done: Future[Timed], worker: Worker, batch: list[int]) -> None:
    try:
        outcomes, seconds = done.result()
    except Exception as error:
        if failure := workers.recover(worker, error, len(batch)):
            queue.finish(batch, [failure] * len(batch), seconds=1.0)
        else:
            queue.retry(batch)
    else:
        queue.finish(batch, outcomes, seconds)
