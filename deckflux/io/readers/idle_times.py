"""Columns of time that add nothing, which only all the tables together can tell."""

import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise
from pathlib import Path
from typing import Any

from deckflux.io.period_texts import is_patch_header
from deckflux.io.preparation import Preparation
from deckflux.io.readers.common.reader import TOURNAMENTS, Part
from deckflux.io.readers.events import read_calendar
from deckflux.io.tables import Table
from deckflux.io.times import time_kind

_NUMBER = re.compile(r"(?i)(?:(?:week|wk|w|month|q|quarter)\W*)?(\d\d?)(?:\.0)?")
_YEAR_AND_NUMBER = re.compile(r"((?:19|20)\d\d)(\d\d)")
_LONGEST_BREAK = 4  # in numbers that run on into a new year


def without_idle_times(parts: Sequence[Part[Any]], options: Preparation) -> list[Part[Any]]:
    """The parts without a patch or a year that would only keep them from fitting together."""
    return _without_idle_years(_without_idle_patch(parts), options)


def _without_idle_patch(parts: Sequence[Part[Any]]) -> Sequence[Part[Any]]:
    """Beside dates or weeks, one patch in every row is a remark."""
    timed = [
        part for part in parts if part.kind.use == "data" and isinstance(part.item, Table) and "period" in part.item
    ]
    patched = [
        part for part in timed if is_patch_header(part.item.header("period")) and "period" not in part.item.named
    ]
    if not patched or len(patched) == len(timed):
        return parts
    if len({text for part in patched for text in part.item.text("period").cat.categories}) > 1:
        return parts
    others = [part.item for part in timed if part not in patched]
    if any(time_kind(table.periods("period")) == "patches" for table in others):
        return parts
    return [replace(part, item=part.item.without_roles("period")) if part in patched else part for part in parts]


def _without_idle_years(parts: Sequence[Part[Any]], options: Preparation) -> list[Part[Any]]:
    """Weeks of one year, or that run on from year to year, keep their numbers, unless something else has dates."""
    tables = [part.item for part in parts if isinstance(part.item, Table) and part.kind is not TOURNAMENTS]
    numbered: set[tuple[str, int]] = set()
    for table in tables:
        found = _years_and_numbers(table)
        if found is None:
            return list(parts)
        numbered |= found
    steps = [two[1] - one[1] for one, two in pairwise(sorted(numbered)) if one[0] != two[0]]
    if not numbered or not all(0 < step <= _LONGEST_BREAK for step in steps) or _asks_for_dates(options):
        return list(parts)
    return [replace(part, item=_as_numbers(part.item)) if isinstance(part.item, Table) else part for part in parts]


def _years_and_numbers(table: Table) -> set[tuple[str, int]] | None:
    """None if the table has dates or patches, which numbers would not go with."""
    role = "period" if "period" in table else "date"
    if role not in table:
        return set()
    if len(table) and (first := table.cells[table.roles[role]].iloc[0]) and not _is_number(first):
        return None  # at once, since a log may be long
    texts = [text for text in table.text(role).cat.categories if text]
    if "month" in table or not all(map(_is_number, texts)):
        return None
    if "year" not in table:
        return {(found[1], int(found[2])) for text in texts if (found := _YEAR_AND_NUMBER.fullmatch(text))}
    rows = table.cells[[table.roles["year"], table.roles[role]]].drop_duplicates().to_numpy(object)
    pairs = {(year.removesuffix(".0"), int(found[1])) for year, text in rows if (found := _NUMBER.fullmatch(text))}
    return None if any(not year for year, _ in pairs) else pairs


def _is_number(text: str) -> bool:
    return bool(_NUMBER.fullmatch(text) or _YEAR_AND_NUMBER.fullmatch(text))


def _asks_for_dates(options: Preparation) -> bool:
    if any(bound and not _is_number(bound) for bound in (options.start, options.end)):
        return True
    return options.events is not None and any(event.date for event in read_calendar(Path(options.events), options, []))


def _as_numbers(table: Table) -> Table:
    return replace(table.without_roles("year"), keeps_numbers="year" not in table and bool(_years_and_numbers(table)))
