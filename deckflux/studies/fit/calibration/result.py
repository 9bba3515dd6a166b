"""What a calibration found: its tables, its answer, and its part of a report."""

import itertools
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from deckflux.core.arrays import Floats
from deckflux.core.intervals import HIGH, LOW
from deckflux.core.notes import Note, info, warning
from deckflux.core.series import MetaSeries
from deckflux.core.words import counted, listed
from deckflux.reports.numbers import decimals, interval, percent, points, whole_percent, with_interval
from deckflux.reports.page import Page
from deckflux.reports.statistics import STATISTICS
from deckflux.sim.agents import PlayerTypes
from deckflux.sim.choice.behaviour import Behaviour, Ranges
from deckflux.sim.choice.sources import SegmentTable
from deckflux.studies.fit.calibration.space import Players, Space
from deckflux.studies.result import Result

if TYPE_CHECKING:
    from matplotlib.figure import Figure

# The data tells a value if its interval is at most this part of the prior's.
_TOLD_BELOW = 0.6
_AT_AN_END, _ENTANGLED = 0.08, 0.7  # a quantile of the prior; a correlation in the posterior
_POOR_MATCH = 0.5  # the part of the statistics inside their bands, of which 0.8 are expected

_WORDS: dict[str, tuple[str, Callable[[float], str]]] = {
    **{
        name: (each.title + " from shares alone" * ("ais" in name or "explained" in name), each.format)
        for name, each in STATISTICS.items()
    },
    "reversion": ("return to a deck's mean share", decimals(2)),
    "momentum": ("growth that carries on", decimals(2)),
    "top_deck_gain": ("top deck's next change (points)", points),
    "distance_from_start": ("distance from the start", percent),
    "growth_by_win_rate": ("log growth per point of win rate", decimals(3)),
    "share_by_win_rate": ("log share per point of win rate", decimals(2)),
    "win_rate_spread": ("sd of win rates", percent),
    "best_deck_share": ("best deck's next share", percent),
    "best_deck_gain": ("best deck's next change (points)", points),
    "switching": ("players who switch", percent),
    "switching_after_loss": ("switching after a losing record", percent),
    "switching_after_win": ("switching after any other record", percent),
    "switching_after_two_losses": ("switching after two losing records", percent),
    "switching_again": ("switching after a switch", percent),
    "switching_back": ("second switches that go back", percent),
    "never_switching": ("players who never switch", percent),
    "switching_spread": ("sd of players' rates of switching", percent),
    "switching_alike": ("pairs of switches to one deck", percent),
    "to_top_deck": ("switches to the top deck", percent),
    "from_top_deck": ("switching from the top deck", percent),
    "destination_share": ("share of the deck switched to", percent),
    "to_same_class": ("switches within a class", percent),
    "to_best_deck": ("switches to the best deck", percent),
    "to_best_deck_after_loss": ("taking the best deck after a losing record", percent),
    "to_best_deck_after_win": ("taking the best deck after any other record", percent),
    "from_best_deck": ("switching from the best deck", percent),
    "win_rate_gained": ("win rate gained by a switch (points)", points),
}


def _number(value: float) -> str:
    return f"{float(f'{value:.3g}' if abs(value) >= 1 else f'{value:.2g}'):g}".replace("-", "−")


