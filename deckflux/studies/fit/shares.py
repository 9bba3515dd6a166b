"""Estimate behaviour from how shares move, by the likelihood of the state-space model.

`field_strength` rests only on changes in the matchups. A deck that always wins and is always popular says nothing of
it, as appeal is unknown. Nor is it read from how players answer a change in the field: the filters take the decks'
errors as independent, which would bias it, so that part of the rule follows the estimate and does not inform it.
"""

import math
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np
import pandas as pd
from scipy.special import exprel

from deckflux.core.arrays import Floats
from deckflux.core.series import MetaSeries
from deckflux.sim.choice.behaviour import USUAL_TURNOVER, Behaviour, Turnover
from deckflux.sim.choice.rule import NEWS_DAYS, Pulls, log_pull
from deckflux.sim.choice.sources import BehaviourFile
from deckflux.sim.choice.terms import TERMS
from deckflux.sim.state_space.belief import Belief
from deckflux.sim.state_space.kernel import APPEAL, FIELDS, RATE, Constants, Pull
from deckflux.sim.state_space.shocks import Shock
from deckflux.sim.state_space.tracking import Tracker, parameters_of
from deckflux.sim.world.turnover import CONSTANTS
from deckflux.studies.fit.evidence import SHOWN_BY_SHARES, FitEvidence, KeyEstimate, evidence_for_fit
from deckflux.studies.fit.laplace import posterior


class Prior(NamedTuple):
    """A normal prior on a parameter or, if `relative`, on the log of how far it is above `least`."""

    median: float
    spread: float
    relative: bool = True
    least: float = 0.0

    def value(self, units: float) -> float:
        """The parameter, so many standard deviations above the median."""
        shift = self.spread * units
        return self.least + self.median * math.exp(shift) if self.relative else self.median + shift


# `field_strength`, and any other term that follows win rates.
_TERMS = [term for term in TERMS if term.key in SHOWN_BY_SHARES]
PRIORS = {
    **{term.key: Prior(term.default, 0.4 * term.scale, relative=term.is_factor) for term in _TERMS},
    "drift": Prior(USUAL_TURNOVER.drift, 0.7),
    "fashion": Prior(USUAL_TURNOVER.fashion, 0.7),
    "upheaval": Prior(USUAL_TURNOVER.upheaval, 0.7),
    "dispersion": Prior(0.3, 1.5, least=1.0),
    "largest_sample": Prior(2e4, 2.5),
}
# A sample of n decks has the variance of n / dispersion independent ones, and a day or period of the data is never
# more precise than the largest sample.
NOISE = "dispersion", "largest_sample"
# The filter is approximate, and takes each change of a matchup as known. In simulations that adds this relative error.
_MODEL_ERROR = 0.1


@dataclass(frozen=True, eq=False)
class ShareFit:
    """What the shares say of the players and of the sample."""

    behaviour: Behaviour  # the given one, with the fitted keys
    estimates: Mapping[str, KeyEstimate]  # by key; also of the sample's `NOISE`

    def with_estimates(self, estimates: Sequence[KeyEstimate]) -> Self:
        """With these too. The behaviour takes each one of turnover, and any other that the data identifies."""
        values = {each.key: each.clipped[0] for each in estimates if each.is_used}
        by_key = {**self.estimates, **{each.key: each for each in estimates}}
        return replace(self, behaviour=self.behaviour.model_copy(update=values), estimates=by_key)

    def as_file(self) -> BehaviourFile:
        """As a behaviour file would hold it, with the 80% intervals of the keys that were set."""
        stated = self.behaviour.stated()
        turnover = {key: stated.pop(key) for key in Turnover.model_fields if key in stated}
        intervals = {key: each.clipped[1:] for key, each in self.estimates.items() if each.is_used}
        return BehaviourFile(behaviour=Behaviour(**stated), turnover=Turnover(**turnover), intervals=intervals)


def fit_shares(
    series: MetaSeries, given: Behaviour | None = None, held: Collection[str] = (), evidence: FitEvidence | None = None
) -> ShareFit:
    """The posterior of the keys of `PRIORS` that are not `held`. All other keys stay as `given`."""
    given, evidence = given or Behaviour(), evidence or evidence_for_fit(series)
    tracker = Tracker(series, given, since=evidence.view.time.starts[0])
    keys = tuple(key for key in PRIORS if key not in held and (evidence.has_matchups or key not in SHOWN_BY_SHARES))
    changes = _changes(tracker, evidence)

    def log_likelihood(points: Floats, centre: Floats) -> Floats:
        answering = max(_values(keys, centre).get("field_strength", given.field_strength), 0.0)
        return _log_likelihood(tracker, changes, [_values(keys, point) for point in points], answering)

    mean, covariance = posterior(log_likelihood, len(keys))
    estimates = []
    for key, units, variance in zip(keys, mean, np.diag(covariance), strict=True):
        _, spread, relative, least = prior = PRIORS[key]
        value = prior.value(units)
        error = min(math.hypot(spread * variance**0.5, _MODEL_ERROR * (1 if relative else value)), spread)
        estimates.append(KeyEstimate(key, "shares", value, error, relative, spread, least))
    return ShareFit(given, {}).with_estimates(estimates)


