"""Score a fit of the earlier part of a series by how closely it replays the later part.

A replay is the model's expectation from the observed shares of one period, given the later periods' matchups and
arrivals.
"""

import itertools
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from deckflux.analysis.comparison import total_variation
from deckflux.analysis.dynamics import Timeline, share_dynamics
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
_SAMPLES = 20
_FEWEST_EARLIER = 4
_MEASURES = ["turnover", "leaders", "leader_changes", "entropy_mean"]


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
        self._timeline = Timeline(np.arange(len(rows)), view.relabelled(rows))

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

    def distance(self, runs: Sequence[Floats]) -> float:
        """The mean share of players on the wrong deck after the start. Periods of renaming count only if all are."""
        distances = total_variation(np.array(runs), self._observed).mean(axis=0)[1:]
        renamed = self._timeline.relabelled[1:]
        return float(distances.mean() if renamed.all() else distances[~renamed].mean())

    def scores(self, methods: Mapping[str, Behaviour]) -> pd.DataFrame:
        """By method, its distance and how lively it is at the series' sample sizes."""
        rows: dict[str, dict[Any, float]] = {}
        rows["observed"] = {"distance": np.nan, **share_dynamics(self._observed, self._timeline)._asdict()}
        by_method = {name: self.runs(each) for name, each in methods.items()} | {"nothing changes": self.unchanged()}
        for name, runs in by_method.items():
            rng = np.random.default_rng(0)
            sampled = pd.DataFrame([sampled_dynamics(run, self._sample_sizes, self._timeline, rng) for run in runs])
            rows[name] = {"distance": self.distance(runs), **sampled.mean().to_dict()}
        return pd.DataFrame(rows).T[["distance", *_MEASURES]]


def sampled_dynamics(shares: Floats, sizes: Floats, timeline: Timeline, rng: np.random.Generator) -> "pd.Series[float]":
    """The mean dynamics of exact `shares[period, deck]` when `sizes[period]` decks are counted. NaN stays exact."""
    counted, seen, samples = ~np.isnan(sizes), shares.copy(), []
    decks = np.maximum(np.rint(sizes[counted]), 1).astype(np.int64)
    fields = shares[counted] / shares[counted].sum(axis=1, keepdims=True)
    for _ in range(_SAMPLES):
        seen[counted] = rng.multinomial(decks, fields) / decks[:, None]
        samples.append(share_dynamics(seen, timeline))
    return pd.DataFrame(samples).mean()


def _replayable(series: MetaSeries) -> MetaSeries:
    """Only the shares, matchups and events of the periods that have a classified deck. Any other becomes a gap."""
    view = MetaView(series).without_empty_periods()
    shares, matchups = (rows[rows["period"].isin(view.periods)] for rows in (series.shares, series.matchups))
    return replace(series, shares=shares, matchups=matchups, events=view.events, players=None, lists=None)


@dataclass(frozen=True, eq=False)
class ReplayScores:
    """How closely each method replays the "earlier" and the "later" part of a series."""

    scores: pd.DataFrame  # a row for each part and method
    periods: Mapping[str, Sequence[Period]]  # of each part, from the one that it starts from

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
    scores = pd.concat({part: replay.scores(methods) for part, replay in parts.items()}, names=["part", "method"])
    return ReplayScores(scores.reset_index(), {part: replay.periods for part, replay in parts.items()})
