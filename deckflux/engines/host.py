"""The script that runs a user's engine, in a process of its own. It imports nothing of deckflux, to start at once.

Requests and replies are pickles on stdin and stdout. Each score is also appended to a file as its game ends, which is
how the parent knows what was finished, and which game was under way, if this process hangs or dies.
"""

import builtins
import hashlib
import io
import os
import pickle
import queue
import shutil
import signal
import subprocess
import sys
import sysconfig
import threading
import traceback
from collections.abc import Iterator, Mapping
from contextlib import suppress
from numbers import Integral, Real
from pathlib import Path
from types import ModuleType
from typing import IO, Any

_LIBRARIES = tuple({sysconfig.get_path(name) for name in ("stdlib", "platstdlib", "purelib", "platlib")})
_HALF_POINTS = {0: b"\0", 0.5: b"\1", 1: b"\2"}
_FRAMES_SHOWN = 4


def digest_of(file: Path) -> str:
    """Of a file's content, whatever line ends Git has given it; empty if it cannot be read."""
    try:
        return hashlib.sha256(file.read_bytes().replace(b"\r\n", b"\n")).hexdigest() if file.is_file() else ""
    except (OSError, ValueError):
        return ""


def leaves(table: Mapping[Any, Any], prefix: str = "") -> Iterator[tuple[str, Any, Any]]:
    """Each value of nested dicts, as its dotted name, the dict that holds it and its key there."""
    for key, value in table.items():
        if isinstance(value, dict):
            yield from leaves(value, f"{prefix}{key}.")
        else:
            yield f"{prefix}{key}", table, key


def as_data(value: Any) -> Any:
    """The value as JSON would hold it. Raises TypeError for anything else."""
    if value is None or isinstance(value, bool):
        return value
    if isinstance(value, str):
        return str.__str__(value)
    if isinstance(value, Real):
        return int(value) if isinstance(value, Integral) else float(value)
    if isinstance(value, Mapping):
        return {str(key): as_data(item) for key, item in value.items()}
    if isinstance(value, list | tuple | range):
        return [as_data(item) for item in value]
    raise TypeError(type(value).__name__)


class _Sources:
    """The files that games depend on: whatever the engine imports, reads or runs, but for installed libraries."""

    def __init__(self, folder: Path) -> None:
        self._folder, self._modules = folder, 0
        self._read: set[Any] = set()
        self._programs: dict[str, str] = {}  # where each is on the PATH
        self._settled: set[Any] = {__file__}
        # Python's audit hooks would see more, but they slow down every `id`, and so `deepcopy`.
        open_file, start_program = io.open, subprocess.Popen.__init__

        def watched_open(file: Any, mode: str = "r", *arguments: Any, **keywords: Any) -> Any:
            if isinstance(file, str | os.PathLike):
                (self._settled if set(mode) & set("wax+") else self._read).add(os.fspath(Path(file).absolute()))
            return open_file(file, mode, *arguments, **keywords)

        def watched_start(process: Any, args: Any, *arguments: Any, **keywords: Any) -> None:
            words = [*map(str, args)] if isinstance(args, list | tuple) else str(args).split()
            if (program := words[0] if words else "") not in self._programs:
                self._programs[program] = shutil.which(program) or ""
            self._read.update(str(Path(word).absolute()) for word in (*words, self._programs[program]))  # or no file
            start_program(process, args, *arguments, **keywords)

        vars(builtins)["open"] = vars(io)["open"] = watched_open
        subprocess.Popen.__init__ = watched_start  # type: ignore[assignment,method-assign]

    def news(self) -> dict[str, str]:
        """The digests of those not yet reported, by their paths from the engine's folder."""
        found = {file for file in self._read - self._settled if not file.startswith(("/proc/", "/sys/"))}
        self._read.clear()
        if len(sys.modules) != self._modules:
            self._modules = len(sys.modules)
            files = (getattr(module, "__dict__", {}).get("__file__") for module in sys.modules.copy().values())
            found |= {file for file in files if isinstance(file, str)} - self._settled
        own = [Path(file) for file in found if not (file.startswith(_LIBRARIES) or "-packages" + os.sep in file)]
        names = {file: file.relative_to(self._folder) if file.is_relative_to(self._folder) else file for file in own}
        self._settled.update(filter(os.path.isfile, found))
        return {name.as_posix(): digest for file, name in names.items() if (digest := digest_of(file))}


