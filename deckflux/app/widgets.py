"""Widgets that show a value of the workspace and hand back what is entered. They keep nothing themselves."""

import threading
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import Any

import streamlit as st

from deckflux.app import show
from deckflux.app.model.loaded import LoadedData
from deckflux.app.model.uploads import Upload
from deckflux.app.model.work import DataSet, Stored, digest_of
from deckflux.app.model.workspace import Form, Workspace
from deckflux.app.wording import error_text

_NAMES = "Data", "Meta", "Calendar", "Patches", "Full study", "Recommend", "Forecast", "Review", "Synthetic"
TABS = DATA, META, CALENDAR, PATCH, STUDY, RECOMMEND, FORECAST, REVIEW, SYNTHETIC = _NAMES
TOP = "top"  # the place for a problem that has no other

_GLANCE_SECONDS = 0.1

Setter = Callable[[Any], object]


def try_action(action: Callable[[], object], place: str = TOP) -> None:
    """Do an action. Its error, or any text that it returns, is kept for `show_outcome` at this place."""
    try:
        outcome = action(), "answer"
    except Exception as error:
        outcome = error_text(error), "problem"
    if outcome[0]:
        st.session_state.setdefault("outcomes", {})[place] = outcome


def show_outcome(place: str) -> None:
    """Show what the latest action at this place had to say, once."""
    with st.container():
        if outcome := st.session_state.get("outcomes", {}).pop(place, None):
            show.say(*outcome)


def button(label: str, key: str, action: Callable[[], object], place: str = TOP, **looks: Any) -> None:
    """A button whose action waits for `run_queued`, so that it sees the text of a field that this click left."""
    st.button(label, key, on_click=_queue, args=(action, place), **looks)


def _queue(action: Callable[[], object], place: str) -> None:
    st.session_state.setdefault("queued", []).append((action, place))


def run_queued() -> None:
    for action, place in st.session_state.pop("queued", []):
        try_action(action, place)


def wait_for(work: Callable[[], object], doing: str) -> None:
    """Have slow `work` fill the workspace's cache, while a click on the page can still begin the next run."""

    def work_quietly() -> None:
        with suppress(Exception):  # whatever then asks for the value tells of it
            work()

    (worker := threading.Thread(target=work_quietly, daemon=True)).start()
    with st.spinner(doing):
        while worker.is_alive():
            worker.join(_GLANCE_SECONDS)
            st.session_state.get("tab")  # Streamlit looks for a click whenever its state is read


def go_to(tab: str) -> None:
    """Open a tab. Call it from an action."""
    st.session_state["tab"] = tab


def bound(key: str, value: Any, store: Setter, place: str = TOP) -> dict[str, Any]:
    """The keywords of a widget that shows `value`, and hands a new one to `store`.

    The value is the default too. A browser that first draws the widget in a later run knows only that, and would
    report any other as the user's choice.
    """
    if key not in st.session_state or st.session_state[key] != value:
        st.session_state[key] = value
    default = {"default" if isinstance(value, list) else "value": value}
    return default | {"key": key, "on_change": lambda: try_action(partial(store, st.session_state[key]), place)}


def choose(
    label: str, choices: Mapping[Any, str] | Iterable[Any], key: str, value: Any, store: Setter, **looks: Any
) -> None:
    """A drop-down list of values, or of values with their words; radio buttons if it is `horizontal`."""
    words = dict(choices) if isinstance(choices, Mapping) else {choice: str(choice) for choice in choices}
    keywords = bound(f"{key} {digest_of(list(words.values()))}", value, store)  # a browser knows a choice by its words
    index = list(words).index(value) if keywords.pop("value") in words else 0
    widget: Any = st.radio if "horizontal" in looks else st.selectbox
    widget(label, list(words), index, format_func=words.__getitem__, **keywords, **looks)


def uploader(label: str, key: str, take: Callable[[str, list[Upload]], object], place: str, **looks: Any) -> None:
    """An uploader that hands `take` an id and the files. It then empties, so that none joins a later upload."""

    def hand_over() -> None:
        files = st.session_state.get(widget) or []
        st.session_state[f"{key} round"] = st.session_state.get(f"{key} round", 0) + 1
        uploads = [(file.name, file.getvalue()) for file in files]
        if uploads:
            _queue(partial(take, digest_of([file.file_id for file in files]), uploads), place)

    widget = f"{key} {st.session_state.get(f'{key} round', 0)}"
    st.file_uploader(label, accept_multiple_files=True, key=widget, on_change=hand_over, **looks)
    show_outcome(place)


@dataclass(frozen=True)
class View:
    """The data set in use, as it stands in this run."""

    workspace: Workspace
    data: DataSet

    @property
    def loaded(self) -> LoadedData:
        return self.workspace.loaded(self.data)

    def key(self, *parts: object) -> str:
        """A widget's key, which is another for each data set."""
        return " ".join(map(str, (self.data.id, *parts)))

    def edit(self, label: str, change: Callable[..., DataSet | None], *arguments: Any, **keywords: Any) -> None:
        """Apply one of `edits` to the data set as it is by then."""
        self.workspace.edit(self.data.id, label, lambda data: change(data, *arguments, **keywords))

    def setter(self, form: Form, field: str, **also: Any) -> Setter:
        """A function that stores a value in a form's field, and `also` in other fields."""
        return lambda value: self.workspace.fill(self.data.id, form, **{field: value}, **also)

    def field(self, form: Form, field: str, value: Any = None, **also: Any) -> dict[str, Any]:
        """The keywords of a widget for a form's field. It shows `value`, if given, in place of the stored one."""
        value = getattr(getattr(self.data.forms, form), field) if value is None else value
        value = list(value) if isinstance(value, tuple) else value
        return bound(self.key(form, field), value, self.setter(form, field, **also))

    def pick(self, label: str, choices: Any, form: Form, field: str, value: Any, **looks: Any) -> None:
        """A drop-down list for a form's field."""
        choose(label, choices, self.key(form, field), value, self.setter(form, field), **looks)

    def pick_some(
        self,
        label: str,
        choices: Iterable[str],
        form: Form,
        field: str,
        value: Any,
        hint: str | None = None,
        **looks: Any,
    ) -> None:
        """The same for a field that holds any number of the choices."""
        keywords = self.field(form, field, value) | looks
        st.multiselect(label, list(dict.fromkeys(choices)), placeholder=hint, select_all=False, **keywords)

    def show_form(self, form: Form, values: Stored) -> None:
        """Fill in the whole of a form."""
        self.workspace.fill(self.data.id, form, **dict(values))

    def numbers_by_deck(
        self, label: str, decks: Sequence[str], form: Form, field: str, typed: Mapping[str, str], unit: str, **also: Any
    ) -> None:
        """Pick some of `decks`, and type a number for each."""

        def store(deck: str, text: str) -> None:
            latest = self.workspace.work.data_set(self.data.id) or self.data  # two fields can come in one run
            stored = getattr(getattr(latest.forms, form), field)
            fill({name: text if name == deck else stored.get(name, "") for name in typed})

        fill, key = self.setter(form, field, **also), self.key(form, field)
        picked = bound(key, list(typed), lambda names: fill({name: typed.get(name, "") for name in names}))
        st.multiselect(label, decks, placeholder="Pick decks", select_all=False, **picked)
        for deck, text in typed.items():
            with st.container(horizontal=True, vertical_alignment="center", wrap=False):
                show.say(deck)
                keywords = bound(f"{key} of {deck}", text, partial(store, deck))
                st.text_input(f"{label}, in {unit}", label_visibility="collapsed", width=80, **keywords)
                st.markdown(unit, width="content")
