"""Bans and rotations."""

import functools
from collections.abc import Collection
from itertools import compress
from typing import Literal, Self

import numpy as np
from pydantic import Field, model_validator

from deckflux.core.arrays import Floats, bordered, padded
from deckflux.core.cards import MAX_DECK_SIZE, CardChange, DeckList
from deckflux.core.errors import InputError
from deckflux.core.list_use import Limits
from deckflux.core.names import NEW_DECKS, find_card_name, fold, unknown
from deckflux.core.table import Names
from deckflux.core.words import counted, listed
from deckflux.sim.events.base import Event
from deckflux.sim.match.game import Archetype, Builds
from deckflux.sim.streams import stream
from deckflux.sim.world import World
from deckflux.sim.world.assumptions import Assumptions
from deckflux.sim.world.bans import BanFacts, PeriodBans, shares_after
from deckflux.sim.world.players import PublishedReport, resting_appeal, total_log_appeal

_ADAPT = "adapt: holders rebuild, shrink or die as real ones do."


class _Removal(Event):
    """What a ban and a rotation share: how cards leave the lists."""

    replace: bool | Literal["adapt"] = False
    power_loss: float = Field(1.0, ge=0, le=100, description="How much weaker each lost card's stand-in is.")

    def adapts(self, by_default: bool) -> bool:
        """Whether players adapt to it, in a scenario whose bans of cards do so `by_default`."""
        return self.replace == "adapt" if "replace" in self.model_fields_set else by_default

    def _take_cards(
        self,
        world: World,
        cards: Collection[str],
        fatal_loss: float,
        limit: int = 0,
        successor: tuple[int, float] | None = None,
    ) -> list[int]:
        """Replace the cards by weaker stand-ins, and return the decks that are left without a list."""
        change = CardChange(frozenset(cards), power_change=-self.power_loss, stand_in=True, spared=limit)
        if self.adapts(world.catalogue.adapts):
            world.record_hits(change)
            return _adapt(world, change, successor)
        dead = _drop_lists(world, change, fatal_loss)
        world.change_cards(change, "worse")
        return dead

    def _find_card(self, world: World, name: str) -> str:
        """An adapting ban also reaches a card that is too rare to be in the lists that matches are played with."""
        catalogue = world.catalogue
        reaches_rare = self.adapts(catalogue.adapts) and catalogue.from_series
        card = find_card_name(catalogue.name_of(name), catalogue.played) if reaches_rare else None
        return card if card and catalogue.limits.get(card) != 0 else world.find_card(name)


class Ban(_Removal):
    """Make archetypes or cards illegal, or restrict cards."""

    kind: Literal["ban"] = "ban"
    archetypes: Names = Field((), description="Decks to ban; * is a wildcard.")
    card: str | None = Field(None, description="A card to ban.")
    cards: Names = Field((), description="Several cards to ban.")
    limit: int = Field(0, ge=0, le=MAX_DECK_SIZE, description="Copies of each that a list may keep: 1 restricts.")
    replace: bool | Literal["adapt"] = Field(
        False,
        description=f"{_ADAPT} true: lists swap the card for a weaker one and play on, unless it is key. false: they "
        "are illegal. By default adapt under a named [rules] preset or with a series' lists, and else false.",
    )
    successor: str | None = Field(None, description="The deck that inherits the banned decks' players.")
    # Pauper, March 2025: Kuldotha lost 11.0 points, and Burn gained 6.7.
    successor_pull: float = Field(0.6, ge=0, le=1, description="The fraction of them that it inherits.")

    @model_validator(mode="after")
    def _has_one_target(self) -> Self:
        if [bool(self.card), bool(self.cards), bool(self.archetypes)].count(True) != 1:
            raise ValueError("a ban takes exactly one of archetypes and card, or cards for several")
        if self.archetypes and (self.replace or self.limit):
            raise ValueError(f"{'replace' if self.replace else 'limit'} goes with card or cards")
        return self

    @property
    def banned_cards(self) -> tuple[str, ...]:
        return (self.card,) if self.card else self.cards

    def adapts(self, by_default: bool) -> bool:
        return not self.archetypes and super().adapts(by_default or self.limit > 0)

    def named_archetypes(self) -> tuple[str, ...]:
        return (*self.archetypes, *filter(None, [self.successor]))

    def describe(self) -> str:
        cards = listed(self.banned_cards, most=4)
        text = f"Ban of {cards or ', '.join(self.archetypes)}"
        if self.limit:
            text = f"Restriction of {cards} to {counted(self.limit, 'copy')}"
        if cards and "replace" in self.model_fields_set and self.replace != "adapt":
            text += " (lists play a weaker card)" if self.replace else " (its lists become illegal)"
        return f"{text}, with {self.successor} as successor" if self.successor else text

    def apply(self, world: World) -> None:
        successor = (world.find_archetype(self.successor), self.successor_pull) if self.successor else None
        if self.archetypes:
            banned = world.find_archetypes(self.archetypes)
        else:
            cards = {self._find_card(world, name) for name in self.banned_cards}
            banned = self._take_cards(world, cards, 1.0 if self.replace else 0.0, self.limit, successor)
        if self.successor and world.roster.index_of(self.successor) in banned:
            raise InputError(f"the successor, {self.successor!r}, falls under this ban too")
        world.remove(banned)
        if successor and not self.adapts(world.catalogue.adapts):
            world.appeal.pass_on(banned, *successor)


