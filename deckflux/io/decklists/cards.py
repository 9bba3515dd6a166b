"""What is known of each card: from HearthstoneJSON, Scryfall, MTGJSON, or the columns of a table."""

import difflib
import json
import math
import re
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd

from deckflux.core.arrays import Bools
from deckflux.core.cards import Card, is_basic_land
from deckflux.core.errors import InputError
from deckflux.core.names import card_key, fold
from deckflux.core.notes import Note
from deckflux.io.decklists.draft import CARD_NUMBER, MOST_COPIES, MOST_MANA, Line, numbered, zone_of
from deckflux.io.decklists.hearthstone import HearthstoneCards, hearthstone_cards, is_hearthstone
from deckflux.io.files import BROKEN_ARCHIVE, StrPath, decompressor
from deckflux.io.limits import check_unpacked_size
from deckflux.io.sources import files_in, grids_of
from deckflux.io.tables import Table, first_table
from deckflux.io.text import parse_json
from deckflux.io.values import clean

CARD_HEADERS = ("card name", "name", "cards")
CARD_COLUMNS = {
    "card": CARD_HEADERS,
    "cost": ("mana", "mana cost", "casting cost", "mana value", "cmc", "energy"),
    "mana_value": ("cmc", "converted mana cost", "mv"),  # beside a column of printed costs
    "type": ("type line", "card type", "type", "supertype", "types", "category"),
    "stage": ("evolution stage", "subtypes", "subtype"),
    "basic": ("is basic", "basic pokemon", "basic pokémon"),
    "power": ("strength",),
    "draws": ("draw", "cards drawn", "card draw"),
    "set": ("card set", "expansion", "set code"),
    "alias": ("printed name", "digital name", "flavor name", "other name"),
    "card_id": ("passcode", "card number", "id"),
}
_COLUMNS = {role: headers for role, headers in CARD_COLUMNS.items() if role != "power"}  # Magic's is a creature's
_SHAPES = [("card", fact) for fact in ("cost", "mana_value", "type", "stage", "basic", "alias", "card_id")]
LIKENESS_OF_A_TYPO = 0.85

# Other names of cards, each with the name to use; or a card file that has them.
CardAliases = Mapping[str, str] | StrPath


class CardData(dict[str, Card]):
    """Cards by `card_key`, and their other names. One whose key is taken by another card is under its folded name."""

    path = Path()
    hearthstone: HearthstoneCards | None = None  # with the numbers in deck codes, and each printing

    def __init__(self) -> None:
        self.aliases: dict[str, str] = {}  # by `card_key`; "" for a name that several cards have
        self.stated: list[str] = []  # the names in the user's aliases

    def name_of(self, name: str) -> str:
        """The one name for all of a card's names."""
        while self.aliases:
            number = CARD_NUMBER.search(name)
            if (new := self.aliases.get(card_key(number[0] if number else name))) in (None, "", name):
                break
            name = str(new)
        return name

    def add_names(self, name: str, others: Iterable[str]) -> None:
        """Take a card's other names, except any that another card has too."""
        for key in map(card_key, filter(None, others)):
            name = self.name_of(name)
            if key not in self and key != card_key(name) and self.aliases.setdefault(key, name) != name:
                self.aliases[key] = ""

    def add_alias(self, old: str, new: str) -> None:
        """Make two names one card, whatever else is known of them."""
        if not (clean(old) and clean(new)):
            raise InputError(f"the card alias of {old or new!r} is empty", option="card_aliases")
        self.stated += [old, new]
        old, new = self.name_of(clean(old)), self.name_of(clean(new))
        if card_key(old) != card_key(new):
            self.aliases[card_key(old)] = new
            if card := self.get(card_key(old)):
                self.setdefault(card_key(new), replace(card, name=new))

    def check_aliases(self, names: Collection[str]) -> None:
        """Refuse an alias that nearly spells one of these cards. Any other may be for a card that is not here."""
        unnamed = {card_key(name): name for name in names} if self.stated else {}
        unused = [name for name in self.stated if card_key(name) not in unnamed and card_key(name) not in self]
        others = unnamed.keys() - map(card_key, self.stated)
        for name in unused:
            if close := difflib.get_close_matches(card_key(name), others, 1, LIKENESS_OF_A_TYPO):
                cause = f"no list has the card {name!r} of the card aliases; did you mean {unnamed[close[0]]!r}?"
                raise InputError(cause, code="misspelt_card_alias", option="card_aliases")


