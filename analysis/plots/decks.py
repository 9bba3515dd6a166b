"""Figures with a row or a line for each deck."""

import numpy as np
import pandas as pd
from matplotlib.colors import LinearSegmentedColormap, PowerNorm
from matplotlib.figure import Figure

from deckflux.analysis.information import Panel
from deckflux.analysis.plots.axes import draw_line, draw_timeline, legend_above, percent_axis, spaced
from deckflux.analysis.plots.style import (
    FAINT,
    INK,
    MUTED,
    deck_colours,
    label_line_ends,
    name_rows,
    new_figure,
    styled,
)
from deckflux.analysis.tiers import TIER_FLOORS
from deckflux.analysis.view import MOST_DECKS_DRAWN
from deckflux.core.arrays import Floats, Ints

_ROW_INCHES, _NAME_SIZE = 0.17, 8.5
# From a tint that differs from the white of an absent deck, and light enough for event lines to show.
_SHADES = LinearSegmentedColormap.from_list("shades", ["#e4eff7", "#56b4e9", "#0072b2", "#0b2545"])


def _prominent_decks(panel: Panel, most: int) -> Ints:
    """The columns of the decks that mattered most, the first most: by their mean, peak and latest shares."""
    shares = panel.shares
    return np.argsort(-(2 * shares.mean(axis=0) + shares.max(axis=0) + shares[-1]), kind="stable")[:most]


def _colours(panel: Panel) -> dict[str, str]:
    return deck_colours(panel.archetypes[_prominent_decks(panel, len(panel.archetypes))])


@styled
def plot_tiers(panel: Panel, tiers: pd.DataFrame) -> Figure:
    """Shares (the paper's Figure 3) beside win rates against the field, with their intervals."""
    tiers, colours = tiers.head(MOST_DECKS_DRAWN), _colours(panel)
    rated = tiers["win_rate"].notna().any()
    figure = new_figure(0.9 + 0.22 * len(tiers))
    share_axes, *rate_axes = figure.subplots(1, 1 + int(rated), sharey=True, squeeze=False)[0]
    rows, painted = np.arange(len(tiers)), [colours[name] for name in tiers["archetype"]]
    share_axes.barh(rows, tiers["share"], height=0.7, color=painted)
    share_axes.hlines(rows, tiers["share_low"], tiers["share_high"], color=INK, linewidth=0.8)
    share_axes.set_title("Share of play")
    share_axes.grid(axis="x")
    name_rows(share_axes, tiers["archetype"].tolist(), _NAME_SIZE)
    percent_axis(share_axes.xaxis)
    for axes in rate_axes:
        inked = [MUTED if colour == FAINT else colour for colour in painted]
        axes.hlines(rows, tiers["low"], tiers["high"], color=inked, linewidth=1.4)
        axes.scatter(tiers["win_rate"], rows, color=inked, s=22, zorder=3)
        for floor in TIER_FLOORS:
            axes.axvline(floor, color=MUTED if floor == 0.5 else FAINT, linewidth=0.8, zorder=0)
        axes.set_title("Win rate against the field")
        axes.grid(axis="y")
        axes.tick_params(axis="y", length=0)
        percent_axis(axes.xaxis)
    return figure


@styled
def plot_shares(panel: Panel) -> Figure:
    """Shares over time. The most prominent decks are coloured and named, and the others are grey."""
    figure = new_figure(4.2)
    axes = figure.subplots()
    table, colours, ends = spaced(pd.DataFrame(panel.shares, pd.Index(panel.periods))), _colours(panel), {}
    for column in _prominent_decks(panel, MOST_DECKS_DRAWN)[::-1]:
        name, shares = panel.archetypes[column], table[column].to_numpy()
        if colours[name] == FAINT:
            axes.plot(shares, color=FAINT, linewidth=0.6, zorder=1)
        else:
            draw_line(axes, shares, colours[name])
            ends[name] = float(shares[-1])
    axes.set_ylim(bottom=0)
    axes.set_ylabel("share of play")
    percent_axis(axes.yaxis)
    legend_above(axes, draw_timeline(axes, table.index.tolist(), panel.series.events))
    label_line_ends(axes, ends, colours)
    return figure


@styled
def plot_lifetimes(panel: Panel) -> Figure:
    """When each deck was played, in order of arrival and shaded by share (the paper's Figure 2)."""
    columns = _prominent_decks(panel, MOST_DECKS_DRAWN)
    # A stray early sighting is not an arrival.
    arrived = panel.shares[:, columns] >= 0.1 * panel.shares[:, columns].max(axis=0)
    order = np.lexsort((-arrived[::-1].argmax(axis=0), arrived.argmax(axis=0)))
    return _heat_map(panel, 100 * panel.shares, columns[order], "share of play (%)")


@styled
def plot_deck_ais(panel: Panel, deck_ais: Floats) -> Figure:
    """Deck-AIS, with decks in alphabetical order within their class (the paper's Figure 11)."""
    names, classes = list(panel.archetypes), panel.series.classes
    columns = sorted(
        _prominent_decks(panel, MOST_DECKS_DRAWN), key=lambda c: (classes.get(names[c], ""), names[c].casefold())
    )
    return _heat_map(panel, deck_ais, np.array(columns), "deck-AIS (bits)")


def _heat_map(panel: Panel, values: Floats, columns: Ints, unit: str) -> Figure:
    figure = new_figure(max(1.0 + _ROW_INCHES * len(columns), 2.2))
    axes = figure.subplots()
    table = spaced(pd.DataFrame(np.where(values > 0, values, np.nan)[:, columns], pd.Index(panel.periods)))
    cells = table.to_numpy().T
    scale = PowerNorm(0.5, 0, np.nanmax(cells, initial=1e-9))
    image = axes.imshow(cells, cmap=_SHADES, norm=scale, aspect="auto", interpolation="none")
    axes.hlines(np.arange(len(columns)) + 0.5, -0.5, len(table), color="white", linewidth=1.5, zorder=1)
    if len(missing := np.flatnonzero(~table.index.isin(panel.periods))):  # white would say that nobody played them
        axes.broken_barh([(at - 0.5, 1) for at in missing], (-0.5, len(columns)), color=FAINT, alpha=0.5, linewidth=0)
    name_rows(axes, list(panel.archetypes[columns]), _NAME_SIZE)
    legend_above(axes, draw_timeline(axes, table.index.tolist(), panel.series.events))
    figure.colorbar(image, label=unit, shrink=min(1.0, 2.5 / figure.get_figheight()), pad=0.02)
    return figure
