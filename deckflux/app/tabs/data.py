"""Upload data, say how to read it, and see what the import made of it."""

from functools import partial

import streamlit as st

from deckflux.app import show
from deckflux.app.model import edits
from deckflux.app.model.opening import DEMO
from deckflux.app.model.options import OPTIONS
from deckflux.app.model.reading import series_key
from deckflux.app.model.typed import as_text
from deckflux.app.model.workspace import Workspace
from deckflux.app.state import META, View, bound, button, choose, go_to, show_problem, uploader
from deckflux.app.tabs import files, lists
from deckflux.app.wording import for_the_page
from deckflux.core.errors import InputError
from deckflux.core.words import counted
from deckflux.reports.numbers import percent
from deckflux.studies.analyze import analyze
from deckflux.studies.importing.report import Imported

_PERIOD_HEADERS = {
    "period": "Period",
    "archetypes": "Decks",
    "decks_counted": "Counted",
    "unnamed_share": "Unnamed",
    "play_observed": "Play with known matchups",
}


def draw_uploader(workspace: Workspace) -> None:
    uploader(
        "**New data, or a saved scenario.** Each upload becomes a data set of its own.",
        "new data",
        workspace.upload,
        "new data",
        help="Shares and matchups, game logs, tournaments with lists or HSReplay snapshots, as CSV, Excel, JSON or "
        "zip; or a scenario's zip. The files stay on the computer that runs deckflux.",
    )
    if not workspace.work.data_set(DEMO):
        button("Bring back the demo", "demo", workspace.add_demo, type="tertiary")


def draw(view: View) -> None:
    problem = view.bench.problem()
    with st.container():
        if problem:
            show.say(problem, "problem")
            show.say("Add or remove files, or say how to read them. Your other data sets are as they were.", "note")
        else:
            _import_report(view)
    _options(view, problem)
    left, right = st.columns(2, gap="large")
    with left:
        st.subheader("Its files")
        about = "They are read together with those above. A file replaces one of the same name."
        files.draw(view, "files", "Add files to this data set", about)
    with right:
        st.subheader("Its name")
        st.text_input(
            "Name", label_visibility="collapsed", **bound(view.key("name"), view.data.name, partial(_name, view))
        )
        remove = partial(view.edit, f"remove {view.data.name}", lambda data: None)
        button("Remove this data set", view.key("remove"), remove, icon=":material/delete:")
    if not problem:
        _deck_names(view)
    lists.draw(view, has_series=not problem)


def _name(view: View, name: str) -> None:
    if not name.strip() or any(
        each.name == name.strip() for each in view.workspace.work.data_sets if each.id != view.data.id
    ):
        raise InputError("a data set needs a name of its own")
    view.edit(f"rename {view.data.name}", lambda data: data.but(name=name.strip()))


def _import_report(view: View) -> None:
    imported = view.bench.memory.kept("import", series_key(view.data), lambda: Imported(view.bench.series))
    show.say(imported.answer, "answer")
    if view.data.id == DEMO:
        show.say(
            "This is an invented card game to try things on. Look at its meta, build a patch, and see where the "
            "players go. Then upload your own data."
        )
    show.warnings(imported.warnings)
    button("Look at the meta", "to the meta", partial(go_to, META), type="primary")
    with st.expander("What was kept, dropped and filled in", key=view.key("notes"), on_change="rerun"):
        show.bullets(imported.notes)
        formats = dict.fromkeys(("unnamed_share", "play_observed"), percent)
        show.table(imported.table.iloc[::-1], _PERIOD_HEADERS, formats)


def _options(view: View, problem: str) -> None:
    def store(key: str, text: str) -> None:
        view.edit(f"set “{OPTIONS[key].label}”", edits.with_option, key, text)

    options, panel = view.data.options, view.key("options")
    with st.container():
        if options:
            named = (
                f"{OPTIONS[key].label if key in OPTIONS else key}: {as_text(value)}" for key, value in options.items()
            )
            with st.container(horizontal=True, vertical_alignment="center", wrap=False):
                show.say(f"Read with {'; '.join(named)}.", "warning")
                clear = partial(view.edit, "clear the reading options", lambda data: data.but(options={}))
                button("Clear", view.key("clear options"), clear)
    if problem and view.data.files and any(f"“{option.label}”" in for_the_page(problem) for option in OPTIONS.values()):
        st.session_state[panel] = True
    with st.expander("How to read the files", key=panel, on_change="rerun"):
        st.caption("Leave these empty unless a message asks for one. They belong to this data set alone.")
        with st.container(horizontal=True, vertical_alignment="bottom"):
            for key, (label, example, choices) in OPTIONS.items():
                text, name = as_text(options.get(key, "")), view.key("option", key)
                if choices:
                    words = {"": "Not set", **{choice: choice for choice in choices}}
                    choose(label, words, name, text, partial(store, key), width=205)
                else:
                    st.text_input(
                        label, placeholder=f"e.g. {example}", width=205, **bound(name, text, partial(store, key))
                    )


def _deck_names(view: View) -> None:
    def rename(old: str, new: str) -> None:
        view.edit(f"rename {old} to {new}", edits.with_deck_name, old, new, series.archetypes)

    series = view.bench.series
    found = series.lists is not None and series.lists.found
    with st.container():
        if found:
            show.say("These decks were found from the lists and named after their cards. You can rename them.")
    panel = st.expander("Rename or merge decks", key=view.key("names"), on_change="rerun")
    if not panel.open:
        return
    with panel:
        latest = series.share_table().iloc[-1].sort_values(ascending=False, kind="stable")
        telling = view.bench.memory.kept("found", series_key(view.data), lambda: _telling_cards(view)) if found else {}
        left, right = st.columns(2)
        with left:
            decks = list(latest.index)
            old = view.data.forms.asked.renaming if view.data.forms.asked.renaming in decks else decks[0]
            view.pick("Deck to rename", decks, "asked", "renaming", old)
        about = "Decks that are given one name merge. Patches follow the new name."
        right.text_input("New name", help=about, **bound(view.key("rename", old), old, partial(rename, old), "rename"))
        show_problem("rename")
        sources = {
            deck: [source for source, name in view.data.renames.items() if name == deck != source] for deck in decks
        }
        table = latest.rename("share").rename_axis("deck").reset_index()
        if view.data.renames:
            table["was"] = ["; ".join(sources[deck]) for deck in decks]
        if telling:
            table["telling"] = table["deck"].map(telling)
        show.say(f"All {counted(len(decks), 'deck')}, by their share in the last period.", "note")
        headers = {"deck": "Deck", "share": "Share", "was": "Was", "telling": "Telling cards"}
        show.table(table, headers, {"share": percent})


def _telling_cards(view: View) -> dict[str, str]:
    found = analyze(view.bench.series, resamples=0).found_archetypes
    return dict(zip(found["archetype"], found["telling_cards"], strict=True))
