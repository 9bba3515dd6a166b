"""Predictions of patches against what happened."""

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from deckflux.analysis.plots.axes import panel_grid, percent_axis
from deckflux.analysis.plots.style import GAIN, INK, LOSS, shorten, styled

_HIT_DECKS, _DECKS, _MOST_PATCHES = 5, 8, 30


@styled
def plot_patches(decks: pd.DataFrame) -> Figure:
    """A panel for each patch, in its last period. `decks` is the table of that name in a patch backtest."""
    patches = list(decks.groupby(["series", "patch", "origin"], sort=False))[:_MOST_PATCHES]
    figure, panels = panel_grid(len(patches), 2, 2.1)
    for axes, ((series, patch, _), rows) in zip(panels, patches, strict=True):
        _draw_decks(axes, _most_telling(rows[rows["period"] == rows["period"].iloc[-1]]))
        source = f" ({shorten(str(series), 12)})" if decks["series"].nunique() > 1 else ""
        axes.set_title(shorten(str(patch), 30 - len(source)) + source)
    handles, labels = figure.axes[0].get_legend_handles_labels()
    figure.legend(handles, labels, loc="outside upper left", ncols=len(labels))
    return figure


def _most_telling(decks: pd.DataFrame) -> pd.DataFrame:
    hit = decks[decks["hit"]].nlargest(_HIT_DECKS, "start_share")
    others = decks[~decks["hit"]].assign(moved=(decks["observed"] - decks["start_share"]).abs())
    return pd.concat([hit, others.nlargest(_DECKS - len(hit), "moved")])


def _draw_decks(axes: Axes, decks: pd.DataFrame) -> None:
    y = range(len(decks))
    axes.plot(
        decks["start_share"], y, "o", color=INK, markerfacecolor="white", markersize=4.5, label="before", zorder=3
    )
    axes.plot(decks["predicted"], y, "|", color=INK, markersize=11, markeredgewidth=1.5, label="predicted", zorder=4)
    axes.plot(decks["observed"], y, "D", color=LOSS, markersize=4.5, label="observed", zorder=5, clip_on=False)
    low, high = decks["low"], decks["high"]
    axes.barh(y, high - low, 0.55, low, color=GAIN, alpha=0.3, linewidth=0, label="80% interval")
    names = [
        shorten(name, 26) + (" *" if hit else "") for name, hit in zip(decks["archetype"], decks["hit"], strict=True)
    ]
    axes.set_yticks(y, names, fontsize=8.5)
    axes.use_sticky_edges = False
    axes.set(xlim=(0, None), ylim=(len(decks) - 0.4, -0.6))
    axes.xaxis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10]))
    percent_axis(axes.xaxis)
