"""The calendar of the real game's changes, which a forecast and a review both read."""

from functools import partial

import pandas as pd
import streamlit as st

from deckflux.app import show
from deckflux.app.model import edits
from deckflux.app.model.calendar import KINDS, checked, is_dated, row_of
from deckflux.app.model.forms import CalendarRow
from deckflux.app.model.work import DataSet
from deckflux.app.state import View, button, choose, show_problem
from deckflux.core.words import counted

_HEADERS = {"when": "When", "kind": "Kind", "label": "Name", "names": "Cards and decks"}


def draw(view: View) -> None:
    series, added = view.bench.series, view.data.calendar
    yours = f", and {len(added)} of yours" if added else ""
    show.say(f"The calendar has {counted(len(series.events), 'event')} from the data{yours}.", "note")
    panel = st.expander("Calendar: shipped and announced changes", key=view.key("calendar"), on_change="rerun")
    if not panel.open:
        return
    with panel, st.container(key="calendar"):
        if series.events:
            _from_the_data(view, [row_of(event) for event in series.events])
        for row in added:
            with st.container(horizontal=True, vertical_alignment="center", wrap=False):
                show.say(" · ".join(filter(None, _cells(row))))
                remove = partial(view.edit, "remove a row of the calendar", edits.without_calendar_row, row)
                button("Remove", view.key("row", row), remove, type="tertiary")
        _form(view)


def _cells(row: CalendarRow) -> tuple[str, ...]:
    return row.when, row.kind, row.label, "; ".join((*row.cards, *row.decks))


def _from_the_data(view: View, rows: list[CalendarRow]) -> None:
    def amend(place: int) -> None:
        if place >= 0:
            view.workspace.fill(view.data.id, "row", **dict(rows[place]))

    show.table(pd.DataFrame(map(_cells, rows), columns=list(_HEADERS)), _HEADERS)
    events = {place: " · ".join(filter(None, _cells(row)[:3])) for place, row in enumerate(rows)}
    about = "A row of yours takes the place of the data's rows of the same day and kind."
    choose(
        "Amend one of these", {-1: "Pick one to fill in the form"} | events, view.key("amend"), -1, amend, help=about
    )


def _form(view: View) -> None:
    def add(data: DataSet) -> DataSet:
        return edits.with_calendar_row(data, checked(data.forms.row, series))

    series, choices, row = view.bench.series, view.bench.choices, view.data.forms.row
    when, kind, label = st.columns(3)
    example = f"e.g. {str(series.periods[-1])[:10]}"
    when.text_input("Date" if is_dated(series) else "Period", placeholder=example, **view.field("row", "when"))
    with kind:
        view.pick("Kind", list(dict.fromkeys([*KINDS, row.kind])), "row", "kind", row.kind)
    label.text_input("Name", placeholder="Optional", **view.field("row", "label"))
    names = list(dict.fromkeys([*choices.bannable, *(series.lists.cards if series.lists else ()), *row.cards]))
    st.multiselect("Cards changed", names, accept_new_options=True, select_all=False, **view.field("row", "cards"))
    names = list(dict.fromkeys([*series.archetypes, *row.decks]))
    about = "The decks that hold these cards, where no list says so."
    st.multiselect("Decks hit", names, select_all=False, help=about, **view.field("row", "decks"))
    button("Add to the calendar", view.key("add row"), partial(view.edit, "add to the calendar", add), "calendar")
    show_problem("calendar")
