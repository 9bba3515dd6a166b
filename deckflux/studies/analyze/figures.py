"""The figures of an analysis that the report and the app share."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from deckflux.analysis.information import Panel
from deckflux.analysis.plots import decks
from deckflux.analysis.plots.style import deck_colours
from deckflux.studies.analyze.result import AnalysisFindings
from deckflux.studies.analyze.wording import main_tiers

_MOST_MATCHUP_DECKS = 20


def tier_figure(findings: AnalysisFindings) -> Figure:
    shown = findings.tiers.loc[main_tiers(findings).index]
    return decks.plot_tiers(shown.head(decks.MOST_ROWS), _colours(findings.panel))


def matchup_figure(findings: AnalysisFindings) -> Figure:
    estimate = findings.estimate
    shown = main_tiers(findings).nlargest(_MOST_MATCHUP_DECKS, "share").sort_index()["archetype"]
    unseen = estimate.filled | np.eye(len(estimate.shares), dtype=bool)
    matrix = pd.DataFrame(estimate.win_rates, estimate.archetypes, estimate.archetypes).mask(unseen)
    return decks.plot_matchups(matrix.loc[shown, shown])


def shares_figure(findings: AnalysisFindings) -> Figure:
    return decks.plot_shares(findings.panel, _colours(findings.panel))


def _colours(panel: Panel) -> dict[str, str]:
    return deck_colours(panel.archetypes[decks.prominent_decks(panel, len(panel.archetypes))])
