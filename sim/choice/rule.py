"""The choice rule as pure functions on arrays, for agents, the expectation, fits and backtests alike.

Matrices are indexed `[to, from]`: a move to the row's deck from the column's. Where a shape begins with `...`, the
function takes any axes in front, and so steps many worlds at once.
"""

import math
from collections.abc import Iterable
from dataclasses import replace
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import bdtr

from deckflux.core.arrays import Floats, set_diagonals, times
from deckflux.sim.choice.behaviour import Behaviour
from deckflux.sim.choice.terms import TERMS, Feature, MetaReport, Responses, Term

# Games in a player's record, where nothing says how many.
USUAL_GAMES = 10

_SHORT_RECORD = 30
_SKILL_NODES, _SKILL_WEIGHTS = np.polynomial.hermite_e.hermegauss(5)


def features(report: MetaReport, shapes: Responses) -> Floats:
    """`[to, from, term]`: every term's feature, so that `features @ behaviour.weights()` is `log_pull`."""
    stack, each_alone = report[None], np.eye(len(TERMS))[:, None]
    return np.stack([Pulls(stack, shapes, weights).at(stack.shares)[0] for weights in each_alone], axis=-1)


def log_pull(report: MetaReport, behaviour: Behaviour) -> Floats:
    """`[to, from]`: the sum over the terms of weight × feature, in nats."""
    return np.asarray(Pulls(report[None], behaviour, behaviour.weights()[None]).at(report.shares[None])[0])


class Pulls:
    """`log_pull` for a stack of reports, each with its own `weights[report, term]`, as their shares change."""

    def __init__(self, reports: MetaReport, shapes: Responses, weights: Floats) -> None:
        self.reports, self.shapes, self.weights = reports, shapes, weights
        used = np.flatnonzero(weights.any(axis=0)).tolist()
        self._terms = [(TERMS[at], weights[:, at, None, None]) for at in used]

    def at(self, shares: Floats) -> Floats:
        """`[report, to, from]`, given `shares[report, deck]`."""
        reports, pull, staying = replace(self.reports, shares=shares), self._fixed.copy(), np.zeros(shares.shape)
        for term, weight in self._terms:
            if term.staying:
                staying += weight[..., 0] * term.read(term.staying, reports, self.shapes)
            else:
                pull += weight * term.read(term.feature, reports, self.shapes)
        np.einsum("...ii->...i", pull)[...] += staying
        return pull

    def live(self, shares: Floats) -> Floats:
        """`[report, to]`: the live terms' part of it."""
        reports, pull = replace(self.reports, shares=shares), np.zeros((*shares.shape, 1))
        for term, weight in self._terms:
            if term.slopes:
                pull += weight * term.read(term.feature, reports, self.shapes)
        return pull[..., 0]

    @cached_property
    def live_slopes(self) -> Floats:
        """`[report, to, deck]`: how that moves with each deck's share."""
        return self._summed((term, term.slopes, weight) for term, weight in self._terms if term.slopes)

    @cached_property
    def _fixed(self) -> Floats:
        pull = self._summed((term, term.feature, weight) for term, weight in self._terms if term.staying)
        set_diagonals(pull, 0)
        return pull

    def _summed(self, parts: Iterable[tuple[Term, Feature, Floats]]) -> Floats:
        total = np.zeros(self.reports.win_rates.shape)
        for term, feature, weight in parts:
            total += weight * term.read(feature, self.reports, self.shapes)
        return total


def pick_chances(pull: Floats, log_appeal: Floats) -> Floats:
    """`P[..., to, from] ∝ exp(log_appeal[to] + pull[to, from])` for one who reconsiders. An illegal deck has -inf."""
    weights = pull + log_appeal[..., None]
    weights -= weights.max(axis=-2, keepdims=True)
    np.exp(weights, out=weights)
    weights /= weights.sum(axis=-2, keepdims=True)
    return weights


def reconsider_chances(behaviour: Behaviour, period_days: float, boost: float = 0.0) -> Floats:
    """`[had a losing record]`: the chance of reconsidering in one period. `boost` is added to the weekly chances."""
    return period_chances(np.array(behaviour.reconsider), behaviour.loss_factor, period_days, boost)


def period_chances(
    reconsider: Floats, loss_factor: Floats | float, period_days: float, boost: Floats | float
) -> Floats:
    """`[..., had a losing record]`: `reconsider_chances`, from arrays of the two keys."""
    weekly = np.stack([reconsider + boost, reconsider * loss_factor + boost], axis=-1)
    return np.asarray(1 - (1 - np.minimum(weekly, 1.0)) ** (period_days / 7))


