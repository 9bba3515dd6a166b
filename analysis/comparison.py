"""How far one series is from another, beside "nothing changes" and beside sampling noise."""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np
import pandas as pd

from deckflux.analysis.information import Measure, Panel
from deckflux.analysis.resampling import Redrawn, affordable_draws, games_counted, thinned
from deckflux.core.arrays import Bools, Floats, Ints
from deckflux.core.names import deck_key, find_deck_name
from deckflux.core.series import SIMULATED_FROM

_THINNING_CELLS, _MOST_THINNINGS = 4e6, 20
_NOISE_DRAWS = 200


def total_variation(first: Floats, second: Floats) -> Floats:
    """The share of players who would have to change deck to turn one field `[..., deck]` into the other.

    >>> float(total_variation(np.array([0.5, 0.5, 0.0]), np.array([0.25, 0.5, 0.25])))
    0.25
    """
    return np.asarray(np.abs(first - second).sum(axis=-1) / 2)


def two_sample_distance(shares: Floats, sample_size: float, rng: np.random.Generator) -> float:
    """The mean total variation between two independent samples of so many decks from one field; NaN without a size."""
    if np.isnan(sample_size):
        return np.nan
    size = max(round(sample_size), 1)
    first, second = rng.multinomial(size, shares / shares.sum(), (2, _NOISE_DRAWS)) / size
    return float(total_variation(first, second).mean())


@dataclass(frozen=True, eq=False)
class AlignedPanel:
    """One of two aligned series: its rows that are compared, and the common column of each of its decks."""

    panel: Panel
    rows: Ints
    columns: Ints
    width: int

    def aligned(self, shares: Floats) -> Floats:
        """An array shaped like the panel's shares, as compared periods by common decks."""
        common = np.zeros((self.width, len(self.rows)))
        np.add.at(common, self.columns, shares[self.rows].T)
        return common.T

    @cached_property
    def shares(self) -> Floats:
        return self.aligned(self.panel.shares)

    @property
    def periods(self) -> pd.Index:
        return pd.Index(self.panel.periods)[self.rows]

    def thinned(self, measure: Measure, decks: Floats, games: Floats, rng: np.random.Generator) -> Redrawn:
        """The compared periods on the common decks, as seen from this many decks and games in each."""
        sizes = np.full((2, len(self.panel.periods)), np.nan)
        sizes[:, self.rows] = decks, games
        draw = thinned(self.panel, measure, sizes[0], sizes[1], rng)
        return Redrawn(self.aligned(draw.shares), draw.entropy[self.rows], draw.ais[self.rows])


