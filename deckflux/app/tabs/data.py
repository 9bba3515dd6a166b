"""The Data tab: upload files, say how to read them, and see what became of the decks and their lists."""

import tomllib
from functools import partial
from io import StringIO
from pathlib import Path

import pandas as pd
import streamlit as st

from deckflux.app import show
from deckflux.app.model import edits
from deckflux.app.model.forms import as_text, typed_count
from deckflux.app.model.offers import Offer, offers_for
from deckflux.app.model.opening import DEMO
from deckflux.app.model.reading import series_key
from deckflux.app.model.scenarios import deck_roster, list_roster, pairings_in_force, unmatched_lists
from deckflux.app.model.work import DataSet, Files, Role
from deckflux.app.model.workspace import Workspace
from deckflux.app.widgets import META, View, bound, button, choose, go_to, show_outcome, uploader, wait_for
from deckflux.app.wording import FIELDS, READING_OPTIONS, error_text
from deckflux.core.cards import MAX_DECK_SIZE
from deckflux.core.errors import InputError
from deckflux.core.names import fold, nearest
from deckflux.core.series import is_unclassified
from deckflux.core.words import counted, listed
from deckflux.reports.numbers import percent
from deckflux.sim.scenario.launch import lacks_shares
from deckflux.sim.scenario.setup import Setup
from deckflux.studies.importing import Imported

EXAMPLES = tomllib.loads(Path(__file__).with_name("examples.toml").read_text("utf-8"))

_MOST_UNFOLDED = 4
_PERIOD_HEADERS = {
    "period": "Period",
    "archetypes": "Decks",
    "decks_counted": "Counted",
    "unnamed_share": "Unnamed",
    "play_observed": "Play with known matchups",
}
_LEAST_MISSED = 0.01  # the share from which a deck without a list is named
_GAMES = {"hearthstone": "Hearthstone", "magic": "Magic", "pocket": "Pokémon TCG Pocket", "plain": "Another game"}


def draw(view: View) -> None:
    problem = view.loaded.series_error()
    with st.container():
        if problem:
            show.error(problem)
            show.small_print("Add or remove files, or say how to read them. Your other data sets are as they were.")
        else:
            _import_report(view)
    _options(view, problem)
    left, right = st.columns(2, gap="large")
    with left:
        st.subheader("Its files")
        about = "Newer data, or a calendar. You see what it would change before it is used."
        _files(view, "files", "Add files to this data set", about)
    with right:
        st.subheader("Its name")
        name = bound(view.key("name"), view.data.name, partial(_name, view))
        st.text_input("Name", label_visibility="collapsed", **name)
        remove = partial(view.edit, f"remove {view.data.name}", lambda data: None)
        button("Remove this data set", view.key("remove"), remove, icon=":material/delete:")
    _lists_and_cards(view)
    with st.container():
        _check(view)
    if not problem:
        _deck_names(view)
        _start(view)


def _name(view: View, name: str) -> None:
    if fold(name) in {"", *(fold(each.name) for each in view.workspace.work.data_sets if each.id != view.data.id)}:
        raise InputError("a data set needs a name of its own")
    view.edit(f"rename {view.data.name}", lambda data: data.replace(name=name.strip()))


def _imported(view: View) -> Imported:
    return view.loaded.cache.get("import", series_key(view.data), lambda: Imported(view.loaded.series))


def _import_report(view: View) -> None:
    imported = _imported(view)
    show.say(imported.answer, "answer")
    if view.data.id == DEMO:
        show.say(
            "This is an invented card game to try things on. Look at its meta, build a patch, and see where the "
            "players go. Then upload your own data."
        )
    show.warnings(imported.notes)
    button("Look at the meta", "to the meta", partial(go_to, META), type="primary")
    with st.expander("What was kept, dropped and filled in", key=view.key("notes"), on_change="rerun"):
        show.bullets(imported.remarks)
        formats = dict.fromkeys(("unnamed_share", "play_observed"), percent)
        show.table(imported.table.iloc[::-1], _PERIOD_HEADERS, formats)


