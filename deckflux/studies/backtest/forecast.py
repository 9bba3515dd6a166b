"""The forecast from one origin: smoothed shares, moved by signals whose weights the earlier periods set."""

from dataclasses import dataclass

import numpy as np

from deckflux.analysis.comparison import total_variation
from deckflux.analysis.view import MetaView
from deckflux.core.arrays import Floats
from deckflux.core.intervals import HIGH, LOW
from deckflux.execution import Arrays
from deckflux.sim.choice.behaviour import Behaviour
from deckflux.studies.backtest.history import History
from deckflux.studies.backtest.rules import kernel_shares, leading_decks, replicator_shares
from deckflux.studies.backtest.signals import CHOICE_SIGNALS, PRIOR_WEIGHTS, read_signals
from deckflux.studies.backtest.smoothing import NOMINAL_SAMPLE, normalise, smooth_shares

METHODS = {
    "forecast": "deckflux",
    "smoothed_choice": "smoothed shares and the choice rule",
    "smoothed": "smoothed shares",
    "no_change": "nothing changes",
    "replicator": "replicator dynamics",
    "paper": "the paper preset",
}
# Intervals are learned from, and scored on, decks whose forecast is above this share.
NOTABLE_SHARE = 0.01

_PRIOR_PRECISION = 1.3
# A period's misses count this much less, for the intervals, with each period that passes.
_FORGETTING = 0.9


@dataclass(frozen=True, eq=False)
class Inputs:
    """What every origin of a backtest shares."""

    history: History
    horizons: tuple[int, ...]
    paper: Behaviour


def forecast_origin(inputs: Inputs, origin: int) -> Arrays:
    """Each method's shares and the forecast's `low` and `high` as `[horizon, deck]`, and the signals' `weights`."""
    past = inputs.history.until(origin)
    level = smooth_shares(past.view.shares, past.view.sample_sizes, past.has_event, past.view.steps)
    signals = read_signals(past, level)
    rows = [_learned(past, level, signals, horizon) | _baselines(past, horizon, inputs) for horizon in inputs.horizons]
    return {key: np.array([row[key] for row in rows]) for key in rows[0]}


def _learned(past: History, level: Floats, signals: Floats, horizon: int) -> dict[str, Floats]:
    weights = fit_weights(past.view, level, signals, horizon)
    forecasts = _moved(level, signals, weights)
    choice = signals[..., :CHOICE_SIGNALS]
    low, high = _interval(past, forecasts, horizon)
    return {
        "forecast": forecasts[-1],
        "low": low,
        "high": high,
        "weights": weights,
        "smoothed": level[-1],
        "smoothed_choice": _moved(level, choice, fit_weights(past.view, level, choice, horizon))[-1],
    }


def _baselines(past: History, horizon: int, inputs: Inputs) -> dict[str, Floats]:
    last, report = past.view.shares[-1], past.reports[-1]
    replicator, paper, decks = last.copy(), last.copy(), leading_decks(last)
    leading_share = last[decks].sum()
    replicator[decks] = leading_share * replicator_shares(report, horizon)
    paper[decks] = leading_share * kernel_shares(report, horizon, inputs.paper, past.view.period_days or 7.0)
    return {"no_change": last, "replicator": replicator, "paper": paper}


def fit_weights(view: MetaView, level: Floats, signals: Floats, horizon: int) -> Floats:
    """The weights with the least absolute error `horizon` periods on, held towards their priors.

    Each period's error counts relative to that of smoothing alone, so that one upheaval does not set the weights.
    """
    prior = np.array(list(PRIOR_WEIGHTS.values()))[: signals.shape[-1]]
    earlier, later = view.apart(horizon)
    outcomes, starts = view.shares[later], level[earlier]
    period, deck = np.nonzero(starts > 1e-4)
    scale = total_variation(outcomes, starts)[period] + 1e-6
    changes = (outcomes - starts)[period, deck] / scale
    predictors = signals[earlier[period], deck] / scale[:, None]
    weights = prior
    for _ in range(15):  # iteratively reweighted least squares
        weighted = predictors.T / np.maximum(np.abs(changes - predictors @ weights), 0.007)
        curvature = weighted @ predictors + _PRIOR_PRECISION * np.eye(len(prior))
        weights = np.linalg.solve(curvature, weighted @ changes + _PRIOR_PRECISION * prior)
    return weights


def _moved(level: Floats, signals: Floats, weights: Floats) -> Floats:
    return normalise(np.maximum(level + signals @ weights, 0.2 * level))


def _interval(past: History, forecasts: Floats, horizon: int) -> tuple[Floats, Floats]:
    """An 80% interval from the earlier misses, measured in square roots of shares and scaled by each deck's spread."""
    steps = past.view.steps
    lags = np.unique(np.abs(steps - steps[:, None]))[1:]
    lag = int(lags[lags <= max(horizon, lags[0])][-1])
    earlier, later = past.view.apart(lag)
    sizes = np.nan_to_num(past.view.sample_sizes, nan=NOMINAL_SAMPLE)
    pair, deck = np.nonzero(forecasts[earlier] >= np.minimum(forecasts[earlier].max(), NOTABLE_SHARE))
    period = earlier[pair]
    expected = forecasts[period, deck]
    misses = (np.sqrt(past.view.shares[later[pair], deck]) - np.sqrt(expected)) / _spread(expected, sizes[period])
    order = np.argsort(misses, kind="stable")
    mass = normalise(_FORGETTING ** (period.max() - period[order]).astype(float))
    # Widen for what the misses cannot show: a horizon longer than theirs, and a history of few separate periods.
    widening = np.sqrt(horizon / lag * (1 + 2 * lag / len(forecasts)))
    bounds = np.interp([LOW, HIGH], np.cumsum(mass) - mass / 2, misses[order]) * widening
    forecast = forecasts[-1]
    low, high = np.clip(np.sqrt(forecast) + bounds[:, None] * _spread(forecast, sizes[-1]), 0, 1) ** 2
    return np.minimum(low, forecast), np.maximum(high, forecast)


def _spread(shares: Floats, sample_sizes: Floats) -> Floats:
    """The relative size of a miss: real change, which grows with the share, and sampling noise."""
    return np.asarray(np.sqrt(0.003 * np.sqrt(shares) + 0.5 / sample_sizes))
