"""The report of `compare`."""

from typing import TYPE_CHECKING

from deckflux.analysis.plots.overlay import plot_overlaid_measures, plot_overlaid_shares
from deckflux.reports.page import Page
from deckflux.studies.compare.wording import FORMATS

if TYPE_CHECKING:
    from deckflux.studies.compare.study import Comparison

_WORST_DECKS = 9


def comparison_page(comparison: "Comparison") -> Page:
    names, events = comparison.names, comparison.reference.events
    kinds = ["synthetic" if series.synthetic else "observed" for series in (comparison.reference, comparison.other)]
    page = Page(
        f"{names[1]} against {names[0]}", f"Reference: {names[0]} ({kinds[0]}) · other: {names[1]} ({kinds[1]})"
    )
    page.answer(comparison.answer)
    for warning in comparison.warnings:
        page.warning(warning)

    page.heading("Share distance")
    page.text(
        "The distance is the share of players who would have to change deck to turn one field into the other."
        " “Nothing changes” holds the reference's first period; “previous period” always knows the reference's last"
        " one, so it is the harder yardstick. Even a perfect model would lie near the noise floor."
    )
    page.figure(comparison.plot(), "Total-variation distance from the reference, at matched sample sizes where known.")
    page.table(comparison.periods, "periods", FORMATS, folded="Period by period")

    page.heading("The decks that are most wrong")
    worst = comparison.shares[comparison.shares["archetype"].isin(comparison.decks["archetype"][:_WORST_DECKS])]
    page.figure(plot_overlaid_shares(worst, events, names), "Share of play.")
    page.table(comparison.decks, "decks", FORMATS, rows=15)
    page.note("Error is the mean absolute gap in share. The worst gap is the other's share less the reference's.")
    page.table(comparison.shares, "shares", FORMATS, folded="Both series' shares", rows=20)

    page.heading("Entropy and AIS")
    caption = "Both depend on the size of the sample, so they too are at matched sizes where known."
    page.figure(plot_overlaid_measures(comparison.periods, events, names), caption)

    page.heading("Data and method")
    page.bullets([*comparison.notes, f"Random draws use seed {comparison.seed}."])
    return page
