"""What `backtest` returns."""

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import pandas as pd

from deckflux.core.series import MetaSeries
from deckflux.io.load import warnings_of
from deckflux.reports.page import Page
from deckflux.studies.backtest.forecast import METHODS
from deckflux.studies.backtest.report import backtest_report, formats_for
from deckflux.studies.backtest.scores import error_column, summarise_by
from deckflux.studies.result import Formats, Result, jsonable

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@dataclass(frozen=True, eq=False, repr=False)
class Backtest(Result):
    """Forecasts of one series and their scores. An error is a total-variation distance.

    `scores` has a row for each origin and horizon; `forecasts` one for each deck of those, down to a share of 0.01%;
    `weights` holds the signals' weights at the last origin.
    """

    series: MetaSeries
    scores: pd.DataFrame
    forecasts: pd.DataFrame
    weights: pd.DataFrame

    @cached_property
    def horizons(self) -> pd.DataFrame:
        """Every method's mean error at each horizon that the series is long enough to score."""
        return summarise_by(self.scores, ["horizon"])

    @cached_property
    def kinds(self) -> pd.DataFrame:
        """The same for quiet and event periods apart."""
        return summarise_by(self.scores, ["horizon", "kind"])

    @property
    def methods(self) -> pd.DataFrame:
        """Each method's error as a multiple of that of "nothing changes", with a column for each horizon."""
        by_horizon = self.horizons.set_index("horizon")
        errors = {label: by_horizon[error_column(name)] for name, label in METHODS.items()}
        unchanged = by_horizon["no_change_error"].where(lambda error: error > 0)
        errors["sampling-noise floor"] = by_horizon["noise_floor"]
        table = pd.DataFrame({"method": list(errors)})
        for horizon, base in unchanged.to_dict().items():
            table[f"horizon_{horizon}"] = [error.to_dict()[horizon] / base for error in errors.values()]
        return table

    @property
    def outlook(self) -> pd.DataFrame:
        """The forecasts from the last period, which nothing has tested yet."""
        latest: pd.DataFrame = self.forecasts[self.forecasts["origin"] == self.forecasts["origin"].iloc[-1]]
        return latest.drop(columns=["origin", "observed"]).reset_index(drop=True)

    @property
    def warnings(self) -> list[str]:
        """What limits this backtest."""
        unscored = sorted(set(self.weights["horizon"]) - set(self.horizons["horizon"]))
        found = warnings_of(self.series)
        found += [f"The series is too short to score horizon {horizon}." for horizon in unscored]
        if self.series.matchups.empty:
            found.append("The series has no matchups, so the choice rule adds nothing to the forecast.")
        if self.scores["noise_floor"].isna().any():
            found.append("Shares without counts have no known sampling-noise floor.")
        return found

    @property
    def answer(self) -> str:
        first = self.horizons.to_dict("records")[0]
        ahead = "One period ahead" if first["horizon"] == 1 else f"{first['horizon']} periods ahead"
        opening = f"{ahead}, the forecast misplaces {first['error']:.1%} of players"
        if pd.isna(first["ratio"]):
            return f"{opening}. The shares never change, so there is nothing to forecast."
        text = f'{opening}: {first["ratio"]:.2f} × the error of "nothing changes"'
        if pd.isna(first["ratio_low"]):
            return f"{text}, on too few origins ({first['origins']}) to tell skill from luck."
        verdict = (
            "better" if first["ratio_high"] < 1 else "worse" if first["ratio_low"] > 1 else "not clearly different"
        )
        text += f" (80% interval {first['ratio_low']:.2f}–{first['ratio_high']:.2f}), which is {verdict}."
        covered = first["coverage80"]
        return text if pd.isna(covered) else f"{text} Its 80% intervals held {covered:.0%} of what happened."

    @property
    def table(self) -> pd.DataFrame:
        """The forecast against "nothing changes" at each horizon: all periods, then quiet and event ones."""
        rows = pd.concat([self.horizons.assign(kind="all"), self.kinds.iloc[::-1]])
        columns = ["origins", "error", "no_change_error", "ratio", "ratio_low", "ratio_high", "noise_floor"]
        return rows.sort_values("horizon", kind="stable", ignore_index=True)[
            ["horizon", "kind", *columns, "coverage80"]
        ]

    def plot(self) -> "Figure":
        """The error of each forecast at the shortest horizon, beside that of "nothing changes"."""
        from deckflux.studies.backtest.figures import plot_errors

        return plot_errors(self.scores[self.scores["horizon"] == self.scores["horizon"].min()], self.series)

    def plot_decks(self) -> "Figure":
        """The leading decks' shares, with the forecasts of them at the shortest horizon."""
        from deckflux.studies.backtest.figures import plot_forecasts

        targets = self.scores.loc[
            self.scores["horizon"] == self.scores["horizon"].min(), ["origin", "horizon", "period"]
        ]
        return plot_forecasts(self.forecasts.merge(targets), self.series)

    def report(self) -> Page:
        return backtest_report(self)

    def to_json(self) -> dict[str, Any]:
        tables = {"horizons": self.horizons, "kinds": self.kinds, "weights": self.weights, "scores": self.scores}
        return dict(jsonable({"series": self.series.name, "answer": self.answer, "warnings": self.warnings} | tables))

    def _formats(self, table: pd.DataFrame) -> Formats:
        return formats_for(table)
