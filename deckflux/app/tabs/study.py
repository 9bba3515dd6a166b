"""The full study with agents, its report, and the scenario to take away."""

from functools import partial

import streamlit as st

from deckflux.app import show
from deckflux.app.dataset import SCENARIO_FILE
from deckflux.app.jobs import Job
from deckflux.app.state import PATCH, STUDY, State, go_to
from deckflux.app.work import Work
from deckflux.studies.whatif import run


def draw(state: State) -> None:
    workspace = state.workspace
    if workspace.study and workspace.study.work != workspace.work:
        show.say(
            "Out of date: the patch, the data or a setting has changed since this study ran. The report is of the "
            "earlier version, and the scenario downloads are of the current one.",
            "warning",
        )
    if not workspace.work.patches:
        show.say("There is no patch to study yet.")
        st.button("Build a patch", type="primary", on_click=go_to, args=(PATCH,))
    elif not workspace.study:
        show.say(
            "Thousands of simulated players play their matches and choose their decks, with and without each patch. "
            "Other plausible assumptions are then tried, to see how sure the answer is."
        )
    with st.container(horizontal=True):
        if workspace.work.patches:
            run_button(state, key="run")
        if workspace.study:
            show.report_download(workspace.study.report, "deckflux-report.html")
        if workspace.work.patches:
            _scenario_downloads(workspace.work)
    if workspace.study:
        show.report(workspace.study.report)


def run_button(state: State, key: str) -> None:
    st.button("Run the full study", key, type="primary", on_click=_start, args=(state,), disabled=bool(state.job))


def _start(state: State) -> None:
    workspace, work = state.workspace, state.workspace.work
    keep = partial(setattr, workspace, "study")
    state.job = state.job or Job("Full study", work, lambda progress: run(work.setup(), progress=progress), keep)
    go_to(STUDY)


def _scenario_downloads(work: Work) -> None:
    scenario = work.scenario()
    st.download_button(
        "Scenario with its data",
        lambda: work.data.zipped_with(scenario),
        "deckflux-scenario.zip",
        "application/zip",
        help=f"Unzip it, and `deckflux run {SCENARIO_FILE}` gives the same numbers as this page.",
        on_click="ignore",
        icon=":material/download:",
    )
    st.download_button(
        "Scenario file alone",
        scenario.to_toml(),
        SCENARIO_FILE,
        "application/toml",
        help="Put it beside the data from an earlier zip.",
        on_click="ignore",
        icon=":material/download:",
    )
