"""How much of a series was observed."""

import pandas as pd

from deckflux.core.notes import Note
from deckflux.core.series import MetaSeries, is_unclassified
from deckflux.core.words import counted


def period_summary(series: MetaSeries) -> pd.DataFrame:
    """For each period: its named decks, the decks counted, the unnamed share, and how many pairs were seen.

    `pairs` counts pairs of named decks; `play_observed` is the part of their games that falls on a pair that was seen.
    """
    shares = series.shares[series.shares["share"] > 0]
    unnamed = shares["archetype"].isin([deck for deck in series.archetypes if is_unclassified(deck)])
    named = shares[~unnamed].set_index(["period", "archetype"])["share"]
    met = series.matchups.dropna(subset="win_rate")
    first, second = (
        named.reindex(pd.MultiIndex.from_frame(met[["period", side]])) for side in ("archetype", "opponent")
    )
    seen = pd.Series(first.to_numpy() * second.to_numpy(), index=met["period"]).dropna().groupby(level=0)
    decks = named.groupby(level=0)
    summary = pd.DataFrame(index=pd.Index(series.periods, name="period"))
    summary["archetypes"] = decks.size().reindex(summary.index, fill_value=0)
    summary["decks_counted"] = shares.groupby("period")["count"].sum(min_count=1)
    summary["unnamed_share"] = (1 - decks.sum().reindex(summary.index, fill_value=0)).clip(lower=0)
    summary["pairs"] = summary["archetypes"] * (summary["archetypes"] - 1) // 2
    summary["pairs_observed"] = seen.size().reindex(summary.index, fill_value=0)
    possible = (decks.sum() ** 2 - (named**2).groupby(level=0).sum()) / 2
    summary["play_observed"] = (seen.sum().reindex(summary.index, fill_value=0) / possible).where(summary["pairs"] > 0)
    return summary.reset_index()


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
