"""Once a period's events have all applied, move the decks' appeal as the rule of reaction says."""

from dataclasses import dataclass

import numpy as np

from deckflux.core.arrays import Floats, bordered
from deckflux.core.list_use import Limits
from deckflux.core.names import NEW_DECKS
from deckflux.sim.match.game import Archetype
from deckflux.sim.world.players import PublishedReport, resting_appeal, total_log_appeal
from deckflux.sim.world.reaction import destinations, log_pulls, with_doubt
from deckflux.sim.world.world import World

_UNPLAYED = -20.0  # the log appeal of new decks, until a ban sends players to them


@dataclass(frozen=True, eq=False)
class PeriodBans:
    """The limits on cards that a period brought. They act as one ban, whatever events name them."""

    limits: Limits
    shares: Floats  # [deck], before them
    holding: Floats  # [deck]: the fraction of its lists that lose a card
    kept: Floats  # [deck]: the fraction of its players whom the loss of a core card does not drive off


def react(world: World) -> PeriodBans | None:
    """Let the period's patch change the decks' appeal, and make those who will leave a deck reconsider at once."""
    pending, names, assumed = world.pending, world.names, world.assumptions
    pull = _from_stated_changes(world)
    if world.changed_cards is not pending.cards_before:
        now, before = (each.values() for each in (world.changed_cards, pending.cards_before))
        pull += log_pulls(now, names, assumed) - log_pulls(before, names, assumed)
    for deck, fatal in pending.fatal.items():
        pull[deck] += np.log(max(1 - fatal, 1e-12)) * world.legal[deck]
    world.appeal.from_events += pull
    bans = _move_players(world, pull) if pending.limits or pending.returning else None
    # Real decks have collapsed within three days, sooner than their players would otherwise reconsider.
    world.players.dislodged = {deck: 1 - np.exp(pull[deck]) for deck in np.flatnonzero(pull < 0).tolist()}
    return bans


def _move_players(world: World, pull: Floats) -> PeriodBans | None:
    """Make room for the players whom bans displace, and for those whom unbans bring back."""
    pending, shares = world.pending, world.shares
    after, gains, bans = shares * np.exp(pull) * world.legal, {**pending.returning}, None
    if pending.limits:
        reach = world.catalogue.reach(world.names, pending.limits)
        bans = PeriodBans(pending.limits, shares, reach.holding, np.exp(np.minimum(pull, 0)) * world.legal)
        after = _send_displaced(world, after, reach.usual, gains)
    _make_room(world, after, {deck: gain * np.exp(max(pull[deck], 0)) for deck, gain in gains.items() if gain > 0})
    return bans


def _from_stated_changes(world: World) -> Floats:
    """`[deck]`: the log pull from any `appeal_shock`, and from the doubt about how players take a stated win rate."""
    pending, assumed, points = world.pending, world.assumptions, np.zeros(len(world.names))
    for deck, change in pending.win_rate_changes.items():
        points[deck] = 100 * change
    pull = with_doubt(np.zeros(len(points)), assumed.field_strength * points, world.names, assumed)
    if assumed.patches.appeal_shock or assumed.uncertainty.appeal_shock[1]:
        for hit in pending.hits:
            points[hit.deck] += hit.points * (hit.card not in pending.limits)
        for deck in np.flatnonzero(points < 0).tolist():
            pull[deck] += assumed.appeal_shock(world.names[deck]) * points[deck]
    return pull


def _send_displaced(world: World, kept: Floats, usual: Floats, gains: dict[int, float]) -> Floats:
    """Return the shares once known decks have taken their part. New decks' and a successor's go into `gains`."""
    # Players of a deck that was banned by name choose as they would anyway.
    shares = np.where(world.legal | np.isin(np.arange(len(kept)), list(world.pending.fatal)), world.shares, 0)
    # A deck that has arrived since the start, or has no recorded past, has none to come back to.
    has_past = np.isin(world.names, world.catalogue.evidence.use.decks)
    has_past[world.appeal.starting_decks :] = False
    gained, new = destinations(
        shares, kept, np.where(has_past, usual, kept), world.overlap, world.assumptions, world.seed
    )
    if world.pending.successor is not None:
        heir, fraction = world.pending.successor
        gains[heir] = gains.get(heir, 0.0) + fraction * (gained.sum() + new)
        gained, new = (1 - fraction) * gained, (1 - fraction) * new
    gains[world.roster.find(NEW_DECKS)] = new
    # Against the mean gain, so that a deck with no players now is as appealing as before if it returns.
    growth = (kept + gained) / np.maximum(kept, 1e-300) / (1 + gained.sum() / max(kept.sum(), 1e-300))
    world.appeal.from_events += np.log(np.where(kept > 0, np.maximum(growth, 1e-300), 1))
    return kept + gained


def _make_room(world: World, shares: Floats, gains: dict[int, float]) -> None:
    """Give some decks the appeal at which they rest at `shares` and their `gains`. They may have no players so far."""
    if not gains:
        return
    decks, wanted = list(gains), shares.copy()
    wanted[decks] += list(gains.values())
    report = PublishedReport(wanted / wanted.sum(), world.game.win_rates)
    resting = resting_appeal([world.players], [report], world.roster, world.overlap)[0][0]
    # Appeal has no zero of its own, so it is set against the other decks'.
    excess, others = world.players.sizes @ total_log_appeal([world.appeal])[0] - resting, shares.copy()
    others[decks] = 0
    world.appeal.from_events[decks] += (others @ excess / others.sum() if others.any() else 0.0) - excess[decks]


def add_new_decks(world: World) -> None:
    """Add, if it is not there, one deck that stands for all that nobody plays yet. It is as strong as the field."""
    if world.roster.index_of(NEW_DECKS) is not None:
        return
    field = world.shares * world.legal if (world.shares * world.legal).any() else world.legal * 1.0
    against_field = world.game.win_rates @ field / field.sum()
    win_rates = bordered(world.game.win_rates, len(world.names) + 1, 0.5)
    win_rates[:-1, -1], win_rates[-1, :-1] = against_field, 1 - against_field
    world.introduce(NEW_DECKS, "", 1.0, 0.0)
    world.appeal.from_events[-1] = _UNPLAYED
    world.game.add([Archetype.fresh(NEW_DECKS, (), world.game.engine)], win_rates)
    world.published = world.published.with_last_matchups(win_rates[-1])