def _load(source: Path | bytes) -> Any:
    if isinstance(source, bytes):
        return pickle.loads(source)
    # Compiled afresh, since Python's cache misses an edit that keeps the size within the same second.
    code = compile(source.read_bytes(), source, "exec", dont_inherit=True)
    name = source.stem if source.stem not in sys.stdlib_module_names else "engine"
    module = sys.modules[name] = ModuleType(name)
    module.__file__ = str(source)
    exec(code, vars(module))
    return module


def _describe(engine: Any) -> dict[str, Any]:
    """Its constants, as far as they are plain data."""
    constants: dict[str, Any] = {}
    for name in filter(str.isupper, dir(engine)):
        value = getattr(engine, name)
        with suppress(TypeError):
            if name == "DECKS" and not isinstance(value, str):
                constants[name] = as_data(sorted(value) if isinstance(value, set | frozenset) else list(value))
            elif name == "SETTINGS" and isinstance(value, Mapping):
                constants[name] = {}
                for setting, table, key in leaves(value):
                    with suppress(TypeError):
                        constants[name][setting] = as_data(table[key])
            else:
                constants[name] = str(value) if name == "VERSION" else as_data(value)
    return {"constants": constants, "can_play": callable(getattr(engine, "play", None))}


def _copied(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _copied(item) if isinstance(item, dict | list) else item for key, item in value.items()}
    return [_copied(item) for item in value] if isinstance(value, list) else value


def _play(engine: Any, changes: Mapping[str, Any], games: list[tuple[str, str, int]], scores: IO[bytes]) -> str:
    """Play until a game returns nonsense, and then say what that was."""
    settings = _copied(dict(engine.SETTINGS))
    for name, table, key in list(leaves(settings)):
        table[key] = changes.get(name, table[key])
    for a, b, seed in games:
        score = engine.play(a, b, _copied(settings), seed)  # a copy, so that no game can leave a mark on the next
        try:
            half_points = _HALF_POINTS[score]
        except (KeyError, TypeError):
            return f"returned {score!r:.80} (it must return 1 if the first deck wins, 0 if it loses, 0.5 for a draw)"
        scores.write(half_points)
    return ""


def _failure(error: BaseException) -> dict[str, str]:
    frames = [frame for frame in traceback.extract_tb(error.__traceback__) if frame.filename != __file__]
    own = [frame for frame in frames if not frame.filename.startswith((*_LIBRARIES, "<"))] or frames
    places = [f"{Path(frame.filename).name}, line {frame.lineno}, in {frame.name}" for frame in own[-_FRAMES_SHOWN:]]
    said = getattr(error, "stderr", None) or ""  # of a program that the engine ran
    said = (said.decode(errors="replace") if isinstance(said, bytes) else str(said)).strip()[-300:]
    text = " ".join(filter(None, [f"{type(error).__name__}: {error!s:.500}".removesuffix(": "), said]))
    return {"fault": f"raised {text}" + (f" (at {'; called from '.join(reversed(places))})" if places else "")}


def _listen(pipe: IO[bytes], requests: "queue.SimpleQueue[Any]") -> None:
    """The pipe closes when the parent ends, however it ends. A game under way then ends too, with its programs."""
    with suppress(EOFError, OSError):
        while True:
            requests.put(pickle.load(pipe))
    if sys.platform != "win32":
        os.killpg(0, signal.SIGKILL)  # the parent gave this process a group of its own
    os._exit(0)


def main() -> None:
    pipe, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)  # what an engine prints must not get into a command's JSON
    sys.stdout = sys.stderr
    requests: queue.SimpleQueue[Any] = queue.SimpleQueue()
    threading.Thread(target=_listen, args=(pipe, requests), daemon=True).start()

    source, import_path, scores_file = requests.get()
    sys.path[:] = [str(Path.cwd()), *import_path]
    scores, sources, engine = scores_file.open("ab", buffering=0), _Sources(Path.cwd()), None
    while True:
        try:
            if engine is None:
                engine = _load(source)
                reply = _describe(engine)
            else:
                changes, games = requests.get()
                reply = {"fault": _play(engine, changes, games, scores)}
        except BaseException as error:  # `sys.exit` too
            reply = _failure(error)
        pickle.dump(reply | {"files": sources.news()}, replies)
        replies.flush()
        if engine is None:
            return


if __name__ == "__main__":
    main()
