"""Replay part of a series under any behaviour, and measure the replay as the series itself is measured."""

import itertools
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from deckflux.analysis.comparison import Side, total_variation
from deckflux.analysis.dynamics import Dynamics, sampled_dynamics, share_dynamics
from deckflux.analysis.information import Panel
from deckflux.core.arrays import Floats
from deckflux.core.series import MetaSeries, Period
from deckflux.sim.choice.behaviour import Behaviour
from deckflux.sim.expectation import Run, expect_all
from deckflux.sim.scenario.loading import load_setup

# With drift, measures are means over this many random walks, which are the same for every behaviour.
_WALKS = 4


def only_periods(series: MetaSeries, periods: Sequence[Period]) -> MetaSeries:
    """The series with no trace of its other periods."""
    tables: dict[str, Any] = {
        name: table[table["period"].isin(periods)]
        for name in ("shares", "matchups", "players")
        if (table := getattr(series, name)) is not None
    }
    return replace(
        series, events=tuple(event for event in series.events if event.period in periods), lists=None, **tables
    )


class Replay:
    """The model's expectation from the period `start` to the end of a series that has no empty period."""

    def __init__(self, series: MetaSeries, start: Period) -> None:
        self._setup = load_setup({"meta": {"data": series, "replay": True, "start": start}})
        self._counted = [period in series.periods for period in self._setup.period_labels]  # it plays through a gap
        self.periods = list(itertools.compress(self._setup.period_labels, self._counted))
        panel = Panel(series)
        rows, width = series.periods.index(start) + np.arange(len(self.periods)), len(panel.archetypes)
        self._decks, self._observed, self._sample_sizes = panel.archetypes, panel.shares[rows], panel.sample_sizes[rows]
        self._relabelled = Side(panel, rows, np.arange(width), width).relabelled()

    @cached_property
    def observed(self) -> Dynamics:
        return share_dynamics(self._observed, None, self._relabelled)

    def runs(self, behaviour: Behaviour) -> list[Floats]:
        """`[walk][period, deck]`: the replay's shares. Without drift there is one."""
        settings = {f"behaviour.{key}": value for key, value in behaviour.model_dump().items()}
        setups = (
            self._setup.with_settings(settings | {"seed": seed}) for seed in range(_WALKS if behaviour.drift else 1)
        )
        runs = []
        for played in expect_all(Run(setup, self._setup.replay) for setup in setups):
            runs.append(np.zeros_like(self._observed))
            runs[-1][:, self._decks.get_indexer(pd.Index(played.names))] = played.shares[self._counted]
        return runs

    def unchanged(self) -> list[Floats]:
        """As `runs`, if nothing changes. As in `compare`, it starts again where decks were renamed."""
        return [self._observed[np.maximum.accumulate(np.where(self._relabelled, np.arange(len(self.periods)), 0))]]

    def distances(self, runs: Sequence[Floats]) -> Floats:
        """`[period]`: the share of players on the wrong deck."""
        return np.asarray(total_variation(np.array(runs), self._observed).mean(axis=0))

    def distance(self, runs: Sequence[Floats]) -> float:
        """Its mean after the start, leaving out periods in which decks were renamed unless there is no other."""
        distances, renamed = self.distances(runs)[1:], self._relabelled[1:]
        return float(distances.mean() if renamed.all() else distances[~renamed].mean())

    def dynamics(self, runs: Sequence[Floats]) -> Dynamics:
        """At the series' own sample sizes."""
        rng = np.random.default_rng(0)
        sampled = [sampled_dynamics(run, self._sample_sizes, rng, self._relabelled) for run in runs]
        return Dynamics(*np.mean(sampled, axis=0).tolist())
