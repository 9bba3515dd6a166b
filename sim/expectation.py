"""The noise-free expectation of the model: the same period and the same chances, with shares in place of players."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple, cast

import numpy as np
from scipy.special import expit, logit

from deckflux.core.arrays import Floats, padded
from deckflux.core.errors import InputError
from deckflux.sim.events import Event
from deckflux.sim.period import CardEffect, begin_period, publish
from deckflux.sim.scenario.setup import Setup
from deckflux.sim.world import World
from deckflux.sim.world.reaction import PeriodBans
from deckflux.sim.world.stack import Stack, stackable_groups
from deckflux.sim.world.turnover import swayed_shares

# A stated change of win rate may be missed by this much, since one deck's gain is always the others' loss.
_WIN_RATE_TOLERANCE = 0.005
# A period moves nothing if no share changes by more than this part of itself.
_AT_REST = 1e-9
# Pairs of decks in one stack, over all its worlds: more would no longer fit the processor's cache.
_CELLS_AT_ONCE = 24_000


class Run(NamedTuple):  # the arguments of `expect`
    setup: Setup
    events: Sequence[Event]
    start: World | None = None
    periods: int | None = None


@dataclass(frozen=True, eq=False)
class Expectation:
    """What one run comes to with infinitely many players. Period 0 is the start."""

    shares: Floats  # [period, deck]
    win_rates: Floats  # [period, deck] against the field; NaN while a deck is not legal
    world: World  # as the last period leaves it
    card_effects: list[CardEffect]
    bans: list[PeriodBans]  # those to which players adapt
    stretches: Sequence[Floats]  # of `[period, segment, deck]`; few callers need them joined

    @property
    def names(self) -> list[str]:
        return self.world.names

    def by_segment(self) -> tuple[Floats, Floats]:
        """`[period, segment, deck]`: the fraction of all players, and their win rate against the field.

        A segment's skill moves the log-odds of a deck's win rate, by as much as it does in the last period's matches.
        """
        world, size = self.world, len(self.names)
        shares = world.players.sizes[:, None] * np.concatenate([padded(each, size) for each in self.stretches])
        skills = np.array([segment.behaviour.skill for segment in world.players.segments])
        field, rates = world.shares, world.game.win_rates
        slope = field @ world.game.points_per_score(field).sum(axis=1) / 100 / (field @ (rates * (1 - rates)) @ field)
        moved = expit(logit(self.win_rates)[:, None, None] + slope * (skills[:, None] - skills)[..., None])
        return shares, world.players.sizes @ moved


def expect(
    setup: Setup, events: Sequence[Event], start: World | None = None, periods: int | None = None
) -> Expectation:
    """Run `events` for `periods`, by default the scenario's, from the central world or from a copy of `start`."""
    return expect_all([Run(setup, events, start, periods)])[0]


def expect_all(runs: Iterable[Run]) -> list[Expectation]:
    """`expect` for each run, and many times quicker than one by one. The first error is raised."""
    outcomes = try_all(runs)
    for outcome in outcomes:
        if isinstance(outcome, InputError):
            raise outcome
    return cast(list[Expectation], outcomes)


