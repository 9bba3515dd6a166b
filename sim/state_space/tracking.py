"""Follow a series with the model: its counts by day or by period, its events, and each period's matchups."""

import copy
import itertools
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from deckflux.core.arrays import Bools, Floats
from deckflux.core.kernels import same_class
from deckflux.core.play_table import PlayTable, known_from, play_table
from deckflux.core.played_lists import played_overlap
from deckflux.core.series import MetaSeries
from deckflux.sim.choice.behaviour import Behaviour
from deckflux.sim.choice.rule import log_pull, reconsider_chances
from deckflux.sim.choice.terms import MetaReport
from deckflux.sim.state_space import kernel
from deckflux.sim.state_space.belief import Belief
from deckflux.sim.state_space.kernel import DRIFT, FADE, FASHION, MM, RATE, SHARE, XM, XX, Constants, Pull, step_scale
from deckflux.sim.state_space.shocks import Shock, shock_of

# The choice rule's kernels are among this many decks. The long tail has too few games to say where it is going.
LEADING_DECKS = 60
# Shares that come without counts are taken as a sample this large. The filters learn how noisy they really are.
UNCOUNTED_SAMPLE = 1e6

# The usual filters are each of some kinds of meta at each volatility, which scales all of its turnover.
_VOLATILITY_STEP, _VOLATILITY_POWERS, _VOLATILITY_SPREAD = 1.8, (-3, -2, -1, 0, 1), 1.2
_KINDS = (  # the dispersion and the largest sample; and factors on the rate, the drift and the fashion
    (1.1, 1e6, 1, 1, 1),
    (2.5, 2e4, 1, 1, 1),  # its samples are noisier,
    (4.0, 2e3, 1, 1, 1),  # or much noisier
    (1.1, 1e6, 1, 2, 0.15),  # its moves go on
    (1.1, 1e6, 0.1, 1, 1),  # they neither go on nor pass
)
# Real shares move less far than the rule says, so it predicts them best at these parts of its rate and of its field.
_TRUSTED_RATE, _TRUSTED_FIELD = 0.25, 0.5

_MONTH, _RECENT_DAYS = 28, 56


class Filters(NamedTuple):
    parameters: Floats  # [filter, parameter], in the order of `kernel.RATE` and the rest
    log_prior: Floats  # [filter]


class Report(NamedTuple):
    """One period's leading decks, which are `pull.decks`. Arrays are in that order."""

    meta: MetaReport
    pull: Pull
    errors: Floats  # the standard error of each one's win rate against the field
    games: Floats  # behind that win rate


def parameters_of(behaviour: Behaviour, dispersion: float, largest_sample: float) -> Floats:
    weekly = min(float(reconsider_chances(behaviour.reconsider, behaviour.loss_factor, 7).mean()), 0.999)
    turnover = behaviour.fade, behaviour.drift, behaviour.fashion, behaviour.upheaval
    return np.array([-math.log1p(-weekly), behaviour.field_strength, *turnover, dispersion, largest_sample])


def usual_filters(behaviour: Behaviour) -> Filters:
    """A grid about the behaviour's turnover or, if its meta stands still, about the usual one. The rule is damped."""
    centre = behaviour.moving()
    rows, log_prior = [], []
    for power, (dispersion, largest_sample, *factors) in itertools.product(_VOLATILITY_POWERS, _KINDS):
        row = parameters_of(centre, dispersion, largest_sample)
        row[[RATE, DRIFT, FASHION]] *= factors
        row[[RATE, kernel.FIELD_STRENGTH]] *= _TRUSTED_RATE, _TRUSTED_FIELD
        row[[FADE, DRIFT, FASHION, kernel.UPHEAVAL]] *= _VOLATILITY_STEP**power
        row[FADE] = min(row[FADE], 1.0)
        rows.append(row)
        log_prior.append(-((power / _VOLATILITY_SPREAD) ** 2) / 2)
    return Filters(np.array(rows), np.array(log_prior))


