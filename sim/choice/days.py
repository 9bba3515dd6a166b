"""A period's choices, spread over its days.

Were all players to answer one report at once, they would pile into the same counter and overshoot, the more so the
longer the period. So they reconsider on different days, and the live terms see the field as earlier choices have left
it. A player who reconsiders twice keeps the later choice. With no live term this is one choice on the last report.
"""

import itertools
import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from deckflux.core.arrays import Floats, Ints
from deckflux.sim.choice.behaviour import Behaviour
from deckflux.sim.choice.rule import log_pulls, pick_chances
from deckflux.sim.choice.terms import TERMS, MetaReport, Responses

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


class StackedChoosers(NamedTuple):
    """The same segment in each world of a stack."""

    shapes: Responses
    weights: Floats  # [world, term]
    log_appeal: Floats  # [world, deck]
    leaving: Floats  # [world, deck]

    def of(self, worlds: Ints) -> "StackedChoosers":
        return StackedChoosers(self.shapes, self.weights[worlds], self.log_appeal[worlds], self.leaving[worlds])


def period_picks(
    report: MetaReport, groups: Sequence[Choosers], period_days: float, current_win_rates: Floats | None = None
) -> list[Floats]:
    """`[group][to, from]`: where those who reconsider in a period end it.

    From the second week of a long period, live terms see the `current_win_rates` in place of the report's.
    """
    stacks = [
        StackedChoosers(each.behaviour, each.behaviour.weights()[None], each.log_appeal[None], each.leaving[None])
        for each in groups
    ]
    current = None if current_win_rates is None else current_win_rates[None]
    return list(stacked_picks(report[None], stacks, period_days, current)[0])


def stacked_picks(
    reports: MetaReport, groups: Sequence[StackedChoosers], period_days: float, current_win_rates: Floats | None
) -> Floats:
    """`[world, group, to, from]`: `period_picks` in each world of a stack."""
    leaving = np.sum([group.leaving for group in groups], axis=0)
    moving = np.clip(leaving.sum(axis=1, keepdims=True), 1e-300, 1.0)
    steps, rates = _steps(moving)
    # With the longest first, the worlds that still step are a slice of the stack.
    order = np.argsort(-steps[:, 0], kind="stable")
    reports, leaving, moving, steps, rates = reports[order], leaving[order], moving[order], steps[order], rates[order]
    choices = [_Choices(reports, group.of(order), rates / moving, int(steps[0, 0])) for group in groups]
    if any(each.live for each in choices):
        current = current_win_rates[order] if current_win_rates is not None and period_days > NEWS_DAYS else None
        news_from, stepping = np.ceil(steps * NEWS_DAYS / period_days), (steps > np.arange(steps[0, 0])).sum(axis=0)
        # Each step takes `rates` of the way to where all its picks would lead: this, plus its arrivals over `moving`.
        seen, without_arrivals = reports, rates * (reports.shares - leaving / moving)
        staying = np.repeat(1 - rates, leaving.shape[1], axis=1)
        for step, count in enumerate(stepping.tolist()):
            if count < len(seen.shares):
                seen, without_arrivals, staying = seen[:count], without_arrivals[:count], staying[:count]
            shares, win_rates = staying * seen.shares + without_arrivals, seen.win_rates
            for each in choices:
                shares += each.arrivals(seen, step)
            if current is not None and (told := news_from[:count] == step + 1).any():
                win_rates = np.where(told[..., None], current[:count], win_rates)
            seen = MetaReport(shares, win_rates, seen.same_class, overlap=seen.overlap)
    picks = np.empty((len(order), len(groups), *reports.win_rates.shape[1:]))
    for number, each in enumerate(choices):
        picks[order, number] = each.lasting(steps, rates)
    return picks


class _Choices:
    """One group's picks at each step: those on the report, each deck's row tilted by the change in its live terms.

    Vectors are kept as columns, `[world, deck, 1]`, which is how features come and how matrices take them.
    """

    def __init__(self, reports: MetaReport, group: StackedChoosers, in_a_step: Floats, most_steps: int) -> None:
        """`in_a_step[world, 1]` is the fraction of those who leave who do so in each step."""
        column = (*reports.shares.shape, 1)
        weighted = zip(TERMS, group.weights.T[..., None, None], strict=True)
        self.live = [(term, weights * np.ones(column)) for term, weights in weighted if term.live and weights.any()]
        self._first = pick_chances(log_pulls(reports, group.shapes, group.weights), group.log_appeal)
        self._shapes, self._leaving = group.shapes, (in_a_step * group.leaving)[..., None]
        self._start = np.zeros(column)
        self._start = self._change_of_pull(reports)
        self._tilts, self._totals = np.empty((2, most_steps, *column))

    def arrivals(self, seen: MetaReport, step: int) -> Floats:
        """`[world, deck]`: where those go who choose on `seen` in this step, in the first worlds."""
        count = len(seen.shares)
        first = self._first[:count]
        tilt = np.exp(self._change_of_pull(seen), out=self._tilts[step, :count])
        total = np.matmul(first.mT, tilt, out=self._totals[step, :count])
        return (tilt * (first @ (self._leaving[:count] / total)))[..., 0]

    def lasting(self, steps: Ints, rates: Floats) -> Floats:
        """`[world, to, from]`: the mean of the steps' picks, each by how much of it no later choice undoes."""
        if not self.live:
            return self._first
        picks, edges = np.empty_like(self._first), np.flatnonzero(np.diff(steps[:, 0], prepend=0, append=0)).tolist()
        for start, end in itertools.pairwise(edges):  # worlds with equally many steps
            kept = (1 - rates[start:end]) ** np.arange(steps[start, 0])[::-1, None, None]
            kept /= kept.sum(axis=0)
            tilts, totals = (each[: len(kept), start:end, :, 0] for each in (self._tilts, self._totals))
            np.matmul(tilts.transpose(1, 2, 0), (kept / totals).swapaxes(0, 1), out=picks[start:end])
        picks *= self._first
        return picks

    def _change_of_pull(self, seen: MetaReport) -> Floats:
        count = len(seen.shares)
        change = -self._start[:count]
        for term, weights in self.live:
            change += weights[:count] * term.features(seen, self._shapes)
        return change


def _steps(moving: Floats) -> tuple[Ints, Floats]:
    """Into how many steps a period is cut, and the fraction who reconsider in each, for `moving` in all."""
    staying = np.maximum(1 - moving, (1 - _LARGEST_STEP) ** _MOST_STEPS)
    steps = np.maximum(_FEWEST_STEPS, np.ceil(np.log(staying) / math.log(1 - _LARGEST_STEP))).astype(int)
    return steps, 1 - staying ** (1 / steps)
