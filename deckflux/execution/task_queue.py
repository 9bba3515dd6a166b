"""The tasks of one study: which wait, and which are finished but not yet handed on. Safe across threads."""

import threading
import time
from collections import deque
from collections.abc import Iterable, Sequence
from typing import Any

from deckflux.execution.job import Failure, Outcome
from deckflux.execution.store import Store

_BATCH_SECONDS = 0.25  # long enough to hide the cost of a message, short enough to lose little to an interruption
_WORKERS_SERVED = 16  # at that length; more get longer batches, as one process handles every message
_BATCH_BYTES = 2 << 20
_HELD_BYTES = 16 << 20  # how far workers may run ahead of a slow task or a slow reader
_BYTES_PER_OUTCOME = 1000


class TaskQueue:
    """Hands out tasks in order and takes their outcomes in any order, holding only a bounded amount of them.

    A task is known by its index in `items`, and a batch is a list of indices.
    """

    def __init__(self, items: Sequence[Any], waiting: Iterable[int], store: Store | None) -> None:
        self.items = items
        self._store = store
        self._waiting = deque(waiting)
        self._retries: deque[int] = deque()
        self._finished: dict[int, Outcome] = {}
        self._held_bytes = 0
        self._seconds_each: float | None = None
        self._bytes_each = _BYTES_PER_OUTCOME
        self._error: Exception | None = None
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
            if self._store and not isinstance(outcome, Failure):
                self._store.save(self.items[index], outcome)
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
            if self._error:
                raise self._error
            outcome = self._finished.pop(index, None)
            if outcome is not None:
                self._held_bytes -= _size(outcome)
            return outcome

    def abort(self, error: Exception) -> None:
        """Have `collect` raise an error from another thread."""
        self._error = error


def _size(outcome: Outcome) -> int:
    if isinstance(outcome, Failure):
        return _BYTES_PER_OUTCOME
    return _BYTES_PER_OUTCOME + sum(each.nbytes for each in outcome.values())
