"""The matchups that players faced, told apart from the luck in the games that were counted.

Taking a thin sample's win rates at face value makes players look deaf to them, since most of the movement is noise
that nobody reacted to. Regressing on the expected true value instead removes that bias (regression calibration).

Changes are followed twice: forwards, as the games showed them at the time, and with hindsight. Forwards alone, a
change is noticed later than players felt it. With hindsight alone, players who chase a lucky week look too eager.
`MetaSeries.estimate` has no hindsight, so it cannot serve here.
"""

from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit

from deckflux.core.arrays import Floats
from deckflux.core.matchups import fit_strengths

# A win rate stated without a count is taken as given.
_STATED_GAMES = 1e6
# Pairs differ from what the decks' strengths imply by about 6 points.
_PAIR_PRECISION = 1 / 0.06**2
# The variances at which the search starts: of a walk's first value, of a step, and of a jump.
_START_SIZES = 0.03**2, 0.01**2, 0.02**2


class Denoised(NamedTuple):
    """True values by period: their means and standard deviations given the data so far, and their means given all."""

    means: Floats
    errors: Floats
    hindsight: Floats


def denoise_matchups(win_rates: Floats, games: Floats, jumps: Floats) -> Denoised:
    """Each true win rate `[period, deck, opponent]`.

    About their usual values, a deck's form and a pair's own edge follow random walks, which step further at `jumps`.
    """
    games = np.nan_to_num(games, nan=_STATED_GAMES)
    edges, precision = np.nan_to_num(win_rates - 0.5), 4 * games
    total = precision.sum(axis=0)
    pooled = (precision * edges).sum(axis=0) / np.maximum(total, 1e-9)
    strengths = fit_strengths(np.where(total > 0, pooled + 0.5, np.nan), total / 4)
    implied = expit(strengths[:, None] - strengths[None, :]) - 0.5
    usual = implied + (pooled - implied) * total / (total + _PAIR_PRECISION)

    form = _follow_walks(_deck_form(edges - usual, precision), precision.sum(axis=2), jumps)
    i, j = np.triu_indices(len(total), 1)

    def with_form(form: Floats) -> Floats:
        return np.asarray(usual[i, j] + form[:, i] - form[:, j])

    def square(pairs: Floats, sign: int) -> Floats:
        whole = np.zeros(edges.shape)
        whole[:, i, j], whole[:, j, i] = pairs, sign * pairs
        return whole

    own, later = (
        _follow_walks(edges[:, i, j] - with_form(each), precision[:, i, j], jumps)
        for each in (form.means, form.hindsight)
    )
    return Denoised(
        means=np.clip(0.5 + square(with_form(form.means) + own.means, -1), 0.01, 0.99),
        errors=square(np.sqrt(own.errors**2 + 1 / (total[i, j] + _PAIR_PRECISION)), 1),
        hindsight=np.clip(0.5 + square(with_form(form.hindsight) + later.hindsight, -1), 0.01, 0.99),
    )


def _deck_form(surprises: Floats, precision: Floats) -> Floats:
    """For each period, the least-squares f in `surprise[i, j] = f_i - f_j`."""
    laplacian = (precision.sum(axis=2) + 1.0)[:, :, None] * np.eye(precision.shape[1]) - precision
    return np.linalg.solve(laplacian, (precision * surprises).sum(axis=2)[:, :, None])[:, :, 0]


def _follow_walks(values: Floats, precision: Floats, jumps: Floats) -> Denoised:
    """Random walks `[period, walk]`, whose step sizes are fitted to all of them."""
    seen = precision.any(axis=0)
    sample = values[:, seen], precision[:, seen], jumps

    def deviance(log_sizes: Floats) -> float:
        return _filter(*sample, np.exp(log_sizes))[0]

    best = minimize(deviance, np.log(_START_SIZES), method="L-BFGS-B", bounds=[(-20.0, -2.0)] * 3)
    sizes = np.exp(best.x)
    _, means, variances = _filter(values, precision, jumps, sizes)
    hindsight = means.copy()
    for period in reversed(range(len(means) - 1)):  # Rauch, Tung and Striebel's smoother
        gain = variances[period] / (variances[period] + sizes[1] + sizes[2] * jumps[period + 1])
        hindsight[period] += gain * (hindsight[period + 1] - means[period])
    return Denoised(means, np.sqrt(variances), hindsight)


def _filter(values: Floats, precision: Floats, jumps: Floats, sizes: Floats) -> tuple[float, Floats, Floats]:
    """The deviance, means and variances, where `sizes` holds the variances of the start, a step and a jump."""
    steps = sizes[1] + sizes[2] * jumps
    steps[0] = sizes[0]
    means, variances = np.zeros((2, *values.shape))
    mean, variance = np.zeros((2, values.shape[1]))
    deviance = 0.0
    for period, step in enumerate(steps):
        miss, ratio = values[period] - mean, 1 + (variance + step) * precision[period]
        deviance += float((np.log(ratio) + precision[period] * miss**2 / ratio).sum())
        means[period] = mean = mean + miss * (1 - 1 / ratio)
        variances[period] = variance = (variance + step) / ratio
    return deviance, means, variances
