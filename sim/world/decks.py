"""The decks of a world: which exist and are legal (`Roster`), what their lists hold (`Catalogue`), and who is hit."""

import functools
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Self

import numpy as np
from scipy.sparse import csr_array

from deckflux.core.arrays import Bools, Floats
from deckflux.core.cards import Card, CardChange, DeckList
from deckflux.core.errors import InputError
from deckflux.core.events import SeriesEvent
from deckflux.core.exposure import HIT_HOLDING, RECENT_DAYS
from deckflux.core.kernels import same_class
from deckflux.core.list_use import Limits, Reach
from deckflux.core.names import Aliases, card_key, find_card_name, fold, unknown
from deckflux.core.played_lists import card_overlap
from deckflux.core.words import listed
from deckflux.sim.match.game import Builds
from deckflux.sim.world.roles import RoleEvidence

MAX_ARCHETYPES = 1_000

_EMPTY: Mapping[str, Any] = {}


class Catalogue(NamedTuple):
    """The deck lists that a scenario has, and the changes made so far to their cards.

    A series has far more lists than matches can be played with. `lists` then holds a few typical ones of each deck,
    and `evidence` all of them, with how much each is played.
    """

    lists: Mapping[str, tuple[DeckList, ...]]  # before any change, by the folded name of their archetype
    unused: tuple[DeckList, ...] = ()  # lists of archetypes that are not simulated
    changes: tuple[CardChange, ...] = ()
    evidence: RoleEvidence = RoleEvidence()
    from_series: bool = False  # whether some of `lists` are a series' typical ones
    played: Mapping[str, str] = _EMPTY  # card -> its set, for every card that is played at the start
    former: Mapping[str, SeriesEvent | None] = _EMPTY  # card that is played no more -> the event that removed it
    aliases: Mapping[str, str] = _EMPTY  # `card_key` of a card's other name -> its name
    outside: Mapping[str, str] = _EMPTY  # `card_key` -> where it is, for cards of sideboards and of the card file
    unplayed: Mapping[str, Card] = _EMPTY  # what a card file says of the cards that events would bring into play
    once_ran: Mapping[str, Mapping[str, float]] = _EMPTY  # such a card -> deck -> the share that it had with the card

    def name_of(self, card: str) -> str:
        return self.aliases.get(card_key(card), card)

    def lists_of(self, archetype: str) -> tuple[DeckList, ...]:
        return self.lists.get(fold(archetype), ())

    def patched_lists_of(self, archetype: str) -> list[DeckList]:
        """A new deck's lists, with the card changes made before it arrived."""
        lists = list(self.lists_of(archetype))
        for change in self.changes:
            lists = [change(deck) for deck in lists]
        return lists

    def is_banned(self, card: str) -> bool:
        """Whether a ban or a rotation has taken out every copy of a card."""
        return any(change.stand_in and not change.spared and card in change.names for change in self.changes)

    def reach(self, decks: Sequence[str], limits: Limits) -> Reach:
        """How far `limits` reach into the lists that `decks` had at the start."""
        played = {card: spared for card, spared in limits.items() if card in self.played}
        reach = self.evidence.use.reach(decks, played)
        # A study may have put cards into stand-in lists, of whose play there is no record but their weights.
        if others := {card: spared for card, spared in limits.items() if card not in played}:
            stand_ins = self.evidence.of_lists(decks, [self.lists_of(name) for name in decks]).use
            return reach._replace(holding=np.maximum(reach.holding, stand_ins.reach(decks, others).holding))
        return reach

    def holders(self, decks: Sequence[str], limits: Limits) -> Bools:
        """`[deck]`: whether enough of its lists exceed one of `limits` that it is hit, as `core.exposure` has it."""
        return self.reach(decks, limits).holding >= HIT_HOLDING

    def missing_card_error(self, name: str, in_play: Iterable[str]) -> InputError:
        """The error that says why a card is not among those `in_play`."""
        if not (self.lists or self.unused):
            cause = f"changing {name!r} needs deck lists"
            advice = "name them in [meta] decks, or use archetypes and win_rate_change"
            return InputError(cause, code="no_lists", option="meta.decks", advice=advice)
        if (card := find_card_name(name, self.played)) and self.is_banned(card):
            return InputError(f"{card!r} has been banned by then", code="card_banned")
        if card := find_card_name(name, self.former):
            cause = f"no list at the start holds {card!r}"
            if (event := self.former[card]) is None:
                cause += f": no simulated deck has played it in the {RECENT_DAYS // 7} weeks before"
                return InputError(cause, code="card_not_played")
            cause += f": the calendar has its {event.kind} on {event.date or f'period {event.period}'}"
            advice = "set [meta] start to an earlier day"
            return InputError(cause, code="card_removed", option="meta.start", advice=advice)
        if self.from_series and (card := find_card_name(name, self.played)):
            cause = f"{card!r} is too rare to be in the lists that matches are played with, so it can only be banned"
            return InputError(cause, code="card_too_rare")
        if holders := _archetypes_with(name, [deck for lists in self.lists.values() for deck in lists]):
            cause = f"no deck that is legal by then holds {name!r}; it is only in {holders}"
            return InputError(cause, code="holders_not_legal")
        if holders := _archetypes_with(name, self.unused):
            cause = f"only lists of {holders} hold {name!r}, and they match no simulated archetype"
            return InputError(cause, code="holders_not_simulated", option="meta.aliases", advice="see [meta] aliases")
        reach = " (a series keeps no sideboards)" if self.from_series else ""
        if where := self.outside.get(card_key(name)):
            return InputError(f"{name!r} is {where}{reach}, so no change to it reaches a deck", code="card_in_no_deck")
        cause = unknown("card", name, dict.fromkeys([*in_play, *self.played]))
        return InputError(f"{cause}{reach}", code="unknown_card")


