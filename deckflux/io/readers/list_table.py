"""The lists that tournament entries played: a row for each card of each list."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.sparse import csr_array, vstack

from deckflux.core.arrays import Ints
from deckflux.core.cards import MAX_DECK_SIZE
from deckflux.core.errors import InputError
from deckflux.core.names import card_key, front_face
from deckflux.core.notes import Note
from deckflux.core.played_lists import first_equal_rows
from deckflux.core.words import counted
from deckflux.io.decklists.card_columns import undrawn_rows, without_sideboard
from deckflux.io.grids import Grid
from deckflux.io.headers import match_roles
from deckflux.io.limits import check_card_names
from deckflux.io.preparation import Preparation
from deckflux.io.readers.common import roles
from deckflux.io.readers.common.account import row_notes
from deckflux.io.readers.common.columns import ids_of, positions_in
from deckflux.io.readers.common.reader import LISTS, Found, Part, Reader
from deckflux.io.table_search import find_table
from deckflux.io.tables import Table, first_line

LIST_ROLES = ("list", "card", "copies")
# A sideboard does not count, but a card that Magic lets its owner fetch from there in every game does.
_COMPANIONS = (
    "Gyruda, Doom of Depths; Jegantha, the Wellspring; Kaheera, the Orphanguard; Keruga, the Macrosage; "
    "Lurrus of the Dream-Den; Lutri, the Spellchaser; Obosh, the Preypiercer; Umori, the Collector; "
    "Yorion, Sky Nomad; Zirda, the Dawnwaker"
)
COMPANIONS = frozenset(map(card_key, _COMPANIONS.split("; ")))


@dataclass(frozen=True, eq=False)
class ListBook:
    """Lists by their ids. Equal lists share a row of `copies`."""

    ids: pd.Index
    rows: Ints  # for each id
    copies: csr_array  # [list, card]
    cards: tuple[str, ...]

    def rows_of(self, ids: pd.Series) -> Ints:
        """-1 for an id that no list has."""
        return np.append(self.rows, -1)[positions_in(self.ids, ids)]


def read(grid: Grid, options: Preparation) -> Found:
    table = find_table(grid, roles.LISTS, [LIST_ROLES], options.columns)
    return None if table is None or _names_variants(table) else [Part(LISTS, table, grid.name)]


def _names_variants(table: Table) -> bool:
    """In a scenario's table of decks, "list" tells one archetype's lists apart, and is no id."""
    deck = match_roles(table.headers, {"archetype": roles.DECK}, {}).get("archetype")
    if deck is None or deck == table.roles["list"]:
        return False
    return bool(table.cells[[deck, table.roles["list"]]].drop_duplicates().duplicated(table.roles["list"]).any())


def read_lists(tables: Sequence[Table], notes: list[Note]) -> ListBook:
    """A card has one name, whatever its accents, letter case and back face: the first in the tables."""
    tables = [_without_sideboards(table) for table in tables]
    notes += row_notes(tables)
    spellings: dict[str, str] = {}
    for table in tables:
        for name in table.names("card").cat.categories.tolist():
            spellings.setdefault(card_key(name), front_face(name))
        check_card_names(len(spellings), table.file)
    blocks = [_lists_in(table, pd.Index(list(spellings), dtype=object), notes) for table in tables]
    ids = pd.Index(np.concatenate([ids for ids, _ in blocks]), dtype=object)
    copies = blocks[0][1] if len(blocks) == 1 else csr_array(vstack([block for _, block in blocks], format="csr"))
    rows = first_equal_rows(copies)
    repeated = ids.duplicated()
    if repeated.any():
        first = pd.Series(rows[~repeated], ids[~repeated])
        if (differs := first.reindex(ids).to_numpy() != rows).any():
            at = int(differs.argmax())
            later = tables[int(np.searchsorted(np.cumsum([len(ids) for ids, _ in blocks]), at, side="right"))]
            raise _two_lists_error(tables, ids[at], later)
    return ListBook(ids[~repeated], rows[~repeated], copies, tuple(spellings.values()))


def _two_lists_error(tables: Sequence[Table], list_id: str, later: Table) -> InputError:
    earlier = next(table for table in tables if (ids_of(table, "list") == list_id).any())
    cause = f"{earlier.short_name} has another list with the id {list_id!r}; give each list its own"
    return later.error(cause, first_line(ids_of(later, "list") == list_id), "list")


def _without_sideboards(table: Table) -> Table:
    if "sideboard" not in table:
        return table
    is_companion = table.marks("card", lambda name: card_key(name) in COMPANIONS)
    return without_sideboard(table, kept=is_companion | undrawn_rows(table))


def _lists_in(table: Table, card_keys: pd.Index, notes: list[Note]) -> tuple[np.ndarray, csr_array]:
    """One table's ids, and the list of each."""
    copies = table.counts("copies")
    table.refuse(~(copies % 1 == 0), "{} is not a whole number of copies", "copies")
    table, copies = table.rows((copies > 0).to_numpy()), copies[copies > 0]
    ids = ids_of(table, "list")
    table.refuse(ids == "", "the cell is empty", "list")
    lists = ids.cat.codes.to_numpy()
    too_long = np.bincount(lists, copies.to_numpy()) > MAX_DECK_SIZE
    if too_long.any():
        cause = f"the list {{}} has more than the limit of {MAX_DECK_SIZE} cards; do several lists share this id?"
        table.refuse(pd.Series(too_long[lists], ids.index), cause, "list")
    cards = table.parsed("card", lambda names: card_keys.get_indexer(pd.Index([*map(card_key, names)]))).to_numpy()
    shape = len(ids.cat.categories), len(card_keys)
    matrix = csr_array((copies.to_numpy(np.int32), (lists.astype(np.int32), cards.astype(np.int32))), shape=shape)
    matrix.sum_duplicates()
    if matrix.nnz < len(table):
        again = pd.Series(lists.astype(np.int64) * len(card_keys) + cards, ids.index).duplicated()
        found = f"a list names a card again in {counted(again.sum(), 'row')}"
        notes.append(table.warning(f"{found}, first in {table.place_of_first(again)}. The copies are added"))
    return ids.cat.categories.to_numpy(object), matrix


READER = Reader(Grid, read)
