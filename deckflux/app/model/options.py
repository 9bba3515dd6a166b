"""The options of `import` as the page offers them."""

import re
from collections.abc import Mapping
from typing import Any, NamedTuple

from deckflux.core.errors import InputError


class Option(NamedTuple):
    label: str
    example: str = ""
    choices: tuple[str, ...] = ()  # none: it is typed


_YES_NO = ("yes", "no")

OPTIONS = {
    "period_length": Option("Length of a period", "7d"),
    "start": Option("First day", "2024-01-31"),
    "end": Option("Last day", "2024-12-31"),
    "date_order": Option("Order of dates", choices=("day-first", "month-first")),
    "columns": Option("Columns to use", "archetype=Mazo, share=Uso"),
    "aliases": Option("Names to merge", "Mono Red=Mono-Red"),
    "only": Option("Rows to keep", "region=Europe; players>=32"),
    "exclude": Option("Rows to leave out", "source=MTGO"),
    "exclude_from_shares": Option("Rows to leave out of shares", "source=MTGO"),
    "sheet": Option("Sheet of a workbook", "Week 12"),
    "encoding": Option("Text encoding", "cp1251"),
    "matrix": Option("A square table holds", choices=("rates", "wins")),
    "format": Option("Tournament format", "Pauper"),
    "mode": Option("Game mode", "ranked"),
    "ranks": Option("Ladder ranks", "legend-15"),
    "shares_from": Option("Count shares from", choices=("opponents", "players", "both", "matchups")),
    "perspectives": Option("A pair's two sides", choices=("average", "pool", "same")),
    "keep_partial": Option("Keep partial periods", choices=_YES_NO),
    "keep_top_cuts": Option("Count top cuts", choices=_YES_NO),
    "unclassified": Option("Unclassified decks", choices=("keep", "drop", "spread", "class")),
    "min_share": Option("Pool decks below", "1%"),
    "tail": Option("Name a pooled deck", choices=("so-far", "ever")),
    "min_games": Option("Fewest games of a pair", "20"),
    "prior_games": Option("Prior games", "20"),
    "filler": Option("Win rate that means unseen", "0.5"),
    "families": Option("Decks' classes", "last-word"),
}

_PAIRS = {"columns": "ROLE=HEADER", "aliases": "OLD=NEW"}
_CONDITIONS = ("only", "exclude", "exclude_from_shares")


def for_load(options: Mapping[str, Any]) -> dict[str, Any]:
    """As `load` takes them."""
    read = dict(options)
    for key, text in options.items():
        if isinstance(text, str) and key in _PAIRS:
            read[key] = _pairs(text, key)
        elif isinstance(text, str) and key in _CONDITIONS:
            read[key] = [part.strip(' "') for part in text.split(";") if part.strip()]
    return read


def _pairs(text: str, key: str) -> dict[str, str]:
    """From "a=b, c=d". A comma may be part of a name, and the quotes that a warning shows may come along."""
    parts = re.findall(r"([^=]*=[^=]*?|[^=]+)(?:,(?=.*=)|$)", text)
    pairs = [part.strip(' "').partition("=") for part in parts]
    if len(pairs) != text.count("=") or not all(name.strip() and value.strip() for name, _, value in pairs):
        raise InputError(f"“{OPTIONS[key].label}” takes {_PAIRS[key]}, not {text!r}")
    return {name.strip(): value.strip() for name, _, value in pairs}
