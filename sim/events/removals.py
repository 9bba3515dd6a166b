"""Bans and rotations."""

from typing import Literal, Self

from pydantic import Field, model_validator

from deckflux.core.cards import CardChange, DeckList
from deckflux.core.errors import InputError
from deckflux.core.names import fold, unknown
from deckflux.core.table import Names
from deckflux.sim.events.base import Event
from deckflux.sim.world import World


def _remove_cards(world: World, names: frozenset[str], fatal_loss: float, power_loss: float) -> list[int]:
    """Weaken the lists that can stand the loss, drop the others, and return the archetypes left without a list."""

    def survives(deck: DeckList) -> bool:
        lost = [card for card in deck.cards if card.name in names]
        replaced = sum(not card.name for card in deck.cards)
        return not lost or (not any(card.key for card in lost) and len(lost) + replaced <= fatal_loss * len(deck.cards))

    dead = []
    for index in world.holders(names):
        if survivors := [played for played in world.game.archetypes[index].lists if survives(played.deck)]:
            world.game.set_lists(index, survivors)
        else:
            dead.append(index)
    world.change_cards(CardChange(names, power_change=-power_loss, stand_in=True), "worse")
    return dead


class Ban(Event):
    """Make archetypes, or the lists that hold a card, illegal."""

    kind: Literal["ban"] = "ban"
    archetypes: Names = Field((), description="Decks to ban; * is a wildcard.")
    card: str | None = Field(None, description="A card to ban. An archetype goes when all its lists hold it.")
    replace: bool = Field(False, description="Lists swap the card for a weaker one and play on, unless it is key.")
    power_loss: float = Field(1.0, ge=0, le=100, description="How much weaker that stand-in is.")
    successor: str | None = Field(None, description="The deck that inherits the banned decks' players.")
    # Pauper, March 2025: Kuldotha lost 11.0 points, and Burn gained 6.7.
    successor_pull: float = Field(0.6, ge=0, le=1, description="The fraction of them that it inherits.")

    @model_validator(mode="after")
    def _has_one_target(self) -> Self:
        if bool(self.card) == bool(self.archetypes):
            raise ValueError("a ban takes exactly one of archetypes and card")
        if self.replace and not self.card:
            raise ValueError("replace goes with card")
        return self

    def named_archetypes(self) -> tuple[str, ...]:
        return (*self.archetypes, *filter(None, [self.successor]))

    def describe(self) -> str:
        return f"Ban of {self.card or ', '.join(self.archetypes)}"

    def apply(self, world: World) -> None:
        if self.card:
            names = frozenset({world.find_card(self.card)})
            banned = _remove_cards(world, names, 1.0 if self.replace else 0.0, self.power_loss)
        else:
            banned = world.find_archetypes(self.archetypes)
        if self.successor and world.roster.index_of(self.successor) in banned:
            raise InputError(f"the successor, {self.successor!r}, falls under this ban too")
        world.remove(banned)
        if self.successor:
            world.appeal.pass_on(banned, world.find_archetype(self.successor), self.successor_pull)


class Rotation(Event):
    """Archetypes, cards or sets leave the format."""

    kind: Literal["rotation"] = "rotation"
    archetypes: Names = Field((), description="Decks that leave; * is a wildcard.")
    cards: Names = Field((), description="Cards that leave.")
    sets: Names = Field((), description="Sets that leave.")
    fatal_loss: float = Field(0.3, ge=0, le=1, description="A list dies on losing more than this, or a key card.")
    power_loss: float = Field(1.0, ge=0, le=100, description="How much weaker each lost card's stand-in is.")

    @model_validator(mode="after")
    def _has_a_target(self) -> Self:
        if not (self.archetypes or self.cards or self.sets):
            raise ValueError("a rotation takes archetypes, cards or sets")
        return self

    def named_archetypes(self) -> tuple[str, ...]:
        return self.archetypes

    def describe(self) -> str:
        leaving = (*self.sets, *self.archetypes, *self.cards)
        return "Rotation of " + ", ".join(leaving[:3]) + (f" and {len(leaving) - 3} more" if len(leaving) > 3 else "")

    def apply(self, world: World) -> None:
        named = world.find_archetypes(self.archetypes, legal_only=False)
        cards = world.cards().values()
        sets = {fold(card.card_set): card.card_set for card in cards if card.card_set}
        for name in self.sets:
            if not sets:
                raise InputError("no card has a set; add a set column to the lists, or give [meta] card_file")
            if fold(name) not in sets:
                raise InputError(unknown("set", name, sets.values()))
        leaving = {world.find_card(name) for name in self.cards}
        leaving |= {card.name for card in cards if fold(card.card_set) in map(fold, self.sets)}
        world.remove([*named, *_remove_cards(world, frozenset(leaving), self.fatal_loss, self.power_loss)])
