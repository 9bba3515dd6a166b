"""`import`: from the files that people have to a series folder, with an account of what was done."""

from dataclasses import dataclass
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from deckflux.core.series import MetaSeries
from deckflux.io.cleaning.summary import period_summary
from deckflux.io.folder import SERIES_FILES, write_series_files
from deckflux.io.load import Data, load, warnings_of
from deckflux.io.observations import WARNING, counted
from deckflux.io.output import check_output_folder, output_folder
from deckflux.reports.numbers import percent
from deckflux.reports.page import Page
from deckflux.studies.result import Result, jsonable

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@dataclass(frozen=True, eq=False, repr=False)
class Imported(Result):
    """A series, and the folder that it was written to, if any."""

    series: MetaSeries
    folder: Path | None = None

    @property
    def answer(self) -> str:
        series = self.series
        first, last = (str(period).partition("T")[0] for period in (series.periods[0], series.periods[-1]))
        span = f", {first} to {last}" if len(series.periods) > 1 else f", {first}" * isinstance(series.periods[0], str)
        length = f" of {counted(series.period_days, 'day')}" if series.period_days else ""
        decks = counted(len(self.archetypes), "archetype")
        return f"{series.name}: {decks} in {counted(len(series.periods), 'period')}{length}{span}."

    @cached_property
    def table(self) -> pd.DataFrame:
        """For each period: its named decks, the decks counted, the unnamed share, and the pairs that were seen."""
        return period_summary(self.series)

    @cached_property
    def archetypes(self) -> pd.DataFrame:
        """Each named deck's class and its share of the named decks, most played first."""
        shares = self.series.share_table()
        columns = {"mean_share": shares.mean(), "peak_share": shares.max(), "last_share": shares.iloc[-1]}
        table = pd.DataFrame(columns).sort_values("mean_share", ascending=False, kind="stable")
        table.insert(0, "class", [self.series.classes.get(deck, "") for deck in table.index])
        return table.rename_axis("archetype").reset_index()

    @property
    def notes(self) -> list[str]:
        """What was kept, dropped, filled in and assumed."""
        return [note for note in self.series.notes if not note.startswith(WARNING)]

    @property
    def warnings(self) -> list[str]:
        return warnings_of(self.series)

    def plot(self) -> "Figure":
        from deckflux.analysis.plots.coverage import plot_coverage

        return plot_coverage(self.table, self.series.events)

    def report(self) -> Page:
        page = Page(f"Import of {self.series.name}", self.series.origin)
        page.answer(self.answer)
        for warning in self.warnings:
            page.warning(warning[:1].upper() + warning[1:])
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
            "notes": self.notes,
            "warnings": self.warnings,
        }
        return dict(jsonable(document))

    def _write_files(self, folder: Path) -> None:
        write_series_files(self.series, folder)


def import_data(data: Data, *, out: str | PathLike[str] | None = None, **options: Any) -> Imported:
    """Read files or folders into a series and, given `out`, write it there. See `Preparation` for the options."""
    if out is not None:
        check_output_folder(Path(out), writes=SERIES_FILES)
    series = load(data, **options)
    if out is None:
        return Imported(series)
    with output_folder(Path(out)) as folder:
        write_series_files(series, folder)
    return Imported(series, Path(out))
