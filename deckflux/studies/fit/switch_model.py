"""The likelihood of players' switches under the choice rule, and its maximum.

    P(i | j, record) = (1 - r_record) · [i = j] + r_record · pick(i | j)

Every deck has its own appeal in every period, so the rule's parameters rest only on who went where, and never on which
decks were popular.
"""

import functools
from collections.abc import Collection
from dataclasses import dataclass

import numpy as np
from scipy.special import expit, softmax

from deckflux.core.arrays import Bools, Floats
from deckflux.sim.choice.behaviour import Behaviour
from deckflux.sim.choice.rule import features
from deckflux.sim.choice.terms import SHARE_FLOOR, TERMS, Responses
from deckflux.studies.fit.evidence import FitEvidence
from deckflux.studies.fit.switches import Switches

# The weights of the choice rule's terms and of three more, then the logits of r. The three `appeal_` terms give appeal
# its prior mean, so that shrinking appeal pushes nothing into the others.
PARAMETERS = (*(term.key for term in TERMS), "appeal_share", "appeal_win_rate", "appeal_other", "content", "losing")
_TERMS = len(PARAMETERS) - 2
_APPEAL_PRECISION = 1.0
# Too weak to move an estimate; it keeps the information finite where the data has none.
_WEAK_PRECISION = 0.04


@dataclass(frozen=True, eq=False)
class Point:
    """A value for every parameter."""

    values: Floats  # in the order of PARAMETERS
    appeal: Floats  # [step, to]


@functools.cache
def default_values() -> Floats:
    return np.append(Behaviour().weights(), [1, 0, 0, 0, 0])


def choice_terms(evidence: FitEvidence, switches: Switches, shapes: Responses) -> Floats:
    """`[step, to, from, term]`, in the order of `PARAMETERS`. The last `to` is every other deck."""
    steps, size = switches.decks.shape
    terms = np.zeros((steps, size + 1, size, _TERMS))
    for step, period, decks in zip(terms, switches.periods, switches.decks, strict=True):
        report, following = evidence.report(period, decks), evidence.view.shares[period + 1, decks]
        step[:size, :, : len(TERMS)] = features(report, shapes)
        appeal_share, appeal_win_rate, appeal_other = np.moveaxis(step[:, :, len(TERMS) :], 2, 0)
        appeal_share[:] = np.log(np.append(following, 1 - following.sum()).clip(0) + SHARE_FLOOR / 10)[:, None]
        appeal_win_rate[:size] = 10 * (report.win_rates @ report.shares - 0.5)[:, None]
        appeal_other[size] = 1.0
    return terms


def choice_chances(terms: Floats, point: Point) -> tuple[Floats, Floats]:
    """`P[step, record, to, from]`, and the picks `[step, to, from]` of those who reconsider."""
    picks = softmax(terms @ point.values[:_TERMS] + point.appeal[:, :, None], axis=1)
    reconsider = expit(point.values[_TERMS:])[:, None, None]
    return reconsider * picks[:, None] + (1 - reconsider) * np.eye(*picks.shape[1:]) + 1e-300, picks


def maximise(terms: Floats, counts: Floats, fixed: Collection[str], start: Point | None = None) -> Point:
    """Fisher scoring on `counts[step, record, to, from]`. The parameters named in `fixed` stay at their defaults."""
    free = np.array([name not in fixed for name in PARAMETERS])
    start = start or Point(default_values(), np.zeros(terms.shape[:2]))
    point = Point(np.where(free, start.values, default_values()), start.appeal)
    height = log_posterior(terms, counts, point)
    for _ in range(50):
        local = Curvature(terms, counts, point, free)
        for length in 0.5 ** np.arange(12):
            trial = Point(point.values + length * local.value_step, point.appeal + length * local.appeal_step)
            if (gain := log_posterior(terms, counts, trial) - height) > 0:
                point, height = trial, height + gain
                break
        if gain < 0.02:
            break
    return point


def log_posterior(terms: Floats, counts: Floats, point: Point) -> float:
    penalty = (
        _APPEAL_PRECISION * (point.appeal**2).sum() + _WEAK_PRECISION * ((point.values - default_values()) ** 2).sum()
    )
    return float((counts * np.log(choice_chances(terms, point)[0])).sum() - penalty / 2)


