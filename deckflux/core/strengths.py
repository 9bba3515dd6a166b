"""The decks' strengths, and their error, from pooled matchups and overall records."""

import numpy as np
from scipy.special import expit

from deckflux.core.arrays import Floats, Ints
from deckflux.core.pooling import PAIR_GAMES, Pooled

# Strengths usually spread by this many logits, which weighs as much as this many well-measured decks.
_USUAL_SPREAD, _SPREAD_DECKS = 0.25, 4.0
_SPREAD_STEPS = 3
# An overall win rate that is stated without a count is met to within rounding.
_STATED_OVERALL_GAMES = 1e6
# The fit is cubic in its decks, so of those that are no longer played it takes only the best known.
_MOST_GONE_DECKS = 200


def fit_pooled_strengths(pooled: Pooled, shares: Floats, decks: Ints) -> tuple[Floats, Floats]:
    """Strengths s `[deck]` in logits, `P(i beats j) = sigmoid(s_i − s_j)`, and their covariance `[deck, deck]`.

    Both are of `decks`, which are places in `shares` or -1 for a deck that the series lacks, and are fitted on all
    results. A pair has a quirk of its own, so its n games weigh `n·k / (n + k)` with k = `PAIR_GAMES`. An overall
    win rate is against the field `shares`. The prior is normal about 0, with a spread learned from the results.
    """
    overall = pooled.second == len(shares)
    pair_weights = np.nan_to_num(pooled.games * PAIR_GAMES / (pooled.games + PAIR_GAMES), nan=PAIR_GAMES)
    known_by = np.bincount(np.append(pooled.first, pooled.second), np.tile(pair_weights, 2), len(shares) + 1)[:-1]
    is_fitted = (shares > 0) & ((known_by > 0) | overall.any())
    gone = np.flatnonzero((shares == 0) & (known_by > 0))
    is_fitted[gone[np.argsort(-known_by[gone], kind="stable")[:_MOST_GONE_DECKS]]] = True
    fitted, size = np.flatnonzero(is_fitted), int(is_fitted.sum())
    first, second = np.searchsorted(fitted, pooled.first), np.searchsorted(fitted, pooled.second)
    met = is_fitted[pooled.first] & np.append(is_fitted, False)[pooled.second]
    pairs = first[met], second[met], pooled.win_rate[met], pair_weights[met]
    overall &= is_fitted[pooled.first]
    record_games = np.nan_to_num(pooled.games[overall], nan=_STATED_OVERALL_GAMES)
    records = first[overall], pooled.win_rate[overall], record_games, shares[fitted] / shares.sum()

    strengths, spread = np.zeros(size), _USUAL_SPREAD
    for number in range(50):
        gradient, precision = _pair_terms(strengths, *pairs)
        if overall.any():
            more_gradient, more_precision = _record_terms(strengths, *records)
            gradient, precision = gradient + more_gradient, precision + more_precision
        precision[np.diag_indices(size)] += spread**-2
        inverse = np.linalg.inv(precision)
        step = inverse @ (gradient - strengths / spread**2)
        strengths += step / max(np.abs(step).max(initial=0), 1.0)
        if number < _SPREAD_STEPS:  # MacKay's update, towards the spread that makes the results likeliest
            measured = size - np.trace(inverse) / spread**2
            spread = np.sqrt((strengths @ strengths + _SPREAD_DECKS * _USUAL_SPREAD**2) / (measured + _SPREAD_DECKS))
        elif np.abs(step).max(initial=0) < 1e-4:
            break

    known = np.isin(decks, fitted)
    places = np.searchsorted(fitted, decks[known])
    wanted, covariance = np.zeros(len(decks)), np.eye(len(decks)) * spread**2
    wanted[known] = strengths[places]
    covariance[np.ix_(known, known)] = inverse[np.ix_(places, places)]
    return wanted, covariance


def _pair_terms(strengths: Floats, first: Ints, second: Ints, rates: Floats, weights: Floats) -> tuple[Floats, Floats]:
    """The gradient and the Fisher information of the matchups' log likelihood."""
    size, predicted = len(strengths), expit(strengths[first] - strengths[second])
    misses, curvature = weights * (rates - predicted), np.zeros((size, size))
    curvature[first, second] = curvature[second, first] = weights * predicted * (1 - predicted)
    gradient = np.bincount(first, misses, size) - np.bincount(second, misses, size)
    return gradient.astype(float), np.diag(curvature.sum(axis=1)) - curvature


def _record_terms(strengths: Floats, decks: Ints, rates: Floats, games: Floats, field: Floats) -> tuple[Floats, Floats]:
    """The same for overall records, where deck i wins `Σ_j field_j · sigmoid(s_i − s_j)`."""
    matchups = expit(strengths[decks, None] - strengths[None, :])
    predicted = matchups @ field
    slopes = -matchups * (1 - matchups) * field
    slopes[np.arange(len(decks)), decks] -= slopes.sum(axis=1)
    weights = games / np.maximum(predicted * (1 - predicted), 0.01)
    return slopes.T @ (weights * (rates - predicted)), slopes.T @ (weights[:, None] * slopes)
