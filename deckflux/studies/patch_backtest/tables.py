"""The patch backtest's tables."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import compress
from typing import Any

import numpy as np
import pandas as pd

from deckflux.core.arrays import Floats
from deckflux.sim.scenario.uncertainty import Uncertainty
from deckflux.studies.patch_backtest.cases import Case
from deckflux.studies.patch_backtest.ideas import DEFAULT, IDEAS, LADDER, LOSSES, OBSERVED, WIDTHS
from deckflux.studies.patch_backtest.predict import pro_rata
from deckflux.studies.patch_backtest.scores import (
    Intervals,
    best_for_others,
    coverage_of,
    error_of,
    narrowest_for,
    ratio_of,
    training_cases,
    with_hindsight,
)

NO_CHANGE, PRO_RATA, HINDSIGHT = "nothing changes", "pro rata", "pro rata, told the hit decks' shares"
HELD_OUT = "chosen on the other patches"


@dataclass(frozen=True, eq=False)
class Method:
    """Each case's prediction under the candidate that the other cases chose, and the one that all of them choose."""

    shares: list[Floats]
    errors: Floats
    learned: Any

    @classmethod
    def of(cls, cases: Sequence[Case], shares: Sequence[Floats], candidates: Sequence[Any] = ("",)) -> "Method":
        """From each case's `shares[candidate, target, deck]`."""
        errors = np.array([error_of(own, case.observed) for case, own in zip(cases, shares, strict=True)])
        *picks, overall = best_for_others(errors, np.vstack([training_cases(cases), np.ones(len(cases), bool)]))
        chosen = [own[pick] for own, pick in zip(shares, picks, strict=True)]
        return cls(chosen, errors[range(len(cases)), picks], candidates[overall])


def methods_of(cases: Sequence[Case], predictions: Sequence[Mapping[str, Floats]]) -> dict[str, Method]:
    shared_out = [np.array([[pro_rata(case.question, loss)] for loss in LOSSES]) for case in cases]
    return {
        NO_CHANGE: Method.of(cases, [case.question.setup.start.shares[None, None] for case in cases]),
        PRO_RATA: Method.of(cases, shared_out, [f"loss {loss:g}" for loss in LOSSES]),
        **{idea: Method.of(cases, [own[idea] for own in predictions], IDEAS[idea]) for idea in IDEAS},
        HINDSIGHT: Method.of(cases, [with_hindsight(case)[None, None] for case in cases]),
    }


def methods_table(methods: Mapping[str, Method]) -> pd.DataFrame:
    rows = [
        {"method": name, "error": method.errors.mean(), **ratio_of(method.errors, methods[PRO_RATA].errors)}
        | {"learned": "" if name == DEFAULT else str(method.learned)}
        for name, method in methods.items()
    ]
    return pd.DataFrame(rows)


def held_out_widths(intervals: Sequence[Intervals]) -> list[int]:
    return [narrowest_for(list(compress(intervals, row))) for row in training_cases([each.case for each in intervals])]


def coverage_table(intervals: Sequence[Intervals]) -> pd.DataFrame:
    """The held-out coverage, then that of each fixed pair of ranges on all patches."""
    rows: list[dict[str, Any]] = [{"ranges": HELD_OUT, **coverage_of(intervals, held_out_widths(intervals))}]
    shipped, enough = Uncertainty(), narrowest_for(intervals)
    for width, keys in enumerate(WIDTHS):
        sizes, shocks = (keys.get(f"uncertainty.{key}", getattr(shipped, key)) for key in ("card_size", "appeal_shock"))
        name = "card_size {:g}–{:g}, appeal_shock {:g}–{:g}".format(*sizes, *shocks)
        name = name if width < len(LADDER) else f"as shipped, preset {keys.get('patches.preset', DEFAULT)}"
        rows.append({"ranges": name, **coverage_of(intervals, [width] * len(intervals)), "chosen": width == enough})
    return pd.DataFrame(rows)


def patches_table(intervals: Sequence[Intervals], methods: Mapping[str, Method]) -> pd.DataFrame:
    columns = {
        "error": DEFAULT,
        "observed_preset_error": OBSERVED,
        "pro_rata_error": PRO_RATA,
        "no_change_error": NO_CHANGE,
    }
    rows = []
    for number, (each, width) in enumerate(zip(intervals, held_out_widths(intervals), strict=True)):
        case, start, coverage = each.case, each.case.question.setup.start, coverage_of([each], [width])
        rows.append(
            {"series": case.series.name, "patch": case.label, "origin": start.period, "periods": len(case.targets)}
            | {
                "hit_share": start.shares @ case.question.hit,
                "new_deck_share": max(0.0, 1 - case.observed.sum(axis=1).mean()),
            }
            | {column: methods[name].errors[number] for column, name in columns.items()}
            | {key: coverage[key] for key in ("hit_coverage80", "other_coverage80")}
        )
    return pd.DataFrame(rows)


def decks_table(intervals: Sequence[Intervals], methods: Mapping[str, Method]) -> pd.DataFrame:
    return pd.concat(_deck_rows(intervals, methods), ignore_index=True)


def _deck_rows(intervals: Sequence[Intervals], methods: Mapping[str, Method]) -> Iterator[pd.DataFrame]:
    columns = {"predicted": DEFAULT, "observed_preset": OBSERVED, "pro_rata": PRO_RATA}
    for number, (each, width) in enumerate(zip(intervals, held_out_widths(intervals), strict=True)):
        case, question, observed = each.case, each.case.question, each.case.observed
        shares = {key: np.broadcast_to(methods[name].shares[number], observed.shape) for key, name in columns.items()}
        shares |= dict(zip(("what_if_low", "what_if_high"), each.what_if[width], strict=True))
        shares |= dict(zip(("low", "high"), each.with_drift[width], strict=True))
        shares["observed"] = observed / np.maximum(observed.sum(axis=1, keepdims=True), 1e-12)
        for row, target in enumerate(case.targets):
            yield pd.DataFrame(
                {"series": case.series.name, "patch": case.label, "origin": question.setup.start.period}
                | {"period": case.series.periods[target], "archetype": question.setup.start.archetypes}
                | {"hit": question.hit, "removed": question.removed, "start_share": question.setup.start.shares}
                | {key: values[row] for key, values in shares.items()}
            )
