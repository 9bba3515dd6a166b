"""Score forecasts against what happened."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from scipy.stats import binom

from deckflux.analysis.comparison import total_variation
from deckflux.core.arrays import Floats
from deckflux.core.intervals import HIGH, LOW
from deckflux.studies.backtest.forecast import METHODS, NOTABLE_SHARE
from deckflux.studies.backtest.history import History

_RESAMPLES = 2000
# With fewer origins, a bootstrap interval says more about the resampling than about the forecast.
_FEWEST_TO_RESAMPLE = 5


def error_column(method: str) -> str:
    return "error" if method == "forecast" else f"{method}_error"


def score_forecast(history: History, origin: int, horizon: int, shares: Mapping[str, Floats]) -> dict[str, object]:
    """One row of scores. Every method meets the same target, with the decks that were new since the origin."""
    target, known = origin + horizon, history.known[origin]
    observed, new_share = history.shares[target, :known], history.shares[target, known:].sum()
    notable = shares["forecast"] > NOTABLE_SHARE
    covered = (shares["low"] - 1e-12 <= observed) & (observed <= shares["high"] + 1e-12)
    return {
        "origin": history.periods[origin],
        "horizon": horizon,
        "period": history.periods[target],
        # An event within the origin's period is only partly in its shares.
        "kind": "event" if history.has_event[origin : target + 1].any() else "quiet",
        **{error_column(name): float(total_variation(shares[name], observed) + new_share / 2) for name in METHODS},
        "noise_floor": noise_floor(history.shares[target], history.sample_sizes[target]),
        "new_share": new_share,
        "intervals": int(notable.sum()),
        "covered": int((notable & covered).sum()),
    }


def noise_floor(shares: Floats, sample_size: float) -> float:
    """The error that knowing the true `shares` would leave, by de Moivre's mean deviation of a binomial.

    >>> round(noise_floor(np.array([0.5, 0.5]), 2), 6)
    0.25
    """
    if not sample_size >= 1:
        return np.nan
    size = round(sample_size)
    above = np.floor(size * shares) + 1
    return float((above * (1 - shares) * binom.pmf(above, size, shares)).sum() / size)


def summarise(scores: pd.DataFrame) -> dict[str, float]:
    """Mean errors over some origins of one horizon, with the ratio to "nothing changes" and its 80% interval."""
    errors, unchanged = scores["error"].to_numpy(float), scores["no_change_error"].to_numpy(float)
    low, high = ratio_interval(errors, unchanged, block=max(int(scores["horizon"].max()), 2))
    intervals = scores["intervals"].sum()
    return {
        "origins": len(scores),
        **{error_column(name): scores[error_column(name)].mean() for name in METHODS},
        "ratio": errors.sum() / unchanged.sum() if unchanged.any() else np.nan,
        "ratio_low": low,
        "ratio_high": high,
        "noise_floor": scores["noise_floor"].mean(),
        "coverage80": scores["covered"].sum() / intervals if intervals else np.nan,
    }


def summarise_by(scores: pd.DataFrame, keys: list[str]) -> pd.DataFrame:
    """One summary for each value of `keys`, which include the horizon."""
    return pd.DataFrame([dict(zip(keys, key, strict=True)) | summarise(rows) for key, rows in scores.groupby(keys)])


def ratio_interval(errors: Floats, unchanged: Floats, block: int) -> tuple[float, float]:
    """A circular block bootstrap over origins: neighbouring forecasts share periods, and so their luck."""
    count = len(errors)
    if count < max(_FEWEST_TO_RESAMPLE, 2 * block) or not unchanged.any():
        return np.nan, np.nan
    starts = np.random.default_rng(0).integers(count, size=(_RESAMPLES, -(-count // block), 1))
    drawn = (starts + np.arange(block)).reshape(_RESAMPLES, -1)[:, :count] % count
    low, high = np.quantile(errors[drawn].sum(axis=1) / np.maximum(unchanged[drawn].sum(axis=1), 1e-12), [LOW, HIGH])
    return float(low), float(high)
