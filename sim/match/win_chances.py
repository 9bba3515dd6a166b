"""The mean of `sigmoid(bias + score_i - score_j + first_player + skill)` over draws, and its inverse.

Scores enter by their first four cumulants, which add for independent hands. The mean is then a Gauss-Hermite sum with
Gram-Charlier weights: within 0.001 of brute force, and quick enough to solve a whole matrix hundreds of times a second.
"""

import math

import numpy as np

from deckflux.core.arrays import Floats, Ints
from deckflux.core.matchups import safe_logit
from deckflux.sim.compiled import compiled

_NODES, _WEIGHTS = np.polynomial.hermite_e.hermegauss(7)
_WEIGHTS = _WEIGHTS / _WEIGHTS.sum()
_MIDDLE = len(_NODES) // 2
_SKEW_TERM = (_NODES**3 - 3 * _NODES) / 6
_KURTOSIS_TERM = (_NODES**4 - 6 * _NODES**2 + 3) / 24
# Best of three is this much steeper in a lead than one game. Skill lasts a whole match, so it acts nearly as noise
# in each game would whose spread is this much wider.
_THREE_GAMES_SLOPE = 1.5
_LARGEST_LEAD = 300.0  # in logits, so that odds stay finite
# A miss this small, in logits, is all but gone after the step that follows it.
_CLOSE, _MOST_STEPS = 1e-7, 100


@compiled
def mix_cumulants(moments: Floats, offsets: Floats, weights: Floats, cumulants: Floats) -> None:
    """Fill `[order, seat, pace]`: cumulants 1 to 4 of a mix of lists, with scores raised by `offsets[list, pace]`.

    `moments[list, moment, seat, pace]` are each list's mean and three central moments.
    """
    for seat in range(moments.shape[2]):
        for pace in range(moments.shape[3]):
            mean = variance = skew = fourth = 0.0
            for row in range(len(weights)):
                mean += weights[row] * (moments[row, 0, seat, pace] + offsets[row, pace])
            for row in range(len(weights)):
                gap = moments[row, 0, seat, pace] + offsets[row, pace] - mean
                second, third, square = moments[row, 1, seat, pace], moments[row, 2, seat, pace], gap * gap
                variance += weights[row] * (second + square)
                skew += weights[row] * (third + (3 * second + square) * gap)
                fourth += weights[row] * (
                    moments[row, 3, seat, pace] + 4 * third * gap + (6 * second + square) * square
                )
            cumulants[0, seat, pace], cumulants[1, seat, pace] = mean, variance
            cumulants[2, seat, pace], cumulants[3, seat, pace] = skew, fourth - 3 * variance * variance


@compiled
def _quadrature(cumulants: Floats, speeds: Ints, skill_variance: float, odds: Floats, weights: Floats) -> None:
    """Fill `[node, i · decks + j]`: the `odds` against i, going first, at each node of its lead; and the weights."""
    for i in range(len(speeds)):
        for j in range(len(speeds)):
            pair, pace = i * len(speeds) + j, speeds[i] + speeds[j]
            mean = cumulants[i, 0, 0, pace] - cumulants[j, 0, 1, pace]
            variance = cumulants[i, 1, 0, pace] + cumulants[j, 1, 1, pace] + 2 * skill_variance + 1e-12
            spread = math.sqrt(variance)
            skew = (cumulants[i, 2, 0, pace] - cumulants[j, 2, 1, pace]) / (variance * spread)
            kurtosis = (cumulants[i, 3, 0, pace] + cumulants[j, 3, 1, pace]) / (variance * variance)
            odds[_MIDDLE, pair] = middle = math.exp(min(-mean, _LARGEST_LEAD))
            for node in range(_MIDDLE):  # and its mirror image
                factor = math.exp(min(-spread * _NODES[node], _LARGEST_LEAD / 3))
                odds[node, pair], odds[2 * _MIDDLE - node, pair] = middle * factor, middle / factor
            for node in range(len(_NODES)):
                weights[node, pair] = _WEIGHTS[node] * (1 + skew * _SKEW_TERM[node] + kurtosis * _KURTOSIS_TERM[node])


@compiled
def _mean_chances(odds: Floats, weights: Floats, bias: Floats, edge: float, work: Floats) -> None:
    """Fill `work[mean or slope, pair]` of `sigmoid(lead + bias + edge)` over the nodes; the third row is scratch."""
    means, slopes, against = work[0], work[1], work[2]
    for pair in range(len(bias)):
        means[pair] = slopes[pair] = 0.0
        against[pair] = math.exp(min(-bias[pair] - edge, _LARGEST_LEAD))
    for node in range(len(_NODES)):
        for pair in range(len(bias)):
            chance = 1 / (1 + odds[node, pair] * against[pair])
            means[pair] += weights[node, pair] * chance
            slopes[pair] += weights[node, pair] * chance * (1 - chance)


