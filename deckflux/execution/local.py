"""This machine's cores, and the one pool of workers that its studies share.

The pool starts when enough work is waiting, or while a command loads, and it stays for the next study.
"""

import atexit
import functools
import gc
import importlib
import itertools
import os
import pickle
import shutil
import signal
import sys
import tempfile
import threading
import time
import weakref
from collections.abc import Callable, Sequence
from concurrent.futures import BrokenExecutor, Future
from contextlib import suppress
from dataclasses import dataclass, field
from multiprocessing import connection
from pathlib import Path
from typing import Any, TypeVar

import loky
import numpy as np

from deckflux.core.collector import collector_paused
from deckflux.core.notes import warn, warning
from deckflux.execution.dispatch import BATCHES_AHEAD
from deckflux.execution.fingerprint import users_modules
from deckflux.execution.job import Failure, Job, Timed, pack, run_packed

T = TypeVar("T")

_WATCH_SECONDS = 0.2
_ENVIRONMENT = {
    **dict.fromkeys(("OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS"), "1"),
    "PYTHONSAFEPATH": "1",  # a user's `random.py` in the working folder must not replace Python's
    "LOKY_MAX_MEMORY_LEAK_SIZE": "1e18",  # a large task is no leak; loky reads this from version 3.7
}
_HEAD_START = 0.3  # seconds alone, after which the length of a task can be judged
_WORTH_A_WORKER = 1.0  # seconds of waiting work for each worker that is started
_WORTH_A_NEW_POOL = 4.0  # seconds that a study must still need before a larger pool replaces a running one
_FIRST_WORKERS = 3  # each costs memory, and a study may turn out to be short
_IDLE_SECONDS = 60.0  # the pool stays this long for the next study


def import_path() -> list[str]:
    """`sys.path` without relative entries. loky would take "" for the folder that Python started in."""
    return [str(Path(entry).absolute()) for entry in sys.path]


class Pool:
    """A stock loky executor whose workers cannot outlive or hang their parent. If one dies, all are stopped.

    They start at once, and each calls `prepare` first. The pool stops itself after `idle_seconds` without a call.
    """

    def __init__(self, size: int, prepare: Callable[[], object], idle_seconds: float) -> None:
        def set_up(lifeline: Any, path: list[str], folder: str, packed_prepare: bytes) -> None:
            # Nested, so that it travels by value and runs before the slow import of deckflux.
            def end_with_parent() -> None:
                connection.wait([lifeline])
                shutil.rmtree(folder, ignore_errors=True)
                os._exit(0)

            signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the parent, which then stops its workers
            os.dup2(2, 1)  # what a task prints must not get into a command's JSON
            sys.stdout, sys.path = sys.stderr, path
            tempfile.tempdir = folder  # so that a killed worker leaves no files behind
            atexit.register(os._exit, 0)  # the parent waits for its workers, and unloading libraries is slow
            threading.Thread(target=end_with_parent, daemon=True).start()
            pickle.loads(packed_prepare)()

        self.size, self.idle_seconds = size, idle_seconds
        self.started_at, self.import_path = time.time(), import_path()
        self._folder = Path(tempfile.mkdtemp(prefix="deckflux-"))
        weakref.finalize(self, shutil.rmtree, self._folder, ignore_errors=True)
        self._file_numbers = itertools.count()
        self._unfinished: set[Future[Any]] = set()
        self._last_used = time.monotonic()
        self._stopped = threading.Event()
        lifeline, self._open_while_parent_lives = connection.Pipe(duplex=False)
        arguments = lifeline, self.import_path, str(self._folder), pack(prepare)
        self._executor = loky.ProcessPoolExecutor(size, initializer=set_up, initargs=arguments, env=_ENVIRONMENT)
        self.first_answer = self.submit(int)  # done once a process is prepared
        threading.Thread(target=self._watch, daemon=True).start()

    @property
    def is_open(self) -> bool:
        return not self._stopped.is_set()

    def accepts_calls(self) -> bool:
        """Like `is_open`, but it tries a call, and so notices a worker that has died while idle. If not, it stops."""
        try:
            self._executor.submit(int)
        except (RuntimeError, OSError):
            self.stop()
        return self.is_open

    def new_file(self) -> Path:
        """An unused path, private to the user, for something to pass to or from the workers. It goes with the pool."""
        return self._folder / str(next(self._file_numbers))

    def submit(self, function: Callable[..., T], *arguments: Any) -> Future[T]:
        """Have a worker call `function`. If the pool is or gets broken or stopped, the future has `BrokenExecutor`."""
        result: Future[T] = Future()
        self._unfinished.add(result)
        # The result comes back in a file. If it came through loky's pipe, a worker that was killed halfway through
        # sending it would leave loky waiting for the rest for ever. A message as short as None arrives whole.
        file = self.new_file()
        try:
            call = self._executor.submit(_call_and_save, file, function, arguments)
        except Exception as error:  # broken, stopped, or at a limit on processes
            call = Future()
            call.set_exception(BrokenExecutor(error))
        call.add_done_callback(functools.partial(self._deliver, file, result))
        return result

    def stop(self) -> None:
        """Kill the workers, and any processes of theirs, without waiting for them."""
        self._stopped.set()

    def _deliver(self, file: Path, result: Future[Any], call: Future[None]) -> None:
        self._last_used = time.monotonic()
        self._unfinished.discard(result)
        try:
            call.result()
            value = pickle.loads(file.read_bytes())
            file.unlink()
        except BaseException as error:
            if isinstance(error, BrokenExecutor):
                self.stop()
            result.set_exception(error if self.is_open else BrokenExecutor(error))
        else:
            result.set_result(value)

    def _watch(self) -> None:
        """Shut the executor down once the pool is stopped, has been idle too long, or is busy while Python exits."""
        while not self._stopped.wait(_WATCH_SECONDS):
            if self._unfinished:
                # At exit loky waits for running calls, before any `atexit` function runs. Meanwhile it refuses others.
                self.accepts_calls()
            elif time.monotonic() - self._last_used > self.idle_seconds:
                self.stop()
        self._executor.shutdown(wait=False, kill_workers=True)


