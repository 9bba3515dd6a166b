"""The deck lists that a scenario has, and the changes made to their cards."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from deckflux.core.cards import CardChange, DeckList
from deckflux.core.list_use import Exposure, Limits, ListUse
from deckflux.core.names import find_card_name, fold, unknown

_NONE: Mapping[str, Any] = {}


class Catalogue(NamedTuple):
    lists: Mapping[str, tuple[DeckList, ...]]  # as they were read, by the folded name of their archetype
    unused: tuple[DeckList, ...] = ()  # of archetypes that are not simulated
    changes: tuple[CardChange, ...] = ()
    uses: tuple[ListUse, ...] = ()  # no two of them have the same deck
    from_series: bool = False  # some of `lists` stand for a series' many
    adapts: bool = False  # players adapt to a ban of cards that does not say
    played: Mapping[str, str] = _NONE  # every card of `uses` that is played now -> its set
    limits: Limits = _NONE  # those that adapting bans have set
    retired: Mapping[str, str] = _NONE  # card that no list holds any more -> why

    def lists_of(self, archetype: str) -> tuple[DeckList, ...]:
        return self.lists.get(fold(archetype), ())

    def patched_lists_of(self, archetype: str) -> list[DeckList]:
        """A newcomer's lists, with the card changes made before it arrived."""
        lists = list(self.lists_of(archetype))
        for change in self.changes:
            lists = [change(deck) for deck in lists]
        return lists

    def after(self, change: CardChange) -> "Catalogue":
        return self._replace(changes=(*self.changes, change))

    def exposure(self, decks: Sequence[str], limits: Limits, earlier: Limits) -> Exposure:
        parts = (use.exposure(decks, limits, earlier) for use in self.uses)
        return Exposure(*(np.sum(values, axis=0) for values in zip(*parts, strict=True)))

    def why_no_card(self, name: str, in_play: Iterable[str]) -> str:
        """Why a card is not among those `in_play`, as the cause of an error."""
        if not (self.lists or self.unused):
            return (
                f"changing {name!r} needs deck lists in [meta] decks; without them, use archetypes and win_rate_change"
            )
        if (card := find_card_name(name, self.limits)) and not self.limits[card]:
            return f"{card!r} has been banned by then"
        if card := find_card_name(name, self.retired):
            return f"no list at the start holds {card!r}: {self.retired[card]}"
        if self.from_series and (card := find_card_name(name, self.played)):
            return f"{card!r} is too rare to be in the lists that matches are played with, so it can only be banned"
        if holders := _holding(name, [deck for lists in self.lists.values() for deck in lists]):
            return f"no deck that is legal by then holds {name!r}; it is only in {holders}"
        if holders := _holding(name, self.unused):
            return f"only lists of {holders} hold {name!r}, and they match no simulated archetype; see [meta] aliases"
        return unknown("card", name, dict.fromkeys([*in_play, *self.played]))


def _holding(card: str, lists: Sequence[DeckList]) -> str:
    holders = {deck.archetype for deck in lists if any(fold(held.name) == fold(card) for held in deck.cards)}
    return ", ".join(map(repr, sorted(holders)))
