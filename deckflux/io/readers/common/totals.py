"""Rows called "Total" or "Average", and whether their numbers bear that out."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd

from deckflux.core.errors import InputError
from deckflux.core.names import fold
from deckflux.core.notes import Note
from deckflux.io.readers.common.header_words import meaning_of
from deckflux.io.tables import TOTAL_ROWS, Table, first_line, is_total

_WORDED = re.compile(r"(?i)\W*(all|totals?|sum)\b|.*\btotal\W*$")
_ADVICE = "The row is left out; if it is a deck, give it another name"
_ROUNDING = 0.011  # of a sum of rounded shares


def without_totals(table: Table, role: str = "archetype") -> Table:
    return table.without(table.marks(role, is_total), TOTAL_ROWS)


def with_totals(table: Table) -> Table:
    """The table with those of its rows of totals back in place that stand where a deck's name would."""
    dropped = [cells for reason, cells in table.left_out if reason == TOTAL_ROWS]
    others = tuple(each for each in table.left_out if each[0] != TOTAL_ROWS)
    whole = replace(table, cells=pd.concat([table.cells, *dropped]).sort_index(kind="stable"), left_out=others)
    unnamed = ~whole.cells.index.isin(table.cells.index) & ~whole.marks("archetype", is_total)
    return whole.without(unnamed, TOTAL_ROWS)


def settle_totals(table: Table, notes: list[Note]) -> Table:
    """A share list without its totals. A row that only has a total's name is a deck if the shares need it."""
    table = without_totals(table)
    if TOTAL_ROWS not in dict(table.left_out) or not len(table):
        return table
    whole = with_totals(table)
    role = "share" if "share" in table else "count"
    try:
        numbers = whole.numbers(role) if role == "share" else whole.counts(role)
    except InputError:  # a total's cell may hold anything, and a deck's is refused later
        return table
    rows = pd.DataFrame(
        {"name": whole.text("archetype"), "number": numbers, "is_total": whole.marks("archetype", is_total)}
    )
    rows["group"] = _groups(whole).to_numpy()
    rows = rows.reset_index(names="line")
    are_decks, doubts = np.zeros(len(rows), bool), []
    groups = dict(list(rows.groupby("group")))
    for at in np.flatnonzero(rows["is_total"] & rows["number"].notna()):
        row = rows.iloc[at]
        peers = groups[row["group"]] if not groups[row["group"]]["is_total"].all() else rows
        rest = peers.loc[~peers["is_total"], "number"].sum()
        if _sums_up(peers, int(at), role == "share"):
            continue
        if role == "share" and _is_whole(rest + row["number"]) and not _is_whole(rest):
            are_decks[at] = True
        else:
            place = table.grid.place(row["line"])
            doubts.append(f"{row['name']!r} in {place} is {row['number']:g}, and the decks sum to {rest:g}")
    if doubts:
        notes.append(table.warning(f"{doubts[0]}. {_ADVICE}"))
    if not are_decks.any():
        return table
    deck = rows["name"][are_decks].iloc[0]
    notes.append(Note(f"In {table.short_name}, {deck!r} is a deck: the shares are whole only with it."))
    return whole.without(rows["is_total"].to_numpy() & ~are_decks, TOTAL_ROWS)


def without_pair_totals(table: Table, notes: list[Note]) -> Table:
    """A matchup table without its totals. A total has no fewer wins or games than any row that it sums up."""
    table = without_totals(without_totals(table), "opponent")
    role = next((role for role in ("games", "wins") if role in table), None)
    dropped = [cells for reason, cells in table.left_out if reason == TOTAL_ROWS]
    if role is None or not dropped or not len(table):
        return table
    totals = replace(table, cells=pd.concat(dropped))
    for side, other in (("archetype", "opponent"), ("opponent", "archetype")):
        try:
            sizes, stated = table.counts(role), totals.counts(role)
        except InputError:
            break
        keys, total_keys = (each.text("period").astype(str) + each.text(other).astype(str) for each in (table, totals))
        is_sum = totals.marks(side, lambda text: is_total(text) and fold(text) != "average")
        if (short := (stated < total_keys.map(sizes.groupby(keys).max())) & is_sum).any():
            total = f"{totals.text(side)[first_line(short)]!r} in {table.place_of_first(short)}"
            notes.append(table.warning(f"{total} has fewer {role} than a row that it would sum. {_ADVICE}"))
            break
    return table


def without_worded_totals(table: Table, notes: list[Note]) -> Table:
    """A share list without rows such as "All decks" or "Total (12 decks)" that are the sum of their period's others."""
    worded = table.marks("archetype", _WORDED.match)
    if not worded.any():
        return table
    numbers = table.counts("count") if "count" in table else table.numbers("share")
    periods = numbers.groupby(_groups(table).to_numpy())
    is_sum = np.isclose(2 * numbers, periods.transform("sum"), rtol=0 if "count" in table else _ROUNDING / 2)
    is_sum &= (periods.transform("size") > 2).to_numpy()
    is_large = worded & ~is_sum & (2 * numbers >= 0.8 * periods.transform("sum"))
    for name in table.text("archetype")[is_large].unique():
        if meaning_of(name).is_heading:
            found = f"{name!r} is not the total of the other rows, so it is read as a deck"
            notes.append(table.warning(f'{found}. If it is none, give --exclude "archetype={name}"'))
    return table.without(worded & is_sum, TOTAL_ROWS)


def _groups(table: Table) -> pd.Series:
    parts = [table.text(role).astype(str) for role in ("period", "year", "tournament")]
    return parts[0] + "/" + parts[1] + "/" + parts[2]


def _is_whole(number: float) -> bool:
    return any(abs(number / whole - 1) <= _ROUNDING for whole in (1, 100))


def _sums_up(peers: pd.DataFrame, at: int, are_shares: bool) -> bool:
    """Whether a row is the sum or the mean of its period's decks, or of those since the last total."""
    name, number = fold(peers["name"][at]), peers["number"][at]
    decks = peers.loc[~peers["is_total"], "number"]
    above = peers.index[peers["is_total"] & (peers.index < at)]
    block = decks.loc[above[-1] if len(above) else 0 : at]
    rounding = max(0.02 * number, 0 if are_shares else 0.5)
    is_mean = any(abs(part.mean() - number) <= rounding for part in (decks, block))
    if is_mean and name.startswith(("average", "overall")):
        return True
    # A list of the leading decks alone still has 100% for its total.
    return (are_shares and number in (1, 100) and decks.sum() <= 1.05 * number) or any(
        abs(part.sum() - number) <= (_ROUNDING * number if are_shares else 0.5) for part in (decks, block)
    )
