"""A change to the settings of the user's own engine. The simulator is told what that measured, and never calls it."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal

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
        add_to_matchups(world, self.measured.decks, self.measured.change, self.measured.errors)


def _assignments(values: Mapping[str, Any], prefix: str = "") -> list[str]:
    found = []
    for name, value in values.items():
        if isinstance(value, dict):
            found += _assignments(value, f"{prefix}{name}.")
        else:
            text = f"{value:g}" if isinstance(value, float) else str(value)
            found.append(f"{prefix}{name} = {text.lower() if isinstance(value, bool) else text}")
    return found
