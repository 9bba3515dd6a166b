"""Shares laid out for the eye: decks by periods, or two bare columns. Both are read into share lists."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from deckflux.io import values
from deckflux.io.grids import Grid
from deckflux.io.preparation import Preparation
from deckflux.io.readers.common import roles
from deckflux.io.readers.common.columns import when_of
from deckflux.io.readers.common.reader import (
    SHARES,
    Found,
    Part,
    Reader,
    Spread,
)
from deckflux.io.readers.common.totals import with_totals, without_totals
from deckflux.io.readers.shares import period_totals
from deckflux.io.tables import Table, find_table, is_total


def read(grid: Grid, options: Preparation) -> Found:
    if (wide := _find_wide_list(grid, options)) is not None:
        return [wide]
    table = _find_bare_list(grid)
    return None if table is None else [Part(SHARES, table, grid.name)]


def _find_bare_list(grid: Grid) -> Table | None:
    """Names and numbers in two columns without a header. Whole numbers are counts, unless they sum to 100."""
    rows = {line: [at for at, text in enumerate(row) if text] for line, row in grid.head.items()}
    for line, used in rows.items():
        numeric = [at for at in used if values.is_number(grid.head[line][at])]
        if len(used) == 2 and len(numeric) == 1 and all(rows[later] == used for later in rows if later > line):
            if len(rows.get(line - 1, ())) > 1 or line == max(rows):
                return None  # under a header that was not understood, the numbers could be anything
            positions = {"archetype": sum(used) - numeric[0], "share": numeric[0]}
            headers = tuple(f"column {at + 1}" for at in range(grid.cells.shape[1]))
            return _counts_or_shares(without_totals(Table(grid, grid.cells.loc[line:], headers, positions)))
    return None


def _find_wide_list(grid: Grid, options: Preparation) -> Part[Table] | None:
    """A row for each period and a column for each deck, or the other way round, as a long table."""
    table = find_table(grid, roles.DECKS, [["archetype"], ["period"]], options.columns)
    if table is None or "player" in table or "tournament" in table or {"archetype", "period"} <= set(table.roles):
        return None
    down, across = ("archetype", "period") if "archetype" in table else ("period", "archetype")
    table = with_totals(table) if down == "archetype" else table  # to be checked with the long table's
    known = {role: table.roles[role] for role in (down, "class") if role in table}
    spread = [at for at, text in enumerate(table.headers) if text and at not in known.values() and not is_total(text)]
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
    positions = {down: 0, across: 1, "share": 2, "class": 3}
    long = without_totals(
        Table(grid, cells, (table.header(down), across, "share", "class"), positions, options.date_order)
    )
    long = _counts_or_shares(long)
    if "count" not in long and not _sums_to_whole(period_totals(long.numbers("share"), when_of(long)), 0.3):
        return None
    return Part(SHARES, long, grid.name, spread=Spread(replace(table, roles=known), across, spread))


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
    if marked or (numbers.dropna() % 1 != 0).any() or _sums_to_whole(period_totals(numbers, when_of(table)), 0.02):
        return table
    return replace(table, roles={"count" if role == "share" else role: at for role, at in table.roles.items()})


def _sums_to_whole(totals: pd.Series, tolerance: float) -> bool:
    return any(bool(((totals / whole - 1).abs() <= tolerance).all()) for whole in (1, 100))


READER = Reader(Grid, read)