class Alignment:
    """Two series on common periods and decks. Decks are matched by name or alias, in any letter case.

    Attributes:
        by: How periods are paired: from the "start" of a run, by "label", or else by "position".
        masked: `[period]`: whether either series changed its names since the compared period before.
        steps: `[period]`: its step in time, which rises by more than 1 only where both series skip periods.
    """

    def __init__(self, reference: Panel, other: Panel) -> None:
        self.by, rows = _paired_rows(reference, other)
        pairs = np.array(rows)
        names = [*reference.archetypes, *_reference_names(reference, other)]
        columns, self.archetypes = pd.factorize(pd.Index(names))
        split, width = len(reference.archetypes), len(self.archetypes)
        self.reference = AlignedPanel(reference, pairs[:, 0], columns[:split], width)
        self.other = AlignedPanel(other, pairs[:, 1], columns[split:], width)
        self.masked: Bools = reference.relabelled(pairs[:, 0]) | other.relabelled(pairs[:, 1])
        # "Nothing changes" may know no later period than the other series did.
        before = _row_before(reference, other)
        self._known_before = None if before is None else np.bincount(columns[:split], reference.shares[before], width)
        strides = np.minimum(
            *(np.diff(side.panel.time.steps[side.rows], prepend=0) for side in (self.reference, self.other))
        )
        self.steps: Ints = np.cumsum(strides)

    @cached_property
    def scored(self) -> Bools:
        """The periods that summaries cover: not masked, and after the first. If there is none, all of them."""
        later = ~self.masked & (np.arange(len(self.masked)) > 0)
        return later if later.any() else np.ones_like(later)

    @cached_property
    def sample_sizes(self) -> Floats:
        """`[period]`: the smaller of the two samples of decks; NaN unless both are counted."""
        return np.asarray(np.minimum(*(side.panel.sample_sizes[side.rows] for side in (self.reference, self.other))))

    def matched(self, measure: Measure, rng: np.random.Generator) -> list[Redrawn]:
        """Both series, in up to 20 thinnings of the larger sample of decks, and of games, to the smaller."""
        sides = self.reference, self.other
        games = np.minimum(*(games_counted(side.panel)[side.rows] for side in sides))
        count = max(min(affordable_draws(side.panel, _THINNING_CELLS, _MOST_THINNINGS) for side in sides), 1)
        draws = ([side.thinned(measure, self.sample_sizes, games, rng) for _ in range(count)] for side in sides)
        return [Redrawn(*map(np.array, zip(*of_side, strict=True))) for of_side in draws]

    def distances(self, reference: Redrawn, other: Redrawn, rng: np.random.Generator) -> pd.DataFrame:
        """A row for each compared period. All but `raw_distance` is a mean over the `matched` thinnings."""

        def distance_to(shares: Floats) -> Floats:
            return np.asarray(total_variation(reference.shares, shares).mean(axis=0))

        has_past = np.where(np.arange(len(self.steps)) > 0, 1.0, np.nan)
        has_previous = np.where(np.diff(self.steps, prepend=0) > 1, np.nan, has_past)
        # The other series does not start again at a relabel, so neither may its yardstick.
        start = reference.shares[:, :1] if self._known_before is None else self._known_before.astype(float)
        fields = zip(self.reference.shares, self.sample_sizes, strict=True)
        noise = [two_sample_distance(shares, size, rng) for shares, size in fields]
        return pd.DataFrame(
            {
                "period": self.reference.periods,
                "other_period": self.other.periods,
                "masked": self.masked,
                "sample_size": self.sample_sizes,
                "raw_distance": total_variation(self.reference.shares, self.other.shares),
                "noise_floor": noise,
                "distance": distance_to(other.shares),
                "no_change_distance": has_past * distance_to(start),
                "previous_period_distance": has_previous * distance_to(np.roll(reference.shares, 1, axis=1)),
                "reference_entropy": reference.entropy.mean(axis=0),
                "reference_ais": reference.ais.mean(axis=0),
                "other_entropy": other.entropy.mean(axis=0),
                "other_ais": other.ais.mean(axis=0),
            }
        )


def _paired_rows(reference: Panel, other: Panel) -> tuple[Literal["start", "label", "position"], list[tuple[int, int]]]:
    if rows := _rows_from_start(reference, other) or [pair[::-1] for pair in _rows_from_start(other, reference)]:
        return "start", rows
    labelled = {other.periods[row]: row for row in other.snapshots}
    if rows := [(row, labelled[seen.period]) for row, seen in reference.snapshots.items() if seen.period in labelled]:
        return "label", rows
    return "position", _in_step(reference, min(reference.snapshots), other, min(other.snapshots))


def _in_step(first: Panel, first_start: int, second: Panel, second_start: int) -> list[tuple[int, int]]:
    """The rows that lie as many steps after their series' starts as each other."""
    rows = {first.time.steps[row] - first.time.steps[first_start]: row for row in first.snapshots}
    steps = {row: second.time.steps[row] - second.time.steps[second_start] for row in second.snapshots}
    return [(rows[step], row) for row, step in steps.items() if step in rows]


def _rows_from_start(observed: Panel, simulated: Panel) -> list[tuple[int, int]]:
    """Pair a run's period 0 with the observed period that it started from. Empty unless a later one was observed."""
    start = simulated.series.preparation.get(SIMULATED_FROM)
    if SIMULATED_FROM in observed.series.preparation or start not in observed.periods[:-1]:
        return []
    if _row_before(observed, simulated) is not None:  # it has no period 0, and has the observed labels
        return []
    return _in_step(observed, observed.periods.index(start), simulated, 0)


def _row_before(observed: Panel, simulated: Panel) -> int | None:
    """The last observed period that a synthetic meta knew of, if it begins with a later one, as `synthesize`'s do."""
    rows = observed.time.rows
    start = rows.get(simulated.series.preparation.get(SIMULATED_FROM))
    return start if start in observed.snapshots and rows.get(simulated.periods[0], -1) > start else None


def _reference_names(reference: Panel, other: Panel) -> list[str]:
    """The other series' decks, as the reference spells them where it has them."""
    known = {deck_key(alias): name for alias, name in reference.series.aliases.items()}
    for alias, name in other.series.aliases.items():
        if deck := find_deck_name(alias, reference.archetypes):
            known[deck_key(name)] = deck
    return [find_deck_name(name, reference.archetypes) or known.get(deck_key(name), name) for name in other.archetypes]