def read_card_data(
    path: StrPath | None, notes: list[Note] | None = None, aliases: CardAliases | None = None
) -> CardData:
    """The cards in a file, which may be packed, under the user's `aliases`. Look one up with `card_named`."""
    data = CardData()
    if path is not None:
        _add_file(data, Path(path), notes)
    if isinstance(aliases, Mapping):
        for old, new in aliases.items():
            data.add_alias(old, new)
    elif aliases:
        if not (others := read_card_data(aliases, notes)).aliases:
            raise InputError("no card has another name here; a table needs the columns 'alias' and 'card'", aliases)
        for old, new in others.aliases.items():
            data.add_alias(old, new or old)
        data.stated.clear()  # a file may cover a whole game
    return data


def _add_file(data: CardData, path: Path, notes: list[Note] | None) -> None:
    data.path = path
    if not _add_streamed(data, path):
        for file in files_in(path, notes=notes):
            if not file.is_json:
                _add_table(data, first_table(grids_of([file], file.name, notes), _COLUMNS, _SHAPES))
            elif is_hearthstone(document := parse_json(_as_array(file.text), file.name, _without_unused_keys)):
                data.hearthstone = hearthstone_cards(document, path)
                _add_cards(data, [entry.card for entry in data.hearthstone.by_name.values()])
            else:
                _add_magic(data, _printings(document), file.name)
    if not data and data.hearthstone is None:
        cause = "no cards are here; a card file is from HearthstoneJSON, Scryfall or MTGJSON, or a table"
        raise InputError(cause, path)


def look_up(data: CardData, name: str) -> Card | None:
    """The card as the data spells it. Magic's basic lands need no data, and are in no set, as they never rotate."""
    name = data.name_of(name)
    card = data.get(fold(name)) or data.get(card_key(name))
    if is_basic_land(fold(name)) and (card is None or card.is_land):
        return replace(card, card_set="") if card else Card(name, 0, types="Basic Land")
    return card


def card_named(data: CardData, name: str) -> Card:
    """The card under the name as it is given here, with `has_cost=False` if the data lacks it."""
    card = look_up(data, name)
    return replace(card, name=name) if card else Card(name, 0, has_cost=False)


def _add_cards(data: CardData, cards: Iterable[Card]) -> None:
    """Add cards by their keys. A name that equals its key goes first, so "Fire" and "Fire/Water" are both found."""
    for card in sorted(cards, key=lambda card: fold(card.name) != card_key(card.name)):
        data.setdefault(fold(card.name) if card_key(card.name) in data else card_key(card.name), card)


def _as_array(text: str) -> str:
    """JSON, also from a text with a card on each line."""
    return "[" + re.sub(r"\} *\n(?=\s*\{)", "},\n", text) + "]" if re.match(r"\s*\{.*\} *\n\s*\{", text) else text


def _add_table(data: CardData, table: Table) -> None:
    """Add the cards of a table. A name may have a row for each printing, but only one cost."""
    costed: dict[str, tuple[Card, int]] = {}
    lines = card_lines(table)
    cards = {line: _stated_card(row) for line, row in lines.items()}
    for line, card in sorted(cards.items(), key=lambda item: not item[1].has_cost):
        first, first_line = costed.setdefault(fold(card.name), (card, line))
        if card.has_cost and card.cost != first.cost:
            cause = f"{card.name!r} costs {card.cost} here but {first.cost} on {table.grid.place(first_line)}"
            raise table.error(f"{cause}; keep one of the rows", line)
    _add_cards(data, [card for card, _ in costed.values()])
    for row in lines.values():
        data.add_names(row.name, row.other_names)


# What a table says of each row's card, be it a table of lists or of cards.


_YES = dict.fromkeys(("1", "1.0", "yes", "y", "true", "x", "✓", "key", "basic"), True)
_NO = dict.fromkeys(("", "0", "0.0", "no", "n", "false", "-"), False)
_TRAINER = re.compile("(?i)trainer|item|supporter|tool")  # some tables give these, and fossils above all, a stage
_STAGES = {"basic": "Basic", "0": "Basic", "1": "Stage 1", "stage1": "Stage 1", "2": "Stage 2", "stage2": "Stage 2"}


def read_flags(table: Table, role: str) -> pd.Series:
    """A column of yes and no; blank or absent is no."""
    flags = table.text(role).astype(object).map(fold).map(_YES | _NO)
    table.refuse(flags.isna(), "{} is neither yes nor no", role)
    return flags.astype(bool)


def sideboard_rows(table: Table) -> Bools:
    """By a column that names each row's board, or says yes for a sideboard."""
    is_known = table.marks("sideboard", lambda text: zone_of(text) or fold(text) in _YES | _NO)
    if "sideboard" in table:
        cause = "{} is not main, side, maybe, commander, companion, yes or no"
        table.refuse(pd.Series(~is_known, table.cells.index), cause, "sideboard")
    return table.marks("sideboard", lambda text: zone_of(text) == "aside" or fold(text) in _YES)


