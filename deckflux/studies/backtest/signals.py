"""Signs of where shares are going. Each is a change of shares `[period, deck]` that sums to 0 in a period."""

import numpy as np
from scipy.signal import lfilter

from deckflux.core.arrays import Floats
from deckflux.studies.backtest.history import SLICES, History
from deckflux.studies.backtest.smoothing import filter_shares, normalise

# Each signal's weight before a series has shown anything. The choice rule's come first.
PRIOR_WEIGHTS = {"matchups": 0.2, "matchup_news": 0.0, "momentum": 0.0, "latest_entries": 0.0}
CHOICE_SIGNALS = 2

_ENTRY_VOLATILITY = 0.3


def read_signals(history: History, level: Floats) -> Floats:
    """`[period, deck, signal]` in the order of `PRIOR_WEIGHTS`, about the smoothed shares `level`."""
    usual_drift = history.drift[0] + lfilter([0.5], [1, -0.5], history.drift - history.drift[0], axis=0)
    earlier = np.where(history.view.after_gap[:, None], level, _lagged(level))  # no momentum shows across a gap
    signals = [
        _tilt(level, history.drift),
        _tilt(level, history.drift - _lagged(usual_drift)),
        _tilt(level, np.maximum(level - earlier, 0) / (level + earlier + 0.002)),
        _latest_entries(history, level),
    ]
    return np.stack(signals, axis=-1)


def _tilt(level: Floats, growth: Floats) -> Floats:
    return np.asarray(level * (growth - (level * growth).sum(axis=1, keepdims=True)))


def _lagged(values: Floats) -> Floats:
    return np.vstack([values[:1], values[:-1]])


def _latest_entries(history: History, level: Floats) -> Floats:
    """How the decks that players brought as each period ended differ from the period's shares."""
    entries = history.entries.reshape(-1, level.shape[1])
    volatility = np.array([_ENTRY_VOLATILITY / np.sqrt(SLICES)])
    steps = (SLICES * history.view.steps[:, None] + np.arange(SLICES)).ravel()
    latest = filter_shares(normalise(entries), entries.sum(axis=1), history.has_event.repeat(SLICES), volatility, steps)
    return np.where(history.entries.sum(axis=(1, 2))[:, None] > 0, latest[SLICES - 1 :: SLICES, 0] - level, 0.0)
