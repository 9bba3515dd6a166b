"""Small synthetic series for the tests of the measures."""

import itertools

import numpy as np
import pandas as pd

from deckflux.core.series import MATCHUP_COLUMNS, MetaSeries


def make_series(shares, win_rates=None, *, sample=np.nan, games=np.nan, **fields):
    """`shares` is {period: {deck: share}}; `win_rates`, {(deck, opponent): rate}, holds in every period."""
    totals = {period: sum(decks.values()) for period, decks in shares.items()}
    rows = [
        (period, deck, share / totals[period], sample * share / totals[period])
        for period, decks in shares.items()
        for deck, share in decks.items()
    ]
    pairs = [(period, a, b, rate, games) for period in shares for (a, b), rate in (win_rates or {}).items()]
    return MetaSeries(
        pd.DataFrame(rows, columns=["period", "archetype", "share", "count"]),
        pd.DataFrame(pairs, columns=list(MATCHUP_COLUMNS)),
        **{"synthetic": True, **fields},
    )


def reference_series(**fields):
    shares = {
        1: {"A": 0.4, "B": 0.3, "C": 0.2, "D": 0.1},
        2: {"A": 0.35, "B": 0.25, "C": 0.3, "D": 0.1},
        3: {"A": 0.3, "B": 0.2, "C": 0.25, "E": 0.25},
    }
    rates = {"AB": 0.6, "AC": 0.45, "AD": 0.7, "BC": 0.55, "BD": 0.35, "CD": 0.5, "AE": 0.4, "BE": 0.5, "CE": 0.65}
    classes = {"A": "Mage", "B": "Mage", "C": "Rogue", "E": "Rogue", "D": "Druid"}
    return make_series(shares, {tuple(pair): rate for pair, rate in rates.items()}, classes=classes, **fields)


def random_series(seed, decks=5, periods=4, absent=0.2, names=None, **fields):
    """Shares drawn afresh in each period, with some decks absent, and one random matchup matrix."""
    rng = np.random.default_rng(seed)
    names = names or [f"Deck {number}" for number in range(decks)]
    shares = {
        period: {name: rng.gamma(2) for name in names if name == names[0] or rng.random() >= absent}
        for period in range(periods)
    }
    rates = {pair: rng.uniform(0.25, 0.75) for pair in itertools.combinations(names, 2)}
    return make_series(shares, rates, classes={name: f"Class {n % 3}" for n, name in enumerate(names)}, **fields)


def playtest_log(folder):
    """A synthetic log of 140 games over ten weeks. Dragons win 47 of their 59, but only 3 of 6 in the last week."""
    others, lines = ["Elves", "Goblins", "Knights", "Wizards"], ["date,deck,opponent,result"]
    for week in range(10):
        games, wins = (5, 4) if week == 0 else (6, 3) if week == 9 else (6, 5)
        for game in range(14):
            first, second = others[(week + game) % 4], others[(week + game + 1 + week % 3) % 4]
            deck, won = ("Dragons", game < wins) if game < games else (first, game % 2 == week % 2)
            day = pd.Timestamp("2024-01-01") + pd.Timedelta(days=7 * week + game // 2)
            lines.append(f"{day.date()},{deck},{second},{'a' if won else 'b'}")
    (folder / "playtest.csv").write_text("\n".join(lines))
    return folder / "playtest.csv"
