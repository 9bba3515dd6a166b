"""Rows that several files share, as a log and its later export do, count once. Repeats within one file stay."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd

from deckflux.core.arrays import Bools
from deckflux.core.errors import InputError
from deckflux.core.names import deck_key
from deckflux.core.notes import Note
from deckflux.core.period_labels import version_key
from deckflux.io.files import short_names
from deckflux.io.observations import time_kind
from deckflux.io.readers.common.account import left_out
from deckflux.io.readers.common.columns import id_of, when_of
from deckflux.io.readers.common.outcomes import OWN_RESULTS
from deckflux.io.readers.common.reader import ENTRIES, MATCHES, MATCHUPS, PAIRINGS, SHARES, Part
from deckflux.io.tables import Table, header_key

_TIMES = frozenset({"period", "year", "month"})
_AMOUNTS = ("count", "games", "wins", "losses", "draws")
_MEASURES = {*_AMOUNTS, "share", "win_rate", "record"}
_NEARLY_ALL = 0.8
# So many rows hardly agree by chance: on the same days, or anywhere in the same order.
_ROWS_BY_DAY, _ROWS_IN_ORDER = 3, 5
_SOUGHT = 12  # the first rows of one file, which are sought in the other


def without_shared_rows(parts: Sequence[Part[Any]], notes: list[Note]) -> list[Part[Any]]:
    """The parts, with each row that two tables of one kind share left only in the later table."""
    kept = dict(enumerate(parts))
    for kind in (MATCHES, ENTRIES, PAIRINGS, SHARES, MATCHUPS):
        files = {at: _Rows(part.item) for at, part in enumerate(parts) if part.kind is kind and len(part.item)}
        files = {at: rows for at, rows in files.items() if "id" not in rows.table}  # these are known by their ids
        if len(files) < 2:
            continue
        for earlier, later in combinations(sorted(files.values(), key=_Rows.extent), 2):
            if earlier.name_period != later.name_period:
                if kind is MATCHES and "period" not in earlier.table:  # perhaps named after the days of their export
                    earlier.is_repeat |= _shared_run(later.keys(earlier), earlier.keys(later))
            elif not earlier.distinct_occasions.isdisjoint(later.distinct_occasions):
                earlier.is_repeat |= (_shared_periods if kind in (SHARES, MATCHUPS) else _shared_rows)(later, earlier)
        marked = {at: rows.is_repeat for at, rows in files.items() if rows.is_repeat.any()}
        for at, is_repeat in marked.items():
            kept[at] = replace(parts[at], item=parts[at].item.rows(~is_repeat))
            if is_repeat.all():
                del kept[at]
        which = f"of {short_names([parts[at].file for at in marked])} that another file holds too"
        notes += left_out("repeated_rows", sum(map(np.sum, marked.values())), "row", which)
    return list(kept.values())


class _Rows:
    """A table's rows as numbers that are equal where the rows say the same."""

    def __init__(self, table: Table) -> None:
        self.table, self.is_repeat = table, np.zeros(len(table), bool)
        self.name_period = None if "period" in table else table.grid.period
        self._hashes: dict[int, np.ndarray] = {}

    @cached_property
    def when(self) -> pd.Series:
        when = when_of(self.table)  # a spreadsheet that saves it again drops the seconds
        return when.dt.floor("min").dt.as_unit("s") if time_kind(when) == "dates" else when

    @cached_property
    def occasions(self) -> np.ndarray:
        """Each row's time and tournament."""
        times = pd.util.hash_pandas_object(self.when, index=False).to_numpy()
        return times + self._column(self.table.roles["tournament"]) if "tournament" in self.table else times

    @cached_property
    def distinct_occasions(self) -> frozenset[int]:
        return frozenset(pd.unique(self.occasions).tolist())

    @cached_property
    def asides(self) -> dict[str, int]:
        """The columns without a role, by their headers."""
        used = self.table.roles.values()
        return {header_key(header): at for at, header in enumerate(self.table.headers) if header and at not in used}

    def extent(self) -> tuple[str, Any, float]:
        """How far the table reaches: its last period, and then the decks, games or rows that it counts."""
        last, size = self.when.max(), float(len(self.table))
        with suppress(InputError):  # which is raised when the table is read
            size = next((self.table.counts(role).sum() for role in _AMOUNTS if role in self.table), size)
        return time_kind(self.when), version_key(last) if isinstance(last, str) else 0 if pd.isna(last) else last, size

    def keys(self, other: "_Rows", with_asides: bool = False) -> np.ndarray:
        """Each row by the columns that the other table has too."""
        roles, keys = self.table.roles, self.occasions
        columns = [(roles[role], role) for role in sorted((roles.keys() & other.table.roles) - _TIMES)]
        columns += [(self.asides[header], "") for header in sorted(self.asides.keys() & other.asides) if with_asides]
        for at, role in columns:
            keys = keys * np.uint64(1_000_003) + self._column(at, role)
        return keys

    def _column(self, at: int, role: str = "") -> np.ndarray:
        if at not in self._hashes and role in _MEASURES - {"record"}:
            with suppress(InputError):
                numbers = self.table.counts(role) if role in _AMOUNTS else self.table.numbers(role)
                self._hashes[at] = pd.util.hash_array(numbers.to_numpy(float))
        if at not in self._hashes:
            column, results = self.table.cells[at].cat, OWN_RESULTS if role == "winner" else {}
            texts = [deck_key(str(results.get(text, text))) for text in map(id_of, column.categories.tolist())]
            self._hashes[at] = pd.util.hash_array(np.array(texts, object), categorize=False)[column.codes.to_numpy()]
        return self._hashes[at]


