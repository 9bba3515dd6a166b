"""Estimate `win_rate_strength` from how shares move when matchups change.

An extended Kalman filter follows each deck's log share and log-appeal through the choice step. Appeal starts unknown
and drifts, so a deck that always wins and is always popular says nothing: only a change in its matchups does.
"""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from scipy.linalg import cho_factor, cho_solve
from scipy.optimize import Bounds, minimize

from deckflux.core.arrays import Bools, Floats
from deckflux.sim.choice.behaviour import Behaviour
from deckflux.sim.choice.rule import log_pull, losing_chances, pick_chances, reconsider_chances, step_shares
from deckflux.studies.fit.estimate import Estimate
from deckflux.studies.fit.evidence import Evidence

# Assumed where shares come without counts. The noise is fitted as a multiple of this sample's.
_NOMINAL_SAMPLE = 5000.0
_START_APPEAL_VARIANCE = 9.0
_MOST_NEWCOMERS = 0.2
# The likelihood takes the size of each matchup change as known. Planted runs put the error of that at about a tenth.
_MATCHUP_ERROR = 0.1
# Standard deviations: appeal's drift in a period and its jump at a patch; then the noise in the reported shares
# and in the players' own choices, both as multiples of a multinomial's.
_START_NOISES = np.array([0.1, 0.2, 0.7, 0.7])
# Of the strength, then of those noises' logarithms.
_BOUNDS = Bounds([-2.0, *np.log([0.002, 0.002, 0.02, 0.02])], [20.0, *np.log([3.0, 3.0, 30.0, 30.0])])


@dataclass(frozen=True, eq=False)
class Era:
    """A run of periods with the same decks. Every array is by period first."""

    shares: Floats
    sample_sizes: Floats
    patched: Bools
    leaving: Floats
    steady_pull: Floats  # with the win-rate response at its mean over the era
    response_change: Floats  # the rest of that response, which alone the estimate rests on


def fit_shares(evidence: Evidence, behaviour: Behaviour, games: int) -> Estimate | None:
    """The maximum-likelihood strength, taking the rest of `behaviour` as given; None if shares cannot speak to it."""
    spans = _era_spans(evidence)
    if not spans or not evidence.has_matchups or evidence.shares.shape[1] < 2 or behaviour.reconsider < 1e-3:
        return None
    start = np.append(behaviour.win_rate_strength, np.log(_START_NOISES))
    estimate, best = _maximise([_read_era(evidence, span, behaviour, games) for span in spans], start)
    if estimate.identified:  # once more, with the steady part of the response at the strength just found
        behaviour = behaviour.model_copy(update={"win_rate_strength": max(estimate.value, 0.0)})
        estimate, _ = _maximise([_read_era(evidence, span, behaviour, games) for span in spans], best)
    return estimate


def _maximise(eras: list[Era], start: Floats) -> tuple[Estimate, Floats]:
    """The estimate, and where the likelihood peaks in the strength and the log noises."""

    def deviances(strength: float, log_noises: Floats) -> Floats:
        return np.concatenate([_deviances(era, strength, np.exp(2 * log_noises)) for era in eras])

    def mean_deviance(values: Floats) -> float:
        return float(deviances(values[0], values[1:]).sum()) / sum(era.shares[1:].size for era in eras)

    best = minimize(
        mean_deviance,
        start,
        method="L-BFGS-B",
        bounds=_BOUNDS,
        options={"ftol": 1e-6, "eps": 1e-5, "maxiter": 60},
    ).x
    strength, step = float(best[0]), 0.05
    below, at, above = (deviances(strength + shift, best[1:]) / 2 for shift in (-step, 0.0, step))
    information = max(float((below - 2 * at + above).sum()) / step**2, 1e-9)
    # Periods that disagree with each other widen the interval (a sandwich estimate).
    disagreement = float((((above - below) / (2 * step)) ** 2).sum())
    error = float(np.hypot(np.sqrt(max(information, disagreement)) / information, _MATCHUP_ERROR * strength))
    return Estimate("win_rate_strength", "shares", strength, error), best


def _era_spans(evidence: Evidence) -> list[slice]:
    """An era ends at a reshuffle, or when decks that were unknown at its start have taken too much of play."""
    starts = [0]
    for period in range(1, len(evidence.periods)):
        newcomers = evidence.shares[period, ~_known(evidence, starts[-1])].sum()
        if evidence.reshuffled[period] or newcomers > _MOST_NEWCOMERS:
            starts.append(period)
    # The first step of an era only reveals appeal, so it takes two steps to learn anything.
    return [slice(start, end) for start, end in pairwise([*starts, len(evidence.periods)]) if end - start > 2]


