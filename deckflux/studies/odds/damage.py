"""Random-target damage: each shot picks evenly among the targets that are still alive."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from deckflux.core.arrays import Floats
from deckflux.core.errors import InputError

_MOST_STATES = 200_000


def exact_kills(healths: Sequence[int], shots: int) -> Floats:
    """`[target]`: the chance that it dies, given each one's health and `shots` of 1 damage. Follows every board."""
    # Targets that cannot die differ in nothing, so only their number matters.
    mortal = [index for index, health in enumerate(healths) if health <= shots]
    immortal = len(healths) - len(mortal)
    boards = {tuple(healths[index] for index in mortal): 1.0}
    for _ in range(shots):
        boards = _after_one_shot(boards, immortal)
    chances = np.zeros(len(healths))
    chances[mortal] = np.array(list(boards.values())) @ (np.array(list(boards)) == 0)
    return chances


def _after_one_shot(boards: dict[tuple[int, ...], float], immortal: int) -> dict[tuple[int, ...], float]:
    after: dict[tuple[int, ...], float] = defaultdict(float)
    for board, chance in boards.items():
        alive = [index for index, health in enumerate(board) if health]
        targets = len(alive) + immortal
        if immortal or not alive:
            after[board] += chance * (immortal / targets if targets else 1.0)
        for index in alive:
            after[(*board[:index], board[index] - 1, *board[index + 1 :])] += chance / targets
        if len(after) > _MOST_STATES:
            raise InputError(f"this board has over {_MOST_STATES:,} states to count; give fewer shots or targets")
    return after


def simulated_kills(healths: Sequence[int], shots: int, trials: int, rng: np.random.Generator) -> Floats:
    """The share of trials in which each target dies."""
    left = np.tile(np.minimum(healths, shots + 1).astype(np.int16), (trials, 1))
    rows = np.arange(trials)
    for _ in range(shots):
        hit = np.where(left > 0, rng.random(left.shape, np.float32), -1).argmax(axis=1)
        left[rows, hit] -= 1
    return np.asarray((left <= 0).mean(axis=0))
