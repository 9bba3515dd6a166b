"""A series as arrays of periods by decks: the one form that measures, fits and backtests read."""

import copy
from collections.abc import Iterable, Sequence

import numpy as np
import pandas as pd

from deckflux.core.arrays import Bools, Floats, Ints, padded
from deckflux.core.errors import InputError
from deckflux.core.series import MetaSeries, Period, SeriesEvent, is_unclassified

MOST_DECKS_DRAWN = 60  # as the rows of a heat map


class MetaView:
    """The classified decks that were played, most played first, in every period. It keeps no reference to the series.

    Attributes:
        time: The series' time axis, or the part of it that was selected.
        shares: `[period, deck]`; a row sums to 1, or to 0 in a period without a classified deck.
        played: `[period, deck]`: whether its share is above 0.
        sample_sizes: `[period]`: the decks counted; NaN where only shares were given.
        events: The events that fall in these periods.
    """

    def __init__(self, series: MetaSeries) -> None:
        played = series.shares[series.shares["share"] > 0]
        seen = set(played["archetype"].unique())
        names = [name for name in series.archetypes if name in seen and not is_unclassified(name)]
        self.name, self.time = series.name, series.time
        self.archetypes = pd.Index(names, name="archetype")
        self.classes = dict(series.classes)
        self.events = tuple(event for event in series.events if event.period in self.time.rows)

        played = played[played["archetype"].isin(names)]
        rows, decks = self.positions(played)
        given, counts, size = played["share"].to_numpy(float), played["count"].to_numpy(float), len(self.periods)
        self.shares: Floats = np.zeros((size, len(names)))
        np.add.at(self.shares, (rows, decks), given / np.bincount(rows, given)[rows])
        self.played: Bools = self.shares > 0
        totals = np.bincount(rows, np.nan_to_num(counts), size)
        self.sample_sizes: Floats = np.where(np.bincount(rows, ~np.isnan(counts), size) > 0, totals, np.nan)

    @property
    def periods(self) -> tuple[Period, ...]:
        return self.time.periods

    @property
    def rows(self) -> range:
        return range(len(self.periods))

    @property
    def counts(self) -> Floats:
        """`[period, deck]`: how often each deck was counted; NaN where only shares were given."""
        return self.shares * self.sample_sizes[:, None]

    def classes_of(self, archetypes: Iterable[str]) -> list[str]:
        return [self.classes.get(name, "") for name in archetypes]

    def positions(self, table: pd.DataFrame) -> tuple[Ints, Ints]:
        """The period and deck of each row of a table with the columns period and archetype; -1 for one not here."""
        rows = pd.Index(self.periods).get_indexer(pd.Index(table["period"]))
        return rows, self.archetypes.get_indexer(pd.Index(table["archetype"]))

    def periods_of(self, events: Iterable[SeriesEvent]) -> Bools:
        """`[period]`: whether one of these events falls in it."""
        return np.asarray(pd.Index(self.periods).isin([event.period for event in events]))

    def relabelled(self, rows: Ints) -> Bools:
        """For each of these rising rows: whether a source changed its names since the one before it."""
        renamed = np.zeros(len(self.periods) + 1, bool)
        for event in self.events:
            if event.group == "relabel":
                row = self.time.rows[event.period]
                # A period that the change falls inside holds both sets of names, so the next one differs again.
                renamed[row : row + 1 + self._may_follow_start(event)] = True
        so_far = np.append(0, np.cumsum(renamed))
        return np.asarray(np.diff(so_far[rows + 1], prepend=so_far[rows[0]]) > 0)

    def _may_follow_start(self, event: SeriesEvent) -> bool:
        """Only an event's day is known, so it may follow a period that begins at some hour of that day."""
        if event.date is None or (day := self.time.day_of(event)) is None or not self.time.is_dated:
            return False
        start = self.time.starts[self.time.rows[event.period]]
        return bool(day > start or (day == start and "T" in str(event.period)))

    def select(self, rows: Ints | slice = slice(None), archetypes: Sequence[str] | None = None) -> "MetaView":
        """Some periods and decks, with nothing of the others. Shares are not rescaled, and an unknown deck has none."""
        part = copy.copy(self)
        part.time = self.time.select(rows)
        part.events = tuple(event for event in self.events if event.period in part.time.rows)
        part.shares, part.sample_sizes = self.shares[rows].copy(), self.sample_sizes[rows]
        if archetypes is not None:
            part.archetypes = pd.Index(archetypes, name="archetype")
            columns = self.archetypes.get_indexer(part.archetypes)
            part.shares = np.ascontiguousarray(padded(part.shares, len(self.archetypes) + 1)[:, columns])
        part.played = part.shares > 0
        return part

    def for_learning(self, fewest: int, study: str) -> "MetaView":
        """`without_empty_periods`, of which the `study`, such as "a forecast", needs so many."""
        view = self.without_empty_periods()
        if (count := len(view.periods)) < fewest:
            cause = f"{study} needs at least {fewest} periods with classified decks, and this series has {count}"
            advice = "give more data with a date or period column, or cut dated data finer with --period-length"
            raise InputError(cause, self.name, code="too_few_periods", option="period_length", advice=advice)
        return view

    def without_empty_periods(self) -> "MetaView":
        return self.select(np.flatnonzero(self.played.any(axis=1)))
