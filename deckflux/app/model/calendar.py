"""The real game's changes: those of the data's own calendar, and the rows that were added on the page."""

from datetime import date

import pandas as pd

from deckflux.analysis.view import MetaView
from deckflux.app.model.folder import Folder
from deckflux.app.model.forms import CalendarRow
from deckflux.app.model.typed import typed_count
from deckflux.app.model.work import DataSet
from deckflux.core.errors import InputError
from deckflux.core.period_labels import is_date
from deckflux.core.series import MetaSeries, SeriesEvent
from deckflux.io.csv_text import write_csv
from deckflux.io.limits import MAX_PERIODS
from deckflux.io.preparation import Preparation
from deckflux.io.readers.events import join_names
from deckflux.studies.backtest.clock import Clock
from deckflux.studies.forecast.calendar import with_announced

KINDS = ("nerf", "buff", "ban", "unban", "rotation", "expansion")


def is_dated(series: MetaSeries) -> bool:
    return is_date(series.periods[0])


def row_of(event: SeriesEvent) -> CalendarRow:
    when = (event.date or str(event.period))[:10]
    return CalendarRow(when=when, kind=event.kind, label=event.label, cards=event.cards, decks=event.archetypes)


def checked(row: CalendarRow, series: MetaSeries) -> CalendarRow:
    if not is_dated(series):
        return row.but(when=str(typed_count(row.when, "Period", 0, MAX_PERIODS)))
    try:
        return row.but(when=date.fromisoformat(row.when.strip()).isoformat())
    except ValueError:
        raise InputError(f"“Date” takes a day such as {str(series.periods[-1])[:10]}, not {row.when!r}") from None


def with_calendar(series: MetaSeries, data: DataSet, folder: Folder) -> MetaSeries:
    """An added row takes the place of the data's own rows of the same kind and day."""
    if not data.calendar or len(series.periods) < 2:  # one period gives no measure of time
        return series
    rows = [(row.when, row.kind, row.label, join_names(row.cards), join_names(row.decks)) for row in data.calendar]
    columns = ["date" if is_dated(series) else "period", "kind", "label", "cards", "archetypes"]
    with folder.scratch() as scratch:
        write_csv(pd.DataFrame(rows, columns=columns), file := scratch / "calendar.csv")
        try:
            return with_announced(series, Clock(MetaView(series).without_empty_periods()), file, Preparation())
        except InputError as error:
            raise InputError(error.cause, place="a row added to the calendar") from None
