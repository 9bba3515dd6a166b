"""The filter's two steps, compiled: predict by the choice rule, and update on counted decks.

Each deck has three states: its log share x, its log appeal m, and the log factor b by which top cuts overstate it.
Their means move together, by the choice rule. Their errors are taken to be independent between decks, so each deck
keeps a 3 × 3 covariance, and a step costs time in proportion to the decks. A share is gamma-distributed, and a count
overdispersed Poisson, so the update is that of a dynamic generalised linear model (West, Harrison and Migon, 1985).

Several filters with different `parameters` run side by side, in `state[filter, deck, field]`.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from deckflux.core.arrays import Floats, Ints
from deckflux.sim.compiled import compiled

# The fields of a deck's state. A share of 0 marks a deck that has not been seen yet. XX to BB are covariances, and
# UNTESTED is the variance that has been added since the last observation.
SHARE, APPEAL, BIAS, XX, XM, MM, XB, MB, BB, UNTESTED = range(FIELDS := 10)
# The parameters of a filter: behaviour keys, and how a sample is noisier than independent draws.
RATE, FIELD_STRENGTH, FADE, DRIFT, FASHION, UPHEAVAL, DISPERSION, LARGEST_SAMPLE = range(PARAMETERS := 8)

# `drift` and `fashion` are those of a deck with this share.
USUAL_SHARE = 0.05
_LONGEST_STEP_DAYS = 3.5
_LEAST_SHARE = 1e-6
# The absence of a deck that is expected fewer times than this says nothing of whether it has jumped.
_FEWEST_EXPECTED = 0.1
# A rare deck may be counted this often by chance when it is first seen.
_STRAYS = 3


class Constants(NamedTuple):
    """What is taken to be alike in every game."""

    jump_chance: float = 0.05  # steps have heavy tails: this often, one is a jump
    jump: float = 20.0  # its variance, in usual steps
    jump_lasts: float = 0.5  # the part of a jump that is in appeal too
    stir_days: float = 7.0  # after an event a meta runs faster, in choices and steps alike, for about this long
    patch_stir: float = 2.0  # the extra speed at first, as a multiple of the usual
    release_stir: float = 10.0
    haste: float = 1.0  # the part of that speed which choices have
    release_upheaval: float = 3.0  # a release moves appeal this many times as far as a patch
    sudden: float = 0.5  # the part of an event's variance in appeal that is in shares at once
    new_share: float = 0.002  # the prior of a deck that is seen for the first time
    new_variance: float = 10.0
    bias_drift: float = 0.07  # the standard deviation of b's step in a week
    news_error: float = 0.02  # at this standard error of a win rate, half of a change in its estimate is news
    learning_rate: float = 0.5  # the power of the likelihood by which filters are weighed, as the model is not exact


class Pull(NamedTuple):
    """The choice rule among the leading decks, as one report has it. Other decks are chosen by appeal alone."""

    decks: Ints
    kernel: Floats  # [to, from]: the factor of all terms but the field's
    edges: Floats  # [deck, opponent]: points of win rate above 50%


# The kernels are plain loops over numbers, as Numba takes seconds to compile expressions of whole arrays.


@compiled
def choice_weights(state: Floats, field_strength: float, pull: Pull, weights: Floats) -> None:
    """Fill `weights[deck]` with the fraction of those who reconsider that picks each deck, in one filter."""
    decks, kernel, edges = pull
    leading = len(decks)
    shares, appeal, work = np.empty(leading), np.empty(leading), np.empty(leading)
    leading_share, others_appeal = 0.0, 0.0
    for deck in range(len(state)):
        weights[deck] = math.exp(min(state[deck, APPEAL], 30.0)) if state[deck, SHARE] > 0 else 0.0
    for at in range(leading):
        shares[at], appeal[at], weights[decks[at]] = state[decks[at], SHARE], weights[decks[at]], 0.0
        leading_share += shares[at]
    for deck in range(len(state)):
        others_appeal += weights[deck]
    total, flow = others_appeal, 0.0
    if leading_share > 0:
        np.dot(edges, shares, work)
        for at in range(leading):
            appeal[at] *= math.exp(field_strength * work[at] / leading_share)
            total += appeal[at]
        np.dot(appeal, kernel, work)
        for at in range(leading):  # each deck's players, over the sum of the pulls that they feel
            shares[at] /= work[at] + others_appeal
            flow += shares[at]
        np.dot(kernel, shares, work)
    from_others = max(1 - leading_share, 0.0) / total
    for deck in range(len(state)):
        weights[deck] *= flow + from_others
    for at in range(leading if leading_share > 0 else 0):
        weights[decks[at]] = appeal[at] * (work[at] + from_others)


@compiled
def change_pull(state: Floats, parameters: Floats, old: Pull, new: Pull, news: Floats) -> None:
    """Move appeal so that players pick under `new` as they did under `old`, but for `news[deck]`, in points."""
    size = state.shape[1]
    before, after = np.empty(size), np.empty(size)
    for at in range(len(state)):
        decks, field_strength, total = state[at], parameters[at, FIELD_STRENGTH], 0.0
        choice_weights(decks, field_strength, old, before)
        for _ in range(3):
            choice_weights(decks, field_strength, new, after)
            for deck in range(size):
                decks[deck, APPEAL] += math.log(before[deck] / after[deck]) if before[deck] * after[deck] > 0 else 0.0
        for deck in range(size):
            decks[deck, APPEAL] += field_strength * news[deck]
            total += math.exp(decks[deck, APPEAL]) if decks[deck, SHARE] > 0 else 0.0
        for deck in range(size):  # so that a new deck's appeal is on the scale of its share
            decks[deck, APPEAL] -= math.log(total)


@compiled
def predict(state: Floats, parameters: Floats, constants: Constants, pull: Pull, days: float, stir: float) -> float:
    """Move every filter on by some days without events, and return what is then left of `stir`."""
    if days <= 0 or not _has_begun(state[0]):
        return stir
    steps = math.ceil(days / _LONGEST_STEP_DAYS)
    weeks, picks = days / steps / 7, np.empty(state.shape[1])
    calming = math.exp(-days / steps / constants.stir_days)
    for _ in range(steps):
        mean_stir = stir * (1 - calming) * constants.stir_days * steps / days
        for at in range(len(state)):
            choice_weights(state[at], parameters[at, FIELD_STRENGTH], pull, picks)
            _step(state[at], parameters[at], constants, picks, weeks, 1 + mean_stir)
        stir *= calming
    return stir


@compiled
def _step(state: Floats, parameters: Floats, constants: Constants, picks: Floats, weeks: float, speed: float) -> None:
    rate = parameters[RATE] * (1 + constants.haste * (speed - 1))
    staying, lasting = math.exp(-rate * weeks), (1 - parameters[FADE]) ** weeks
    level, seen = 0.0, 0.0
    for at in range(len(state)):
        weight = state[at, SHARE] / (state[at, SHARE] + constants.new_share)
        level, seen = level + weight * state[at, APPEAL], seen + weight
    level /= seen  # the appeal of a typical deck in play
    for at in range(len(state)):
        if state[at, SHARE] == 0:
            continue
        arriving = picks[at] * (1 - staying)
        state[at, SHARE] = share = max(state[at, SHARE] * staying + arriving, _LEAST_SHARE)
        # To first order, the new x is a weighted mean of x and m.
        new = arriving / share
        old, variance = 1 - new, speed * weeks / math.sqrt(share / USUAL_SHARE + 1e-3)
        fashion, drift = parameters[FASHION] ** 2 * variance, parameters[DRIFT] ** 2 * variance
        xm, mm, mb = state[at, XM], state[at, MM], state[at, MB]
        state[at, XX] = old * old * state[at, XX] + 2 * old * new * xm + new * new * mm + fashion
        state[at, XM] = (old * xm + new * mm) * lasting
        state[at, MM] = mm * lasting * lasting + drift
        state[at, XB] = old * state[at, XB] + new * mb
        state[at, MB] = mb * lasting
        state[at, BB] += constants.bias_drift**2 * weeks
        state[at, UNTESTED] += fashion + drift
        state[at, APPEAL] -= (1 - lasting) * max(state[at, APPEAL] - level, 0.0)


def step_scale(share: Any) -> Any:
    """The variance of a deck's step, against that of a deck with the `USUAL_SHARE`. Small decks move more."""
    return (share / USUAL_SHARE + 1e-3) ** -0.5


