"""The sentences and number formats of an analysis, for the report, the terminal and JSON alike."""

import numpy as np
import pandas as pd

from deckflux.analysis.information import Measure, Panel
from deckflux.analysis.tiers import MOST_NASH_DECKS, has_matchups, main_decks
from deckflux.core.series import is_unclassified
from deckflux.core.words import counted
from deckflux.reports.numbers import bits, decimals, percent, whole_number, whole_percent
from deckflux.studies.analyze.result import AnalysisFindings
from deckflux.studies.result import Formats

_FRACTIONS = ("share", "win_rate", "low", "high", "polarity", "nash_share", "exploitability", "explained")
_BITS = ("entropy", "max_entropy", "normalised_entropy", "ais", "entropy_rate", "null_ais", "plug_in", "surrogate")


TIERS_EXPLAINED = "Tier 1 wins 52% or more against the field, tier 2 from 50% and tier 3 from 47%."
PERIOD_COLUMNS = ["period", "archetypes", "entropy", "ais", "null_ais", "explainability", "new_deck_share"]
FORMATS: Formats = {
    **dict.fromkeys((*_FRACTIONS, "explainability", "new_deck_share", "share_low", "share_high"), percent),
    **dict.fromkeys((*_BITS, "bits", "entropy_before", "ais_before", "deck_ais", "local_ais"), bits),
    **{f"{name}_{part}": bits for name in ("entropy", "ais") for part in ("change", "low", "high")},
    "games": whole_number,
    "effective_decks": decimals(1),
    "copies": decimals(1),
    "owned": whole_percent,
    "p_value": decimals(2),
}


def main_tiers(findings: AnalysisFindings) -> pd.DataFrame:
    """The rows and columns of the tier list that a reader wants first."""
    tiers = findings.tiers[main_decks(findings.tiers["share"].to_numpy())]
    return tiers.drop(columns=["class", "share_low", "share_high"]).dropna(axis=1, how="all")


def analysis_answer(findings: AnalysisFindings) -> str:
    periods = findings.periods
    finding = _standing(findings.tiers, periods["effective_decks"][findings.panel.periods.index(findings.period)])
    answer = f"Period {findings.period}: {finding}" if len(periods) > 1 else finding
    measured = periods.dropna(subset="explainability")
    if measured.empty:
        return answer
    explained, null = measured["explainability"].median(), (measured["null_ais"] / measured["entropy"]).median()
    return (
        f"{answer} By the paper's measure the past explains {whole_percent(explained)} of deck choice in the median"
        f" period; shuffled shares score {whole_percent(null)}."
    )


def _standing(tiers: pd.DataFrame, effective_decks: float) -> str:
    popular, best = tiers.iloc[int(tiers["share"].argmax())], tiers.iloc[0]
    if len(tiers) == 1:
        return f"{popular['archetype']} is the only deck played."
    wins = "" if pd.isna(best["tier"]) else f"wins most ({percent(best['win_rate'])}{_doubt(tiers)})"
    if np.ptp(tiers["share"].to_numpy()) < 1e-9:  # as when a matchup table comes without shares
        field = f"an even field of {len(tiers)} decks"
        return f"{best['archetype']} {wins} against {field}." if wins else f"The meta is {field}."
    finding = f"{popular['archetype']} is the most played deck ({percent(popular['share'])})"
    if wins:
        finding += f" and {'also' if best['archetype'] == popular['archetype'] else best['archetype']} {wins}"
    return f"{finding}; the field is as varied as {effective_decks:.1f} equally played decks."


def _doubt(tiers: pd.DataFrame) -> str:
    """How many tiered decks the first one does not beat by the 80% interval of the difference."""
    ranked = tiers.dropna(subset="tier")
    rates, reach = ranked["win_rate"].to_numpy(float), (ranked["high"] - ranked["low"]).to_numpy(float) / 2
    close = int(np.count_nonzero(rates[0] - rates[1:] < np.fmax(np.hypot(reach[0], reach[1:]), 1e-9)))
    return f", but too close to call against {counted(close, 'other deck')}" if close else ""


def analysis_notes(findings: AnalysisFindings) -> list[str]:
    panel, measure = findings.panel, findings.measure
    notes = [*panel_notes(panel), measure_note(measure)]
    if panel.series.has_win_rates:
        notes += [f"Tier list: {note[0].lower()}{note[1:]}" for note in findings.estimate.notes()]
    if measure.frequency_response != "none" and not any(panel.series.classes.values()):
        notes.append("The series gives no classes, so Char applies only to staying on the same deck.")
    if len(panel.periods) <= measure.history:
        notes.append(f"AIS needs {measure.history + 1} periods, and the series has {len(panel.periods)}.")
    if (tiered := findings.tiers["tier"].count()) > MOST_NASH_DECKS:
        notes.append(f"No Nash equilibrium is given: {tiered:,} decks have a tier, and the limit is {MOST_NASH_DECKS}.")
    if np.isnan(panel.sample_sizes).all():
        notes.append("The shares come without counts, so entropy and AIS have no intervals.")
    elif findings.resamples:
        notes.append(
            f"Intervals of entropy and AIS are 80%, from {findings.resamples} bootstrap resamples. They cover"
            " sampling error only, with every counted deck and game taken as independent."
        )
    else:
        notes.append("No bootstrap was run (by default a very large series has none); --resamples 50 adds intervals.")
    return notes


def measure_note(measure: Measure) -> str:
    return (
        f"AIS uses frequency response {measure.frequency_response}, win-rate response {measure.win_rate_response},"
        f" Char {measure.char:g} and {counted(measure.history, 'period')} of history. It is not a goodness of fit."
    )


def panel_notes(panel: Panel) -> list[str]:
    """What is left out of a series, and how its matchups are smoothed."""
    shares = panel.series.shares
    unclassified = [name for name in panel.series.archetypes if is_unclassified(name)]
    left_out = shares["share"][shares["archetype"].isin(unclassified)].sum() / shares["share"].sum()
    amount = f"{percent(left_out)} of the mean period's play" if left_out else "none here"
    notes = [f'"Unknown" and "Other" are not archetypes: they are left out ({amount}) and the other shares rescaled.']
    if gaps := int(panel.after_gap.sum()):
        notes.append(f"The series has {counted(gaps, 'gap')}. AIS and changes from period to period stop at each.")
    seen = [snapshot for snapshot in panel.snapshots.values() if has_matchups(snapshot)]
    if not seen:
        return [*notes, "There are no matchups: AIS takes every one as 50%, and so comes from the shares alone."]
    if not any((snapshot.games > 0).any() for snapshot in seen):
        notes.append("Win rates come without game counts, so they are taken as given, with no smoothing.")
    elif panel.prior_games:
        notes.append(f"Smoothing: each counted matchup gains {panel.prior_games:g} prior games (--prior-games).")
    else:
        notes.append("Smoothing: none (0 prior games). Noise in raw matchups inflates AIS.")
    if filled := float(np.mean([snapshot.shares @ snapshot.filled @ snapshot.shares for snapshot in seen])):
        amount = percent(filled) if filled >= 0.001 else "under 0.1%"
        notes.append(f"Unseen matchups ({amount} of pairings) are filled in from the two decks' strengths.")
    if without := len(panel.snapshots) - len(seen):
        notes.append(f"Matchups are missing, and taken as 50%, in {counted(without, 'period')}.")
    return notes
