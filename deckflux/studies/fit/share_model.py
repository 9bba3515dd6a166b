"""Estimate the terms that follow win rates, and how appeal fades and drifts, from how shares move.

Appeal starts unknown and drifts, so a deck that always wins and is always popular says nothing of a term: only a
change in its matchups, or in the field that it meets, does.
"""

from collections.abc import Callable

import numpy as np
from scipy.optimize import lsq_linear

from deckflux.core.arrays import Floats
from deckflux.core.intervals import STANDARD_ERRORS
from deckflux.sim.choice.behaviour import Behaviour, bounds
from deckflux.sim.choice.terms import TERMS
from deckflux.studies.fit.eras import Era, read_eras
from deckflux.studies.fit.estimate import KeyEstimate
from deckflux.studies.fit.evidence import FitEvidence
from deckflux.studies.fit.reach import SHOWN_BY_SHARES
from deckflux.studies.fit.share_filter import Misses, Motion, follow_era

# The likelihood takes the size of each matchup change as known. Planted runs put the error of that at about a tenth.
_MATCHUP_ERROR = 0.1
_START = Motion(0.0, 0.01, 0.04, 0.25, 0.5, 0.5, 0.2)
_LEAST = Motion(-0.1, 0.0, 0.0, 0.0, 1e-3, 1e-3, 0.0)
_MOST = Motion(0.6, 4.0, 9.0, 1.0, 900.0, 900.0, 3.0)
# A weight may stray this many scales below what its key allows, so that no response can be told from a small one.
_BELOW_LIMIT = 2.0

Model = Callable[[Floats], list[Misses]]


def fit_shares(evidence: FitEvidence, behaviour: Behaviour, games: int) -> dict[str, KeyEstimate]:
    """Maximum-likelihood estimates by key, taking the rest of `behaviour` as given; none if shares cannot speak."""
    eras = read_eras(evidence, behaviour, games) if behaviour.reconsider >= 1e-3 else []
    if not eras:
        return {}
    fitted = [at for at, term in enumerate(TERMS) if term.key in SHOWN_BY_SHARES and evidence.has_matchups]
    estimates, best = _fit(eras, behaviour.weights(), fitted, np.append(behaviour.weights()[fitted], _START))
    if not fitted:
        return {each.key: each for each in estimates}
    # Once more, under the weights that will be used: those just found, or the defaults where they are too vague.
    sharp = [place for place, each in enumerate(estimates[: len(fitted)]) if each.identified]
    found = behaviour.model_copy(update={estimates[place].key: estimates[place].allowed[0] for place in sharp})
    start = np.append(best[sharp], best[len(fitted) :] if sharp else _START)
    again, _ = _fit(eras, found.weights(), [fitted[place] for place in sharp], start)
    return {each.key: each for each in (*estimates, *again)}


def _fit(eras: list[Era], held: Floats, fitted: list[int], start: Floats) -> tuple[list[KeyEstimate], Floats]:
    """The estimates, and where the likelihood peaks in the weights of the `fitted` terms and then in `Motion`.

    Each feature's mean over an era keeps the weight `held`, so that the estimates rest on its changes alone.
    """
    count, terms = len(fitted), [TERMS[at] for at in fitted]
    means = [np.mean([step.features for step in era.steps], axis=0) for era in eras]

    def model(values: Floats) -> list[Misses]:
        weights, motion = held.copy(), Motion(*values[count:])
        weights[fitted] = values[:count]
        pulls = (mean @ (held - weights) for mean in means)
        return [follow_era(era, weights, pull, motion) for era, pull in zip(eras, pulls, strict=True)]

    least = [term.weight(bounds(term.key)[0]) - _BELOW_LIMIT * term.scale for term in terms]
    most = [term.weight(bounds(term.key)[1]) for term in terms]
    best, errors = _maximise(model, start, np.append(least, _LEAST), np.append(most, _MOST))
    estimates = [
        KeyEstimate.of(term.key, "shares", weight, np.hypot(error, _MATCHUP_ERROR * weight), term.is_factor)
        for term, weight, error in zip(terms, best, errors, strict=False)
    ]
    motion, error = Motion(*best[count:].tolist()), Motion(*errors[count:].tolist())
    estimates.append(KeyEstimate("fade", "shares", motion.fade, error.fade))
    estimates.append(_drift(motion.drift_variance, np.hypot(error.drift_variance, _unseen_variance(eras, held))))
    return estimates, best


