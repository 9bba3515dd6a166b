"""Turnover: the random steps of a meta that moves by itself, drawn from the state-space model.

The model's own prediction step gives the mean and covariance of a period's changes in log share and log appeal, so
what its filters fit is what is drawn here. Rows are segments of one world, or separate worlds.
"""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import ndtri

from deckflux.core.arrays import Floats, Ints
from deckflux.sim.choice.behaviour import Behaviour
from deckflux.sim.state_space.belief import Belief
from deckflux.sim.state_space.kernel import APPEAL, FADE, MM, RATE, SHARE, UNTESTED, XM, XX, Constants
from deckflux.sim.state_space.shocks import Shock
from deckflux.sim.state_space.tracking import parameters_of

DEVIATES = 3  # standard normal ones for each deck and period
# A deck that no agent plays takes the steps of one with this share.
LEAST_SHARE = 5e-5
CONSTANTS = Constants(haste=0.0)  # an event does not make agents choose any faster
_JUMP_FROM = ndtri(1 - CONSTANTS.jump_chance)
_LEAST_ROOT = 0.3  # of the part of its share that one step leaves a deck


class Steps(NamedTuple):
    """What a period brings. Arrays are `[row, deck]`."""

    appeal: Floats  # is added to log appeal before players choose
    sway: Floats  # is added to log shares once they have chosen
    stir: float  # what is left of `Belief.stir` at its end


def turnover_parameters(behaviours: Sequence[Behaviour]) -> Floats:
    """`[row, parameter]`, as the model's filters have them."""
    return np.array([parameters_of(behaviour, 1.0, np.inf) for behaviour in behaviours])


def lasting_variance(behaviour: Behaviour) -> float:
    """What a calm week adds to the variance of the log appeal of a deck of the usual share, jumps included."""
    jumps = CONSTANTS.jump_chance * CONSTANTS.jump * CONSTANTS.jump_lasts
    return behaviour.drift**2 + jumps * (behaviour.drift**2 + behaviour.fashion**2)


def typical_appeal(log_appeal: Floats, shares: Floats) -> Floats:
    """`[row, 1]`: the mean log appeal of the decks in play, in which one that is hardly played hardly counts."""
    weights = shares / (shares + CONSTANTS.new_share)
    return np.asarray((weights * log_appeal).sum(axis=-1, keepdims=True) / weights.sum(axis=-1, keepdims=True))


def above_typical(log_appeal: Floats, shares: Floats) -> Floats:
    """`[row, deck]`: what a deck has to lose, as players tire of it or try others."""
    return np.maximum(log_appeal - typical_appeal(log_appeal, shares), 0)


def draw_steps(
    log_appeal: Floats,
    shares: Floats,
    parameters: Floats,
    days: float,
    shocks: Iterable[Shock],
    stir: float,
    deviates: Floats,
) -> Steps:
    """The steps of a period of so many `days`, with its `shocks` in time order and the `stir` of earlier ones.

    `log_appeal` is `[row, deck]`, `shares` are `[..., deck]` and `deviates` `[..., deck, DEVIATES]`. A deck with a
    share of 0 takes no step.
    """
    shares = np.broadcast_to(shares / shares.sum(axis=-1, keepdims=True), log_appeal.shape)
    log_shares, rates = np.log(shares + 1e-300), parameters[:, [RATE]] * days / 7
    belief = Belief.at_rest(shares, parameters, constants=CONSTANTS, stir=stir)
    state = belief.state
    for shock in shocks:
        belief.shake(shock)
    belief.advance(days)

    jump = CONSTANTS.jump * state[..., UNTESTED] * (deviates[..., 2] > _JUMP_FROM)
    state[..., XX] += jump
    state[..., [XM, MM]] += CONSTANTS.jump_lasts * jump[..., None]
    errors = np.sqrt(state[..., XX]) * deviates[..., 0]
    share_step = _as_steps_shrink(errors, state[..., XX]) + np.log(state[..., SHARE] + 1e-300) - log_shares
    errors = appeal_errors(state, errors, deviates[..., 1])
    appeal_step = _as_steps_shrink(errors, state[..., MM]) + state[..., APPEAL] - log_shares

    by_choice = np.log1p(-np.expm1(-rates) * np.expm1(appeal_step))  # the part that players' choices bring about
    faded = (1 - (1 - parameters[:, [FADE]]) ** (days / 7)) * above_typical(log_appeal, shares)
    return Steps(appeal_step - faded, share_step - by_choice, belief.stir)


def _as_steps_shrink(steps: Floats, variances: Floats) -> Floats:
    """Normal steps in log share, as they turn out when a deck's steps get smaller as it grows.

    Their variance goes as 1 / √share, so it is the fourth root of the share that takes a normal step. Were it the log,
    one jump could hand a small deck the whole field. As in the model, a step leaves the expected share as it was.
    """
    mean = 1 + variances * (6 / 16 + 3 / 256 * variances)
    return np.asarray(4 * np.log(np.maximum(np.abs(1 + steps / 4), _LEAST_ROOT)) - np.log(mean))


def appeal_errors(state: Floats, share_errors: Floats, deviates: Floats) -> Floats:
    """A draw of the errors of log appeal, given those of log share, under the covariances of `state[..., field]`."""
    slope = state[..., XM] / np.maximum(state[..., XX], 1e-300)
    return np.asarray(slope * share_errors + np.sqrt(np.maximum(state[..., MM] - slope * state[..., XM], 0)) * deviates)


def swayed_shares(shares: Floats, sway: Floats) -> Floats:
    """`[..., deck]`: `shares` after a sway, with the same sum."""
    moved = shares * np.exp(sway - sway.max(axis=-1, keepdims=True))
    return np.asarray(moved * (shares.sum(axis=-1) / np.maximum(moved.sum(axis=-1), 1e-300))[..., None])


def swayed_decks(decks: Ints, segments: Ints, sway: Floats, rng: np.random.Generator) -> Ints:
    """`decks[player]` once each segment's shares have followed its `sway[segment, deck]`. As few move as will do."""
    size, decks = sway.shape[1], decks.copy()
    cells = segments.astype(np.intp) * size + decks
    counts = np.bincount(cells, minlength=sway.size).reshape(sway.shape)
    gains = swayed_shares(counts * 1.0, sway) - counts
    leaves, picks = rng.random((2, len(decks)))
    moving = np.flatnonzero(leaves < (-gains / np.maximum(counts, 1)).ravel()[cells])
    for segment, cumulative in enumerate(gains.clip(0).cumsum(axis=1)):
        players = moving[segments[moving] == segment]
        decks[players] = np.searchsorted(cumulative, (1 - picks[players]) * cumulative[-1])
    return decks
