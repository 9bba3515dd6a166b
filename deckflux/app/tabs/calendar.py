"""The Calendar tab: the changes to the real game, shipped and announced."""

from functools import partial

import streamlit as st

from deckflux.app import show
from deckflux.app.model.calendar import without_row
from deckflux.app.model.forms import MOST_COPIES
from deckflux.app.model.work import CalendarRow
from deckflux.app.widgets import View, button, show_outcome
from deckflux.core.time_axis import date_of
from deckflux.core.words import counted, listed

_KINDS = ("nerf", "buff", "limit", "ban", "unban", "rotation", "expansion")
_MOST_NAMES = 6


def draw(view: View) -> None:
    show.say("Patches and releases of the real game, shipped or announced. Every tab uses this calendar.")
    rows, row, series = view.loaded.calendar, view.data.forms.row, view.loaded.series
    st.subheader("Edit the row" if row.id else "Add a row")
    _form(view, row)
    st.subheader(counted(len(rows), "row"))
    with st.container(gap=None):
        for each in reversed(rows):
            kind = f"{each.kind} to {each.copies}" if each.copies else each.kind
            when = each.when if series.time.is_dated or "-" in each.when else f"Period {each.when}"
            words = when, kind, each.label, listed([*each.cards, *each.decks], _MOST_NAMES)
            remove = partial(view.edit, f"remove the calendar's {each.label or each.kind}", without_row, each.id)
            with st.container(horizontal=True, vertical_alignment="center", wrap=False):
                show.say(" · ".join(filter(None, words)))
                button("Edit", view.key("edit row", each.id), partial(view.show_form, "row", each), type="tertiary")
                button("Remove", view.key("remove row", each.id), remove, type="tertiary")


def _form(view: View, row: CalendarRow) -> None:
    series = view.loaded.series
    when, kind, label = st.columns(3)
    name, last = ("Date", date_of(series.end_day - 1)) if series.time.is_dated else ("Period", series.periods[-1])
    when.text_input(name, placeholder=f"The data ends with {last}", **view.field("row", "when"))
    with kind:
        view.pick("Kind", list(dict.fromkeys([*_KINDS, row.kind])), "row", "kind", row.kind)
    label.text_input("Name", placeholder="Optional", **view.field("row", "label"))
    played = [] if view.loaded.start_error() else view.loaded.choices.bannable
    cards = list(dict.fromkeys([*played, *(series.lists.cards if series.lists else ()), *row.cards]))
    left, right = st.columns(2)
    left.multiselect("Cards changed", cards, accept_new_options=True, select_all=False, **view.field("row", "cards"))
    decks = list(dict.fromkeys([*series.archetypes, *row.decks]))
    about = "The decks that hold these cards, where no list says so."
    right.multiselect("Decks hit", decks, select_all=False, help=about, **view.field("row", "decks"))
    if row.kind == "limit":
        copies = {number: counted(number, "copy") for number in range(1, max(MOST_COPIES, row.copies or 1) + 1)}
        view.pick("A list may keep", copies, "row", "copies", row.copies or 1)
    with st.container(horizontal=True):
        save = partial(view.workspace.save_row, view.data.id)
        button("Save the row" if row.id else "Add to the calendar", view.key("save row"), save, "row", type="primary")
        if row.id:
            button("Cancel", view.key("cancel row"), partial(view.show_form, "row", CalendarRow()))
    show_outcome("row")
