"""The order of a period, for agents and for the expectation alike.

1. `begin_period`: the period's events apply in the order given, players react to them, and turnover is drawn.
2. Players choose on the last report and the news of the patch, with the chances that a `Stack` gives. Where there
   is turnover, its sway then moves some of them.
3. They play their matches, or the expectation takes the mean.
4. `publish`: the new report.
"""

import functools
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from deckflux.core.arrays import Floats, bordered
from deckflux.core.errors import InputError
from deckflux.sim.events import Event
from deckflux.sim.events.replay import Observation
from deckflux.sim.match.game import Game
from deckflux.sim.scenario import Scenario
from deckflux.sim.world import World
from deckflux.sim.world.patch import CardHit
from deckflux.sim.world.players import PublishedReport
from deckflux.sim.world.reaction import PeriodBans, react


@dataclass(frozen=True, eq=False)
class CardEffect:
    """The game just before and just after an event that changed the lists of some `decks` that play on."""

    event: Event
    decks: list[int]
    before: Game
    after: Game
    shares: Floats  # the field at the time
    hits: list[CardHit]


class Applied(NamedTuple):
    """What a period's events did."""

    card_effects: Sequence[CardEffect] = ()
    missed_win_rate: float = 0.0  # the most by which a stated change of win rate could not be met
    bans: PeriodBans | None = None


def begin_period(world: World, events: Iterable[Event], scenario: Scenario) -> Applied:
    """Move `world` into its next period, and apply those of `events` that are due. Errors name their place."""
    world.advance()
    due = [event for event in events if event.period == world.period]
    applied = _apply_all(due, world, scenario) if due else Applied()
    if world.appeal.has_turnover:
        # Without upheaval nothing is stirred, so a run and its baseline take the same steps.
        is_stirred = any(behaviour.upheaval for behaviour in world.appeal.behaviours)
        world.turn_over([shock for event in due for shock in event.shocks()] if is_stirred else ())
    return applied


def publish(world: World, shares: Floats, measured: Floats | None = None) -> None:
    """End the period. Players are told the win rates `measured` in its games, or else the true ones."""
    world.published = PublishedReport(shares, world.game.win_rates, measured)


def _apply_all(due: Sequence[Event], world: World, scenario: Scenario) -> Applied:
    card_effects, announced = [], []
    for event in due:
        before = world.game.copy()
        if effect := _apply(event, world, before, scenario):
            card_effects.append(effect)
            announced.append(effect.after.win_rates - effect.before.win_rates)
        elif world.game.pair_shifts is not before.pair_shifts or (
            isinstance(event, Observation) and event.is_announced
        ):
            announced.append(world.game.win_rates - bordered(before.win_rates, len(world.names), 0.5))
    if not np.count_nonzero(world.legal):
        raise scenario.blame(due[-1], InputError("this leaves no legal deck to play", code="no_legal_deck"))
    unstated, missed = world.game.win_rates, world.pending.meet_win_rate_changes(world.game, world.shares)
    if world.pending.win_rate_changes:
        announced.append(world.game.win_rates - unstated)
    bans = react(world)
    if announced and scenario.patches.announced:  # players read the patch notes before they choose
        news = functools.reduce(np.add, (bordered(change, len(world.names)) for change in announced))
        world.published = world.published._replace(news=news)
    return Applied(card_effects, missed, bans)


def _apply(event: Event, world: World, before: Game, scenario: Scenario) -> CardEffect | None:
    earlier_hits = len(world.pending.hits)
    try:
        event.apply(world)
    except InputError as error:
        raise scenario.blame(event, error) from None
    decks = [
        deck
        for deck, (old, new) in enumerate(zip(before.builds, world.game.builds, strict=False))
        if old is not new and world.legal[deck] and old.decks != new.decks
    ]
    if not decks:
        return None
    if len(before.archetypes) < len(world.names):  # it also added decks, which both sides must have
        old, before = before.archetypes, world.game.copy()
        for deck in decks:
            before.set_lists(deck, old[deck].lists)
    return CardEffect(event, decks, before, world.game.copy(), world.shares, world.pending.hits[earlier_hits:])