@compiled
def follow(
    state: Floats,
    parameters: Floats,
    constants: Constants,
    pull: Pull,
    gaps: Floats,
    counts: Floats,
    top_cuts: Floats,
    stir: float,
    log_likelihood: Floats,
) -> float:
    """Take in some rows of `counts[row, deck]` and `top_cuts[row, deck]`, each `gaps[row]` days after the last.

    It adds to `log_likelihood[filter]`, and returns what is left of `stir`.
    """
    for row in range(len(gaps)):
        stir = predict(state, parameters, constants, pull, gaps[row], stir)
        for at in range(len(state)):
            has_begun = _has_begun(state[at])
            _admit(state[at], constants, counts[row], top_cuts[row])
            found = _update(state[at], parameters[at], constants, counts[row], 0.0)
            found += _update(state[at], parameters[at], constants, top_cuts[row], 1.0)
            log_likelihood[at] += found if has_begun else 0.0
    return stir


@compiled
def _has_begun(state: Floats) -> bool:
    for at in range(len(state)):  # noqa: SIM110
        if state[at, SHARE] > 0:
            return True
    return False


@compiled
def _admit(state: Floats, constants: Constants, counts: Floats, top_cuts: Floats) -> None:
    """Give a vague prior to each deck that is counted for the first time."""
    counted, size = 0, 0.0
    for at in range(len(state)):
        counted, size = counted + (counts[at] + top_cuts[at] > 0), size + counts[at] + top_cuts[at]
    is_first = not _has_begun(state)
    for at in range(len(state)):
        if state[at, SHARE] == 0 and counts[at] + top_cuts[at] > 0:
            # Most new decks are rare, but in a thin sample that prior would halve one that plainly is not.
            plain = (counts[at] + top_cuts[at] - _STRAYS) / size
            share = 1 / counted if is_first else max(constants.new_share, plain)
            state[at, SHARE] = share
            state[at, APPEAL] = math.log(share)
            state[at, XX] = state[at, XM] = state[at, MM] = constants.new_variance
            state[at, UNTESTED] = -1.0


