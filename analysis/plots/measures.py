"""Figures of measures over time: the paper's Figures 4-10, the event study, coverage, and one series over another."""

from collections.abc import Iterable, Mapping, Sequence

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from deckflux.analysis.event_study import QUIET
from deckflux.analysis.plots.axes import (
    draw_band,
    draw_line,
    draw_timeline,
    finish_panels,
    legend_above,
    panel_grid,
    panel_title,
    percent_axis,
    spaced,
    stacked_panels,
    with_gaps,
)
from deckflux.analysis.plots.style import FAINT, GAIN, INK, LOSS, MUTED, PALETTE, new_figure, shorten, styled
from deckflux.core.events import GROUPS
from deckflux.core.kernels import RESPONSES, log_frequency_response, log_win_rate_response
from deckflux.core.series import SeriesEvent

RESPONSE_COLOURS = dict(zip(RESPONSES[::-1], PALETTE, strict=False))
_KIND_COLOURS = dict(zip((QUIET, *GROUPS), (MUTED, *PALETTE), strict=False))
_DISTANCES = (
    ("distance", GAIN, "between the two", "-"),
    ("no_change_distance", LOSS, "nothing changes", "-"),
    ("previous_period_distance", MUTED, "previous period", "--"),
)


@styled
def plot_entropy(periods: pd.DataFrame, events: Sequence[SeriesEvent]) -> Figure:
    """Entropy against its maximum (Figure 4), over normalised entropy (Figure 5)."""
    periods = with_gaps(periods)
    figure, (bits, normalised) = stacked_panels([2.4, 1.6])
    _draw_with_interval(bits, periods, "entropy", INK, "entropy")
    draw_line(bits, periods["max_entropy"], MUTED, "maximum", "--")
    bits.set_ylabel("bits")
    draw_line(normalised, periods["normalised_entropy"], INK)
    normalised.set_ylabel("entropy / maximum")
    finish_panels([bits, normalised], periods["period"].tolist(), events)
    return figure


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


@styled
def plot_response_ais(responses: pd.DataFrame, events: Sequence[SeriesEvent]) -> Figure:
    """AIS for each response, with a panel for each kernel in the table (Figures 7, 8 and 9)."""
    kernels = responses.groupby("kernel", sort=False)
    figure, panels = stacked_panels([1.9] * kernels.ngroups)
    for axes, (kernel, rows) in zip(panels, kernels, strict=True):
        for response, colour in RESPONSE_COLOURS.items():
            filled = with_gaps(rows[rows["response"] == response])
            draw_line(axes, filled["ais"], colour, response if axes is panels[0] else "")
        axes.set(title=str(kernel).capitalize(), ylabel="AIS (bits)", ylim=(0, None))
    finish_panels(panels, filled["period"].tolist(), events)
    return figure


@styled
def plot_explainability(periods: pd.DataFrame, events: Sequence[SeriesEvent]) -> Figure:
    """AIS over entropy (Figure 10) beside its shuffled-shares null, over the share of new decks."""
    periods = with_gaps(periods)
    figure, (explained, new) = stacked_panels([2.6, 1.1])
    null = periods[["null_ais", "null_ais_low", "null_ais_high"]].div(periods["entropy"], axis=0)
    _draw_with_interval(explained, null, "null_ais", LOSS, "shuffled shares")
    _draw_with_interval(explained, periods, "explainability", GAIN, "explainability")
    explained.set(ylabel="AIS / entropy", ylim=(0, None))
    new.bar(np.arange(len(periods)), periods["new_deck_share"].fillna(0), color=MUTED)
    new.set(ylabel="new decks", ylim=(0, max(new.get_ylim()[1], 0.05)))
    for axes in (explained, new):
        percent_axis(axes.yaxis)
    finish_panels([explained, new], periods["period"].tolist(), events)
    return figure


@styled
def plot_health(periods: pd.DataFrame, events: Sequence[SeriesEvent]) -> Figure:
    """The effective number of decks and, where there are matchups, polarity and exploitability."""
    periods = with_gaps(periods)
    columns = [name for name in ("effective_decks", "polarity", "exploitability") if periods[name].notna().any()]
    figure, panels = stacked_panels([1.4] * len(columns))
    for axes, column in zip(panels, columns, strict=True):
        draw_line(axes, periods[column], INK)
        axes.set(ylabel=column.replace("_", " "), ylim=(0, 1.15 * periods[column].max() or None))
        if column != "effective_decks":
            percent_axis(axes.yaxis)
    finish_panels(panels, periods["period"].tolist(), events)
    return figure


