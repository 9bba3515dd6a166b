"""Turn rows of a calendar into a what-if: a scenario's events, on the meta as it was known before them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from deckflux.core.arrays import Bools, Floats
from deckflux.core.card_holders import DECK_SIZE, MOST_MANA, CardRecords, Holding
from deckflux.core.cards import Card, DeckList
from deckflux.core.errors import InputError
from deckflux.core.exposure import Exposure, exposure
from deckflux.core.names import Aliases, decks_named, find_card_name, fold, unknown
from deckflux.core.notes import Note, warning
from deckflux.core.series import MetaSeries, Period, SeriesEvent
from deckflux.core.time_axis import date_of
from deckflux.core.words import listed, quoted
from deckflux.sim.choice.sources import BehaviourTable
from deckflux.sim.events import Ban, Buff, Event, Nerf, Rotation, Unban
from deckflux.sim.match.hearthstone_engine import style_of, template_list
from deckflux.sim.scenario.loading import load_setup
from deckflux.sim.scenario.setup import Setup

SIMULATED_KINDS = ("ban", "limit", "nerf", "rotation", "buff", "unban")  # the first that a patch has names its kind

# A mean such as 1.4 copies is shared out among this many stand-in lists.
_STAND_IN_LISTS = 4
_NO_RECORDS = CardRecords()


@dataclass(frozen=True, eq=False)
class CalendarWhatIf:
    """Arrays are `[deck]`, in the order of `setup.start.archetypes`."""

    setup: Setup
    events: tuple[Event, ...]  # none if the rows reach no deck
    from_lists: bool  # the decks play the series' own lists, and not stand-ins
    hit: Bools
    hurt: Floats  # the fraction of its lists that are weakened; with stand-in lists, 0 or 1
    helped: Floats  # the same, strengthened
    removed: Bools  # it is known to be built around a banned card
    notes: tuple[Note, ...]  # warnings of what could not be simulated


def calendar_what_if(
    series: MetaSeries,
    rows: Sequence[SeriesEvent],
    *,
    periods: int,
    behaviour: BehaviourTable,
    origin: Period | None = None,
    records: CardRecords = _NO_RECORDS,
) -> CalendarWhatIf:
    """The what-if that a designer would have run before these rows of the calendar, which all take effect at once.

    In a series with lists, the rows' cards are changed in those lists, and players adapt to bans and limits. In any
    other, or if `records` has the holders of every card, each deck that is hit gets stand-in lists with the cards.
    A deck that a row names without any known card holds two copies of a stand-in card, and a ban removes it; with
    lists, that is only for a row that names no card.

    Args:
        series: The series, which may go on past the rows.
        rows: Events of any kind. Those of the `SIMULATED_KINDS` become the scenario's events.
        periods: How many periods the scenario runs.
        behaviour: The scenario's `[behaviour]`.
        origin: The last period known. Without it, the scenario starts on the eve of the rows' day and runs in weeks.
        records: The user's tables of which decks hold each card, and of how each was changed.
    """
    simulated = [row for row in rows if row.kind in SIMULATED_KINDS and (row.cards or row.archetypes)]
    from_lists = series.lists is not None and any(
        not records.states_holders(card, row.label) for row in simulated for card in row.cards
    )
    keys = {"periods": periods, "behaviour": behaviour}
    setup = load_setup(_start_keys(series, rows, origin, from_lists) | keys)
    if from_lists and not setup.catalogue.from_series:  # none of its lists is recent
        from_lists, setup = False, load_setup(_start_keys(series, rows, origin, False) | keys)
    decks = setup.start.archetypes
    unbans = [row for row in simulated if row.kind == "unban"]
    simulated = [row for row in simulated if row.kind != "unban"]
    if from_lists:
        exposures = [(row, exposure(series, row, decks=decks)) for row in _joined(simulated)]
        # The lists say who holds a row's cards, so only a row without any needs a stand-in.
        unlisted = [(row, exposure(series, row, decks=decks)) for row in simulated if not row.cards]
        events, card_notes = _events_on_lists(setup, simulated, records)
    else:
        without_lists = replace(series, lists=None)
        unlisted = exposures = [(row, exposure(without_lists, row, decks=decks, records=records)) for row in simulated]
        events, card_notes = [], [note for row, found in exposures for note in _holder_notes(row, found)]

    stand_ins = list(dict.fromkeys(pair for row, found in unlisted for pair in _stand_ins(row, found, from_lists)))
    setup = _with_stand_in_lists(setup, [held for _, held in stand_ins], from_lists)
    events += _events_on_stand_ins(stand_ins)
    hurt, helped, hit = np.zeros(len(decks)), np.zeros(len(decks)), np.zeros(len(decks), bool)
    for row, found in exposures:
        side = helped if row.direction > 0 else hurt
        np.maximum(side, np.where(found.named, 1.0, found.holding) if from_lists else found.hit, out=side)
        hit |= found.hit
    for row in unbans:
        named = exposure(replace(series, lists=None), row, decks=decks, records=records).hit_decks
        for event, adopters in _unbans(setup, row, named, card_notes):
            events.append(event)
            helped[np.isin(decks, adopters)], hit = 1.0, hit | np.isin(decks, adopters)
    removed = np.isin(decks, [held.archetype for row, held in stand_ins if row.is_removal and held.key])
    # Bans come last, since a card that is gone cannot be changed.
    events.sort(key=lambda event: isinstance(event, Ban | Rotation))
    notes = (*card_notes, *unknown_deck_notes(series, [*simulated, *unbans]), *_unsimulated_notes(rows))
    return CalendarWhatIf(setup, tuple(events), from_lists, hit, hurt, helped, removed, notes)


def title_of(row: SeriesEvent) -> str:
    """Its label, or else its kind and time."""
    return row.label or f"The {row.kind} of {row.day or f'period {row.period}'}"


def _start_keys(
    series: MetaSeries, rows: Sequence[SeriesEvent], origin: Period | None, from_lists: bool
) -> dict[str, Any]:
    """The keys of a scenario that knows nothing of the rows. A scenario cuts a series with lists at its own start."""
    bare = replace(series, lists=None, players=None)
    if origin is None:
        day = series.time.day_of(rows[0])
        assert day is not None
        meta = {"data": series, "start": date_of(day - 1)} if from_lists else {"data": bare.until(day)}
        return {"meta": meta, "period_days": 7}
    if not from_lists:
        return {"meta": {"data": bare.through(origin)}}
    # The rows may fall in the origin itself, whose lists must not be taken for banned already.
    others = tuple(event for event in series.events if event.period is not None and event not in rows)
    return {"meta": {"data": replace(series, events=others), "start": origin}}


# With the series' own lists


def _joined(rows: Sequence[SeriesEvent]) -> list[SeriesEvent]:
    """One row for all that do the same, so that a list with cards of several of them counts once."""
    joined: dict[tuple[str, int], SeriesEvent] = {}
    for row in rows:
        first = joined.setdefault(key := ("ban" if row.is_removal else row.kind, row.spared_copies), row)
        cards, decks = (dict.fromkeys(each) for each in (first.cards + row.cards, first.archetypes + row.archetypes))
        joined[key] = replace(first, cards=tuple(cards), archetypes=tuple(decks))
    return list(joined.values())


def _events_on_lists(setup: Setup, rows: Sequence[SeriesEvent], records: CardRecords) -> tuple[list[Event], list[Note]]:
    """The events for the rows' cards, and a warning for each card that no list holds."""
    changes, limits, notes = dict[str, Event](), dict[int, set[str]](), list[Note]()
    catalogue, decks = setup.catalogue, setup.start.archetypes
    # A ban reaches any card that is played, but a nerf only those of the few lists that stand for a deck in matches.
    in_matches = {card.name for lists in setup.catalogue.lists.values() for deck in lists for card in deck.cards}
    for row, name in [(each, name) for each in rows for name in each.cards]:
        is_change = row.kind in ("nerf", "buff")
        if (card := find_card_name(name, in_matches if is_change else setup.catalogue.played)) is None:
            named = [deck for each in row.archetypes for deck in decks_named(each, decks, setup.aliases)]
            if row.kind == "buff" and named and not find_card_name(name, [*catalogue.played, *catalogue.former]):
                changes[name] = Buff(card=name, change="stat", adopters=tuple(dict.fromkeys(named)))
            elif row.kind != "rotation":  # which names many cards that nobody plays
                why = setup.catalogue.missing_card_error(name, in_matches).finding
                notes.append(warning("card_not_in_lists", f"{title_of(row)} is simulated without {name!r} ({why})."))
        elif is_change:
            # A series' lists give no costs, so a change that is not said to be to the text is the usual one to stats.
            is_text = (change := records.change_of(name, row.label)) is not None and change.kind == "text"
            changes[card] = (Buff if row.kind == "buff" else Nerf)(card=card, change="text" if is_text else "stat")
        else:
            limits.setdefault(row.spared_copies, set()).add(card)
    bans = [Ban(cards=tuple(sorted(cards)), limit=spared) for spared, cards in limits.items()]
    return [*changes.values(), *bans], notes