def whole_numbers(table: Table, role: str, most: int) -> dict[int, int]:
    """A column's whole numbers from 0 to `most`, by line, without the blanks."""
    numbers = table.numbers(role)
    bad = (numbers % 1 > 0) | (numbers < 0) | (numbers > most)
    table.refuse(bad, f"{{}} is not a whole number from 0 to {most}", role)
    return dict(zip(numbers.dropna().index.tolist(), map(int, numbers.dropna()), strict=True))


def card_lines(table: Table) -> dict[int, Line]:
    """One copy of each row's card, by its line."""
    printed = {text: parse_mana(text) for text in table.text("cost").cat.categories if re.search(r"[^\d\s]", text)}
    symbols = [printed.get(text) for text in table.text("cost")]
    costs = whole_numbers(table, "mana_value", MOST_MANA)
    costs |= whole_numbers(table.rows([each is None for each in symbols]), "cost", MOST_MANA)
    draws = whole_numbers(table, "draws", MOST_COPIES)
    columns = table.names("card"), symbols, _types(table), table.numbers("power"), table.text("set")
    rows = zip(table.cells.index.tolist(), *columns, table.text("alias"), table.text("card_id"), strict=True)
    lines = {}
    for line, name, printed_cost, types, power, card_set, alias, card_id in rows:
        mana, cost = printed_cost or ("", costs.get(line))
        facts = None if math.isnan(power) else power, draws.get(line), card_set or None
        others = alias, card_id.lstrip("0")  # a passcode, as .ydk files have it
        card = Line(name, 1, table.grid.place(line), cost, *facts, types=types, mana=mana, other_names=others)
        lines[line] = numbered(card, f"{card_id} {name}")
    return lines


def _stated_card(line: Line) -> Card:
    """The card as its row states it. A blank cost is 0 for a land, and unknown for any other card."""
    card = Card(line.name, line.cost or 0, draws=line.draws or 0, types=line.types, mana=line.mana)
    return replace(card, card_set=line.card_set or "", has_cost=line.cost is not None or card.is_land)


def _types(table: Table) -> Iterator[str]:
    """The type, after the stage if a column gives that."""
    for text, is_basic, types in zip(table.text("stage"), read_flags(table, "basic"), table.text("type"), strict=True):
        stage = "Basic" if is_basic else _STAGES.get(fold(text).replace(" ", "").partition(",")[0], "")
        yield types if fold(stage) in fold(types) or _TRAINER.search(types) else f"{stage} {types or 'Pokémon'}"


# Magic's cards from the JSON of Scryfall and MTGJSON.


# These share names with cards, but go in no deck.
_NOT_CARDS = ("token", "double_faced_token", "art_series", "emblem", "planar", "scheme", "vanguard")
_JOKE_SETS = ("funny", "memorabilia", "token", "minigame")
_ROTATING_SETS = ("core", "expansion")
# A printing may have another name: on Arena and Magic Online, in a crossover, or in another language.
_OTHER_NAMES = ("printed_name", "flavor_name", "printedName", "flavorName")
_USED_KEYS = (
    *("name", "layout", "type_line", "mana_cost", "card_faces", "set", "set_type", "released_at"),  # Scryfall's
    *("type", "manaCost", "side", "isFunny", "setCode", "firstPrinting", *_OTHER_NAMES),
)
_LONGEST_RECORD = 1 << 20  # bytes


class _Printing(NamedTuple):
    name: Any
    types: Any
    mana: Any
    card_set: Any
    set_type: Any
    released: Any
    other_names: list[str]

    @property
    def rank(self) -> tuple[bool, bool, bool, str]:
        """Highest for the newest printing in a set that rotates, since a card stays legal until that set leaves."""
        is_rebalanced = str(self.name).startswith("A-")
        return self.set_type not in _JOKE_SETS, not is_rebalanced, self.set_type in _ROTATING_SETS, str(self.released)


def _without_unused_keys(record: dict[str, Any]) -> dict[str, Any]:
    """Drop the prices, links and rulings of a card as it is parsed, since they would fill gigabytes."""
    return {key: record[key] for key in _USED_KEYS if key in record} if "layout" in record else record


def _add_streamed(data: CardData, path: Path) -> bool:
    """Add a file with a Magic card on each line, as Scryfall's are, without holding it. False for any other file."""
    try:
        with path.open("rb") as raw, (decompressor(raw.peek(10)) or (lambda plain: plain))(raw) as stream:
            _add_magic(data, _streamed_printings(stream, path), str(path))
    except InputError:
        raise
    except (ValueError, *BROKEN_ARCHIVE):  # reading it whole finds its form, or says what is wrong with it
        return False
    return bool(data)


def _streamed_printings(stream: Any, path: Path) -> Iterator[_Printing]:
    size = brackets = 0
    while line := stream.readline(_LONGEST_RECORD):
        check_unpacked_size(size := size + len(line), path)
        text = line.decode("utf-8-sig").strip().removesuffix(",")
        if text in ("[", "]"):
            brackets += 1
        elif text and '"layout"' not in text and '"type_line"' not in text:
            raise ValueError("no card")
        elif text:
            yield from _printings(json.loads(text))
    if brackets % 2:
        raise ValueError("cut short")


