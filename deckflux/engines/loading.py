"""Load the engine that a command line or a caller names, and check what it declares."""

import json
import math
import os
import pickle
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from types import SimpleNamespace
from typing import Any

from deckflux.core.errors import InputError, whole_number
from deckflux.core.names import fold, unknown
from deckflux.core.series import is_unclassified
from deckflux.engines.host import as_data, leaves
from deckflux.engines.process import Code, process_for
from deckflux.engines.store import GameStore
from deckflux.execution.fingerprint import fingerprint
from deckflux.execution.job import pack_with_modules
from deckflux.io.files import StrPath

BUDGET, TIMEOUT = 100_000, 60.0
MAX_DECKS, MAX_BUDGET = 200, 100_000_000
STORE_FILE = ".deckflux-games.sqlite"

EngineLike = Any  # a path, a module or any object with the same names, or a `UserEngine`


@dataclass
class Pace:
    """The seconds that a game has lately taken; 0 before the first. It sets the size of tasks, and no result."""

    seconds: float = 0.0

    def record(self, seconds: float) -> None:
        # The geometric mean soon forgets a first game that had to warm the engine up.
        self.seconds = math.sqrt(seconds * (self.seconds or seconds))


@dataclass(frozen=True, eq=False)
class UserEngine:
    """A user's rules engine, loaded and checked. `load_engine` makes one."""

    name: str
    file: Path | None
    decks: tuple[str, ...]
    settings: Mapping[str, Any]  # those that are plain data, with nested ones under dotted names
    budget: int
    constants: Mapping[str, Any] = field(repr=False)  # its other upper-case names, as far as they are plain data
    code: Code = field(repr=False)
    store: GameStore = field(repr=False)
    pace: Pace = field(default_factory=Pace, repr=False)

    def checked(self, values: Mapping[str, Any]) -> dict[str, Any]:
        """New values under the settings' own names. One that the engine lacks, or of another type, is an error.

        Args:
            values: By the name of the setting, in any letter case.
        """
        by_fold, found = {fold(name): name for name in self.settings}, {}
        for given, table, key in leaves(values):
            if (name := given if given in self.settings else by_fold.get(fold(given))) is None:
                raise InputError(unknown("engine setting", given, self.settings), code="unknown_setting")
            found[name] = _like(self.settings[name], table[key], name)
        return found


def load_engine(
    engine: EngineLike, *, budget: int | None = None, timeout: float | None = None, store: StrPath | None = None
) -> UserEngine:
    """Load a rules engine, to pass as `engine=` with other limits than the usual ones. This runs its code.

    Args:
        engine: A Python file, or a module or other object, with `DECKS`, `SETTINGS` and `play(a, b, settings, seed)`.
        budget: The most games that a study may use; by default 100,000.
        timeout: The most seconds that one game may take; by default 60.
        store: The file in which games are kept; by default `.deckflux-games.sqlite` beside the engine's file.
    """
    if budget is not None:
        budget = whole_number(budget, "the budget of games", 1, MAX_BUDGET)
    if timeout is not None and not (isinstance(timeout, int | float) and timeout > 0):
        raise InputError(f"the time limit must be a number of seconds above 0, not {timeout!r}", option="timeout")
    if isinstance(engine, UserEngine):
        code = replace(engine.code, timeout=timeout, token=f"{engine.code.token} {timeout}") if timeout else engine.code
        games = engine.store if store is None else engine.store.moved_to(Path(store))
        return replace(engine, budget=budget or engine.budget, code=code, store=games)

    code, file, identity = _from_file(Path(engine)) if isinstance(engine, str | os.PathLike) else _from_object(engine)
    code = replace(code, timeout=timeout or TIMEOUT)
    described = process_for(code).description
    constants, files = dict(described["constants"]), described["files"]
    decks, settings = _decks(constants.pop("DECKS", None), code.name), constants.pop("SETTINGS", None)
    if not isinstance(settings, dict):
        raise _lacks("SETTINGS, a dict of the numbers that a patch can change, which may be empty", code.name)
    if not described["can_play"]:
        raise _lacks("a function play(a, b, settings, seed)", code.name)
    version = json.dumps([identity, constants.get("VERSION"), settings], sort_keys=True)
    store_file = Path(store) if store is not None else file and code.folder / STORE_FILE
    games = GameStore(store_file, code.folder, version, files)
    return UserEngine(code.name, file, decks, settings, budget or BUDGET, constants, replace(code, files=files), games)


def _from_file(file: Path) -> tuple[Code, Path, str]:
    path = file.expanduser().resolve()
    if not path.is_file():
        raise InputError("there is no such engine file", file, option="engine")
    if path.suffix.lower() != ".py":
        advice = "to use another program, call it from play() in a Python file"
        raise InputError("an engine is a Python file, whose name ends in .py", file, option="engine", advice=advice)
    return Code(file.name, path.parent, path.name, TIMEOUT), file, path.name


def _from_object(engine: Any) -> tuple[Code, Path | None, str]:
    """It travels as it now stands, with any change that the caller has made since importing it."""
    file = Path(engine.__file__).resolve() if getattr(engine, "__file__", None) else None
    name = file.name if file else "the engine"
    parts = {key: getattr(engine, key) for key in ("DECKS", "SETTINGS", "VERSION", "play") if hasattr(engine, key)}
    try:
        identity = fingerprint(parts)
        for key in filter(str.isupper, dir(engine)):
            if isinstance(value := getattr(engine, key), dict | list | tuple):
                parts[key] = value
        packed = pack_with_modules(SimpleNamespace(**parts))
    except (TypeError, RecursionError, pickle.PicklingError) as error:
        cause = f"this engine cannot be sent to the process that plays its games ({error})"
        raise InputError(cause, name, option="engine", advice="give the path of its file instead") from None
    return Code(name, file.parent if file else Path.cwd(), packed, TIMEOUT), file, identity


def _lacks(what: str, name: str) -> InputError:
    return InputError(f"an engine must have {what}", name, code="engine_incomplete")


def _decks(decks: Any, name: str) -> tuple[str, ...]:
    if not (isinstance(decks, list) and all(isinstance(deck, str) and deck.strip() for deck in decks)):
        raise _lacks("DECKS, a list of its decks' names, or a dict with those names as its keys", name)
    if not 2 <= len(decks) <= MAX_DECKS:
        raise _lacks(f"from 2 to {MAX_DECKS} decks in DECKS, not {len(decks):,}", name)
    folded = [fold(deck) for deck in decks]
    if twice := [deck for deck in decks if folded.count(fold(deck)) > 1]:
        raise _lacks(f"each deck once in DECKS, but {twice[0]!r} is there twice", name)
    if pooled := [deck for deck in decks if is_unclassified(deck)]:
        raise _lacks(f"another name for the deck {pooled[0]!r}, which stands for unclassified decks", name)
    return tuple(decks)


def _like(default: Any, given: Any, name: str) -> Any:
    """The value in the type of the default, so that 3 and 3.0 are one setting and share their games."""
    try:
        value = as_data(given)
    except TypeError:
        value = None
    kinds = {bool: "true or false", int: "a number", float: "a number", str: "text", list: "a list"}
    wanted, kind = kinds.get(type(default)), kinds.get(type(value))
    if kind is None or wanted not in (None, kind) or (isinstance(value, float) and not math.isfinite(value)):
        cause = (
            f"the setting {name!r} is {default!r:.60}, so it takes {wanted or 'a number or text'}, not {given!r:.60}"
        )
        raise InputError(cause, code="setting_of_wrong_type")
    if isinstance(default, float):
        return float(value)
    return int(value) if type(default) is int and float(value).is_integer() else value
