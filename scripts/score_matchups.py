"""`python scripts/score_matchups.py DATA` scores the estimate on the four real series in the folder DATA.

It prints the table of docs/reference/track-record.md: how well each period's estimate predicts the next period.
"""

from itertools import pairwise
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.special import xlogy
from script_tools import data_folder, markdown

from deckflux.analysis.comparison import total_variation
from deckflux.core.series import MetaSeries
from deckflux.io.load import load


def real_series(data: Path) -> list[MetaSeries]:
    formats = (data / "magic" / "modern", data / "magic" / "pauper")
    return [
        load(data / "collectobot", start="2016-07-06", name="Hearthstone"),
        load(data / "pocket", name="Pocket"),
        *(load(folder, exclude_from_shares="source=MTGO", name=folder.name.title()) for folder in formats),
    ]


def scores(series: MetaSeries) -> pd.DataFrame:
    """For each period but the first and each method: its games, their log score over a coin's, and the shares' error.

    Every game between two classified decks counts, also those of a deck that had not been seen before.
    """
    shares, rows = series.share_table(), []
    for number, (period, following) in enumerate(pairwise(series.periods)):
        rates, games = series.raw_matchups(following, list(shares))
        for method in (series.snapshot, series.estimate):
            known = method(period, archetypes=list(shares))
            nats = xlogy(games * np.nan_to_num(rates), 2 * known.win_rates).sum()
            error = float(total_variation(known.shares, shares.loc[following].to_numpy()))
            rows.append((method.__name__, 2 * number >= len(shares) - 2, games.sum() / 2, nats, error))
    return pd.DataFrame(rows, columns=["method", "later", "games", "nats", "error"])


def figures(series: MetaSeries) -> dict[str, str]:
    """One column of the table."""
    table, column = scores(series), {}
    for part, rows in (("", table), (", later half", table[table["later"]])):
        for method, totals in rows.groupby("method", sort=False)[["nats", "games"]].sum().iterrows():
            column[f"skill of `{method}`{part}"] = f"{1000 * totals['nats'] / totals['games']:.1f}"
    for method, error in table.groupby("method", sort=False)["error"].mean().items():
        column[f"shares' error of `{method}`, %"] = f"{100 * error:.1f}"
    return column


def main() -> None:
    table = pd.DataFrame({series.name: figures(series) for series in real_series(data_folder(__doc__))})
    print(markdown(["", *table.columns], table.itertuples()))


if __name__ == "__main__":
    main()
