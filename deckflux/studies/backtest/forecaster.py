"""Forecasts of whole periods by the state-space model, as `forecast` and `backtest` both make them.

A forecast from a period, its *origin*, uses that period and earlier ones alone. Its *horizon* counts periods. Only the
calendar reaches past the origin: the dates of coming events are known, though not whom they hit.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
import pandas as pd
from scipy.special import betaincinv, ndtri

from deckflux.analysis.view import MetaView
from deckflux.core.arrays import Bools, Floats, normalise
from deckflux.core.events import SeriesEvent
from deckflux.core.intervals import HIGH, LOW
from deckflux.core.series import MetaSeries
from deckflux.core.time_axis import TimeAxis
from deckflux.core.words import counted
from deckflux.reports.numbers import span_in_words
from deckflux.sim.state_space.belief import Belief, Outlook
from deckflux.sim.state_space.shocks import Shock
from deckflux.sim.state_space.tracking import Report, Tracker

LONGEST_HORIZON = 52
# Intervals are learned from, and scored on, decks whose forecast is above this share.
NOTABLE_SHARE = 0.01
# They learn from the errors at their own horizon, up to this one, over a span of this many such horizons.
_LONGEST_LAG, _LEARNING_SPANS = 4, 4
# A short series has few errors, so standard normal ones are added.
_PRIOR_ERRORS = ndtri((np.arange(40) + 0.5) / 40)
# New decks' share after a release is beta-distributed. This is its prior mean, worth one release, and its a + b.
_PRIOR_NEW_SHARE, _NEW_SHARE_CONCENTRATION = 0.25, 5.0


class Window(NamedTuple):
    """The days from `first` up to `end`. For a snapshot both are the moment it was taken."""

    first: float
    end: float


@dataclass(frozen=True)
class Change:
    """The events of one day."""

    day: float
    events: tuple[SeriesEvent, ...]

    @property
    def is_release(self) -> bool:
        return any(event.is_release for event in self.events)

    @property
    def brings_decks(self) -> bool:
        return any(event.group == "expansion" for event in self.events)

    def seen_in(self, window: Window) -> float:
        """The fraction of the window that comes after the change."""
        first, end = window
        return 1.0 if self.day <= first else 0.0 if self.day >= end else (end - self.day) / (end - first)

    def unseen(self, origin: Window, target: Window) -> float:
        """The fraction of its effect that the target shows, and the origin does not."""
        return self.seen_in(target) - self.seen_in(origin)


@dataclass(frozen=True, eq=False)
class Projection:
    """One forecast. Arrays are `[deck]`, in the tracker's order."""

    outlook: Outlook  # of the decks that are known at the origin
    size: float  # the sample that it expects: the origin's decks, and the rows that they came in
    rows: int
    new_decks: Floats  # share, low and high of those that coming releases bring, for which `outlook` leaves no room

    @property
    def shares(self) -> Floats:
        return self.outlook.shares

    @cached_property
    def expected(self) -> Floats:
        """What new decks leave of the shares."""
        return self.shares * float(1 - self.new_decks[0])

    @cached_property
    def errors(self) -> Floats:
        """The standard errors of the shares in that sample."""
        return np.asarray(np.sqrt(self.outlook.variance + self.outlook.sampling_variance(self.size, self.rows)))

    def moved_to(self, shares: Floats) -> Self:
        """The same with other shares, each of which keeps its relative variance."""
        variance = self.outlook.variance * (shares / np.maximum(self.shares, 1e-300)) ** 2
        return replace(self, outlook=replace(self.outlook, shares=shares, variance=variance))

    def bounds(self, quantiles: Floats) -> tuple[Floats, Floats]:
        """The 80% interval, given these two quantiles of an error, in standard errors."""
        low, high = np.clip(self.expected + quantiles[:, None] * self.errors, 0, 1)
        return np.minimum(low, self.expected), np.maximum(high, self.shares)


