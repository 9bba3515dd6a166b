"""The patch backtest's tables."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd

from deckflux.core.arrays import Floats
from deckflux.sim.scenario.uncertainty import Uncertainty
from deckflux.studies.error_ratios import error_ratio
from deckflux.studies.patch_backtest.cases import LIST_BANS, Case, among_known
from deckflux.studies.patch_backtest.constants import (
    AS_SHIPPED,
    DEFAULT,
    LADDER,
    LOSSES,
    MODELS,
    OBSERVED,
    WIN_RATES_ALONE,
    Keys,
    spelled,
)
from deckflux.studies.patch_backtest.scores import (
    Intervals,
    best_for_others,
    coverage_of,
    enough_to_learn,
    error_of,
    held_out_widths,
    in_headline,
    training_weights,
    with_hindsight,
)

NO_CHANGE, PRO_RATA, HINDSIGHT = "nothing changes", "pro rata", "pro rata, told the hit decks' shares"
HELD_OUT = "chosen on the other patches"


@dataclass(frozen=True, eq=False)
class Method:
    """Each case's prediction under the candidate that the other cases chose, and the one that all of them choose."""

    shares: list[Floats]
    errors: Floats
    known_errors: Floats  # among the decks that were played before
    picks: list[int]
    learned: str

    @classmethod
    def of(cls, cases: Sequence[Case], shares: Sequence[Floats], candidates: Sequence[Keys], weights: Floats) -> Self:
        """From each case's `shares[candidate, target, deck]`, and the `training_weights`."""
        errors = np.array([error_of(own, case.observed) for case, own in zip(cases, shares, strict=True)])
        *picks, overall = best_for_others(errors, weights)
        chosen = [own[pick] for own, pick in zip(shares, picks, strict=True)]
        learned = spelled(candidates[overall]) if len(candidates) > 1 else ""
        known = [
            error_of(among_known(own), among_known(case.observed)) for case, own in zip(cases, chosen, strict=True)
        ]
        return cls(chosen, errors[range(len(cases)), picks], np.array(known), picks, learned)


def methods_of(cases: Sequence[Case], predictions: Sequence[Mapping[str, Floats]]) -> dict[str, Method]:
    shared_out = [np.array([[case.question.pro_rata(loss)] for loss in LOSSES]) for case in cases]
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


def methods_table(cases: Sequence[Case], methods: Mapping[str, Method], ban_rule: Keys) -> pd.DataFrame:
    """`ban_rule` is what all the bans that are scored from lists would choose."""
    rows, scored, pro_rata = [], in_headline(cases), methods[PRO_RATA]
    with_holders = any(case.family != LIST_BANS for case in cases)
    for name, method in methods.items():
        learned = [method.learned] if with_holders or name != DEFAULT else []
        rows.append(
            {"method": name, "error": method.errors[scored].mean()}
            | error_ratio(method.errors[scored], pro_rata.errors[scored])
            | {"ratio_known": error_ratio(method.known_errors[scored], pro_rata.known_errors[scored])["ratio"]}
            | {"learned": ", ".join(filter(None, [*learned, spelled(ban_rule) if name == DEFAULT else ""]))}
        )
    return pd.DataFrame([row for row in rows if with_holders or row["method"] not in (OBSERVED, WIN_RATES_ALONE)])


def coverage_table(intervals: Sequence[Intervals]) -> pd.DataFrame:
    """The held-out coverage, then that of each rung and of the defaults on all patches."""
    *widths, best = held_out_widths(intervals)
    scored = np.flatnonzero(in_headline([each.case for each in intervals])).tolist()
    intervals, widths = [intervals[at] for at in scored], [widths[at] for at in scored]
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
            | {"rotation": case.is_rotation}
            | {
                "hit_share": start.shares @ case.question.hit,
                "new_deck_share": max(0.0, 1 - case.observed.sum(axis=1).mean()),
            }
            | {column: methods[name].errors[number] for column, name in columns.items()}
            | {"known_error": methods[DEFAULT].known_errors[number]}
            | {"pro_rata_known_error": methods[PRO_RATA].known_errors[number]}
            | {key: coverage[key] for key in ("hit_coverage80", "other_coverage80", "hit_interval_score")}
            | {"constants": spelled(case.question.models[DEFAULT][methods[DEFAULT].picks[number]])}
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
        shares["observed"] = case.as_predicted
        for row, period in enumerate(case.target_labels):
            yield pd.DataFrame(
                {"series": case.series.name, "patch": case.label, "origin": question.setup.start.period}
                | {"period": period, "archetype": question.setup.start.archetypes}
                | {"hit": question.hit, "removed": question.removed, "start_share": question.setup.start.shares}
                | {key: values[row] for key, values in shares.items()}
            )
