"""Lay simulated players over the observed ones, to see how far to trust the behaviour."""

from dataclasses import replace
from functools import partial

import streamlit as st

from deckflux.analysis.plots.overlay import plot_overlaid_shares
from deckflux.app import show
from deckflux.app.jobs import Finished, Job
from deckflux.app.state import State, Workspace
from deckflux.app.work import Work
from deckflux.execution import Progress
from deckflux.studies.compare import Comparison, compare
from deckflux.studies.whatif import run

_USUAL_DECKS, _MOST_DECKS = 6, 12


def draw(state: State) -> None:
    workspace = state.workspace
    show.say(
        "How far can you trust the simulated players? Start them in your data's first period, give them the matchups, "
        "new decks and bans that followed, and see whether they choose as the observed players did."
    )
    if len(workspace.work.data.series.periods) < 2:
        show.say("This needs data of two periods or more, and yours has one.", "warning")
        return
    with st.container(horizontal=True):
        st.button("Replay the data", type="primary", on_click=_start, args=(state,), disabled=bool(state.job))
        if workspace.replay:
            show.report_download(workspace.replay.report, "deckflux-replay.html")
    if workspace.replay:
        _overlay(workspace, workspace.replay)


def _start(state: State) -> None:
    workspace = state.workspace
    keep = partial(setattr, workspace, "replay")
    state.job = state.job or Job("Replay", workspace.work, partial(_replayed, workspace.work), keep)


def _replayed(work: Work, progress: Progress) -> Comparison:
    simulated = run(work.setup(work.replay_scenario()), progress=progress).series()
    return compare(replace(work.data.series, name="observed play"), replace(simulated, name="simulated play"))


def _overlay(workspace: Workspace, found: Finished[Comparison]) -> None:
    then, now, comparison = found.work, workspace.work, found.result
    if then.data.series is not now.data.series or then.replay_scenario().to_dict() != now.replay_scenario().to_dict():
        show.say("Out of date: the data or a setting has changed since this replay ran.", "warning")
    show.say(comparison.answer[:1].upper() + comparison.answer[1:], "answer")
    if comparison.dynamics_answer:
        show.say(comparison.dynamics_answer)
    names = comparison.decks.sort_values("reference_share", ascending=False, kind="stable")["archetype"].tolist()
    if decks := st.multiselect("Decks to show", names, names[:_USUAL_DECKS], max_selections=_MOST_DECKS):
        shares = comparison.shares.set_index("archetype").loc[decks].reset_index()
        plot = partial(plot_overlaid_shares, shares, comparison.reference.events, comparison.names)
        show.figure(workspace.kept("overlay", (comparison, decks), lambda: show.drawn(plot, 11)), "Share of play.")
    if (details := st.expander("The whole comparison", key="comparison", on_change="rerun")).open:
        with details:
            show.report(found.report)
