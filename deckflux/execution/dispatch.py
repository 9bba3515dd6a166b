"""Hand a study's tasks to workers, local or on a cluster, in batches, and collect the outcomes in order."""

import sys
import threading
import time
from collections import Counter, deque
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import Future
from contextlib import contextmanager, suppress
from queue import Empty, SimpleQueue
from typing import Any, Protocol, TypeVar

from deckflux.execution.job import Arrays, Failure, Outcome, Timed

Worker = TypeVar("Worker")

POLL_SECONDS = 0.05
BATCHES_AHEAD = 3  # so that a worker has its next batch while the last one's results travel

_FIRST_POLL_SECONDS = 0.002  # a worker that is already there loads a job in a moment
_BATCH_SECONDS = 0.25  # long enough to hide the cost of a message, short enough to lose little to an interruption
_WORKERS_SERVED = 16  # at that length; more get longer batches, as one process handles every message
_BATCH_BYTES = 2 << 20
_HELD_BYTES = 16 << 20  # how far workers may run ahead of a slow task or a slow reader
_BYTES_PER_OUTCOME = 1000


class TaskQueue:
    """Hands out tasks in order and takes their outcomes in any order, holding only a bounded amount of them.

    A task is known by its index in `items`, and a batch is a list of indices. `save` is given each item with its
    result as soon as that arrives. The methods are safe across threads.
    """

    def __init__(
        self, items: Sequence[Any], waiting: Iterable[int], save: Callable[[Any, Arrays], None] | None = None
    ) -> None:
        self.items = items
        self._save = save
        self._waiting = deque(waiting)
        self._retries: deque[int] = deque()
        self._finished: dict[int, Outcome] = {}
        self._held_bytes = 0
        self._seconds_each: float | None = None
        self._bytes_each = _BYTES_PER_OUTCOME
        self.error: Exception | None = None  # set by another thread, for `collect` to raise
        self._opened = time.monotonic()
        self._changed = threading.Condition()

    @property
    def waiting(self) -> int:
        return len(self._waiting) + len(self._retries)

    def seconds_waiting(self) -> float:
        """The work that nobody has taken yet. Until a task ends, each is guessed to last as long as the study has."""
        each = time.monotonic() - self._opened if self._seconds_each is None else self._seconds_each
        return each * self.waiting

    def batch_size(self, workers: int) -> int:
        """Quick tasks travel together, but the last ones are spread over all the workers."""
        seconds = _BATCH_SECONDS * max(1, workers / _WORKERS_SERVED)
        by_time = seconds / max(self._seconds_each, 1e-6) if self._seconds_each is not None else 1
        return max(1, int(min(by_time, _BATCH_BYTES / self._bytes_each, self.waiting / (2 * workers))))

    def take(self, most: int) -> list[int]:
        """The next batch; empty if no task waits, or if too many outcomes wait to be handed on."""
        with self._changed:
            if self._retries:
                return [self._retries.popleft()]  # alone, in case it is what brought a worker down
            if self._held_bytes > _HELD_BYTES and len(self._finished) > 1:
                return []
            return [self._waiting.popleft() for _ in range(min(most, len(self._waiting)))]

    def retry(self, batch: Sequence[int]) -> None:
        with self._changed:
            self._retries.extend(batch)
            self._changed.notify_all()

    def finish(self, batch: Sequence[int], outcomes: Sequence[Outcome], seconds: float) -> None:
        """Store and hold the outcomes of a batch that took `seconds` in all."""
        for index, outcome in zip(batch, outcomes, strict=True):
            if self._save and not isinstance(outcome, Failure):
                self._save(self.items[index], outcome)
        size = sum(map(_size, outcomes))
        with self._changed:
            self._finished.update(zip(batch, outcomes, strict=True))
            self._held_bytes += size
            self._bytes_each = size // len(batch)
            each = seconds / len(batch)
            self._seconds_each = each if self._seconds_each is None else (self._seconds_each + each) / 2
            self._changed.notify_all()

    def collect(self, index: int, patience: float = 0) -> Outcome | None:
        """The outcome of a task, once. If it is not finished, wait at most `patience` seconds for any change."""
        with self._changed:
            if patience and index not in self._finished:
                self._changed.wait(patience)
            if self.error:
                raise self.error
            outcome = self._finished.pop(index, None)
            if outcome is not None:
                self._held_bytes -= _size(outcome)
            return outcome


def _size(outcome: Outcome) -> int:
    if isinstance(outcome, Failure):
        return _BYTES_PER_OUTCOME
    return _BYTES_PER_OUTCOME + sum(each.nbytes for each in outcome.values())


class Workers(Protocol[Worker]):
    """Somewhere to run one job's items. An error raised by any method stops the study."""

    size: int  # how many tasks run at once when every worker has joined
    batches_ahead: int  # how many batches each thread of a worker may hold

    def ready(self, seconds_waiting: float) -> Mapping[Worker, int]:
        """The workers that can take a batch now, with the number of batches that each runs at once."""

    def submit(self, worker: Worker, items: list[Any]) -> Future[Timed]:
        """Start on a batch."""

    def recover(self, error: Exception, tasks: int) -> Failure | None:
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
                        _receive(queue, workers, done, running.pop(done)[1])
                patience = min(1.25 * patience, POLL_SECONDS)
        except Exception as error:
            queue.error = error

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
        depth = workers.batches_ahead if queue.waiting > BATCHES_AHEAD * workers.size else 1
        if load[idlest] >= depth * threads[idlest] or not (batch := queue.take(queue.batch_size(workers.size))):
            return
        load[idlest] += 1
        yield idlest, batch


def _receive(queue: TaskQueue, workers: Workers[Any], done: Future[Timed], batch: list[int]) -> None:
    try:
        outcomes, seconds = done.result()
    except Exception as error:
        if failure := workers.recover(error, len(batch)):
            queue.finish(batch, [failure] * len(batch), seconds=1.0)
        else:
            queue.retry(batch)
    else:
        queue.finish(batch, outcomes, seconds)
