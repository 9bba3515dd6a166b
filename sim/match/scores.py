"""From what a side gains each turn to its score, as every engine weighs it."""

import numpy as np
from scipy.special import expit

from deckflux.core.arrays import Floats
from deckflux.sim.compiled import compiled
from deckflux.sim.match.engine import PACES
from deckflux.sim.rules import Rules

_LOGITS_PER_POWER = 0.1
_FADE_TURNS = 1.5


def turn_weights(rules: Rules) -> Floats:
    """`[pace, turn]`: logits for each point of value played, `0.1 · sigmoid((L - t) / 1.5)`."""
    lengths = rules.game_length + np.arange(PACES) - PACES // 2
    return np.asarray(_LOGITS_PER_POWER * expit((lengths[:, None] - np.arange(1, rules.turns + 1)) / _FADE_TURNS))


def moments_of(gains: Floats, rules: Rules) -> Floats:
    """`[moment, seat, pace]` of the scores of `gains[seat, sample, turn]`: their mean, then central moments 2 to 4.

    It is read-only, for caches.
    """
    moments = np.empty((4, 2, PACES))
    _moments(gains, turn_weights(rules), moments)
    moments.flags.writeable = False
    return moments


@compiled
def _moments(gains: Floats, weights: Floats, moments: Floats) -> None:
    # Not `weights @ gains`: its last bits depend on the number of BLAS threads, and a worker must get the same ones.
    samples = gains.shape[1]
    scores = np.empty(samples)
    for seat in range(2):
        for pace in range(len(weights)):
            mean = second = third = fourth = 0.0
            for sample in range(samples):
                score = 0.0
                for turn in range(gains.shape[2]):
                    score += weights[pace, turn] * gains[seat, sample, turn]
                scores[sample] = score
                mean += score
            mean /= samples
            for sample in range(samples):
                gap = scores[sample] - mean
                second, third, fourth = second + gap**2, third + gap**3, fourth + gap**4
            moments[0, seat, pace], moments[1, seat, pace] = mean, second / samples
            moments[2, seat, pace], moments[3, seat, pace] = third / samples, fourth / samples
