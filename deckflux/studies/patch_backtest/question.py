"""All that the prediction of one patch may see: the meta before it, and which decks hold the cards that it hit."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from deckflux.core.arrays import Bools, Floats
from deckflux.core.names import fold, matches
from deckflux.core.series import MetaSeries, SeriesEvent
from deckflux.sim.choice.tables import BehaviourTable
from deckflux.sim.events import Ban, Buff, Event, Nerf
from deckflux.sim.scenario.loading import load_setup
from deckflux.sim.scenario.setup import Setup
from deckflux.sim.world.catalogue import Catalogue
from deckflux.studies.patch_backtest.holders import Holding, playable_cost, stand_in_lists

Change = tuple[str, Holding]  # nerf, buff or ban, and a deck that holds the card


@dataclass(frozen=True, eq=False)
class Question:
    setup: Setup
    changes: tuple[Change, ...]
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

    def events(self, power_loss: float, successor_pull: float) -> list[Event]:
        """The patch as a scenario would state it. A calendar gives no sizes, so a nerf or a buff is one mana."""
        names = self.setup.start.archetypes
        gone = {names[deck]: self._successor(deck) for deck in np.flatnonzero(self.removed).tolist()}
        events: list[Event] = [
            Ban(archetypes=(name,), successor=successor, successor_pull=successor_pull)
            for name, successor in gone.items()
        ]
        costs = {(kind, held.card): playable_cost(held) for kind, held in self.changes if held.archetype not in gone}
        for (kind, card), cost in sorted(costs.items(), reverse=True):  # bans last: a banned card cannot be changed
            if kind == "ban":
                events.append(Ban(card=card, replace=True, power_loss=power_loss))
            else:
                events.append(
                    Nerf(card=card, cost=cost + 1) if kind == "nerf" else Buff(card=card, cost=max(cost - 1, 0))
                )
        return events

    def _successor(self, deck: int) -> str | None:
        """The most played deck of its family that is left."""
        start = self.setup.start
        left = zip(start.archetypes, start.classes, self.removed, strict=True)
        return next(
            (name for name, family, gone in left if family and family == start.classes[deck] and not gone), None
        )


def pose(
    series: MetaSeries,
    origin: int,
    events: Sequence[SeriesEvent],
    holdings: Sequence[Holding],
    steps: list[int],
    behaviour: BehaviourTable,
) -> Question:
    """The what-if that `run` would start from the period at position `origin`, had the series ended there."""
    period = series.periods[origin]
    shares, matchups = (rows[rows["period"] == period] for rows in (series.shares, series.matchups))
    known = replace(series, shares=shares, matchups=matchups, events=(), players=None)
    setup = load_setup({"meta": {"data": known}, "periods": max(steps), "behaviour": behaviour})
    changes = [(event.kind, held) for event in events for held in _holdings_hit(event, holdings, setup)]
    costs = {held.card: held.cost for _, held in changes}  # a card has one cost, whatever its rows say
    changes = list(dict.fromkeys((kind, replace(held, cost=costs[held.card])) for kind, held in changes))
    lists = {
        fold(name): stand_in_lists(name, list(dict.fromkeys(held for _, held in changes if held.archetype == name)))
        for name in dict.fromkeys(held.archetype for _, held in changes)
    }
    return Question(replace(setup, catalogue=Catalogue(lists)), tuple(changes), steps)


def decks_named(pattern: str, setup: Setup) -> list[str]:
    names = setup.start.archetypes
    exact = setup.aliases.resolve(pattern, names)
    return [exact] if exact else [name for name in names if matches(pattern, name)]


def _holdings_hit(event: SeriesEvent, holdings: Sequence[Holding], setup: Setup) -> Iterator[Holding]:
    """The holders of the event's cards. Any other deck that it names holds one card, which is key if it is banned."""
    cards, holders = {fold(card): card for card in event.cards}, set()
    for held in holdings:
        if fold(held.card) in cards:
            for name in decks_named(held.archetype, setup):
                holders.add(name)
                yield replace(held, card=fold(held.card), archetype=name)
    for name in (name for pattern in event.archetypes for name in decks_named(pattern, setup)):
        if name not in holders:
            yield Holding(f"the card of a {event.kind}", name, key=event.kind == "ban")
