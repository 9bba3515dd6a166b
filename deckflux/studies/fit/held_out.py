"""Keep the later part of a series from a fit, and score replays on both parts."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from deckflux.analysis.dynamics import Dynamics
from deckflux.analysis.view import MetaView
from deckflux.core.errors import InputError
from deckflux.core.series import MetaSeries
from deckflux.sim.choice.behaviour import Behaviour
from deckflux.studies.fit.evidence import MOST_PERIODS
from deckflux.studies.fit.replay import Replay, only_periods

HELD_OUT = 1 / 3
_FEWEST_EARLIER = 4
_MEASURES = "turnover", "leaders", "leader_changes", "entropy_mean"


@dataclass(frozen=True, eq=False)
class ReplayScores:
    """`scores` has a row for each part and method; `distances` one for each period of a part, and a column a method."""

    scores: pd.DataFrame
    distances: pd.DataFrame

    def distance(self, part: str, method: str) -> float:
        """NaN for a later part that there is not."""
        rows = self.scores[(self.scores["part"] == part) & (self.scores["method"] == method)]
        return float(rows["distance"].mean())


def check_held_out(replay: bool, held_out: float | None) -> None:
    if held_out is not None and not replay:
        raise InputError("--held-out is the part that --replay is scored on; add --replay")
    if held_out is not None and not 0 <= held_out < 1:
        raise InputError(f"--held-out is a fraction of the periods, from 0 to below 1, such as 0.3; not {held_out:g}")


def split(series: MetaSeries, held_out: float) -> tuple[MetaSeries, MetaSeries]:
    """The earlier part, and the whole: both of the latest periods that have a classified deck."""
    periods = MetaView(series).without_empty_periods().periods[-MOST_PERIODS:]
    earlier = len(periods) - max(round(held_out * len(periods)), held_out > 0)
    if earlier < _FEWEST_EARLIER:
        raise InputError(
            f"a replay needs {_FEWEST_EARLIER} periods before the held-out ones, and this leaves {earlier} of "
            f"{len(periods)}; lower --held-out, give more data, or cut dated data finer with --period-length",
            series.name,
        )
    return only_periods(series, periods[:earlier]), only_periods(series, periods)


def score_replays(parts: Mapping[str, Replay], methods: Mapping[str, Behaviour]) -> ReplayScores:
    """Each part as observed, as replayed with each of `methods`, and if nothing changes."""
    scores, distances = [], []
    for part, replay in parts.items():
        runs = {name: replay.runs(each) for name, each in methods.items()} | {"nothing changes": replay.unchanged()}
        scores.append(_row(part, "observed", np.nan, replay.observed))
        scores += [_row(part, name, replay.distance(own), replay.dynamics(own)) for name, own in runs.items()]
        by_method = {name: replay.distances(own) for name, own in runs.items()}
        distances.append(pd.DataFrame({"part": part, "period": replay.periods, **by_method}))
    return ReplayScores(pd.DataFrame(scores), pd.concat(distances, ignore_index=True))


def _row(part: str, method: str, distance: float, dynamics: Dynamics) -> dict[str, object]:
    return {"part": part, "method": method, "distance": distance} | {key: getattr(dynamics, key) for key in _MEASURES}
