"""What `odds` returns: its findings, worded and drawn."""

from typing import TYPE_CHECKING, Any

import pandas as pd

from deckflux.reports.numbers import fine_percent, percent
from deckflux.reports.page import Page
from deckflux.studies.odds.result import OddsFindings
from deckflux.studies.opening import open_page
from deckflux.studies.result import Formats, Result, jsonable

if TYPE_CHECKING:
    from matplotlib.figure import Figure


FORMATS = dict.fromkeys(("exact", "monte_carlo", "standard_error"), fine_percent)


class Odds(OddsFindings, Result):
    """Exact and simulated odds, side by side."""

    @property
    def answer(self) -> str:
        if self.exact is not None and self.monte_carlo is not None:
            simulated = f"{fine_percent(self.monte_carlo)} in {self.trials:,} simulated games"
            return f"{self.question}: {fine_percent(self.exact)} exactly, and {simulated}."
        gap = 100 * (self.rows["exact"] - self.rows["monte_carlo"]).abs().max()
        return f"{self.question}. Each exact chance is within {gap:.2f} points of {self.trials:,} simulated games."

    @property
    def table(self) -> pd.DataFrame:
        return self.rows

    def plot(self) -> "Figure":
        from deckflux.studies.odds.figures import odds_figure

        return odds_figure(self.rows)

    def _formats(self, table: pd.DataFrame) -> Formats:
        return FORMATS

    def report(self) -> Page:
        page = open_page("Odds", (), self.answer, self.warnings)
        page.bullets(self.terms)
        page.figure(self.plot(), "Lines and bars are exact; dots are simulated.")
        if self.is_grid:
            page.heading("Exact chances by turn")
            page.table(self.grid(), formats=dict.fromkeys(self.grid().columns[1:], percent))
        page.table(self.rows, "odds", FORMATS, folded="Exact beside simulated" if self.is_grid else "")
        return page

    def to_json(self) -> dict[str, Any]:
        return {
            "answer": self.answer,
            "exact": self.exact,
            "monte_carlo": self.monte_carlo,
            "question": self.question,
            "mulligan": self.mulligan,
            "warnings": list(self.warnings),
            "trials": self.trials,
            "rows": jsonable(self.rows),
        }
