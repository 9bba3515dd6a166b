"""Limits on cards to which players adapt: holders rebuild, shrink or die, and the displaced find other decks.

`shares_after` says where the shares settle. Appeal is moved so that the players' own choices lead there.
"""

import numpy as np

from deckflux.core.arrays import Floats, bordered, padded
from deckflux.core.cards import CardChange
from deckflux.core.list_use import Limits
from deckflux.core.names import NEW_DECKS
from deckflux.sim.events.base import Event
from deckflux.sim.events.lost_cards import drop_lists, key_losses
from deckflux.sim.match.game import Archetype
from deckflux.sim.streams import stream
from deckflux.sim.world import World
from deckflux.sim.world.appeal import felt
from deckflux.sim.world.assumptions import Assumptions
from deckflux.sim.world.bans import BanFacts, shares_after
from deckflux.sim.world.patch import PeriodBans
from deckflux.sim.world.player_base import resting_appeal
from deckflux.sim.world.published import Published

# A deck counts as hit once this part of its lists loses a card.
HIT_HOLDING = 0.2


class RowForNewDecks(Event):
    """Changes nothing, but gives a run the same decks as one with an adapting ban."""

    def apply(self, world: World) -> None:
        _with_new_decks(world)


def adapt(world: World, change: CardChange, successor: tuple[int, float] | None = None) -> None:
    """Take the cards of `change` out of every list, but for the copies that it spares.

    `successor` is a deck, and the fraction of the leaving players that it takes.
    """
    limits = dict.fromkeys(sorted(change.names), change.spared)
    new_decks, appeal_before = _with_new_decks(world)
    world.patch.bans = bans = _with_limits(world, limits, key_losses(world, change), new_decks, successor)
    world.roster.hit.update(np.flatnonzero(world.legal & (bans.facts.exposure.holding >= HIT_HOLDING)).tolist())
    world.remove(drop_lists(world, change, fatal_loss=1.0))
    # Not through `world.change_cards`: the players' reaction to a weaker list is part of the ban model.
    for deck in world.holders(change.names):
        world.game.change_cards(deck, change, "worse", world.assumptions.impact_on(deck).card_size)
    world.catalogue = world.catalogue.after(change)._replace(limits={**bans.earlier, **bans.limits})
    # A difference of two solutions, so that whatever else moves the meta goes on.
    world.appeal.from_events += _resting_appeal(world, _among_legal(world, bans.heading)) - appeal_before


def ban_facts(world: World, limits: Limits, earlier: Limits) -> BanFacts:
    """What the ban model reads from the world as it stands, but for key cards."""
    shares = _among_legal(world, world.shares)
    exposure = world.catalogue.exposure(world.names, limits, earlier)
    # A deck that has arrived since the start has no past to come back to.
    arrived = np.arange(len(shares)) >= world.appeal.observed_decks
    exposure = exposure._replace(usual=np.where(arrived, shares * (1 - exposure.holding), exposure.usual))
    return BanFacts(shares, exposure, np.zeros(len(shares)), world.overlap)


def heading_under(assumed: Assumptions, facts: BanFacts, seed: int, period: int) -> Floats:
    """`shares_after`, with the reactions and the luck of one draw of the assumptions."""
    size = len(facts.shares)
    reactions = np.array([assumed.impact_on(deck).reaction for deck in range(size)])
    luck = stream(seed, "ban", assumed.draw, period).standard_normal(size + 1) if assumed.draw else None
    return shares_after(facts, assumed.bans, reactions, luck)


def _with_limits(
    world: World, limits: Limits, fatal: Floats, new_decks: int, successor: tuple[int, float] | None
) -> PeriodBans:
    size, so_far = len(world.names), world.patch.bans
    earlier = world.catalogue.limits if so_far is None else so_far.earlier
    limits = limits if so_far is None else dict(sorted({**so_far.limits, **limits}.items()))
    facts = ban_facts(world, limits, earlier)._replace(fatal=fatal)
    if so_far is not None:
        spared = (1 - padded(so_far.facts.fatal, size)) * (1 - fatal)
        overlap = bordered(so_far.facts.overlap, size)
        facts = facts._replace(shares=padded(so_far.facts.shares, size), fatal=1 - spared, overlap=overlap)
        successor = successor or so_far.successor
    heading = heading_under(world.assumptions, facts, world.seed, world.period)
    heading[new_decks] += max(1 - heading.sum(), 0)
    if successor is not None:
        (heir, fraction), gains = successor, np.maximum(heading - facts.shares, 0)
        heading -= fraction * gains
        heading[heir] += fraction * gains.sum()
    return PeriodBans(earlier, limits, facts, heading, successor)


def _with_new_decks(world: World) -> tuple[int, Floats]:
    """The row for new decks, which is added if need be, and the appeal that would hold the shares where they head."""
    is_first, so_far = world.roster.index_of(NEW_DECKS) is None, world.patch.bans
    new_decks = _add_new_decks(world) if is_first else world.find_archetype(NEW_DECKS, legal_only=False)
    shares = _among_legal(world, world.shares if so_far is None else so_far.heading)
    resting = _resting_appeal(world, shares)
    if is_first:  # nobody is drawn to them yet
        unexplained = world.players.sizes @ felt([world.appeal])[0] - resting
        world.appeal.from_events[new_decks] += shares @ unexplained - unexplained[new_decks]
    return new_decks, resting


def _add_new_decks(world: World) -> int:
    """One deck stands for all that nobody plays yet. Each known deck does as well against it as against the field."""
    against_field = world.game.win_rates @ _among_legal(world, world.shares)
    win_rates = bordered(world.game.win_rates, len(world.names) + 1, 0.5)
    win_rates[:-1, -1], win_rates[-1, :-1] = against_field, 1 - against_field
    world.introduce(NEW_DECKS, "", 1.0, 0.0)
    world.game.add([Archetype.fresh(NEW_DECKS, (), world.game.engine)], win_rates)
    world.published = world.published.knowing_last_deck(win_rates[-1])
    return len(world.names) - 1


def _among_legal(world: World, shares: Floats) -> Floats:
    legal = padded(shares, len(world.names)) * world.legal
    return np.asarray(legal / legal.sum() if legal.any() else world.legal / world.legal.sum())


def _resting_appeal(world: World, shares: Floats) -> Floats:
    report = Published(shares, world.game.win_rates)
    return np.asarray(resting_appeal([world.players], [report], world.roster, world.overlap)[0][0])