class Forecaster:
    """What the model believed at the end of each period, and what it made of later ones.

    Origins and targets are rows of `view`, in which no period is empty.

    Attributes:
        observed: `[period, deck]`: the shares, with the decks in the tracker's order.
        known: `[period, deck]`: whether the deck had been played by then.
        changes: The whole calendar, but for relabels, which change nothing in the game and are not announced.
    """

    def __init__(self, tracker: Tracker, view: MetaView) -> None:
        self.tracker, self.view, self.decks = tracker, view, pd.Index(tracker.decks, name="archetype")
        self.step_days = view.time.step_days or 7.0  # a week, if the series does not say
        time = tracker.series.time
        rows = [time.rows[period] for period in view.periods]
        ends = tracker.period_ends[rows]
        self.windows = list(map(Window, ends if time.are_snapshots else time.starts[rows], ends))
        self.observed = view.select(archetypes=tracker.decks).shares
        self.known: Bools = np.logical_or.accumulate(self.observed > 0)
        self.changes = _changes(tracker.series)
        sizes = [tracker.counts[tracker.rows_of(row)].sum(axis=1) for row in rows]
        self._samples = [(max(each.sum(), 1.0), max(int(np.count_nonzero(each)), 1)) for each in sizes]
        self._projections: dict[tuple[int, int], Projection] = {}

    @cached_property
    def beliefs(self) -> list[Belief]:
        """At the end of each period, and one more where the data ends."""
        ends = [window.end for window in self.windows]
        return [belief.likely() for belief in self.tracker.beliefs([*ends, max(ends[-1], self.tracker.ends[-1])])]

    def report(self, origin: int) -> Report | None:
        """The matchups among the origin's leading decks."""
        return self.tracker.report(self.tracker.series.time.rows[self.view.periods[origin]])

    def target(self, origin: int, horizon: int) -> int | None:
        """The row of the period `horizon` steps after the origin; None if it is missing or still to come."""
        steps = self.view.time.steps
        row = int(np.searchsorted(steps, steps[origin] + horizon))
        return row if row in self.view.rows and steps[row] == steps[origin] + horizon else None

    def window(self, origin: int, horizon: int) -> Window:
        """The days of that period, whether the series has it or not."""
        if (target := self.target(origin, horizon)) is not None:
            return self.windows[target]
        time, (first, end) = self.view.time, self.windows[-1]
        ahead = int(time.steps[origin] + horizon - time.steps[-1])
        if time.is_monthly:
            return Window(*(first + (time.start_after(ahead + n) - time.start_after(0)).days for n in (0, 1)))
        return Window(first + ahead * self.step_days, end + ahead * self.step_days)

    def project(self, origin: int, window: Window, belief: Belief | None = None) -> Projection:
        """Forecast a window from the origin's belief or, with all the decks that it knows, from a later `belief`."""
        shocks = [Shock(change.day, change.is_release) for change in self.changes]
        start = belief or self.beliefs[origin]
        coming = [change for change in self.changes if change.brings_decks and change.day >= start.day]
        new_decks = self._new_decks(origin, sum(change.seen_in(window) for change in coming))
        projection = Projection(start.outlook(*window, shocks), *self._samples[origin], new_decks)
        # A log's days name each deck that ever grew large. That a small one would do so was not known at the origin.
        return projection if belief else projection.moved_to(normalise(projection.shares * self.known[origin]))

    def ahead(self, origin: int, horizon: int) -> Projection:
        """The forecast of the period `horizon` steps after the origin."""
        if (origin, horizon) not in self._projections:
            self._projections[origin, horizon] = self.project(origin, self.window(origin, horizon))
        return self._projections[origin, horizon]

    def error_quantiles(self, origin: int, horizon: int) -> Floats:
        """The two that bound an 80% interval, in standard errors, by the forecasts tested before the origin."""
        lag, errors = min(horizon, _LONGEST_LAG), [_PRIOR_ERRORS]
        earlier, later = self.view.time.apart(lag)
        tested = np.column_stack([earlier, later])[(earlier > 0) & (later <= origin)]
        for row, target in tested[-_LEARNING_SPANS * lag :]:
            projection = self.ahead(int(row), lag)
            notable = (projection.shares > NOTABLE_SHARE) & (projection.errors > 0)
            errors.append((self.observed[target] - projection.expected)[notable] / projection.errors[notable])
        return np.quantile(np.concatenate(errors), [LOW, HIGH])

    def _new_decks(self, origin: int, releases: float) -> Floats:
        """Their share after this many releases, and its interval, by that in the period after each earlier one."""
        if not releases:
            return np.zeros(3)
        shares = [_PRIOR_NEW_SHARE]
        for change in (change for change in self.changes if change.brings_decks):
            seen = np.array([change.seen_in(window) for window in self.windows[: origin + 1]])
            if seen[0] == 0 and seen[-1] == 1:
                before, after = np.flatnonzero(seen == 0)[-1], np.flatnonzero(seen == 1)[0]
                shares.append(self.observed[after, ~self.known[before]].sum())
        usual = float(np.mean(shares))
        ends = betaincinv(_NEW_SHARE_CONCENTRATION * usual, _NEW_SHARE_CONCENTRATION * (1 - usual), [LOW, HIGH])
        return np.asarray(1 - (1 - np.array([usual, *ends])) ** releases)


def length_in_words(time: TimeAxis, steps: int) -> str:
    """How long this many periods are."""
    if time.is_monthly:
        return counted(steps, "month")
    if not time.step_days:
        return counted(steps, "period")
    length = span_in_words(steps * time.step_days)
    return f"about {length}" if time.is_irregular else length


def _changes(series: MetaSeries) -> tuple[Change, ...]:
    by_day: dict[float, list[SeriesEvent]] = {}
    for event in series.events:
        if event.group != "relabel" and (day := series.time.announced_day_of(event)) is not None:
            by_day.setdefault(day, []).append(event)
    return tuple(Change(day, tuple(by_day[day])) for day in sorted(by_day))
