"""The expected effect of the patches, side by side and deck by deck."""

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from deckflux.app import results, show
from deckflux.app.charts import effect_bars
from deckflux.app.state import View
from deckflux.core.errors import InputError
from deckflux.reports.numbers import percent
from deckflux.reports.page import table_html
from deckflux.studies.whatif import WhatIf
from deckflux.studies.whatif.decision import MEANING, decision_text
from deckflux.studies.whatif.timing import time_span
from deckflux.studies.whatif.wording import FORMATS

_DECK_HEADERS = {
    "candidate": "Patch",
    "archetype": "Deck",
    "start_share": "Now",
    "baseline_share": "Without",
    "share": "With",
    "change": "Change",
    "win_rate": "Win rate",
}
_CARD_HEADERS = {
    "card_change": "Change",
    "archetype": "Deck",
    "copies": "Copies",
    "win_rate_change": "Win rate, points",
}
_MOST_DECKS = 6
_LEAST_DRIFT = 0.01


def draw(view: View) -> None:
    bar = st.empty()
    try:
        # Drawing the bar is also what lets a click on the page cut a long preview short.
        result = view.bench.preview(lambda _, done, total: _draw_bar(bar, done / max(total, 1)))
    except InputError as error:
        bar.empty()
        faults = {patch.heading: view.bench.fault_in(patch) for patch in view.data.patches if patch.changes}
        if (shared := view.data.patch(view.data.shared)) and (fault := faults.get(shared.heading)):
            faults = {shared.heading: fault}  # which every other patch has too
        told = [f"{name} does not fit this data, so edit or remove it: {why}" for name, why in faults.items() if why]
        for problem in told or [str(error)]:
            show.say(problem, "problem")
        return
    bar.empty()
    names = {patch.title: patch.name or patch.letter for patch in view.data.candidates}
    with st.container():
        show.warnings(map(view.bench.bundle.plain, result.warnings))
    show.say(result.answer, "answer")
    explain_drift(view)
    with st.container():
        if view.data.patch(view.data.shared) not in view.data.candidates:
            joint = "and" if result.setup.scenario.events_in_baseline else "but not"
            tell_of_shared(view, f"Each patch, {joint} “No patch”, comes")
    decision = decision_text(result.decision, result.effects, result.aims, {}).drop(index="Changes")
    show.markup(
        table_html(decision.rename(columns=names).rename_axis(f"After {time_span(result.setup)}").reset_index())
    )
    show.say(MEANING, "note")
    with st.container(horizontal=True, vertical_alignment="center", wrap=False):
        results.start_button(view, "study", "from the patches")
        show.say("This preview plays no matches and tries fewer assumptions than the full study.", "note")
    _movers(view, result)
    if len(result.card_changes):
        with st.expander("What each card change does to the decks that hold it"):
            show.table(result.card_changes.drop_duplicates(["card_change", "archetype"]), _CARD_HEADERS, FORMATS)
            show.say("The model scores cost and stats. It does not read a card's text.", "note")
    if (every := st.expander("Every deck, in numbers", key="every deck", on_change="rerun")).open:
        with every:
            show.table(result.effects.assign(candidate=result.effects["candidate"].map(names)), _DECK_HEADERS, FORMATS)


def _draw_bar(place: DeltaGenerator, fraction: float) -> None:
    place.progress(min(fraction, 1.0), "Working out the effect")


def explain_drift(view: View) -> None:
    """Why "No patch" is not today's meta, where it is not."""
    with st.container():
        if (drift := view.bench.drift()) < _LEAST_DRIFT:
            return
        setup = view.bench.choices.setup
        if setup.scenario.meta.heading:
            cause = "the meta is still moving after its last patch"
        else:
            cause = "the players of “How players behave” have no lasting tastes to hold the observed meta in place"
        show.say(
            f"Even without a patch, {percent(drift)} of play changes decks in {time_span(setup)}, because {cause}. "
            "Each patch is compared with that future, and not with today's shares.",
            "warning",
        )


def tell_of_shared(view: View, what: str) -> None:
    if (shared := view.data.patch(view.data.shared)) and shared.changes:
        show.say(f"{what} on top of “{shared.title}”, which ships anyway.", "note")


def _movers(view: View, result: WhatIf) -> None:
    effects = result.effects
    shown = effects.loc[effects["change"].abs().groupby(effects["candidate"]).rank("first", False) <= _MOST_DECKS]
    reach = min(shown["low"].min(), -0.005), max(shown["high"].max(), 0.005)
    for patch in view.data.candidates:
        own, decks = shown[shown["candidate"] == patch.title], (effects["candidate"] == patch.title).sum()
        with st.container(gap="xsmall"):
            show.say(patch.title, "name")
            show.markup(effect_bars(own, reach))
            part = f"The {len(own)} of {decks} decks that move most. " if len(own) < decks else ""
            show.say(f"{part}Shares of play; brackets and lines are 80% intervals.", "note")