@styled
def plot_event_study(study: pd.DataFrame) -> Figure:
    """The mean change in entropy and in AIS since the period before an event, for each kind of event."""
    figure = new_figure(3.2)
    panels = figure.subplots(1, 2)
    for axes, name, title in zip(panels, ("entropy", "ais"), ("Change in entropy", "Change in AIS"), strict=True):
        axes.axhline(0, color=FAINT, linewidth=0.8)
        for place, (kind, rows) in enumerate(study.groupby("kind", sort=False)):
            colour, after = _KIND_COLOURS[str(kind)], rows["periods_after"] + 0.05 * place
            label = f"{kind} ({rows['events'].iloc[0]})"
            axes.plot([-1, *after], [0, *rows[f"{name}_change"]], "o-", color=colour, markersize=3, label=label)
            axes.vlines(after, rows[f"{name}_low"], rows[f"{name}_high"], color=colour, linewidth=0.8)
        axes.set(title=title, xlabel="periods after the event", ylabel="bits")
        axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    figure.legend(*panels[0].get_legend_handles_labels(), loc="outside upper right", ncols=5, fontsize=8.5)
    return figure


@styled
def plot_coverage(summary: pd.DataFrame, events: Iterable[SeriesEvent]) -> Figure:
    """How much data stands behind each period, from the table of `period_summary`."""
    summary = with_gaps(summary)
    figure = new_figure(height=4.8)
    parts, sizes = figure.subplots(2, sharex=True)
    periods, events = summary["period"].tolist(), list(events)
    draw_line(parts, summary["play_observed"], GAIN, "Play on pairs that were seen")
    draw_line(parts, summary["unnamed_share"], LOSS, "Unknown and Other")
    parts.set_ylim(0, 1.03)
    percent_axis(parts.yaxis)
    legend_above(parts, draw_timeline(parts, periods, events))
    has_counts = summary["decks_counted"].notna().any()
    sizes.bar(range(len(periods)), summary["decks_counted" if has_counts else "archetypes"].fillna(0), color=MUTED)
    sizes.set_ylabel("Decks counted" if has_counts else "Archetypes")
    sizes.yaxis.set_major_formatter("{x:,.0f}")
    draw_timeline(sizes, periods, events)
    return figure


@styled
def plot_distances(periods: pd.DataFrame, events: Sequence[SeriesEvent]) -> Figure:
    """The share distance in each period, beside its yardsticks. Masked periods are gaps."""
    periods = with_gaps(periods)
    figure, (axes,) = stacked_panels([3.0])
    for column, colour, label, linestyle in _DISTANCES:
        draw_line(axes, periods[column].mask(periods["masked"].eq(True)), colour, label, linestyle)
    if periods["noise_floor"].notna().any():
        noise = periods["noise_floor"].fillna(0)
        axes.bar(range(len(periods)), noise, width=1, color=FAINT, alpha=0.6, linewidth=0, label="noise floor")
    axes.set(ylabel="share distance", ylim=(0, None))
    percent_axis(axes.yaxis)
    finish_panels([axes], periods["period"].tolist(), events)
    return figure


@styled
def plot_overlaid_measures(periods: pd.DataFrame, events: Sequence[SeriesEvent], names: tuple[str, str]) -> Figure:
    """Entropy and AIS of the reference and of the other series."""
    periods = with_gaps(periods)
    figure, panels = stacked_panels([2.0, 2.0])
    for axes, measure, unit in zip(panels, ("entropy", "ais"), ("entropy (bits)", "AIS (bits)"), strict=True):
        for side, name, colour in zip(("reference", "other"), names, (INK, GAIN), strict=True):
            draw_line(axes, periods[f"{side}_{measure}"], colour, _legend_text(name) if axes is panels[0] else "")
        axes.set_ylabel(unit)
    finish_panels(panels, periods["period"].tolist(), events)
    return figure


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


def _draw_with_interval(axes: Axes, table: pd.DataFrame, column: str, colour: str, label: str) -> None:
    draw_band(axes, table[f"{column}_low"], table[f"{column}_high"], colour)
    draw_line(axes, table[column], colour, label)


def _legend_text(name: str) -> str:
    return f" {shorten(name)}"  # matplotlib would hide a label that begins with an underscore
