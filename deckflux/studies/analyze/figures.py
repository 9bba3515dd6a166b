"""The figures of an analysis that the report and the app share."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from deckflux.analysis.information import Panel
from deckflux.analysis.plots import decks
from deckflux.analysis.plots.style import deck_colours
from deckflux.analysis.tiers import best_estimate
from deckflux.studies.analyze.result import AnalysisFindings
from deckflux.studies.analyze.wording import main_tiers

_MOST_MATCHUP_DECKS = 20


def tier_figure(findings: AnalysisFindings) -> Figure:
    shown = findings.tiers.loc[main_tiers(findings).index]
    return decks.plot_tiers(shown.head(decks.MOST_ROWS), _colours(findings.panel))


def matchup_figure(findings: AnalysisFindings) -> Figure:
    row = findings.panel.periods.index(findings.period)
    seen = findings.panel.snapshots[row]
    shown = main_tiers(findings).nlargest(_MOST_MATCHUP_DECKS, "share").sort_index()["archetype"]
    unseen = seen.filled | np.eye(len(seen.shares), dtype=bool)
    matrix = pd.DataFrame(best_estimate(findings.panel, row)[0], seen.archetypes, seen.archetypes).mask(unseen)
    return decks.plot_matchups(matrix.loc[shown, shown])


def shares_figure(findings: AnalysisFindings) -> Figure:
    return decks.plot_shares(findings.panel, _colours(findings.panel))


def _colours(panel: Panel) -> dict[str, str]:
    return deck_colours(panel.archetypes[decks.prominent_decks(panel, len(panel.archetypes))])
