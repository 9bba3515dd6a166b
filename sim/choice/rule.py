"""The choice rule as pure functions on arrays, for agents, the expectation, fits and backtests alike.

Matrices are indexed `[to, from]`: a move to the row's deck from the column's. Where a shape begins with `...`, the
function takes any axes in front, and so steps many worlds at once.
"""

import math
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np
from scipy.special import bdtr

from deckflux.core.arrays import Floats, normalise, set_diagonals, times
from deckflux.sim.choice.behaviour import Behaviour
from deckflux.sim.choice.terms import TERMS, Feature, MetaReport, Responses, Term
from deckflux.sim.compiled import compiled

# Games in a player's record, where nothing says how many.
USUAL_GAMES = 10

# Up to this many games, the binomial distribution is summed term by term.
_SHORT_RECORD = 30
# Gauss-Hermite quadrature over a player's skill.
_SKILL_NODES, _SKILL_WEIGHTS = np.polynomial.hermite_e.hermegauss(5)


def features(report: MetaReport, shapes: Responses) -> Floats:
    """`[to, from, term]`: every term's feature, so that `features @ behaviour.weights()` is `log_pull`."""
    stack, each_alone = report[None], np.eye(len(TERMS))[:, None]
    return np.stack([Pulls(stack, shapes, weights).at(stack.shares)[0] for weights in each_alone], axis=-1)


def log_pull(report: MetaReport, behaviour: Behaviour) -> Floats:
    """`[to, from]`: the sum over the terms of weight × feature, in nats."""
    return np.asarray(Pulls(report[None], behaviour, behaviour.weights()[None]).at(report.shares[None])[0])


class Pulls:
    """`log_pull` for a stack of reports with `weights[report, term]`. What does not depend on the shares is cached."""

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
        """`[report, to, from]`: the terms in which the shares matter only to one who stays, without that case."""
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


def reconsider_chances(
    reconsider: Floats | float, loss_factor: Floats | float, period_days: float, boost: Floats | float = 0.0
) -> Floats:
    """`[..., had a losing record]`: the chance of reconsidering in a period. `boost` is added to the weekly chance."""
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
    return mean_leaving(reconsider_chances(behaviour.reconsider, behaviour.loss_factor, period_days), losing)


def step_shares(shares: Floats, leaving: Floats, picks: Floats) -> Floats:
    """`[..., deck]`: expected shares one period on, when the fraction `leaving` of each deck's players reconsiders."""
    return np.asarray(shares * (1 - leaving) + times(picks, shares * leaving))


def solve_appeal(shares: Floats, pulls: Floats, leaving: Floats, sizes: Floats) -> tuple[Floats, Floats]:
    """The log-appeal that holds `shares[..., deck]` at rest, and `[..., segment, deck]`, each segment's shares then.

    `pulls`, `leaving` and `sizes` have one entry a segment, after any axes in front. Iterates
    `appeal *= (observed / predicted)^0.7`, from the answer for the mean segment.
    """
    sizes = sizes[..., None]
    observed = np.log(np.maximum(shares, 1e-7))  # a deck that nobody plays keeps a trace of appeal
    flow = np.exp(observed) * np.maximum((sizes * leaving).sum(axis=-2), 1e-9)
    log_appeal = _balancing_appeal((sizes[..., None] * pulls).sum(axis=-3), flow)
    damping, last_error = np.array(0.7), np.array(np.inf)
    for _ in range(500):
        picks = pick_chances(pulls, log_appeal[..., None, :])
        resting_flow = np.linalg.solve(np.eye(shares.shape[-1]) + 1.0 - picks, np.ones((*leaving.shape, 1)))[..., 0]
        by_segment = normalise(np.maximum(resting_flow, 1e-300) / np.maximum(leaving, 1e-9))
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
    going = np.ones((*flow.shape[:-1], 1), bool)  # each world stops by itself, so a stack changes no result
    for _ in range(100):
        last = factor
        for _ in range(4):
            factor = flow / times(picks, flow / times(picks.mT, factor))
        factor = np.where(going, factor, last)
        going &= np.abs(factor / last - 1).max(axis=-1, keepdims=True) >= 1e-9
        if not going.any():
            break
    return np.asarray(start + np.log(np.where(np.isfinite(factor).all(axis=-1, keepdims=True), factor, 1.0)))


# A period's choices, spread over its days.
#
# Were all players to answer one report at once, they would pile into the same counter and overshoot, the more so the
# longer the period. So they reconsider on different days, and the live terms see the field as earlier choices have
# left it. A player who reconsiders twice keeps the later choice. With no live term this is one choice on the report.

# A report is never older than this when players choose.
NEWS_DAYS = 7
# The largest fraction who choose on one view of the field. It keeps three decks in a cycle of 80% matchups at rest.
_LARGEST_STEP = 0.1
_FEWEST_STEPS, _MOST_STEPS = 7, 60


def period_picks(report: MetaReport, behaviour: Behaviour, leaving: Floats, period_days: float) -> Floats:
    """`[to, from]`: `stacked_picks` for one group of players in one world, whose decks have equal appeal."""
    pulls, leaving = Pulls(report[None], behaviour, behaviour.weights()[None]), leaving[None, None]
    return np.asarray(stacked_picks([pulls], report.shares[None], 0 * leaving, leaving, period_days, None)[0, 0])


