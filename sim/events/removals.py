"""Bans, limits, rotations and unbans."""

import dataclasses
import functools
from collections.abc import Collection
from itertools import compress
from typing import Literal, Self

from pydantic import Field, model_validator

from deckflux.core.cards import MAX_DECK_SIZE, USUAL_POWER_CHANGE, CardChange, DeckList, is_basic_resource
from deckflux.core.errors import InputError
from deckflux.core.names import find_card_name, fold, unknown
from deckflux.core.table import Names
from deckflux.core.words import counted, listed
from deckflux.sim.events.base import CardEvent, Event, adopt
from deckflux.sim.match.game import Builds
from deckflux.sim.world import World
from deckflux.sim.world.patch import ChangedCard
from deckflux.sim.world.reaction import add_new_decks

_ADAPT = "adapt: holders rebuild, shrink or die as real ones do."
# Assumed: of the players that a deck has lost since it last ran a card, the part that an unban brings back.
_COMING_BACK = 0.3


class _Removal(CardEvent):
    """What a ban and a rotation share: how cards leave the lists."""

    replace: bool | Literal["adapt"] = "adapt"
    power_loss: float = Field(1.0, ge=0, le=100, description="How much weaker each lost card's stand-in is.")

    @property
    def adapts(self) -> bool:
        """Whether it takes cards, and players adapt to that."""
        return self.replace == "adapt"

    def _take_cards(self, world: World, cards: Collection[str], fatal_loss: float, limit: int = 0) -> list[int]:
        """Replace the cards by weaker stand-ins, and return the decks that are left without a list."""
        change = CardChange(frozenset(cards), power_change=-self.power_loss, stand_in=True, spared=limit)
        self._state_roles(world, cards)
        if not self.adapts:
            dead = _drop_lists(world, change, fatal_loss)
            world.change_cards(change, "worse")
            return dead
        add_new_decks(world)
        dead, fatal = [], world.pending.fatal
        for deck in world.decks_playing(cards):
            # The event may say that a key card is not core after all.
            if (part := _part_losing_key(world.game.builds[deck], change)) and any(
                world.roles_of(card).chances[deck, 0] > 0.5 for card in cards
            ):
                fatal[deck] = 1 - (1 - fatal.get(deck, 0.0)) * (1 - part)
                world.roster.ended_by = {**world.roster.ended_by, deck: (world.game.builds[deck], change, 1.0)}
                dead += _drop_lists(world, change, 1.0, [deck])
        world.limit_cards(change)
        return dead

    def _find_card(self, world: World, name: str) -> str:
        """An adapting ban also reaches a card that is too rare to be in the lists that matches are played with."""
        catalogue, name = world.catalogue, world.catalogue.name_of(name)
        if self.adapts and catalogue.from_series and not world.decks_playing([name]):
            card = name if name in catalogue.played else find_card_name(name, catalogue.played)
            if card and not catalogue.is_banned(card):
                return card
        return world.find_card(name)


class Ban(_Removal):
    """Make archetypes or cards illegal, or restrict cards."""

    kind: Literal["ban"] = "ban"
    archetypes: Names = Field((), description="Decks to ban; * is a wildcard.")
    card: str | None = Field(None, description="A card to ban.")
    cards: Names = Field((), description="Several cards to ban.")
    limit: int = Field(0, ge=0, le=MAX_DECK_SIZE, description="Copies of each that a list may keep: 1 restricts.")
    replace: bool | Literal["adapt"] = Field(
        "adapt",
        description=f"{_ADAPT} true: lists swap the card for a weaker one and play on, unless it is key. false: they "
        "are illegal.",
    )
    successor: str | None = Field(None, description="The deck that inherits the banned decks' players.")
    # Pauper, March 2025: Kuldotha lost 11.0 points, and Burn gained 6.7.
    successor_pull: float = Field(0.6, ge=0, le=1, description="The fraction of them that it inherits.")

    @model_validator(mode="after")
    def _has_one_target(self) -> Self:
        if [bool(self.card), bool(self.cards), bool(self.archetypes)].count(True) != 1:
            raise ValueError("a ban takes exactly one of archetypes and card, or cards for several")
        for key in ("replace", "limit", "role"):
            if self.archetypes and key in self.model_fields_set and getattr(self, key):
                raise ValueError(f"{key} goes with card or cards")
        return self

    @property
    def banned_cards(self) -> tuple[str, ...]:
        return (self.card,) if self.card else self.cards

    @property
    def adapts(self) -> bool:
        return not self.archetypes and super().adapts

    def named_archetypes(self) -> tuple[str, ...]:
        return (*self.archetypes, *filter(None, [self.successor]), *self.decks_with_roles)

    def describe(self) -> str:
        cards = listed(self.banned_cards, most=4)
        text = f"Ban of {cards or ', '.join(self.archetypes)}"
        if self.limit:
            text = f"Restriction of {cards} to {counted(self.limit, 'copy')}"
        if cards and not self.adapts:
            text += " (lists play a weaker card)" if self.replace else " (its lists become illegal)"
        return f"{text}, with {self.successor} as successor" if self.successor else text

    def apply(self, world: World) -> None:
        successor = (world.find_archetype(self.successor), self.successor_pull) if self.successor else None
        if self.archetypes:
            banned = world.find_archetypes(self.archetypes)
        else:
            cards = {self._find_card(world, name) for name in self.banned_cards}
            if self.replace and self.role is None and (basic := sorted(filter(is_basic_resource, cards))):
                raise InputError(
                    f"{basic[0]!r} is a basic resource, and the lists do not show what decks would play in its place",
                    code="basic_banned",
                    option="events.role",
                    advice='give role = "filler" if they have a substitute, or role = "core" if they have none',
                )
            banned = self._take_cards(world, cards, 1.0 if self.replace else 0.0, self.limit)
        if self.successor and world.roster.index_of(self.successor) in banned:
            raise InputError(f"the successor, {self.successor!r}, falls under this ban too")
        world.remove(banned)
        if successor and self.adapts:
            world.pending.successor = successor
        elif successor:
            world.appeal.pass_on(banned, *successor)


