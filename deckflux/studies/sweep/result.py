"""What `sweep` returns: every point's outcome and the keys that it hangs on, in tables, sentences and a report."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from importlib.metadata import version
from typing import TYPE_CHECKING, ClassVar

import numpy as np
import pandas as pd

from deckflux.core.names import NEW_DECKS
from deckflux.core.notes import Note, info, warning
from deckflux.core.words import counted, listed
from deckflux.reports.numbers import percent, points, whole_percent
from deckflux.reports.page import Page
from deckflux.sim.scenario.schema import NO_PATCH
from deckflux.sim.scenario.setup import Setup
from deckflux.studies.experiment import Experiment
from deckflux.studies.goals import Goal
from deckflux.studies.result import Formats, Result
from deckflux.studies.sweep.designs import (
    ASSUMPTIONS,
    FEWEST_VALUES,
    NO_SPREAD,
    Design,
    fisher_table,
    meaning_of,
    sensitivity,
)
from deckflux.studies.whatif.wording import axis_labels

if TYPE_CHECKING:
    from matplotlib.figure import Figure

OUTCOMES = {"change": "change of share", "share": "share", "win_rate": "win rate"}

_SMALL_SHARE = 0.005
_DESIGN_NAMES = {"grid": "a full grid", "lhs": "a Latin hypercube", "sobol": "a Sobol design"}
_MOST_CELLS, _MOST_DECKS, _MOST_PANELS = 12, 8, 3


@dataclass(eq=False, repr=False)
class Sweep(Result):
    """A scenario at many settings. `outcome` of `archetype` is what `points`, `summary` and `sensitivity` are about."""

    setup: Setup
    design: Design
    agents: bool
    rows: pd.DataFrame  # for each point that ran, candidate and deck: the deck at the last period
    errors: Mapping[int, str]  # by point, for those that could not run
    asked_archetype: str | None = None
    asked_outcome: str | None = None
    goal: Goal | None = None  # with one, `rows` has `meets_goal`, and with an engine `confirmed`
    is_assumed: bool = False  # whether the user left the keys to the sweep
    games: int = 0  # of an engine

    TABLES = (("sweep", "table"), "summary", "sensitivity", "decks", "fisher", "tipping_points", "failures")
    JSON = (
        *(("design", "design.kind"), "agents", ("keys", "design.keys"), ("verdict", "verdict_word"), "answer"),
        *("archetype", "outcome", "tipping_note", "summary", "ranking", "sensitivity", "decks", "points", "failures"),
        *("fisher", "tipping_points", "games", "warnings"),
    )
    FORMATS: ClassVar[Formats] = {
        **dict.fromkeys(["start_share", "baseline_share", "share", "share_error", "moved"], percent),
        **dict.fromkeys(["baseline_win_rate", "win_rate"], percent),
        **dict.fromkeys(["change", "lowest_change", "median_change", "highest_change"], points),
        **dict.fromkeys(["lowest_at", "highest_at", "falls_at", "rises_at", "part_of_variance"], whole_percent),
        **dict.fromkeys(["first_order", "first_order_margin", "total", "total_margin", "margin"], whole_percent),
    }

    @property
    def verdict_word(self) -> str:
        if self.goal:
            return "Goal met" if len(self._working) else "Goal not met"
        signs = np.sign(self.points["change"].round(7)).unique().tolist()
        if not self._has_outcome or self.outcome != "change" or not self._has_effect:
            return ""
        return "Holds" if signs in ([1], [-1]) else "Depends"

    @property
    def answer(self) -> str:
        if not self._has_outcome:
            return f"{self.archetype} has no {OUTCOMES[self.outcome]} at any setting, because it is not legal by then."
        return " ".join(filter(None, [_goal_sentence(self) or _spread_sentence(self), _ranking_sentence(self)]))

    @property
    def details(self) -> list[str]:
        """The lines under the answer."""
        lines = [f"Goal: {listed(self.goal.clauses())}.", _spread_sentence(self)] if self.goal else []
        lines += [_order_sentence(self), *_tipping_sentences(self)] if self._has_outcome else []
        if self.games:
            is_spent = any(note.code == "engine_budget_spent" for note in self.setup.notes)
            lines.append(f"This rests on {counted(self.games, 'game')}{', and more would sharpen it' * is_spent}.")
        return [*filter(None, lines)]

    @property
    def notes(self) -> list[Note]:
        of_one_stage = ("engine_games", "engine_budget_spent")
        notes = [note for note in self.setup.notes if note.code not in of_one_stage]
        if self.errors:
            number, message = next(iter(self.errors.items()))
            count = f"{len(self.errors):,} of {len(self.design.fractions):,}"
            notes.insert(
                0, warning("failed_points", f"{count} points failed and are left out. Point {number}: {message}")
            )
        for segment in self.setup.scenario.segments:
            for key in (key for key in sorted(segment.model_fields_set) if f"behaviour.{key}" in self.design.keys):
                finding = f"The segment {segment.name!r} sets its own {key}, so varying the common one leaves it alone."
                notes.append(warning("segment_overrides_key", finding, option=f"behaviour.{key}"))
        return notes

    @cached_property
    def archetype(self) -> str:
        """The one asked for; else the one that the events move most, or the most played if they move none."""
        if self.asked_archetype:
            return self.asked_archetype
        shares = self.rows[["baseline_share", "share"]] + _SMALL_SHARE
        # In points and in proportion, or the rival that gains a deck's players could come before the deck itself.
        moves = self.rows["change"] * np.log(shares["share"] / shares["baseline_share"])
        sizes = (moves if self._has_effect else shares["share"]).groupby(self.rows["archetype"], sort=False)
        return str(sizes.mean().drop(NEW_DECKS, errors="ignore").idxmax())

    @cached_property
    def outcome(self) -> str:
        """The one asked for; else the change of share, or the share itself if the events change none."""
        return self.asked_outcome or ("change" if self._has_effect else "share")

    @cached_property
    def table(self) -> pd.DataFrame:
        """One row for each point, candidate and deck: the point's settings, and the deck at the last period."""
        return self._settings.merge(self.rows, on="point")

    @cached_property
    def points(self) -> pd.DataFrame:
        """The rows of `table` for the one archetype."""
        return self._settings.merge(self.rows[self.rows["archetype"] == self.archetype], on="point")

    @cached_property
    def failures(self) -> pd.DataFrame:
        """The points that could not run, and why."""
        return self._settings.iloc[list(self.errors)].assign(error=list(self.errors.values()))

    @cached_property
    def summary(self) -> pd.DataFrame:
        """For each candidate: the outcome's spread, and at what fraction of points it is the lowest and the highest."""
        outcomes = self.outcomes
        table = pd.DataFrame({"lowest": outcomes.min(), "median": outcomes.median(), "highest": outcomes.max()})
        if len(outcomes.columns) > 1:
            whole = outcomes.dropna()
            table["lowest_at"] = whole.le(whole.min(axis=1) + NO_SPREAD, axis=0).mean()
            table["highest_at"] = whole.ge(whole.max(axis=1) - NO_SPREAD, axis=0).mean()
        return table.rename_axis("candidate").reset_index()

    @cached_property
    def sensitivity(self) -> pd.DataFrame:
        """For each candidate, the keys ranked by the part of the outcome's variance that they account for."""
        tables = {name: sensitivity(self.design, column.to_numpy()) for name, column in self.outcomes.items()}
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
        rows = self.rows.assign(falls=self.rows["change"] < -NO_SPREAD, rises=self.rows["change"] > NO_SPREAD)
        table = rows.groupby(["candidate", "archetype"], sort=False).agg(
            start_share=("start_share", "median"),
            lowest_change=("change", "min"),
            median_change=("change", "median"),
            highest_change=("change", "max"),
            falls_at=("falls", "mean"),
            rises_at=("rises", "mean"),
        )
        return table.reset_index()

    @cached_property
    def fisher(self) -> pd.DataFrame:
        """The Fisher information of all decks' shares, for each step of each key that a grid varies over numbers."""
        return fisher_table(self.design, self._settings, self.rows, exact=not self.agents)

    @cached_property
    def tipping_points(self) -> pd.DataFrame:
        """The rows of `fisher` at which the information peaks."""
        return self.fisher[self.fisher["tips"]].drop(columns="tips").reset_index(drop=True)

    @property
    def tipping_note(self) -> str:
        """Why no tipping point is marked; empty if one is."""
        if len(self.tipping_points):
            return ""
        if self.fisher.empty:
            return (
                f"Tipping points were not looked for: that needs a grid with {FEWEST_VALUES} numbers or more for a key."
            )
        if not self.agents:
            return "No tipping point: nowhere inside these ranges do the shares move much faster than on both sides."
        if self.rows["share_error"].isna().any():
            return "Tipping points cannot be told from the agents' noise with one replicate."
        return "No tipping point stands out from the agents' noise; more players or replicates may show one."

    @property
    def has_ranking(self) -> bool:
        """Whether there are several keys, and the design could tell their parts of the variance."""
        return len(self.design.keys) > 1 and bool(self.sensitivity[self.ranked_by].notna().any())

    @property
    def formats(self) -> Formats:
        """`FORMATS`, with those of the columns whose unit is the outcome's."""
        unit = points if self.outcome == "change" else percent
        return {**self.FORMATS, **dict.fromkeys(["lowest", "median", "highest"], unit)}

    @property
    def ranked_by(self) -> str:
        """The index by which keys are ranked. A Latin hypercube gives no total index."""
        return "first_order" if self.design.kind == "lhs" else "total"

    @property
    def subject(self) -> str:
        """The outcome in words."""
        return f"{self.archetype}’{'' if self.archetype.endswith('s') else 's'} {OUTCOMES[self.outcome]}"

    @cached_property
    def outcomes(self) -> pd.DataFrame:
        """`[point, candidate]`; NaN where a point failed."""
        wide = self.points.pivot(index="point", columns="candidate", values=self.outcome)
        return wide.reindex(index=self._settings["point"], columns=self.rows["candidate"].unique())

    def name_of(self, key: str) -> str:
        """A key as the user named it, and in words if they did not."""
        return ASSUMPTIONS.get(key, key) if self.is_assumed else key

    def trimmed(self, table: pd.DataFrame) -> pd.DataFrame:
        """One of its tables, without the columns that say nothing in this sweep."""
        table = table.dropna(axis=1, how="all")
        if len(self.design.keys) == 1:
            table = table.drop(columns="given", errors="ignore")
        return table.drop(columns="candidate") if len(self.summary) == 1 else table

    def plot(self) -> "Figure":
        """The outcome against each key."""
        from deckflux.studies.sweep.figures import response_panels

        names = {key: self.name_of(key) for key in self.ranking["key"]}
        points, tips = self.points.rename(columns=names), self.tipping_points.replace({"key": names})
        return response_panels(points, list(names.values()), self.outcome, self.subject, tips)

    def report(self) -> Page:
        setup, design = self.setup, self.design
        size = f"{len(design.fractions):,} settings, from {_DESIGN_NAMES[design.kind]}"
        page = self._open_page(f"Sweep: {setup.scenario.name}", [size, setup.source], setup.synthetic, warn=False)
        page.bullets(self.details)
        if self._has_outcome:
            page.heading("How the outcome moves")
            caption = "Each dot is one setting, at the last period. Lines are means over all the other keys."
            page.figure(self.plot(), caption + " The meta tips in the shaded steps." * (not self.tipping_note))
            if len(self.summary) > 1:
                page.text("“Lowest at” is the part of all settings at which no other candidate gives a lower outcome.")
            page.table(self.summary, "summary", self.formats)
        page.warning(*self.warnings_below)
        page.heading("What was varied")
        keys = [(each.key, each.describe(), meaning_of(each.key, setup.scenario) or None) for each in design.factors]
        page.table(pd.DataFrame(keys, columns=["key varied", "values", "meaning"]).dropna(axis=1, how="all"))
        page.heading("Tipping points")
        page.text(self.tipping_note or "In these steps, a small change of the key moves the meta most.")
        if len(self.tipping_points):
            page.table(self.trimmed(self.tipping_points), "tipping_points", self.formats, rows=15)
        if self.has_ranking:
            _add_ranking(page, self)
        if setup.launch:
            _add_launch(page, setup, self.rows)
        if self._has_effect or not setup.launch:
            page.heading("Every deck")
            page.text("Changes of share against each setting's own baseline, in points, the largest first.")
            largest = self.decks.sort_values("median_change", key=abs, ascending=False, kind="stable")
            page.table(self.trimmed(largest), "decks", self.formats, rows=15)
        _add_method(page, self)
        return page

    def csv_tables(self) -> dict[str, pd.DataFrame]:
        return {name: table for name, table in super().csv_tables().items() if len(table) or name != "failures"}

    def _formats(self, table: pd.DataFrame) -> Formats:
        return self.formats

    def _glance(self) -> pd.DataFrame:
        return self.points

    @property
    def _has_outcome(self) -> bool:
        return bool(self.points[self.outcome].notna().any())

    @property
    def _working(self) -> pd.DataFrame:
        """A row for each point and candidate that meets the goal, with an engine on fresh seeds too."""
        return self.points[self.points["confirmed" if "confirmed" in self.points else "meets_goal"]]

    @property
    def _has_effect(self) -> bool:
        return bool(self.rows["change"].abs().max() > NO_SPREAD)

    @cached_property
    def _settings(self) -> pd.DataFrame:
        table = pd.DataFrame(self.design.points())
        mixed = {key: table[key].map(str) for key in self.design.keys if table[key].dtype == object}
        return table.assign(**mixed).rename_axis("point").reset_index()


