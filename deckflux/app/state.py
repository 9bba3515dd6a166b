"""What the page remembers for one browser tab. Widgets only show it, so nothing is lost when one is not drawn."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any

import streamlit as st

from deckflux.app.dataset import demo_dataset
from deckflux.app.jobs import Finished, Job
from deckflux.app.work import Work
from deckflux.studies.balance import Balance
from deckflux.studies.compare import Comparison
from deckflux.studies.whatif import WhatIf

TABS = DATA, META, PATCH, STUDY, RECOMMEND, REPLAY = (
    "Data",
    "The meta",
    "Build a patch",
    "Full study",
    "Recommend a patch",
    "Simulated against observed",
)


@dataclass
class Workspace:
    """The work on one set of data, and its latest results."""

    work: Work
    study: Finished[WhatIf] | None = None
    recommendation: Finished[Balance] | None = None
    replay: Finished[Comparison] | None = None
    _kept: dict[str, tuple[object, Any]] = field(default_factory=dict)

    def edit(self, **fields: Any) -> None:
        self.work = replace(self.work, **fields)

    def kept(self, name: str, inputs: object, make: Callable[[], Any]) -> Any:
        """What `make` returns, made again only when `inputs` change."""
        if name not in self._kept or self._kept[name][0] != inputs:
            self._kept[name] = inputs, make()
        return self._kept[name][1]


@dataclass
class State:
    """The demo and the user's data have a workspace each, so that a look at one costs nothing on the other."""

    demo: Workspace = field(default_factory=lambda: Workspace(Work(demo_dataset())))
    own: Workspace | None = None
    on_demo: bool = True
    job: Job | None = None
    problems: dict[str, str] = field(default_factory=dict)  # by the place on the page that shows each

    @property
    def workspace(self) -> Workspace:
        return self.demo if self.on_demo or self.own is None else self.own


def current() -> State:
    if "state" not in st.session_state:
        st.session_state["state"] = State()
    state: State = st.session_state["state"]
    return state


def bound(key: str, value: Any, store: Callable[[Any], None]) -> dict[str, Any]:
    """The keywords of a widget that shows `value`, and hands a new one to `store`."""
    st.session_state[key] = value
    return {"key": key, "on_change": lambda: store(st.session_state[key])}


def go_to(tab: str) -> None:
    """Open a tab. Call it from a widget's callback."""
    st.session_state["tab"] = tab
