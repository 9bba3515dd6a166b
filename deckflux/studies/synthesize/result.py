"""What `synthesize` returns: a list of series that can also describe, draw and save itself."""

from collections.abc import Iterable, Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, ClassVar

import numpy as np
import pandas as pd

from deckflux.analysis.information import entropy
from deckflux.analysis.view import MetaView
from deckflux.core.intervals import HIGH, LOW
from deckflux.core.notes import Note
from deckflux.core.series import MetaSeries
from deckflux.core.words import counted, spelled
from deckflux.io.folder import write_series_files
from deckflux.reports.numbers import decimals, interval, percent, periods_in_words, span_in_words, whole_percent
from deckflux.reports.page import Page
from deckflux.sim.choice.behaviour import Behaviour, Turnover
from deckflux.sim.choice.sources import ResolvedBehaviour
from deckflux.studies.result import Formats, Result

if TYPE_CHECKING:
    from matplotlib.figure import Figure

MEASURES = ("entropy", "top_share", "newcomer_share")
_DECKS_DRAWN = 6
_SHOWN_KEYS = ("field_strength", "reconsider", *Turnover.model_fields)


class Synthesis(Result, list[MetaSeries]):
    """A list of synthetic series, one for each run.

    Attributes:
        data: The series that they go on from.
        behaviour: The players' behaviour, about which each run's is drawn.
        intervals: The 80% intervals that it is drawn from, by key.
        is_fitted: Whether the behaviour was fitted to the data, and not given.
    """

    notes: tuple[Note, ...] = ()

    TABLES = ("bands", ("behaviour", "keys"))
    JSON = (
        *(("series", "data.name"), "answer", "details", "runs", "periods", "is_fitted"),
        *(("behaviour", "keys"), "bands", "warnings"),
    )
    CHANGES_ANSWER = (*Result.CHANGES_ANSWER, "no_turnover", "overlapping_periods", "unexplained_upheaval")
    FORMATS: ClassVar[Formats] = {
        **dict.fromkeys(["entropy", "entropy_low", "entropy_high"], decimals(2)),
        **{f"{measure}_{end}": percent for measure in MEASURES[1:] for end in ("low", "high")},
        **dict.fromkeys(["value", "low", "high"], "{:.2g}".format),
    }

    def __init__(
        self,
        metas: Iterable[MetaSeries],
        data: MetaSeries,
        players: ResolvedBehaviour,
        is_fitted: bool,
        notes: Sequence[Note],
    ) -> None:
        list.__init__(self, metas)
        self.data, self.is_fitted, self.notes = data, is_fitted, tuple(notes)
        self.behaviour: Behaviour = players.common
        self.intervals = players.fitted_ranges

    @property
    def runs(self) -> int:
        return len(self)

    @property
    def periods(self) -> int:
        return len(self[0].periods)

    @cached_property
    def bands(self) -> pd.DataFrame:
        """By period, the median and the 80% band over the runs of each measure.

        The measures are entropy in bits, the top deck's share, and the share of the decks that the data does not have.
        """
        by_period = pd.concat([self.measures_of(meta) for meta in self]).groupby(level=0, sort=False)
        ends = {"": by_period.median(), "_low": by_period.quantile(LOW), "_high": by_period.quantile(HIGH)}
        columns = {f"{measure}{end}": table[measure] for measure in MEASURES for end, table in ends.items()}
        return pd.DataFrame(columns).rename_axis("period").reset_index()

    @property
    def keys(self) -> pd.DataFrame:
        """The behaviour keys that matter most here or were fitted, with their 80% intervals."""
        rows = [
            (key, getattr(self.behaviour, key), *self.intervals.get(key, (np.nan, np.nan)))
            for key in dict.fromkeys([*_SHOWN_KEYS, *self.intervals])
        ]
        return pd.DataFrame(rows, columns=["parameter", "value", "low", "high"])

    def measures_of(self, series: MetaSeries) -> pd.DataFrame:
        """The measures of `bands` in each period of a run, or of the data."""
        view = MetaView(series).without_empty_periods()
        shares, is_new = view.shares, ~view.archetypes.isin(self.data.archetypes)
        values = entropy(shares), shares.max(axis=1, initial=0), shares[:, is_new].sum(axis=1)
        return pd.DataFrame(dict(zip(MEASURES, values, strict=True)), pd.Index(view.periods, name="period"))

    @property
    def table(self) -> pd.DataFrame:
        return self.bands

    @property
    def answer(self) -> str:
        days = self.data.time.step_days
        span = spelled(span_in_words(self.periods * days) if days else counted(self.periods, "period"))
        where = "the synthetic meta" if len(self) == 1 else "most of the synthetic metas"
        now = whole_percent(self.measures_of(self.data)["top_share"].iloc[-1])
        return (
            f"After {span}, the most played deck has {self._last('top_share')} of play in {where}."
            f" At the end of the data, the most played deck has {now}."
        )

    @property
    def details(self) -> list[str]:
        """The sentences that go under the answer."""
        when = periods_in_words(self[0].periods, self.data.period_days)
        return [
            f"This is {counted(len(self), 'run')} of {when}. Ranges hold the middle 80% of the runs.",
            f"By the end, decks that the data does not have take {self._last('newcomer_share')} of play.",
        ]

    def _last(self, measure: str) -> str:
        low, high = self.bands.iloc[-1][[f"{measure}_low", f"{measure}_high"]]
        return whole_percent(low) if whole_percent(low) == whole_percent(high) else interval(low, high, whole_percent)

    def plot(self) -> "Figure":
        """The top deck's share and entropy: the data, then the runs' median and 80% band."""
        from deckflux.analysis.plots.measures import Line, plot_over_time
        from deckflux.analysis.plots.style import GAIN

        data = self.measures_of(self.data).reset_index()
        panels = {
            unit: [Line(data, measure, "data"), Line(self.bands, measure, "synthetic: median, 80% band", GAIN)]
            for measure, unit in (("top_share", "most played deck (%)"), ("entropy", "variety (entropy, bits)"))
        }
        return plot_over_time(panels, (*self.data.events, *self[0].events))

    def report(self) -> Page:
        from deckflux.analysis.plots.measures import plot_overlaid_shares

        source = "behaviour fitted to the data" if self.is_fitted else "given behaviour"
        page = self._open_page(f"Synthetic metas after {self.data.name}", [source], synthetic=True)
        page.bullets(self.details)
        page.figure(self.plot(), "Entropy says how evenly play is spread over the decks.")
        page.heading("One run")
        ahead = self[0].share_table().iloc[:, :_DECKS_DRAWN]
        past = self.data.share_table().iloc[-len(ahead) :].reindex(columns=ahead.columns)
        periods = [*past.index, *ahead.index]
        shares = {"data": past.reindex(periods), "the first run": ahead.reindex(periods)}
        page.figure(
            plot_overlaid_shares(shares, (*self.data.events, *self[0].events)),
            "The largest decks of the first run: one possible future, not a forecast.",
        )
        page.heading("Behaviour")
        page.table(self.keys.dropna(axis=1, how="all"), "behaviour", self.FORMATS)
        fitted = "They were fitted to how shares moved, and the other keys have their defaults." * self.is_fitted
        page.note("Each run draws its own values of the keys that have an 80% interval.", fitted, *self.remarks)
        page.table(self.bands, "bands", self._all_formats(self.bands), folded="The bands by period")
        return page

    def _write_files(self, folder: Path, out: Path) -> None:
        for number, meta in enumerate(self, start=1):
            (run := folder / "runs" / f"{number:0{len(str(len(self)))}}").mkdir(parents=True)
            write_series_files(meta, run)
