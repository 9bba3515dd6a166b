"""The patch backtest's tables."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd

from deckflux.core.arrays import Floats
from deckflux.sim.scenario.uncertainty import Uncertainty
from deckflux.studies.patch_backtest.cases import Case
from deckflux.studies.patch_backtest.constants import CANDIDATES, LADDER, LOSSES, Keys, spelled
from deckflux.studies.patch_backtest.predict import pro_rata
from deckflux.studies.patch_backtest.scores import (
    Intervals,
    best_for_others,
    coverage_of,
    enough_to_learn,
    error_of,
    held_out_widths,
    ratio_of,
    training_weights,
    with_hindsight,
)

NO_CHANGE, PRO_RATA, HINDSIGHT = "nothing changes", "pro rata", "pro rata, told the hit decks' shares"
DEFAULT, OBSERVED, AS_SHIPPED = "default", "observed", "as shipped"
HELD_OUT = "chosen on the other patches"

# The tables [patches] among which each way to run the model chooses.
MODELS: dict[str, list[Keys]] = {
    DEFAULT: CANDIDATES,
    AS_SHIPPED: [{}],
    OBSERVED: [{"preset": OBSERVED}],
    "win rates alone": [{"ownership": 0, "buff_pull": 0}],
}


@dataclass(frozen=True, eq=False)
class Method:
    """Each case's prediction under the candidate that the other cases chose, and the one that all of them choose."""

    shares: list[Floats]
    errors: Floats
    picks: list[int]
    learned: str

    @classmethod
    def of(cls, cases: Sequence[Case], shares: Sequence[Floats], candidates: Sequence[Keys], weights: Floats) -> Self:
        """From each case's `shares[candidate, target, deck]`, and the `training_weights`."""
        errors = np.array([error_of(own, case.observed) for case, own in zip(cases, shares, strict=True)])
        *picks, overall = best_for_others(errors, weights)
        chosen = [own[pick] for own, pick in zip(shares, picks, strict=True)]
        learned = spelled(candidates[overall]) if len(candidates) > 1 else ""
        return cls(chosen, errors[range(len(cases)), picks], picks, learned)


def methods_of(cases: Sequence[Case], predictions: Sequence[Mapping[str, Floats]]) -> dict[str, Method]:
    shared_out = [np.array([[pro_rata(case.question, loss)] for loss in LOSSES]) for case in cases]
    weights = training_weights(cases)
    return {
        NO_CHANGE: Method.of(cases, [case.question.setup.start.shares[None, None] for case in cases], [{}], weights),
        PRO_RATA: Method.of(cases, shared_out, [{"loss": loss} for loss in LOSSES], weights),
        **{
            name: Method.of(cases, [own[name] for own in predictions], candidates, enough_to_learn(weights))
            for name, candidates in MODELS.items()
        },
        HINDSIGHT: Method.of(cases, [with_hindsight(case)[None, None] for case in cases], [{}], weights),
    }


def methods_table(methods: Mapping[str, Method]) -> pd.DataFrame:
    rows = [
        {"method": name, "error": method.errors.mean(), **ratio_of(method.errors, methods[PRO_RATA].errors)}
        | {"learned": method.learned}
        for name, method in methods.items()
    ]
    return pd.DataFrame(rows)


def coverage_table(intervals: Sequence[Intervals]) -> pd.DataFrame:
    """The held-out coverage, then that of each rung and of the defaults on all patches."""
    *widths, best = held_out_widths(intervals)
    rows: list[dict[str, Any]] = [{"ranges": HELD_OUT, **coverage_of(intervals, widths)}]
    shipped = spelled(Uncertainty().model_dump(include=set(LADDER[0])))
    for width, name in enumerate([*map(spelled, LADDER), f"{AS_SHIPPED}: {shipped}"]):
        rows.append({"ranges": name, **coverage_of(intervals, [width] * len(intervals)), "chosen": width == best})
    return pd.DataFrame(rows)


def patches_table(intervals: Sequence[Intervals], methods: Mapping[str, Method]) -> pd.DataFrame:
    columns = {
        "error": DEFAULT,
        "observed_preset_error": OBSERVED,
        "pro_rata_error": PRO_RATA,
        "no_change_error": NO_CHANGE,
    }
    rows = []
    for number, (each, width) in enumerate(zip(intervals, held_out_widths(intervals)[:-1], strict=True)):
        case, start, coverage = each.case, each.case.question.setup.start, coverage_of([each], [width])
        rows.append(
            {"series": case.series.name, "patch": case.label, "origin": start.period, "periods": len(case.targets)}
            | {
                "hit_share": start.shares @ case.question.hit,
                "new_deck_share": max(0.0, 1 - case.observed.sum(axis=1).mean()),
            }
            | {column: methods[name].errors[number] for column, name in columns.items()}
            | {key: coverage[key] for key in ("hit_coverage80", "other_coverage80", "hit_interval_score")}
            | {"constants": spelled(CANDIDATES[methods[DEFAULT].picks[number]])}
        )
    return pd.DataFrame(rows)


def decks_table(intervals: Sequence[Intervals], methods: Mapping[str, Method]) -> pd.DataFrame:
    return pd.concat(_deck_rows(intervals, methods), ignore_index=True)


def _deck_rows(intervals: Sequence[Intervals], methods: Mapping[str, Method]) -> Iterator[pd.DataFrame]:
    columns = {"predicted": DEFAULT, "observed_preset": OBSERVED, "pro_rata": PRO_RATA}
    for number, (each, width) in enumerate(zip(intervals, held_out_widths(intervals)[:-1], strict=True)):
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
