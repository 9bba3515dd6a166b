"""The page's frame: the tabs, and the sidebar with the data in use, undo, and the settings that the tabs share."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache, partial
from pathlib import Path

import streamlit as st

from deckflux.app import results, show, widgets
from deckflux.app.model import edits
from deckflux.app.model.forms import typed_count
from deckflux.app.model.scenarios import start_in_force
from deckflux.app.model.work import DataSet, Work
from deckflux.app.model.workspace import Workspace
from deckflux.app.tabs import calendar, data, meta, patches, studies
from deckflux.app.widgets import DATA, FORECAST, REVIEW, SYNTHETIC, TABS, TOP, View, bound, button, choose, go_to
from deckflux.app.wording import FIELDS, period_text, periods_format
from deckflux.core.errors import InputError
from deckflux.core.time_axis import date_of
from deckflux.core.words import counted
from deckflux.engines import load_engine
from deckflux.sim.choice.sources import behaviour_of
from deckflux.sim.choice.terms import TERMS
from deckflux.sim.scenario import Scenario

_DRAW = dict(zip(TABS, (data.draw, meta.draw, calendar.draw, patches.draw, *studies.TABS), strict=True))
_PRESETS = {
    "default": "Typical players",
    "hearthstone": "Hearthstone players",
    "magic": "Magic players",
    "pocket": "Pocket players",
    "paper": "The paper's rule",
}
# Key: label, the slider's ends, help.
_SLIDERS = {term.key: (term.label, term.slider or term.limits, term.description) for term in TERMS} | {
    "reconsider": ("Think of switching", (0.0, 1.0), "The chance in a week that a player reconsiders their deck."),
    "loss_factor": ("Switch after losing", (0.5, 4.0), "How many times likelier that is after a losing record."),
}
_SIZES = {"players": (100, 1_000_000), "replicates": (1, 200), "seed": (0, 10**9)}  # least and most
# The settings that the page has a field for. An opened scenario may bring others.
_ON_THE_PAGE = {"periods", "meta.start", "meta.launch", "behaviour.preset", "rules.preset", "rules.deck_size", *_SIZES}
_ON_THE_PAGE |= {f"behaviour.{key}" for key in _SLIDERS}


@cache
def workspace_in(folder: str, engine: str = "") -> Workspace:
    """The one workspace of this server for the folder."""
    return Workspace(Path(folder), load_engine(engine) if engine else None)


def draw(workspace: Workspace) -> None:
    st.set_page_config(page_title="deckflux", layout="wide", initial_sidebar_state=260)
    st.html(Path(__file__).with_name("page.css"))
    with st.container(key="script"):
        script = Path(__file__).with_name("page.js").read_text("utf-8")
        st.html(f"<script>{script}</script>", unsafe_allow_javascript=True)
    with st.container(), st.spinner("Working"):
        widgets.run_queued()
    try:
        work = workspace.work
    except InputError as error:
        show.error(error)
        return
    st.session_state.setdefault("tab", work.tab if work.tab in TABS else DATA)
    if (tab := st.session_state["tab"]) != work.tab:
        widgets.try_action(lambda: workspace.open_tab(tab))
    widgets.show_outcome(TOP)
    with results.study_progress(workspace, tab):
        _draw_body(workspace, work, tab)


def _draw_body(workspace: Workspace, work: Work, tab: str) -> None:
    view = View(workspace, work.current) if work.current else None
    panel = st.tabs(TABS, key="tab", on_change="rerun")[TABS.index(tab)]
    with st.sidebar:
        _sidebar_top(workspace, work)
    if view:
        with panel.container():
            widgets.wait_for(view.loaded.start_error, "Reading the files")
    problem = view.loaded.series_error() if view else InputError("there is no data yet")
    with st.sidebar, _showing_errors():
        if view and not problem:
            _sidebar_settings(view, tab)
        show.small_print(f"Your work is saved as you go, in the folder {workspace.folder.path.name}.")
    with panel, _showing_errors():
        _draw_tab(tab, workspace, view, problem)


@contextmanager
def _showing_errors() -> Iterator[None]:
    try:
        yield
    except Exception as error:
        show.error(error)


def _draw_tab(tab: str, workspace: Workspace, view: View | None, problem: Exception | None) -> None:
    if tab == DATA:
        data.draw_new_data(workspace)
    elif view and view.data.forms.upload.every_file:
        show.say("Files that you uploaded are not in use yet. Add or discard them on the Data tab.", "warning")
    if view and (tab == DATA or not problem):
        _DRAW[tab](view)
    elif problem and tab != DATA:
        show.error(problem)
        button("Go to the data", "to the data", lambda: go_to(DATA), type="primary")


def _sidebar_top(workspace: Workspace, work: Work) -> None:
    st.header("deckflux")
    if work.current:
        choose("Data in use", {each.id: each.name for each in work.data_sets}, "in use", work.current.id, workspace.use)
    step = work.steps[-1] if work.steps else None
    with st.container(gap="xsmall"):
        undo = partial(workspace.undo, step.id if step else "")
        button("Undo", f"undo {step and step.id}", undo, icon=":material/undo:", disabled=not step, width="stretch")
        if step:
            other = work.data_set(step.data_set)
            where = f" (in {other.name})" if other and other != work.current else ""
            show.small_print(f"Last step: {step.label}{where}")


def _sidebar_settings(view: View, tab: str) -> None:
    """The settings that bear on this tab."""
    if tab not in (FORECAST, REVIEW, SYNTHETIC):
        _start(view)
        _look_ahead(view)
    if tab != REVIEW:
        _behaviour(view)
    if tab not in (FORECAST, REVIEW, SYNTHETIC):
        with st.expander("Size of the full study", key="sizes", on_change="rerun"):
            for key in _SIZES:
                size = bound(view.key(key), str(_setting(view, key)), partial(_set_size, view, key))
                st.text_input(FIELDS[key], **size)
    if others := {key: value for key, value in view.data.settings.items() if key not in _ON_THE_PAGE}:
        with st.expander(f"{counted(len(others), 'more setting')} from the opened scenario"):
            show.bullets(f"{key} = {value}"[:120] for key, value in others.items())
            drop = partial(view.edit, "drop the scenario's other settings", edits.without_settings, *others)
            button("Drop these", view.key("drop settings"), drop, type="tertiary")


def _look_ahead(view: View) -> None:
    periods = _setting(view, "periods")
    if "periods" not in view.data.settings and not view.loaded.start_error() and view.loaded.choices.setup.launch:
        show.small_print("This is a launch, so runs go on until the meta stops moving.")
        return
    days = view.data.settings.get("period_days") or view.loaded.series.period_days or 7
    keywords = bound(view.key("periods"), periods, partial(_set, view, "periods"))
    st.slider(FIELDS["periods"], min(2, periods), max(26, periods), format=periods_format(days, periods), **keywords)
    if view.data.last_period > periods:
        show.small_print(f"Runs go on to {view.data.last_period}, to take in your latest change.")


def _setting(view: View, key: str) -> int:
    return int(view.data.settings.get(key, Scenario.model_fields[key].default))


def _set(view: View, key: str, value: int) -> None:
    view.edit(f"set “{FIELDS[key]}” to {value}", edits.with_setting, key, value, Scenario.model_fields[key].default)


def _set_size(view: View, key: str, text: str) -> None:
    _set(view, key, typed_count(text, FIELDS[key], *_SIZES[key]))


def _start(view: View) -> None:
    def start_from(period: object) -> None:
        view.edit(f"start from {'the end' if period == '' else period}", edits.with_setting, "meta.start", period, "")

    def start_on(day: str) -> None:
        try:
            if day.strip():
                series.find_period(day)
        except InputError:
            raise InputError(f"“Or from a day” takes a day within the data, such as {last}, not {day!r}") from None
        start_from(day.strip())

    series = view.loaded.series
    start, last = start_in_force(view.data, series), date_of(series.end_day - 1)
    if start is None and "meta.start" in view.data.settings:
        show.say(f"The data has no period {view.data.settings['meta.start']}, so the start is its latest.", "warning")
    if len(series.periods) > 1:
        periods = dict.fromkeys([*series.periods[::-1], *([] if start is None else [start])])
        words = {each: period_text(series, each) if each in series.periods else str(each) for each in periods}
        words = {"": "The end of the data"} | words
        choose(FIELDS["meta.start"], words, view.key("start"), "" if start is None else start, start_from)
    if series.has_days or (series.lists is not None and series.time.is_dated):
        day = "" if start is None or start in series.periods else str(start)
        about = "Play up to that day is used, and nothing later."
        st.text_input("Or from a day", placeholder=last, help=about, **bound(view.key("day"), day, start_on))


def _behaviour(view: View) -> None:
    def with_preset(data: DataSet, preset: str) -> DataSet:
        return edits.with_setting(edits.without_settings(data, "behaviour"), "behaviour.preset", preset, "default")

    def move(key: str, value: float) -> None:
        label = f"set “{_SLIDERS[key][0]}” to {value:g}"
        view.edit(label, edits.with_setting, f"behaviour.{key}", value, usual[key])

    settings = view.data.settings
    preset = settings.get("behaviour.preset", "default")
    if file := "behaviour.file" in settings:
        preset = "file"
    choose(
        FIELDS["behaviour.preset"],
        _PRESETS | ({"file": "The scenario's file"} if file else {}),
        view.key("preset"),
        preset,
        lambda new: view.edit("change how players behave", with_preset, new),
        help="The games' presets are fitted to real players. The sliders start from the one that you pick.",
    )
    if file or preset not in _PRESETS:
        return
    usual = behaviour_of(preset).model_dump()
    if usual["anchor"] != 1:
        show.small_print("These players have no lasting tastes, so the meta moves even without a patch.")
    moved = [key for key in _SLIDERS if f"behaviour.{key}" in settings]
    with st.expander("Fine-tune the players", key="sliders", on_change="rerun"):
        for key, (label, ends, meaning) in _SLIDERS.items():
            value = float(settings.get(f"behaviour.{key}", usual[key]))
            keywords = bound(view.key(key), value, partial(move, key))
            reach = [float(each) for each in (*ends, usual[key], value)]
            st.slider(label, min(reach), max(reach), step=0.05, help=meaning, **keywords)
    if moved:
        reset = partial(view.edit, "reset the sliders", edits.without_settings, *(f"behaviour.{key}" for key in moved))
        button(f"Reset the sliders ({len(moved)} moved)", view.key("reset"), reset)
