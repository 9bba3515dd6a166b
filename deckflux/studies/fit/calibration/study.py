"""Calibrate players by simulation: play the data's own periods many times, and keep the values that match it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd

from deckflux.analysis.view import MetaView
from deckflux.core.arrays import Floats
from deckflux.core.errors import whole_number
from deckflux.core.series import MetaSeries
from deckflux.execution import Arrays, Compute, run_tasks
from deckflux.sim.choice.behaviour import Behaviour
from deckflux.sim.match.threads import one_blas_thread
from deckflux.sim.state_space.kernel import DISPERSION, LARGEST_SAMPLE
from deckflux.sim.streams import stream
from deckflux.sim.synthetic.origin import Origin
from deckflux.sim.synthetic.synthesizer import Synthesizer
from deckflux.studies.fit.calibration.posterior import Reference
from deckflux.studies.fit.calibration.result import Calibration
from deckflux.studies.fit.calibration.space import Space
from deckflux.studies.fit.calibration.summaries import Observer
from deckflux.studies.fit.shares import ShareFit, fit_shares

SIMULATIONS = 400
_FEWEST_SIMULATIONS, _MOST_SIMULATIONS, _CHECKS = 32, 1_000_000, 40
_FEWEST_PERIODS, _MOST_PERIODS = 6, 60
_OWN_PLAYERS = 1000, 4000  # the fewest and the most: they are asked one by one in Python
_LEAST_SAMPLING = 0.05  # of the data's noise


def calibrate(
    series: MetaSeries,
    start: Behaviour,
    space: Space,
    simulations: int | None = None,
    players: int | None = None,
    seed: int = 0,
    compute: Compute | None = None,
) -> Calibration:
    """The posterior of the values that `space` varies, and how well metas with the best of them match the series.

    `start` is what a fit to identical stock players found, with its turnover.
    """
    count = SIMULATIONS if simulations is None else simulations
    count, compute = whole_number(count, "simulations", _FEWEST_SIMULATIONS, _MOST_SIMULATIONS), compute or Compute()
    with one_blas_thread():
        simulator, observed = Simulator.of(series, *space.beside_fit(start), players, seed)
        quantiles, table = simulator.table(count, compute)
        draws = Reference(quantiles, table).posterior(observed.to_numpy(), len(space.parameters))
    best = simulator.space.values_at(np.median(draws, axis=0)).tolist()
    checks = simulator.play([best] * min(_CHECKS, count // 2), compute, "Checking the best fit", first=count)
    return Calibration(
        series=series,
        space=simulator.space,
        start=simulator.start,
        quantiles=draws,
        observed=observed,
        tried=pd.DataFrame(table, columns=observed.index),
        at_best=pd.DataFrame(checks, columns=observed.index),
        periods=len(simulator.observer.rows) + 1,
        players=simulator.players,
    )


@dataclass(frozen=True, eq=False)
class Simulator:
    """From values of the parameters to the statistics of one synthetic meta. It is all that a task needs."""

    synthesizer: Synthesizer
    observer: Observer
    statistics: tuple[str, ...]  # those that the data has
    space: Space
    start: Behaviour
    players: int
    seed: int

    @classmethod
    def of(
        cls, series: MetaSeries, start: Behaviour, space: Space, players: int | None, seed: int
    ) -> tuple[Self, "pd.Series[float]"]:
        """The simulator of a series' periods after its first full one, and the series' own statistics in them."""
        view = MetaView(series).for_learning(_FEWEST_PERIODS, "a calibration")
        periods = len(view.periods)
        sizes = np.nan_to_num(view.sample_sizes, nan=np.inf)
        first = max(int(np.argmax(sizes >= np.median(sizes) / 2)), periods - _MOST_PERIODS)
        first = min(first, periods - _FEWEST_PERIODS)
        synthesizer = Synthesizer(series.through(view.periods[first]), series, start)
        if players is None:
            players = int(np.clip(np.median(sizes), *_OWN_PLAYERS)) if space.has_own_players else synthesizer.players
        players, seed = whole_number(players, "players", 10, 10_000_000), whole_number(seed, "seed", 0)
        synthesizer.origin = _as_noisy(synthesizer.origin, fit_shares(series, start, Behaviour.model_fields), players)
        later = view.select(slice(first + 1, None))
        # One period's games would leave it to luck which deck is best, so those up to the next event count too.
        unchanged = view.periods[first + int(np.argmax(np.append(later.periods_of(later.events), True)))]
        synthesizer.estimate = series.estimate(unchanged, archetypes=synthesizer.origin.decks)

        rows = pd.Index(synthesizer.origin.schedule.labels).get_indexer(pd.Index(later.periods))
        observer, statistics = Observer.of(series, later, rows)
        observed = pd.Series(statistics).dropna()
        return cls(synthesizer, observer, tuple(observed.index), space, start, players, seed), observed

    def table(self, count: int, compute: Compute) -> tuple[Floats, Floats]:
        """Quantiles `[simulation, parameter]` of the prior, and the statistics `[simulation, statistic]` at them.

        They are the first points of a scrambled Sobol sequence, so a larger table begins with a smaller one.
        """
        from scipy.stats import qmc  # slow to load, and a worker does without it

        sequence = qmc.Sobol(len(self.space.parameters), rng=stream(self.seed, "calibration"))
        quantiles = sequence.random_base2((count - 1).bit_length())[:count]
        return quantiles, self.play(self.space.values_at(quantiles).tolist(), compute, "Simulating metas")

    def play(self, points: Sequence[Sequence[float]], compute: Compute, label: str, first: int = 0) -> Floats:
        """`[point, statistic]`: a meta at each point, numbered from `first`."""
        items = [(number, tuple(values)) for number, values in enumerate(points, first)]
        return np.array([each["statistics"] for each in run_tasks(_play, self, items, compute, label)])


def _as_noisy(origin: Origin, found: ShareFit, players: int) -> Origin:
    """With samples as noisy as those of the whole series, counting the luck of so few agents as part of that noise."""
    parameters, samples = origin.parameters.copy(), origin.samples
    dispersion, largest_sample = (found.estimates[key].value for key in ("dispersion", "largest_sample"))
    parameters[:, [DISPERSION, LARGEST_SAMPLE]] = dispersion, largest_sample
    effective = samples.sizes / (dispersion + samples.lumps / largest_sample)
    left = np.maximum(1 - effective.sum(axis=1, keepdims=True) / players, _LEAST_SAMPLING)
    return replace(origin, parameters=parameters, samples=samples._replace(sizes=(samples.sizes / left).round()))


def _play(simulator: Simulator, item: tuple[int, Sequence[float]]) -> Arrays:
    """The values are in the item, so they reach a worker and name the stored result. The classes are made there."""
    number, values = item
    players = simulator.space.players(simulator.start, values)
    record = simulator.synthesizer.record(players.resolved(), simulator.seed, number, players.player, simulator.players)
    statistics = simulator.observer.statistics(record)
    return {"statistics": np.array([statistics.get(name, np.nan) for name in simulator.statistics])}