def _goal_sentence(result: Sweep) -> str:
    if not result.goal:
        return ""
    tried = f"the {result.points['point'].nunique():,} settings tried"
    if not (working := result._working["point"].nunique()):
        return f"None of {tried} meets the goal."
    fresh = ", also when played again" if "confirmed" in result.points else ""
    return f"The goal is met at {working:,} of {tried}{fresh}."


def _spread_sentence(result: Sweep) -> str:
    values = result.points[result.outcome].dropna()
    low, high, share = values.min(), values.max(), result.subject.replace(OUTCOMES["change"], "share")
    if result.outcome != "change":
        return f"{result.subject} ends between {percent(low)} and {percent(high)}."
    falls, rises = (values < -NO_SPREAD).mean(), (values > NO_SPREAD).mean()
    if not (falls or rises):
        return f"The events do not change {share} at any setting."
    verb = "falls" if falls >= rises else "rises"
    if max(falls, rises) < 1:
        return f"{share} {verb} {_how_often(max(falls, rises))}: it changes by {points(low)} to {points(high)} points."
    return f"{share} {verb} every time, by {100 * values.abs().min():.1f} to {100 * values.abs().max():.1f} points."


def _ranking_sentence(result: Sweep) -> str:
    if (result.outcomes.max() - result.outcomes.min()).max() <= NO_SPREAD:
        return "Nothing that was varied makes a difference."
    if len(result.design.keys) == 1:
        return ""
    top = result.ranking.dropna(subset="part").head(2)
    if top.empty:
        return "These settings are too few to say what matters most."
    are_tied = np.ptp(top["part"]) < np.hypot(*top["margin"].fillna(0))
    subject = result.subject if result.goal else "That"
    return f"{subject} depends most on {' and on '.join(map(result.name_of, top['key'][: 1 + are_tied]))}."


