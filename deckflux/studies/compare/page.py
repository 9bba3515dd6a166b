"""The page of `compare`."""

from deckflux.analysis.plots.overlay import plot_distances, plot_overlaid_measures, plot_overlaid_shares
from deckflux.reports.page import Page
from deckflux.studies.compare.movement import dynamics_answer, dynamics_text
from deckflux.studies.compare.result import ComparisonFindings
from deckflux.studies.compare.wording import FORMATS, comparison_answer, comparison_notes, comparison_warnings
from deckflux.studies.opening import open_page

_WORST_DECKS = 9


def comparison_page(findings: ComparisonFindings) -> Page:
    names, events = findings.names, findings.reference.events
    kinds = ["synthetic" if series.synthetic else "observed" for series in (findings.reference, findings.other)]
    facts = [f"Reference: {names[0]} ({kinds[0]})", f"other: {names[1]} ({kinds[1]})"]
    page = open_page(
        f"{names[1]} against {names[0]}", facts, comparison_answer(findings), comparison_warnings(findings)
    )
    page.heading("Share distance")
    page.text(
        "The distance is the share of players who would have to change deck to turn one field into the other."
        " “Nothing changes” holds the reference's first period; “previous period” always knows the reference's last"
        " one, so it is the harder yardstick. Even a perfect model would lie near the two-sample noise: the distance"
        " between two samples of one field. That is about 1.4 times the sampling error in a backtest, which holds one"
        " sample against the true shares."
    )
    caption = "Total-variation distance from the reference, at matched sample sizes where known."
    page.figure(plot_distances(findings.periods, events), caption)
    page.table(findings.periods, "periods", FORMATS, folded="Period by period")
    page.note("In the tables, the two-sample noise is the column “noise floor”.")

    if movement := dynamics_answer(findings):
        page.heading("Movement and variety")
        page.text(movement)
        page.table(dynamics_text(findings))
        page.note(
            "Turnover is the mean distance between consecutive periods. New decks are those that the first period did"
            " not have. Where sample sizes are matched these are means over thinnings, so a count may be a fraction."
        )
        page.table(findings.dynamics.reset_index(), "dynamics", folded="As plain numbers")

    page.heading("The decks that are most wrong")
    worst = findings.shares[findings.shares["archetype"].isin(findings.decks["archetype"][:_WORST_DECKS])]
    page.figure(plot_overlaid_shares(worst, events, names), "Share of play.")
    page.table(findings.decks, "decks", FORMATS, rows=15)
    page.note("Error is the mean absolute gap in share. The worst gap is the other's share less the reference's.")
    page.table(findings.shares, "shares", FORMATS, folded="Both series' shares", rows=20)

    page.heading("Entropy and AIS")
    caption = (
        "Entropy is how evenly play is spread, and active information storage (AIS) how much a player's last deck would"
        " tell of their next. Both depend on the size of the sample, so they too are at matched sizes where known."
    )
    page.figure(plot_overlaid_measures(findings.periods, events, names), caption)

    page.heading("Data and method")
    page.bullets([*comparison_notes(findings), f"Random draws use seed {findings.seed}."])
    return page
