"""Workers on this machine, run by loky. They start when there is enough to do, and stay for the next study."""

import functools
import itertools
import os
import pickle
import signal
import sys
import threading
import time
import warnings
from collections import defaultdict
from collections.abc import Callable
from concurrent.futures import BrokenExecutor, Future
from contextlib import suppress
from multiprocessing import connection
from pathlib import Path
from typing import Any, TypeVar

import loky

from deckflux.execution.fingerprint import users_modules
from deckflux.execution.job import Failure, Job, Timed, load_job, pack, run_loaded

Made = TypeVar("Made")

_HEAD_START = 0.3  # seconds alone, after which the length of a task can be judged
_WORTH_A_WORKER = 1.0  # seconds of waiting work for each worker that is started
_IDLE_SECONDS = 60.0  # a worker stays this long for the next study
_ENVIRONMENT = {
    **dict.fromkeys(("OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS"), "1"),
    "PYTHONSAFEPATH": "1",  # a user's `random.py` in the working folder must not replace Python's
    "LOKY_MAX_MEMORY_LEAK_SIZE": "1e18",  # a large task is no leak
}


class Worker:
    """A loky executor of one process, since a larger one cannot grow while it works, and dies as a whole."""

    def __init__(self) -> None:
        def follow_parent(lifeline: Any) -> None:  # nested, so that it travels by value and runs before slow imports
            signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the parent, which then stops its workers
            os.dup2(2, 1)  # what a task prints must not get into a command's JSON
            sys.stdout = sys.stderr
            threading.Thread(target=lambda: (connection.wait([lifeline]), os._exit(0)), daemon=True).start()

        self._started, self._import_path = time.time(), _import_path()
        self.prepared: Future[Any] | None = None  # if it was started for a command
        lifeline, self._open_while_parent_lives = connection.Pipe(duplex=False)
        self._executor = loky.ProcessPoolExecutor(
            1, timeout=_IDLE_SECONDS, initializer=follow_parent, initargs=(lifeline,), env=_ENVIRONMENT
        )
        # This starts the process. loky would take "" on the import path for the folder that Python started in.
        self._executor.submit(lambda path: setattr(sys, "path", path), self._import_path)
        # With this copy open, loky would wait for ever on a worker that dies halfway through sending its results.
        self._executor._result_queue._writer.close()
        # At exit loky waits for running tasks. Only this hook, registered after loky's own, runs before that.
        threading._register_atexit(stop_workers)  # type: ignore[attr-defined]

    def submit(self, function: Callable[[Any], Any], argument: Any) -> Future[Any]:
        """Call `function` there. If the process has ended, the future fails with BrokenExecutor."""
        future: Future[Any] = Future()
        try:
            future = self._executor.submit(function, argument)
        except (RuntimeError, OSError) as error:
            future.set_exception(BrokenExecutor(error))
        return future

    def is_current(self) -> bool:
        """Whether it would import the same code as a new one."""
        with suppress(OSError):
            edited = any(Path(str(each.__file__)).stat().st_mtime > self._started for each in users_modules())
            return not edited and self._import_path == _import_path()
        return False

    def stop(self) -> None:
        self._executor.shutdown(wait=False, kill_workers=True)


# Studies take turns with a process's workers, so that together they never outnumber the cores.
# Both are kept by process id, as a forked child must leave its parent's alone.
_workers: defaultdict[int, list[Worker]] = defaultdict(list)
_turns: defaultdict[int, threading.Lock] = defaultdict(threading.Lock)
_asides = itertools.count()


def start_workers(count: int, prepare: Callable[[Any], Any], argument: Any) -> None:
    """Have `count` workers for the next study, and let the new ones call `prepare(argument)` meanwhile."""
    workers = _workers[os.getpid()]
    with suppress(Exception):  # the study tries again, and tells of what goes wrong
        while len(workers) < count:
            workers.append(Worker())
            workers[-1].prepared = workers[-1].submit(prepare, argument)


