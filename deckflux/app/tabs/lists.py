"""The lower half of the Data tab: the game, its deck lists and card data, and which list went to which deck."""

from functools import partial

import streamlit as st

from deckflux.app import show
from deckflux.app.model import edits
from deckflux.app.model.rosters import deck_roster, list_roster
from deckflux.app.model.scenarios import pairings_in_force, stray_lists
from deckflux.app.model.typed import typed_count
from deckflux.app.model.work import DataSet
from deckflux.app.state import View, bound, choose, show_problem
from deckflux.app.tabs import files
from deckflux.app.wording import GAMES
from deckflux.core.cards import MAX_DECK_SIZE
from deckflux.core.errors import InputError
from deckflux.core.names import nearest
from deckflux.core.notes import texts_at
from deckflux.core.series import is_unclassified
from deckflux.core.words import counted
from deckflux.reports.numbers import percent
from deckflux.sim.scenario.setup import Setup

_LEAST_MISSED = 0.01


def draw(view: View, has_series: bool) -> None:
    left, right = st.columns(2, gap="large")
    with left:
        st.subheader("Deck lists")
        about = (
            "Text as a game or site exports it, a table with the columns archetype, card and copies, or a zip of them. "
            "Tournaments that came with their lists need none here."
        )
        files.draw(view, "lists", "Add lists, to change single cards", about)
    with right:
        st.subheader("Card data")
        about = "A HearthstoneJSON or Scryfall file, or a table of card, cost and type. Bare deck codes need one."
        files.draw(view, "card_files", "Add costs, types and sets that the lists lack", about)
    if not has_series:
        return
    try:
        setup, problem = view.bench.choices.setup, ""
    except InputError as error:
        setup, problem = None, str(error)
    _game(view, setup)
    if problem:
        show.say(problem, "problem")
    if setup:
        _pairings(view)
        _rosters(view, setup)


def _game(view: View, setup: Setup | None) -> None:
    def with_game(data: DataSet, game: str) -> DataSet:
        return edits.with_setting(edits.without_settings(data, "rules"), "rules.preset", game, "")

    def set_size(text: str) -> None:
        size = typed_count(text, "Cards in a deck", 2, MAX_DECK_SIZE) if text.strip() else None
        view.edit("set the cards in a deck", edits.with_setting, "rules.deck_size", size)

    settings, rules = view.data.settings, setup.scenario.rules if setup else None
    game = settings.get("rules.preset", "")
    left, right = st.columns(2, gap="large")
    with left:
        choose(
            "Game",
            {"": f"Not set: {GAMES[rules.preset]}'s rules" if rules and not game else "Not set"} | GAMES,
            view.key("game"),
            game,
            lambda new: view.edit("set the game", with_game, new),
            help="How matches are dealt and played. Pocket and “Another game” have no mana.",
        )
    size = bound(view.key("deck size"), str(settings.get("rules.deck_size", "")), set_size, "game")
    right.text_input("Cards in a deck", placeholder=str(rules.deck_size) if rules else "", **size)
    show_problem("game")


def _pairings(view: View) -> None:
    def pair(name: str, deck: str) -> None:
        label = f"pair {name} with {deck}" if deck else f"leave out {name}"
        view.edit(label, edits.with_pairing, name, deck)

    bundle = view.bench.bundle
    if not (strays := stray_lists(bundle)):
        return
    st.subheader("Lists under other names")
    show.say("The data has no deck of these names. Pair each with its deck, or leave it out.")
    decks, paired = list(bundle.series.share_table().columns), pairings_in_force(view.data, bundle.series)
    for name in strays:
        label, choice = st.columns(2, vertical_alignment="center", gap="large")
        with label:
            show.say(name)
            if name in view.data.pairings and name not in paired:
                show.say(f"Paired with {view.data.pairings[name]}, which these files lack. That is kept.", "note")
        with choice:
            offered = [*nearest(name, decks, most=1), *decks, *([paired[name]] if name in paired else [])]
            words = {"": "Left out"} | {deck: deck for deck in offered}
            key, store = view.key("pair", name), partial(pair, name)
            choose("Its deck", words, key, paired.get(name, ""), store, label_visibility="collapsed")


def _rosters(view: View, setup: Setup) -> None:
    bundle = view.bench.bundle
    decks = deck_roster(setup, bundle.series)
    simulated = decks[decks["simulated"]]
    st.subheader("What is simulated")
    named = sum(not is_unclassified(deck) for deck in decks["deck"])
    text = f"{len(simulated)} of the data's {counted(named, 'deck')} are simulated"
    if len(simulated) < named:
        text += "; the others have too little play at the start"
    listed, bare = simulated[simulated["lists"] > 0], simulated[simulated["lists"] == 0]
    if bundle.lists or len(listed):
        text += f". {len(listed)} of them have a list: {percent(listed['share'].sum())} of play"
    show.say(f"{text}.")
    if len(listed) and len(missed := bare[bare["share"] >= _LEAST_MISSED]):
        names = ", ".join(f"{name} ({percent(share)})" for name, share in missed[["deck", "share"]].to_numpy())
        show.say(f"No list for {names}. No card change reaches these decks.", "warning")
    own = texts_at("warning", [note for note in setup.data_notes if note not in bundle.series.notes])
    told = (bundle.plain(text) for text in own if "match no archetype" not in text)
    show.warnings(dict.fromkeys([*bundle.warnings, *told]))
    if bundle.lists:
        with st.expander("Which list went to which deck", key=view.key("lists roster"), on_change="rerun"):
            headers = {"file": "File", "list": "List", "deck": "Went to"}
            show.table(list_roster(setup, bundle), headers)
    with st.expander("Every deck, and whether it is simulated", key=view.key("deck roster"), on_change="rerun"):
        headers = {"deck": "Deck", "share": "Share at the start", "status": "Simulated", "lists": "Lists"}
        show.table(decks, headers, {"share": percent})
