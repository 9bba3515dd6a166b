"""The result of a sweep."""

from collections.abc import Mapping
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from deckflux.io.csv_text import write_csv
from deckflux.reports.numbers import percent, points, whole_percent
from deckflux.reports.page import Page
from deckflux.sim.scenario.setup import Setup
from deckflux.studies.result import Formats, Result, jsonable
from deckflux.studies.sweep.designs import Design
from deckflux.studies.sweep.sensitivity import NO_SPREAD, sensitivity

if TYPE_CHECKING:
    from matplotlib.figure import Figure

OUTCOMES = {"change": "change of share", "share": "share", "win_rate": "win rate"}


class Sweep(Result):
    """A scenario at many settings. `outcome` of `archetype` is what `points`, `summary` and `sensitivity` are about."""

    def __init__(
        self,
        setup: Setup,
        design: Design,
        agents: bool,
        rows: pd.DataFrame,
        failures: Mapping[int, str],
        archetype: str | None = None,
        outcome: str | None = None,
    ) -> None:
        self.setup, self.design, self.agents = setup, design, agents
        self._rows, self._failures = rows, failures
        changes = rows["change"].abs().groupby(rows["archetype"], sort=False).agg(["median", "max"])
        has_effect = changes["max"].max() > NO_SPREAD
        most_moved = changes.sort_values(["median", "max"], ascending=False).index[0]
        self.outcome = outcome or ("change" if has_effect else "share")
        self.archetype = archetype or str(most_moved if has_effect else changes.index[0])

    @cached_property
    def table(self) -> pd.DataFrame:
        """One row for each point, candidate and deck: the point's settings, and the deck at the last period."""
        return self._settings.merge(self._rows, on="point")

    @cached_property
    def points(self) -> pd.DataFrame:
        """The rows of `table` for the one archetype."""
        return self._settings.merge(self._rows[self._rows["archetype"] == self.archetype], on="point")

    @cached_property
    def failures(self) -> pd.DataFrame:
        """The points that could not run, and why."""
        return self._settings.iloc[list(self._failures)].assign(error=list(self._failures.values()))

    @cached_property
    def summary(self) -> pd.DataFrame:
        """For each candidate: the outcome's spread, and at what fraction of points it is the lowest and the highest."""
        outcomes = self._outcomes
        table = pd.DataFrame({"lowest": outcomes.min(), "median": outcomes.median(), "highest": outcomes.max()})
        if len(outcomes.columns) > 1:
            whole = outcomes.dropna()
            table["lowest_at"] = whole.le(whole.min(axis=1) + NO_SPREAD, axis=0).mean()
            table["highest_at"] = whole.ge(whole.max(axis=1) - NO_SPREAD, axis=0).mean()
        return table.rename_axis("candidate").reset_index()

    @cached_property
    def sensitivity(self) -> pd.DataFrame:
        """For each candidate, the keys ranked by the part of the outcome's variance that they account for."""
        tables = {name: sensitivity(self.design, column.to_numpy()) for name, column in self._outcomes.items()}
        ranked = {
            name: table.sort_values(self.ranked_by, ascending=False, kind="stable") for name, table in tables.items()
        }
        return pd.concat(ranked, names=["candidate", None]).reset_index("candidate").reset_index(drop=True)

    @cached_property
    def ranking(self) -> pd.DataFrame:
        """The keys by their `part` of the variance, with its `margin`: means over the candidates."""
        indices = self.sensitivity.groupby("key", sort=False)
        table = indices.agg(part=(self.ranked_by, "mean"), margin=(f"{self.ranked_by}_margin", "mean"))
        return table.sort_values("part", ascending=False, kind="stable").reset_index()

    @cached_property
    def decks(self) -> pd.DataFrame:
        """For each candidate and deck: how its change of share spreads, and at what fraction of points it falls."""
        rows = self._rows.assign(falls=self._rows["change"] < -NO_SPREAD, rises=self._rows["change"] > NO_SPREAD)
        table = rows.groupby(["candidate", "archetype"], sort=False).agg(
            start_share=("start_share", "median"),
            lowest_change=("change", "min"),
            median_change=("change", "median"),
            highest_change=("change", "max"),
            falls_at=("falls", "mean"),
            rises_at=("rises", "mean"),
        )
        return table.reset_index()

    @property
    def ranked_by(self) -> str:
        return "first_order" if self.design.kind == "lhs" else "total"

    @property
    def subject(self) -> str:
        return f"{self.archetype}’s {OUTCOMES[self.outcome]}"

    @property
    def warnings(self) -> list[str]:
        failed = [
            f"{len(self._failures):,} of {len(self._settings):,} points failed and are left out. "
            f"Point {number}: {message}"
            for number, message in list(self._failures.items())[:1]
        ]
        varied = {key.removeprefix("behaviour.") for key in self.design.keys if key.startswith("behaviour.")}
        overridden = [
            f"The segment {segment.name!r} sets its own {key}, so behaviour.{key} does not reach it."
            for segment in self.setup.scenario.segments
            for key in sorted(varied & segment.model_fields_set)
        ]
        return [*failed, *overridden, *self.setup.warnings]

    @property
    def answer(self) -> str:
        if self.points[self.outcome].isna().all():
            return f"{self.archetype} has no {OUTCOMES[self.outcome]} at any setting, because it is not legal by then."
        return " ".join(filter(None, [self._spread_sentence(), self._ranking_sentence(), self._order_sentence()]))

    def plot(self) -> "Figure":
        from deckflux.studies.sweep.figures import response_panels

        return response_panels(self.points, list(self.ranking["key"]), self.outcome, self.subject)

    def report(self) -> Page:
        from deckflux.studies.sweep.report import sweep_report

        return sweep_report(self)

    def to_json(self) -> dict[str, Any]:
        about = {"design": self.design.kind, "agents": self.agents, "keys": self.design.keys}
        about |= {"answer": self.answer, "archetype": self.archetype, "outcome": self.outcome}
        tables = {
            name: getattr(self, name) for name in ("summary", "ranking", "sensitivity", "decks", "points", "failures")
        }
        return dict(jsonable(about | tables | {"warnings": self.warnings}))

    def _formats(self, table: pd.DataFrame) -> Formats:
        from deckflux.studies.sweep.report import formats

        return formats(self)

    def _glance(self) -> pd.DataFrame:
        return self.points

    def _write_files(self, folder: Path) -> None:
        write_csv(self.table, folder / "tables" / "sweep.csv")

    @cached_property
    def _settings(self) -> pd.DataFrame:
        table = pd.DataFrame(self.design.points())
        mixed = {key: table[key].map(str) for key in self.design.keys if table[key].dtype == object}
        return table.assign(**mixed).rename_axis("point").reset_index()

    @cached_property
    def _outcomes(self) -> pd.DataFrame:
        """`[point, candidate]`; NaN where a point failed."""
        wide = self.points.pivot(index="point", columns="candidate", values=self.outcome)
        return wide.reindex(index=self._settings["point"], columns=self._rows["candidate"].unique())

    def _spread_sentence(self) -> str:
        values = self.points[self.outcome].dropna()
        candidates = f" and {len(self.summary)} candidates" if len(self.summary) > 1 else ""
        opening = f"Across {self.points['point'].nunique():,} settings{candidates},"
        low, high = values.min(), values.max()
        if self.outcome != "change":
            return f"{opening} {self.subject} lies between {percent(low)} and {percent(high)}."
        falls, rises = (values < -NO_SPREAD).mean(), (values > NO_SPREAD).mean()
        if not (falls or rises):
            return f"{opening} the events do not change {self.archetype}’s share."
        verb = "falls" if falls >= rises else "rises"
        extent = f"it changes by {points(low)} to {points(high)} points"
        return f"{opening} {self.archetype}’s share {verb} {_how_often(max(falls, rises))}: {extent}."

    def _ranking_sentence(self) -> str:
        if (self._outcomes.max() - self._outcomes.min()).max() <= NO_SPREAD:
            return "Nothing that was varied makes a difference."
        if len(self.design.keys) == 1:
            return ""
        top = self.ranking.dropna(subset="part").head(2)
        if top.empty:
            return "These settings are too few to rank the keys."
        (first, second), parts = top["key"], [whole_percent(part) for part in top["part"]]
        leads = (
            f"{'On average it' if len(self.summary) > 1 else 'It'} hangs most on {first} ({parts[0]} of the variance)"
        )
        if np.ptp(top["part"]) < np.hypot(*top["margin"].fillna(0)):
            return f"{leads} and {second} ({parts[1]}), too close to tell apart."
        return f"{leads}, then on {second} ({parts[1]})."

    def _order_sentence(self) -> str:
        if len(self.summary) == 1 or self.summary["lowest_at"].isna().all():
            return ""
        end = "highest" if self.outcome == "change" and self.summary["median"].mean() > 0 else "lowest"
        best = self.summary.sort_values(f"{end}_at", ascending=False, kind="stable").iloc[0]
        return f"“{best['candidate']}” leaves it {end} {_how_often(best[f'{end}_at'])}."


def _how_often(part: float) -> str:
    return "every time" if part == 1 else f"{whole_percent(min(part, 0.99))} of the time"
