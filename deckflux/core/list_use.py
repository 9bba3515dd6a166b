"""How much each deck list is played, now and over the past year, and which of the lists' cards seem to be lands."""

import functools
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from scipy.sparse import block_diag, csc_array, csr_array

from deckflux.core.arrays import Floats, Ints
from deckflux.core.cards import USUAL_LANDS, DeckList, is_basic_land

# Copies that may stay in a list, by card. A ban is 0.
Limits = Mapping[str, int]

# In `likely_lands`: the weight of the decks' usual count of lands, a card's prior, and the lists that this is worth.
_LEVEL_WEIGHT, _PRIOR_LAND, _PRIOR_LISTS = 0.01, 0.1, 1.0
_FEWEST_LISTS = 200


class Reach(NamedTuple):
    """How far some limits reach into each deck. Arrays are `[deck]`."""

    holding: Floats  # the fraction of its lists that lose a card
    usual: Floats  # the share of its other lists in all the past year's play


@dataclass(frozen=True, eq=False)
class ListUse:
    """A row for each list of each deck. A deck without lists has one row without cards."""

    decks: tuple[str, ...]
    cards: tuple[str, ...]
    deck_of: Ints  # [list]
    copies: csc_array  # [list, card]
    now: Floats  # [list]: its fraction of its deck's play
    usual: Floats  # [list]: its share of the past year's play
    windows: csr_array  # [window, list]: its share of play in stretches of that year

    @classmethod
    def of(cls, lists: Mapping[str, Sequence[DeckList]], usual: Mapping[str, float]) -> Self:
        """From each deck's lists, whose weights are taken to have held all year, and its `usual` share of that year."""
        rows = [(deck, each) for deck, held in enumerate(lists.values()) for each in held or [DeckList("", ())]]
        cards = {name: at for at, name in enumerate(sorted({card.name for _, each in rows for card in each.cards}))}
        held = [(row, cards[card.name]) for row, (_, each) in enumerate(rows) for card in each.cards]
        copies = csc_array((np.ones(len(held)), tuple(np.array(held, int).reshape(-1, 2).T)), (len(rows), len(cards)))
        deck_of, weights = np.array([deck for deck, _ in rows], int), np.array([each.weight for _, each in rows], float)
        now = weights / np.bincount(deck_of, weights)[deck_of]
        past = now * np.array([usual.get(name, 0.0) for name in lists])[deck_of]
        return cls(tuple(lists), tuple(cards), deck_of, copies, now, past, csr_array(past[None]))

    def joined(self, other: "ListUse") -> "ListUse":
        """The lists of both. No deck may have lists in play in both."""
        decks = {name: at for at, name in enumerate(dict.fromkeys(self.decks + other.decks))}
        cards = {name: at for at, name in enumerate(dict.fromkeys(self.cards + other.cards))}
        both = self.cards + other.cards
        cells = np.arange(len(both)), np.array([cards[name] for name in both], int)
        merging = csc_array((np.ones(len(both)), cells), (len(both), len(cards)))
        return ListUse(
            decks=tuple(decks),
            cards=tuple(cards),
            deck_of=np.append(self.deck_of, np.array([decks[name] for name in other.decks], int)[other.deck_of]),
            copies=csc_array(block_diag([self.copies, other.copies]) @ merging),
            now=np.append(self.now, other.now),
            usual=np.append(self.usual, other.usual),
            windows=csr_array(block_diag([self.windows, other.windows])),
        )

    @property
    def in_play(self) -> list[str]:
        """The cards that some list holds now."""
        return [self.cards[card] for card in np.flatnonzero(self.now @ self.copies).tolist()]

    def rows_of(self, decks: Sequence[str]) -> Ints:
        """Where these decks are in what `by_deck` gives. One that is not among `self.decks` has a row of zeros."""
        rows = {name: row for row, name in enumerate(self.decks)}
        return np.array([rows.get(name, len(rows)) for name in decks], int)

    def by_deck(self, values: Floats) -> Floats:
        """The sums of `values[list]` over each deck's lists, and a last 0."""
        return np.bincount(self.deck_of, values, len(self.decks) + 1).astype(float)

    def by_deck_matrix(self, weights: Floats) -> csr_array:
        """`[deck, list]`: `by_deck` as a matrix, with these `weights[list]`."""
        lists = len(self.deck_of)
        return csr_array((weights, (self.deck_of, np.arange(lists))), shape=(len(self.decks) + 1, lists))

    def copies_of(self, card: str) -> Floats:
        """`[list]`."""
        copies = np.zeros(len(self.deck_of))
        if card in self.cards:
            at = self.cards.index(card)
            cells = slice(self.copies.indptr[at], self.copies.indptr[at + 1])
            copies[self.copies.indices[cells]] = self.copies.data[cells]
        return copies

    def reach(self, decks: Sequence[str], limits: Limits) -> Reach:
        rows = self.rows_of(decks)
        return Reach(*(values[rows] for values in _reach(self, tuple(limits.items()))))


@functools.lru_cache(maxsize=512)
def _reach(use: ListUse, limits: tuple[tuple[str, int], ...]) -> Reach:
    loses = np.zeros(len(use.now), bool)
    for card, limit in limits:
        loses |= use.copies_of(card) > limit
    return Reach(use.by_deck(use.now * loses), use.by_deck(use.usual * ~loses))


@functools.lru_cache(maxsize=16)
def likely_lands(use: ListUse) -> frozenset[str]:
    """The cards that Magic's lists treat as lands, for data that gives no types. None if the lists are too few.

    Players swap a land for a land and a spell for a spell, so the lists of one deck hold about the same number of
    lands. This finds, by ridge least squares, the weights of the cards under which they do, with 1 for a basic land.
    """
    from scipy.sparse.linalg import LinearOperator, cg  # slow to import

    is_basic = np.array([is_basic_land(card) for card in use.cards], bool)
    if len(use.now) < _FEWEST_LISTS or not is_basic.any():
        return frozenset()
    copies, counts = use.copies.astype(float), use.by_deck(np.ones(len(use.now)))
    means = use.by_deck_matrix(1 / counts[use.deck_of]) @ copies

    def normal(weights: Floats) -> Floats:
        between = means.T @ (counts * (means @ weights))
        return np.asarray(copies.T @ (copies @ weights) - (1 - _LEVEL_WEIGHT) * between + _PRIOR_LISTS * weights)

    wanted = _LEVEL_WEIGHT * means.T @ (counts * USUAL_LANDS * means.sum(axis=1)) + _PRIOR_LISTS * _PRIOR_LAND
    shape, scales = (len(is_basic),) * 2, copies.power(2).sum(axis=0) + _PRIOR_LISTS
    system = LinearOperator(shape, lambda weights: ~is_basic * normal(weights))
    scaled = LinearOperator(shape, lambda weights: weights / scales)
    weights, _ = cg(system, ~is_basic * (wanted - normal(is_basic.astype(float))), rtol=1e-4, maxiter=300, M=scaled)
    return frozenset(use.cards[card] for card in np.flatnonzero(weights > 0.5).tolist())
