"""Observe a synthetic meta as a real series was observed: in its periods, with its samples and its pooling."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from deckflux.core.arrays import Bools, Floats, Ints
from deckflux.core.names import OTHER
from deckflux.core.period_labels import Period
from deckflux.core.play_table import play_table
from deckflux.core.series import MetaSeries, is_unclassified
from deckflux.core.time_axis import TimeAxis, date_of
from deckflux.sim.state_space.tracking import UNCOUNTED_SAMPLE

_FEWEST_RECENT = 8


@dataclass(frozen=True, eq=False)
class Schedule:
    """The periods to come, and the steps in which agents play them."""

    labels: tuple[Period, ...]
    edges: Floats  # [step + 1]: the days of the series' time between which each step lies
    steps: Ints  # [period, part]: its steps. Those of a period that is not observed are in no row
    period_days: float | None

    @classmethod
    def after(cls, series: MetaSeries, periods: int) -> Self:
        """So many periods of the usual length."""
        time, ahead = series.time, np.arange(1, periods + 1)
        if time.is_monthly:
            return cls._of(series, [time.start_after(step).date().isoformat() for step in ahead.tolist()], ahead, None)
        if time.is_dated:
            days = time.period_days or max(round(time.step_days or 7), 1)
            starts = pd.Timestamp(date_of(time.ends[-1])) + pd.to_timedelta((ahead - 1) * days, "D")
            form = "%Y-%m-%d" if days % 1 == 0 else "%Y-%m-%dT%H:%M"
            return cls._of(series, list(starts.strftime(form)), ahead, days)
        first, last, steps = time.periods[0], time.periods[-1], int(time.steps[-1])
        if isinstance(first, str) or isinstance(last, str):  # names such as versions, which cannot be carried on
            return cls._of(series, (steps + 1 + ahead).tolist(), ahead, time.period_days)
        stride = (last - first) / steps if steps else 1
        labels = last + ahead * (int(stride) if stride % 1 == 0 else stride)
        return cls._of(series, labels.tolist(), ahead, time.period_days)

    @classmethod
    def of_later(cls, series: MetaSeries, whole: TimeAxis) -> Self:
        """The periods of `whole` that come after those of the series."""
        later = whole.rows[series.periods[-1]] + 1
        return cls._of(series, whole.periods[later:], whole.steps[later:] - whole.steps[later - 1], whole.period_days)

    @classmethod
    def _of(cls, series: MetaSeries, labels: Any, ahead: Ints, period_days: float | None) -> Self:
        time = series.time
        # The model reads a series with days by day, and so a long period as a mean over weeks.
        parts = max(round((time.step_days or 7) / 7), 1) if series.has_days else 1
        days = period_days or time.step_days or 7.0
        ends = time.ends[-1] + days * np.arange(ahead[-1] + 1)
        if time.is_monthly:
            ends[1:] = time.ends[-1] + np.cumsum([time.start_after(n + 1).days_in_month for n in range(ahead[-1])])
        edges = np.interp(np.arange(ahead[-1] * parts + 1) / parts, np.arange(len(ends)), ends)
        return cls(tuple(labels), edges, (ahead[:, None] - 1) * parts + np.arange(parts), period_days)


class Samples(NamedTuple):
    """How much was observed in each of some periods."""

    sizes: Floats  # [period, part]: classified decks
    lumps: Floats  # [period, part]: the size of the day, or period, in which the mean one of them was counted
    unclassified: Floats  # [period]: their number, over that of the classified
    games: Floats  # [period]: in matchups between classified decks; NaN for win rates stated without counts
    records: Floats  # [period]: the same in overall records

    @classmethod
    def of(cls, series: MetaSeries, parts: int) -> Self:
        play, time, periods = play_table(series), series.time, list(series.periods)
        middles = (play.starts + play.ends) / 2
        row = np.searchsorted(time.starts, middles, side="right") - 1
        if not play.by_day:  # snapshots may share a day
            row = np.flatnonzero(series.share_table().sum(axis=1))
        part = ((middles - time.starts[row]) / (time.ends - time.starts)[row] * parts).astype(int)
        inside, counted = (row >= 0) & (part < parts), play.sizes * (1 if play.has_counts else UNCOUNTED_SAMPLE)
        sizes, squares = np.zeros((2, len(periods), parts))
        np.add.at(sizes, (row[inside], part[inside]), counted[inside])
        np.add.at(squares, (row[inside], part[inside]), counted[inside] ** 2)

        def total(rows: pd.DataFrame, column: str) -> Floats:
            sums = rows[column].astype(float).groupby(rows["period"].to_numpy()).sum(min_count=1)
            return np.asarray(sums.reindex(periods, fill_value=0.0), float)

        pools = [name for name in series.archetypes if is_unclassified(name)]
        shares = series.shares.reindex(columns=["period", "archetype", "share", "win_rate", "games"])
        is_pooled, pairs = shares["archetype"].isin(pools), series.matchups
        pooled = total(shares[is_pooled], "share")
        games = total(pairs[~pairs["archetype"].isin(pools) & ~pairs["opponent"].isin(pools)], "games")
        records = total(shares[~is_pooled].dropna(subset="win_rate"), "games")
        lumps, unclassified = squares / np.maximum(sizes, 1e-9), pooled / np.maximum(1 - pooled, 1e-3)
        return cls(sizes.round(), lumps, unclassified, games, records)

    def rows(self, rows: Ints | Bools | slice) -> Self:
        return type(self)(*(column[rows] for column in self))

    def recent(self) -> Self:
        """The last third of the periods that have any deck."""
        counted = np.flatnonzero(self.sizes.any(axis=1))
        return self.rows(counted[-max(math.ceil(len(counted) / 3), _FEWEST_RECENT) :])


def least_named_share(series: MetaSeries) -> float:
    """The share that a deck must once have reached to have a name and not count as "Other"."""
    if OTHER not in series.archetypes:
        return 0.0
    peaks = series.shares.groupby("archetype", observed=True)["share"].max()
    return float(min(peak for name, peak in peaks.items() if peak > 0 and not is_unclassified(str(name))))


def draw_counts(shares: Floats, sizes: Floats, dispersions: Floats, rng: np.random.Generator) -> Ints:
    """`[..., deck]`: samples of `sizes[...]` decks whose variance is `dispersions[...]` times a multinomial's."""
    concentration = np.maximum(sizes - dispersions, 1.0) / np.maximum(dispersions - 1, 1e-6)
    weights = rng.standard_gamma(shares * concentration[..., None]) + 1e-200 * shares
    return rng.multinomial(sizes.astype(np.int64), weights / weights.sum(axis=-1, keepdims=True))


