"""Estimate `newcomer_appeal`: the appeal at which a launch's new decks settle, against the incumbents' median."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import replace

import numpy as np

from deckflux.core.arrays import Floats, Ints
from deckflux.sim.choice.behaviour import Behaviour
from deckflux.sim.world.appeal import NEWCOMER_SPREAD, NOVELTY_FADE
from deckflux.studies.fit.eras import NOMINAL_SAMPLE, read_step
from deckflux.studies.fit.estimate import KeyEstimate
from deckflux.studies.fit.evidence import FitEvidence
from deckflux.studies.fit.share_filter import implied_appeal

# A new deck is read between these ages, in weeks: once its novelty has halved, and before drift has made it another.
YOUNGEST, _OLDEST = 2, 12
# The simulator's spread of newcomers' appeal counts as this many decks, so that a few alike do not look sharp.
_PRIOR_DECKS = 3


def fit_newcomers(
    evidence: FitEvidence, behaviour: Behaviour, doubts: Mapping[str, float], games: int
) -> KeyEstimate | None:
    """The geometric mean over the decks first seen at an expansion or a rotation; None if none can be followed.

    Appeal is what win rates leave unexplained, so the standard errors `doubts` of `behaviour`'s keys add to its own.
    """
    if (found := _given(evidence, behaviour, games)) is None:
        return None
    others = (behaviour.model_copy(update={key: getattr(behaviour, key) + error}) for key, error in doubts.items())
    shifts = [moved.weight - found.weight for other in others if (moved := _given(evidence, other, games))]
    return replace(found, error=math.hypot(found.error, *shifts))


def _given(evidence: FitEvidence, behaviour: Behaviour, games: int) -> KeyEstimate | None:
    first_seen = evidence.view.played.argmax(axis=0)
    launches = [int(period) for period in np.unique(first_seen) if period > 0 and evidence.launched[period]]
    by_launch = [gaps for period in launches if len(gaps := _settled(evidence, period, first_seen, behaviour, games))]
    if not by_launch:
        return None
    gaps = np.concatenate(by_launch)
    misses = gaps - gaps.mean()
    variance = (misses @ misses + _PRIOR_DECKS * NEWCOMER_SPREAD**2) / (len(gaps) - 1 + _PRIOR_DECKS)
    # A launch's decks share its incumbents, and may share its luck.
    clustered = sum((own - gaps.mean()).sum() ** 2 for own in by_launch) / len(gaps)
    error = np.sqrt(max(variance, clustered) / len(gaps))
    return KeyEstimate.of("newcomer_appeal", "shares", gaps.mean(), error, relative=True)


def _settled(evidence: FitEvidence, launch: int, first_seen: Ints, behaviour: Behaviour, games: int) -> Floats:
    """`[newcomer]`: lasting log-appeal over the median, by least squares on the path that `Appeal` gives a new deck."""
    decks = np.flatnonzero(first_seen <= launch + 1)
    new, incumbent = first_seen[decks] == launch, evidence.view.played[launch - 1, decks]
    starters = evidence.view.played[0].sum()  # as there, the median is over no more decks than were first observed
    shown, gaps = [], []
    for period, weeks in _ages(evidence, launch):
        if not (remaining := incumbent & evidence.view.played[period:, decks].any(axis=0)).any():
            break
        before, after = (evidence.report(each, decks, hindsight=True) for each in (period - 1, period))
        step = read_step(before, after, behaviour, evidence.period_days, games)
        size = np.nan_to_num(evidence.view.sample_sizes[period], nan=NOMINAL_SAMPLE)
        log_appeal = implied_appeal(before.shares, after.shares + 0.5 / max(size, 1), step, behaviour.weights())
        gaps.append(log_appeal[new] - np.median(np.sort(log_appeal[remaining])[-starters:]))
        shown.append((1 - behaviour.fade) ** weeks - NOVELTY_FADE**weeks)
    path = np.array(shown)
    return np.asarray(path @ np.array(gaps) / (path @ path)) if path.max(initial=0) > 0.1 else np.empty(0)


def _ages(evidence: FitEvidence, launch: int) -> Iterator[tuple[int, float]]:
    """The periods in which a launch's decks are read, with their age in weeks. The next launch ends them."""
    for period in range(launch + 1, len(evidence.view.periods)):
        weeks = (period - launch) * evidence.period_days / 7
        if weeks > _OLDEST or (evidence.launched[period] and not evidence.launched[period - 1]):
            return
        if weeks >= YOUNGEST:
            yield period, weeks
