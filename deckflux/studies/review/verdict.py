"""Whether a patch did what it was meant to, by the decks that it hit or by a designer's goals, and what else it did."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np
import pandas as pd
from scipy.special import expit

from deckflux.core.arrays import Bools, Floats
from deckflux.core.errors import InputError
from deckflux.core.intervals import STANDARD_ERRORS
from deckflux.core.matchups import DEFAULT_PRIOR_GAMES, safe_logit
from deckflux.core.names import Aliases, unknown
from deckflux.core.play_table import Sample
from deckflux.core.series import MetaSeries
from deckflux.studies.goals import Goal, Judge
from deckflux.studies.review.cut import Cut, Targets
from deckflux.studies.review.share_model import BY_CHANCE, CRITICAL_Z, Change, Settling

Finding = Literal["worked", "partly", "failed", "too early", "too close", "no aim"]

# The status of a deck that was meant to move.
AS_MEANT, WRONG_WAY, UNMOVED, TOO_EARLY, UNCLEAR = "as meant", "wrong way", "unmoved", "too early", "unclear"
# A goal's condition is met if its chance of failing is below the first, and missed if that is above the second.
MET, MISSED = 0.2, 0.8

# A deck is called unmoved only if the data rules out the loss of this part of its players.
_LEAST_EFFECT = 1 / 3
_MOSTLY = 0.75
# Every deck is searched for side effects, so they need better evidence: one chance in a hundred, either way.
_SIDE_EFFECT_Z = 2.58
_LEAST_SHARE, _LEAST_KEPT, _TOO_STRONG, _DOMINANT = 0.03, 0.2, 0.55, 1.1

_DRAWS = 1000
_TIMES_THE_DATA = (1.5, 2, 3, 4, 6, 8, 12, 16, 24, 32)

_EVEN_GAMES = 200  # at 50%, added to each deck's record: real decks differ by about 3.5 points
# Standard deviations of the change in a deck's win rate: from the new field alone, and from a change to its cards.
_FIELD_CHANGE, _CARD_CHANGE = 0.015, 0.03
_USUAL_WIN_RATE_DRIFT = 0.01**2  # a variance: that of Hearthstone's ladder over a week
_LEAST_GAMES = 30


@dataclass(frozen=True, eq=False)
class Verdict:
    """`checks` is the evidence: a row for each deck that was meant to move, or for each condition of the goals."""

    finding: Finding
    checks: pd.DataFrame
    times_the_data: float = 1.0  # if it is too early: how many times the data since the patch would decide it


class WinRates(NamedTuple):
    """`[deck]`: estimated win rates against the field."""

    before: Floats
    now: Floats
    predicted_change: Floats  # by a what-if; 0 without one
    observed_change: Change  # of the plain records
    prior_variance: Floats  # of `now`, without the games since the patch
    games: Floats  # since the patch

    def variance(self, times_the_games: float = 1.0) -> Floats:
        """The posterior variance of `now`."""
        return np.asarray(1 / (1 / self.prior_variance + 4 * self.games * times_the_games))


def win_rate_change(before: Sample, after: Sample, drift: float = 0.0) -> Change:
    earlier, later = (0.25 / np.maximum(each.games, 1e-9) for each in (before, after))
    known = np.minimum(before.games, after.games) >= _LEAST_GAMES
    return Change(np.where(known, after.win_rates - before.win_rates, np.nan), later, earlier + drift)


def win_rate_drift(cut: Cut, quiet: list[Cut]) -> float:
    """The least variance beyond sampling at which only `BY_CHANCE` of the win rates move across the `quiet` cuts.

    Where those are shorter than `cut`, it is taken to grow with the square root of time, as win rates swing back.
    """
    changes = [win_rate_change(each.before, each.after) for each in quiet]
    needed = np.concatenate([np.zeros(0), *((each.size / CRITICAL_Z) ** 2 - each.variance for each in changes)])
    if np.isnan(needed).all():
        return float(_USUAL_WIN_RATE_DRIFT * np.sqrt(max((cut.end - cut.day) / 7, 1)))
    longer = np.sqrt(max((cut.end - cut.day) / max(each.end - each.day for each in quiet), 1))
    safety_factor = 1 + 1 / len(quiet)  # a few weeks can be calm by luck
    return float(longer * safety_factor * max(np.nanquantile(needed, 1 - BY_CHANCE), 0.0))


def estimate_win_rates(cut: Cut, drift: float, hit: Bools, predicted_change: Floats) -> WinRates:
    """A normal prior about each deck's earlier win rate plus any predicted change, updated by its games since."""
    before, after = cut.before, cut.after
    earlier = (before.wins + _EVEN_GAMES / 2) / (before.games + _EVEN_GAMES)
    variance = 0.25 / (before.games + _EVEN_GAMES) + _FIELD_CHANGE**2 + _CARD_CHANGE**2 * hit
    now = ((earlier + predicted_change) / variance + 4 * after.wins) / (1 / variance + 4 * after.games)
    return WinRates(earlier, now, predicted_change, win_rate_change(before, after, drift), variance, after.games)


