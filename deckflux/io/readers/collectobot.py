"""Collect-o-Bot's monthly logs of Hearthstone games."""

import json
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd

from deckflux.core.errors import InputError
from deckflux.core.names import fold
from deckflux.core.series import is_unclassified
from deckflux.io.files import Content, StrPath, unpack
from deckflux.io.grids import Grid
from deckflux.io.observations import unknown_of
from deckflux.io.tables import Table
from deckflux.io.text import decode, parse_json
from deckflux.io.values import clean

ORIGIN = "Collect-o-Bot, by HearthScry and the users of Track-o-Bot"

_REQUIRED = ("hero", "opponent", "result", "added")
# The keys that columns are copied from, by role. Those without a role of their own serve conditions on rows.
_COPIED = {"period": "added", "player": "user_hash", "winner": "result", "mode": "mode"}
_COPIED |= {"class": "hero", "opposing_class": "opponent"} | {key: key for key in ("id", "region", "coin", "duration")}
_CARD_HISTORY = re.compile(r'"card_history"\s*:\s*\[[^\]]*\]')


def is_collectobot(content: Content) -> bool:
    """Whether an unpacked file is such a log, told from its first games."""
    head = content.data[:200_000].replace(b"\0", b"")  # which is enough to read UTF-16 as ASCII
    opens = head.lstrip(b"\xef\xbb\xbf\xff\xfe \t\r\n").startswith((b"{", b"["))
    return opens and all(f'"{key}"'.encode() in head for key in ("hero", "opponent", "result"))


def iter_games(path: StrPath) -> Iterator[dict[str, Any]]:
    """Each game of a log (JSON, zipped or not) as it is stored, in any mode, with its card history."""
    for content in unpack(path):
        yield from _games(parse_json(decode(content.data, content.name), content.name), content.name)


def read_log(content: Content) -> Table:
    """The games as a table like any other log's, without their cards."""
    games = _games(_parse_without_cards(content), content.name)
    columns = {role: [_text(game.get(key)) for game in games] for role, key in _COPIED.items()}
    columns["rank"] = ["legend" if game.get("legend") else _text(game.get("rank")) for game in games]
    columns["archetype"] = [_archetype(game, "hero") for game in games]
    columns["opponent"] = [_archetype(game, "opponent") for game in games]
    cells = pd.DataFrame(dict(enumerate(columns.values())), index=range(1, len(games) + 1), dtype=object)
    grid = Grid(content.name, cells.astype("category"), decimal=".", unit="game")
    headers = tuple(
        _COPIED.get(role, role).replace("opponent", "opponent_class") if role in _COPIED else role for role in columns
    )
    return Table(grid, grid.cells, headers, {role: position for position, role in enumerate(columns)})


def without_repeats(logs: Sequence[Table]) -> tuple[list[Table], int]:
    """Daily and monthly logs overlap, so a game counts where its id first appears. Also how many did not count."""
    seen: set[tuple[str, str, str]] = set()
    kept = []
    for log in logs:
        new = np.ones(len(log), bool)
        for row, key in enumerate(zip(log.text("id"), log.text("player"), log.text("period"), strict=True)):
            new[row] = not key[0] or key not in seen
            seen.add(key)
        kept.append(log.rows(new))
    return kept, sum(map(len, logs)) - sum(map(len, kept))


def _parse_without_cards(content: Content) -> Any:
    """Cards are nine tenths of a log. Should cutting them out break the JSON, the whole is parsed."""
    text = decode(content.data, content.name)
    with suppress(json.JSONDecodeError, RecursionError):
        return json.loads(_CARD_HISTORY.sub('"card_history":[]', text))
    return parse_json(text, content.name)


def _games(document: Any, file: str) -> list[dict[str, Any]]:
    games = document.get("games", document.get("history")) if isinstance(document, dict) else document
    if not isinstance(games, list):
        raise InputError('this is not a Collect-o-Bot log: it has no list of "games"', file)
    for number, game in enumerate(games, start=1):
        if lacking := [key for key in _REQUIRED if not isinstance(game, dict) or key not in game]:
            raise InputError(f"the game has no {lacking[0]!r}", file, f"game {number}")
    return games


def _text(value: object) -> str:
    return "" if value is None else str(value).strip()


def _archetype(game: dict[str, Any], side: str) -> str:
    """The deck and then the class, as in "Midrange Shaman"."""
    deck, hero = _text(game.get(f"{side}_deck")), _text(game[side])
    if not deck or is_unclassified(deck):
        return unknown_of(hero)
    return clean(deck if fold(deck).endswith(fold(hero)) else f"{deck} {hero}")
