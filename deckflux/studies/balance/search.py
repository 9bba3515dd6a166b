"""Search for the best patch of each size, on the noise-free expectation.

The effects of moves nearly add, so sums of single moves' effects propose patches, and only the most promising are run.
Each round starts again from the best patches run so far, adding, swapping or dropping one move. For comparison,
`obvious_patch` finds the one that a designer would try first.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from deckflux.core.arrays import Floats
from deckflux.core.errors import InputError
from deckflux.core.names import NEW_DECKS
from deckflux.execution import Arrays, Compute, run_tasks
from deckflux.sim.events import Event, Nerf
from deckflux.sim.events.removals import RowForNewDecks
from deckflux.sim.expectation import Expectation
from deckflux.sim.period import begin_period
from deckflux.sim.scenario.setup import Setup
from deckflux.studies.balance.levers import Move
from deckflux.studies.experiment import Arm, Experiment
from deckflux.studies.goals import Breach, Judge

# A patch, as the indices of its moves in rising order.
MoveSet = tuple[int, ...]

_PATCHES_PER_TASK = 40
_MOST_DRAWS, _DRAWS_PER_TASK = 60, 20
# Rough guesses for a move that has not been run: the points of win rate that a step is worth to a deck that it reaches
# in full, and the log-appeal that it takes from a deck to which the card is core.
_POINTS = {"cost": 2.0, "power": 2.0, "strength": 1.0, "ban": 0.0}
_CORE_APPEAL = 0.7
# A larger patch must do this much better to be worth showing, unless it is the first to meet the goal.
WORTH_SHOWING = 0.0005
_LEVERS_BY_OBVIOUSNESS = ("cost", "power", "strength", "ban")


@dataclass(frozen=True)
class Effort:
    """How widely the search looks."""

    first_moves: int = 150  # single moves run in the first round
    anchors: int = 3  # patches of each size that a round starts from
    proposals: int = 12  # patches of each size that a round runs
    spare_rounds: int = 6  # rounds beyond one for each change in the budget
    spare_size: float = 2.0  # patches this much larger than the smallest that works show what a safety margin costs


# For patches that are dear to run: a ban scores many lists again, and a setting plays games.
THRIFTY = Effort(first_moves=12, anchors=2, proposals=3, spare_rounds=1, spare_size=1.0)


def background(setup: Setup, with_bans: bool = False) -> tuple[Event, ...]:
    """What happens whatever the patch: the scenario's own events.

    A ban adds a row for new decks. Where patches may ban, every run gets that row, so that all outcomes line up.
    """
    return (*([RowForNewDecks()] if with_bans else []), *setup.replay, *setup.scenario.events)


def _run_patches(shared: tuple[Setup, Judge], patches: Sequence[tuple[Event, ...]]) -> Arrays:
    setup, judge = shared
    # The outcome of a patch that asks for a win rate out of reach, or for a card that the scenario has removed.
    refused = np.full(judge.outcome_size, np.nan)
    runs = experiment_of(setup, judge, patches).try_expectation()
    return {"outcomes": np.stack([refused if isinstance(run, InputError) else judge.outcome_of(run) for run in runs])}


def experiment_of(setup: Setup, judge: Judge, patches: Iterable[Sequence[Event]]) -> Experiment:
    """An arm for each patch, on top of the scenario's own events."""
    return Experiment(setup, [Arm((*background(setup, NEW_DECKS in judge.names), *events)) for events in patches])


def drawn_outcomes(experiment: Experiment, judge: Judge, compute: Compute) -> Floats:
    """`[draw, arm, outcome]`."""
    draws = min(experiment.setup.scenario.uncertainty.draws, _MOST_DRAWS)
    experiment = replace(experiment, setup=experiment.setup.with_settings({"uncertainty.draws": draws}))
    drawn = experiment.measure_draws(partial(_outcomes, judge), compute, per_task=_DRAWS_PER_TASK)
    return drawn.get("outcomes", np.zeros((0, len(experiment.arms), judge.outcome_size)))


