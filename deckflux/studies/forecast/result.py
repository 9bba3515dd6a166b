"""What `forecast` finds."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from deckflux.core.names import NEW_DECKS
from deckflux.core.series import MetaSeries
from deckflux.studies.backtest.clock import Change, Clock
from deckflux.studies.backtest.scores import summarise
from deckflux.studies.forecast.first_days import FirstDays
from deckflux.studies.forecast.patches import SimulatedPatch

_LEAST_MOVE, _MOVERS = 0.003, 3


@dataclass(frozen=True, eq=False, repr=False)
class ForecastFindings:
    """Shares are of the classified decks, and intervals are 80%.

    `decks` is the period `horizon` steps after the last: archetype, now, share, low, high, change, win_rate,
    win_rate_low, win_rate_high, games and best_chance. `path` has horizon, start, archetype, share, low and high for
    every step up to there, and at least four. `matchups` are the expected win rates of row against column, and
    `scores` the earlier forecasts at this horizon.
    """

    series: MetaSeries
    clock: Clock
    horizon: int
    observed: pd.DataFrame  # the recent shares by deck, indexed by step, where the last period's is 0
    decks: pd.DataFrame
    path: pd.DataFrame
    matchups: pd.DataFrame
    scores: pd.DataFrame
    changes: tuple[Change, ...]  # those that the last period does not wholly show
    patches: tuple[SimulatedPatch, ...]
    first_days: FirstDays | None  # those after the last period
    input_warnings: list[str]

    @property
    def risers(self) -> pd.DataFrame:
        return self._existing[self._existing["change"] >= _LEAST_MOVE].nlargest(_MOVERS, "change")

    @property
    def fallers(self) -> pd.DataFrame:
        return self._existing[self._existing["change"] <= -_LEAST_MOVE].nsmallest(_MOVERS, "change")

    @property
    def choices(self) -> pd.DataFrame:
        """The decks that can be picked, by their expected win rate."""
        return self.decks.dropna(subset="best_chance").sort_values("win_rate", ascending=False, kind="stable")

    @property
    def pick(self) -> str | None:
        """The deck to bring; None without win rates, or if no main deck has enough games."""
        return None if self.choices.empty else str(self.choices["archetype"].iloc[0])

    @cached_property
    def track_record(self) -> dict[str, Any]:
        """The summary of `scores`, as in a backtest, and how the picks did. Only `origins` if there are none."""
        if self.scores.empty:
            return {"origins": 0}
        played = self.scores[self.scores["pick_games"] > 0]
        games = played["pick_games"].sum()
        return summarise(self.scores) | {
            "pick_games": games,
            "pick_win_rate": played["pick_wins"].sum() / games if games else np.nan,
            "pick_expected": played["pick_win_rate"] @ played["pick_games"] / games if games else np.nan,
        }

    @property
    def _existing(self) -> pd.DataFrame:
        existing: pd.DataFrame = self.decks[self.decks["archetype"] != NEW_DECKS]
        return existing
