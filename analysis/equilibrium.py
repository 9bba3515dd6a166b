"""The Nash equilibrium of a matchup matrix, and how far a meta is from one."""

import numpy as np

from deckflux.core.arrays import Floats
from deckflux.core.estimate import Estimate

_COST_OF_A_POINT = 1e5
# A draw's time grows with the cube of its decks, so beyond 50 decks there are fewer.
_MOST_DRAWS, _FEWEST_DRAWS, _DRAW_WORK = 300, 10, 300 * 50**3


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
    from scipy.optimize import linprog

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


def mean_equilibrium(estimate: Estimate) -> Floats:
    """`[deck]`: its share in the equilibrium, averaged over the matchups that the estimate's games leave possible.

    One matrix's equilibrium gives everything to a deck that is a shade ahead against every other, as a deck with few
    games can be by luck. Where the matchups have no error this is `nash_equilibrium`, near the estimate's shares.
    """
    if not estimate.pair_errors.any():
        return nash_equilibrium(estimate.win_rates, estimate.shares)
    rng, draws = np.random.default_rng(0), np.clip(_DRAW_WORK // len(estimate.shares) ** 3, _FEWEST_DRAWS, _MOST_DRAWS)
    return np.asarray(np.mean([_any_equilibrium(estimate.draw_win_rates(rng)) for _ in range(draws)], axis=0))


def _any_equilibrium(win_rates: Floats) -> Floats:
    """Solves `(W − 0.5) x + slack = 0, Σ x = 1` for `x, slack ≥ 0`: many times faster than the linear program."""
    from scipy.optimize import nnls

    size = len(win_rates)
    system = np.block([[win_rates - 0.5, np.eye(size)], [np.ones(size), np.zeros(size)]])
    mixture = nnls(system, np.append(np.zeros(size), 1.0), maxiter=50 * size)[0][:size]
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
