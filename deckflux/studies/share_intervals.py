"""The interval of a simulated share: the spread of the draws, and the drift that no run foresees."""

import math
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from scipy.special import ndtri

from deckflux.analysis.comparison import total_variation
from deckflux.core.arrays import Floats
from deckflux.core.intervals import HIGH, LOW
from deckflux.sim.events import Event
from deckflux.sim.expectation import Expectation
from deckflux.sim.scenario.setup import Setup
from deckflux.sim.state_space.kernel import step_scale
from deckflux.sim.state_space.shocks import Reaction, Shock

_VALUES = 1000  # about so many are behind each interval: the draws, each with several steps of drift
_LEAST_SHARE = 1e-4
_NO_PLAY = 0.0005  # a smaller share is shown as 0.0%, and the model never takes one to 0 by itself
_GOLDEN = (5**0.5 - 1) / 2


def share_interval(setup: Setup, events: Sequence[Event], run: Expectation, drawn: Floats, at: Any = -1) -> Floats:
    """`[low or high, ...]`: the 80% interval of the shares `run.shares[at]`, with drift and the start's error.

    Args:
        setup: The run's.
        events: The run's.
        run: Their expectation under the central assumptions.
        drawn: `[draw, ...]`: the same shares in each draw. Without draws, give the central ones as the only one.
        at: An index into `[period, deck]`; by default every deck in the last period.
    """
    low, high = np.quantile(possible_shares(setup, events, run, drawn, at), [LOW, HIGH], axis=0)
    low = np.where(low < _NO_PLAY, 0.0, low)
    return np.array([np.minimum(low, run.shares[at]), np.maximum(high, run.shares[at])])


def possible_shares(setup: Setup, events: Sequence[Event], run: Expectation, drawn: Floats, at: Any = -1) -> Floats:
    """`[value, ...]`: what `share_interval` takes its quantiles of. The draws repeat, each time after another drift."""
    shares = np.clip(drawn, 0, 1)
    has_turnover = any(segment.behaviour.has_turnover for segment in setup.behaviour.segments)
    # Or else each draw has drifted already. The spread of appeal at a launch was measured on metas that had drifted.
    if not ((has_turnover or setup.launch) and len(shares) > 1):
        # A deck drifts as one of its size in that draw does. A share is only ever known from a month's data or so.
        counting = (1 - shares) / np.maximum(shares, _LEAST_SHARE) / setup.drift.sample_size
        shares = _drifted(shares, _drift(setup, events, run)[at] * step_scale(shares) + counting)
    return np.asarray(shares.clip(0, 1))


def _drift(setup: Setup, events: Sequence[Event], run: Expectation) -> Floats:
    """`[period, deck]`: the relative variance in the middle of each period, before `step_scale`."""
    shares = np.maximum(run.shares[-1], _LEAST_SHARE)
    days = (np.arange(len(run.shares)) - 0.5).clip(0) * setup.period_days
    variances = setup.drift.variances(shares / shares.sum(), days.tolist(), list(_shocks(setup, events, run)))
    return np.asarray(variances / step_scale(shares))


def _shocks(setup: Setup, events: Sequence[Event], run: Expectation) -> Iterator[Shock]:
    """Events stir the whole meta, by as much as they move it. What they do to the decks hit is the draws' to say."""
    periods = sorted({event.period for event in events if event.period < len(run.shares)})
    for period, following in zip(periods, [*periods[1:], len(run.shares)], strict=False):
        if releases := [shock.is_release for event in events if event.period == period for shock in event.shocks()]:
            moved = float(total_variation(run.shares[period - 1], run.shares[following - 1]))
            hit = min(moved / -math.expm1(-Reaction().push), 1.0)  # the play that a usual patch hits to move so much
            yield Shock((period - 1) * setup.period_days, any(releases), hit, reaction=Reaction(spread=0.0))


def _drifted(shares: Floats, variances: Floats) -> Floats:
    """Each of `shares[draw, ...]` several times, times quantiles of a gamma distribution of mean 1.

    No two draws take the same quantiles. They are Wilson and Hilferty's approximation.
    """
    draws = len(shares)
    steps = math.ceil(_VALUES / draws)
    quantiles = (np.arange(steps)[:, None] + (0.5 + np.arange(draws) * _GOLDEN) % 1) / steps
    deviates = ndtri(quantiles).reshape(steps, draws, *[1] * (shares.ndim - 1))
    roots = np.maximum(1 - variances / 9 + deviates * np.sqrt(variances) / 3, 0)
    return np.asarray(shares * roots * roots * roots).reshape(-1, *shares.shape[1:])
