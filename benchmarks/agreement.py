"""Whether a baseline and deckflux give the same distribution of results. A ratio counts only if they do."""

import numpy as np
from scipy.stats import chi2

from deckflux.core.arrays import Floats, Ints

LEAST_P = 0.001

_FEWEST = 20  # in a cell, for the chi-square approximation


def same_win_rates(ours: Ints, theirs: Ints) -> float:
    """The p-value that two tables `[winner, loser]` of wins come from the same matchups."""
    upper = np.triu_indices(len(ours), 1)
    wins = np.stack([table[upper] for table in (ours, theirs)])
    games = np.stack([(table + table.T)[upper] for table in (ours, theirs)])
    wins, games = (values[:, games.min(axis=0) >= _FEWEST] for values in (wins, games))
    pooled = wins.sum(axis=0) / games.sum(axis=0)
    squares = np.diff(wins / games, axis=0)[0] ** 2 / (pooled * (1 - pooled) * (1 / games).sum(axis=0))
    return float(chi2.sf(squares.sum(), len(squares)))


def same_counts(ours: Ints | Floats, theirs: Ints | Floats) -> float:
    """The p-value that two samples of one size, counted by cell, come from the same distribution."""
    both, gap = (ours + theirs).ravel(), (ours - theirs).ravel()
    enough = both >= _FEWEST
    return float(chi2.sf((gap[enough] ** 2 / both[enough]).sum(), enough.sum() - 1))
