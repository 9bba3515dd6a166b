"""What figures share: layouts of panels, lines and bands, and a period axis with the paper's event lines.

Period number n of a series is drawn at x = n. So a figure first gives missing periods their places, with `spaced`.
"""

import math
import textwrap
from collections.abc import Iterable, Sequence
from typing import Any, Literal

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import FuncFormatter, MaxNLocator
from numpy.typing import ArrayLike

from deckflux.analysis.event_study import groups_by_position
from deckflux.analysis.plots.style import MUTED, new_figure, shorten
from deckflux.core.events import EventGroup
from deckflux.core.period_labels import is_date, with_missing
from deckflux.core.series import Period, SeriesEvent

_LETTERS_IN_A_ROW = 90
_LINE_STYLES: dict[EventGroup, Literal["-", "-.", ":", "--"]] = {
    "rotation": "-",
    "expansion": "-.",
    "patch": ":",
    "relabel": "--",
}


def spaced(table: pd.DataFrame) -> pd.DataFrame:
    """A table whose index holds the periods, with an empty row for each one that is missing between them."""
    return table.reindex(with_missing(table.index.tolist()))


def period_axis(axes: Axes, periods: Sequence[Period]) -> None:
    """Label x = 0, 1, ... with as many periods as fit. The time of day shows only where two share a day."""
    full = [f"{period:g}" if isinstance(period, float) else str(period) for period in periods]
    days = [label.partition("T")[0] for label in full]
    labels = days if len(set(days)) == len(days) else [label.replace("T", "\n")[:16] for label in full]
    dated = is_date(periods[0])
    inches = axes.figure.bbox.width / axes.figure.dpi * axes.get_position().width
    ticks = max(int(inches / (1.0 if dated else 0.5)), 2)
    axes.xaxis.set_major_locator(MaxNLocator(ticks, integer=True, min_n_ticks=1))
    axes.xaxis.set_major_formatter(FuncFormatter(lambda x, _: labels[round(x)] if 0 <= x < len(labels) else ""))
    axes.set_xlim(-0.5, len(periods) - 0.5)
    if not dated and axes.xaxis.get_tick_params().get("labelbottom", True):
        axes.set_xlabel("period")


def draw_timeline(axes: Axes, periods: Sequence[Period], events: Iterable[SeriesEvent]) -> list[Line2D]:
    """The period axis, with each event just before its period. Returns a legend handle for each kind of event drawn.

    As in the paper, solid is a rotation, dash-dot an expansion and dotted a patch. Dashed is a relabel.
    """
    period_axis(axes, periods)
    groups = groups_by_position(periods, events)
    for position, group in groups.items():
        axes.axvline(position - 0.5, color=MUTED, linestyle=_LINE_STYLES[group], linewidth=0.8)
    return [
        Line2D([], [], color=MUTED, linestyle=style, linewidth=0.8, label=group)
        for group, style in _LINE_STYLES.items()
        if group in groups.values()
    ]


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


def panel_grid(
    count: int, most_columns: int, height: float = 1.9, sharex: bool = False, sharey: bool = False
) -> tuple[Figure, list[Axes]]:
    """`count` panels, in rows that are `height` inches high."""
    columns = min(count, most_columns)
    rows = math.ceil(count / columns)
    figure = new_figure(0.5 + height * rows)
    panels = list(figure.subplots(rows, columns, sharex=sharex, sharey=sharey, squeeze=False).flat)
    for axes in panels[count:]:
        axes.remove()
    return figure, panels[:count]


def panel_title(name: str, columns: int) -> str:
    """A name over one of so many panels in a row. It takes a second line before it is cut.

    >>> panel_title("Myr Enforcer / Gearseeker Serpent", 3)
    'Myr Enforcer / Gearseeker\\nSerpent'
    """
    width = _LETTERS_IN_A_ROW // columns
    return textwrap.fill(shorten(name, 2 * width), width, max_lines=2, placeholder="…")
