"""A what-if's periods as weeks, days and dates."""

import pandas as pd

from deckflux.core.period_labels import is_date, is_version
from deckflux.core.series import Period
from deckflux.core.words import counted
from deckflux.reports.dates import day_in_words, span_in_words
from deckflux.sim.scenario.setup import Setup

_DAY = pd.Timedelta(days=1)


def time_span(setup: Setup, periods: int | None = None) -> str:
    """How long a run lasts, or so many of its periods."""
    return span_in_words((periods or setup.periods) * setup.period_days)


def start_in_words(setup: Setup) -> str:
    """When the data that a run starts from is of."""
    last = _last_observed_day(setup)
    if last is None:
        unit = "patch" if is_version(setup.start.period) else "week" if setup.observed_days == 7 else "period"
        return f"{unit} {setup.start.period}"
    if setup.last_day:
        return f"lists up to {day_in_words(last)}"
    if not setup.observed_days or setup.observed_days == 1:
        return day_in_words(last)
    return f"the {'week' if setup.observed_days == 7 else counted(setup.observed_days, 'day')} to {day_in_words(last)}"


def period_in_words(setup: Setup, period: int) -> str:
    """When a period begins."""
    if setup.replay:
        return f"From {setup.period_labels[period]}"
    days = round((period - 1) * setup.period_days)
    when = f"Week {days // 7 + 1}" if setup.period_days % 7 == 0 else f"Day {days + 1}"
    last = _last_observed_day(setup)
    return when if last is None else f"{when}, from {day_in_words(last + (days + 1) * _DAY)}"


def time_axis(setup: Setup) -> tuple[list[Period], str]:
    """A label for the end of each period, and the name of the axis."""
    if setup.replay:
        return list(setup.period_labels), "" if is_date(setup.period_labels[0]) else "period"
    days, last = [period * setup.period_days for period in range(setup.periods + 1)], _last_observed_day(setup)
    if last is not None and setup.period_days >= 1 and days[-1] < 36_500:
        return [str((last + round(day) * _DAY).date()) for day in days], ""
    if setup.period_days % 7 == 0:
        return [day / 7 for day in days], "weeks from the start"
    return list(days), "days from the start"


def _last_observed_day(setup: Setup) -> pd.Timestamp | None:
    if setup.last_day:
        return pd.Timestamp(setup.last_day)
    if not is_date(setup.start.period):
        return None
    return pd.Timestamp(str(setup.start.period)[:10]) + (round(setup.observed_days or 1) - 1) * _DAY
