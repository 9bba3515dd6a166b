"""A review's figures."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from deckflux.analysis.plots.axes import panel_grid, panel_title, percent_axis
from deckflux.analysis.plots.style import FAINT, GAIN, INK, LOSS, MUTED, name_rows, new_figure, styled
from deckflux.core.time_axis import date_of
from deckflux.studies.review.cut import SETTLED_DAYS, Cut

_MOST_ROWS, _PANELS, _DAYS_SHOWN_BEFORE = 16, 6, 28
_LEAST_IN_A_POINT = 100  # decks counted


@styled
def plot_changes(decks: pd.DataFrame) -> Figure:
    """Each deck's share before, since, and where it is heading; beside it, its win rate where that is given."""
    decks = decks.head(_MOST_ROWS)
    has_rates, rows = bool(decks["win_rate_after"].notna().any()), np.arange(len(decks))
    figure = new_figure(1.3 + 0.32 * len(decks))
    axes = figure.subplots(1, 1 + has_rates, sharey=True, squeeze=False, width_ratios=[3, 2][: 1 + has_rates])[0]
    for panel, prefix, flag in zip(axes, ("", "win_rate_"), ("moved", "win_rate_moved"), strict=False):
        before, after = (decks[f"{prefix}{side}"] for side in ("before", "after"))
        if prefix:
            panel.axvline(0.5, color=FAINT, linewidth=1)
            ends = (decks[f"win_rate_after_{end}"].where(after.notna()) for end in ("low", "high"))
            panel.hlines(rows, *ends, color=FAINT, linewidth=2)
        else:
            panel.hlines(rows + 0.25, decks["low"], decks["high"], color=FAINT, linewidth=4)
            panel.scatter(decks["settles"], rows + 0.25, marker="D", s=14, color=INK, label="heading for", zorder=3)
            panel.hlines(rows, before, after, color=FAINT, linewidth=1)
        colours = np.where(decks[flag], np.where(after > before, GAIN, LOSS), MUTED)
        panel.scatter(before, rows, facecolor="white", edgecolor=MUTED, label="before", zorder=3)
        panel.scatter(after, rows, color=colours, zorder=4)
        percent_axis(panel.xaxis)
        panel.set_title("Win rate" if prefix else "Share of play")
        panel.grid(axis="x")
    axes[0].scatter([], [], color=MUTED, label="after")
    axes[0].scatter([], [], color=LOSS, label="clearly fell")
    axes[0].scatter([], [], color=GAIN, label="clearly rose")
    name_rows(axes[0], decks["archetype"].tolist())
    figure.legend(*axes[0].get_legend_handles_labels(), loc="outside lower center", ncols=5)
    return figure


@styled
def plot_shares_over_time(decks: pd.DataFrame, cut: Cut) -> Figure:
    """The shares of the decks that changed most, over time, with where each is heading."""
    decks = decks.loc[(decks["settles"] - decks["before"]).abs().nlargest(_PANELS).index]
    times, shares = _points(cut)
    figure, panels = panel_grid(len(decks), 3)
    first = cut.settled_from
    for axes, deck in zip(panels, decks.to_dict("records"), strict=True):
        colour = GAIN if deck["settles"] > deck["before"] else LOSS
        axes.axvline(cut.day, color=INK, linewidth=0.8)
        axes.plot(times, shares[:, cut.decks.index(deck["archetype"])], ".-", color=MUTED, linewidth=0.8)
        axes.fill_between(
            [first, first + SETTLED_DAYS], deck["low"], deck["high"], color=colour, alpha=0.2, linewidth=0
        )
        axes.hlines(deck["settles"], first, first + SETTLED_DAYS, color=colour)
        axes.set(title=panel_title(deck["archetype"], 3), ylim=(0, None))
        axes.yaxis.set_major_locator(MaxNLocator(4, steps=[1, 2, 5, 10]))
        percent_axis(axes.yaxis)
        ticks = [times.min(), cut.day, first + SETTLED_DAYS - 1]
        ticks = ticks if cut.day - ticks[0] > (ticks[2] - ticks[0]) / 4 else ticks[1:]
        weeks = [f"{(day - cut.day) / 7:+.0f} weeks" if day != cut.day else "patch" for day in ticks]
        axes.set_xticks(ticks, [date_of(day) for day in ticks] if cut.time.is_dated else weeks, fontsize=7.5)
    return figure


def _points(cut: Cut) -> tuple[np.ndarray, np.ndarray]:
    """Times and `[time, deck]` shares. Thin rows are joined with the next, but never across the patch."""
    play = cut.play
    earlier = play.within(cut.day - _DAYS_SHOWN_BEFORE, cut.day) | cut.before_rows
    times, shares = [], []
    for side in (earlier, cut.after_rows):
        rows = np.flatnonzero(side)
        sizes = play.sizes[rows] * (1 if play.has_counts else _LEAST_IN_A_POINT)
        count = max(sizes.sum() // _LEAST_IN_A_POINT, 1)
        groups = np.floor((sizes.cumsum() - sizes / 2) / sizes.sum() * count)
        for joined in (rows[groups == group] for group in np.unique(groups)):
            times.append(np.average((play.starts + play.ends)[joined] / 2, weights=play.sizes[joined]))
            shares.append(play.counts[joined].sum(axis=0) / play.sizes[joined].sum())
    return np.array(times), np.array(shares)


@styled
def plot_outcomes(outcomes: pd.DataFrame) -> Figure:
    """The what-if's intervals, and what happened."""
    decks = outcomes.head(_MOST_ROWS)
    figure, rows = new_figure(1.2 + 0.28 * len(decks)), np.arange(len(decks))
    axes = figure.subplots()
    axes.hlines(rows, decks["fair_low"], decks["fair_high"], color=FAINT, linewidth=2, label="allowing for luck")
    axes.hlines(rows, decks["low"], decks["high"], color=MUTED, linewidth=5, label="the what-if's interval")
    axes.scatter(decks["before"], rows, facecolor="white", edgecolor=MUTED, label="before", zorder=3)
    for inside, colour, label in ((True, GAIN, "after: inside"), (False, LOSS, "after: outside")):
        chosen = (decks["inside"] == inside).to_numpy()
        axes.scatter(decks["after"][chosen], rows[chosen], color=colour, label=label, zorder=4)
    percent_axis(axes.xaxis)
    axes.grid(axis="x")
    name_rows(axes, decks["archetype"].tolist())
    figure.legend(loc="outside lower center", ncols=5)
    return figure
