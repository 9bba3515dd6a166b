"""A random true series, to be written in some layout and read back. All of it is synthetic."""

from dataclasses import dataclass
from itertools import combinations

import numpy as np
import pandas as pd
from hypothesis import strategies as st

DECKS = ("Ash Burn", "Birch Elves", "Cedar Storm", "Élan Tempo", "Fir Control")
FIRST_DAY = pd.Timestamp("2025-12-15")  # a Monday, so that three weeks cross a new year


@dataclass(frozen=True, eq=False)
class Truth:
    """Weekly tournaments in which every two decks meet, and each player plays one best-of-three match.

    `matches` has week (from 0), date, player_a, player_b, deck_a, deck_b, games_a and games_b; a draw is 1-1.
    """

    decks: tuple[str, ...]
    matches: pd.DataFrame

    @property
    def dates(self):
        return tuple(self.matches["date"].unique())

    @property
    def counts(self):
        """Players by week and deck."""
        return self._tally(1).sum(axis=2) + self._tally(1).sum(axis=1)

    @property
    def wins(self):
        """Matches won by week, deck and opponent, a draw being half."""
        score = (np.sign(self.matches["games_a"] - self.matches["games_b"]) + 1) / 2
        return self._tally(score) + self._tally(1 - score).transpose(0, 2, 1)

    @property
    def games(self):
        """Matches played by week, deck and opponent."""
        return self.wins + self.wins.transpose(0, 2, 1)

    def share_rows(self):
        """A long table with date, deck and count."""
        cells = np.ndenumerate(self.counts.astype(int))
        rows = [(self.dates[week], self.decks[deck], count) for (week, deck), count in cells]
        return pd.DataFrame(rows, columns=["date", "deck", "count"])

    def matchup_rows(self):
        """A long table with date, deck, opponent, wins and losses, each pair once."""
        rows = [
            (date, self.decks[a], self.decks[b], wins[a, b], wins[b, a])
            for date, wins in zip(self.dates, self.wins, strict=True)
            for a, b in combinations(range(len(self.decks)), 2)
        ]
        return pd.DataFrame(rows, columns=["date", "deck", "opponent", "wins", "losses"])

    def _tally(self, amounts):
        table = np.zeros((len(self.dates), len(self.decks), len(self.decks)))
        sides = (self.matches[side].map(self.decks.index) for side in ("deck_a", "deck_b"))
        np.add.at(table, (self.matches["week"], *sides), amounts)
        return table


def random_truth(seed, weeks=3, decks=4, draws=True):
    rng = np.random.default_rng(seed)
    scores = [(2, 0), (2, 1), (1, 2), (0, 2), (1, 1)][: 5 if draws else 4]
    rows = []
    for week in range(weeks):
        date = f"{FIRST_DAY + pd.Timedelta(weeks=week):%Y-%m-%d}"
        pairs = [pair for pair in combinations(DECKS[:decks], 2) for _ in range(rng.integers(2, 7))]
        for table, at in enumerate(rng.permutation(len(pairs))):
            players = f"player{2 * table + 10}", f"player{2 * table + 11}"
            rows.append(
                (week, date, *players, *map(str, rng.permutation(pairs[at])), *scores[rng.integers(len(scores))])
            )
    columns = ["week", "date", "player_a", "player_b", "deck_a", "deck_b", "games_a", "games_b"]
    return Truth(DECKS[:decks], pd.DataFrame(rows, columns=columns))


def truths(**sizes):
    """A Hypothesis strategy; `sizes` are those of `random_truth`."""
    return st.integers(0, 10_000).map(lambda seed: random_truth(seed, **sizes))


def assert_same_shares(series, truth):
    """Period by period in the series' order, whatever the periods are called."""
    assert set(series.archetypes) == set(truth.decks)
    shares = series.share_table()[list(truth.decks)].to_numpy()
    np.testing.assert_allclose(shares, truth.counts / truth.counts.sum(axis=1, keepdims=True))


def assert_same_matchups(series, truth, counted=True):
    """`counted` says that the layout gives the numbers of matches too."""
    apart = ~np.eye(len(truth.decks), dtype=bool)
    for period, wins, games in zip(series.periods, truth.wins, truth.games, strict=True):
        read_rates, read_games = series.raw_matchups(period, truth.decks)
        np.testing.assert_allclose(read_rates[apart], wins[apart] / games[apart])
        if counted:
            np.testing.assert_allclose(read_games[apart], games[apart])
