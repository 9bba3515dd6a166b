"""The players' state, one column for each attribute, and the batched choice."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from deckflux.core.arrays import Floats, Ints
from deckflux.sim.match.hearthstone import kernel
from deckflux.sim.world import World


@dataclass(eq=False)
class Population:
    deck: Ints
    segment: Ints
    skill: Floats  # in logits of win chance
    wins: Ints  # in the last period played
    losses: Ints

    @classmethod
    def at_start(cls, world: World, players: int, rng: np.random.Generator) -> Self:
        """Deal players to segments and decks as evenly as the observed shares allow."""
        cells = np.cumsum(world.sizes[:, None] * world.start_shares)
        cell = np.searchsorted(cells / cells[-1], (np.arange(players) + rng.random()) / players, side="right")
        segment, deck = np.divmod(rng.permutation(cell), len(world.names))
        mean, spread = np.array([(each.behaviour.skill, each.behaviour.skill_spread) for each in world.segments]).T
        skill = mean[segment] + spread[segment] * rng.standard_normal(players)
        wins, losses = np.zeros((2, players), np.int16)
        return cls(deck.astype(np.int32), segment.astype(np.int8), skill, wins, losses)

    def counts(self, decks: int) -> Ints:
        return np.bincount(self.deck, minlength=decks)

    def stock_choices(self, leaving: Floats, picks: Floats, key: np.uint64) -> Ints:
        """Every player's next deck, from `World.leaving_chances` and `World.pick_chances`."""
        cumulative = np.cumsum(picks.transpose(0, 2, 1), axis=2)
        # Ends at exactly 1, so that rounding can never pick an illegal deck at the end of the list.
        cumulative = np.ascontiguousarray(cumulative / np.maximum(cumulative[:, :, -1:], 1e-300))
        chosen = np.empty_like(self.deck)
        leaving = np.ascontiguousarray(leaving)
        kernel.choose_decks(self.deck, self.segment, self.wins, self.losses, leaving, cumulative, key, chosen)
        return chosen
