"""A series as arrays of periods by decks: the one form that measures, fits and backtests read."""

import copy
from collections.abc import Iterable, Sequence

import numpy as np
import pandas as pd

from deckflux.core.arrays import Bools, Floats, Ints, padded
from deckflux.core.period_labels import is_date, steps_from_first
from deckflux.core.series import MetaSeries, Period, SeriesEvent, is_unclassified


class MetaView:
    """The classified decks that were played, most played first, in every period. It keeps no table of the series.

    `shares[period, deck]` sums to 1, or to 0 in a period without a classified deck. `sample_sizes[period]` is the
    number of decks counted, and NaN where only shares were given. `steps[period]` counts the series' own steps from its
    first period, so it jumps at a gap.
    """

    def __init__(self, series: MetaSeries) -> None:
        played = series.shares[series.shares["share"] > 0]
        seen = set(played["archetype"].unique())
        names = [name for name in series.archetypes if name in seen and not is_unclassified(name)]
        self.periods: tuple[Period, ...] = series.periods
        self.steps: Ints = steps_from_first(self.periods)
        self.archetypes = pd.Index(names, name="archetype")
        self.classes = dict(series.classes)
        self.events = tuple(event for event in series.events if event.period in series.periods)
        self.period_days = series.period_days

        played = played[played["archetype"].isin(names)]
        rows, decks = self.positions(played)
        given, counts, size = played["share"].to_numpy(float), played["count"].to_numpy(float), len(self.periods)
        self.shares: Floats = np.zeros((size, len(names)))
        np.add.at(self.shares, (rows, decks), given / np.bincount(rows, given)[rows])
        self.played: Bools = self.shares > 0
        totals = np.bincount(rows, np.nan_to_num(counts), size)
        self.sample_sizes: Floats = np.where(np.bincount(rows, ~np.isnan(counts), size) > 0, totals, np.nan)

    @property
    def rows(self) -> range:
        return range(len(self.periods))

    @property
    def counts(self) -> Floats:
        """`[period, deck]`: how often each deck was counted; NaN where only shares were given."""
        return self.shares * self.sample_sizes[:, None]

    @property
    def weeks(self) -> Floats:
        """`[period]`: when it begins, in weeks from the first. Periods of unknown length count as weeks."""
        if not is_date(self.periods[0]):
            return np.asarray((self.steps - self.steps[0]) * (self.period_days or 7) / 7)
        starts = pd.to_datetime(list(map(str, self.periods)), format="ISO8601")
        return np.asarray((starts - starts[0]) / pd.Timedelta(weeks=1), float)

    @property
    def after_gap(self) -> Bools:
        """`[period]`: whether periods are missing between it and the one before it here."""
        return np.diff(self.steps, prepend=self.steps[:1]) > 1

    def apart(self, steps: int) -> tuple[Ints, Ints]:
        """The rows of the earlier and of the later period in every pair that lies this many steps apart."""
        earlier = np.flatnonzero(np.isin(self.steps + steps, self.steps))
        return earlier, np.searchsorted(self.steps, self.steps[earlier] + steps)

    def classes_of(self, archetypes: Iterable[str]) -> list[str]:
        return [self.classes.get(name, "") for name in archetypes]

    def positions(self, table: pd.DataFrame) -> tuple[Ints, Ints]:
        """The period and deck of each row of a table with the columns period and archetype; -1 for one not here."""
        rows = pd.Index(self.periods).get_indexer(pd.Index(table["period"]))
        return rows, self.archetypes.get_indexer(pd.Index(table["archetype"]))

    def periods_of(self, events: Iterable[SeriesEvent]) -> Bools:
        """`[period]`: whether one of these events falls in it."""
        return np.asarray(pd.Index(self.periods).isin([event.period for event in events]))

    def select(self, rows: Ints | slice = slice(None), archetypes: Sequence[str] | None = None) -> "MetaView":
        """Some periods and decks, with nothing of the others. Shares are not rescaled, and an unknown deck has none."""
        part = copy.copy(self)
        part.periods = tuple(self.periods[row] for row in np.arange(len(self.periods))[rows])
        part.events = tuple(event for event in self.events if event.period in part.periods)
        part.shares, part.sample_sizes = self.shares[rows].copy(), self.sample_sizes[rows]
        part.steps = self.steps[rows]
        if archetypes is not None:
            part.archetypes = pd.Index(archetypes, name="archetype")
            columns = self.archetypes.get_indexer(part.archetypes)
            part.shares = np.ascontiguousarray(padded(part.shares, len(self.archetypes) + 1)[:, columns])
        part.played = part.shares > 0
        return part

    def without_empty_periods(self) -> "MetaView":
        return self.select(np.flatnonzero(self.played.any(axis=1)))
