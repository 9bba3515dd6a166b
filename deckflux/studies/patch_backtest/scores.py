"""Score what-ifs of past patches: their shares, their intervals, and their risk of killing a deck."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from deckflux.analysis.comparison import total_variation
from deckflux.core.arrays import Bools, Floats, normalise
from deckflux.core.intervals import LOW
from deckflux.execution import Arrays
from deckflux.studies.error_ratios import error_ratio
from deckflux.studies.outcomes import DECISION_SHARE, GONE_BELOW
from deckflux.studies.patch_backtest.cases import Case

# The ways to predict a patch, and the start of their columns in `patches`.
DEFAULT, NO_CHANGE, PRO_RATA, TOLD_LOSS = "default", "nothing changes", "pro rata", "pro rata, told the best loss"
METHODS = {NO_CHANGE: "no_change_", PRO_RATA: "pro_rata_", DEFAULT: "", TOLD_LOSS: "best_pro_rata_"}
PATCH = ["series", "patch", "origin"]  # the columns that name one

# The fractions of its players that a weakened deck may lose under pro rata. Without another patch it is the first.
_LOSSES = np.array([0.2, 0.0, 0.1, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9])
_RISKS = {"under 10%": 0.1, "10–30%": 0.3, "30–60%": 0.6, "60% or more": np.inf}


def error_of(predicted: Floats, observed: Floats) -> Floats:
    """The share of players put on the wrong deck, with all new decks as one more: the mean over the targets."""
    new_decks = np.abs(predicted.sum(axis=-1) - observed.sum(axis=-1)) / 2
    return np.asarray((total_variation(predicted, observed) + new_decks).mean(axis=-1))


def scored_tables(cases: Sequence[Case], predictions: Sequence[Arrays]) -> tuple[pd.DataFrame, pd.DataFrame]:
    """A row for each patch, and one for each deck at each of its targets."""
    patches, parts = [], []
    for case, predicted, (loss, best_loss) in zip(cases, predictions, _pro_rata_losses(cases), strict=True):
        shares = {NO_CHANGE: case.start.shares, DEFAULT: predicted["predicted"]}
        shares |= {PRO_RATA: _pro_rata(case, loss), TOLD_LOSS: _pro_rata(case, best_loss)}
        parts.append(decks := _decks_of(case, predicted, shares[PRO_RATA]))
        row: dict[str, Any] = {column: decks[column].iloc[0] for column in PATCH}
        row |= {"kind": case.kind, "rotation": case.kind == "rotation"}
        row |= {"periods": len(case.targets), "hit_share": case.start.shares @ case.what_if.hit}
        row["new_deck_share"] = max(0.0, 1 - case.observed.sum(axis=1).mean())
        for method, prefix in METHODS.items():
            row[f"{prefix}error"] = float(error_of(shares[method], case.observed))
            row[f"{prefix}known_error"] = float(error_of(normalise(shares[method]), normalise(case.observed)))
        row |= {"pro_rata_loss": loss, "best_pro_rata_loss": best_loss, **coverage_of(decks)}
        at_risk = decks[decks["hit"] & (decks["start_share"] >= DECISION_SHARE) & (decks["period"] == case.targets[-1])]
        patches.append(row | {"kill_chance": float(predicted["kill_chance"]), "killed": at_risk["gone"].any()})
    return pd.DataFrame(patches), pd.concat(parts, ignore_index=True)


def _decks_of(case: Case, predicted: Arrays, pro_rata: Floats) -> pd.DataFrame:
    # Shares are of the decks played before, unless the what-if has a row for all others.
    observed = case.observed if predicted["has_new_decks"] else normalise(case.observed)
    columns = {"hit": case.what_if.hit, "removed": case.what_if.removed, "start_share": case.start.shares}
    columns["helped"] = case.what_if.hit & (case.what_if.helped > case.what_if.hurt)
    columns |= {key: predicted[key] for key in ("predicted", "low", "high", "what_if_low", "what_if_high")}
    columns |= {"pro_rata": pro_rata, "observed": observed, "chance_gone": predicted["chance_gone"]}
    columns["gone"] = observed < GONE_BELOW * case.start.shares
    levels: list[Any] = [[case.series.name], [case.label], [case.start.period], case.targets, case.start.archetypes]
    index = pd.MultiIndex.from_product(levels, names=[*PATCH, "period", "archetype"])
    flat = {key: np.broadcast_to(values, observed.shape).ravel() for key, values in columns.items()}
    return pd.DataFrame(flat, index).reset_index()


# Pro rata


def _pro_rata(case: Case, loss: float) -> Floats:
    """Banned decks vanish, weakened lists keep `1 - loss` of their players and buffed ones gain likewise."""
    what_if = case.what_if
    factors = (1 - loss * what_if.hurt) / (1 - loss * what_if.helped)
    return normalise(np.where(what_if.removed, 0.0, case.start.shares * factors))


def _pro_rata_losses(cases: Sequence[Case]) -> Floats:
    """`[case, 2]`: the loss that does best on the other patches like it, and the one that does best on them all.

    Chosen on a handful of others it can be poor, which flatters the what-if. A patch in several series counts once.
    """
    errors = np.array([[error_of(_pro_rata(case, loss), case.observed) for loss in _LOSSES] for case in cases])
    same = np.array([[case.is_same_patch(other) for other in cases] for case in cases], float)

    def best(allowed: Bools) -> Floats:
        return np.asarray(_LOSSES[np.round(allowed / np.maximum(allowed @ same, 1) @ errors, 9).argmin(axis=1)])

    others = np.array([[case.may_learn_from(other) for other in cases] for case in cases])
    alike = np.array([[case.is_like(other) for other in cases] for case in cases])
    return np.stack([best(others), best(alike)], axis=1)


# Over several patches


def methods_table(patches: pd.DataFrame) -> pd.DataFrame:
    """A row for each way to predict, with its errors as ratios to pro rata's."""
    rows = []
    for method, prefix in METHODS.items():
        errors, known = (
            (patches[f"{prefix}{name}"].to_numpy(), patches[f"pro_rata_{name}"].to_numpy())
            for name in ("error", "known_error")
        )
        row = {"method": method, "error": errors[0].mean(), **error_ratio(*errors)}
        row |= {key.replace("ratio", "ratio_known"): value for key, value in error_ratio(*known).items()}
        rows.append(row)
    return pd.DataFrame(rows)


