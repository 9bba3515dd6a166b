"""What a series can tell a fit: the data that both estimators read, and the terms that each can identify.

**Matchups.** Most of the movement in a thin sample's win rates is sampling noise that no player reacted to, so
regressing on raw win rates understates how strongly players follow them. Regressing on their expected true values
removes that bias (regression calibration). Those values are estimated twice: filtered (from the games so far), for
switches, and smoothed (from all games), for shares, whose path would otherwise turn before the matchups did.

**Terms.** Both estimators leave each deck's appeal free. So players' switches identify a term only if it depends on the
deck that a player leaves, and shares identify it only if it moves with the matchups, which change for outside reasons.
Terms that follow matchups move shares almost alike, so one that switches can identify is left to them. All this is
read from each term's feature on a small example, so that a new term needs no entry here.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np
import pandas as pd
from scipy.optimize import minimize
from scipy.special import expit

from deckflux.analysis.view import MetaView
from deckflux.core.arrays import Bools, Floats, Ints
from deckflux.core.intervals import STANDARD_ERRORS
from deckflux.core.kernels import same_class
from deckflux.core.matchups import fit_strengths
from deckflux.core.played_lists import played_overlap
from deckflux.core.series import MetaSeries, SeriesEvent
from deckflux.sim.choice.behaviour import Behaviour, Turnover, bounds
from deckflux.sim.choice.rule import features
from deckflux.sim.choice.terms import TERMS, MetaReport, Responses

# The data

# A fit reads the latest periods and the decks with the highest peak shares. The rest cost time and add little.
MOST_PERIODS, _MOST_DECKS = 156, 100
_LEADING_DECKS = 30
_FEWEST_PERIODS = 2
# These patches force players off a deck or let them back, which the choice rule does not describe.
_LEGALITY_KINDS = "ban", "limit", "unban"

# A win rate stated without a count is taken as given.
_STATED_GAMES = 1e6
# Pairs differ from what the decks' strengths imply by about 6 points.
_PAIR_PRECISION = 1 / 0.06**2
# Where the search for a random walk's variances starts: of its first value, of a step, and of a jump at an event.
_START_VARIANCES = 0.03**2, 0.01**2, 0.02**2
# A patch moves a few decks far and most hardly at all, so in hindsight the steps of form have heavy tails.
_TAIL_FREEDOM, _REWEIGHINGS = 3, 4


class Denoised(NamedTuple):
    """Estimates of true values, by period."""

    filtered: Floats  # the mean given the data up to that period
    errors: Floats  # its standard error
    smoothed: Floats  # the mean given all the data


@dataclass(frozen=True, eq=False)
class FitEvidence:
    """A series as the estimators see it. An event flags its period, and the next too if it came in mid-period."""

    view: MetaView
    win_rates: Denoised  # [period, deck, opponent]
    has_matchups: bool
    same_class: Bools
    overlaps: list[Floats | None]  # [period][deck, deck], by the lists played until then
    reshuffled: Bools  # [period]: decks came, went or were renamed, or a gap came before
    launched: Bools  # [period]: by an expansion or a rotation

    @property
    def period_days(self) -> float:
        return self.view.time.step_days or 7.0

    def leading(self, periods: slice) -> Ints:
        """The columns of the most played decks of these periods, padded with unplayed ones if there are too few."""
        return np.argsort(-self.view.shares[periods].sum(axis=0), kind="stable")[:_LEADING_DECKS]

    def report(self, period: int, decks: Ints, smoothed: bool = False) -> MetaReport:
        """What the choice rule sees of `decks` as a period ends, with filtered or `smoothed` matchups."""
        shares, pairs = self.view.shares[period, decks], np.ix_(decks, decks)
        win_rates = (self.win_rates.smoothed if smoothed else self.win_rates.filtered)[period][pairs]
        errors = self.win_rates.errors[period][pairs]
        overlap = None if (among_all := self.overlaps[period]) is None else among_all[pairs]
        return MetaReport(shares / max(shares.sum(), 1e-12), win_rates, self.same_class[pairs], errors, overlap)


def evidence_for_fit(series: MetaSeries) -> FitEvidence:
    """Read the latest periods that have a classified deck, and denoise their matchups."""
    view = MetaView(series).for_learning(_FEWEST_PERIODS, "a fit").select(slice(-MOST_PERIODS, None))
    peaks = pd.Series(view.shares.max(axis=0), view.archetypes).sort_values(ascending=False, kind="stable")
    names = list(peaks[peaks > 0].index[:_MOST_DECKS])
    view = view.select(archetypes=names)
    raw, games = np.array([series.raw_matchups(period, names) for period in view.periods]).swapaxes(0, 1)
    patched = _periods_touched(view, view.events)
    upheavals = [event for event in view.events if event.group != "patch" or event.kind in _LEGALITY_KINDS]
    launches = [event for event in view.events if event.is_release]
    return FitEvidence(
        view=view,
        win_rates=denoise_matchups(raw, games, (patched | view.time.after_gap).astype(float)),
        has_matchups=bool(np.isfinite(raw).any()),
        same_class=same_class(view.classes_of(names)),
        overlaps=[played_overlap(series.lists, names, view.periods[: row + 1]) for row in range(len(view.periods))],
        reshuffled=_periods_touched(view, upheavals) | _deck_vanished(view.shares, view.counts) | view.time.after_gap,
        launched=_periods_touched(view, launches),
    )


def _periods_touched(view: MetaView, events: Sequence[SeriesEvent]) -> Bools:
    """`[period]`: whether one of the events fell in it, or after the first day of the one before."""
    late = [event for event in events if view.time.part_before(event) > 0]
    return np.asarray(view.periods_of(events) | np.append(False, view.periods_of(late)[:-1]))


def _deck_vanished(shares: Floats, counts: Floats) -> Bools:
    """`[period]`: whether a sizeable deck is suddenly gone, with or without an event that says why."""
    sizeable = (shares > 0.02) & ~(counts < 20)
    return np.append(False, (sizeable[:-1] & (shares[1:] == 0)).any(axis=1))


def denoise_matchups(win_rates: Floats, games: Floats, jumps: Floats) -> Denoised:
    """Estimate each true win rate `[period, deck, opponent]` from the raw ones and their numbers of games.

    A win rate is the pair's long-run mean, plus the difference of the two decks' form, plus a residual of the pair.
    Form and residuals are random walks, which take a larger step in the periods where `jumps[period]` is 1.
    """
    games = np.nan_to_num(games, nan=_STATED_GAMES)
    edges, precision = np.nan_to_num(win_rates - 0.5), 4 * games
    total = precision.sum(axis=0)
    pooled = (precision * edges).sum(axis=0) / np.maximum(total, 1e-9)
    strengths = fit_strengths(np.where(total > 0, pooled + 0.5, np.nan), total / 4)
    implied = expit(strengths[:, None] - strengths[None, :]) - 0.5
    long_run = implied + (pooled - implied) * total / (total + _PAIR_PRECISION)

    form = _fit_random_walks(_deck_form(edges - long_run, precision), precision.sum(axis=2), jumps, _REWEIGHINGS)
    i, j = np.triu_indices(len(total), 1)

    def with_form(form: Floats) -> Floats:
        return np.asarray(long_run[i, j] + form[:, i] - form[:, j])

    def square(pairs: Floats, sign: int) -> Floats:
        whole = np.zeros(edges.shape)
        whole[:, i, j], whole[:, j, i] = pairs, sign * pairs
        return whole

    residual, smoothed_residual = (
        _fit_random_walks(edges[:, i, j] - with_form(each), precision[:, i, j], jumps)
        for each in (form.filtered, form.smoothed)
    )
    return Denoised(
        filtered=np.clip(0.5 + square(with_form(form.filtered) + residual.filtered, -1), 0.01, 0.99),
        errors=square(np.sqrt(residual.errors**2 + 1 / (total[i, j] + _PAIR_PRECISION)), 1),
        smoothed=np.clip(0.5 + square(with_form(form.smoothed) + smoothed_residual.smoothed, -1), 0.01, 0.99),
    )


def _deck_form(residuals: Floats, precision: Floats) -> Floats:
    """For each period, the least-squares f in `residual[i, j] = f_i - f_j`.

    Its mean over the games is 0. Were that over the decks, one rare deck's luck would pass for a change in all others.
    """
    weights = precision.sum(axis=2)
    laplacian = (weights + 1.0)[:, :, None] * np.eye(precision.shape[1]) - precision
    form = np.linalg.solve(laplacian, (precision * residuals).sum(axis=2)[:, :, None])[:, :, 0]
    return np.asarray(form - np.average(form, axis=1, weights=weights + 1e-9)[:, None])


def _fit_random_walks(values: Floats, precision: Floats, jumps: Floats, reweighings: int = 0) -> Denoised:
    """Filter and smooth noisy random walks `[period, walk]`, with common variances fitted by maximum likelihood."""
    seen = precision.any(axis=0)
    sample = values[:, seen], precision[:, seen]

    def steps(log_variances: Floats) -> Floats:
        start, step, jump = np.exp(log_variances)
        return np.append(start, step + jump * jumps[1:])[:, None]

    def deviance(log_variances: Floats) -> float:
        return _kalman_filter(*sample, steps(log_variances))[0]

    usual = steps(minimize(deviance, np.log(_START_VARIANCES), method="L-BFGS-B", bounds=[(-20.0, -2.0)] * 3).x)
    _, means, variances = _kalman_filter(values, precision, usual)
    smoothed, squares = _smooth(means, variances, usual)
    for _ in range(reweighings):  # the EM algorithm for steps with Student's t distribution
        reweighed = np.insert((_TAIL_FREEDOM * usual[1:] + squares) / (_TAIL_FREEDOM + 1), 0, usual[0], axis=0)
        smoothed, squares = _smooth(*_kalman_filter(values, precision, reweighed)[1:], reweighed)
    return Denoised(means, np.sqrt(variances), smoothed)


def _kalman_filter(values: Floats, precision: Floats, steps: Floats) -> tuple[float, Floats, Floats]:
    """The deviance, and the filtered means and variances. `steps[period]` are variances; the first is the start's."""
    means, variances = np.zeros((2, *values.shape))
    mean, variance = np.zeros((2, values.shape[1]))
    deviance = 0.0
    for period, step in enumerate(steps):
        innovation, ratio = values[period] - mean, 1 + (variance + step) * precision[period]
        deviance += float((np.log(ratio) + precision[period] * innovation**2 / ratio).sum())
        means[period] = mean = mean + innovation * (1 - 1 / ratio)
        variances[period] = variance = (variance + step) / ratio
    return deviance, means, variances


