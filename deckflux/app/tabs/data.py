"""Choose the demo or upload data and deck lists, and read what the import made of them."""

import re
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import streamlit as st

from deckflux.app import show
from deckflux.app.dataset import Dataset
from deckflux.app.state import META, State, Workspace, bound, go_to
from deckflux.app.uploads import Upload
from deckflux.app.work import Work, with_key
from deckflux.core.errors import InputError
from deckflux.core.names import nearest
from deckflux.reports.numbers import percent
from deckflux.sim.match.games import Rules
from deckflux.studies.importing.report import Imported
from deckflux.studies.whatif.tables import lists_table

# Options of `import`, each labelled with its flag because messages name that. Key: label, example.
_TYPED_OPTIONS = {
    "period_length": ("Length of a period", "7d"),
    "start": ("First day", "2024-01-31"),
    "sheet": ("Sheet of a workbook", "Week 12"),
    "exclude": ("Rows to leave out", "source=MTGO"),
    "shares_from": ("Whose decks in a log make the shares", "opponents"),
    "aliases": ("Names to merge", "Mono Red=Mono-Red"),
    "columns": ("Columns to use", "archetype=Mazo, share=Uso"),
}
_PICKED_OPTIONS = {
    "date_order": ("Dates like 01/02/2024", ("day-first", "month-first")),
    "matrix": ("A square table holds", ("rates", "wins")),
}
_DECK_SIZE = Rules().deck_size


def draw(state: State) -> None:
    left, right = st.columns([2, 3], gap="large")
    with left:
        _data_uploader(state)
        _lists_uploader(state)
    with right:
        _import_report(state)
        _lists_report(state.workspace)


def _data_uploader(state: State) -> None:
    read = partial(_attempt, state, "data", _read_data)
    st.subheader("Your own data")
    st.file_uploader(
        "Shares and matchups, game logs or HSReplay snapshots",
        accept_multiple_files=True,
        key=_uploader_key("data"),
        on_change=read,
        help="CSV, Excel, JSON or zip. Give files that belong together at once, such as a share list and a matchup "
        "table, or a snapshot and its list of names. They stay on the computer that runs deckflux.",
    )
    _below_uploader(state, "data", read)
    with st.expander("How to read the files"):
        st.caption("Leave these empty unless a message asks for one.")
        for key, (label, example) in _TYPED_OPTIONS.items():
            st.text_input(_flagged(label, key), placeholder=example, key=f"import_{key}", on_change=read)
        for key, (label, choices) in _PICKED_OPTIONS.items():
            st.selectbox(_flagged(label, key), choices, None, key=f"import_{key}", on_change=read)


def _lists_uploader(state: State) -> None:
    read = partial(_attempt, state, "lists", _read_lists)
    st.subheader("Your deck lists")
    st.file_uploader(
        "Optional: with lists you can change single cards",
        accept_multiple_files=True,
        key=_uploader_key("lists"),
        on_change=read,
        help="Text as the game copies it, a table with the columns archetype, card, cost and copies, or a zip of "
        "them. For bare deck codes, add a HearthstoneJSON card file.",
    )
    _below_uploader(state, "lists", read)
    if _files("lists"):
        st.number_input("Cards in a deck (`deck_size`)", 10, 64, _DECK_SIZE, key="deck_size", on_change=read)
        if state.own is None:
            show.say("The lists will be read once your own data is here.", "note")


def _flag(key: str) -> str:
    return f"--{key.replace('_', '-')}"


def _flagged(label: str, key: str) -> str:
    return f"{label} (`{_flag(key)}`)"


def _uploader_key(place: str) -> str:
    """Only a new key empties an uploader."""
    return f"{place} files {st.session_state.get(f'{place} emptied', 0)}"


def _below_uploader(state: State, place: str, read: Callable[[], None]) -> None:
    def empty() -> None:
        st.session_state[f"{place} emptied"] = st.session_state.get(f"{place} emptied", 0) + 1
        read()

    if _files(place):
        st.button("Remove these files", f"empty {place}", on_click=empty, type="tertiary")
    if problem := state.problems.get(place):
        show.say(problem, "problem")
        show.say("Nothing has changed: your data, patches and results are as they were.", "note")


def _attempt(state: State, place: str, read: Callable[[State], None]) -> None:
    state.problems.pop(place, None)
    try:
        with st.spinner("Reading the files"):
            read(state)
    except Exception as error:
        state.problems[place] = show.problem_of(error)


def _files(place: str) -> list[Upload]:
    return [(file.name, file.getvalue()) for file in st.session_state.get(_uploader_key(place)) or ()]


