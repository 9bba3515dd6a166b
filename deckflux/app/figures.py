"""The one figure that no report has: the expected effect, which has no intervals to draw."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from deckflux.analysis.plots.style import GAIN, LOSS, MUTED, new_figure, shorten, styled
from deckflux.reports.numbers import points

_MOST_DECKS = 8


@styled
def changes_figure(effects: pd.DataFrame) -> Figure:
    """The decks that move most, with a bar for each candidate. Each bar carries its candidate's name."""
    changes = effects.pivot_table("change", "archetype", "candidate").fillna(0)
    changes = changes.loc[changes.abs().max(axis=1).nlargest(_MOST_DECKS).index]
    changes = changes.loc[changes.mean(axis=1).sort_values(kind="stable").index]
    decks, count = changes.shape
    figure = new_figure(0.4 + decks * (0.16 + 0.14 * count), width=7)
    axes = figure.subplots()
    for number, (name, change) in enumerate(changes.items()):
        heights = np.arange(decks) + 0.8 * (number - (count - 1) / 2) / count
        bars = axes.barh(heights, change, 0.7 / count, color=np.where(change < 0, LOSS, GAIN).tolist())
        labels = [f"{name}: {points(each)}" if count > 1 else points(each) for each in change]
        axes.bar_label(bars, labels, padding=3, fontsize=8)
    for boundary in np.arange(decks - 1) + 0.5 if count > 1 else ():
        axes.axhline(boundary, color="#eceef0", linewidth=0.8)
    axes.axvline(0, color=MUTED, linewidth=0.8)
    reach = max(changes.abs().to_numpy().max(), 0.005)
    low, high = min(changes.to_numpy().min(), 0), max(changes.to_numpy().max(), 0)
    axes.set(xlim=(low - 0.3 * reach, high + 0.3 * reach), ylim=(decks - 0.5, -0.5), xticks=[])
    axes.set_yticks(range(decks), [shorten(name) for name in changes.index])
    axes.set_title("Change in share of play, in points")
    axes.tick_params(length=0)
    axes.spines[:].set_visible(False)
    return figure