def _outcomes(judge: Judge, runs: Sequence[Expectation]) -> Arrays:
    return {"outcomes": np.array([judge.outcome_of(run) for run in runs])}


class Search:
    """The patches that have been run so far, with their `outcomes` and `misses` (see `Judge`)."""

    def __init__(self, setup: Setup, judge: Judge, moves: Sequence[Move], max_changes: int, compute: Compute) -> None:
        self.setup, self.judge, self.moves, self.max_changes, self.compute = setup, judge, moves, max_changes, compute
        self.outcomes: dict[MoveSet, Floats] = {}
        self.misses: dict[MoveSet, float] = {}  # infinite for a patch that the game does not allow
        self._sizes = np.array([move.size for move in moves])
        targets = [f"{'deck' if move.lever == 'strength' else 'card'} {move.target}" for move in moves]
        _, self._targets = np.unique(targets, return_inverse=True)  # a patch has one move for each at most
        self._effort = Effort()
        self._record([()], [()], "Without a patch")
        # [deck]: the share of each deck that breaks no goal without a patch, and 0 for the others
        self.bystanders = judge.shares(self.outcomes[()]) * ~judge.offenders(self.outcomes[()])

    def size(self, patch: MoveSet) -> float:
        return float(self._sizes[list(patch)].sum())

    def label(self, patch: MoveSet) -> str:
        return "; ".join(self.moves[move].label for move in patch) or "No patch"

    def doubt(self, patch: MoveSet) -> float:
        """Of its cards whose roles are not known, how many are expected not to be core."""
        moves = (self.moves[move] for move in patch)
        return round(sum(1.0 - move.core[move.unsure_of] for move in moves if move.unsure_of is not None), 1)

    def events(self, patch: MoveSet) -> tuple[Event, ...]:
        return tuple(self.moves[move].event for move in patch)

    def decks_hit(self, patch: MoveSet) -> list[int]:
        """The patch is only applied, not run: without the scenario's own events, its win rates may be out of reach."""
        world = self.setup.world()
        begin_period(world, self.events(patch), self.setup.scenario)
        return sorted(world.roster.hit)

    def try_patches(self, patches: Iterable[MoveSet], label: str = "Searching") -> None:
        """Run those that have not been run yet."""
        new = [patch for patch in dict.fromkeys(patches) if patch not in self.outcomes]
        self._record(new, [self.events(patch) for patch in new], label)

    def second_look(self, patches: Sequence[MoveSet]) -> Experiment:
        """An arm for each patch, by which to check what the search found."""
        return experiment_of(self.setup, self.judge, map(self.events, patches))

    def ranked(self) -> list[MoveSet]:
        """The patches that were run and that the game allows, best first."""
        allowed = (patch for patch, miss in self.misses.items() if np.isfinite(miss))
        return sorted(allowed, key=lambda patch: (self._rank(patch), len(patch), patch))

    def frontier(self) -> list[MoveSet]:
        """From no patch upwards, the best patch of each size that beats every smaller one."""
        frontier: list[MoveSet] = []
        for patch, *_ in self._ranked_by_size(1):
            gain = self.misses[frontier[-1]] - self.misses[patch] if frontier else np.inf
            if gain > WORTH_SHOWING or self.misses[patch] <= 0 < self.misses[frontier[-1]]:
                frontier.append(patch)
        return frontier

    def search(self, effort: Effort = Effort()) -> None:
        """Run the most promising single moves, and then rounds of proposals until the best patches stay the same."""
        if self.misses[()] <= 0 or not self.moves:
            return
        self._effort, effects = effort, self._rough_effects()
        promise = np.argsort(self.judge.miss(self.outcomes[()] + effects), kind="stable").tolist()
        self.try_patches([(move,) for move in promise[: effort.first_moves]], "Trying single changes")
        for number in range(self.max_changes + effort.spare_rounds):
            before = self._ranked_by_size(effort.anchors)
            proposals = self._proposals([patch for patches in before for patch in patches], self._updated(effects))
            self.try_patches([*proposals, *((move,) for patch in proposals for move in patch)], f"Round {number + 1}")
            if self._ranked_by_size(effort.anchors) == before and number >= min(self.max_changes, self._reach()) - 1:
                return

    def _run(self, patches: Sequence[tuple[Event, ...]], label: str) -> list[Floats]:
        """The outcome of each set of events."""
        items = [patches[first : first + _PATCHES_PER_TASK] for first in range(0, len(patches), _PATCHES_PER_TASK)]
        results = run_tasks(_run_patches, (self.setup, self.judge), items, self.compute, label)
        return [outcome for result in results for outcome in result["outcomes"]]

    def _record(self, patches: Sequence[MoveSet], events: Sequence[tuple[Event, ...]], label: str) -> None:
        for patch, outcome in zip(patches, self._run(events, label), strict=True):
            self.outcomes[patch] = outcome
            self.misses[patch] = np.inf if np.isnan(outcome).any() else float(self.judge.miss(outcome))

    def _rough_effects(self) -> Floats:
        """`[move, outcome]`, from each deck's response to win rate and appeal, and how much it needs each card."""
        steps = np.array([move.exposure * move.steps for move in self.moves])
        points = steps * np.array([[_POINTS[move.lever]] for move in self.moves])
        appeal = np.clip(steps, -1, 1) * np.array([move.core for move in self.moves])
        by_win_rate = self._extrapolated(points, win_rate_change=-0.01)
        return by_win_rate + self._extrapolated(appeal, appeal_factor=np.exp(-_CORE_APPEAL))

    def _updated(self, rough: Floats) -> Floats:
        """`[move, outcome]`: the effect of each move that has been run alone, and the rough one of the others."""
        effects = rough.copy()
        for patch, outcome in self.outcomes.items():
            if len(patch) == 1:
                effects[patch[0]] = np.nan_to_num(outcome - self.outcomes[()])
        return effects

    def _rank(self, patch: MoveSet) -> tuple[float, ...]:
        """The nearest to the goal first. Of those that meet it, the surest roles, then bans that spare others."""
        miss = self.misses[patch]
        bans = [self.moves[move].exposure for move in patch if self.moves[move].lever == "ban"]
        taken = np.max(bans, axis=0) @ self.bystanders[: len(bans[0])] if bans and miss <= 0 else 0.0
        return round(max(miss, 0), 9), self.doubt(patch), round(float(taken), 2), round(miss, 9)

    def _extrapolated(self, amounts: Floats, **nerf: Any) -> Floats:
        """`[move, outcome]`: linear estimates, from one run of this nerf on each deck.

        A move counts as the opposite of the nerf, `amounts[move, deck]` times over.
        """
        decks = np.flatnonzero(amounts.any(axis=0))
        probes = [(Nerf(archetypes=(self.setup.start.archetypes[deck],), **nerf),) for deck in decks]
        probed = np.reshape(self._run(probes, "Probing each deck"), (len(decks), len(self.outcomes[()])))
        return np.asarray(amounts[:, decks] @ np.nan_to_num(self.outcomes[()] - probed))

    def _reach(self) -> float:
        """The largest size that is still worth trying."""
        working = (self.size(patch) for patch, miss in self.misses.items() if miss <= 0)
        return self._effort.spare_size + min(working, default=np.inf)

    def _ranked_by_size(self, most: int) -> list[list[MoveSet]]:
        by_size: dict[float, list[MoveSet]] = {}
        for patch in self.ranked():
            by_size.setdefault(self.size(patch), []).append(patch)
        largest = self._reach()
        return [by_size[size][:most] for size in sorted(by_size) if size <= largest]

    def _proposals(self, anchors: Sequence[MoveSet], effects: Floats) -> list[MoveSet]:
        """For each size, the untried neighbours of the anchors that are predicted to do best."""
        # A proposal is a stem, which is an anchor or an anchor without one move, and at most one more move.
        stems, most = {anchor: self.outcomes[anchor] for anchor in anchors}, self._effort.proposals
        for anchor in anchors:
            for dropped in anchor:
                stem = tuple(move for move in anchor if move != dropped)
                stems.setdefault(stem, self.outcomes[anchor] - effects[dropped])
        predicted: dict[float, dict[MoveSet, float]] = defaultdict(dict)  # by size, the miss of each patch
        largest = self._reach()
        for stem, outcome in stems.items():
            predicted[self.size(stem)][stem] = float(self.judge.miss(outcome))
            sizes = self.size(stem) + self._sizes
            is_new = ~np.isin(self._targets, self._targets[list(stem)])
            moves = np.flatnonzero(is_new & (sizes <= largest) & (len(stem) < self.max_changes))
            misses = self.judge.miss(outcome + effects[moves])
            for size in np.unique(sizes[moves]):
                among = np.flatnonzero(sizes[moves] == size)
                for best in among[np.argsort(misses[among], kind="stable")[: 4 * most]]:
                    predicted[size].setdefault(tuple(sorted((*stem, int(moves[best])))), misses[best])
        untried = (
            [patch for patch in sorted(found, key=found.__getitem__) if patch not in self.outcomes]
            for found in predicted.values()
        )
        return [patch for patches in untried for patch in patches[:most]]