class Rotation(_Removal):
    """Archetypes, cards or sets leave the format."""

    kind: Literal["rotation"] = "rotation"
    archetypes: Names = Field((), description="Decks that leave; * is a wildcard.")
    cards: Names = Field((), description="Cards that leave.")
    sets: Names = Field((), description="Sets that leave.")
    fatal_loss: float = Field(0.3, ge=0, le=1, description="A list dies on losing more than this, or a key card.")
    replace: bool | Literal["adapt"] = Field(
        "adapt",
        description=f"{_ADAPT} true, or any fatal_loss: lists play on with stand-ins, up to fatal_loss. false: any "
        "loss is fatal.",
    )

    @model_validator(mode="after")
    def _has_a_target(self) -> Self:
        if not (self.archetypes or self.cards or self.sets):
            raise ValueError("a rotation takes archetypes, cards or sets")
        return self

    @property
    def adapts(self) -> bool:
        states_only_loss = self.model_fields_set & {"fatal_loss", "replace"} == {"fatal_loss"}
        return bool(self.cards or self.sets) and super().adapts and not states_only_loss

    def named_archetypes(self) -> tuple[str, ...]:
        return (*self.archetypes, *self.decks_with_roles)

    def describe(self) -> str:
        return f"Rotation of {listed([*self.sets, *self.archetypes, *self.cards], most=4)}"

    def apply(self, world: World) -> None:
        named, catalogue = world.find_archetypes(self.archetypes, legal_only=False), world.catalogue
        set_of = {name: card.card_set for name, card in world.cards().items()}
        if self.adapts and catalogue.from_series:
            set_of |= {card: card_set for card, card_set in catalogue.played.items() if not catalogue.is_banned(card)}
        sets = {fold(name): name for name in set_of.values() if name}
        for name in self.sets:
            if not sets:
                advice = "add a set column to the lists, or give [meta] card_file"
                raise InputError("no card has a set", option="meta.card_file", advice=advice)
            if fold(name) not in sets:
                raise InputError(unknown("set", name, sets.values()))
        # A list of what rotates may name cards that nobody plays any more.
        played = [name for name in self.cards if name in set_of or not find_card_name(name, catalogue.former)]
        leaving = {self._find_card(world, name) for name in played or self.cards}
        leaving |= {card for card, card_set in set_of.items() if fold(card_set) in map(fold, self.sets)}
        leaving -= {card for card in leaving if is_basic_resource(card)}  # every set has them
        dead = self._take_cards(world, leaving, self.fatal_loss if self.replace else 0.0) if leaving else []
        world.remove([*named, *dead])


