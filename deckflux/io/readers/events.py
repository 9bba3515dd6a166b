"""A calendar of changes to the game."""

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import pandas as pd

from deckflux.core.cards import MAX_DECK_SIZE
from deckflux.core.events import GROUPS, PATCH_KINDS, SeriesEvent, event_kind
from deckflux.core.names import fold
from deckflux.core.notes import Note
from deckflux.core.period_labels import is_version
from deckflux.io.grids import Grid
from deckflux.io.observations import period_label
from deckflux.io.preparation import Preparation
from deckflux.io.readers.common import roles
from deckflux.io.sources import files_in, grids_of
from deckflux.io.tables import Table, find_table, first_table

_SHAPES = [["date", "kind"], ["period", "kind"]]
# In a column that may describe tournaments, these are more likely formats than changes to the game.
_FORMAT_NAMES = ("limited", "unlimited", "restricted")
_KNOWN_KINDS = frozenset({*PATCH_KINDS, *GROUPS, "release"})
_SEMI_LIMIT_COPIES = 2


def find_calendar(grid: Grid, options: Preparation) -> Table | None:
    """A column called "event" or "type" may as well describe tournaments, so its cells must say."""
    table = find_table(grid, roles.EVENTS, _SHAPES, options.columns)
    if table is None or not (fold(table.header("kind")) == "kind" or has_known_kinds(table)):
        return None
    return _as_calendar(table, options)


def read_calendar(path: Path, options: Preparation, notes: list[Note]) -> list[SeriesEvent]:
    """The events in a file that is known to be a calendar."""
    grids = grids_of(files_in(path, options.code_page, notes), path, notes)
    return read_events(_as_calendar(first_table(grids, roles.EVENTS, _SHAPES, options.columns), options))


def read_events(table: Table) -> list[SeriesEvent]:
    """The events with the date or period that the table gives; preparation places them in the series."""
    blank = pd.Series(None, index=table.cells.index, dtype=object)
    dates = table.periods("date") if "date" in table else blank
    periods = table.periods("period") if "period" in table else blank
    if not ("date" in table and "period" in table):  # with both, a row without either lies outside the series
        table.refuse(dates.isna() & periods.isna(), "the event has no date or period")
    texts = map(table.text, ("label", "cards", "archetypes"))
    rows = zip(dates, periods, table.names("kind"), _allowed_copies(table), *texts, strict=True)
    return [
        SeriesEvent(
            period=period_label(period if pd.notna(period) or isinstance(date, pd.Timestamp) else date),
            kind="ban" if copies == 0 else event_kind(kind),
            label=label,
            date=str(period_label(date)) if isinstance(date, pd.Timestamp) else None,
            cards=split_names(cards),
            archetypes=split_names(archetypes),
            copies=int(copies) if copies > 0 else None,
        )
        for date, period, kind, copies, label, cards, archetypes in rows
    ]


def _allowed_copies(table: Table) -> pd.Series:
    """For each limit, the copies that stay allowed. NaN where the calendar does not say, and for other kinds."""
    limits = table.rows(table.marks("kind", lambda kind: event_kind(kind) == "limit"))
    copies = limits.counts("copies")
    limits.refuse((copies % 1 > 0) | (copies > MAX_DECK_SIZE), "{} is not a whole number of copies in a deck", "copies")
    is_semi = limits.marks("kind", lambda kind: fold(kind).startswith("semi"))
    return copies.mask(copies.isna() & is_semi, _SEMI_LIMIT_COPIES).reindex(table.cells.index)


def events_table(events: Sequence[SeriesEvent]) -> pd.DataFrame:
    """The calendar as a table that `read_events` reads back. It has the column `copies` only if some limit needs it."""
    headers = ["date", "period", "kind", "label", "cards", "archetypes", "copies"]
    table = pd.DataFrame([[getattr(event, header) for header in headers] for event in events], None, headers, object)
    table[["cards", "archetypes"]] = table[["cards", "archetypes"]].map(join_names)
    return table.drop(columns=[] if table["copies"].notna().any() else "copies").fillna("")


def join_names(names: tuple[str, ...]) -> str:
    """Several names in one cell; see `split_names`."""
    return ";".join(name.replace(";", r"\;") for name in names)


def split_names(text: str) -> tuple[str, ...]:
    """Names are separated by semicolons, since card names hold commas."""
    return tuple(name.strip().replace(r"\;", ";") for name in re.split(r"(?<!\\);", text) if name.strip())


def _as_calendar(table: Table, options: Preparation) -> Table:
    """Beside dates, a column of patches may hold their names, which are no periods."""
    is_beside_dates = "date" in table and "period" in table and fold(table.header("period")) == "patch"
    if is_beside_dates and table.marks("period", lambda text: text and not is_version(text)).any():
        table = table.without_roles("period")
    return replace(table, date_order=options.date_order)


def has_known_kinds(table: Table) -> bool:
    words = [word for word in table.text("kind").cat.categories if "cards" in table or fold(word) not in _FORMAT_NAMES]
    return not _KNOWN_KINDS.isdisjoint(map(event_kind, words))
