"""The search over the settings of a user's engine, whose games are dear and noisy.

Each setting is tried once, and straight lines through all results so far propose the next patches, on few games each.
The best then get more games, until it is clear which is the smallest that works. The second look does the same on fresh
seeds, because a patch that was picked from many has been lucky.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from deckflux.core.arrays import Floats
from deckflux.core.errors import InputError
from deckflux.engines import Played, UserEngine, least_games, play_scenario
from deckflux.execution import Compute
from deckflux.sim.events import Event, Setting
from deckflux.sim.scenario import Scenario
from deckflux.studies.balance.levers import Budget, setting_moves
from deckflux.studies.balance.search import THRIFTY, Effort, MoveSet, Search, background, drawn_outcomes, experiment_of
from deckflux.studies.experiment import Arm, Experiment
from deckflux.studies.goals import Goal, Judge

# The parts of the budget that may be spent by the end of each stage: the game as it is, proposals, and the best ones.
_FIRST, _PROPOSING, _DECIDING = 0.05, 0.4, 0.7
# A proposal gets so many times the fewest games, and each round of deciding so many times the last round's.
_GROWTH = 3
# It is clear whether a patch works once the games' error leaves the opposite no more than this chance.
_DOUBT = 0.1
_CONTENDERS = 3
# Games are spent on what happens as expected, however little else is known.
_ONLY_SAMPLING = {"appeal": 0, "behaviour": False}


class SettingSearch(Search):
    """A search whose moves are settings. All the changes of a patch are one event."""

    def __init__(self, scenario: Scenario, engine: UserEngine, goal: Goal, budget: Budget, compute: Compute) -> None:
        self._scenario, self._engine, self._nerfs_only = scenario, engine, budget.nerfs_only
        self.moves, self.compute = setting_moves(budget, engine), compute
        self._counts: dict[tuple[bool, str], Floats] = {}  # [pair]: games, by the kind of seeds and the event
        self._gains: dict[MoveSet, Floats] = {(): np.zeros(1)}  # [deck]: the change of its mean matchup
        self._chances = np.ones(1)  # that each of the last contenders works, given the error of the games
        # [move, line]: the steps of a number lie on one line, and each other value on a line of its own.
        lines = pd.get_dummies(pd.Series([m.label if m.verb == "changing" else m.target for m in self.moves]))
        self._steps = lines.to_numpy() * np.array([[each.steps] for each in self.moves])
        if (least := least_games(engine, max(lines.shape[1], 2 * _CONTENDERS)) / (1 - _DECIDING)) > engine.budget:
            cause = f"a search over these decks and settings needs a budget of {least:,.0f} games or more"
            advice = "raise --engine-games, or name fewer settings with --vary"
            raise InputError(cause, engine.name, code="budget_too_small", option="budget", advice=advice)
        setup = self._play([], _FIRST * engine.budget).setup
        (unpatched,) = Experiment(setup, [Arm(background(setup))]).expectation()
        super().__init__(setup, Judge.of(goal, unpatched), self.moves, budget.max_changes, compute)

    @property
    def games(self) -> int:
        """How many it has used, each counted once."""
        return int(sum(counts.sum() for counts in self._counts.values()))

    def events(self, patch: MoveSet) -> tuple[Event, ...]:
        return (Setting(values=self._values(patch)),) if patch else ()

    def decks_hit(self, patch: MoveSet) -> list[int]:
        gains = np.abs(self._gains[patch])
        return [*np.flatnonzero(gains > gains.max() / 2).tolist()]

    def frontier(self) -> list[MoveSet]:
        return [(), *self._near_the_smallest([patch for patch, *_ in self._ranked_by_size(1)])]

    def search(self, effort: Effort = THRIFTY) -> None:
        self._effort = replace(effort, proposals=2)
        self._decide(lambda: [()], _PROPOSING / 2)
        if self.misses[()] <= 0 and (self._chances[0] >= 1 - _DOUBT or not self.games):
            return
        self._try(probes := [self._probe(line) for line in self._steps.T])
        is_idle = [probe in self._gains and not self._gains[probe].any() for probe in probes]
        idle = self._steps[:, is_idle].any(axis=1)  # [move]: whether its setting changed no game
        for number in range(self.max_changes + effort.spare_rounds + 1):
            before, effects = self._smallest(self.misses), self._fitted_effects()
            anchors = [patch for patches in self._ranked_by_size(effort.anchors) for patch in patches]
            predicted = {
                patch: float(self.judge.miss(self.outcomes[()] + effects[list(patch)].sum(axis=0)))
                for patch in self._proposals(anchors, effects)
                if not idle[list(patch)].any()
            }
            self._try(self._near_the_smallest(list(predicted), predicted))
            if self._smallest(self.misses) == before and number >= min(self.max_changes, self._reach()) - 1:
                break
        self._decide(self._contenders, _DECIDING)

    def second_look(self, patches: Sequence[MoveSet]) -> Experiment:
        experiment = self._decide(lambda: patches, 1.0, fresh=True)
        assert experiment  # its part of the budget was kept for it
        stated = {f"uncertainty.{key}": getattr(self._scenario.uncertainty, key) for key in _ONLY_SAMPLING}
        return replace(experiment, setup=experiment.setup.with_settings(stated))

    def _probe(self, line: Floats) -> MoveSet:
        """The move a third of the way along a line, so that its effect stands out from the noise."""
        moves, end = np.flatnonzero(line), line[np.abs(line).argmax()]
        return (int(moves[np.abs(line[moves] - end / 3).argmin()]),)

    def _values(self, patch: MoveSet) -> dict[str, object]:
        events = [event for event in super().events(patch) if isinstance(event, Setting)]
        return {name: value for event in events for name, value in event.values.items()}

    def _play(self, patches: Sequence[MoveSet], games: float, fresh: bool = False) -> Played:
        scenario = self._scenario.with_settings({f"uncertainty.{key}": value for key, value in _ONLY_SAMPLING.items()})
        variants = [*map(self._values, patches)]
        budget = max(int(games), least_games(self._engine, len(patches) + len(scenario.events)))
        played = play_scenario(scenario, self._engine, self.compute, variants=variants, budget=budget, fresh=fresh)
        counts = {str(event): rows.to_numpy() for event, rows in played.table.groupby("event")["games"]}
        # Each game with a change was also played without it.
        counts[""] = np.max([*counts.values()] or [np.zeros(1)], axis=0)
        for event, each in counts.items():
            self._counts[fresh, event] = np.maximum(self._counts.get((fresh, event), 0), each)
        for patch, measured in zip(patches, (each.measured for each in played.events), strict=True):
            gains = dict(zip(measured.decks, measured.change.mean(axis=1), strict=True)) if measured else {}
            self._gains[patch] = np.array([gains.get(deck, 0.0) for deck in played.setup.start.archetypes])
        return played

    def _room(self, part: float) -> tuple[float, int]:
        """The games that are left of this part of the budget, and the most patches that they can measure."""
        games = part * self._engine.budget - self.games
        return games, max(int(games // least_games(self._engine, 0)) - 1, 0)

    def _try(self, patches: Sequence[MoveSet]) -> None:
        """As many as there is room for, each with few games."""
        room, most = self._room(_PROPOSING)
        if patches := patches[:most]:
            played = self._play(patches, min(_GROWTH * least_games(self._engine, len(patches)), room / 2))
            self._record(patches, [(event,) for event in played.events], "Searching")

    def _record(self, patches: Sequence[MoveSet], events: Sequence[tuple[Event, ...]], label: str) -> None:
        super()._record(patches, events, label)
        for patch in patches:
            if self._nerfs_only and self._gains[patch].max() > -self._gains[patch].min():
                self.misses[patch] = np.inf

    def _fitted_effects(self) -> Floats:
        """`[move, outcome]`, by least squares over the patches that have been played."""
        steps = np.array([self._steps[list(patch)].sum(axis=0) for patch in self.outcomes])
        changes = np.nan_to_num(np.array([*self.outcomes.values()]) - self.outcomes[()])
        return np.asarray(self._steps @ np.linalg.lstsq(steps, changes)[0])

    def _near_the_smallest(
        self, patches: Sequence[MoveSet], predicted: dict[MoveSet, float] | None = None
    ) -> list[MoveSet]:
        """Those within a step of the smallest that works, or is predicted to; if none does, of the closest."""
        best = self._smallest(self.misses | (predicted or {}))
        return [patch for patch in patches if patch and abs(self.size(patch) - self.size(best)) <= 1]

    def _smallest(self, misses: dict[MoveSet, float]) -> MoveSet:
        return min(misses, key=lambda patch: (max(misses[patch], 0), self.size(patch), misses[patch]))

    def _contenders(self) -> list[MoveSet]:
        """No patch, and the best few of the smallest size that works and of the size before."""
        size = self.size(self._smallest(self.misses))
        by_size = (each for each in self._ranked_by_size(_CONTENDERS) if size - 1 <= self.size(each[0]) <= size)
        return [(), *(patch for patches in by_size for patch in patches if patch)]

    def _decide(
        self, contenders: Callable[[], Sequence[MoveSet]], part: float, fresh: bool = False
    ) -> Experiment | None:
        """Play ever more games until the smallest of the patches that works is clear, or the budget's part is spent."""
        experiment, games = None, 0.0
        while True:
            patches, (room, most) = contenders(), self._room(part)
            if room <= games or most < len(patches) - 1:
                return experiment
            games = min(_GROWTH * max(games, _GROWTH * least_games(self._engine, len(patches) - 1)), room)
            played = self._play(patches[1:], games, fresh)
            events = [(), *((event,) for event in played.events)]
            experiment = experiment_of(played.setup, self.judge, events)
            if not fresh:
                self.setup = played.setup
                self._record(patches, events, "Deciding")
            drawn = drawn_outcomes(experiment, self.judge, self.compute)
            self._chances = (self.judge.miss(drawn) <= 0).mean(axis=0) if len(drawn) else np.ones(len(patches))
            if played.is_narrow or self._is_clear(patches, self._chances):
                return experiment

    def _is_clear(self, patches: Sequence[MoveSet], chances: Floats) -> bool:
        """Whether no patch may work that is smaller than all those that surely do."""
        sizes = np.array([*map(self.size, patches)])
        return bool((sizes[chances > _DOUBT] >= sizes[chances >= 1 - _DOUBT].min(initial=np.inf)).all())
