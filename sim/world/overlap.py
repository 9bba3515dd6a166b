"""The card overlap among a game's archetypes, worked out once for each set of lists."""

import functools

import numpy as np
from scipy.sparse import csr_array

from deckflux.core.arrays import Floats
from deckflux.core.overlap import card_overlap
from deckflux.sim.match.builds import Builds
from deckflux.sim.match.game import Game

_MeanList = frozenset[tuple[str, float]]


def overlap_in(game: Game) -> Floats:
    """`[deck, deck]`, read-only: `card_overlap` of the lists as they stand. A deck without lists has 0 throughout."""
    return _overlap_of(*game.builds)


@functools.lru_cache(maxsize=256)
def _overlap_of(*builds: Builds) -> Floats:
    return _overlap(tuple(each.mean_list for each in builds))  # the same after a nerf, which renames no card


@functools.lru_cache(maxsize=16)
def _overlap(lists: tuple[_MeanList, ...]) -> Floats:
    held = sorted((card, deck, copies) for deck, cards in enumerate(lists) for card, copies in cards)
    names, decks, copies = zip(*held, strict=True)
    cards, columns = np.unique(names, return_inverse=True)
    table = csr_array((np.array(copies), (np.array(decks), columns)), shape=(len(lists), len(cards)))
    named = cards != ""  # the cards of templates and stand-ins are not
    overlap = card_overlap(table[:, np.flatnonzero(named)], cards[named].tolist(), nameless=table @ ~named)
    overlap.flags.writeable = False
    return overlap