def _by_occasion(later: _Rows, earlier: _Rows, shared: Bools) -> pd.DataFrame:
    """For each occasion of both tables: its shared rows, and the rows of the table that has the fewer and the more."""
    rows = pd.Series(shared).groupby(earlier.occasions).agg(["sum", "size"])
    rows = rows.join(pd.Series(later.occasions).value_counts(), how="inner")
    sizes = rows[["size", "count"]]
    return pd.DataFrame({"shared": rows["sum"], "fewer": sizes.min(axis=1), "more": sizes.max(axis=1)})


def _shared_periods(later: _Rows, earlier: _Rows) -> Bools:
    """A summary's periods that a later one holds too, if any shows it to be a repeat and not of another event."""
    shared = np.isin(earlier.keys(later), later.keys(earlier))
    periods = _by_occasion(later, earlier, shared)
    is_comparable = "period" in earlier.table and _MEASURES & earlier.table.roles.keys() & later.table.roles.keys()
    if not is_comparable or not (periods["shared"] >= _NEARLY_ALL * periods["fewer"]).any():
        return np.zeros(len(shared), bool)
    return shared | np.isin(earlier.occasions, periods.index[periods["shared"] < periods["fewer"]])


def _shared_rows(later: _Rows, earlier: _Rows) -> Bools:
    """A log's rows that a later one holds too, if the two agree far better than separate logs could."""
    ours, theirs = np.isin(later.occasions, earlier.occasions), np.isin(earlier.occasions, later.occasions)
    is_named = all("period" in rows.table and "player" in rows.table for rows in (later, earlier))
    run = np.zeros(len(theirs), bool)
    for with_asides in (True, False):  # a column such as a row's number may differ between exports
        a, b = later.keys(earlier, with_asides), earlier.keys(later, with_asides)
        shared = np.asarray(pd.Series(b).groupby(b).cumcount() < pd.Series(b).map(pd.Series(a).value_counts()))
        if shared.sum() < (1 if is_named and with_asides else _ROWS_BY_DAY):
            continue
        # Where a log has many equal rows, another's are among them by chance, but not in the same numbers each day.
        days = _by_occasion(later, earlier, shared)
        are_distinct = all(len(pd.unique(keys)) >= _NEARLY_ALL * len(keys) for keys in (a[ours], b[theirs]))
        if days["shared"][are_distinct | (days["shared"] == days["more"])].sum() >= _NEARLY_ALL * days["fewer"].sum():
            # On a day with as many rows in both, one that differs has been corrected.
            corrected = days.index[(days["fewer"] == days["more"]) & (days["shared"] >= days["more"] / 2)]
            return shared | (np.isin(earlier.occasions, corrected) & ("period" in earlier.table))
        run[theirs] |= _shared_run(a[ours], b[theirs])
    return run


def _shared_run(a: np.ndarray, b: np.ndarray) -> Bools:
    """Which rows of `b` lie within `a`, or overlap either of its ends, in the same order or the reverse."""
    shared = np.zeros(len(b), bool)
    for step in (1, -1):
        if found := _run_within(b, a[::step]):
            shared[found] = True
        elif found := _run_within(a[::step], b):
            shared[: found.stop - found.start] = True
    return shared


def _run_within(rows: np.ndarray, following: np.ndarray) -> slice | None:
    """The part of `rows` with which `following` begins, if they then agree until one of them ends."""
    start = rows.tobytes().find(following[:_SOUGHT].tobytes()) // rows.itemsize
    run = rows[start : start + len(following)]
    is_found = start >= 0 and np.array_equal(run, following[: len(run)]) and len(pd.unique(run)) >= _ROWS_BY_DAY
    return slice(start, start + len(run)) if is_found and len(run) >= _ROWS_IN_ORDER else None
