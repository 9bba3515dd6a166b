"""Deck lists and card files, which often lie beside data. They are recognised only to be skipped with a word."""

import re

from deckflux.io import values
from deckflux.io.decklists.table import COLUMNS, SHAPES
from deckflux.io.grids import Grid
from deckflux.io.preparation import Preparation
from deckflux.io.readers.common import roles
from deckflux.io.readers.common.reader import Found, Kind, Part, Reader
from deckflux.io.sources import File, Json
from deckflux.io.table_search import find_table

DECK_LIST = Kind[None]("deck list", "skipped", "name it in a scenario, as [meta] decks")
_CARDS = Kind[None]("card file", "skipped", "name it in a scenario, as [meta] card_file")
_DECK_LINE = re.compile(r"^(# *\d+x \(\d+\)|AAE[A-Za-z0-9+/=]{20,}\s*$|\d+x \S)", re.MULTILINE)
# Without a heading, lines like "4 Name" may as well be a tally of decks.
_EXPORT = re.compile(r"(?m)^((Sideboard|Pokémon: \d+)\n\d+ \S|Deck\n\d+ .* \(\w+\) \S+$|#main\n\d+$|<Deck\b)")
_MAGIC_KEY = re.compile(r'"(type_line|oracle_id|manaValue|convertedManaCost|baseSetSize)"\s*:')


def _read_deck_text(file: File, options: Preparation) -> Found:
    is_list = _DECK_LINE.search(file.head()) or _EXPORT.search(file.head())
    return [Part(DECK_LIST, None, file.name)] if is_list else None


def _read_magic_cards(file: File, options: Preparation) -> Found:
    """Told by its first lines, as parsing a bulk file takes gigabytes."""
    return [Part(_CARDS, None, file.name)] if _MAGIC_KEY.search(file.head()) else None


def _read_deck_table(grid: Grid, options: Preparation) -> Found:
    table = find_table(grid, roles.CARDS, [["card"], ["cost"]])
    if table is None or any(map(values.is_number, table.headers)):  # the row of a deck called "Card"
        return None
    is_card_file = (
        find_table(grid, COLUMNS, SHAPES) is None and find_table(grid, COLUMNS, [["card", "cost"]]) is not None
    )
    return [Part(_CARDS if is_card_file else DECK_LIST, None, grid.name)]


def _read_card_file(json: Json, options: Preparation) -> Found:
    first = json.document[0] if isinstance(json.document, list) and json.document else None
    if isinstance(first, dict) and {"dbfId", "cardClass", "cost"} & set(first):
        return [Part(_CARDS, None, json.name)]
    return None


DECK_TEXT = Reader(File, _read_deck_text)
DECK_TABLE = Reader(Grid, _read_deck_table)
MAGIC_CARDS = Reader(File, _read_magic_cards)
CARD_FILE = Reader(Json, _read_card_file)
