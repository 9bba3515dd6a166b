"""A forecast's fan chart, and the choice of deck."""

from collections.abc import Callable, Sequence

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, MaxNLocator

from deckflux.analysis.plots.axes import panel_grid, panel_title, percent_axis
from deckflux.analysis.plots.style import FAINT, GAIN, INK, MUTED, deck_colours, name_rows, new_figure, styled

_FANS, _COLUMNS, _STEPS_BACK = 9, 3, 12
_MOST_ROWS = 15


@styled
def plot_fans(
    observed: pd.DataFrame,
    path: pd.DataFrame,
    horizon: int,
    lag: float,
    changes: Sequence[float],
    label: Callable[[int], str],
) -> Figure:
    """The leading decks' recent shares, and their forecasts in 80% intervals.

    Time is in steps from the last period. The forecasts' periods begin `lag` after whole steps. `changes` are the times
    of changes to the game, and `label` names a step.
    """
    now = observed.iloc[-1].reindex(path["archetype"].unique(), fill_value=0.0)
    names = path.groupby("archetype")["share"].max().clip(lower=now).nlargest(_FANS).index.tolist()
    last = int(path["horizon"].max())
    steps = np.arange(max(observed.index[0], -max(_STEPS_BACK, last)), 1)
    observed, colours = observed.reindex(index=steps, columns=names), deck_colours(names)
    figure, panels = panel_grid(len(names), _COLUMNS)
    for axes, name in zip(panels, names, strict=True):
        fan = path[path["archetype"] == name].set_index("horizon")[["share", "low", "high"]]
        fan = fan.reindex(range(last + 1), fill_value=0.0)
        fan.loc[0] = now[name]
        fan.index = fan.index + lag * (fan.index > 0)
        axes.fill_between(fan.index, fan["low"], fan["high"], color=colours[name], alpha=0.22, linewidth=0)
        axes.plot(fan["share"], "o--", color=colours[name], linewidth=1.4, markersize=5, markevery=[horizon])
        axes.plot(observed[name], "o-", color=INK, linewidth=0.9, markersize=2.2)
        for time in changes:  # a period's dot stands at its middle
            axes.axvline(time - 0.5, color=MUTED, linestyle=":", linewidth=0.9)
        axes.set(title=panel_title(name, _COLUMNS), xlim=(steps[0] - 0.5, last + lag + 0.5), ylim=(0, None))
        axes.yaxis.set_major_locator(MaxNLocator(4, steps=[1, 2, 5, 10]))
        axes.grid(axis="y")
        percent_axis(axes.yaxis)
        axes.xaxis.set_major_locator(MaxNLocator(4, integer=True))
        axes.xaxis.set_major_formatter(FuncFormatter(lambda step, _: label(round(step))))
        axes.tick_params(labelsize=8.5)
    return figure


@styled
def plot_choices(choices: pd.DataFrame, format_chance: Callable[[float], str]) -> Figure:
    """The best decks' win rates against the coming field, and their chances of being the best."""
    decks = choices.head(_MOST_ROWS)
    figure = new_figure(0.8 + 0.24 * len(decks))
    rates, chances = figure.subplots(1, 2, sharey=True, width_ratios=[2, 1])
    rows = np.arange(len(decks))
    rates.axvline(0.5, color=FAINT, linewidth=0.8)
    colours = np.where(rows == 0, GAIN, MUTED).tolist()
    rates.hlines(rows, decks["win_rate_low"], decks["win_rate_high"], color=colours, linewidth=1.4)
    rates.scatter(decks["win_rate"], rows, color=colours, s=24, zorder=3)
    rates.set_title("Win rate against the coming field")
    rates.grid(axis="y")
    percent_axis(rates.xaxis)
    name_rows(rates, decks["archetype"].tolist())
    bars = chances.barh(rows, decks["best_chance"], height=0.65, color=np.where(rows == 0, GAIN, FAINT).tolist())
    chances.bar_label(bars, decks["best_chance"].map(format_chance).tolist(), padding=3, fontsize=8.5)
    chances.set(title="Chance of being the best", xticks=[], xmargin=0.2)
    chances.spines["bottom"].set_visible(False)
    chances.tick_params(axis="y", length=0)
    return figure