class Tracker:
    """A series as the model reads it. Reading is the slow part, so one tracker serves any number of passes.

    Args:
        series: The data.
        behaviour: The players, whose choice rule is the prediction step.
        since: The first day to read. A belief depends little on what came a year before it.
        reports_since: Matchups are read from the periods that end after this day; each costs an estimate.
    """

    def __init__(
        self, series: MetaSeries, behaviour: Behaviour, since: float = -np.inf, reports_since: float = -np.inf
    ) -> None:
        play = play_table(series, with_top_cuts=True)
        self.series, self.behaviour = series, behaviour
        self.play = play = play.only(play.ends > min(since, play.starts[-1]))
        self.decks = play.decks
        self.counts = play.counts if play.has_counts else play.counts * UNCOUNTED_SAMPLE
        # A row stands for its middle, and a snapshot for the moment it was taken.
        self.moments = (play.starts + play.ends) / 2 if play.taken is None else play.taken
        self.ends = play.ends if play.taken is None else play.taken
        self.period_ends = known_from(series.time)
        later = (
            each for each in series.events if (day := series.time.day_of(each)) is not None and day > self.moments[0]
        )
        self.shocks = sorted(filter(None, (shock_of(series, each, self.decks) for each in later)), key=lambda s: s.day)
        self._reports_since = max(reports_since, play.starts[0])
        self._reports: dict[int, Report | None] = {}

    def beliefs(
        self, days: Sequence[float], filters: Filters | None = None, constants: Constants | None = None
    ) -> Iterator[Belief]:
        """What was known as each of these days began, from the rows that had ended and the events that had come.

        The days are in time order. Each belief is a copy of its own.
        """
        parameters, log_prior = filters or usual_filters(self.behaviour)
        state, scores = np.zeros((len(parameters), len(self.decks), kernel.FIELDS)), np.zeros(len(parameters))
        belief = Belief(self.decks, self.moments[0], state, parameters, log_prior, scores, constants or Constants())
        ends, row, shocks = self.period_ends, 0, list(self.shocks)
        reports = np.flatnonzero(ends > self._reports_since).tolist()

        def read_until(day: float) -> None:
            nonlocal row
            end = int(np.searchsorted(self.ends, day, side="right"))
            while row < end:
                if shocks and shocks[0].day <= self.moments[row]:
                    belief.shake(shocks.pop(0))
                    continue
                rows = slice(row, min(end, np.searchsorted(self.moments, shocks[0].day) if shocks else end))
                belief.observe(self.moments[rows], self.counts[rows], self.play.top_cuts[rows])
                row = int(rows.stop)

        for day in days:
            while reports and ends[reports[0]] <= day:
                read_until(ends[reports[0]])
                if report := self.report(reports.pop(0)):
                    belief.read_report(report.pull, report.errors)
            read_until(day)
            known = belief.copy()
            for shock in (each for each in shocks if each.day < day):  # since the last row
                known.shake(shock)
            known.advance(day)
            yield known

    def belief(self, day: float | None = None, filters: Filters | None = None) -> Belief:
        """What was known as one day began; by default, the first after the data."""
        return next(self.beliefs([self.play.ends[-1] if day is None else day], filters))

    def without_top_cuts(self) -> Self:
        less = copy.copy(self)
        less.play = replace(self.play, top_cuts=np.zeros_like(self.play.top_cuts))
        return less

    def without_reports(self) -> Self:
        """The same reading, in which players choose by appeal alone."""
        less = copy.copy(self)
        less._reports_since = np.inf
        return less

    def report(self, row: int) -> Report | None:
        """The matchups among the leading decks of the period in this row; None if it has no classified deck."""
        if row not in self._reports:
            self._reports[row] = self._read_report(row)
        return self._reports[row]

    def rows_of(self, row: int) -> Bools:
        """The rows of `play` that make up the period in this row of the series."""
        if self.play.taken is not None:
            return np.asarray(self.play.taken == self.period_ends[row])
        return self.play.within(self.series.time.starts[row], self.series.time.ends[row])

    @cached_property
    def _is_named(self) -> Bools:
        """`[period, deck]`: whether the series' shares have it."""
        return np.asarray(self.series.share_table().reindex(columns=list(self.decks)) > 0)

    def _read_report(self, row: int) -> Report | None:
        series = self.series
        # A log's days also name the decks that its periods still pool as rare, which would be to know their future.
        counts = self.counts[self.rows_of(row)].sum(axis=0) * self._is_named[row]
        if not counts.any():
            return None
        played = sorted(np.flatnonzero(counts), key=lambda deck: (-counts[deck], self.decks[deck]))
        decks = np.array(played[:LEADING_DECKS])
        names, shares = [self.decks[deck] for deck in decks], counts[decks] / counts[decks].sum()
        win_rates: Floats = np.full((len(decks), len(decks)), 0.5)
        errors: Floats = np.zeros(len(decks))
        games: Floats = np.zeros(len(decks))
        if series.has_win_rates:
            estimate = series.estimate(series.periods[row], archetypes=names)
            win_rates, errors, games = estimate.win_rates, estimate.field_errors(shares), estimate.deck_games
        classes = same_class([series.classes.get(name, "") for name in names])
        overlap = played_overlap(series.lists, names, series.periods[: row + 1])
        meta = MetaReport(shares, win_rates, classes, overlap=overlap)
        factors = np.exp(log_pull(meta, self.behaviour.model_copy(update={"field_strength": 0.0})))
        return Report(meta, Pull(decks, factors, 100 * (win_rates - 0.5)), errors, games)


