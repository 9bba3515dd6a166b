"""Entries' lists and matches, looked up by their ids."""

from collections.abc import Sequence
from typing import Literal

import numpy as np
import pandas as pd

from deckflux.core.arrays import Ints
from deckflux.core.notes import Note
from deckflux.core.played_lists import ENTRY_COLUMNS, PlayedLists
from deckflux.core.words import counted
from deckflux.io.files import short_names
from deckflux.io.limits import check_listed_entries
from deckflux.io.readers.common.columns import ids_of
from deckflux.io.readers.common.log_sums import is_listed_twice
from deckflux.io.readers.list_table import ListBook, read_lists
from deckflux.io.readers.pairings import played_matches
from deckflux.io.tables import Table, first_line
from deckflux.io.times import day_of, time_kind
from deckflux.io.values import is_blank


def entry_lists(
    entries: pd.DataFrame, tables: Sequence[Table], list_tables: Sequence[Table], notes: list[Note]
) -> PlayedLists | None:
    """Its entries keep their index in `entries`."""
    check_listed_entries(len(entries), tables[0].file)
    book = read_lists(list_tables, notes)
    rows = np.concatenate([_list_rows(table, book, notes) for table in tables])
    files = short_names([table.file for table in list_tables])
    lacking = f"; {counted((rows < 0).sum(), 'entry')} had none" if (rows < 0).any() else ""
    notes.append(
        Note(f"Read {counted(len(book.ids), 'list')} of {counted(len(book.cards), 'card')} from {files}{lacking}.")
    )
    played = np.concatenate([ids_of(table, "list").cat.categories.to_numpy(object) for table in tables])
    if len(idle := book.ids[~book.ids.isin(played)]):
        notes.append(Note(f"Left out {counted(len(idle), 'list')} that no entry here plays, first {idle[0]!r}."))
    listed = entries.assign(when=day_of(entries["when"]), list=rows)[rows >= 0].sort_values("when", kind="stable")
    dates = listed["when"] if time_kind(listed["when"]) == "dates" else pd.Series(pd.NaT, listed.index)
    listed = listed.assign(date=dates.astype("datetime64[s]"))[["when", *ENTRY_COLUMNS[1:]]]
    return PlayedLists(listed, book.copies, book.cards) if len(listed) else None


def _list_rows(table: Table, book: ListBook, notes: list[Note]) -> Ints:
    ids = ids_of(table, "list")
    if "archetype" not in table and len(table) and (ids == "").all():
        raise table.error("the whole column is empty", role="list")
    rows = book.rows_of(ids)
    lost = ~ids.isin([*filter(is_blank, ids.cat.categories.tolist())]) & (rows < 0)
    if lost.any():
        if (rows < 0).all():
            table.refuse(lost, "no list has the id {}, and no entry here has a known list", "list")
        first = f"first {table.text('list')[first_line(lost)]!r} in {table.place_of_first(lost)}"
        found = f"{counted(lost.sum(), 'entry')} of {len(table):,}"
        notes.append(table.warning(f"{found} had an id that no list has, {first}. They count without a list"))
    return rows


def entry_matchups(
    entries: pd.DataFrame, logs: Sequence[Table], whole: Sequence[Table], kept: Sequence[Table], notes: list[Note]
) -> tuple[pd.DataFrame, Literal["pool", "same"]]:
    """A row for each match between `entries`, which are the `kept` rows of the `whole` tables; and the perspectives."""
    played = played_matches(logs, whole, notes)
    is_kept = np.concatenate([all_.cells.index.isin(some.cells.index) for all_, some in zip(whole, kept, strict=True)])
    both = played[is_kept[played["entry"]] & is_kept[played["opposing_entry"]]]
    if len(both) < len(played):
        notes.append(Note(f"Left out {counted(len(played) - len(both), 'match')} of entries that are left out."))
    a, b = ((np.cumsum(is_kept) - 1)[both[side]] for side in ("entry", "opposing_entry"))
    own, other = (entries.iloc[rows].reset_index(drop=True) for rows in (a, b))
    matches = own.filter(["tournament", "archetype", "entry"]).assign(when=day_of(own["when"]))
    matches = matches.assign(opponent=other["archetype"], player=a, opposing_player=b, score=both["score"].to_numpy())
    matchups = matches.filter(["when", "archetype", "opponent", "entry"]).assign(win_rate=matches["score"], games=1.0)
    if "entry" in entries:
        matchups["opposing_entry"] = other["entry"]
    return matchups, "same" if is_listed_twice(matches) else "pool"
