"""What a review finds."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd

from deckflux.core.arrays import Floats
from deckflux.core.cards import DeckList
from deckflux.core.intervals import share_interval
from deckflux.core.series import MetaSeries
from deckflux.studies.goals import Goal
from deckflux.studies.review.checking import expected_from, outcomes_table
from deckflux.studies.review.drift import Drift, Movement, measure_drift
from deckflux.studies.review.goal_check import judge_goal
from deckflux.studies.review.moves import moves_table
from deckflux.studies.review.patch import Cut, Patch
from deckflux.studies.review.prediction import Prediction
from deckflux.studies.review.settling import SETTLED_DAYS, Constants, Settling, settle
from deckflux.studies.review.targets import Targets
from deckflux.studies.review.verdict import Verdict, judge_targets, side_effects
from deckflux.studies.review.win_rates import WinRates, estimate_win_rates

_MEANT_TO = {-1.0: "fall", 0.0: "move", 1.0: "rise"}


@dataclass(frozen=True, eq=False, repr=False)
class ReviewFindings:
    """A series cut at a patch. Shares are of the classified decks, and intervals are 80%."""

    series: MetaSeries
    patch: Patch
    cut: Cut
    by_day: bool  # the series has days, and not only periods
    targets: Targets
    goal: Goal | None = None
    prediction: Prediction | None = None
    lists: Sequence[DeckList] = ()  # from before the patch
    card_file: Path | None = None
    input_warnings: Sequence[str] = ()

    @cached_property
    def drift(self) -> Drift:
        return measure_drift(self.cut)

    @cached_property
    def settling(self) -> Settling:
        expected = None if self.prediction is None else expected_from(self.prediction, self.cut)
        drift, targets = measure_drift(self.cut, SETTLED_DAYS), self.targets
        return settle(self.cut, drift, targets.pushed, targets.banned, Constants(), expected)

    @cached_property
    def predicted_win_rate_changes(self) -> Floats:
        """`[deck]`: by the what-if; 0 without one."""
        if self.prediction is None:
            return np.zeros(len(self.cut.timeline.names))
        changes = self.prediction.effects["win_rate"] - self.prediction.effects["baseline_win_rate"]
        return changes.reindex(list(self.cut.timeline.names)).fillna(0.0).to_numpy(float)

    @cached_property
    def win_rates(self) -> WinRates:
        return estimate_win_rates(self.cut, self.targets.hit, self.predicted_win_rate_changes)

    @property
    def share_change(self) -> Movement:
        return self.drift.share_change(self.cut.before, self.cut.after)

    @property
    def win_rate_change(self) -> Movement:
        return self.drift.win_rate_change(self.cut.before, self.cut.after)

    @cached_property
    def decks(self) -> pd.DataFrame:
        """Each deck, the largest first. `low` and `high` bound `settles`; `moved` is beyond drift and sampling."""
        cut, (low, high) = self.cut, self.settling.interval
        sides = {"before": cut.before, "after": cut.after}
        table = {
            "archetype": cut.timeline.names,
            **{side: sample.shares for side, sample in sides.items()},
            "settles": self.settling.shares,
            "low": low,
            "high": high,
            **{f"win_rate_{side}": sample.win_rates for side, sample in sides.items()},
            "moved": self.share_change.moved,
            "win_rate_moved": self.win_rate_change.moved,
            "meant_to": np.where(self.targets.hit, [_MEANT_TO[each] for each in self.targets.pushed], ""),
        }
        for side, sample in sides.items():
            size = sample.size if cut.timeline.has_counts else np.nan
            games = sample.games if cut.timeline.has_game_counts else np.full(len(low), np.nan)
            table[f"{side}_low"], table[f"{side}_high"] = share_interval(sample.shares, size)
            ends = share_interval(sample.win_rates, np.where(games > 0, games, np.nan))
            table[f"win_rate_{side}_low"], table[f"win_rate_{side}_high"] = ends
            table[f"games_{side}"] = games
        larger = np.maximum(cut.before.shares, cut.after.shares)
        order = np.argsort(-larger, kind="stable")
        return pd.DataFrame(table).iloc[order[(larger + self.settling.shares)[order] > 0]].reset_index(drop=True)

    @cached_property
    def verdict(self) -> Verdict:
        """By the goals or, without any, by the decks that the patch was meant to move."""
        if self.goal is not None:
            return judge_goal(self.goal, self.series, self.cut, self.settling, self.win_rates)
        return judge_targets(self.cut, self.targets, self.share_change, self.win_rate_change)

    @cached_property
    def broke(self) -> pd.DataFrame:
        """Side effects: a deck that is now `dominant` or `too strong`, was `wiped out`, or fell as a `bystander`."""
        changes = self.share_change, self.win_rate_change
        return side_effects(self.cut, self.targets, self.settling, self.win_rates, *changes)

    @cached_property
    def moves(self) -> pd.DataFrame:
        """What each deck's players now play; empty unless the data follows players across the patch."""
        return moves_table(self.series, self.cut, self.by_day)

    @cached_property
    def outcomes(self) -> pd.DataFrame | None:
        """The what-if's prediction for each deck, and whether the share since the patch lies in its interval."""
        return None if self.prediction is None else outcomes_table(self.prediction, self.cut, self.drift)

    @property
    def games_needed(self) -> int:
        """How many more would decide what is too early to say; decks counted, in data that has no games."""
        after = self.cut.after
        so_far = after.games.sum() / 2 if self.counts_games else after.size
        if self.verdict.times_the_data <= 1 or not np.isfinite(so_far):
            return 0
        return int(np.ceil(float(f"{(self.verdict.times_the_data - 1) * so_far:.2g}")))

    @property
    def days_needed(self) -> int:
        """The same in days, at the pace since the patch."""
        return int(np.ceil((self.verdict.times_the_data - 1) * (self.cut.end - self.cut.day)))

    @property
    def counts_games(self) -> bool:
        return self.cut.timeline.has_game_counts and bool(self.cut.after.games.any())