def _add_magic(data: CardData, printings: Iterable[_Printing], file: str) -> None:
    """Add the preferred printing of each card, by its front face."""
    best: dict[str, _Printing] = {}
    other_names: dict[tuple[str, str], None] = {}
    for printing in printings:
        key = card_key(str(printing.name))
        if key not in best or printing.rank > best[key].rank:
            best[key] = printing
        other_names |= dict.fromkeys((key, other) for other in printing.other_names)
    for key, printing in best.items():
        data.setdefault(key, _magic_card(printing, file))
    for key, other in other_names:
        data.add_names(data[key].name, [other])


def _printings(part: Any) -> Iterator[_Printing]:
    """The printings in Scryfall's array of cards, or in MTGJSON's set, sets by code or faces by name."""
    if isinstance(part, list):
        for item in part:
            yield from _printings(item)
    elif not isinstance(part, dict) or part.get("layout") in _NOT_CARDS:
        return
    elif "name" in part and ("type_line" in part or "card_faces" in part):
        yield _from_scryfall(part)
    elif "name" in part and "type" in part and "layout" in part:
        yield from _from_mtgjson([part], {})
    elif isinstance(part.get("cards"), list) and "code" in part:
        yield from _from_mtgjson(part["cards"], part)
    else:
        yield from _printings(list(part.values()))


def _other_names(*records: dict[str, Any]) -> list[str]:
    return [name for record in records for key in _OTHER_NAMES if isinstance(name := record.get(key), str)]


def _from_scryfall(card: dict[str, Any]) -> _Printing:
    faces = card.get("card_faces")
    front = faces[0] if isinstance(faces, list) and faces and isinstance(faces[0], dict) else card
    name = front.get("name") if card.get("layout") == "reversible_card" else card["name"]
    facts = card.get("set"), card.get("set_type"), card.get("released_at", ""), _other_names(card, front)
    return _Printing(name, front.get("type_line", card.get("type_line")), front.get("mana_cost"), *facts)


def _from_mtgjson(faces: list[Any], card_set: dict[str, Any]) -> Iterator[_Printing]:
    for face in faces:
        if isinstance(face, dict) and face.get("side", "a") == "a" and face.get("layout") not in _NOT_CARDS:
            code = face.get("setCode") or card_set.get("code") or face.get("firstPrinting")
            facts = code, "funny" if face.get("isFunny") else card_set.get("type"), card_set.get("releaseDate", "")
            yield _Printing(face.get("name"), face.get("type"), face.get("manaCost"), *facts, _other_names(face))


def _magic_card(printing: _Printing, file: str) -> Card:
    parsed = parse_mana(str(printing.mana)) if printing.mana else ("", 0)
    if parsed is None or not isinstance(printing.name, str):
        cause = "a card needs a name, and a mana cost like '{1}{R}' or none"
        raise InputError(cause, file, f"card {printing.name!r}")
    mana, cost = parsed
    card_set = str(printing.card_set or "").upper()
    return Card(clean(printing.name), cost, card_set=card_set, types=str(printing.types or ""), mana=mana)


# Magic's mana costs, as card files and people write them.


_SYMBOL = re.compile(r"\{[^{}]+\}|[2WUBRGC](?:/[WUBRGP])+|\d+|[WUBRGCSXYZ]")
_MIXED = re.compile(r"[2WUBRGC][WUBRG]?[WUBRGP]")  # a hybrid or Phyrexian symbol without its slashes


def parse_mana(text: str) -> tuple[str, int] | None:
    """The front face's cost as Scryfall writes it, and the mana that it takes with X at 0. None if it is no cost.

    >>> parse_mana("{1}{UR}"), parse_mana("X2RR"), parse_mana("{B} // {1}{R}"), parse_mana("{2/W}{GP}")
    (('{1}{U/R}', 2), ('{X}{2}{R}{R}', 4), ('{B}', 1), ('{2/W}{G/P}', 3))
    """
    front = text.partition("//")[0].strip().upper().replace("(", "{").replace(")", "}")
    if not front or _SYMBOL.sub("", front).strip():
        return None
    symbols = [symbol.strip("{}").replace("SNOW", "S") for symbol in _SYMBOL.findall(front)]
    symbols = ["/".join(symbol) if _MIXED.fullmatch(symbol) else symbol for symbol in symbols]
    numbers = [re.match(r"\d{1,9}", symbol) for symbol in symbols if symbol not in ("X", "Y", "Z")]
    return "".join(f"{{{symbol}}}" for symbol in symbols), sum(int(found[0]) if found else 1 for found in numbers)
