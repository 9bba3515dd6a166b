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


class Board:
    """Hands out tasks in order and takes their outcomes in any order, holding only a bounded amount of them."""

    def __init__(self, items: Sequence[Any], waiting: Iterable[int], store: Store | None) -> None:
        self.items = items
        self.closed = False
        self._store = store
        self._waiting = deque(waiting)
        self._returned: deque[int] = deque()
        self._finished: dict[int, Outcome] = {}
        self._held_bytes = 0
        self._seconds_each: float | None = None
        self._bytes_each = _BYTES_PER_OUTCOME
        self._error: BaseException | None = None
        self._opened = time.monotonic()
        self._changed = threading.Condition()

    @property
    def waiting(self) -> int:
        return len(self._waiting) + len(self._returned)

    def seconds_waiting(self) -> float:
        """An estimate of the work that nobody has taken yet."""
        each = time.monotonic() - self._opened if self._seconds_each is None else self._seconds_each
        return each * self.waiting

    def batch_size(self, workers: int) -> int:
        """Quick tasks travel together, but the last ones are spread over all the workers."""
        seconds = _BATCH_SECONDS * max(1, workers / _WORKERS_SERVED)
        by_time = seconds / max(self._seconds_each, 1e-6) if self._seconds_each is not None else 1
        return max(1, int(min(by_time, _BATCH_BYTES / self._bytes_each, self.waiting / (2 * workers))))

    def take(self, most: int) -> list[int]:
        """The next tasks to run; none if there are none, or if too many outcomes wait to be handed on."""
        with self._changed:
            if self._returned:
                return [self._returned.popleft()]  # alone, in case it is what brought a worker down
            if self._held_bytes > _HELD_BYTES and len(self._finished) > 1:
                return []
            return [self._waiting.popleft() for _ in range(min(most, len(self._waiting)))]

    def give_back(self, batch: Sequence[int]) -> None:
        with self._changed:
            self._returned.extend(batch)
            self._changed.notify_all()

    def post(self, batch: Sequence[int], outcomes: Sequence[Outcome], seconds: float) -> None:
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

    def collect(self, index: int) -> Outcome | None:
        """The outcome of a task, once, if it is finished."""
        with self._changed:
            if self._error:
                raise self._error
            outcome = self._finished.pop(index, None)
            if outcome is not None:
                self._held_bytes -= _size(outcome)
            return outcome

    def wait(self, index: int | None = None) -> None:
        """Pause until something changes, or briefly; not at all if the task `index` is finished."""
        with self._changed:
            if index not in self._finished and not self.closed:
                self._changed.wait(0.05)

    def close(self, error: BaseException | None = None) -> None:
        """End the study. An `error` from another thread is raised where outcomes are collected."""
        with self._changed:
            self.closed, self._error = True, self._error or error
            self._changed.notify_all()


def _size(outcome: Outcome) -> int:
    return _BYTES_PER_OUTCOME + (0 if isinstance(outcome, Failure) else sum(each.nbytes for each in outcome.values()))
