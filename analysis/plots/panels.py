"""Figures of several panels."""

import math
import textwrap
from collections.abc import Sequence

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from deckflux.analysis.plots.style import new_figure, shorten
from deckflux.analysis.plots.timeline import draw_timeline, legend_above
from deckflux.core.series import Period, SeriesEvent

_LETTERS_IN_A_ROW = 90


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


def stacked_panels(heights: Sequence[float]) -> tuple[Figure, list[Axes]]:
    """Panels of these heights, in inches, that share their period axis."""
    figure = new_figure(sum(heights) + 0.6)
    return figure, list(figure.subplots(len(heights), sharex=True, height_ratios=heights, squeeze=False)[:, 0])


def finish_panels(panels: Sequence[Axes], periods: Sequence[Period], events: Sequence[SeriesEvent]) -> None:
    """Give each panel its period axis, event lines and legend. The first panel's legend names the event lines."""
    for axes in panels:
        handles = draw_timeline(axes, periods, events)
        legend_above(axes, handles if axes is panels[0] else ())
        axes.grid(axis="y")
