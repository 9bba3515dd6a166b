"""Build candidate patches, and see their expected effect at once."""

from dataclasses import replace

import streamlit as st

from deckflux.app import show
from deckflux.app.figures import changes_figure
from deckflux.app.state import State, Workspace
from deckflux.app.tabs import study
from deckflux.app.tabs.changes import ask_for_change
from deckflux.app.work import MOST_CANDIDATES, Change, Work, letter
from deckflux.core.errors import InputError
from deckflux.reports.numbers import percent, points
from deckflux.sim.scenario.setup import Setup
from deckflux.studies.whatif import WhatIf
from deckflux.studies.whatif.wording import FORMATS

_CANDIDATE_HEADERS = {
    "candidate": "Patch",
    "share": "Share",
    "win_rate": "Win rate",
    "other_decks_hit": "Other decks hit",
    "effective_decks": "Variety",
}
_DECK_HEADERS = {
    "candidate": "Patch",
    "archetype": "Deck",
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


def draw(state: State) -> None:
    workspace = state.workspace
    left, right = st.columns([2, 3], gap="large")
    with left:
        st.subheader("Pick a change")
        _add_buttons(workspace, ask_for_change(unpatched_setup(workspace)))
        _patches(workspace)
    with right:
        st.subheader("Expected effect")
        if workspace.work.patches:
            _effect(state)
        else:
            show.say("Pick a card or a deck and press “Try it”. Its effect on the meta appears here.", "note")


def unpatched_setup(workspace: Workspace) -> Setup:
    work = workspace.work
    setup: Setup = workspace.kept("setup", (work.data, work.start, work.aliases), replace(work, patches=()).setup)
    return setup


def _add_buttons(workspace: Workspace, change: Change | None) -> None:
    # A press is read before the buttons are drawn, because it changes which buttons there are.
    keys = [*(f"add to {number}" for number in range(len(workspace.work.patches))), "try"]
    pressed = [number for number, key in enumerate(keys) if st.session_state.get(key)]
    if change is not None and pressed:
        _add(workspace, workspace.work.with_change(pressed[0], change))
    patches = workspace.work.patches
    with st.container(horizontal=True):
        no_room = change is None or (change,) in patches or len(patches) >= MOST_CANDIDATES
        st.button("Try as a new patch" if patches else "Try it", "try", type="primary", disabled=no_room)
        for number, patch in enumerate(patches):
            st.button(f"Add to {letter(number)}", f"add to {number}", disabled=change is None or change in patch)


def _add(workspace: Workspace, work: Work) -> None:
    """Keep the new work only if the model accepts it: a ban of everything is refused, for one."""
    try:
        _preview(workspace, work)
    except InputError as error:
        show.say(f"Not added: {error}", "problem")
    else:
        workspace.work = work


def _patches(workspace: Workspace) -> None:
    def remove(number: int, change: Change) -> None:
        workspace.work = workspace.work.without_change(number, change)

    for number, patch in enumerate(workspace.work.patches):
        with st.container(border=True, gap=None):
            st.markdown(f"**Patch {letter(number)}**")
            for place, change in enumerate(patch):
                with st.container(horizontal=True, vertical_alignment="center"):
                    show.say(change.describe())
                    st.button(
                        "Remove",
                        key=f"remove {number} {place}",
                        type="tertiary",
                        on_click=remove,
                        args=(number, change),
                    )


def _preview(workspace: Workspace, work: Work) -> WhatIf:
    result: WhatIf = workspace.kept("preview", work, work.preview)
    return result


def _effect(state: State) -> None:
    workspace = state.workspace
    try:
        result = _preview(workspace, workspace.work)
    except InputError as error:
        show.say(f"A change does not fit this data, so remove it: {error}", "problem")
        return
    show.say(_headline(result), "answer")
    show.table(result.candidates, _CANDIDATE_HEADERS, FORMATS | {"effective_decks": "{:.1f}".format})
    show.say(f"Share and win rate are {result.focus}'s. Variety is counted in equally played decks.", "note")
    with st.container(horizontal=True, vertical_alignment="center"):
        study.run_button(state, key="run from patch")
        show.say("This is one best guess. The full study plays the matches, and says how sure it is.", "note")
    effects = result.effects.assign(candidate=result.effects["candidate"].str[0])  # by their letters
    show.figure(workspace.kept("preview figure", result, lambda: show.drawn(lambda: changes_figure(effects))))
    if len(result.card_changes):
        with st.expander("What each card change does to the decks that hold it"):
            show.table(result.card_changes.drop_duplicates(["card_change", "archetype"]), _CARD_HEADERS, FORMATS)
            show.say("The model scores cost and stats. It does not read a card's text.", "note")
    with st.expander("Every deck, in numbers"):
        show.table(effects, _DECK_HEADERS, FORMATS)
    show.warnings(result.warnings)


def _headline(result: WhatIf) -> str:
    """The study's own answer would quote an interval, and the preview has none."""
    rows = result.effects[result.effects["archetype"] == result.focus]
    row = rows.iloc[int(rows["change"].abs().argmax())]
    most = f"Patch {str(row['candidate'])[0]} does most. " if len(result.arms) > 1 else ""
    share, unpatched, change = row[["share", "baseline_share", "change"]].to_numpy(float)
    return (
        f"{most}After {result.setup.periods} periods, {result.focus} holds {percent(share)} of play instead of "
        f"{percent(unpatched)} ({points(change)} points)."
    )
