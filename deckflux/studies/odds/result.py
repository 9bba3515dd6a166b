"""What `odds` returns: exact and simulated chances, side by side."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import pandas as pd

from deckflux.core.errors import InputError
from deckflux.core.names import unknown
from deckflux.core.notes import Note
from deckflux.reports.numbers import fine_percent, percent
from deckflux.reports.page import Page
from deckflux.studies.result import Result

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_CHANCES = ("exact", "monte_carlo", "standard_error")


@dataclass(frozen=True, eq=False, repr=False)
class Odds(Result):
    """Exact and simulated odds, side by side.

    Attributes:
        question: What was asked, in words.
        rows: A row for each `outcome` and, for draws from a deck, each `turn`. It has the `exact` chance, its
            `monte_carlo` estimate, and that estimate's `standard_error`.
        trials: The simulated games behind each estimate.
        terms: The mulligan policy and the other rules, in words.
        mulligan: The mulligan policy alone; None where no hand is dealt.
        is_table: Whether the question has many answers, rather than the one in the first row.
    """

    TABLES = (("odds", "rows"),)
    JSON = (
        "answer",
        "exact",
        "monte_carlo",
        "question",
        "mulligan",
        ("notes", "remarks"),
        "warnings",
        "trials",
        "rows",
    )
    FORMATS = dict.fromkeys(_CHANCES, fine_percent)

    question: str
    rows: pd.DataFrame
    trials: int
    terms: tuple[str, ...]
    mulligan: str | None = None
    is_table: bool = False
    notes: tuple[Note, ...] = ()

    @property
    def exact(self) -> float | None:
        """The chance that was asked for; None for a table."""
        return None if self.is_table else float(self.rows["exact"].iloc[0])

    @property
    def monte_carlo(self) -> float | None:
        """Its estimate from the simulated games; None for a table."""
        return None if self.is_table else float(self.rows["monte_carlo"].iloc[0])

    @property
    def is_grid(self) -> bool:
        """Whether it has both several outcomes and several turns."""
        return "turn" in self.rows and self.rows["turn"].nunique() > 1 and self.rows["outcome"].nunique() > 1

    def grid(self, column: str = "exact") -> pd.DataFrame:
        """A row for each outcome and a column for each turn.

        Args:
            column: What the cells hold: "exact", "monte_carlo" or "standard_error".
        """
        if column not in _CHANCES:
            raise InputError(unknown("column", column, _CHANCES))
        if "turn" not in self.rows:
            raise InputError("only draws from a deck have turns to make a grid of; see `rows`")
        wide = self.rows.pivot_table(column, "outcome", "turn", sort=False)
        return wide.rename(columns=str).rename_axis(columns=None).reset_index()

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

    def report(self) -> Page:
        page = self._open_page("Odds")
        page.bullets([*self.remarks, *self.terms])
        page.figure(self.plot(), "Lines and bars are exact; dots are simulated.")
        if self.is_grid:
            page.heading("Exact chances by turn")
            grid = self.grid()
            page.table(grid, formats=dict.fromkeys(grid.columns[1:], percent))
        page.table(self.rows, "odds", self.FORMATS, folded="Exact beside simulated" if self.is_grid else "")
        return page
