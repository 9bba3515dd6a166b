"""`import`: from the files that people have to a series folder, with an account of what was done."""

from dataclasses import asdict, dataclass, fields
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from deckflux.core.archetypes import typical_lists
from deckflux.core.notes import Note
from deckflux.core.period_labels import iso_day
from deckflux.core.series import MetaSeries
from deckflux.core.time_axis import date_of
from deckflux.core.words import counted
from deckflux.io.cleaning.assemble import period_summary
from deckflux.io.files import StrPath
from deckflux.io.folder import SERIES_FILES, write_series_files
from deckflux.io.load import Data, load
from deckflux.io.output import check_output_folder, output_folder
from deckflux.io.readers.common.account import ColumnsNote, ColumnUse
from deckflux.reports.numbers import percent
from deckflux.reports.page import Page
from deckflux.studies.recent_patch import recent_patch_notes
from deckflux.studies.result import Result

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def import_data(data: Data, *, out: StrPath | None = None, **options: Any) -> "Imported":
    """Read data into a series, and say what was kept, dropped and assumed.

    Args:
        data: Files, folders or DataFrames in any format that `import` reads; or a series, to prepare it further.
        out: The folder to write the series into. Without it nothing is written.
        **options: How to read and prepare the data: the fields of `Preparation`, which are the command's flags.
    """
    if out is None:
        return Imported(load(data, **options))
    check_output_folder(Path(out), writes=SERIES_FILES)
    series = load(data, **options)
    with output_folder(Path(out)) as folder:
        write_series_files(series, folder)
    return Imported(series, Path(out))


@dataclass(frozen=True, eq=False, repr=False)
class Imported(Result):
    """A series with the account of its import. `save` writes the series beside the report.

    Attributes:
        series: The series that was read.
        folder: Where it was written; None if it was not.
    """

    series: MetaSeries
    folder: Path | None = None

    TABLES = (("periods", "table"), "archetypes")
    JSON = (
        "answer",
        ("name", "series.name"),
        "folder",
        ("period_days", "series.period_days"),
        ("periods", "table"),
        "archetypes",
        "typical_lists",
        ("events", "_events"),
        ("preparation", "series.preparation"),
        "columns",
        ("notes", "remarks"),
        "warnings",
    )

    @cached_property
    def notes(self) -> tuple[Note, ...]:
        """What was kept, dropped, filled in and assumed, warnings included."""
        return (*self.series.notes, *recent_patch_notes(self.series))

    @property
    def answer(self) -> str:
        series = self.series
        ends = [iso_day(end) if series.time.is_dated else str(end) for end in (series.periods[0], series.periods[-1])]
        if series.time.is_dated and not series.time.is_irregular:  # a period is named after its first day
            ends[1] = date_of(series.end_day - 1)
        if ends[0] != ends[1]:
            span = f", {ends[0]} to {ends[1]}"
        else:
            span = f", {ends[0]}" if isinstance(series.periods[0], str) else ""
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

    @cached_property
    def typical_lists(self) -> pd.DataFrame:
        """Where archetypes were found from lists: each `archetype`, most played first, and a typical list's `cards`."""
        lists = self.series.lists
        found = typical_lists(lists, list(self.archetypes["archetype"])) if lists is not None and lists.found else {}
        rows = [(deck, "; ".join(f"{n} {card}" for card, n in cards.items())) for deck, cards in found.items()]
        return pd.DataFrame(rows, columns=["archetype", "cards"])

    @cached_property
    def columns(self) -> pd.DataFrame:
        """Each column of each raw table: its roles, or that it was passed over and what it looks like."""
        uses = [asdict(use) for note in self.series.notes if isinstance(note, ColumnsNote) for use in note.columns]
        return pd.DataFrame(uses, columns=[field.name for field in fields(ColumnUse)])

    @property
    def _events(self) -> list[dict[str, Any]]:
        return [asdict(event) for event in self.series.events]

    def plot(self) -> "Figure":
        from deckflux.analysis.plots.measures import plot_coverage

        return plot_coverage(self.table, self.series.events)

    def report(self) -> Page:
        page = self._open_page(f"Import of {self.series.name}", [self.series.origin])
        page.heading("What was kept, dropped and filled in")
        page.bullets(self.remarks)
        page.heading("Periods")
        if len(self.table) > 1:
            page.figure(self.plot(), "A period with few decks counted or few pairs seen is mostly noise.")
        page.table(self.table, "periods", formats=dict.fromkeys(("unnamed_share", "play_observed"), percent))
        page.heading("Archetypes")
        page.table(self.archetypes, "archetypes", formats=dict.fromkeys(self.archetypes.columns[2:], percent))
        if len(self.typical_lists):
            page.heading("A typical list of each archetype")
            page.bullets([f"{deck}: {cards}." for deck, cards in self.typical_lists.itertuples(index=False)])
        return page

    def _write_files(self, folder: Path, out: Path) -> None:
        write_series_files(self.series, folder)