# Unbans


def _unbans(
    setup: Setup, row: SeriesEvent, named: Sequence[str], notes: list[Note]
) -> Iterator[tuple[Event, Sequence[str]]]:
    """Each event, and the decks that it helps: those `named`, or else those that once ran a card or still do."""
    catalogue, unplaced = setup.catalogue, list[str]()
    if named:  # one card stands for them all, since the row does not say which deck takes up which
        yield Unban(card=f"the card of {title_of(row)}", adopters=tuple(named)), named
        return
    for name in (find_card_name(each, catalogue.played) or each for each in row.cards):
        holders = [
            deck
            for deck in setup.start.archetypes
            if any(card.name == name for each in catalogue.lists_of(deck) for card in each.cards)
        ]
        former = catalogue.once_ran.get(find_card_name(name, catalogue.once_ran) or "", {})
        if holders:  # it was only limited
            yield Buff(card=name, change="stat"), holders
        elif (decks := [deck for deck in former if deck in setup.start.archetypes]) and name not in catalogue.played:
            yield Unban(card=name), decks
        else:
            unplaced.append(name)
    if unplaced:
        finding = f"The unban of {listed(unplaced, most=4)} is left out, as no deck in play is known to have run it."
        advice = "Name the decks that would take it up in the calendar's archetypes column."
        notes.append(warning("no_adopters", finding, option="events", advice=advice))


