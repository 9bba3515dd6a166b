"""The Patches tab: build candidate patches, and see their expected effect at once."""

from functools import partial

import pandas as pd
import streamlit as st

from deckflux.app import results, show
from deckflux.app.model import edits
from deckflux.app.model.forms import (
    MOST_COPIES,
    MOST_NEW_DECKS,
    MOST_POINTS,
    MOST_STATS,
    RULES,
    Choices,
    as_text,
    cleared,
    draft_of,
    own_lists,
    rules_in_words,
    subset,
)
from deckflux.app.model.work import Change, Draft, ProposedPatch
from deckflux.app.widgets import View, bound, button, choose, show_outcome, uploader
from deckflux.app.wording import ROLES, error_text
from deckflux.core.errors import InputError
from deckflux.core.words import counted, listed
from deckflux.reports.numbers import percent
from deckflux.sim.events import Buff, Event, Expansion, Nerf, RulesChange
from deckflux.sim.rules import Rules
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
_CARD_ACTIONS = {"cost": "Its cost", "stats": "Its stats", "text": "What it does"}
_REACTIONS = {"adapt": "Rebuild, shrink or die", "stand-in": "Play on with a weaker card", "illegal": "Become illegal"}
_HOLDERS_NAMED = 7


def draw(view: View) -> None:
    choices = view.loaded.choices
    left, right = st.container(key="patch-columns").columns([2, 3], gap="medium")
    building = left.container(key="building")
    with building.container():
        editing = view.data.forms.draft.editing
        edited = next((patch for patch in view.data.patches for each in patch.changes if each.id == editing), None)
        st.subheader("Edit the change" if edited else "Pick a change")
        _change_form(view, choices)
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
    def draw_bar(_: str, done: int, total: int) -> None:
        bar.progress(min(done / max(total, 1), 1.0), "Working out the effect")

    bar = st.empty()
    try:
        # Drawing the bar is also what lets a click on the page cut a long preview short.
        result = view.loaded.preview(draw_bar)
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
            changes = result.card_changes
            show.table(changes.assign(candidate=changes["candidate"].map(names)), _CARD_HEADERS, FORMATS)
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


# The form that describes one change


def _change_form(view: View, choices: Choices) -> None:
    draft = choices.fitted(view.data.forms.draft)
    anew = cleared(draft).replace(editing=draft.editing, period=draft.period).model_dump(exclude={"subject"})
    store = view.setter("draft", "subject", **anew)
    subjects = {subject: _SUBJECTS[subject][0] for subject in choices.subjects()}
    choose("What happens", subjects, view.key("subject"), draft.subject, store)
    if not choices.cards:
        show.small_print("To change single cards, add deck lists on the Data tab.")
    _SUBJECTS[draft.subject][1](view, draft, choices)
    last = max(choices.setup.scenario.periods, view.data.last_period, draft.period)
    periods = {period: period_in_words(choices.setup, period) for period in range(1, last + 1)}
    view.pick("When", periods, "draft", "period", draft.period)


def _card_form(view: View, draft: Draft, choices: Choices) -> None:
    decks = {"": "Any deck"} | {deck: deck for deck in choices.decks if own_lists(choices.setup, deck)}
    view.pick("From the deck", decks, "draft", "cards_of", draft.cards_of)
    store = view.setter("draft", "card", cost=None, playtest={}, role="", adopters=())
    choose("Card", choices.cards_of(draft.cards_of), view.key("card"), draft.card, store)
    card, holders = choices.cards[draft.card]
    actions = choices.card_actions(card.name)
    price = f"Costs {card.cost}." if card.has_cost else f"No card data gives its cost; {card.cost} is assumed."
    show.small_print(price if "cost" in actions else "", f"Played in {listed(holders, _HOLDERS_NAMED)}.")
    view.pick("Change", subset(_CARD_ACTIONS, actions), "draft", "card_action", draft.card_action, horizontal=True)
    if draft.card_action == "cost":
        st.text_input("New cost", **view.field("draft", "cost", draft.cost, card=draft.card))
    elif draft.card_action == "stats":
        about = "−1 attack and −1 health is −2."
        st.slider("Stat points", -MOST_STATS, MOST_STATS, format="%+d", help=about, **view.field("draft", "stats"))
    else:
        view.pick(
            "By as much as a usual", {"nerf": "Nerf", "buff": "Buff"}, "draft", "text", draft.text, horizontal=True
        )
    _role(view, draft)
    cost = (draft.cost or "").strip()
    helps = {"cost": cost.isdecimal() and int(cost) < card.cost, "stats": draft.stats > 0, "text": draft.text == "buff"}
    if draft.adopters or helps[draft.card_action]:
        _adopters(view, draft, [deck for deck in choices.decks if deck not in holders or deck in draft.adopters])
    _playtest(view, draft, holders)


def _role(view: View, draft: Draft) -> None:
    about = "Lists do not show why a card is played, so your answer narrows the intervals."
    view.pick("Its role in the decks that play it", ROLES, "draft", "role", draft.role, help=about)


def _adopters(view: View, draft: Draft, decks: list[str]) -> None:
    view.pick_some("Decks that would take it up", decks, "draft", "adopters", draft.adopters, "Those that once ran it")


def _unban_form(view: View, draft: Draft, choices: Choices) -> None:
    cards = [*choices.banned, *draft.cards]
    view.pick_some("Cards", cards, "draft", "cards", draft.cards, "Pick or type a name", accept_new_options=True)
    _adopters(view, draft, choices.decks)
    _role(view, draft)


