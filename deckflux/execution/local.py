"""Run tasks on this machine. This process starts on them at once, and workers join in if there is enough to do."""

import atexit
import os
import threading
import time
import warnings
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from deckflux.execution.board import Board
from deckflux.execution.job import Failure, Job, pack
from deckflux.execution.worker import Worker, WorkerLostError

_HEAD_START = 0.3  # seconds alone, after which the length of a task can be judged
_WORTH_A_WORKER = 1.0  # seconds of waiting work for each worker that is started
_IDLE_SECONDS = 60.0  # a worker stays this long for the next study
_MOST_LOSSES = 2


class _Seat:
    """The place of one worker. Studies take turns in it, so that together they never outnumber the cores."""

    def __init__(self) -> None:
        self.taken = threading.Lock()
        self.worker: Worker | None = None
        self._timer: threading.Timer | None = None

    def vacate(self) -> None:
        worker, self.worker = self.worker, None
        if worker:
            worker.stop()

    def release(self) -> None:
        if self._timer:
            self._timer.cancel()
        if self.worker:
            self._timer = threading.Timer(_IDLE_SECONDS, self._retire)
            self._timer.daemon = True
            self._timer.start()
        self.taken.release()

    def _retire(self) -> None:
        if self.taken.acquire(blocking=False):
            self.vacate()
            self.taken.release()


_seats: defaultdict[int, _Seat] = defaultdict(_Seat)


@atexit.register
def stop_workers() -> None:
    for seat in list(_seats.values()):
        seat.vacate()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_seats.clear)  # the workers are the parent's


@contextmanager
def local_processes(job: Job, board: Board, processes: int) -> Iterator[Callable[[int], None]]:
    """Yield a function that works on the board, or waits for the task that it is given."""
    lanes = _start_lanes(job, board, processes) if processes > 1 else []

    def advance(index: int) -> None:
        if batch := board.take(1):
            board.post(batch, *job.run([board.items[batch[0]]]))
        else:
            board.wait(index)

    try:
        yield advance
    finally:
        board.close()
        for lane in lanes:
            lane.interrupt()
    if trouble := next((lane.trouble for lane in lanes if lane.trouble), None):
        _warn_of(trouble)


def _start_lanes(job: Job, board: Board, processes: int) -> list["_Lane"]:
    try:
        packed = pack(job)
    except Exception as error:
        _warn_of(Failure.of(error))
        return []
    lanes = [_Lane(number, processes, packed, board) for number in range(1, processes)]
    for lane in lanes:
        lane.start()
    return lanes


def _warn_of(trouble: Failure) -> None:
    warnings.warn(f"worker processes could not help, so the study is slower ({trouble.message})", stacklevel=2)


class _Lane(threading.Thread):
    """Feeds one worker. Whatever the worker cannot do goes back on the board, where this process will take it."""

    def __init__(self, number: int, processes: int, packed_job: bytes, board: Board) -> None:
        super().__init__(daemon=True)
        self.trouble: Failure | None = None
        self._number, self._processes, self._packed_job, self._board = number, processes, packed_job, board
        self._seat = _seats[number]
        self._running_tasks = False

    def run(self) -> None:
        while not self._seat.taken.acquire(timeout=0.05):
            if self._board.closed:
                return
        try:
            for _ in range(_MOST_LOSSES):
                try:
                    self._work()
                    return
                except WorkerLostError:
                    self._seat.vacate()
            self.trouble = Failure.of(WorkerLostError("a worker ended twice, perhaps for lack of memory"))
        except Exception as error:
            self.trouble = Failure.of(error)
        finally:
            self._seat.release()

    def interrupt(self) -> None:
        """Stop a worker that is in the middle of tasks which nobody waits for any more."""
        if self._running_tasks:
            self._seat.vacate()

    def _work(self) -> None:
        worker = self._hire()
        if not worker:
            return
        if failure := worker.ask("load", self._packed_job):
            raise failure.error
        while not self._board.closed:
            if batch := self._board.take(self._board.batch_size(self._processes)):
                self._run_batch(worker, batch)
            else:
                self._board.wait()

    def _hire(self) -> Worker | None:
        """The seat's worker, or a new one as soon as that pays. None if the study ends first."""
        if self._seat.worker and not self._seat.worker.is_current():
            self._seat.vacate()
        patience = time.monotonic() + _HEAD_START
        while not self._board.closed:
            if self._seat.worker:
                return self._seat.worker
            if time.monotonic() > patience and self._board.seconds_waiting() > self._number * _WORTH_A_WORKER:
                self._seat.worker = Worker()
            else:
                time.sleep(0.05)
        return None

    def _run_batch(self, worker: Worker, batch: list[int]) -> None:
        self._running_tasks = True
        try:
            if self._board.closed:  # too late for `interrupt` to have seen the flag
                return
            answer = worker.ask("run", pack([self._board.items[index] for index in batch]))
            if isinstance(answer, Failure):
                raise answer.error
        except Exception:
            self._board.give_back(batch)
            raise
        finally:
            self._running_tasks = False
        try:
            self._board.post(batch, *answer)
        except Exception as error:  # such as a full disk
            self._board.close(error)
