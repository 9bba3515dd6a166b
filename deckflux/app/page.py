"""The page: a sidebar, the tabs, and the progress of a running study."""

from pathlib import Path

import streamlit as st

from deckflux.app import show, sidebar
from deckflux.app.jobs import Job
from deckflux.app.state import DATA, TABS, State, current
from deckflux.app.tabs import data, meta, patch, recommend, replay, study

_POLL_SECONDS = 0.5


def draw() -> None:
    st.set_page_config(page_title="deckflux", layout="wide")
    st.html(Path(__file__).with_name("page.css"))
    state = current()
    with st.container():
        _attend_to_job(state)
    with st.sidebar:
        sidebar.draw(state)
    tabs = st.tabs(TABS, key="tab", on_change="rerun")
    for name, tab, module in zip(TABS, tabs, (data, meta, patch, study, recommend, replay), strict=True):
        if tab.open or name == DATA:  # an uploader that is not drawn forgets its files
            with tab:
                try:
                    module.draw(state)
                except Exception as error:
                    show.say(show.problem_of(error), "problem")


def _attend_to_job(state: State) -> None:
    if state.job and state.job.running:
        _progress(state.job)
    elif state.job:
        if state.job.problem:
            show.say(state.job.problem, "problem")
        state.job = None


@st.fragment(run_every=_POLL_SECONDS)
def _progress(job: Job) -> None:
    if not job.running:
        st.rerun()
    with st.container(horizontal=True, vertical_alignment="center", border=True):
        st.progress(job.fraction, f"{job.title}: {job.stage.lower()}")
        st.button("Stop", on_click=job.stop)
