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
from deckflux.sim.choice.rule import log_pull, pick_chances
from deckflux.sim.choice.terms import TERMS, MetaReport

# A report is never older than this when players choose.
_NEWS_DAYS = 7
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
    first = [pick_chances(log_pull(report, group.behaviour), group.log_appeal) for group in groups]
    live = [
        [(term, weight) for term, weight in zip(TERMS, group.behaviour.weights(), strict=True) if term.live and weight]
        for group in groups
    ]
    leaving = np.sum([group.leaving for group in groups], axis=0)
    if not any(live) or not leaving.any():
        return first

    def live_pulls(seen: MetaReport) -> Floats:
        pulls = np.zeros((len(groups), len(leaving)))
        for pull, group, terms in zip(pulls, groups, live, strict=True):
            for term, weight in terms:
                pull += weight * term.feature(seen, group.behaviour)[:, 0]
        return pulls

    moving = min(float(leaving.sum()), 1.0)
    steps, rate = _steps(moving)
    news_from = steps if current_win_rates is None else steps * _NEWS_DAYS / period_days
    start, shares, win_rates = live_pulls(report), report.shares, report.win_rates
    tilts, totals = np.ones((2, len(groups), steps, len(leaving)))
    for step in range(steps):
        if step >= news_from and current_win_rates is not None:
            win_rates = current_win_rates
        change = live_pulls(replace(report, shares=shares, win_rates=win_rates)) - start
        tilts[:, step] = np.exp(np.clip(change, -300, 300))
        arriving = 0.0
        for picks, group, tilt, total in zip(first, groups, tilts[:, step], totals[:, step], strict=True):
            np.matmul(tilt, picks, out=total)
            arriving += tilt * (picks @ (group.leaving / total))
        shares = shares + rate * ((arriving - leaving) / moving - (shares - report.shares))
    kept = (1 - rate) ** np.arange(steps)[::-1, None]  # of each step's choices, by the period's end
    return [
        picks * (tilt.T @ (kept / total)) / kept.sum() for picks, tilt, total in zip(first, tilts, totals, strict=True)
    ]


def _steps(moving: float) -> tuple[int, float]:
    """Into how many steps a period is cut, and the fraction who reconsider in each, for `moving` in all."""
    staying = max(1 - moving, (1 - _LARGEST_STEP) ** _MOST_STEPS)
    steps = max(_FEWEST_STEPS, math.ceil(math.log(staying) / math.log(1 - _LARGEST_STEP)))
    return steps, 1 - staying ** (1 / steps)
