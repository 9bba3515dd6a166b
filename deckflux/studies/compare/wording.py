"""The sentences and number formats of a comparison, for the report, the terminal and JSON alike."""

import pandas as pd

from deckflux.core.words import counted, with_and
from deckflux.io.load import warnings_of
from deckflux.reports.numbers import bits, percent, points, whole_number
from deckflux.studies.analyze.wording import measure_note, panel_notes
from deckflux.studies.compare.result import ComparisonFindings
from deckflux.studies.result import Formats

_FRACTIONS = ("distance", "raw_distance", "no_change_distance", "previous_period_distance", "noise_floor", "error")
PERIOD_COLUMNS = ["period", "distance", "no_change_distance", "previous_period_distance", "noise_floor"]
FORMATS: Formats = {
    **dict.fromkeys((*_FRACTIONS, "reference_share", "other_share"), percent),
    **dict.fromkeys(("reference_entropy", "other_entropy", "reference_ais", "other_ais"), bits),
    "worst_gap": points,
    "sample_size": whole_number,
}
# More play than this on decks that only one series names points to spelling, not to behaviour.
_UNSHARED_PLAY = 0.1


def comparison_answer(findings: ComparisonFindings) -> str:
    (reference, other), summary, worst = findings.names, findings.summary, findings.decks.iloc[0]
    scored = int(findings.alignment.scored.sum())
    if summary["raw_distance"] < 1e-9:
        return f"{other} has the same shares as {reference} over {counted(scored, 'scored period')}."
    answer = f"{other} differs from {reference} in the decks of {percent(summary['distance'])} of players"
    answer += f", on average over {scored} periods" if scored > 1 else ""
    yardsticks = [
        f"{percent(summary[column])} for {name}"
        for column, name in (
            ("no_change_distance", "“nothing changes” since the start"),
            ("previous_period_distance", "repeating the previous period"),
            ("noise_floor", "sampling noise alone"),
        )
        if not pd.isna(summary[column])
    ]
    if yardsticks:
        answer += f". That compares with {with_and(yardsticks)}"
    return f"{answer}. {worst['archetype']} is furthest off, by {100 * worst['error']:.1f} points."


def comparison_notes(findings: ComparisonFindings) -> list[str]:
    alignment, periods = findings.alignment, findings.periods
    how = {
        "start": "from the one that the simulation started from",
        "label": "by label",
        "position": "by position, first with first, because they share no label",
    }[alignment.by]
    lengths = len(findings.reference.periods), len(findings.other.periods)
    notes = [
        f"The reference is {findings.names[0]}. Periods are aligned {how}: {len(periods)} of its {lengths[0]} and"
        f" of the other's {lengths[1]}."
    ]
    if not alignment.scored[0]:
        notes.append("The first period is the start of “nothing changes”, and is left out of the means.")
    if alignment.masked.any():
        masked = ", ".join(map(str, periods["period"][alignment.masked]))
        notes.append(f"Masked, because a source changed its names: {masked}. “Nothing changes” starts again there.")
    if periods["sample_size"].notna().any():
        notes.append(
            f"In each period the larger sample of decks (and of games) is thinned to the smaller, a median of"
            f" {periods['sample_size'].median():,.0f} decks. The two-sample noise (noise_floor) is the distance"
            " between two such samples of one field."
        )
    else:
        notes.append(
            "Shares come without counts, so sample sizes are not matched and the two-sample noise is unknown. The"
            " smaller sample shows more turnover and changes of leader by chance alone."
        )
    reference, other = panel_notes(alignment.reference.panel), panel_notes(alignment.other.panel)
    notes += [note for note in reference if note in other]
    notes += [f"{findings.names[0]}: {note}" for note in reference if note not in other]
    notes += [f"{findings.names[1]}: {note}" for note in other if note not in reference]
    return [*notes, measure_note(findings.measure)]


def comparison_warnings(findings: ComparisonFindings) -> list[str]:
    sides = zip(findings.names, (findings.reference, findings.other), strict=True)
    warnings = [f"{name}: {warning}" for name, series in sides for warning in warnings_of(series)]
    decks = findings.decks
    days = findings.reference.period_days, findings.other.period_days
    if all(days) and days[0] != days[1]:
        warnings.append(f"The periods differ in length: {days[0]:g} days against {days[1]:g}.")
    alignment = findings.alignment
    opposites = alignment.other, alignment.reference
    for name, own, opposite in zip(findings.names, ("reference", "other"), opposites, strict=True):
        # In any of its periods, compared or not.
        alone = decks[~decks["archetype"].isin(alignment.archetypes[opposite.columns])]
        if (play := alone[f"{own}_share"].sum()) > _UNSHARED_PLAY:
            warnings.append(
                f"{percent(play)} of play in {name} is on decks that the other series never has, such as"
                f" {alone['archetype'].iloc[0]}. If only their names differ, give aliases when you import."
            )
    return warnings
