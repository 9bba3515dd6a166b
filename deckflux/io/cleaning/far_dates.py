"""Dates far from all the others, such as a mistyped year. They would stretch the periods and move their bounds."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from deckflux.core.errors import InputError
from deckflux.core.notes import Note, info
from deckflux.core.words import counted
from deckflux.io.cleaning.periods import bounds_of, times_of
from deckflux.io.observations import Observations, period_label, time_kind
from deckflux.io.preparation import Preparation
from deckflux.io.readers.common.columns import when_of
from deckflux.io.readers.common.reader import ENTRIES, MATCHES, Part
from deckflux.io.tables import Table, first_line

_MONTH, _NEARLY_A_YEAR = 31, 300  # days
_USUAL_STEPS = 6  # a break is longer than a month, and than so many of the usual steps between dates
_FEW_ROWS = 3
_SMALL_PART = 0.05  # of a log; more rows than that are not left out without asking


def far_times(observed: Observations, options: Preparation) -> pd.Series | None:
    """The days, or period numbers, that lie far from the rest; None if there are none."""
    shares = [rows for rows in (observed.shares, observed.top_cuts) if rows is not None and len(rows)]
    others = [observed.matchups, None if observed.is_log else observed.spells]
    far = []
    for tables in (shares, [*shares, *(rows for rows in others if rows is not None and len(rows))]):
        if not tables or (kind := time_kind(tables[0]["when"])) not in ("dates", "period numbers"):
            continue
        when = pd.concat([rows["when"].value_counts() for rows in tables if time_kind(rows["when"]) == kind])
        times, (first, last) = np.floor(times_of(when.index.to_series())), bounds_of(options, kind)
        sizes = when.groupby(times).sum().loc[first:last]
        stray = _stray(sizes / len(tables), np.isfinite(first), np.isfinite(last))
        far.append(when.index[np.isin(times, stray)].to_series())
    return pd.concat(far).drop_duplicates().sort_values() if any(map(len, far)) else None


def _stray(sizes: pd.Series, has_start: bool, has_end: bool) -> list[float]:
    """Of days with so many rows each, those beyond a break that hold a few rows, or a few weeks nearly a year off."""
    days = sizes.index.to_numpy(float)
    steps = np.diff(days)
    usual = np.sort(steps)[(len(steps) - 2) // 2] if len(steps) > 1 else 0
    breaks = np.flatnonzero(steps > max(_MONTH, _USUAL_STEPS * usual))
    distances = np.array([np.inf, *steps[breaks], np.inf])
    runs = [sizes.iloc[rows] for rows in np.split(np.arange(len(days)), breaks + 1)] if len(breaks) else []
    main = int(np.argmax([run.sum() for run in runs])) if runs else 0
    stray = []
    for at, run in enumerate(runs):
        if at == main or (has_start if at < main else has_end):  # a start or an end says that the data reaches so far
            continue
        is_few = run.sum() <= min(_FEW_ROWS, runs[main].median() / 2)
        is_distant = distances[at : at + 2].min() >= _NEARLY_A_YEAR and np.ptp(run.index) <= _MONTH
        if is_few or (is_distant and run.sum() <= sizes.sum() / 3):
            stray += run.index.tolist()
    return stray


def without_far_rows(parts: Sequence[Part[Any]], far: pd.Series, source: str, notes: list[Note]) -> list[Part[Any]]:
    """The parts without the few games or entries that are dated `far`. A summary's row is refused."""
    tables = {at: table for at, part in enumerate(parts) if (table := _dated_table(part, far)) is not None}
    marks = {at: np.isin(np.floor(times_of(when_of(table))), np.floor(times_of(far))) for at, table in tables.items()}
    marks = {at: marked for at, marked in marks.items() if marked.any()}
    if not marks:
        raise _error(far, source, None)
    kept = list(parts)
    for at, marked in marks.items():
        table, kind = tables[at], parts[at].kind
        first = pd.Series(marked, table.cells.index)
        when, place = when_of(table)[marked], table.place(first_line(first))
        size = sum(len(tables[each]) for each in tables if parts[each].kind is kind)
        if kind not in (MATCHES, ENTRIES) or marked.sum() > max(1, _SMALL_PART * size):
            raise _error(when, table.file, place)
        found = f"Left out {counted(marked.sum(), 'row')} of {table.short_name} dated far from all the others"
        notes.append(info("far_dates", f"{found}, first {_label(when)} in {place}."))
        kept[at] = replace(parts[at], item=table.rows(~marked))
    return kept


def _dated_table(part: Part[Any], far: pd.Series) -> Table | None:
    table = part.item
    is_dated = part.kind.use == "data" and isinstance(table, Table) and "period" in table and len(table)
    return table if is_dated and time_kind(when_of(table)) == time_kind(far) else None


def _label(when: pd.Series) -> str:
    return str(period_label(when.iloc[0])).partition("T")[0]


def _error(when: pd.Series, file: str, place: str | None) -> InputError:
    cause = f"{_label(when)} is far from all the other dates; correct it if it is mistyped"
    advice = "or give --start and --end, which keep what lies between them and leave out the rest"
    return InputError(cause, file, place, code="far_date", option="start", advice=advice)
