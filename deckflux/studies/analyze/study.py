"""`analyze`: the tier list and the paper's measures of one series."""

from pathlib import Path
from typing import Any

from deckflux.analysis.information import Measure, Panel, check_measurable
from deckflux.analysis.resampling import affordable_draws
from deckflux.core.errors import InputError, whole_number
from deckflux.core.kernels import Shape
from deckflux.core.series import Period
from deckflux.io.files import StrPath
from deckflux.io.load import Data, load
from deckflux.io.output import check_output_folder
from deckflux.studies.analyze.result import Analysis

# By default the bootstrap takes what fits in a few seconds, and is left out if that is too little for an interval.
_BOOTSTRAP_CELLS, _FEWEST_RESAMPLES, _USUAL_RESAMPLES = 2e7, 20, 100
_MOST_RESAMPLES = 10_000


def analyze(
    data: Data,
    *,
    frequency_response: Shape = "quartic",
    win_rate_response: Shape = "quartic",
    char: float = 2.0,
    history: int = 1,
    prior_games: float | None = None,
    period: object = None,
    resamples: int | None = None,
    seed: int | None = None,
    out: StrPath | None = None,
    **load_options: Any,
) -> Analysis:
    """Measure a meta: its tier list, its cards, entropy and active information storage (AIS), and what events did.

    The information measures are those of Zuparic, Khuu and Zach, "Information theory and player archetype choice in
    Hearthstone" (arXiv:2008.07663).

    Args:
        data: A series, a series folder, or files that `import` reads.
        frequency_response: AIS's response to popularity: "linear", "quadratic", "sqrt", "quartic", "none", or an
            exponent.
        win_rate_response: AIS's response to win rates, with the same choices.
        char: How many times likelier AIS takes a move within a class to be; 1 ignores classes.
        history: The past periods that AIS looks at.
        prior_games: The prior games that smooth each counted matchup; by default the series'.
        period: The period of the tier list and the cards, as a label or a date in it; by default the last.
        resamples: Bootstrap resamples for the intervals of entropy and AIS, or 0 for none. By default up to 100,
            and fewer for a large series.
        seed: Seeds the bootstrap and the shuffles.
        out: A folder for the report and its tables.
        **load_options: How to prepare files, as for `load`.
    """
    measure = Measure(frequency_response, win_rate_response, char, history)
    seed = whole_number(seed or 0, "seed", 0)
    if resamples is not None and (resamples := whole_number(resamples, "resamples", 0, _MOST_RESAMPLES)) == 1:
        raise InputError(f"resamples must be 0 (no bootstrap) or from 2 to {_MOST_RESAMPLES:,}", option="resamples")
    if out is not None:
        check_output_folder(Path(out), reads=data)
    series = load(data, **load_options)
    check_measurable(series)
    panel = Panel(series, prior_games)
    if resamples is None:
        affordable = affordable_draws(panel, _BOOTSTRAP_CELLS, _USUAL_RESAMPLES)
        resamples = affordable if affordable >= _FEWEST_RESAMPLES else 0
    analysis = Analysis(panel, measure, _tier_period(panel, period), resamples, seed)
    if out is not None:
        analysis.save(out)
    return analysis


def _tier_period(panel: Panel, wanted: object) -> Period:
    if wanted is None:
        return panel.periods[max(panel.snapshots)]
    period = panel.series.find_period(wanted)
    if panel.time.rows[period] not in panel.snapshots:
        raise InputError("no classified deck was played", panel.series.name, f"period {period}")
    return period
