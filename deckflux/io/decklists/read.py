"""Read deck lists: the game's clipboard text, deck codes, and plain tables."""

from collections.abc import Sequence
from pathlib import Path

from deckflux.core.cards import DeckList
from deckflux.core.errors import InputError
from deckflux.io.decklists.card_file import CardFile, read_card_file
from deckflux.io.decklists.clipboard import has_card_lines, has_deck_codes, read_clipboard
from deckflux.io.decklists.draft import Draft
from deckflux.io.decklists.folders import files_under
from deckflux.io.decklists.merge import merge
from deckflux.io.decklists.table import COLUMNS, SHAPES, read_list_table
from deckflux.io.sources import File, files_in
from deckflux.io.tables import find_table, missing_columns

# What may lie in a folder of lists without being one. Any other file that is not a list is an error.
_BYSTANDERS = ("readme*", "licen[cs]e*", "*.json", "*.toml", "*.html", "*.pdf", "*.png", "*.jpg", "*.jpeg")


def read_deck_lists(paths: Sequence[Path], card_file: Path | None = None) -> list[DeckList]:
    """Every list in these files and folders. `card_file` (HearthstoneJSON) decodes codes, and adds sets and draws."""
    cards = read_card_file(card_file) if card_file else None
    sources = (source for path in files_under(paths, _BYSTANDERS) for source in files_in(path))
    return merge([draft for source in sources for draft in _read(source, cards)], cards)


def _read(source: File, cards: CardFile | None) -> list[Draft]:
    file = Path(source.name)
    text = "" if source.content.is_binary_table else source.utf8.decode()
    if has_card_lines(text):
        return read_clipboard(text, file, cards)
    grids = source.grids()
    if tables := [table for grid in grids if (table := find_table(grid, COLUMNS, SHAPES)) is not None]:
        return [draft for table in tables for draft in read_list_table(table, cards)]
    if has_deck_codes(text):
        return read_clipboard(text, file, cards)
    if not grids:
        raise InputError("the file is empty", file)
    lacking = missing_columns(grids[0], COLUMNS, SHAPES[0])
    cause = f"not a deck list: it has no lines like '# 2x (3) Name', no deck code, and as a table {lacking.cause}"
    raise InputError(cause, lacking.file, lacking.place)
