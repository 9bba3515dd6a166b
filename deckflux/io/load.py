"""One way in for every command: a series, a series folder, any files that `import` reads, or DataFrames."""

import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from deckflux.core.errors import InputError
from deckflux.core.notes import Note
from deckflux.core.period_labels import is_version
from deckflux.core.series import MetaSeries
from deckflux.io.cleaning.assemble import assemble
from deckflux.io.cleaning.periods import bounds_of
from deckflux.io.dates import as_versions
from deckflux.io.files import StrPath, plain_name
from deckflux.io.folder import read_series, series_tables
from deckflux.io.grids import paths_and_grids
from deckflux.io.observations import Observations
from deckflux.io.preparation import Preparation, choice_note
from deckflux.io.readers.common.account import ColumnsNote
from deckflux.io.readers.events import read_calendar
from deckflux.io.survey import SETTINGS_FILE, gather

__all__ = ["Data", "Preparation", "load", "reading_notes"]

Data = MetaSeries | StrPath | pd.DataFrame | Sequence[StrPath | pd.DataFrame]

_LABELS = frozenset({"name", "origin", "prior_games"})  # options that change no row
_FOR_RAW_FILES = frozenset({"mode", "ranks", "only", "exclude", "exclude_from_shares", "keep_top_cuts", "keep_partial"})
_FOR_RAW_FILES |= {"perspectives", "columns", "matrix", "sheet", "format"}
_READING_NOTES = frozenset({"read", "rows_left_out", "repeated_rows", "far_dates", "respelled", "rest_as_other"})
_READING_NOTES |= {"shares_from", "perspectives", "filler", "top_cuts_dropped", "period_length", "partial_period"}
_CUMULATIVE_NOTES = frozenset({"matchups_outside_periods", "renamed", "respelled", "filler"})


def load(data: Data, **options: Any) -> MetaSeries:
    """Read data into a series. Its `notes` say what was kept, dropped and assumed.

    Args:
        data: A series, a series folder, or any files, folders and DataFrames that `import` reads.
        **options: How to read and prepare it: the fields of `Preparation`, such as `period_length` or `aliases`. Those
            that choose rows or columns apply only to raw files.
    """
    preparation = Preparation.of(options)
    if isinstance(data, MetaSeries):
        return _prepare_again(data, preparation)
    paths, grids = paths_and_grids(data)
    paths = [paths[0].parent] if [path.name for path in paths] == [SETTINGS_FILE] else list(dict.fromkeys(paths))
    if not paths and not grids:
        raise InputError("no data was given")
    written = [path for path in paths if (path / SETTINGS_FILE).is_file()]
    if written and len(paths) + len(grids) > 1:
        advice = "--events adds a calendar to it"
        raise InputError("this is a whole series, so give it alone", written[0], option="events", advice=advice)
    if written:
        return _prepare_again(read_series(paths[0], preparation.encoding, preparation.date_order), preparation)
    observed, events = gather([*paths, *grids], preparation)
    if preparation.events is not None:
        events = read_calendar(Path(preparation.events), preparation, observed.notes)
    typed_by_hand = len(paths) == 1 and bool(series_tables(paths[0]))
    return assemble(observed, events, preparation, _name(paths), guess_families=not typed_by_hand)


def reading_notes(notes: Sequence[Note]) -> list[Note]:
    """Those of a study's notes that say how raw tables were read. A stored series was accounted for by its import."""
    is_stored = any(note.code == "columns" and not isinstance(note, ColumnsNote) for note in notes)
    has_tables = any(isinstance(note, ColumnsNote) for note in notes)
    codes = ("list_columns", *(_READING_NOTES if has_tables and not is_stored else ()))
    return [note for note in notes if isinstance(note, ColumnsNote) or (note.level == "info" and note.code in codes)]


def _name(paths: Sequence[Path]) -> str:
    """The name of the one file, or of the folder that holds all the paths."""
    if not paths:
        return "series"
    if len(paths) == 1 and paths[0].is_file():
        return plain_name(paths[0].name).rpartition(".")[0] or paths[0].name
    return Path(os.path.commonpath([path.resolve() for path in paths])).name or "series"


