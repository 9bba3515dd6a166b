"""The report of a backtest."""

from collections.abc import Callable
from typing import TYPE_CHECKING

from deckflux.reports.numbers import percent, whole_percent
from deckflux.reports.page import Page

if TYPE_CHECKING:
    import pandas as pd

    from deckflux.studies.backtest import Backtest


def formats_for(table: "pd.DataFrame") -> dict[str, Callable[[float], str]]:
    """Ratios with two decimals; errors and shares as percentages."""
    formats: dict[str, Callable[[float], str]] = dict.fromkeys(table.select_dtypes("float").columns, percent)
    formats |= {name: "{:.2f}".format for name in formats if name.startswith(("ratio", "horizon_"))}
    return formats | {"coverage80": whole_percent, "origin": str, "period": str}


def backtest_report(result: "Backtest") -> Page:
    from deckflux.analysis.plots.timeline import EVENT_LINES_NOTE

    series = result.series
    span = f"{len(series.periods)} periods, {series.periods[0]} to {series.periods[-1]}"
    page = Page(f"Backtest of {series.name}", f"{span}. Synthetic data." if series.synthetic else span)
    page.answer(result.answer)
    for warning in result.warnings:
        page.warning(warning)

    page.heading("Against “nothing changes”")
    page.text(
        "Each forecast was made from its origin and earlier periods alone. Its error is the share of players that it "
        "puts on the wrong deck, decks that did not yet exist included. The noise floor is the error that sampling "
        "would leave even if the true shares were known. An event row has an event between origin and target, or in "
        "either. Coverage is that of the 80% intervals, for decks forecast above 1%."
    )
    page.table(result.table, "summary", formats_for(result.table))
    page.figure(result.plot(), f"Error at horizon {result.horizons['horizon'].iloc[0]}. {EVENT_LINES_NOTE}")

    page.heading("Where the gain comes from")
    page.text(
        "Each method's error as a multiple of that of “nothing changes”; lower is better. The deckflux forecast is "
        "smoothed shares, plus the choice rule's response to matchups, plus momentum and the period's latest entries."
    )
    page.table(result.methods, "methods", formats_for(result.methods))
    two_decimals = dict.fromkeys(result.weights.columns[1:], "{:.2f}".format)
    page.table(result.weights, "weights", two_decimals, folded="The weight that each signal had earned by the end")

    page.heading("Deck by deck")
    page.figure(result.plot_decks(), "Dots are observed shares; the line is the forecast, in its 80% interval.")
    page.table(result.scores, "scores", formats_for(result.scores), folded="The scores at every origin")
    page.table(result.forecasts, "forecasts", formats_for(result.forecasts), folded="Every forecast", rows=30)

    page.heading("Outlook")
    page.text(f"The forecast from {series.periods[-1]}, which knows of no coming patch or expansion.")
    page.table(result.outlook, "outlook", formats_for(result.outlook), rows=15)
    return page
