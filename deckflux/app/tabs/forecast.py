"""The coming periods' shares, and the deck to bring."""

import streamlit as st

from deckflux.app import results, show
from deckflux.app.state import View
from deckflux.app.tabs import calendar
from deckflux.studies.backtest.scores import FEWEST_PERIODS

_FURTHEST = 26


def draw(view: View) -> None:
    show.say(
        "What will be played next, and which deck does best against it? A forecast starts where the data ends. It "
        "knows the calendar's announced changes, but not your patches."
    )
    if (periods := len(view.bench.series.periods)) < FEWEST_PERIODS:
        show.say(f"This needs data of {FEWEST_PERIODS} periods or more, and yours has {periods}.", "warning")
        return
    st.slider("Periods ahead", 1, _FURTHEST, width=400, **view.field("asked", "horizon"))
    calendar.draw(view)
    results.buttons(view, "forecast")
    results.outcome(view, "forecast")
