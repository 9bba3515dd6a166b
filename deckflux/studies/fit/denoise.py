"""The matchups that players faced, told apart from the luck in the games that were counted.

Taking a thin sample's win rates at face value makes players look deaf to them, since most of the movement is noise
that nobody reacted to. Regressing on the expected true value instead removes that bias (regression calibration).

Changes are followed forwards only. Later games would let the effect leak into its cause: a deck's win rate moves when
it becomes popular.
"""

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


def denoise_matchups(win_rates: Floats, games: Floats, jumps: Floats) -> tuple[Floats, Floats]:
    """The mean and standard deviation of each true win rate `[period, deck, opponent]`.

    About their usual values, a deck's form and a pair's own edge follow random walks, which step further at `jumps`.
    """
    games = np.nan_to_num(games, nan=_STATED_GAMES)
    edges, precision = np.nan_to_num(win_rates - 0.5), 4 * games
    total = precision.sum(axis=0)
    pooled = (precision * edges).sum(axis=0) / np.maximum(total, 1e-9)
    strengths = fit_strengths(np.where(total > 0, pooled + 0.5, np.nan), total / 4)
    implied = expit(strengths[:, None] - strengths[None, :]) - 0.5
    usual = implied + (pooled - implied) * total / (total + _PAIR_PRECISION)

    form, _ = follow_walks(_deck_form(edges - usual, precision), precision.sum(axis=2), jumps)
    expected = usual + form[:, :, None] - form[:, None, :]
    i, j = np.triu_indices(len(total), 1)
    own, variance = follow_walks((edges - expected)[:, i, j], precision[:, i, j], jumps)
    expected[:, i, j] += own
    expected[:, j, i] -= own
    spread = np.zeros_like(expected)
    spread[:, i, j] = spread[:, j, i] = np.sqrt(variance + 1 / (total[i, j] + _PAIR_PRECISION))
    return np.clip(0.5 + expected, 0.01, 0.99), spread


def _deck_form(surprises: Floats, precision: Floats) -> Floats:
    """For each period, the least-squares f in `surprise[i, j] = f_i - f_j`."""
    laplacian = (precision.sum(axis=2) + 1.0)[:, :, None] * np.eye(precision.shape[1]) - precision
    return np.linalg.solve(laplacian, (precision * surprises).sum(axis=2)[:, :, None])[:, :, 0]


def follow_walks(values: Floats, precision: Floats, jumps: Floats) -> tuple[Floats, Floats]:
    """Filtered means and variances of random walks `[period, walk]`, whose step sizes are fitted to all of them."""
    seen = precision.any(axis=0)
    sample = values[:, seen], precision[:, seen], jumps

    def deviance(log_sizes: Floats) -> float:
        return _filter(*sample, np.exp(log_sizes))[0]

    best = minimize(deviance, np.log(_START_SIZES), method="L-BFGS-B", bounds=[(-20.0, -2.0)] * 3)
    _, means, variances = _filter(values, precision, jumps, np.exp(best.x))
    return means, variances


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
