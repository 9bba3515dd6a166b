"""Who an event hits: the decks that it names, and those that held its cards.

The estimate, reviews, forecasts and backtests all ask `exposure`. The simulator takes its lists from the same
`present_play`, and counts a deck as hit at the same `HIT_HOLDING`.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple, Protocol

import numpy as np
import pandas as pd

from deckflux.core.arrays import Bools, Floats, Ints
from deckflux.core.card_holders import CardRecords, Holding
from deckflux.core.cards import DeckList
from deckflux.core.events import SeriesEvent
from deckflux.core.names import Aliases, card_key, decks_named
from deckflux.core.played_lists import PlayedLists
from deckflux.core.time_axis import TimeAxis

# A deck counts as hit once this fraction of its lists holds one of the cards.
HIT_HOLDING = 0.2
# In days. A deck's present lists are those of the last eight weeks. A list's weight halves with each fortnight.
RECENT_DAYS, HALF_LIFE = 56, 14
# The weight that is left to a list from before the latest change to the game.
_OUTDATED = 0.1
_BUNDLED_ONLY = CardRecords()


class Series(Protocol):
    """What is read of a `MetaSeries`, which itself asks here for its estimate."""

    @property
    def time(self) -> TimeAxis: ...
    @property
    def archetypes(self) -> tuple[str, ...]: ...
    @property
    def aliases(self) -> Mapping[str, str]: ...
    @property
    def events(self) -> tuple[SeriesEvent, ...]: ...
    @property
    def lists(self) -> PlayedLists | None: ...


@dataclass(frozen=True, eq=False)
class Exposure:
    """How far one event reaches into each deck. Arrays are `[deck]`, in the order of `decks`."""

    decks: tuple[str, ...]
    cards: tuple[str, ...]  # the event's
    named: Bools  # the event names it
    holding: Floats  # the fraction of its lists that hold one of the cards, in more copies than a limit allows
    copies: Floats  # [deck, card]: those copies, in its mean list; a table of holders counts them in a list of 30
    recorded: tuple[Holding, ...]  # the rows that came from a table of holders, under the names in `decks`
    unknown_names: tuple[str, ...]  # the event's names and patterns that fit none of the decks

    @property
    def hit(self) -> Bools:
        return self.named | (self.holding >= HIT_HOLDING)

    @property
    def hit_decks(self) -> tuple[str, ...]:
        return tuple(self.decks[deck] for deck in np.flatnonzero(self.hit))

    @property
    def unheld_cards(self) -> tuple[str, ...]:
        """The cards that none of the decks is known to hold."""
        return tuple(card for card, copies in zip(self.cards, self.copies.T, strict=True) if not copies.any())


def exposure(
    series: Series,
    event: SeriesEvent,
    *,
    decks: Sequence[str] | None = None,
    records: CardRecords | None = _BUNDLED_ONLY,
    lists: Sequence[DeckList] = (),
    adopted_by: float | None = None,
) -> Exposure:
    """Say which decks an event hits, from what was known on its eve.

    Each card's holders come from the first of these that knows any: the user's table of holders, the user's deck
    lists, the lists played in the series, and the bundled table.

    Args:
        series: The series whose calendar has the event, or would have it.
        event: The event. If it has no place in the series' time, it is taken to come after the data.
        decks: The decks to ask about; by default all of the series'.
        records: The user's tables of holders and changes; None to go by no table, not even the bundled one.
        lists: The user's deck lists, as they were before the event.
        adopted_by: A day. Read the series' lists from the event up to this day, in place of those before it, to see
            who took up an unbanned card.
    """
    decks = tuple(series.archetypes if decks is None else decks)
    rows, aliases = {name: row for row, name in enumerate(decks)}, Aliases({}, series.aliases)
    fitting = {name: decks_named(name, decks, aliases) for name in event.archetypes}
    named = np.zeros(len(decks), bool)
    named[[rows[name] for names in fitting.values() for name in names]] = True

    holding, copies, recorded = np.zeros(len(decks)), np.zeros((len(decks), len(event.cards))), list[Holding]()

    def take_records(cards: Iterable[str]) -> None:
        for card in cards:
            for row in records.holders_of(card, event.label) if records else ():
                affected = max(row.copies - event.spared_copies, 0.0)
                for name in decks_named(row.archetype, decks, aliases):
                    recorded.append(replace(row, archetype=name))
                    copies[rows[name], event.cards.index(card)] = affected
                    holding[rows[name]] = max(holding[rows[name]], min(affected, 1.0))

    def take_lists(deck_of: Ints, weights: Floats, held: Floats) -> None:
        """Average over lists with the copies `held[list, card]`, for the cards that have no holder yet."""
        affected = np.maximum(held - event.spared_copies, 0) * ~copies.any(axis=0)
        weights = weights / np.maximum(np.bincount(deck_of, weights, len(decks)), 1e-300)[deck_of]
        np.add.at(copies, deck_of, weights[:, None] * affected)
        np.maximum(holding, np.bincount(deck_of, weights * affected.any(axis=1), len(decks)), out=holding)

    take_records(card for card in event.cards if records and records.states_holders(card, event.label))
    if given := [(rows[name], each) for each in lists for name in decks_named(each.archetype, decks, aliases)]:
        keys = [[card_key(card.name) for card in each.cards] for _, each in given]
        held = np.array([[each.count(card_key(card)) for card in event.cards] for each in keys], float)
        take_lists(np.array([deck for deck, _ in given]), np.array([each.weight for _, each in given]), held)
    if series.lists is not None and not copies.any(axis=0).all():
        take_lists(*_played_lists(series, series.lists, event, decks, adopted_by))
    take_records([card for card, column in zip(event.cards, copies.T, strict=True) if not column.any()])
    unknown = tuple(name for name, names in fitting.items() if not names)
    return Exposure(decks, event.cards, named, holding, copies, tuple(recorded), unknown)


class PresentPlay(NamedTuple):
    """How a series' entries count on one day. Arrays are `[entry]`."""

    ages: Floats  # days before the last day known; below 0 for an entry that is not known yet
    removed: dict[str, SeriesEvent]  # by `card_key`, the cards that the calendar has taken out by then
    legal: Bools  # its list holds none of them
    weights: Floats  # its weight among its deck's lists; 0 if it is old, illegal or no part of the shares


