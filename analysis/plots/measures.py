"""Figures of measures over time, among them the paper's Figures 4 to 10."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from deckflux.analysis.plots.axes import (
    draw_band,
    draw_line,
    draw_timeline,
    legend_above,
    panel_grid,
    panel_title,
    percent_axis,
    spaced,
)
from deckflux.analysis.plots.style import FAINT, GAIN, INK, LOSS, MUTED, PALETTE, new_figure, shorten, styled
from deckflux.core.kernels import RESPONSES, log_frequency_response, log_win_rate_response
from deckflux.core.period_labels import with_missing
from deckflux.core.series import SeriesEvent

RESPONSE_COLOURS = dict(zip(RESPONSES[::-1], PALETTE, strict=False))


class Line(NamedTuple):
    """A column of a table that has a row for each `period`. With COLUMN_low and COLUMN_high it has a band too."""

    table: pd.DataFrame
    column: str
    label: str = ""
    colour: str = INK
    style: str = "-"  # one of Matplotlib's, or "bars"


@styled
def plot_over_time(panels: Mapping[str, Sequence[Line]], events: Sequence[SeriesEvent], height: float = 1.9) -> Figure:
    """Stacked panels, by the label of their y axis. One that ends in "(%)" shows fractions as percentages."""
    tables = [line.table for lines in panels.values() for line in lines]
    periods = with_missing(list(dict.fromkeys(period for table in tables for period in table["period"].tolist())))
    figure, all_axes = panel_grid(len(panels), 1, height, sharex=True)
    for axes, (unit, lines) in zip(all_axes, panels.items(), strict=True):
        for table, column, label, colour, style in lines:
            rows, label = table.set_index("period").reindex(periods), label and _legend_text(label)
            if style == "bars":
                axes.bar(range(len(periods)), rows[column].fillna(0), color=colour, label=label)
            else:
                draw_line(axes, rows[column], colour, label, style)
            if f"{column}_low" in rows:
                draw_band(axes, rows[f"{column}_low"], rows[f"{column}_high"], colour)
        axes.set_ylabel(unit.removesuffix(" (%)"))
        axes.grid(axis="y")
        if unit.endswith("(%)"):
            axes.set_ylim(0, max(axes.get_ylim()[1], 0.01))
            percent_axis(axes.yaxis)
        event_lines = draw_timeline(axes, periods, events)
        legend_above(axes, event_lines if axes is all_axes[0] else ())
    return figure


def plot_entropy(periods: pd.DataFrame, events: Sequence[SeriesEvent]) -> Figure:
    """Entropy against its maximum (Figure 4), over normalised entropy (Figure 5)."""
    bits = [Line(periods, "entropy", "entropy"), Line(periods, "max_entropy", "maximum", MUTED, "--")]
    return plot_over_time({"bits": bits, "entropy / maximum": [Line(periods, "normalised_entropy")]}, events)


@styled
def plot_responses() -> Figure:
    """The four responses of each kernel, without Char, over the paper's ranges (Figure 6)."""
    figure = new_figure(2.8)
    frequency, win_rate = figure.subplots(1, 2)
    steps = np.linspace(-1, 1, 201) ** 3  # dense near 0, where the roots are steep
    for response, colour in RESPONSE_COLOURS.items():
        frequency.plot(0.27 * steps, np.exp(log_frequency_response(0.27 * steps, response)), color=colour)
        weights = np.exp(log_win_rate_response(steps / 2, response))
        win_rate.plot(0.5 + steps / 2, weights, color=colour, label=response)
    frequency.set(title="Frequency kernel", xlabel="share of the new deck less that of the old", ylabel="weight")
    win_rate.set(title="Win-rate kernel", xlabel="win rate of the new deck against the old")
    win_rate.legend()
    for axes in (frequency, win_rate):
        axes.set_ylim(bottom=0)
        percent_axis(axes.xaxis)
    return figure


