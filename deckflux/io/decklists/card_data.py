"""What a card file says of each card: HearthstoneJSON, Scryfall, MTGJSON, or a table."""

import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from deckflux.core.basic_cards import is_basic_land
from deckflux.core.cards import Card
from deckflux.core.errors import InputError
from deckflux.core.names import card_key, fold
from deckflux.core.notes import Note
from deckflux.io.decklists.card_columns import CARD_COLUMNS, card_lines, stated_card
from deckflux.io.decklists.hearthstone_cards import HearthstoneCards, hearthstone_cards, is_hearthstone
from deckflux.io.decklists.magic_cards import magic_cards, without_unused
from deckflux.io.files import StrPath
from deckflux.io.sources import File, files_in, grids_of
from deckflux.io.table_search import first_table
from deckflux.io.tables import Table
from deckflux.io.text import parse_json

_COLUMNS = {role: headers for role, headers in CARD_COLUMNS.items() if role != "power"}  # Magic's is a creature's
_SHAPES = [("card", fact) for fact in ("cost", "mana_value", "type", "stage", "basic")]


class CardData(dict[str, Card]):
    """Cards by `card_key`. One whose key is taken by another card stands under its folded name."""

    path: Path
    hearthstone: HearthstoneCards | None = None  # with the numbers in deck codes, and each printing


def read_card_data(path: StrPath, notes: list[Note] | None = None) -> CardData:
    """The cards in a file, which may be gzipped or zipped. Look one up with `card_named`."""
    data = CardData()
    data.path = Path(path)
    for file in files_in(path, notes=notes):
        if not file.is_json:
            _add(data, _table_cards(first_table(grids_of([file], file.name, notes), _COLUMNS, _SHAPES)))
        elif is_hearthstone(document := _document(file)):
            data.hearthstone = hearthstone_cards(document, data.path)
            _add(data, [entry.card for entry in data.hearthstone.by_name.values()])
        else:
            for card in magic_cards(document, file.name):
                data.setdefault(card_key(card.name), card)
    if not data and data.hearthstone is None:
        raise InputError(
            "no cards are here; a card file is from HearthstoneJSON, Scryfall or MTGJSON, or a table", path
        )
    return data


def look_up(data: Mapping[str, Card], name: str) -> Card | None:
    """The card as the data spells it. Magic's basic lands need no data, and are in no set, as they never rotate."""
    card = data.get(fold(name)) or data.get(card_key(name))
    if is_basic_land(fold(name)) and (card is None or card.is_land):
        return replace(card, card_set="") if card else Card(name, 0, types="Basic Land")
    return card


def card_named(data: Mapping[str, Card], name: str) -> Card:
    """The card under the name as it is given here, with `has_cost=False` if the data lacks it."""
    card = look_up(data, name)
    return replace(card, name=name) if card else Card(name, 0, has_cost=False)


def _add(data: CardData, cards: Iterable[Card]) -> None:
    """A name that is its own key goes first, so "Fire" and "Fire/Water" can both be found."""
    for card in sorted(cards, key=lambda card: fold(card.name) != card_key(card.name)):
        data.setdefault(fold(card.name) if card_key(card.name) in data else card_key(card.name), card)


def _document(file: File) -> Any:
    text = file.text
    if re.match(r"\s*\{.*\} *\n\s*\{", text):  # a card on each line
        text = "[" + re.sub(r"\} *\n(?=\s*\{)", "},\n", text) + "]"
    return parse_json(text, file.name, without_unused)


def _table_cards(table: Table) -> Iterator[Card]:
    """A name may have a row for each printing, but only one cost."""
    costed: dict[str, tuple[Card, int]] = {}
    cards = {line: stated_card(row) for line, row in card_lines(table).items()}
    for line, card in sorted(cards.items(), key=lambda item: not item[1].has_cost):
        first, first_line = costed.setdefault(fold(card.name), (card, line))
        if card.has_cost and card.cost != first.cost:
            cause = f"{card.name!r} costs {card.cost} here but {first.cost} on {table.grid.place(first_line)}"
            raise table.error(f"{cause}; keep one of the rows", line)
        if first is card:
            yield card
