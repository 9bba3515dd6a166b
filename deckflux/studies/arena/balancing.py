"""From a fitted card model to draft weights, verified in simulated drafts."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from deckflux.core.arrays import Floats
from deckflux.core.intervals import STANDARD_ERRORS
from deckflux.sim.streams import stream
from deckflux.studies.arena.drafts import DraftFormat, reweighted
from deckflux.studies.arena.logs import GameLogs
from deckflux.studies.arena.pools import Pool, observed_pools
from deckflux.studies.arena.report import ArenaBalance
from deckflux.studies.arena.scoring import CardModel
from deckflux.studies.arena.weights import Levers, Plan, check_constraints, field_win_rates, plan_weights

VERIFYING_GAMES = 200_000
# A class predicted to end this near to 50% has reached it.
_NEAR_ENOUGH = 0.005


def balance_draft(
    logs: GameLogs,
    model: CardModel,
    pick_rates: Floats | None,
    max_change: float,
    seed: int,
    truth: DraftFormat | None,
) -> ArenaBalance:
    """The weights are verified under the planted `truth` where there is one, else under the fitted model."""
    strengths, cards_a_side, size = model.fit.cards, logs.cards_a_side(), len(logs.classes)
    # Those who record their games are not typical, but their opponents are.
    met = np.bincount(logs.opponent_class, minlength=size)
    shares = np.maximum(met, 1) / np.maximum(met, 1).sum()
    pools = observed_pools(logs, strengths, pick_rates)
    levers = [
        Levers(pool.appearance, strengths[pool.cards], model.damping * seen * pool.leverage(strengths), max_change)
        for pool, seen in zip(pools, cards_a_side, strict=True)
    ]
    win_rates = field_win_rates(model.class_fit.classes, shares)
    plan = plan_weights(model.class_fit.classes, shares, levers)
    if truth is None:
        truth = DraftFormat(pools, shares, strengths, cards_a_side, np.zeros(size))
        truth = truth.calibrated(model.class_fit.classes, model.damping, stream(seed, "calibration"))
    before, after = (
        rules.win_rates(VERIFYING_GAMES, stream(seed, "verification")) for rules in (truth, patched(truth, pools, plan))
    )
    # A mirror match says nothing about a class.
    rivals = logs.own_class != logs.opponent_class
    games = np.bincount(np.concatenate([logs.own_class[rivals], logs.opponent_class[rivals]]), minlength=size)
    margin = STANDARD_ERRORS * (1 - shares) * np.sqrt(win_rates * (1 - win_rates) / np.maximum(games, 1))
    classes = pd.DataFrame(
        {
            "class": logs.classes,
            "games": games,
            "share": shares,
            "win_rate": win_rates,
            "low": (win_rates - margin).clip(0),
            "high": (win_rates + margin).clip(max=1),
            "predicted": plan.win_rates,
            "simulated_before": before,
            "simulated_after": after,
            "at_limit": plan.at_limit,
            "reachable": np.abs(plan.win_rates - 0.5) <= _NEAR_ENOUGH,
        }
    )
    return ArenaBalance(
        logs,
        model,
        classes.sort_values("win_rate", ascending=False, kind="stable", ignore_index=True),
        _weight_table(logs, model, pools, plan, pick_rates is not None),
        check_constraints(win_rates, levers, plan),
        max_change,
        VERIFYING_GAMES,
        seed,
    )


def patched(rules: DraftFormat, pools: Sequence[Pool], plan: Plan) -> DraftFormat:
    """The format with the new buckets and weights. A card that no log showed keeps its own."""
    changed = []
    for present, fitted, found in zip(rules.pools, pools, plan.multipliers, strict=True):
        known = np.isin(present.cards, fitted.cards)
        buckets, multipliers = present.buckets.copy(), np.ones(len(known))
        buckets[known], multipliers[known] = fitted.buckets, found
        changed.append(reweighted(replace(present, buckets=buckets), multipliers))
    return replace(rules, pools=changed)


def _weight_table(logs: GameLogs, model: CardModel, pools: Sequence[Pool], plan: Plan, picks: bool) -> pd.DataFrame:
    tables = []
    for name, copies, pool, found in zip(logs.classes, logs.copies_by_class(), pools, plan.multipliers, strict=True):
        first, second = pool.buckets.T
        columns = {
            "class": name,
            "card": np.array(logs.cards, object)[pool.cards],
            "legendary": pool.legendary,
            "bucket": first,
            "second_bucket": pd.Series(second, dtype="Int64").where(second != first),
            "copies": copies[pool.cards].astype(int),
            "win_rate_effect": model.win_rate_effects[pool.cards],
            "appearance": pool.appearance,
            "new_appearance": pool.appearance * found,
            "multiplier": found,
        }
        if picks:
            weight = pool.appearance * len(pool.cards)
            columns |= {"pick_rate": pool.pick_rate, "weight": weight, "new_weight": weight * found}
        tables.append(pd.DataFrame(columns))
    return pd.concat(tables).sort_values(["class", "win_rate_effect"], ascending=[True, False], ignore_index=True)
