"""An extended Kalman filter that follows each deck's log share and log-appeal through the choice step."""

from typing import NamedTuple

import numpy as np

from deckflux.core.arrays import Floats
from deckflux.sim.choice.rule import pick_chances, step_shares
from deckflux.sim.choice.terms import SHARE_FLOOR
from deckflux.studies.fit.eras import Era, Step

_START_APPEAL_VARIANCE = 9.0
# Of how far a new deck's log-appeal moves as it settles: once for its own part, once for what new decks share.
_SETTLING_VARIANCE = 2.0


class Motion(NamedTuple):
    """How appeal moves, how noisy shares are, and what players make of luck."""

    fade: float  # a week
    drift_variance: float  # of log-appeal's step in a week, for the typical player's deck
    jump_variance: float  # what a patch adds to that
    unsteadiness: float  # both variances go as share to the minus this: a small deck's appeal may be the less steady
    report_noise: float  # variances in the reported shares and in the players' own choices, over a multinomial's
    choice_noise: float
    credulity: float  # 0 if players follow the true matchups, and 1 if those that the counted games had suggested


class Misses(NamedTuple):
    """Each period's log shares less their forecast from the earlier ones, from an era's third period on."""

    values: Floats  # [period, deck]
    covariances: Floats  # [period, deck, deck]

    def deviance(self) -> float:
        """Twice the negative log-likelihood."""
        solved = np.linalg.solve(self.covariances, self.values[..., None])[..., 0]
        return float((self.values * solved).sum() + np.linalg.slogdet(self.covariances)[1].sum())


def follow_era(era: Era, weights: Floats, held_pull: Floats, motion: Motion) -> Misses:
    """`weights` are those of `TERMS`, and `held_pull[to, from]` is added to the log pull of every step."""
    size, kept = era.shares.shape[1], (1 - motion.fade) ** era.weeks
    own, appeal = np.arange(size), size + np.arange(size)
    counts = era.shares * era.sample_sizes[:, None] + 0.5
    shares, first = counts[0] / counts[0].sum(), era.steps[0]
    log_appeal = implied_appeal(shares, counts[1] / counts[1].sum(), first, weights, held_pull) / kept
    covariance = np.diag(np.append(motion.report_noise / counts[0], np.full(size, _START_APPEAL_VARIANCE)))
    step_variances = motion.drift_variance * era.weeks + motion.jump_variance * era.patched
    misses, spreads = [], []
    for period, step in enumerate(era.steps, 1):
        log_appeal = kept * log_appeal  # only differences matter, so any level will do for the median
        covariance[size:] *= kept
        covariance[:, size:] *= kept
        log_sizes = np.log(shares + SHARE_FLOOR)
        covariance[appeal, appeal] += step_variances[period] * np.exp(
            motion.unsteadiness * (shares @ log_sizes - log_sizes)
        )
        settling = era.settling[period - 1]
        covariance[size:, size:] += _SETTLING_VARIANCE * (np.diag(settling**2) + np.outer(settling, settling))
        feedback = step.live_slopes @ weights
        pull = (step.features + motion.credulity * era.misreadings[period - 1]) @ weights + held_pull
        pull += (feedback @ (shares - era.shares[period - 1]))[:, None]
        shares, slopes = next_shares(shares, step, pull, log_appeal, feedback)
        covariance[:size] = slopes @ covariance
        covariance[:, :size] = covariance @ slopes.T
        expected = shares * era.sample_sizes[period] + 0.5
        covariance[own, own] += motion.choice_noise * (1 - (1 - step.leaving) ** 2) / expected

        # Shares sum to 1, so a miss common to all decks carries no news: the added 1 discounts it.
        misses.append(np.log(counts[period] / expected))
        spreads.append(covariance[:size, :size] + np.diag(motion.report_noise / expected) + 1.0)
        gain = np.linalg.solve(spreads[-1], covariance[:size])
        update = np.clip(misses[-1] @ gain, -5, 5)
        covariance -= covariance[:, :size] @ gain
        covariance = (covariance + covariance.T) / 2
        shares, log_appeal = shares * np.exp(update[:size]) + 1e-9, log_appeal + update[size:]
        shares /= shares.sum()
    return Misses(np.array(misses[1:]), np.array(spreads[1:]))


def implied_appeal(
    before: Floats, after: Floats, step: Step, weights: Floats, held_pull: Floats | float = 0.0
) -> Floats:
    """`[deck]`: about the log-appeal under which `step` leads from the shares `before` to the positive ones `after`."""
    pull = step.features @ weights + held_pull + (step.live_slopes @ weights @ (step.seen * (after - before)))[:, None]
    arrivals = np.maximum(after - before * (1 - step.leaving), 0.3 * after * step.leaving)
    log_appeal = np.log(arrivals)
    for _ in range(5):
        log_appeal += np.log(arrivals / (pick_chances(pull, log_appeal) @ (before * step.leaving) + 1e-12))
    return np.asarray(log_appeal - np.median(log_appeal))


def next_shares(
    shares: Floats, step: Step, pull: Floats, log_appeal: Floats, feedback: Floats
) -> tuple[Floats, Floats]:
    """The next shares, and the slopes of their logarithms in the log shares and the log-appeal.

    `feedback[to, deck]` is the slope of the log pull in each share. The move and the field that choosers see depend on
    each other, which one Newton step settles.
    """
    picks, leaving, identity = pick_chances(pull, log_appeal), step.leaving, np.eye(len(shares))
    damping = identity - step.seen * _by_appeal(picks, shares * leaving) @ feedback
    move = np.linalg.solve(damping, step_shares(shares, leaving, picks) - shares)
    picks = pick_chances(pull, log_appeal + step.seen * feedback @ move)
    following, by_appeal = step_shares(shares, leaving, picks) + 1e-12, _by_appeal(picks, shares * leaving)
    by_field = by_appeal @ feedback
    by_share = (np.diag(1 - leaving) + picks * leaving + (1 - step.seen) * by_field) * shares
    by_share -= np.outer(by_share.sum(axis=1), shares)
    slopes = np.linalg.solve(identity - step.seen * by_field, np.hstack([by_share, by_appeal]))
    return following, slopes / following[:, None]


def _by_appeal(picks: Floats, leavers: Floats) -> Floats:
    """`[deck, deck]`: the slope of the row's arrivals in the column's log-appeal."""
    flows = picks * leavers
    return np.asarray(np.diag(flows.sum(axis=1)) - flows @ picks.T)
