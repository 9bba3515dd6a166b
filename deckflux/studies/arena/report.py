"""The words and pages of `arena`, for the report, the terminal and JSON alike."""

import math
from collections.abc import Callable
from typing import TYPE_CHECKING

import pandas as pd

from deckflux.reports.numbers import percent, points
from deckflux.reports.page import Page

if TYPE_CHECKING:
    from deckflux.studies.arena.result import ArenaBalance, CardStudy

# Below this split-half correlation, less than about four fifths of the spread between cards is real.
_RELIABLE = 0.7
_CARDS_A_CLASS, _NOTICEABLE = 2, 0.01

Formats = dict[str, Callable[[float], str]]


def _decimals(places: int) -> Callable[[float], str]:
    return lambda value: f"{value:.{places}f}".replace("-", "−")


CLASS_FORMATS: Formats = dict.fromkeys(
    ("share", "win_rate", "low", "high", "predicted", "simulated_before", "simulated_after"), percent
)
CARD_FORMATS: Formats = dict.fromkeys(("win_rate_effect", "low", "high"), points) | {"power_change": _decimals(1)}
SCORE_FORMATS: Formats = dict.fromkeys(("log_loss", "gain", "low", "high"), _decimals(4)) | {"accuracy": percent}
_WEIGHT_FORMATS: Formats = {
    **CARD_FORMATS,
    **dict.fromkeys(("multiplier", "weight", "new_weight"), _decimals(2)),
    **dict.fromkeys(("appearance", "new_appearance"), lambda chance: f"{chance:.2%}"),
    "pick_rate": percent,
}


def balance_answer(balance: "ArenaBalance") -> str:
    classes, limit = balance.classes, f"±{100 * balance.max_change:g}%"
    now, after = (
        f"{percent(classes[key].min())}–{percent(classes[key].max())}" for key in ("win_rate", "simulated_after")
    )
    moved = f"Weights within {limit} take the classes' win rates from {now} to {after} in simulated drafts."
    short = classes[~classes["reachable"]]
    if short.empty:
        return f"{moved} 50% is within reach for every class."
    best = ", ".join(f"{name} ({percent(rate)})" for name, rate in zip(short["class"], short["predicted"], strict=True))
    return f"{moved} 50% is out of reach, and this is the best that can be had, for {best}."


def powers_answer(study: "CardStudy") -> str:
    best, worst = study.cards.iloc[0], study.cards.iloc[-1]
    return (
        f"Powers of {len(study.cards):,} cards from {len(study.logs.won):,} games. For each copy "
        f"{study.logs.evidence}, they run from {points(best['win_rate_effect'])} points of win rate ({best['card']}) "
        f"to {points(worst['win_rate_effect'])} ({worst['card']})."
    )


def reliability_line(study: "CardStudy") -> str:
    halves = "players" if study.logs.named_players else "games"
    if math.isnan(study.model.reliability):
        return "Reliability: too few cards are seen often enough to measure it."
    return f"Reliability: card effects fitted on two halves of the {halves} correlate at {study.model.reliability:.2f}."


def model_warnings(study: "CardStudy") -> list[str]:
    warnings = []
    if not study.model.cards_help:
        warnings.append("The cards do not clearly improve held-out predictions: do not act on these results.")
    elif not study.model.reliability >= _RELIABLE:
        warnings.append(
            "The card effects are noisy, and are shrunk for it: trust the broad order, not one card's place."
        )
    if study.logs.evidence == "played":
        warnings.append(
            "These logs list cards played, not drawn. Only the first turns count, with mana spent held equal, so an "
            "effect is an association, finishers are underrated, and cards too dear to play by then are missing."
        )
    return warnings


def draft_warnings(balance: "ArenaBalance") -> list[str]:
    warnings = [f"Constraint not met: {name}." for name in balance.constraints.query("not holds")["constraint"]]
    if balance.relative_only:
        warnings.append(
            "There is no pick data, so the present weights are unknown: the output is relative multipliers of them, "
            "buckets follow win rate alone, and simulated players pick at random."
        )
    if not balance.logs.legendary:
        warnings.append("No card is marked as legendary, so none has a bucket apart; pick data or a card file can say.")
    return warnings


