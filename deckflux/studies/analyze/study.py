"""`analyze`: the tier list and the paper's measures of one series."""

from dataclasses import asdict, dataclass
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from deckflux.analysis.ais_tables import deck_ais_table, local_ais_table, response_table
from deckflux.analysis.event_study import event_changes, event_study
from deckflux.analysis.information import Measure, Panel
from deckflux.analysis.resampling import affordable_draws, bootstrap_intervals, shuffled_null
from deckflux.analysis.sequences import measured_information
from deckflux.analysis.tiers import health_table, tier_list
from deckflux.core.errors import InputError
from deckflux.core.kernels import Shape
from deckflux.core.series import MetaSeries, Period
from deckflux.io.load import Data, load, warnings_of
from deckflux.io.output import check_output_folder
from deckflux.reports.page import Page
from deckflux.studies.analyze.wording import FORMATS, PERIOD_COLUMNS, analysis_answer, analysis_notes
from deckflux.studies.result import Formats, Result, jsonable

if TYPE_CHECKING:
    from matplotlib.figure import Figure

# By default the bootstrap takes what fits in a few seconds, and is left out if that is too little for an interval.
_BOOTSTRAP_CELLS, _FEWEST_RESAMPLES, _USUAL_RESAMPLES = 2e7, 20, 100
MOST_RESAMPLES = 10_000


@dataclass(frozen=True, eq=False, repr=False)
class Analysis(Result):
    """The measures of a series, in bits. Each table is worked out when it is first asked for."""

    panel: Panel
    measure: Measure
    period: Period  # of the tier list
    resamples: int
    seed: int

    @property
    def series(self) -> MetaSeries:
        return self.panel.series

    @cached_property
    def periods(self) -> pd.DataFrame:
        """A row for each period: the paper's measures, their null and intervals, and the meta's health."""
        parts = [
            self.panel.information(self.measure),
            shuffled_null(self.panel, self.measure, self._rng(0)),
            bootstrap_intervals(self.panel, self.measure, self.resamples, self._rng(1)),
            health_table(self.panel),
        ]
        return pd.concat(parts, axis=1)

    @cached_property
    def tiers(self) -> pd.DataFrame:
        """The tier list of `period`, with each deck's polarity and its share in the Nash equilibrium."""
        return tier_list(self.panel, self.panel.periods.index(self.period))

    @cached_property
    def responses(self) -> pd.DataFrame:
        """AIS for each response, in each kernel alone and combined."""
        return response_table(self.panel, self.measure)

    @cached_property
    def deck_ais(self) -> pd.DataFrame:
        """Each deck's part of each period's AIS."""
        return deck_ais_table(self.panel, self.measure)

    @cached_property
    def local_ais(self) -> pd.DataFrame:
        """Local AIS for each period, lag and pair of decks."""
        return local_ais_table(self.panel, self.measure)

    @cached_property
    def events(self) -> pd.DataFrame:
        """Entropy and AIS before and after each event."""
        return event_changes(self.periods, self.series.events, self.series.period_days)

    @cached_property
    def event_study(self) -> pd.DataFrame:
        """The mean change in entropy and AIS after each kind of event, and after none."""
        return event_study(self.events)

    @cached_property
    def sequences(self) -> pd.DataFrame:
        """AIS and transfer entropy measured on players' own sequences; no rows if the series has none."""
        return measured_information(self.series.players, self._rng(2))

    @property
    def notes(self) -> list[str]:
        """What the numbers leave out and assume."""
        return analysis_notes(self)

    @property
    def warnings(self) -> list[str]:
        """What reading the data found doubtful."""
        return warnings_of(self.series)

    @property
    def answer(self) -> str:
        return analysis_answer(self)

    @property
    def table(self) -> pd.DataFrame:
        return self.periods

    def plot(self) -> "Figure":
        """Explainability over time or, for a series too short to have any, the tier list."""
        from deckflux.analysis.plots.measures import plot_explainability
        from deckflux.studies.analyze.report import tier_figure

        if self.periods["explainability"].isna().all():
            return tier_figure(self)
        return plot_explainability(self.periods, self.series.events)

    def report(self) -> Page:
        from deckflux.studies.analyze.report import analysis_page

        return analysis_page(self)

    def to_json(self) -> dict[str, Any]:
        settings = {"prior_games": self.panel.prior_games, "resamples": self.resamples, "seed": self.seed}
        document = {
            "name": self.series.name,
            "synthetic": self.series.synthetic,
            "answer": self.answer,
            "settings": asdict(self.measure) | settings,
            "periods": self.periods,
            "tier_period": self.period,
            "tiers": self.tiers,
            "event_study": self.event_study,
            "sequences": self.sequences,
            "notes": self.notes,
            "warnings": self.warnings,
        }
        return dict(jsonable(document))

    def _formats(self, table: pd.DataFrame) -> Formats:
        return FORMATS

    def _glance(self) -> pd.DataFrame:
        return self.periods[PERIOD_COLUMNS].dropna(axis=1, how="all")

    def _rng(self, stream: int) -> np.random.Generator:
        """A stream for each table, so that the order in which they are asked for changes nothing."""
        return np.random.default_rng([self.seed, stream])


def analyze(
    data: Data,
    *,
    frequency_response: Shape = "quartic",
    win_rate_response: Shape = "quartic",
    char: float = 2.0,
    history: int = 1,
    prior_games: float | None = None,
    period: object = None,
    resamples: int | None = None,
    seed: int | None = None,
    out: str | PathLike[str] | None = None,
    **load_options: Any,
) -> Analysis:
    """Measure a series, a series folder, or files that `import` reads (prepared with `load_options`).

    `period` picks the tier list's period, by default the last. `resamples` sets the bootstrap, and 0 leaves it out.
    With `out`, the report and its tables are written to that folder.
    """
    measure = Measure(frequency_response, win_rate_response, char, history)
    if resamples is not None and not (resamples == 0 or 2 <= resamples <= MOST_RESAMPLES):
        raise InputError(f"resamples must be 0 (no bootstrap) or from 2 to {MOST_RESAMPLES:,}, not {resamples}")
    if out is not None:
        check_output_folder(Path(out), reads=data)
    panel = Panel(load(data, **load_options), prior_games)
    if resamples is None:
        affordable = affordable_draws(panel, _BOOTSTRAP_CELLS, _USUAL_RESAMPLES)
        resamples = affordable if affordable >= _FEWEST_RESAMPLES else 0
    analysis = Analysis(panel, measure, _tier_period(panel, period), resamples, seed or 0)
    if out is not None:
        analysis.save(out)
    return analysis


def _tier_period(panel: Panel, wanted: object) -> Period:
    if wanted is None:
        return panel.periods[max(panel.snapshots)]
    period = panel.series.find_period(wanted)
    if panel.periods.index(period) not in panel.snapshots:
        raise InputError("no classified deck was played", panel.series.name, f"period {period}")
    return period
