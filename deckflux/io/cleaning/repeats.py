"""Rows that several files share, as a log and its later export do, count once. Repeats within one file stay."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd

from deckflux.core.arrays import Bools
from deckflux.core.names import deck_key
from deckflux.core.notes import Note
from deckflux.core.period_labels import version_key
from deckflux.io.files import short_names
from deckflux.io.readers.common.account import left_out
from deckflux.io.readers.common.columns import id_of, when_of
from deckflux.io.readers.common.reader import ENTRIES, MATCHES, MATCHUPS, PAIRINGS, SHARES, Part
from deckflux.io.tables import Table, header_key

_TIME_ROLES = frozenset({"period", "year", "month"})
_NEARLY_ALL = 0.8
_ENOUGH_ROWS = 5  # fewer may agree by chance, unless they name their players
_RUN = 12  # rows that are sought in the other file, in their order


def without_shared_rows(parts: Sequence[Part[Any]], notes: list[Note]) -> list[Part[Any]]:
    """The parts, with each row that two tables of one kind share left in only one of them."""
    kept = list(parts)
    for kind in (MATCHES, ENTRIES, PAIRINGS, SHARES, MATCHUPS):
        places = [at for at, part in enumerate(parts) if part.kind is kind and len(part.item) and "id" not in part.item]
        if len(places) < 2:
            continue
        files = {at: _Rows(parts[at].item, np.zeros(len(parts[at].item), bool)) for at in places}
        for one, other in combinations(files.values(), 2):
            if one.label == other.label and not one.occasion_set.isdisjoint(other.occasion_set):
                (_mark_periods if kind in (SHARES, MATCHUPS) else _mark_rows)(one, other)
        marked = {at: rows for at, rows in files.items() if rows.is_repeat.any()}
        for at, rows in marked.items():
            kept[at] = replace(parts[at], item=rows.table.rows(~rows.is_repeat))
        count, names = sum(rows.is_repeat.sum() for rows in marked.values()), [parts[at].file for at in marked]
        notes += left_out("repeated_rows", count, "row", f"of {short_names(names)} that another file holds too")
    return [
        part for part, before in zip(kept, parts, strict=True) if part is before or len(part.item)
    ]  # a file of nothing but repeats goes


@dataclass(eq=False)
class _Rows:
    """A table's rows as numbers that are equal where the rows say the same."""

    table: Table
    is_repeat: Bools

    @cached_property
    def label(self) -> str | None:
        """The period in the name of an undated table."""
        return None if "period" in self.table else self.table.grid.period

    @cached_property
    def when(self) -> pd.Series:
        when = when_of(self.table)
        return when.dt.floor("min").dt.as_unit("s") if when.dtype.kind == "M" else when  # spreadsheets drop seconds

    @cached_property
    def occasions(self) -> np.ndarray:
        """Each row's time and tournament."""
        times = pd.util.hash_pandas_object(self.when, index=False).to_numpy()
        return times + self._hashes(self.table.roles["tournament"]) if "tournament" in self.table else times

    @cached_property
    def occasion_set(self) -> frozenset[int]:
        return frozenset(pd.unique(self.occasions).tolist())

    @cached_property
    def asides(self) -> dict[str, int]:
        """The columns without a role, by their headers."""
        used = self.table.roles.values()
        return {header_key(header): at for at, header in enumerate(self.table.headers) if header and at not in used}

    def keys(self, other: "_Rows", with_asides: bool) -> np.ndarray:
        """Each row by the columns that the other table has too."""
        columns = [self.table.roles[role] for role in sorted(self.table.roles.keys() & other.table.roles)]
        columns = [at for at in columns if at not in map(self.table.roles.get, _TIME_ROLES)]
        columns += [self.asides[header] for header in sorted(self.asides.keys() & other.asides) if with_asides]
        keys = self.occasions
        for at in columns:
            keys = keys * np.uint64(1_000_003) + self._hashes(at)
        return keys

    def _hashes(self, at: int) -> np.ndarray:
        column = self.table.cells[at].cat
        texts = np.array([deck_key(id_of(text)) for text in column.categories.tolist()], object)
        return np.asarray(pd.util.hash_array(texts, categorize=False)[column.codes.to_numpy()])


def _mark_rows(one: _Rows, other: _Rows) -> None:
    """Mark the rows of `other` that `one` holds, if the two agree far better than separate logs could."""
    ours, theirs = np.isin(one.occasions, other.occasions), np.isin(other.occasions, one.occasions)
    sizes = pd.concat(
        [pd.Series(one.occasions[ours]).value_counts(), pd.Series(other.occasions[theirs]).value_counts()], axis=1
    )
    most = sizes.min(axis=1).sum()
    is_named = all("period" in rows.table and "player" in rows.table for rows in (one, other))
    for with_asides in (True, False):  # a column such as a row's number may differ between exports
        a, b = one.keys(other, with_asides)[ours], other.keys(one, with_asides)[theirs]
        shared = _among(b, a)
        if shared.sum() < (1 if is_named and with_asides else _ENOUGH_ROWS):
            continue
        # Where a file has many equal rows, another's are among them by chance, but not in the same numbers each day.
        are_distinct = all(len(pd.unique(keys)) >= _NEARLY_ALL * len(keys) for keys in (a, b))
        by_day = pd.Series(shared).groupby(other.occasions[theirs]).sum().reindex(sizes.index)
        agreeing = by_day.sum() if are_distinct else by_day[by_day == sizes.max(axis=1)].sum()
        if agreeing < _NEARLY_ALL * most:
            shared = _shared_run(a, b)
        if shared.any():
            other.is_repeat[np.flatnonzero(theirs)[shared]] = True
            return


def _among(keys: np.ndarray, others: np.ndarray) -> Bools:
    """Which keys the others hold, each as many times as they hold it."""
    rows = pd.Series(keys)
    return np.asarray(rows.groupby(keys).cumcount() < rows.map(pd.Series(others).value_counts()))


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
    start = rows.tobytes().find(following[:_RUN].tobytes()) // rows.itemsize
    run = rows[start : start + len(following)]
    is_found = start >= 0 and np.array_equal(run, following[: len(run)]) and len(set(run[:1000].tolist())) >= 3
    return slice(start, start + len(run)) if is_found and len(run) >= _ENOUGH_ROWS else None


def _mark_periods(one: _Rows, other: _Rows) -> None:
    """Take each common period of two summaries from the later one, if any period shows that it repeats the earlier.

    Without such a period, they are of different events. Undated summaries are refused later.
    """
    if "period" not in one.table or "period" not in other.table or one.when.dtype.kind != other.when.dtype.kind:
        return
    sums = [pd.Series(a.keys(b, False)).groupby(a.occasions).sum() for a, b in ((one, other), (other, one))]
    if not set(sums[0].items()) & set(sums[1].items()):
        return
    earlier, later = sorted((other, one), key=_extent)
    earlier.is_repeat |= np.isin(earlier.occasions, later.occasions)


def _extent(rows: _Rows) -> tuple[Any, float]:
    """How far a summary reaches: its last period, and then the decks or games that it counts."""
    last, table = rows.when.max(), rows.table
    size = next((table.counts(role).sum() for role in ("count", "games", "wins") if role in table), len(table))
    return version_key(last) if isinstance(last, str) else last, size
