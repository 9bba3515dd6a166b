"""The last third of a series, and synthetic metas measured as it is."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, NamedTuple

import numpy as np
import pandas as pd

from deckflux.analysis.comparison import total_variation
from deckflux.analysis.dynamics import SHARE_STATISTICS, Timeline, meta_statistics
from deckflux.analysis.information import Measure, Panel, entropy
from deckflux.core.arrays import Floats
from deckflux.core.errors import InputError
from deckflux.core.series import MetaSeries
from deckflux.core.words import counted
from deckflux.reports.numbers import span_in_words
from deckflux.reports.statistics import STATISTICS
from deckflux.studies.compare import scoring

# Eight to fit on, and four to judge by.
FEWEST_PERIODS = 12
COURSES = ("entropy", "ais", "explained", "top_share", "top_five_share", "turnover")
_MOSTLY = 0.6  # of the checks
# In bits. Across a wider band of mean entropy the effective number of decks doubles, and most metas would fit.
_WIDEST_BAND = 1.0
_JUDGED = (*SHARE_STATISTICS, "ais_mean", "explained_mean")


class Measured(NamedTuple):
    """One meta over the held-out periods."""

    statistics: dict[str, float]
    courses: Floats  # [period, one of COURSES]
    sample_size: float  # the median decks counted in a period; NaN without counts


class HeldOut:
    """A series cut in two. Periods without a classified deck count as gaps.

    Attributes:
        view: All the periods that have a classified deck.
        cut: How many of them are earlier.
        earlier: The series as it was known when the last of those ended.
        later: The rest of the view.
    """

    def __init__(self, series: MetaSeries, measure: Measure, prior_games: float | None = None) -> None:
        self.series, self.measure, self.panel = series, measure, Panel(series, prior_games)
        self._rows = np.flatnonzero(self.panel.played.any(axis=1))
        self.view = self.panel.select(self._rows)
        if (more := FEWEST_PERIODS - len(self._rows)) > 0:
            cause = f"judging a model takes {FEWEST_PERIODS} periods, and this series has {len(self._rows)}"
            span = f" ({span_in_words(more * series.time.step_days)})" if series.time.step_days else ""
            advice = f"add {counted(more, 'more period')}{span}, or cut raw dated data finer with --period-length"
            raise InputError(cause, series.name, code="too_few_periods", option="period_length", advice=advice)
        self.cut = len(self._rows) - len(self._rows) // 3
        self.earlier = series.through(self.view.periods[self.cut - 1])
        self.later = self.view.select(slice(self.cut, None))
        self.timeline = Timeline.of(self.later)

    @cached_property
    def courses(self) -> Floats:
        """`[period of view, one of COURSES]`: what was observed in both parts."""
        return _courses(self.view.shares, self.panel.ais(self.measure)[self._rows], Timeline.of(self.view))

    @cached_property
    def observed(self) -> Measured:
        return self._measured(self.later.shares, self.courses[self.cut :, 1], self.later.sample_sizes)

    @cached_property
    def judged(self) -> list[str]:
        """The statistics that the held-out periods have."""
        known = {key for key, value in self.observed.statistics.items() if not math.isnan(value)}
        return [key for key, each in STATISTICS.items() if key in known and (key in _JUDGED or each.topic == "events")]

    def measure_run(self, run: MetaSeries) -> Measured:
        """A synthetic meta that goes on from `earlier`, in the periods that were observed."""
        panel = Panel(run, self.panel.prior_games)
        rows = pd.Index(panel.periods).get_indexer(pd.Index(self.later.periods))
        # A tiny sample may leave a run without a period. It then repeats the one before.
        rows = np.maximum.accumulate(np.where((rows >= 0) & panel.played[rows].any(axis=1), rows, 0))
        return self._measured(panel.shares[rows], panel.ais(self.measure)[rows], panel.sample_sizes[rows])

    def _measured(self, shares: Floats, ais: Floats, sample_sizes: Floats) -> Measured:
        # A run has no past before its first period, so the series is given none either.
        lacking = (np.arange(len(ais)) < self.measure.history) | np.isnan(self.courses[self.cut :, 1])
        ais = np.where(lacking, np.nan, ais)
        statistics = meta_statistics(shares, self.timeline, ais)
        return Measured(statistics, _courses(shares, ais, self.timeline), float(pd.Series(sample_sizes).median()))


@dataclass(frozen=True, eq=False)
class Ensemble:
    """The runs of one model of the players, held against the last third."""

    name: str
    held_out: HeldOut
    runs: Sequence[Measured]

    @cached_property
    def checks(self) -> pd.DataFrame:
        """A row for each statistic: statistic, observed, low, median, high and inside."""
        observed, runs = self._values
        low, median, high = scoring.band(runs)
        columns = {"observed": observed, "low": low, "median": median, "high": high}
        return pd.DataFrame({"statistic": self.held_out.judged, **columns, "inside": scoring.is_inside(observed, runs)})

    @cached_property
    def misses(self) -> scoring.Misses:
        return scoring.misses(*self._in_units)

    @property
    def verdict(self) -> Literal["yes", "inconclusive", "partly", "no"]:
        """A faulted model is "partly" right if most checks are inside. One that is vague, or often off, is no "yes"."""
        mostly_inside = self.checks["inside"].mean() >= _MOSTLY
        if self.misses.is_faulted:
            return "partly" if mostly_inside else "no"
        return "yes" if mostly_inside and not self.is_vague else "inconclusive"

    @property
    def is_vague(self) -> bool:
        """Whether the band of mean entropy is too wide for a pass to mean much."""
        check = self.check("entropy_mean")
        return bool(check["high"] - check["low"] > _WIDEST_BAND)

    @property
    def faults(self) -> list[str]:
        """If the model is faulted, the worst statistic of each topic that has one outside its band, worst first.

        If few are outside, but some are far off, only those count: the others are what chance gives. A difference too
        small to notice counts only if there is no other.
        """
        misses, checks, keys = self.misses, self.checks, self.held_out.judged
        blamed = ~checks["inside"].to_numpy() & (misses.far | misses.too_many)
        noticeable = blamed & ((checks["median"] - checks["observed"]).abs() > [STATISTICS[k].unit / 2 for k in keys])
        by_topic: dict[str, str] = {}
        for row in np.argsort(-np.abs(misses.errors), kind="stable"):
            if (noticeable if noticeable.any() else blamed)[row]:
                by_topic.setdefault(STATISTICS[keys[row]].topic, keys[row])
        return list(by_topic.values())

    def check(self, statistic: str) -> "pd.Series[float]":
        return self.checks.set_index("statistic").T[statistic]

    @property
    def score(self) -> float:
        return float(scoring.score(*self._in_units))

    @property
    def typical_run(self) -> int:
        """The run whose statistics are nearest to the others'."""
        runs = self._in_units[1]
        return int(np.abs(runs - np.median(runs, axis=0)).sum(axis=1).argmin())

    def is_clearly_worse_than(self, rival: "Ensemble") -> bool:
        return scoring.is_clearly_worse(*self._in_units, rival._in_units[1])

    @cached_property
    def _values(self) -> tuple[Floats, Floats]:
        metas = self.held_out.observed, *self.runs
        values = np.array([[meta.statistics[key] for key in self.held_out.judged] for meta in metas])
        values = np.nan_to_num(values)  # a run with one deck left explains nothing
        return values[0], values[1:]

    @property
    def _in_units(self) -> tuple[Floats, Floats]:
        units = np.array([STATISTICS[key].unit for key in self.held_out.judged])
        # The chance variation of a count grows with the root of the periods; its unit is that of a dozen.
        units[self.held_out.judged.index("leader_changes")] *= math.sqrt(len(self.held_out.later.periods) / 12)
        return self._values[0] / units, self._values[1] / units


def _courses(shares: Floats, ais: Floats, timeline: Timeline) -> Floats:
    follows = timeline.follows
    turnover = np.where(follows, total_variation(shares, np.roll(shares, 1, axis=0)), np.nan)
    entropies, top_five, ais = entropy(shares), np.sort(shares, axis=1)[:, -5:], np.where(follows, ais, np.nan)
    explained = ais / np.where(entropies > 0, entropies, np.inf)
    return np.column_stack([entropies, ais, explained, top_five[:, -1], top_five.sum(axis=1), turnover])
