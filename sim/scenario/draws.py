"""The draws for intervals: plausible other assumptions, laid out as a Latin hypercube."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from scipy.special import ndtri

from deckflux.core.arrays import Floats
from deckflux.sim.choice.behaviour import Behaviour, Ranges, Segment, bounds
from deckflux.sim.scenario.setup import Setup
from deckflux.sim.streams import stream
from deckflux.sim.world.assumptions import Assumptions, Strata, value_at


def behaviour_ranges(setup: Setup) -> Ranges:
    """The 80% range of each behaviour key that varies: as the scenario states it, else a fit's, else the plausible."""
    uncertainty = setup.scenario.uncertainty
    assumed = setup.behaviour.common.plausible_ranges() | setup.behaviour.fitted_ranges if uncertainty.behaviour else {}
    if not setup.catalogue.lists:
        assumed.pop("overlap", None)
    return assumed | uncertainty.ranges


def draws_of(setup: Setup, numbers: Sequence[int]) -> Iterator[Assumptions]:
    """Some of the scenario's `uncertainty.draws`, counted from 0. Each depends on its number alone."""
    scenario, start = setup.scenario, setup.start
    uncertainty, seed = scenario.uncertainty, scenario.seed

    ranges, central = behaviour_ranges(setup), setup.assumptions
    limits = {key: bounds(key) for key in ranges if not isinstance(getattr(setup.behaviour.common, key), str)}
    starts = [(start.shares, start.win_rates)] * len(numbers)
    if uncertainty.sampling:
        starts = _resampled(setup, [stream(seed, "sampling error", number) for number in numbers])
    for number, (shares, win_rates) in zip(numbers, starts, strict=True):
        strata = Strata(seed, number, uncertainty.draws)
        keys = {key: value_at(strata.quantile(key), *ends) for key, ends in ranges.items()}
        appeal = ndtri([strata.quantile(f"appeal of {name}") for name in start.archetypes]) if setup.launch else 0.0
        yield replace(
            central,
            shares=shares,
            win_rates=win_rates,
            segments=tuple(_moved(each, setup.behaviour.common, keys, limits) for each in setup.behaviour.segments),
            draw=number + 1,
            strata=strata,
            log_appeal=uncertainty.appeal * appeal,
            is_resampled=uncertainty.sampling,
        )


def _moved(segment: Segment, central: Behaviour, drawn: Mapping[str, float], limits: Ranges) -> Segment:
    """Move a segment as the draw moves the common behaviour, so that segments keep their differences."""
    moved: dict[str, Any] = {}
    for key, value in drawn.items():
        stated, common = getattr(segment.behaviour, key), getattr(central, key)
        if isinstance(stated, str) or isinstance(common, str):
            moved[key] = value
            continue
        shifted = stated * value / common if common > 0 and key != "skill" else stated + value - common
        moved[key] = float(min(max(shifted, limits[key][0]), limits[key][1]))
    return replace(segment, behaviour=segment.behaviour.model_copy(update=moved))


def _resampled(setup: Setup, rngs: Sequence[np.random.Generator]) -> list[tuple[Floats, Floats]]:
    """With each generator, shares and win rates that the same data could have come from.

    Shares are gamma-distributed and rescaled, which for the counts of one sample is Dirichlet's distribution.
    """
    start, counts = setup.start, setup.start_counts + 1e-3
    win_rates = start.draws_of_win_rates(rngs)
    if np.isnan(start.sample_size):
        return [(start.shares, each) for each in win_rates]
    scales = np.where(start.shares > 0, start.shares / counts, 1 / start.sample_size)
    shares = [rng.gamma(counts, scales) for rng in rngs]
    return [(drawn / drawn.sum(), each) for drawn, each in zip(shares, win_rates, strict=True)]
