"""Replay an observed series: its matchups, arrivals, removals and events, with the players left to choose."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np
from pydantic import InstanceOf

from deckflux.core.series import MetaSeries, Period, SeriesEvent, Snapshot
from deckflux.sim.events.base import Event
from deckflux.sim.match.game import Archetype

if TYPE_CHECKING:
    from deckflux.sim.world import World


class Observation(Event):
    """One observed period. Its shares are never read: they are what the replay is compared with."""

    kind: str = "observed"
    snapshot: InstanceOf[Snapshot]
    happenings: tuple[InstanceOf[SeriesEvent], ...]

    def apply(self, world: "World") -> None:
        observed = self.snapshot
        if any(event.kind in ("expansion", "rotation") for event in self.happenings):
            world.excite()
        arrivals = [name for name in observed.archetypes if name not in world.names]
        rng = world.luck("arrivals")
        for name in arrivals:
            noise = rng.normal() if world.assumptions.luck else 0.0
            world.name_new_deck(name, observed.classes[observed.archetypes.index(name)], None, noise)
        if arrivals:
            rules, size = world.game.rules, len(world.names)
            fresh = [Archetype.fresh(name, world.as_patched(world.setup.lists_of(name)), rules) for name in arrivals]
            world.game.add(fresh, np.full((size, size), 0.5))
        world.game.observe(np.array([world.names.index(name) for name in observed.archetypes]), observed.win_rates)
        gone = [index for index, name in enumerate(world.names) if name in world.setup.replayed]
        world.remove([index for index in gone if world.names[index] not in observed.archetypes], hit=False)


def observations(series: MetaSeries, periods: Sequence[Period], archetypes: Sequence[str]) -> tuple[Observation, ...]:
    """One event for each period after the first. A deck is legal from its first sighting to its last."""
    seen = series.share_table().loc[list(periods), list(archetypes)] > 0
    legal = seen.cummax() & seen[::-1].cummax()[::-1]
    return tuple(
        Observation(
            period=number,
            snapshot=series.snapshot(period, archetypes=list(legal.columns[legal.iloc[number]])),
            happenings=tuple(event for event in series.events if event.period == period),
        )
        for number, period in enumerate(periods)
        if number > 0
    )
