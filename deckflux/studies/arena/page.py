"""The pages of `arena` and `card_powers`."""

import math

import pandas as pd

from deckflux.reports.page import Page
from deckflux.studies.arena.figures import card_effects, class_moves, weight_curves
from deckflux.studies.arena.result import ArenaFindings, CardFindings
from deckflux.studies.arena.wording import (
    CARD_FORMATS,
    CLASS_FORMATS,
    SCORE_FORMATS,
    WEIGHT_FORMATS,
    arena_answer,
    arena_warnings,
    model_warnings,
    powers_answer,
    reliability_line,
)
from deckflux.studies.opening import open_page

_CARDS_A_CLASS, _NOTICEABLE = 2, 0.01


def arena_page(findings: ArenaFindings) -> Page:
    page = _opening(findings, "Arena balance", arena_answer(findings), arena_warnings(findings))
    page.heading("Classes")
    page.figure(class_moves(findings.classes))
    page.table(findings.classes, "classes", CLASS_FORMATS)
    under = "the planted card strengths" if findings.logs.synthetic else "the fitted card model, so they cannot test it"
    page.note(
        f"Low and high bound an 80% interval of today's win rate. Predicted is the optimiser's figure. The simulated "
        f"figures are from {findings.simulated_games:,} fresh games between decks drafted three cards at a time, "
        f"under {under}. A class is at its limit when the constraints let it move no further."
    )
    page.heading("Draft weights")
    page.figure(
        weight_curves(findings.weights, findings.classes["class"].tolist(), findings.max_change),
        "A card's weight is how often a draft offers it, and each dot is a card. A class that wins too much is offered "
        "its strong cards less and its weak ones more; a class that wins too little, the reverse.",
    )
    page.table(findings.constraints.drop(columns="worst_breach"), "constraints")
    page.heading("The changes that matter most", 3)
    page.table(_largest_changes(findings), formats=WEIGHT_FORMATS)
    page.table(findings.weights, "weights", WEIGHT_FORMATS, folded="Every card's buckets and weight")
    page.heading("The card model")
    page.figure(card_effects(findings.cards, findings.logs.evidence), "Strongest and weakest, with 80% intervals.")
    _evidence(page, findings)
    page.heading("What players do next")
    page.text("The scenario beside this report applies the weights as a hotfix, and shows how class choice responds:")
    page.code("deckflux run hotfix.toml --out what-if")
    return page


def powers_page(findings: CardFindings) -> Page:
    page = _opening(findings, "Card powers", powers_answer(findings), model_warnings(findings))
    page.figure(card_effects(findings.cards, findings.logs.evidence), "Strongest and weakest, with 80% intervals.")
    page.text("Name the file beside this report in a scenario, and its cards take these powers:")
    page.code('[meta]\npowers = "powers.csv"')
    page.heading("The card model")
    _evidence(page, findings)
    return page


def _opening(findings: CardFindings, title: str, answer: str, warnings: list[str]) -> Page:
    logs = findings.logs
    return open_page(title, [f"{logs.name}: {len(logs.won):,} games, with the cards {logs.evidence}"], answer, warnings)


def _evidence(page: Page, findings: CardFindings) -> None:
    held_out = "players" if findings.logs.named_players else "games"
    page.text(
        f"Each model is scored on {held_out} that it was not fitted on; a lower log loss is better. Gain is over the "
        "model above, with its 80% interval. The controls are who went first and how many cards each side had"
        + (", with the mana spent." if findings.logs.evidence == "played" else ".")
    )
    page.table(findings.scores, "scores", SCORE_FORMATS)
    page.text(reliability_line(findings))
    if not math.isnan(findings.model.borne_out):
        page.text(
            f"In held-out games the cards mattered {findings.model.borne_out:.2f} times as much as the model said "
            f"(standard error {findings.model.borne_out_error:.2f}). Above 1, its effects are shrunk on the safe side."
        )
    page.table(findings.cards, "cards", CARD_FORMATS, folded="Every card's effect")
    page.heading("The data", 3)
    page.bullets(findings.logs.notes)


def _largest_changes(findings: ArenaFindings) -> pd.DataFrame:
    weights = findings.weights[(findings.weights["multiplier"] - 1).abs() >= _NOTICEABLE]
    impact = ((weights["new_appearance"] - weights["appearance"]) * weights["win_rate_effect"]).abs()
    ranked = weights.loc[impact.sort_values(ascending=False, kind="stable").index]
    largest: pd.DataFrame = pd.concat(
        ranked[ranked["class"] == name].head(_CARDS_A_CLASS) for name in findings.classes["class"]
    )
    return largest.filter(["class", "card", "win_rate_effect", "multiplier", "weight", "new_weight"])
