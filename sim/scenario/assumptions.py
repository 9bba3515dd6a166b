"""Plausible other assumptions, from which a run's intervals come."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
from scipy.special import ndtri

from deckflux.core.arrays import Floats
from deckflux.core.estimate import Estimate
from deckflux.core.intervals import STANDARD_ERRORS
from deckflux.sim.choice.behaviour import Behaviour, Ranges, bounds
from deckflux.sim.choice.resolve import Segment
from deckflux.sim.scenario.setup import Setup
from deckflux.sim.streams import stream
from deckflux.sim.world.assumptions import Assumptions


def behaviour_ranges(setup: Setup) -> Ranges:
    """The scenario's own ranges, else a fit's intervals, else the plausible ones."""
    uncertainty = setup.scenario.uncertainty
    assumed = setup.behaviour.common.plausible_ranges() | setup.behaviour.fitted_ranges if uncertainty.behaviour else {}
    return assumed | uncertainty.ranges


def draw_assumptions(setup: Setup, number: int) -> Assumptions:
    """Draw `number` of a Latin hypercube of `uncertainty.draws`."""
    uncertainty, seed = setup.scenario.uncertainty, setup.scenario.seed

    def within(name: str, ends: tuple[float, float], count: int = 1) -> list[float]:
        rng = stream(seed, f"assumption {name}")
        strata = rng.permutation(uncertainty.draws)
        offsets = rng.permutation(max(count, uncertainty.draws))[:count]
        return [value_at((own + 0.5) / len(strata), *ends) for own in strata[(number + offsets) % len(strata)]]

    drawn = {key: within(key, ends)[0] for key, ends in behaviour_ranges(setup).items()}
    patches, decks = setup.scenario.patches, len(setup.start.archetypes)
    size, *sizes = (patches.card_size * each for each in within("card_size", uncertainty.card_size, 1 + decks))
    shock, *shocks = (patches.appeal_shock + each for each in within("shock", uncertainty.appeal_shock, 1 + decks))
    start = setup.start
    shares, win_rates = start.shares, start.win_rates
    if uncertainty.sampling:
        shares, win_rates = _resample(start, stream(seed, "sampling error", number))
    return Assumptions(
        shares=shares,
        win_rates=win_rates,
        segments=tuple(_moved(segment, setup.behaviour.common, drawn) for segment in setup.behaviour.segments),
        card_size=size,
        appeal_shock=shock,
        draw=number + 1,
        card_sizes=sizes,
        appeal_shocks=shocks,
    )


def value_at(quantile: float, low: float, high: float) -> float:
    """A quantile of the distribution whose middle 80% is [low, high]: log-normal, or normal if it reaches 0.

    >>> round(value_at(0.9, 1, 4), 6), round(value_at(0.5, 1, 4), 6), round(value_at(0.5, 0, 4), 6)
    (4.0, 2.0, 2.0)
    """
    position = 0.5 + float(ndtri(quantile)) / (2 * STANDARD_ERRORS)
    return float(low * (high / low) ** position) if low > 0 else low + (high - low) * position


def _moved(segment: Segment, central: Behaviour, drawn: Mapping[str, float]) -> Segment:
    """Move a segment as the draw moves the common behaviour, so that segments keep their differences."""
    moved: dict[str, Any] = {}
    for key, value in drawn.items():
        own, common = getattr(segment.behaviour, key), getattr(central, key)
        if isinstance(own, str) or isinstance(common, str):
            moved[key] = value
            continue
        shifted = own * value / common if common > 0 and key != "skill" else own + value - common
        moved[key] = float(np.clip(shifted, *bounds(key)))
    return replace(segment, behaviour=segment.behaviour.model_copy(update=moved))


def _resample(start: Estimate, rng: np.random.Generator) -> tuple[Floats, Floats]:
    """Shares and win rates that the same sample could have come from."""
    win_rates = start.draw_win_rates(rng)
    counted = start.sample_size > 0
    return rng.dirichlet(start.shares * start.sample_size + 1e-3) if counted else start.shares, win_rates
