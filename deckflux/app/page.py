"""The page: a sidebar, the tabs, and the progress of a running study."""

import functools
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import streamlit as st

from deckflux.app import results, show, sidebar
from deckflux.app.model.problems import problem_of
from deckflux.app.model.work import Work
from deckflux.app.model.workspace import Workspace
from deckflux.app.state import DATA, TABS, TOP, View, attempt, button, go_to, run_queued, show_problem, wait_for
from deckflux.app.tabs import data, forecast, meta, patch, recommend, replay, review, study
from deckflux.core.errors import InputError

_DRAW = dict(zip(TABS, (data, meta, patch, study, recommend, forecast, review, replay), strict=True))


@functools.cache
def workspace_in(folder: Path) -> Workspace:
    """Every browser tab has the same one."""
    return Workspace(folder)


def draw(workspace: Workspace) -> None:
    st.set_page_config(page_title="deckflux", layout="wide", initial_sidebar_state=260)
    st.html(Path(__file__).with_name("page.css"))
    with st.container(key="script"):
        script = Path(__file__).with_name("page.js").read_text("utf-8")
        st.html(f"<script>{script}</script>", unsafe_allow_javascript=True)
    with st.container(), st.spinner("Working"):
        run_queued()
    try:
        work = workspace.work
    except InputError as error:
        show.say(str(error), "problem")
        return
    st.session_state.setdefault("tab", work.tab if work.tab in TABS else DATA)
    if (tab := st.session_state["tab"]) != work.tab:
        attempt(lambda: workspace.open_tab(tab))
    show_problem(TOP)
    with results.job_status(workspace, tab):
        _draw_body(workspace, work, tab)


def _draw_body(workspace: Workspace, work: Work, tab: str) -> None:
    view = View(workspace, work.current) if work.current else None
    panel = st.tabs(TABS, key="tab", on_change="rerun")[TABS.index(tab)]
    with st.sidebar:
        sidebar.draw_top(workspace, work)
    if view:
        with panel.container():
            wait_for(view.bench.refusal, "Reading the files")
    problem = view.bench.problem() if view else "There is no data yet."
    with st.sidebar, _telling_of_errors():
        if view and not problem:
            sidebar.draw_settings(view, tab)
        show.say(f"Your work is saved as you go, in the folder {workspace.folder.path.name}.", "note")
    with panel, _telling_of_errors():
        _draw_tab(tab, workspace, view, problem)


@contextmanager
def _telling_of_errors() -> Iterator[None]:
    try:
        yield
    except Exception as error:
        show.say(problem_of(error), "problem")


def _draw_tab(tab: str, workspace: Workspace, view: View | None, problem: str) -> None:
    if tab == DATA:
        data.draw_uploader(workspace)
    if view and (tab == DATA or not problem):
        _DRAW[tab].draw(view)
    elif tab != DATA:
        show.say(problem, "problem")
        button("Go to the data", "to the data", lambda: go_to(DATA), type="primary")
