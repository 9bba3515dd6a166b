"""What `backtest` returns: the scores as tables, sentences and a report."""

from dataclasses import dataclass
from functools import cached_property, partial
from typing import TYPE_CHECKING

import pandas as pd

from deckflux.analysis.plots import EVENT_LINES_NOTE
from deckflux.core.notes import Note, info, warning
from deckflux.core.series import MetaSeries
from deckflux.core.words import counted, spelled
from deckflux.reports.numbers import decimals, percent, with_interval
from deckflux.reports.page import Page
from deckflux.reports.track_record import PAPER_NOTE
from deckflux.studies.backtest.forecaster import length_in_words
from deckflux.studies.backtest.scores import METHODS, error_column, summarise
from deckflux.studies.error_ratios import score_formats
from deckflux.studies.result import Formats, Result

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_METHOD_TEXT = (
    "Each forecast knew only the earlier periods, and the dates of coming patches and releases. Its error is the share "
    "of players that it put on the wrong deck. A ratio below 1 beats repeating the last period's shares. The 80% "
    "intervals are scored on decks forecast above 1%."
)
_ratio = partial(with_interval, format=decimals(2))
_SUMMARY = ["origins", "error", "no_change_error", "ratio", "ratio_low", "ratio_high", "noise_floor", "coverage80"]


