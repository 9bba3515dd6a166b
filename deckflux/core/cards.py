"""Cards and deck lists, as values."""

from collections.abc import Iterator
from dataclasses import dataclass, field, fields, replace
from functools import cached_property, lru_cache
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from deckflux.core.arrays import Floats
from deckflux.core.names import BASIC_ENERGIES, fold

Style = Literal["aggro", "midrange", "combo", "control"]
# How much a deck depends on a card: it is built around it, helped by it, or as good with another.
Role = Literal["core", "support", "filler"]
# What a nerf or a buff does to a card.
ChangeKind = Literal["mana", "stat", "text"]

# What a card's value loses for each point of mana it costs.
MANA_PRICE = 0.5
# One point of attack or health, in power.
STAT_POINT = 0.5
# The size of a change to stats that gives no number: a stat point and a half, which matches real cuts.
USUAL_POWER_CHANGE = 0.75
_USUAL_BONUS_CHANGE = 3.0
# Assumed: the lands of a Magic list that does not say.
USUAL_LANDS = 0.35
MAX_DECK_SIZE, COMMANDER_DECK = 250, 100
HEARTHSTONE_DECKS = (30, 40)  # some cards, such as Prince Renathal, make a deck larger


# Any deck may hold these in any number, so they say little about which deck it is.
_LANDS = ("plains", "island", "swamp", "mountain", "forest", "wastes")
_BASIC_LANDS = frozenset(f"{snow}{land}" for land in _LANDS for snow in ("", "snow-covered "))
_BASIC = _BASIC_LANDS.union(BASIC_ENERGIES)


@lru_cache(maxsize=1024)
def _type_words(types: str) -> frozenset[str]:
    return frozenset(fold(types.partition("//")[0]).split())


@dataclass(frozen=True)
class Card:
    """A card as the draw score sees it. Fields that start with `new_` or end in `_change` are set by patches."""

    name: str
    cost: int
    power: float | None = None  # None assumes min(cost, 10) + 1; one stat point is 0.5
    draws: int = 0  # cards drawn when it is played
    key: bool = False  # the deck earns its key bonus once every key card has been played
    card_set: str = ""
    new_cost: int | None = None
    power_change: float = 0.0
    text_change: float = 0.0
    types: str = ""  # as printed, as in "Artifact Land" or "Basic Pokémon"
    mana: str = ""  # Magic's printed cost, as in "{1}{R}"
    has_cost: bool = True  # False where no file gives one; `cost` is then 0 until a game assumes one
    role: Role | None = None  # in this list, as the user states it; a key card is read as core

    @property
    def is_land(self) -> bool:
        """By its front face."""
        return "land" in _type_words(self.types)

    @property
    def is_basic(self) -> bool:
        """A basic land or a basic Energy, of which any deck may hold any number."""
        words = _type_words(self.types)
        return is_basic_resource(self.name) or ("basic" in words and not words.isdisjoint(("land", "energy")))

    @property
    def is_basic_pokemon(self) -> bool:
        return "basic" in _type_words(self.types) and not self.is_basic

    @property
    def current_cost(self) -> int:
        return self.cost if self.new_cost is None else self.new_cost

    @property
    def power_before_patches(self) -> float:
        """It follows the cost before any patch, or a nerf would be a buff."""
        return min(self.cost, 10) + 1.0 if self.power is None else self.power

    @property
    def value(self) -> float:
        """Power less the price of its mana."""
        return self.power_before_patches + self.power_change - MANA_PRICE * self.current_cost


class CostlessLine(NamedTuple):
    """Where a list's file first names a card without a cost, for a game that needs one."""

    name: str
    place: str
    nearest: tuple[str, ...]  # in the card file


