"""`compare A B`: how far one series is from another. The distances themselves are in `deckflux.analysis.comparison`."""

from dataclasses import asdict, dataclass
from functools import cached_property
from itertools import repeat
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from deckflux.analysis.comparison import Alignment
from deckflux.analysis.dynamics import Timeline, share_dynamics
from deckflux.analysis.information import Measure, Panel, check_measurable
from deckflux.analysis.resampling import Redrawn
from deckflux.core.names import NEW_DECKS, Aliases
from deckflux.core.notes import Note, info, warning
from deckflux.core.series import MetaSeries, is_unclassified
from deckflux.core.words import listed
from deckflux.io.load import load
from deckflux.reports.numbers import bits, percent, points, whole_number
from deckflux.reports.page import Page
from deckflux.reports.statistics import INFORMATION, INFORMATION_EXPLAINED, STATISTICS
from deckflux.studies.result import Formats, Result, jsonable

if TYPE_CHECKING:
    from matplotlib.figure import Figure

# More play than this on decks that only one series names points to spelling, not to behaviour.
_UNSHARED_PLAY = 0.1
# Two values read as alike within this ratio of each other, or within the least difference that counts.
_ALIKE = 1.2
_MOVEMENT = {"turnover": 0.005, "turnover_4": 0.005, "leader_changes": 1.0, "newcomer_share": 0.01}
_PACES = {(): "about as much as", (-1,): "less than", (1,): "more than", (-1, 1): "differently than"}
_WORST_DECKS_SHOWN = 9
_YARDSTICKS = ("no_change_distance", "previous_period_distance", "noise_floor")
_ALIGNED_BY = {
    "start": "from the one that the simulation started from",
    "label": "by label",
    "position": "by position, first with first, because they share no label",
}
_FORMATS: Formats = {
    **dict.fromkeys(("distance", "raw_distance", *_YARDSTICKS, "error", "reference_share", "other_share"), percent),
    **dict.fromkeys(("reference_entropy", "other_entropy", "reference_ais", "other_ais"), bits),
    "worst_gap": points,
    "sample_size": whole_number,
}


def compare_two(
    first: MetaSeries, second: MetaSeries, measure: Measure, prior_games: float | None, seed: int
) -> "Comparison":
    """Line the two up. The first is the reference, unless only the second is observed."""
    check_measurable(first, second)
    names = (first.name, second.name) if first.name != second.name else (f"A: {first.name}", f"B: {second.name}")
    if first.synthetic and not second.synthetic:
        first, second, names = second, first, (names[1], names[0])
    reference = Panel(_pool_new_decks(first, run=second), prior_games)
    return Comparison(Alignment(reference, Panel(second, reference.prior_games)), measure, names, seed)


def _pool_new_decks(observed: MetaSeries, run: MetaSeries) -> MetaSeries:
    """A run with a ban has one row for all the decks that it lacks. Give the observed series the same row."""
    if observed.synthetic or NEW_DECKS not in run.archetypes:
        return observed
    aliases = Aliases(run.aliases, observed.aliases)
    shared = {aliases.resolve(name, observed.archetypes) for name in run.archetypes}
    lacking = [name for name in observed.archetypes if name not in shared and not is_unclassified(name)]
    if not lacking or 2 * len(shared - {None}) < len(run.archetypes):  # so few shared: the names differ
        return observed
    return load(observed, aliases=dict.fromkeys(lacking, NEW_DECKS))