class Curvature:
    """The Fisher information at a point, with each step's appeal eliminated, and the scoring step from there."""

    def __init__(self, terms: Floats, counts: Floats, point: Point, free: Bools) -> None:
        self._chances, picks = choice_chances(terms, point)
        self._slopes = _value_slopes(terms, picks, point) * free
        self._picks, self._reconsider = picks, expit(point.values[_TERMS:])[:, None, None]
        weights = counts.sum(axis=2, keepdims=True) / self._chances
        weighted = self._slopes * weights[..., None]
        cross = self._by_appeal(weighted)
        appeal_information = self._appeal_information(weights) + _APPEAL_PRECISION * np.eye(picks.shape[1])
        self._carried = np.linalg.solve(appeal_information, cross)
        size = len(free)
        information = weighted.reshape(-1, size).T @ self._slopes.reshape(-1, size) + _WEAK_PRECISION * np.eye(size)
        self.covariance = np.linalg.inv(information - np.einsum("sak,sal->kl", cross, self._carried))

        prior_pull = _APPEAL_PRECISION * point.appeal
        self._prior_scores = np.einsum("sak,sa->sk", self._carried, prior_pull)
        score = (self.scores(counts) + self._prior_scores).sum(axis=0)
        self.value_step = self.covariance @ (score - _WEAK_PRECISION * (point.values - default_values())) * free
        appeal_score = self._by_appeal((counts / self._chances)[..., None]) - prior_pull[..., None]
        self.appeal_step = np.linalg.solve(appeal_information, appeal_score)[..., 0] - self._carried @ self.value_step

    def scores(self, counts: Floats) -> Floats:
        """`[step, parameter]`: the slope of these counts' log-likelihood, once appeal has followed."""
        surprise = (counts / self._chances)[..., None]
        direct = (surprise * self._slopes).sum(axis=(1, 2, 3))
        return np.asarray(direct - (self._carried * self._by_appeal(surprise)).sum(axis=1))

    def covariances(self, grouped_counts: Floats) -> list[Floats]:
        """The model's own covariance, and sandwich estimates over groups of players and over periods."""
        scores = np.array([self.scores(counts) for counts in grouped_counts])
        clusters = scores.sum(axis=1), scores.sum(axis=0) + self._prior_scores
        influences = [(cluster - cluster.mean(axis=0)) @ self.covariance for cluster in clusters]
        return [self.covariance, *(influence.T @ influence for influence in influences)]

    def _by_appeal(self, cells: Floats) -> Floats:
        """Sum `cells[step, record, to, from, k]` times each cell's slope in each appeal: `[step, appeal, k]`."""
        flows = (cells * self._reconsider[..., None]).sum(axis=1) * self._picks[..., None]
        return np.asarray(flows.sum(axis=2) - self._picks @ flows.sum(axis=1))

    def _appeal_information(self, weights: Floats) -> Floats:
        picks = self._picks
        mass = (weights * self._reconsider**2).sum(axis=1) * picks**2
        mixed = mass @ picks.swapaxes(1, 2)
        outer = (picks * mass.sum(axis=1, keepdims=True)) @ picks.swapaxes(1, 2)
        return np.asarray(mass.sum(axis=2)[..., None] * np.eye(picks.shape[1]) - mixed - mixed.swapaxes(1, 2) + outer)


def _value_slopes(terms: Floats, picks: Floats, point: Point) -> Floats:
    """`[step, record, to, from, parameter]`: the slope of each chance in each parameter."""
    by_term = picks[..., None] * (terms - (picks[..., None] * terms).sum(axis=1, keepdims=True))
    slopes = np.zeros((len(picks), 2, *picks.shape[1:], len(PARAMETERS)))
    for record, chance in enumerate(expit(point.values[_TERMS:])):
        slopes[:, record, :, :, :_TERMS] = chance * by_term
        slopes[:, record, :, :, _TERMS + record] = chance * (1 - chance) * (picks - np.eye(*picks.shape[1:]))
    return slopes
