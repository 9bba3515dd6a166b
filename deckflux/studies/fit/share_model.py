"""Estimate the terms that follow win rates, from how shares move when matchups change.

An extended Kalman filter follows each deck's log share and log-appeal through the choice step. Appeal starts unknown
and drifts, so a deck that always wins and is always popular says nothing: only a change in its matchups does.
"""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import combinations, pairwise
from typing import Any

import numpy as np
from scipy.linalg import cho_factor, cho_solve
from scipy.optimize import minimize

from deckflux.core.arrays import Bools, Floats
from deckflux.sim.choice.behaviour import Behaviour, bounds
from deckflux.sim.choice.rule import (
    features,
    pick_chances,
    step_shares,
    usual_leaving,
)
from deckflux.sim.choice.terms import TERMS
from deckflux.studies.fit.estimate import Estimate
from deckflux.studies.fit.evidence import Evidence
from deckflux.studies.fit.reach import SHOWN_BY_SHARES

# Assumed where shares come without counts. The noise is fitted as a multiple of this sample's.
_NOMINAL_SAMPLE = 5000.0
_START_APPEAL_VARIANCE = 9.0
_MOST_NEWCOMERS = 0.2
# The likelihood takes the size of each matchup change as known. Planted runs put the error of that at about a tenth.
_MATCHUP_ERROR = 0.1
# Standard deviations: appeal's drift in a period and its jump at a patch; then the noise in the reported shares
# and in the players' own choices, both as multiples of a multinomial's.
_START_NOISES = np.array([0.1, 0.2, 0.7, 0.7])
_NOISE_BOUNDS = np.log([(0.002, 3.0), (0.002, 3.0), (0.02, 30.0), (0.02, 30.0)]).tolist()
# A weight may stray this far below what its key allows, so that no response can be told from a small one.
_BELOW_LIMIT = 2.0
_STEP = 0.05  # in a weight, to measure the likelihood's curvature

_FITTED = [at for at, term in enumerate(TERMS) if term.key in SHOWN_BY_SHARES]


@dataclass(frozen=True, eq=False)
class Era:
    """A run of periods with the same decks. Every array is by period first."""

    shares: Floats
    sample_sizes: Floats
    patched: Bools
    leaving: Floats
    steady_pull: Floats  # with the fitted terms' features at their means over the era
    feature_changes: Floats  # [period, to, from, fitted term]: the rest of them, which alone the estimates rest on


def fit_shares(evidence: Evidence, behaviour: Behaviour, games: int) -> dict[str, Estimate]:
    """Maximum-likelihood estimates by key, taking the rest of `behaviour` as given; none if shares cannot speak."""
    spans = _era_spans(evidence)
    if not spans or not evidence.has_matchups or len(evidence.view.archetypes) < 2 or behaviour.reconsider < 1e-3:
        return {}
    start = np.append(behaviour.weights()[_FITTED], np.log(_START_NOISES))
    estimates, best = _maximise([_read_era(evidence, span, behaviour, games) for span in spans], start)
    if found := {each.key: max(each.value, TERMS[at].limits[0]) for at, each in estimates.items() if each.identified}:
        behaviour = behaviour.model_copy(update=found)  # once more, with the steady part at the weights just found
        estimates, _ = _maximise([_read_era(evidence, span, behaviour, games) for span in spans], best)
    return {each.key: each for each in estimates.values()}


