"""A method's errors against a simpler rule's, as backtests and track records state them."""

import numpy as np
import pandas as pd

from deckflux.core.arrays import Floats
from deckflux.core.intervals import ratio_interval
from deckflux.reports.numbers import decimals, percent, whole_percent
from deckflux.studies.result import Formats


def error_ratio(errors: Floats, reference: Floats, block: int = 1) -> dict[str, float]:
    """The `ratio` of the mean errors, with an 80% interval from resampling the cases in runs of `block`."""
    low, high = ratio_interval(errors, reference, block)
    ratio = errors.sum() / reference.sum() if reference.any() else np.nan
    return {"ratio": ratio, "ratio_low": low, "ratio_high": high}


def ratio_verdict(low: float, high: float) -> str:
    return "better" if high < 1 else "worse" if low > 1 else "not clearly different"


def score_formats(table: pd.DataFrame) -> Formats:
    """Ratios with two decimals, coverage in whole percents, and errors and shares as percentages."""
    names = list(table.select_dtypes("float").columns)
    return {
        **dict.fromkeys(names, percent),
        **{name: decimals(2) for name in names if name.startswith(("ratio", "horizon_"))},
        **{name: whole_percent for name in names if name.endswith(("coverage80", "drift"))},
        **dict.fromkeys(("origin", "period"), str),
    }
