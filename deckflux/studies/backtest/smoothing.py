"""A state-space filter for shares that knows each period's sample size."""

import numpy as np
from scipy.special import softmax

from deckflux.core.arrays import Bools, Floats, Ints

# Whatever is learned from earlier errors looks back no further, which keeps a backtest linear in the periods.
MEMORY = 52
# Assumed where shares come without counts. Only its product with the volatility matters, and that is learned.
NOMINAL_SAMPLE = 2000.0

# Volatility is the relative change in one period of a deck with a 5% share.
_VOLATILITIES = np.array([0.003, 0.0125, 0.05, 0.1, 0.2, 0.4, 1.6])
_VOLATILITY_PRIOR = np.array([0.01, 0.02, 0.04, 0.1, 0.3, 0.4, 0.13])
_LEARNING_RATE = 5.0
# The same players come back, so a sample is noisier than independent draws.
_OVERDISPERSION = 1.5
_EVENT_VARIANCE = 4.0
# A deck's change has heavy tails: its variance is one of these multiples, and a surprise is believed at once.
_JUMPS = 4.0 ** np.arange(-1, 4)[:, None, None]


def deck_sum(values: Floats) -> Floats:
    """The sum over the last axis, which is kept. It adds in order, so decks that come later change no bit of it."""
    return np.cumsum(values, axis=-1)[..., -1:]


def normalise(weights: Floats) -> Floats:
    """Scale the last axis to sum to 1. Zeros stay zeros."""
    return np.asarray(weights / np.maximum(deck_sum(weights), 1e-300))


def filter_shares(shares: Floats, sample_sizes: Floats, has_event: Bools, volatilities: Floats, steps: Ints) -> Floats:
    """Kalman-filtered shares `[period, volatility, deck]`, each from that period and earlier ones.

    `steps[period]` is its place in time. Shares drift on through a gap.
    """
    level: Floats = np.zeros((len(volatilities), shares.shape[1]))
    variance = np.ones_like(level)
    unsettled = has_event | np.append(False, has_event[:-1])
    levels = []
    elapsed = np.diff(steps, prepend=steps[0] - 1)
    drift = elapsed - 1 + np.where(unsettled, _EVENT_VARIANCE, 1.0)
    for observed, size, own_drift in zip(shares, sample_sizes, drift, strict=True):
        if size > 0:
            typical = np.minimum((level + observed) / 2 + 0.5 / size, 0.99)
            noise = _OVERDISPERSION * typical * (1 - typical) / size
            change = volatilities[:, None] ** 2 * 0.05**0.5 * typical**1.5 * own_drift
            total = variance + noise + change * _JUMPS
            odds = -((observed - level) ** 2) / total / 2 - np.log(total) / 2 - np.abs(np.log(_JUMPS))
            gain = (softmax(odds, axis=0) * (1 - noise / total)).sum(axis=0)
            level, variance = normalise(level + gain * (observed - level)), gain * noise
        levels.append(level)
    return np.array(levels)


def smooth_shares(shares: Floats, sample_sizes: Floats, has_event: Bools, steps: Ints) -> Floats:
    """The filters' mean in each period, weighted by how well each volatility had forecast until then."""
    sizes = np.nan_to_num(sample_sizes, nan=NOMINAL_SAMPLE)
    levels = filter_shares(shares, sizes, has_event, _VOLATILITIES, steps)
    errors = deck_sum(np.abs(levels[:-1] - shares[1:, None]))[..., 0] / 2 + 1e-9
    regret = np.cumsum(np.vstack([np.zeros(len(_VOLATILITIES)), errors / errors.mean(axis=1, keepdims=True)]), axis=0)
    regret[MEMORY:] -= regret[:-MEMORY].copy()
    weights = softmax(np.log(_VOLATILITY_PRIOR) - _LEARNING_RATE * regret, axis=1)
    return np.asarray((weights[:, :, None] * levels).sum(axis=1))
