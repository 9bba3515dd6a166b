"""Long matchup tables: a row for each pair of decks, with counts, a record or a win rate."""

import numpy as np
import pandas as pd

from deckflux.core.notes import Note, info
from deckflux.core.words import counted
from deckflux.io.files import source_name
from deckflux.io.limits import check_archetypes
from deckflux.io.observations import Observations
from deckflux.io.readers.common.account import left_out, read_note, row_notes
from deckflux.io.readers.common.columns import classes_of, stack_tables, when_of, wins_and_games, without_totals
from deckflux.io.readers.common.reader import MATCHUPS, Reading
from deckflux.io.readers.common.results import without_byes
from deckflux.io.readers.common.roles import meaning_of
from deckflux.io.readers.matrix import MATRICES, matrix_rows, matrix_sets
from deckflux.io.tables import Table


def observe(reading: Reading, needs_shares: bool) -> Observations | None:
    """The matchups of long and square tables together. An empty table is ignored if another gives shares."""
    lists, matrices, options = reading.of(MATCHUPS), reading.of(MATRICES), reading.options
    if not (matrices or any(map(len, lists)) or (lists and needs_shares)):
        return None
    notes: list[Note] = []
    for side in () if reading.is_stored else ("archetype", "opponent"):
        lists = [without_byes(without_totals(table, side), side) for table in lists]
    lists = [*map(reading.row_filter.rows, lists)]
    notes += row_notes(lists)
    frames = [_list_rows(table, notes) for table in lists]
    squares = matrix_sets(matrices)
    frames += [matrix_rows(square, options, notes) for square in squares]
    tables = [*lists, *(square.main.table for square in squares)]
    frames = [frame.astype({"archetype": object, "opponent": object}) for frame in frames]
    matchups = stack_tables(frames, tables, MATCHUPS.name)
    return Observations(
        source=source_name([table.file for table in tables]),
        matchups=matchups,
        classes=classes_of(tables, options),
        notes=[read_note(len(matchups), "matchup", tables), *dict.fromkeys(notes)],
    )


def _list_rows(table: Table, notes: list[Note]) -> pd.DataFrame:
    """The rows that have a result. Counts go before a stated win rate, since sources differ on what a draw is worth."""
    for side in ("archetype", "opponent"):
        check_archetypes(len(table.text(side).cat.categories), table.file)
    blank = pd.Series(np.nan, index=table.cells.index)
    is_wins_alone = not table.roles.keys() & {"losses", "games", "win_rate", "record"}  # the reverse row has the losses
    wins, games = (table.counts("wins"), table.counts("wins")) if is_wins_alone else wins_and_games(table)
    by_count = wins.notna() & games.notna()
    stated = table.rates("win_rate") if "win_rate" in table and not by_count.all() else blank
    meaning = meaning_of(table.header("win_rate") if stated is not blank else "")
    if meaning.side == "b" and meaning.is_relative and "win_rate" not in table.named:
        stated = 1 - stated
        found = f"{table.header('win_rate')!r} is read as the opponent's win rate."
        named = f"win_rate={table.header('win_rate')}"
        advice = f'If it is the deck\'s own, give --columns "{named}".'
        notes.append(info("opponents_win_rate", found, option="columns", value=named, advice=advice))
    table.refuse(wins.notna() & games.isna() & stated.isna(), "the wins have no losses or games beside them")
    table.refuse(wins.isna() & (games > 0) & stated.isna(), "the games have no wins or win rate beside them")
    decks = {side: table.names(side).astype(object) for side in ("archetype", "opponent")}
    rates = (wins / games).where(by_count, stated)
    rows = pd.DataFrame({"when": when_of(table), **decks, "win_rate": rates, "games": games})
    rows, file = rows[rates.notna() & (games != 0)], table.short_name
    is_mirror = rows["archetype"] == rows["opponent"]
    notes += left_out("no_result", len(table) - len(rows), "row", f"of {file} without a result")
    notes += left_out("mirrors", is_mirror.sum(), "row", f"of mirror matches from {file}")
    repeated = rows.duplicated(["when", "archetype", "opponent"]) & ~is_mirror
    if repeated.any() and "tournament" not in table:
        found = f"{file} repeats a pair in {counted(repeated.sum(), 'row')}, first in {table.place_of_first(repeated)}"
        notes.append(info("repeated_pair", f"{found}; the rows are combined."))
    return rows
