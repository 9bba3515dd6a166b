"""The page of a sweep."""

from importlib.metadata import version

import pandas as pd

from deckflux.reports.page import Page
from deckflux.studies.opening import open_page
from deckflux.studies.sweep.factors import meaning_of
from deckflux.studies.sweep.figures import fisher_panels, pair_map, ranking_bars, response_panels
from deckflux.studies.sweep.result import SweepFindings
from deckflux.studies.sweep.wording import formats, has_ranking, sweep_answer, sweep_warnings, tipping_note, trimmed

_DESIGNS = {"grid": "a full grid", "lhs": "a Latin hypercube", "sobol": "a Sobol design"}
_INDICES = (
    "The first-order index is the part of the variance that a key explains alone. The total index adds what it does "
    "together with other keys, so totals can add up to more than 100%. Both hold only for the values tried: widen a "
    "key's range and it climbs. "
)
_FISHER = (
    "How fast all decks' shares change with a key, with a line for each candidate and setting of the other keys. A "
    "tipping point is a clear peak inside the range: there a small change of the key moves the meta most."
)
_MAP = "The two keys that matter most. Any other keys and any candidates are averaged."
_METHODS = {
    "grid": "They are exact for this grid.",
    "lhs": "This design gives first-order indices only (RBD-FAST); margins bound 80% intervals.",
    "sobol": "They are Sobol estimates; margins bound 80% intervals, which more points narrow.",
}


def sweep_page(findings: SweepFindings) -> Page:
    setup, design = findings.setup, findings.design
    engine = "agents" if findings.agents else "the noise-free expectation"
    facts = [f"{len(design.fractions):,} points of {_DESIGNS[design.kind]}, run on {engine}", f"from {setup.source}"]
    answer, warnings = sweep_answer(findings), sweep_warnings(findings)
    page = open_page(f"Sweep: {setup.scenario.name}", facts, answer, warnings, setup.synthetic)
    _keys(page, findings)
    if findings.points[findings.outcome].notna().any():
        _responses(page, findings)
    _tipping_points(page, findings)
    _ranking(page, findings)
    _decks(page, findings)
    _method(page, findings)
    for name in ("sensitivity", "decks", "fisher", "tipping_points"):
        page.tables[name] = getattr(findings, name)  # the files keep every column
    return page


def _keys(page: Page, findings: SweepFindings) -> None:
    scenario = findings.setup.scenario
    rows = [(each.key, each.describe(), meaning_of(each.key, scenario)) for each in findings.design.factors]
    page.table(pd.DataFrame(rows, columns=["key varied", "values", "meaning"]))


def _responses(page: Page, findings: SweepFindings) -> None:
    page.heading("How the outcome moves")
    keys, tipping_points = list(findings.ranking["key"]), findings.tipping_points
    panels = response_panels(findings.points, keys, findings.outcome, findings.subject, tipping_points)
    caption = "Each dot is one setting, at the last period. Lines are means over all the other keys."
    page.figure(panels, f"{caption} The meta tips in the shaded steps." if len(tipping_points) else caption)
    if len(findings.summary) > 1:
        page.text("“Lowest at” is the part of all settings at which no other candidate gives a lower outcome.")
    page.table(findings.summary, "summary", formats(findings))


def _tipping_points(page: Page, findings: SweepFindings) -> None:
    page.heading("Tipping points")
    if note := tipping_note(findings):
        page.text(note)
    if len(findings.fisher):
        page.figure(fisher_panels(findings.fisher), _FISHER)
    if len(findings.tipping_points):
        page.table(trimmed(findings, findings.tipping_points), formats=formats(findings), rows=15)


def _ranking(page: Page, findings: SweepFindings) -> None:
    if not has_ranking(findings):
        return
    page.heading("What it hangs on")
    page.figure(
        ranking_bars(findings.sensitivity, list(findings.ranking["key"]), findings.ranked_by),
        _INDICES + _METHODS[findings.design.kind],
    )
    if findings.agents:
        page.note("Simulation noise counts towards the total index of every key, so small ones may be only noise.")
    page.table(trimmed(findings, findings.sensitivity), "sensitivity", formats(findings), folded="The indices")
    if findings.design.kind == "grid":
        keys = findings.ranking["key"].head(2)
        page.figure(pair_map(findings.points, list(keys), findings.outcome, findings.subject), _MAP)


def _decks(page: Page, findings: SweepFindings) -> None:
    page.heading("Every deck")
    page.text(
        "Changes of share against each setting's own baseline, in points, the largest first. A deck that falls at "
        "100% of settings, or rises at 100%, does so whatever the varied keys are."
    )
    largest = findings.decks.sort_values("median_change", key=abs, ascending=False, kind="stable")
    page.table(trimmed(findings, largest), "decks", formats(findings), rows=15)


def _method(page: Page, findings: SweepFindings) -> None:
    page.heading("What was run")
    page.text(
        "Every value within a range is equally likely, and all other keys stay as the scenario has them. The spread "
        "shows what these keys can do. It is not an interval for the forecast: deckflux run gives that."
    )
    page.bullets(findings.setup.notes)
    shown = findings.points.drop(columns=["archetype", "start_share"])
    page.table(
        trimmed(findings, shown), formats=formats(findings), folded=f"{findings.archetype} at each point", rows=100
    )
    page.note("tables/sweep.csv has every point, candidate and deck.")
    if len(findings.failures):
        page.table(findings.failures, "failures", folded="Points that failed", rows=100)
    page.code(findings.setup.scenario.to_toml(), folded=f"The scenario, as deckflux {version('deckflux')} ran it")
