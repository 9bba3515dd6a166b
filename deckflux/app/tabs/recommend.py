"""Ask for the smallest patch that meets a goal, and adopt it as a candidate."""

import math
from dataclasses import replace
from functools import partial
from typing import Any

import streamlit as st

from deckflux.app import show
from deckflux.app.jobs import Finished, Job
from deckflux.app.state import PATCH, State, Workspace, go_to
from deckflux.app.tabs.changes import cards_by_play
from deckflux.app.tabs.patch import unpatched_setup
from deckflux.app.work import MOST_CANDIDATES
from deckflux.reports.numbers import percent
from deckflux.sim.events import Buff, Nerf
from deckflux.sim.scenario.setup import Setup
from deckflux.studies.balance import Balance, balance

_LEVERS = {"cost": "Card costs", "power": "Card stats", "strength": "Whole decks' win rates"}
_KEPT: dict[str, Any] = {"persist_state": "session"}  # the form is as it was left when the tab opens again


def draw(state: State) -> None:
    workspace = state.workspace
    setup = unpatched_setup(workspace)
    left, right = st.columns(2, gap="large")
    with left:
        goal = _goal(setup)
    with right:
        budget = _budget(setup)
    with st.container(horizontal=True, vertical_alignment="center"):
        ready = goal and budget["levers"] and not state.job
        if st.button("Find the smallest patch", type="primary", disabled=not ready):
            _start(state, goal | budget)
            st.rerun()
        show.say("The search can take a minute or two. You can use the other tabs meanwhile.", "note")
    if workspace.recommendation:
        _recommendation(workspace, workspace.recommendation)


def _goal(setup: Setup) -> dict[str, Any]:
    st.subheader("The goal")
    top, goal = setup.start.shares.max(), dict[str, Any]()
    show.say(f"Today's top deck is {setup.start.archetypes[setup.start.shares.argmax()]}, at {percent(top)}.", "note")
    if (
        cap := _condition("No deck above this share of play, %", True, 1, 100, max(math.floor(85 * top), 1))
    ) is not None:
        goal["max_share"] = cap / 100
    if (band := _condition("Every deck's win rate within this many points of 50%", False, 1, 25, 4)) is not None:
        goal |= {"min_win_rate": (50 - band) / 100, "max_win_rate": (50 + band) / 100}
    if (parity := _condition("Every class's win rate within this many points of 50%", False, 1, 25, 2)) is not None:
        goal["class_parity"] = parity / 100
    if (decks := _condition("As varied as this many equally played decks", False, 1, 500, 10)) is not None:
        goal["min_effective_decks"] = decks
    return goal


def _condition(label: str, wanted: bool, low: float, high: float, usual: float) -> float | None:
    left, right = st.columns([5, 2], vertical_alignment="center")
    wanted = left.checkbox(label, wanted, key=f"want {label}", **_KEPT)
    value = right.number_input(
        label,
        float(low),
        float(high),
        float(usual),
        1.0,
        "%g",
        f"{label} {usual}",  # other data brings its own usual value
        label_visibility="collapsed",
        disabled=not wanted,
        **_KEPT,
    )
    return value if wanted else None


def _budget(setup: Setup) -> dict[str, Any]:
    st.subheader("What may change")
    usable, usual = (list(_LEVERS), ["cost"]) if setup.catalogue.lists else (["strength"], ["strength"])
    names = [*setup.start.archetypes, *cards_by_play(setup)]
    levers = st.multiselect("Change", usable, usual, _LEVERS.__getitem__, f"levers {usual}", **_KEPT)
    lock = st.multiselect("Leave alone", names, key="lock", placeholder="Cards or decks", **_KEPT)
    left, right = st.columns(2, vertical_alignment="bottom")
    return {
        "levers": levers,
        "lock": lock,
        "max_changes": left.number_input("Changes at most", 1, 6, 3, key="max_changes", **_KEPT),
        "nerfs_only": right.checkbox("Nerfs only", True, key="nerfs_only", **_KEPT),
    }


def _start(state: State, question: dict[str, Any]) -> None:
    workspace, work = state.workspace, replace(state.workspace.work, patches=())
    keep = partial(setattr, workspace, "recommendation")
    state.job = state.job or Job(
        "Recommendation", work, lambda progress: balance(work.scenario(), progress=progress, **question), keep
    )


def _recommendation(workspace: Workspace, found: Finished[Balance]) -> None:
    def adopt() -> None:
        workspace.edit(patches=(*workspace.work.patches, patch))
        go_to(PATCH)

    patch = tuple(event for event in found.result.events if isinstance(event, Nerf | Buff))
    st.divider()
    if found.work != replace(workspace.work, patches=()):
        show.say("Out of date: the data or a setting has changed since this search ran.", "warning")
    with st.container(horizontal=True, vertical_alignment="center"):
        adopted, full = patch in workspace.work.patches, len(workspace.work.patches) >= MOST_CANDIDATES
        if patch:
            st.button("Add it to my patches", type="primary", on_click=adopt, disabled=adopted or full)
        show.report_download(found.report, "deckflux-recommendation.html")
        if adopted or full:
            show.say("It is among your patches." if adopted else "Remove one of your patches to make room.", "note")
    show.report(found.report)
