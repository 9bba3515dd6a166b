"""The tabs that start a long study and show its report: Full study, Recommend, Forecast, Review and Synthetic."""

from collections.abc import Sequence
from functools import partial

import streamlit as st

from deckflux.app import results, show
from deckflux.app.model import edits
from deckflux.app.model.forms import Choices, behaviour_keys, goals_in_force, limit_keywords, lockable, usable_levers
from deckflux.app.model.reading import SCENARIO_FILE
from deckflux.app.model.scenarios import zipped
from deckflux.app.model.work import SavedResult
from deckflux.app.widgets import CALENDAR, PATCH, View, bound, button, go_to
from deckflux.app.wording import FIELDS, GOAL_LABELS, ROLES, periods_format
from deckflux.core.words import listed
from deckflux.reports.numbers import percent
from deckflux.studies.backtest.scores import FEWEST_PERIODS

_LEVERS = {
    "cost": "Card costs",
    "power": "Card stats",
    "ban": "Bans of cards",
    "strength": "Whole decks",
    "setting": "Your engine's settings",
}
_GOAL_EXAMPLES = {"max_share": "15", "win_rate_band": "4", "class_parity": "2", "effective_decks": "10"}
_MOST_CHANGES, _MOST_STEPS = 6, 5
_LONGEST_HORIZON = 26


def draw_study(view: View) -> None:
    can_run = bool(view.data.candidates) or view.loaded.choices.setup.launch
    if not can_run:
        show.say("There is no patch to study yet.")
    elif not results.shown(view, "study"):
        show.say(
            "Thousands of simulated players play their matches and choose their decks, with and without each patch. "
            "Other plausible assumptions are then tried, to see how sure the answer is."
        )
    with st.container(horizontal=True):
        if can_run:
            results.start_button(view, "study")
        else:
            button("Build a patch", "to the patches", partial(go_to, PATCH), type="primary")
        results.download(view, "study")
        if can_run:
            scenario = view.loaded.scenario
            about = "The patches as they are now, to pass on. It opens on the Data tab, and on the command line."
            content = partial(zipped, scenario, view.loaded.bundle)
            show.download("Scenario with its data", content, "deckflux-scenario.zip", about)
            show.download("Scenario file alone", scenario.to_toml(), SCENARIO_FILE, "For the data from an earlier zip.")
    results.explain_baseline(view)
    results.outcome(view, "study")


def draw_recommend(view: View) -> None:
    found = results.shown(view, "recommendation")
    left, right = st.columns(2, gap="large")
    with left:
        st.subheader("The goal")
        _goals(view)
    with right:
        st.subheader("The limits")
        _limits(view, view.loaded.choices)
        _roles(view, found.undecided if found else ())
        results.mention_shared_patch(view, "The patch that is found comes")
    with results.buttons(view, "recommendation"):
        if found and found.changes:
            _adopt_button(view, found)
    results.explain_baseline(view)
    results.outcome(view, "recommendation")


def _goals(view: View) -> None:
    choices = view.loaded.choices
    start, shown = choices.setup.start, goals_in_force(view.data.forms.goals, choices)
    top = f"{start.archetypes[choices.shares.argmax()]}, at {percent(choices.shares.max())}"
    for key, label in GOAL_LABELS.items():
        keywords = view.field("goals", key, getattr(shown, key))
        st.text_input(label, placeholder=f"No limit; e.g. {_GOAL_EXAMPLES[key]}", **keywords)
    decks = {"": "No deck"} | {deck: deck for deck in choices.decks}
    view.pick(FIELDS["target_matchups"], decks, "goals", "deck", shown.deck)
    if shown.deck:
        opponents = [deck for deck in choices.decks if deck != shown.deck]
        view.numbers_by_deck("Its win rates against", opponents, "goals", "matchups", shown.matchups, "%")
        st.text_input(FIELDS["matchup_tolerance"], **view.field("goals", "matchup_tolerance"))
    show.small_print(f"All that are filled in must hold. Without a patch, the top deck is {top}.")


def _limits(view: View, choices: Choices) -> None:
    limits = limit_keywords(view.data, choices)
    view.pick_some(
        FIELDS["levers"], usable_levers(choices), "limits", "levers", limits["levers"], format_func=_LEVERS.get
    )
    view.pick_some(FIELDS["lock"], lockable(choices), "limits", "lock", limits["lock"], "Nothing")
    view.pick(FIELDS["max_changes"], range(1, _MOST_CHANGES + 1), "limits", "max_changes", limits["max_changes"])
    steps = {0: "As in real patches"} | {step: str(step) for step in range(1, _MOST_STEPS + 1)}
    about = "A step is one mana, one stat point, or one point of a deck's win rate."
    view.pick(FIELDS["max_step"], steps, "limits", "max_step", limits["max_step"] or 0, help=about)
    st.checkbox(FIELDS["nerfs_only"], **view.field("limits", "nerfs_only"))


