"""Matchups that were measured after a change: in a table that replaces some pairs, or in the user's engine.

The simulator is told what the engine measured, and never calls it.
"""

import zlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import PurePath
from typing import Any, Literal

import numpy as np
import pandas as pd
from pydantic import Field, InstanceOf
from pydantic.json_schema import SkipJsonSchema

from deckflux.core.arrays import Floats
from deckflux.core.errors import InputError
from deckflux.core.estimate import Estimate
from deckflux.core.notes import warning
from deckflux.core.series import MetaSeries
from deckflux.core.words import counted, listed
from deckflux.io.data_table import DataTable
from deckflux.sim.events.base import Event, Measurement
from deckflux.sim.events.expansion import Expansion, NewDeck
from deckflux.sim.streams import stream
from deckflux.sim.world import World

_LEAST_CHANGE = 0.0005  # a smaller change of a win rate hits no deck


@dataclass(frozen=True, eq=False)
class MeasuredPairs(Measurement):
    """A table of matchups once it is read. Decks have the names that the run knows them by."""

    estimate: Estimate  # its `filled` pairs are those that the table lacks
    new_decks: tuple[NewDeck, ...]

    @property
    def pairs(self) -> int:
        size = len(self.estimate.archetypes)
        return (size * (size - 1) - int(self.estimate.filled.sum())) // 2


class Matchups(Event, DataTable):
    """Measured matchups replace those of the pairs in a table. A deck that only this table has is a new deck."""

    kind: Literal["matchups"] = "matchups"
    measured: SkipJsonSchema[InstanceOf[MeasuredPairs] | None] = Field(None, repr=False)  # `load_setup` fills it

    @classmethod
    def raw_options(cls) -> dict[str, Any]:
        """Every game counts, also those of a part of a week and those of rare decks."""
        return {"keep_partial": True, "min_share": 0}

    @property
    def stated_decks(self) -> tuple[NewDeck, ...]:
        return self.measured.new_decks if self.measured else ()

    @property
    def deck_count(self) -> int:
        return len(self.stated_decks)

    def named_archetypes(self) -> tuple[str, ...]:
        return self.measured.estimate.archetypes if self.measured else ()

    def describe(self) -> str:
        text = counted(self.measured.pairs, "measured matchup") if self.measured else "Measured matchups"
        if not isinstance(self.data, MetaSeries):
            text += f" from {listed((PurePath(path).name for path in self.data), 3)}"
        new = [deck.name for deck in self.stated_decks]
        return f"{text}, with the new {'deck' if len(new) == 1 else 'decks'} {listed(new, 4)}" if new else text

    def apply(self, world: World) -> None:
        if self.measured is None:
            raise InputError("its table has not been read; give this event among the scenario's events")
        table = self.measured.estimate
        names, win_rates = table.archetypes, table.win_rates
        given = ~table.filled & ~np.eye(len(names), dtype=bool)
        if world.assumptions.is_resampled:
            # Named by its numbers, so that one table has the same error in every arm, and two have independent ones.
            number = zlib.crc32(win_rates.round(6).tobytes())
            win_rates = table.draw_win_rates(stream(world.seed, "measured matchups", world.assumptions.draw, number))
        if arriving := [row for row, name in enumerate(names) if world.roster.index_of(name) is None]:
            new_decks = tuple(
                NewDeck.model_construct(
                    name=names[row],
                    deck_class=table.classes[row],
                    matchups={names[other]: win_rates[row, other] for other in np.flatnonzero(given[row])},
                )
                for row in arriving
            )
            Expansion(period=self.period, new_decks=new_decks).apply(world)
        decks = [world.roster.find(name) for name in names]
        _change_pairs(world, decks, np.where(given, win_rates - world.game.win_rates[np.ix_(decks, decks)], 0.0))


def _change_pairs(world: World, decks: Sequence[int], change: Floats) -> None:
    changes = np.zeros(world.game.win_rates.shape)
    changes[np.ix_(decks, decks)] = change
    world.game.shift_pairs(changes)
    # A change to one deck touches a matchup of every other, so only the decks that change most count as hit.
    sizes = np.abs(changes).sum(axis=1)
    world.roster.hit_directly.update(np.flatnonzero(sizes > max(0.51 * sizes.max(), _LEAST_CHANGE)).tolist())


def series_of_matchups(decks: Sequence[str], win_rates: Floats, games: Floats, **labels: Any) -> MetaSeries:
    """A series of one period that has matchups and no shares, so that a scenario launches from it.

    Of `win_rates[deck, opponent]` and `games`, only the cells above the diagonal are read. `games` is 0 for a pair that
    was not played, and NaN for a win rate without a count. `labels` are other fields of the series, such as `name`.
    """
    names = np.array(decks, object)
    pairs = first, second = np.nonzero(np.triu(games != 0, 1))
    columns = {"archetype": names[first], "opponent": names[second], "win_rate": win_rates[pairs]}
    return MetaSeries(
        shares=pd.DataFrame({"period": 1, "archetype": names, "share": 1 / len(names), "count": np.nan}),
        matchups=pd.DataFrame({"period": 1, **columns, "games": games[pairs].astype(float)}),
        notes=(warning("no_shares", "No shares were given."),),
        **labels,
    )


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
        # Decks that the engine lacks are taken as untouched, like its median deck. Against them each other deck gains
        # what it does on average, give or take as much as its matchups usually differ from that.
        size, gains = len(decks), change.mean(axis=1)
        gains -= np.median(gains)
        names = [*decks, *(name for name in world.names if name not in decks)]
        whole, errors = np.zeros((2, len(names), len(names)))
        whole[:size, :size], whole[:size, size:] = change, gains[:, None]
        errors[:size, size:] = np.sqrt(np.median((change - gains[:, None] + gains) ** 2, axis=1))[:, None]
        if world.assumptions.is_resampled:
            whole += errors * world.luck("change of matchups").standard_normal(errors.shape)
        found = {row: index for row, name in enumerate(names) if (index := world.roster.index_of(name)) is not None}
        upper = np.triu(whole, 1)
        _change_pairs(world, list(found.values()), (upper - upper.T)[np.ix_(list(found), list(found))])


def _assignments(values: Mapping[str, Any], prefix: str = "") -> list[str]:
    found = []
    for name, value in values.items():
        if isinstance(value, dict):
            found += _assignments(value, f"{prefix}{name}.")
        else:
            text = f"{value:g}" if isinstance(value, float) else str(value)
            found.append(f"{prefix}{name} = {text.lower() if isinstance(value, bool) else text}")
    return found
