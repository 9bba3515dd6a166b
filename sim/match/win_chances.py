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
def _quadrature(cumulants: Floats, speeds: Ints, skill_variance: float, log_odds: Floats, weights: Floats) -> None:
    """Fill `[node, i · decks + j]`: the `log_odds` against i, going first, at each node of its lead; and weights."""
    pairs = len(speeds) ** 2
    mean, spread, skew, kurtosis = np.empty(pairs), np.empty(pairs), np.empty(pairs), np.empty(pairs)
    for i in range(len(speeds)):
        for j in range(len(speeds)):
            pair, pace = np.uint64(i * len(speeds) + j), np.uint64(speeds[i] + speeds[j])
            mean[pair] = cumulants[i, 0, 0, pace] - cumulants[j, 0, 1, pace]
            spread[pair] = cumulants[i, 1, 0, pace] + cumulants[j, 1, 1, pace] + 2 * skill_variance + 1e-12
            skew[pair] = cumulants[i, 2, 0, pace] - cumulants[j, 2, 1, pace]
            kurtosis[pair] = cumulants[i, 3, 0, pace] + cumulants[j, 3, 1, pace]
    for at in range(pairs):  # in loops of their own, which the processor takes several pairs at a time
        variance = spread[at]
        spread[at] = math.sqrt(variance)
        skew[at] /= variance * spread[at]
        kurtosis[at] /= variance * variance
    for node in range(len(_NODES)):
        for at in range(pairs):
            log_odds[node, at] = min(-mean[at] - spread[at] * _NODES[node], _LARGEST_LEAD)
            weights[node, at] = _WEIGHTS[node] * (1 + skew[at] * _SKEW_TERM[node] + kurtosis[at] * _KURTOSIS_TERM[node])


@compiled
def _going_first(odds: Floats, weights: Floats, bias: Floats, edge: float) -> tuple[Floats, Floats]:
    """`[i, j]`: the mean of `sigmoid(lead + bias + edge)` over the nodes, and its slope."""
    means, slopes, against = np.zeros(bias.size), np.zeros(bias.size), np.empty(bias.size)
    by_pair = bias.ravel()
    for pair in range(bias.size):
        against[pair] = math.exp(min(-by_pair[pair] - edge, _LARGEST_LEAD))
    for node in range(len(_NODES)):
        for pair in range(bias.size):
            chance = 1 / (1 + odds[node, pair] * against[pair])
            means[pair] += weights[node, pair] * chance
            slopes[pair] += weights[node, pair] * chance * (1 - chance)
    return means.reshape(bias.shape), slopes.reshape(bias.shape)


@compiled
def over_seats(first: Floats, slope: Floats, best_of: int) -> tuple[Floats, Floats]:
    """Match win rates and their slopes, from `first[i, j]`, i's chance in a game in which it goes first, and its slope.

    With a = first[i, j] and b = 1 - first[j, i], a toss for game 1 and the loser going first after that,

        P(i wins best of three) = (a² + b²) / 2 + ab (2 - a - b)
    """
    win_rates, slopes = np.empty(first.shape), np.empty(first.shape)
    for i in range(len(first)):
        for j in range(len(first)):
            a, b = first[i, j], 1 - first[j, i]
            rate, by_a, by_b = 0.5 + (a - first[j, i]) / 2, 0.5, 0.5
            if best_of == 3:
                rate = (a * a + b * b) / 2 + a * b * (2 - a - b)
                by_a, by_b = a + b * (2 - 2 * a - b), b + a * (2 - a - 2 * b)
            win_rates[i, j], slopes[i, j] = min(max(rate, 0.0), 1.0), max(by_a * slope[i, j] + by_b * slope[j, i], 1e-9)
    return win_rates, slopes


@compiled
def _solve(
    odds: Floats, weights: Floats, best_of: int, target: Floats, bias: Floats, edge: float, field: Floats, wanted: float
) -> float:
    """Move the antisymmetric `bias` by Newton's steps until the logits of the win rates are `target`.

    If a `field` of shares is given, `edge` moves until going first wins `wanted` of its games. Each hardly changes
    what the other is solved for, so both step at once. The last edge is returned.
    """
    for _ in range(_MOST_STEPS):
        first, slope = _going_first(odds, weights, bias, edge)
        reached, slopes = over_seats(first, slope, best_of)
        largest = won = steepness = 0.0
        for i in range(len(bias)):
            for j in range(i):
                rate = min(max(reached[i, j], 1e-9), 1 - 1e-9)
                miss = target[i, j] - math.log(rate / (1 - rate))
                bias[i, j] += min(max(miss * rate * (1 - rate) / slopes[i, j], -2.0), 2.0)
                bias[j, i], largest = -bias[i, j], max(largest, abs(miss))
            for j in range(len(field)):
                won, steepness = won + field[i] * field[j] * first[i, j], steepness + field[i] * field[j] * slope[i, j]
        step = (wanted - won) / steepness if len(field) else 0.0
        edge += min(max(step, -1.0), 1.0)
        if max(largest, abs(step)) < _CLOSE:
            break
    return edge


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
        np.exp(self._odds, out=self._odds)

    def win_rates(self, bias: Floats, first_player: float) -> tuple[Floats, Floats]:
        """The win rates of matches over both seats, and their slopes in `bias`."""
        return over_seats(*_going_first(self._odds, self._weights, bias, float(first_player)), self._best_of)

    def solve_bias(self, win_rates: Floats, first_player: float) -> Floats:
        """The antisymmetric bias under which the mean over draws is `win_rates`."""
        return self._solved(win_rates, first_player, np.empty(0), 0.5)[0]

    def calibrate(self, win_rates: Floats, shares: Floats, first_win_rate: float) -> tuple[Floats, float]:
        """The bias, and the `first_player` term under which going first wins `first_win_rate` of this field's games."""
        return self._solved(win_rates, 0.0, np.array(shares, float), first_win_rate)

    def _solved(self, win_rates: Floats, edge: float, field: Floats, wanted: float) -> tuple[Floats, float]:
        target = np.ascontiguousarray(safe_logit(win_rates))
        bias = target.copy()
        return bias, _solve(self._odds, self._weights, self._best_of, target, bias, float(edge), field, float(wanted))