def stacked_picks(
    groups: Sequence[Pulls],
    shares: Floats,
    log_appeal: Floats,
    leaving: Floats,
    period_days: float,
    current_win_rates: Floats | None,
) -> Floats:
    """`[world, group, to, from]`: where those who reconsider in a period end it.

    `shares` is `[world, deck]`. `log_appeal` and `leaving`, a fraction of all players, are `[world, group, deck]`.
    From the second week of a long period, live terms see the `current_win_rates` in place of the report's.
    """
    picks = _by_group([each.at(shares) for each in groups])
    slopes = later_slopes = _by_group([each.live_slopes for each in groups])
    news: Floats = np.zeros(leaving.shape)
    if current_win_rates is not None and period_days > NEWS_DAYS:
        told = [Pulls(replace(each.reports, win_rates=current_win_rates), each.shapes, each.weights) for each in groups]
        later_slopes = _by_group([each.live_slopes for each in told])
        news = _by_group([now.live(shares) - then.live(shares) for now, then in zip(told, groups, strict=True)])
    log_appeal, leaving = np.ascontiguousarray(log_appeal), np.ascontiguousarray(leaving)
    _add_appeal(picks, log_appeal)
    np.exp(picks, out=picks)  # several times quicker than inside a kernel
    _choose_by_day(picks, leaving, slopes, later_slopes, news, NEWS_DAYS / period_days)
    return picks


def _by_group(parts: Sequence[Floats]) -> Floats:
    return np.ascontiguousarray(parts[0][:, None] if len(parts) == 1 else np.stack(parts, axis=1))


@compiled
def _add_appeal(pulls: Floats, log_appeal: Floats) -> None:
    """Add it to `pulls[world, group, to, from]`, and lower each column until its largest is 0."""
    worlds, groups, decks = log_appeal.shape
    largest = np.empty(decks)
    for world in range(worlds):
        for group in range(groups):
            largest[:] = -np.inf
            for to in range(decks):
                appeal = log_appeal[world, group, to]
                for held in range(decks):
                    pull = pulls[world, group, to, held] + appeal
                    largest[held] = pull if pull > largest[held] else largest[held]
            for to in range(decks):
                appeal = log_appeal[world, group, to]
                for held in range(decks):
                    pulls[world, group, to, held] += appeal - largest[held]


@compiled
def _choose_by_day(
    picks: Floats, leaving: Floats, slopes: Floats, later_slopes: Floats, news: Floats, news_from: float
) -> None:
    """Turn `picks[world, group, to, from]` from weights into the mean of each step's picks, by how much of it lasts.

    In a step, live terms tilt each deck's row by `slopes @ moved`, where `moved` is the change in shares so far. After
    the part `news_from` of the period, it is `news + later_slopes @ moved`. A step's picks are
    `tilts[to] · weights[to, from] · scales[from]`, so only the two vectors are kept of it.
    """
    worlds, groups, decks = leaving.shape
    tilts, scales = np.empty((groups, _MOST_STEPS + 1, decks)), np.empty((groups, _MOST_STEPS + 1, decks))
    moved, arrived, row, mixed = np.empty(decks), np.empty(decks), np.empty(decks), np.empty((decks, decks))
    for world in range(worlds):
        moving = min(max(leaving[world].sum(), 1e-300), 1.0)
        staying = max(1 - moving, (1 - _LARGEST_STEP) ** _MOST_STEPS)
        steps = max(_FEWEST_STEPS, math.ceil(math.log(staying) / math.log(1 - _LARGEST_STEP)))
        rate, lasting = 1 - staying ** (1 / steps), 0.0
        moved[:] = 0.0
        for step in range(steps):
            has_news, lasting = step >= steps * news_from - 1e-9, lasting * (1 - rate) + 1
            arrived[:] = 0.0
            for group in range(groups):
                weights, tilt, scale = picks[world, group], tilts[group, step], scales[group, step]
                np.dot((later_slopes if has_news else slopes)[world, group], moved, tilt)
                for to in range(decks):
                    tilt[to] = math.exp(tilt[to] + has_news * news[world, group, to])
                np.dot(tilt, weights, scale)
                for held in range(decks):
                    scale[held] = 1 / scale[held]
                    row[held] = scale[held] * leaving[world, group, held]
                np.dot(weights, row, mixed[0])
                for deck in range(decks):
                    arrived[deck] += tilt[deck] * mixed[0, deck] - leaving[world, group, deck]
            for deck in range(decks):  # `rate` of the way to where all of this step's picks would lead
                moved[deck] += rate * (arrived[deck] / moving - moved[deck])

        for group in range(groups):
            lasts = 1 / lasting
            for step in range(steps - 1, -1, -1):
                for to in range(decks):
                    tilts[group, step, to] *= lasts
                lasts *= 1 - rate
            np.dot(tilts[group, :steps].T, scales[group, :steps], mixed)
            for to in range(decks):
                for held in range(decks):
                    picks[world, group, to, held] *= mixed[to, held]