# With stand-in lists


def _stand_ins(row: SeriesEvent, found: Exposure, from_lists: bool) -> Iterator[tuple[SeriesEvent, Holding]]:
    """The cards to put into decks: those in a table of holders, and one for each other deck that the row names.

    The named decks share that card if the row names cards. If it names only decks, each has its own.
    """
    yield from ((row, held) for held in found.recorded)
    for deck, named, holding in zip(found.decks, found.named, found.holding, strict=True):
        if named and not holding:
            card = f"the card of a {row.kind}" if row.cards else f"the card of a {row.kind} of {deck}"
            copies = max(Holding.copies, row.spared_copies + 1)
            yield row, Holding(card, deck, copies, key=row.is_removal, kind="stat" if from_lists else "mana")


def _with_stand_in_lists(setup: Setup, holdings: Sequence[Holding], from_lists: bool) -> Setup:
    lists = {}
    for deck in dict.fromkeys(held.archetype for held in holdings):
        held = list(dict.fromkeys(each for each in holdings if each.archetype == deck))
        bases = setup.catalogue.lists_of(deck) or [template_list(style_of(deck), DECK_SIZE)]
        lists[fold(deck)] = tuple(each for base in bases for each in stand_in_lists(deck, base, held))
    catalogue = setup.catalogue._replace(lists={**setup.catalogue.lists, **lists})
    return replace(setup, catalogue=catalogue)


