"""From counted or stated matchups to a complete win-rate matrix."""

import numpy as np
from scipy.special import expit, logit

from deckflux.core.arrays import Bools, Floats

# The paper asks for 20 games of a pair before it trusts a win rate.
DEFAULT_PRIOR_GAMES = 20.0

# A win rate stated without a count weighs as much as this many games when strengths are fitted.
_STATED_GAMES = 100.0
# Precision of the prior on a strength: decks differ by about 0.3 logits (7 points of win rate).
_STRENGTH_PRECISION = 1 / 0.3**2


def fit_strengths(win_rates: Floats, games: Floats) -> Floats:
    """Bradley-Terry strengths s, `P(i beats j) = sigmoid(s_i - s_j)`, under a normal prior. NaN pairs are unseen."""
    seen = ~np.isnan(win_rates)
    weights = np.where(seen, np.where(np.isnan(games), _STATED_GAMES, games), 0.0)
    np.fill_diagonal(weights, 0.0)
    observed = np.where(seen, win_rates, 0.5)
    strengths = np.zeros(len(win_rates))
    for _ in range(50):
        predicted = expit(strengths[:, None] - strengths[None, :])
        gradient = (weights * (observed - predicted)).sum(axis=1) - _STRENGTH_PRECISION * strengths
        curvature = weights * predicted * (1 - predicted)
        step = np.linalg.solve(np.diag(curvature.sum(axis=1) + _STRENGTH_PRECISION) - curvature, gradient)
        strengths += np.clip(step, -1, 1)
        if np.abs(step).max(initial=0) < 1e-9:
            break
    return strengths


def complete_matrix(win_rates: Floats, games: Floats, prior_games: float) -> tuple[Floats, Bools]:
    """Shrink counted win rates, fill unseen pairs, and say which were filled.

    A counted pair gains `prior_games` games at 50%. A stated pair (NaN games) is taken as given.
    An unseen pair (NaN win rate) gets the win rate that the two decks' strengths imply.
    """
    filled = np.isnan(win_rates)
    np.fill_diagonal(filled, False)
    counted = games > 0
    trust = np.divide(games, games + prior_games, out=np.ones_like(games), where=counted)
    complete = np.where(counted, 0.5 + trust * (win_rates - 0.5), win_rates)
    if filled.any():
        strengths = fit_strengths(win_rates, games)
        complete = np.where(filled, expit(strengths[:, None] - strengths[None, :]), complete)
    np.fill_diagonal(complete, 0.5)
    return complete, filled


def safe_logit(win_rates: Floats) -> Floats:
    """The logit, with 0% and 100% held just inside so that it is finite."""
    return np.asarray(logit(np.clip(win_rates, 1e-4, 1 - 1e-4)))
