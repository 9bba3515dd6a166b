"""The players' state, one column for each attribute, and the stock players' choice in one compiled call."""

from dataclasses import dataclass, fields
from typing import Self

import numpy as np

from deckflux.core.arrays import Bools, Floats, Ints
from deckflux.sim.compiled import Word, compiled, uniform
from deckflux.sim.world import World


@dataclass(eq=False)
class Population:
    """A player keeps their row for good. Rows from `size` on are room to grow into."""

    deck: Ints
    stock_choice: Ints  # what the choice rule last drew for them
    segment: Ints
    skill: Floats  # in logits of win chance
    wins: Ints  # in the last period played
    losses: Ints
    playing: Bools  # not removed
    size: int

    @classmethod
    def of(cls, deck: Ints, segment: Ints, skill: Floats) -> Self:
        """Players who have played no match yet."""
        wins, losses = np.zeros((2, len(deck)), np.int16)
        deck, playing = deck.astype(np.int32), np.ones(len(deck), bool)
        return cls(deck, deck.copy(), segment.astype(np.int8), skill, wins, losses, playing, len(deck))

    @classmethod
    def at_start(cls, world: World, players: int, rng: np.random.Generator) -> Self:
        """Deal players to segments and decks as evenly as the observed shares allow."""
        cells = np.cumsum(world.players.sizes[:, None] * world.start_shares)
        cell = np.searchsorted(cells / cells[-1], (np.arange(players) + rng.random()) / players, side="right")
        segment, deck = np.divmod(rng.permutation(cell), len(world.names))
        behaviours = [each.behaviour for each in world.players.segments]
        mean, spread = np.array([(each.skill, each.skill_spread) for each in behaviours]).T
        return cls.of(deck, segment, mean[segment] + spread[segment] * rng.standard_normal(players))

    def rows(self) -> Ints | slice:
        """An index of those who play. Where all do, it copies nothing."""
        return slice(None) if self.playing.all() else np.flatnonzero(self.playing)

    def shares(self, segments: int, decks: int) -> Floats:
        """`[segment, deck]`: the fraction of those who play."""
        rows = self.rows()
        counts = np.bincount(self.segment[rows].astype(np.int32) * decks + self.deck[rows], minlength=segments * decks)
        return np.asarray(counts.reshape(segments, decks) / max(counts.sum(), 1))

    def add(self, deck: int, segment: int, skill: float) -> int:
        """Enter one more player, and return their row."""
        row, self.size = self.size, self.size + 1
        if row == len(self.deck):
            for column in (each.name for each in fields(self) if each.name != "size"):
                setattr(self, column, np.pad(getattr(self, column), (0, row // 4 + 16)))
        self.deck[row] = self.stock_choice[row] = deck
        self.segment[row], self.skill[row], self.playing[row] = segment, skill, True
        return row

    def draw_stock_choices(self, leaving: Floats, picks: Floats, key: np.uint64) -> None:
        """Fill `stock_choice`, from `leaving[segment, deck, had a losing record]` and `picks[segment, to, from]`."""
        cumulative = np.cumsum(picks.transpose(0, 2, 1), axis=2)
        # Ends at exactly 1, so that rounding can never pick an illegal deck at the end of the list.
        cumulative = np.ascontiguousarray(cumulative / np.maximum(cumulative[:, :, -1:], 1e-300))
        leaving = np.ascontiguousarray(leaving)
        _choose_decks(self.deck, self.segment, self.wins, self.losses, leaving, cumulative, key, self.stock_choice)


@compiled
def _choose_decks(
    deck: Ints, segment: Ints, wins: Ints, losses: Ints, leaving: Floats, cumulative: Floats, key: Word, chosen: Ints
) -> None:
    """Fill `chosen` from `leaving[segment, deck, had a losing record]` and `cumulative[segment, from, to]`."""
    for player in range(len(deck)):
        group, current = segment[player], deck[player]
        if uniform(key, 2 * player) < leaving[group, current, int(losses[player] > wins[player])]:
            pick, low, span = uniform(key, 2 * player + 1), 0, cumulative.shape[2]
            while span > 1:  # a binary search without branches to mispredict
                half = span // 2
                low += half * (cumulative[group, current, low + half - 1] <= pick)
                span -= half
            current = low
        chosen[player] = current
