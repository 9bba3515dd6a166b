"""How the same forecast and the same pick would have done earlier in the series."""

import numpy as np
import pandas as pd

from deckflux.core.arrays import Floats
from deckflux.core.series import MetaSeries
from deckflux.studies.backtest.forecaster import Forecaster
from deckflux.studies.backtest.history import History
from deckflux.studies.backtest.methods import own_forecast
from deckflux.studies.backtest.rules import leading_decks
from deckflux.studies.backtest.scores import score_forecast, scored_origins
from deckflux.studies.forecast.choice import contenders

_MOST_ORIGINS = 104


def earlier_forecasts(series: MetaSeries, forecaster: Forecaster, horizon: int) -> pd.DataFrame:
    """A row for each of the backtest's latest origins: its scores, and the deck that was picked.

    `pick_win_rate` is what was expected of the `pick`; `pick_wins` and `pick_games` are its record in the target
    period against classified decks, without mirrors.
    """
    history, rows = forecaster.history, []
    for origin in scored_origins(history.view, horizon)[-_MOST_ORIGINS:]:
        if (target := history.target(origin, horizon)) is not None:
            shares = own_forecast(forecaster, origin, horizon)
            pick = _pick(series, history, origin, target, shares["forecast"])
            rows.append(score_forecast(history, origin, target, shares) | pick)
    return pd.DataFrame(rows)


def _pick(series: MetaSeries, history: History, origin: int, target: int, shares: Floats) -> dict[str, object]:
    view = history.view
    decks = leading_decks(view.shares[origin])
    chosen = contenders(shares[decks], history.games[origin, decks])
    if not chosen.any():
        return {"pick": None, "pick_win_rate": np.nan, "pick_wins": 0.0, "pick_games": 0.0}
    win_rates = history.reports[origin].win_rates @ shares[decks] / shares[decks].sum()
    best = int(np.where(chosen, win_rates, 0.0).argmax())
    name = view.archetypes[decks[best]]
    opponents = view.archetypes[view.played[target]].drop(name, errors="ignore")
    rates, games = (table[0] for table in series.raw_matchups(view.periods[target], [name, *opponents]))
    record = {"pick_wins": np.nansum(rates * games), "pick_games": np.nansum(games)}
    return {"pick": name, "pick_win_rate": win_rates[best], **record}
