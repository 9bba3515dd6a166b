"""The error that an engine's games leave, where the next games go, and when there are enough.

The error that the games leave in the answer has the variance `Σ weight · variance / seeds`, over pairs and over what is
measured of them. A weight is the squared slope of the answer in that matchup. For a given number of games the sum is
least with seeds in proportion to `√(weight · variance)`, which is Neyman's allocation.
"""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from math import comb
from typing import NamedTuple

import numpy as np

from deckflux.core.arrays import Floats, Ints
from deckflux.engines.games import DEFAULTS
from deckflux.engines.loading import UserEngine
from deckflux.engines.steps import Step
from deckflux.sim.events import Event
from deckflux.sim.expectation import Expectation, Run, expect_all
from deckflux.sim.scenario.draws import draws_of
from deckflux.sim.scenario.setup import Setup

FIRST_SEEDS = 8  # for every pair, before anything is known
MATCHUPS = Step(DEFAULTS, DEFAULTS)  # stands for the matchups themselves, which only a launch takes from the engine

# An interval has stopped narrowing when twice the games would take under 1% off it. They then make 4% of its variance.
_NARROW_ENOUGH = 0.04
# Or when they leave this standard error in the shares, as the root of the sum of squares over decks.
_SMALL_ENOUGH = 0.003
_DRAWS = 24
# The other terms of the choice rule usually add about as much as this to the pull of `field_strength`.
_OTHER_TERMS = 0.08

Seeds = dict[Step, Ints]  # [pair]

# What one game that ends differently adds to a pair's sum of squares: a seed's score is the mean of two games.
_ONE_GAME = 0.25
# A pair's own variance counts as much as its decks' does once it has seen this many such games.
_PRIOR_GAMES = 2.0
# In planning, each deck is given this part of such a game, so that a change which seldom matters is still looked for.
_UNSEEN_GAMES = 0.1
_FITTING_STEPS = 60


class Arm(NamedTuple):
    events: Sequence[Event]
    steps: Collection[Step]  # of those events


class Answer(NamedTuple):
    """Something that a study reports with an interval."""

    weights: Mapping[Step, Floats]  # [pair]
    allowed: float  # the variance that the games may leave in it


def least_games(engine: UserEngine, variants: int) -> int:
    """The smallest budget with which all of an engine's decks can be played under so many other settings."""
    return 2 * FIRST_SEEDS * comb(len(engine.decks), 2) * (1 + variants)


def answers_of(setup: Setup, arms: Sequence[Arm], pairs: Ints, steps: Collection[Step]) -> list[Answer]:
    """The last shares of the arms, and their differences from those of the first arm, which is the baseline.

    Slopes are averaged over draws, so a deck that may yet turn out to be played gets its games. `pairs[pair, 2]` are
    places in the setup's decks.
    """
    setup = setup.with_settings({"uncertainty.draws": _DRAWS, "uncertainty.sampling": True})
    size, worlds = len(setup.start.archetypes), setup.worlds(draws_of(setup, range(_DRAWS)))
    levels, effects = ({step: np.zeros(len(pairs)) for step in steps} for _ in range(2))
    runs = expect_all(Run(setup, arm.events, world) for world in worlds for arm in arms)
    for number, run in enumerate(runs):
        arm, slopes = arms[number % len(arms)], _slopes(run, pairs)[:size]
        if arm is arms[0]:
            baseline = slopes
        alone, beyond = ((each**2).sum(axis=0) / _DRAWS for each in (slopes, slopes - baseline))
        for step in {MATCHUPS, *arm.steps} & set(steps):
            levels[step] += alone
            effects[step] += beyond if step == MATCHUPS or step in arms[0].steps else alone
    shares = np.array([run.shares[-1, :size] for run in runs]).reshape(_DRAWS, len(arms), size)
    spreads = (float(each.var(axis=0).sum()) for each in (shares, shares - shares[:, :1]))
    return [
        Answer(weights, _NARROW_ENOUGH * spread + _SMALL_ENOUGH**2 * len(arms))
        for weights, spread in zip((levels, effects), spreads, strict=True)
    ]


def _slopes(run: Expectation, pairs: Ints) -> Floats:
    """`[deck, pair]`: how the last shares s move with a matchup, near a rest point `log s = appeal + β W s`."""
    world, shares = run.world, run.shares[-1]
    heed = sum(segment.size * segment.behaviour.field_strength for segment in world.assumptions.segments)
    by_win_rate = 100 * (heed + _OTHER_TERMS) * (np.diag(shares) - np.outer(shares, shares))
    settled = np.linalg.solve(np.eye(len(shares)) - by_win_rate @ (world.game.win_rates - 0.5), by_win_rate)
    first, second = pairs.T
    # A deck's mean change is also its change against the decks that the engine lacks.
    lacking = ~np.isin(np.arange(len(shares)), pairs)
    by_mean = settled * shares[lacking].sum() - np.outer(settled[:, lacking].sum(axis=1), shares)
    by_mean /= np.count_nonzero(~lacking)
    directly = settled[:, first] * shares[second] - settled[:, second] * shares[first]
    return np.asarray(directly + by_mean[:, first] - by_mean[:, second])


