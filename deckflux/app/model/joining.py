"""Add later files to a prepared series, such as the demo or a saved scenario's, which `load` reads only alone."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd

from deckflux.core.errors import InputError
from deckflux.core.series import DailyPlay, MetaSeries
from deckflux.core.time_axis import date_of
from deckflux.io.folder import ENTRIES_FILE, LISTS_FILE, SERIES_FILES
from deckflux.io.load import Preparation, load
from deckflux.io.readers.events import read_calendar
from deckflux.io.survey import DAYS_FILE, PLAYER_DAYS_FILE
from deckflux.sim.scenario.launch import NO_SHARES, lacks_shares

OF_A_SERIES = (*SERIES_FILES, ENTRIES_FILE, LISTS_FILE, DAYS_FILE, PLAYER_DAYS_FILE)
_PERIODS_BEFORE = 500  # how far before the series an added file may begin


def load_with_later_files(folder: Path, paths: Sequence[Path], options: Mapping[str, Any]) -> MetaSeries:
    """The series in `folder`, with those of `paths` that are no part of it. A later file's periods replace others."""
    later = [path for path in paths if path.parent != folder or path.name not in OF_A_SERIES]
    series = _prepared(folder, dict(options), has_raw_files=bool(later))
    calendars = [path for path in later if (error := refusal_of(path)) and error.code == "no_data"]
    for path in calendars:
        series = replace(series, events=(*series.events, *read_calendar(path, Preparation.of(options), [])))
    if not (tables := [path for path in later if path not in calendars]):
        return series
    alike: dict[str, Any] = {"aliases": dict(series.aliases) or None}
    if series.time.is_dated and (days := series.period_days):  # so that a log is cut on the same weekday
        alike |= {"period_length": int(days), "start": date_of(series.time.starts[0] - _PERIODS_BEFORE * days)}
    return _joined(series, load(tables, **alike | dict(options)), tables[-1])


def refusal_of(path: Path | Sequence[Path]) -> InputError | None:
    """Why this file alone is no series. For a deck list or a card file, the error's option says which it is."""
    try:
        load(path)
    except InputError as error:
        return error
    return None


def _prepared(folder: Path, options: dict[str, Any], has_raw_files: bool) -> MetaSeries:
    try:
        return load(folder, **options)
    except InputError as error:
        if not (has_raw_files and error.code == "needs_raw_files" and options.pop(error.option, None)):
            raise
    return _prepared(folder, options, has_raw_files)


def _joined(old: MetaSeries, new: MetaSeries, file: Path) -> MetaSeries:
    def rows(earlier: pd.DataFrame | None, later: pd.DataFrame | None, key: str = "period") -> Any:
        if earlier is None or later is None or earlier.empty or later.empty:
            return earlier if later is None or later.empty else later
        return pd.concat([earlier[~earlier[key].isin(later[key])], later], ignore_index=True)

    has_shares, is_timeless = not lacks_shares(new), new.periods == (1,)
    if is_timeless and (not has_shares or len(old.periods) == 1):  # a table without dates is of the last period
        last = old.periods[-1]
        new = replace(new, shares=new.shares.assign(period=last), matchups=new.matchups.assign(period=last))
    elif is_timeless or new.time.is_dated != old.time.is_dated:
        column = "a date" if old.time.is_dated else "a period"
        raise InputError(f"each row needs {column}, as the data has; its last is {old.periods[-1]}", file)
    notes = [note for note in new.notes if note.level == "warning" and note.code not in (NO_SHARES, "no_matchups")]
    events = tuple(dict.fromkeys([*old.events, *new.events]))
    joined = replace(old, matchups=rows(old.matchups, new.matchups), events=events, notes=(*old.notes, *notes))
    if not has_shares:
        return joined
    if old.lists is not None:
        raise InputError("this data was prepared with its lists, so add its original files together with this", file)
    return replace(
        joined,
        shares=rows(old.shares, new.shares),
        players=rows(old.players, new.players),
        classes={**new.classes, **old.classes},
        lists=new.lists,
        notes=tuple(note for note in joined.notes if note.code != NO_SHARES),
        days=DailyPlay(rows(old.days.decks, new.days.decks, "date").sort_values("date", kind="stable"))
        if old.days and new.days
        else None,
    )
