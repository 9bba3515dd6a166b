"""How much of a series was observed."""

from itertools import filterfalse

import numpy as np
import pandas as pd

from deckflux.core.evidence import places_in
from deckflux.core.notes import Note
from deckflux.core.series import MetaSeries, is_unclassified
from deckflux.core.words import counted


def period_summary(series: MetaSeries) -> pd.DataFrame:
    """For each period: its named decks, the decks counted, the unnamed share, and how many pairs were seen.

    `pairs` counts pairs of named decks; `play_observed` is the part of their games that falls on a pair that was seen.
    """
    periods, decks = pd.Index(series.periods), pd.Index([*filterfalse(is_unclassified, series.archetypes)])
    shares, met = series.shares, series.matchups[series.matchups["win_rate"].notna()]
    share_rows, rows = places_in(periods, shares["period"]), places_in(periods, met["period"])
    # [period, deck]. The last row and column take what has no place, and are emptied.
    named = np.zeros((len(periods) + 1, len(decks) + 1))
    named[share_rows, places_in(decks, shares["archetype"])] = shares["share"]
    named[-1] = named[:, -1] = 0.0
    play = named[rows, places_in(decks, met["archetype"])] * named[rows, places_in(decks, met["opponent"])]
    rows, play, named = rows[play > 0], play[play > 0], named[:-1]
    played, total = np.count_nonzero(named, axis=1), named.sum(axis=1)
    possible = np.where(played > 1, (total**2 - (named**2).sum(axis=1)) / 2, np.nan)
    columns = {
        "period": periods,
        "archetypes": played,
        "decks_counted": shares["count"].where(shares["share"] > 0).groupby(share_rows).sum(min_count=1).to_numpy(),
        "unnamed_share": (1 - total).clip(0),
        "pairs": played * (played - 1) // 2,
        "pairs_observed": np.bincount(rows, minlength=len(periods)),
        "play_observed": np.bincount(rows, play, len(periods)) / possible,
    }
    return pd.DataFrame(columns)


def coverage_notes(series: MetaSeries) -> list[Note]:
    """What a snapshot will shrink and fill in."""
    if series.matchups.empty and series.has_overall_win_rates:
        return [Note("There are no matchups, so they are estimated from the decks' overall win rates.")]
    if series.matchups.empty:
        return [Note("There are no matchups, so every win rate is taken as 50%.")]
    summary = period_summary(series)
    notes = []
    if filled := (summary["pairs"] - summary["pairs_observed"]).sum():
        part = f"{filled / summary['pairs'].sum():.0%} of pairs, {1 - summary['play_observed'].mean():.1%} of play"
        notes.append(Note(f"Filled in {counted(filled, 'unseen pair')} ({part}) from the two decks' strengths."))
    if series.matchups["games"].notna().any() and series.prior_games:
        notes.append(
            Note(f"Counted win rates are shrunk by {series.prior_games:g} prior games a pair (--prior-games).")
        )
    if series.matchups["games"].isna().any():
        notes.append(Note("Win rates without counts of games are taken as given."))
    return notes
