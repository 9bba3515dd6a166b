"""The result of a balance search."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from deckflux.core.series import MetaSeries
from deckflux.io.folder import write_series_files
from deckflux.reports.numbers import percent, points, whole_percent
from deckflux.reports.page import Page
from deckflux.sim.events import Event
from deckflux.sim.scenario import Scenario
from deckflux.sim.scenario.setup import Setup
from deckflux.studies.balance.goals import Goal
from deckflux.studies.balance.levers import Budget
from deckflux.studies.result import Formats, Result, jsonable
from deckflux.studies.whatif.wording import FORMATS

if TYPE_CHECKING:
    from matplotlib.figure import Figure

# The trade-off as reports and the terminal show it.
PATCH_COLUMNS = ("patch", "size", "miss", "confirmed", "across_behaviours", "across_all", "collateral")
PATCH_FORMATS = {"miss": points, "across_behaviours": whole_percent, "across_all": whole_percent, "collateral": percent}


@dataclass(eq=False, repr=False)
class Balance(Result):
    """`patches` is the trade-off: the best patch found at each size, and last the nerf to the top deck's cards.

    `events` and `effects` are those of row `chosen`: the smallest patch that meets the goal and that agents confirm;
    failing that, the smallest that meets it; failing that, the closest. `met` says whether it meets the goal.
    """

    setup: Setup
    goal: Goal
    budget: Budget
    patches: pd.DataFrame
    chosen: int
    events: tuple[Event, ...]
    effects: pd.DataFrame
    patches_tried: int

    @property
    def met(self) -> bool:
        return bool(self.patches["meets_goal"].iloc[self.chosen])

    @property
    def warnings(self) -> list[str]:
        return [*self.setup.warnings, *([] if self.met else ["The goal is not met."])]

    @property
    def scenario(self) -> Scenario:
        """The scenario with the patch added, ready for `run`."""
        scenario = self.setup.scenario
        name = str(self.patches["patch"].iloc[self.chosen])
        verdict = "Meets the goal" if self.met else "The closest patch found; it does NOT meet the goal"
        keys = {"name": name, "description": f"{verdict}: {', '.join(self.goal.clauses())}."}
        keys_before = {key: value for key, value in scenario.to_dict().items() if key != "candidates"}
        return Scenario.from_dict(keys_before | keys | {"events": [*scenario.events, *self.events]}, scenario.file)

    @property
    def answer(self) -> str:
        row, goal = self.patches.iloc[self.chosen], " and ".join(self.goal.clauses())
        if not self.met:
            most = self.budget.max_changes
            return (
                f"No patch of at most {most} change{'s' * (most > 1)} was found that gives {goal}. The closest, "
                f"“{row['patch']}”, misses by {100 * row['miss']:.1f} points; allow more changes or larger steps."
            )
        if not self.events:
            return f"No patch is needed: the meta already has {goal}."
        agents = f"Agents on fresh seeds {'confirm' if row['confirmed'] else 'do not confirm'} it"
        holding, link = row["across_behaviours"], "and" if row["confirmed"] else "though"
        holds = "" if pd.isna(holding) else f", {link} it holds for {holding:.0%} of plausible behaviours"
        return f"“{row['patch']}” gives {goal} after {self.setup.periods} periods. {agents}{holds}."

    @property
    def against_top_deck_nerf(self) -> str:
        """Whether the search beats simply nerfing the top deck's cards, in a sentence."""
        simple, row = self.patches.iloc[-1], self.patches.iloc[self.chosen]
        if simple["source"] != "top deck":
            return ""
        named = f"simply nerfing the top deck (“{simple['patch']}”)"
        if not simple["meets_goal"]:
            better = row["miss"] < simple["miss"] - 1e-6
            verdict = "beats" if better else "does not beat"
            return f"This {verdict} {named}, which misses by {100 * simple['miss']:.1f} points."
        verdict = (
            "beats" if (row["size"], row["collateral"]) < (simple["size"], simple["collateral"]) else "does not beat"
        )
        return (
            f"This {verdict} {named}: size {row['size']:g} against {simple['size']:g}, and it hits bystanders with "
            f"{row['collateral']:.1%} of play against {simple['collateral']:.1%}."
        )

    @property
    def table(self) -> pd.DataFrame:
        return self.patches

    def _formats(self, table: pd.DataFrame) -> Formats:
        return FORMATS | PATCH_FORMATS

    def plot(self) -> "Figure":
        """Patch size against distance from the goal."""
        from deckflux.studies.balance.report import trade_off_figure

        return trade_off_figure(self)

    def report(self) -> Page:
        from deckflux.studies.balance.report import build_report

        return build_report(self)

    def to_json(self) -> dict[str, Any]:
        document = {
            "answer": self.answer,
            "met": self.met,
            "goal": self.goal.model_dump(exclude_none=True),
            "events": self.scenario.to_dict()["events"][len(self.setup.scenario.events) :],
            "chosen": self.chosen,
            "against_top_deck_nerf": self.against_top_deck_nerf,
            "patches": self.patches,
            "effects": self.effects,
            "warnings": self.warnings,
        }
        return dict(jsonable(document))

    def _files_that_hold_paths(self, out: Path) -> dict[str, str]:
        scenario = self.scenario.moved_to(out / "patch.toml")
        in_memory = isinstance(scenario.meta.data, MetaSeries)
        return {"patch.toml": scenario.with_settings({"meta.data": "data"} if in_memory else {}).to_toml()}

    def _write_files(self, folder: Path) -> None:
        if isinstance(series := self.setup.scenario.meta.data, MetaSeries):
            write_series_files(series, folder / "data")