def try_all(runs: Iterable[Run]) -> list[Expectation | InputError]:
    """The same, but a run whose events are at fault gives its error, and the others go on."""
    unfinished = states = [_RunState(run) for run in runs]
    while unfinished := [state for state in unfinished if state.periods_left and not state.error]:
        # Runs without events are often at rest. Kept apart from the others, they are done after one period.
        by_stretch: defaultdict[tuple[int, bool], list[_RunState]] = defaultdict(list)
        for state in unfinished:
            if length := state.begin_stretch():
                by_stretch[length, state.has_events].append(state)
        for (length, _), together in by_stretch.items():
            for numbers in stackable_groups([state.world for state in together]):
                at_once = max(1, _CELLS_AT_ONCE // len(together[numbers[0]].world.names) ** 2)
                for first in range(0, len(numbers), at_once):
                    _step([together[number] for number in numbers[first : first + at_once]], length)
    return [state.error or state.expectation() for state in states]


class _RunState:
    """A run under way. It advances by stretches: one period or, in a steady world, all those up to the next event."""

    def __init__(self, run: Run) -> None:
        self.world = world = run.setup.world() if run.start is None else run.start.copy()
        self.periods_left = run.setup.periods if run.periods is None else run.periods
        self.by_segment = world.start_shares  # [segment, deck]
        self.has_events = False  # in the first period of this stretch
        self.error: InputError | None = None
        self._scenario, self._events = run.setup.scenario, run.events
        self._shares, self._win_rates = [world.shares[None]], [world.field_win_rates()[None]]
        self._by_segment = [self.by_segment[None]]
        self._card_effects: list[CardEffect] = []
        self._bans: list[PeriodBans] = []

    def begin_stretch(self) -> int:
        """Begin the next period, and return the periods in its stretch; 0 if its events are at fault."""
        world = self.world
        try:
            applied = begin_period(world, self._events, self._scenario)
        except InputError as error:
            self.error = error
            return 0
        if applied.missed_win_rate > _WIN_RATE_TOLERANCE and not world.assumptions.draw:
            due = [event for event in self._events if event.period == world.period]
            stating = [event for event in due if getattr(event, "win_rate_change", None)]
            cause = (
                f"the win_rate_change of period {world.period} is out of reach by {100 * applied.missed_win_rate:.1f} "
                "points: win rates stay between 0 and 1, mirrors stay even, and the field as a whole always wins 50%"
            )
            self.error = self._scenario.blame((stating or due)[-1], InputError(cause, code="win_rate_out_of_reach"))
            return 0
        self.by_segment = padded(self.by_segment, len(world.names))
        self._card_effects += applied.card_effects
        if applied.bans:
            self._bans.append(applied.bans)
        waits = [event.period - world.period for event in self._events]
        self.has_events = 0 in waits
        return min([self.periods_left, *(wait for wait in waits if wait > 0)]) if world.is_steady else 1

    def end_stretch(self, by_segment: Floats, shares: Floats, win_rates: Floats) -> None:
        """Record the stretch's `by_segment[period, segment, deck]`, `shares[period, deck]` and the win rates."""
        self.by_segment, self.periods_left = by_segment[-1], self.periods_left - len(shares)
        if len(shares) > 1:
            self.world.advance(len(shares) - 1)
        publish(self.world, shares[-1])
        self._by_segment.append(by_segment)
        self._shares.append(shares)
        self._win_rates.append(win_rates)

    def expectation(self) -> Expectation:
        size = len(self.world.names)
        shares = np.concatenate([padded(each, size) for each in self._shares])
        win_rates = np.concatenate([padded(each, size, np.nan) for each in self._win_rates])
        return Expectation(shares, win_rates, self.world, self._card_effects, self._bans, self._by_segment)


def _step(states: Sequence[_RunState], periods: int) -> None:
    """Take runs whose worlds make one stack through a stretch of so many periods."""
    stack = Stack([state.world for state in states])
    sizes, by_segment = stack.sizes[..., None], np.array([state.by_segment for state in states])
    shares, win_rates = np.empty((2, len(states), periods, by_segment.shape[-1]))
    course = np.empty((len(states), periods, *by_segment.shape[1:]))
    have_events, moving = np.array([state.has_events for state in states]), np.ones(len(states), bool)
    for period in range(periods):
        after = stack.expected_choices(by_segment)
        for number, state in enumerate(states):
            if (sway := state.world.players.sway) is not None:
                after[number] = swayed_shares(after[number], sway)
        have_moved = moving & (np.abs(after - by_segment) > _AT_REST * by_segment).any(axis=(1, 2))
        by_segment[have_moved] = after[have_moved]  # so that an event that changes nothing has an effect of exactly 0
        stack.publish(reported := (sizes * by_segment).sum(axis=1))
        course[:, period], shares[:, period], win_rates[:, period] = by_segment, reported, stack.field_win_rates
        moving = have_moved if period else have_moved | have_events  # the others are at rest until their next event
        if not moving.any():
            shares[:, period:], win_rates[:, period:] = reported[:, None], stack.field_win_rates[:, None]
            course[:, period:] = by_segment[:, None]
            break
    legal = np.array([state.world.legal for state in states])[:, None]
    for state, *ending in zip(states, course, shares, np.where(legal, win_rates, np.nan), strict=True):
        state.end_stretch(*ending)
