"""Bin dated rows into periods, and place events in them."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from deckflux.core.arrays import Bools, Floats, Ints
from deckflux.core.errors import InputError
from deckflux.core.notes import Note, info, warning
from deckflux.core.period_labels import VERSION, are_months, steps_from_first, version_key
from deckflux.core.series import Period, SeriesEvent
from deckflux.core.time_axis import TimeAxis
from deckflux.core.words import counted, quoted
from deckflux.io.dates import parse_dates
from deckflux.io.limits import check_periods
from deckflux.io.observations import Observations, TimeKind, period_label, time_kind
from deckflux.io.preparation import Preparation, choice_note
from deckflux.io.values import CellError, parse_numbers

_LENGTHS = (7, 14, 28)
_ENOUGH_DECKS = 500  # in the median period: the standard error of a 10% share is then 1.3 points
_ENOUGH_PERIODS = 8
_WHOLE = 0.9  # a period is partial if its missing days usually bring over a tenth of its games
_EPOCH = pd.Timestamp("1970-01-01")
_UNBOUNDED = -np.inf, np.inf
_NOTHING_IN_BOUNDS = "no data lies between the start and the end; it runs from {} to {}"


@dataclass(frozen=True, eq=False)
class PeriodBins:
    """The bins that sort raw rows into periods: period i takes the times from `starts[i]` up to `ends[i]`.

    A time is a number of days since 1970 (with the time of day as its fraction), a period number, or a patch's position
    among `versions`. The bins serve only while a series is built; afterwards its `time` answers for it.
    """

    starts: Floats
    ends: Floats
    kind: TimeKind
    days: float | None = None  # the length of a period, if all have the same
    versions: tuple[str, ...] = ()
    bounds: tuple[float, float] = _UNBOUNDED  # the options' start and end, both included

    @cached_property
    def labels(self) -> list[Period]:
        if self.kind == "patches":
            return [self.versions[int(start)] for start in self.starts]
        if self.kind != "dates":
            return [period_label(start) or 0 for start in self.starts]
        has_times_of_day = (self.starts % 1 != 0).any()
        seconds = np.round(self.starts * 86400).astype("datetime64[s]")
        return list(np.datetime_as_string(seconds, "s" if has_times_of_day else "D").tolist())

    def rows_of(self, when: pd.Series) -> Ints:
        """The position of each row's period; -1 outside them all."""
        if self.kind == "no dates":
            return np.zeros(len(when), int)
        if self.kind == "patches":
            return np.asarray(pd.Index(self.versions).get_indexer(pd.Index(when)))
        times = times_of(when)
        at = np.searchsorted(self.starts, times, side="right") - 1
        return np.where((at >= 0) & (times < self.ends[at]), at, -1)

    def in_bounds(self, when: pd.Series) -> Bools:
        """Which rows lie between the options' start and end, whether or not a period holds them."""
        if self.bounds == _UNBOUNDED:
            return np.ones(len(when), bool)
        if self.kind == "patches":
            return self.rows_of(when) >= 0
        times = np.floor(times_of(when)) if self.kind == "dates" else times_of(when)
        return (times >= self.bounds[0]) & (times <= self.bounds[1])


def make_bins(shares: pd.DataFrame, observed: Observations, options: Preparation, notes: list[Note]) -> PeriodBins:
    """The bins for these rows of shares, with notes on how they were chosen and on any gap between them."""
    bins = _bins(shares, observed.is_log, options, observed.source, notes)
    labels = bins.labels
    decimals = [str(label) for label in labels if isinstance(label, float) and label > 0]
    if observed.is_raw and "period" not in options.columns and decimals != sorted(decimals, key=version_key):
        cause = f"the periods {quoted(decimals, 4)} have one order as decimal numbers and another as patches"
        cause += '; if they are patches, call their column "patch"'
        advice = "if they are numbers, name their column with --columns period=HEADER"
        raise InputError(cause, observed.source, code="decimal_periods", option="columns", advice=advice)
    missing = int(steps_from_first(labels)[-1]) + 1 - len(labels)
    if bins.kind == "dates" and bins.days and len(labels) > 1:
        missing = round((bins.starts[-1] - bins.starts[0]) / bins.days) + 1 - len(labels)
    if missing:
        text = f"{counted(missing, 'period')} had no data, leaving a gap."
        notes.append((warning if missing > len(labels) else info)("period_gap", text))
    return bins