def _roles(view: View, undecided: Sequence[str]) -> None:
    """The cards that the last search could not tell apart come first."""

    def store(role: str, cards: list[str]) -> None:
        view.workspace.fill(view.data.id, "limits", roles=view.data.forms.limits.roles | {role: cards})

    choices = view.loaded.choices
    if not choices.cards or choices.settings:
        return
    roles = limit_keywords(view.data, choices).get("roles", {})
    cards = sorted(choices.bannable, key=lambda card: card not in undecided)
    with st.expander(FIELDS["roles"], expanded=bool(roles or undecided)):
        if unknown := [card for card in undecided if card not in roles]:
            show.say(f"The search needs the role of {listed(unknown, 6, word='or')}.", "warning")
        for role in filter(None, ROLES):
            free = [card for card in cards if roles.get(card, role) == role]
            stated = bound(view.key("role", role), [card for card in free if card in roles], partial(store, role))
            st.multiselect(ROLES[role], free, placeholder="Pick cards", select_all=False, **stated)


def _adopt_button(view: View, found: SavedResult) -> None:
    def adopt() -> None:
        view.workspace.adopt(found)
        go_to(PATCH)

    same = edits.duplicate_of(view.data, found.changes)
    label = f"It is your patch {same.letter}" if same else "Add it to my patches"
    disabled = bool(same) or not view.loaded.is_current(found)
    button(label, f"adopt {found.id}", adopt, "recommendation", disabled=disabled)


def _has_periods(view: View, fewest: int) -> bool:
    """Whether the data is long enough. If not, the page says so."""
    if (periods := len(view.loaded.series.periods)) < fewest:
        show.say(f"This needs data of {fewest} periods or more, and yours has {periods}.", "warning")
    return periods >= fewest


def draw_forecast(view: View) -> None:
    show.say(
        "What will be played next, and which deck does best against it? A forecast starts where the data ends. It "
        "knows the calendar's announced changes, but not your patches."
    )
    if not _has_periods(view, FEWEST_PERIODS):
        return
    unit = periods_format(view.loaded.series.period_days, view.data.forms.asked.horizon)
    st.slider(FIELDS["horizon"], 1, _LONGEST_HORIZON, format=unit, width=400, **view.field("asked", "horizon"))
    results.buttons(view, "forecast")
    results.outcome(view, "forecast")


def draw_review(view: View) -> None:
    def follow_up(review: SavedResult) -> None:
        view.workspace.open_follow_up(review)
        go_to(PATCH)

    show.say("Did a shipped patch do what it was meant to? This takes data from before and after it.")
    if not _has_periods(view, 2):
        return
    if not (events := view.loaded.reviewable()):
        show.say("The calendar is empty, so there is no patch to review.", "warning")
        button("Add it to the calendar", "to the calendar", partial(go_to, CALENDAR), type="primary")
        return
    asked = view.data.forms.asked
    event = asked.event if asked.event in events else ""
    view.pick(FIELDS["event"], {"": "The last balance patch"} | events, "asked", "event", event)
    _prediction(view)
    st.checkbox("Judge it by goals", help="They are those of the Recommend tab.", **view.field("asked", "with_goals"))
    if asked.with_goals:
        with st.container(width=400):
            _goals(view)
    with results.buttons(view, "review"):
        if saved := results.shown(view, "review"):
            about = "Opens the meta since the patch as a data set of its own."
            button("Try a follow-up patch", "follow up", partial(follow_up, saved), "review", help=about)
    results.outcome(view, "review")


def _prediction(view: View) -> None:
    work, prediction, candidate = view.workspace.work, view.loaded.prediction(), view.data.forms.asked.candidate
    studies = {"": "None"}
    for data in work.data_sets:
        names = results.run_names(work.results_of(data.id, "study"))
        studies |= {run: f"{data.name} · {name}" for run, name in names.items()}
    chosen = prediction.id if prediction else ""
    about = "A full study that started before the patch. The review says how well it foresaw what happened."
    view.pick(FIELDS["prediction"], studies, "asked", "prediction", chosen, help=about)
    if prediction and len(prediction.candidates) > 1:
        names = {"": "Tell from the calendar"} | {name: name for name in prediction.candidates}
        view.pick(FIELDS["candidate"], names, "asked", "candidate", candidate if candidate in names else "")


def draw_synthetic(view: View) -> None:
    st.subheader("Synthetic against observed")
    players = "those that you set in the sidebar" if behaviour_keys(view.data) else "fitted to those two thirds"
    show.say(
        "Do simulated players make a meta like yours? They take over after the first two thirds of your data, told "
        f"only the calendar, and their metas are held against the last third. The players are {players}."
    )
    results.buttons(view, "synthetic")
    results.outcome(view, "synthetic")


TABS = draw_study, draw_recommend, draw_forecast, draw_review, draw_synthetic
