"""A change to the settings of the user's own engine. The simulator is told what that measured, and never calls it."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from pydantic import Field, InstanceOf
from pydantic.json_schema import SkipJsonSchema

from deckflux.core.arrays import Floats
from deckflux.core.errors import InputError
from deckflux.sim.events.base import Event, Measurement
from deckflux.sim.events.matchups import add_to_matchups
from deckflux.sim.world import World


@dataclass(frozen=True, eq=False)
class MeasuredChange(Measurement):
    """What new `values` did to the matchups in an engine's games."""

    values: Mapping[str, Any]
    decks: tuple[str, ...]
    change: Floats  # [deck, opponent], in win rate
    errors: Floats  # [deck, opponent]: its standard errors


class Setting(Event):
    """Change some of the engine's settings."""

    kind: Literal["setting"] = "setting"
    values: dict[str, Any] = Field(min_length=1, description="Keys of the engine's SETTINGS, with their new values.")
    measured: SkipJsonSchema[InstanceOf[MeasuredChange] | None] = Field(None, repr=False)

    def describe(self) -> str:
        return ", ".join(_assignments(self.values))

    def apply(self, world: World) -> None:
        if self.measured is None or self.measured.values != self.values:
            raise InputError(
                "only your engine's games can tell what a change of its settings does, and no engine was named",
                code="engine_needed",
                option="engine",
                advice="give its file with --engine",
            )
        decks, change = self.measured.decks, self.measured.change
        if world.assumptions.is_resampled:
            noise = np.triu(self.measured.errors * world.luck("games of the engine").standard_normal(change.shape), 1)
            change = change + noise - noise.T
        lacking = [name for name in world.names if name not in decks]
        add_to_matchups(world, [*decks, *lacking], *_extended(change, len(lacking)))


def _extended(change: Floats, lacking: int) -> tuple[Floats, Floats]:
    """The change with more decks, which the engine lacks, and the errors of their matchups.

    Those decks are taken as untouched, like the engine's median deck. Against them each other deck gains what it does
    on average, give or take as much as its matchups usually differ from that.
    """
    size, gains = len(change), change.mean(axis=1)
    gains -= np.median(gains)
    whole, errors = np.zeros((2, size + lacking, size + lacking))
    whole[:size, :size], whole[:size, size:] = change, gains[:, None]
    errors[:size, size:] = np.sqrt(np.median((change - gains[:, None] + gains) ** 2, axis=1))[:, None]
    return whole, errors


def _assignments(values: Mapping[str, Any], prefix: str = "") -> list[str]:
    found = []
    for name, value in values.items():
        if isinstance(value, dict):
            found += _assignments(value, f"{prefix}{name}.")
        else:
            text = f"{value:g}" if isinstance(value, float) else str(value)
            found.append(f"{prefix}{name} = {text.lower() if isinstance(value, bool) else text}")
    return found