def _bins(shares: pd.DataFrame, is_log: bool, options: Preparation, source: str, notes: list[Note]) -> PeriodBins:
    kind = time_kind(shares["when"])
    if kind == "patches":
        return _patch_bins(shares["when"], options, source)
    if kind == "no dates":
        if options.start or options.end:
            option = "start" if options.start else "end"
            raise InputError("the data has no dates, so a start or an end cannot apply", source, option=option)
        return PeriodBins(np.array([1.0]), np.array([2.0]), kind, options.period_length)

    times = times_of(shares["when"])
    first, last = bounds = bounds_of(options, kind)
    inside = (times >= first) & (times < last + 1 if kind == "dates" else times <= last)
    if not inside.any():
        ends = (period_label(shares["when"].agg(end)) for end in ("min", "max"))
        raise InputError(_NOTHING_IN_BOUNDS.format(*ends), source, option="start")
    if kind == "dates" and (options.period_length or (is_log and not _is_by_month(times))):
        weights = shares["weight"].to_numpy(float)[inside]
        bins = _even_bins(np.floor(times[inside]), weights, first, is_log, options, source, notes)
    else:
        check_periods(len(starts := np.unique(times[inside])), source)
        if kind != "dates":
            return PeriodBins(starts, np.nextafter(starts, np.inf), kind, options.period_length, bounds=bounds)
        bins = _bins_by_date(starts)
    return replace(bins, ends=np.minimum(bins.ends, last + 1), bounds=bounds)


def _bins_by_date(starts: Floats) -> PeriodBins:
    """A period for each distinct date of a share list. It lasts the usual step, a month, or else until the next."""
    gaps = np.diff(starts)
    is_regular = len(gaps) and not (gaps % gaps.min()).any() and np.median(gaps) == gaps.min()
    days = float(gaps.min()) if is_regular and not (starts % 1).any() else None
    if _is_by_month(starts):
        months = 1 if gaps.min() < 45 else round(gaps.min() / 30.4)
        ends = times_of(pd.Series(_EPOCH + pd.to_timedelta(starts, unit="D") + pd.DateOffset(months=months)))
    elif days:
        ends = starts + days
    else:
        ends = np.append(starts[1:], starts[-1] + (np.median(gaps) if len(gaps) else 1))
    return PeriodBins(starts, ends, "dates", days)


def _is_by_month(times: Floats) -> bool:
    starts = np.unique(times)
    return len(starts) > 1 and are_months(_EPOCH + pd.to_timedelta(starts, unit="D"))


def _patch_bins(when: pd.Series, options: Preparation, source: str) -> PeriodBins:
    """A period for each version. `period_length` only says how long one is taken to last."""
    every = sorted(when.unique(), key=version_key)
    first, last = (_version_bound(options, key, every) or end for key, end in (("start", every[0]), ("end", every[-1])))
    versions = tuple(each for each in every if version_key(first) <= version_key(each) <= version_key(last))
    if not versions:
        raise InputError(_NOTHING_IN_BOUNDS.format(every[0], every[-1]), source, option="start")
    check_periods(len(versions), source)
    starts = np.arange(len(versions), dtype=float)
    bounds = (0.0, float(starts[-1])) if options.start or options.end else _UNBOUNDED
    return PeriodBins(starts, starts + 1, "patches", options.period_length, versions, bounds)


def _version_bound(options: Preparation, key: str, versions: Sequence[str]) -> str | None:
    if (text := getattr(options, key)) is None:
        return None
    if not (found := VERSION.fullmatch(text.strip())):
        raise InputError(f"{key}: {text!r} is not a version such as 1.10 (the data has patches)", option=key)
    if text not in versions and f"{text}0" in versions:  # the number 1.10 arrives as 1.1
        raise InputError(f'{key}: there is no patch {text}; put {text}0 in quotes, as in "{text}0"', option=key)
    return found[1].casefold()


