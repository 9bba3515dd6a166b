"""From the files that a survey found to one set of observations and its events."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import pairwise
from pathlib import Path

import numpy as np
import pandas as pd

from deckflux.core.errors import InputError
from deckflux.core.names import unknown
from deckflux.core.series import SeriesEvent
from deckflux.io.files import is_hidden, read_bytes
from deckflux.io.grids import read_grids
from deckflux.io.observations import Observations, counted, short_names
from deckflux.io.preparation import Preparation
from deckflux.io.readers import collectobot, hsreplay, roles
from deckflux.io.readers.columns import classes_of, dated_by_name, when_of
from deckflux.io.readers.entries import observe_entries
from deckflux.io.readers.events import read_events
from deckflux.io.readers.filters import RowFilter
from deckflux.io.readers.matches import observe_matches
from deckflux.io.readers.matchup_lists import read_matchup_list
from deckflux.io.readers.matrix import read_matrix
from deckflux.io.readers.shares import observe_shares
from deckflux.io.readers.survey import Survey
from deckflux.io.tables import Table, find_table, missing_columns

_MOST_NEIGHBOURS = 500
_LARGEST_NAME_LIST = 5_000_000  # bytes


def gather(paths: Sequence[Path], options: Preparation, exact: bool = False) -> tuple[Observations, list[SeriesEvent]]:
    """Read files and folders. `exact` is for the tables of a folder that deckflux wrote."""
    for role in options.columns:
        if role not in roles.KNOWN_ROLES:
            raise InputError(unknown("column role", role, roles.KNOWN_ROLES))
    survey = Survey(options)
    for path in paths:
        survey.add(path)
    if not survey.has_data:
        raise survey.nothing_found(paths)
    if exact:
        for tables in survey.tables.values():
            tables[:] = [
                replace(table, grid=replace(table.grid, decimal=table.grid.decimal or ".")) for table in tables
            ]
    _refuse_mixtures(survey, paths)
    found_beside = _look_beside(survey) if survey.snapshots else []
    keep = RowFilter(options, survey.tables["tournaments"])
    observations = _combine(list(_observe(survey, keep, exact)))
    observations.notes += found_beside + keep.notes() + survey.notes()
    return observations, [event for table in survey.tables["events"] for event in read_events(table)]


def read_calendar(path: Path, options: Preparation) -> list[SeriesEvent]:
    """The events in a file that is known to be a calendar."""
    grids = read_grids(path)
    if not grids:
        raise InputError("the file is empty", path)
    for grid in grids:
        if (
            table := find_table(grid, roles.EVENTS, [["date", "kind"], ["period", "kind"]], options.columns)
        ) is not None:
            return read_events(replace(table, date_order=options.date_order))
    raise missing_columns(grids[0], roles.EVENTS, ["date", "kind"])


def _observe(survey: Survey, keep: RowFilter, exact: bool) -> Iterator[Observations]:
    """Best source of shares first."""
    tables, options = survey.tables, survey.options
    lists = tables["shares"] or [matrix.table for matrix in survey.matrices if "share" in matrix.table]
    if lists:
        yield observe_shares(lists, options, keep, exact)
    if tables["entries"]:
        yield observe_entries(tables["entries"], options, keep, with_shares=not lists)
    needs_shares = not (lists or tables["entries"])
    if survey.snapshots:
        yield hsreplay.observe_snapshots(survey.snapshots, survey.name_lists, options)
    if tables["games"] or tables["matches"]:
        games, repeats = collectobot.without_repeats(tables["games"])
        log = observe_matches([*games, *tables["matches"]], options, keep, needs_shares)
        log.origin = collectobot.ORIGIN if games else ""
        log.notes += [f"Left out {counted(repeats, 'game')} that the logs repeat."] * (repeats > 0)
        yield log
    if survey.matrices or any(map(len, tables["matchups"])) or (tables["matchups"] and needs_shares):
        yield _observe_matchup_tables(survey, keep, exact)


def _observe_matchup_tables(survey: Survey, keep: RowFilter, exact: bool) -> Observations:
    notes: list[str] = []
    lists = [keep.rows(table) for table in survey.tables["matchups"]]
    frames = [read_matchup_list(table, notes, exact) for table in lists]
    frames += [read_matrix(matrix, survey.options, notes) for matrix in survey.matrices]
    tables = [*lists, *(matrix.table for matrix in survey.matrices)]
    files = [table.file for table in tables]
    frames = [frame.astype({"archetype": object, "opponent": object}) for frame in frames]
    matchups = dated_by_name(frames, [table.grid for table in tables], "matchup table")
    return Observations(
        source=files[0] if len(files) == 1 else short_names(files),
        matchups=matchups,
        classes={deck: family for table in tables for deck, family in classes_of(table, survey.options).items()},
        notes=[f"Read {counted(len(matchups), 'matchup')} from {short_names(files)}.", *notes],
    )


def _combine(parts: list[Observations]) -> Observations:
    with_matchups = [part for part in parts if part.matchups is not None]
    if len(with_matchups) > 1:
        sources = " and ".join(part.source for part in with_matchups)
        raise InputError(f"{sources} give matchups in different forms; import one of them at a time")
    shares = next((part for part in parts if part.shares is not None), parts[0])
    matchups = next(iter(with_matchups), parts[0])
    with_spells = [part for part in parts if part.spells is not None]
    spells = next((part for part in with_spells if _has_records(part)), next(iter(with_spells), parts[0]))
    return Observations(
        source=shares.source if shares is matchups or not with_matchups else f"{shares.source} and {matchups.source}",
        shares=shares.shares,
        matchups=matchups.matchups,
        spells=spells.spells,
        is_log=shares.is_log,
        spells_are_games=spells.spells_are_games,
        perspectives=matchups.perspectives,
        classes={deck: family for part in parts[::-1] for deck, family in part.classes.items() if family},
        aliases=matchups.aliases,
        origin=matchups.origin,
        notes=[note for part in parts for note in part.notes],
    )


def _has_records(part: Observations) -> bool:
    return part.spells is not None and bool(part.spells["wins"].notna().any())


def _refuse_mixtures(survey: Survey, paths: Sequence[Path]) -> None:
    """Subfolders whose logs cover the same days are different formats or games, unless the user names each."""
    for kind in ("matches", "entries", "shares"):
        spans: dict[Path, list[pd.Series]] = {}
        tables: list[Table] = [table for table in survey.tables[kind] if "period" in table and len(table)]
        if len(paths) == 1 and len({Path(table.grid.file).parent for table in tables}) > 1:
            for table in tables:
                spans.setdefault(Path(table.grid.file).parent, []).append(when_of(table).agg(["min", "max"]))
        ends = sorted((*np.sort(pd.concat(parts).astype("int64"))[[0, -1]], folder) for folder, parts in spans.items())
        for (_, last, folder), (first, _, other) in pairwise(ends):
            if first < last:
                cause = f"{folder} and {other} cover the same days, so they seem to be different series"
                raise InputError(f"{cause}; name one of them, or name both to join them", paths[0])


def _look_beside(survey: Survey) -> list[str]:
    """Snapshots are of little use without names: look in their folder, the one above, and its other folders."""
    notes = []
    folder = Path(survey.snapshots[0].file).resolve().parent
    if not survey.name_lists:
        beside = Survey(survey.options)
        for file in _neighbours(folder):
            try:
                if file.stat().st_size < _LARGEST_NAME_LIST and b'"player_class' in read_bytes(file).replace(
                    b"\0", b""
                ):
                    beside.add(file, required=False)
            except (InputError, OSError):
                continue  # the user did not name this file
        survey.name_lists = beside.name_lists
        if folders := dict.fromkeys(Path(known.file).parent.name for known in beside.name_lists):
            notes.append(f"No name list was given, so those nearby were used, from {', '.join(folders)}.")
    homes = [folder, *([folder.parent] if survey.name_lists else [])]
    calendar = next((home / "events.csv" for home in homes if (home / "events.csv").is_file()), None)
    if calendar is not None and not survey.tables["events"] and survey.options.events is None:
        beside = Survey(survey.options)
        beside.add(calendar, required=False)
        survey.tables["events"] = beside.tables["events"]
        notes += [f"Events are from the events.csv in {calendar.parent.name} (--events)."] * len(
            beside.tables["events"]
        )
    return notes


def _neighbours(folder: Path) -> list[Path]:
    patterns = ((folder, "*.json"), (folder, "*/*.json"), (folder.parent, "*.json"), (folder.parent, "*/*.json"))
    files = [file for home, pattern in patterns for file in sorted(home.glob(pattern))]
    return [file for file in dict.fromkeys(files) if not is_hidden(file.parent.name)][:_MOST_NEIGHBOURS]
