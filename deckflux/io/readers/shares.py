"""Share lists: a row for each deck, with its share or count."""

import numpy as np
import pandas as pd

from deckflux.core.names import fold
from deckflux.core.notes import Note
from deckflux.core.words import counted
from deckflux.io.files import short_names, source_name
from deckflux.io.grids import Grid
from deckflux.io.observations import Observations
from deckflux.io.preparation import Preparation
from deckflux.io.readers.common.account import row_notes
from deckflux.io.readers.common.columns import classes_of, dated_by_name, when_of
from deckflux.io.readers.common.reader import ENTRIES, SHARES, Found, Part, Reader, Reading
from deckflux.io.readers.common.shapes import find_deck_table, holds_shares
from deckflux.io.readers.common.totals import settle_totals, without_worded_totals
from deckflux.io.readers.matrix import MATRICES
from deckflux.io.readers.overall import overall_records, with_overall_roles
from deckflux.io.tables import Table, listed
from deckflux.io.values import parse_numbers

_MOST_PERCENT = 102  # that rounded shares sum to


def read(grid: Grid, options: Preparation) -> Found:
    table = find_deck_table(grid, options)
    if table is None or not holds_shares(table):
        return None
    return [Part(SHARES, with_overall_roles(table, options), grid.name)]


def observe(reading: Reading, needs_shares: bool) -> Observations | None:
    """The shares of the share lists or, without any, of the square tables that have a column of them."""
    options, keep, exact = reading.options, reading.keep, reading.exact
    tables = reading.of(SHARES) or _beside_matrices(reading)
    if not tables:
        return None
    checks: list[Note] = []
    tables = [
        keep.share_rows(keep.rows(table if exact else without_worded_totals(settle_totals(table, checks), checks)))
        for table in tables
    ]
    files = [table.file for table in tables]
    notes = [Note(f"Read {counted(sum(map(len, tables)), 'share')} from {short_names(files)}."), *checks]
    notes += row_notes(tables)
    frames = [_shares(table, notes, exact) for table in tables]
    if reading.of(SHARES):
        records = [overall_records(table, options, notes, exact) for table in tables]
        frames = [pd.concat([frame, more], axis=1) for frame, more in zip(frames, records, strict=True)]
    return Observations(
        source=source_name(files),
        shares=dated_by_name(frames, [table.grid for table in tables], SHARES.name),
        classes={deck: family for table in tables for deck, family in classes_of(table, options).items()},
        notes=notes,
    )


def _beside_matrices(reading: Reading) -> list[Table]:
    """A column of counts may be of anything, so it gives way to entries."""
    sizes = {"share"} if reading.of(ENTRIES) else {"share", "count"}
    return [matrix.table for matrix in reading.of(MATRICES) if sizes & set(matrix.table.roles)]


def period_totals(numbers: pd.Series, when: pd.Series) -> pd.Series:
    return pd.Series(numbers.to_numpy()).groupby(when.to_numpy(), dropna=False).transform("sum")


def refuse_thousands(table: Table) -> None:
    """For shares that make no whole, and so may be counts in which 1.500 is 1500."""
    table.parsed("share", lambda texts: parse_numbers(["" if "%" in text else text for text in texts], counts=True))


def _shares(table: Table, notes: list[Note], exact: bool) -> pd.DataFrame:
    blank = pd.Series(np.nan, index=table.cells.index)
    when, names = when_of(table), table.names("archetype")
    counts = table.counts("count") if "count" in table else blank
    stated = _stated_shares(table) if "share" in table else blank
    table.refuse(counts.isna() & stated.isna(), "the deck has no share or count; write 0 if it was not played")
    rows = pd.DataFrame({"when": when, "archetype": names, "count": counts, "share": stated})
    periods = rows.reset_index(drop=True).groupby("when", dropna=False, observed=True)
    complete = {
        column: periods[column].transform("count") == periods[column].transform("size") for column in ("count", "share")
    }
    mixed = pd.Series(~(complete["count"] | complete["share"]).to_numpy(), index=rows.index)
    table.refuse(mixed, "this period has counts for some decks and shares for others; give one kind for all")
    scaled = {column: rows[column].to_numpy() / periods[column].transform("sum") for column in complete}
    differ = bool(((scaled["count"] - scaled["share"]).abs()[complete["count"] & complete["share"]] > 0.01).any())
    differ &= "count" not in table.named or "share" in table.named
    if differ and not exact:
        found = f"in {table.short_name} the shares and the counts disagree"
        notes.append(Note(f"{found}; the shares are used.", "warning"))
    by_share = (complete["share"] & (~complete["count"] | differ | exact)).to_numpy()
    notes += _sum_notes(table, periods["share"].transform("sum")[by_share]) + _repeat_notes(table, rows)
    return rows[["when", "archetype"]].assign(
        count=np.where(complete["count"], counts, np.nan), weight=np.where(by_share, scaled["share"].fillna(0), counts)
    )


def _stated_shares(table: Table) -> pd.Series:
    shares = table.numbers("share")
    table.refuse(shares < 0, "{} is negative", "share")
    marked = table.marks("share", lambda text: "%" in text)
    plain = period_totals(shares.mask(marked), when_of(table)).to_numpy()
    # Where every number has such a point, both readings rescale to the same shares.
    if (plain > _MOST_PERCENT).any() and table.marks("share", lambda text: text.isdigit() and text != "0").any():
        refuse_thousands(table)
    # Beside percents with their sign, bare numbers are fractions if that makes the period whole.
    signed = period_totals(shares.where(marked), when_of(table)).to_numpy()
    fractions = (signed > 0) & (np.abs(signed + 100 * plain - 100) < np.abs(signed + plain - 100))
    return shares * np.where(fractions & ~marked, 100, 1)


def _sum_notes(table: Table, totals: pd.Series) -> list[Note]:
    percents = totals.where(totals > 2, totals * 100)
    off = (percents - 100).abs()
    if not (off > 0.5).any():
        return []
    worst = percents.iloc[int(off.argmax())]
    where = " in one period" if totals.nunique() > 1 else ""
    found = f"shares in {table.short_name} sum to {worst:.4g}%{where}; they are rescaled."
    return [Note(f"the {found}", "warning") if off.max() > 10 else Note(f"The {found}")]


def _repeat_notes(table: Table, rows: pd.DataFrame) -> list[Note]:
    repeated = rows.assign(archetype=rows["archetype"].astype(str).map(fold)).duplicated(["when", "archetype"])
    if "tournament" in table or not repeated.any():
        return []
    names = rows.loc[repeated.to_numpy(), "archetype"].unique().tolist()
    found = f"{table.short_name} repeats {listed(names, 4)} within a period"
    return [Note(f"{found}; the rows are added up.", "warning")]


READER = Reader(Grid, read, observe, precedence=10)
