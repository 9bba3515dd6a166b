"""A deck list as its file states it, and the checks that every format shares."""

import math
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import get_args

from deckflux.core.cards import COMMANDER_DECK, MAX_DECK_SIZE, Style
from deckflux.core.errors import InputError
from deckflux.core.names import fold, unknown
from deckflux.io import values

MOST_COPIES = 1000
MOST_MANA = 1000
STYLES: dict[str, Style] = {style: style for style in get_args(Style)}


@dataclass(frozen=True)
class Line:
    """Copies of one card. What is None was not stated, and may come from another list or the card file."""

    name: str
    copies: int
    place: str
    cost: int | None = None
    power: float | None = None
    draws: int | None = None
    card_set: str | None = None
    key: bool = False
    is_assembled: bool = False  # its sideboard sets its cost, which so holds in this list alone
    types: str = ""
    mana: str = ""
    printed_in: str = ""  # the set of the copy that a player owns, which says less than the card file
    is_drawn: bool = True  # a companion or commander is not


@dataclass
class Draft:
    file: Path
    place: str
    archetype: str = ""
    name: str = ""
    deck_class: str = ""
    weight: float | None = None
    style: Style | None = None
    key_bonus: float | None = None
    lines: list[Line] = field(default_factory=list)
    assumptions: list[str] = field(default_factory=list)  # warnings, which many lists may share


def check_size(draft: Draft) -> None:
    size = 0
    for line in draft.lines:
        size += line.copies
        if size > MAX_DECK_SIZE:
            cause = f"the list of {draft.archetype!r} passes the limit of {MAX_DECK_SIZE} cards here"
            raise InputError(cause, draft.file, line.place)
    if not any(line.copies for line in draft.lines if line.is_drawn):
        raise InputError(f"the list of {draft.archetype!r} has no cards", draft.file, draft.place)


def commanders_among(sideboard: list[Line], main: list[Line]) -> list[Line]:
    """Magic Online keeps them in the sideboard: the one or two cards that bring a deck to a hundred."""
    aside, size = (sum(line.copies for line in lines) for lines in (sideboard, main))
    if aside <= 2 and size + aside == COMMANDER_DECK:
        return [replace(line, is_drawn=False) for line in sideboard]
    return []


def parse_number(text: str, what: str, file: Path, place: str, least: float = -math.inf) -> float:
    try:
        number = float(values.parse_numbers([text])[0]) if values.is_number(text) else math.nan
    except values.CellError as error:
        raise InputError(str(error), file, place) from None
    if not (math.isfinite(number) and number >= least):
        bound = f" of {least:g} or more" if math.isfinite(least) else ""
        raise InputError(f"{what} must be a number{bound}, not {text!r}", file, place)
    return number


def check_whole(number: float, what: str, most: int, file: Path, place: str) -> int:
    if not (0 <= number <= most and number == int(number)):
        raise InputError(f"{what} must be a whole number from 0 to {most}, not {number:g}", file, place)
    return int(number)


def parse_style(text: str, file: Path, place: str) -> Style:
    if fold(text) not in STYLES:
        raise InputError(unknown("style", text, STYLES), file, place)
    return STYLES[fold(text)]
