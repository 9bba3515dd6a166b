"""A launch from real matchups alone, against the shares that the same decks really had."""

from dataclasses import replace

import numpy as np
import pandas as pd

import deckflux
from deckflux.analysis.comparison import total_variation
from deckflux.core.intervals import HIGH, LOW
from deckflux.core.series import Period
from deckflux.sim.events.matchups import series_of_matchups
from deckflux.sim.scenario.loading import load_setup
from deckflux.studies.experiment import Arm, Experiment
from scripts.record.inputs import LONG_SERIES, Inputs, Record
from scripts.record.matchups import OPTIONS

DECKS, _PERIODS_OF_A_HALF = 20, 8


def score(series: deckflux.MetaSeries, period: Period, draws: int) -> dict[str, float]:
    """The period's leading decks are launched from even shares, with the matchups known by then."""
    real = series.estimate(period, archetypes=list(series.estimate_shares(period)[0].index[:DECKS]))
    data = series_of_matchups(real.archetypes, real.win_rates, real.games * np.nan)
    setup = load_setup({"meta": {"data": data}, "uncertainty": {"draws": draws}})
    setup = replace(setup, start=replace(real, shares=setup.start.shares, sample_size=np.nan))
    experiment = Experiment(setup, [Arm()])
    low, high = np.quantile([run.shares[-1] for (run,) in experiment.draws(range(draws))], [LOW, HIGH], axis=0)
    launched = experiment.expectation()[0].shares[-1]
    return {
        "launch": float(total_variation(launched, real.shares)),
        "even": float(total_variation(setup.start.shares, real.shares)),
        "spread": np.log(real.shares / launched).std(ddof=1),
        "covered": ((low <= real.shares) & (real.shares <= high)).mean(),
    }


def halves(series: deckflux.MetaSeries, quick: bool) -> dict[str, float]:
    """The spread of appeal is from the first half, and all else from the second."""
    rated = set(series.matchups["period"])
    periods = [each for each in series.periods if each in rated and len(series.estimate_shares(each)[0]) > 1]
    rows = np.linspace(0, len(periods) - 1, 2 if quick else 2 * _PERIODS_OF_A_HALF).round().astype(int)
    scores = pd.DataFrame([score(series, periods[row], 10 if quick else 100) for row in rows])
    first, second = scores[: len(rows) // 2].mean(), scores[len(rows) // 2 :].mean()
    return {**second.to_dict(), "spread": first["spread"]}


def measure(inputs: Inputs) -> Record:
    loaded = {name: inputs.series(path, **OPTIONS.get(name, {})) for name, path in LONG_SERIES.items()}
    return {"decks": DECKS, "each": {name: halves(series, inputs.quick) for name, series in loaded.items()}}