@dataclass(frozen=True, eq=False, repr=False)
class Calibration(Result):
    """Values that were calibrated by simulation. The best fit has each at its posterior median."""

    series: MetaSeries
    space: Space  # what was varied, with the keys that were refitted beside it
    start: Behaviour
    quantiles: Floats  # [draw, parameter]: the posterior, as quantiles of the prior
    observed: "pd.Series[float]"  # the statistics of the data
    tried: pd.DataFrame  # those of each simulation
    at_best: pd.DataFrame  # those of further simulations, at the best fit
    periods: int  # how many of the data's were used
    players: int  # in each simulation

    TABLES = (("calibration", "_all_estimates"), ("calibration_checks", "checks"), ("calibration_draws", "draws"))
    JSON = ("answer", "details", "estimates", "refitted", "checks", "simulations", "players", "warnings")
    CHANGES_ANSWER = ("poor_match",)
    FORMATS = dict.fromkeys(["value", "low", "high", "prior_low", "prior_high"], _number) | {"width": whole_percent}

    @property
    def simulations(self) -> int:
        return len(self.tried)

    @property
    def table(self) -> pd.DataFrame:
        return self.estimates

    @property
    def estimates(self) -> pd.DataFrame:
        """Each varied value with its 80% interval. `width` is that interval over the prior's own."""
        return self._all_estimates.query("not refitted").drop(columns="refitted")

    @property
    def refitted(self) -> pd.DataFrame:
        """The same for the behaviour keys that were calibrated again beside them."""
        return self._all_estimates.query("refitted").drop(columns="refitted").reset_index(drop=True)

    @property
    def draws(self) -> pd.DataFrame:
        """A sample of the joint posterior, with a column for each parameter."""
        return pd.DataFrame(self.space.values_at(self.quantiles), columns=[each.name for each in self.space.parameters])

    @cached_property
    def checks(self) -> pd.DataFrame:
        """Each statistic of the data, and its 80% band under the best fit."""
        runs = self.at_best.dropna(axis=1, how="all")
        low, median, high = np.nanquantile(runs, [LOW, 0.5, HIGH], axis=0, method="weibull")
        observed = self.observed[runs.columns].to_numpy()
        table = {"statistic": runs.columns, "observed": observed, "low": low, "median": median, "high": high}
        return pd.DataFrame(table | {"inside": (low - 1e-9 <= observed) & (observed <= high + 1e-9)})

    @property
    def behaviour(self) -> Behaviour:
        """What all segments have in common at the best fit, with its turnover."""
        return self._best.behaviour

    @property
    def segments(self) -> tuple[SegmentTable, ...]:
        """The segments at the best fit, as a scenario takes them."""
        return self._best.segments

    @property
    def player(self) -> PlayerTypes:
        """Subclasses of the given players with the best fit's attributes, as `run` takes them."""
        return self._best.player

    @property
    def attributes(self) -> dict[str, float]:
        """Those attributes, by `CLASS.ATTRIBUTE`."""
        return {
            each.name: value
            for each, value in self.space.settings(self._all_estimates["value"].tolist(), "attribute").items()
        }

    @property
    def intervals(self) -> Ranges:
        """The 80% intervals of the keys of `behaviour` that were calibrated."""
        rows = zip(self.space.parameters, self._all_estimates[["low", "high"]].to_numpy().tolist(), strict=True)
        return {each.key: (low, high) for each, (low, high) in rows if each.kind == "behaviour"}

    @property
    def verdict_word(self) -> str:
        return "Poor match" if any(note.code == "poor_match" for note in self.notes) else ""

    @property
    def answer(self) -> str:
        best = self.estimates.sort_values("width", kind="stable").iloc[0]
        if self.verdict_word:
            return "No players within the ranges given behave like those in the data."
        if not best["identified"]:
            return f"The data cannot tell {listed(self.estimates['parameter'], word='or')} within the range given."
        likely = interval(best["low"], best["high"], _number)
        return f"The data puts {best['parameter']} at {_number(best['value'])} (likely {likely})."

    @property
    def details(self) -> list[str]:
        """The sentences under the answer."""
        told, inside = self.estimates["identified"], self.checks["inside"]
        untold = listed(self.estimates.loc[~told, "parameter"], word="or") if told.any() else ""
        match = f"With the best values, simulated metas match {inside.sum()} of the data's {len(inside)} statistics."
        return [f"It cannot tell {untold} within the range given.", match] if untold else [match]

    @cached_property
    def notes(self) -> list[Note]:
        notes, asked = [], [each for each in self.space.parameters if not each.refitted]
        beyond = self.observed[(self.observed < self.tried.min()) | (self.observed > self.tried.max())].index
        # By chance alone, the data is the most extreme of all with this probability in each statistic.
        if len(beyond) > 1 + 4 * len(self.observed) / self.simulations or self.checks["inside"].mean() < _POOR_MATCH:
            finding = "The intervals assume players who can reproduce the data, so they may be far off."
            if len(beyond):
                finding += f" No simulation reached its {listed([_WORDS[name][0] for name in beyond], most=5)}."
            notes.append(warning("poor_match", finding, option="vary", advice="Vary more keys, or wider ranges."))
        for each, median in zip(asked, np.median(self.quantiles, axis=0), strict=False):
            end = each.high if median > 0.5 else each.low
            if min(median, 1 - median) < _AT_AN_END and not each.whole and end:
                finding = f"{each.name} is at the end of its range, {_number(end)}, and may lie beyond it."
                notes.append(warning("at_end_of_range", finding, option="vary", advice="Widen the range if you can."))
        correlations = pd.DataFrame(self.quantiles).corr().to_numpy()
        for (one, first), (other, second) in itertools.combinations(enumerate(self.space.parameters), 2):
            if not first.refitted and abs(correlations[one, other]) > _ENTANGLED:
                finding = f"The data tells {first.name} and {second.name} together better than either alone."
                notes.append(info("entangled", finding, option="vary", advice="Hold one that you know at one number."))
        if "switching" not in self.observed and not self.estimates["identified"].all():
            finding = "The data follows no player from period to period. Such histories tell far more than shares do."
            notes.append(info("no_histories", finding))
        return notes

    def readable_checks(self) -> pd.DataFrame:
        """`checks` as text."""
        rows = []
        for row in self.checks.to_dict("records"):
            words, format = _WORDS[row["statistic"]]
            band = with_interval(row["median"], row["low"], row["high"], format)
            rows.append((words, format(row["observed"]), band, "yes" if row["inside"] else "no"))
        return pd.DataFrame(rows, columns=["statistic", "observed", "best fit (80% band)", "inside"])

    def plot(self) -> "Figure":
        """Each varied value's posterior, over its whole range."""
        from deckflux.studies.fit.figures import plot_posteriors

        return plot_posteriors(self.estimates, self.draws)

    def report(self) -> Page:
        page = self._open_page(f"Players of {self.series.name}", synthetic=self.series.synthetic, details=self.details)
        self.add_to(page)
        return page

    def add_to(self, page: Page) -> None:
        """Add all but the answer and the warnings to a report."""
        page.heading("Calibrated by simulation")
        page.text(
            f"From {counted(self.simulations, 'synthetic meta')} of {counted(self.players, 'agent')}, each over",
            f"{counted(self.periods, 'period')} of the data. Width is the 80% interval over that of the range alone,",
            f"and a value counts as identified at {_TOLD_BELOW:.0%} or less.",
        )
        page.table(self.estimates, "calibration", self.FORMATS)
        page.figure(self.plot(), "The posterior of each value over its range, with its median and 80% interval.")
        if len(self.refitted):
            page.table(self.refitted, formats=self.FORMATS, folded="The keys that were refitted beside them")
        page.note(*self.remarks)
        page.heading("How well the best fit matches", 3)
        page.text("The values were chosen on these same statistics, so with the right players most are inside.")
        page.table(self.readable_checks(), "calibration_checks", rows=len(self.checks))

    @cached_property
    def _all_estimates(self) -> pd.DataFrame:
        parameters = self.space.parameters
        ends = np.quantile(self.quantiles, [0.5, LOW, HIGH], axis=0, method="weibull")
        table = pd.DataFrame(self.space.values_at(ends).T, columns=["value", "low", "high"])
        table.insert(0, "parameter", [each.name for each in parameters])
        table[["prior_low", "prior_high"]] = [(each.low, each.high) for each in parameters]
        table["width"] = (ends[2] - ends[1]) / (HIGH - LOW)
        return table.assign(identified=table["width"] <= _TOLD_BELOW, refitted=[each.refitted for each in parameters])

    @cached_property
    def _best(self) -> Players:
        return self.space.players(self.start, self._all_estimates["value"].tolist())