class Unban(CardEvent):
    """Make cards legal again, or lift their limit."""

    kind: Literal["unban"] = "unban"
    card: str | None = Field(None, description="A card to unban.")
    cards: Names = Field((), description="Several cards to unban.")
    adopters: Names = Field((), description="Decks that would take them up; by default, those that once ran them.")

    @model_validator(mode="after")
    def _has_one_target(self) -> Self:
        if bool(self.card) == bool(self.cards):
            raise ValueError("an unban takes card, or cards for several")
        return self

    @property
    def unbanned_cards(self) -> tuple[str, ...]:
        return (self.card,) if self.card else self.cards

    def named_archetypes(self) -> tuple[str, ...]:
        return (*self.adopters, *self.decks_with_roles)

    def describe(self) -> str:
        takers = f", taken up by {listed(self.adopters, most=3)}" if self.adopters else ""
        return f"Unban of {listed(self.unbanned_cards, most=4)}{takers}"

    def apply(self, world: World) -> None:
        for name in map(world.catalogue.name_of, self.unbanned_cards):
            limited = sorted(card for each in world.catalogue.changes if each.stand_in for card in each.names)
            if card := find_card_name(name, limited):
                _restore(world, card)
                self._state_roles(world, [adopt(world, card, self.adopters) if self.adopters else card])
            elif card := find_card_name(name, [*world.catalogue.played, *world.cards()]):
                cause = f"{card!r} is in play, so there is no ban to lift"
                advice = 'if it is limited, give the further copies as a kind = "buff"'
                raise InputError(cause, code="card_not_banned", option="events.kind", advice=advice)
            else:
                self._state_roles(world, [card := adopt(world, name, self.adopters, _COMING_BACK)])
                # It was banned for being better than what decks play now.
                world.change_cards(CardChange(frozenset({card}), power_change=USUAL_POWER_CHANGE), "better")


def _restore(world: World, card: str) -> None:
    """Undo the scenario's own bans of a card: its decks get their lists back, and any that died of it alone return."""

    def lifted(change: CardChange) -> CardChange:
        return dataclasses.replace(change, names=change.names - {card}) if change.stand_in else change

    world.catalogue = catalogue = world.catalogue._replace(changes=tuple(map(lifted, world.catalogue.changes)))
    roster, changed = world.roster, world.changed_cards[card]
    before = ChangedCard.of(changed.roles, world.assumptions, changed.before_ban)
    for deck in changed.roles.held.nonzero()[0].tolist():
        lists = catalogue.patched_lists_of(world.names[deck])
        if not any(held.name == card for each in lists for held in each.cards):
            continue
        world.game.swap_lists(deck, lists, before.scores[deck] - changed.scores[deck])
        roster.hit_directly.add(deck)
        if deck in roster.ended_by:
            builds, change, fatal_loss = roster.ended_by[deck]
            roster.ended_by = {**roster.ended_by, deck: (builds, lifted(change), fatal_loss)}
            if not any(_survivors(builds, change, fatal_loss)):
                world.legal[deck] = any(_survivors(*roster.ended_by[deck]))
            else:  # the players of the lists that it lost come back
                lost, still_lost = (_part_losing_key(builds, each) for each in (change, lifted(change)))
                world.pending.fatal[deck] = 1 - (1 - still_lost) / (1 - lost)
    world.changed_cards = {**world.changed_cards, card: before}


class RowForNewDecks(Event):
    """Changes nothing, but gives a run the same decks as one with an adapting ban."""

    def apply(self, world: World) -> None:
        add_new_decks(world)


# Lists that cannot stand the loss


def _drop_lists(world: World, change: CardChange, fatal_loss: float, decks: Collection[int] = ()) -> list[int]:
    """Drop the lists that lose a key card or more than `fatal_loss` of their cards; return the decks left with none."""
    dead = []
    for index in decks or world.decks_playing(change.names):
        archetype = world.game.archetypes[index]
        survive = _survivors(archetype.builds, change, fatal_loss)
        if not any(survive):
            dead.append(index)
            world.roster.ended_by = {**world.roster.ended_by, index: (archetype.builds, change, fatal_loss)}
        elif not all(survive):
            world.game.set_lists(index, list(compress(archetype.lists, survive)))
    return dead


@functools.lru_cache(maxsize=4096)
def _survivors(builds: Builds, change: CardChange, fatal_loss: float) -> tuple[bool, ...]:
    def survives(deck: DeckList) -> bool:
        stand_ins = sum(not card.name for card in change(deck).cards)
        return not _loses_key(deck, change) and stand_ins <= fatal_loss * len(deck.cards)

    return tuple(not change.reaches(deck) or survives(deck) for deck in builds.decks)


@functools.lru_cache(maxsize=4096)
def _part_losing_key(builds: Builds, change: CardChange) -> float:
    return float(builds.weights[[_loses_key(deck, change) for deck in builds.decks]].sum())


def _loses_key(deck: DeckList, change: CardChange) -> bool:
    """Whether a list loses every copy of a key card or a commander."""
    keys = [*deck.commanders, *(card for card in deck.cards if card.key)]
    return not change.spared and any(card.name in change.names for card in keys)