@dataclass(frozen=True, eq=False)
class Drift:
    """The filters that fit a series. It holds nothing of any one deck, so it serves for new decks too."""

    parameters: Floats  # [filter, parameter]
    weights: Floats  # [filter]
    unsettled: Floats  # [filter]: the variance of a usual deck's log appeal once its share is known: its unknown trend
    stir: float = 0.0
    sample_size: float = np.inf  # the independent decks that would be as precise as four weeks of the game's data

    @classmethod
    def usual(cls) -> Self:
        """That of a game with no history to learn from."""
        parameters, log_prior = usual_filters(Behaviour())
        return cls(parameters, np.exp(log_prior) / np.exp(log_prior).sum(), np.zeros(len(parameters)))

    @classmethod
    def of(cls, belief: Belief, play: PlayTable) -> Self:
        """From the belief at the end of `play`."""
        belief = belief.likely()
        state = belief.state
        trends = state[..., MM] - state[..., XM] ** 2 / np.maximum(state[..., XX], 1e-300)
        unsettled = (state[..., SHARE] * trends.clip(0) / step_scale(state[..., SHARE])).sum(axis=1)
        recent = play.ends > play.ends[-1] - _RECENT_DAYS
        counted = play.counts[recent].sum() * _MONTH / (play.ends[-1] - play.starts[recent][0])
        dispersion = belief.weights @ belief.parameters[:, kernel.DISPERSION]
        size = counted / dispersion if play.has_counts and counted else np.inf
        return cls(belief.parameters, belief.weights, unsettled, belief.stir, float(size))

    def variances(self, shares: Floats, days: Sequence[float], shocks: Sequence[Shock]) -> Floats:
        """`[day, deck]`: the relative variance of decks that are expected to hold `shares`, which are all above 0.

        Days are counted from the start, and both they and the `shocks` are in time order.
        """
        belief = Belief.at_rest(shares, self.parameters, stir=self.stir)
        belief.state[..., MM], belief.log_prior = self.unsettled[:, None] * step_scale(shares), np.log(self.weights)
        coming, variances = list(shocks), []
        for day in days:
            while coming and coming[0].day < day:
                belief.shake(coming.pop(0))
            belief.advance(day)
            variances.append(belief.relative_variance)
        return np.array(variances)