def _unseen_variance(eras: list[Era], weights: Floats) -> float:
    """About how much weekly variance of log pull the counted games leave in doubt. It can pass for drift."""
    doubts = [
        np.diff(era.misreadings @ weights, axis=0).mean(axis=2) ** 2 * era.shares[1:-1] / era.weeks for era in eras
    ]
    return float(np.concatenate([own.sum(axis=1) for own in doubts]).mean())


def _drift(variance: float, error: float) -> KeyEstimate:
    """The root of a variance, with an error that reaches both ends of its interval."""
    low, drift, high = np.sqrt(np.maximum(variance + STANDARD_ERRORS * error * np.array([-1, 0, 1]), 0)).tolist()
    return KeyEstimate("drift", "shares", drift, max(high - drift, drift - low) / STANDARD_ERRORS)


def _maximise(model: Model, values: Floats, least: Floats, most: Floats) -> tuple[Floats, Floats]:
    """The likeliest values within bounds, by Fisher scoring, and their standard errors.

    Periods that disagree with each other widen the errors (a sandwich estimate), and so do few readings a value.
    """
    misses = model(values)
    for _ in range(15):
        scores, information = _scores(model, values, misses)
        information += np.diag(1e-6 * np.diag(information) + (most - least) ** -2.0)
        units = np.diag(information) ** -0.5
        root, score = np.linalg.cholesky(information * np.outer(units, units)), units * scores.sum(axis=0)
        room = (least - values) / units, (most - values) / units
        step = units * lsq_linear(root.T, np.linalg.solve(root, score), room, method="bvls").x
        for length in 0.4 ** np.arange(5):
            trial = np.clip(values + length * step, least, most)
            trial_misses = model(trial)
            if (gain := _deviance(misses) - _deviance(trial_misses)) > 0:
                values, misses = trial, trial_misses
                break
        if not gain > 0.1:
            break
    covariance = np.linalg.inv(information)
    influences = (scores - scores.mean(axis=0)) @ covariance
    readings = sum(era.values[:, 1:].size for era in misses)
    variances = np.maximum(np.diag(covariance), (influences**2).sum(axis=0))
    return values, np.sqrt(variances * readings / max(readings - len(values), 1e-3))


def _deviance(misses: list[Misses]) -> float:
    return sum(era.deviance() for era in misses)


def _scores(model: Model, values: Floats, misses: list[Misses]) -> tuple[Floats, Floats]:
    """`[period, value]`, the slopes of the log-likelihood, and its Fisher information: both those of normal misses."""
    nudges = 1e-4 * (np.abs(values) + 1e-2)
    nudged = [model(values + nudge) for nudge in np.diag(nudges)]
    scores, information = [], np.zeros((len(values), len(values)))
    for own, *others in zip(misses, *nudged, strict=True):
        whiten = np.linalg.inv(np.linalg.cholesky(own.covariances))
        miss = np.einsum("pij,pj->pi", whiten, own.values)
        by_miss = np.einsum("pij,vpj->vpi", whiten, np.array([other.values - own.values for other in others]))
        by_spread = whiten @ np.array([other.covariances - own.covariances for other in others]) @ whiten.swapaxes(1, 2)
        excess = miss[:, :, None] * miss[:, None, :] - np.eye(miss.shape[1])
        scores.append((by_spread * excess).sum(axis=(2, 3)) / 2 - (by_miss * miss).sum(axis=2))
        slopes = np.hstack([by_miss.reshape(len(values), -1), by_spread.reshape(len(values), -1) / np.sqrt(2)])
        information += slopes @ slopes.T
    return np.hstack(scores).T / nudges, information / np.outer(nudges, nudges)