def _order_sentence(result: Sweep) -> str:
    if len(result.summary) == 1 or result.summary["lowest_at"].isna().all():
        return ""
    end = "highest" if result.outcome == "change" and result.summary["median"].mean() > 0 else "lowest"
    best = result.summary.sort_values(f"{end}_at", ascending=False, kind="stable").iloc[0]
    return f"“{best['candidate']}” leaves it {end} {_how_often(best[f'{end}_at'])}."


def _tipping_sentences(result: Sweep) -> Iterator[str]:
    for key, peaks in result.tipping_points.groupby("key", sort=False):
        sharpest = peaks.sort_values("information", ascending=False, kind="stable").iloc[0]
        lines = result.fisher.loc[result.fisher["key"] == key, ["candidate", "given"]].drop_duplicates()
        tipped = len(peaks.drop_duplicates(["candidate", "given"]))
        where = f"between {sharpest['low']:.4g} and {sharpest['high']:.4g}".replace(" -", " −")
        moves = f"{percent(sharpest['moved'])} of play moves, most from {sharpest['loser']} and to {sharpest['gainer']}"
        cases = f" in {tipped} of {len(lines)} cases" if len(lines) > 1 else ""
        sharply = ", most sharply" if len(peaks) > 1 else ""
        yield f"The meta tips along {result.name_of(str(key))}{cases}{sharply} {where}: there {moves}."


