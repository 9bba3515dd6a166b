"""Figures of synthetic metas beside the data that they go on from."""

from collections.abc import Sequence

import pandas as pd
from matplotlib.figure import Figure

from deckflux.analysis.plots.axes import draw_band, draw_line, finish_panels, percent_axis, stacked_panels
from deckflux.analysis.plots.style import GAIN, INK, styled
from deckflux.core.series import SeriesEvent

_LABELS = {"top_share": "most played deck's share", "entropy": "variety (entropy, bits)"}


@styled
def plot_bands(
    observed: pd.DataFrame, bands: pd.DataFrame, runs: Sequence[pd.DataFrame], events: Sequence[SeriesEvent]
) -> Figure:
    """`observed` and each of `runs` have a row for each period and a column for each measure."""
    figure, panels = stacked_panels([2.2] * len(_LABELS))
    periods = [*observed.index, *bands["period"]]
    ahead = range(len(observed), len(periods))
    for axes, (measure, label) in zip(panels, _LABELS.items(), strict=True):
        draw_line(axes, observed[measure], INK, "data")
        low, high = (bands[f"{measure}_{end}"].set_axis(ahead).reindex(range(len(periods))) for end in ("low", "high"))
        draw_band(axes, low, high, GAIN)
        for number, run in enumerate(runs):
            values = run[measure].reindex(bands["period"])
            axes.plot(ahead, values, color=GAIN, linewidth=0.8, label="" if number else "synthetic runs")
        axes.set(ylabel=label)
    panels[0].set_ylim(bottom=0)
    percent_axis(panels[0].yaxis)
    finish_panels(panels, periods, events)
    return figure