def _playtest(view: View, draft: Draft, holders: list[str]) -> None:
    if draft.playtest:  # nothing that counts is out of sight
        st.session_state[view.key("playtest")] = True
    with st.expander("Playtest results", key=view.key("playtest"), on_change="rerun"):
        show.small_print("How each deck's win rate changed with the new card, such as −3 points.")
        view.numbers_by_deck("Decks tested", holders, "draft", "playtest", draft.playtest, "points", card=draft.card)
        if draft.playtest:
            st.text_input("Games for each deck", **view.field("draft", "playtest_games"))
            st.checkbox("Opponents had the new card too", **view.field("draft", "opponents_patched"))


def _reaction(view: View, draft: Draft) -> None:
    about = "The first follows what players did after real bans."
    view.pick("Decks that hold them", _REACTIONS, "draft", "reaction", draft.reaction, help=about)


def _ban_form(view: View, draft: Draft, choices: Choices) -> None:
    view.pick_some("Cards", choices.bannable, "draft", "cards", draft.cards)
    limits = {0: "None: a ban"} | {copies: counted(copies, "copy") for copies in range(1, MOST_COPIES + 1)}
    view.pick("A list may keep", limits, "draft", "limit", draft.limit)
    _role(view, draft)
    _reaction(view, draft)
    _successor(view, draft, choices)


def _successor(view: View, draft: Draft, choices: Choices) -> None:
    decks = {"": "No deck in particular"} | {deck: deck for deck in choices.decks}
    about = "A deck that you expect to take most of the players who leave."
    view.pick("Successor", decks, "draft", "successor", draft.successor, help=about)


def _deck_form(view: View, draft: Draft, choices: Choices) -> None:
    choose("Deck", choices.decks, view.key("deck"), draft.deck, view.setter("draft", "deck", successor=""))
    start, deck = choices.setup.start, choices.decks.index(draft.deck)
    share, win_rate = percent(choices.shares[deck]), percent(start.win_rates[deck] @ choices.shares)
    holds = "would hold" if choices.setup.launch else "holds"
    show.small_print(f"It {holds} {share} of play and wins {win_rate} of its games.")
    view.pick(
        "How",
        {"win rate": "Change its win rate", "ban": "Ban it"},
        "draft",
        "deck_action",
        draft.deck_action,
        horizontal=True,
    )
    if draft.deck_action == "win rate":
        keywords = view.field("draft", "points")
        st.slider("Points of win rate", -MOST_POINTS, MOST_POINTS, step=0.5, format="%+.1f", **keywords)
    else:
        _successor(view, draft, choices)


def _matchups_form(view: View, draft: Draft, choices: Choices) -> None:
    show.small_print("They replace the matchups of the pairs that they hold. A deck that only they have is a new deck.")
    label = "A matchup table or a log of games, played with the change"
    uploader(label, view.key("tables"), lambda _, files: view.workspace.draft_tables(view.data.id, files), "tables")
    show.bullets(draft.tables)


def _expansion_form(view: View, draft: Draft, choices: Choices) -> None:
    st.text_input("Its name", placeholder="Optional", **view.field("draft", "label"))
    about = "Leave this empty to have the new decks invented."
    st.text_input("A new deck that you know of", placeholder="Optional", help=about, **view.field("draft", "new_deck"))
    if draft.new_deck.strip():
        view.numbers_by_deck("Its known win rates against", choices.decks, "draft", "matchups", draft.matchups, "%")
        unstated = "No deck: they follow from these" if draft.matchups else "A deck that the model picks"
        parents = {"": unstated} | {deck: deck for deck in choices.decks}
        view.pick("Its other matchups are like those of", parents, "draft", "parent", draft.parent)
    else:
        st.slider("New decks to invent", 0, MOST_NEW_DECKS, **view.field("draft", "new_decks"))


def _rotation_form(view: View, draft: Draft, choices: Choices) -> None:
    if choices.sets:
        view.pick_some("Sets", choices.sets, "draft", "sets", draft.sets)
    if choices.bannable:
        view.pick_some("Cards", choices.bannable, "draft", "cards", draft.cards)
    view.pick_some("Decks", choices.decks, "draft", "decks", draft.decks)
    if choices.bannable:
        _reaction(view, draft)


def _setting_form(view: View, draft: Draft, choices: Choices) -> None:
    store = view.setter("draft", "setting", setting_value="")
    choose("Setting", list(choices.settings), view.key("setting"), draft.setting, store)
    if isinstance(now := choices.settings[draft.setting], bool):
        show.small_print(f"This turns it {'off' if now else 'on'}.")
    else:
        st.text_input("New value", **view.field("draft", "setting_value"))
        show.small_print(f"It is {now} now. Your engine plays games to measure the change.")


def _rule_form(view: View, draft: Draft, choices: Choices) -> None:
    store = view.setter("draft", "rule", rule_value=None)
    choose("Rule", subset(RULES, choices.rules), view.key("rule"), draft.rule, store)
    label = f"New value (now {as_text(getattr(choices.setup.scenario.rules, draft.rule))})"
    if values := choices.values_of(draft.rule):
        store = view.setter("draft", "rule_value", rule=draft.rule)
        about = Rules.model_fields[draft.rule].description
        choose(label, list(values), view.key("rule value"), draft.rule_value, store, help=about)
    else:
        st.text_input(label, **view.field("draft", "rule_value", draft.rule_value, rule=draft.rule))


# By subject: its words, and the function that draws its fields.
_SUBJECTS = {
    "card": ("Change a card", _card_form),
    "ban": ("Ban or restrict cards", _ban_form),
    "unban": ("Unban cards", _unban_form),
    "setting": ("Change a setting of your engine", _setting_form),
    "deck": ("Change or ban a whole deck", _deck_form),
    "matchups": ("Use matchups from a playtest", _matchups_form),
    "expansion": ("Release an expansion", _expansion_form),
    "rotation": ("Rotate cards or decks out", _rotation_form),
    "rule": ("Change a rule", _rule_form),
}
