"""Shares laid out for the eye: decks by periods, or two bare columns. Both are read into share lists."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd

from deckflux.io import values
from deckflux.io.grids import Grid
from deckflux.io.period_texts import period_in
from deckflux.io.preparation import Preparation
from deckflux.io.readers.common import roles
from deckflux.io.readers.common.columns import when_of
from deckflux.io.readers.common.header_words import meaning_of
from deckflux.io.readers.common.reader import SHARES, Found, Part, Reader, Spread
from deckflux.io.readers.common.samples import columns_of
from deckflux.io.readers.common.totals import with_totals, without_totals
from deckflux.io.readers.shares import period_totals, refuse_thousands
from deckflux.io.table_search import find_table, table_under
from deckflux.io.tables import Table, is_total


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
    table = find_table(grid, roles.DECKS, [["archetype"], ["period"]], options.columns) or _by_first_column(grid)
    if table is None or "player" in table or "tournament" in table or {"archetype", "period"} <= set(table.roles):
        return None
    down, across = ("archetype", "period") if "archetype" in table else ("period", "archetype")
    # Totals are checked with the long table's. Among decks across the top, "Hero" is one.
    table = with_totals(table) if down == "archetype" else table.without_roles("class")
    known = {role: at for role, at in table.roles.items() if role in (down, "class", "year", "month")}
    spread = [at for at in range(len(table.headers)) if at not in table.roles.values() and _is_spread(table, at)]
    if across == "period" and not all(any(map(str.isdigit, table.headers[at])) for at in spread):
        return None
    if len(spread) < 2 or not _are_numbers(table.cells[spread]):
        return None
    beside = {at: table.cells[column] for at, column in enumerate(known.values(), start=2)}
    parts = [pd.DataFrame({0: table.headers[at], 1: table.cells[at], **beside}, dtype=object) for at in spread]
    cells = pd.concat(parts).sort_index(kind="stable")
    cells = cells[~cells[1].map(values.is_blank).astype(bool)].astype("category")
    positions = {role: at for at, role in enumerate((across, "share", *known))}
    headers = (across, "share", *map(table.header, known))
    long = _counts_or_shares(without_totals(Table(grid, cells, headers, positions, options.date_order)))
    if "count" not in long and not _sums_to_whole(period_totals(long.numbers("share"), when_of(long)), 0.3):
        refuse_thousands(long)
        return None
    return Part(SHARES, long, grid.name, spread=Spread(replace(table, roles=known), across, spread))


def _by_first_column(grid: Grid) -> Table | None:
    """Under a corner that is empty or no usual header, dates, or names beside dates across the top."""
    line, row = next(((line, row) for line, row in grid.head.items() if sum(map(bool, row)) > 1), (0, []))
    if len(row) < 3 or line == grid.cells.index[-1]:
        return None
    first = columns_of(Table(grid, grid.cells.loc[line + 1 :], tuple(row), {}))[0]
    if first.dates is not None and not any(map(values.is_number, row)):
        return table_under(grid, line, {"period": 0})
    is_deck = first.meaning.noun in ("deck", "faction") or (not row[0] and all(map(period_in, row[1:])))
    return table_under(grid, line, {"archetype": 0}) if is_deck and first.holds_names else None


def _is_spread(table: Table, at: int) -> bool:
    header = table.headers[at]
    is_heading = not header or is_total(header) or (meaning_of(header).is_heading and not re.search(r"\d", header))
    return not is_heading and any(map(values.is_number, table.cells[at].unique()))


def _are_numbers(cells: pd.DataFrame) -> bool:
    first = cells.head(50).to_numpy(object).ravel()
    return len(first) > 0 and bool(np.mean([values.is_number(text) or values.is_blank(text) for text in first]) > 0.9)


def _counts_or_shares(table: Table) -> Table:
    numbers = table.numbers("share")
    if table.marks("share", lambda text: "%" in text).any():
        return table
    # Beside semicolons, 1.500 is a count unless the decimals make a whole.
    counts = table.counts("share") if table.grid.decimal == "," and not (numbers < 0).any() else numbers
    if (counts.dropna() % 1 != 0).any() or _sums_to_whole(period_totals(numbers, when_of(table)), 0.02):
        return table
    return replace(table, roles={"count" if role == "share" else role: at for role, at in table.roles.items()})


def _sums_to_whole(totals: pd.Series, tolerance: float) -> bool:
    return any(bool(((totals / whole - 1).abs() <= tolerance).all()) for whole in (1, 100))


READER = Reader(Grid, read)