def present_play(series: Series, before: float) -> PresentPlay:
    """Weigh the entries of a series with lists, from all that was known when the day `before` began.

    Entries without dates are as old as their period, and are known once it has ended.
    """
    assert series.lists is not None
    time, lists = series.time, series.lists
    if lists.is_dated and time.is_dated:
        today = before - 1
        days = [time.day_of(event) for event in series.events]
    else:
        today = time.starts[time.ends <= before].max(initial=time.starts[0] - 1)
        days = [time.starts[time.rows[event.period]] if event.period in time.rows else None for event in series.events]
    past = {event: day for event, day in zip(series.events, days, strict=True) if day is not None and day <= today}
    ages = np.nan_to_num(today - lists.days(time), nan=-1.0)
    removed = removed_cards(sorted(past, key=past.__getitem__))
    legal = ~lists.holding(removed)
    is_outdated = ages > today - max(past.values(), default=-np.inf)
    counts = legal & lists.entries["in_shares"].to_numpy(bool) & (ages >= 0) & (ages < RECENT_DAYS)
    weights = counts * 0.5 ** (ages.clip(0) / HALF_LIFE) * np.where(is_outdated, _OUTDATED, 1)
    return PresentPlay(ages, removed, legal, weights)


def removed_cards(events: Iterable[SeriesEvent]) -> dict[str, SeriesEvent]:
    """By `card_key`, the cards that these events, in time order, ban or rotate and do not bring back."""
    removed = {}
    for event in events:
        for card in map(card_key, event.cards):
            if event.is_removal:
                removed[card] = event
            elif event.kind in ("unban", "limit"):
                removed.pop(card, None)
    return removed


def _played_lists(
    series: Series, lists: PlayedLists, event: SeriesEvent, decks: Sequence[str], adopted_by: float | None
) -> tuple[Ints, Floats, Floats]:
    """For the entries that count: their decks, their weights, and their copies of the event's cards."""
    time, deck_of = series.time, lists.positions_among(decks)
    if (day := time.day_of(event)) is None:
        day = float(max(time.ends[-1], np.nanmax(lists.days(time), initial=-np.inf) + 1))
    if adopted_by is not None:
        weights = ((lists.days(time) >= day) & (lists.days(time) < adopted_by)).astype(float)
    else:
        play = present_play(series, day)
        # A deck that nobody has played of late may come back, so its last lists stand for it.
        is_dormant = pd.Series(play.weights).groupby(deck_of).transform("sum").to_numpy() == 0
        last_lists = (play.legal & (play.ages >= 0)) * 0.5 ** (play.ages.clip(0) / HALF_LIFE)
        weights = np.where(is_dormant, last_lists, play.weights)
    kept = np.flatnonzero((deck_of >= 0) & (weights > 0))
    return deck_of[kept], weights[kept], lists.copies_of(event.cards)[lists.numbers[kept]]
