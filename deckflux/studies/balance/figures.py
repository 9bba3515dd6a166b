"""The figures of a balance search."""

from collections.abc import Mapping

import pandas as pd
from matplotlib.figure import Figure

from deckflux.analysis.plots import style
from deckflux.analysis.plots.axes import percent_axis, period_axis
from deckflux.analysis.plots.style import deck_colours, new_figure, shorten, styled


@styled
def course_figure(courses: Mapping[str, pd.DataFrame], axis: str, cap: float | None) -> Figure:
    """Side by side, a panel for each table of shares `[period, deck]`, with a line at the `cap` on a share."""
    figure = new_figure(3.4)
    panels = figure.subplots(1, len(courses), sharey=True, squeeze=False)[0]
    for axes, (title, shares) in zip(panels, courses.items(), strict=True):
        for deck, colour in deck_colours(shares.columns).items():
            axes.plot(shares[deck].to_numpy(), color=colour, label=shorten(deck, 28))
        if cap is not None:
            axes.axhline(cap, color=style.MUTED, linestyle="--", linewidth=1, label="the goal")
        period_axis(axes, shares.index.tolist())
        axes.set(title=title, xlabel=axis)
        axes.grid(axis="y")
    panels[0].set(ylim=(0, None), ylabel="share of play")
    percent_axis(panels[0].yaxis)
    handles, labels = panels[0].get_legend_handles_labels()
    figure.legend(handles, labels, loc="outside lower center", ncols=3 if max(map(len, labels)) > 18 else 4)
    return figure
