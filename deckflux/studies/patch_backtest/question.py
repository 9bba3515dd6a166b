"""All that the prediction of one patch may see: the meta before it, and which decks hold the cards that it hit."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import ClassVar

import numpy as np

from deckflux.core.arrays import Bools, Floats
from deckflux.core.names import fold, matches
from deckflux.core.series import MetaSeries, SeriesEvent
from deckflux.sim.choice.tables import BehaviourTable
from deckflux.sim.events import Buff, Event, Nerf, Rotation
from deckflux.sim.scenario.loading import load_setup
from deckflux.sim.scenario.setup import Setup
from deckflux.sim.world.catalogue import Catalogue
from deckflux.studies.card_holders import CardRecords, Holding
from deckflux.studies.patch_backtest.constants import MODELS, Keys
from deckflux.studies.patch_backtest.stand_ins import playable_cost, stand_in_lists

Hit = tuple[str, Holding]  # nerf, buff or ban, and a deck that holds the card


@dataclass(frozen=True, eq=False)
class Question:
    table: ClassVar[str] = "patches"  # of the scenario, which holds the constants that are learned

    setup: Setup
    changes: tuple[Hit, ...]
    steps: list[int]  # simulated periods from the patch to each target

    @property
    def hit(self) -> Bools:
        return np.isin(self.setup.start.archetypes, [held.archetype for _, held in self.changes])

    @property
    def removed(self) -> Bools:
        """The decks that were built around a banned card."""
        gone = [held.archetype for kind, held in self.changes if kind == "ban" and held.key]
        return np.isin(self.setup.start.archetypes, gone)

    @property
    def direction(self) -> Floats:
        """For each deck: -1 if it was weakened, 1 if it was strengthened, and 0 for neither or both."""
        signs = {(held.archetype, 1.0 if kind == "buff" else -1.0) for kind, held in self.changes}
        return np.array([sum(sign for deck, sign in signs if deck == name) for name in self.setup.start.archetypes])

    @property
    def models(self) -> Mapping[str, Sequence[Keys]]:
        """For each way to run the model, the values of `table` among which it chooses."""
        return MODELS

    def pro_rata(self, loss: float) -> Floats:
        """Banned decks vanish, weakened decks keep `1 - loss` of their players, and all is scaled back to 1."""
        kept = np.where(self.removed, 0.0, self.setup.start.shares * (1 - loss) ** -self.direction)
        return np.asarray(kept / kept.sum())

    def at_targets(self, shares: Floats) -> Floats:
        """`[target, deck]`, from a run's `shares[period, deck]`."""
        return shares[self.steps]

    def events(self) -> list[Event]:
        """The patch as a scenario would state it."""
        cards = {(kind, held.card): held for kind, held in self.changes}
        events = [_event(kind, cards[kind, card]) for kind, card in sorted(cards, reverse=True) if kind != "ban"]
        # Last, since a card that is gone cannot be changed; and as one event, which is `ban` with `replace` for each.
        banned = [card for kind, card in sorted(cards) if kind == "ban"]
        return [*events, Rotation(cards=tuple(banned), fatal_loss=1.0)] if banned else events


def _event(kind: str, held: Holding) -> Event:
    event, step = (Nerf, held.mana) if kind == "nerf" else (Buff, -held.mana)
    if held.kind in ("stat", "text"):
        return event(card=held.card, change=held.kind)
    return event(card=held.card, cost=max(playable_cost(held) + step, 0))


def pose(
    series: MetaSeries,
    origin: int,
    events: Sequence[SeriesEvent],
    records: CardRecords,
    steps: list[int],
    behaviour: BehaviourTable,
) -> Question:
    """The what-if that `run` would start from the period at position `origin`, had the series ended there."""
    past = series.periods[: origin + 1]
    shares, matchups = (rows[rows["period"].isin(past)] for rows in (series.shares, series.matchups))
    earlier = tuple(event for event in series.events if event.period in past)
    known = replace(series, shares=shares, matchups=matchups, events=earlier, players=None, lists=None)
    setup = load_setup({"meta": {"data": known}, "periods": max(steps), "behaviour": behaviour})
    changes = list(
        dict.fromkeys((event.kind, held) for event in events for held in _holdings_hit(event, records, setup))
    )
    lists = {
        fold(name): stand_in_lists(name, list(dict.fromkeys(held for _, held in changes if held.archetype == name)))
        for name in dict.fromkeys(held.archetype for _, held in changes)
    }
    return Question(replace(setup, catalogue=Catalogue(lists)), tuple(changes), steps)


def decks_named(pattern: str, setup: Setup) -> list[str]:
    names = setup.start.archetypes
    exact = setup.aliases.resolve(pattern, names)
    return [exact] if exact else [name for name in names if matches(pattern, name)]


def _holdings_hit(event: SeriesEvent, records: CardRecords, setup: Setup) -> Iterator[Holding]:
    """The holders of the event's cards. Any other deck that it names holds one card, which is key if it is banned.

    Those decks share that card if the event names cards. If it names only decks, each has its own.
    """
    holders = set()
    for held in (held for card in event.cards for held in records.holders_of(card, event.label)):
        for name in decks_named(held.archetype, setup):
            holders.add(name)
            yield replace(held, archetype=name)
    for name in (name for pattern in event.archetypes for name in decks_named(pattern, setup)):
        if name not in holders:
            card = f"the card of a {event.kind}" if event.cards else f"the card of a {event.kind} of {name}"
            yield Holding(card, name, key=event.kind == "ban", kind="mana")
