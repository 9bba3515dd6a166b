"""Every reader, in the order in which a source is offered to them, and the small ones that unpack, skip or refuse."""

import re
from typing import Any

from deckflux.core.errors import InputError
from deckflux.core.names import fold, unknown
from deckflux.io.grids import Grid, record_grids
from deckflux.io.preparation import Preparation
from deckflux.io.readers import (
    any_table,
    classes,
    collectobot,
    entries,
    firestone,
    hsreplay,
    layouts,
    matches,
    matchups,
    shares,
    tournament_files,
)
from deckflux.io.readers.common.reader import CARD_FILE, DECK_LIST, Found, Part, Reader, not_understood
from deckflux.io.sources import File, Json
from deckflux.io.text import parse_json

# Deck lists and card files, which often lie beside data. They are recognised only to be skipped with a note.
_DECK_LINE = re.compile(r"^(# *\d+x \(\d+\)|AAE[A-Za-z0-9+/=]{20,}\s*$|\d+x \S)", re.MULTILINE)
# Without a heading, lines like "4 Name" may as well be a tally of decks.
_EXPORT = re.compile(r"(?m)^((Sideboard|Pokémon: \d+)\n\d+ \S|Deck\n\d+ .* \(\w+\) \S+$|#main\n\d+$|<Deck\b)")
_JSON_LINES = re.compile(r"\{.*\}[ \t]*\n\s*\{")
_MAGIC_KEY = re.compile(r'"(type_line|oracle_id|manaValue|convertedManaCost|baseSetSize)"\s*:')


def _read_binary(file: File, options: Preparation) -> Found:
    """The sheets of a workbook, or a Parquet file."""
    if not file.content.is_binary_table:
        return None
    if options.sheet is None or not file.content.is_workbook:
        return _grids_of(file)
    sheets = {grid.sheet or "": grid for grid in file.grids()}
    if chosen := [grid for title, grid in sheets.items() if fold(title) == fold(options.sheet)]:
        return chosen
    raise InputError(unknown("sheet", options.sheet, list(sheets)), file.name, option="sheet")


def _read_text(file: File, options: Preparation) -> Found:
    head = file.head()
    if _MAGIC_KEY.search(head):  # by its first lines, as parsing a bulk file of cards takes gigabytes
        return [Part(CARD_FILE, None, file.name)]
    if _JSON_LINES.match(head):  # as a list, with each record still on its line
        return [Json(file.name, parse_json("[" + re.sub(r"}(?=[ \t]*\n\s*{)", "},", file.text) + "]", file.name))]
    if file.is_json:
        return [Json(file.name, file.json())]
    return [Part(DECK_LIST, None, file.name)] if _DECK_LINE.search(head) or _EXPORT.search(head) else _grids_of(file)


def _grids_of(file: File) -> Found:
    return file.grids() or [not_understood(InputError("the file is empty", file.name))]


def _read_any_json(json: Json, options: Preparation) -> Found:
    first = json.document[0] if isinstance(json.document, list) and json.document else None
    if isinstance(first, dict) and {"dbfId", "cardClass", "cost"} & set(first):
        return [Part(CARD_FILE, None, json.name)]
    if grids := [grid for grid in record_grids(json.document, json.name) if len(grid.cells)]:
        return grids
    cause = (
        'this JSON is not a list of records, nor an HSReplay snapshot (with "series") or name list, nor a '
        'Collect-o-Bot log, nor Firestone\'s deck statistics, nor a tournament (with "Tournament" and "Decks")'
    )
    return [not_understood(InputError(cause, json.name))]


READERS: list[Reader[Any]] = [
    # Files. One that is not text goes before the first reader that asks for text.
    Reader(File, _read_binary),
    Reader(File, collectobot.read),
    Reader(File, _read_text),
    # JSON documents.
    Reader(Json, hsreplay.read, hsreplay.observe, precedence=30),
    Reader(Json, firestone.read, firestone.observe, precedence=30),
    Reader(Json, tournament_files.read, join=tournament_files.join),
    Reader(Json, _read_any_json),
    # Grids are parted and made long where they need it, and then read as the kind of table that fits them best.
    Reader(Grid, layouts.read_dated_blocks),
    Reader(Grid, layouts.read_side_by_side),
    Reader(Grid, layouts.read_stacked),
    Reader(Grid, layouts.read_numbered),
    Reader(Grid, layouts.read_double_cells),
    Reader(Grid, any_table.read, join=any_table.refuse_ambiguous),
    # The kinds of table, which any reader may give.
    Reader(Grid, observe=entries.observe, precedence=20, join=entries.join),
    Reader(Grid, observe=shares.observe, precedence=10, join=classes.join),
    Reader(Grid, observe=matches.observe, precedence=40),
    Reader(Grid, observe=matchups.observe, precedence=50),
]
