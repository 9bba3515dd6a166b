"""A series' play by day or, where it has no days, by period: counts and results as arrays."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd

from deckflux.core.arrays import Bools, Floats
from deckflux.core.period_labels import moments
from deckflux.core.series import TOP_CUTS, MetaSeries, is_unclassified
from deckflux.core.time_axis import TimeAxis, day_numbers

# A win rate that is stated without a count weighs as much as this many games.
_STATED_GAMES = 1000.0


@dataclass(frozen=True, eq=False)
class Sample:
    """Some rows of a `PlayTable`, added up. Arrays are `[deck]`."""

    shares: Floats
    size: float  # decks counted; infinite if the shares come without counts
    wins: Floats
    games: Floats

    @property
    def win_rates(self) -> Floats:
        return np.asarray(self.wins / np.where(self.games > 0, self.games, np.nan))


@dataclass(frozen=True, eq=False)
class PlayTable:
    """Row r holds the play from the day `starts[r]` up to, but not including, `ends[r]`. No row is empty."""

    time: TimeAxis  # the series', whose days these are
    decks: tuple[str, ...]  # the classified ones
    starts: Floats
    ends: Floats
    counts: Floats  # [row, deck]; shares, unless it `has_counts`
    wins: Floats  # [row, deck], against classified decks, mirrors included
    games: Floats  # [row, deck]
    top_cuts: Floats  # [row, deck]: the entries that are left out of the counts for having done well
    by_day: bool = True
    has_counts: bool = True
    has_game_counts: bool = True
    taken: Floats | None = None  # [row]: the moment of a snapshot, as a day and a fraction

    @cached_property
    def sizes(self) -> Floats:
        """`[row]`: the sum of its counts."""
        return np.asarray(self.counts.sum(axis=1))

    def within(self, first: float, end: float) -> Bools:
        """The rows that lie wholly between these days, as `series.window` would keep them."""
        return (self.starts >= first) & (self.ends <= end)

    def span(self, rows: Bools) -> tuple[float, float]:
        """The first day of these rows, and the first day after them."""
        return float(self.starts[rows].min()), float(self.ends[rows].max())

    def sample(self, weights: Bools | Floats) -> Sample:
        """The rows at these weights. Its size is the effective sample size."""
        each = np.asarray(weights, float)
        counts = each @ self.counts
        size = counts.sum() ** 2 / (each**2 @ self.sizes) if self.has_counts else np.inf
        return Sample(counts / counts.sum(), float(size), each @ self.wins, each @ self.games)

    def only(self, rows: Bools) -> Self:
        keys = "starts", "ends", "counts", "wins", "games", "top_cuts", "taken"
        return replace(self, **{key: values[rows] for key in keys if (values := getattr(self, key)) is not None})


def play_table(series: MetaSeries, with_top_cuts: bool = False) -> PlayTable:
    """By day if the series has days that still add up to its periods, and else by period.

    `with_top_cuts` also keeps the days that have nothing but top cuts.
    """
    table = _by_day(series) if series.has_days else _by_period(series)
    return table.only((table.sizes > 0) | (with_top_cuts & table.top_cuts.any(axis=1)))


def known_from(time: TimeAxis) -> Floats:
    """`[period]`: when its play is known. That is its end or, as a day may have several, the moment of a snapshot."""
    if not time.are_snapshots:
        return time.ends
    taken = moments(time.periods)
    return np.asarray(time.starts + np.maximum((taken - taken.normalize()) / pd.Timedelta(days=1), 1e-6), float)


def _by_day(series: MetaSeries) -> PlayTable:
    assert series.days is not None
    rows = series.days.decks.assign(day=day_numbers(series.days.decks["date"]))
    days = np.unique(rows["day"])
    decks = tuple(name for name in rows["archetype"].unique() if not is_unclassified(name))
    counts, wins, losses = (_pivot(rows, value, "day", days, decks) for value in ("count", "wins", "losses"))
    top_cuts = _pivot(rows, TOP_CUTS, "day", days, decks) if TOP_CUTS in rows else np.zeros_like(counts)
    # Results of a day that has none in the shares, such as a top cut's, go with the next day that has.
    counted = np.flatnonzero(counts.sum(axis=1))
    for results in (wins, losses):
        results[counted] = np.diff(results.cumsum(axis=0)[counted], axis=0, prepend=0)
    return PlayTable(series.time, decks, days, days + 1, counts, wins, wins + losses, top_cuts)


def _by_period(series: MetaSeries) -> PlayTable:
    time, decks = series.time, tuple(name for name in series.archetypes if not is_unclassified(name))
    rows = series.shares.reindex(columns=["period", "archetype", "share", "count", "win_rate", "games"])
    has_counts = bool(rows["count"].notna().all())
    shares, counts = (_pivot(rows, value, "period", series.periods, decks) for value in ("share", "count"))
    shares /= np.maximum(shares.sum(axis=1, keepdims=True), 1e-12)
    results = _results(series, rows)
    has_game_counts = bool(results["games"].notna().all())
    results = results.assign(games=results["games"].fillna(_STATED_GAMES * results["part"]))
    results = results.assign(wins=results["win_rate"] * results["games"])
    wins, games = (_pivot(results, value, "period", series.periods, decks) for value in ("wins", "games"))
    if len(series.matchups):  # which hold no mirrors
        mirrors = games * shares / np.maximum(1 - shares, 0.01)
        wins, games = wins + mirrors / 2, games + mirrors
    counts = shares * counts.sum(axis=1, keepdims=True) if has_counts else shares
    taken, top_cuts = known_from(time) if time.are_snapshots else None, np.zeros_like(counts)
    table = PlayTable(time, decks, time.starts, time.ends, counts, wins, games, top_cuts)
    return replace(table, by_day=False, has_counts=has_counts, has_game_counts=has_game_counts, taken=taken)


def _results(series: MetaSeries, shares: pd.DataFrame) -> pd.DataFrame:
    """period, archetype, win_rate, games and `part`, the fraction of the field that the result is against."""
    if series.matchups.empty:
        return shares.dropna(subset="win_rate").assign(part=1.0)
    pairs = series.matchups.dropna(subset="win_rate")
    turned = pairs.rename(columns={"archetype": "opponent", "opponent": "archetype"})
    sides = pd.concat([pairs, turned.assign(win_rate=1 - turned["win_rate"])])
    sides = sides[~sides["opponent"].isin([name for name in sides["opponent"].unique() if is_unclassified(name)])]
    field = shares[["period", "archetype", "share"]].set_axis(["period", "opponent", "part"], axis=1)
    return sides.merge(field, how="left").fillna({"part": 0.0})


def _pivot(rows: pd.DataFrame, value: str, key: str, keys: Any, decks: tuple[str, ...]) -> Floats:
    """`[key, deck]`: the sums of the column `value`. Rows of other decks are left out."""
    at = pd.Index(keys).get_indexer(pd.Index(rows[key]))
    deck = pd.Index(decks).get_indexer(pd.Index(rows["archetype"]))
    sums = np.zeros((len(keys), len(decks)))
    np.add.at(sums, (at[deck >= 0], deck[deck >= 0]), rows[value].fillna(0.0).to_numpy(float)[deck >= 0])
    return sums
