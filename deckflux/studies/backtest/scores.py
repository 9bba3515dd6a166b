"""Score forecasts against what happened."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from scipy.special import bdtr

from deckflux.analysis.comparison import total_variation
from deckflux.analysis.view import MetaView
from deckflux.core.arrays import Floats
from deckflux.studies.backtest.history import History
from deckflux.studies.backtest.intervals import NOTABLE_SHARE
from deckflux.studies.backtest.methods import METHODS
from deckflux.studies.error_ratios import error_ratio

FEWEST_PERIODS = 3
WARM_UP = 4


def scored_origins(view: MetaView, horizon: int) -> list[int]:
    """The periods that have a target, from the fourth on. A series too short for that starts as late as it can."""
    origins = [origin for origin in view.apart(horizon)[0].tolist() if origin > 0]
    return [origin for origin in origins if origin >= min(WARM_UP - 1, origins[-1])]


def error_column(method: str) -> str:
    return "error" if method == "forecast" else f"{method}_error"


def score_forecast(history: History, origin: int, target: int, shares: Mapping[str, Floats]) -> dict[str, object]:
    """One row of scores. Every method in `shares` meets the same target, with the decks new since the origin."""
    horizon, known = int(history.view.steps[target] - history.view.steps[origin]), history.known[origin]
    observed, new_share = history.view.shares[target, :known], history.view.shares[target, known:].sum()
    methods = [name for name in METHODS if name in shares]
    notable = shares["forecast"] > NOTABLE_SHARE
    covered = (shares["low"] - 1e-12 <= observed) & (observed <= shares["high"] + 1e-12)
    return {
        "origin": history.view.periods[origin],
        "horizon": horizon,
        "period": history.view.periods[target],
        # An event within the origin's period is only partly in its shares.
        "kind": "event" if history.has_event[origin : target + 1].any() else "quiet",
        **{error_column(name): float(total_variation(shares[name], observed) + new_share / 2) for name in methods},
        "noise_floor": sampling_error(history.view.shares[target], history.view.sample_sizes[target]),
        "new_share": new_share,
        "intervals": int(notable.sum()),
        "covered": int((notable & covered).sum()),
    }


def sampling_error(shares: Floats, sample_size: float) -> float:
    """The mean distance of one sample from the true `shares`, by de Moivre's mean deviation of a binomial.

    It is the error that a perfect forecast would leave. Two samples are about √2 times as far from each other.

    >>> round(sampling_error(np.array([0.5, 0.5]), 2), 6)
    0.25
    """
    if not sample_size >= 1:
        return np.nan
    size = round(sample_size)
    above = np.floor(size * shares) + 1
    chance = bdtr(np.minimum(above, size), size, shares) - bdtr(above - 1, size, shares)
    return float((above * (1 - shares) * chance).sum() / size)


def summarise(scores: pd.DataFrame) -> dict[str, float]:
    """Mean errors over some origins of one horizon, with the ratio to "nothing changes" and its 80% interval."""
    errors, unchanged = scores["error"].to_numpy(float), scores["no_change_error"].to_numpy(float)
    intervals = scores["intervals"].sum()
    return {
        "origins": len(scores),
        **{error_column(name): scores[error_column(name)].mean() for name in METHODS if error_column(name) in scores},
        # Neighbouring forecasts share periods, and so their errors.
        **error_ratio(errors, unchanged, block=max(int(scores["horizon"].max()), 2)),
        "noise_floor": scores["noise_floor"].mean(),
        "coverage80": scores["covered"].sum() / intervals if intervals else np.nan,
    }


def summarise_by(scores: pd.DataFrame, keys: list[str]) -> pd.DataFrame:
    """One summary for each value of `keys`, which include the horizon."""
    return pd.DataFrame([dict(zip(keys, key, strict=True)) | summarise(rows) for key, rows in scores.groupby(keys)])
