"""A series' lists in its folder: a table of entries and a table of lists, as gzipped CSV."""

from pathlib import Path

import numpy as np
import pandas as pd

from deckflux.core.arrays import Ints
from deckflux.core.errors import InputError
from deckflux.core.period_labels import is_date
from deckflux.core.played_lists import ENTRY_COLUMNS, PlayedLists
from deckflux.core.series import MetaSeries
from deckflux.io.csv_text import write_csv
from deckflux.io.preparation import Preparation
from deckflux.io.readers.common.columns import id_of, ids_of, positions_in
from deckflux.io.readers.list_table import LIST_ROLES, read_lists
from deckflux.io.stored_tables import read_stored, stored_decks
from deckflux.io.tables import Table

ENTRIES_FILE, LISTS_FILE = "entries.csv.gz", "lists.csv.gz"


def write_lists(lists: PlayedLists, folder: Path) -> None:
    entries = lists.entries[list(ENTRY_COLUMNS)]
    texts = {
        "period": ["" if period is None else str(period) for period in entries["period"]],
        "date": entries["date"].dt.strftime("%Y-%m-%d").fillna(""),
        "in_shares": entries["in_shares"].astype(int),
    }
    write_csv(entries.assign(**texts), folder / ENTRIES_FILE)
    cells = lists.copies.tocoo()
    cards = pd.Categorical.from_codes(cells.col, pd.Index(lists.cards, dtype=object))
    write_csv(pd.DataFrame({"list": cells.row, "card": cards, "copies": cells.data}), folder / LISTS_FILE)


def read_stored_lists(folder: Path, series: MetaSeries, options: Preparation, found: bool) -> PlayedLists:
    """The lists of `series`, which was read from `folder`."""
    for name in (ENTRIES_FILE, LISTS_FILE):
        if not (folder / name).exists():
            cause = "this series has lists, but the file is missing; put it back, or take 'lists' out of series.toml"
            raise InputError(cause, folder / name)
    table = read_stored(folder / ENTRIES_FILE, ENTRY_COLUMNS, options)
    book = read_lists([read_stored(folder / LISTS_FILE, LIST_ROLES, options)], [])
    rows = pd.Series(book.rows_of(ids_of(table, "list")), table.cells.index)
    table.refuse(rows < 0, f"no list in {LISTS_FILE} has the id {{}}", "list")
    entries = {
        "period": _periods(table, series),
        "date": table.dates("date").astype("datetime64[s]"),
        "archetype": stored_decks(table, series),
        "list": rows,
        "wins": table.counts("wins"),
        "losses": table.counts("losses"),
        "in_shares": table.counts("in_shares") > 0,
    }
    return PlayedLists(pd.DataFrame(entries), book.copies, book.cards, found).where(np.ones(len(table), bool))


def _periods(table: Table, series: MetaSeries) -> pd.Series:
    """None for a blank, and for a period that was taken out of the shares by hand."""
    labels = [*map(str, series.periods)]
    places: Ints
    if is_date(series.periods[0]):
        places = pd.to_datetime(labels, format="ISO8601").get_indexer(pd.Index(table.dates("period")))
    else:
        places = positions_in(pd.Index([*map(id_of, labels)]), ids_of(table, "period"))
    return pd.Series(np.array([*series.periods, None], object)[places], table.cells.index, object)
