"""A scenario as plain keys: to change them, and to write them back as TOML."""

import re
import tomllib
from collections.abc import Callable, Iterable
from os import PathLike
from pathlib import Path
from typing import Any

import tomli_w

from deckflux.core.errors import InputError
from deckflux.core.series import MetaSeries
from deckflux.core.table import Table
from deckflux.sim.events import Event

_PATH_KEYS = {
    "meta": ("data", "decks", "card_file", "powers"),
    "prepare": ("events", "aliases", "families"),
    "behaviour": ("file",),
    "new_decks": ("list",),
}


def parse_settings(settings: Iterable[str]) -> dict[str, Any]:
    """Read `KEY=VALUE` pairs. A value is TOML, or else plain text.

    >>> parse_settings(["behaviour.char=3", "behaviour.preset=paper"])
    {'behaviour.char': 3, 'behaviour.preset': 'paper'}
    """
    parsed = {}
    for setting in settings:
        key, equals, value = (part.strip() for part in setting.partition("="))
        if not (key and equals):
            raise InputError(f"write KEY=VALUE, as in behaviour.char=3, not {setting!r}", place="--set")
        try:
            parsed[key] = tomllib.loads(f"value = {value}")["value"]
        except tomllib.TOMLDecodeError:
            parsed[key] = value
    return parsed


def set_key(table: Any, steps: list[str], value: Any, key: str) -> None:
    step: Any = steps[0]
    if isinstance(table, list):
        if not step.isdecimal() or int(step) >= len(table):
            raise InputError(f"{step!r} is not one of this list's {len(table)} entries, which count from 0", place=key)
        step = int(step)
    elif not isinstance(table, dict):
        raise InputError(f"this is a single value, so it has no key {step!r}", place=key)
    elif len(steps) > 1:
        table.setdefault(step, [] if steps[1].isdecimal() else {})
    if len(steps) == 1:
        table[step] = value
    else:
        set_key(table[step], steps[1:], value, key)


def _is_custom_event(value: Any) -> bool:
    return isinstance(value, Event) and not type(value).__module__.startswith("deckflux.")


def plain(value: Any) -> Any:
    if isinstance(value, Table) and not _is_custom_event(value):
        given = value.model_fields_set | ({"period", "kind"} if isinstance(value, Event) else set())
        fields = type(value).model_fields.items()
        keys = {field.alias or name: getattr(value, name) for name, field in fields if name in given}
        return {key: plain(item) for key, item in keys.items() if item is not None}
    if isinstance(value, dict):
        return {key: plain(item) for key, item in value.items()}
    return [plain(item) for item in value] if isinstance(value, tuple | list) else value


def writable(value: Any) -> Any:
    if isinstance(value, Event):
        return {"period": value.period, "kind": type(value).__name__, "label": value.title}
    if isinstance(value, MetaSeries):
        return value.name
    if isinstance(value, dict):
        return {key: writable(item) for key, item in value.items()}
    if isinstance(value, list):
        return [writable(item) for item in value]
    return Path(value).as_posix() if isinstance(value, PathLike) else value


def toml_text(table: dict[str, Any], prefix: str = "") -> str:
    """As tomli_w writes it, but with events and candidates as [[tables]], the way people write them."""
    listed = {key: rows for key, rows in table.items() if key in ("segments", "events", "candidates", "new_decks")}
    listed = {key: rows for key, rows in listed.items() if rows and isinstance(rows, list)}
    text = tomli_w.dumps({key: value for key, value in table.items() if key not in listed})
    text = re.sub(r"\[\n +(.+),\n]", r"[\1]", re.sub(r"(?m)^\[", f"[{prefix}", text))
    for key, rows in listed.items():
        text += "".join(f"\n[[{prefix}{key}]]\n{toml_text(row, f'{prefix}{key}.')}" for row in rows)
    return text


def with_paths(value: Any, moved: Callable[[str], str], table: str = "", is_path: bool = False) -> Any:
    """The same keys, with `moved` applied to each one that can name a file."""
    if isinstance(value, dict):
        return {key: with_paths(item, moved, key, key in _PATH_KEYS.get(table, ())) for key, item in value.items()}
    if isinstance(value, list):
        return [with_paths(item, moved, table, is_path) for item in value]
    return moved(value) if is_path and isinstance(value, str) else value
