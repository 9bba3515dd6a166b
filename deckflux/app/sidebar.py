"""What every tab shares: where the what-if starts, and how the players behave."""

from functools import partial
from typing import Any

import streamlit as st

from deckflux.app import show
from deckflux.app.state import State, Workspace, bound
from deckflux.app.work import with_key
from deckflux.sim.choice.resolve import behaviour_of
from deckflux.sim.choice.terms import TERMS, Term
from deckflux.sim.scenario import Scenario

_PRESETS = {
    "default": "Typical players",
    "hearthstone": "Hearthstone players",
    "magic": "Magic players",
    "pocket": "Pokémon TCG Pocket players",
    "paper": "The research paper's rule",
}


def _slider_of(term: Term) -> tuple[str, float, float, str]:
    low, high = term.slider or term.limits
    return term.label, float(low), float(high), term.description


# Key: label, the slider's ends, help.
_SLIDERS = {
    **{term.key: _slider_of(term) for term in TERMS},
    "reconsider": ("Think of switching", 0.0, 1.0, "The chance in a week that a player reconsiders their deck."),
    "loss_factor": ("Switch after losing", 0.5, 4.0, "How many times likelier that is after a losing record."),
}


def draw(state: State) -> None:
    workspace = state.workspace
    series = workspace.work.data.series
    st.header("deckflux")
    show.say(f"Data: {series.name}{' (synthetic)' if series.synthetic else ''}", "note")
    if len(series.periods) > 1:
        start = series.periods[-1] if workspace.work.start is None else workspace.work.start
        st.selectbox(
            "Start from period", series.periods[::-1], **bound("start", start, lambda new: workspace.edit(start=new))
        )
    length = f"A period is {series.period_days or 7:g} days."
    st.slider("Periods to look ahead", 2, 26, help=length, **_setting(workspace, "periods"))
    _behaviour(workspace)
    with st.expander("Size of the full study"):
        st.number_input("Players", 100, 1_000_000, step=1000, **_setting(workspace, "players"))
        st.number_input("Runs to average", 1, 200, **_setting(workspace, "replicates"))
        st.number_input("Random seed", 0, 10**9, **_setting(workspace, "seed"))


def _setting(workspace: Workspace, key: str) -> dict[str, Any]:
    usual = Scenario.model_fields[key].default
    value = workspace.work.settings.get(key, usual)
    return bound(key, value, lambda new: workspace.edit(settings=with_key(workspace.work.settings, key, new, usual)))


def _behaviour(workspace: Workspace) -> None:
    def choose(preset: str) -> None:
        workspace.edit(behaviour={} if preset == "default" else {"preset": preset})

    def move(key: str, value: float) -> None:
        workspace.edit(behaviour=with_key(workspace.work.behaviour, key, value, usual[key]))

    preset = workspace.work.behaviour.get("preset", "default")
    about = "The games' presets are fitted to real players. The sliders start from the one that you pick."
    st.selectbox(
        "How players behave", _PRESETS, format_func=_PRESETS.__getitem__, help=about, **bound("preset", preset, choose)
    )
    usual = behaviour_of(preset).model_dump()
    values = usual | workspace.work.behaviour
    for key, (label, low, high, meaning) in _SLIDERS.items():
        keywords = bound(key, values[key], partial(move, key))
        st.slider(label, min(low, usual[key]), max(high, usual[key]), step=0.05, help=meaning, **keywords)
    st.button(
        "Reset the sliders",
        on_click=choose,
        args=(preset,),
        disabled=_SLIDERS.keys().isdisjoint(workspace.work.behaviour),
    )
