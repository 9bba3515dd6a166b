"""`analyze`: the tier list and the paper's measures of one series."""

from pathlib import Path
from typing import Any

from deckflux.analysis.information import Measure, Panel
from deckflux.analysis.limits import check_measurable
from deckflux.analysis.resampling import affordable_draws
from deckflux.core.errors import InputError
from deckflux.core.kernels import Shape
from deckflux.core.series import Period
from deckflux.io.files import StrPath
from deckflux.io.load import Data, load
from deckflux.io.output import check_output_folder
from deckflux.studies.analyze.report import Analysis

# By default the bootstrap takes what fits in a few seconds, and is left out if that is too little for an interval.
_BOOTSTRAP_CELLS, _FEWEST_RESAMPLES, _USUAL_RESAMPLES = 2e7, 20, 100
MOST_RESAMPLES = 10_000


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
    """Measure a series, a series folder, or files that `import` reads (prepared with `load_options`).

    `period` picks the tier list's period, by default the last. `resamples` sets the bootstrap, and 0 leaves it out.
    With `out`, the report and its tables are written to that folder.
    """
    measure = Measure(frequency_response, win_rate_response, char, history)
    if resamples is not None and not (resamples == 0 or 2 <= resamples <= MOST_RESAMPLES):
        raise InputError(f"resamples must be 0 (no bootstrap) or from 2 to {MOST_RESAMPLES:,}, not {resamples}")
    if out is not None:
        check_output_folder(Path(out), reads=data)
    series = load(data, **load_options)
    check_measurable(series)
    panel = Panel(series, prior_games)
    if resamples is None:
        affordable = affordable_draws(panel, _BOOTSTRAP_CELLS, _USUAL_RESAMPLES)
        resamples = affordable if affordable >= _FEWEST_RESAMPLES else 0
    analysis = Analysis(panel, measure, _tier_period(panel, period), resamples, seed or 0)
    if out is not None:
        analysis.save(out)
    return analysis


def _tier_period(panel: Panel, wanted: object) -> Period:
    if wanted is None:
        return panel.periods[max(panel.snapshots)]
    period = panel.series.find_period(wanted)
    if panel.periods.index(period) not in panel.snapshots:
        raise InputError("no classified deck was played", panel.series.name, f"period {period}")
    return period