@compiled
def _update(state: Floats, parameters: Floats, constants: Constants, counts: Floats, biased: float) -> float:
    """Update one filter on one sample, which is of top cuts if `biased` is 1. Returns its log likelihood."""
    size, scale, total = 0.0, 0.0, 0.0
    for at in range(len(state)):
        size += counts[at]
    if size <= 0:
        return 0.0
    dispersion, weights = parameters[DISPERSION] + size / parameters[LARGEST_SAMPLE], np.empty(len(state))
    for at in range(len(state)):
        weights[at] = state[at, SHARE] * math.exp(state[at, BIAS]) if biased else state[at, SHARE]
        scale += weights[at]
    log_likelihood, prior_odds = 0.0, constants.jump_chance / (1 - constants.jump_chance)
    for at in range(len(state)):
        if state[at, SHARE] == 0:
            continue
        count, expected = counts[at], weights[at] * size / scale
        xx, xm, mm = state[at, XX], state[at, XM], state[at, MM]
        xb, mb, bb = state[at, XB], state[at, MB], state[at, BB]
        variance, jump = xx + biased * (2 * xb + bb), constants.jump * state[at, UNTESTED]
        if jump >= 0:  # it is not new
            usual, odds = _log_chance(count, expected, dispersion, variance), prior_odds
            if jump > 0 and count + expected > _FEWEST_EXPECTED:
                odds *= math.exp(min(_log_chance(count, expected, dispersion, variance + jump) - usual, 300.0))
                usual += math.log((1 + odds) / (1 + prior_odds))
            log_likelihood += usual
            jump *= odds / (1 + odds)
            xx, variance = xx + jump, variance + jump
            xm, mm = xm + constants.jump_lasts * jump, mm + constants.jump_lasts * jump
        shape = 1 / variance
        change = math.log((shape + count / dispersion) / (shape + expected / dispersion))
        learned = variance - 1 / (shape + count / dispersion)
        # Linear Bayes: each state moves by its regression on the one that was observed.
        x, m, b = (xx + biased * xb) * shape, (xm + biased * mb) * shape, (xb + biased * bb) * shape
        state[at, SHARE] = max(state[at, SHARE] * math.exp(x * change), _LEAST_SHARE)
        state[at, APPEAL] += m * change
        state[at, BIAS] += b * change
        state[at, XX], state[at, XM], state[at, MM] = xx - x * x * learned, xm - x * m * learned, mm - m * m * learned
        state[at, XB], state[at, MB], state[at, BB] = xb - x * b * learned, mb - m * b * learned, bb - b * b * learned
        state[at, UNTESTED] = 0.0
        total += state[at, SHARE]
    for at in range(len(state)):
        state[at, SHARE] /= total
    return log_likelihood


@compiled
def _log_chance(count: float, mean: float, dispersion: float, variance: float) -> float:
    """The negative binomial of variance `dispersion · mean + variance · mean²`, but for a term in the count alone."""
    excess = dispersion - 1 + variance * mean
    shape = mean / excess
    log_chance = -shape * math.log1p(excess)
    if count > 0:
        log_chance += math.lgamma(shape + count) - math.lgamma(shape) - count * math.log1p(1 / excess)
    return log_chance
