"""What `forecast` returns: its findings, worded and drawn."""

from typing import TYPE_CHECKING, Any

import pandas as pd

from deckflux.core.words import counted
from deckflux.reports.page import Page
from deckflux.studies.forecast import wording
from deckflux.studies.forecast.choice import FEWEST_GAMES
from deckflux.studies.forecast.dates import length_in_words, period_in_words
from deckflux.studies.forecast.result import ForecastFindings
from deckflux.studies.forecast.wording import FORMATS
from deckflux.studies.opening import open_page
from deckflux.studies.recent_patch import recent_patch_notes
from deckflux.studies.result import Formats, Result, jsonable

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class Forecast(ForecastFindings, Result):
    """The coming shares of one series, and each deck's win rate against them."""

    @property
    def answer(self) -> str:
        return wording.forecast_answer(self)

    @property
    def warnings(self) -> list[str]:
        """What limits this forecast."""
        return wording.forecast_warnings(self)

    @property
    def notes(self) -> list[str]:
        """Risers and fallers, the pick's matchups, announced events and the track record, in words."""
        parts = (
            wording.mover_lines,
            wording.pick_lines,
            wording.event_lines,
            wording.first_day_lines,
            wording.record_lines,
        )
        return [*(line for part in parts for line in part(self)), *recent_patch_notes(self.series)]

    @property
    def table(self) -> pd.DataFrame:
        return self.decks

    def plot(self) -> "Figure":
        """The fan chart: the leading decks' recent shares, and their forecasts."""
        from deckflux.studies.forecast.figures import plot_fans

        return plot_fans(self)

    def report(self) -> Page:
        return _page(self)

    def to_json(self) -> dict[str, Any]:
        document = {
            "series": self.series.name,
            "answer": self.answer,
            "warnings": self.warnings,
            "notes": self.notes,
            "horizon": self.horizon,
            "when": period_in_words(self.clock, self.horizon),
            "decks": self.decks,
            "risers": self.risers["archetype"].tolist(),
            "fallers": self.fallers["archetype"].tolist(),
            "pick": self.pick,
            "track_record": self.track_record,
            "path": self.path,
        }
        return dict(jsonable(document))

    def _formats(self, table: pd.DataFrame) -> Formats:
        return FORMATS

    def _glance(self) -> pd.DataFrame:
        return wording.share_table(self)


def _page(result: Forecast) -> Page:
    from deckflux.studies.forecast.figures import plot_choices, plot_movers

    series, clock = result.series, result.clock
    when, now = period_in_words(clock, result.horizon), period_in_words(clock, 0)
    facts = [f"{length_in_words(clock, result.horizon).capitalize()} ahead", f"“now” is {now}, the last whole period"]
    page = open_page(f"{series.name}: forecast for {when}", facts, result.answer, result.warnings, series.synthetic)
    for note in [*wording.first_day_lines(result), *recent_patch_notes(series)]:
        page.note(note)
    if result.changes:
        page.heading("Changes to the game")
        page.bullets(wording.event_lines(result))
    if result.pick is not None:
        page.heading("What to bring")
        page.figure(
            plot_choices(result),
            f"Lines are 80% intervals. Main decks with {FEWEST_GAMES} games or more take part. A deck with few games "
            "can have a fair chance of being the best, and as fair a one of being far worse.",
        )
        page.bullets(wording.pick_lines(result))
        page.note("A win rate belongs to a deck and those who play it: it does not say how you will do with a new one.")

    page.heading("What you will face")
    end = clock.last_step + int(result.path["horizon"].max())
    dotted = " A dotted line is a change to the game." if any(each.seen_in(end) for each in result.changes) else ""
    caption = f"Black is what was played. The dashed line is the forecast, in its 80% interval; its dot is {when}."
    page.figure(result.plot(), caption + dotted)
    page.table(wording.share_table(result), formats=FORMATS)
    against = " The win rate is against that field." if series.has_win_rates else ""
    page.note(f"Share is the forecast, low and high bound its 80% interval, and change is in points.{against}")
    page.table(result.decks, "decks", FORMATS, folded=f"All {counted(len(result.decks), 'deck')}, in full")
    page.table(result.path, "path", FORMATS, folded="The shares further ahead", rows=60)

    page.heading("Risers and fallers")
    page.bullets(wording.mover_lines(result))
    page.figure(
        plot_movers(result),
        "Lines are 80% intervals: where one crosses zero, the deck may as well move the other way. Part of a move is "
        "the last sample's luck wearing off.",
    )

    page.heading("How far to trust it")
    for line in wording.record_lines(result):
        page.text(line)
    if len(result.scores):
        scores = result.scores.dropna(axis=1, how="all")
        page.table(scores, "scores", FORMATS, folded="Each earlier forecast, made from the data up to its origin")
    page.note("Shares leave out “Unknown” and “Other”. “deckflux backtest” scores the same model in more detail.")
    return page