def _call_and_save(file: Path, function: Callable[..., object], arguments: tuple[Any, ...]) -> None:
    file.write_bytes(pack(function(*arguments)))


def usable_cores() -> int:
    """The cores that this process may use: `taskset`, a batch system or a container may allow fewer than exist."""
    return int(loky.cpu_count())


def share_cores(cores: int, jobs: int | None, tasks: int) -> tuple[int, int]:
    """Processes, and threads for each, whose product is at most `cores`.

    There are as many processes as `cores`, `jobs` (None for no limit) and `tasks` all allow, and at least one.

    >>> share_cores(8, None, 100), share_cores(8, None, 3), share_cores(2, 16, 100)
    ((8, 1), (3, 2), (2, 1))
    """
    processes = max(1, min(cores, jobs or cores, tasks))
    return processes, cores // processes


@dataclass
class _Shared:
    pool: Pool | None = None
    preloaded: Pool | None = None  # the pool that a command started, which has its modules
    # Studies in several threads take turns with the pool, so that together they never outnumber the cores.
    turn: threading.Lock = field(default_factory=threading.Lock)


_by_process: dict[int, _Shared] = {}  # a forked child must leave its parent's pool alone


def _shared() -> _Shared:
    return _by_process.setdefault(os.getpid(), _Shared())


def stop_workers() -> None:
    """Stop the pool now. The next study that needs one starts another."""
    if pool := _shared().pool:
        pool.stop()


class LocalWorkers:
    """The pool, as up to `size` - 1 helpers of this process for one job.

    What they cannot do is left to this process, with a warning. The dispatcher knows them as one worker, None.
    """

    def __init__(self, job: Job, size: int) -> None:
        self.size, self.batches_ahead = size, 1
        self._shared, self._module = _shared(), getattr(job.task, "__module__", "")
        self._pool: Pool | None = None  # the one that has been sent the job
        self._job_file = Path()
        self._loaded: Future[Timed] = Future()
        self._running: dict[Future[Timed], Pool] = {}
        self._opened, self._deaths, self._has_turn = time.monotonic(), 0, False
        self._trouble: BaseException | None = None
        try:
            self._packed_job = pack(job)
        except Exception as error:
            self._trouble = error

    def ready(self, seconds_waiting: float) -> dict[None, int]:
        """Nothing until a worker has loaded the job: a task must not wait for a process to start."""
        self._has_turn = self._has_turn or self._shared.turn.acquire(blocking=False)
        try:
            if self._has_turn and not self._trouble:
                self._enlist(seconds_waiting)
        except Exception as error:  # such as a limit on open files, or a full disk
            self._trouble = error
        if self._trouble or self._pool is None or not self._loaded.done():
            return {}
        if error_in_loading := self._loaded.exception():
            self.recover(error_in_loading, 0)
            return {}
        return {None: min(self._pool.size, self.size - 1)}

    def submit(self, worker: None, items: list[Any]) -> Future[Timed]:
        assert self._pool
        future = self._pool.submit(_run_from_file, self._job_file, items)
        self._running[future] = self._pool
        future.add_done_callback(self._running.pop)
        return future

    def recover(self, error: BaseException, tasks: int) -> None:
        """Lost tasks always run again. A pool that has died is replaced by `ready`."""
        if not isinstance(error, BrokenExecutor):
            self._trouble = error

    def close(self) -> None:
        """Stop a pool that is busy with tasks which nobody waits for any more; an idle one stays, unless it failed."""
        for pool in self._running.copy().values():
            pool.stop()
        if self._pool and self._trouble:
            self._pool.stop()
        elif self._pool and self._loaded.done():
            self._job_file.unlink(missing_ok=True)
        if self._has_turn:
            self._shared.turn.release()
        if isinstance(self._trouble, Exception) and not sys.is_finalizing():  # an abandoned study is closed only then
            cause = Failure.of(self._trouble).message
            warn(warning("no_workers", f"worker processes could not help, so the study is slower ({cause})"), None)

    def _enlist(self, seconds_waiting: float) -> None:
        """Send the job to the pool that is there, or to a new one if that pays."""
        if self._pool and not self._pool.is_open:
            self._pool, self._deaths = None, self._deaths + 1
            if self._deaths > 2 * (self.size - 1):
                raise BrokenExecutor("workers kept ending, perhaps for lack of memory")
        pool = self._shared.pool
        if pool and pool is not self._pool and not (pool.is_open and _is_up_to_date(pool)):
            pool.stop()
            pool = self._shared.pool = None
        if time.monotonic() - self._opened > _HEAD_START and (size := self._size_that_pays(pool, seconds_waiting)):
            if pool:
                pool.idle_seconds = 0  # a loky pool cannot grow while it works, so this one ends after its batches
            pool = self._shared.pool = Pool(size, functools.partial(_try_to_import, self._module), _IDLE_SECONDS)
        if pool and pool is not self._pool:
            self._pool, self._job_file = pool, pool.new_file()
            self._job_file.write_bytes(self._packed_job)
            self._loaded = pool.submit(_run_from_file, self._job_file, [])
            # In a pool that is larger than this study may use, a queued batch would start at once.
            self.batches_ahead = BATCHES_AHEAD if pool.size < self.size else 1

    def _size_that_pays(self, pool: Pool | None, seconds_waiting: float) -> int:
        """Of a new pool; 0 if it is better to go on with `pool`, or alone."""
        if seconds_waiting <= (_WORTH_A_NEW_POOL * (pool.size + 1) if pool else _WORTH_A_WORKER):
            return 0
        size = min(self.size - 1, max(_FIRST_WORKERS, int(seconds_waiting / _WORTH_A_WORKER)))
        return 0 if pool and size <= pool.size else size