def balance_report(balance: "ArenaBalance") -> Page:
    from deckflux.studies.arena.figures import card_effects, weight_curves

    page = _opening(balance, "Arena balance")
    page.heading("Classes")
    page.figure(balance.plot())
    page.table(balance.classes, "classes", CLASS_FORMATS)
    under = "the planted card strengths" if balance.logs.synthetic else "the fitted card model, so they cannot test it"
    page.note(
        f"Low and high bound an 80% interval of today's win rate. Predicted is the optimiser's figure. The simulated "
        f"figures are from {balance.simulated_games:,} fresh games between decks drafted three cards at a time, "
        f"under {under}. A class is at its limit when the constraints let it move no further."
    )
    page.heading("Draft weights")
    page.figure(weight_curves(balance.weights, balance.classes["class"].tolist(), balance.max_change))
    page.table(balance.constraints.drop(columns="worst_breach"), "constraints")
    page.heading("The changes that matter most", 3)
    page.table(_largest_changes(balance), formats=_WEIGHT_FORMATS)
    page.table(balance.weights, "weights", _WEIGHT_FORMATS, folded="Every card's buckets and weight")
    page.heading("The card model")
    page.figure(card_effects(balance.cards, balance.logs.evidence), "Strongest and weakest, with 80% intervals.")
    _evidence(page, balance)
    page.heading("What players do next")
    page.text("The scenario beside this report applies the weights as a hotfix, and shows how class choice responds:")
    page.code("deckflux run hotfix.toml --out what-if")
    return page


def powers_report(study: "CardStudy") -> Page:
    page = _opening(study, "Card powers")
    page.figure(study.plot(), "Strongest and weakest, with 80% intervals.")
    page.text("Name the file beside this report in a scenario, and its cards take these powers:")
    page.code('[meta]\npowers = "powers.csv"')
    page.heading("The card model")
    _evidence(page, study)
    return page


def _opening(study: "CardStudy", title: str) -> Page:
    page = Page(title, f"{study.logs.name}: {len(study.logs.won):,} games, with the cards {study.logs.evidence}")
    page.answer(study.answer)
    for warning in study.warnings:
        page.warning(warning)
    return page


def _evidence(page: Page, study: "CardStudy") -> None:
    held_out = "players" if study.logs.named_players else "games"
    page.text(
        f"Each model is scored on {held_out} that it was not fitted on; a lower log loss is better. Gain is over the "
        "model above, with its 80% interval. The controls are who went first and how many cards each side had"
        + (", with the mana spent." if study.logs.evidence == "played" else ".")
    )
    page.table(study.scores, "scores", SCORE_FORMATS)
    page.text(reliability_line(study))
    if not math.isnan(study.model.borne_out):
        page.text(
            f"In held-out games the cards mattered {study.model.borne_out:.2f} times as much as the model said "
            f"(standard error {study.model.borne_out_error:.2f}). Above 1, its effects are shrunk on the safe side."
        )
    page.table(study.cards, "cards", CARD_FORMATS, folded="Every card's effect")
    page.heading("The data", 3)
    page.bullets(study.logs.notes)


def _largest_changes(balance: "ArenaBalance") -> pd.DataFrame:
    weights = balance.weights[(balance.weights["multiplier"] - 1).abs() >= _NOTICEABLE]
    impact = ((weights["new_appearance"] - weights["appearance"]) * weights["win_rate_effect"]).abs()
    ranked = weights.loc[impact.sort_values(ascending=False, kind="stable").index]
    largest: pd.DataFrame = pd.concat(
        ranked[ranked["class"] == name].head(_CARDS_A_CLASS) for name in balance.classes["class"]
    )
    return largest.filter(["class", "card", "win_rate_effect", "multiplier", "weight", "new_weight"])
