"""Score predictions, with whatever is learned taken from the other patches alone."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from deckflux.analysis.comparison import total_variation
from deckflux.core.arrays import Bools, Floats
from deckflux.core.intervals import HIGH, LOW
from deckflux.studies.patch_backtest.cases import LIST_BANS, Case
from deckflux.studies.patch_backtest.constants import FEWEST_TO_LEARN, LADDER
from deckflux.studies.patch_backtest.drift import SMALLEST_SCORED


def error_of(predicted: Floats, observed: Floats) -> Floats:
    """The mean over targets of the share of players put on the wrong deck, decks that are new included."""
    new_decks = np.abs(predicted.sum(axis=-1) - observed.sum(axis=-1)) / 2
    return np.asarray((total_variation(predicted, observed) + new_decks).mean(axis=-1))


def in_headline(cases: Sequence[Case]) -> Bools:
    """Rotations are a test of transfer from bans, and are reported apart unless there is nothing else."""
    patches = np.array([not case.is_rotation for case in cases])
    return patches if patches.any() else ~patches


def training_weights(cases: Sequence[Case]) -> Floats:
    """`[case, other]`: what the other counts for in what the case learns. A last row learns from them all.

    A patch counts once, in however many series it is.
    """
    allowed = np.array([*([case.may_learn_from(other) for other in cases] for case in cases), in_headline(cases)])
    same = np.array([[case.is_same_patch(other) for other in cases] for case in cases], float)
    return np.asarray(allowed / np.maximum(allowed @ same, 1))


def enough_to_learn(weights: Floats) -> Floats:
    """`training_weights`, with 0 in the rows that have too few patches for the model's constants."""
    return np.asarray(weights * (weights.sum(axis=1, keepdims=True).round(9) >= FEWEST_TO_LEARN))


def best_for_others(errors: Floats, weights: Floats) -> list[int]:
    """For each row of `weights`, the first candidate of `errors[case, candidate]` that does best on its cases."""
    return list(np.round(weights @ errors, 9).argmin(axis=1).tolist())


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
        """From `central[width, target, deck]` and `changes[draw, ...]`. `volatility` is for a series without one."""
        shares, legal = np.moveaxis(case.question.setup.start.shares + changes, 1, 0), ~case.question.removed
        low, high = np.quantile(shares, [LOW, HIGH], axis=1).clip(0, 1)
        what_if = np.stack([np.minimum(low, central), np.maximum(high, central)], axis=1)  # as `run` widens it
        return cls(case, legal * np.array([case.drift.interval(own, volatility) for own in shares]), legal * what_if)

    @property
    def scored(self) -> Bools:
        """That a banned deck vanishes is no test of an interval."""
        return (self.case.question.setup.start.shares >= SMALLEST_SCORED) & ~self.case.question.removed

    def covered(self, ends: Floats) -> Floats:
        """`[width, deck]`: the fraction of targets inside `ends`."""
        return np.asarray((self._misses(ends) <= 1e-9).mean(axis=1))

    def interval_scores(self, ends: Floats) -> Floats:
        """`[width, deck]`: the interval's width plus 10 times any miss (Gneiting and Raftery), over the targets."""
        return np.asarray((ends[:, 1] - ends[:, 0] + self._misses(ends) / LOW).mean(axis=1))

    def _misses(self, ends: Floats) -> Floats:
        """`[width, target, deck]`."""
        observed = self.case.as_predicted
        return np.asarray(np.maximum(ends[:, 0] - observed, observed - ends[:, 1]).clip(0))


def held_out_widths(intervals: Sequence[Intervals]) -> list[int]:
    """For each row of `training_weights`, the rung with the best interval score on its cases' hit decks.

    For a ban that is scored from lists, it is the rung that holds nearest to 80% of them.
    Without enough cases, or such decks, it is the width after the ladder: the ranges as they ship.
    """
    scores = [
        each.interval_scores(each.with_drift)[: len(LADDER), each.scored & each.case.question.hit] for each in intervals
    ]
    weights = enough_to_learn(training_weights([each.case for each in intervals]))
    best = np.array(best_for_others(np.array([own.sum(axis=1) for own in scores]), weights))
    # After a ban the score is lowest for intervals that miss one deck in three, so there the coverage decides.
    inside = [each.covered(each.with_drift)[: len(LADDER), each.scored & each.case.question.hit] for each in intervals]
    misses = np.abs((weights > 0) @ np.array([(own - (HIGH - LOW)).sum(axis=1) for own in inside]))
    from_lists = [each.case.family == LIST_BANS for each in intervals]
    best = np.where([*from_lists, all(from_lists)], misses.round(9).argmin(axis=1), best)
    return list(np.where(weights @ [own.size for own in scores] > 0, best, len(LADDER)).tolist())


def coverage_of(intervals: Sequence[Intervals], widths: Sequence[int]) -> dict[str, float]:
    """Coverage when each case has its own width: with drift, and of the what-if's interval alone."""
    rows = pd.concat(
        pd.DataFrame(
            {
                "hit": each.case.question.hit,
                "coverage80": each.covered(each.with_drift)[width],
                "without_drift": each.covered(each.what_if)[width],
                "interval_score": each.interval_scores(each.with_drift)[width],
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
        "hit_interval_score": hit["interval_score"].mean(),
        "other_interval_score": others["interval_score"].mean(),
    }
