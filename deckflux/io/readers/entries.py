"""Tournament entries: a row for each player's deck."""

import numpy as np
import pandas as pd

from deckflux.core.notes import Note
from deckflux.core.words import counted
from deckflux.io.files import short_names, source_name
from deckflux.io.grids import Grid
from deckflux.io.observations import Observations
from deckflux.io.preparation import Preparation
from deckflux.io.readers.common.account import row_notes
from deckflux.io.readers.common.byes import without_byes
from deckflux.io.readers.common.columns import (
    classes_of,
    decks_of,
    ids_of,
    records_of,
    split_recurring,
    stack,
    when_of,
    with_named_periods,
)
from deckflux.io.readers.common.log_sums import count_decks, in_time_order
from deckflux.io.readers.common.reader import ENTRIES, LISTS, PAIRINGS, Found, Part, Reader, Reading
from deckflux.io.readers.common.shapes import find_deck_table, holds_shares
from deckflux.io.readers.entry_links import entry_lists, entry_matchups
from deckflux.io.readers.pairings import refuse_repeated_ids
from deckflux.io.tables import Table
from deckflux.io.times import day_of

# In a whole field every win is someone's loss. Byes leave a small surplus of wins, and a top cut a large one.
_TOP_CUT_SURPLUS_PER_PLAYER = 0.5
_TOP_CUT_WIN_RATE = 0.55


def read(grid: Grid, options: Preparation) -> Found:
    table = find_deck_table(grid, options)
    return None if table is None or holds_shares(table) else [Part(ENTRIES, table, grid.name)]


def observe(reading: Reading, needs_shares: bool) -> Observations | None:
    """Spells, lists and the matchups of matches between entries; and shares unless a share list gives them."""
    options, keep = reading.options, reading.keep
    whole = reading.of(ENTRIES)
    tables = [keep.rows(table if reading.exact else without_byes(table, "archetype")) for table in whole]
    if not tables:
        return None
    files = [table.file for table in tables]
    frames = [_entries(table, keep.share_rows(table) if needs_shares else table) for table in tables]
    entries = stack(with_named_periods(frames, [table.grid for table in tables]), files)
    del frames  # which would keep a second copy of a long table
    entries = split_recurring(entries)
    notes = [Note(f"Read {counted(len(entries), 'entry')} from {short_names(files)}."), *row_notes(tables)]
    cut = _in_top_cuts(entries)
    if _drops_top_cuts(entries, cut, options.keep_top_cuts, bool(reading.of(LISTS)), notes if needs_shares else []):
        entries["in_shares"] &= ~cut
    lists = None
    if reading.of(LISTS):  # the records of those who finished best say nothing of their cards
        fair = entries.assign(wins=entries["wins"].mask(cut), losses=entries["losses"].mask(cut))
        lists = entry_lists(fair, tables, reading.of(LISTS), notes)
    if lists is not None:
        entries["entry"] = lists.entries.index.get_indexer(entries.index)
    matchups = perspectives = None
    if logs := [keep.rows(log) for log in reading.of(PAIRINGS)]:
        matchups, perspectives = entry_matchups(entries, logs, whole, tables, notes)
    elif lists is not None:
        refuse_repeated_ids(whole)
    return Observations(
        source=source_name(files),
        shares=_shares(entries[entries["in_shares"]]) if needs_shares else None,
        matchups=matchups,
        spells=in_time_order(entries) if (entries["player"] != "").any() else None,
        lists=lists,
        is_log=True,
        perspectives=perspectives,
        classes={deck: family for table in tables for deck, family in classes_of(table, options).items()},
        notes=notes,
    )


def _entries(table: Table, share_rows: Table) -> pd.DataFrame:
    records = records_of(table)
    return pd.DataFrame(
        {
            "when": when_of(table),
            "tournament": ids_of(table, "tournament"),
            "player": table.text("player"),
            "archetype": decks_of(table, "archetype"),
            "wins": np.nan if records is None else records["wins"],
            "losses": np.nan if records is None else records["losses"],
            "in_shares": table.cells.index.isin(share_rows.cells.index),
        }
    )


def _shares(entries: pd.DataFrame) -> pd.DataFrame:
    if "entry" not in entries:
        return count_decks(entries)
    return entries[["archetype", "entry"]].assign(when=day_of(entries["when"]), count=1.0, weight=1.0)


def _in_top_cuts(entries: pd.DataFrame) -> pd.Series:
    """Each tournament is judged by its own records alone, so later data never changes an earlier period."""
    totals = entries.groupby("tournament", observed=True)[["wins", "losses"]]
    wins, losses = (totals.transform("mean")[column] for column in ("wins", "losses"))
    cut = (wins - losses > _TOP_CUT_SURPLUS_PER_PLAYER) & (wins > _TOP_CUT_WIN_RATE * (wins + losses))
    return cut & (entries["tournament"] != "")


def _drops_top_cuts(
    entries: pd.DataFrame, cut: pd.Series, keep: bool | None, has_lists: bool, notes: list[Note]
) -> bool:
    """Published lists are mostly top cuts, which are biased but steady. Whole fields alone are few and uneven."""
    cut = cut & entries["in_shares"]
    if keep or not cut.any():
        return False
    events = counted(entries.loc[cut, "tournament"].nunique(), "tournament")
    won = entries.loc[cut, "wins"].sum() / entries.loc[cut, ["wins", "losses"]].sum().sum()
    found = f"{events} ({counted(cut.sum(), 'entry')}) seem to list only their best players, who won {won:.0%}"
    if keep is None and has_lists:
        notes.append(Note(f"{found}. They count, so the shares favour strong decks (--drop-top-cuts)."))
        return False
    if cut.sum() > 0.9 * entries["in_shares"].sum():
        kept = "There is little else, so they are kept, and the shares favour strong decks."
        notes.append(Note(f"{found}. {kept}", "warning"))
        return False
    notes.append(Note(f"{found}; they are left out of the shares (--keep-top-cuts)."))
    return True


READER = Reader(Grid, read, observe, precedence=20)
