"""A file of Firestone's deck statistics: each deck code's games and wins in one format, range of ranks and window."""

import re
from dataclasses import dataclass
from typing import Any

import pandas as pd

from deckflux.core.errors import InputError
from deckflux.io.decklists.hearthstone_cards import class_name
from deckflux.io.json_values import moment_of, number_in, text_of

ORIGIN = "Firestone"


@dataclass(frozen=True, eq=False)
class DeckStatistics:
    """`lists` has archetype ("" if unnamed), class, code, games and wins, and is indexed by entry from 1."""

    file: str
    updated: pd.Timestamp
    game_format: str
    ranks: str
    window: str
    lists: pd.DataFrame


def is_firestone(document: Any) -> bool:
    return isinstance(document, dict) and "deckStats" in document


def read_statistics(document: dict[str, Any], file: str) -> DeckStatistics:
    entries = document["deckStats"]
    if not isinstance(entries, list) or not entries:
        raise InputError("there are no decks here", file, "deckStats")
    rows = [_row(entry, file, entry_place(number)) for number, entry in enumerate(entries, start=1)]
    lists = pd.DataFrame(rows, range(1, len(rows) + 1), ["archetype", "class", "code", "games", "wins"])
    if (updated := moment_of(document.get("lastUpdated"))) is None:
        raise InputError("the file's date is missing or is not a date", file, "lastUpdated")
    game_format, ranks, window = (text_of(document.get(key)) for key in ("format", "rankBracket", "timePeriod"))
    return DeckStatistics(file, updated, game_format, ranks, window, lists)


def entry_place(number: int) -> str:
    return f"deckStats, entry {number}"


def _row(entry: Any, file: str, place: str) -> tuple[str, str, str, float, float]:
    if not isinstance(entry, dict):
        raise InputError("this should be an object with archetypeName, decklist, totalGames and totalWins", file, place)
    games, wins = (number_in(entry, key, file, place) for key in ("totalGames", "totalWins"))
    if wins > games:
        raise InputError("there are more wins than games", file, place)
    name, deck_class, code = (text_of(entry.get(key)) for key in ("archetypeName", "playerClass", "decklist"))
    # A deck that fits no archetype goes by its class.
    is_unnamed = re.sub(r"\W", "", name.casefold()) == deck_class.casefold()
    return "" if is_unnamed else name, class_name(deck_class), code, games, wins
