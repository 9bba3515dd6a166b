"""Where synthetic metas start: the model's belief at the end of a series, the calendar ahead, and the samples."""

import itertools
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np

from deckflux.core.arrays import Bools, Floats, Ints
from deckflux.core.events import SeriesEvent
from deckflux.core.exposure import exposure
from deckflux.core.series import MetaSeries
from deckflux.sim.choice.behaviour import Behaviour
from deckflux.sim.state_space import kernel
from deckflux.sim.state_space.belief import Belief
from deckflux.sim.state_space.kernel import SHARE, XX
from deckflux.sim.state_space.shocks import Reaction, Shock, shock_of
from deckflux.sim.state_space.tracking import Filters, Tracker, parameters_of
from deckflux.sim.synthetic.sampling import Samples, Schedule, least_named_share
from deckflux.sim.world.turnover import CONSTANTS, LEAST_SHARE, appeal_errors

# A period's work grows with the square of the decks. So a meta has a fixed number of places, some empty at first, and
# a new deck takes that of the least played.
_MOST_DECKS, _SPARE_PART, _FEWEST_SPARE = 160, 0.25, 40
# A nerf or a ban whose decks had less of the play than this at the start is one of decks that were yet to come.
_LEAST_HIT = 0.005
# A patch that names more of the play than this changes each of its decks less.
_FULL_HIT = 0.3
# Narrower than a filter's, which is wide so that it learns quickly. Here `upheaval` moves the decks too.
_REACTION = Reaction(spread=0.5, knock_on=0.0)
ARRIVAL_SPREAD = 1.15  # the standard deviation of the log share at which a new deck settles
_LEAST_HEADING = 1e-6  # appeal cannot be solved for a much smaller share
_FEWEST_COPIED = 3  # periods, whose samples a run repeats


# The filters that find the start: factors on the behaviour's steps, dispersions, and largest samples.
_VOLATILITIES, _LARGEST_SAMPLES = (0.55, 1.0, 1.8), (3e3, 2e4, 1e6)
_DISPERSIONS = (1.02, 1.25, 1.7, 2.7, 5.0, 9.0, 16.0)
_FEWEST_PERIODS_READ, _DAYS_READ = 30, 180


def belief_at_end(series: MetaSeries, behaviour: Behaviour, noise: tuple[float, float] | None = None) -> Belief:
    """Under the rule as agents follow it. Dispersion and largest sample are learned, or given as `noise`."""
    moving = behaviour.moving()
    noises = [noise] if noise else itertools.product(_DISPERSIONS, _LARGEST_SAMPLES)
    rows = np.repeat([parameters_of(moving, *each) for each in noises], len(_VOLATILITIES), axis=0)
    factors = np.resize(_VOLATILITIES, len(rows))
    rows[:, [kernel.DRIFT, kernel.FASHION, kernel.UPHEAVAL]] *= factors[:, None]
    filters = Filters(rows, -(np.log(factors) ** 2) - np.log(rows[:, kernel.DISPERSION]))
    end = series.time.ends[-1]
    since = min(end - _DAYS_READ, series.time.starts[-_FEWEST_PERIODS_READ:][0])
    return next(Tracker(series, behaviour, since, reports_since=np.inf).beliefs([end], filters, CONSTANTS))


