"""Share lists: a row for each deck, or a wide table of decks by periods."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from deckflux.core.names import fold
from deckflux.io import values
from deckflux.io.grids import Grid
from deckflux.io.observations import WARNING, Observations, counted, short_names
from deckflux.io.preparation import Preparation
from deckflux.io.readers.columns import classes_of, dated_by_name, when_of
from deckflux.io.readers.filters import RowFilter
from deckflux.io.readers.roles import DECKS
from deckflux.io.tables import Table, find_table, is_total, listed


def observe_shares(tables: Sequence[Table], options: Preparation, keep: RowFilter, exact: bool) -> Observations:
    """`exact` is for the files that deckflux wrote: every row is a deck, and no share is rounded."""
    tables = [keep.share_rows(keep.rows(table if exact else _without_totals(table))) for table in tables]
    files = [table.file for table in tables]
    notes = [f"Read {counted(sum(map(len, tables)), 'share')} from {short_names(files)}."]
    frames = [_shares(table, notes, exact) for table in tables]
    return Observations(
        source=files[0] if len(files) == 1 else short_names(files),
        shares=dated_by_name(frames, [table.grid for table in tables], "share list"),
        classes={deck: family for table in tables for deck, family in classes_of(table, options).items()},
        notes=notes,
    )


def find_bare_list(grid: Grid) -> Table | None:
    """Names and numbers in two columns without a header. Whole numbers are counts, unless they sum to 100."""
    rows = {line: [at for at, text in enumerate(row) if text] for line, row in grid.head.items()}
    for line, used in rows.items():
        numeric = [at for at in used if values.is_number(grid.head[line][at])]
        if len(used) == 2 and len(numeric) == 1 and all(rows[later] == used for later in rows if later > line):
            if len(rows.get(line - 1, ())) > 1 or line == max(rows):
                return None  # under a header that was not understood, the numbers could be anything
            roles = {"archetype": sum(used) - numeric[0], "share": numeric[0]}
            headers = tuple(f"column {at + 1}" for at in range(grid.cells.shape[1]))
            return _counts_or_shares(_without_totals(Table(grid, grid.cells.loc[line:], headers, roles)))
    return None


def find_wide_list(grid: Grid, options: Preparation) -> Table | None:
    """A row for each period and a column for each deck, or the other way round, as a long table."""
    table = find_table(grid, DECKS, [["archetype"], ["period"]], options.columns)
    if table is None or "player" in table or "tournament" in table or {"archetype", "period"} <= set(table.roles):
        return None
    down, across = ("archetype", "period") if "archetype" in table else ("period", "archetype")
    known = [table.roles[role] for role in (down, "class") if role in table]
    spread = [at for at, text in enumerate(table.headers) if text and at not in known and not is_total(text)]
    spread = [at for at in spread if any(map(values.is_number, table.cells[at].unique()))]
    if len(spread) < 2 or not _are_numbers(table.cells[spread]) or not _label(across, table, spread):
        return None
    parts = [
        pd.DataFrame(
            {0: table.text(down), 1: table.headers[at], 2: table.cells[at], 3: table.text("class")}, dtype=object
        )
        for at in spread
    ]
    cells = pd.concat(parts).sort_index(kind="stable")
    cells = cells[~cells[2].map(values.is_blank).astype(bool)].astype("category")
    roles = {down: 0, across: 1, "share": 2, "class": 3}
    long = _without_totals(
        Table(grid, cells, (table.header(down), across, "share", "class"), roles, options.date_order)
    )
    long = _counts_or_shares(long)
    return long if "count" in long or _sums_to_whole(_totals(long.numbers("share"), when_of(long)), 0.3) else None


def _label(role: str, table: Table, columns: Sequence[int]) -> bool:
    """Whether these columns' headers are periods or, for the role "archetype", names."""
    headers = [table.headers[at] for at in columns]
    if role == "archetype":
        return not any(at in table.roles.values() for at in columns)
    return all(any(map(str.isdigit, header)) for header in headers)


def _are_numbers(cells: pd.DataFrame) -> bool:
    first = cells.head(50).to_numpy(object).ravel()
    return len(first) > 0 and bool(np.mean([values.is_number(text) or values.is_blank(text) for text in first]) > 0.9)