def _prepare_again(series: MetaSeries, options: Preparation) -> MetaSeries:
    """A series with further options applied. Its tables go through the same steps as raw observations."""
    given = {key: value for key, value in options.recorded().items() if key != "encoding"}
    if not options.keep_top_cuts:  # which is the default
        given.pop("keep_top_cuts", None)
    if too_late := sorted(_FOR_RAW_FILES & set(given)):
        cause = f"{too_late[0]} applies to raw files, and this is a prepared series; import again"
        raise InputError(cause, series.name, code="needs_raw_files", option=too_late[0])
    if set(given) <= _LABELS:
        return replace(series, **given) if given else series
    if options.period_length and series.period_days and options.period_length % series.period_days:
        cause = f"periods of {series.period_days:g} days cannot be regrouped into {options.period_length}; import again"
        raise InputError(cause, series.name, code="needs_raw_files", option="period_length")
    notes: list[Note] = []
    observed = replace(_observations(_between(series, options, notes)), notes=notes)
    events = series.events if options.events is None else read_calendar(Path(options.events), options, observed.notes)
    kept = {"prior_games": series.prior_games if options.prior_games is None else options.prior_games}
    again = assemble(observed, events, options.model_copy(update=kept), series.name, guess_families=False)
    return replace(
        again,
        synthetic=series.synthetic,
        period_days=options.period_length or series.period_days,
        preparation={**series.preparation, **given},
        notes=_merged_notes(series.notes, again.notes),
    )


def _between(series: MetaSeries, options: Preparation, notes: list[Note]) -> MetaSeries:
    """A dated series without the periods that reach past the options' start or end, but with its whole calendar."""
    time = series.time
    if not time.is_dated or not (options.start or options.end):
        return series
    first, last = bounds_of(options, "dates")
    end = last + 1
    for row in np.flatnonzero((first <= time.starts) & (time.starts <= last) & (time.ends > end)):
        # To give a period's own date as the end is to ask for that period; a snapshot is known on its date.
        if time.starts[row] == last or time.is_irregular:
            end = time.ends[row]
        else:
            found = f"Dropped the period from {time.periods[row]}, which runs past the end."
            notes.append(choice_note("period_past_end", found, "end"))
    return replace(series.window(first, end), events=series.events)


def _merged_notes(earlier: Sequence[Note], later: Sequence[Note]) -> tuple[Note, ...]:
    """A later note replaces an earlier one with the same code, unless both steps still matter."""
    replaced = {note.code for note in later if note.level == "info"} - _CUMULATIVE_NOTES
    return tuple(dict.fromkeys([*(note for note in earlier if note.code not in replaced), *later]))


def _observations(series: MetaSeries) -> Observations:
    """A series as observations, in which each row is dated by the start of its period."""

    def dated(rows: pd.DataFrame) -> pd.DataFrame:
        when: pd.Series
        if series.time.is_dated:
            when = pd.to_datetime(rows["period"], format="ISO8601")
        else:
            when = as_versions(rows["period"]) if is_version(series.periods[0]) else rows["period"].astype(float)
        return rows.drop(columns="period").assign(when=when)

    shares, lists = series.shares, series.lists
    if lists is not None:
        placed = dated(lists.entries[["period"]].dropna())["when"]
        lists = replace(lists, entries=lists.entries.drop(columns="period").assign(when=placed))
    sizes = shares.groupby("period", observed=True)["count"].transform("sum")
    return Observations(
        source=series.name,
        shares=dated(shares).assign(weight=shares["share"] * (sizes if shares["count"].notna().all() else 1)),
        matchups=dated(series.matchups.dropna(subset="win_rate")) if len(series.matchups) else None,
        spells=None if series.players is None else dated(series.players),
        lists=lists,
        days=series.days,
        overlapping=series.overlapping,
        perspectives="pool",
        classes=dict(series.classes),
        aliases=dict(series.aliases),
        origin=series.origin,
    )
