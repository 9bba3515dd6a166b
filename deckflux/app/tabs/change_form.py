"""The form on the Patches tab that describes one change."""

from collections.abc import Mapping

import streamlit as st

from deckflux.app import show
from deckflux.app.model.forms import (
    MOST_COPIES,
    MOST_NEW_DECKS,
    MOST_POINTS,
    MOST_STATS,
    RULES,
    Choices,
    as_text,
    cleared,
    own_lists,
    subset,
)
from deckflux.app.model.work import Draft
from deckflux.app.widgets import View, bound, choose, uploader
from deckflux.core.words import counted, listed
from deckflux.reports.numbers import percent
from deckflux.sim.rules import Rules
from deckflux.studies.whatif.wording import period_in_words

_SUBJECTS = {
    "card": "Change a card",
    "ban": "Ban or restrict cards",
    "unban": "Unban cards",
    "setting": "Change a setting of your engine",
    "deck": "Change or ban a whole deck",
    "matchups": "Use matchups from a playtest",
    "expansion": "Release an expansion",
    "rotation": "Rotate cards or decks out",
    "rule": "Change a rule",
}
_CARD_ACTIONS = {"cost": "Its cost", "stats": "Its stats", "text": "What it does"}
_REACTIONS = {"adapt": "Rebuild, shrink or die", "stand-in": "Play on with a weaker card", "illegal": "Become illegal"}
ROLES = {
    "": "Not sure: judge from the lists",
    "core": "Core: they are built around it",
    "support": "Support: it makes them better",
    "filler": "Filler: another card would do",
}
_HOLDERS_NAMED = 7


def draw(view: View, choices: Choices) -> None:
    draft = choices.fitted(view.data.forms.draft)
    anew = cleared(draft).replace(editing=draft.editing, period=draft.period).model_dump(exclude={"subject"})
    store = view.setter("draft", "subject", **anew)
    choose("What happens", subset(_SUBJECTS, choices.subjects()), view.key("subject"), draft.subject, store)
    if not choices.cards:
        show.small_print("To change single cards, add deck lists on the Data tab.")
    _FORMS[draft.subject](view, draft, choices)
    last = max(choices.setup.scenario.periods, view.data.last_period, draft.period)
    periods = {period: period_in_words(choices.setup, period) for period in range(1, last + 1)}
    view.pick("When", periods, "draft", "period", draft.period)


def _radio(view: View, label: str, words: Mapping[str, str], field: str, value: str) -> None:
    keywords = bound(view.key("draft", field, *words), value, view.setter("draft", field))
    st.radio(label, list(words), format_func=words.__getitem__, horizontal=True, **keywords)


def _card(view: View, draft: Draft, choices: Choices) -> None:
    decks = {"": "Any deck"} | {deck: deck for deck in choices.decks if own_lists(choices.setup, deck)}
    view.pick("From the deck", decks, "draft", "cards_of", draft.cards_of)
    store = view.setter("draft", "card", cost=None, playtest={}, role="", adopters=())
    choose("Card", choices.cards_of(draft.cards_of), view.key("card"), draft.card, store)
    card, holders = choices.cards[draft.card]
    actions, facts = choices.card_actions(card.name), []
    if "cost" in actions:
        facts.append(
            f"Costs {card.cost}." if card.has_cost else f"No card data gives its cost; {card.cost} is assumed."
        )
    show.small_print(*facts, f"Played in {listed(holders, _HOLDERS_NAMED)}.")
    _radio(view, "Change", subset(_CARD_ACTIONS, actions), "card_action", draft.card_action)
    if draft.card_action == "cost":
        st.text_input("New cost", **view.field("draft", "cost", draft.cost, card=draft.card))
    elif draft.card_action == "stats":
        about = "−1 attack and −1 health is −2."
        st.slider("Stat points", -MOST_STATS, MOST_STATS, format="%+d", help=about, **view.field("draft", "stats"))
    else:
        _radio(view, "By as much as a usual", {"nerf": "Nerf", "buff": "Buff"}, "text", draft.text)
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
    keywords = view.field("draft", "adopters", draft.adopters)
    st.multiselect(
        "Decks that would take it up", decks, placeholder="Those that once ran it", select_all=False, **keywords
    )


def _unban(view: View, draft: Draft, choices: Choices) -> None:
    cards, keywords = list(dict.fromkeys([*choices.banned, *draft.cards])), view.field("draft", "cards", draft.cards)
    st.multiselect(
        "Cards", cards, placeholder="Pick or type a name", accept_new_options=True, select_all=False, **keywords
    )
    _adopters(view, draft, choices.decks)
    _role(view, draft)