def _maximise(eras: list[Era], start: Floats) -> tuple[dict[int, Estimate], Floats]:
    """The estimates by their term's place, and where the likelihood peaks in the weights and the log noises."""
    count = len(_FITTED)

    def deviances(weights: Floats, log_noises: Floats) -> Floats:
        return np.concatenate([_deviances(era, weights, np.exp(2 * log_noises)) for era in eras])

    def mean_deviance(values: Floats) -> float:
        return float(deviances(values[:count], values[count:]).sum()) / sum(era.shares[1:].size for era in eras)

    limits = [map(TERMS[at].weight, bounds(TERMS[at].key)) for at in _FITTED]
    ranges = [*((low - _BELOW_LIMIT, high) for low, high in limits), *_NOISE_BOUNDS]
    options: Any = {"ftol": 1e-6, "eps": 1e-5, "maxiter": 60}
    best = minimize(mean_deviance, start, method="L-BFGS-B", bounds=ranges, options=options).x
    weights = best[:count]
    errors = _standard_errors(lambda shift: deviances(weights + shift, best[count:]) / 2, count)
    estimates = {
        at: Estimate.of(TERMS[at].key, "shares", weight, np.hypot(error, _MATCHUP_ERROR * weight), TERMS[at].is_factor)
        for at, weight, error in zip(_FITTED, weights, errors, strict=True)
    }
    return estimates, best


def _standard_errors(misfits: Callable[[Floats], Floats], count: int) -> Floats:
    """From `misfits(shift)[period]`, the negative log-likelihoods with `count` weights shifted from their best.

    Periods that disagree with each other widen the errors (a sandwich estimate).
    """
    steps, at_best = _STEP * np.eye(count), misfits(np.zeros(count)).sum()
    above, below = (np.array([misfits(sign * step) for step in steps]) for sign in (1, -1))
    bends = (above + below).sum(axis=1) - 2 * at_best
    information = np.diag(bends)
    for i, j in combinations(range(count), 2):
        both = misfits(steps[i] + steps[j]).sum() + misfits(-steps[i] - steps[j]).sum() - 2 * at_best
        information[i, j] = information[j, i] = (both - bends[i] - bends[j]) / 2
    sizes, axes = np.linalg.eigh(information / _STEP**2)
    covariance = (axes / np.maximum(sizes, 1e-9)) @ axes.T
    influences = covariance @ (above - below) / (2 * _STEP)
    return np.asarray(np.sqrt(np.maximum(np.diag(covariance), (influences**2).sum(axis=1))))


def _era_spans(evidence: Evidence) -> list[slice]:
    """An era ends at a reshuffle, or when decks that were unknown at its start have taken too much of play."""
    starts = [0]
    for period in range(1, len(evidence.view.periods)):
        newcomers = evidence.view.shares[period, ~_known(evidence, starts[-1])].sum()
        if evidence.reshuffled[period] or newcomers > _MOST_NEWCOMERS:
            starts.append(period)
    # The first step of an era only reveals appeal, so it takes two steps to learn anything.
    return [slice(start, end) for start, end in pairwise([*starts, len(evidence.view.periods)]) if end - start > 2]


def _known(evidence: Evidence, period: int) -> Bools:
    return np.asarray(evidence.view.played[: period + 1].any(axis=0))


def _read_era(evidence: Evidence, span: slice, behaviour: Behaviour, games: int) -> Era:
    decks = evidence.leading(span)
    decks = decks[evidence.view.played[span, decks].any(axis=0) & _known(evidence, span.start)[decks]]
    reports = [evidence.report(period, decks) for period in range(span.start, span.stop)]
    steady = np.array([features(report, behaviour) for report in reports])
    changes = steady[..., _FITTED] - steady[..., _FITTED].mean(axis=0)
    steady[..., _FITTED] -= changes
    counted = evidence.view.counts[span, decks].sum(axis=1)
    return Era(
        shares=np.array([report.shares for report in reports]),
        sample_sizes=np.maximum(np.nan_to_num(counted, nan=_NOMINAL_SAMPLE), 1.0),
        patched=evidence.patched[span],
        leaving=np.array([usual_leaving(report, behaviour, evidence.period_days, games) for report in reports]),
        steady_pull=steady @ behaviour.weights(),
        feature_changes=changes,
    )


def _deviances(era: Era, weights: Floats, variances: Floats) -> Floats:
    """Twice the negative log-likelihood of each period's shares, given the earlier ones."""
    drift, jump, report_noise, choice_noise = variances
    size, pulls = era.shares.shape[1], era.steady_pull + era.feature_changes @ weights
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
