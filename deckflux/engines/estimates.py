"""From the scores of games to matchups, changes of matchups, and their errors."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from deckflux.core.arrays import Floats, Ints

# What one game that ends differently adds to a pair's sum of squares: a seed's score is the mean of two games.
_ONE_GAME = 0.25
# A pair's own variance counts as much as its decks' does once it has seen this many such games.
_PRIOR_GAMES = 2.0
# In planning, each deck is given this part of such a game, so that a change which seldom matters is still looked for.
_UNSEEN_GAMES = 0.1
_FITTING_STEPS = 60


@dataclass(frozen=True, eq=False)
class Tally:
    """For each pair of decks, a score, or the difference of two scores on the same seed, over its seeds."""

    pairs: Ints  # [pair, 2]: numbers of decks
    seeds: Ints  # [pair]
    mean: Floats  # [pair]
    squares: Floats  # [pair]: the sum of squares about the mean

    @classmethod
    def of(cls, pairs: Ints, scores: Sequence[Floats]) -> "Tally":
        seeds = np.array([len(each) for each in scores])
        mean = np.array([each.sum() for each in scores]) / seeds
        return cls(pairs, seeds, mean, np.array([np.square(each).sum() for each in scores]) - seeds * mean**2)

    def variance(self, planning: bool = False) -> Floats:
        """`[pair]`: of one seed. A few seeds say little, so each pair borrows from its decks' other pairs.

        The variance is fitted as the sum of a part for each deck, as a Poisson rate is. A deck that a change does not
        touch then has none, and nor has a pair of two such decks.
        """
        decks, freedom = self.pairs.T.ravel(), self.seeds - 1
        exposure = np.bincount(decks, np.tile(freedom, 2))
        parts = np.full(len(exposure), _ONE_GAME / 2)
        for _ in range(_FITTING_STEPS):
            per_part = self.squares / np.maximum(parts[self.pairs].sum(axis=1), 1e-300)
            squares = parts * np.bincount(decks, np.tile(per_part, 2)) + planning * _UNSEEN_GAMES * _ONE_GAME
            parts = squares / exposure
        usual, weight = parts[self.pairs].sum(axis=1), _PRIOR_GAMES * _ONE_GAME
        return np.asarray(usual * (self.squares + weight) / (usual * freedom + weight))

    @property
    def errors(self) -> Floats:
        """`[pair]`: the standard error of the mean."""
        return np.asarray(np.sqrt(self.variance() / self.seeds))

    def square(self, values: Floats, sign: int = 1) -> Floats:
        """`[deck, opponent]`, from values by pair. The other triangle has them times `sign`."""
        matrix = np.zeros((self.pairs.max() + 1,) * 2)
        matrix[*self.pairs.T] = values
        return np.asarray(matrix + sign * matrix.T)

    def matchups(self) -> tuple[Floats, Floats]:
        """`[deck, opponent]`: win rates, and the number of independent games that would be as precise.

        That differs from the number played, since draws and seeds that are played in both seats remove some luck.
        """
        rates = (self.mean * self.seeds + 0.25) / (self.seeds + 0.5)
        games = rates * (1 - rates) * self.seeds / np.maximum(self.variance(), 0.5 / self.seeds * _ONE_GAME)
        return 0.5 + self.square(self.mean - 0.5, -1), self.square(np.maximum(games.round(), 1))
