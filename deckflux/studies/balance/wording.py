"""The sentences and number formats of a balance search, for the report, the terminal and JSON alike."""

import math
from typing import Any

import pandas as pd

from deckflux.core.words import counted, with_and
from deckflux.reports.numbers import percent, whole_percent
from deckflux.studies.balance.result import BalanceFindings
from deckflux.studies.balance.search import WORTH_SHOWING
from deckflux.studies.whatif.timing import time_span

_MOST_NAMED = 3
_SAME_COLLATERAL = 0.02
_BREACHES = {
    "share": "{} holds {}% of play",
    "win_rate": "{} wins {}%",
    "class_win_rate": "the {} class wins {}%",
    "matchup": "{} wins {}%",
    "effective_decks": "{} has {} effective decks",
}


def _places_for(gap: float) -> int:
    """Enough decimal places that a gap does not read as none."""
    return min(max(1, -math.floor(math.log10(abs(gap)))), 6) if gap else 1


def _miss_points(miss: float) -> str:
    return f"{100 * miss:+.{_places_for(100 * miss)}f}".replace("-", "−")


# The trade-off as reports and the terminal show it.
PATCH_COLUMNS = ("patch", "size", "miss", "confirmed", "across_behaviours", "across_all", "collateral")
PATCH_FORMATS = {
    "miss": _miss_points,
    "across_behaviours": whole_percent,
    "across_all": whole_percent,
    "collateral": percent,
    "bystanders": percent,
}


def shown_patches(findings: BalanceFindings) -> pd.DataFrame:
    patches = findings.patches
    names = patches["patch"].where(patches["source"] == "search", "Obvious: " + patches["patch"])
    return patches[list(PATCH_COLUMNS)].assign(patch=names)


def shown_breaches(findings: BalanceFindings) -> pd.DataFrame:
    """As text, all that breaks the goal without a patch or after the chosen one."""
    rows = []
    for row in dict.fromkeys((findings.chosen, 0)):
        for breach in findings.breaches_at(row).itertuples():
            value, limit = _value_and_limit(breach)
            unit = "" if breach.measure == "effective_decks" else "%"
            when = "after the patch" if row else "without a patch"
            rows.append((when, breach.subject, str(breach.measure).replace("_", " "), value + unit, limit + unit))
    return pd.DataFrame(rows, columns=["when", "what", "measure", "value", "limit"])


def balance_answer(findings: BalanceFindings) -> str:
    row, goal = findings.patches.iloc[findings.chosen], " and ".join(findings.goal.clauses())
    if not findings.met:
        most, left = counted(findings.budget.max_changes, "change"), _breaches_in_words(findings, findings.chosen)
        closest = (
            f"With the closest, “{row['patch']}”," if findings.events else "None does better than no patch, with which"
        )
        return f"No patch of at most {most} was found that gives {goal}. {closest} {left}. {_advice(findings)}"
    if not findings.events:
        return f"No patch is needed: the meta already has {goal}."
    agents = f"Agents on fresh seeds {'confirm' if row['confirmed'] else 'do not confirm'} it"
    holding, link = row["across_behaviours"], "and" if row["confirmed"] else "though"
    holds = "" if pd.isna(holding) else f", {link} it holds for {holding:.0%} of plausible behaviours"
    return (
        f"“{row['patch']}” gives {goal} after {time_span(findings.setup)}. {agents}{holds}. Without a patch, "
        f"{_breaches_in_words(findings, 0)}.{_other_bans(findings)}"
    )


def _other_bans(findings: BalanceFindings) -> str:
    """Lists cannot tell a deck's engine from the other cards that only it plays."""
    working = findings.bans[findings.bans["meets_goal"]]
    if len(working) < 2 or findings.patches["changes"].iloc[findings.chosen] > 1:
        return ""
    alike = working[working["bystanders"] <= working["bystanders"].iloc[0] + _SAME_COLLATERAL]
    cards = [card for card in alike["card"] if not any(getattr(event, "card", "") == card for event in findings.events)]
    if not cards:
        return ""
    named = with_and(cards[:_MOST_NAMED])
    named = f"any one of {named}" if len(cards) > 1 else named
    return f" Banning {named} does as well: lists do not show which of a deck's own cards makes it work."


def top_deck_verdict(findings: BalanceFindings) -> str:
    """How the chosen patch compares with the obvious one. It beats it only if it is no worse in size or result."""
    obvious, row = findings.patches.iloc[-1], findings.patches.iloc[findings.chosen]
    if obvious["source"] != "top deck":
        return ""
    aimed = f"aimed at {with_and(findings.obvious_decks)}"
    if obvious["patch"] == row["patch"]:
        return f"This is the obvious patch, {aimed}; the search found none better."
    named, sizes = (
        f"the obvious patch, {aimed} (“{obvious['patch']}”)",
        f"size {row['size']:g} against {obvious['size']:g}",
    )
    if obvious["meets_goal"]:
        gains = [obvious[column] - row[column] for column in ("size", "collateral")]
        verdict = "beats" if min(gains) >= 0 < max(gains) else "does not beat"
        if min(gains) < 0 < max(gains):
            verdict = f"is {'smaller' if gains[0] > 0 else 'larger'} than"
        unconfirmed = " Agents do not confirm the obvious one." if row["confirmed"] and not obvious["confirmed"] else ""
        return (
            f"This {verdict} {named}, which meets the goal too: {sizes}, and it hits bystanders with "
            f"{row['collateral']:.1%} of play against {obvious['collateral']:.1%}.{unconfirmed}"
        )
    left = f"With the obvious one, {_breaches_in_words(findings, len(findings.patches) - 1)}."
    if not findings.met and row["miss"] > obvious["miss"] - WORTH_SHOWING:
        return f"This comes no closer than {named}: {sizes}. {left}"
    result = "meets the goal, unlike" if findings.met else "comes closer than"
    price = "but is larger" if row["size"] > obvious["size"] else "and is no larger"
    return f"This {result} {named}, {price}: {sizes}. {left}"


def _advice(findings: BalanceFindings) -> str:
    if findings.patches["confirmed"].iloc[findings.chosen]:
        return "Agents on fresh seeds do meet the goal, so that is within simulation noise of it."
    misses = findings.misses
    if stuck := misses.loc[~misses["reachable"], "subject"].unique().tolist():
        return (
            f"No allowed change reaches {with_and(stuck[:_MOST_NAMED])}. Add a list where one is missing, lift a lock "
            "or --nerfs-only, or use --lever strength."
        )
    return "Allow more changes (--max-changes) or larger steps (--max-step)."


def _breaches_in_words(findings: BalanceFindings, row: int) -> str:
    breaches, parts = findings.breaches_at(row), []
    named = _MOST_NAMED if len(breaches) > _MOST_NAMED + 1 else len(breaches)
    for breach in breaches.head(named).itertuples():
        value, limit = _value_and_limit(breach)
        target = f" (limit {limit}%)" if breach.measure == "matchup" else ""
        parts.append(_BREACHES[str(breach.measure)].format(breach.subject, value) + target)
    if len(breaches) > named:
        parts.append(f"{len(breaches) - named:,} more break the goal")
    return with_and(parts)


def _value_and_limit(breach: Any) -> tuple[str, str]:
    scale = 1 if breach.measure == "effective_decks" else 100
    value, limit = scale * breach.value, scale * breach.limit
    return f"{value:.{_places_for(value - limit)}f}", f"{limit:.4g}"