def _is_up_to_date(pool: Pool) -> bool:
    """Whether its workers would import the same code as new ones."""
    with suppress(OSError):
        edited = any(Path(str(module.__file__)).stat().st_mtime > pool.started_at for module in users_modules())
        return not edited and pool.import_path == import_path()
    return False


_read_job = functools.lru_cache(maxsize=1)(Path.read_bytes)


def _run_from_file(job_file: Path, items: Sequence[Any]) -> Timed:
    """On a worker. Any worker may get any batch, so each reads the job for itself, once."""
    return run_packed(_read_job(job_file), items)


def _try_to_import(module: str) -> None:
    """On a new worker, so that it takes no batch before it can run one. Loading the job reports any error."""
    with suppress(Exception):
        importlib.import_module(module)


def preload(study: str, jobs: int | None = None, scheduler: str | None = None, figures: str | None = None) -> None:
    """Import a study's module, which takes seconds, in a command's process and in new workers at the same time.

    With a `scheduler`, no workers are started. They import the module `figures` too, to draw with it later.
    """
    if study in sys.modules:
        return
    size = 0 if scheduler else share_cores(usable_cores(), jobs, _FIRST_WORKERS + 1)[0] - 1
    if size:
        shared, prepare = _shared(), functools.partial(_warm_up, [study, *filter(None, [figures])])
        with suppress(Exception):  # the study tries again, and tells of what goes wrong
            shared.pool = shared.preloaded = Pool(size, prepare, _IDLE_SECONDS)
    _import_for_good([study])


def _import_for_good(modules: list[str]) -> None:
    # What an import makes lasts as long as the process, so looking through it for garbage is time lost.
    with collector_paused():
        for module in modules:
            importlib.import_module(module)
        gc.freeze()


def _warm_up(modules: list[str]) -> None:
    with suppress(Exception):  # the command's own import reports it
        _import_for_good(modules)
        if "numba" not in sys.modules:
            return
        from deckflux.sim.match.win_chances import mix_cumulants

        # Numba sets itself up at the first call.
        mix_cumulants(np.zeros((1, 4, 2, 1)), np.zeros((1, 1)), np.ones(1), np.empty((4, 2, 1)))


def aside(work: Callable[[], T]) -> Callable[[], T]:
    """Start `work` on a worker that `preload` started, and return a function that waits for its result.

    Without such a worker, or if anything goes wrong there, that function does the work itself.
    """
    started: Future[T] | None = None
    if (pool := _shared().preloaded) and pool.first_answer.done():
        with suppress(Exception):
            started = pool.submit(_call_packed, pack(work))

    @functools.cache
    def result() -> T:
        return work() if started is None or started.exception() else started.result()

    return result


def _call_packed(work: bytes) -> Any:
    return pickle.loads(work)()
