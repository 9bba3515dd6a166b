"""An import's account, in words, as a figure and as a page."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from deckflux.core.words import counted
from deckflux.io.folder import write_series_files
from deckflux.reports.numbers import percent
from deckflux.reports.page import Page
from deckflux.studies.importing.result import ImportFindings
from deckflux.studies.opening import open_page
from deckflux.studies.result import Result, jsonable

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class Imported(ImportFindings, Result):
    """A series with the account of its import. `save` writes the series beside the report."""

    @property
    def answer(self) -> str:
        series = self.series
        first, last = (str(period).partition("T")[0] for period in (series.periods[0], series.periods[-1]))
        if len(series.periods) > 1:
            span = f", {first} to {last}"
        else:
            span = f", {first}" if isinstance(series.periods[0], str) else ""
        length = f" of {counted(series.period_days, 'day')}" if series.period_days else ""
        decks = counted(len(self.archetypes), "archetype")
        return f"{series.name}: {decks} in {counted(len(series.periods), 'period')}{length}{span}."

    @property
    def table(self) -> pd.DataFrame:
        """For each period: its named decks, the decks counted, the unnamed share, and the pairs that were seen."""
        return self.coverage

    def plot(self) -> "Figure":
        from deckflux.analysis.plots.coverage import plot_coverage

        return plot_coverage(self.table, self.series.events)

    def report(self) -> Page:
        warnings = [warning[:1].upper() + warning[1:] for warning in self.warnings]
        page = open_page(f"Import of {self.series.name}", [self.series.origin], self.answer, warnings)
        page.heading("What was kept, dropped and filled in")
        page.bullets(self.notes)
        page.heading("Periods")
        if len(self.table) > 1:
            page.figure(self.plot(), "A period with few decks counted or few pairs seen is mostly noise.")
        page.table(self.table, "periods", formats=dict.fromkeys(("unnamed_share", "play_observed"), percent))
        page.heading("Archetypes")
        page.table(self.archetypes, "archetypes", formats=dict.fromkeys(self.archetypes.columns[2:], percent))
        return page

    def to_json(self) -> dict[str, Any]:
        series = self.series
        document = {
            "answer": self.answer,
            "name": series.name,
            "folder": self.folder,
            "period_days": series.period_days,
            "periods": self.table,
            "archetypes": self.archetypes,
            "events": [vars(event) for event in series.events],
            "preparation": series.preparation,
            "columns": self.columns,
            "notes": self.notes,
            "warnings": self.warnings,
        }
        return dict(jsonable(document))

    def _write_files(self, folder: Path) -> None:
        write_series_files(self.series, folder)
