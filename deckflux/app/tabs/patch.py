"""Build candidate patches, and see their expected effect at once."""

from functools import partial

import streamlit as st

from deckflux.app import show
from deckflux.app.model import edits
from deckflux.app.model.choices import Choices
from deckflux.app.model.drafts import draft_of, rules_in_words
from deckflux.app.model.work import Change, Patch
from deckflux.app.state import View, bound, button, show_problem
from deckflux.app.tabs import changes, effect
from deckflux.core.errors import InputError
from deckflux.core.words import counted, with_and
from deckflux.sim.events import Buff, Event, Expansion, Nerf, RulesChange
from deckflux.studies.whatif.timing import period_in_words

_FORM = "change form"
_BEYOND_THE_FORM = "The form cannot hold this change. Remove it, or if it is from a scenario file, edit it there."


def draw(view: View) -> None:
    choices = view.bench.choices
    left, right = st.container(key="patch-columns").columns([2, 3], gap="medium")
    building = left.container(key="building")
    with building.container():
        editing = view.data.forms.draft.editing
        edited = next((patch for patch in view.data.patches for own in patch.changes if own.id == editing), None)
        st.subheader("Edit the change" if edited else "Pick a change")
        changes.draw(view, choices)
        _form_buttons(view, edited)
        show_problem(_FORM)
    with building.container():
        if view.data.patches:
            st.subheader("Your patches")
        for patch in view.data.patches:
            _patch(view, patch, choices)
    with right:
        st.subheader("Expected effect")
        if view.data.candidates:
            effect.draw(view)
        else:
            show.say("Pick a change and press “Try it”. Its effect on the meta appears here.", "note")


def _form_buttons(view: View, edited: Patch | None) -> None:
    def add(patch_id: str | None = None) -> None:
        before = view.workspace.work.steps
        view.workspace.add_drafted(view.data.id, patch_id)
        if view.workspace.work.steps == before and not edited:
            raise InputError("this change is there already")

    with st.container(horizontal=True):
        if edited:
            button("Save the change", view.key("save"), partial(add, edited.id), _FORM, type="primary")
            button("Cancel", view.key("cancel"), partial(view.filler("draft", "editing"), ""))
            return
        button("Try as a new patch" if view.data.patches else "Try it", view.key("try"), add, _FORM, type="primary")
        for patch in view.data.patches:
            button(f"Add to {patch.letter}", view.key("add to", patch.id), partial(add, patch.id), _FORM)


def _patch(view: View, patch: Patch, choices: Choices) -> None:
    def rename(name: str) -> None:
        view.edit(f"rename {patch.heading}", edits.with_patch_name, patch.id, name)

    def aim(decks: list[str]) -> None:
        view.edit(f"aim {patch.heading}", edits.with_patch_fields, patch.id, focus=decks)

    def share(is_shared: bool) -> None:
        label = f"ship {patch.heading} {'anyway' if is_shared else 'only if chosen'}"
        view.edit(label, lambda data: data.but(shared=patch.id if is_shared else ""))

    key, is_shared = view.key("patch", patch.id), view.data.shared == patch.id
    with st.container(border=True, gap="xsmall", key=key):
        with st.container(horizontal=True, vertical_alignment="center", wrap=False):
            st.markdown(f"**{patch.letter}**", width="content")
            name = bound(f"{key} name", patch.name, rename, key)
            st.text_input(f"Name of {patch.letter}", placeholder="Name it", label_visibility="collapsed", **name)
            remove = partial(view.edit, f"remove {patch.heading}", edits.without_patch, patch.id)
            button("Remove patch", f"{key} remove", remove, type="tertiary")
        show_problem(key)
        for change in patch.changes:
            _change(view, patch, change, choices)
        if not patch.changes:
            show.say(f"Empty, so it is left out. “Add to {patch.letter}” fills it.", "note")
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


def _change(view: View, patch: Patch, change: Change, choices: Choices) -> None:
    event, key = change.event, view.key("change", patch.id, change.id)
    words = ": ".join(dict.fromkeys(filter(None, (event.label, _described(event, choices)))))
    with st.container(horizontal=True, vertical_alignment="center", wrap=False):
        show.say(f"{words} · {period_in_words(choices.setup, event.period)}" if event.period > 1 else words)
        if draft := draft_of(change, choices):
            edit = partial(view.workspace.fill, view.data.id, "draft", **dict(draft))
            button("Edit", f"{key} edit", edit, type="tertiary")
        else:
            st.button("Edit", f"{key} edit", help=_BEYOND_THE_FORM, type="tertiary", disabled=True)
        remove = partial(view.edit, f"remove {event.title}", edits.without_change, patch.id, change.id)
        button("Remove", f"{key} remove", remove, type="tertiary")


def _described(event: Event, choices: Choices) -> str:
    """With what its name in a report leaves out."""
    if isinstance(event, Nerf | Buff) and event.card in choices.cards:
        card = choices.cards[event.card].card
        words = event.describe(card.cost if card.has_cost else None)
        return f"{words}, playtested in {counted(len(event.playtest), 'deck')}" if event.playtest else words
    if isinstance(event, Expansion) and event.stated_decks:
        return f"{event.describe()}: {with_and([deck.name for deck in event.stated_decks])}"
    return rules_in_words(event.rules) if isinstance(event, RulesChange) else event.describe()
