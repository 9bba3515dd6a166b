"""The sentences and number formats of `arena`, for the report, the terminal and JSON alike."""

import math

from deckflux.reports.numbers import decimals, fine_percent, percent, points
from deckflux.studies.arena.result import ArenaFindings, CardFindings
from deckflux.studies.result import Formats

# Below this split-half correlation, less than about four fifths of the spread between cards is real.
_RELIABLE = 0.7


CLASS_FORMATS: Formats = dict.fromkeys(
    ("share", "win_rate", "low", "high", "predicted", "simulated_before", "simulated_after"), percent
)
CARD_FORMATS: Formats = dict.fromkeys(("win_rate_effect", "low", "high"), points) | {"power_change": decimals(1)}
SCORE_FORMATS: Formats = dict.fromkeys(("log_loss", "gain", "low", "high"), decimals(4)) | {"accuracy": percent}
WEIGHT_FORMATS: Formats = {
    **CARD_FORMATS,
    **dict.fromkeys(("multiplier", "weight", "new_weight"), decimals(2)),
    **dict.fromkeys(("appearance", "new_appearance"), fine_percent),
    "pick_rate": percent,
}


def arena_answer(findings: ArenaFindings) -> str:
    classes, limit = findings.classes, f"±{100 * findings.max_change:g}%"
    now, after = (
        f"{percent(classes[key].min())}–{percent(classes[key].max())}" for key in ("win_rate", "simulated_after")
    )
    moved = f"Weights within {limit} take the classes' win rates from {now} to {after} in simulated drafts."
    short = classes[~classes["reachable"]]
    if short.empty:
        return f"{moved} 50% is within reach for every class."
    best = ", ".join(f"{name} ({percent(rate)})" for name, rate in zip(short["class"], short["predicted"], strict=True))
    return f"{moved} 50% is out of reach, and this is the best that can be had, for {best}."


def powers_answer(findings: CardFindings) -> str:
    best, worst = findings.cards.iloc[0], findings.cards.iloc[-1]
    return (
        f"Powers of {len(findings.cards):,} cards from {len(findings.logs.won):,} games. For each copy "
        f"{findings.logs.evidence}, they run from {points(best['win_rate_effect'])} points of win rate "
        f"({best['card']}) to {points(worst['win_rate_effect'])} ({worst['card']})."
    )


def reliability_line(findings: CardFindings) -> str:
    halves = "players" if findings.logs.named_players else "games"
    if math.isnan(findings.model.reliability):
        return "Reliability: too few cards are seen often enough to measure it."
    return (
        f"Reliability: card effects fitted on two halves of the {halves} correlate at {findings.model.reliability:.2f}."
    )


def model_warnings(findings: CardFindings) -> list[str]:
    warnings = []
    if not findings.model.cards_help:
        warnings.append("The cards do not clearly improve held-out predictions: do not act on these results.")
    elif not findings.model.reliability >= _RELIABLE:
        warnings.append(
            "The card effects are noisy, and are shrunk for it: trust the broad order, not one card's place."
        )
    if findings.logs.evidence == "played":
        warnings.append(
            "These logs list cards played, not drawn. Only the first turns count, with mana spent held equal, so an "
            "effect is an association, finishers are underrated, and cards too dear to play by then are missing."
        )
    return warnings


def arena_warnings(findings: ArenaFindings) -> list[str]:
    warnings = [f"Constraint not met: {name}." for name in findings.constraints.query("not holds")["constraint"]]
    if findings.relative_only:
        warnings.append(
            "There is no pick data, so the present weights are unknown: the output is relative multipliers of them, "
            "buckets follow win rate alone, and simulated players pick at random."
        )
    if not findings.logs.legendary:
        warnings.append("No card is marked as legendary, so none has a bucket apart; pick data or a card file can say.")
    return warnings + model_warnings(findings)
