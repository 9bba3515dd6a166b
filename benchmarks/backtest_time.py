"""How long a backtest takes."""

import itertools
from collections.abc import Iterator

import numpy as np
import pandas as pd

from benchmarks.measure import Row, best_times
from deckflux.core.series import MetaSeries
from deckflux.studies.backtest import backtest


def origins() -> Iterator[Row]:
    usual, long = _wandering_series(40), _wandering_series(400)
    short_time, long_time = best_times(lambda: backtest(usual, jobs=1), lambda: backtest(long, jobs=1), rounds=1)
    yield Row("a backtest of 40 periods of 50 decks, one core", f"{short_time:.1f} s", "60 s", short_time <= 60)
    yield Row("the same with 400 periods", f"{long_time / short_time:.0f} × the time")


def _wandering_series(periods: int, decks: int = 50, players: int = 2000) -> MetaSeries:
    """Synthetic: shares on a random walk, with every matchup and every player's entry."""
    rng = np.random.default_rng(1)
    names = [f"Deck {number}" for number in range(decks)]
    weights = np.exp(np.cumsum(rng.normal(0, 0.1, (periods, decks)), axis=0))
    spells = pd.concat(
        pd.DataFrame(
            {"player": range(players), "period": period, "archetype": rng.choice(names, players, p=row / row.sum())}
        )
        for period, row in enumerate(weights)
    ).assign(wins=5, losses=5)
    shares = spells.groupby(["period", "archetype"]).size().rename("count").reset_index()
    pairs = [(period, *pair) for period in range(periods) for pair in itertools.combinations(names, 2)]
    matchups = pd.DataFrame(pairs, columns=["period", "archetype", "opponent"])
    matchups = matchups.assign(win_rate=rng.binomial(20, 0.5, len(pairs)) / 20, games=20.0)
    return MetaSeries(shares.assign(share=shares["count"] / players), matchups, players=spells, synthetic=True)