def _how_often(part: float) -> str:
    return "every time" if part == 1 else f"{whole_percent(min(part, 0.99))} of the time"


def _add_ranking(page: Page, result: Sweep) -> None:
    page.heading("What matters most")
    page.table(result.trimmed(result.sensitivity), "sensitivity", result.formats)
    page.note(
        "The first-order index is the part of the variance that a key explains alone. The total index adds what it "
        "does together with other keys, so totals can add up to more than 100%. Both hold only for the values tried: "
        "widen a key's range and it climbs. Any margins bound 80% intervals, which more points narrow.",
        "Simulation noise counts towards every total, so small ones may be only noise." if result.agents else "",
    )
    if result.design.kind == "grid":
        across, down = result.ranking["key"][:2]
        means = result.points.pivot_table(result.outcome, index=down, columns=across, sort=False)
        means = means.iloc[:: math.ceil(len(means) / _MOST_CELLS), :: math.ceil(means.shape[1] / _MOST_CELLS)]
        spread = means - (0 if result.outcome == "change" else means.mean(axis=None))
        cells = means.map(result.formats[result.outcome], na_action="ignore").fillna("")
        page.grid(cells, spread / max(spread.abs().max().max(), NO_SPREAD))
        page.note(f"{result.subject} by {down} (rows) and {across} (columns). Other keys and candidates are averaged.")