def tested(decks: pd.DataFrame) -> pd.DataFrame:
    """A smaller deck is mostly sampling noise, and one that is banned outright tests nothing."""
    return decks[(decks["start_share"] >= DECISION_SHARE) & ~decks["removed"]]


def coverage_of(decks: pd.DataFrame) -> dict[str, float]:
    """How often the intervals held, for the hit decks and the others. A deck counts once for each patch.

    The interval score (Gneiting and Raftery) is the width plus 10 times the distance by which it fell short.
    """
    decks = tested(decks)
    outside, outside_change = (
        np.maximum(decks[f"{prefix}low"] - decks["observed"], decks["observed"] - decks[f"{prefix}high"]).clip(0)
        for prefix in ("", "what_if_")
    )
    scores = {
        "coverage80": outside <= 1e-9,
        "without_drift": outside_change <= 1e-9,
        "interval_score": decks["high"] - decks["low"] + outside / LOW,
    }
    means = decks.assign(**scores).groupby([*PATCH, "archetype"], sort=False)[["hit", *scores]].mean()
    groups = {"hit": means[means["hit"] > 0], "other": means[means["hit"] == 0]}
    found = {f"{name}_{score}": rows[score].mean() for score in scores for name, rows in groups.items()}
    return {"coverage80": means["coverage80"].mean(), **found}


def _hit_in_the_end(decks: pd.DataFrame) -> pd.DataFrame:
    return tested(decks[decks["hit"]]).drop_duplicates([*PATCH, "archetype"], keep="last")


def kill_scores(patches: pd.DataFrame, decks: pd.DataFrame) -> dict[str, float]:
    """Brier scores of the chance that a hit deck is gone, and that any is, beside those of the base rate."""
    found, hit = dict[str, float](), _hit_in_the_end(decks)
    for name, chances, outcomes in (
        ("gone", hit["chance_gone"], hit["gone"]),
        ("kill", patches["kill_chance"], patches["killed"]),
    ):
        found |= {f"{name}_chance": chances.mean(), f"{name}_rate": (rate := outcomes.mean())}
        found |= {f"{name}_brier": ((chances - outcomes) ** 2).mean(), f"{name}_base_brier": rate * (1 - rate)}
    return found


def reliability_table(decks: pd.DataFrame) -> pd.DataFrame:
    """The hit decks by their stated chance of being gone, and how many of them were."""
    hit = _hit_in_the_end(decks)
    bands = pd.cut(hit["chance_gone"], [0, *_RISKS.values()], right=False, labels=list(_RISKS)).rename("risk")
    table = hit.groupby(bands, observed=True).agg(
        decks=("gone", "size"), chance_gone=("chance_gone", "mean"), were_gone=("gone", "mean")
    )
    return table.reset_index().astype({"risk": str})
