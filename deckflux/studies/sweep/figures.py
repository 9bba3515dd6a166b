"""The figure of a sweep: the outcome against each key."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from deckflux.analysis.plots.axes import panel_grid
from deckflux.analysis.plots.style import (
    FAINT,
    deck_colours,
    shorten,
    styled,
)
from deckflux.core.arrays import Floats

_BINS = 6
_MOST_LEVELS = 25
_MOST_DOTS = 300  # in one panel; more add only weight to the page


@styled
def response_panels(
    points: pd.DataFrame, keys: Sequence[str], outcome: str, subject: str, tipping_points: pd.DataFrame
) -> Figure:
    """One panel a key: each point as a dot, a line through the means over all other keys, and the steps that tip."""
    figure, panels = panel_grid(len(keys), 2 if len(keys) == 4 else 3, 3.1 if len(keys) < 4 else 2.1, sharey=True)
    colours = deck_colours(points["candidate"].unique())
    dots = points.sample(min(len(points), _MOST_DOTS), random_state=0)
    for axes, key in zip(panels, keys, strict=True):
        places, groups = _place(axes, points[key])
        heights = 100 * points[outcome]
        axes.scatter(places[dots.index], heights[dots.index], 7, dots["candidate"].map(colours), alpha=0.25, lw=0)
        for name, rows in points.groupby("candidate", sort=False).groups.items():
            level = heights[rows] - _trend_of_others(points.loc[rows, list(keys)], heights[rows], key)
            means = pd.DataFrame({"x": places[rows], "y": level}).groupby(groups[rows]).mean()
            line = "-" if points[key].dtype.kind in "iuf" else "none"
            axes.plot(means["x"], means["y"], marker="o", ms=3.5, ls=line, color=colours[str(name)])
        if outcome == "change":
            axes.axhline(0, color=FAINT, lw=0.8, zorder=0)
        for low, high in tipping_points.loc[tipping_points["key"] == key, ["low", "high"]].drop_duplicates().to_numpy():
            axes.axvspan(low, high, color=FAINT, alpha=0.35, lw=0, zorder=0)
        axes.set_xlabel(shorten(key, 40))
        axes.grid(axis="y")
    figure.suptitle(f"{subject}, in {'points' if outcome == 'change' else 'percent'}", x=0.01, ha="left", fontsize=10.5)
    if len(colours) > 1:
        labels = [shorten(name, 40) for name in colours]
        figure.legend(panels[0].lines[: len(colours)], labels, loc="outside lower center", ncols=min(len(colours), 3))
    return figure


def _place(axes: Axes, values: "pd.Series[float]") -> tuple["pd.Series[float]", "pd.Series[float]"]:
    """Where each value stands on the axis, and the group whose mean it joins."""
    if values.dtype.kind not in "iuf":
        codes, levels = pd.factorize(values)
        axes.set_xticks(
            range(len(levels)), [shorten(str(each), 16) for each in levels], rotation=30 if len(levels) > 4 else 0
        )
        axes.set_xlim(-0.5, len(levels) - 0.5)
        places = pd.Series(codes, values.index, float)
        return places, places
    axes.xaxis.set_major_locator(MaxNLocator(5, integer=values.dtype.kind != "f"))
    few = values.nunique() <= _MOST_LEVELS or values.nunique() == len(values) <= 2 * _MOST_LEVELS
    return values, values if few else pd.cut(values, _BINS, labels=False).astype(float)


def _trend_of_others(settings: pd.DataFrame, heights: "pd.Series[float]", key: str) -> Floats:
    """The linear effect of the other keys. A sample is not balanced in them, which would make a line zigzag."""
    numeric = settings.select_dtypes("number")
    centred, known = (numeric - numeric.mean()).to_numpy(float), heights.notna().to_numpy()
    if known.sum() <= 3 * len(numeric.columns):
        return np.zeros(len(heights))
    slopes = np.linalg.lstsq(centred[known], (heights - heights.mean())[known], rcond=None)[0]
    return np.asarray(centred @ np.where(numeric.columns == key, 0, slopes))