def _counts_or_shares(table: Table) -> Table:
    numbers = table.numbers("share")
    marked = any("%" in text for text in table.text("share").cat.categories)
    if marked or (numbers.dropna() % 1 != 0).any() or _sums_to_whole(_totals(numbers, when_of(table)), 0.02):
        return table
    return replace(table, roles={"count" if role == "share" else role: at for role, at in table.roles.items()})


def _without_totals(table: Table) -> Table:
    return table.rows(~table.parsed("archetype", lambda texts: np.array([*map(is_total, texts)], bool)).to_numpy())


def _totals(numbers: pd.Series, when: pd.Series) -> pd.Series:
    return pd.Series(numbers.to_numpy()).groupby(when.to_numpy(), dropna=False).transform("sum")


def _sums_to_whole(totals: pd.Series, tolerance: float) -> bool:
    return any(bool(((totals / whole - 1).abs() <= tolerance).all()) for whole in (1, 100))


def _shares(table: Table, notes: list[str], exact: bool) -> pd.DataFrame:
    blank = pd.Series(np.nan, index=table.cells.index)
    when, names = when_of(table), table.names("archetype")
    counts = table.counts("count") if "count" in table else blank
    stated = _stated_shares(table) if "share" in table else blank
    table.refuse(counts.isna() & stated.isna(), "the deck has no share or count; write 0 if it was not played")
    rows = pd.DataFrame({"when": when, "archetype": names, "count": counts, "share": stated})
    periods = rows.reset_index(drop=True).groupby("when", dropna=False)
    complete = {
        column: periods[column].transform("count") == periods[column].transform("size") for column in ("count", "share")
    }
    mixed = pd.Series(~(complete["count"] | complete["share"]).to_numpy(), index=rows.index)
    table.refuse(mixed, "this period has counts for some decks and shares for others; give one kind for all")
    scaled = {column: rows[column].to_numpy() / periods[column].transform("sum") for column in complete}
    differ = bool(((scaled["count"] - scaled["share"]).abs()[complete["count"] & complete["share"]] > 0.01).any())
    if differ and not exact:
        notes.append(
            f"{WARNING}in {short_names([table.file])} the shares and the counts disagree; the shares are used."
        )
    by_share = (complete["share"] & (~complete["count"] | differ | exact)).to_numpy()
    notes += _sum_notes(table, periods["share"].transform("sum")[by_share]) + _repeat_notes(table, rows)
    return rows[["when", "archetype"]].assign(
        count=np.where(complete["count"], counts, np.nan), weight=np.where(by_share, scaled["share"].fillna(0), counts)
    )


def _stated_shares(table: Table) -> pd.Series:
    shares = table.numbers("share")
    table.refuse(shares < 0, "{} is negative", "share")
    marked = table.parsed("share", lambda texts: np.array(["%" in text for text in texts], bool)).to_numpy()
    plain = _totals(shares.mask(marked), when_of(table)).to_numpy()
    # Beside percents with their sign, bare numbers are fractions if that makes the period whole.
    signed = _totals(shares.where(marked), when_of(table)).to_numpy()
    fractions = (signed > 0) & (np.abs(signed + 100 * plain - 100) < np.abs(signed + plain - 100))
    return shares * np.where(fractions & ~marked, 100, 1)


def _sum_notes(table: Table, totals: pd.Series) -> list[str]:
    percents = totals.where(totals > 2, totals * 100)
    off = (percents - 100).abs()
    if not (off > 0.5).any():
        return []
    worst = percents.iloc[int(off.argmax())]
    found = f"the shares in {short_names([table.file])} sum to {worst:.4g}%{' in one period' * (totals.nunique() > 1)}"
    return [f"{WARNING}{found}; they are rescaled." if off.max() > 10 else f"T{found[1:]}; they are rescaled."]


def _repeat_notes(table: Table, rows: pd.DataFrame) -> list[str]:
    repeated = rows.assign(archetype=rows["archetype"].astype(str).map(fold)).duplicated(["when", "archetype"])
    if "tournament" in table or not repeated.any():
        return []
    names = rows.loc[repeated.to_numpy(), "archetype"].unique().tolist()
    return [f"{WARNING}{short_names([table.file])} repeats {listed(names, 4)} within a period; the rows are added up."]