def losing_chances(
    field_win_rates: Floats, games: int, skill_spread: Floats | float, skill_edge: Floats | float = 0.0
) -> Floats:
    """`[..., deck]`: the chance that a player loses more of their `games` than they win.

    Skill is normal, in logits, with the mean `skill_edge[...]` and the standard deviation `skill_spread[...]`.
    """
    skills = np.asarray(skill_edge)[..., None] + np.asarray(skill_spread)[..., None] * _SKILL_NODES
    rates = np.clip(field_win_rates, 1e-4, 1 - 1e-4)
    odds = np.exp(skills)[..., None] * (rates / (1 - rates))[..., None, :]  # [..., node, deck]
    return np.asarray(_SKILL_WEIGHTS / _SKILL_WEIGHTS.sum() @ _at_most((games - 1) // 2, games, odds))


def _at_most(wins: int, games: int, odds: Floats) -> Floats:
    """The binomial distribution function, from the odds on one win. A short sum is many times quicker than SciPy's."""
    if games > _SHORT_RECORD:
        return np.asarray(bdtr(wins, games, odds / (1 + odds)))
    total, ways = np.zeros_like(odds), 1 + odds
    for won in range(wins, -1, -1):  # Horner's rule for Σ C(games, k) odds^k / (1 + odds)^games
        total *= odds
        total += math.comb(games, won)
    for _ in range(games):
        total /= ways
    return total


def mean_leaving(by_record: Floats, losing: Floats) -> Floats:
    """`[..., deck]`: the fraction who reconsider, from `by_record[..., had a losing record]` and `losing`."""
    return np.asarray(by_record[..., 0] + (by_record[..., 1] - by_record[..., 0]) * losing)


def usual_leaving(report: MetaReport, behaviour: Behaviour, period_days: float, games: int = USUAL_GAMES) -> Floats:
    """`[deck]`: the fraction who reconsider in a period without events."""
    losing = losing_chances(report.win_rates @ report.shares, games, behaviour.skill_spread)
    return mean_leaving(reconsider_chances(behaviour, period_days), losing)


def step_shares(shares: Floats, leaving: Floats, picks: Floats) -> Floats:
    """`[..., deck]`: expected shares one period on, when the fraction `leaving` of each deck's players reconsiders."""
    return np.asarray(shares * (1 - leaving) + times(picks, shares * leaving))


def resting_shares(leaving: Floats, picks: Floats) -> Floats:
    """`[..., deck]`: the shares that `step_shares` leaves as they are."""
    flow = np.linalg.solve(np.eye(leaving.shape[-1]) + 1.0 - picks, np.ones((*leaving.shape, 1)))[..., 0]
    shares = np.maximum(flow, 1e-300) / np.maximum(leaving, 1e-9)
    return np.asarray(shares / shares.sum(axis=-1, keepdims=True))


def solve_appeal(shares: Floats, pulls: ArrayLike, leaving: ArrayLike, sizes: Floats) -> tuple[Floats, Floats]:
    """The log-appeal that holds `shares[..., deck]` at rest, and `[..., segment, deck]`, each segment's shares then.

    `pulls`, `leaving` and `sizes` have one entry a segment, after any axes in front. Iterates
    `appeal *= (observed / predicted)^0.7`, from the answer for the mean segment.
    """
    pulls, leaving, sizes = np.asarray(pulls), np.asarray(leaving), sizes[..., None]
    observed = np.log(np.maximum(shares, 1e-7))  # a deck that nobody plays keeps a trace of appeal
    flow = np.exp(observed) * np.maximum((sizes * leaving).sum(axis=-2), 1e-9)
    log_appeal = _balancing_appeal((sizes[..., None] * pulls).sum(axis=-3), flow)
    damping, last_error = np.array(0.7), np.array(np.inf)
    for _ in range(500):
        by_segment = resting_shares(leaving, pick_chances(pulls, log_appeal[..., None, :]))
        miss = observed - np.log((sizes * by_segment).sum(axis=-2))
        error = np.ptp(miss, axis=-1, keepdims=True)
        if (error < 1e-7).all():
            break
        damping, last_error = np.where(error > last_error, np.maximum(damping * 0.7, 0.05), damping), error
        log_appeal += (error >= 1e-7) * damping * np.clip(miss, -5, 5)
    return log_appeal - np.median(log_appeal, axis=-1, keepdims=True), by_segment


def _balancing_appeal(pull: Floats, flow: Floats) -> Floats:
    """The log-appeal under which as many arrive at each deck as the `flow` that leaves it, by Sinkhorn's scaling."""
    level = pull.mean(axis=-1)  # taken out, or a strong pull would leave the range of floats
    start = np.log(flow) - level
    picks, factor = pick_chances(pull, start) + 1e-300, np.ones(flow.shape)
    going = np.ones((*flow.shape[:-1], 1), bool)  # each stops as it would alone
    for _ in range(100):
        last = factor
        for _ in range(4):
            factor = flow / times(picks, flow / times(picks.mT, factor))
        factor = np.where(going, factor, last)
        going &= np.abs(factor / last - 1).max(axis=-1, keepdims=True) >= 1e-9
        if not going.any():
            break
    return np.asarray(start + np.log(np.where(np.isfinite(factor).all(axis=-1, keepdims=True), factor, 1.0)))
