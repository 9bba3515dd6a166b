"""The sentences and number formats of a balance search, for the report, the terminal and JSON alike."""

import pandas as pd

from deckflux.core.words import counted
from deckflux.reports.numbers import percent, points, whole_percent
from deckflux.studies.balance.result import BalanceFindings

# The trade-off as reports and the terminal show it.
PATCH_COLUMNS = ("patch", "size", "miss", "confirmed", "across_behaviours", "across_all", "collateral")
PATCH_FORMATS = {"miss": points, "across_behaviours": whole_percent, "across_all": whole_percent, "collateral": percent}


def balance_answer(findings: BalanceFindings) -> str:
    row, goal = findings.patches.iloc[findings.chosen], " and ".join(findings.goal.clauses())
    if not findings.met:
        most = counted(findings.budget.max_changes, "change")
        return (
            f"No patch of at most {most} was found that gives {goal}. The closest, "
            f"“{row['patch']}”, misses by {100 * row['miss']:.1f} points; allow more changes or larger steps."
        )
    if not findings.events:
        return f"No patch is needed: the meta already has {goal}."
    agents = f"Agents on fresh seeds {'confirm' if row['confirmed'] else 'do not confirm'} it"
    holding, link = row["across_behaviours"], "and" if row["confirmed"] else "though"
    holds = "" if pd.isna(holding) else f", {link} it holds for {holding:.0%} of plausible behaviours"
    return f"“{row['patch']}” gives {goal} after {findings.setup.periods} periods. {agents}{holds}."


def top_deck_verdict(findings: BalanceFindings) -> str:
    """Whether the search beats simply nerfing the top deck's cards, in a sentence."""
    simple, row = findings.patches.iloc[-1], findings.patches.iloc[findings.chosen]
    if simple["source"] != "top deck":
        return ""
    named = f"simply nerfing the top deck (“{simple['patch']}”)"
    if not simple["meets_goal"]:
        better = row["miss"] < simple["miss"] - 1e-6
        verdict = "beats" if better else "does not beat"
        return f"This {verdict} {named}, which misses by {100 * simple['miss']:.1f} points."
    verdict = "beats" if (row["size"], row["collateral"]) < (simple["size"], simple["collateral"]) else "does not beat"
    return (
        f"This {verdict} {named}: size {row['size']:g} against {simple['size']:g}, and it hits bystanders with "
        f"{row['collateral']:.1%} of play against {simple['collateral']:.1%}."
    )
