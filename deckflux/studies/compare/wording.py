"""The answer to "does this model of the players produce a meta like the real one?", in plain words."""

from collections.abc import Sequence
from typing import Literal

import numpy as np

from deckflux.core.intervals import HIGH, LOW
from deckflux.core.words import listed
from deckflux.reports.statistics import STATISTICS
from deckflux.studies.compare.held_out import Ensemble

Verdict = Literal["yes", "inconclusive", "partly", "no"]
_MOST_FAULTS, _MOSTLY = 3, 0.6
# In bits. Across a wider band of mean entropy the effective number of decks doubles, and most metas would fit.
_WIDEST_BAND = 1.0


def verdict(ensemble: Ensemble) -> Verdict:
    """A faulted model is "partly" right if most checks are inside. One that is vague, or often off, does not pass."""
    mostly_inside = ensemble.checks["inside"].mean() >= _MOSTLY
    if ensemble.misses.is_faulted:
        return "partly" if mostly_inside else "no"
    return "yes" if mostly_inside and not _is_vague(ensemble) else "inconclusive"


def faults(ensemble: Ensemble) -> list[str]:
    """The worst statistic of each topic that has one outside its band, worst first.

    If few are outside, but some are far off, only those count: the others are what chance gives. A difference too
    small to notice counts only if there is no other.
    """
    misses, checks, keys = ensemble.misses, ensemble.checks, ensemble.held_out.judged
    blamed = ~checks["inside"].to_numpy() & (misses.far | misses.too_many | (not misses.is_faulted))
    noticeable = blamed & ((checks["median"] - checks["observed"]).abs() > [STATISTICS[key].unit / 2 for key in keys])
    by_topic: dict[str, str] = {}
    for row in np.argsort(-np.abs(misses.errors), kind="stable"):
        if (noticeable if noticeable.any() else blamed)[row]:
            by_topic.setdefault(STATISTICS[keys[row]].topic, keys[row])
    return list(by_topic.values())


def _fault(ensemble: Ensemble, key: str) -> tuple[str, str]:
    """What the synthetic metas do wrong, and the figures that show it."""
    statistic, check = STATISTICS[key], ensemble.checks.set_index("statistic").T[key]
    wrong = statistic.too_high if check["median"] > check["observed"] else statistic.too_low
    return wrong, statistic.against(check["median"], check["observed"], "the real ")


def answer(ranked: Sequence[Ensemble]) -> str:
    """How many checks the best model passes, and its worst fault."""
    best, found = ranked[0], verdict(ranked[0])
    inside = best.checks["inside"]
    count = f"all {len(inside)}" if inside.all() else f"{inside.sum()} of {len(inside)}"
    opening = f"The synthetic metas match the real one in {count} checks."
    if len(ranked) > 1:
        opening = f"“{best.name}” comes closest, and its metas match the real one in {count} checks."
    if found == "yes":
        return opening if inside.all() else f"{opening} The differences are small enough to be chance."
    if found == "inconclusive":
        reason = "vary too much to judge" if _is_vague(best) else "may be wrong, but no fault is beyond chance"
        return f"{opening} They {reason}."
    return " ".join([opening, *(f"They {_fault(best, key)[0]}." for key in faults(best)[:1])])


def details(ranked: Sequence[Ensemble]) -> list[str]:
    """The best model's lead, what a right model would score, and the figures behind its faults."""
    best, *others = ranked
    lines = []
    if worse := [f"“{each.name}”" for each in others if each.is_clearly_worse_than(best)]:
        lines.append(f"It is clearly ahead of {listed(worse)}.")
    if close := [f"“{each.name}”" for each in others if f"“{each.name}”" not in worse]:
        lines.append(f"This data cannot tell it from {listed(close, word='or')}.")
    lines.append(
        "A check matches if the real value lies among the middle 80% of the synthetic metas, so even a right model"
        f" would match only about {(HIGH - LOW) * len(best.checks):.0f}."
    )
    wrong = [_fault(best, key) for key in faults(best)[:_MOST_FAULTS]] if best.misses.is_faulted else []
    return [*lines, *(f"They {what}: {figures}." for what, figures in wrong)]


def _is_vague(ensemble: Ensemble) -> bool:
    """Whether the band of mean entropy is too wide for a pass to mean much."""
    check = ensemble.checks.set_index("statistic").T["entropy_mean"]
    return bool(check["high"] - check["low"] > _WIDEST_BAND)
