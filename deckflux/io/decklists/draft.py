"""A deck list as its file states it, and the checks that every format shares."""

import math
import re
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from itertools import accumulate
from pathlib import Path
from typing import Literal, get_args

from deckflux.core.cards import MAX_DECK_SIZE, Role, Style
from deckflux.core.errors import InputError
from deckflux.core.names import card_key, find_card_name, fold, unknown
from deckflux.core.notes import Note
from deckflux.io import values

MOST_COPIES = 1000
MOST_MANA = 1000
STYLES: dict[str, Style] = {style: style for style in get_args(Style)}
ROLES: dict[str, Role] = {role: role for role in get_args(Role)}
# With and without a leader or companion.
USUAL_SIZES = (20, 30, 40, 50, 51, 60, 61, 80, 81, 100)
CARD_NUMBER = re.compile(r"(?:OP|ST|EB|PRB)\d\d-\d{3}|(?<![A-Z-])P-\d{3}")  # One Piece's
_HEADER = re.compile(r"#\s*(archetype|class|style|weight|key[ _]bonus|key|core|support|filler)\s*:\s*(.*)", re.I)
_TITLE = re.compile(r"###\s*([^#].*)")

# A commander, companion or leader is "undrawn": in the list, but not shuffled in. A sideboard is "aside".
Zone = Literal["main", "undrawn", "aside"]
_ZONE_WORDS: dict[Zone, str] = {  # in the languages of MTG Arena
    "main": "deck,main,main deck,maindeck,mainboard,main board,mazo,mazzo,baralho,デッキ,колода,덱",
    "undrawn": "commander,companion,leader,kommandeur,gefährte,commandant,compagnon,comandante,compañero,compagno,"
    "companheiro,統率者,相棒,командир,спутник",
    "aside": "side,sb,sideboard,side board,side deck,sidedeck,maybe,maybeboard,maybe board,considering,wishlist,extra,"
    "extra deck,token,tokens & extra,sticker,attraction,don!!,"
    "réserve,banquillo,reserva,サイドボード,сайдборд,사이드보드",
}
ZONES = {card_key(word): zone for zone, words in _ZONE_WORDS.items() for word in words.split(",")}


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
    role: Role | None = None
    is_assembled: bool = False  # its sideboard sets its cost, which therefore differs from list to list
    types: str = ""
    mana: str = ""
    printed_in: str = ""  # the set of the player's copy; the card file's set goes before it
    zone: Zone = "main"
    other_names: tuple[str, ...] = ()


@dataclass
class Draft:
    """One list as its file states it, before its cards are looked up. `place` is where it begins."""

    file: Path
    place: str
    archetype: str = ""
    name: str = ""
    deck_class: str = ""
    weight: float | None = None
    style: Style | None = None
    key_bonus: float | None = None
    lines: list[Line] = field(default_factory=list)
    assumptions: list[Note] = field(default_factory=list)  # warnings, which many lists may share
    game: str = ""  # where the format shows it
    headers: dict[str, tuple[str, str]] = field(default_factory=dict)  # each value with its place in the file

    @property
    def deck(self) -> list[Line]:
        """The lines without the sideboard."""
        return [line for line in self.lines if line.zone != "aside"]

    def add_header(self, key: str, value: str, place: str) -> None:
        if key in self.headers:
            earlier, earlier_place = self.headers[key]
            if key not in ("key", *ROLES):
                raise InputError(f"this list has its {key} already, on {earlier_place}", self.file, place)
            value = f"{earlier}; {value}"
        if value:
            self.headers[key] = value, place

    def apply_headers(self) -> None:
        """Take what the headers state, once the list has its cards."""
        stated = {key: value for key, (value, _) in self.headers.items()}
        self.name, self.deck_class = stated.get("title", self.name), stated.get("class", self.deck_class)
        self.archetype = stated.get("archetype") or self.name or self.file.stem
        for key, (value, place) in self.headers.items():
            if key == "style":
                self.style = parse_style(value, self.file, place)
            elif key == "weight":
                self.weight = parse_number(value, "a weight", self.file, place, least=0)
            elif key == "key bonus":
                self.key_bonus = parse_number(value, "a key bonus", self.file, place)
            elif key in ("key", *ROLES):
                for line in _cards_named(value, f"{key} card", self.deck, self.file, place):
                    self.lines.append(replace(line, copies=0, place=place, key=key == "key", role=ROLES.get(key)))

    def check_size(self) -> None:
        for line, size in zip(self.deck, accumulate(line.copies for line in self.deck), strict=True):
            if size > MAX_DECK_SIZE:
                cause = f"the list of {self.archetype!r} passes the limit of {MAX_DECK_SIZE} cards here"
                raise InputError(cause, self.file, line.place)
        if not any(line.copies for line in self.lines if line.zone == "main"):
            raise InputError(f"the list of {self.archetype!r} has no cards", self.file, self.place)


def zone_of(words: str) -> Zone | None:
    return ZONES.get(card_key(words).removesuffix("s"))


def zone_of_category(categories: str) -> Zone:
    """Archidekt goes by a card's first category. Users name their own, and "Tokens" is for cards that make them."""
    name, _, flags = fold(categories).partition(",")[0].partition("{")
    if name in ("commander", "companion"):
        return "undrawn"
    return "aside" if name in ("sideboard", "maybeboard") or "nodeck" in flags else "main"


def size_of(lines: Iterable[Line]) -> int:
    return sum(line.copies for line in lines)


def numbered(line: Line, text: str) -> Line:
    """One Piece's cards share names, so one whose number is in `text` is called "Nami (OP01-016)"."""
    if (number := CARD_NUMBER.search(text)) is None:
        return line
    name = re.sub(rf"\(?{number[0]}\S*|\(.*?\)", "", line.name).strip()
    return replace(line, name=f"{name} ({number[0]})" if name else number[0], other_names=(number[0], name))


def parse_number(text: str, what: str, file: Path, place: str, least: float = -math.inf) -> float:
    try:
        number = float(values.parse_numbers([text])[0]) if values.is_number(text) else math.nan
    except values.CellError as error:
        raise error.at(file, place) from None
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


def parse_header(line: str) -> tuple[str, str] | None:
    """The key and value of a line that says what a list is, such as `# Archetype: Burn`."""
    if title := _TITLE.fullmatch(line):
        return "title", title[1]
    found = _HEADER.fullmatch(line)
    return (fold(found[1]).replace("_", " "), found[2]) if found else None


def opens_list(line: str) -> bool:
    """Whether this line, after a list's cards, begins the next list."""
    return (header := parse_header(line)) is not None and header[0] in ("title", "archetype")


def _cards_named(text: str, what: str, lines: list[Line], file: Path, place: str) -> list[Line]:
    """The cards named in `text`, apart by semicolons or commas. Names may hold commas, so the longest match wins."""
    held, keys = {name: line for line in lines for name in (*line.other_names, line.name)}, []
    parts = [part.strip() for part in re.split("[,;]", text) if part.strip()]
    most_parts = 1 + max((name.count(",") for name in held), default=0)
    while parts:
        joined = {size: find_card_name(", ".join(parts[:size]), held) for size in range(1, most_parts + 1)}
        fitting = [(size, name) for size, name in joined.items() if name]
        if not fitting:
            raise InputError(unknown(what, parts[0], held), file, place)
        size, name = fitting[-1]
        keys.append(held[name])
        del parts[:size]
    return keys
