"""What a what-if finds."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import pandas as pd

from deckflux.core.arrays import Floats
from deckflux.core.errors import InputError
from deckflux.core.names import unknown
from deckflux.core.series import MetaSeries
from deckflux.sim.history import to_series
from deckflux.sim.scenario.setup import Setup
from deckflux.studies.whatif import tables
from deckflux.studies.whatif.aims import aims_of
from deckflux.studies.whatif.bans import bans_table
from deckflux.studies.whatif.decision import decision_row
from deckflux.studies.whatif.outcomes import OUTCOMES
from deckflux.studies.whatif.runs import Arm


@dataclass(eq=False, repr=False)
class WhatIfFindings:
    """Each table has a `candidate` column; a scenario without candidates is the only one, under its own name."""

    setup: Setup
    unpatched: Arm
    arms: list[Arm]
    _series: dict[Arm, MetaSeries] = field(default_factory=dict, init=False)

    @cached_property
    def effects(self) -> pd.DataFrame:
        """Each archetype in the last period. `low` and `high` bound an 80% interval of `change`."""
        return self._for_each_arm(lambda arm: tables.effects_table(self.unpatched, arm))

    @cached_property
    def outcomes(self) -> pd.DataFrame:
        """For each deck that the events hit, the chances that it is gone, weakened, barely touched, or grows."""
        hit = self.effects[self.effects["hit"]].dropna(subset=list(OUTCOMES))
        if any(arm.expected.bans for arm in self.arms):  # they hit many small decks
            hit = hit.sort_values("baseline_share", ascending=False, kind="stable")
        return hit[["candidate", "archetype", "baseline_share", "share", *OUTCOMES]].reset_index(drop=True)

    @cached_property
    def candidates(self) -> pd.DataFrame:
        """The candidates side by side: what each does to the deck `focus`, and to the meta."""
        return tables.candidates_table(self.unpatched, self.arms, self.focus)

    @cached_property
    def aims(self) -> dict[str, list[str]]:
        """For each candidate, the decks that it aims at: its `focus`, or else those that its events hit most."""
        return {arm.name: aims_of(self.setup, arm.name, arm.expected, self.unpatched.expected) for arm in self.arms}

    @cached_property
    def decision(self) -> pd.DataFrame:
        """No patch and each candidate, in the last period: the decks aimed at, the top and the strongest deck, variety,
        bystanders, and the chance that a deck of 1% or more is killed.
        """
        unpatched = decision_row(self.candidates["candidate"].iloc[0], self.unpatched, self.unpatched, ())
        return pd.DataFrame(
            [unpatched, *(decision_row(arm.name, arm, self.unpatched, self.aims[arm.name]) for arm in self.arms)]
        )

    @cached_property
    def shares(self) -> pd.DataFrame:
        """Every archetype's share in every period, with and without the events."""
        return self._for_each_arm(lambda arm: tables.shares_table(self.setup, self.unpatched, arm))

    @cached_property
    def card_changes(self) -> pd.DataFrame:
        """The win-rate change that each card change implies for each deck that holds the card."""
        return self._for_each_arm(lambda arm: tables.card_changes_table(self.setup, arm))

    @cached_property
    def bans(self) -> pd.DataFrame:
        """For bans and rotations to which players adapt, what each deck loses and how many of its players play on."""
        return self._for_each_arm(bans_table)

    @cached_property
    def matchups(self) -> pd.DataFrame:
        """Every pair's win rate in the last period, with and without the events."""
        return self._for_each_arm(lambda arm: tables.matchups_table(self.unpatched, arm))

    @cached_property
    def destinations(self) -> pd.DataFrame:
        """What the players of the first deck that a candidate aims at play in the last period, and soon after it."""
        return self._for_each_arm(
            lambda arm: tables.destinations_table(self.unpatched, arm, self.arms.index(arm), self.focus_of(arm))
        )

    @cached_property
    def focus(self) -> str:
        """The deck that the patch is about: the scenario's `focus`; else the one that every candidate aims at; else, of
        those most often hit or added, the one that moves most.
        """
        if self.shared_aims:
            return self.shared_aims[0]
        effects = self.effects.assign(
            new=~self.effects["archetype"].isin(self.unpatched.names) & (not self.setup.replay),
            size=self.effects["change"].abs().round(9),
        )
        decks = effects.groupby("archetype").agg({"hit": "sum", "new": "sum", "size": "sum", "start_share": "max"})
        decks["new"] *= decks["hit"] == 0
        return str(decks.sort_values(list(decks.columns), kind="stable").index[-1])

    @property
    def shared_aims(self) -> list[str]:
        """The decks that every candidate aims at."""
        first, *others = self.aims.values()
        return [deck for deck in first if all(deck in own for own in others)]

    @property
    def judged_decks(self) -> list[str]:
        """The candidates' aims, if all have the same. A patch with more aims does more than the shared ones show."""
        return self.shared_aims if all(len(own) == len(self.shared_aims) for own in self.aims.values()) else []

    def focus_of(self, arm: Arm) -> str:
        return self.focus if self.shared_aims else next(iter(self.aims[arm.name]), self.focus)

    def series(self, candidate: str | None = None) -> MetaSeries:
        """The simulated series, summed over replicates: of the first candidate, or of the one named."""
        return self._series_of(self.arm(candidate))

    def arm(self, candidate: str | None) -> Arm:
        """The runs of the candidate named, or of the first."""
        arms = {arm.name: arm for arm in self.arms}
        if candidate is not None and candidate not in arms:
            raise InputError(unknown("candidate", candidate, arms))
        return self.arms[0] if candidate is None else arms[candidate]

    def baseline(self) -> MetaSeries:
        """The same without the events."""
        return self._series_of(self.unpatched)

    def effect_size(self, arm: Arm, changes: Floats) -> Floats:
        """From `changes[..., deck]`: the points by which it moves the `judged_decks` or, without any, all play."""
        decks = [arm.names.index(deck) for deck in self.judged_decks]
        return np.asarray(np.abs(changes[..., decks]).sum(axis=-1) if decks else np.abs(changes).sum(axis=-1) / 2)

    def central_size(self, arm: Arm) -> float:
        """The `effect_size` of the run under the middle of every assumption."""
        return float(self.effect_size(arm, arm.shares[-1] - arm.aligned(self.unpatched.shares[-1], self.unpatched)))

    def ranking(self) -> list[Arm]:
        """The candidates, from the one that does most."""
        return sorted(self.arms, key=self.central_size, reverse=True)

    def strongest_chances(self) -> dict[str, float]:
        """For each candidate, the fraction of the draws in which its `effect_size` is the largest."""
        moves = [self.effect_size(arm, arm.drawn_changes) for arm in self.arms if arm.drawn_changes is not None]
        strongest = np.array(moves) >= np.max(moves, axis=0) - 1e-12
        return dict(zip((arm.name for arm in self.arms), (strongest / strongest.sum(axis=0)).mean(axis=1), strict=True))

    def _series_of(self, arm: Arm) -> MetaSeries:
        if arm.record is None:
            raise InputError("no matches were played, so there is no series; run with agents=True")
        if arm not in self._series:
            self._series[arm] = to_series(arm.record, self.setup, arm.expected.world.roster, arm.events, arm.name)
        return self._series[arm]

    def _for_each_arm(self, table_of: Callable[[Arm], pd.DataFrame]) -> pd.DataFrame:
        parts = [table_of(arm).assign(candidate=arm.name) for arm in self.arms]
        joined = pd.concat([part for part in parts if len(part)] or parts[:1], ignore_index=True)
        return joined[["candidate", *joined.columns.drop("candidate")]]
