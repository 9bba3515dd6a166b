"""After a patch has shipped: whether it worked, and where the meta will settle."""

import streamlit as st

from deckflux.app import results, show
from deckflux.app.model.work import Finished
from deckflux.app.state import PATCH, View, button, go_to
from deckflux.app.tabs import calendar, recommend


def draw(view: View) -> None:
    show.say("Did a shipped patch do what it was meant to? This takes data from before and after it.")
    if len(view.bench.series.periods) < 2:
        show.say("This needs data of two periods or more, and yours has one.", "warning")
        return
    calendar.draw(view)
    if not (events := view.bench.reviewable()):
        show.say("Add the patch to the calendar, or add an events.csv to the data's files.", "warning")
        return
    asked = view.data.forms.asked
    event = asked.event if asked.event in events else ""
    view.pick("Patch to review", {"": "The last balance patch"} | events, "asked", "event", event)
    _prediction(view)
    st.checkbox("Judge it by goals", help="They are those of the Recommend tab.", **view.field("asked", "with_goals"))
    if asked.with_goals:
        with st.container(width=400):
            recommend.goals(view)
    with results.buttons(view, "review"):
        if finished := results.latest(view, "review"):
            about = "Opens the meta since the patch as a data set of its own."
            button("Try a follow-up patch", "follow up", lambda: _follow_up(view, finished), "review", help=about)
    results.outcome(view, "review")


def _prediction(view: View) -> None:
    work, prediction, candidate = view.workspace.work, view.bench.prediction(), view.data.forms.asked.candidate
    studies = {data.id: f"The full study on {data.name}" for data in work.data_sets if work.result(data.id, "study")}
    chosen = prediction.data_set if prediction else ""
    about = "A full study that started before the patch. The review says how well it foresaw what happened."
    view.pick("What-if to check", {"": "None"} | studies, "asked", "prediction", chosen, help=about)
    if prediction and len(prediction.candidates) > 1:
        names = {"": "Tell from the calendar"} | {name: name for name in prediction.candidates}
        view.pick("Patch that shipped", names, "asked", "candidate", candidate if candidate in names else "")


def _follow_up(view: View, review: Finished) -> None:
    view.workspace.open_follow_up(review)
    go_to(PATCH)
