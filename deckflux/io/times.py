"""The column `when` of observations: dates, period numbers or patches, or NaN throughout."""

from typing import Literal

import pandas as pd
from pandas.api.types import is_datetime64_any_dtype, is_numeric_dtype

from deckflux.core.periods import Period

TimeKind = Literal["dates", "period numbers", "patches", "no dates"]  # as messages word it


def day_of(when: pd.Series) -> pd.Series:
    return when.dt.floor("D") if is_datetime64_any_dtype(when) else when


def time_kind(when: pd.Series) -> TimeKind:
    if is_datetime64_any_dtype(when):
        return "dates"
    if when.isna().all():
        return "no dates"
    return "period numbers" if is_numeric_dtype(when) else "patches"


def period_label(when: pd.Timestamp | float | str) -> Period | None:
    if isinstance(when, str):
        return when
    if pd.isna(when):
        return None
    if isinstance(when, pd.Timestamp):
        return when.isoformat(timespec="seconds").removesuffix("T00:00:00")
    return int(when) if float(when).is_integer() else float(when)