def matchups_now(
    series: MetaSeries, cut: Cut, names: Sequence[str], shares: Floats, win_rates: Floats
) -> tuple[Floats, Floats]:
    """`[deck, opponent]`: win rates, and the games that each is worth.

    A few days say little of single pairs. So these are the series' pooled matchups, with each deck's strength moved
    until it wins `win_rates` against the field `shares`.
    """
    period = series.periods[max(int(np.searchsorted(series.time.starts, cut.end)) - 1, 0)]
    # An estimate needs one deck that was played in its period, which none of `names` may have been.
    others = series.estimate_shares(period)[0].index.difference(list(names))
    estimate, size = series.estimate(period, archetypes=[*names, *others[:1]]), len(names)
    logits, strengths = safe_logit(estimate.win_rates[:size, :size]), np.zeros(size)
    wanted = win_rates - shares @ win_rates + 0.5
    for _ in range(60):
        matchups = expit(logits + strengths[:, None] - strengths[None, :])
        strengths += 3 * (wanted - matchups @ shares)
    return matchups, np.nan_to_num(estimate.games[:size, :size], nan=200.0) + DEFAULT_PRIOR_GAMES


def judge_targets(cut: Cut, targets: Targets, shares: Change, win_rates: Change) -> Verdict:
    """Did the decks that were hit move as meant? Each counts by its share, times its ownership of the changed cards.

    A deck that the patch both hurts and helps is judged only if every hit deck is of that kind.
    """
    before, after = cut.before.shares, cut.after.shares
    weight = targets.ownership * np.where(targets.direction > 0, np.maximum(before, after), before)
    judged = (weight > 0) & (targets.direction != 0 if targets.direction.any() else targets.hit)
    status, needed = _statuses(before, targets.direction, shares, win_rates)
    if cut.days_too_early:  # a period that is partly from before the patch can show a move, but rules none out
        status, needed = np.where(np.isin(status, (UNMOVED, UNCLEAR)), TOO_EARLY, status), np.maximum(needed, 2)
    checks = pd.DataFrame({"archetype": cut.decks, "status": status, "weight": weight})[judged]
    checks = checks.assign(weight=checks["weight"] / checks["weight"].sum())
    checks = checks.sort_values("weight", ascending=False, kind="stable")
    meant, early, unclear = (
        checks.loc[checks["status"] == each, "weight"].sum() for each in (AS_MEANT, TOO_EARLY, UNCLEAR)
    )
    finding: Finding
    if checks.empty:
        finding = "no aim"
    elif (decided := 1 - early - unclear) < 0.5:
        finding = "too early" if early else "too close"
    else:
        finding = "worked" if meant >= _MOSTLY * decided else "partly" if meant > (1 - _MOSTLY) / 2 else "failed"
    times = needed[checks.index[checks["status"] == TOO_EARLY][0]] if finding == "too early" else 1.0
    return Verdict(finding, checks.reset_index(drop=True), float(times))


def _statuses(before: Floats, meant: Floats, shares: Change, win_rates: Change) -> tuple[np.ndarray, Floats]:
    """`[deck]`: its status, and how many times the data since the patch would detect the `_LEAST_EFFECT`.

    That is a power calculation with a cap: once sampling variance is a quarter of the other variance, more games
    hardly help. A deck that is not decided is too early if it needs twice the data or more, and else unclear.
    """
    direction = np.where(meant == 0, np.sign(shares.z_scores), meant)
    least_effect = np.sqrt(before) * (1 - np.sqrt(1 - _LEAST_EFFECT))
    detectable = (least_effect / (CRITICAL_Z + STANDARD_ERRORS)) ** 2 - shares.other_variance
    times_the_data = shares.sampling_variance / np.maximum(detectable, shares.other_variance / 4 + 1e-12)
    rules = [
        (direction * shares.z_scores > CRITICAL_Z, AS_MEANT),
        (direction * shares.z_scores < -CRITICAL_Z, WRONG_WAY),
        (np.where(meant == 0, win_rates.moved, meant * win_rates.z_scores > CRITICAL_Z), AS_MEANT),
        (least_effect - direction * shares.size > STANDARD_ERRORS * np.sqrt(shares.variance), UNMOVED),
        (times_the_data >= 2, TOO_EARLY),
    ]
    return np.select([holds for holds, _ in rules], [status for _, status in rules], UNCLEAR), times_the_data


