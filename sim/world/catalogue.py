"""The deck lists that a scenario has, and the changes made to their cards."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Self

from deckflux.core.cards import CardChange, DeckList
from deckflux.core.names import fold, unknown


@dataclass(frozen=True, eq=False)
class Catalogue:
    lists: Mapping[str, tuple[DeckList, ...]]  # as they were read, by the folded name of their archetype
    unused: tuple[DeckList, ...] = ()  # of archetypes that are not simulated
    changes: tuple[CardChange, ...] = ()

    def lists_of(self, archetype: str) -> tuple[DeckList, ...]:
        return self.lists.get(fold(archetype), ())

    def patched_lists_of(self, archetype: str) -> list[DeckList]:
        """A newcomer's lists, with the card changes made before it arrived."""
        lists = list(self.lists_of(archetype))
        for change in self.changes:
            lists = [change(deck) for deck in lists]
        return lists

    def after(self, change: CardChange) -> Self:
        return replace(self, changes=(*self.changes, change))

    def why_no_card(self, name: str, in_play: Iterable[str]) -> str:
        """Why a card is not among those `in_play`, as the cause of an error."""
        if not (self.lists or self.unused):
            return (
                f"changing {name!r} needs deck lists in [meta] decks; without them, use archetypes and win_rate_change"
            )
        if holders := _holding(name, [deck for lists in self.lists.values() for deck in lists]):
            return f"no deck that is legal by then holds {name!r}; it is only in {holders}"
        if holders := _holding(name, self.unused):
            return f"only lists of {holders} hold {name!r}, and they match no simulated archetype; see [meta] aliases"
        return unknown("card", name, in_play)


def _holding(card: str, lists: Sequence[DeckList]) -> str:
    holders = {deck.archetype for deck in lists if any(fold(held.name) == fold(card) for held in deck.cards)}
    return ", ".join(map(repr, sorted(holders)))
