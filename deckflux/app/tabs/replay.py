"""Lay simulated players over the observed ones, to see how far to trust the behaviour."""

import streamlit as st
from matplotlib.figure import Figure

from deckflux.analysis.plots.overlay import plot_overlaid_shares
from deckflux.app import results, show
from deckflux.app.model.questions import REPLAY_NAMES, replayed_shares
from deckflux.app.model.work import Finished
from deckflux.app.state import View

_USUAL_DECKS, _MOST_DECKS = 6, 12


def draw(view: View) -> None:
    show.say(
        "How far can you trust the simulated players? Start them in your data's first period, give them the matchups, "
        "new decks and bans that followed, and see whether they choose as the observed players did."
    )
    if len(view.bench.series.periods) < 2:
        show.say("This needs data of two periods or more, and yours has one.", "warning")
        return
    results.buttons(view, "replay")
    if finished := results.status(view, "replay"):
        report = view.workspace.folder.report_of(finished)
        _overlay(view, finished)
        show.report(report)


def _overlay(view: View, replay: Finished) -> None:
    def figure() -> Figure:
        picked = shares.set_index("archetype").loc[decks].reset_index()
        return plot_overlaid_shares(picked, view.bench.series.events, REPLAY_NAMES)

    shares = view.bench.memory.kept("replayed", replay.id, lambda: replayed_shares(replay, view.workspace.folder))
    names = list(shares.groupby("archetype")["reference_share"].sum().sort_values(ascending=False, kind="stable").index)
    asked = view.data.forms.asked.replayed_decks
    decks = names[:_USUAL_DECKS] if asked is None else [name for name in asked if name in names]
    keywords = view.field("asked", "replayed_decks", decks)
    st.multiselect("Decks to show", names, max_selections=_MOST_DECKS, select_all=False, **keywords)
    if decks:
        show.figure(view.bench.memory.kept("overlay", (replay.id, decks), lambda: show.drawn(figure)), "Share of play.")
