"""How lively a meta is, whichever decks do the moving: the numbers that a synthetic meta is tuned to.

Sampling noise raises turnover, changes of leader and the standard deviations, and lowers entropy. So compare two metas
only at the same sample sizes.
"""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from deckflux.analysis.comparison import total_variation
from deckflux.analysis.event_study import Aftermath, aftermaths
from deckflux.analysis.information import Measure, Panel, entropy, ratio
from deckflux.analysis.view import MetaView
from deckflux.core.arrays import Bools, Floats, Ints
from deckflux.core.series import MetaSeries

# The statistics that need only shares, and that every series of five periods has.
SHARE_STATISTICS = (
    "entropy_mean",
    "entropy_sd",
    "top_share",
    "top_five_share",
    "turnover",
    "turnover_4",
    "leader_changes",
)
RESPONDING_TO = ("rotation", "expansion", "patch")
# A response is the mean change over this many periods: one alone is mostly sampling noise.
_RESPONSE_PERIODS = 2


class Dynamics(NamedTuple):
    """A meta's movement and variety. A measure that needs more periods than there are is NaN."""

    turnover: float  # the mean total variation between consecutive periods
    leader_changes: float  # how often the most played deck is overtaken
    leaders: float  # how many different decks led
    newcomer_share: float  # the mean share, after the first period, of the decks that the first did not have
    entropy_mean: float  # bits, like the next three
    entropy_sd: float  # the sample standard deviation over periods
    ais_mean: float
    ais_sd: float
    explained_mean: float  # the mean of AIS / entropy
    top_share: float  # the mean share of each period's most played deck
    top_five_share: float  # and of its five most played
    turnover_4: float  # the mean total variation between periods four apart


@dataclass(frozen=True, eq=False)
class Timeline:
    """What the statistics need of a series besides its play. One serves every run that has the same periods."""

    steps: Ints  # [period]: its step on the time axis, so that gaps show
    relabelled: Bools  # [period]: whether a source changed its names since the period before
    aftermaths: tuple[Aftermath, ...] = ()

    @property
    def follows(self) -> Bools:
        """`[period]`: whether it comes after another without a gap or a change of names."""
        return np.append(False, (np.diff(self.steps) == 1) & ~self.relabelled[1:])

    @classmethod
    def of(cls, view: MetaView) -> Self:
        relabelled = view.relabelled(np.array(view.rows))
        changes = [
            after._replace(rows=rows)
            for after in aftermaths(view.events, view.time)
            if after.kind in RESPONDING_TO
            and (rows := after.rows[:_RESPONSE_PERIODS])
            and not relabelled[after.start : rows.stop].any()
        ]
        return cls(view.time.steps, relabelled, tuple(changes))


def meta_statistics(shares: Floats, timeline: Timeline, ais: Floats) -> dict[str, float]:
    """`Dynamics`, and for each kind of event in the timeline `entropy_after_KIND` and `ais_after_KIND`.

    Those are the mean change, in bits, from the last period before such an event to the first two after it.
    """
    statistics = share_dynamics(shares, timeline, ais)._asdict()
    for kind in RESPONDING_TO:
        if of_kind := [after for after in timeline.aftermaths if after.kind == kind]:
            for name, course in (("entropy", entropy(shares)), ("ais", ais)):
                changes = np.array([course[after.rows].mean() - course[after.start - 1] for after in of_kind])
                statistics[f"{name}_after_{kind}"] = _mean_and_sd(changes)[0]
    return statistics


def series_statistics(series: MetaSeries | Panel, measure: Measure | None = None) -> dict[str, float]:
    """`meta_statistics` of a series as it was counted, over its periods that have a classified deck.

    Args:
        series: The series, or a panel of it.
        measure: The responses, Char and history of AIS; by default those of `analyze`.
    """
    panel = series if isinstance(series, Panel) else Panel(series)
    rows = np.flatnonzero(panel.played.any(axis=1))
    return meta_statistics(panel.shares[rows], Timeline.of(panel.select(rows)), panel.ais(measure or Measure())[rows])


def series_dynamics(series: MetaSeries | Panel, measure: Measure | None = None) -> Dynamics:
    """`series_statistics` without the responses to events, as a named tuple.

    Args:
        series: The series, or a panel of it.
        measure: The responses, Char and history of AIS; by default those of `analyze`.
    """
    statistics = series_statistics(series, measure)
    return Dynamics(*(statistics[name] for name in Dynamics._fields))


def share_dynamics(shares: Floats, timeline: Timeline, ais: Floats | float = np.nan) -> Dynamics:
    """The dynamics of `shares[period, deck]`, whose rows sum to 1.

    A change of names adds no turnover, change of leader, leader or newcomer, and has no AIS. A leader that is only
    equalled still leads.
    """
    at, renamed, namings = timeline.steps, timeline.relabelled, np.cumsum(timeline.relabelled)

    def turnover(apart: int) -> float:
        later = np.minimum(np.searchsorted(at, at + apart), len(at) - 1)
        paired = (at[later] == at + apart) & (namings[later] == namings)
        return _mean_and_sd(total_variation(shares[paired], shares[later[paired]]))[0]

    leaders = _leaders(shares)
    first_leads = np.unique(leaders, return_index=True)[1]
    # A new name may first be sampled well after a relabel, so decks are new only since their own naming began.
    naming_began = np.maximum.accumulate(np.where(renamed, np.arange(len(shares)), 0))
    newcomers = (shares > 0).argmax(axis=0) > naming_began[:, None]
    entropies, stored = entropy(shares), np.where(renamed, np.nan, ais)
    top_five = np.sort(shares, axis=1)[:, -5:]
    return Dynamics(
        turnover(1),
        float(np.count_nonzero(np.diff(leaders)[~renamed[1:]])),
        float(np.count_nonzero((first_leads == 0) | ~renamed[first_leads])),
        _mean_and_sd((shares * newcomers).sum(axis=1)[1:][~renamed[1:]])[0],
        *_mean_and_sd(entropies),
        *_mean_and_sd(stored),
        _mean_and_sd(ratio(stored, entropies))[0],
        float(top_five[:, -1].mean()),
        float(top_five.sum(axis=1).mean()),
        turnover(4),
    )


def _leaders(shares: Floats) -> list[int]:
    leaders = [int(shares[0].argmax())]
    for field in shares[1:]:
        leaders.append(leaders[-1] if field[leaders[-1]] >= field.max() else int(field.argmax()))
    return leaders


def _mean_and_sd(values: Floats) -> tuple[float, float]:
    known = values[~np.isnan(values)]
    return float(known.mean()) if len(known) else np.nan, float(known.std(ddof=1)) if len(known) > 1 else np.nan
