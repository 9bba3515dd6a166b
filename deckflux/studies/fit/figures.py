"""The figures of a fit."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from deckflux.analysis.plots.axes import panel_grid
from deckflux.analysis.plots.style import GAIN, LOSS, MUTED, new_figure, styled


@styled
def plot_estimates(estimates: pd.DataFrame, defaults: Mapping[str, float]) -> Figure:
    """`estimates` has parameter, source, estimate, low, high and sharp. A vague estimate is drawn hollow and grey."""
    figure = new_figure(height=1.2 + 0.4 * len(estimates))
    axes = figure.subplots()
    shown = estimates[estimates["parameter"].isin(list(defaults))]
    rows = shown.sort_values("parameter", kind="stable").to_dict("records")
    for y, row in enumerate(rows):
        colour = GAIN if row["sharp"] else MUTED
        axes.plot([row["low"], row["high"]], [y, y], color=colour, linewidth=2)
        axes.plot(row["estimate"], y, "o", color=colour, markerfacecolor=colour if row["sharp"] else "white")
        axes.plot(defaults[row["parameter"]], y, "|", color=LOSS, markersize=16, markeredgewidth=1.5)
    least = min([0.0, *(1.3 * row["estimate"] for row in rows)])
    most = max([2.0, *(row["high"] for row in rows)])
    axes.set_xscale("symlog", linthresh=0.05, linscale=0.5)
    axes.set_xticks(ticks := [0, 0.05, 0.1, 0.2, 0.5, 1, 2, 5, 10, 20, 50], [f"{tick:g}" for tick in ticks])
    axes.set_yticks(range(len(rows)), [f"{row['parameter']}, from {row['source']}" for row in rows])
    axes.set(xlim=(least - 0.02, 1.3 * most), ylim=(max(len(rows), 1) - 0.5, -0.5))
    axes.set_title("Estimates with 80% intervals; the upright mark is the default" if rows else "Nothing to estimate")
    axes.grid(axis="x")
    return figure


@styled
def plot_posteriors(estimates: pd.DataFrame, draws: pd.DataFrame) -> Figure:
    """A histogram for each row of a calibration's `estimates`, grey where the value is not identified."""
    figure, panels = panel_grid(len(estimates), 3)
    for axes, row in zip(panels, estimates.to_dict("records"), strict=True):
        colour, ends = GAIN if row["identified"] else MUTED, (row["prior_low"], row["prior_high"])
        tallest = np.max(axes.hist(draws[row["parameter"]], 16, range=ends, color=colour, alpha=0.4)[0])
        axes.plot([row["low"], row["high"]], [1.1 * tallest] * 2, color=colour, linewidth=2)
        axes.plot(row["value"], 1.1 * tallest, "o", color=colour)
        axes.set(title=row["parameter"].removeprefix("segments."), xlim=ends, ylim=(0, 1.2 * tallest), yticks=[])
    return figure
