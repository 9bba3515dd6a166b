"""Collect-o-Bot's monthly logs of Hearthstone games."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache
from typing import Any, NamedTuple

import pandas as pd

from deckflux.core.errors import InputError
from deckflux.core.names import fold
from deckflux.core.series import is_unclassified
from deckflux.io import values
from deckflux.io.grids import Grid
from deckflux.io.observations import unknown_of
from deckflux.io.preparation import Preparation
from deckflux.io.readers.common.reader import MATCHES, Found, Part
from deckflux.io.sources import File
from deckflux.io.tables import Table

ORIGIN = "Collect-o-Bot, by HearthScry and the users of Track-o-Bot"

_REQUIRED = ("hero", "opponent", "result", "added")
_KEYS = ("added", "user_hash", "result", "mode", "hero", "opponent", "id", "region", "coin", "duration")
_CARD_HISTORY = re.compile(r'"card_history"\s*:\s*\[[^\]]*\]')


class Play(NamedTuple):
    """A card that was played."""

    is_own: bool  # by the player who recorded the game
    turn: int
    card_id: str
    name: str
    mana: int | None  # it lags behind patches


class LoggedGame(NamedTuple):
    """A game as the player who recorded it saw it. Text that the log lacks is "". The first fields are its table's."""

    added: str  # when, as an ISO time
    user_hash: str
    result: str  # "win", "loss", or another word for a tie
    mode: str
    hero: str
    opponent_class: str
    id: str
    region: str
    coin: str  # "True" if the player went second
    duration: str  # seconds
    rank: str  # a number, or "legend"
    archetype: str  # the deck and then the class, as in "Midrange Shaman"
    opponent: str
    file: str
    number: int  # in the file, from 1
    history: Any  # as stored: it is nine tenths of a log, so `plays` parses it on demand

    def plays(self) -> list[Play]:
        """The cards that both players played, in order."""
        try:
            return [_play(stored) for stored in self.history or ()]
        except KeyError as error:
            raise self.error(f"it has no {error}") from None
        except (TypeError, AttributeError):
            raise self.error("a value is missing or of the wrong kind") from None

    def error(self, cause: str) -> InputError:
        return InputError(f"not a Collect-o-Bot game: {cause}", self.file, f"game {self.number}")


# The roles of the first fields. Those that no reader knows serve conditions on rows.
_ROLES = ("period", "player", "winner", "mode", "class", "opposing_class", *LoggedGame._fields[6:13])


def read(file: File, options: Preparation) -> Found:
    """The games as a table like any other log's, without their cards."""
    if not is_collectobot(file):
        return None
    rows = [game[: len(_ROLES)] for game in _games(_parse_without_cards(file), file.name)]
    cells = pd.DataFrame(rows, range(1, len(rows) + 1), range(len(_ROLES)), object).astype("category")
    roles = {role: at for at, role in enumerate(_ROLES)}
    table = Table(Grid(file.name, cells, decimal=".", unit="game"), cells, LoggedGame._fields[: len(_ROLES)], roles)
    return [Part(MATCHES, table, file.name, ORIGIN)]


def is_collectobot(file: File) -> bool:
    """Whether a file is such a log, told from its first games."""
    head = "" if file.content.is_binary_table else file.head(200_000)
    return head.lstrip().startswith(("{", "[")) and all(f'"{key}"' in head for key in ("hero", "opponent", "result"))


def logged_games(file: File) -> Iterator[LoggedGame]:
    """Each game of a log, in any mode, with its cards."""
    return _games(file.json(), file.name)


def _parse_without_cards(file: File) -> Any:
    """Should cutting the cards out break the JSON, the whole is parsed."""
    with suppress(json.JSONDecodeError, RecursionError):
        return json.loads(_CARD_HISTORY.sub('"card_history":[]', file.text))
    return file.json()


def _games(document: Any, file: str) -> Iterator[LoggedGame]:
    games = document.get("games", document.get("history")) if isinstance(document, dict) else document
    if not isinstance(games, list):
        raise InputError('this is not a Collect-o-Bot log: it has no list of "games"', file)
    for number, game in enumerate(games, start=1):
        if lacking := [key for key in _REQUIRED if not isinstance(game, dict) or key not in game]:
            raise InputError(f"the game has no {lacking[0]!r}", file, f"game {number}")
        texts = [_text(game.get(key)) for key in _KEYS]
        rank = "legend" if game.get("legend") else _text(game.get("rank"))
        decks = [_archetype(_text(game.get(f"{side}_deck")), _text(game[side])) for side in ("hero", "opponent")]
        yield LoggedGame._make([*texts, rank, *decks, file, number, game.get("card_history")])


@lru_cache(maxsize=4096)  # a log has a few hundred
def _archetype(deck: str, hero: str) -> str:
    if not deck or is_unclassified(deck):
        return unknown_of(hero)
    return values.clean(deck if fold(deck).endswith(fold(hero)) else f"{deck} {hero}")


def _play(stored: Any) -> Play:
    card = stored["card"]
    play = Play(stored["player"] == "me", stored["turn"], card["id"], card["name"], card.get("mana"))
    has_numbers = isinstance(play.turn, int | float) and isinstance(play.mana or 0, int | float)
    if not (has_numbers and isinstance(play.card_id, str) and isinstance(play.name, str)):
        raise TypeError(play)
    return play


def _text(value: object) -> str:
    return "" if value is None else str(value).strip()
