"""What `arena` and `card_powers` return."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from deckflux.core.intervals import STANDARD_ERRORS
from deckflux.io.csv_text import write_csv
from deckflux.io.decklists.powers import LOGITS_PER_DRAWN_POWER, LOGITS_PER_PLAYED_POWER
from deckflux.reports.page import Page
from deckflux.studies.arena import report as reports
from deckflux.studies.arena.hotfix import write_hotfix
from deckflux.studies.arena.logs import GameLogs
from deckflux.studies.arena.scoring import CardModel
from deckflux.studies.result import Formats, Result, jsonable

if TYPE_CHECKING:
    from matplotlib.figure import Figure

POWERS_FILE = "powers.csv"


@dataclass(frozen=True, eq=False, repr=False)
class CardStudy(Result):
    """What both results know: the games, and the card model fitted on them."""

    logs: GameLogs
    model: CardModel

    @cached_property
    def cards(self) -> pd.DataFrame:
        """Strongest first. `win_rate_effect` is for one copy against an average card; `low` and `high` bound 80%."""
        effects, margin = self.model.win_rate_effects, STANDARD_ERRORS * self.model.win_rate_errors
        per_power = LOGITS_PER_DRAWN_POWER if self.logs.evidence == "drawn" else LOGITS_PER_PLAYED_POWER
        columns = {
            "card": self.logs.cards,
            "copies": self.logs.copies_by_class().sum(axis=0).astype(np.int64),
            "win_rate_effect": effects,
            "low": effects - margin,
            "high": effects + margin,
            "power_change": self.model.fit.cards / per_power,
        }
        return pd.DataFrame(columns).sort_values("win_rate_effect", ascending=False, kind="stable", ignore_index=True)

    @property
    def scores(self) -> pd.DataFrame:
        """Each model's log loss on held-out players, and its gain on the one above with an 80% interval."""
        return self.model.scores

    @property
    def warnings(self) -> list[str]:
        return reports.model_warnings(self)

    def to_json(self) -> dict[str, Any]:
        document = {
            "answer": self.answer,
            "games": len(self.logs.won),
            "evidence": self.logs.evidence,
            "synthetic": self.logs.synthetic,
            "scores": self.scores,
            "reliability": self.model.reliability,
            "held_out_slope": self.model.borne_out,
            "warnings": self.warnings,
            "notes": self.logs.notes,
            "cards": self.cards,
        }
        return dict(jsonable(document))

    def _formats(self, table: pd.DataFrame) -> Formats:
        if "log_loss" in table:
            return reports.SCORE_FORMATS
        return reports.CARD_FORMATS if "card" in table else reports.CLASS_FORMATS


class CardPowers(CardStudy):
    """Card powers for constructed scenarios. `save` also writes `powers.csv`, for `[meta] powers`."""

    @property
    def answer(self) -> str:
        return reports.powers_answer(self)

    @property
    def table(self) -> pd.DataFrame:
        return self.cards

    def plot(self) -> "Figure":
        from deckflux.studies.arena.figures import card_effects

        return card_effects(self.cards, self.logs.evidence)

    def report(self) -> Page:
        return reports.powers_report(self)

    def _write_files(self, folder: Path) -> None:
        write_csv(self.cards[["card", "power_change", "copies"]].round(3), folder / POWERS_FILE)


@dataclass(frozen=True, eq=False, repr=False)
class ArenaBalance(CardStudy):
    """Draft weights, and what they do to each class. `save` also writes `hotfix.toml`, a scenario for `run`."""

    classes: pd.DataFrame
    weights: pd.DataFrame
    constraints: pd.DataFrame
    max_change: float
    simulated_games: int
    seed: int

    @property
    def relative_only(self) -> bool:
        """Without pick data the present weights are unknown, and only multipliers of them are given."""
        return "new_weight" not in self.weights

    @property
    def answer(self) -> str:
        return reports.balance_answer(self)

    @property
    def table(self) -> pd.DataFrame:
        return self.classes

    @property
    def warnings(self) -> list[str]:
        return reports.draft_warnings(self) + super().warnings

    def plot(self) -> "Figure":
        from deckflux.studies.arena.figures import class_moves

        return class_moves(self.classes)

    def report(self) -> Page:
        return reports.balance_report(self)

    def to_json(self) -> dict[str, Any]:
        tables = {"classes": self.classes, "constraints": self.constraints, "weights": self.weights}
        return super().to_json() | dict(jsonable({"relative_only": self.relative_only, **tables}))

    def _write_files(self, folder: Path) -> None:
        write_hotfix(folder, self.logs, self.model.class_fit.classes, self.classes, self.seed)
