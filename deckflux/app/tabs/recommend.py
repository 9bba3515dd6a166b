"""Ask for the smallest patch that meets a goal, and adopt it as a candidate."""

import streamlit as st

from deckflux.app import results, show
from deckflux.app.model.choices import Choices
from deckflux.app.model.edits import twin_of
from deckflux.app.model.questions import GOAL_LABELS, limit_keywords, shown_goals, usable_levers
from deckflux.app.model.work import Finished
from deckflux.app.state import PATCH, View, button, go_to
from deckflux.app.tabs import effect
from deckflux.reports.numbers import percent

_LEVERS = {"cost": "Card costs", "power": "Card stats", "ban": "Bans of cards", "strength": "Whole decks"}
_EXAMPLES = {"max_share": "15", "win_rate_band": "4", "class_parity": "2", "effective_decks": "10"}
_MOST_CHANGES, _MOST_STEPS = 6, 5


def draw(view: View) -> None:
    choices = view.bench.choices
    left, right = st.columns(2, gap="large")
    with left:
        st.subheader("The goal")
        goals(view)
    with right:
        st.subheader("The limits")
        _limits(view, choices)
        effect.tell_of_shared(view, "The patch that is found comes")
    found = results.latest(view, "recommendation")
    with results.buttons(view, "recommendation"):
        if found and found.changes:
            _adopt_button(view, found)
    effect.explain_drift(view)
    results.outcome(view, "recommendation")


def goals(view: View) -> None:
    choices = view.bench.choices
    start, shown = choices.setup.start, shown_goals(view.data.forms.goals, choices)
    top = f"{start.archetypes[start.shares.argmax()]}, at {percent(start.shares.max())}"
    for key, label in GOAL_LABELS.items():
        keywords = view.field("goals", key, getattr(shown, key))
        st.text_input(label, placeholder=f"No limit; e.g. {_EXAMPLES[key]}", **keywords)
    decks = {"": "No deck"} | {deck: deck for deck in choices.decks}
    view.pick("Target matchups for", decks, "goals", "deck", shown.deck)
    if shown.deck:
        opponents = [deck for deck in choices.decks if deck != shown.deck]
        view.numbers_by_deck("Its win rates against", opponents, "goals", "matchups", shown.matchups, "%")
        st.text_input("Within, points", **view.field("goals", "matchup_tolerance"))
    show.say(f"All that are filled in must hold. The top deck at the start is {top}.", "note")


def _limits(view: View, choices: Choices) -> None:
    limits = limit_keywords(view.data, choices)
    levers = view.field("limits", "levers", limits["levers"])
    st.multiselect("What may change", usable_levers(choices), format_func=_LEVERS.__getitem__, **levers)
    names, lock = list(dict.fromkeys([*choices.decks, *choices.bannable])), view.field("limits", "lock", limits["lock"])
    st.multiselect("Leave alone", names, placeholder="Cards or decks", select_all=False, **lock)
    view.pick("Changes at most", range(1, _MOST_CHANGES + 1), "limits", "max_changes", limits["max_changes"])
    steps = {0: "As in real patches"} | {step: str(step) for step in range(1, _MOST_STEPS + 1)}
    about = "A step is one mana, one stat point, or one point of a deck's win rate."
    view.pick("Largest step", steps, "limits", "max_step", limits["max_step"] or 0, help=about)
    st.checkbox("Nerfs only", **view.field("limits", "nerfs_only"))


def _adopt_button(view: View, found: Finished) -> None:
    def adopt() -> None:
        view.workspace.adopt(found)
        go_to(PATCH)

    twin = twin_of(view.data, found.changes)
    label = f"It is your patch {twin.letter}" if twin else "Add it to my patches"
    button(label, f"adopt {found.id}", adopt, "recommendation", disabled=bool(twin) or not view.bench.is_current(found))