def stand_in_lists(archetype: str, base: DeckList, holdings: Sequence[Holding]) -> tuple[DeckList, ...]:
    """Variants of `base` with the mean copies of the held cards, each in the place of the card nearest in cost."""
    variants = []
    for rounding in (np.arange(_STAND_IN_LISTS) + 0.5) / _STAND_IN_LISTS:
        others, held = list(base.cards), []
        for holding in holdings:
            card = Card(holding.card, _playable_cost(holding), key=holding.key, role=holding.role)
            fewest = holding.key or rounding > 1 - 1 / _STAND_IN_LISTS  # a key card is in all, any other in the last
            copies = max(int(holding.copies + rounding), int(fewest))
            if copies > len(others):
                raise InputError(f"the copies of the cards that one patch hits in {archetype!r} are more than a deck")
            for _ in range(copies):
                others.pop(int(np.argmin([np.inf if each.is_land else abs(each.cost - card.cost) for each in others])))
                held.append(card)
        variants.append((*held, *others))
    return tuple(
        replace(base, archetype=archetype, cards=cards, weight=base.weight * variants.count(cards))
        for cards in dict.fromkeys(variants)
    )


def _playable_cost(holding: Holding) -> int:
    """Low enough that the card can still be played after a nerf."""
    return min(holding.cost, MOST_MANA - holding.mana)


def _events_on_stand_ins(stand_ins: Sequence[tuple[SeriesEvent, Holding]]) -> Iterator[Event]:
    cards = {(row.kind, held.card): (row, held) for row, held in stand_ins}
    banned = set[str]()
    for row, held in (cards[key] for key in sorted(cards, reverse=True)):
        event, step = (Buff, -held.mana) if row.kind == "buff" else (Nerf, held.mana)
        if row.is_removal:
            banned.add(held.card)
        elif row.kind == "limit":
            yield Ban(card=held.card, limit=row.spared_copies, replace=True)
        elif held.kind in ("stat", "text"):
            yield event(card=held.card, change=held.kind)
        else:
            yield event(card=held.card, cost=max(_playable_cost(held) + step, 0))
    if banned:  # as `ban` with `replace`: lists play on with a weaker card, unless they lose a key one
        yield Rotation(cards=tuple(sorted(banned)), fatal_loss=1.0)


def _holder_notes(row: SeriesEvent, found: Exposure) -> Iterator[Note]:
    unsized = {held.card for held in found.recorded if not held.kind and row.kind in ("nerf", "buff")}
    if cards := [card for card in row.cards if fold(card) in unsized]:
        finding = f"{title_of(row)} is taken to change {quoted(cards)} by one mana."
        advice = "In a backtest, --changes gives the kind of each change."
        yield warning("card_change_assumed", finding, option="changes", advice=advice)
    if found.unheld_cards and not row.archetypes:
        yield warning(
            "hit_decks_unknown",
            f"{title_of(row)} is simulated without {quoted(found.unheld_cards)}, which no deck is known to hold.",
            option="holders",
            advice="Name the decks in the calendar's archetypes column, or import the entries with their lists; a "
            "backtest also takes --holders.",
        )


# What else could not be simulated


def unknown_deck_notes(series: MetaSeries, rows: Sequence[SeriesEvent]) -> Iterator[Note]:
    """A warning for each name or pattern of the rows that fits no deck of the series."""
    aliases = Aliases({}, series.aliases)
    for row, name in [(each, name) for each in rows for name in each.archetypes]:
        if not decks_named(name, series.archetypes, aliases):
            cause = unknown("deck", name, series.archetypes)
            yield warning("unknown_deck", f"{title_of(row)} is simulated without one deck ({cause}).", option="events")


def _unsimulated_notes(rows: Sequence[SeriesEvent]) -> Iterator[Note]:
    for row in rows:
        if row.is_patch and row.kind not in SIMULATED_KINDS and (row.cards or row.archetypes):
            finding = f"{title_of(row)} is not simulated: the kind “{row.kind}” does not say if it hurts or helps."
            yield warning("direction_unknown", f"{finding} Call it a nerf or a buff in the calendar.", option="events")