def by_settings(seeds: Seeds) -> dict[str, Ints]:
    """`[pair]`: the seeds that each set of settings is played on. One game serves every step that needs it."""
    most: dict[str, Ints] = {}
    for step, counts in seeds.items():
        for settings in step:
            most[settings] = np.maximum(most.get(settings, 0), counts)
    return most


def games_in(seeds: Seeds) -> int:
    return 2 * sum(int(counts.sum()) for counts in by_settings(seeds).values())


def excess(answers: Sequence[Answer], variances: Mapping[Step, Floats], seeds: Seeds) -> float:
    """The variance that the games leave in the worst answer, over what is allowed."""
    left = [sum(each.weights[step] @ (variances[step] / seeds[step]) for step in seeds) for each in answers]
    return float(max(variance / each.allowed for variance, each in zip(left, answers, strict=True)))


def allocate(answers: Sequence[Answer], variances: Mapping[Step, Floats], seeds: Seeds, most: int) -> Seeds:
    """More seeds: as many as the answers need, with a margin, or else the best use of `most` games in all."""
    weights = {step: sum(each.weights[step] / each.allowed for each in answers) for step in seeds}
    needs = {step: np.sqrt(weights[step] * variances[step]) for step in seeds}
    largest = max(need.max() for need in needs.values())

    def scaled(top: float) -> Seeds:
        return {step: np.maximum(seeds[step], (top * needs[step] / largest).astype(int)) for step in seeds}

    low, high = 0.0, float(most)
    while high - low > 0.25:
        wanted = scaled(middle := (low + high) / 2)
        is_too_many = games_in(wanted) > most or excess(answers, variances, wanted) < 0.9
        low, high = (low, middle) if is_too_many else (middle, high)
    return scaled(low)


@dataclass(frozen=True, eq=False)
class Tally:
    """For each pair of decks, a score, or the difference of two scores on the same seed, over its seeds."""

    pairs: Ints  # [pair, 2]: numbers of decks
    seeds: Ints  # [pair]
    mean: Floats  # [pair]
    squares: Floats  # [pair]: the sum of squares about the mean

    @classmethod
    def of(cls, pairs: Ints, scores: Sequence[Floats]) -> "Tally":
        seeds = np.array([len(each) for each in scores])
        mean = np.array([each.sum() for each in scores]) / seeds
        return cls(pairs, seeds, mean, np.array([np.square(each).sum() for each in scores]) - seeds * mean**2)

    def variance(self, planning: bool = False) -> Floats:
        """`[pair]`: of one seed. A few seeds say little, so each pair borrows from its decks' other pairs.

        The variance is fitted as the sum of a part for each deck, as a Poisson rate is. A deck that a change does not
        touch then has none, and nor has a pair of two such decks.
        """
        decks, freedom = self.pairs.T.ravel(), self.seeds - 1
        exposure = np.bincount(decks, np.tile(freedom, 2))
        parts = np.full(len(exposure), _ONE_GAME / 2)
        for _ in range(_FITTING_STEPS):
            per_part = self.squares / np.maximum(parts[self.pairs].sum(axis=1), 1e-300)
            squares = parts * np.bincount(decks, np.tile(per_part, 2)) + planning * _UNSEEN_GAMES * _ONE_GAME
            parts = squares / exposure
        usual, weight = parts[self.pairs].sum(axis=1), _PRIOR_GAMES * _ONE_GAME
        return np.asarray(usual * (self.squares + weight) / (usual * freedom + weight))

    @property
    def errors(self) -> Floats:
        """`[pair]`: the standard error of the mean."""
        return np.asarray(np.sqrt(self.variance() / self.seeds))

    def square(self, values: Floats, sign: int = 1) -> Floats:
        """`[deck, opponent]`, from values by pair. The other triangle has them times `sign`."""
        matrix = np.zeros((self.pairs.max() + 1,) * 2)
        matrix[*self.pairs.T] = values
        return np.asarray(matrix + sign * matrix.T)

    def matchups(self) -> tuple[Floats, Floats]:
        """`[deck, opponent]`: win rates, and the number of independent games that would be as precise.

        That differs from the number played, since draws and seeds that are played in both seats remove some luck.
        """
        rates = (self.mean * self.seeds + 0.25) / (self.seeds + 0.5)
        games = rates * (1 - rates) * self.seeds / np.maximum(self.variance(), 0.5 / self.seeds * _ONE_GAME)
        return 0.5 + self.square(self.mean - 0.5, -1), self.square(np.maximum(games.round(), 1))
