"""The choice step as pure functions on arrays. Agents, the expectation and fitting all use these.

Matrices are indexed `[i, j]`: to deck i from deck j.
"""

from collections.abc import Sequence

import numpy as np
from scipy.special import bdtr, expit

from deckflux.core.arrays import Bools, Floats
from deckflux.core.kernels import frequency_gaps, log_frequency_response, log_win_rate_response, win_rate_gaps
from deckflux.core.matchups import safe_logit
from deckflux.sim.choice.behaviour import Behaviour

# Added to a share before imitation, so that an unplayed deck can still be found.
SHARE_FLOOR = 0.002

# The most gain that `steadied` leaves, which few periods of the real series pass; and the step that measures a slope.
_STEADY_GAIN, _NUDGE = 0.65, 0.002

_SKILL_NODES, _SKILL_WEIGHTS = np.polynomial.hermite_e.hermegauss(5)


def log_pull(shares: Floats, win_rates: Floats, same_class: Bools, behaviour: Behaviour) -> Floats:
    """Log of `(share_i + 0.002)^imitation · Char(i,j) · g_FR^frequency_strength · g_WR^win_rate_strength`."""
    frequency = log_frequency_response(frequency_gaps(shares), behaviour.frequency_response, behaviour.softness)
    winning = log_win_rate_response(win_rate_gaps(shares, win_rates), behaviour.win_rate_response, behaviour.softness)
    return np.asarray(
        behaviour.imitation * np.log(shares + SHARE_FLOOR)[:, None]
        + np.log(behaviour.char) * same_class
        + behaviour.frequency_strength * frequency
        + behaviour.win_rate_strength * winning
    )


def pick_chances(pull: Floats, log_appeal: Floats) -> Floats:
    """`P(i | j) ∝ appeal_i · exp(pull[i, j])` for one who reconsiders. An illegal deck has log-appeal -inf."""
    weights = pull + log_appeal[:, None]
    weights = np.exp(weights - weights.max(axis=0))
    return np.asarray(weights / weights.sum(axis=0))


def reconsider_chances(behaviour: Behaviour, period_days: float, boost: float = 0.0) -> tuple[float, float]:
    """The chance of reconsidering in one period: without, and with, a losing record."""
    weekly = behaviour.reconsider + boost, behaviour.reconsider * behaviour.loss_factor + boost
    content, losing = (1 - (1 - min(chance, 1.0)) ** (period_days / 7) for chance in weekly)
    return content, losing


def losing_chances(field_win_rates: Floats, games: int, skill_spread: float, skill_edge: float = 0.0) -> Floats:
    """For each deck, the chance that a player loses more of their `games` than they win."""
    skills = skill_edge + skill_spread * _SKILL_NODES
    win_chances = expit(safe_logit(field_win_rates)[:, None] + skills)
    return np.asarray(bdtr((games - 1) // 2, games, win_chances) @ _SKILL_WEIGHTS / _SKILL_WEIGHTS.sum())


def step_shares(shares: Floats, leaving: Floats, picks: Floats) -> Floats:
    """Expected shares one period on, when the fraction `leaving` of each deck's players reconsiders."""
    return np.asarray(shares * (1 - leaving) + picks @ (shares * leaving))


def resting_shares(leaving: Floats, picks: Floats) -> Floats:
    """The shares that `step_shares` leaves as they are."""
    size = len(leaving)
    flow = np.linalg.solve(np.eye(size) - picks + 1.0, np.ones(size))
    shares = np.maximum(flow, 1e-300) / np.maximum(leaving, 1e-9)
    return np.asarray(shares / shares.sum())


def solve_appeal(
    shares: Floats, pulls: Sequence[Floats], leaving: Sequence[Floats], sizes: Floats
) -> tuple[Floats, Floats]:
    """The log-appeal that holds `shares` at rest, and each segment's own shares at that rest.

    `pulls`, `leaving` and `sizes` have one entry a segment. Iterates `appeal *= (observed / predicted)^0.7`.
    """
    observed = np.log(np.maximum(shares, 1e-7))  # a deck that nobody plays keeps a trace of appeal
    log_appeal, damping, last_error = observed.copy(), 0.7, np.inf
    for _ in range(500):
        by_segment = np.array(
            [resting_shares(rate, pick_chances(pull, log_appeal)) for pull, rate in zip(pulls, leaving, strict=True)]
        )
        miss = observed - np.log(sizes @ by_segment)
        error = np.ptp(miss)
        if error < 1e-7:
            break
        if error > last_error:
            damping = max(damping * 0.7, 0.05)
        log_appeal += damping * np.clip(miss, -5, 5)
        last_error = error
    return log_appeal - np.median(log_appeal), by_segment


def steadied(behaviour: Behaviour, shares: Floats) -> Behaviour:
    """The behaviour with `frequency_strength` lowered, if need be, until `shares` are a stable rest.

    A deck that gets ahead by chance draws more players. Where that feedback has a gain above 1, as it has among a few
    decks of similar share, the meta runs away from a start at which it was observed to stay.
    """
    gaps, shape, softness = shares[:, None] - shares[None, :], behaviour.frequency_response, behaviour.softness
    above, below = (log_frequency_response(gaps + nudge, shape, softness) for nudge in (_NUDGE, -_NUDGE))
    slopes = (above - below) / (2 * _NUDGE)
    feedback = np.diag(shares * (slopes @ shares)) - np.outer(shares, shares) * slopes
    own_deck = 1 + 2 * shares @ shares  # staying put responds too, which doubles the gain between two decks
    gain = behaviour.frequency_strength * float(own_deck * np.linalg.eigvalsh(feedback)[-1])
    if gain <= _STEADY_GAIN:
        return behaviour
    return behaviour.model_copy(
        update={"frequency_strength": round(behaviour.frequency_strength * _STEADY_GAIN / gain, 3)}
    )
