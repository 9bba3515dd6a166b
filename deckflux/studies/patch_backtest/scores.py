"""Score predictions, with whatever is learned taken from the other patches alone."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from deckflux.analysis.comparison import total_variation
from deckflux.core.arrays import Bools, Floats
from deckflux.core.intervals import HIGH, LOW, ratio_interval
from deckflux.studies.patch_backtest.cases import Case
from deckflux.studies.patch_backtest.drift import SMALLEST_SCORED
from deckflux.studies.patch_backtest.ideas import ENOUGH_COVERAGE, LADDER


def error_of(predicted: Floats, observed: Floats) -> Floats:
    """The mean over targets of the share of players put on the wrong deck, decks that are new included."""
    return np.asarray((total_variation(predicted, observed) + (1 - observed.sum(axis=-1)) / 2).mean(axis=-1))


def training_cases(cases: Sequence[Case]) -> Bools:
    """`[case, other]`: whether the case may learn from the other."""
    return np.array([[case.may_learn_from(other) for other in cases] for case in cases])


def best_for_others(errors: Floats, training: Bools) -> list[int]:
    """For each row of `training`, the first candidate of `errors[case, candidate]` that does best on them."""
    return [int(np.round(errors[row].sum(axis=0), 9).argmin()) for row in training]


def with_hindsight(case: Case) -> Floats:
    """Pro rata, told each hit deck's share: how much is to be gained by getting the hit decks right."""
    hit, start = case.question.hit, case.question.setup.start.shares
    told = case.observed.mean(axis=0) * hit
    return np.asarray(told + ~hit * start * (1 - told.sum()) / max(start[~hit].sum(), 1e-12))


@dataclass(frozen=True, eq=False)
class Intervals:
    """One case's 80% intervals of shares, `[width, low or high, target, deck]`."""

    case: Case
    with_drift: Floats
    what_if: Floats

    @classmethod
    def of(cls, case: Case, central: Floats, changes: Floats, volatility: float) -> "Intervals":
        """From `changes[draw, width, target, deck]`. `volatility` stands in where the series has shown none."""
        shares, legal = np.moveaxis(case.question.setup.start.shares + changes, 1, 0), ~case.question.removed
        low, high = np.quantile(shares, [LOW, HIGH], axis=1).clip(0, 1)
        what_if = np.stack([np.minimum(low, central), np.maximum(high, central)], axis=1)  # as `run` widens it
        return cls(case, legal * np.array([case.drift.interval(own, volatility) for own in shares]), legal * what_if)

    @property
    def scored(self) -> Bools:
        """That a banned deck vanishes is no test of an interval."""
        return (self.case.question.setup.start.shares >= SMALLEST_SCORED) & ~self.case.question.removed

    def covered(self, ends: Floats) -> Floats:
        """`[width, deck]`: the fraction of targets inside `ends`, as shares of the decks that the what-if knows."""
        observed = self.case.observed / np.maximum(self.case.observed.sum(axis=1, keepdims=True), 1e-12)
        inside = (ends[:, 0] - 1e-9 <= observed) & (observed <= ends[:, 1] + 1e-9)
        return np.asarray(inside.mean(axis=1))


def narrowest_for(training: Sequence[Intervals]) -> int:
    """The narrowest rung that covers enough of their hit decks; without such decks, the ranges as they ship."""
    covered = [each.covered(each.with_drift)[: len(LADDER), each.scored & each.case.question.hit] for each in training]
    if not sum(each.size for each in covered):
        return len(LADDER)
    enough = np.hstack(covered).mean(axis=1) >= ENOUGH_COVERAGE
    return int(enough.argmax()) if enough.any() else len(LADDER) - 1


def coverage_of(intervals: Sequence[Intervals], widths: Sequence[int]) -> dict[str, float]:
    """Coverage when each case has its own width: with drift, and of the what-if's interval alone."""
    rows = pd.concat(
        pd.DataFrame(
            {
                "hit": each.case.question.hit,
                "coverage80": each.covered(each.with_drift)[width],
                "without_drift": each.covered(each.what_if)[width],
            }
        )[each.scored]
        for each, width in zip(intervals, widths, strict=True)
    )
    hit, others = rows[rows["hit"]], rows[~rows["hit"]]
    return {
        "coverage80": rows["coverage80"].mean(),
        "hit_coverage80": hit["coverage80"].mean(),
        "other_coverage80": others["coverage80"].mean(),
        "hit_without_drift": hit["without_drift"].mean(),
        "other_without_drift": others["without_drift"].mean(),
    }


def ratio_of(errors: Floats, reference: Floats) -> dict[str, float]:
    """The ratio of mean errors, with an 80% interval from resampling whole patches."""
    low, high = ratio_interval(errors, reference) if reference.all() else (np.nan, np.nan)
    return {
        "ratio": errors.sum() / reference.sum() if reference.any() else np.nan,
        "ratio_low": low,
        "ratio_high": high,
    }
