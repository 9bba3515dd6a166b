"""Which decks exist, what they are called, and which are legal."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Self

import numpy as np

from deckflux.core.arrays import Bools
from deckflux.core.errors import InputError
from deckflux.core.kernels import same_class
from deckflux.core.names import Aliases, fold, matches, unknown
from deckflux.sim.limits import MAX_ARCHETYPES


@dataclass(eq=False)
class Roster:
    """A deck keeps its index for good, legal or not."""

    names: list[str]
    classes: list[str]
    legal: Bools
    same_class: Bools
    aliases: Aliases
    hit: set[int] = field(default_factory=set)  # decks that an event has named, or reached through a card

    @classmethod
    def of(cls, names: Sequence[str], classes: Sequence[str], aliases: Aliases) -> Self:
        return cls(list(names), list(classes), np.ones(len(names), bool), same_class(classes), aliases)

    def copy(self) -> Self:
        return type(self)([*self.names], [*self.classes], self.legal.copy(), self.same_class, self.aliases, {*self.hit})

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
            raise InputError(unknown("archetype", name, self.names))
        return index

    def matching(self, pattern: str) -> list[int]:
        """The legal decks that fit a pattern, in which `*` matches anything. It must fit some deck, legal or not."""
        matched = [index for index, name in enumerate(self.names) if matches(pattern, name)]
        if not matched:
            raise InputError(unknown("archetype", pattern, self.names))
        return [index for index in matched if self.legal[index]]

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