def _values(keys: Sequence[str], point: Floats) -> dict[str, float]:
    """The parameters at a point in their priors' standard units."""
    return {key: PRIORS[key].value(units) for key, units in zip(keys, point, strict=True)}


class _Report(NamedTuple):
    """The matchups that players follow from this day on."""

    day: float
    pull: Pull
    without_news: Pull  # among the same decks, under the last period's matchups
    news: Floats  # [term, leading deck]: what the change of matchups has added to each feature of `_TERMS`


def _changes(tracker: Tracker, evidence: FitEvidence) -> list[Shock | _Report]:
    """The events, and each period's matchups as hindsight has them, in time order.

    A forecast must discount a new estimate, which is late and mostly luck. Smoothed matchups are neither, so each
    change in them is news to the players.
    """
    view = evidence.view
    columns = pd.Index(tracker.decks).get_indexer(view.archetypes)
    apart_from_field = tracker.behaviour.model_copy(update={"field_strength": 0.0})
    # Agents read one report a period. Real players, whose days are counted, hear of results as they come: in half that.
    wait = min(NEWS_DAYS, evidence.period_days) / (2 if tracker.play.by_day else 1)
    lag = max(wait - _row_days(tracker) / 2, 0) + 1e-2  # a row stands for its middle, and is read before the news
    # Agents know of a patch from its start, and so answer it in its own period.
    patches = [event for event in view.events if event.is_patch and not tracker.play.by_day]
    lags = lag - wait * view.periods_of(patches)
    reports, units = [], np.eye(len(TERMS))[[TERMS.index(term) for term in _TERMS], None]
    for period, start in enumerate(view.time.starts):
        decks = evidence.leading(slice(period, period + 2))
        decks = decks[(columns[decks] >= 0) & view.played[period : period + 2, decks].any(axis=0)]
        report = replace(evidence.report(period, decks, smoothed=True), win_rate_errors=None)
        known = view.played[:period, decks].any(axis=0)
        last = evidence.report(max(period - 1, 0), decks, smoothed=True).win_rates
        before = replace(report, win_rates=np.where(np.outer(known, known), last, report.win_rates))
        pull, without_news = (
            Pull(columns[decks], np.exp(log_pull(each, apart_from_field)), 100 * (each.win_rates - 0.5))
            for each in (report, before)
        )
        now, then = (
            np.array([Pulls(each[None], tracker.behaviour, unit).at(each.shares[None])[0] for unit in units])
            for each in (report, before)
        )
        news = (now - then) @ report.shares
        reports.append(_Report(max(start + lags[period], tracker.moments[0]), pull, without_news, news))
    # Players answer a change of cards through the matchups, where those are measured.
    shocks = [each.unaimed() if evidence.has_matchups and not each.is_removal else each for each in tracker.shocks]
    return sorted([*shocks, *reports], key=lambda change: change.day)


def _row_days(tracker: Tracker) -> float:
    return float(np.median(tracker.play.ends - tracker.play.starts))


def _constants(reconsidered: float) -> Constants:
    """The simulator's, for rows in each of which a player reconsiders so many times.

    A filter takes a jump as it reads a row. By then, the part of it that does not last has begun to pass.
    """
    left = CONSTANTS.jump_lasts + (1 - CONSTANTS.jump_lasts) * float(exprel(-2 * reconsidered))
    return CONSTANTS._replace(jump=CONSTANTS.jump * left, jump_lasts=CONSTANTS.jump_lasts / left)


def _log_likelihood(
    tracker: Tracker, changes: list[Shock | _Report], values: Sequence[Mapping[str, float]], answering: float
) -> Floats:
    """`[block, filter]`, with a filter for each of the `values`. A block is the rows between two reports.

    A filter's own weights of `_TERMS` act on news. All else is the tracker's rule, at the `field_strength` `answering`.
    """
    rule = tracker.behaviour.model_copy(update={"field_strength": answering})
    count, moments = len(values), tracker.moments
    parameters, extra_weights = [], []
    for each in values:
        varied = rule.model_copy(update={key: value for key, value in each.items() if key in Turnover.model_fields})
        parameters.append(parameters_of(varied, *(each[key] for key in NOISE)))
        weights = ((term.weight, getattr(rule, term.key), term.key) for term in _TERMS)
        extra_weights.append([weight(each.get(key, held)) - weight(held) for weight, held, key in weights])
    state = np.zeros((count, len(tracker.decks), FIELDS))
    constants = _constants(parameters[0][RATE] * _row_days(tracker) / 7)
    belief = Belief(tracker.decks, moments[0], state, np.array(parameters), np.zeros(count), np.zeros(count), constants)
    row, totals = 0, [belief.log_likelihood.copy()]
    for change in [*changes, None]:
        rows = slice(row, row := int(np.searchsorted(moments, change.day if change else np.inf, side="right")))
        belief.observe(moments[rows], tracker.counts[rows], tracker.play.top_cuts[rows])
        if isinstance(change, Shock):
            belief.shake(change)
            continue
        totals.append(belief.log_likelihood.copy())
        if change:
            belief.advance(change.day)
            belief.read_report(change.without_news, np.full(len(change.pull.decks), np.inf))  # appeal makes up for this
            belief.pull = change.pull
            belief.state[:, change.pull.decks, APPEAL] += extra_weights @ change.news
    return np.diff(totals, axis=0)
