"""The figures of a series against synthetic metas."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch

from deckflux.analysis.plots.measures import Line, plot_over_time
from deckflux.analysis.plots.style import GAIN, INK, LOSS, deck_colours, name_rows, new_figure, shorten, styled
from deckflux.core.series import SeriesEvent
from deckflux.reports.statistics import STATISTICS

_COURSE_LABELS = {
    "entropy": "entropy (bits)",
    "ais": "AIS (bits)",
    "explained": "explained share (%)",
    "top_share": "top deck (%)",
    "top_five_share": "top five (%)",
    "turnover": "turnover (%)",
}
# In half-widths of a band. A value further off is drawn at the edge, as an arrowhead.
_FURTHEST = 3.6
_DECKS_DRAWN = 4


@styled
def plot_checks(checks: pd.DataFrame) -> Figure:
    """Each statistic on a scale of its own, on which its band is as wide as the others."""
    figure = new_figure(0.6 + 0.4 * len(checks))
    axes = figure.subplots()
    widest = 1.5
    for y, row in enumerate(checks.to_dict("records")):
        statistic, centre = STATISTICS[row["statistic"]], (row["low"] + row["high"]) / 2
        reach = (row["high"] - row["low"]) / 2
        x = (row["observed"] - centre) / (reach or statistic.unit / 10)
        edge, at = float(reach > 0), float(np.clip(x, -_FURTHEST, _FURTHEST))
        widest = max(widest, abs(at))
        colour, marker = INK if row["inside"] else LOSS, "o" if at == x else "<" if x < 0 else ">"
        axes.barh(y, 2 * edge + 0.02, 0.36, left=-edge - 0.01, color=GAIN, alpha=0.22, linewidth=0)
        axes.plot(at, y, marker, color=colour, markersize=6.5)
        axes.text(at, y - 0.19, statistic.format(row["observed"]), color=colour, fontsize=8.5, ha="center", va="bottom")
        for side, end in ((-1, "low"), (1, "high")):
            outwards = -side if edge < side * at < edge + 0.6 else side  # where the dot does not cover it
            x, align = side * edge + 0.06 * outwards, "left" if outwards > 0 else "right"
            axes.text(x, y + 0.02, statistic.format(row[end]), color=GAIN, fontsize=8, ha=align, va="center")
    name_rows(axes, [STATISTICS[key].title for key in checks["statistic"]])
    axes.set(xlim=(-widest - 0.4, widest + 0.4), xticks=[], ylim=(len(checks) - 0.5, -0.7))
    axes.spines[["bottom", "left"]].set_visible(False)
    handles = [
        Patch(color=GAIN, alpha=0.22, linewidth=0, label="80% of synthetic metas"),
        Line2D([], [], marker="o", linestyle="", color=INK, label="real, inside"),
        Line2D([], [], marker="o", linestyle="", color=LOSS, label="real, outside"),
    ]
    figure.legend(handles=handles, loc="outside upper right", ncols=3, fontsize=8.5)
    return figure


def plot_courses(periods: pd.DataFrame, measures: Sequence[str], events: Sequence[SeriesEvent]) -> Figure:
    """A panel for each of these measures of `periods`: the whole series, and the band in its last third."""
    panels = {}
    for measure in measures:
        rows = periods[periods["measure"] == measure].rename(columns={"low": "median_low", "high": "median_high"})
        lines = Line(rows, "median", "synthetic: median, 80% band", GAIN), Line(rows, "observed", "real")
        panels[_COURSE_LABELS[measure]] = lines
    return plot_over_time(panels, events)


def plot_examples(metas: Mapping[str, pd.DataFrame], events: Sequence[SeriesEvent]) -> Figure:
    """The most played decks of each meta, a table of periods by decks, on one scale."""
    tops = {name: shares[shares.mean().nlargest(_DECKS_DRAWN).index] for name, shares in metas.items()}
    colours = deck_colours(dict.fromkeys(str(deck) for top in tops.values() for deck in top))
    panels = {
        f"{name} (%)": [
            Line(shares.reset_index(name="share"), "share", shorten(str(deck), 18), colours[str(deck)])
            for deck, shares in top.rename_axis("period").items()
        ]
        for name, top in tops.items()
    }
    figure = plot_over_time(panels, events)
    for axes in figure.axes:
        axes.set_ylim(0, 1.05 * max(top.to_numpy().max() for top in tops.values()))
    return figure
