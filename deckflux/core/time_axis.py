"""A series' time: when its periods begin and end, and where events fall among them."""

import math
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd

from deckflux.core.arrays import Bools, Floats, Ints
from deckflux.core.events import SeriesEvent
from deckflux.core.period_labels import Period, are_months, is_date, iso_day, moments, steps_from_first

_DAY = pd.Timedelta(days=1)
_MONTH_DAYS = 365.25 / 12
# A report among irregular ones is taken to hold until the next, but no longer than this.
_LONGEST_REPORT_DAYS = 31


def day_number(date: object) -> float:
    """Days since 1970, without the time of day.

    >>> day_number("1970-01-03T18:00"), date_of(2.0)
    (2.0, '1970-01-03')
    """
    return float(np.datetime64(iso_day(date), "D").astype(int))


def day_numbers(dates: pd.Series) -> Floats:
    """`day_number` of a column of dates, none of which is missing."""
    return np.asarray(dates.to_numpy("datetime64[D]").astype(float))


def date_of(day: float) -> str:
    """The ISO date of a `day_number`."""
    return str(np.datetime64(int(day), "D"))


@dataclass(frozen=True, eq=False)
class TimeAxis:
    """The periods of a series, on two scales. Arrays are `[period]`.

    **Days** are `day_number`s or, in a series without dates, days since its start; a period of unknown length counts
    as a week. A period holds the days from its start up to, but not including, its end.

    **Steps** count periods from the first, missing ones included. The period at step s holds the times from s up to
    s + 1, and steps run on past the end of the data.

    Dated periods without a stated length are months if all begin on the first, and otherwise **irregular**.
    Labels with a time of day are **snapshots**, each of which shows the time before it.
    """

    periods: tuple[Period, ...]
    steps: Ints
    period_days: float | None  # as stated

    @classmethod
    def of(cls, periods: tuple[Period, ...], period_days: float | None) -> Self:
        """The axis of these periods, which are in time order."""
        return cls(periods, steps_from_first(periods), period_days)

    def select(self, rows: Ints | slice) -> Self:
        """Some of the periods, each at the step that it has here."""
        periods = tuple(self.periods[row] for row in np.arange(len(self.periods))[rows])
        return replace(self, periods=periods, steps=self.steps[rows])

    @cached_property
    def rows(self) -> dict[Period | None, int]:
        """Each period's position."""
        return {period: row for row, period in enumerate(self.periods)}

    @property
    def is_dated(self) -> bool:
        return is_date(self.periods[0])

    @cached_property
    def is_monthly(self) -> bool:
        if not self.is_dated or self.period_days or len(self.periods) < 2:
            return False
        return are_months(self._moments) and self._usual_days < 32

    @property
    def is_irregular(self) -> bool:
        return self.is_dated and not self.period_days and not self.is_monthly

    @cached_property
    def are_snapshots(self) -> bool:
        return self.is_irregular and any("T" in str(period) for period in self.periods)

    @cached_property
    def step_days(self) -> float | None:
        """The length of a step: as stated, a mean month, or the median one of irregular periods; else None."""
        if self.period_days or not self.is_dated or len(self.periods) < 2:
            return self.period_days
        return _MONTH_DAYS if self.is_monthly else self._usual_days

    @cached_property
    def starts(self) -> Floats:
        if not self.is_dated:
            return np.asarray(self.steps * (self.period_days or 7.0), float)
        return np.array([day_number(period) for period in self.periods])

    @cached_property
    def ends(self) -> Floats:
        """The first day after each period. A snapshot takes up only the day it was taken."""
        if self.period_days or not self.is_dated:
            return self.starts + (self.period_days or 7.0)
        if self.is_monthly:
            return np.asarray(self.starts + self._moments.days_in_month.to_numpy(float))
        if len(self.periods) < 2 or self.are_snapshots:
            return self.starts + 1
        gaps = np.diff(self.starts)
        return np.asarray(self.starts + np.minimum(np.append(gaps, np.median(gaps)), _LONGEST_REPORT_DAYS))

    @cached_property
    def weeks(self) -> Floats:
        """When each period begins, in weeks from the first."""
        if not self.is_dated:
            return np.asarray((self.starts - self.starts[0]) / 7)
        return np.asarray((self._moments - self._moments[0]) / (7 * _DAY), float)

    @cached_property
    def elapsed(self) -> Floats:
        """Period lengths since the first period, as they could be known at the time.

        Unlike `steps`, it sees a gap only by a stated length: one inferred from the labels depends on later periods.
        """
        if not (self.is_dated and self.period_days):
            return np.arange(len(self.periods), dtype=float)
        return np.append(0.0, np.cumsum(np.maximum(np.diff(self.starts) / self.period_days, 1.0)))

    @property
    def after_gap(self) -> Bools:
        """Whether periods are missing between each period and the one before it here."""
        return np.diff(self.steps, prepend=self.steps[:1]) > 1

    def apart(self, steps: int) -> tuple[Ints, Ints]:
        """The rows of the earlier and of the later period in every pair that lies this many steps apart."""
        earlier = np.flatnonzero(np.isin(self.steps + steps, self.steps))
        return earlier, np.searchsorted(self.steps, self.steps[earlier] + steps)

    def start_after(self, steps: int) -> pd.Timestamp:
        """When the period begins that lies this many steps after the last one. The series must be dated."""
        if self.is_monthly:
            return self._moments[-1] + pd.DateOffset(months=steps)
        return self._moments[-1] + steps * (self.step_days or 0) * _DAY

    def period_of(self, day: float) -> Period | None:
        """The period that first shows what happened on a day; None for a day outside the series.

        That is the period that holds the day; in a gap, or among snapshots, it is the next.
        """
        if self.are_snapshots:
            row = np.searchsorted(self.starts, day)
        else:  # an irregular period, such as a season, runs until the next
            irregular_ends = np.append(self.starts[1:], self.starts[-1] + (self.step_days or 1))
            row = np.searchsorted(irregular_ends if self.is_irregular else self.ends, day, side="right")
        return self.periods[row] if day >= self.starts[0] and row < len(self.periods) else None

    def place(self, event: SeriesEvent) -> SeriesEvent:
        """The event in the period that its date falls in. Unless both it and the series are dated, it stays."""
        if not self.is_dated or not is_date(when := event.date or event.period):
            return event
        period = self.period_of(day_number(when))
        if self.are_snapshots and period is not None:  # the hour matters too
            row = self._moments.searchsorted(pd.Timestamp(str(when)))
            period = self.periods[row] if row < len(self.periods) else None
        return replace(event, period=period)

    def day_of(self, event: SeriesEvent) -> float | None:
        """The event's date or, without one, the start of its period. None if it has no place in this time."""
        if self.is_dated and is_date(when := event.date or event.period):
            return day_number(when)
        return float(self.starts[self.rows[event.period]]) if event.period in self.rows else None

    def announced_day_of(self, event: SeriesEvent) -> float | None:
        """`day_of`, also for an event in a period of a numbered series that is still to come."""
        if (day := self.day_of(event)) is not None or (step := self.step_of(event)) is None:
            return day
        return step * (self.period_days or 7.0)

    def part_before(self, event: SeriesEvent) -> float:
        """The fraction of the event's period that came before it; 0 if that is not known, and for an event in a gap."""
        if not (self.is_dated and event.date and self.step_days) or self.is_irregular or event.period not in self.rows:
            return 0.0
        days = day_number(event.date) - self.starts[self.rows[event.period]]
        return float(np.clip(days / self.step_days, 0, 1))

    def step_of(self, event: SeriesEvent) -> float | None:
        """The event's time in steps, also after the end of the data. None if it came before, or cannot be placed."""
        if event.period in self.rows:
            return int(self.steps[self.rows[event.period]]) + min(self.part_before(event), 0.99)
        if not self.is_dated:
            first, final, period = self.periods[0], self.periods[-1], event.period
            if isinstance(first, str) or isinstance(final, str) or isinstance(period, str | None) or period <= final:
                return None
            stride = (final - first) / int(self.steps[-1] - self.steps[0]) if final > first else 1
            return float(self.steps[-1] + math.ceil(round((period - final) / stride, 6)))
        last, last_step = self._moments[-1], int(self.steps[-1])
        if not (event.date and self.step_days) or (date := pd.Timestamp(event.date)) <= last:
            return None
        if self.is_monthly:
            months = 12 * (date.year - last.year) + date.month - last.month
            return float(last_step + months + min((date.day - 1) / self.step_days, 0.99))
        steps = (date - last) / _DAY / self.step_days
        return float(last_step + (math.ceil(steps) if self.are_snapshots else steps))

    @cached_property
    def _moments(self) -> pd.DatetimeIndex:
        return moments(self.periods)

    @cached_property
    def _usual_days(self) -> float:
        return float(np.median(7 * np.diff(self.weeks) / np.diff(self.steps)))
