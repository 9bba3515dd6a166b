"""The choice rule as pure functions on arrays, for agents, the expectation, fits and backtests alike.

Matrices are indexed `[to, from]`: a move to the row's deck from the column's.
"""

from collections.abc import Sequence

import numpy as np
from scipy.special import bdtr, expit

from deckflux.core.arrays import Floats
from deckflux.core.matchups import safe_logit
from deckflux.sim.choice.behaviour import Behaviour
from deckflux.sim.choice.terms import TERMS, MetaReport, Responses

# Games in a player's record, where nothing says how many.
USUAL_GAMES = 10

_SKILL_NODES, _SKILL_WEIGHTS = np.polynomial.hermite_e.hermegauss(5)


def features(report: MetaReport, shapes: Responses) -> Floats:
    """`[to, from, term]`: every term's feature, so that `features @ behaviour.weights()` is `log_pull`."""
    return np.stack([np.broadcast_to(term.feature(report, shapes), report.win_rates.shape) for term in TERMS], axis=-1)


def log_pull(report: MetaReport, behaviour: Behaviour) -> Floats:
    """`[to, from]`: the sum over the terms of weight × feature, in nats."""
    pull = np.zeros(report.win_rates.shape)
    for term, weight in zip(TERMS, behaviour.weights(), strict=True):
        if weight:
            pull += weight * term.feature(report, behaviour)
    return pull


def pick_chances(pull: Floats, log_appeal: Floats) -> Floats:
    """`P[to, from] ∝ exp(log_appeal[to] + pull[to, from])` for one who reconsiders. An illegal deck has -inf."""
    weights = pull + log_appeal[:, None]
    weights = np.exp(weights - weights.max(axis=0))
    return np.asarray(weights / weights.sum(axis=0))


def reconsider_chances(behaviour: Behaviour, period_days: float, boost: float = 0.0) -> Floats:
    """`[had a losing record]`: the chance of reconsidering in one period. `boost` is added to the weekly chances."""
    weekly = np.array([behaviour.reconsider, behaviour.reconsider * behaviour.loss_factor]) + boost
    return np.asarray(1 - (1 - np.minimum(weekly, 1.0)) ** (period_days / 7))


def losing_chances(field_win_rates: Floats, games: int, skill_spread: float, skill_edge: float = 0.0) -> Floats:
    """`[deck]`: the chance that a player loses more of their `games` than they win. Skill is normal, in logits."""
    skills = skill_edge + skill_spread * _SKILL_NODES
    win_chances = expit(safe_logit(field_win_rates)[:, None] + skills)
    return np.asarray(bdtr((games - 1) // 2, games, win_chances) @ _SKILL_WEIGHTS / _SKILL_WEIGHTS.sum())


def mean_leaving(by_record: Floats, losing: Floats) -> Floats:
    """`[deck]`: the fraction who reconsider, from the chances `by_record[..., had a losing record]` and `losing`."""
    return np.asarray(by_record[..., 0] + (by_record[..., 1] - by_record[..., 0]) * losing)


def usual_leaving(report: MetaReport, behaviour: Behaviour, period_days: float, games: int = USUAL_GAMES) -> Floats:
    """`[deck]`: the fraction who reconsider in a period without events."""
    losing = losing_chances(report.win_rates @ report.shares, games, behaviour.skill_spread)
    return mean_leaving(reconsider_chances(behaviour, period_days), losing)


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