@dataclass(frozen=True)
class DeckList:
    """One list of an archetype. `cards` has one entry for each copy."""

    archetype: str
    cards: tuple[Card, ...]
    name: str = ""  # tells the lists of one archetype apart
    deck_class: str = ""
    weight: float = 1.0  # how much it is played, relative to the archetype's other lists
    style: Style | None = None
    key_bonus: float = 10.0
    source: str = ""  # the file it came from; "" for a template
    undrawn: int = 0  # so many of the last `cards` start outside the deck: a companion, or commanders
    costless: CostlessLine | None = field(default=None, compare=False)
    sideboard: tuple[str, ...] = field(default=(), compare=False)  # a name for each copy, maybeboards included
    game: str = field(default="", compare=False)  # "Pokémon", "Yu-Gi-Oh!" or "One Piece", where its format shows that

    @property
    def draw_pile(self) -> tuple[Card, ...]:
        return self.cards[: len(self.cards) - self.undrawn]

    @property
    def commanders(self) -> tuple[Card, ...]:
        return self.cards[len(self.draw_pile) :] if len(self.cards) == COMMANDER_DECK else ()

    def with_card(self, card: Card, copies: int) -> "DeckList":
        """With copies of `card` in the places of those nearest in cost, sparing lands and core cards if it can."""
        pile = self.draw_pile

        def reluctance(place: int) -> tuple[bool, int, bool]:
            old = pile[place]
            is_needed = old.is_land or old.is_basic or old.key or old.role == "core"
            return is_needed, abs(old.cost - card.cost), bool(old.name)

        places = sorted(range(len(pile)), key=reluctance)[:copies]
        return replace(self, cards=tuple(card if place in places else old for place, old in enumerate(self.cards)))

    @cached_property
    def _hash(self) -> int:
        """Lists are the keys of the simulator's caches, and hashing one hashes every card."""
        return hash(tuple(getattr(self, each.name) for each in fields(self) if each.compare))

    def __hash__(self) -> int:
        return self._hash

    def __getstate__(self) -> dict[str, object]:
        # Without the hash, which is another in each process.
        return {name: getattr(self, name) for name in self.__dataclass_fields__}


@dataclass(frozen=True)
class CardChange:
    """A change to some cards, in any list that holds them. None leaves a field as it is."""

    names: frozenset[str]
    cost: int | None = None
    power_change: float = 0.0
    draws: int | None = None
    key_bonus: float | None = None  # of lists in which one of the cards is key
    stand_in: bool = False  # the cards leave, and nameless ones take their places
    text_change: float = 0.0  # -1 is the usual nerf to what a card does, and 1 the usual buff
    spared: int = 0  # copies of each card that a list keeps as they are

    def steps(self, card: Card, deck: DeckList) -> float:
        """How large it reads in the patch notes: one mana, or the usual nerf of another kind, is -1."""
        steps = self.power_change / USUAL_POWER_CHANGE + self.text_change
        steps += 0 if self.cost is None else card.current_cost - self.cost
        steps += 0 if self.draws is None else self.draws - card.draws
        is_bonus = card.key and self.key_bonus is not None
        return steps + ((self.key_bonus or 0) - deck.key_bonus) / _USUAL_BONUS_CHANGE * is_bonus

    def reaches(self, deck: DeckList) -> bool:
        return any(self._changes(deck))

    def __call__(self, deck: DeckList) -> DeckList:
        is_key = any(card.key and card.name in self.names for card in deck.cards)
        return replace(
            deck,
            cards=tuple(
                self._changed(card) if hit else card for card, hit in zip(deck.cards, self._changes(deck), strict=True)
            ),
            key_bonus=self.key_bonus if is_key and self.key_bonus is not None else deck.key_bonus,
        )

    def _changes(self, deck: DeckList) -> Iterator[bool]:
        """For each card of the list."""
        seen = dict.fromkeys(self.names, 0)
        for card in deck.cards:
            if card.name in seen:
                seen[card.name] += 1
            yield seen.get(card.name, 0) > self.spared

    def _changed(self, card: Card) -> Card:
        return replace(
            card,
            name="" if self.stand_in else card.name,
            key=card.key and not self.spared,  # the copies that are spared still do its work
            new_cost=card.new_cost if self.cost is None else self.cost,
            power_change=card.power_change + self.power_change,
            text_change=card.text_change + self.text_change,
            draws=card.draws if self.draws is None else self.draws,
        )


def playset(deck_size: ArrayLike) -> Floats:
    """The copies that a deck runs of a card that it relies on: four in 60, or two in 30, and no fewer than two."""
    return np.asarray(np.maximum(np.asarray(deck_size) / 15, 2))


def is_basic_land(card: str) -> bool:
    return card.casefold() in _BASIC_LANDS


def is_basic_resource(card: str) -> bool:
    """Whether a name is that of one of Magic's basic lands or Pokémon's basic energies."""
    return card.casefold() in _BASIC