def judge_goal(goal: Goal, series: MetaSeries, cut: Cut, settling: Settling, rates: WinRates) -> Verdict:
    """Will the meta meet the goals once it settles? The chance of missing each condition is found by simulation.

    `checks` has a row for each condition that failed before the patch or may fail now, the likeliest first.
    """
    judge, size = _judge(goal, series, cut, settling), len(cut.decks)
    pairs: Floats = np.zeros(0)
    pair_games = pairs
    if goal.target_matchups is not None:
        matrices = matchups_now(series, cut, cut.decks, cut.after.shares, rates.now)
        pairs, pair_games = (matrix[judge.pairs] for matrix in matrices)
    deviates = np.random.default_rng(0).standard_normal((_DRAWS, 2 * size + len(pairs)))

    def chances(times: float) -> Floats:
        """The chance that each condition fails, if `times` the data said the same."""
        of_shares = settling.sampling_variance / times + settling.other_variance
        variances = np.hstack([of_shares, rates.variance(times), 0.25 / (pair_games * times)])
        drawn = np.concatenate([np.sqrt(settling.shares), rates.now, pairs]) + deviates * np.sqrt(variances)
        drawn[:, :size] = _logs(drawn[:, :size].clip(0) ** 2)
        return np.concatenate([(each.excess > 0).mean(axis=0) for each in judge.conditions(drawn)])

    earlier = judge.conditions(np.concatenate([_logs(cut.before.shares), rates.before, pairs * np.nan]))
    later = judge.conditions(np.concatenate([_logs(settling.shares), rates.now, pairs]))
    tables = (
        pd.DataFrame({"subject": now.subjects, "measure": now.measure, "limit": now.limits}).assign(
            before=then.values, settles=now.values, missed_before=then.excess > 0
        )
        for then, now in zip(earlier, later, strict=True)
    )
    checks = pd.concat(tables, ignore_index=True)
    checks["chance_missed"] = today = chances(1.0)
    checks = checks[checks["missed_before"] | (today > MET)]
    checks = checks.sort_values("chance_missed", ascending=False, kind="stable", ignore_index=True)
    if (finding := _finding(today)) != "too early":
        return Verdict(finding, checks)
    times = next((times for times in _TIMES_THE_DATA if _finding(chances(times)) != "too early"), None)
    return Verdict("too close", checks) if times is None else Verdict("too early", checks, times)


def _judge(goal: Goal, series: MetaSeries, cut: Cut, settling: Settling) -> Judge:
    needs_games = (goal.min_win_rate, goal.max_win_rate, goal.class_parity, goal.target_matchups)
    if any(each is not None for each in needs_games) and not cut.after.games.any():
        cause = "a goal for win rates needs results of games since the patch, and there are none"
        raise InputError(cause, series.name, code="goal_needs_games")

    def find(name: str) -> int:
        if (found := Aliases({}, series.aliases).resolve(name, cut.decks)) is None:
            raise InputError(unknown("archetype", name, cut.decks))
        return cut.decks.index(found)

    classes = [series.classes.get(name, "") for name in cut.decks]
    return Judge.among(goal, cut.decks, classes, settling.shares, len(cut.decks), find)


def _finding(chances: Floats) -> Finding:
    worst = chances.max(initial=0)
    return "worked" if worst <= MET else "failed" if worst >= MISSED else "too early"


def _logs(shares: Floats) -> Floats:
    return np.asarray(np.log(shares + 1e-12))


def side_effects(cut: Cut, targets: Targets, settling: Settling, shares: Change, rates: WinRates) -> pd.DataFrame:
    """What the patch broke: `archetype` and `effect`, the worst first."""
    before, settles = cut.before.shares, settling.shares
    lower_bound = rates.now - CRITICAL_Z * np.sqrt(rates.variance())
    wins_more = (rates.observed_change.z_scores > _SIDE_EFFECT_Z) & (lower_bound > rates.before)
    fell = (shares.z_scores < -_SIDE_EFFECT_Z) & (before >= _LEAST_SHARE)
    effects = {
        "dominant": (shares.z_scores > CRITICAL_Z) & (settles > _DOMINANT * before.max()) & (settles == settles.max()),
        "too strong": wins_more & (rates.now > _TOO_STRONG) & (settles >= _LEAST_SHARE),
        "wiped out": fell & (targets.direction < 0) & ~targets.banned & (settles < _LEAST_KEPT * before),
        "bystander": fell & ~targets.hit & targets.hit.any() & (settles < before / 2),
    }
    order = np.argsort(-np.maximum(before, settles), kind="stable")
    rows = [(cut.decks[deck], effect) for effect, decks in effects.items() for deck in order if decks[deck]]
    return pd.DataFrame(rows, columns=["archetype", "effect"])