def _known(evidence: Evidence, period: int) -> Bools:
    return np.asarray(evidence.shares[: period + 1].any(axis=0))


def _read_era(evidence: Evidence, span: slice, behaviour: Behaviour, games: int) -> Era:
    decks = evidence.leading(span)
    decks = decks[evidence.shares[span, decks].any(axis=0) & _known(evidence, span.start)[decks]]
    periods = range(span.start, span.stop)
    reports = [evidence.report(period, decks) for period in periods]
    classes, deaf = evidence.same_class[np.ix_(decks, decks)], behaviour.model_copy(update={"win_rate_strength": 0.0})
    content, losing = reconsider_chances(behaviour, evidence.period_days)
    lost = np.array([losing_chances(rates @ shares, games, behaviour.skill_spread) for shares, rates in reports])
    shape = behaviour.win_rate_response, behaviour.softness
    response = np.array([evidence.win_rate_response(period, decks, *shape) for period in periods])
    other_pull = np.array([log_pull(shares, rates, classes, deaf) for shares, rates in reports])
    return Era(
        shares=np.array([shares for shares, _ in reports]),
        sample_sizes=np.maximum(np.nan_to_num(evidence.counts[span, decks].sum(axis=1), nan=_NOMINAL_SAMPLE), 1.0),
        patched=evidence.patched[span],
        leaving=content + (losing - content) * lost,
        steady_pull=other_pull + behaviour.win_rate_strength * response.mean(axis=0),
        response_change=response - response.mean(axis=0),
    )


def _deviances(era: Era, strength: float, variances: Floats) -> Floats:
    """Twice the negative log-likelihood of each period's shares, given the earlier ones."""
    drift, jump, report_noise, choice_noise = variances
    size, pulls = era.shares.shape[1], era.steady_pull + strength * era.response_change
    own, appeal = np.arange(size), size + np.arange(size)
    counts = era.shares * era.sample_sizes[:, None] + 0.5
    shares = counts[0] / counts[0].sum()
    log_appeal = _first_appeal(shares, counts[1] / counts[1].sum(), era.leaving[0], pulls[0])
    covariance = np.diag(np.append(report_noise / counts[0], np.full(size, _START_APPEAL_VARIANCE)))
    deviances = np.zeros(len(counts) - 1)
    for period in range(1, len(counts)):
        # A small deck's appeal is the less steady.
        covariance[appeal, appeal] += (drift + jump * era.patched[period]) * np.sqrt(0.05 / (shares + 0.002))
        leaving = era.leaving[period - 1]
        shares, slopes = _step(shares, leaving, pick_chances(pulls[period - 1], log_appeal))
        covariance[:size] = slopes @ covariance
        covariance[:, :size] = covariance @ slopes.T
        expected = shares * era.sample_sizes[period] + 0.5
        covariance[own, own] += choice_noise * (1 - (1 - leaving) ** 2) / expected

        # Shares sum to 1, so a miss common to all decks carries no news: the added 1 discounts it.
        miss = np.log(counts[period] / expected)
        factor = cho_factor(covariance[:size, :size] + np.diag(report_noise / expected) + 1.0, check_finite=False)
        solved = cho_solve(factor, np.column_stack([miss, covariance[:size]]), check_finite=False)
        deviances[period - 1] = miss @ solved[:, 0] + 2 * np.log(np.diag(factor[0])).sum()
        update = np.clip(miss @ solved[:, 1:], -5, 5)
        covariance -= covariance[:, :size] @ solved[:, 1:]
        covariance = (covariance + covariance.T) / 2
        shares, log_appeal = shares * np.exp(update[:size]) + 1e-9, log_appeal + update[size:]
        shares /= shares.sum()
    return deviances[1:]


def _first_appeal(before: Floats, after: Floats, leaving: Floats, pull: Floats) -> Floats:
    """About the log-appeal that explains an era's first step: a point for the filter to linearise at."""
    arrivals = np.maximum(after - before * (1 - leaving), 0.3 * after * leaving)
    log_appeal = np.log(arrivals)
    for _ in range(5):
        log_appeal += np.log(arrivals / (pick_chances(pull, log_appeal) @ (before * leaving) + 1e-12))
    return np.asarray(log_appeal)


def _step(shares: Floats, leaving: Floats, picks: Floats) -> tuple[Floats, Floats]:
    """The next shares, and the slopes of their logarithms in the log shares and the log-appeal."""
    following, flows = step_shares(shares, leaving, picks) + 1e-12, picks * (shares * leaving)
    by_share = np.diag(shares * (1 - leaving)) + flows - np.outer(following, shares)
    by_appeal = np.diag(flows.sum(axis=1)) - flows @ picks.T
    return following, np.hstack([by_share, by_appeal]) / following[:, None]
