"""Cut a series into runs of periods with the same decks, and read what the choice rule sees in each step."""

from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from deckflux.core.arrays import Bools, Floats
from deckflux.sim.choice.behaviour import Behaviour
from deckflux.sim.choice.days import NEWS_DAYS
from deckflux.sim.choice.rule import features, usual_leaving
from deckflux.sim.choice.terms import TERMS, MetaReport
from deckflux.sim.world.appeal import NOVELTY_FADE
from deckflux.studies.fit.evidence import FitEvidence

# Assumed where shares come without counts. The noise is fitted as a multiple of this sample's.
NOMINAL_SAMPLE = 5000.0
_MOST_NEWCOMERS = 0.2
_LIVE = np.array([term.live for term in TERMS])


@dataclass(frozen=True, eq=False)
class Step:
    """The choices between two periods, with their days averaged into one.

    `sim.choice.days` lets live terms follow the field day by day. Here everyone chooses once, on the field as the mean
    chooser last saw it: the fraction `seen` of the way from this period's shares to the next one's.
    """

    leaving: Floats  # [deck]
    features: Floats  # [to, from, term], at the first period's shares
    live_slopes: Floats  # [to, deck, term]: how each live feature moves with each share
    seen: float


@dataclass(frozen=True, eq=False)
class Era:
    """Its arrays are by period first, and it has one step fewer than periods."""

    shares: Floats
    sample_sizes: Floats
    patched: Bools
    steps: list[Step]  # with the matchups known in hindsight
    misreadings: Floats  # [step, to, from, term]: how the features differ under the matchups as they looked then
    settling: Floats  # [step, deck]: the part of its novelty that a new deck loses
    weeks: float  # in a period


def read_eras(evidence: FitEvidence, behaviour: Behaviour, games: int) -> list[Era]:
    """An era ends at a reshuffle, or when decks that were unknown at its start have taken too much of play."""
    starts = [0]
    for period in range(1, len(evidence.view.periods)):
        newcomers = evidence.view.shares[period, ~_known(evidence, starts[-1])].sum()
        if evidence.reshuffled[period] or newcomers > _MOST_NEWCOMERS:
            starts.append(period)
    # The first step of an era only reveals appeal, so it takes two steps to learn anything.
    spans = [slice(start, end) for start, end in pairwise([*starts, len(evidence.view.periods)]) if end - start > 2]
    eras = (_read_era(evidence, span, behaviour, games) for span in spans)
    return [era for era in eras if era.shares.shape[1] > 1]


def read_step(before: MetaReport, after: MetaReport, behaviour: Behaviour, days: float, games: int) -> Step:
    """Players reconsider at a steady rate, and each one's last choice stands."""
    leaving = usual_leaving(before, behaviour, days, games)
    staying = float(np.clip(1 - before.shares @ leaving, 1e-3, 1 - 1e-3))
    seen = (1 - staying + staying * np.log(staying)) / (1 - staying) ** 2
    after_news = (1 - staying ** max(1 - NEWS_DAYS / days, 0)) / (1 - staying)
    live = replace(before, win_rates=before.win_rates + after_news * (after.win_rates - before.win_rates))
    read, slopes = features(before, behaviour), np.zeros((len(leaving), len(leaving), len(TERMS)))
    for at in np.flatnonzero(_LIVE):
        read[..., at] = own = TERMS[at].feature(live, behaviour)
        nudged = (replace(live, shares=shares) for shares in live.shares + 1e-6 * (np.eye(len(leaving)) - live.shares))
        slopes[..., at] = (np.hstack([TERMS[at].feature(each, behaviour) for each in nudged]) - own) / 1e-6
    return Step(leaving, read, slopes, float(seen))


def _known(evidence: FitEvidence, period: int) -> Bools:
    return np.asarray(evidence.view.played[: period + 1].any(axis=0))


def _read_era(evidence: FitEvidence, span: slice, behaviour: Behaviour, games: int) -> Era:
    decks = evidence.leading(span)
    decks = decks[evidence.view.played[span, decks].any(axis=0) & _known(evidence, span.start)[decks]]
    periods = range(span.start, span.stop)
    reports, at_the_time = ([evidence.report(period, decks, later) for period in periods] for later in (True, False))
    steps, steps_at_the_time = (
        [read_step(*pair, behaviour, evidence.period_days, games) for pair in pairwise(each)]
        for each in (reports, at_the_time)
    )
    counted = evidence.view.counts[span, decks].sum(axis=1)
    first_seen, weeks = evidence.view.played[:, decks].argmax(axis=0), evidence.period_days / 7
    novelty = (first_seen > 0) * NOVELTY_FADE ** (weeks * (np.array(periods)[:, None] - first_seen))
    return Era(
        shares=np.array([report.shares for report in reports]),
        sample_sizes=np.maximum(np.nan_to_num(counted, nan=NOMINAL_SAMPLE), 1.0),
        patched=evidence.patched[span],
        steps=steps,
        misreadings=np.array(
            [then.features - step.features for step, then in zip(steps, steps_at_the_time, strict=True)]
        ),
        settling=-np.diff(novelty, axis=0),
        weeks=weeks,
    )
