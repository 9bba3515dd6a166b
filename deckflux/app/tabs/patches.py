"""The Patches tab: build candidate patches, and see their expected effect at once."""

from functools import partial

import pandas as pd
import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from deckflux.app import results, show
from deckflux.app.model import edits
from deckflux.app.model.forms import Choices, cleared, draft_of, rules_in_words
from deckflux.app.model.work import Change, ProposedPatch
from deckflux.app.tabs import change_form
from deckflux.app.widgets import View, bound, button, show_outcome
from deckflux.app.wording import error_text
from deckflux.core.errors import InputError
from deckflux.core.words import counted, listed
from deckflux.reports.numbers import percent
from deckflux.sim.events import Buff, Event, Expansion, Nerf, RulesChange
from deckflux.studies.whatif import WhatIf
from deckflux.studies.whatif.wording import DECISION_MEANING, FORMATS, period_in_words, share_with_interval, time_span

_FORM = "change form"
_BEYOND_THE_FORM = "The form cannot hold this change. Remove it, or if it is from a scenario file, edit it there."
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
    "candidate": "Patch",
    "card_change": "Change",
    "archetype": "Deck",
    "copies": "Copies",
    "win_rate_change": "Win rate, points",
}
_MOST_DECKS = 6


def draw(view: View) -> None:
    choices = view.loaded.choices
    left, right = st.container(key="patch-columns").columns([2, 3], gap="medium")
    building = left.container(key="building")
    with building.container():
        editing = view.data.forms.draft.editing
        edited = next((patch for patch in view.data.patches for each in patch.changes if each.id == editing), None)
        st.subheader("Edit the change" if edited else "Pick a change")
        change_form.draw(view, choices)
        _form_buttons(view, edited)
        show_outcome(_FORM)
    with building.container():
        if view.data.patches:
            st.subheader("Your patches")
        for patch in view.data.patches:
            _patch(view, patch, choices)
    with right:
        st.subheader("Expected effect")
        if view.data.candidates:
            _expected_effect(view)
        elif choices.setup.launch:
            _launch(view)
        else:
            show.small_print("Pick a change and press “Try it”. Its effect on the meta appears here.")


def _form_buttons(view: View, edited: ProposedPatch | None) -> None:
    add = partial(view.workspace.add_drafted, view.data.id)
    with st.container(horizontal=True):
        if edited:
            button("Save the change", view.key("save"), partial(add, edited.id), _FORM, type="primary")
            button("Cancel", view.key("cancel"), partial(view.show_form, "draft", cleared(view.data.forms.draft)))
            return
        button("Try as a new patch" if view.data.patches else "Try it", view.key("try"), add, _FORM, type="primary")
        for patch in view.data.patches:
            button(f"Add to {patch.letter}", view.key("add to", patch.id), partial(add, patch.id), _FORM)


def _patch(view: View, patch: ProposedPatch, choices: Choices) -> None:
    def rename(name: str) -> None:
        view.edit(f"rename {patch.heading}", edits.with_patch_name, patch.id, name)

    def aim(decks: list[str]) -> None:
        view.edit(f"aim {patch.heading}", edits.with_patch_fields, patch.id, focus=decks)

    def share(is_shared: bool) -> None:
        label = f"ship {patch.heading} {'anyway' if is_shared else 'only if chosen'}"
        view.edit(label, lambda data: data.replace(shared=patch.id if is_shared else ""))

    key, is_shared = view.key("patch", patch.id), view.data.shared == patch.id
    with st.container(border=True, gap="xsmall", key=key):
        with st.container(horizontal=True, vertical_alignment="center", wrap=False):
            st.markdown(f"**{patch.letter}**", width="content")
            name = bound(f"{key} name", patch.name, rename, key)
            st.text_input(f"Name of {patch.letter}", placeholder="Name it", label_visibility="collapsed", **name)
            remove = partial(view.edit, f"remove {patch.heading}", edits.without_patch, patch.id)
            button("Remove patch", f"{key} remove", remove, type="tertiary")
        show_outcome(key)
        for change in patch.changes:
            _change(view, patch, change, choices)
        if same := edits.duplicate_of(view.data, patch.changes, patch.id):
            show.say(f"This is the same as {same.heading}.", "warning")
        if not patch.changes:
            show.small_print(f"Empty, so it is left out. “Add to {patch.letter}” fills it.")
        elif patch in view.data.candidates:
            st.multiselect(
                f"Decks that {patch.letter} aims at",
                list(dict.fromkeys([*choices.decks, *patch.focus])),
                placeholder="Aims at: the decks that it hits most",
                label_visibility="collapsed",
                select_all=False,
                **bound(f"{key} focus", list(patch.focus), aim),
            )
        if is_shared or not view.data.patch(view.data.shared):
            about = "The other patches, and a recommendation, then come on top of this one. “No patch” is without it."
            st.checkbox("It ships anyway", help=about, **bound(f"{key} shared", is_shared, share))


