"""The figure of forecasts, backtests and reviews: each deck's observed shares, and what is expected of it."""

from collections.abc import Callable, Iterable, Mapping

import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, MaxNLocator

from deckflux.analysis.plots.axes import panel_grid, panel_title, percent_axis
from deckflux.analysis.plots.style import INK, MUTED, deck_colours, styled


@styled
def plot_fans(
    observed: pd.DataFrame,
    fans: Mapping[str, pd.DataFrame],
    events: Iterable[float] = (),
    label: Callable[[int], str] = str,
    columns: int = 3,
) -> Figure:
    """A panel for each deck in `fans`, whose table has share, low and high. `observed` has a column for each deck.

    Both are indexed by time. `events` are the times to mark, and `label` names a time.
    """
    colours, marks = deck_colours(list(fans)), list(events)
    figure, panels = panel_grid(len(fans), columns)
    for axes, (name, fan) in zip(panels, fans.items(), strict=True):
        axes.fill_between(fan.index, fan["low"], fan["high"], color=colours[name], alpha=0.22, linewidth=0)
        axes.plot(fan["share"], color=colours[name], linewidth=1.4)
        axes.plot(observed[name], "o-", color=INK, linewidth=0.6, markersize=2.2)
        for time in marks:
            axes.axvline(time, color=MUTED, linestyle=":", linewidth=0.9)
        axes.set(title=panel_title(name, columns), ylim=(0, None))
        axes.yaxis.set_major_locator(MaxNLocator(4, steps=[1, 2, 5, 10]))
        percent_axis(axes.yaxis)
        axes.xaxis.set_major_locator(MaxNLocator(4, integer=True))
        axes.xaxis.set_major_formatter(FuncFormatter(lambda time, _: label(round(time))))
        axes.grid(axis="y")
        axes.tick_params(labelsize=8.5)
    return figure