def times_of(when: pd.Series) -> Floats:
    """A column `when` of dates or period numbers, on the scale of `PeriodBins`."""
    if time_kind(when) == "dates":
        return np.asarray((when - _EPOCH).dt.total_seconds().to_numpy() // 1 / 86400)
    return when.to_numpy(float)


def bounds_of(options: Preparation, kind: TimeKind) -> tuple[float, float]:
    """The options' start and end as day numbers or period numbers; infinite where they are not given."""
    return _bound(options, "start", kind, -np.inf), _bound(options, "end", kind, np.inf)


def _bound(options: Preparation, key: str, kind: TimeKind, default: float) -> float:
    if (text := getattr(options, key)) is None:
        return default
    try:
        parsed: Any = parse_dates([text], options.date_order).floor("D") if kind == "dates" else parse_numbers([text])
    except CellError as error:
        cause = f"{key}: {error.finding} (the data has {kind})"
        raise InputError(cause, option=error.option or key, advice=error.advice) from None
    return default if pd.isna(parsed[0]) else float(times_of(pd.Series(parsed))[0])


def _even_bins(
    days: Floats, weights: Floats, start: float, is_log: bool, options: Preparation, source: str, notes: list[Note]
) -> PeriodBins:
    """Periods of equal length from `start`, for rows on these `days` that count `weights` decks each."""
    start = start if np.isfinite(start) else days.min()
    length = options.period_length or _choose_length(days - start, weights)
    numbers = (days - start) // length
    check_periods(int(numbers.max() - numbers.min()) + 1, source)
    used = np.unique(numbers)
    bins = PeriodBins(start + used * length, start + (used + 1) * length, "dates", float(length))
    is_lengthened = not options.period_length and length != _LENGTHS[0]
    why = f", as shorter ones hold under {_ENOUGH_DECKS} decks" if is_lengthened else ""
    found = f"Periods are {counted(length, 'day')} long from {bins.labels[0]}{why}."
    notes.append(choice_note("period_length", found, "period_length", "start"))
    partial = _partial_periods(days - start, weights, length, len(used)) if is_log else []
    if partial:
        done = "Kept" if options.keep_partial else "Dropped"
        dates = " and ".join(str(bins.labels[at]) for at in partial)
        found = f"{done} the period from {dates}, which the data covers only in part."
        notes.append(choice_note("partial_period", found, "keep_partial"))
    if options.keep_partial:
        return bins
    return replace(bins, starts=np.delete(bins.starts, partial), ends=np.delete(bins.ends, partial))


def _choose_length(days: Floats, weights: Floats) -> int:
    """The shortest length whose median period holds enough decks, so long as enough periods remain."""
    chosen = _LENGTHS[0]
    for length in _LENGTHS:
        sizes = pd.Series(weights).groupby(days // length).sum()
        if len(sizes) >= _ENOUGH_PERIODS:
            chosen = length
        if sizes.median() >= _ENOUGH_DECKS:
            break
    return chosen


def _partial_periods(days: Floats, weights: Floats, length: int, periods: int) -> list[int]:
    """The positions of the first and last period, if the log covers them only in part.

    A missing day weighs as much as the games that other periods have on it: a log of weekends lacks no Monday.
    """
    offsets = days % length
    covered = {0: offsets >= days.min() % length, periods - 1: offsets <= days.max() % length}
    partial = [at for at, inside in covered.items() if weights[inside].sum() < _WHOLE * weights.sum()]
    return partial if len(partial) < periods else []


def place_events(events: Sequence[SeriesEvent], bins: PeriodBins, source: str) -> tuple[SeriesEvent, ...]:
    """Each event once, in its period on the time axis that the series will have, or in none if it lies outside."""
    time = TimeAxis.of(tuple(bins.labels), bins.days)
    by_text = {str(period): period for period in time.periods}

    def period_of(event: SeriesEvent) -> Period | None:
        if event.period in time.rows:
            return time.periods[time.rows[event.period]]
        if time.is_dated and (day := time.day_of(event)) is not None:
            return time.period_of(day) if day <= bins.bounds[1] else None
        if event.period is None:
            return None
        if time.is_dated:
            raise InputError(f"the event in period {event.period} needs a date, as the periods are dated", source)
        if bins.versions:
            return _patch_of(str(event.period), bins.versions)
        # A later number is all that places an announced event, so it stays.
        return by_text.get(str(event.period), None if time.step_of(event) is None else event.period)

    return tuple(dict.fromkeys(replace(event, period=period_of(event)) for event in events))


def _patch_of(version: str, versions: Sequence[str]) -> str | None:
    """A hotfix such as 1.9.1 or 1.9b falls in patch 1.9, and a patch that has no data in the next that has."""
    if containing := [each for each in versions if re.fullmatch(re.escape(each) + r"([.a-z].*)?", version)]:
        return containing[-1]
    later = [each for each in versions if version_key(each) > version_key(version)]
    return later[0] if 0 < len(later) < len(versions) else None
