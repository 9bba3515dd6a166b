"""What `backtest` returns: its findings, worded and drawn."""

from typing import TYPE_CHECKING, Any

import pandas as pd

from deckflux.io.load import warnings_of
from deckflux.reports.numbers import decimals
from deckflux.reports.page import Page
from deckflux.reports.paper import PAPER_NOTE
from deckflux.studies.backtest.result import BacktestFindings
from deckflux.studies.error_ratios import ratio_verdict, score_formats
from deckflux.studies.opening import open_page
from deckflux.studies.result import Formats, Result, jsonable

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class Backtest(BacktestFindings, Result):
    """Forecasts of one series, scored against simple rules."""

    @property
    def warnings(self) -> list[str]:
        """What limits this backtest."""
        unscored = sorted(set(self.weights["horizon"]) - set(self.horizons["horizon"]))
        found = [*warnings_of(self.series), *self.behaviour_warnings]
        found += [f"The series is too short to score horizon {horizon}." for horizon in unscored]
        if self.series.matchups.empty:
            found.append("The series has no matchups, so the choice rule adds nothing to the forecast.")
        if self.scores["noise_floor"].isna().any():
            found.append("Shares without counts have no known sampling error.")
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
        verdict = ratio_verdict(first["ratio_low"], first["ratio_high"])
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
        return _page(self)

    def to_json(self) -> dict[str, Any]:
        tables = {"horizons": self.horizons, "kinds": self.kinds, "weights": self.weights, "scores": self.scores}
        return dict(jsonable({"series": self.series.name, "answer": self.answer, "warnings": self.warnings} | tables))

    def _formats(self, table: pd.DataFrame) -> Formats:
        return score_formats(table)


def _page(result: Backtest) -> Page:
    from deckflux.analysis.events import EVENT_LINES_NOTE

    series = result.series
    span = f"{len(series.periods)} periods, {series.periods[0]} to {series.periods[-1]}"
    page = open_page(f"Backtest of {series.name}", [span], result.answer, result.warnings, series.synthetic)
    page.heading("Against “nothing changes”")
    page.text(
        "Each forecast was made at the end of one period, its origin, from that period and earlier ones alone. The "
        "horizon is how many periods it looks ahead. The dates of coming patches and releases widen its intervals, and "
        "do not move it. Its error is the share of players that it puts on the wrong deck, decks that did not yet "
        "exist included; a ratio below 1 beats repeating the origin's shares. The noise floor is one period's sampling "
        "error, which would be left even if the true shares were known. An event row has an event between origin and "
        "target, or in either. Coverage80 is how often the 80% intervals held, for decks forecast above 1%."
    )
    page.table(result.table, "summary", score_formats(result.table))
    page.figure(result.plot(), f"Error at horizon {result.horizons['horizon'].iloc[0]}. {EVENT_LINES_NOTE}")

    page.heading("Where the gain comes from")
    page.text(
        "Each method's error as a multiple of that of “nothing changes”; lower is better. The deckflux forecast is "
        "smoothed shares, plus the choice rule's response to matchups, plus momentum, the growth of small decks and "
        "the period's latest entries."
    )
    page.table(result.methods, "methods", score_formats(result.methods))
    page.note(PAPER_NOTE)
    two_decimals = dict.fromkeys(result.weights.columns[1:], decimals(2))
    page.table(result.weights, "weights", two_decimals, folded="The weight that each signal had earned by the end")

    page.heading("Deck by deck")
    page.figure(result.plot_decks(), "Dots are observed shares; the line is the forecast, in its 80% interval.")
    page.table(result.scores, "scores", score_formats(result.scores), folded="The scores at every origin")
    page.table(result.forecasts, "forecasts", score_formats(result.forecasts), folded="Every forecast", rows=30)

    page.heading("Outlook")
    page.text(
        f"The forecast from {series.periods[-1]}. The command “deckflux forecast” adds the effects of announced events."
    )
    page.table(result.outlook, "outlook", score_formats(result.outlook), rows=15)
    return page
