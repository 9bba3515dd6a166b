"""The forecast beside the simpler methods that it is scored against."""

from dataclasses import dataclass

import numpy as np

from deckflux.core.arrays import Floats
from deckflux.execution import Arrays
from deckflux.sim.choice.behaviour import Behaviour
from deckflux.studies.backtest.forecaster import Forecaster
from deckflux.studies.backtest.rules import kernel_shares, leading_decks, replicator_shares
from deckflux.studies.backtest.signals import CHOICE_SIGNALS

METHODS = {
    "forecast": "deckflux",
    "smoothed_choice": "smoothed shares and the choice rule",
    "smoothed": "smoothed shares",
    "no_change": "nothing changes",
    "replicator": "replicator dynamics",
    "paper": "the paper preset",
}


@dataclass(frozen=True, eq=False)
class Inputs:
    """What every origin of a backtest shares."""

    forecaster: Forecaster
    horizons: tuple[int, ...]
    paper: Behaviour


def forecast_origin(inputs: Inputs, origin: int) -> Arrays:
    """Each method's shares and the forecast's `low` and `high` as `[horizon, deck]`, and the signals' `weights`."""
    rows = [
        own_forecast(inputs.forecaster, origin, horizon) | _simpler_methods(inputs, origin, horizon)
        for horizon in inputs.horizons
    ]
    return {key: np.array([row[key] for row in rows]) for key in rows[0]}


def own_forecast(forecaster: Forecaster, origin: int, horizon: int) -> dict[str, Floats]:
    """The forecast with its `low`, `high` and `weights`, and "nothing changes"."""
    projection = forecaster.project(origin, horizon)
    low, high = projection.bounds()
    last = projection.past.view.shares[-1]
    return {"forecast": projection.shares, "low": low, "high": high, "weights": projection.weights, "no_change": last}


def _simpler_methods(inputs: Inputs, origin: int, horizon: int) -> dict[str, Floats]:
    by_choice = inputs.forecaster.project(origin, horizon, CHOICE_SIGNALS)
    past = by_choice.past
    last, report = past.view.shares[-1], past.reports[-1]
    replicator, paper, decks = last.copy(), last.copy(), leading_decks(last)
    leading_share = last[decks].sum()
    replicator[decks] = leading_share * replicator_shares(report, horizon)
    paper[decks] = leading_share * kernel_shares(report, horizon, inputs.paper, past.view.period_days or 7.0)
    smoothed = inputs.forecaster.level[origin, : len(last)]
    return {"smoothed": smoothed, "smoothed_choice": by_choice.shares, "replicator": replicator, "paper": paper}
