"""What the tabs share about studies: the start button, the progress bar, their reports, and what they rest on."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import NamedTuple

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from deckflux.app import show
from deckflux.app.model.studies import Attempt
from deckflux.app.model.work import SavedResult, Study
from deckflux.app.model.workspace import Workspace
from deckflux.app.widgets import FORECAST, RECOMMEND, REVIEW, STUDY, SYNTHETIC, View, button, go_to, show_outcome
from deckflux.core.words import listed
from deckflux.reports.numbers import percent
from deckflux.studies.whatif.wording import time_span

_POLL_SECONDS = 0.5
_LEAST_DRIFT = 0.01


class _Words(NamedTuple):
    tab: str
    name: str
    start: str
    file_name: str


_WORDS: dict[Study, _Words] = {
    "study": _Words(STUDY, "full study", "Run the full study", "report"),
    "recommendation": _Words(RECOMMEND, "search", "Find the smallest patch", "recommendation"),
    "forecast": _Words(FORECAST, "forecast", "Forecast", "forecast"),
    "review": _Words(REVIEW, "review", "Review the patch", "review"),
    "synthetic": _Words(SYNTHETIC, "comparison", "Compare", "comparison"),
}


@contextmanager
def study_progress(workspace: Workspace, tab: str) -> Iterator[None]:
    """Above the page, the progress of a running study. Its end is told once, unless its own tab is open."""
    attempt, place = workspace.runner.attempt, st.empty()
    if attempt and attempt.state == "running":
        st.session_state["watched"] = attempt
        with place.container(horizontal=True, vertical_alignment="center", border=True):
            _draw_bar(attempt, bar := st.empty())
            # Outside the fragment, whose clicks would wait for the page's run to end.
            st.button("Stop", f"stop {attempt.request.id}", on_click=workspace.runner.stop, args=(attempt.request.id,))
        yield
        _follow(attempt, bar)  # in no container, since Streamlit can begin the next run inside a fragment's
        return
    was_watched = st.session_state.pop("watched", None) is attempt
    if attempt and was_watched and (words := _WORDS[attempt.request.study]).tab != tab:
        ending = "was stopped" if attempt.state == "stopped" else f"has {attempt.state}: see the tab “{words.tab}”"
        with place:
            show.say(f"The {words.name} {ending}.", "warning" if attempt.problem else "answer")
    yield


@st.fragment(run_every=_POLL_SECONDS)
def _follow(attempt: Attempt, bar: DeltaGenerator) -> None:
    if attempt.state != "running":
        st.rerun()
    _draw_bar(attempt, bar)


def _draw_bar(attempt: Attempt, bar: DeltaGenerator) -> None:
    stage, fraction = attempt.progress
    bar.progress(fraction, f"{_WORDS[attempt.request.study].name.capitalize()}: {stage.lower()}")


def start_button(view: View, study: Study, key: str = "") -> None:
    def start() -> None:
        go_to(_WORDS[study].tab)
        view.workspace.start(view.data.id, study)

    is_busy = view.workspace.runner.busy
    button(_WORDS[study].start, f"start {study} {key}", start, study, type="primary", disabled=is_busy)


def shown(view: View, study: Study) -> SavedResult | None:
    """The result that was picked, or else the latest."""
    runs = view.workspace.work.results_of(view.data.id, study)
    return next((each for each in runs if each.id == view.data.forms.asked.shown), runs[-1] if runs else None)


def run_names(runs: Sequence[SavedResult]) -> dict[str, str]:
    """By id, the latest first."""
    words = [" · ".join(filter(None, (each.label, "; ".join(each.candidates)))) for each in runs]
    return {runs[place].id: f"Run {place + 1}: {words[place]}" for place in reversed(range(len(runs)))}


def buttons(view: View, study: Study) -> DeltaGenerator:
    """A row with the study's start and its report's download, to which more can be added."""
    with (row := st.container(horizontal=True, vertical_alignment="center")):
        start_button(view, study)
        download(view, study)
    return row


def download(view: View, study: Study) -> None:
    if saved := shown(view, study):
        folder, name = view.workspace.folder, f"deckflux-{_WORDS[study].file_name}"
        show.download("Report", lambda: folder.report_of(saved).encode(), f"{name}.html")
        show.download("Tables", lambda: folder.tables_of(saved), f"{name}-tables.zip", "Each one whole, as CSV.")


def outcome(view: View, study: Study) -> None:
    """What became of the latest attempt, the runs that are kept, and the report of one of them."""
    show_outcome(study)
    attempt, words, saved = view.workspace.runner.attempt, _WORDS[study], shown(view, study)
    with st.container():
        if attempt and (attempt.request.data.id, attempt.request.study) == (view.data.id, study):
            if attempt.state == "stopped":
                earlier = " The report is the earlier one." if saved else ""
                show.say(f"The {words.name} was stopped.{earlier}", "warning")
            elif attempt.problem and view.loaded.is_current(attempt.request):
                show.say(attempt.problem, "problem")
        if saved and not view.loaded.is_current(saved):
            show.say(
                f"Out of date: the data, a setting or the question has changed since this {words.name} ran.", "warning"
            )
    if saved:
        if len(runs := view.workspace.work.results_of(view.data.id, study)) > 1:
            view.pick("Every run is kept", run_names(runs), "asked", "shown", saved.id)
        show.report(view.workspace.folder.report_of(saved))


def explain_baseline(view: View) -> None:
    """Why "No patch" is not today's meta, where it is not, and what of the calendar it leaves out."""
    with st.container():
        later = view.loaded.later_rows
        if changes := [change.event.title for each in later for change in each.changes]:
            show.say(f"From the calendar, with and without your patches: {'; '.join(changes)}.", "warning")
        for reason in dict.fromkeys(each.reason for each in later if each.reason):
            rows = [f"{row.label or row.kind} ({row.when})" for row, _, its in later if its == reason]
            show.small_print(f"Left out from the calendar, as {reason}: {listed(rows, 4)}.")
        if (setup := view.loaded.choices.setup).launch or (drift := view.loaded.drift()) < _LEAST_DRIFT:
            return
        if setup.scenario.meta.heading:
            cause = "the meta is still moving after its last patch"
        else:
            cause = "the players of “How players behave” have no lasting tastes to hold the observed meta in place"
        show.say(
            f"Even without a patch, {percent(drift)} of play changes decks in {time_span(setup)}, because {cause}. "
            "Each patch is compared with that future, and not with today's shares.",
            "warning",
        )


def mention_shared_patch(view: View, what: str) -> None:
    if (shared := view.data.patch(view.data.shared)) and shared.changes:
        show.small_print(f"{what} on top of “{shared.title}”, which ships anyway.")
