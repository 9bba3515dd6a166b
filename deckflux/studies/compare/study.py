"""`compare`: how far one series is from another."""

from dataclasses import asdict, dataclass
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from deckflux.analysis.comparison import Alignment
from deckflux.analysis.information import Measure, Panel
from deckflux.core.kernels import Shape
from deckflux.core.series import MetaSeries
from deckflux.io.load import Data, load
from deckflux.io.output import check_output_folder
from deckflux.reports.page import Page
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

_DISTANCES = ["distance", "no_change_distance", "previous_period_distance", "noise_floor", "raw_distance"]


@dataclass(frozen=True, eq=False, repr=False)
class Comparison(Result):
    """The distances between a reference series and another, as total variation of their shares."""

    alignment: Alignment
    measure: Measure
    names: tuple[str, str]  # of the reference and the other; never the same
    seed: int

    @property
    def reference(self) -> MetaSeries:
        return self.alignment.reference.panel.series

    @property
    def other(self) -> MetaSeries:
        return self.alignment.other.panel.series

    @cached_property
    def periods(self) -> pd.DataFrame:
        """A row for each compared period: distances, their yardsticks, and both series' entropy and AIS."""
        return self.alignment.distances(self.measure, np.random.default_rng(self.seed))

    @cached_property
    def summary(self) -> "pd.Series[float]":
        """The mean of each distance over the periods after the first that are not masked."""
        return self.periods.loc[self.alignment.scored, _DISTANCES].mean()

    @cached_property
    def decks(self) -> pd.DataFrame:
        """Each deck's mean shares and error, the most wrong first."""
        return self.alignment.deck_errors()

    @cached_property
    def shares(self) -> pd.DataFrame:
        """Both series' shares for each deck (the most wrong first) and compared period."""
        reference, other = self.alignment.reference, self.alignment.other
        columns = self.alignment.archetypes.get_indexer(pd.Index(self.decks["archetype"]))
        return pd.DataFrame(
            {
                "period": np.tile(reference.periods, len(columns)),
                "archetype": self.alignment.archetypes[columns].repeat(len(reference.rows)),
                "reference_share": reference.shares[:, columns].T.ravel(),
                "other_share": other.shares[:, columns].T.ravel(),
            }
        )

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
    def table(self) -> pd.DataFrame:
        return self.periods

    def plot(self) -> "Figure":
        from deckflux.analysis.plots.overlay import plot_distances

        return plot_distances(self.periods, self.reference.events)

    def _formats(self, table: pd.DataFrame) -> Formats:
        return FORMATS

    def _glance(self) -> pd.DataFrame:
        return self.periods[PERIOD_COLUMNS].dropna(axis=1, how="all")

    def report(self) -> Page:
        from deckflux.studies.compare.report import comparison_page

        return comparison_page(self)

    def to_json(self) -> dict[str, Any]:
        document = {
            "reference": self.names[0],
            "other": self.names[1],
            "answer": self.answer,
            "aligned_by": self.alignment.by,
            "settings": asdict(self.measure) | {"seed": self.seed},
            "summary": self.summary.to_dict(),
            "periods": self.periods,
            "decks": self.decks,
            "notes": self.notes,
            "warnings": self.warnings,
        }
        return dict(jsonable(document))


def compare(
    a: Data,
    b: Data,
    *,
    frequency_response: Shape = "quartic",
    win_rate_response: Shape = "quartic",
    char: float = 2.0,
    history: int = 1,
    prior_games: float | None = None,
    seed: int | None = None,
    out: str | PathLike[str] | None = None,
    **load_options: Any,
) -> Comparison:
    """Compare two series, series folders, or sets of files that `import` reads (prepared with `load_options`).

    `a` is the reference, unless only `b` is observed. Both are smoothed alike: by default, as the reference is.
    With `out`, the report and its tables are written to that folder.
    """
    measure = Measure(frequency_response, win_rate_response, char, history)
    if out is not None:
        check_output_folder(Path(out), reads=(a, b))
    first, second = load(a, **load_options), load(b, **load_options)
    names = (first.name, second.name) if first.name != second.name else (f"A: {first.name}", f"B: {second.name}")
    if first.synthetic and not second.synthetic:
        first, second, names = second, first, (names[1], names[0])
    reference = Panel(first, prior_games)
    comparison = Comparison(Alignment(reference, Panel(second, reference.prior_games)), measure, names, seed or 0)
    if out is not None:
        comparison.save(out)
    return comparison