class Counted(NamedTuple):
    """A run's samples of decks, and the truth behind its games. Arrays are `[period, part, place]`."""

    decks: Ints  # the one that held the place
    counts: Ints
    field_win_rates: Floats
    win_rates: Sequence[Floats]  # [period][place, opponent], in its last part


def observe(
    run: Counted, samples: Samples, is_named: Bools, least_named_share: float, rng: np.random.Generator
) -> dict[str, NDArray[Any]]:
    """Pool rare decks and draw the games. A deck that `is_named[deck]` in the data has its name from the start.

    Returns:
        `unclassified[period]`, a count; and three tables as `[column, row]`. `shares` has period, deck, count, overall
        win rate and its games; `matchups` has period, deck, opponent, win rate and games; and `parts` has period, part,
        deck, count, wins and losses.
    """
    totals, is_named = (run.counts.sum(axis=(1, 2)) * (1 + samples.unclassified)).round(), is_named.copy()
    shares, matchups, unclassified = [np.zeros((5, 0))], [np.zeros((5, 0))], totals.copy()
    for period in np.flatnonzero(totals).tolist():
        held, counted = run.decks[period], run.counts[period] > 0
        decks, rows = np.unique(held[counted], return_inverse=True)
        counts = np.bincount(rows, run.counts[period][counted])
        is_named[decks] |= counts >= least_named_share * totals[period]
        if not is_named[decks].any():
            continue
        places = np.zeros(len(decks), int)
        places[rows] = np.nonzero(counted)[1]
        decks, counts, places = (each[is_named[decks]] for each in (decks, counts, places))
        unclassified[period] -= counts.sum()
        records = _draw_records(counts, run.field_win_rates[period, -1, places], samples.records[period], rng)
        shares.append(np.array([np.full(len(decks), period), decks, counts, *records]))
        if samples.games[period]:
            win_rates = run.win_rates[period][np.ix_(places, places)]
            first, second, *results = _draw_matchups(counts, win_rates, samples.games[period], rng)
            matchups.append(np.array([np.full(len(first), period), decks[first], decks[second], *results]))

    cells = np.nonzero(run.counts * is_named[run.decks])
    games_a_deck = 2 * np.nan_to_num(samples.games) / np.maximum(samples.sizes.sum(axis=1), 1)
    games = (run.counts[cells] * games_a_deck[cells[0]]).round().astype(int)
    wins = rng.binomial(games, run.field_win_rates[cells].clip(0, 1))
    parts = np.array([*cells[:2], run.decks[cells], run.counts[cells], wins, games - wins])
    return {"unclassified": unclassified, "shares": np.hstack(shares), "matchups": np.hstack(matchups), "parts": parts}


def _draw_matchups(
    counts: Floats, win_rates: Floats, games: float, rng: np.random.Generator
) -> tuple[Ints, Ints, Floats, Floats]:
    """The pairs that met in so many games among these decks: both decks, the first one's win rate, and the games."""
    first, second = np.triu_indices(len(counts), 1)
    if np.isnan(games) or not len(first):
        return first, second, win_rates[first, second], np.full(len(first), np.nan)
    chances = counts[first] * counts[second]
    met = rng.multinomial(round(games), chances / chances.sum())
    first, second, met = first[met > 0], second[met > 0], met[met > 0]
    return first, second, rng.binomial(met, win_rates[first, second]) / met, met * 1.0


def _draw_records(counts: Floats, win_rates: Floats, games: float, rng: np.random.Generator) -> tuple[Floats, Floats]:
    """`[deck]`: each deck's overall win rate, and its part of so many games."""
    if not games > 0:
        return np.where(games, win_rates, np.nan), np.full(len(counts), np.nan)
    played = rng.multinomial(round(games), counts / counts.sum())
    return rng.binomial(played, win_rates.clip(0, 1)) / np.where(played, played, np.nan), played * 1.0
