"""The labels of periods: their kinds, their order in time, and the gaps between them."""

import re
from collections.abc import Sequence

import numpy as np
import pandas as pd

from deckflux.core.arrays import Floats, Ints

# A number, a patch's version such as "1.10", or the period's start as an ISO date or date and time.
Period = int | float | str

# A version, with the word that people put before it. The group is its label.
VERSION = re.compile(r"(?i)(?:(?:patch|version|ver|update|release|v)[ ._#-]*)*(\d+(?:\.\d+)*[a-z]?)")

_ISO_DATE = re.compile(r"\d{4}-\d\d-\d\d")
# Reports that come every so many days or more may be late by this part of their step, and still count as regular.
_SHORTEST_LOOSE_STEP, _LATENESS = 5, 0.25
_FEWEST_LOOSE_STEPS = 3
_LONGEST_GAP = 1000


def is_date(period: object) -> bool:
    return isinstance(period, str) and _ISO_DATE.match(period) is not None


def iso_day(date: object) -> str:
    """An ISO date or timestamp without its time.

    >>> iso_day("2026-03-02T18:30"), iso_day(pd.Timestamp("2026-03-02"))
    ('2026-03-02', '2026-03-02')
    """
    return str(date).replace(" ", "T").partition("T")[0]


def is_version(period: object) -> bool:
    return isinstance(period, str) and VERSION.fullmatch(period) is not None


def version_key(version: str) -> tuple[tuple[int, ...], str]:
    """Orders versions part by part.

    >>> sorted(["1.10", "1.9b", "1.9.1", "1.9"], key=version_key)
    ['1.9', '1.9b', '1.9.1', '1.10']
    """
    return tuple(map(int, re.findall(r"\d+", version))), version


def time_key(period: Period) -> tuple[tuple[float, ...], str]:
    """Orders the periods of one series in time."""
    if not isinstance(period, str):
        return (period,), ""
    return version_key(period) if is_version(period) else ((), period)


def steps_from_first(periods: Sequence[Period]) -> Ints:
    """`[period]`: how many of the series' own steps lie between the first period and each. A jump is a gap.

    Whole numbers, days and months have a step if they keep to one, by and large. Patches and irregular snapshots
    have none, so each follows the one before it. `periods` are in time order.

    >>> steps_from_first(["2026-03-02", "2026-03-09", "2026-03-30"]).tolist()
    [0, 1, 4]
    >>> steps_from_first(["2026-03-02", "2026-03-05", "2026-03-13"]).tolist()
    [0, 1, 2]
    """
    steps = _regular_steps(periods) if len(periods) > 2 else None
    return np.arange(len(periods)) if steps is None else np.append(0, np.cumsum(steps)).astype(int)


def with_missing(periods: Sequence[Period]) -> list[Period]:
    """The periods, and between them a label for each step of each gap, up to `_LONGEST_GAP` steps a gap.

    >>> with_missing([1, 2, 3, 6]), with_missing(["2026-01-01", "2026-02-01", "2026-04-01"])[2]
    ([1, 2, 3, 4, 5, 6], '2026-03-01')
    """
    filled = list(periods[:1])
    monthly = all(map(is_date, periods)) and are_months(moments(periods))
    for before, after, steps in zip(periods, periods[1:], np.diff(steps_from_first(periods)).tolist(), strict=False):
        filled += [_between(before, after, step / steps, monthly) for step in range(1, min(steps, _LONGEST_GAP))]
        filled.append(after)
    return filled


def are_months(starts: pd.DatetimeIndex) -> bool:
    """Whether these are all the first moments of months."""
    return bool(((starts.day == 1) & (starts == starts.normalize())).all())


def moments(periods: Sequence[Period]) -> pd.DatetimeIndex:
    """When these dated periods begin."""
    return pd.to_datetime(list(map(str, periods)), format="ISO8601")


def _regular_steps(periods: Sequence[Period]) -> Floats | None:
    """The steps between neighbours; None if they keep to no step."""
    if all(isinstance(period, int | np.integer) for period in periods):
        distances, are_days = np.diff(np.array(periods, float)), False
    elif not all(map(is_date, periods)):
        return None
    elif are_months(starts := moments(periods)):
        distances, are_days = np.diff(np.asarray(starts.year * 12 + starts.month, float)), False
    else:
        distances, are_days = np.asarray((starts[1:] - starts[:-1]) / pd.Timedelta(days=1), float), True
    least, usual = distances.min(), float(np.quantile(distances, 0.5, method="lower"))
    for step in (least, usual) if are_days and least % 7 == 0 else (usual,):
        if least > 0 and not (distances % step).any():
            return np.asarray(distances / step)
    if not are_days or usual < _SHORTEST_LOOSE_STEP:
        return None
    steps = np.maximum(np.round(distances / usual), 1)
    on_time = (np.abs(distances / usual - steps) <= _LATENESS).all()
    return steps if on_time and (steps == 1).sum() >= _FEWEST_LOOSE_STEPS else None


def _between(before: Period, after: Period, part: float, monthly: bool) -> Period:
    if not isinstance(before, str):
        return round(before + part * (float(after) - before))
    start = pd.Timestamp(before) + part * (pd.Timestamp(after) - pd.Timestamp(before))
    start = (start + pd.Timedelta(days=15)).replace(day=1) if monthly else start.round("h")
    return start.date().isoformat()