def plot_response_ais(responses: pd.DataFrame, events: Sequence[SeriesEvent]) -> Figure:
    """AIS for each response, with a panel for each kernel in the table (Figures 7, 8 and 9)."""
    panels = {
        f"{kernel} kernel: AIS": [
            Line(rows[rows["response"] == name], "ais", name, colour) for name, colour in RESPONSE_COLOURS.items()
        ]
        for kernel, rows in responses.groupby("kernel", sort=False)
    }
    return plot_over_time(panels, events)


def plot_explainability(periods: pd.DataFrame, events: Sequence[SeriesEvent]) -> Figure:
    """AIS over entropy (Figure 10) beside its shuffled-shares null, over the share of new decks."""
    null = periods.filter(like="null_ais").div(periods["entropy"], axis=0).assign(period=periods["period"])
    explained = Line(null, "null_ais", "shuffled shares", LOSS), Line(periods, "explainability", "explainability", GAIN)
    new = Line(periods, "new_deck_share", "", MUTED, "bars")
    return plot_over_time({"AIS / entropy (%)": explained, "new decks (%)": [new]}, events)


def plot_health(periods: pd.DataFrame, events: Sequence[SeriesEvent]) -> Figure:
    lines = Line(periods, "polarity", "polarity"), Line(periods, "exploitability", "exploitability", GAIN)
    return plot_over_time({"edge (%)": lines}, events)


def plot_coverage(summary: pd.DataFrame, events: Sequence[SeriesEvent]) -> Figure:
    """How much data stands behind each period, from the table of `period_summary`."""
    seen = Line(summary, "play_observed", "on pairs that were seen", GAIN)
    unnamed = Line(summary, "unnamed_share", "Unknown and Other", LOSS)
    size = "decks_counted" if summary["decks_counted"].notna().any() else "archetypes"
    sizes = Line(summary, size, "", MUTED, "bars")
    return plot_over_time({"play (%)": [seen, unnamed], size.replace("_", " "): [sizes]}, events)


def plot_distances(periods: pd.DataFrame, events: Sequence[SeriesEvent]) -> Figure:
    """The share distance in each period, beside its yardsticks. Masked periods are gaps."""
    scored = periods.set_index("period").mask(lambda rows: rows["masked"], axis=0).reset_index()
    lines = [
        Line(scored, "distance", "between the two", GAIN),
        Line(scored, "no_change_distance", "nothing changes", LOSS),
        Line(scored, "previous_period_distance", "previous period", MUTED, "--"),
    ]
    if periods["noise_floor"].notna().any():
        lines.append(Line(periods, "noise_floor", "noise floor", FAINT, "bars"))
    return plot_over_time({"share distance (%)": lines}, events, 3.0)


def plot_overlaid_measures(periods: pd.DataFrame, events: Sequence[SeriesEvent], names: tuple[str, str]) -> Figure:
    """Entropy and AIS of the reference and of the other series."""
    panels = {
        unit: [Line(periods, f"reference_{measure}", names[0]), Line(periods, f"other_{measure}", names[1], GAIN)]
        for measure, unit in (("entropy", "entropy (bits)"), ("ais", "AIS (bits)"))
    }
    return plot_over_time(panels, events)


@styled
def plot_overlaid_shares(shares: Mapping[str, pd.DataFrame], events: Sequence[SeriesEvent]) -> Figure:
    """A small panel for each deck. `shares` has two tables of the same periods by the same decks, by their names."""
    tables = {name: spaced(table) for name, table in shares.items()}
    first = next(iter(tables.values()))
    figure, panels = panel_grid(len(first.columns), 3)
    for axes, deck in zip(panels, first.columns, strict=True):
        for (name, table), colour in zip(tables.items(), (INK, GAIN), strict=True):
            draw_line(axes, table[deck], colour, _legend_text(name))
        axes.set(title=panel_title(deck, 3), ylim=(0, None))
        axes.yaxis.set_major_locator(MaxNLocator(4))
        axes.tick_params(labelsize=8)
        percent_axis(axes.yaxis)
        draw_timeline(axes, first.index.tolist(), events)
    figure.legend(*figure.axes[0].get_legend_handles_labels(), loc="outside upper right", ncols=2, fontsize=8.5)
    return figure


def _legend_text(name: str) -> str:
    return f" {shorten(name)}"  # matplotlib would hide a label that begins with an underscore