def _change(view: View, patch: ProposedPatch, change: Change, choices: Choices) -> None:
    event, key = change.event, view.key("change", patch.id, change.id)
    words = ": ".join(dict.fromkeys(filter(None, (event.label, _described(event, choices)))))
    words += f", as {role}" if isinstance(role := change.keys.get("role"), str) else ""
    words += f", taken up by {listed(event.adopters, 3)}" if isinstance(event, Buff) and event.adopters else ""
    with st.container(horizontal=True, vertical_alignment="center", wrap=False):
        show.say(f"{words} · {period_in_words(choices.setup, event.period)}" if event.period > 1 else words)
        if draft := draft_of(change, choices):
            edit = partial(view.show_form, "draft", draft)
            button("Edit", f"{key} edit", edit, type="tertiary")
        else:
            st.button("Edit", f"{key} edit", help=_BEYOND_THE_FORM, type="tertiary", disabled=True)
        remove = partial(view.edit, f"remove {event.title}", edits.without_change, patch.id, change.id)
        button("Remove", f"{key} remove", remove, type="tertiary")


def _described(event: Event, choices: Choices) -> str:
    """The event in words, with the details that its title in a report leaves out."""
    if isinstance(event, Nerf | Buff) and event.card in choices.cards:
        card = choices.cards[event.card].card
        words = event.describe(card.cost if card.has_cost else None)
        return f"{words}, playtested in {counted(len(event.playtest), 'deck')}" if event.playtest else words
    if isinstance(event, Expansion) and event.stated_decks:
        return f"{event.describe()}: {listed([deck.name for deck in event.stated_decks])}"
    return rules_in_words(event.rules) if isinstance(event, RulesChange) else event.describe()


def _launch(view: View) -> None:
    result = view.loaded.preview()
    show.answer(result, view.loaded.bundle.without_folder)
    effects = result.effects.sort_values("share", ascending=False)
    rows = {"Deck": effects["archetype"], "Share of play": effects.apply(share_with_interval, axis=1)}
    show.whole_table(pd.DataFrame(rows | {"Win rate": effects["win_rate"].map(percent)}))
    show.small_print("This is without a patch. Brackets hold 80% intervals, as nobody knows yet what players like.")


def _expected_effect(view: View) -> None:
    bar = st.empty()
    try:
        # Drawing the bar is also what lets a click on the page cut a long preview short.
        result = view.loaded.preview(lambda _, done, total: _draw_bar(bar, done / max(total, 1)))
    except InputError as error:
        bar.empty()
        _blame(view, error)
        return
    bar.empty()
    names = {patch.title: patch.heading for patch in view.data.candidates}
    show.answer(result, view.loaded.bundle.without_folder)
    results.explain_baseline(view)
    with st.container():
        if view.data.patch(view.data.shared) not in view.data.candidates:
            joint = "and" if result.setup.scenario.events_in_baseline else "but not"
            results.mention_shared_patch(view, f"Each patch, {joint} “No patch”, comes")
    decision = result.decision_cells().drop(index="Changes")  # which stand beside this, under "Your patches"
    show.whole_table(decision.rename(columns=names).rename_axis(f"After {time_span(result.setup)}").reset_index())
    show.small_print(DECISION_MEANING)
    with st.container(horizontal=True, vertical_alignment="center", wrap=False):
        results.start_button(view, "study", "from the patches")
        show.small_print("This preview plays no matches and tries fewer assumptions than the full study.")
    _movers(view, result)
    if len(result.card_changes):
        with st.expander("What each card change does to the decks that hold it"):
            show.table(
                result.card_changes.assign(candidate=result.card_changes["candidate"].map(names)),
                _CARD_HEADERS,
                FORMATS,
            )
            show.small_print("The model scores cost and stats. It does not read a card's text.")
    if (every := st.expander("Every deck, in numbers", key="every deck", on_change="rerun")).open:
        with every:
            show.table(result.effects.assign(candidate=result.effects["candidate"].map(names)), _DECK_HEADERS, FORMATS)


def _blame(view: View, error: InputError) -> None:
    """Name the patches that the model refuses. If it refuses the shared one, that alone is at fault."""
    errors = {patch.id: view.loaded.error_in(patch) for patch in view.data.patches if patch.changes}
    shared_is_refused = bool(errors.get(view.data.shared))
    for patch in view.data.patches:
        if (cause := errors.get(patch.id)) and (patch.id == view.data.shared or not shared_is_refused):
            show.say(f"{patch.heading} does not fit this data, so edit or remove it: {error_text(cause)}", "problem")
    if not any(errors.values()):
        show.error(error)


def _draw_bar(place: DeltaGenerator, fraction: float) -> None:
    place.progress(min(fraction, 1.0), "Working out the effect")


def _movers(view: View, result: WhatIf) -> None:
    effects = result.effects
    shown = effects.loc[effects["change"].abs().groupby(effects["candidate"]).rank("first", False) <= _MOST_DECKS]
    reach = min(shown["low"].min(), -0.005), max(shown["high"].max(), 0.005)
    for patch in view.data.candidates:
        movers, decks = shown[shown["candidate"] == patch.title], (effects["candidate"] == patch.title).sum()
        with st.container(gap="xsmall"):
            show.say(patch.title, "name")
            show.effect_bars(movers, reach)
            part = f"The {len(movers)} of {decks} decks that move most. " if len(movers) < decks else ""
            show.small_print(f"{part}Shares of play; brackets and lines are 80% intervals.")
