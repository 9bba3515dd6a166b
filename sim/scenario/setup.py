"""A scenario with its files read and checked: all that a run needs, on any machine."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from os import PathLike
from typing import Any

from deckflux.core.cards import DeckList
from deckflux.core.errors import InputError
from deckflux.core.names import Aliases, fold, unknown
from deckflux.core.series import Period, Snapshot
from deckflux.sim.choice.behaviour import Behaviour
from deckflux.sim.choice.segments import Ranges, Segment
from deckflux.sim.events import Event
from deckflux.sim.events.replay import Observation
from deckflux.sim.match.game import Archetype
from deckflux.sim.scenario import Scenario


@dataclass(frozen=True, eq=False)
class Setup:
    """Made by `deckflux.sim.scenario.prepare.prepare`."""

    scenario: Scenario
    start: Snapshot
    period_labels: tuple[Period, ...]  # of period 0 and each one after it
    period_days: float
    prior_games: float
    behaviour: Behaviour
    fitted_ranges: Ranges
    segments: tuple[Segment, ...]
    aliases: Aliases
    lists: Mapping[str, tuple[DeckList, ...]]  # by the folded name of their archetype
    unused_lists: tuple[DeckList, ...]
    replay: tuple[Observation, ...]
    source: str  # the name of the series
    synthetic: bool
    notes: tuple[str, ...]
    warnings: tuple[str, ...]

    @property
    def periods(self) -> int:
        return len(self.period_labels) - 1

    @cached_property
    def archetypes(self) -> tuple[Archetype, ...]:
        return tuple(Archetype.fresh(name, self.lists_of(name), self.scenario.rules) for name in self.start.archetypes)

    @cached_property
    def replayed(self) -> frozenset[str]:
        """The decks whose comings and goings follow the observed series."""
        snapshots = [self.start, *(observation.snapshot for observation in self.replay)]
        return frozenset(name for snapshot in snapshots for name in snapshot.archetypes)

    def lists_of(self, archetype: str) -> tuple[DeckList, ...]:
        return self.lists.get(fold(archetype), ())

    def arms(self) -> dict[str, tuple[Event, ...]]:
        """The events of each run that is compared with the baseline."""
        return {name: (*self.replay, *events) for name, events in self.scenario.arms().items()}

    def baseline_events(self) -> tuple[Event, ...]:
        """None; but where events are added to a replay, the replay without them."""
        return self.replay if any(self.scenario.arms().values()) else ()

    def blame(self, event: Event, error: InputError) -> InputError:
        """The error, with the event's place in the scenario file."""
        places = (place for place, placed in self.scenario.placed_events() if placed is event)
        place = next(places, f"period {event.period}")
        return InputError(f"{error.place}: {error.cause}" if error.place else error.cause, self.scenario.file, place)

    def why_no_card(self, name: str, known: Iterable[str]) -> str:
        if not (self.lists or self.unused_lists):
            return (
                f"changing {name!r} needs deck lists in [meta] decks; without them, use archetypes and win_rate_change"
            )
        if holders := _holding(name, [deck for lists in self.lists.values() for deck in lists]):
            return f"no deck that is legal by then holds {name!r}; it is only in {holders}"
        if holders := _holding(name, self.unused_lists):
            return f"only lists of {holders} hold {name!r}, and they match no simulated archetype; see [meta] aliases"
        return unknown("card", name, known)

    def __getstate__(self) -> dict[str, Any]:
        # Without the cached values, so that equal setups pickle alike whether or not they have been used.
        return {name: getattr(self, name) for name in self.__dataclass_fields__}


ScenarioLike = Scenario | Setup | Mapping[str, Any] | str | PathLike[str]


def as_scenario(given: ScenarioLike) -> Scenario:
    if isinstance(given, Setup):
        return given.scenario
    if isinstance(given, Scenario):
        return given
    return Scenario.from_dict(given) if isinstance(given, Mapping) else Scenario.load(given)


def _holding(card: str, lists: Sequence[DeckList]) -> str:
    holders = {deck.archetype for deck in lists if any(fold(held.name) == fold(card) for held in deck.cards)}
    return ", ".join(map(repr, sorted(holders)))
