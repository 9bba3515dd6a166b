"""A period's choices, spread over its days.

Were all players to answer one report at once, they would pile into the same counter and overshoot, the more so the
longer the period. So they reconsider on different days, and the live terms see the field as earlier choices have left
it. A player who reconsiders twice keeps the later choice. With no live term this is one choice on the last report.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from deckflux.core.arrays import Floats
from deckflux.sim.choice.behaviour import Behaviour
from deckflux.sim.choice.rule import Pulls
from deckflux.sim.choice.terms import MetaReport
from deckflux.sim.compiled import compiled

# A report is never older than this when players choose.
NEWS_DAYS = 7
# The most who choose on one view of the field. It keeps three decks in a cycle of 80% matchups at rest.
_LARGEST_STEP = 0.1
_FEWEST_STEPS, _MOST_STEPS = 7, 60


@dataclass(frozen=True, eq=False)
class Choosers:
    """One segment's players who reconsider in a period."""

    behaviour: Behaviour
    log_appeal: Floats  # [deck]; -inf for one that is not legal
    leaving: Floats  # [deck]: as a fraction of all players


def period_picks(
    report: MetaReport, groups: Sequence[Choosers], period_days: float, current_win_rates: Floats | None = None
) -> list[Floats]:
    """`[group][to, from]`: where those who reconsider in a period end it.

    From the second week of a long period, live terms see the `current_win_rates` in place of the report's.
    """
    pulls = [Pulls(report[None], each.behaviour, each.behaviour.weights()[None]) for each in groups]
    log_appeal, leaving = (
        np.array([[each.log_appeal for each in groups]]),
        np.array([[each.leaving for each in groups]]),
    )
    current = None if current_win_rates is None else current_win_rates[None]
    return list(stacked_picks(pulls, report.shares[None], log_appeal, leaving, period_days, current)[0])


def stacked_picks(
    groups: Sequence[Pulls],
    shares: Floats,
    log_appeal: Floats,
    leaving: Floats,
    period_days: float,
    current_win_rates: Floats | None,
) -> Floats:
    """`[world, group, to, from]`: `period_picks` in each world of a stack.

    `shares` is `[world, deck]`, and `log_appeal` and `leaving` are `[world, group, deck]`.
    """
    picks = _by_group([each.at(shares) for each in groups])
    slopes = later_slopes = _by_group([each.live_slopes for each in groups])
    news: Floats = np.zeros(leaving.shape)
    if current_win_rates is not None and period_days > NEWS_DAYS:
        told = [Pulls(replace(each.reports, win_rates=current_win_rates), each.shapes, each.weights) for each in groups]
        later_slopes = _by_group([each.live_slopes for each in told])
        news = _by_group([now.live(shares) - then.live(shares) for now, then in zip(told, groups, strict=True)])
    log_appeal, leaving = np.ascontiguousarray(log_appeal), np.ascontiguousarray(leaving)
    _add_appeal(picks, log_appeal)
    np.exp(picks, out=picks)  # several times quicker than inside a kernel
    _choose_by_day(picks, leaving, slopes, later_slopes, news, NEWS_DAYS / period_days)
    return picks


def _by_group(parts: Sequence[Floats]) -> Floats:
    return np.ascontiguousarray(parts[0][:, None] if len(parts) == 1 else np.stack(parts, axis=1))


@compiled
def _add_appeal(pulls: Floats, log_appeal: Floats) -> None:
    """Add it to `pulls[world, group, to, from]`, and lower each column until its largest is 0."""
    worlds, groups, decks = log_appeal.shape
    largest = np.empty(decks)
    for world in range(worlds):
        for group in range(groups):
            largest[:] = -np.inf
            for to in range(decks):
                appeal = log_appeal[world, group, to]
                for held in range(decks):
                    pull = pulls[world, group, to, held] + appeal
                    largest[held] = pull if pull > largest[held] else largest[held]
            for to in range(decks):
                appeal = log_appeal[world, group, to]
                for held in range(decks):
                    pulls[world, group, to, held] += appeal - largest[held]


@compiled
def _choose_by_day(
    picks: Floats, leaving: Floats, slopes: Floats, later_slopes: Floats, news: Floats, news_from: float
) -> None:
    """Turn `picks[world, group, to, from]` from weights into the mean of each step's picks, by how much of it lasts.

    In a step, live terms tilt each deck's row by `slopes @ moved`, where `moved` is the change in shares so far. After
    the part `news_from` of the period, it is `news + later_slopes @ moved`. A step's picks are
    `tilts[to] · weights[to, from] · scales[from]`, so only the two vectors are kept of it.
    """
    worlds, groups, decks = leaving.shape
    tilts, scales = np.empty((groups, _MOST_STEPS + 1, decks)), np.empty((groups, _MOST_STEPS + 1, decks))
    moved, arrived, row, mixed = np.empty(decks), np.empty(decks), np.empty(decks), np.empty((decks, decks))
    for world in range(worlds):
        moving = min(max(leaving[world].sum(), 1e-300), 1.0)
        staying = max(1 - moving, (1 - _LARGEST_STEP) ** _MOST_STEPS)
        steps = max(_FEWEST_STEPS, math.ceil(math.log(staying) / math.log(1 - _LARGEST_STEP)))
        rate, lasting = 1 - staying ** (1 / steps), 0.0
        moved[:] = 0.0
        for step in range(steps):
            has_news, lasting = step >= steps * news_from - 1e-9, lasting * (1 - rate) + 1
            arrived[:] = 0.0
            for group in range(groups):
                weights, tilt, scale = picks[world, group], tilts[group, step], scales[group, step]
                np.dot((later_slopes if has_news else slopes)[world, group], moved, tilt)
                for to in range(decks):
                    tilt[to] = math.exp(tilt[to] + has_news * news[world, group, to])
                np.dot(tilt, weights, scale)
                for held in range(decks):
                    scale[held] = 1 / scale[held]
                    row[held] = scale[held] * leaving[world, group, held]
                np.dot(weights, row, mixed[0])
                for deck in range(decks):
                    arrived[deck] += tilt[deck] * mixed[0, deck] - leaving[world, group, deck]
            for deck in range(decks):  # `rate` of the way to where all of this step's picks would lead
                moved[deck] += rate * (arrived[deck] / moving - moved[deck])

        for group in range(groups):
            lasts = 1 / lasting
            for step in range(steps - 1, -1, -1):
                for to in range(decks):
                    tilts[group, step, to] *= lasts
                lasts *= 1 - rate
            np.dot(tilts[group, :steps].T, scales[group, :steps], mixed)
            for to in range(decks):
                for held in range(decks):
                    picks[world, group, to, held] *= mixed[to, held]