@dataclass(frozen=True, eq=False, repr=False)
class Comparison(Result):
    """The distances between a reference series and another, as total variation of their shares."""

    TABLES = ("periods", ("dynamics", "_dynamics_table"), "decks", "shares")
    JSON = (
        *("answer", ("aligned_by", "alignment.by"), "dynamics_answer", "periods", "decks"),
        *(("notes", "remarks"), "warnings"),
    )
    FORMATS = _FORMATS
    CHANGES_ANSWER = (*Result.CHANGES_ANSWER, "period_lengths_differ", "unshared_decks")

    alignment: Alignment
    measure: Measure
    names: tuple[str, str]  # of the reference and the other; never the same
    seed: int

    @property
    def reference(self) -> MetaSeries:
        return self.alignment.reference.panel.series

    @property
    def other(self) -> MetaSeries:
        return self.alignment.other.panel.series

    @cached_property
    def periods(self) -> pd.DataFrame:
        """A row for each compared period: distances, their yardsticks, and both series' entropy and AIS."""
        return self.alignment.distances(self._matched[0], self._matched[1], np.random.default_rng([self.seed, 1]))

    @cached_property
    def summary(self) -> "pd.Series[float]":
        """The mean of each distance over the periods after the first that are not masked."""
        return self.periods.loc[self.alignment.scored, ["distance", *_YARDSTICKS, "raw_distance"]].mean()

    @cached_property
    def dynamics(self) -> pd.DataFrame:
        """Turnover, leaders, new decks, entropy and AIS (the index) of the `reference` and the `other` series."""
        timeline = Timeline(self.alignment.steps, self.alignment.masked)
        means = {
            name: pd.DataFrame(map(share_dynamics, side.shares, repeat(timeline), side.ais)).mean()
            for name, side in zip(("reference", "other"), self._matched, strict=True)
        }
        return pd.DataFrame(means).rename_axis("measure")

    @cached_property
    def decks(self) -> pd.DataFrame:
        """Each deck's mean shares and error over the scored periods, the most wrong first."""
        reference, other = (table[self.alignment.scored] for table in self._shares)
        gaps = other - reference
        table = pd.DataFrame({"reference_share": reference.mean(), "other_share": other.mean()})
        table = table.assign(error=gaps.abs().mean(), worst_period=gaps.abs().idxmax())
        table["worst_gap"] = gaps.max().where(gaps.max() >= -gaps.min(), gaps.min())
        played = table[table["reference_share"] + table["other_share"] > 0]
        return played.sort_values("error", ascending=False, kind="stable").reset_index(names="archetype")

    @cached_property
    def shares(self) -> pd.DataFrame:
        """Both series' shares for each deck (the most wrong first) and compared period."""
        reference, other = (table[self.decks["archetype"]].unstack() for table in self._shares)
        table = pd.DataFrame({"reference_share": reference, "other_share": other})
        return table.swaplevel().reset_index(names=["period", "archetype"])

    @property
    def _shares(self) -> list[pd.DataFrame]:
        """Of the reference and the other, as compared periods by decks."""
        sides = self.alignment.reference, self.alignment.other
        return [pd.DataFrame(side.shares, sides[0].periods, self.alignment.archetypes) for side in sides]

    @property
    def table(self) -> pd.DataFrame:
        return self.periods

    @property
    def main_periods(self) -> pd.DataFrame:
        """The columns of `periods` that a reader wants first."""
        return self.periods[["period", "distance", *_YARDSTICKS]].dropna(axis=1, how="all")

    def to_json(self) -> dict[str, Any]:
        labelled = {"summary": self.summary.to_dict(), "dynamics": self.dynamics.to_dict()}
        settings = asdict(self.measure) | {"seed": self.seed}
        head = {"reference": self.names[0], "other": self.names[1], "settings": settings, **labelled}
        return dict(jsonable(head)) | super().to_json()

    @property
    def _dynamics_table(self) -> pd.DataFrame | None:
        return self.dynamics.reset_index() if self.dynamics_answer else None

    @cached_property
    def _matched(self) -> list[Redrawn]:
        return self.alignment.matched(self.measure, np.random.default_rng(self.seed))

    @property
    def answer(self) -> str:
        (reference, other), summary, worst = self.names, self.summary, self.decks.iloc[0]
        if summary["raw_distance"] < 1e-9:
            return f"{other} has the same shares as {reference}."
        answer = f"{percent(summary['distance'])} of players are on a different deck in {other} than in {reference}"
        answer = f"On average, {answer}" if self.alignment.scored.sum() > 1 else answer
        if pd.notna(summary["no_change_distance"]):
            answer += f"; assuming that nothing changes would misplace {percent(summary['no_change_distance'])}"
        return f"{answer}. {worst['archetype']} is furthest off, by {100 * worst['error']:.1f} points."

    @property
    def dynamics_answer(self) -> str:
        """How the two series differ in movement and variety. Empty for a single period."""
        reference, other = self.dynamics["reference"], self.dynamics["other"]
        if pd.isna(reference["turnover"]):
            return ""

        def direction(key: str) -> int:
            low, high = sorted((other[key], reference[key]))
            differs = high > _ALIKE * low and high - low > _MOVEMENT[key]
            return int(np.sign(other[key] - reference[key])) if differs else 0

        def both(key: str) -> str:
            return STATISTICS[key].against(other[key], reference[key])

        known = [key for key in _MOVEMENT if pd.notna(reference[key])]
        pace = _PACES[tuple(sorted({direction(key) for key in known} - {0}))]
        gap = (other["entropy_mean"] - reference["entropy_mean"]) / STATISTICS["entropy_mean"].unit
        spread = "about as evenly" if abs(gap) <= 1 else "more evenly" if gap > 0 else "less evenly"
        return (
            f"Play moves in {self.names[1]} {pace} in {self.names[0]}: {listed(map(both, known))}."
            f" It is spread {spread}: {both('entropy_mean')}."
        )

    @cached_property
    def notes(self) -> list[Note]:
        """Signs that the series do not measure the same thing, how they were aligned, and what is left out."""
        notes = []
        for name, side in zip(self.names, (self.alignment.reference, self.alignment.other), strict=True):
            own = [*(note for note in side.panel.series.notes if note.level == "warning"), *side.panel.notes()]
            notes += [note.with_finding(f"{name}: {note.finding}") for note in own]
        return [*self._mismatch_warnings(), *self._alignment_notes(), *notes, self.measure.note()]

    def _mismatch_warnings(self) -> list[Note]:
        alignment, notes = self.alignment, []
        days = self.reference.period_days, self.other.period_days
        if all(days) and days[0] != days[1]:
            finding = f"The periods differ in length: {days[0]:g} days against {days[1]:g}."
            notes.append(warning("period_lengths_differ", finding, option="period_length"))
        opposites = alignment.other, alignment.reference
        for name, column, opposite in zip(self.names, ("reference_share", "other_share"), opposites, strict=True):
            # The opposite series lacks them in every period, compared or not.
            unshared = self.decks[~self.decks["archetype"].isin(alignment.archetypes[opposite.columns])]
            if (play := unshared[column].sum()) > _UNSHARED_PLAY:
                finding = (
                    f"{percent(play)} of play in {name} is on decks that the other series never has, such as"
                    f" {unshared['archetype'].iloc[0]}."
                )
                advice = "If only their names differ, give aliases when you import."
                notes.append(warning("unshared_decks", finding, option="aliases", advice=advice))
        return notes

    def _alignment_notes(self) -> list[Note]:
        alignment, periods = self.alignment, self.periods
        finding = (
            f"The reference is {self.names[0]}. Periods are aligned {_ALIGNED_BY[alignment.by]}: {len(periods)} of its"
            f" {len(self.reference.periods)} and of the other's {len(self.other.periods)}. Means leave out the first."
        )
        notes = [info("alignment", finding)]
        if alignment.masked.any():
            masked = listed(map(str, periods["period"][alignment.masked]))
            finding = f"A source changed its names in {masked}. Later distances count renamed decks as wrong."
            notes.append(info("relabel_masked", finding))
        if periods["sample_size"].notna().any():
            size = periods["sample_size"].median()
            finding = f"In each period the larger sample is thinned to the smaller, a median of {size:,.0f} decks."
            return [*notes, info("samples_matched", finding)]
        finding = "Shares come without counts, so the smaller sample may show more turnover by chance alone."
        return [*notes, info("samples_unmatched", finding)]

    def readable(self, table: pd.DataFrame | None = None) -> pd.DataFrame:
        if table is not self.dynamics:
            return super().readable(table)
        rows = [  # each has its own unit
            [each.title, *("–" if pd.isna(value) else each.format(value) for value in self.dynamics.T[key])]
            for key, each in STATISTICS.items()
            if key in self.dynamics.index
        ]
        return pd.DataFrame(rows, columns=["measure", "reference", "other"])

    def _glance(self) -> pd.DataFrame:
        return self.main_periods

    def plot(self) -> "Figure":
        """The distance in each period, beside its yardsticks."""
        from deckflux.analysis.plots.measures import plot_distances

        return plot_distances(self.periods, self.reference.events)

    def report(self) -> Page:
        from deckflux.analysis.plots.measures import plot_overlaid_measures, plot_overlaid_shares

        names, events = self.names, self.reference.events
        kinds = ["synthetic" if series.synthetic else "observed" for series in (self.reference, self.other)]
        facts = [f"Reference: {names[0]} ({kinds[0]})", f"other: {names[1]} ({kinds[1]})"]
        page = self._open_page(f"{names[1]} against {names[0]}", facts)
        page.heading("Share distance")
        page.text(
            "The distance is the share of players who would have to change deck to turn one field into the other."
            " “Nothing changes” keeps the shares that both started from. “Previous period” repeats the reference's"
            " period before, and is harder to beat. Even a perfect model would lie near the noise floor, which is the"
            " distance between two samples of one field."
        )
        page.figure(self.plot(), "The distance from the reference, at matched sample sizes where those are known.")
        page.table(self.periods, "periods", _FORMATS, folded="Period by period")

        if self.dynamics_answer:
            page.heading("Movement and variety")
            page.text(self.dynamics_answer)
            page.table(self.readable(self.dynamics))
            page.note(
                "Turnover is the mean distance between consecutive periods. New decks came after the first period."
            )

        page.heading("The decks that are most wrong")
        decks = self.decks["archetype"].head(_WORST_DECKS_SHOWN).tolist()
        worst = {name: table[decks] for name, table in zip(names, self._shares, strict=True)}
        page.figure(plot_overlaid_shares(worst, events), "Share of play.")
        page.table(self.decks, "decks", _FORMATS, rows=15)
        page.note("Error is the mean absolute gap in share. The worst gap is the other's share less the reference's.")

        page.heading(INFORMATION)
        page.text(INFORMATION_EXPLAINED)
        page.figure(plot_overlaid_measures(self.periods, events, names), "These too are at matched sample sizes.")
        page.heading("Data and method")
        page.bullets([*self.remarks, f"Random draws use seed {self.seed}."])
        return page
