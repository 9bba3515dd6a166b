"""A review's figures."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from deckflux.analysis.plots.axes import percent_axis
from deckflux.analysis.plots.style import FAINT, GAIN, INK, LOSS, MUTED, name_rows, new_figure, styled
from deckflux.core.time_axis import date_of
from deckflux.studies.fan_chart import plot_fans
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


def plot_shares_over_time(decks: pd.DataFrame, cut: Cut) -> Figure:
    """The shares of the decks that changed most, with where each is heading. Time is in weeks since the patch."""
    decks = decks.set_index("archetype").rename(columns={"settles": "share"})
    names = (decks["share"] - decks["before"]).abs().nlargest(_PANELS).index
    weeks = (cut.settled_from - cut.day + np.array([0, SETTLED_DAYS])) / 7
    fans = {name: decks.loc[[name, name]].set_axis(weeks) for name in names}

    def label(week: int) -> str:
        day = pd.Timestamp(date_of(cut.day + 7 * week))
        return f"{day.day} {day:%b}" if cut.play.time.is_dated else f"{week:+d} wk" if week else "patch"

    return plot_fans(_points(cut), fans, [0], label)


def _points(cut: Cut) -> pd.DataFrame:
    """Shares by time and deck. Thin rows are joined with the next, but never across the patch."""
    play, points = cut.play, {}
    earlier = play.within(cut.day - _DAYS_SHOWN_BEFORE, cut.day) | cut.before_rows
    for rows in map(np.flatnonzero, (earlier, cut.after_rows)):
        sizes = play.sizes[rows] * (1 if play.has_counts else _LEAST_IN_A_POINT)
        count = max(sizes.sum() // _LEAST_IN_A_POINT, 1)
        groups = np.floor((sizes.cumsum() - sizes / 2) / sizes.sum() * count)
        for joined in (rows[groups == group] for group in np.unique(groups)):
            time = np.average((play.starts + play.ends)[joined] / 2, weights=play.sizes[joined])
            points[(time - cut.day) / 7] = play.counts[joined].sum(axis=0) / play.sizes[joined].sum()
    return pd.DataFrame(points, cut.decks).T