class Step(NamedTuple):
    """One of a schedule's steps, with what the calendar has in it."""

    days: float
    shocks: tuple[Shock, ...]  # with days counted from the step's start
    hits_leader: tuple[bool, ...]  # for each of them
    releases: int
    has_nerf: bool  # or a ban
    removed: tuple[int, ...]  # the places of the decks that are banned or rotated whole

    def aimed(self, shares: Floats, is_original: Bools) -> list[Shock]:
        """The shocks, in metas with these `shares[..., place]`. Only a deck of the start can be hit by name."""
        if not self.shocks:
            return []
        leader = (np.arange(shares.shape[-1]) == shares.argmax(axis=-1, keepdims=True)) * 1.0
        return [
            replace(shock, hit=leader if hits_leader else shock.hit * is_original)
            for shock, hits_leader in zip(self.shocks, self.hits_leader, strict=True)
        ]

    def draw_arrivals(self, weekly: Floats, by_release: Floats, places: int, rng: np.random.Generator) -> Ints:
        """How many decks arrive in it. They leave at least half of the places alone."""
        return np.minimum(rng.poisson(weekly * self.days / 7 + by_release * self.releases), places // 2)

    def head_start(self, parameters: Floats) -> Floats:
        """`[row, 1]`: the sway that takes a new deck to its full share in its first step, as the filters expect."""
        return np.asarray(-np.log(np.maximum(-np.expm1(-parameters[:, [kernel.RATE]] * self.days / 7), 0.1)))


class Draws(NamedTuple):
    """Metas that the data may have come from."""

    shares: Floats  # [draw, place]
    heading: Floats  # [draw, place]: the shares at which appeal would hold it at rest
    dispersion: Floats  # [draw], like the next: how noisy samples are, as the filters have it
    largest_sample: Floats

    def dispersions(self, lumps: Floats) -> Floats:
        """`[draw, ...]`: of samples that come in such `Samples.lumps`."""
        return np.asarray((self.dispersion + np.divide.outer(lumps.T, self.largest_sample)).T)


@dataclass(frozen=True, eq=False)
class Origin:
    """All that metas which go on from one series have in common, as far as shares go. Empty places come last."""

    decks: tuple[str, ...]  # of the places that are not empty
    is_named: Bools  # [place]: the series has named its deck, and does not count it as "Other"
    state: Floats  # [filter, place, field]
    heading: Floats  # [filter, place]
    parameters: Floats  # [filter, parameter]
    weights: Floats  # [filter]
    schedule: Schedule
    steps: tuple[Step, ...]
    stir: float
    events: tuple[SeriesEvent, ...]  # those in the schedule, each with its period
    # Its nerfs and bans that reach no deck of the start, and whether each hits the leader instead.
    unaimed: tuple[tuple[SeriesEvent, bool], ...]
    samples: Samples
    samples_are_known: bool  # they are those of the schedule's periods, and not of recent ones
    least_named_share: float

    @classmethod
    def of(cls, series: MetaSeries, belief: Belief, ahead: int | MetaSeries, same_samples: bool = True) -> Self:
        """From the `belief` at the end of a series, for a number of periods or the later ones of a longer series.

        Of that one, only the calendar, the periods and, with `same_samples`, the sizes of the samples are read.
        """
        whole = series if isinstance(ahead, int) else ahead
        schedule = Schedule.after(series, ahead) if isinstance(ahead, int) else Schedule.of_later(series, ahead.time)
        sampled = whole if same_samples else series
        samples = Samples.of(sampled, schedule.steps.shape[1])
        samples = samples.recent() if sampled is series else samples.rows(slice(-len(schedule.labels), None))

        belief = belief.likely()
        order = np.argsort(-belief.shares, kind="stable")[:_MOST_DECKS]
        kept = order[belief.shares[order] >= LEAST_SHARE]
        decks, spare = tuple(belief.decks[at] for at in kept), max(round(_SPARE_PART * len(kept)), _FEWEST_SPARE)
        heading = np.exp(belief.state[..., kernel.APPEAL])  # as no matchups were read, appeal stands for all pull

        def placed(values: Floats) -> Floats:
            return np.concatenate([values[:, kept], np.zeros((len(values), spare, *values.shape[2:]))], axis=1)

        calendar = sorted(_calendar(series, whole, schedule), key=lambda dated: dated[0])
        shares = placed(belief.shares[None])[0]
        aimed = list(_aim(series, calendar, decks, shares, is_observed=whole is not series))
        return cls(
            decks=decks,
            is_named=np.append(np.isin(decks, series.archetypes), np.zeros(spare, bool)),
            state=placed(belief.state),
            heading=placed(heading),
            parameters=belief.parameters,
            weights=belief.weights,
            schedule=schedule,
            steps=tuple(_steps(series, aimed, schedule, decks)),
            stir=belief.stir,
            events=tuple(event for _, event in calendar),
            unaimed=tuple((each.event, each.hits_leader) for each in aimed if each.found_no_deck),
            samples=samples,
            samples_are_known=sampled is not series,
            least_named_share=least_named_share(series),
        )

    @property
    def places(self) -> int:
        return len(self.is_named)

    def draw(self, count: int, rng: np.random.Generator) -> Draws:
        picked = rng.choice(len(self.weights), count, p=self.weights)
        state, shape = self.state[picked], 1 / np.maximum(self.state[picked, :, XX], 1e-9)
        errors = np.log(np.maximum(rng.standard_gamma(shape) / shape, 1e-3))
        shares = state[..., SHARE] * np.exp(errors)
        heading = self.heading[picked] * np.exp(appeal_errors(state, errors, rng.standard_normal(errors.shape)))
        noise = self.parameters[picked][:, [kernel.DISPERSION, kernel.LARGEST_SAMPLE]].T
        shares, heading = (each / each.sum(axis=1, keepdims=True) for each in (shares, heading))
        return Draws(shares, np.where(heading > 0, np.maximum(heading, _LEAST_HEADING), 0.0), *noise)

    def draw_samples(self, rng: np.random.Generator) -> Samples:
        """Those of the schedule's periods: as known, or else some of the latest ones over and over."""
        if self.samples_are_known:
            return self.samples
        recent = int(rng.integers(min(_FEWEST_COPIED, len(self.samples.sizes)), len(self.samples.sizes) + 1))
        return self.samples.rows(-recent + (rng.integers(recent) + np.arange(len(self.schedule.labels))) % recent)


def _calendar(series: MetaSeries, whole: MetaSeries, schedule: Schedule) -> Iterator[tuple[float, SeriesEvent]]:
    """The events within the schedule: each one's day, and the event in the first period that shows it."""
    time, ends = whole.time, schedule.edges[schedule.steps[:, -1] + 1]
    for event in whole.events:
        day = time.announced_day_of(event)
        if day is not None and event.period not in series.time.rows and schedule.edges[0] <= day < ends[-1]:
            period = schedule.labels[np.searchsorted(ends, day, side="right")]
            yield day, replace(event, period=event.period if event.period in schedule.labels else period)


class _Aimed(NamedTuple):
    """An event of the calendar, and whom it hits."""

    event: SeriesEvent
    shock: Shock
    found_no_deck: bool  # it hurts, and reaches no deck of the start
    hits_leader: bool


def _aim(
    series: MetaSeries,
    calendar: Iterable[tuple[float, SeriesEvent]],
    decks: tuple[str, ...],
    shares: Floats,
    is_observed: bool,
) -> Iterator[_Aimed]:
    """A nerf that reaches no deck hits the leader if it names none, or if those it names may be yet to come.

    They may be after a release, and in a calendar that `is_observed`. Elsewhere the name is a slip, and hits nobody.
    """
    may_name_new_decks = is_observed
    for day, event in calendar:
        shock = shock_of(series, _as_of_now(series, event), decks)
        assert shock is not None
        hit = np.pad(np.broadcast_to(shock.hit, len(decks)), (0, len(shares) - len(decks)))
        is_named = bool(event.cards or event.archetypes)
        found_no_deck = event.direction < 0 and bool(hit @ shares < _LEAST_HIT if may_name_new_decks else not hit.any())
        if not event.is_removal:
            hit = hit / max(hit @ shares / _FULL_HIT, 1.0)
        shock = replace(shock, day=day, hit=hit, reaction=_REACTION)
        yield _Aimed(event, shock, found_no_deck, found_no_deck and (may_name_new_decks or not is_named))
        may_name_new_decks |= event.is_release


def _as_of_now(series: MetaSeries, event: SeriesEvent) -> SeriesEvent:
    """Whom an event hits is judged from the series alone, as if it came in its last period or, with a date, then."""
    return event if series.time.is_dated else replace(event, period=series.periods[-1])


def _steps(series: MetaSeries, aimed: list[_Aimed], schedule: Schedule, decks: tuple[str, ...]) -> Iterator[Step]:
    # The last period still counts the decks that were banned within it.
    late = [event for event in series.events if event.period == series.periods[-1]]
    for first, end in zip(schedule.edges, schedule.edges[1:], strict=False):
        due = [each for each in aimed if first <= each.shock.day < end]
        releases = {each.shock.day for each in due if each.event.is_release}
        moved = tuple(replace(each.shock, day=each.shock.day - first) for each in due)
        has_nerf = any(np.any(shock.direction < 0) and not shock.is_release for shock in moved)
        # As in a what-if, a ban or a rotation removes the decks that it names, unless they only lose a known card.
        gone = np.zeros(len(decks), bool)
        for event in (*late, *(each.event for each in due)):
            if event.is_removal and event.archetypes and not (event.cards and series.lists):
                found = exposure(series, _as_of_now(series, event), decks=decks)
                gone |= found.named & (found.holding == 0)
        removed, late = tuple(np.flatnonzero(gone).tolist()), []
        yield Step(float(end - first), moved, tuple(each.hits_leader for each in due), len(releases), has_nerf, removed)
