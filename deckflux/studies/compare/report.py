"""What `compare` returns: its findings, worded and drawn."""

from dataclasses import asdict
from typing import TYPE_CHECKING, Any

import pandas as pd

from deckflux.reports.page import Page
from deckflux.studies.compare.movement import dynamics_answer, dynamics_text
from deckflux.studies.compare.result import ComparisonFindings
from deckflux.studies.compare.wording import (
    FORMATS,
    PERIOD_COLUMNS,
    comparison_answer,
    comparison_notes,
    comparison_warnings,
)
from deckflux.studies.result import Formats, Result, jsonable

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class Comparison(ComparisonFindings, Result):
    """How far one series is from another."""

    @property
    def notes(self) -> list[str]:
        """How the series were aligned, and what the numbers leave out."""
        return comparison_notes(self)

    @property
    def warnings(self) -> list[str]:
        """Signs that the two series do not measure the same thing."""
        return comparison_warnings(self)

    @property
    def answer(self) -> str:
        return comparison_answer(self)

    @property
    def dynamics_answer(self) -> str:
        """How the two series differ in movement and variety. Empty for a single period."""
        return dynamics_answer(self)

    @property
    def table(self) -> pd.DataFrame:
        return self.periods

    def plot(self) -> "Figure":
        from deckflux.analysis.plots.overlay import plot_distances

        return plot_distances(self.periods, self.reference.events)

    def readable(self, table: pd.DataFrame | None = None) -> pd.DataFrame:
        return dynamics_text(self) if table is self.dynamics else super().readable(table)

    def _formats(self, table: pd.DataFrame) -> Formats:
        return FORMATS

    def _glance(self) -> pd.DataFrame:
        return self.periods[PERIOD_COLUMNS].dropna(axis=1, how="all")

    def report(self) -> Page:
        from deckflux.studies.compare.page import comparison_page

        return comparison_page(self)

    def to_json(self) -> dict[str, Any]:
        document = {
            "reference": self.names[0],
            "other": self.names[1],
            "answer": self.answer,
            "aligned_by": self.alignment.by,
            "settings": asdict(self.measure) | {"seed": self.seed},
            "summary": self.summary.to_dict(),
            "dynamics": self.dynamics.to_dict(),
            "dynamics_answer": self.dynamics_answer,
            "periods": self.periods,
            "decks": self.decks,
            "notes": self.notes,
            "warnings": self.warnings,
        }
        return dict(jsonable(document))