class Rotation(_Removal):
    """Archetypes, cards or sets leave the format."""

    kind: Literal["rotation"] = "rotation"
    archetypes: Names = Field((), description="Decks that leave; * is a wildcard.")
    cards: Names = Field((), description="Cards that leave.")
    sets: Names = Field((), description="Sets that leave.")
    fatal_loss: float = Field(0.3, ge=0, le=1, description="A list dies on losing more than this, or a key card.")
    replace: bool | Literal["adapt"] = Field(
        True,
        description=f"{_ADAPT} true: lists play on with stand-ins, up to fatal_loss. false: any loss is fatal. By "
        "default adapt under a named [rules] preset or with a series' lists, unless fatal_loss is given.",
    )

    @model_validator(mode="after")
    def _has_a_target(self) -> Self:
        if not (self.archetypes or self.cards or self.sets):
            raise ValueError("a rotation takes archetypes, cards or sets")
        return self

    def adapts(self, by_default: bool) -> bool:
        return bool(self.cards or self.sets) and super().adapts(
            by_default and "fatal_loss" not in self.model_fields_set
        )

    def named_archetypes(self) -> tuple[str, ...]:
        return self.archetypes

    def describe(self) -> str:
        return f"Rotation of {listed([*self.sets, *self.archetypes, *self.cards], most=4)}"

    def apply(self, world: World) -> None:
        named, catalogue = world.find_archetypes(self.archetypes, legal_only=False), world.catalogue
        set_of = {name: card.card_set for name, card in world.cards().items()}
        if self.adapts(catalogue.adapts):
            set_of |= {card: card_set for card, card_set in catalogue.played.items() if catalogue.limits.get(card) != 0}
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
        dead = self._take_cards(world, leaving, self.fatal_loss if self.replace else 0.0) if leaving else []
        world.remove([*named, *dead])


# Lists that cannot stand the loss


def _drop_lists(world: World, change: CardChange, fatal_loss: float) -> list[int]:
    """Drop the lists that lose a key card or more than `fatal_loss` of their cards; return the decks left with none."""
    dead = []
    for index in world.decks_playing(change.names):
        archetype = world.game.archetypes[index]
        survive = _survivors(archetype.builds, change, fatal_loss)
        if not any(survive):
            dead.append(index)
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


# Bans to which players adapt. `shares_after` says where the shares settle, and appeal is then moved so that the
# players' choices lead there.


class RowForNewDecks(Event):
    """Changes nothing, but gives a run the same decks as one with an adapting ban."""

    def apply(self, world: World) -> None:
        _prepare_new_decks(world)


def ban_facts(world: World, limits: Limits, earlier: Limits) -> BanFacts:
    """What the ban model reads from the world as it stands. The loss of key cards is left at 0."""
    shares = _among_legal(world, world.shares)
    losses = world.catalogue.losses(world.names, limits, earlier)
    # A deck that has arrived since the start has no past to come back to.
    arrived = np.arange(len(shares)) >= world.appeal.starting_decks
    losses = losses._replace(usual=np.where(arrived, shares * (1 - losses.holding), losses.usual))
    return BanFacts(shares, losses, np.zeros(len(shares)), world.overlap)


def heading_under(assumed: Assumptions, facts: BanFacts, seed: int, period: int) -> Floats:
    """`shares_after`, with the reactions and the random deviates of one draw of the assumptions."""
    size = len(facts.shares)
    reactions = np.array([assumed.impact_on(deck).reaction for deck in range(size)])
    deviates = stream(seed, "ban", assumed.draw, period).standard_normal(size + 1) if assumed.draw else None
    return shares_after(facts, assumed.bans, reactions, deviates)