def _smooth(means: Floats, variances: Floats, steps: Floats) -> tuple[Floats, Floats]:
    """Rauch, Tung and Striebel's smoother: the means given all the data, and the expected square of each step."""
    smoothed, variance, squares = means.copy(), variances[-1], np.zeros_like(means[1:])
    for period in reversed(range(len(means) - 1)):
        step = steps[period + 1]
        gain = variances[period] / (variances[period] + step)
        smoothed[period] += gain * (smoothed[period + 1] - means[period])
        squares[period] = (smoothed[period + 1] - smoothed[period]) ** 2 + (1 - gain) ** 2 * variance + gain * step
        variance = gain**2 * variance + gain * step
    return smoothed, squares


# Estimates, and which estimator can make them

# What counts as a large value of each key whose standard error is absolute.
SCALES = {term.key: term.scale for term in TERMS}


@dataclass(frozen=True)
class KeyEstimate:
    """A value and its standard error. If `relative`, the error is that of the logarithm of its excess over `least`.

    With a `prior_error`, which is the prior's standard deviation, they are a posterior's.
    """

    key: str
    source: str  # "switches", "shares" or "long run"
    value: float
    error: float
    relative: bool = False
    prior_error: float | None = None
    least: float = 0.0

    @classmethod
    def of(cls, key: str, source: str, weight: float, error: float, relative: bool) -> Self:
        """From a `weight`, which is the logarithm of the value if `relative`."""
        return cls(key, source, float(np.exp(weight) if relative else weight), float(error), relative)

    @property
    def weight(self) -> float:
        """The value, or its logarithm if `relative`."""
        return float(np.log(self.value)) if self.relative else self.value

    @property
    def identified(self) -> bool:
        """Whether the data outweighs the prior or, without one, the range that a what-if assumes for the key anyway."""
        if self.prior_error:
            return self.error**2 < self.prior_error**2 / 2
        # The threshold is mostly fixed: one proportional to the value would favour estimates that are too high.
        return self.error < (0.3 if self.relative else max(SCALES[self.key] / 4, self.value / 6))

    @property
    def is_used(self) -> bool:
        """Whether it replaces the default. Turnover always does, as its default is a meta that stands still."""
        return self.key in Turnover.model_fields or (self.identified and self.key in Behaviour.model_fields)

    @property
    def substantial(self) -> bool:
        """Whether a strength is large enough to matter, even two standard errors below its estimate."""
        return self.identified and self.weight - 2 * self.error > SCALES[self.key] / 10

    @property
    def interval(self) -> tuple[float, float]:
        """The 80% interval."""
        steps = STANDARD_ERRORS * min(self.error, 100.0) * np.array([-1.0, 1.0])
        low, high = self.least + (self.value - self.least) * np.exp(steps) if self.relative else self.value + steps
        return float(low), float(high)

    @property
    def clipped(self) -> tuple[float, float, float]:
        """The value and the ends of its interval, clipped to the key's range, in three significant figures."""
        least, greatest = bounds(self.key) if self.key in Behaviour.model_fields else (0.0, np.inf)
        inside = replace(self, value=float(np.clip(self.value, least, greatest)))
        value, low, high = (float(f"{np.clip(each, least, greatest):.3g}") for each in (inside.value, *inside.interval))
        return value, low, high


