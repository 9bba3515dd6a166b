"""The figures of a series against synthetic metas."""

import textwrap
from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch

from deckflux.analysis.plots.axes import (
    draw_band,
    draw_line,
    draw_timeline,
    finish_panels,
    percent_axis,
    spaced,
    stacked_panels,
    with_gaps,
)
from deckflux.analysis.plots.style import (
    FAINT,
    GAIN,
    INK,
    LOSS,
    MUTED,
    deck_colours,
    label_line_ends,
    name_rows,
    new_figure,
    styled,
)
from deckflux.core.series import SeriesEvent
from deckflux.reports.statistics import STATISTICS

_COURSE_LABELS = {
    "entropy": "entropy (bits)",
    "ais": "AIS (bits)",
    "explained": "explained share",
    "top_share": "top deck",
    "top_five_share": "top five",
    "turnover": "turnover",
}
# In half-widths of a band. A value further off is drawn at the edge, as an arrowhead.
_FURTHEST = 3.6
_DECKS_DRAWN = 5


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
    _legend_of_dots(figure)
    return figure


@styled
def plot_courses(periods: pd.DataFrame, measures: Sequence[str], events: Sequence[SeriesEvent]) -> Figure:
    """A panel for each of these measures of `periods`: the whole series, and the band in its last third."""
    figure, panels = stacked_panels([1.6] * len(measures))
    for axes, measure in zip(panels, measures, strict=True):
        rows, named = with_gaps(periods[periods["measure"] == measure]), axes is panels[0]
        cut = int(rows["held_out"].eq(True).argmax()) - 0.5
        axes.axvspan(-0.5, cut, color=FAINT, alpha=0.18, linewidth=0)
        draw_band(axes, rows["low"], rows["high"], GAIN)
        draw_line(axes, rows["median"], GAIN, "synthetic: median and 80% band" * named)
        draw_line(axes, rows["observed"], INK, "real" * named)
        axes.set_ylabel(_COURSE_LABELS[measure])
        if "bits" not in _COURSE_LABELS[measure]:
            percent_axis(axes.yaxis)
    for text, x in (("first two thirds", -0.5), ("last third", cut)):
        panels[0].annotate(
            text, (x, 1), (4, -3), ("data", "axes fraction"), "offset points", va="top", color=MUTED, fontsize=8.5
        )
    panels[0].margins(y=0.2)
    finish_panels(panels, rows["period"].tolist(), events)
    figure.align_ylabels(panels)
    return figure


@styled
def plot_responses(responses: pd.DataFrame) -> Figure:
    """Each event's change in entropy and in AIS, against its band."""
    figure = new_figure(1.2 + 0.3 * len(responses) / 2)
    panels = figure.subplots(1, 2, sharey=True)
    for axes, measure, title in zip(panels, ("entropy", "ais"), ("entropy", "AIS"), strict=True):
        rows = responses[responses["measure"] == measure]
        places = np.arange(len(rows))
        axes.axvline(0, color=FAINT, linewidth=0.8)
        axes.barh(places, rows["high"] - rows["low"], 0.45, left=rows["low"], color=GAIN, alpha=0.22, linewidth=0)
        axes.scatter(rows["observed"], places, 36, np.where(rows["inside"].eq(True), INK, LOSS), zorder=3)
        axes.use_sticky_edges = False
        axes.set_xlabel(f"change in {title} (bits)")
        axes.tick_params(axis="y", length=0)
    labels = (textwrap.shorten(label, 32, placeholder="…") for label in rows["label"])
    name_rows(panels[0], [f"{kind}: {label}" for kind, label in zip(rows["kind"], labels, strict=True)], 8.5)
    _legend_of_dots(figure)
    return figure


@styled
def plot_examples(metas: Mapping[str, pd.DataFrame], events: Sequence[SeriesEvent]) -> Figure:
    """The most played decks of each meta, a table of periods by decks, under its title."""
    figure, panels = stacked_panels([1.9] * len(metas))
    tops = [shares.mean().nlargest(_DECKS_DRAWN).index.tolist() for shares in metas.values()]
    colours = deck_colours(dict.fromkeys(deck for top in tops for deck in top))
    highest = max(shares[top].to_numpy().max() for shares, top in zip(metas.values(), tops, strict=True))
    for axes, (title, shares), top in zip(panels, metas.items(), tops, strict=True):
        rows = spaced(shares[top])
        for deck in top:
            draw_line(axes, rows[deck], colours[deck])
        axes.set(title=title, ylim=(0, 1.05 * highest))
        axes.grid(axis="y")
        percent_axis(axes.yaxis)
        draw_timeline(axes, rows.index.tolist(), events)
        label_line_ends(axes, {deck: rows[deck].iloc[-1] for deck in top}, colours)
    return figure


def _legend_of_dots(figure: Figure) -> None:
    dots = (("real, inside", INK), ("real, outside", LOSS))
    handles = [
        Patch(color=GAIN, alpha=0.22, linewidth=0, label="80% of synthetic metas"),
        *(Line2D([], [], marker="o", linestyle="", color=colour, label=label) for label, colour in dots),
    ]
    figure.legend(handles=handles, loc="outside upper right", ncols=3, fontsize=8.5)
