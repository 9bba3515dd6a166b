"""The shares that a scenario starts from, and their error, by the state-space model."""

from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np
import pandas as pd

from deckflux.core.arrays import Floats
from deckflux.core.exposure import RECENT_DAYS
from deckflux.core.series import DailyPlay, MetaSeries, Period, is_unclassified
from deckflux.core.time_axis import day_numbers
from deckflux.io.cleaning.shares import DEFAULT_MIN_SHARE
from deckflux.sim.choice.behaviour import Behaviour
from deckflux.sim.state_space.drift import Drift
from deckflux.sim.state_space.kernel import XX
from deckflux.sim.state_space.tracking import Tracker

# The model reads this many days or, of a series without days, at least this many periods. More gains nothing.
_DAYS_READ, _PERIODS_READ = 182, 12
# Earlier periods add nothing to one that counts this many decks.
_LARGE_SAMPLE = 10_000
# After a ban, the decks that it hit are held to their play in so many of the latest days.
_DAYS_SINCE_BAN = 14


@dataclass(frozen=True, eq=False)
class StartShares:
    """Both series are by deck, of the classified decks in play, most played first."""

    shares: "pd.Series[float]"
    # Each share is as precise as that of a deck counted this often in independent draws; NaN if it is merely stated.
    counts: "pd.Series[float]"
    is_filtered: bool = False
    drift: Drift = field(default_factory=Drift.usual)

    @classmethod
    def of_period(cls, series: MetaSeries, period: Period) -> Self:
        """One period's own."""
        return cls._of_rows(series.shares[series.shares["period"] == period])

    @classmethod
    def since_last_event(cls, series: MetaSeries) -> Self:
        """The mean over those periods. A playtest may have finished with one deck weeks before it tried another."""
        rows = series.time.rows
        first = max((rows[event.period] for event in series.events if event.period in rows), default=0)
        return cls._of_rows(series.shares[series.shares["period"].isin(series.periods[first:])])

    @classmethod
    def _of_rows(cls, rows: pd.DataFrame) -> Self:
        rows = rows[(rows["share"] > 0) & ~rows["archetype"].map(is_unclassified).astype(bool)]
        shares = rows["share"].groupby(rows["archetype"].to_numpy(object), sort=False).sum() / rows["share"].sum()
        shares = shares.sort_values(ascending=False, kind="stable")
        return cls(shares, shares * (rows["count"].sum() or np.nan))

    @classmethod
    def even(cls, decks: list[str]) -> Self:
        """Those of a launch."""
        return cls(pd.Series(1 / len(decks), decks), pd.Series(np.nan, decks))

    @property
    def sample_size(self) -> float:
        """The number of independent decks that would measure the shares as well, in the sum of squared errors."""
        return float(1 / (self.shares**2 / self.counts).sum(min_count=1))

    def without(self, decks: set[str]) -> Self:
        kept = ~self.shares.index.isin(decks)
        return replace(self, shares=self.shares[kept] / self.shares[kept].sum(), counts=self.counts[kept])


def start_shares(known: MetaSeries, day: float) -> StartShares:
    """The shares as `day` begins, from a series that holds nothing later. Without days, those of its last period.

    The model takes the default behaviour, so that every behaviour is tried on the same start, and reads no matchups,
    which tell where shares are heading but not where they are.
    """
    last_period, time = StartShares.of_period(known, known.periods[-1]), known.time
    is_noisy = _has_noise_to_filter(known, last_period.sample_size)
    if last_period.shares.empty or not (is_noisy or len(known.periods) > 1):
        return last_period
    if known.has_days:
        known, since = _without_later_names(known), day - _DAYS_READ
    else:
        since = min(time.ends[-1] - _DAYS_READ, time.starts[-_PERIODS_READ:][0])
    # Play under earlier labels is not that of the same decks.
    relabels = (time.day_of(event) for event in known.events if event.kind == "relabel")
    since = max([since, *(each for each in relabels if each is not None)])
    tracker = Tracker(known, Behaviour(), since=since, reports_since=np.inf)
    if len(tracker.counts) < 2:
        return last_period
    if not known.has_days:  # stop in the middle of the last period, for which its counts stand
        tracker.ends, day = tracker.moments, tracker.moments[-1]
    belief = tracker.belief(day)
    drift = Drift.of(belief, tracker.play)
    if not (is_noisy and tracker.play.has_counts):
        return replace(last_period, drift=drift)
    shares = np.minimum(belief.shares, _ceilings(tracker, belief.shares))
    order = np.argsort(-shares, kind="stable")[: np.count_nonzero(shares > 0)]
    names = pd.Index(belief.decks)[order]
    counts = 1 / belief.mean(XX)[order]  # a count's relative variance is its inverse
    return StartShares(pd.Series(shares[order] / shares.sum(), names), pd.Series(counts, names), True, drift)


def _has_noise_to_filter(known: MetaSeries, last_sample: float) -> bool:
    """Not if the last period is all there is, is large, has no counts, or shares its games with the one before."""
    if known.overlapping or np.isnan(last_sample):
        return False
    if known.has_days:
        return len(known.periods) > 1 or bool(known.events) or known.end_day > known.time.ends[-1]
    return len(known.periods) > 1 and last_sample < _LARGE_SAMPLE


def _without_later_names(known: MetaSeries) -> MetaSeries:
    """Daily play names a rare deck from its first day if it grew large later, which nobody knew at the time.

    So this keeps the decks that the periods name, and those that the lists or the size of their play name since.
    """
    assert known.days is not None
    rows = known.days.decks
    if known.lists is not None:
        named_since = known.lists.entries["archetype"].unique()
    else:
        late = rows[day_numbers(rows["date"]) >= known.time.ends[-1]].groupby("archetype")["count"].sum()
        named_since = late.index[late >= DEFAULT_MIN_SHARE * late.sum()]
    return replace(known, days=DailyPlay(rows[rows["archetype"].isin([*known.archetypes, *named_since])]))


def _ceilings(tracker: Tracker, shares: Floats) -> Floats:
    """`[deck]`: the model never takes a share to 0, and lets one fall only as fast as the counts bear out.

    So a deck that has not been counted of late is gone. And the part of a deck that a recent ban hit has no more play
    than the deck has had since.
    """
    play, last = tracker.play, tracker.play.ends[-1]
    ceilings = np.where(play.counts[play.ends > last - RECENT_DAYS].any(axis=0), 1.0, 0.0)
    for ban in tracker.shocks:
        since = (play.ends > max(ban.day, last - _DAYS_SINCE_BAN)) & (play.sizes > 0)
        if ban.is_removal and ban.day > last - RECENT_DAYS and since.any():
            ceilings = np.minimum(ceilings, (1 - ban.hit) * shares + play.sample(since).shares)
    return ceilings
