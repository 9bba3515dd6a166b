"""The result of a what-if."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from deckflux.core.errors import InputError
from deckflux.core.names import unknown
from deckflux.core.series import MetaSeries
from deckflux.io.folder import write_series_files
from deckflux.reports.page import Page
from deckflux.sim.history import to_series
from deckflux.sim.scenario.setup import Setup
from deckflux.studies.result import Formats, Result, jsonable
from deckflux.studies.whatif import tables
from deckflux.studies.whatif.runs import Arm
from deckflux.studies.whatif.wording import FORMATS, answer_of, restless_baseline

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@dataclass(eq=False, repr=False)
class WhatIf(Result):
    """Each table has a `candidate` column; a scenario without candidates is the only one, under its own name."""

    setup: Setup
    unpatched: Arm
    arms: list[Arm]

    @cached_property
    def effects(self) -> pd.DataFrame:
        """Each archetype in the last period. `low` and `high` bound an 80% interval of `change`."""
        return self._for_each_arm(lambda arm: tables.effects_table(self.unpatched, arm))

    @cached_property
    def candidates(self) -> pd.DataFrame:
        """The candidates side by side: what each does to the deck `focus`, and to the meta."""
        return tables.candidates_table(self.unpatched, self.arms, self.focus)

    @cached_property
    def shares(self) -> pd.DataFrame:
        """Every archetype's share in every period, with and without the events."""
        return self._for_each_arm(lambda arm: tables.shares_table(self.setup, self.unpatched, arm))

    @cached_property
    def card_changes(self) -> pd.DataFrame:
        """The win-rate change that each card change implies for each deck that holds the card."""
        return self._for_each_arm(lambda arm: tables.card_changes_table(self.setup, arm))

    @cached_property
    def matchups(self) -> pd.DataFrame:
        """Every pair's win rate in the last period, with and without the events."""
        return self._for_each_arm(lambda arm: tables.matchups_table(self.unpatched, arm))

    @cached_property
    def destinations(self) -> pd.DataFrame:
        """What the players who started on the deck `focus` play in the last period."""
        return self._for_each_arm(lambda arm: tables.destinations_table(self.unpatched, arm, self.focus))

    @cached_property
    def focus(self) -> str:
        """The deck that the patch is about: of those most often hit, or else added, the one that moves most."""
        effects = self.effects.assign(
            new=~self.effects["archetype"].isin(self.unpatched.names) & (not self.setup.replay),
            size=self.effects["change"].abs().round(9),
        )
        decks = effects.groupby("archetype").agg({"hit": "sum", "new": "sum", "size": "sum", "start_share": "max"})
        decks["new"] *= decks["hit"] == 0
        return str(decks.sort_values(list(decks.columns), kind="stable").index[-1])

    @property
    def warnings(self) -> tuple[str, ...]:
        last = self.setup.periods
        late = any(
            event.period == last and event.kind in ("nerf", "buff", "rules")
            for _, event in self.setup.scenario.placed_events()
        )
        unseen = (
            "Players see a patch's win rates one period after it lands, so one in the last period has no time to act."
        )
        return (*self.setup.warnings, *[unseen] * late, *restless_baseline(self.setup, self.unpatched))

    def series(self, candidate: str | None = None) -> MetaSeries:
        """The simulated series, summed over replicates: of the first candidate, or of the one named."""
        arms = {arm.name: arm for arm in self.arms}
        if candidate is not None and candidate not in arms:
            raise InputError(unknown("candidate", candidate, arms))
        return self._series_of(self.arms[0] if candidate is None else arms[candidate])

    def baseline(self) -> MetaSeries:
        """The same without the events."""
        return self._series_of(self.unpatched)

    def strongest_chances(self) -> dict[str, float]:
        """For each candidate, the fraction of the draws in which it moves the deck `focus` most."""
        moves = [
            np.abs(arm.drawn_changes[:, arm.names.index(self.focus)])
            for arm in self.arms
            if arm.drawn_changes is not None and self.focus in arm.names
        ]
        if len(moves) < len(self.arms):
            return {}
        strongest = np.array(moves) >= np.max(moves, axis=0) - 1e-12
        return dict(zip((arm.name for arm in self.arms), (strongest / strongest.sum(axis=0)).mean(axis=1), strict=True))

    @property
    def answer(self) -> str:
        return answer_of(self)

    @property
    def table(self) -> pd.DataFrame:
        return self.candidates if len(self.arms) > 1 else self.effects.drop(columns="candidate")

    def _formats(self, table: pd.DataFrame) -> Formats:
        return FORMATS

    def plot(self, decks: int = 12) -> "Figure":
        """The winners and losers that move most, with their intervals."""
        from deckflux.studies.whatif.figures import effects_figure

        return effects_figure(self.effects, decks)

    def plot_shares(self, candidate: str | None = None) -> "Figure":
        """Shares over time: of the first candidate, or of the one named."""
        from deckflux.studies.whatif.figures import shares_figure

        return shares_figure(self, next((arm for arm in self.arms if arm.name == candidate), self.arms[0]))

    def report(self) -> Page:
        from deckflux.studies.whatif.report import build_report

        return build_report(self)

    def to_json(self) -> dict[str, Any]:
        effects = {name: rows.drop(columns="candidate") for name, rows in self.effects.groupby("candidate", sort=False)}
        scenario = self.setup.scenario
        document = {
            "name": scenario.name,
            "answer": self.answer,
            "seed": scenario.seed,
            "periods": self.setup.periods,
            "players": scenario.players,
            "replicates": scenario.replicates,
            "effects": effects[self.arms[0].name],
            "candidates": [{"name": each.name, "effects": effects[each.name]} for each in scenario.candidates],
            "card_changes": self.card_changes,
            "warnings": self.warnings,
        }
        return dict(jsonable(document))

    def _write_files(self, folder: Path) -> None:
        if self.unpatched.record is None:
            return
        write_series_files(self.baseline(), folder / "baseline")
        write_series_files(self.series(), folder / "scenario")
        for number, candidate in enumerate(self.setup.scenario.candidates, start=1):
            slug = "-".join([str(number), *re.findall(r"[a-z0-9]+", candidate.name.lower())])[:48]
            write_series_files(self.series(candidate.name), folder / "candidates" / slug)

    def _series_of(self, arm: Arm) -> MetaSeries:
        if arm.record is None:
            raise InputError("no matches were played, so there is no series; run with agents=True")
        return to_series(arm.record, arm.expected.world, arm.events, arm.name)

    def _for_each_arm(self, table_of: Callable[[Arm], pd.DataFrame]) -> pd.DataFrame:
        parts = [table_of(arm).assign(candidate=arm.name) for arm in self.arms]
        joined = pd.concat([part for part in parts if len(part)] or parts[:1], ignore_index=True)
        return joined[["candidate", *joined.columns.drop("candidate")]]