def _adapt(world: World, change: CardChange, successor: tuple[int, float] | None) -> list[int]:
    """Take the cards out of every list, but for the copies that `change` spares. Return the decks left with no list.

    `successor` is a deck, and the fraction of the leaving players that it takes.
    """
    new_decks, appeal_before = _prepare_new_decks(world)
    world.pending.bans = bans = _period_bans(world, change, new_decks, successor)
    world.remove(dead := _drop_lists(world, change, fatal_loss=1.0))
    # Not through `world.change_cards`: the players' reaction to a weaker list is part of the ban model.
    for deck in world.decks_playing(change.names):
        world.game.change_cards(deck, change, "worse", world.assumptions.impact_on(deck).card_size)
    world.catalogue = world.catalogue.after(change)._replace(limits={**bans.earlier, **bans.limits})
    # A difference of two solutions, so that whatever else moves the meta goes on.
    world.appeal.from_events += _resting_appeal(world, _among_legal(world, bans.settled_shares)) - appeal_before
    return dead


def _period_bans(world: World, change: CardChange, new_decks: int, successor: tuple[int, float] | None) -> PeriodBans:
    """The period's bans so far and this one, taken as one ban."""
    size, so_far = len(world.names), world.pending.bans
    limits, earlier = dict.fromkeys(sorted(change.names), change.spared), world.catalogue.limits
    if so_far is not None:
        limits, earlier = dict(sorted({**so_far.limits, **limits}.items())), so_far.earlier
    fatal = np.zeros(size)
    for deck in world.decks_playing(change.names):
        fatal[deck] = _part_losing_key(world.game.builds[deck], change)
    facts = ban_facts(world, limits, earlier)._replace(fatal=fatal)
    if so_far is not None:
        spared = (1 - padded(so_far.facts.fatal, size)) * (1 - fatal)
        overlap = bordered(so_far.facts.overlap, size)
        facts = facts._replace(shares=padded(so_far.facts.shares, size), fatal=1 - spared, overlap=overlap)
        successor = successor or so_far.successor
    settled = heading_under(world.assumptions, facts, world.seed, world.period)
    settled[new_decks] += max(1 - settled.sum(), 0)
    if successor is not None:
        (heir, fraction), gains = successor, np.maximum(settled - facts.shares, 0)
        settled -= fraction * gains
        settled[heir] += fraction * gains.sum()
    return PeriodBans(earlier, limits, facts, settled, successor)


def _prepare_new_decks(world: World) -> tuple[int, Floats]:
    """Add the row for new decks if need be. Return it, and the appeal that would hold the shares as they now stand."""
    is_first, so_far = world.roster.index_of(NEW_DECKS) is None, world.pending.bans
    new_decks = _add_new_decks(world) if is_first else world.find_archetype(NEW_DECKS, legal_only=False)
    shares = _among_legal(world, world.shares if so_far is None else so_far.settled_shares)
    resting = _resting_appeal(world, shares)
    if is_first:  # nobody is drawn to them yet
        unexplained = world.players.sizes @ total_log_appeal([world.appeal])[0] - resting
        world.appeal.from_events[new_decks] += shares @ unexplained - unexplained[new_decks]
    return new_decks, resting


def _add_new_decks(world: World) -> int:
    """One deck stands for all that nobody plays yet. Each known deck does as well against it as against the field."""
    against_field = world.game.win_rates @ _among_legal(world, world.shares)
    win_rates = bordered(world.game.win_rates, len(world.names) + 1, 0.5)
    win_rates[:-1, -1], win_rates[-1, :-1] = against_field, 1 - against_field
    world.introduce(NEW_DECKS, "", 1.0, 0.0)
    world.game.add([Archetype.fresh(NEW_DECKS, (), world.game.engine)], win_rates)
    world.published = world.published.with_last_matchups(win_rates[-1])
    return len(world.names) - 1


def _among_legal(world: World, shares: Floats) -> Floats:
    legal = padded(shares, len(world.names)) * world.legal
    return np.asarray(legal / legal.sum() if legal.any() else world.legal / world.legal.sum())


def _resting_appeal(world: World, shares: Floats) -> Floats:
    report = PublishedReport(shares, world.game.win_rates)
    return np.asarray(resting_appeal([world.players], [report], world.roster, world.overlap)[0][0])
