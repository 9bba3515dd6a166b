"""The changes that a patch can be made of."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

import numpy as np
from pydantic import Field

from deckflux.core.arrays import Floats
from deckflux.core.errors import InputError
from deckflux.core.table import Names, Table
from deckflux.sim.events import Buff, Nerf
from deckflux.sim.world import World

Lever = Literal["cost", "power", "strength"]

# One step is a mana, a stat point or a point of win rate. A mana on a two-of is worth about a point, a stat half that.
_STEP_SIZES: dict[Lever, float] = {"cost": 1.0, "power": 0.5, "strength": 1.0}
STAT_POINT = 0.5  # of power


class Budget(Table):
    """What a patch may touch."""

    levers: tuple[Lever, ...] = ()  # none: cost and power where there are lists, else strength
    lock: Names = ()
    max_changes: int = Field(3, ge=1, le=20)
    max_step: int = Field(3, ge=1, le=10)
    nerfs_only: bool = False


@dataclass(frozen=True, eq=False)
class Move:
    """One change to one card or deck. `steps` is positive for a buff."""

    target: str
    lever: Lever
    steps: int
    event: Nerf | Buff
    exposure: Floats  # [deck]: a rough guess at the points of win rate that one unit of size is worth to it

    @property
    def size(self) -> float:
        return abs(self.steps) * _STEP_SIZES[self.lever]


def list_moves(budget: Budget, world: World) -> list[Move]:
    """Every allowed move, in period 1 of `world`."""
    levers = budget.levers or (("cost", "power") if world.cards() else ("strength",))
    if not world.cards() and (needy := {"cost", "power"}.intersection(levers)):
        raise InputError(
            f"the {needy.pop()} lever needs deck lists in [meta] decks; without them, use --lever strength"
        )
    cards, decks = _locked(budget.lock, world)
    steps = [*range(-budget.max_step, 0), *([] if budget.nerfs_only else range(1, budget.max_step + 1))]
    moves = [move for lever in dict.fromkeys(levers) for move in _moves(lever, steps, world, cards, decks)]
    if not moves:
        raise InputError("everything that the levers could change is locked")
    return moves


def _locked(names: tuple[str, ...], world: World) -> tuple[set[str], set[int]]:
    """A locked deck locks its cards too."""
    cards, decks = set(), set()
    for name in names:
        try:
            if "*" in name or world.roster.index_of(name) is not None or not world.cards():
                decks.update(world.find_archetypes([name]))
            else:
                cards.add(world.find_card(name))
        except InputError as error:
            raise InputError(error.cause, place="--lock") from None
    return cards.union(*(world.game.archetypes[deck].cards for deck in decks)), decks


def _moves(lever: Lever, steps: list[int], world: World, cards: set[str], decks: set[int]) -> Iterator[Move]:
    if lever == "strength":
        for deck in sorted(set(np.flatnonzero(world.legal).tolist()) - decks):
            name, exposure = world.names[deck], np.eye(len(world.names))[deck]
            yield from (
                Move(name, lever, n, _event(n, archetypes=[name], win_rate_change=n / 100), exposure) for n in steps
            )
        return
    for name, card in sorted(world.cards().items()):
        exposure = _copies(name, world) / 2
        for step in steps if name not in cards else []:
            if lever == "power":
                yield Move(name, lever, step, _event(step, card=name, power_change=step * STAT_POINT), exposure)
            elif 0 <= (cost := card.current_cost - step) <= world.game.engine.dearest_cost:
                yield Move(name, lever, step, _event(step, card=name, cost=cost), exposure)


def _event(step: int, **keys: object) -> Nerf | Buff:
    return (Buff if step > 0 else Nerf).model_validate({"period": 1, **keys})


def _copies(card: str, world: World) -> Floats:
    copies = np.zeros(len(world.names))
    for deck in world.holders({card}):
        lists = [played.deck for played in world.game.archetypes[deck].lists]
        counts = [sum(held.name == card for held in each.cards) for each in lists]
        copies[deck] = np.average(counts, weights=[each.weight for each in lists])
    return copies
