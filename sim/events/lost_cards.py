"""Which deck lists cannot stand the loss of some cards."""

import functools
from itertools import compress

import numpy as np

from deckflux.core.arrays import Floats
from deckflux.core.cards import CardChange, DeckList
from deckflux.sim.match.builds import Builds
from deckflux.sim.world import World


def drop_lists(world: World, change: CardChange, fatal_loss: float) -> list[int]:
    """Drop the lists that lose a key card or more than `fatal_loss` of their cards; return the decks left with none."""
    dead = []
    for index in world.holders(change.names):
        archetype = world.game.archetypes[index]
        survive = _which_survive(archetype.builds, change, fatal_loss)
        if not any(survive):
            dead.append(index)
        elif not all(survive):
            world.game.set_lists(index, list(compress(archetype.lists, survive)))
    return dead


def key_losses(world: World, change: CardChange) -> Floats:
    """`[deck]`: the fraction of its lists that lose a key card."""
    losses = np.zeros(len(world.names))
    for index in world.holders(change.names):
        losses[index] = _key_loss(world.game.builds[index], change)
    return losses


@functools.lru_cache(maxsize=4096)
def _which_survive(builds: Builds, change: CardChange, fatal_loss: float) -> tuple[bool, ...]:
    return tuple(_survives(deck, change, fatal_loss) for deck in builds.decks)


@functools.lru_cache(maxsize=4096)
def _key_loss(builds: Builds, change: CardChange) -> float:
    return float(builds.parts[[_loses_key(deck, change) for deck in builds.decks]].sum())


def _survives(deck: DeckList, change: CardChange, fatal_loss: float) -> bool:
    if not change.reaches(deck):
        return True
    gone = sum(not card.name for card in change(deck).cards)
    return not _loses_key(deck, change) and gone <= fatal_loss * len(deck.cards)


def _loses_key(deck: DeckList, change: CardChange) -> bool:
    """A commander is one."""
    keys = [*deck.commanders, *(card for card in deck.cards if card.key)]
    return not change.spared and any(card.name in change.names for card in keys)
