"""Score the forecasts from one origin against what happened.

An error is a total-variation distance: the share of players who are put on the wrong deck.
"""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from scipy.special import bdtr

from deckflux.analysis.comparison import total_variation
from deckflux.analysis.view import MetaView
from deckflux.core.arrays import Floats
from deckflux.studies.backtest.forecaster import NOTABLE_SHARE, Forecaster
from deckflux.studies.error_ratios import error_ratio

FEWEST_PERIODS = 3
# Scoring starts once a forecast has this many periods to learn from, if the series is long enough.
WARM_UP = 4
METHODS = {
    "forecast": "deckflux",
    "smoothed_choice": "smoothed shares and the choice rule",
    "smoothed": "smoothed shares",
    "no_change": "nothing changes",
    "replicator": "replicator dynamics",
    "paper": "the paper preset",
}


def model_forecast(forecaster: Forecaster, origin: int, horizon: int) -> dict[str, Floats]:
    """The model's `forecast` with its `low` and `high`, and the shares if nothing changes, `no_change`."""
    projection = forecaster.ahead(origin, horizon)
    low, high = projection.bounds(forecaster.error_quantiles(origin, horizon))
    return {"forecast": projection.shares, "low": low, "high": high, "no_change": forecaster.observed[origin]}


def scored_origins(view: MetaView, horizon: int) -> list[int]:
    """The rows of the periods that have a target, from the fourth on. A shorter series starts as late as it can."""
    origins = [origin for origin in view.time.apart(horizon)[0].tolist() if origin > 0]
    return [origin for origin in origins if origin >= min(WARM_UP - 1, origins[-1])]


def error_column(method: str) -> str:
    return "error" if method == "forecast" else f"{method}_error"


def score_forecast(forecaster: Forecaster, origin: int, target: int, shares: Mapping[str, Floats]) -> dict[str, object]:
    """One row of scores, for each method in `shares`. Decks that are new since the origin count as misplaced."""
    view, observed = forecaster.view, forecaster.observed[target]
    methods = [name for name in METHODS if name in shares]
    notable = shares["forecast"] > NOTABLE_SHARE
    covered = (shares["low"] - 1e-12 <= observed) & (observed <= shares["high"] + 1e-12)
    return {
        "origin": view.periods[origin],
        "horizon": int(view.time.steps[target] - view.time.steps[origin]),
        "period": view.periods[target],
        # An event within the origin's period is only partly in its shares.
        "kind": "event" if view.periods_of(view.events)[origin : target + 1].any() else "quiet",
        **{error_column(name): float(total_variation(shares[name], observed)) for name in methods},
        "noise_floor": sampling_error(observed, view.sample_sizes[target]),
        "new_share": observed[~forecaster.known[origin]].sum(),
        "intervals": int(notable.sum()),
        "covered": int((notable & covered).sum()),
    }


def sampling_error(shares: Floats, sample_size: float) -> float:
    """The mean distance of one sample from the true `shares`, by de Moivre's mean deviation of a binomial.

    It is the error that a perfect forecast would leave. Two samples are about √2 times as far from each other.
    """
    if not sample_size >= 1:
        return np.nan
    size = round(sample_size)
    above = np.floor(size * shares) + 1
    chance = bdtr(np.minimum(above, size), size, shares) - bdtr(above - 1, size, shares)
    return float((above * (1 - shares) * chance).sum() / size)


def summarise(scores: pd.DataFrame) -> dict[str, float]:
    """Mean errors over the origins of one horizon, with the ratio to "nothing changes" and its 80% interval."""
    errors, unchanged = scores["error"].to_numpy(float), scores["no_change_error"].to_numpy(float)
    intervals = scores["intervals"].sum()
    return {
        "origins": len(scores),
        **{error_column(name): scores[error_column(name)].mean() for name in METHODS if error_column(name) in scores},
        # Neighbouring forecasts overlap, so their errors are resampled in blocks.
        **error_ratio(errors, unchanged, block=max(int(scores["horizon"].max()), 2)),
        "noise_floor": scores["noise_floor"].mean(),
        "coverage80": scores["covered"].sum() / intervals if intervals else np.nan,
    }
