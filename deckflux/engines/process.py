"""The process in which a user's engine runs.

It is apart from deckflux's own, so that a game can be stopped however it hangs, a crash loses nothing, and threads of
one Dask worker do not share an engine's global state.
"""

import os
import pickle
import shutil
import subprocess
import sys
import tempfile
import threading
import time
import uuid
import weakref
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from queue import Empty, SimpleQueue
from typing import IO, Any, NamedTuple

import psutil  # type: ignore[import-untyped]

from deckflux.core.errors import InputError
from deckflux.engines import host
from deckflux.execution.local import import_path

_POLL_SECONDS = 0.1
_LEAST_SECONDS_TO_LOAD = 20.0
# Sets of names then have the same order in every process, and an engine's folder gets no stale bytecode.
_ENVIRONMENT = {"PYTHONHASHSEED": "0", "PYTHONDONTWRITEBYTECODE": "1"}

_current = threading.local()


@dataclass(frozen=True)
class Code:
    """All that it takes to start an engine, here or on a worker."""

    name: str  # for messages
    folder: Path  # in which it runs
    source: str | bytes  # a file in that folder, or a pickled object
    timeout: float
    files: Mapping[str, str] = field(default_factory=dict)  # the digests of those that it is known to read
    copies: Mapping[str, bytes] = field(default_factory=dict)  # of its files, for a machine that lacks them
    token: str = field(default_factory=lambda: uuid.uuid4().hex)  # tells one loading from another


class Reply(NamedTuple):
    scores: bytes  # of the games that were finished, in half points for the deck in the first seat
    fault: str  # what the next game did, as in "raised KeyError"; empty if all were finished
    files: Mapping[str, str]  # the digests of further files that the engine has read


class EngineProcess:
    """An engine that is loaded and waits for games. It ends when this object, or this process, does."""

    def __init__(self, code: Code) -> None:
        self.code, scratch = code, Path(tempfile.mkdtemp(prefix="deckflux-engine-"))
        folder, self._scores = _folder_with_files(code, scratch / "engine"), scratch / "scores"
        self._scores.touch()
        self._process = subprocess.Popen(
            [sys.executable, "-P", host.__file__],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            cwd=folder,
            env=os.environ | _ENVIRONMENT,
            start_new_session=True,  # Ctrl-C is for deckflux, which then stops the engine
        )
        self.stop = weakref.finalize(self, _stop, self._process, scratch, os.getpid())
        self._replies: SimpleQueue[dict[str, Any] | None] = SimpleQueue()
        threading.Thread(target=_listen, args=(self._process.stdout, self._replies), daemon=True).start()

        source = code.source if isinstance(code.source, bytes) else folder / code.source
        loaded = self._ask((source, import_path(), self._scores), max(code.timeout, _LEAST_SECONDS_TO_LOAD))
        if "fault" in loaded:
            self.stop()
            raise InputError(f"while it was loading, the engine {loaded['fault']}", code.name, code="engine_not_loaded")
        beside = {name: digest for name, digest in loaded["files"].items() if not Path(name).is_absolute()}
        if edited := [name for name, digest in beside.items() if code.files.get(name, digest) != digest]:
            self.stop()
            cause = f"{edited[0]} was edited after the engine was loaded"
            raise InputError(cause, code.name, code="engine_edited", advice="run the command again")
        self.description = loaded

    def play(self, changes: Mapping[str, Any], games: Sequence[tuple[str, str, int]]) -> Reply:
        """Play games, each given as two decks and a seed, up to the first that fails. A failure ends the process."""
        os.truncate(self._scores, 0)
        answer = self._ask((dict(changes), games), self.code.timeout)
        scores = self._scores.read_bytes()[: len(games) - bool(answer["fault"])]
        if answer["fault"]:
            self.stop()
        return Reply(scores, answer["fault"], answer.get("files", {}))

    def _ask(self, request: object, patience: float) -> dict[str, Any]:
        assert self._process.stdin
        try:
            with suppress(OSError):  # it has ended, which the wait finds out
                pickle.dump(request, self._process.stdin)
                self._process.stdin.flush()
            return self._wait(patience)
        except BaseException:
            self.stop()
            raise

    def _wait(self, patience: float) -> dict[str, Any]:
        """The next reply, unless `patience` seconds pass in which no game ends."""
        finished, since = 0, time.monotonic()
        while True:
            with suppress(Empty):
                if (reply := self._replies.get(timeout=_POLL_SECONDS)) is not None:
                    return reply
            if (status := self._process.poll()) is not None:
                return {"fault": f"crashed or ended its process (exit status {status})"}
            if (size := self._scores.stat().st_size) != finished:
                finished, since = size, time.monotonic()
            elif time.monotonic() - since > patience:
                return {"fault": f"took longer than the limit of {patience:g} s"}


def process_for(code: Code) -> EngineProcess:
    """This thread's process for the engine, which stays for the next task."""
    running: EngineProcess | None = getattr(_current, "process", None)
    if running is None or running.code.token != code.token or not running.stop.alive:
        running = _current.process = EngineProcess(code)
    return running


def _folder_with_files(code: Code, spare: Path) -> Path:
    """The engine's own folder or, on a machine that lacks its files, one that is made from their copies."""
    if not code.copies or all(host.digest_of(code.folder / name) == code.files.get(name) for name in code.copies):
        return code.folder
    spare.mkdir()
    for name, content in code.copies.items():
        (spare / name).parent.mkdir(parents=True, exist_ok=True)
        (spare / name).write_bytes(content)
        (spare / name).chmod(0o700)  # it may be a program
    return spare.resolve()


def _listen(pipe: IO[bytes], replies: SimpleQueue[dict[str, Any] | None]) -> None:
    with pipe, suppress(EOFError, OSError, pickle.UnpicklingError):
        while True:
            replies.put(pickle.load(pipe))
    replies.put(None)


def _stop(process: "subprocess.Popen[bytes]", scratch: Path, owner: int) -> None:
    if os.getpid() != owner:  # a forked child must leave its parent's engine alone
        return
    if process.poll() is None:
        with suppress(psutil.Error):
            for program in psutil.Process(process.pid).children(recursive=True):
                with suppress(psutil.Error):
                    program.kill()
        process.kill()
        process.wait()
    assert process.stdin
    with suppress(OSError):
        process.stdin.close()
    shutil.rmtree(scratch, ignore_errors=True)
