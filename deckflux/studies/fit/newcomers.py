"""Estimate `newcomer_appeal`: where the appeal of an expansion's decks settles, once their novelty has worn off."""

import math
from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from deckflux.core.arrays import Floats, Ints
from deckflux.sim.choice.behaviour import Behaviour
from deckflux.sim.choice.rule import log_pull, pick_chances, usual_leaving
from deckflux.sim.choice.terms import MetaReport
from deckflux.sim.world.players import NEWCOMER_SPREAD, NOVELTY_FADE
from deckflux.studies.fit.evidence import FitEvidence, KeyEstimate

# A new deck's appeal is measured between these ages: after its novelty has halved, and before it has drifted far.
YOUNGEST_WEEKS, _OLDEST_WEEKS = 2, 12
# The simulator's spread of newcomers' appeal is a prior worth this many decks, lest a few similar ones look precise.
_PRIOR_DECKS = 3
# An unseen deck has half a count or, where shares come without counts, this share.
_UNSEEN_SHARE = 1e-4


def fit_newcomers(evidence: FitEvidence, behaviour: Behaviour, key_errors: Mapping[str, float]) -> KeyEstimate | None:
    """The geometric mean appeal of the decks first seen at a launch, over the incumbents' median. None without any.

    Appeal is what win rates leave unexplained, so the standard errors `key_errors` of `behaviour` add to its error.
    """
    if (found := _mean_appeal(evidence, behaviour)) is None:
        return None
    others = (behaviour.model_copy(update={key: getattr(behaviour, key) + error}) for key, error in key_errors.items())
    shifts = [moved.weight - found.weight for other in others if (moved := _mean_appeal(evidence, other))]
    return replace(found, error=math.hypot(found.error, *shifts))


def _mean_appeal(evidence: FitEvidence, behaviour: Behaviour) -> KeyEstimate | None:
    first_seen = evidence.view.played.argmax(axis=0)
    launches = [int(period) for period in np.unique(first_seen) if period > 0 and evidence.launched[period]]
    by_launch = [gaps for period in launches if len(gaps := _lasting_appeal(evidence, period, first_seen, behaviour))]
    if not by_launch:
        return None
    gaps = np.concatenate(by_launch)
    residuals = gaps - gaps.mean()
    variance = (residuals @ residuals + _PRIOR_DECKS * NEWCOMER_SPREAD**2) / (len(gaps) - 1 + _PRIOR_DECKS)
    # A launch's decks are measured against the same incumbents, so their errors are clustered.
    clustered = sum((launch - gaps.mean()).sum() ** 2 for launch in by_launch) / len(gaps)
    error = np.sqrt(max(variance, clustered) / len(gaps))
    return KeyEstimate.of("newcomer_appeal", "shares", gaps.mean(), error, relative=True)


def _lasting_appeal(evidence: FitEvidence, launch: int, first_seen: Ints, behaviour: Behaviour) -> Floats:
    """`[newcomer]`: lasting log-appeal over the median, by least squares on the path that `Appeal` gives a new deck."""
    view, decks = evidence.view, np.flatnonzero(first_seen <= launch + 1)
    new, incumbent = first_seen[decks] == launch, view.played[launch - 1, decks]
    starters = view.played[0].sum()  # as in `Appeal`, the median is over no more decks than were first observed
    settled, gaps = [], []
    for period in view.rows[launch + 1 :]:
        weeks = (period - launch) * evidence.period_days / 7
        remaining = incumbent & view.played[period:, decks].any(axis=0)
        next_launch = evidence.launched[period] and not evidence.launched[period - 1]
        if weeks > _OLDEST_WEEKS or next_launch or not remaining.any():
            break
        if weeks < YOUNGEST_WEEKS:
            continue
        before, after = (evidence.report(each, decks, smoothed=True) for each in (period - 1, period))
        unseen = np.nan_to_num(0.5 / np.maximum(view.sample_sizes[period], 1), nan=_UNSEEN_SHARE)
        log_appeal = _implied_appeal(before, after.shares + unseen, behaviour, evidence.period_days)
        gaps.append(log_appeal[new] - np.median(np.sort(log_appeal[remaining])[-starters:]))
        settled.append(1 - NOVELTY_FADE**weeks)
    path = np.array(settled)
    return np.asarray(path @ np.array(gaps) / (path @ path)) if len(path) else np.empty(0)


def _implied_appeal(before: MetaReport, after: Floats, behaviour: Behaviour, days: float) -> Floats:
    """`[deck]`: the log appeal under which one choice, on the field midway, leads from `before` to `after`."""
    leaving = usual_leaving(before, behaviour, days)
    pull = log_pull(replace(before, shares=(before.shares + after) / 2), behaviour)
    arrivals = np.maximum(after - before.shares * (1 - leaving), 0.3 * after * leaving + 1e-12)
    log_appeal = np.log(arrivals)
    for _ in range(5):  # iterative proportional fitting
        log_appeal += np.log(arrivals / (pick_chances(pull, log_appeal) @ (before.shares * leaving) + 1e-12))
    return np.asarray(log_appeal)