def _playtest(view: View, draft: Draft, holders: list[str]) -> None:
    if draft.playtest:  # nothing that counts is out of sight
        st.session_state[view.key("playtest")] = True
    with st.expander("Playtest results", key=view.key("playtest"), on_change="rerun"):
        show.small_print(
            "How each deck's win rate changed with the new card, such as −3 points. This narrows its interval.",
        )
        view.numbers_by_deck("Decks tested", holders, "draft", "playtest", draft.playtest, "points", card=draft.card)
        if draft.playtest:
            st.text_input("Games for each deck", **view.field("draft", "playtest_games"))
            st.checkbox("Opponents had the new card too", **view.field("draft", "opponents_patched"))


def _cards(view: View, draft: Draft, choices: Choices) -> None:
    st.multiselect("Cards", choices.bannable, select_all=False, **view.field("draft", "cards", draft.cards))


def _reaction(view: View, draft: Draft) -> None:
    about = "The first follows what players did after real bans."
    view.pick("Decks that hold them", _REACTIONS, "draft", "reaction", draft.reaction, help=about)


def _ban(view: View, draft: Draft, choices: Choices) -> None:
    _cards(view, draft, choices)
    limits = {0: "None: a ban"} | {copies: counted(copies, "copy") for copies in range(1, MOST_COPIES + 1)}
    view.pick("A list may keep", limits, "draft", "limit", draft.limit)
    _role(view, draft)
    _reaction(view, draft)
    _successor(view, draft, choices)


def _successor(view: View, draft: Draft, choices: Choices) -> None:
    decks = {"": "No deck in particular"} | {deck: deck for deck in choices.decks}
    about = "A deck that you expect to take most of the players who leave."
    view.pick("Successor", decks, "draft", "successor", draft.successor, help=about)


def _deck(view: View, draft: Draft, choices: Choices) -> None:
    choose("Deck", choices.decks, view.key("deck"), draft.deck, view.setter("draft", "deck", successor=""))
    start, deck = choices.setup.start, choices.decks.index(draft.deck)
    share, win_rate = percent(choices.shares[deck]), percent(start.win_rates[deck] @ choices.shares)
    show.small_print(
        f"It {'would hold' if choices.setup.launch else 'holds'} {share} of play and wins {win_rate} of its games."
    )
    _radio(view, "How", {"win rate": "Change its win rate", "ban": "Ban it"}, "deck_action", draft.deck_action)
    if draft.deck_action == "win rate":
        keywords = view.field("draft", "points")
        st.slider("Points of win rate", -MOST_POINTS, MOST_POINTS, step=0.5, format="%+.1f", **keywords)
    else:
        _successor(view, draft, choices)


def _matchups(view: View, draft: Draft, choices: Choices) -> None:
    show.small_print("They replace the matchups of the pairs that they hold. A deck that only they have is a new deck.")
    label = "A matchup table or a log of games, played with the change"
    uploader(label, view.key("tables"), lambda _, files: view.workspace.draft_tables(view.data.id, files), "tables")
    show.bullets(draft.tables)


def _expansion(view: View, draft: Draft, choices: Choices) -> None:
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


def _rotation(view: View, draft: Draft, choices: Choices) -> None:
    if choices.sets:
        st.multiselect("Sets", choices.sets, **view.field("draft", "sets", draft.sets))
    if choices.bannable:
        _cards(view, draft, choices)
    st.multiselect("Decks", choices.decks, **view.field("draft", "decks", draft.decks))
    if choices.bannable:
        _reaction(view, draft)


def _setting(view: View, draft: Draft, choices: Choices) -> None:
    store = view.setter("draft", "setting", setting_value="")
    choose("Setting", list(choices.settings), view.key("setting"), draft.setting, store)
    if isinstance(now := choices.settings[draft.setting], bool):
        show.small_print(f"This turns it {'off' if now else 'on'}.")
    else:
        st.text_input("New value", **view.field("draft", "setting_value"))
        show.small_print(f"It is {now} now. Your engine plays games to measure the change.")


def _rule(view: View, draft: Draft, choices: Choices) -> None:
    store = view.setter("draft", "rule", rule_value=None)
    choose("Rule", subset(RULES, choices.rules), view.key("rule"), draft.rule, store)
    label = f"New value (now {as_text(getattr(choices.setup.scenario.rules, draft.rule))})"
    if values := choices.values_of(draft.rule):
        store = view.setter("draft", "rule_value", rule=draft.rule)
        about = Rules.model_fields[draft.rule].description
        choose(label, list(values), view.key("rule value"), draft.rule_value, store, help=about)
    else:
        st.text_input(label, **view.field("draft", "rule_value", draft.rule_value, rule=draft.rule))


_FORMS = {
    "card": _card,
    "ban": _ban,
    "unban": _unban,
    "deck": _deck,
    "matchups": _matchups,
    "expansion": _expansion,
    "rotation": _rotation,
    "rule": _rule,
    "setting": _setting,
}
