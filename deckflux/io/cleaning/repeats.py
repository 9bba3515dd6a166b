"""Rows that several files share, as a log and its later export do, count once. Repeats within one file stay."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd

from deckflux.core.arrays import Bools, Ints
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
            elif len(np.intersect1d(earlier.tally[0], later.tally[0], assume_unique=True)):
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
    def tally(self) -> tuple[np.ndarray, Ints, Ints]:
        """The distinct occasions, each row's place among them, and the rows of each."""
        return np.unique(self.occasions, return_inverse=True, return_counts=True)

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


class _Overlap:
    """The rows of an earlier table that a later one holds too, and their counts on each occasion that both have."""

    def __init__(self, later: _Rows, earlier: _Rows, with_asides: bool) -> None:
        _, ours, theirs = np.intersect1d(later.tally[0], earlier.tally[0], assume_unique=True, return_indices=True)
        self._places, self._common = earlier.tally[1], theirs
        a, b = later.keys(earlier, with_asides), earlier.keys(later, with_asides)
        self.rows, self.in_common = _among(b, a), self.on(np.ones(len(theirs), bool))
        self.keys = a[np.isin(later.tally[1], ours)], b[self.in_common]
        self.shared = np.bincount(self._places, self.rows)[theirs]
        self.fewer, self.more = np.sort([later.tally[2][ours], earlier.tally[2][theirs]], axis=0)

    def on(self, occasions: Bools) -> Bools:
        """The earlier table's rows on these of the common occasions."""
        return np.isin(self._places, self._common[occasions])


def _among(keys: np.ndarray, others: np.ndarray) -> Bools:
    """Which keys the others hold, each as many times as they hold it."""
    order, others, found = np.argsort(keys, kind="stable"), np.sort(others), np.zeros(len(keys), bool)
    keys = keys[order]
    held = others.searchsorted(keys, "right") - others.searchsorted(keys)
    found[order] = np.arange(len(keys)) - keys.searchsorted(keys) < held
    return found


def _shared_periods(later: _Rows, earlier: _Rows) -> Bools:
    """A summary's periods that a later one holds too, if any shows it to be a repeat and not of another event."""
    found = _Overlap(later, earlier, with_asides=False)
    is_comparable = "period" in earlier.table and _MEASURES & earlier.table.roles.keys() & later.table.roles.keys()
    if not is_comparable or not (found.shared >= _NEARLY_ALL * found.fewer).any():
        return np.zeros_like(found.rows)
    return found.rows | found.on(found.shared < found.fewer)


def _shared_rows(later: _Rows, earlier: _Rows) -> Bools:
    """A log's rows that a later one holds too, if the two agree far better than separate logs could."""
    is_dated, run = "period" in earlier.table, np.zeros(len(earlier.table), bool)
    is_named = is_dated and "player" in later.table and "player" in earlier.table
    for with_asides in (True, False):  # a column such as a row's number may differ between exports
        found = _Overlap(later, earlier, with_asides)
        if found.shared.sum() < (1 if is_named and with_asides else _ROWS_BY_DAY):
            continue
        # Where a log has many equal rows, another's are among them by chance, but not in the same numbers each day.
        are_distinct = all(len(pd.unique(keys)) >= _NEARLY_ALL * len(keys) for keys in found.keys)
        if found.shared[are_distinct | (found.shared == found.more)].sum() >= _NEARLY_ALL * found.fewer.sum():
            # On a day with as many rows in both, one that differs has been corrected.
            return found.rows | found.on((found.fewer == found.more) & (found.shared >= found.more / 2) & is_dated)
        run[found.in_common] |= _shared_run(*found.keys)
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
