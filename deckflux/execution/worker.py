"""A local worker process, from both ends of its pipes.

The standard pools, and loky's, do not fit. They run a script again or wait for workers at exit, and their workers
outlive a killed parent. This one is a fresh interpreter that ends the moment its input closes.
"""

import os
import pickle
import queue
import signal
import subprocess
import sys
import threading
import time
from contextlib import suppress
from pathlib import Path
from typing import IO, Any

from deckflux.execution.fingerprint import users_modules
from deckflux.execution.job import Job, portable

_ONE_THREAD = dict.fromkeys(("OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS"), "1")


class WorkerLostError(Exception):
    """The process ended, by a crash or a kill."""


class Worker:
    def __init__(self) -> None:
        self._started, self._path = time.time(), _import_path()
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-c", f"from {__name__} import serve; serve()"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=os.environ | _ONE_THREAD | {"PYTHONPATH": self._path},
            start_new_session=True,  # Ctrl-C is for the parent, which then stops its workers
        )

    def is_current(self) -> bool:
        """Whether it is alive, and would import the same code as a new one."""
        try:
            edited = any(Path(str(each.__file__)).stat().st_mtime > self._started for each in users_modules())
        except OSError:
            return False
        return not edited and self._path == _import_path() and self._process.poll() is None

    def ask(self, request: str, content: bytes) -> Any:
        """Have it "load" a packed job or "run" packed items, and wait for the answer."""
        assert self._process.stdin
        assert self._process.stdout
        try:
            _send((request, content), self._process.stdin)
            return pickle.load(self._process.stdout)
        except (OSError, EOFError, ValueError, pickle.UnpicklingError) as error:
            raise WorkerLostError from error

    def stop(self) -> None:
        self._process.kill()
        self._process.wait()
        for pipe in filter(None, (self._process.stdin, self._process.stdout)):
            with suppress(OSError):
                pipe.close()


def serve() -> None:
    """Answer requests until the parent goes away."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    incoming, outgoing = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)  # what a task prints must not get into the answers
    requests: queue.SimpleQueue[tuple[str, bytes]] = queue.SimpleQueue()
    threading.Thread(target=_listen, args=(incoming, requests), daemon=True).start()
    job: Job
    while True:
        request, content = requests.get()
        answer: Any = None
        try:
            if request == "load":
                job = pickle.loads(content)
            else:
                answer = job.run_packed(content)
        except Exception as error:
            answer = portable(error)
        sys.stdout.flush()
        with suppress(BrokenPipeError):  # the parent is gone, as the listener is about to find
            _send(answer, outgoing)


def _listen(incoming: IO[bytes], requests: "queue.SimpleQueue[tuple[str, bytes]]") -> None:
    try:
        while True:
            requests.put(pickle.load(incoming))
    finally:
        os._exit(0)


def _send(message: Any, pipe: IO[bytes]) -> None:
    pipe.write(pickle.dumps(message))
    pipe.flush()


def _import_path() -> str:
    return os.pathsep.join(str(Path(entry).absolute()) for entry in sys.path)
