"""The rows and columns of a review that a reader wants first, and how their numbers read."""

import pandas as pd

from deckflux.reports.numbers import percent, percent_range, whole_number, whole_percent
from deckflux.studies.result import Formats
from deckflux.studies.review.result import ReviewFindings

LEAST_SHOWN, LEAST_GAMES_SHOWN = 0.01, 30

_FRACTIONS = [
    f"{measure}{side}{end}"
    for measure in ("", "win_rate_")
    for side in ("before", "after")
    for end in ("", "_low", "_high")
]
FORMATS: Formats = {
    **dict.fromkeys((*_FRACTIONS, "settles", "low", "high", "predicted", "fair_low", "fair_high"), percent),
    **dict.fromkeys(("weight", "chance_missed", "fraction"), whole_percent),
    **dict.fromkeys(("games_before", "games_after"), whole_number),
}


def main_outcomes(outcomes: pd.DataFrame) -> pd.DataFrame:
    return outcomes[outcomes[["before", "predicted", "after"]].max(axis=1) >= LEAST_SHOWN]


def shown_outcomes(outcomes: pd.DataFrame) -> pd.DataFrame:
    rows = main_outcomes(outcomes).sort_values("hit", ascending=False, kind="stable")
    spans = {"its_interval": map(percent_range, rows["low"], rows["high"])}
    spans["with_drift_and_sampling"] = map(percent_range, rows["fair_low"], rows["fair_high"])
    table = rows[["archetype", "before", "predicted"]].assign(**{key: list(texts) for key, texts in spans.items()})
    return table.assign(after=rows["after"], inside=rows["inside"])


def main_rows(findings: ReviewFindings) -> pd.DataFrame:
    """The decks with 1% of play, or the ten largest: those that moved or were meant to come first."""
    decks = findings.decks
    decks = decks[(decks[["before", "after"]].max(axis=1) >= LEAST_SHOWN) | (decks.index < 10)]
    rank = 2 * (decks["meant_to"] != "") * decks["moved"] + ((decks["meant_to"] != "") | decks["moved"])
    return decks.loc[rank.sort_values(ascending=False, kind="stable").index]


def shown_decks(findings: ReviewFindings) -> pd.DataFrame:
    decks = main_rows(findings)
    table = decks[["archetype", "meant_to", "before", "after", "settles"]].copy()
    table["80% interval"] = list(map(percent_range, decks["low"], decks["high"]))
    for side in ("before", "after"):
        table[f"win_rate_{side}"] = decks[f"win_rate_{side}"].mask(decks[f"games_{side}"] < LEAST_GAMES_SHOWN)
    flags = zip(decks["moved"], decks["win_rate_moved"], strict=True)
    words = {(True, True): "both", (True, False): "share", (False, True): "win rate", (False, False): ""}
    table["beyond_drift"] = [words[each] for each in flags]
    return table.dropna(axis=1, how="all").drop(columns=[] if table["meant_to"].any() else ["meant_to"])


def shown_checks(findings: ReviewFindings) -> pd.DataFrame:
    """The conditions of the goals, each in its own unit."""
    checks = findings.verdict.checks

    def worded(column: str) -> list[str]:
        values = zip(checks[column], checks["measure"] == "effective_decks", strict=True)
        return ["" if pd.isna(value) else f"{value:.1f}" if is_count else percent(value) for value, is_count in values]

    columns = {"limit": worded("limit"), "was": worded("before"), "heading_for": worded("settles")}
    table = checks[["subject"]].assign(measure=[each.replace("_", " ") for each in checks["measure"]], **columns)
    return table.assign(chance_missed=checks["chance_missed"])
