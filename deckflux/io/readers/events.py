"""A calendar of changes to the game."""

import re

import pandas as pd

from deckflux.core.names import fold
from deckflux.core.series import Period, SeriesEvent
from deckflux.io.tables import Table


def read_events(table: Table) -> list[SeriesEvent]:
    """The events with the date or period that the table gives; preparation places them in the series."""
    blank = pd.Series(None, index=table.cells.index, dtype=object)
    dates = table.periods("date") if "date" in table else blank
    periods = table.periods("period") if "period" in table else blank
    if not ("date" in table and "period" in table):  # with both, a row without either lies outside the series
        table.refuse(dates.isna() & periods.isna(), "the event has no date or period")
    rows = zip(dates, periods, table.names("kind"), *map(table.text, ("label", "cards", "archetypes")), strict=True)
    return [
        SeriesEvent(
            period=period_label(period if pd.notna(period) or isinstance(date, pd.Timestamp) else date),
            kind=fold(kind),
            label=label,
            date=str(period_label(date)) if isinstance(date, pd.Timestamp) else None,
            cards=split_names(cards),
            archetypes=split_names(archetypes),
        )
        for date, period, kind, label, cards, archetypes in rows
    ]


def period_label(when: pd.Timestamp | float) -> Period | None:
    if pd.isna(when):
        return None
    if isinstance(when, pd.Timestamp):
        return when.isoformat(timespec="seconds").removesuffix("T00:00:00")
    return int(when) if float(when).is_integer() else float(when)


def join_names(names: tuple[str, ...]) -> str:
    return ";".join(name.replace(";", r"\;") for name in names)


def split_names(text: str) -> tuple[str, ...]:
    """Names are separated by semicolons, since card names hold commas."""
    return tuple(name.strip().replace(r"\;", ";") for name in re.split(r"(?<!\\);", text) if name.strip())
