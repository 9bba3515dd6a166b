"""What a designer weighs between candidates, as numbers and as the table that opens the report."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from deckflux.analysis.information import entropy
from deckflux.core.names import NEW_DECKS
from deckflux.core.words import counted
from deckflux.reports.numbers import percent, points
from deckflux.studies.whatif.outcomes import GONE_BELOW
from deckflux.studies.whatif.runs import Arm

# A smaller deck's win rate is mostly a guess, and its end is no news.
NOTABLE_SHARE = 0.01
MEANING = (
    "Brackets hold 80% intervals. The strongest deck has the best win rate among those with 1% of play. Variety is the "
    "number of equally played decks that would be as varied. Bystanders are decks that the patch changes without "
    "aiming at them. A deck is killed if it keeps under a quarter of its share; the risk is that of any deck above 1%. "
    "Each deck's fate is drawn apart, so the risk errs high for a card that many decks hold."
)
_MOST_AIMS = 4


def top_deck(arm: Arm) -> dict[str, Any]:
    single = pd.Series(arm.shares[-1], arm.names).drop(NEW_DECKS, errors="ignore")
    return {"top_deck": single.idxmax(), "top_share": single.max()}


def effective_decks(arm: Arm) -> float:
    return float(2 ** entropy(arm.shares[-1]))


def decision_row(name: str, arm: Arm, baseline: Arm, aims: Sequence[str]) -> dict[str, Any]:
    """The last period of `arm`, which may be the baseline itself."""
    shares, win_rates = (pd.Series(values[-1], arm.names) for values in (arm.shares, arm.win_rates))
    before = pd.Series(arm.aligned(baseline.shares[-1], baseline), arm.names)
    single, change = shares.drop(NEW_DECKS, errors="ignore"), shares - before
    strengths = win_rates[single.index[single >= min(NOTABLE_SHARE, single.max())]]
    hit = {arm.names[deck] for deck in arm.expected.world.roster.hit - baseline.expected.world.roster.hit}
    bystanders = [deck for deck in arm.names if deck in hit and deck not in aims and before[deck] > 0]
    row = {
        "candidate": name,
        "aims": "; ".join(aims),
        "aimed_share": shares[list(aims)].sum() if aims else np.nan,
        "aimed_change": change[list(aims)].sum() if aims else np.nan,
        "moved": change.abs().sum() / 2,
        **top_deck(arm),
        "strongest_deck": strengths.idxmax(),
        "strongest_win_rate": strengths.max(),
        "effective_decks": effective_decks(arm),
        "bystanders": len(bystanders),
        "bystander_share": before[bystanders].sum(),
        "bystander_change": change[bystanders].sum(),
        "kill_chance": np.nan,
        "most_at_risk": "",
    }
    if arm.drawn_kept is not None:
        killed = (arm.drawn_kept < GONE_BELOW) & (before.to_numpy() >= NOTABLE_SHARE)
        at_risk = arm.names[int(killed.sum(axis=0).argmax())] if killed.any() else ""
        row |= {"kill_chance": killed.any(axis=1).mean(), "most_at_risk": at_risk}
    return row


def decision_text(
    decision: pd.DataFrame, effects: pd.DataFrame, aims: Mapping[str, Sequence[str]], changes: Mapping[str, str]
) -> pd.DataFrame:
    """A column for each row of `decision`, the first of which is no patch, and a row for each thing to weigh."""
    # Each candidate's first aim comes before any one's second.
    ranked = sorted((rank, number, deck) for number, own in enumerate(aims.values()) for rank, deck in enumerate(own))
    decks = list(dict.fromkeys(deck for *_, deck in ranked))[: max(_MOST_AIMS, len(aims))]
    differ = len({frozenset(own) for own in aims.values()}) > 1
    columns = {}
    for row in decision.to_dict("records"):
        name = row["candidate"]
        patched = name in aims
        own = effects[effects["candidate"] == name] if patched else effects.drop_duplicates("archetype")
        cells = {"Changes": changes.get(name, "")}
        if differ:
            cells["Aims at"] = "\n".join(aims.get(name, ())[:_MOST_AIMS])
        by_deck = own.set_index("archetype").to_dict("index")
        cells |= {f"Share of {deck}": _share(by_deck.get(deck), patched) for deck in decks}
        cells |= {
            "Top deck": f"{row['top_deck']}\n{percent(row['top_share'])}",
            "Strongest deck": f"{row['strongest_deck']}\nwins {percent(row['strongest_win_rate'])}",
            "Variety": f"{row['effective_decks']:.1f} decks",
            "Bystanders": _bystanders(row) if patched else "",
            "Risk of killing a deck": _risk(row) if patched else "",
        }
        columns[name] = cells
    return pd.DataFrame(columns).replace("", "–")


def _share(deck: Mapping[Any, Any] | None, patched: bool) -> str:
    if deck is None or (not patched and pd.isna(deck["baseline_win_rate"])):
        return ""
    before = deck["baseline_share"]
    if not patched:
        return f"{percent(before)}\nwins {percent(deck['baseline_win_rate'])}"
    if pd.isna(deck["win_rate"]):
        return "gone"
    interval = f"{100 * (before + deck['low']):.1f}–{percent(before + deck['high'])}"
    return f"{percent(deck['share'])} ({interval})\nwins {percent(deck['win_rate'])}"


def _bystanders(row: Mapping[Any, Any]) -> str:
    if not row["bystanders"]:
        return "none"
    size = f"{counted(row['bystanders'], 'deck')} with {percent(row['bystander_share'])}"
    return f"{size}\n{points(row['bystander_change'])} points"


def _risk(row: Mapping[Any, Any]) -> str:
    if pd.isna(row["kill_chance"]):
        return ""
    if row["kill_chance"] < 0.005:
        return "under 1%"
    return f"{row['kill_chance']:.0%}\nmostly {row['most_at_risk']}"
