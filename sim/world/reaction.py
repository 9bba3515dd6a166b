"""The one rule by which players react to nerfs, buffs, limits, bans, unbans and rotations, beyond their win rates.

A deck's pull depends only on how its cards now stand, so a change that is undone leaves no trace. Throughout, points
are percentage points of win rate.
"""

import math
from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np

from deckflux.core.arrays import Floats, bordered, padded
from deckflux.core.list_use import Limits
from deckflux.core.names import NEW_DECKS
from deckflux.sim.match.game import Archetype
from deckflux.sim.streams import stream
from deckflux.sim.world.assumptions import Assumptions
from deckflux.sim.world.patch import ChangedCard
from deckflux.sim.world.players import total_log_appeal
from deckflux.sim.world.stack import Stack, with_shares
from deckflux.sim.world.world import World

_SIGNS = np.array([1.0, -1.0])[:, None, None]
_UNPLAYED = -20.0  # the log appeal of new decks, until a ban sends players to them

# In steps: the reaction levels off beyond about this, since players can leave only once.
_LEVELLING = 1.5
# Added to both sides of a ratio of shares, so that a deck that was seen only twice does not count as coming back.
_SHARE_FLOOR = 0.005
# Over the draws, the standard deviations of the log of a deck's pull on displaced players, and of new decks' log odds.
_PULL_SD, _NEW_DECKS_SD = 0.9, 0.9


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
        now, before = world.changed_cards.values(), pending.cards_before.values()
        pull += _from_cards(now, names, assumed) - _from_cards(before, names, assumed)
    for deck, fatal in pending.fatal.items():
        pull[deck] += np.log(max(1 - fatal, 1e-12)) * world.legal[deck]
    world.appeal.from_events += pull

    bans = _move_players(world, pull) if pending.limits or pending.returning else None
    # Real decks have collapsed within three days, sooner than their players would otherwise reconsider.
    world.players.dislodged = {deck: -math.expm1(each) for deck, each in enumerate(pull.tolist()) if each < 0}
    return bans


def _move_players(world: World, pull: Floats) -> PeriodBans | None:
    """Make room for the players whom bans displace, and for those whom unbans bring back."""
    pending, shares = world.pending, world.shares
    after, gains, bans = shares * np.exp(pull) * world.legal, {**pending.returning}, None
    if pending.limits:
        reach = world.catalogue.reach(world.names, pending.limits)
        bans = PeriodBans(pending.limits, shares, reach.holding, np.exp(np.minimum(pull, 0)) * world.legal)
        after = _send_displaced(world, after, reach.usual, gains)
    if gains := {deck: gain * np.exp(max(pull[deck], 0)) for deck, gain in gains.items() if gain > 0}:
        _make_room(world, after, gains)
    return bans


def _from_stated_changes(world: World) -> Floats:
    """`[deck]`: the log pull from any `appeal_shock`, and from a draw's reactions to a stated win rate."""
    pending, assumed, points = world.pending, world.assumptions, np.zeros(len(world.names))
    for deck, change in pending.win_rate_changes.items():
        points[deck] = 100 * change
    pull: Floats = np.zeros(len(points))
    if pending.win_rate_changes:
        pull = _with_reactions(pull, assumed.field_strength * points, world.names, assumed)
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
    decks, wanted = list(gains), shares.copy()
    wanted[decks] += list(gains.values())
    resting = np.zeros(len(shares))
    resting[world.legal] = Stack([with_shares(world, wanted * world.legal / wanted.sum())]).resting_appeal()[0][0]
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
    world.introduce(NEW_DECKS, "", 1.0, 0.0, 1 - against_field)
    world.appeal.from_events[-1] = _UNPLAYED
    world.game.add([Archetype.fresh(NEW_DECKS, (), world.game.engine)], win_rates)


def dose_of(steps: Floats) -> Floats:
    """The reaction to changes of these sizes, against that to the usual one."""
    return np.asarray(np.tanh(steps / _LEVELLING) / math.tanh(1 / _LEVELLING))


def _card_pull(card: ChangedCard, assumed: Assumptions) -> Floats:
    """`[deck]`: the log pull that a card takes from each deck or adds, were it the only card changed."""
    patches, bans, roles = assumed.patches, assumed.bans, card.roles
    dose = dose_of(card.steps)
    pull = np.where(dose < 0, patches.ownership, patches.buff_pull) * dose * roles.held
    if card.limit < math.inf:
        taken = roles.part_over(card.limit)
        pull *= 1 - taken / np.maximum(roles.held, 1e-12)  # copies that are gone are past nerfing
        pull -= bans.ownership * np.exp(-bans.lived_without * roles.lived) * taken
    return np.asarray(card.core * pull)


def _from_cards(cards: Collection[ChangedCard], decks: Sequence[str], assumed: Assumptions) -> Floats:
    """`[deck]`: the log pull that these cards add, beyond that of their win rates.

    On a deck's losing cards, and on its gaining ones, the whole effect is `√(by_win_rate² + Σ_cards pull²)`. The choice
    rule takes `by_win_rate = field_strength · points` by itself, and this is the rest.
    """
    if not cards:
        return np.zeros(len(decks))
    pulls = np.array([padded(_card_pull(card, assumed), len(decks)) for card in cards])
    by_win_rate = assumed.field_strength * np.array([padded(card.points, len(decks)) for card in cards])
    seen = np.maximum(_SIGNS * by_win_rate, 0).sum(axis=1)  # [gains or losses, deck]
    gains, losses = np.sqrt(seen**2 + (np.maximum(_SIGNS * pulls, 0) ** 2).sum(axis=1)) - seen
    return _with_reactions(gains - losses, seen[0] - seen[1], decks, assumed)


def _with_reactions(beyond: Floats, by_win_rate: Floats, decks: Sequence[str], assumed: Assumptions) -> Floats:
    """`beyond[deck]`, in a draw in which each deck's players react more or less to the whole of a patch."""
    if assumed.strata is None:
        return beyond
    wholes = zip(decks, (beyond + by_win_rate).tolist(), strict=True)
    return np.asarray(beyond + np.array([whole and (assumed.reaction(deck) - 1) * whole for deck, whole in wholes]))


def destinations(
    shares: Floats, kept: Floats, usual: Floats, overlap: Floats, assumed: Assumptions, seed: int
) -> tuple[Floats, float]:
    """Where the players go whom bans displace: the share that each deck gains, and that of new decks.

    `new_decks` of them take up new decks, and the rest choose in proportion to

        kept · ((usual + 0.005) / (share + 0.005))^comeback · exp(likeness · overlap with the decks left)

    `shares` are from before the bans, `kept` is what stays of them, and `usual` is the share that a deck's lists
    without the cards had in the past year.
    """
    rule, displaced = assumed.bans, np.maximum(shares - kept, 0)
    if not (total := float(displaced.sum())):
        return displaced, 0.0
    deviates = np.zeros(len(shares) + 1)
    if assumed.strata is not None:
        deviates = stream(seed, "ban", assumed.draw).standard_normal(len(deviates))
    alike = (overlap @ displaced - overlap.diagonal() * displaced) / total
    pull = kept * ((usual + _SHARE_FLOOR) / (shares + _SHARE_FLOOR)) ** rule.comeback
    pull *= np.exp(rule.likeness * alike + _PULL_SD * deviates[1:])
    new_pull = rule.new_decks * math.exp(_NEW_DECKS_SD * deviates[0])
    new = total * new_pull / (new_pull + 1 - rule.new_decks) if pull.any() else total
    return (total - new) * pull / max(pull.sum(), 1e-300), new