def _options(view: View, problem: Exception | None) -> None:
    def store(key: str, text: str) -> None:
        view.edit(f"set “{READING_OPTIONS[key].label}”", edits.with_option, key, text)

    options, panel = view.data.options, view.key("options")
    with st.container():
        if options:
            named = (f"{FIELDS.get(key, key)}: {as_text(value)}" for key, value in options.items())
            with st.container(horizontal=True, vertical_alignment="center", wrap=False):
                show.say(f"Read with {'; '.join(named)}.", "warning")
                clear = partial(view.edit, "clear the reading options", lambda data: data.replace(options={}))
                button("Clear", view.key("clear options"), clear)
    if view.data.files and isinstance(problem, InputError) and {problem.option, problem.place} & READING_OPTIONS.keys():
        st.session_state[panel] = True
    with st.expander("How to read the files", key=panel, on_change="rerun"):
        st.caption("Leave these empty unless a message asks for one. They belong to this data set alone.")
        with st.container(horizontal=True, vertical_alignment="bottom"):
            for key, (label, example, choices) in READING_OPTIONS.items():
                text, name = as_text(options.get(key, "")), view.key("option", key)
                if choices:
                    words = {"": "Not set", **{choice: choice for choice in choices}}
                    choose(label, words, name, text, partial(store, key), width=205)
                else:
                    typed = bound(name, text, partial(store, key))
                    st.text_input(label, placeholder=f"e.g. {example}", width=205, **typed)


def _deck_names(view: View) -> None:
    def rename(old: str, new: str) -> None:
        view.edit(f"rename {old} to {new}", edits.with_deck_name, old, new, series.archetypes)

    series = view.loaded.series
    found = series.lists is not None and series.lists.found
    with st.container():
        if found:
            show.say("These decks were found from the lists and named after their cards. You can rename them.")
    panel = st.expander("Rename or merge decks", key=view.key("names"), on_change="rerun")
    if not panel.open:
        return
    with panel:
        latest = series.share_table().iloc[-1].sort_values(ascending=False, kind="stable")
        left, right = st.columns(2)
        with left:
            decks = list(latest.index)
            old = view.data.forms.asked.renaming if view.data.forms.asked.renaming in decks else decks[0]
            view.pick("Deck to rename", decks, "asked", "renaming", old)
        about = "Decks that are given one name merge. Patches follow the new name."
        right.text_input("New name", help=about, **bound(view.key("rename", old), old, partial(rename, old), "rename"))
        show_outcome("rename")
        table = latest.rename("share").rename_axis("deck").reset_index()
        if view.data.renames:
            table["was"] = [
                "; ".join(old for old, new in view.data.renames.items() if new == deck != old) for deck in decks
            ]
        if found:
            table["list"] = table["deck"].map(_imported(view).typical_lists.set_index("archetype")["cards"])
        show.small_print(f"All {counted(len(decks), 'deck')}, by their share in the last period.")
        headers = {"deck": "Deck", "share": "Share", "was": "Was", "list": "A typical list"}
        show.table(table, headers, {"share": percent})


def _lists_and_cards(view: View) -> None:
    left, right = st.columns(2, gap="large")
    with left:
        st.subheader("Deck lists")
        about = (
            "Text as a game or site exports it, a table with the columns archetype, card and copies, or a zip of them. "
            "Tournaments that came with their lists need none here."
        )
        _files(view, "lists", "Add lists, to change single cards", about)
    with right:
        st.subheader("Card data")
        about = "A HearthstoneJSON or Scryfall file, or a table of card, cost and type. Bare deck codes need one."
        _files(view, "card_files", "Add costs, types and sets that the lists lack", about)


def _start(view: View) -> None:
    problem = view.loaded.start_error()
    setup = None if problem else view.loaded.choices.setup
    _game(view, setup)
    _launch(view)
    if problem:
        show.error(problem)
    if setup:
        _pairings(view)
        _rosters(view, setup)


