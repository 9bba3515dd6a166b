"""The report of a sweep."""

from collections.abc import Callable
from importlib.metadata import version
from typing import TYPE_CHECKING

import pandas as pd

from deckflux.reports.numbers import percent, points, whole_percent
from deckflux.reports.page import Page

if TYPE_CHECKING:
    from deckflux.studies.sweep import Sweep

_DESIGNS = {"grid": "a full grid", "lhs": "a Latin hypercube", "sobol": "a Sobol design"}
_INDICES = (
    "The first-order index is the part of the variance that a key explains alone. The total index adds what it does "
    "together with other keys, so totals can add up to more than 100%. Both hold only for the values tried: widen a "
    "key's range and it climbs. "
)
_MAP = "The two keys that matter most. Any other keys and any candidates are averaged."
_METHODS = {
    "grid": "They are exact for this grid.",
    "lhs": "This design gives first-order indices only (RBD-FAST); margins bound 80% intervals.",
    "sobol": "They are Sobol estimates; margins bound 80% intervals, which more points narrow.",
}


def formats(sweep: "Sweep") -> dict[str, Callable[[float], str]]:
    frequencies = ["lowest_at", "highest_at", "falls_at", "rises_at"]
    indices = ["first_order", "first_order_margin", "total", "total_margin", "part_of_variance", "margin"]
    return (
        dict.fromkeys(["start_share", "baseline_share", "share", "baseline_win_rate", "win_rate"], percent)
        | dict.fromkeys(["change", "lowest_change", "median_change", "highest_change"], points)
        | dict.fromkeys(["lowest", "median", "highest"], points if sweep.outcome == "change" else percent)
        | dict.fromkeys(frequencies + indices, whole_percent)
    )


def trimmed(sweep: "Sweep", table: pd.DataFrame) -> pd.DataFrame:
    """Without the columns that say nothing in this sweep."""
    table = table.dropna(axis=1, how="all")
    return table.drop(columns="candidate") if len(sweep.summary) == 1 else table


def has_ranking(sweep: "Sweep") -> bool:
    return len(sweep.design.keys) > 1 and bool(sweep.sensitivity[sweep.ranked_by].notna().any())


def sweep_report(sweep: "Sweep") -> Page:
    setup = sweep.setup
    engine = "agents" if sweep.agents else "the noise-free expectation"
    source = f"{setup.source}{' (synthetic)' if setup.synthetic else ''}"
    page = Page(
        f"Sweep: {setup.scenario.name}",
        f"{len(sweep.design.fractions):,} points of {_DESIGNS[sweep.design.kind]}, run on {engine}, from {source}.",
    )
    page.answer(sweep.answer)
    for warning in sweep.warnings:
        page.warning(warning)
    if sweep.points[sweep.outcome].notna().any():
        _responses(page, sweep)
    _ranking(page, sweep)
    _decks(page, sweep)
    _method(page, sweep)
    page.tables |= {"sensitivity": sweep.sensitivity, "decks": sweep.decks}  # the files keep every column
    return page


def _responses(page: Page, sweep: "Sweep") -> None:
    page.heading("How the outcome moves")
    page.figure(sweep.plot(), "Each dot is one setting, at the last period. Lines are means over all the other keys.")
    if len(sweep.summary) > 1:
        page.text("“Lowest at” is the part of all settings at which no other candidate gives a lower outcome.")
    page.table(sweep.summary, "summary", formats(sweep))


def _ranking(page: Page, sweep: "Sweep") -> None:
    from deckflux.studies.sweep.figures import pair_map, ranking_bars

    if not has_ranking(sweep):
        return
    page.heading("What it hangs on")
    page.figure(
        ranking_bars(sweep.sensitivity, list(sweep.ranking["key"]), sweep.ranked_by),
        _INDICES + _METHODS[sweep.design.kind],
    )
    if sweep.agents:
        page.note("Simulation noise counts towards the total index of every key, so small ones may be only noise.")
    page.table(trimmed(sweep, sweep.sensitivity), "sensitivity", formats(sweep), folded="The indices")
    if sweep.design.kind == "grid":
        keys = sweep.ranking["key"].head(2)
        page.figure(pair_map(sweep.points, list(keys), sweep.outcome, sweep.subject), _MAP)


def _decks(page: Page, sweep: "Sweep") -> None:
    page.heading("Every deck")
    page.text(
        "Changes of share against each setting's own baseline, in points, the largest first. A deck that falls at "
        "100% of settings, or rises at 100%, does so whatever the varied keys are."
    )
    largest = sweep.decks.sort_values("median_change", key=abs, ascending=False, kind="stable")
    page.table(trimmed(sweep, largest), "decks", formats(sweep), rows=15)


def _method(page: Page, sweep: "Sweep") -> None:
    page.heading("What was run")
    page.table(pd.DataFrame([(each.key, each.describe()) for each in sweep.design.factors], columns=["key", "values"]))
    page.text(
        "Every value within a range is equally likely, and all other keys stay as the scenario has them. The spread "
        "shows what these keys can do. It is not an interval for the forecast: deckflux run gives that."
    )
    page.bullets(sweep.setup.notes)
    shown = sweep.points.drop(columns=["archetype", "start_share"])
    page.table(trimmed(sweep, shown), formats=formats(sweep), folded=f"{sweep.archetype} at each point", rows=100)
    page.note("tables/sweep.csv has every point, candidate and deck.")
    if len(sweep.failures):
        page.table(sweep.failures, "failures", folded="Points that failed", rows=100)
    page.code(sweep.setup.scenario.to_toml(), folded=f"The scenario, as deckflux {version('deckflux')} ran it")