# The example: four decks, with uneven matchups and with even ones.
_EDGES = np.array([[0, 0.1, -0.05, 0.2], [0, 0, 0.15, -0.02], [0, 0, 0, 0.07], [0, 0, 0, 0]])
_SHARES, _CLASSES = np.array([0.45, 0.3, 0.2, 0.05]), same_class(["a", "a", "b", "c"])
_OVERLAP = np.eye(4) + np.abs(_EDGES + _EDGES.T)
_UNEVEN, _EVEN = (
    features(MetaReport(_SHARES, 0.5 + edges - edges.T, _CLASSES, overlap=_OVERLAP), Responses())
    for edges in (_EDGES, 0 * _EDGES)
)


def depend_on_origin(by_move: Floats) -> list[str]:
    """The keys of the terms whose pull to move, less that to stay, varies in `by_move[..., to, from, term]`."""
    moves = ~np.eye(by_move.shape[-2], dtype=bool)
    if not moves.any():
        return []
    over_staying = by_move - np.einsum("...iit->...it", by_move)[..., None, :]
    varies = np.ptp(over_staying[..., moves, :].reshape(-1, len(TERMS)), axis=0) > 1e-9
    return [term.key for term, varying in zip(TERMS, varies, strict=True) if varying]


SHOWN_BY_SWITCHES = depend_on_origin(_UNEVEN)
FOLLOW_MATCHUPS = [term.key for at, term in enumerate(TERMS) if not np.allclose(_UNEVEN[..., at], _EVEN[..., at])]
SHOWN_BY_SHARES = [key for key in FOLLOW_MATCHUPS if key not in SHOWN_BY_SWITCHES]
