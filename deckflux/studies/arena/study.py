"""`arena` balances a draft format's classes through its card weights; `card_powers` fits the card model alone."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from deckflux.core.arrays import Floats
from deckflux.core.errors import InputError, whole_number
from deckflux.core.intervals import STANDARD_ERRORS
from deckflux.execution import Progress
from deckflux.io.files import StrPath
from deckflux.io.output import check_output_folder
from deckflux.sim.streams import stream
from deckflux.studies.arena.drafts import DraftFormat, Pool, observed_pools, reweighted, synthetic_format
from deckflux.studies.arena.logs import GameLogs, Games, read_game_logs, read_picks
from deckflux.studies.arena.model import CardModel, fit_card_model
from deckflux.studies.arena.result import ArenaBalance, CardPowers
from deckflux.studies.arena.weights import Plan, WeightProblem, check_constraints, field_win_rates, plan_weights

_SYNTHETIC_GAMES, _LEAST_GAMES, _MOST_GAMES = 300_000, 1_000, 1_000_000
VERIFYING_GAMES = 200_000
# A class predicted to end this near to 50% has reached it.
_NEAR_ENOUGH = 0.005


def arena(
    data: Games = (),
    *,
    picks: StrPath | None = None,
    card_file: StrPath | None = None,
    max_change: float = 0.3,
    mode: str = "arena",
    cut_turn: int = 6,
    synthetic: bool = False,
    games: int | None = None,
    seed: int = 0,
    progress: Progress | None = None,
    out: StrPath | None = None,
) -> ArenaBalance:
    """Find the draft weights that bring every class nearest to 50%, and verify them in simulated drafts.

    Args:
        data: Collect-o-Bot logs or tables of games, as files, folders or DataFrames.
        picks: A table of pick rates. Without it, only multipliers of the present weights are given.
        card_file: HearthstoneJSON, which says each card's class and rarity.
        max_change: The fraction by which a weight may move: 0.3 is ±30%.
        mode: The games to read from Collect-o-Bot logs.
        cut_turn: In those logs, the last turn whose cards count.
        synthetic: Try the method on an invented format, in place of `data`.
        games: Games of the invented format; by default 300,000.
        seed: Seeds the held-out split and the simulated drafts.
        progress: Called with a label, the files read and their total.
        out: A folder for the report, its tables and `hotfix.toml`.
    """
    seed = whole_number(seed, "seed", 0)
    if not 0 < max_change < 1:
        raise InputError(f"--max-change must be above 0 and below 1, as in 0.3 for ±30%, not {max_change:g}")
    has_data = isinstance(data, pd.DataFrame) or bool(data)
    if synthetic and (has_data or picks or card_file):
        raise InputError("--synthetic makes its own games and pick data; give it no files")
    if games is not None and not (synthetic and _LEAST_GAMES <= games <= _MOST_GAMES):
        raise InputError(f"--games goes with --synthetic, and must be from {_LEAST_GAMES:,} to {_MOST_GAMES:,}")
    if not (synthetic or has_data):
        raise InputError("name the game logs, or try the method on an invented format with --synthetic")
    if out is not None:
        check_output_folder(Path(out))
    truth = pick_rates = None
    if synthetic:
        logs, pick_rates, truth = synthetic_format(whole_number(games or _SYNTHETIC_GAMES, "games", 1), seed)
    else:
        logs = read_game_logs(data, mode, cut_turn, card_file, by_archetype=False, progress=progress)
        if picks is not None:
            pick_rates, logs = read_picks(Path(picks), logs)
    model = fit_card_model(logs, stream(seed, "held-out players"))
    result = balance_draft(logs, model, pick_rates, max_change, seed, truth)
    if out is not None:
        result.save(out)
    return result


def card_powers(
    data: Games,
    *,
    card_file: StrPath | None = None,
    mode: str = "ranked",
    cut_turn: int = 6,
    seed: int = 0,
    progress: Progress | None = None,
    out: StrPath | None = None,
) -> CardPowers:
    """Fit the same card model on constructed games, with archetypes held equal, for a scenario's `[meta] powers`.

    Args:
        data: Collect-o-Bot logs or tables of games, as files, folders or DataFrames.
        card_file: HearthstoneJSON, which says which cards can be collected.
        mode: The games to read from Collect-o-Bot logs.
        cut_turn: In those logs, the last turn whose cards count.
        seed: Seeds the held-out split.
        progress: Called with a label, the files read and their total.
        out: A folder for the report, its tables and `powers.csv`.
    """
    seed = whole_number(seed, "seed", 0)
    if out is not None:
        check_output_folder(Path(out))
    logs = read_game_logs(data, mode, cut_turn, card_file, by_archetype=True, progress=progress)
    result = CardPowers(logs, fit_card_model(logs, stream(seed, "held-out players")))
    if out is not None:
        result.save(out)
    return result


def balance_draft(
    logs: GameLogs, model: CardModel, pick_rates: Floats | None, max_change: float, seed: int, truth: DraftFormat | None
) -> ArenaBalance:
    """Plan the weights, and verify them in drafts under the planted `truth` or, without one, the fitted model."""
    strengths, cards_per_side, size = model.fit.cards, logs.cards_per_side(), len(logs.classes)
    # Those who record their games are not typical, but their opponents are.
    opponents = np.bincount(logs.opponent_class, minlength=size)
    shares = np.maximum(opponents, 1) / np.maximum(opponents, 1).sum()
    pools = observed_pools(logs, strengths, pick_rates)
    problems = []
    for pool, seen in zip(pools, cards_per_side, strict=True):
        logits = model.damping * seen * pool.leverage(strengths)
        problems.append(WeightProblem(pool.appearance, strengths[pool.cards], logits, max_change))
    win_rates = field_win_rates(model.class_fit.classes, shares)
    plan = plan_weights(model.class_fit.classes, shares, problems)
    if truth is None:
        truth = DraftFormat(pools, shares, strengths, cards_per_side, np.zeros(size))
        truth = truth.calibrated(model.class_fit.classes, model.damping, stream(seed, "calibration"))
    before, after = (
        draft.win_rates(VERIFYING_GAMES, stream(seed, "verification"))
        for draft in (truth, _with_plan(truth, pools, plan))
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
    classes = classes.sort_values("win_rate", ascending=False, kind="stable", ignore_index=True)
    weights = _weight_table(logs, model, pools, plan, pick_rates is not None)
    constraints = check_constraints(win_rates, problems, plan)
    return ArenaBalance(logs, model, classes, weights, constraints, max_change, VERIFYING_GAMES, seed)


def _with_plan(draft: DraftFormat, pools: Sequence[Pool], plan: Plan) -> DraftFormat:
    """The format with the new buckets and weights. A card that no log showed keeps its own."""
    changed = []
    for present, fitted, found in zip(draft.pools, pools, plan.multipliers, strict=True):
        known = np.isin(present.cards, fitted.cards)
        buckets, multipliers = present.buckets.copy(), np.ones(len(known))
        buckets[known], multipliers[known] = fitted.buckets, found
        changed.append(reweighted(replace(present, buckets=buckets), multipliers))
    return replace(draft, pools=changed)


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
