"""What `compare` finds: the distances between two series."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from deckflux.analysis.comparison import Alignment, MatchedDraw
from deckflux.analysis.dynamics import Dynamics, matched_dynamics
from deckflux.analysis.information import Measure
from deckflux.core.series import MetaSeries

_DISTANCES = ["distance", "no_change_distance", "previous_period_distance", "noise_floor", "raw_distance"]


@dataclass(frozen=True, eq=False, repr=False)
class ComparisonFindings:
    """The distances between a reference series and another, as total variation of their shares."""

    alignment: Alignment
    measure: Measure
    names: tuple[str, str]  # of the reference and the other; never the same
    seed: int

    @property
    def reference(self) -> MetaSeries:
        return self.alignment.reference.panel.series

    @property
    def other(self) -> MetaSeries:
        return self.alignment.other.panel.series

    @cached_property
    def _rng(self) -> np.random.Generator:
        return np.random.default_rng(self.seed)

    @cached_property
    def _draws(self) -> list[MatchedDraw]:
        return self.alignment.matched_draws(self.measure, self._rng)

    @cached_property
    def periods(self) -> pd.DataFrame:
        """A row for each compared period: distances, their yardsticks, and both series' entropy and AIS."""
        return self.alignment.distances(self.measure, self._rng, self._draws)

    @cached_property
    def dynamics(self) -> pd.DataFrame:
        """Turnover, leaders, new decks, entropy and AIS (the index) of the `reference` and the `other` series."""
        reference, other = matched_dynamics(self._draws, self.alignment.masked, self.alignment.after_gap)
        return pd.DataFrame({"reference": reference, "other": other}, pd.Index(Dynamics._fields, name="measure"))

    @cached_property
    def summary(self) -> "pd.Series[float]":
        """The mean of each distance over the periods after the first that are not masked."""
        return self.periods.loc[self.alignment.scored, _DISTANCES].mean()

    @cached_property
    def decks(self) -> pd.DataFrame:
        """Each deck's mean shares and error, the most wrong first."""
        return self.alignment.deck_errors()

    @cached_property
    def shares(self) -> pd.DataFrame:
        """Both series' shares for each deck (the most wrong first) and compared period."""
        reference, other = self.alignment.reference, self.alignment.other
        columns = self.alignment.archetypes.get_indexer(pd.Index(self.decks["archetype"]))
        return pd.DataFrame(
            {
                "period": np.tile(reference.periods, len(columns)),
                "archetype": self.alignment.archetypes[columns].repeat(len(reference.rows)),
                "reference_share": reference.shares[:, columns].T.ravel(),
                "other_share": other.shares[:, columns].T.ravel(),
            }
        )
