"""The Nash equilibrium of a matchup matrix, and how far a meta is from one."""

import numpy as np
from scipy.optimize import linprog

from deckflux.core.arrays import Floats

_COST_OF_A_POINT = 1e5


def nash_equilibrium(win_rates: Floats, near: Floats) -> Floats:
    """A field that no deck beats: `x ≥ 0, Σ x = 1, (W - 0.5) x ≤ 0`.

    `win_rates` is W, `[deck, opponent]`. `near` and the result x are shares `[deck]`.

    Twin decks or even matchups allow many equilibria. The linear program takes one that is nearest to the shares
    `near` in total variation, by minimising `Σ u` with `u ≥ x - near` and `u ≥ 0`. A very costly slack on
    the best deck's margin keeps the program feasible under rounding.

    >>> cycle = np.array([[0.5, 0.7, 0.3], [0.3, 0.5, 0.7], [0.7, 0.3, 0.5]])
    >>> nash_equilibrium(cycle, np.array([0.8, 0.1, 0.1])).round(3).tolist()
    [0.333, 0.333, 0.333]
    """
    size = len(win_rates)
    # In points and exactly antisymmetric. Far smaller edges mean nothing, and would upset the solver.
    edges = (50 * (win_rates - win_rates.T)).round(4)
    identity, zeros, ones = np.eye(size), np.zeros(size), np.ones(size)
    solution = linprog(
        np.concatenate([zeros, ones, [_COST_OF_A_POINT]]),
        A_ub=np.block([[edges, np.zeros_like(edges), -ones[:, None]], [identity, -identity, zeros[:, None]]]),
        b_ub=np.concatenate([zeros, near]),
        A_eq=np.concatenate([ones, zeros, [0.0]])[None, :],
        b_eq=[1.0],
    )
    if solution.x is None:
        raise ArithmeticError(f"no equilibrium was found: {solution.message}")
    mixture = np.where(solution.x[:size] > 1e-9, solution.x[:size], 0.0)
    return np.asarray(mixture / mixture.sum())


def exploitability(win_rates: Floats, shares: Floats) -> float:
    """How far above 50% the best deck wins against a field: `max(0, max_i Σ_j W[i, j] s_j − 0.5)`.

    `win_rates` is `[deck, opponent]`, and may hold only some decks' rows. `shares` is `[opponent]` and sums to 1.
    The result is a fraction, and 0 at an equilibrium.
    """
    return max(float((win_rates @ shares).max()) - 0.5, 0.0)


def deck_polarity(win_rates: Floats, shares: Floats) -> Floats:
    """`[deck]`: the mean gap between its chances of winning and of losing, `Σ_j s_j |2 W[i, j] − 1|`.

    `win_rates` is `[deck, opponent]` and `shares` is `[opponent]`. 0 if all its matches are even, 1 if all are decided.
    """
    return np.asarray(np.abs(2 * win_rates - 1) @ shares)