@dataclass(frozen=True, eq=False, repr=False)
class Backtest(Result):
    """Forecasts of one series, scored against simple rules. An error is the share of players on the wrong deck.

    Attributes:
        scores: Each method's error, in a row for each origin and horizon.
        forecasts: A row for each origin, horizon and deck that is forecast at 0.01% or more.
        weights: What moves the forecast from the last origin, in a row for each horizon.
    """

    series: MetaSeries
    scores: pd.DataFrame
    forecasts: pd.DataFrame
    weights: pd.DataFrame
    input_notes: tuple[Note, ...]

    TABLES = (("summary", "table"), "methods", "weights", "scores", "forecasts", "outlook")
    JSON = (("series", "series.name"), "answer", "details", "warnings", "horizons", "kinds", "weights", "scores")

    @cached_property
    def horizons(self) -> pd.DataFrame:
        """Every method's mean error at each horizon that the series is long enough to score."""
        return pd.DataFrame({"horizon": horizon} | summarise(rows) for horizon, rows in self.scores.groupby("horizon"))

    @cached_property
    def kinds(self) -> pd.DataFrame:
        """The same for quiet and event periods apart."""
        groups = self.scores.groupby(["horizon", "kind"])
        return pd.DataFrame({"horizon": horizon, "kind": kind} | summarise(rows) for (horizon, kind), rows in groups)

    @property
    def methods(self) -> pd.DataFrame:
        """Each method's error as a multiple of that of "nothing changes", with a column for each horizon."""
        by_horizon = self.horizons.set_index("horizon")
        labels = {error_column(name): label for name, label in METHODS.items()}
        labels["noise_floor"] = "the true shares (sampling error)"
        unchanged = by_horizon["no_change_error"].where(lambda error: error > 0)
        ratios = by_horizon[list(labels)].div(unchanged, axis=0).rename(columns=labels).T
        return ratios.add_prefix("horizon_").rename_axis(index="method", columns=None).reset_index()

    @property
    def outlook(self) -> pd.DataFrame:
        """The forecasts from the last period, which nothing has tested yet."""
        latest: pd.DataFrame = self.forecasts[self.forecasts["origin"] == self.forecasts["origin"].iloc[-1]]
        return latest.drop(columns=["origin", "observed"]).reset_index(drop=True)

    @property
    def table(self) -> pd.DataFrame:
        """The forecast against "nothing changes" at each horizon: all periods, then quiet and event ones."""
        rows = pd.concat([self.horizons.assign(kind="all"), self.kinds.iloc[::-1]])
        return rows.sort_values("horizon", kind="stable", ignore_index=True)[["horizon", "kind", *_SUMMARY]]

    @property
    def verdict_word(self) -> str:
        low, high = self.horizons[["ratio_low", "ratio_high"]].iloc[0]
        return "Too few to tell" if pd.isna(low) else "Better" if high < 1 else "Worse" if low > 1 else "No clear gain"

    @property
    def answer(self) -> str:
        first = self.horizons.to_dict("records")[0]
        if pd.isna(first["ratio"]):
            return "The shares never change, so there is nothing to forecast."
        ahead = spelled(length_in_words(self.series.time, first["horizon"])).capitalize()
        return (
            f"{ahead} ahead, the forecast puts {percent(first['error'])} of players on the wrong deck. "
            f"Assuming that nothing changes puts {percent(first['no_change_error'])} there."
        )

    @property
    def details(self) -> list[str]:
        """The sentences under the answer."""
        count, covered = self.horizons[["origins", "coverage80"]].iloc[0]
        held = [] if pd.isna(covered) else [f"The 80% intervals held {covered:.0%} of what happened."]
        return [f"That is the mean of {counted(int(count), 'forecast')}.", *held]

    def shown_scores(self) -> pd.DataFrame:
        """`table` in words."""
        table, text = self.table, self.readable()
        ratios = table[["ratio", "ratio_low", "ratio_high"]].to_numpy()
        return pd.DataFrame(
            {
                "ahead": [length_in_words(self.series.time, steps) for steps in table["horizon"]],
                "periods": table["kind"].replace("event", "around events"),
                "forecasts": table["origins"],
                "error": text["error"],
                "if nothing changes": text["no change error"],
                "ratio (likely)": ["–" if pd.isna(row[0]) else _ratio(*row) for row in ratios],
                "intervals held": text["coverage80"],
            }
        )

    def shown_methods(self) -> pd.DataFrame:
        """`methods` in words."""
        ahead = [f"{length_in_words(self.series.time, steps)} ahead" for steps in self.horizons["horizon"]]
        return self.readable(self.methods).set_axis(["method", *ahead], axis=1)

    @property
    def notes(self) -> list[Note]:
        """What limits this backtest."""
        notes = list(self.input_notes)
        for horizon in sorted(set(self.weights["horizon"]) - set(self.horizons["horizon"])):
            finding = f"The series is too short to score a forecast {length_in_words(self.series.time, horizon)} ahead."
            notes.append(warning("horizon_not_scored", finding, option="horizons"))
        if self.series.matchups.empty:
            finding = "The series has no matchups, so the choice rule adds nothing to the forecast."
            notes.append(warning("no_matchups", finding))
        if self.scores["noise_floor"].isna().any():
            notes.append(warning("no_counts", "Shares without counts have no known sampling error."))
        return notes

    def plot(self) -> "Figure":
        """The error of each forecast at the shortest horizon, beside that of "nothing changes"."""
        from deckflux.studies.backtest.figures import plot_errors

        return plot_errors(self._shortest_scores, self.series)

    def plot_decks(self) -> "Figure":
        """The leading decks' shares, with the forecasts of them at the shortest horizon."""
        from deckflux.studies.backtest.figures import plot_forecasts

        return plot_forecasts(self.forecasts.merge(self._shortest_scores[["origin", "horizon", "period"]]), self.series)

    def report(self) -> Page:
        periods = self.series.periods
        span = f"{len(periods)} periods, {periods[0]} to {periods[-1]}"
        page = self._open_page(f"Backtest of {self.series.name}", [span], self.series.synthetic, details=self.details)
        page.heading("Against “nothing changes”")
        page.table(self.shown_scores(), "summary")
        page.note(_METHOD_TEXT)
        page.figure(self.plot(), f"Sampling error would be left even if the true shares were known. {EVENT_LINES_NOTE}")

        page.heading("Where the gain comes from")
        page.text(
            "Each method's error as a multiple of that of “nothing changes”; lower is better. Smoothed shares are "
            "the model on the counted decks alone. The choice rule adds the response to matchups, and the deckflux "
            "forecast also reads any top cuts."
        )
        page.table(self.shown_methods(), "methods")
        page.note(PAPER_NOTE)

        page.heading("Deck by deck")
        page.figure(self.plot_decks(), "Dots are observed shares; the line is the forecast, in its 80% interval.")
        page.table(self.scores, "scores", score_formats(self.scores), folded="The scores at every origin")
        advice = "`deckflux forecast` gives the coming shares, with the effects of announced events."
        page.note(info("see_forecast", "", option="forecast", advice=advice))
        return page

    @property
    def _shortest_scores(self) -> pd.DataFrame:
        return pd.DataFrame(self.scores[self.scores["horizon"] == self.scores["horizon"].min()])

    def _formats(self, table: pd.DataFrame) -> Formats:
        return score_formats(table)
