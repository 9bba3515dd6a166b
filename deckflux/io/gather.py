"""From the files that a survey found to one set of observations and its events."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise
from pathlib import Path
from typing import Any

from deckflux.core.errors import InputError
from deckflux.core.names import unknown
from deckflux.core.period_labels import time_key
from deckflux.core.series import SeriesEvent
from deckflux.io.grids import Grid
from deckflux.io.observations import Observations
from deckflux.io.preparation import Preparation
from deckflux.io.readers.common import roles
from deckflux.io.readers.common.account import column_notes
from deckflux.io.readers.common.columns import when_of
from deckflux.io.readers.common.reader import ENTRIES, EVENTS, MATCHES, SHARES, Part, Reading
from deckflux.io.readers.events import read_events
from deckflux.io.readers.idle_times import without_idle_times
from deckflux.io.readers.registry import READERS
from deckflux.io.survey import Survey
from deckflux.io.tables import Table
from deckflux.io.times import period_label


def gather(
    inputs: Sequence[Path | Grid], options: Preparation, exact: bool = False
) -> tuple[Observations, list[SeriesEvent]]:
    """Read files, folders and tables in memory. `exact` is for the tables of a folder that deckflux wrote."""
    for role in options.columns:
        if role not in roles.KNOWN_ROLES:
            raise InputError(unknown("column role", role, roles.KNOWN_ROLES))
    survey = Survey(options)
    try:
        return _gather(survey, inputs, exact)
    except InputError as error:
        raise survey.explained(error) from None


def _gather(survey: Survey, inputs: Sequence[Path | Grid], exact: bool) -> tuple[Observations, list[SeriesEvent]]:
    options, paths = survey.options, [each for each in inputs if isinstance(each, Path)]
    for each in inputs:
        if isinstance(each, Path):
            survey.add(each)
        else:
            survey.add_grid(each)
    survey.join()
    if not survey.has_data:
        raise survey.nothing_found([each if isinstance(each, Path) else each.name for each in inputs])
    parts = [_with_spellings(part, options, exact) for part in survey.parts]
    reading = Reading(options, without_idle_times(parts, options), exact)
    _refuse_mixtures(reading, paths)
    seen = _combine(_observe(reading))
    seen.origin = ", ".join(dict.fromkeys(part.origin for part in reading.parts if part.origin))
    seen.notes += reading.notes + reading.keep.notes() + survey.notes()
    if not exact:
        seen.notes[:0] = column_notes(reading)
    seen.encoding_notes = survey.encoding_notes
    return seen, [event for table in reading.of(EVENTS) for event in read_events(table)]


def _with_spellings(part: Part[Any], options: Preparation, exact: bool) -> Part[Any]:
    """Tell a table what is known of how its dates and numbers are spelled."""
    if not isinstance(table := part.item, Table):
        return part
    grid = replace(table.grid, decimal=table.grid.decimal or ".") if exact else table.grid
    return replace(part, item=replace(table, grid=grid, date_order=options.date_order))


def _observe(reading: Reading) -> list[Observations]:
    """Best source of shares first."""
    observed: list[Observations] = []
    for reader in sorted(READERS, key=lambda reader: reader.precedence):
        needs_shares = all(seen.shares is None for seen in observed)
        if reader.observe is not None and (seen := reader.observe(reading, needs_shares)) is not None:
            observed.append(seen)
    return observed


def _combine(observed: list[Observations]) -> Observations:
    with_matchups = [seen for seen in observed if seen.matchups is not None]
    if len(with_matchups) > 1:
        sources = " and ".join(seen.source for seen in with_matchups)
        raise InputError(f"{sources} give matchups in different forms; import one of them at a time")
    shares = next((seen for seen in observed if seen.shares is not None), observed[0])
    matchups = next(iter(with_matchups), observed[0])
    with_spells = [seen for seen in observed if seen.spells is not None]
    spells = next((seen for seen in with_spells if _has_records(seen)), next(iter(with_spells), observed[0]))
    return Observations(
        source=shares.source if shares is matchups or not with_matchups else f"{shares.source} and {matchups.source}",
        shares=shares.shares,
        matchups=matchups.matchups,
        spells=spells.spells,
        lists=next((seen.lists for seen in observed if seen.lists is not None), None),
        needs_names=True,
        is_log=shares.is_log,
        spells_are_games=spells.spells_are_games,
        overlapping=matchups.overlapping or shares.overlapping,
        perspectives=matchups.perspectives,
        classes={deck: family for seen in observed[::-1] for deck, family in seen.classes.items() if family},
        aliases=matchups.aliases,
        notes=[note for seen in observed for note in seen.notes],
    )


def _has_records(seen: Observations) -> bool:
    return seen.spells is not None and bool(seen.spells["wins"].notna().any())


def _refuse_mixtures(reading: Reading, paths: Sequence[Path]) -> None:
    """Subfolders whose logs cover the same days are different formats or games, unless the user names each."""
    for kind in (MATCHES, ENTRIES, SHARES):
        # Logs with ids may overlap, as their repeats are known.
        tables = [table for table in reading.of(kind) if "period" in table and "id" not in table and len(table)]
        if len(paths) != 1 or len({Path(table.grid.file).parent for table in tables}) < 2:
            continue
        times: dict[Path, list[Any]] = {}
        for table in tables:
            span = [time_key(period_label(end) or 0) for end in when_of(table).agg(["min", "max"])]
            times.setdefault(Path(table.grid.file).parent, []).extend(span)
        ends = sorted((min(days), max(days), folder) for folder, days in times.items())
        for (_, last, folder), (first, _, other) in pairwise(ends):
            if first < last:
                cause = f"{folder} and {other} cover the same days, so they seem to be different series"
                raise InputError(f"{cause}; name one of them, or name both to join them", paths[0])
