"""The report of a fit."""

from collections.abc import Callable
from typing import TYPE_CHECKING

from deckflux.reports.page import Page

if TYPE_CHECKING:
    from deckflux.studies.fit import Fit

RESPONSE_FORMATS: dict[str, Callable[[float], str]] = {"gain": "{:+z.1f}".format, "error": "{:.1f}".format}
RESPONSE_NOTE = "Gain in log-likelihood over the quartic, on players left out of the fit, with its standard error."


def fit_report(result: "Fit") -> Page:
    sample = ", ".join(f"{count:,} {what}" for what, count in result.sample.items() if count)
    page = Page(f"Behaviour fitted to {result.series.name}", sample + ". Synthetic data." * result.series.synthetic)
    page.answer(result.answer)
    for warning in result.warnings:
        page.warning(warning)
    page.table(result.table, "behaviour")

    if result.tried:
        page.heading("The evidence")
        page.text(
            "Shares show whether players follow a deck whose matchups improve. Switches show how often players change "
            "deck, and how the deck they leave steers where they go. A hollow estimate was too vague to use. "
            "The switches' win_rate_strength measures only the pull of decks that beat one's own; where that is near "
            "0 it is set aside, as players may still follow winning decks."
        )
        page.figure(result.plot())
        page.table(result.estimates, "estimates", folded="The same as a table")
    if len(result.responses):
        page.heading("Response shapes")
        page.text(RESPONSE_NOTE)
        page.table(result.responses, "responses", RESPONSE_FORMATS)

    page.heading("Use it")
    page.text("A what-if that names the behaviour file draws from its intervals.")
    page.code('[behaviour]\nfile = "behaviour.toml"')
    page.code(result.to_toml(), folded="behaviour.toml")
    return page
