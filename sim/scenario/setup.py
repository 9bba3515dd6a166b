"""A scenario that is ready to run, and the worlds that start from it."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from os import PathLike
from typing import Any

import numpy as np

from deckflux.core.arrays import Floats
from deckflux.core.estimate import Estimate
from deckflux.core.names import Aliases
from deckflux.core.notes import Note
from deckflux.core.series import Period
from deckflux.core.time_axis import TimeAxis
from deckflux.sim.choice.behaviour import Behaviour
from deckflux.sim.choice.sources import BehaviourFile, ResolvedBehaviour, resolve
from deckflux.sim.events import Event
from deckflux.sim.events.replay import Observation
from deckflux.sim.match.game import Archetype, Game
from deckflux.sim.match.games import engine_for
from deckflux.sim.match.threads import one_blas_thread
from deckflux.sim.scenario.launch import Course, course_of, launch_notes, periods_to_settle, takeover_notes
from deckflux.sim.scenario.schema import MAX_PERIODS, Scenario
from deckflux.sim.state_space.tracking import Drift
from deckflux.sim.world import World
from deckflux.sim.world.assumptions import Assumptions
from deckflux.sim.world.decks import Catalogue, Roster
from deckflux.sim.world.players import PlayerBase
from deckflux.sim.world.stack import Stack, with_shares

_LEAST_SHARE = 1e-7  # keeps the logarithm of an unplayed deck's share finite
_KEYS_WITHOUT_READING = re.compile(
    rf"(behaviour|segments\.\d+)\.({'|'.join(Behaviour.model_fields)}|share)"
    r"|(candidates\.\d+\.)?events\.\d+\.(cost|power_change|key_bonus|draws|win_rate_change|appeal_factor|rules\.\w+)"
    r"|rules\.(?!deck_size|preset)\w+|(patches|bans|uncertainty)\.\w+|players|games|replicates|seed|publish"
)
_KEYS_OF_PACE = re.compile(r"behaviour|segments|games")


def needs_reading(key: str) -> bool:
    """Whether a scenario key can change what is read from files, or which decks and periods are simulated."""
    return not _KEYS_WITHOUT_READING.fullmatch(key)


@dataclass(frozen=True, eq=False)
class Setup:
    """A scenario with its files read and checked: all that a run needs, on any machine. `load_setup` makes one."""

    scenario: Scenario
    start: Estimate
    start_counts: Floats  # [deck]: how precise each of its shares is; see `StartShares.counts`
    drift: Drift
    period_labels: tuple[Period, ...]  # of period 0 and each one after it
    period_days: float
    prior_games: float
    behaviour_source: BehaviourFile  # the preset or file that [behaviour] names
    aliases: Aliases
    catalogue: Catalogue
    replay: tuple[Observation, ...]
    source: str  # the name of the series
    time: TimeAxis  # of that series, before any cut
    last_day: str | None  # the day of the start's shares; None if they are a period's
    found_archetypes: bool  # whether the archetypes come from clustering the lists
    synthetic: bool
    data_notes: tuple[Note, ...]
    launch: bool = False  # whether the start is even shares, which no appeal holds in place

    @property
    def periods(self) -> int:
        return len(self.period_labels) - 1

    @cached_property
    def behaviour(self) -> ResolvedBehaviour:
        return resolve(self.behaviour_source, self.scenario.behaviour, self.scenario.segments)

    @cached_property
    def archetypes(self) -> tuple[Archetype, ...]:
        engine = engine_for(self.scenario.rules)
        return tuple(Archetype.fresh(name, self.catalogue.lists_of(name), engine) for name in self.start.archetypes)

    @property
    def assumptions(self) -> Assumptions:
        """The central run's: the start as it was observed, and the median of each range."""
        tables = self.scenario.patches, self.scenario.bans, self.scenario.uncertainty
        return Assumptions(self.start.shares, self.start.win_rates, self.behaviour.segments, *tables)

    @property
    def notes(self) -> list[Note]:
        """All that there is to say of the data, the lists and the behaviour, warnings included."""
        notes = []
        if self.launch and not self.replay:
            notes = launch_notes(self.course, self.start.archetypes, self.periods)
            notes += [] if any(self.arms().values()) else takeover_notes(self.course, self.start)
        return [*notes, *self.data_notes, *self.behaviour.notes]

    @cached_property
    def course(self) -> Course:
        """Where the meta goes without events, however long that takes."""
        return course_of(self._central_world)

    def until_settled(self) -> "Setup":
        """For a launch that states no `periods`, a copy that runs until the meta has settled after the last event."""
        scenario = self.scenario
        if not self.launch or self.replay or "periods" in scenario.model_fields_set:
            return self
        last_event = max((event.period for _, event in scenario.placed_events()), default=1)
        with one_blas_thread():
            periods = last_event - 1 + max(periods_to_settle(self._central_world), scenario.periods)
        longer = replace(self, period_labels=tuple(range(min(periods, MAX_PERIODS) + 1)))
        vars(longer).update(archetypes=self.archetypes, _central_world=self._central_world)
        return longer

    def with_settings(self, settings: Mapping[str, Any]) -> "Setup":
        """A copy with scenario keys changed, none of which `needs_reading`."""
        assert not any(map(needs_reading, settings))
        changed = replace(self, scenario=self.scenario.with_settings(settings))
        if changed.scenario.rules == self.scenario.rules:  # scoring the lists again would be a third of a sweep's time
            vars(changed)["archetypes"] = self.archetypes
        return changed.until_settled() if any(map(_KEYS_OF_PACE.match, settings)) else changed

    def world(self, assumptions: Assumptions | None = None) -> World:
        """A world at period 0, calibrated to the win rates and shares of `assumptions`, by default the central ones.

        Its appeal holds it at rest at those shares or, if the scenario states one, at its `[meta] heading`. At a launch
        it is that of `assumptions`.
        """
        return self._central_world.copy() if assumptions is None else self.worlds([assumptions])[0]

    def worlds(self, drawn: Iterable[Assumptions]) -> list[World]:
        """`world` for each of this setup's draws, and several times quicker than one by one."""
        scenario, engine, worlds = self.scenario, engine_for(self.scenario.rules), []
        roster = Roster.of(self.start.archetypes, self.start.classes, self.aliases)
        for assumed in drawn:
            players = PlayerBase(assumed.segments, self.period_days, scenario.games)
            game = Game(engine, self.archetypes, assumed.win_rates, assumed.shares, players.skill_variance)
            worlds.append(World.at_start(roster.copy(), game, self.catalogue, players, assumed, scenario.seed))
        if not self.launch:
            appeal, start_shares = Stack(worlds).resting_appeal()
            if scenario.meta.heading:
                appeal, _ = Stack([with_shares(each, self._heading(each.shares)) for each in worlds]).resting_appeal()
            for number, world in enumerate(worlds):
                world.appeal.lasting[:], world.start_shares = appeal[number], start_shares[number]
        return worlds

    def _heading(self, shares: Floats) -> Floats:
        """`[meta] heading`, moved by as much as these shares differ from the start's. Other decks fill the rest."""
        names, stated = self.start.archetypes, self.scenario.meta.heading
        by_deck = {self.aliases.resolve(name, names): share for name, share in stated.items()}
        named = np.array([name in by_deck for name in names])
        room = max(1 - sum(stated.values()), 0) / (self.start.shares[~named].sum() or 1)
        heading = np.where(named, [by_deck.get(name, 0) for name in names], room * self.start.shares)
        heading = np.maximum(heading, _LEAST_SHARE) * (shares + _LEAST_SHARE) / (self.start.shares + _LEAST_SHARE)
        return np.asarray(heading / heading.sum())

    @cached_property
    def _central_world(self) -> World:
        with one_blas_thread():  # as in a worker, which must get the same last bits
            return self.world(self.assumptions)

    def arms(self) -> dict[str, tuple[Event, ...]]:
        """The events of each run that is compared with the baseline."""
        return {name: (*self.replay, *events) for name, events in self.scenario.arms().items()}

    def baseline_events(self) -> tuple[Event, ...]:
        """The replay's and the scenario's `background`. A replay without added events is compared with no events."""
        return (*self.replay, *self.scenario.background) if any(self.scenario.arms().values()) else ()

    def added_events(self, arm: str) -> tuple[Event, ...]:
        """The events of one of `arms` that neither a replay nor the baseline has."""
        return self.scenario.arms()[arm][len(self.scenario.background) :]

    def reaction_spans(self) -> list[tuple[int, int]]:
        """For each arm, the period before its `added_events` begin, and the one by which players have seen them."""
        firsts = (min((event.period for event in self.added_events(arm)), default=1) for arm in self.scenario.arms())
        return [(first - 1, min(first + 1, self.periods)) for first in firsts]

    def __getstate__(self) -> dict[str, Any]:
        # Without the cached values, so that equal setups pickle alike whether or not they have been used.
        return {name: getattr(self, name) for name in self.__dataclass_fields__} | {"time": replace(self.time)}


ScenarioLike = Scenario | Setup | Mapping[str, Any] | str | PathLike[str]


def as_scenario(given: ScenarioLike) -> Scenario:
    """The scenario that a path, a dict of keys or a setup stands for."""
    if isinstance(given, Setup):
        return given.scenario
    if isinstance(given, Scenario):
        return given
    return Scenario.from_dict(given) if isinstance(given, Mapping) else Scenario.load(given)
