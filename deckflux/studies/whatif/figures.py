"""A what-if's figures."""

import textwrap
from collections.abc import Sequence

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from deckflux.analysis.plots import style
from deckflux.analysis.plots.axes import draw_band, draw_timeline, legend_above, panel_title, percent_axis
from deckflux.analysis.plots.style import name_rows, new_figure, shorten, styled
from deckflux.sim.events import Event
from deckflux.sim.history import series_events
from deckflux.sim.scenario.setup import Setup
from deckflux.studies.whatif.tables import ArmEffect, align
from deckflux.studies.whatif.wording import axis_labels

_MARKERS = "osD^vP"
_LEGEND_WIDTH, _MOST_PANELS = 42, 3
_BAR_GAP = 0.018  # between the intervals at the end of a timeline, as a part of the figure's width


def _candidate_style(number: int) -> dict[str, str]:
    """Candidates may use the decks' palette, since no figure colours both."""
    return {"marker": _MARKERS[number % len(_MARKERS)], "color": style.PALETTE[number % len(style.PALETTE)]}


def _draw_time(axes: Axes, setup: Setup, events: Sequence[Event]) -> list[Line2D]:
    labels, title = axis_labels(setup)
    handles = draw_timeline(axes, labels, series_events(events, labels))
    axes.set_xlabel(title)
    return handles


def _legend_below(figure: Figure, handles: Sequence[Line2D], labels: Sequence[str]) -> None:
    # Zero-width space: matplotlib drops a label that starts with an underscore.
    texts = [
        ("\u200b" if label.startswith("_") else "") + textwrap.fill(shorten(label, 200), _LEGEND_WIDTH)
        for label in labels
    ]
    figure.legend(
        handles,
        texts,
        loc="outside lower center",
        ncols=min(len(texts), 3 if max(map(len, labels)) > 32 else 4),
        fontsize=8.5,
    )


@styled
def effects_figure(effects: pd.DataFrame, most: int) -> Figure:
    """The decks that move most, with 80% intervals; one marker for each candidate."""
    candidates = list(effects["candidate"].unique())
    changes = effects.groupby("archetype")["change"]
    names = changes.mean()[changes.agg(lambda change: change.abs().max()).nlargest(most).index].sort_values().index
    figure = new_figure(1.1 + len(names) * (0.14 + 0.11 * min(len(candidates), 8)))
    axes = figure.subplots()
    handles = []
    for number, candidate in enumerate(candidates):
        rows = effects[effects["candidate"] == candidate].set_index("archetype").reindex(names)
        heights = np.arange(len(names)) + 0.7 * (number - (len(candidates) - 1) / 2) / len(candidates)
        look = _candidate_style(number)
        colours = np.where(rows["change"] < 0, style.LOSS, style.GAIN).tolist()
        colours = colours if len(candidates) == 1 else look["color"]
        axes.hlines(heights, 100 * rows["low"], 100 * rows["high"], colors=colours, linewidth=1.6, alpha=0.6)
        axes.scatter(100 * rows["change"], heights, c=colours, marker=look["marker"], s=24, zorder=3)
        handles.append(Line2D([], [], marker=look["marker"], color=look["color"], markersize=5))
    axes.axvline(0, color=style.MUTED, linewidth=0.8)
    axes.set_xlabel("change in share, in points")
    name_rows(axes, list(names))
    axes.spines["left"].set_visible(False)
    axes.grid(axis="x")
    if len(candidates) > 1:
        _legend_below(figure, handles, candidates)
    return figure


@styled
def shares_figure(setup: Setup, arm: ArmEffect, shares: pd.DataFrame, focus: str) -> Figure:
    """The largest decks and the deck `focus`, with its baseline and its interval.

    Colours follow the `shares` of all arms, so that a deck has the same one in each arm's figure.
    """
    peaks = shares.groupby("archetype")["share"].max().sort_values(ascending=False, kind="stable")
    colours = style.deck_colours(dict.fromkeys([focus, *peaks.index]))
    figure = new_figure(4.0)
    axes = figure.subplots()
    for deck, name in enumerate(arm.names):
        named, played = colours[name] != style.FAINT, np.where(np.isnan(arm.win_rates[:, deck]), 0, 1)
        if named or arm.shares[:, deck].max() > 0.005:
            shown = np.convolve(played, [1, 1, 1])[1:-1] > 0  # from just before it arrives to just after it leaves
            width = 2.4 if name == focus else 1.4 if named else 0.7
            axes.plot(
                np.where(shown, arm.shares[:, deck], np.nan), color=colours[name], linewidth=width, zorder=2 + named
            )
    if focus in arm.names:
        unpatched = arm.baseline_shares[:, arm.names.index(focus)]
        if arm.events:
            axes.plot(unpatched, color=colours[focus], linewidth=1, linestyle="--", label="without the events")
        if focus in arm.bands:
            low, high = arm.bands[focus]
            legal = ~np.isnan(arm.win_rates[:, arm.names.index(focus)])
            draw_band(axes, np.where(legal, low, np.nan), high, colours[focus])
    axes.set_ylim(0)
    axes.set_ylabel("share of play")
    axes.grid(axis="y")
    percent_axis(axes.yaxis)
    legend_above(axes, _draw_time(axes, setup, arm.events))
    ends = {name: arm.shares[-1, deck] for deck, name in enumerate(arm.names) if colours[name] != style.FAINT}
    style.label_line_ends(axes, ends, colours)
    return figure


@styled
def aims_figure(setup: Setup, arms: Sequence[ArmEffect], decks: Sequence[str], baseline_name: str) -> Figure:
    """A panel for each of the first few `decks`, with a line for the baseline and one for each arm."""
    decks = decks[:_MOST_PANELS]
    figure = new_figure(3.6)
    for axes, deck in zip(figure.subplots(1, len(decks), squeeze=False)[0], decks, strict=True):
        unpatched, *patched = (align(arm.shares, arm.names, [deck])[:, 0] for arm in (arms[0].baseline, *arms))
        handles = axes.plot(unpatched, color=style.MUTED, linestyle="--", linewidth=1)
        for number, (arm, shares) in enumerate(zip(arms, patched, strict=True)):
            look = _candidate_style(number)
            handles += axes.plot(shares, linewidth=1.8, markersize=4 if len(shares) <= 30 else 0, **look)
            if deck in arm.names:
                place = (len(shares) - 1) * (1 + _BAR_GAP * len(decks) * (number + 1))
                axes.vlines(place, *arm.share_ends[:, arm.names.index(deck)], look["color"], linewidth=2.5)
        axes.set(title=panel_title(deck, len(decks)), ylim=(0, None))
        axes.grid(axis="y")
        percent_axis(axes.yaxis)
        _draw_time(axes, setup, arms[0].events)
        axes.set_xlim(
            right=max((len(unpatched) - 1) * (1 + _BAR_GAP * len(decks) * (len(arms) + 1)), len(unpatched) - 0.5)
        )
    _legend_below(figure, handles, [baseline_name, *(arm.name for arm in arms)])
    return figure
