"""The changes that a patch can be made of."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

import numpy as np
from pydantic import Field

from deckflux.core.arrays import Floats
from deckflux.core.basic_cards import is_basic_resource
from deckflux.core.cards import STAT_POINT, Card
from deckflux.core.errors import InputError
from deckflux.core.table import Names, Table
from deckflux.core.words import counted
from deckflux.sim.events import Ban, Buff, Nerf
from deckflux.sim.world import World

Lever = Literal["cost", "power", "strength", "ban"]

# Real patches move a card by one mana, and by two only if it is about this dear.
_DEAR_COST = 5
_USUAL_POINTS = 3  # of win rate
# Beside other levers, a ban counts as this many steps.
BAN_SIZE = 3.0
# A card is worth banning only if that takes a playset from this much of all play.
_LEAST_BAN_LOSS = 0.01


class Budget(Table):
    """What a patch may touch."""

    levers: tuple[Lever, ...] = ()  # none: those of `levers_in`
    lock: Names = ()
    max_changes: int = Field(3, ge=1, le=20)
    max_step: int | None = Field(None, ge=1, le=10)  # none: as far as real patches go
    nerfs_only: bool = False

    def levers_in(self, world: World) -> tuple[Lever, ...]:
        """Printed cards cannot be changed, so Magic's are banned."""
        if self.levers:
            return tuple(dict.fromkeys(self.levers))
        if not world.cards():
            return ("strength",)
        return ("ban",) if world.game.engine.rules.preset == "magic" else ("cost", "power")

    def steps(self, cost: int | None = None) -> list[int]:
        """The steps allowed on a card of this cost, or on a whole deck. Nerfs are negative."""
        usual = _USUAL_POINTS if cost is None else 1 if cost < _DEAR_COST else 2
        most = self.max_step or usual
        return [*range(-most, 0), *([] if self.nerfs_only else range(1, most + 1))]


@dataclass(frozen=True, eq=False)
class Move:
    """One change to one card or deck. `steps` is positive for a buff.

    A step is a mana, a stat point or a point of win rate. On a card, the first two cost a deck about as much.
    """

    target: str
    lever: Lever
    steps: int
    event: Nerf | Buff | Ban
    exposure: Floats  # [deck]: 1 for the deck itself or for two copies of the card
    owns: Floats  # [deck]: its fraction of all played copies of the card; 0 for a change to a whole deck
    step_size: float = 1.0

    @property
    def label(self) -> str:
        """As a patch note would put it."""
        if self.cost is not None:
            return f"{self.target}: costs {self.cost} (was {self.cost + self.steps})"
        if self.lever == "power":
            return f"{self.target}: {counted(abs(self.steps), 'stat point')} {'more' if self.steps > 0 else 'less'}"
        return self.event.describe()

    @property
    def size(self) -> float:
        return abs(self.steps) * self.step_size

    @property
    def cost(self) -> int | None:
        """The card's new cost."""
        return None if isinstance(self.event, Ban) else self.event.cost


def list_moves(budget: Budget, world: World) -> list[Move]:
    """Every allowed move, in period 1 of `world`."""
    levers = budget.levers_in(world)
    if not world.cards() and (needy := {"cost", "power", "ban"}.intersection(levers)):
        raise InputError(
            f"the {needy.pop()} lever needs deck lists in [meta] decks; without them, use --lever strength"
        )
    if "cost" in budget.levers and not world.game.engine.dearest_cost:
        raise InputError(f'under preset = "{world.game.engine.rules.preset}" cards cost no mana; use --lever power')
    cards, decks = _locked(budget.lock, world)
    moves = [move for lever in levers for move in _moves(lever, budget, world, cards, decks)]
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


def _moves(lever: Lever, budget: Budget, world: World, cards: set[str], decks: set[int]) -> Iterator[Move]:
    if lever == "ban":
        yield from _bans(world, cards, BAN_SIZE if len(budget.levers_in(world)) > 1 else 1.0)
        return
    if lever == "strength":
        for deck in sorted(set(np.flatnonzero(world.legal).tolist()) - decks):
            name, exposure = world.names[deck], np.eye(len(world.names))[deck]
            for step in budget.steps():
                event = _event(step, archetypes=[name], win_rate_change=step / 100)
                yield Move(name, lever, step, event, exposure, np.zeros_like(exposure))
        return
    for name, card in sorted(world.cards().items()):
        copies = _copies(name, world)
        held = copies / 2, copies * world.shares / (copies @ world.shares or 1)
        for step in budget.steps(card.current_cost) if name not in cards else []:
            if lever == "power":
                yield Move(name, lever, step, _event(step, card=name, power_change=step * STAT_POINT), *held)
            # A card that becomes free changes the game in ways that the draw score cannot see.
            elif _has_price(card) and 1 <= (cost := card.current_cost - step) <= world.game.engine.dearest_cost:
                yield Move(name, lever, step, _event(step, card=name, cost=cost), *held)


def _bans(world: World, locked: set[str], size: float) -> Iterator[Move]:
    """Not of lands, which others replace."""
    for name in sorted({name for name, card in world.cards().items() if not card.is_land} - locked):
        exposure = world.catalogue.exposure(world.names, {name: 0}, {})
        if world.shares @ exposure.loss >= _LEAST_BAN_LOSS and not is_basic_resource(name):
            yield Move(
                name, "ban", -1, Ban(card=name, replace="adapt"), exposure.loss, exposure.owned(world.shares), size
            )


def _has_price(card: Card) -> bool:
    """A land has no cost, and an assumed one would make a patch note up."""
    return card.has_cost and not card.is_land


def _event(step: int, **keys: object) -> Nerf | Buff:
    return (Buff if step > 0 else Nerf).model_validate({"period": 1, **keys})


def _copies(card: str, world: World) -> Floats:
    """`[deck]`: in its mean list."""
    return np.where(world.legal, [archetype.copies_of(card) for archetype in world.game.archetypes], 0.0)
