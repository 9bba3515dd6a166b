"""Read deck lists: the game's clipboard text, deck codes, Firestone's statistics, exports and plain tables."""

from collections.abc import Sequence
from pathlib import Path

from deckflux.core.cards import DeckList
from deckflux.core.errors import InputError
from deckflux.core.notes import Note, warn
from deckflux.io.decklists.card_data import read_card_data
from deckflux.io.decklists.clipboard import has_card_lines, has_deck_codes, read_clipboard
from deckflux.io.decklists.deck_files import read_deck_file
from deckflux.io.decklists.draft import Draft
from deckflux.io.decklists.exports import read_export
from deckflux.io.decklists.firestone import is_firestone, read_statistics
from deckflux.io.decklists.firestone_lists import played_lists
from deckflux.io.decklists.folders import files_under
from deckflux.io.decklists.hearthstone_cards import HearthstoneCards
from deckflux.io.decklists.merge import merge
from deckflux.io.decklists.table import COLUMNS, SHAPES, read_list_table
from deckflux.io.sources import File, files_in, warn_of_doubts
from deckflux.io.table_search import find_table, missing_columns

# What may lie in a folder of lists without being one, as may any JSON. Any other file that is not a list is an error.
_BYSTANDERS = ("readme*", "licen[cs]e*", "*.toml", "*.html", "*.pdf", "*.png", "*.jpg", "*.jpeg")


def read_deck_lists(
    paths: Sequence[Path], card_file: Path | None = None, *, notes: list[Note] | None = None
) -> list[DeckList]:
    """Every list in these files and folders. `card_file` (see `read_card_data`) adds what they do not state.

    What had to be assumed goes into `notes` or, without them, is an `InputWarning`. A card whose cost nothing
    states has `has_cost=False`.
    """
    data = read_card_data(card_file, notes) if card_file else None
    cards = data.hearthstone if data is not None else None
    drafts, statistics = [], []
    for path in files_under(paths, _BYSTANDERS):
        if card_file and path not in paths and path.samefile(card_file):
            continue
        for source in files_in(path, notes=notes):
            if not source.has_json_name:
                drafts += _read(source, cards, notes)
            elif b"deckStats" in source.utf8 and is_firestone(found := source.json()):
                statistics.append(read_statistics(found, source.name))
            elif path in paths and source.name == str(path):
                raise InputError("not a deck list: this JSON is not Firestone's deck statistics", path)
    drafts += played_lists(statistics, cards, notes)
    if paths and not drafts:
        raise InputError("there are no deck lists here", paths[0])
    for assumption in dict.fromkeys(text for draft in drafts for text in draft.assumptions):
        warn(assumption, notes)
    return merge(drafts, data, notes)


def _read(source: File, cards: HearthstoneCards | None, notes: list[Note] | None) -> list[Draft]:
    file = Path(source.name)
    text = "" if source.content.is_binary_table else source.text
    if has_card_lines(text):
        return read_clipboard(text, file, cards)
    if draft := read_deck_file(text, file):
        return [draft]
    grids = source.grids()
    if tables := [table for grid in grids if (table := find_table(grid, COLUMNS, SHAPES)) is not None]:
        warn_of_doubts(grids, notes)
        return [draft for table in tables for draft in read_list_table(table, cards)]
    if has_deck_codes(text):
        return read_clipboard(text, file, cards)
    if exported := read_export(text, file):
        return exported
    if not grids:
        raise InputError("the file is empty", file)
    lacking = missing_columns(grids[0], COLUMNS, SHAPES[0])
    cause = f"not a deck list: no line is like '# 2x (3) Name', '2 Name' or a code, and as a table {lacking.cause}"
    raise InputError(cause, lacking.file, lacking.place)
