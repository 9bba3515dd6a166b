"""Figures of synthetic metas beside the data that they go on from."""

from collections.abc import Sequence

import pandas as pd
from matplotlib.figure import Figure

from deckflux.analysis.plots.axes import (
    draw_band,
    draw_line,
    draw_timeline,
    finish_panels,
    panel_grid,
    panel_title,
    percent_axis,
    stacked_panels,
)
from deckflux.analysis.plots.style import GAIN, INK, deck_colours, styled
from deckflux.core.series import MetaSeries, SeriesEvent

_DECKS_SHOWN = 6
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


@styled
def plot_run(data: MetaSeries, run: MetaSeries) -> Figure:
    """A run's largest decks, after as many periods of the data."""
    ahead = run.share_table()
    past = data.share_table().iloc[-len(ahead) :]
    periods, colours = [*past.index, *ahead.index], deck_colours(ahead.columns[:_DECKS_SHOWN])
    table = pd.concat([past, ahead], ignore_index=True)
    figure, panels = panel_grid(len(colours), 2, 1.5)
    for axes, (name, colour) in zip(panels, colours.items(), strict=True):
        draw_line(axes, table[name].where(table.index < len(past)), INK)
        draw_line(axes, table[name].where(table.index >= len(past)), colour)
        axes.set(title=panel_title(name, 2), ylim=(0, None))
        percent_axis(axes.yaxis)
        draw_timeline(axes, periods, (*data.events, *run.events))
    return figure
