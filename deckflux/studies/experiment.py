"""Run the arms of an experiment: several sets of events from one starting meta.

An arm can be run in three ways. In each, all arms meet the same random numbers, so their differences are paired.

- Its *expectation* is the noise-free run under the central assumptions.
- A *draw* is the expectation under one other plausible set of assumptions. Intervals are quantiles over draws.
- A *replicate* is a run with agents who play matches, under the central assumptions.

`expectation`, `draws` and `replicate` work in this process and return whole runs. `measure_draws` and
`measure_replicates` spread the work over tasks, which can be resumed, and keep only what a function measures of each.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from deckflux.core.collector import collector_paused
from deckflux.core.errors import InputError
from deckflux.execution import Arrays, Compute, run_tasks
from deckflux.sim.events import Event
from deckflux.sim.expectation import Expectation, Run, expect_all, try_all
from deckflux.sim.scenario.draws import behaviour_ranges, draws_of
from deckflux.sim.scenario.setup import Setup
from deckflux.sim.world import World
from deckflux.sim.world.assumptions import Assumptions

if TYPE_CHECKING:  # these load Mesa, which a study without agents should not wait for
    from deckflux.sim.agents import PlayerTypes
    from deckflux.sim.model import MetaModel

DrawMeasure = Callable[[Sequence[Expectation]], Arrays]  # from one draw's run of each arm
ReplicateMeasure = Callable[["MetaModel"], Arrays]  # from a model that has played its last period


class Arm(NamedTuple):
    """What sets one run apart from the others. An arm without events is a baseline."""

    events: Sequence[Event] = ()
    # The experiment's setup with other `[patches]`, `[bans]`, or ranges of a patch's impact in `[uncertainty]`. Nothing
    # else may differ, because all arms start from one solved world.
    setup: Setup | None = None


@dataclass(frozen=True, eq=False)
class Experiment:
    """Arms that share a setup. Results list them in the order of `arms`."""

    setup: Setup
    arms: Sequence[Arm]
    behaviour_only: bool = False  # draws vary the players' behaviour, and keep the other assumptions central

    @classmethod
    def of_scenario(cls, setup: Setup) -> "Experiment":
        """The scenario's baseline, and then each of its candidates or its own events."""
        return cls(setup, [Arm(events) for events in (setup.baseline_events(), *setup.arms().values())])

    def expectation(self) -> list[Expectation]:
        """`[arm]`. An event that cannot be applied raises its `InputError`."""
        return expect_all(self._central_runs())

    def try_expectation(self) -> list[Expectation | InputError]:
        """`[arm]`. An arm whose events cannot be applied gives its error, and the others still run."""
        return try_all(self._central_runs())

    @collector_paused()
    def draws(self, numbers: Sequence[int]) -> list[list[Expectation]]:
        """`[draw][arm]`, for these of the draws `range(uncertainty.draws)`. They are stepped together, for speed."""
        if not len(numbers):
            return []
        drawn = {setup: self._assumptions(setup, numbers) for setup in {self.setup, *map(self._setup_of, self.arms)}}
        runs = (
            self._run(arm, start, drawn[self._setup_of(arm)][row])
            for row, start in enumerate(self._starts(drawn[self.setup]))
            for arm in self.arms
        )
        finished = iter(expect_all(runs))
        return [list(islice(finished, len(self.arms))) for _ in numbers]

    def replicate(self, arm: int, number: int, player: "PlayerTypes | None" = None) -> "MetaModel":
        """Play replicate `number` of `arms[arm]` to its last period, by default with the stock players."""
        from deckflux.sim.agents import Player
        from deckflux.sim.model import MetaModel

        setup, events = self._setup_of(self.arms[arm]), self.arms[arm].events
        model = MetaModel(setup, events, replicate=number, player=player or Player)
        model.run_model()
        return model

    def measure_draws(
        self, measure: DrawMeasure, compute: Compute, *, per_task: int = 40, label: str = "Trying other assumptions"
    ) -> Arrays:
        """Each array that `measure` returns, stacked as `[draw, ...]` over all the scenario's draws; none without any.

        A task steps `per_task` draws together, and holds all their runs in memory at once.
        """
        numbers = range(self.setup.scenario.uncertainty.draws)
        batches = [tuple(numbers[first : first + per_task]) for first in numbers[::per_task]]
        return _joined(list(run_tasks(_measure_draws, (self, measure), batches, compute, label)), np.concatenate)

    def measure_replicates(
        self,
        measure: ReplicateMeasure,
        compute: Compute,
        *,
        player: "PlayerTypes | None" = None,
        first: int = 0,
        label: str = "Playing",
    ) -> Iterator[Iterator[Arrays]]:
        """`[arm][replicate]`: what `measure` returns for the scenario's replicates, numbered from `first`.

        They come one at a time, so that a caller can sum large arrays without holding them all. Read them in order.
        """
        count = self.setup.scenario.replicates
        items = [(arm, first + number) for arm in range(len(self.arms)) for number in range(count)]
        results = run_tasks(_measure_replicate, (self, measure, player), items, compute, label)
        return (islice(results, count) for _ in self.arms)

    def _setup_of(self, arm: Arm) -> Setup:
        return arm.setup or self.setup

    def _central_runs(self) -> list[Run]:
        return [
            self._run(arm, self.setup.world(), arm.setup.assumptions) if arm.setup else Run(self.setup, arm.events)
            for arm in self.arms
        ]

    def _run(self, arm: Arm, start: World, assumptions: Assumptions) -> Run:
        return Run(self._setup_of(arm), arm.events, replace(start, assumptions=assumptions))

    def _assumptions(self, setup: Setup, numbers: Sequence[int]) -> list[Assumptions]:
        drawn, central = list(draws_of(setup, numbers)), setup.assumptions
        if self.behaviour_only:
            return [replace(central, segments=each.segments, draw=each.draw) for each in drawn]
        return drawn

    def _starts(self, drawn: Sequence[Assumptions]) -> list[World]:
        """Period 0 of each draw. A patch's impact plays no part in it, so draws of that alone share one solution."""
        if self.setup.launch or self.setup.scenario.uncertainty.sampling or behaviour_ranges(self.setup):
            return self.setup.worlds(drawn)
        return [self.setup.world()] * len(drawn)


def expectations(experiments: Sequence[Experiment]) -> list[list[Expectation]]:
    """`[experiment][arm]`: the expectation of experiments with any setups, stepped together for speed."""
    finished = iter(expect_all(run for experiment in experiments for run in experiment._central_runs()))
    return [list(islice(finished, len(experiment.arms))) for experiment in experiments]


@collector_paused()
def _measure_draws(shared: tuple[Experiment, DrawMeasure], numbers: Sequence[int]) -> Arrays:
    experiment, measure = shared
    return _joined([measure(runs) for runs in experiment.draws(numbers)], np.stack)


def _measure_replicate(
    shared: tuple[Experiment, ReplicateMeasure, "PlayerTypes | None"], item: tuple[int, int]
) -> Arrays:
    experiment, measure, player = shared
    return measure(experiment.replicate(*item, player))


def _joined(parts: Sequence[Arrays], join: Callable[[list[Any]], NDArray[Any]]) -> Arrays:
    return {name: join([part[name] for part in parts]) for name in (parts[0] if parts else ())}
