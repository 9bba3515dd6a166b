"""The responses of `core.kernels`, with the usual one compiled: its power would be a sixth of a period's time."""

import math
from collections.abc import Callable

import numpy as np

from deckflux.core.arrays import Floats
from deckflux.core.kernels import Shape
from deckflux.sim.compiled import compiled


def respond(response: Callable[[Floats, Shape, float], Floats], gaps: Floats, shape: Shape, softness: float) -> Floats:
    """`response(gaps, shape, softness)`, for either of the two."""
    if shape != "quartic" or not softness:
        return response(gaps, shape, softness)
    responses = np.array(gaps, float, order="C")
    _soft_quartic(responses.reshape(-1), float(softness))
    return responses


@compiled
def _soft_quartic(gaps: Floats, softness: float) -> None:
    for at in range(len(gaps)):
        fourth_root = math.sqrt(math.sqrt(gaps[at] * gaps[at] + softness * softness))
        gaps[at] = 2 * gaps[at] / (fourth_root * math.sqrt(fourth_root))
