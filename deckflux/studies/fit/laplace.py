"""A normal approximation to a posterior, for a likelihood that is cheapest to evaluate at many points at once.

Each round evaluates it on a stencil that is as wide as the posterior is thought to be, and searches along a Newton
step. Points are in the prior's standard units, so the prior is standard normal.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from deckflux.core.arrays import Floats

_MOST_ROUNDS = 8
_STEP_LENGTHS = np.array([0.2, 0.5, 1.0, 1.7])
_FIRST_WIDTH, _NARROWEST, _WIDEST, _LONGEST_STEP = 0.15, 0.1, 0.5, 1.2  # in the prior's standard deviations
_CLOSE_ENOUGH = 1.5  # a last step, in the posterior's


class _Quadratic(NamedTuple):
    """The log likelihood about a point, along the principal axes of its curvature."""

    centre: Floats
    axes: Floats  # [parameter, axis], orthonormal
    information: Floats  # [axis]; negative where it is convex
    scores: Floats  # [block, axis]

    def posterior(self, power: Floats | float = 1.0) -> tuple[Floats, Floats]:
        """With the likelihood raised to a power on each axis. Where it is convex, it narrows nothing."""
        step = (power * self.scores.sum(axis=0) - self.centre @ self.axes) / (power * np.abs(self.information) + 1)
        variances = 1 / (power * np.maximum(self.information, 0) + 1)
        return self.centre + self.axes @ step, (self.axes * variances) @ self.axes.T


def posterior(log_likelihood: Callable[[Floats, Floats], Floats], size: int) -> tuple[Floats, Floats]:
    """The mean and covariance, where `log_likelihood(points[point, parameter], centre)` is `[block, point]`.

    `centre` is the estimate so far, for any part of the model that should follow it without informing it.

    No model is exact. Where the blocks' scores vary more than the information says, the likelihood is tempered until
    its variance is the sandwich estimate's, so that a few odd periods do not outweigh the prior.
    """
    units, pairs = np.eye(size), np.triu_indices(size, 1)
    stencil = np.vstack([np.zeros(size), units, -units, units[pairs[0]] + units[pairs[1]]])
    centre, spokes = np.zeros(size), _FIRST_WIDTH * units
    for _ in range(_MOST_ROUNDS):
        near = _quadratic(centre, spokes, blocks := log_likelihood(centre + stencil @ spokes.T, centre))
        mode, covariance = near.posterior()
        if (step := mode - centre) @ np.linalg.solve(covariance, step) < _CLOSE_ENOUGH**2:
            break
        trials = centre + _STEP_LENGTHS[:, None] * step * min(1.0, _LONGEST_STEP / np.abs(step).max())
        heights = log_likelihood(trials, centre).sum(axis=0) - (trials**2).sum(axis=1) / 2
        if not heights.max() > blocks[:, 0].sum() - centre @ centre / 2:
            break
        centre = trials[heights.argmax()]
        spokes = near.axes * np.clip((np.abs(near.information) + 1) ** -0.5, _NARROWEST, _WIDEST)
    variation = len(near.scores) * near.scores.var(axis=0)
    return near.posterior(np.minimum((np.abs(near.information) + 1) / (variation + 1), 1))


def _quadratic(centre: Floats, spokes: Floats, blocks: Floats) -> _Quadratic:
    """By finite differences, from the log likelihood `[block, point]` on the stencil."""
    size, pairs = len(centre), np.triu_indices(len(centre), 1)
    up, down, both = np.split(blocks[:, 1:] - blocks[:, :1], [size, 2 * size], axis=1)
    curvature = np.diag((up + down).sum(axis=0))
    curvature[pairs] = curvature.T[pairs] = (both - up[:, pairs[0]] - up[:, pairs[1]]).sum(axis=0)
    inverse = np.linalg.inv(spokes)
    information, axes = np.linalg.eigh(-inverse.T @ curvature @ inverse)
    return _Quadratic(centre, axes, information, (up - down) / 2 @ inverse @ axes)
