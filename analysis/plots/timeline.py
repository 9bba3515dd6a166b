"""A period axis and the paper's event lines, for any Axes. Period number n of a series is drawn at x = n.

A figure first gives the missing periods their places, with `with_gaps` or `with_missing`.
"""

from collections.abc import Iterable, Sequence
from typing import Any, Literal

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.lines import Line2D
from matplotlib.ticker import FuncFormatter, MaxNLocator
from numpy.typing import ArrayLike

from deckflux.analysis.events import EventGroup, groups_by_position
from deckflux.analysis.plots.style import MUTED
from deckflux.core.period_labels import is_date, with_missing
from deckflux.core.series import Period, SeriesEvent

_LINE_STYLES: dict[EventGroup, Literal["-", "-.", ":", "--"]] = {
    "rotation": "-",
    "expansion": "-.",
    "patch": ":",
    "relabel": "--",
}


def with_gaps(table: pd.DataFrame) -> pd.DataFrame:
    """A table with a row for each `period`, and an empty row for each one that is missing between them."""
    periods = pd.Index(with_missing(table["period"].tolist()), name="period")
    return table.set_index("period").reindex(periods).reset_index()


def period_labels(periods: Sequence[Period]) -> list[str]:
    """Short labels: the time of day shows only where two periods share a day."""
    full = [f"{period:g}" if isinstance(period, float) else str(period) for period in periods]
    days = [label.partition("T")[0] for label in full]
    return days if len(set(days)) == len(days) else [label.replace("T", "\n")[:16] for label in full]


def period_axis(axes: Axes, periods: Sequence[Period]) -> None:
    """Label x = 0, 1, ... with the periods, as many as fit."""
    labels = period_labels(periods)
    dated = is_date(periods[0])
    inches = axes.figure.bbox.width / axes.figure.dpi * axes.get_position().width
    ticks = max(int(inches / (1.0 if dated else 0.5)), 2)
    axes.xaxis.set_major_locator(MaxNLocator(ticks, integer=True, min_n_ticks=1))
    axes.xaxis.set_major_formatter(FuncFormatter(lambda x, _: labels[round(x)] if 0 <= x < len(labels) else ""))
    axes.set_xlim(-0.5, len(periods) - 0.5)
    if not dated and axes.xaxis.get_tick_params().get("labelbottom", True):
        axes.set_xlabel("period")


def event_lines(axes: Axes, periods: Sequence[Period], events: Iterable[SeriesEvent]) -> list[Line2D]:
    """Draw each event just before its period, as the paper does, and return a legend handle for each kind drawn.

    Solid is a rotation (with or without an expansion), dash-dot an expansion, dotted a patch and dashed a relabel.
    """
    handles = {}
    for position, group in groups_by_position(periods, events).items():
        handles[group] = axes.axvline(position - 0.5, color=MUTED, linestyle=_LINE_STYLES[group], linewidth=0.8)
    return [
        Line2D([], [], color=MUTED, linestyle=style, linewidth=0.8, label=group)
        for group, style in _LINE_STYLES.items()
        if group in handles
    ]


def draw_timeline(axes: Axes, periods: Sequence[Period], events: Iterable[SeriesEvent]) -> list[Line2D]:
    """Both the period axis and the event lines. Returns the lines' legend handles."""
    period_axis(axes, periods)
    return event_lines(axes, periods, events)


def legend_above(axes: Axes, events: Sequence[Line2D] = ()) -> None:
    """One row above the axes that names its labelled lines and the event lines."""
    if handles := [*axes.get_legend_handles_labels()[0], *events]:
        axes.legend(
            handles=handles,
            loc="lower right",
            bbox_to_anchor=(1, 1),
            ncols=len(handles),
            borderaxespad=0,
            fontsize=8.5,
            columnspacing=1.2,
            handletextpad=0.5,
        )


def draw_line(axes: Axes, values: ArrayLike, colour: str, label: str = "", linestyle: str = "-") -> None:
    """A value for each period. A short series gets markers, and so does a value between two gaps."""
    heights = np.asarray(values, float)
    known = np.pad(~np.isnan(heights), 1)
    marked = known[1:-1] & ((~known[:-2] & ~known[2:]) | (heights.size <= 12))
    markers: dict[str, Any] = {"marker": "o", "markersize": 3, "markevery": marked.tolist()} if marked.any() else {}
    axes.plot(heights, color=colour, label=label, linestyle=linestyle, **markers)


def draw_band(axes: Axes, low: ArrayLike, high: ArrayLike, colour: str) -> None:
    """An interval for each period."""
    bounds = np.asarray(low, float), np.asarray(high, float)
    axes.fill_between(np.arange(np.size(low)), *bounds, color=colour, alpha=0.2, linewidth=0)


def percent_axis(axis: Axis) -> None:
    """Show fractions as percentages, with no more decimals than the ticks need."""
    axis.set_major_formatter(FuncFormatter(lambda value, _: f"{round(100 * value, 6):g}%"))
