"""A series' lists in its folder: a table of entries and a table of lists, as gzipped CSV."""

from pathlib import Path

import numpy as np
import pandas as pd

from deckflux.core.errors import InputError
from deckflux.core.played_lists import ENTRY_COLUMNS, PlayedLists
from deckflux.core.series import MetaSeries
from deckflux.io.csv_text import write_csv
from deckflux.io.readers.common.columns import ids_of
from deckflux.io.readers.list_table import LIST_ROLES, read_lists
from deckflux.io.table_search import read_table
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


def read_stored_lists(folder: Path, series: MetaSeries, found: bool) -> PlayedLists:
    """The lists of `series`, which was read from `folder`."""
    for name in (ENTRIES_FILE, LISTS_FILE):
        if not (folder / name).exists():
            cause = "this series has lists, but the file is missing; put it back, or take 'lists' out of series.toml"
            raise InputError(cause, folder / name)
    table = read_table(folder / ENTRIES_FILE, dict.fromkeys(ENTRY_COLUMNS, ()), ENTRY_COLUMNS)
    book = read_lists([read_table(folder / LISTS_FILE, dict.fromkeys(LIST_ROLES, ()), LIST_ROLES)], [])
    rows = pd.Series(book.rows_of(ids_of(table, "list")), table.cells.index)
    table.refuse(rows < 0, f"no list in {LISTS_FILE} has the id {{}}", "list")
    entries = {
        "period": _periods(table, series),
        "date": table.dates("date").astype("datetime64[s]"),
        "archetype": table.names("archetype").astype(object).infer_objects(),
        "list": rows,
        "wins": table.counts("wins"),
        "losses": table.counts("losses"),
        "in_shares": table.counts("in_shares") > 0,
    }
    return PlayedLists(pd.DataFrame(entries), book.copies, book.cards, found).where(np.ones(len(table), bool))


def _periods(table: Table, series: MetaSeries) -> pd.Series:
    """None for a blank, and for a period that was taken out of the shares by hand."""
    labels = {str(period): period for period in series.periods}
    texts = table.text("period")
    periods = np.array([labels.get(text) for text in texts.cat.categories], object)
    return pd.Series(periods[texts.cat.codes.to_numpy()], texts.index, object)