def _add_method(page: Page, result: Sweep) -> None:
    page.heading("What was run")
    page.text(
        "Every value within a range is equally likely, and all other keys stay as the scenario has them. The spread "
        "shows what these keys can do. It is not an interval for the forecast.",
        info("sweep_is_no_interval", "", option="run", advice="`deckflux run` gives that."),
    )
    page.bullets(result.remarks)
    shown = result.points.drop(columns=["archetype", "start_share"])
    page.table(result.trimmed(shown), formats=result.formats, folded=f"{result.archetype} at each point", rows=100)
    page.note("tables/sweep.csv has every point, candidate and deck.")
    if len(result.failures):
        page.table(result.failures, "failures", folded="Points that failed", rows=100)
    page.code(result.setup.scenario.to_toml(), folded=f"The scenario, as deckflux {version('deckflux')} ran it")


def _add_launch(page: Page, setup: Setup, rows: pd.DataFrame) -> None:
    """`rows` has each point's last shares, by candidate and archetype."""
    from deckflux.studies.balance.figures import course_figure

    page.heading("Where the launch leads")
    shares = rows.groupby(["candidate", "archetype"], sort=False)["share"].agg(["min", "median", "max"])
    shares = shares.set_axis(["lowest_share", "median_share", "highest_share"], axis=1)
    table = shares.sort_values("median_share", ascending=False, kind="stable").reset_index()
    page.text("Each deck's share at the end, over all the settings.")
    formats = dict.fromkeys(shares.columns, percent)
    page.table(table if len(setup.arms()) > 1 else table.drop(columns="candidate"), formats=formats, rows=15)

    decks, (labels, axis) = table["archetype"].unique()[:_MOST_DECKS], axis_labels(setup)
    runs = list(zip([NO_PATCH, *setup.arms()], Experiment.of_scenario(setup).try_expectation(), strict=True))
    courses = {
        name: pd.DataFrame(run.shares, labels, run.names).reindex(columns=decks)
        for name, run in runs[: _MOST_PANELS if any(setup.arms().values()) else 1]
        if not isinstance(run, Exception)
    }
    if courses:
        page.figure(course_figure(courses, axis, None), "The way there from even shares, with no key varied.")