@compiled
def _over_seats(first: Floats, slope: Floats, win_rates: Floats, slopes: Floats) -> None:
    """Fill the `win_rates` of one game and their `slopes`, from those when the row's deck goes first."""
    for i in range(len(first)):
        for j in range(len(first)):
            win_rates[i, j] = min(max(0.5 + (first[i, j] - first[j, i]) / 2, 0.0), 1.0)
            slopes[i, j] = max((slope[i, j] + slope[j, i]) / 2, 1e-9)


@compiled
def _step_towards(target: Floats, bias: Floats, reached: Floats, slope: Floats) -> float:
    """Take Newton's step on the logit scale in the antisymmetric `bias`, and return the largest miss before it."""
    largest = 0.0
    for i in range(len(bias)):
        for j in range(i):
            rate = min(max(reached[i, j], 1e-9), 1 - 1e-9)
            miss = target[i, j] - math.log(rate / (1 - rate))
            bias[i, j] += min(max(miss * rate * (1 - rate) / slope[i, j], -2.0), 2.0)
            bias[j, i], largest = -bias[i, j], max(largest, abs(miss))
    return largest


def best_of_three(first: Floats, slope: Floats) -> tuple[Floats, Floats]:
    """Match win rates and their slopes, from `first[i, j]`, i's chance in a game in which it goes first, and its slope.

    With a = first[i, j] and b = 1 - first[j, i], a toss for game 1 and the loser going first after that,

        P(i wins the match) = (a² + b²) / 2 + ab (2 - a - b)
    """
    a, b = first, 1 - first.T
    by_a = (a + b * (2 - 2 * a - b)) * slope
    return np.clip((a * a + b * b) / 2 + a * b * (2 - a - b), 0, 1), np.maximum(by_a + by_a.T, 1e-9)


class WinChances:
    """For each pair `[i, j]`, the spread of `score_i - score_j + skill_a - skill_b` when i goes first."""

    def __init__(self, cumulants: Floats, speeds: Ints, skill_variance: float, best_of: int = 1) -> None:
        """`cumulants` is `[archetype, order, seat, pace]`."""
        self._best_of = best_of
        if best_of == 3:
            skill_variance *= _THREE_GAMES_SLOPE**2
        shape = len(_NODES), len(speeds) ** 2
        self._odds, self._weights = np.empty(shape), np.empty(shape)
        _quadrature(cumulants, speeds, float(skill_variance), self._odds, self._weights)

    def win_rates(self, bias: Floats, first_player: float) -> tuple[Floats, Floats]:
        """The win rates of matches over both seats, and their slopes in `bias`."""
        return self._over_both_seats(*self._going_first(bias, first_player))

    def solve_bias(self, win_rates: Floats, first_player: float) -> Floats:
        """The antisymmetric bias under which the mean over draws is `win_rates`."""
        target = np.ascontiguousarray(safe_logit(win_rates))
        bias = target.copy()
        for _ in range(_MOST_STEPS):
            if _step_towards(target, bias, *self.win_rates(bias, first_player)) < _CLOSE:
                break
        return bias

    def calibrate(self, win_rates: Floats, shares: Floats, first_win_rate: float) -> tuple[Floats, float]:
        """The bias, and the `first_player` term under which going first wins `first_win_rate` of this field's games."""
        target = np.ascontiguousarray(safe_logit(win_rates))
        first_player, bias, meetings = 0.0, target.copy(), np.outer(shares, shares)
        for _ in range(_MOST_STEPS):  # each hardly moves what the other is solved for, so both step at once
            first, slope = self._going_first(bias, first_player)
            miss = _step_towards(target, bias, *self._over_both_seats(first, slope))
            step = float((first_win_rate - np.vdot(meetings, first)) / np.vdot(meetings, slope))
            first_player += min(max(step, -1), 1)
            if max(miss, abs(step)) < _CLOSE:
                break
        return bias, first_player

    def _going_first(self, bias: Floats, first_player: float) -> tuple[Floats, Floats]:
        work = np.empty((3, *bias.shape))
        _mean_chances(self._odds, self._weights, bias.ravel(), float(first_player), work.reshape(3, -1))
        return work[0], work[1]

    def _over_both_seats(self, first: Floats, slope: Floats) -> tuple[Floats, Floats]:
        if self._best_of == 3:
            return best_of_three(first, slope)
        win_rates, slopes = np.empty(first.shape), np.empty(first.shape)
        _over_seats(first, slope, win_rates, slopes)
        return win_rates, slopes