def obvious_patch(search: Search) -> tuple[MoveSet, tuple[str, ...]] | None:
    """The patch, and the decks that it is aimed at. None if no allowed move reaches a deck that breaks the goal.

    The deck that breaks the goal most gets one step the right way on the card of which it plays the largest part. That
    repeats until the goal is met or the budget is spent, and then the patch is the one that came closest.
    """
    patch: MoveSet = ()
    aimed_at: dict[MoveSet, tuple[str, ...]] = {patch: ()}
    while search.misses[patch] > 0:
        for following, deck in _next_patches(search, patch):
            search.try_patches([following], "Trying the obvious patch")
            if np.isfinite(search.misses[following]):
                aimed_at[following] = tuple(dict.fromkeys((*aimed_at[patch], deck)))
                patch = following
                break
        else:
            break
    del aimed_at[()]
    return min(aimed_at.items(), key=lambda item: search.misses[item[0]], default=None)


def _next_patches(search: Search, patch: MoveSet) -> Iterator[tuple[MoveSet, str]]:
    """`patch` with one more step and the deck that it is for, the most obvious first."""
    judge, moves, outcome = search.judge, search.moves, search.outcomes[patch]
    taken = {moves[number].target: number for number in patch}
    steps_taken = {target: (moves[number].lever, moves[number].steps) for target, number in taken.items()}
    for breach in judge.breaches(outcome):
        for deck in np.argsort(-judge.shares(outcome), kind="stable").tolist():
            useful = remedies(deck, breach, moves) if breach.blame[deck] else []
            for number in sorted(useful, key=lambda number: _obviousness(moves[number], deck)):
                move, following = moves[number], taken | {moves[number].target: number}
                step_before = move.lever, move.steps - np.sign(move.steps)
                is_next_step = steps_taken.get(move.target, (move.lever, 0)) == step_before
                if is_next_step and len(following) <= search.max_changes:
                    yield tuple(sorted(following.values())), judge.names[deck]


def _obviousness(move: Move, deck: int) -> tuple[float, ...]:
    """Costs before stats, a fresh card before a second step, the deck's own cards first, and of those the dearest."""
    ownership = round(move.exposure[deck] * move.owns[deck] * move.core[deck], 1)
    return _LEVERS_BY_OBVIOUSNESS.index(move.lever), abs(move.steps), -ownership, -(getattr(move.event, "cost", 0) or 0)


def remedies(deck: int, breach: Breach, moves: Sequence[Move]) -> list[int]:
    """The moves that reach this deck of the starting meta, and push it the way that the breach needs."""
    return [
        number
        for number, move in enumerate(moves)
        if deck < len(move.exposure) and move.exposure[deck] * move.steps * breach.blame[deck] < 0
    ]
