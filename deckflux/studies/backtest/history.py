"""A series as arrays that can be cut off at any period without a trace of what came later."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from deckflux.core.arrays import Bools, Floats, Ints
from deckflux.core.series import MetaSeries, Period, is_unclassified
from deckflux.studies.backtest.rules import Report, choice_drift, read_report

# Each period's entries are cut into this many runs, so that its last days can count for more than its first.
SLICES = 8
# A forecast looks back no further, which keeps a backtest linear in the number of periods.
MEMORY = 52


@dataclass(frozen=True, eq=False)
class History:
    """Periods by decks. Decks stand in the order in which they were first seen, then by name."""

    periods: tuple[Period, ...]
    archetypes: tuple[str, ...]
    known: Ints  # how many decks had been seen by each period
    shares: Floats
    sample_sizes: Floats  # NaN where only shares were given
    has_event: Bools
    entries: Floats  # [period, slice, deck]: counts of players' spells, in time order
    drift: Floats  # the log growth that the choice rule expects from that period's report alone
    reports: tuple[Report, ...]

    def until(self, origin: int) -> "History":
        """What was known when period number `origin` ended."""
        past, decks = slice(max(origin + 1 - MEMORY, 0), origin + 1), slice(self.known[origin])
        return History(
            periods=self.periods[past],
            archetypes=self.archetypes[decks],
            known=self.known[past],
            shares=self.shares[past, decks].copy(),
            sample_sizes=self.sample_sizes[past],
            has_event=self.has_event[past],
            entries=self.entries[past, :, decks].copy(),
            drift=self.drift[past, decks].copy(),
            reports=self.reports[past],
        )


def read_history(series: MetaSeries) -> History:
    """The classified decks of every period that has any."""
    played = _classified(series.shares[series.shares["share"] > 0])
    periods = pd.Index(sorted(set(played["period"].tolist())))
    spells = played.iloc[:0] if series.players is None else _classified(series.players)
    spells = spells[spells["period"].isin(periods)]
    first_seen = _first_seen([played, spells], periods)
    names = first_seen.index
    shares, sample_sizes = _share_arrays(played, periods, names)
    reports = tuple(read_report(series, period, names, row) for period, row in zip(periods, shares, strict=True))
    drift = np.zeros_like(shares)
    for row, report in zip(drift, reports, strict=True):
        row[report.decks] = choice_drift(report)
    return History(
        periods=tuple(periods.tolist()),
        archetypes=tuple(names),
        known=np.searchsorted(first_seen.to_numpy(), np.arange(len(periods)), side="right"),
        shares=shares,
        sample_sizes=sample_sizes,
        has_event=periods.isin([event.period for event in series.events]),
        entries=_sliced_entries(spells, periods, names),
        drift=drift,
        reports=reports,
    )


def _classified(rows: pd.DataFrame) -> pd.DataFrame:
    return rows[~rows["archetype"].isin([name for name in rows["archetype"].unique() if is_unclassified(name)])]


def _first_seen(tables: list[pd.DataFrame], periods: pd.Index) -> "pd.Series[int]":
    seen = pd.concat([table[["period", "archetype"]].drop_duplicates().astype(object) for table in tables])
    numbers = pd.Series(periods.get_indexer(pd.Index(seen["period"])), index=seen["archetype"].to_numpy())
    return numbers.groupby(level=0).min().sort_values(kind="stable")


def _share_arrays(played: pd.DataFrame, periods: pd.Index, names: pd.Index) -> tuple[Floats, Floats]:
    at, deck = periods.get_indexer(pd.Index(played["period"])), names.get_indexer(pd.Index(played["archetype"]))
    given = played["share"].to_numpy(float)
    shares = np.zeros((len(periods), len(names)))
    np.add.at(shares, (at, deck), given / np.bincount(at, given)[at])
    return shares, np.bincount(at, played["count"].to_numpy(float), len(periods)).astype(float)


def _sliced_entries(spells: pd.DataFrame, periods: pd.Index, names: pd.Index) -> Floats:
    entries = np.zeros((len(periods), SLICES, len(names)))
    for period, decks in spells.groupby("period", observed=True)["archetype"]:
        slices = np.arange(len(decks)) * SLICES // len(decks)
        np.add.at(entries[periods.get_loc(period)], (slices, names.get_indexer(pd.Index(decks))), 1.0)
    return entries