def aside(work: Callable[[], Made]) -> Callable[[], Made]:
    """Start `work` on one of those workers, between studies, and return a function that waits for its result.

    Without such a worker, or if anything goes wrong there, that function does the work itself.
    """
    started: Future[Made] | None = None
    if ready := [each for each in _workers[os.getpid()] if each.prepared and each.prepared.done()]:
        with suppress(Exception):
            started = ready[next(_asides) % len(ready)].submit(lambda packed: pickle.loads(packed)(), pack(work))

    @functools.cache
    def result() -> Made:
        return work() if started is None or started.exception() else started.result()

    return result


def stop_workers() -> None:
    for worker in _workers.pop(os.getpid(), []):
        worker.stop()


class LocalWorkers:
    """Up to `size` - 1 workers for a job. What they cannot do is left to this process, with a warning."""

    def __init__(self, job: Job, size: int) -> None:
        self.size = size
        self._loading: dict[Worker, Future[None]] = {}
        self._last_batch: dict[Worker, Future[Timed]] = {}
        self._opened, self._deaths, self._has_turn = time.monotonic(), 0, False
        self._trouble: Exception | None = None
        try:
            self._packed_job = pack(job)
        except Exception as error:
            self._trouble = error

    def ready(self, seconds_waiting: float) -> dict[Worker, int]:
        """Those that have loaded the job: a task must not wait for a worker to start."""
        self._has_turn = self._has_turn or _turns[os.getpid()].acquire(blocking=False)
        try:
            if self._has_turn and not self._trouble:
                self._enlist(seconds_waiting)
        except Exception as error:  # such as a limit on processes or open files
            self._trouble = error
        loaded = [worker for worker, loading in self._loading.items() if loading.done()]
        for worker in loaded:
            if isinstance(failed := self._loading[worker].exception(), Exception):
                self.recover(worker, failed, 0)
        return {} if self._trouble else {worker: 1 for worker in loaded if worker in self._loading}

    def submit(self, worker: Worker, items: list[Any]) -> Future[Timed]:
        self._last_batch[worker] = worker.submit(run_loaded, items)
        return self._last_batch[worker]

    def recover(self, worker: Worker, error: Exception, tasks: int) -> None:
        if self._loading.pop(worker, None) is None:
            return  # its other batches have told of it
        _dismiss(worker)
        self._deaths += 1
        if not isinstance(error, BrokenExecutor):
            self._trouble = error
        elif self._deaths > 2 * (self.size - 1):  # each may also have timed out since the last study
            self._trouble = BrokenExecutor("workers kept ending, perhaps for lack of memory")

    def close(self) -> None:
        """Stop the workers whose tasks nobody waits for any more, and leave the others to the next study."""
        for worker, batch in self._last_batch.items():
            if not batch.done():
                _dismiss(worker)
        if self._has_turn:
            _turns[os.getpid()].release()
        if self._trouble and not sys.is_finalizing():  # a study left unfinished is closed only then
            cause = Failure.of(self._trouble).message
            warnings.warn(f"worker processes could not help, so the study is slower ({cause})", stacklevel=2)

    def _enlist(self, seconds_waiting: float) -> None:
        """Send the job to the workers that are there, and start as many more as pay."""
        workers = _workers[os.getpid()]
        for worker in [each for each in workers[: self.size - 1] if each not in self._loading]:
            if worker.is_current():
                self._loading[worker] = worker.submit(load_job, self._packed_job)
            else:
                _dismiss(worker)
        if time.monotonic() - self._opened > _HEAD_START:
            while len(workers) < self.size - 1 and seconds_waiting > (len(workers) + 1) * _WORTH_A_WORKER:
                workers.append(Worker())


def _dismiss(worker: Worker) -> None:
    worker.stop()
    with suppress(ValueError):
        _workers[os.getpid()].remove(worker)


def _import_path() -> list[str]:
    return [str(Path(entry).absolute()) for entry in sys.path]
