"""What `arena` and `card_powers` return: their findings, worded and drawn."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from deckflux.io.csv_text import write_csv
from deckflux.reports.page import Page
from deckflux.studies.arena.hotfix import write_hotfix
from deckflux.studies.arena.result import ArenaFindings, CardFindings
from deckflux.studies.arena.wording import (
    CARD_FORMATS,
    CLASS_FORMATS,
    SCORE_FORMATS,
    arena_answer,
    arena_warnings,
    model_warnings,
    powers_answer,
)
from deckflux.studies.result import Formats, Result, jsonable

if TYPE_CHECKING:
    from matplotlib.figure import Figure


POWERS_FILE = "powers.csv"


class CardStudy(CardFindings, Result):
    """What both results say of the card model."""

    @property
    def warnings(self) -> list[str]:
        return model_warnings(self)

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
            return SCORE_FORMATS
        return CARD_FORMATS if "card" in table else CLASS_FORMATS


class CardPowers(CardStudy):
    """Card powers for constructed scenarios. `save` also writes `powers.csv`, for `[meta] powers`."""

    @property
    def answer(self) -> str:
        return powers_answer(self)

    @property
    def table(self) -> pd.DataFrame:
        return self.cards

    def plot(self) -> "Figure":
        from deckflux.studies.arena.figures import card_effects

        return card_effects(self.cards, self.logs.evidence)

    def report(self) -> Page:
        from deckflux.studies.arena.page import powers_page

        return powers_page(self)

    def _write_files(self, folder: Path) -> None:
        write_csv(self.cards[["card", "power_change", "copies"]].round(3), folder / POWERS_FILE)


class ArenaBalance(ArenaFindings, CardStudy):
    """Draft weights, and what they do to each class. `save` also writes `hotfix.toml`, a scenario for `run`."""

    @property
    def answer(self) -> str:
        return arena_answer(self)

    @property
    def table(self) -> pd.DataFrame:
        return self.classes

    @property
    def warnings(self) -> list[str]:
        return arena_warnings(self)

    def plot(self) -> "Figure":
        from deckflux.studies.arena.figures import class_moves

        return class_moves(self.classes)

    def report(self) -> Page:
        from deckflux.studies.arena.page import arena_page

        return arena_page(self)

    def to_json(self) -> dict[str, Any]:
        tables = {"classes": self.classes, "constraints": self.constraints, "weights": self.weights}
        return super().to_json() | dict(jsonable({"relative_only": self.relative_only, **tables}))

    def _write_files(self, folder: Path) -> None:
        write_hotfix(folder, self.logs, self.model.class_fit.classes, self.classes, self.seed)
