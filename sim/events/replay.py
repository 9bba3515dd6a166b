"""Replay an observed series: its matchups, arrivals, removals and events, with the players left to choose."""

from collections.abc import Sequence

import numpy as np
from pydantic import InstanceOf

from deckflux.core.series import MetaSeries, Period, SeriesEvent, Snapshot
from deckflux.sim.events.base import Event
from deckflux.sim.match.game import Archetype
from deckflux.sim.state_space.shocks import Shock
from deckflux.sim.world import World


class Observation(Event):
    """One observed period. Its shares are never read: they are what the replay is compared with."""

    kind: str = "observed"
    snapshot: InstanceOf[Snapshot]
    calendar: tuple[InstanceOf[SeriesEvent], ...]  # the period's rows
    gone: tuple[str, ...]  # the decks that are never seen again
    is_announced: bool = False  # its matchups are a patch's, which agents know of from the start of the period

    def shocks(self) -> list[Shock]:
        return [Shock(0.0, event.is_release) for event in self.calendar]

    def apply(self, world: World) -> None:
        observed = self.snapshot
        if any(event.is_release for event in self.calendar):
            world.excite()
        arrivals = [name for name in observed.archetypes if name not in world.names]
        rng = world.luck("arrivals")
        for name in arrivals:
            deviate = rng.normal() if world.assumptions.draw else 0.0
            world.introduce(name, observed.classes[observed.archetypes.index(name)], None, deviate)
        if arrivals:
            engine, size = world.game.engine, len(world.names)
            fresh = [Archetype.fresh(name, world.catalogue.patched_lists_of(name), engine) for name in arrivals]
            world.game.add(fresh, np.full((size, size), 0.5))
        world.game.observe(np.array([world.names.index(name) for name in observed.archetypes]), observed.win_rates)
        world.roster.retire(index for index, name in enumerate(world.names) if name in self.gone)


def observations(series: MetaSeries, periods: Sequence[Period], archetypes: Sequence[str]) -> tuple[Observation, ...]:
    """One event for each observed period after the first. A deck is legal from its first sighting to its last."""
    seen = series.share_table().reindex(index=list(periods), columns=list(archetypes)) > 0
    legal = seen.cummax() & seen[::-1].cummax()[::-1]
    return tuple(
        Observation(
            period=number,
            snapshot=series.estimate(period, archetypes=list(legal.columns[legal.iloc[number]])),
            calendar=tuple(event for event in series.events if event.period == period),
            gone=tuple(legal.columns[~legal.iloc[number] & seen.iloc[:number].any()]),
            # Real players, whose days are counted, need the period's results first.
            is_announced=not series.has_days and any(each.is_patch and each.period == period for each in series.events),
        )
        for number, period in enumerate(periods)
        if number > 0 and period in series.periods
    )