def _launch(view: View) -> None:
    def store(is_launch: bool) -> None:
        view.edit("say whether the game is out", edits.with_setting, "meta.launch", is_launch, usual)

    usual = lacks_shares(view.loaded.series) and "meta.heading" not in view.data.settings
    about = "For playtests, where decks were handed out. All decks then start level, and the matchups decide."
    keywords = bound(view.key("launch"), view.data.settings.get("meta.launch", usual), store)
    st.checkbox(FIELDS["meta.launch"], help=about, **keywords)


def _game(view: View, setup: Setup | None) -> None:
    def with_game(data: DataSet, game: str) -> DataSet:
        return edits.with_setting(edits.without_settings(data, "rules"), "rules.preset", game, "")

    def set_size(text: str) -> None:
        size = typed_count(text, FIELDS["rules.deck_size"], 2, MAX_DECK_SIZE) if text.strip() else None
        view.edit("set the cards in a deck", edits.with_setting, "rules.deck_size", size)

    settings, rules = view.data.settings, setup.scenario.rules if setup else None
    game = settings.get("rules.preset", "")
    left, right = st.columns(2, gap="large")
    with left:
        choose(
            FIELDS["rules.preset"],
            {"": f"Not set: {_GAMES[rules.preset]}'s rules" if rules and not game else "Not set"} | _GAMES,
            view.key("game"),
            game,
            lambda new: view.edit("set the game", with_game, new),
            help="How matches are dealt and played. Pocket and “Another game” have no mana.",
        )
    size = bound(view.key("deck size"), str(settings.get("rules.deck_size", "")), set_size, "game")
    right.text_input(FIELDS["rules.deck_size"], placeholder=str(rules.deck_size) if rules else "", **size)
    show_outcome("game")


def _pairings(view: View) -> None:
    def pair(name: str, deck: str) -> None:
        label = f"pair {name} with {deck}" if deck else f"leave out {name}"
        view.edit(label, edits.with_pairing, name, deck)

    bundle = view.loaded.bundle
    if not (unmatched := unmatched_lists(bundle)):
        return
    st.subheader("Lists under other names")
    show.say("The data has no deck of these names. Pair each with its deck, or leave it out.")
    decks, paired = list(bundle.series.share_table().columns), pairings_in_force(view.data, bundle.series)
    for name in unmatched:
        label, choice = st.columns(2, vertical_alignment="center", gap="large")
        with label:
            show.say(name)
            if name in view.data.pairings and name not in paired:
                show.small_print(f"Paired with {view.data.pairings[name]}, which these files lack. That is kept.")
        with choice:
            offered = [*nearest(name, decks, most=1), *decks, *([paired[name]] if name in paired else [])]
            words = {"": "Left out"} | {deck: deck for deck in offered}
            key, store = view.key("pair", name), partial(pair, name)
            choose("Its deck", words, key, paired.get(name, ""), store, label_visibility="collapsed")


def _rosters(view: View, setup: Setup) -> None:
    bundle = view.loaded.bundle
    decks = deck_roster(setup, bundle.series)
    simulated = decks[decks["simulated"]]
    st.subheader("What is simulated")
    named = sum(not is_unclassified(deck) for deck in decks["deck"])
    text = f"{len(simulated)} of the data's {counted(named, 'deck')} are simulated"
    if len(simulated) < named:
        text += "; the others have too little play at the start"
    with_list, bare = simulated[simulated["lists"] > 0], simulated[simulated["lists"] == 0]
    if bundle.lists or len(with_list):
        text += f". {len(with_list)} of them have a list: {percent(with_list['share'].sum())} of play"
    show.say(f"{text}.")
    if len(with_list) and len(missed := bare[bare["share"] >= _LEAST_MISSED]):
        names = listed(f"{name} ({percent(share)})" for name, share in missed[["deck", "share"]].to_numpy())
        show.say(f"No list for {names}. Their cards are guessed from similar decks, where there are any.", "warning")
    # The series' notes stand at the top of the tab, and unmatched lists have a section of their own.
    new = (note for note in setup.data_notes if note not in bundle.series.notes and note.code != "unmatched_lists")
    show.warnings(map(bundle.without_folder, (*bundle.notes, *new)))
    if bundle.lists:
        with st.expander("Which list went to which deck", key=view.key("lists roster"), on_change="rerun"):
            headers = {"file": "File", "list": "List", "deck": "Went to"}
            show.table(list_roster(setup, bundle), headers)
    with st.expander("Every deck, and whether it is simulated", key=view.key("deck roster"), on_change="rerun"):
        headers = {"deck": "Deck", "share": "Share at the start", "status": "Simulated", "lists": "Lists"}
        show.table(decks, headers, {"share": percent})


