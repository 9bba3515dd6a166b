"""How much data stands behind each period of a series."""

from collections.abc import Iterable

import pandas as pd
from matplotlib.figure import Figure

from deckflux.analysis.plots.style import GAIN, LOSS, MUTED, new_figure, styled
from deckflux.analysis.plots.timeline import (
    draw_line,
    draw_timeline,
    event_lines,
    legend_above,
    percent_axis,
    with_gaps,
)
from deckflux.core.series import SeriesEvent


@styled
def plot_coverage(summary: pd.DataFrame, events: Iterable[SeriesEvent]) -> Figure:
    """From the table of `period_summary`."""
    summary = with_gaps(summary)
    figure = new_figure(height=4.8)
    parts, sizes = figure.subplots(2, sharex=True)
    periods, events = summary["period"].tolist(), list(events)
    draw_line(parts, summary["play_observed"], GAIN, "Play on pairs that were seen")
    draw_line(parts, summary["unnamed_share"], LOSS, "Unknown and Other")
    parts.set_ylim(0, 1.03)
    percent_axis(parts.yaxis)
    legend_above(parts, event_lines(parts, periods, events))
    has_counts = summary["decks_counted"].notna().any()
    sizes.bar(range(len(periods)), summary["decks_counted" if has_counts else "archetypes"].fillna(0), color=MUTED)
    sizes.set_ylabel("Decks counted" if has_counts else "Archetypes")
    sizes.yaxis.set_major_formatter("{x:,.0f}")
    draw_timeline(sizes, periods, events)
    return figure
