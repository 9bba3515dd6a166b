"""The sentences and number formats of a sweep, for the report, the terminal and JSON alike."""

import numpy as np
import pandas as pd

from deckflux.reports.numbers import percent, points, whole_percent
from deckflux.studies.result import Formats
from deckflux.studies.sweep.result import OUTCOMES, SweepFindings
from deckflux.studies.sweep.sensitivity import NO_SPREAD
from deckflux.studies.sweep.tipping import FEWEST_VALUES


def formats(findings: SweepFindings) -> Formats:
    frequencies = ["lowest_at", "highest_at", "falls_at", "rises_at"]
    indices = ["first_order", "first_order_margin", "total", "total_margin", "part_of_variance", "margin"]
    return (
        dict.fromkeys(["start_share", "baseline_share", "share", "baseline_win_rate", "win_rate"], percent)
        | dict.fromkeys(["share_error", "moved"], percent)
        | dict.fromkeys(["change", "lowest_change", "median_change", "highest_change"], points)
        | dict.fromkeys(["lowest", "median", "highest"], points if findings.outcome == "change" else percent)
        | dict.fromkeys(frequencies + indices, whole_percent)
    )


def trimmed(findings: SweepFindings, table: pd.DataFrame) -> pd.DataFrame:
    """Without the columns that say nothing in this sweep."""
    table = table.dropna(axis=1, how="all")
    if len(findings.design.keys) == 1:
        table = table.drop(columns="given", errors="ignore")
    return table.drop(columns="candidate") if len(findings.summary) == 1 else table


def has_ranking(findings: SweepFindings) -> bool:
    return len(findings.design.keys) > 1 and bool(findings.sensitivity[findings.ranked_by].notna().any())


def sweep_warnings(findings: SweepFindings) -> list[str]:
    failed = [
        f"{len(findings.errors):,} of {len(findings.design.fractions):,} points failed and are left out. "
        f"Point {number}: {message}"
        for number, message in list(findings.errors.items())[:1]
    ]
    varied = {key.removeprefix("behaviour.") for key in findings.design.keys if key.startswith("behaviour.")}
    overridden = [
        f"The segment {segment.name!r} sets its own {key}, so behaviour.{key} does not reach it."
        for segment in findings.setup.scenario.segments
        for key in sorted(varied & segment.model_fields_set)
    ]
    return [*failed, *overridden, *findings.setup.warnings]


def sweep_answer(findings: SweepFindings) -> str:
    if findings.points[findings.outcome].isna().all():
        return (
            f"{findings.archetype} has no {OUTCOMES[findings.outcome]} at any setting, because it is not legal by then."
        )
    sentences = _spread_sentence, _ranking_sentence, _order_sentence, _tipping_sentences
    return " ".join(filter(None, (sentence(findings) for sentence in sentences)))


def tipping_note(findings: SweepFindings) -> str:
    """Why no tipping point is marked; empty if one is."""
    if len(findings.tipping_points):
        return ""
    if findings.fisher.empty:
        return (
            f"Tipping points were not looked for: that needs a key with {FEWEST_VALUES} numbers or more, varied alone "
            "or in a grid."
        )
    if not findings.agents:
        return "No tipping point: nowhere inside these ranges do the shares move much faster than on both sides."
    if findings.rows["share_error"].isna().any():
        return "Tipping points cannot be told from the agents' noise with one replicate."
    return "No tipping point stands out from the agents' noise; more players or replicates would show a smaller one."


def _tipping_sentences(findings: SweepFindings) -> str:
    sentences = []
    for key, peaks in findings.tipping_points.groupby("key", sort=False):
        sharpest = peaks.sort_values("information", ascending=False, kind="stable").iloc[0]
        lines = findings.fisher.loc[findings.fisher["key"] == key, ["candidate", "given"]].drop_duplicates()
        tipped = len(peaks.drop_duplicates(["candidate", "given"]))
        where = f"between {sharpest['low']:.4g} and {sharpest['high']:.4g}".replace(" -", " −")
        moves = f"{percent(sharpest['moved'])} of play moves, most from {sharpest['loser']} and to {sharpest['gainer']}"
        cases = f" in {tipped} of {len(lines)} cases" if len(lines) > 1 else ""
        sharply = ", most sharply" if len(peaks) > 1 else ""
        sentences.append(f"The meta tips along {key}{cases}{sharply} {where}: there {moves}.")
    return " ".join(sentences)


def _spread_sentence(findings: SweepFindings) -> str:
    values = findings.points[findings.outcome].dropna()
    candidates = f" and {len(findings.summary)} candidates" if len(findings.summary) > 1 else ""
    opening = f"Across {findings.points['point'].nunique():,} settings{candidates},"
    low, high = values.min(), values.max()
    if findings.outcome != "change":
        return f"{opening} {findings.subject} lies between {percent(low)} and {percent(high)}."
    falls, rises = (values < -NO_SPREAD).mean(), (values > NO_SPREAD).mean()
    if not (falls or rises):
        return f"{opening} the events do not change {findings.archetype}’s share."
    verb = "falls" if falls >= rises else "rises"
    extent = f"it changes by {points(low)} to {points(high)} points"
    return f"{opening} {findings.archetype}’s share {verb} {_how_often(max(falls, rises))}: {extent}."


def _ranking_sentence(findings: SweepFindings) -> str:
    if (findings.outcomes.max() - findings.outcomes.min()).max() <= NO_SPREAD:
        return "Nothing that was varied makes a difference."
    if len(findings.design.keys) == 1:
        return ""
    top = findings.ranking.dropna(subset="part").head(2)
    if top.empty:
        return "These settings are too few to rank the keys."
    (first, second), parts = top["key"], [whole_percent(part) for part in top["part"]]
    leads = (
        f"{'On average it' if len(findings.summary) > 1 else 'It'} hangs most on {first} ({parts[0]} of the variance)"
    )
    if np.ptp(top["part"]) < np.hypot(*top["margin"].fillna(0)):
        return f"{leads} and {second} ({parts[1]}), too close to tell apart."
    return f"{leads}, then on {second} ({parts[1]})."


def _order_sentence(findings: SweepFindings) -> str:
    if len(findings.summary) == 1 or findings.summary["lowest_at"].isna().all():
        return ""
    end = "highest" if findings.outcome == "change" and findings.summary["median"].mean() > 0 else "lowest"
    best = findings.summary.sort_values(f"{end}_at", ascending=False, kind="stable").iloc[0]
    return f"“{best['candidate']}” leaves it {end} {_how_often(best[f'{end}_at'])}."


def _how_often(part: float) -> str:
    return "every time" if part == 1 else f"{whole_percent(min(part, 0.99))} of the time"
