"""How the two series of a comparison differ in movement and variety, in words."""

from collections.abc import Callable

import pandas as pd

from deckflux.reports.numbers import bits, percent
from deckflux.studies.compare.result import ComparisonFindings

# Turnovers within this ratio of each other read as alike.
_ALIKE = 1.2


def _count(mean: float) -> str:
    return f"{round(mean, 1):g}"


_MEASURES: dict[str, tuple[str, Callable[[float], str]]] = {
    "turnover": ("turnover a period", percent),
    "leader_changes": ("changes of leader", _count),
    "leaders": ("different leaders", _count),
    "newcomer_share": ("new decks' share", percent),
    "entropy_mean": ("entropy, mean (bits)", bits),
    "entropy_sd": ("entropy, sd (bits)", bits),
    "ais_mean": ("AIS, mean (bits)", bits),
    "ais_sd": ("AIS, sd (bits)", bits),
}


def dynamics_text(findings: ComparisonFindings) -> pd.DataFrame:
    """The table `dynamics` as text. Each of its rows has its own unit."""
    values = findings.dynamics.T
    rows = [
        [label, *("–" if pd.isna(value) else formatted(value) for value in values[measure])]
        for measure, (label, formatted) in _MEASURES.items()
    ]
    return pd.DataFrame(rows, columns=["measure", "reference", "other"])


def dynamics_answer(findings: ComparisonFindings) -> str:
    reference, other = findings.dynamics["reference"], findings.dynamics["other"]
    if pd.isna(reference["turnover"]):
        return ""

    def both(measure: str) -> str:
        formatted = _MEASURES[measure][1]
        return f"{formatted(other[measure])} against {formatted(reference[measure])}"

    if other["turnover"] > _ALIKE * reference["turnover"]:
        pace = "more than"
    elif reference["turnover"] > _ALIKE * other["turnover"]:
        pace = "less than"
    else:
        pace = "about as much as"
    return (
        f"Play moves in {findings.names[1]} {pace} in {findings.names[0]}:"
        f" turnover is {both('turnover')} a period, changes of leader {both('leader_changes')}, new decks' share"
        f" {both('newcomer_share')}, and mean entropy {both('entropy_mean')} bits."
    )