def _archetypes_with(card: str, lists: Sequence[DeckList]) -> str:
    holders = {deck.archetype for deck in lists if any(fold(held.name) == fold(card) for held in deck.cards)}
    return listed(map(repr, sorted(holders)))


@dataclass(eq=False)
class Roster:
    """The decks' names, classes and legality, and which have been hit. A deck keeps its index, legal or not."""

    names: list[str]
    classes: list[str]
    legal: Bools
    same_class: Bools  # [deck, deck]
    aliases: Aliases
    hit_directly: set[int] = field(default_factory=set)  # decks whose win rate, appeal or legality an event changed
    # For each change of cards: the lists, the cards of its period so far, and the decks that were legal.
    card_changes: tuple[tuple[Catalogue, Limits, Bools], ...] = ()
    # For each deck that lost whole lists to a ban of cards: its lists then, the ban, and the loss that was fatal.
    ended_by: Mapping[int, tuple[Builds, CardChange, float]] = field(default_factory=dict)

    @classmethod
    def of(cls, names: Sequence[str], classes: Sequence[str], aliases: Aliases) -> Self:
        return cls(list(names), list(classes), np.ones(len(names), bool), same_class(classes), aliases)

    def copy(self) -> Self:
        parts = [*self.names], [*self.classes], self.legal.copy(), self.same_class, self.aliases
        return type(self)(*parts, {*self.hit_directly}, self.card_changes, self.ended_by)

    def legal_decks(self) -> list[int]:
        return self.legal.nonzero()[0].tolist()

    def index_of(self, name: str) -> int | None:
        """The deck with this name or alias, in any letter case."""
        known = self.aliases.resolve(name, self.names)
        return None if known is None else self.names.index(known)

    def find(self, name: str) -> int:
        """As `index_of`, but an unknown name is an error that gives the nearest ones."""
        index = self.index_of(name)
        if index is None:
            raise InputError(unknown("archetype", name, self.names), code="unknown_deck")
        return index

    def add(self, name: str, deck_class: str) -> None:
        if self.index_of(name) is not None:
            raise InputError(f"there is a deck named {name!r} already")
        if len(self.names) >= MAX_ARCHETYPES:
            raise InputError(f"a scenario can hold at most {MAX_ARCHETYPES} archetypes")
        self.names.append(name)
        self.classes.append(next((known for known in self.classes if fold(known) == fold(deck_class)), deck_class))
        self.same_class, self.legal = same_class(self.classes), np.append(self.legal, True)

    def retire(self, decks: Iterable[int]) -> None:
        self.legal[list(decks)] = False

    @property
    def hit(self) -> set[int]:
        """The decks that events have hit so far, directly or through their cards."""
        hit = set(self.hit_directly)
        for catalogue, limits, legal in self.card_changes:  # few runs are asked, so the holders are found only now
            hit.update(np.flatnonzero(legal & catalogue.holders(self.names[: len(legal)], limits)).tolist())
        return hit


@functools.lru_cache(maxsize=256)
def overlap_of(*builds: Builds) -> Floats:
    """`[deck, deck]`, read-only: `card_overlap` of the lists as they stand. A deck without lists has 0 throughout."""
    # A nerf makes new builds with the same names of cards, which the second cache then finds.
    return _overlap_of_mean_lists(tuple(each.mean_list for each in builds))


@functools.lru_cache(maxsize=16)
def _overlap_of_mean_lists(lists: tuple[frozenset[tuple[str, float]], ...]) -> Floats:
    held = sorted((card, deck, copies) for deck, cards in enumerate(lists) for card, copies in cards)
    names, decks, copies = zip(*held, strict=True)
    cards, columns = np.unique(names, return_inverse=True)
    table = csr_array((np.array(copies), (np.array(decks), columns)), shape=(len(lists), len(cards)))
    named = cards != ""  # the cards of templates and stand-ins have no names
    overlap = card_overlap(table[:, np.flatnonzero(named)], cards[named].tolist(), nameless=table @ ~named)
    overlap.flags.writeable = False
    return overlap
