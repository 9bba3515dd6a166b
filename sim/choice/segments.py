"""Segments of players, and the behaviour files that describe them."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from pydantic import Field, model_validator

from deckflux import scenarios
from deckflux.core.errors import InputError
from deckflux.core.names import unknown
from deckflux.core.table import Format, Table, validated
from deckflux.io.text import read_toml
from deckflux.sim.choice.behaviour import Behaviour

Ranges = dict[str, tuple[float, float]]

_PRESETS = scenarios.FOLDER / "presets"


@dataclass(frozen=True)
class Segment:
    name: str
    size: float  # fraction of all players
    behaviour: Behaviour


class BehaviourTable(Behaviour):
    """How players behave. Keys given here override the preset or the file."""

    preset: str | None = Field(None, description="A bundled behaviour: paper, hearthstone, magic or pocket.")
    file: str | None = Field(None, description="A behaviour file, as `deckflux fit` writes.")

    @model_validator(mode="after")
    def _one_source(self) -> Self:
        if self.preset and self.file:
            raise ValueError("give either preset or file, not both")
        return self


class SegmentTable(Behaviour):
    """A group of players. Keys given here override [behaviour] for this group."""

    name: str = Field(min_length=1)
    share: float = Field(gt=0, description="Its size, relative to the other segments.")


def stated_keys(behaviour: Behaviour) -> dict[str, Any]:
    """The behaviour keys that a table sets, as opposed to those it leaves at their defaults."""
    return {key: getattr(behaviour, key) for key in Behaviour.model_fields if key in behaviour.model_fields_set}


def check_ranges(ranges: Ranges) -> Ranges:
    for key, (low, high) in ranges.items():
        if key not in Behaviour.model_fields:
            raise ValueError(unknown("key", key, Behaviour.model_fields))
        if low > high:
            raise ValueError(f"{key}: the range [{low}, {high}] runs backwards")
        for end in (low, high):
            try:
                validated(Behaviour, {key: end})
            except InputError as error:
                raise ValueError(f"{key}: {error.cause}") from None
    return ranges


class BehaviourFile(Table):
    """Behaviour, 80% intervals of what was estimated, and a record of the fit."""

    format: Format = 1
    behaviour: Behaviour = Behaviour()
    intervals: Ranges = Field(default_factory=dict)
    fit: dict[str, Any] = Field(default_factory=dict)

    @model_validator(mode="after")
    def _intervals_hold(self) -> Self:
        check_ranges(self.intervals)
        return self

    @classmethod
    def load(cls, path: Path) -> Self:
        keys = read_toml(path)
        loaded = validated(cls, keys, path)
        if "behaviour" not in keys:  # or an empty file would pass for a fit that found the defaults
            raise InputError("this file has no [behaviour] table", path)
        return loaded

    @classmethod
    def preset(cls, name: str, named_in: Path | None = None) -> Self:
        names = ["default", *sorted(path.stem for path in _PRESETS.glob("*.toml"))]
        if name not in names:
            raise InputError(unknown("preset", name, names), named_in, "behaviour.preset")
        return cls() if name == "default" else cls.load(_PRESETS / f"{name}.toml")
