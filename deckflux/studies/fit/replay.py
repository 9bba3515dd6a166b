"""Score a fit of the earlier part of a series by how closely it replays the later part.

A replay is the model's expectation from the observed shares of one period, given the later periods' matchups and
arrivals.
"""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from deckflux.analysis.comparison import total_variation
from deckflux.analysis.dynamics import Dynamics, sampled_dynamics, share_dynamics
from deckflux.analysis.view import MetaView
from deckflux.core.arrays import Floats
from deckflux.core.errors import InputError
from deckflux.core.series import MetaSeries, Period
from deckflux.sim.choice.behaviour import Behaviour
from deckflux.sim.scenario.loading import load_setup
from deckflux.studies.experiment import Arm, Experiment, expectations
from deckflux.studies.fit.evidence import MOST_PERIODS

# With turnover, each measure is a mean over this many runs. Every behaviour gets the same seeds.
_WALKS = 4


class Replay:
    """The model's expectation from the period `start` to the end of a series."""

    def __init__(self, series: MetaSeries, start: Period) -> None:
        series = _replayable(series)
        self._setup = load_setup({"meta": {"data": series, "replay": True, "start": start}})
        self._counted = [period in series.periods for period in self._setup.period_labels]  # it plays through a gap
        self.periods = list(itertools.compress(self._setup.period_labels, self._counted))
        view = MetaView(series)
        rows = series.time.rows[start] + np.arange(len(self.periods))
        self._decks, self._observed, self._sample_sizes = view.archetypes, view.shares[rows], view.sample_sizes[rows]
        self._relabelled = view.relabelled(rows)

    @cached_property
    def observed(self) -> Dynamics:
        return share_dynamics(self._observed, None, self._relabelled)

    def runs(self, behaviour: Behaviour) -> list[Floats]:
        """`[walk][period, deck]`: the replay's shares. Without turnover there is one."""
        settings = {f"behaviour.{key}": value for key, value in behaviour.model_dump().items()}
        seeds = range(_WALKS if behaviour.has_turnover else 1)
        setups = (self._setup.with_settings(settings | {"seed": seed}) for seed in seeds)
        runs = []
        for (played,) in expectations([Experiment(setup, [Arm(self._setup.replay)]) for setup in setups]):
            runs.append(np.zeros_like(self._observed))
            runs[-1][:, self._decks.get_indexer(pd.Index(played.names))] = played.shares[self._counted]
        return runs

    def unchanged(self) -> list[Floats]:
        """As `runs`, for the rule "nothing changes"."""
        return [np.tile(self._observed[0], (len(self.periods), 1))]

    def distances(self, runs: Sequence[Floats]) -> Floats:
        """`[period]`: the share of players on the wrong deck."""
        return np.asarray(total_variation(np.array(runs), self._observed).mean(axis=0))

    def distance(self, runs: Sequence[Floats]) -> float:
        """The mean of `distances` after the start. Periods in which decks were renamed count only if all are such."""
        distances, renamed = self.distances(runs)[1:], self._relabelled[1:]
        return float(distances.mean() if renamed.all() else distances[~renamed].mean())

    def dynamics(self, runs: Sequence[Floats]) -> Dynamics:
        """Turnover, leaders and entropy of the runs, sampled at the series' sample sizes."""
        rng = np.random.default_rng(0)
        sampled = [sampled_dynamics(run, self._sample_sizes, rng, self._relabelled) for run in runs]
        return Dynamics(*np.mean(sampled, axis=0).tolist())


def _replayable(series: MetaSeries) -> MetaSeries:
    """Only the shares, matchups and events of the periods that have a classified deck. Any other becomes a gap."""
    view = MetaView(series).without_empty_periods()
    shares, matchups = (rows[rows["period"].isin(view.periods)] for rows in (series.shares, series.matchups))
    return replace(series, shares=shares, matchups=matchups, events=view.events, players=None, lists=None)


# Scoring on held-out periods

_FEWEST_EARLIER = 4
_MEASURES = "turnover", "leaders", "leader_changes", "entropy_mean"


@dataclass(frozen=True, eq=False)
class ReplayScores:
    """How closely each method replays the "earlier" and the "later" part of a series."""

    scores: pd.DataFrame  # a row for each part and method
    distances: pd.DataFrame  # a row for each part and period, and a column for each method

    def distance(self, part: str, method: str) -> float:
        """The mean share of players on the wrong deck; NaN for the later part if nothing was held out."""
        rows = self.scores[(self.scores["part"] == part) & (self.scores["method"] == method)]
        return float(rows["distance"].mean())


def split(series: MetaSeries, held_out: float) -> tuple[MetaSeries, MetaSeries]:
    """The earlier part and the whole of the periods that a fit reads. Each begins and ends with a classified deck."""
    periods = MetaView(series).without_empty_periods().periods[-MOST_PERIODS:]
    earlier = len(periods) - max(round(held_out * len(periods)), held_out > 0)
    if earlier < _FEWEST_EARLIER:
        raise InputError(
            f"a replay needs {_FEWEST_EARLIER} periods before the held-out ones, and this leaves {earlier} of "
            f"{len(periods)}",
            series.name,
            code="too_few_periods",
            option="held_out",
            advice="lower --held-out, give more data, or cut dated data finer with --period-length",
        )
    recent = series.window(series.time.starts[series.time.rows[periods[0]]], np.inf)
    return recent.through(periods[earlier - 1]), recent.through(periods[-1])


def score_fit(earlier: MetaSeries, whole: MetaSeries, at_rest: Behaviour, moving: Behaviour) -> ReplayScores:
    """Score a fit of the `earlier` periods, without and with its turnover, on those and on the later ones."""
    parts = {"earlier": Replay(earlier, earlier.periods[0])}
    if len(whole.periods) > len(earlier.periods):
        parts["later"] = Replay(whole, earlier.periods[-1])
    methods = {"fitted": at_rest, "fitted, with turnover": moving, "defaults": Behaviour()}
    scores, distances = [], []
    for part, replay in parts.items():
        runs = {name: replay.runs(each) for name, each in methods.items()} | {"nothing changes": replay.unchanged()}
        scores.append(_row(part, "observed", np.nan, replay.observed))
        scores += [_row(part, name, replay.distance(shares), replay.dynamics(shares)) for name, shares in runs.items()]
        by_method = {name: replay.distances(shares) for name, shares in runs.items()}
        distances.append(pd.DataFrame({"part": part, "period": replay.periods, **by_method}))
    return ReplayScores(pd.DataFrame(scores), pd.concat(distances, ignore_index=True))


def _row(part: str, method: str, distance: float, dynamics: Dynamics) -> dict[str, object]:
    return {"part": part, "method": method, "distance": distance} | {key: getattr(dynamics, key) for key in _MEASURES}
