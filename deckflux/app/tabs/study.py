"""The full study with agents, its report, and the scenario to take away."""

from functools import partial

import streamlit as st

from deckflux.app import results, show
from deckflux.app.model.reading import SCENARIO_FILE
from deckflux.app.model.scenarios import zipped
from deckflux.app.state import PATCH, View, button, go_to
from deckflux.app.tabs import effect


def draw(view: View) -> None:
    if not view.data.candidates:
        show.say("There is no patch to study yet.")
    elif not results.latest(view, "study"):
        show.say(
            "Thousands of simulated players play their matches and choose their decks, with and without each patch. "
            "Other plausible assumptions are then tried, to see how sure the answer is."
        )
    with st.container(horizontal=True):
        if view.data.candidates:
            results.start_button(view, "study")
        else:
            button("Build a patch", "to the patches", partial(go_to, PATCH), type="primary")
        results.download(view, "study")
        if view.data.candidates:
            scenario = view.bench.scenario
            about = "The patches as they are now, to pass on. It opens on the Data tab, and on the command line."
            content = partial(zipped, scenario, view.bench.bundle)
            show.download("Scenario with its data", content, "deckflux-scenario.zip", about)
            show.download("Scenario file alone", scenario.to_toml(), SCENARIO_FILE, "For the data from an earlier zip.")
    effect.explain_drift(view)
    results.outcome(view, "study")
