"""The forecast from one origin: smoothed shares, moved by signals whose weights the earlier periods set."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from deckflux.analysis.comparison import total_variation
from deckflux.core.arrays import Floats
from deckflux.studies.backtest.history import History
from deckflux.studies.backtest.intervals import share_bounds
from deckflux.studies.backtest.signals import SIGNALS, read_signals, weight_prior
from deckflux.studies.backtest.smoothing import normalise, smooth_shares


@dataclass(frozen=True, eq=False)
class Projection:
    """The forecasts for one horizon, under the weights that are known at the origin."""

    past: History
    horizon: int
    weights: Floats  # [signal]
    forecasts: Floats  # [period, deck]: from each period up to the origin

    @property
    def shares(self) -> Floats:
        """`[deck]`, summing to 1 over the decks that are known at the origin."""
        return np.asarray(self.forecasts[-1])

    def bounds(self, shares: Floats | None = None) -> tuple[Floats, Floats]:
        """The 80% interval of the forecast, or of `shares` that a patch has made of it."""
        return share_bounds(self.past, self.forecasts, self.shares if shares is None else shares, self.horizon)


@dataclass(frozen=True, eq=False)
class Forecaster:
    """The one model of `forecast` and `backtest`. Each period's row rests on that period and earlier ones alone."""

    history: History
    level: Floats  # [period, deck]: the smoothed shares
    signals: Floats  # [period, deck, signal]

    @classmethod
    def of(cls, history: History) -> Self:
        view = history.view
        level = smooth_shares(view.shares, view.sample_sizes, history.has_event, view.steps)
        # What a deck was before a ban is no reason to expect it back, and nor is its being small.
        just_hit = history.banned.any(axis=1, keepdims=True)
        level = np.where(just_hit, normalise(np.where(history.banned, np.minimum(level, view.shares), level)), level)
        return cls(history, level, read_signals(history, level) * ~history.banned[..., None])

    def project(self, origin: int, horizon: int, signals: int = len(SIGNALS)) -> Projection:
        """From period number `origin`, `horizon` steps ahead, by that many of the first signals."""
        past = self.history.until(origin)
        rows, decks = slice(origin + 1 - len(past.known), origin + 1), slice(past.known[-1])
        level, used = self.level[rows, decks].copy(), self.signals[rows, decks, :signals].copy()
        weights = _fit_weights(past, level, used, horizon)
        return Projection(past, horizon, weights, normalise(np.maximum(level + used @ weights, 0.2 * level)))


def _fit_weights(past: History, level: Floats, signals: Floats, horizon: int) -> Floats:
    """The weights with the least absolute error `horizon` periods on, held towards their priors.

    Each period's error counts relative to that of smoothing alone, so that one upheaval does not set the weights.
    """
    prior, precision = weight_prior(signals.shape[-1])
    earlier, later = past.view.apart(horizon)
    outcomes, starts = past.view.shares[later], level[earlier]
    period, deck = np.nonzero(starts > 1e-4)
    scale = total_variation(outcomes, starts)[period] + 1e-6
    changes = (outcomes - starts)[period, deck] / scale
    predictors = signals[earlier[period], deck] / scale[:, None]
    weights = prior
    for _ in range(15):  # iteratively reweighted least squares
        weighted = predictors.T / np.maximum(np.abs(changes - predictors @ weights), 0.007)
        weights = np.linalg.solve(weighted @ predictors + precision, weighted @ changes + precision @ prior)
    return weights
