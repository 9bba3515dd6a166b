"""Figures of forecasts against what happened."""

import pandas as pd
from matplotlib.figure import Figure

from deckflux.analysis.plots.axes import draw_timeline, legend_above, percent_axis
from deckflux.analysis.plots.style import FAINT, GAIN, LOSS, new_figure, styled
from deckflux.core.period_labels import with_missing
from deckflux.core.series import MetaSeries
from deckflux.studies.fan_chart import plot_fans

_DECKS_SHOWN = 6


@styled
def plot_errors(scores: pd.DataFrame, series: MetaSeries) -> Figure:
    """`scores` has period, error, no_change_error and noise_floor."""
    figure = new_figure()
    axes = figure.subplots()
    periods = with_missing(series.periods)
    x, scores = range(len(periods)), scores.set_index("period").reindex(periods)
    if scores["noise_floor"].notna().any():
        axes.fill_between(x, scores["noise_floor"], color=FAINT, alpha=0.6, linewidth=0, label="sampling error")
    axes.plot(x, scores["no_change_error"], "s--", color=LOSS, markersize=3, linewidth=1, label="nothing changes")
    axes.plot(x, scores["error"], "o-", color=GAIN, markersize=3, label="forecast")
    axes.set(ylabel="players on the wrong deck", ylim=(0, None))
    percent_axis(axes.yaxis)
    legend_above(axes, draw_timeline(axes, periods, series.events))
    return figure


@styled
def plot_forecasts(forecasts: pd.DataFrame, series: MetaSeries) -> Figure:
    """`forecasts` has period, archetype, forecast, low and high."""
    observed = series.share_table().reindex(with_missing(series.periods)).iloc[:, :_DECKS_SHOWN]
    by_deck = forecasts.rename(columns={"forecast": "share"}).set_index("period")
    names = observed.columns.tolist()
    fans = {name: by_deck[by_deck["archetype"] == name].reindex(observed.index).reset_index() for name in names}
    figure = plot_fans(observed.reset_index(drop=True), fans, columns=2)
    for axes in figure.axes:
        draw_timeline(axes, observed.index.tolist(), series.events)
    return figure
