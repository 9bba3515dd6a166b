"""Whether a patch moved the decks that it was meant to, and what else it did."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd

from deckflux.core.arrays import Floats
from deckflux.core.intervals import STANDARD_ERRORS
from deckflux.studies.review.drift import MOVED, Movement
from deckflux.studies.review.patch import Cut
from deckflux.studies.review.settling import Settling
from deckflux.studies.review.targets import Targets
from deckflux.studies.review.win_rates import WinRates

Finding = Literal["worked", "partly", "failed", "too early", "too close", "no aim"]

AS_MEANT, WRONG_WAY, UNMOVED, TOO_EARLY, UNCLEAR = "as meant", "wrong way", "unmoved", "too early", "unclear"

# The data must be able to show the loss of this part of a deck's players, before the deck is called unmoved.
_WORTH_SHOWING = 1 / 3
_MOSTLY = 0.75
# Every deck is searched for side effects, so they need better evidence: one chance in a hundred, either way.
_CLEAR = 2.58
_LEAST_SHARE, _LEAST_KEPT, _TOO_STRONG, _DOMINANT = 0.03, 0.2, 0.55, 1.1


@dataclass(frozen=True, eq=False)
class Verdict:
    """`checks` is the evidence: a row for each deck that was meant to move, or for each condition of the goals."""

    finding: Finding
    checks: pd.DataFrame
    times_the_data: float = 1.0  # how much of it since the patch would decide what is too early to say


def judge_targets(cut: Cut, targets: Targets, shares: Movement, win_rates: Movement) -> Verdict:
    """Each deck counts by its share, times how far it owns the changed cards.

    One that the patch both hurts and helps counts only if no deck is pushed one way.
    """
    before, after = cut.before.shares, cut.after.shares
    weight = targets.owns * np.where(targets.pushed > 0, np.maximum(before, after), before)
    judged = (weight > 0) & (targets.pushed != 0 if targets.pushed.any() else targets.hit)
    status, needed = _statuses(before, targets.pushed, shares, win_rates)
    if cut.days_too_early:  # a period that is partly from before the patch can show a move, but rules none out
        status, needed = np.where(np.isin(status, (UNMOVED, UNCLEAR)), TOO_EARLY, status), np.maximum(needed, 2)
    checks = pd.DataFrame({"archetype": cut.timeline.names, "status": status, "weight": weight})[judged]
    checks = checks.assign(weight=checks["weight"] / checks["weight"].sum())
    checks = checks.sort_values("weight", ascending=False, kind="stable")
    meant, early, unclear = (
        checks.loc[checks["status"] == own, "weight"].sum() for own in (AS_MEANT, TOO_EARLY, UNCLEAR)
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


def _statuses(before: Floats, pushed: Floats, shares: Movement, win_rates: Movement) -> tuple[np.ndarray, Floats]:
    """`[deck]`: its status, and how many times the data would show a change that is worth showing.

    No more is asked for than leaves drift as much the larger doubt. A deck for which that is under twice the data, and
    such a change is neither shown nor ruled out, is unclear.
    """
    direction = np.where(pushed == 0, np.sign(shares.errors), pushed)
    worth = np.sqrt(before) * (1 - np.sqrt(1 - _WORTH_SHOWING))
    wanted = np.maximum((worth / (MOVED + STANDARD_ERRORS)) ** 2 - shares.rest, shares.rest / 4 + 1e-12)
    cases = [
        (direction * shares.errors > MOVED, AS_MEANT),
        (direction * shares.errors < -MOVED, WRONG_WAY),
        (np.where(pushed == 0, win_rates.moved, pushed * win_rates.errors > MOVED), AS_MEANT),
        (worth - direction * shares.size > STANDARD_ERRORS * np.sqrt(shares.sampling + shares.rest), UNMOVED),
        (shares.sampling >= 2 * wanted, TOO_EARLY),
    ]
    return np.select([holds for holds, _ in cases], [status for _, status in cases], UNCLEAR), shares.sampling / wanted


def side_effects(
    cut: Cut, targets: Targets, settling: Settling, rates: WinRates, shares: Movement, win_rates: Movement
) -> pd.DataFrame:
    """What the patch broke: `archetype` and `effect`, the worst first."""
    before, settles = cut.before.shares, settling.shares
    surely_wins = rates.now - MOVED * np.sqrt(rates.variance())
    fell = (shares.errors < -_CLEAR) & (before >= _LEAST_SHARE)
    effects = {
        "dominant": (shares.errors > MOVED) & (settles > _DOMINANT * before.max()) & (settles == settles.max()),
        "too strong": (win_rates.errors > _CLEAR) & (rates.now > _TOO_STRONG) & (surely_wins > rates.earlier),
        "wiped out": fell & (targets.pushed < 0) & ~targets.banned & (settles < _LEAST_KEPT * before),
        "bystander": fell & ~targets.hit & targets.hit.any() & (settles < before / 2),
    }
    effects["too strong"] &= settles >= _LEAST_SHARE
    order = np.argsort(-np.maximum(before, settles), kind="stable")
    rows = [(cut.timeline.names[deck], effect) for effect, decks in effects.items() for deck in order if decks[deck]]
    return pd.DataFrame(rows, columns=["archetype", "effect"])
