"""Long matchup tables: a row for each pair of decks, with counts, a record or a win rate."""

import numpy as np
import pandas as pd

from deckflux.core.names import fold
from deckflux.io.limits import check_archetypes
from deckflux.io.observations import WARNING, counted, short_names
from deckflux.io.readers.columns import records_of, when_of
from deckflux.io.tables import Table, first_line, is_total


def read_matchup_list(table: Table, notes: list[str], exact: bool) -> pd.DataFrame:
    """Counts go before a stated rate, since sources differ in what a draw is worth. Here it is half a win."""
    for side in ("archetype", "opponent"):
        check_archetypes(len(table.text(side).cat.categories), table.file)
        if not exact:
            table = table.rows(~table.parsed(side, lambda texts: np.array([*map(is_total, texts)], bool)).to_numpy())
    blank = pd.Series(np.nan, index=table.cells.index)
    wins, games = _counts(table, blank)
    by_count = wins.notna() & games.notna()
    stated = table.rates("win_rate") if "win_rate" in table and not by_count.all() else blank
    table.refuse(wins.notna() & games.isna() & stated.isna(), "the wins have no losses or games beside them")
    table.refuse(wins.isna() & (games > 0) & stated.isna(), "the games have no wins or win rate beside them")
    rows = pd.DataFrame(
        {
            "when": when_of(table),
            "archetype": table.names("archetype"),
            "opponent": table.names("opponent"),
            "win_rate": (wins / games).where(by_count, stated),
            "games": games,
        }
    )
    seen = rows["win_rate"].notna() & (rows["games"] != 0)
    if not seen.all():
        notes.append(f"Left out {counted((~seen).sum(), 'row')} of {short_names([table.file])} without a result.")
    notes += _repeat_notes(table, rows[seen])
    return rows[seen]


def counts_wins_only(table: Table) -> bool:
    """Whether the table gives each deck's wins over each other, so that its losses stand in the reverse row."""
    if "wins" not in table or any(role in table for role in ("losses", "games", "win_rate", "record")):
        return False
    return any(text.isdecimal() and int(text) > 1 for text in table.text("wins").cat.categories)


def _counts(table: Table, blank: pd.Series) -> tuple[pd.Series, pd.Series]:
    if counts_wins_only(table):
        return table.counts("wins"), table.counts("wins")
    games = table.counts("games") if "games" in table else blank
    if (records := records_of(table)) is not None:
        total = records.sum(axis=1, skipna=False).fillna(games)
        table.refuse(records["losses"].notna() & total.isna(), "the losses have no wins beside them")
        wins = records["wins"] + records["draws"] / 2
    elif "wins" in table:
        wins, total = table.counts("wins") + (table.counts("draws").fillna(0) / 2 if "draws" in table else 0), games
    else:
        return blank, games
    table.refuse(wins > total, "there are more wins than games")
    return wins, total


def _repeat_notes(table: Table, rows: pd.DataFrame) -> list[str]:
    pairs = rows.assign(**{side: rows[side].map(fold).astype(object) for side in ("archetype", "opponent")})
    repeated = pairs.duplicated(["when", "archetype", "opponent"]) & (pairs["archetype"] != pairs["opponent"])
    if "tournament" in table or not repeated.any():
        return []
    found = f"{short_names([table.file])} repeats a pair in {counted(repeated.sum(), 'row')}"
    return [f"{WARNING}{found}, first in {table.grid.place(first_line(repeated))}; the rows are combined."]