def _import_options() -> dict[str, Any]:
    keys = (*_TYPED_OPTIONS, *_PICKED_OPTIONS)
    options: dict[str, Any] = {
        key: text for key in keys if (text := (st.session_state.get(f"import_{key}") or "").strip())
    }
    for key, form in (("columns", "ROLE=HEADER"), ("aliases", "OLD=NEW")):
        if key in options:
            options[key] = _pairs(options[key], f"--{key} takes {form}")
    return options


def _pairs(text: str, usage: str) -> dict[str, str]:
    """From "a=b, c=d". The flag and the quotes that a warning shows may come along."""
    pairs = [re.sub(r"^\s*--\w+", "", pair).strip(' "').partition("=") for pair in text.split(",")]
    if not all(value.strip() for _, _, value in pairs):
        raise InputError(f"{usage}, not {text!r}")
    return {key.strip(): value.strip() for key, _, value in pairs}


def _read_data(state: State) -> None:
    if not (files := _files("data")):
        return
    data = Dataset.uploaded(files, _import_options())
    if state.own:
        state.own.work = state.own.work.on(data.with_lists(state.own.work.data.list_files))
    else:
        state.own = Workspace(Work(data))
        _attempt(state, "lists", _read_lists)
    state.on_demo = False


def _read_lists(state: State) -> None:
    if state.own is None:
        return
    work, size = state.own.work, st.session_state.get("deck_size", _DECK_SIZE)
    work = replace(work, settings=with_key(work.settings, "rules.deck_size", size, _DECK_SIZE))
    work = work.on(work.data.with_lists(_files("lists")))
    if work.data.lists:
        replace(work, patches=()).setup()
    state.own.work, state.on_demo = work, False


def _import_report(state: State) -> None:
    def choose(on_demo: bool) -> None:
        state.on_demo = on_demo

    workspace = state.workspace
    st.subheader("In use: the demo" if workspace is state.demo else "In use: your data")
    if state.own:
        names = {True: "The demo", False: "Your data"}
        keywords = bound("on_demo", state.on_demo, choose)
        st.radio(
            "Work on", names, format_func=names.__getitem__, horizontal=True, label_visibility="collapsed", **keywords
        )
    imported: Imported = workspace.kept("import", workspace.work.data, lambda: Imported(workspace.work.data.series))
    show.say(imported.answer, "answer")
    if workspace is state.demo:
        show.say(
            "This is an invented card game to try things on. Look at its meta, build a patch, and see where the "
            "players go. Then upload your own data."
        )
    show.warnings(imported.warnings)
    if any(_flag(key) in warning for warning in imported.warnings for key in (*_TYPED_OPTIONS, *_PICKED_OPTIONS)):
        show.say('Options that begin with "--" are under "How to read the files".', "note")
    st.button("Look at the meta", type="primary", on_click=go_to, args=(META,))
    with st.expander("What was kept, dropped and filled in", expanded=workspace is not state.demo):
        show.bullets(imported.notes)
        headers = {"period": "Period", "archetypes": "Decks", "decks_counted": "Counted", "unnamed_share": "Unnamed"}
        headers |= {"play_observed": "Play with known matchups"}
        show.table(imported.table.tail(40), headers, dict.fromkeys(("unnamed_share", "play_observed"), percent))


def _lists_report(workspace: Workspace) -> None:
    work = workspace.work
    if not work.data.lists:
        return
    st.subheader("Deck lists")
    show.warnings(work.data.list_warnings)
    if strays := work.stray_lists():
        show.say("These lists have names that the data does not. Pair each with its deck, or leave it out.")
        for name in strays:
            _pairing(workspace, name)
    decks = workspace.kept("lists", (work.data, work.start, work.aliases), lambda: lists_table(work.setup()))
    listed, bare = decks[decks["lists"] > 0], decks[(decks["lists"] == 0) & (decks["start_share"] >= 0.01)]
    show.say(f"{len(listed)} of {len(decks)} decks have a list: {percent(listed['start_share'].sum())} of play.")
    if len(bare):
        names = ", ".join(f"{name} ({percent(share)})" for name, share in bare[["archetype", "start_share"]].to_numpy())
        show.say(f"No list for {names}. No card change reaches these decks.", "warning")


def _pairing(workspace: Workspace, name: str) -> None:
    def pair(deck: str | None) -> None:
        workspace.edit(aliases=with_key(workspace.work.aliases, name, deck))

    decks = list(
        workspace.kept("deck names", workspace.work.data, lambda: workspace.work.data.series.share_table().columns)
    )
    label, choice = st.columns(2, vertical_alignment="center")
    with label:
        show.say(name)
    choice.selectbox(
        "The deck that this list belongs to",
        dict.fromkeys([*nearest(name, decks, most=1), *decks]),
        index=None,
        placeholder="Left out",
        label_visibility="collapsed",
        **bound(f"pair {name}", workspace.work.aliases.get(name), pair),
    )