def draw_new_data(workspace: Workspace) -> None:
    about = "CSV, Excel, JSON, text or zip. The files stay on the computer that runs deckflux."
    label = "**New data, or a saved scenario.** Data, deck lists and card data given together become one data set."
    uploader(label, "new data", workspace.upload, "new data", help=about)
    if not workspace.work.data_set(DEMO):
        button("Bring back the demo", "demo", workspace.add_demo, type="tertiary")
    if (panel := st.expander("An example of each kind of file", key="examples", on_change="rerun")).open:
        with panel:
            show.small_print("Any one of the first four is enough to start. The numbers are invented.")
            for name, example in EXAMPLES.items():
                words, table = st.columns([2, 3])
                with words:
                    show.say(example["title"], "name")
                    show.say(example["about"])
                    show.download(name, example["text"], name)
                with table:
                    show.whole_table(pd.read_csv(StringIO(example["text"]), dtype=str, nrows=4).fillna(""))


def _files(view: View, role: Role, label: str, about: str) -> None:
    """The data set's files of one role, an uploader for more, and the check of those that wait."""
    files = view.data.files_as(role)
    with st.container(gap=None):
        place = st.container(gap=None)
        if len(files) > _MOST_UNFOLDED:
            place = st.expander(counted(len(files), "file"), key=view.key(role, "shown"), on_change="rerun")
        with place:
            for file in files:
                with st.container(horizontal=True, vertical_alignment="center", wrap=False):
                    show.say(file.name)
                    remove = partial(view.edit, f"remove {file.name}", edits.without_files, role, [file])
                    button("Remove", view.key("remove", role, file.name, file.digest), remove, type="tertiary")
        if len(files) > 1:
            remove = partial(view.edit, f"remove {len(files)} files", edits.without_files, role, files)
            button("Remove these files", view.key("remove", role), remove, type="tertiary")
    uploader(
        label, view.key(role), lambda _, uploads: view.workspace.offer(view.data.id, role, uploads), role, help=about
    )


def _check(view: View) -> None:
    """What the waiting files would do, with a button for each way to take them."""
    show_outcome("check")
    if not (waiting := view.data.forms.upload.every_file):
        return
    with st.container(border=True, key="check"):
        show.say(f"Not in use yet: {listed(list(dict.fromkeys(file.name for _, file in waiting)), 4)}", "name")
        wait_for(lambda: offers_for(view.loaded), "Checking the files")
        offers = offers_for(view.loaded)
        for place, offer in enumerate(offers):
            _offer(view, offer, view.key("accept", place))
        button("Discard the upload", view.key("discard"), partial(view.show_form, "upload", Files()))


def _offer(view: View, offer: Offer, key: str) -> None:
    old = listed([file.name for _, file in offer.replaced], 3)
    with st.container(gap="xsmall"):
        if offer.error:
            show.say(f"This cannot be added, and your data is as it was. {error_text(offer.error)}", "problem")
        else:
            show.say(f"In place of {old}:" if old else "Added to what is there:")
            show.bullets([*offer.gains, *offer.losses])
        show.warnings(offer.notes)
        if not offer.error:
            accept = partial(view.workspace.accept, view.data.id, offer)
            button("Replace" if old else "Add", key, accept, "check", type="secondary" if offer.losses else "primary")
