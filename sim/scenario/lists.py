"""A scenario's deck lists: read from its files, picked from its series or borrowed, and paired with its archetypes."""

from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from deckflux.core.cards import COMMANDER_DECK, Card, DeckList, is_basic_land, is_basic_resource
from deckflux.core.errors import InputError
from deckflux.core.estimate import Estimate
from deckflux.core.events import SeriesEvent
from deckflux.core.exposure import HIT_HOLDING, RECENT_DAYS
from deckflux.core.list_use import ListUse
from deckflux.core.names import Aliases, card_key, find_card_name, fold, nearest
from deckflux.core.notes import Note, info, warning
from deckflux.core.period_labels import Period
from deckflux.core.series import MetaSeries, is_unclassified
from deckflux.core.words import counted, listed
from deckflux.io.cleaning.lists import with_card_aliases
from deckflux.io.decklists.cards import CardData, card_named, read_card_data
from deckflux.io.decklists.powers import apply_card_powers
from deckflux.io.decklists.read import cards_outside, read_deck_lists
from deckflux.sim.events import Ban, Buff, Rotation, Unban
from deckflux.sim.match.engine import Engine
from deckflux.sim.match.games import as_played, engine_for
from deckflux.sim.rules import PRESETS, Rules
from deckflux.sim.scenario.schema import Scenario
from deckflux.sim.scenario.start import YEAR, KnownPlay
from deckflux.sim.world.decks import Catalogue
from deckflux.sim.world.roles import RoleEvidence

# A deck with this share of play gets several of a series' lists, and a smaller one its most typical.
_LARGE_DECK, _LISTS_OF_LARGE_DECK = 0.01, 4
# With no card data for this part of the copies played, a note becomes a warning.
_MUCH_WITHOUT_DATA = 0.05

# A simulated archetype, and one of its lists, which may spell it otherwise.
_Paired = tuple[str, DeckList]

# A word in common in two decks' names counts as much as matchups that are this much closer, in root mean square.
_WORD_WORTH = 0.02


def load_cards(scenario: Scenario, series: MetaSeries) -> tuple[CardData, MetaSeries, list[Note]]:
    """The scenario's card data, and the series with one name for each of its cards."""
    file, aliases = scenario.meta.card_file, scenario.meta.card_aliases
    notes: list[Note] = []
    data = read_card_data(
        scenario.existing(file, "meta.card_file") if file else None,
        notes,
        scenario.existing(aliases, "meta.card_aliases") if isinstance(aliases, str) else aliases,
    )
    lists, events = with_card_aliases(series.lists, series.events, data, notes)
    is_same = lists is series.lists and events == tuple(series.events)
    return data, series if is_same else replace(series, lists=lists, events=events), notes


def load_lists(
    scenario: Scenario,
    series: MetaSeries,
    start: Period,
    play: KnownPlay | None,
    shares: Mapping[str, float],
    aliases: Aliases,
    data: CardData,
    estimate: Estimate,
) -> tuple[Scenario, Catalogue, list[Note]]:
    """The lists of the decks in `shares`: those in the scenario's files and, for the other decks, those of `play`.

    The scenario comes back with the `[rules]` that a series' lists call for, unless it names a preset.
    """
    notes: list[Note] = []
    simulated = [*shares, *(deck.name for deck in scenario.stated_new_decks())]
    read = _read_lists(scenario, data, series.lists.cards if series.lists else (), notes)
    given = [(name, deck) for deck in read if (name := aliases.resolve(deck.archetype, simulated))]
    unused = tuple(deck for deck in read if not aliases.resolve(deck.archetype, simulated))
    without_files = [name for name in shares if name not in dict(given)]
    if strays := {deck.archetype for deck in unused if aliases.resolve(deck.archetype, series.archetypes) is None}:
        notes.append(_unmatched_note(scenario, strays, without_files, given))

    cards = {card.name: card for _, deck in given for card in deck.cards}
    use, typical = None, []
    if play is not None and without_files:
        use = play.use_of(without_files)
        cards = {name: card_named(data, name) for name in use.in_play} | cards
        stated = scenario.rules.model_fields_set
        if "preset" not in stated and (keys := _rules_for(use, cards, scenario.rules)):
            finding = f"The lists look like those of the preset “{keys['preset']}”, so its rules are used."
            notes.append(info("rules_from_lists", finding, option="rules.preset", advice="[rules] preset sets others."))
            scenario = scenario.with_settings({f"rules.{key}": keys[key] for key in keys if key not in stated})
        typical = _typical_lists(use, cards, shares, scenario)
    for _, deck in given:
        engine_for(scenario.rules).check_list(deck)
    by_deck = _by_deck([*given, *typical], scenario)
    borrowed = borrowed_lists(with_listed_classes(estimate, by_deck), by_deck)
    by_deck |= {name: lists for name, (_, lists) in borrowed.items()}
    in_series = set() if use is None else {use.decks[deck] for deck in use.deck_of[use.now > 0].tolist()}
    others = {name: by_deck.get(name, ()) for name in simulated if by_deck and name not in in_series}
    year = series.share_table().iloc[: series.time.rows[start] + 1].tail(round(YEAR / (series.period_days or 7)))
    past = {str(name): share for name, share in year.mean().items() if not use or name not in use.decks}
    use = ListUse.of(others, past) if use is None else use.joined(ListUse.of(others, past)) if others else use
    is_found = series.lists is not None and series.lists.found
    lenders = {name: lender for name, (lender, _) in borrowed.items()}
    evidence = RoleEvidence(use, dict(shares), by_deck, cards, lenders, names_tell=not is_found)
    notes += _assumption_notes(scenario, evidence, [deck for _, deck in typical])
    banned = [card for event in play.removed.values() if event.kind == "ban" for card in event.cards] if play else []
    adopted = [card_named(data, name) for name in cards_to_adopt(scenario) if not find_card_name(name, cards)]
    catalogue = Catalogue(
        lists={fold(name): lists for name, lists in by_deck.items()},
        unused=unused,
        aliases={key: data.name_of(name) for key, name in data.aliases.items() if name},
        outside=cards_outside(read, data),
        evidence=evidence,
        from_series=bool(typical),
        played={name: card.card_set for name, card in cards.items()},
        former=_former_cards(series, play.removed, cards) if play and typical else {},
        unplayed={card.name: card for card in adopted if card.has_cost or card.types},
        once_ran=former_holders(series, [*cards_to_adopt(scenario), *banned]),  # a study may unban the calendar's
    )
    return scenario, catalogue, notes


def with_listed_classes(start: Estimate, lists: Mapping[str, Sequence[DeckList]]) -> Estimate:
    """Where the series has no class for a deck, take the one on its list."""
    spelled, classes = {fold(name): name for name in start.classes}, []
    for name, known in zip(start.archetypes, start.classes, strict=True):
        on_list = next((deck.deck_class for deck in lists.get(name, ())), "")
        classes.append(known or spelled.setdefault(fold(on_list), on_list))
    return replace(start, classes=tuple(classes))


def _by_deck(paired: Sequence[_Paired], scenario: Scenario) -> dict[str, tuple[DeckList, ...]]:
    """Each archetype's lists as they are played, with any `[meta] powers`."""
    lists, powers = [deck for _, deck in paired], scenario.meta.powers
    if powers:
        lists = apply_card_powers(lists, scenario.existing(powers, "meta.powers"))
    by_deck: dict[str, tuple[DeckList, ...]] = {}
    for (name, _), deck in zip(paired, lists, strict=True):
        by_deck[name] = (*by_deck.get(name, ()), deck)
    return as_played(by_deck, scenario.rules)


# Lists from files


def _read_lists(scenario: Scenario, data: CardData, names: Sequence[str], notes: list[Note]) -> list[DeckList]:
    """Events find a card by one name, so the files' cards take the `names` that the series has for them."""
    paths = [scenario.existing(path, "meta.decks") for path in scenario.meta.decks]
    lists = read_deck_lists(paths, data, notes=notes) if paths else []
    for name, file in {deck.name: deck.list_file for deck in scenario.stated_new_decks()}.items():
        if file:
            found = read_deck_lists([scenario.existing(file, f"the list of {name!r}")], data, notes=notes)
            named = [deck for deck in found if fold(deck.archetype) == fold(name)]
            lists += [replace(deck, archetype=name) for deck in named or found]
    known, by_key = set(names), {card_key(name): name for name in names}
    unlike = {card for deck in lists for card in deck.cards if names and card.name not in known}
    respelled = {card: replace(card, name=by_key.get(card_key(card.name), card.name)) for card in unlike}
    return [replace(deck, cards=tuple(respelled.get(card, card) for card in deck.cards)) for deck in lists]


# Lists from the series


def _rules_for(use: ListUse, cards: Mapping[str, Card], rules: Rules) -> dict[str, Any]:
    """The keys of `[rules]` that the lists call for, by their lands and their usual size; none if `rules` will do."""
    sizes, weights = use.copies.sum(axis=1), use.now / use.now.sum()
    size = int(np.bincount(sizes.astype(int), weights).argmax())
    if weights @ (use.copies @ np.array([is_basic_land(card) for card in use.cards], float) > 0) > 0.5:
        return {"preset": "magic", **({"deck_size": size} if size < PRESETS["magic"]["deck_size"] else {})}
    if size == rules.deck_size and all(card.has_cost for card in cards.values()):
        return {}
    return {"preset": "pocket"} if size == PRESETS["pocket"]["deck_size"] else {"preset": "plain", "deck_size": size}


def _typical_lists(
    use: ListUse, cards: Mapping[str, Card], shares: Mapping[str, float], scenario: Scenario
) -> list[_Paired]:
    """A few lists for each deck. One that has no playable list gets a template, unless that is so of every deck."""
    engine, found, refusals = engine_for(scenario.rules), [], []
    for name in use.decks:
        count = _LISTS_OF_LARGE_DECK if shares[name] >= _LARGE_DECK else 1
        try:
            found += [(name, each) for each in _pick_lists(use, cards, name, count, engine)]
        except InputError as error:
            refusals.append(error.at(place=name))
    if refusals and not found:
        raise scenario.error_at("meta.data", refusals[0])
    return found


def _pick_lists(use: ListUse, cards: Mapping[str, Card], deck: str, count: int, engine: Engine) -> list[DeckList]:
    """Real lists of `deck` whose mean is near that of all its lists now; or the engine's error, if it can play none.

    This is herding: each of the `count` picks is the list that brings the picks' mean nearest. One that `engine`
    refuses, such as a list with a card too few, is passed over.
    """
    rows = np.flatnonzero((use.deck_of == use.decks.index(deck)) & (use.now > 0))
    held = use.copies[rows].tocsr()
    columns = np.unique(held.indices)
    counts = held[:, columns].toarray().astype(int)
    gaps = counts - use.now[rows] @ counts
    picks: Counter[DeckList] = Counter()
    gap, refused = np.zeros(len(columns)), np.zeros(len(rows))
    while len(rows) and picks.total() < count:
        best = int((((gap + gaps) ** 2).sum(axis=1).round(6) + refused).argmin())
        candidate = DeckList(deck, tuple(cards[use.cards[card]] for card in np.repeat(columns, counts[best])))
        try:
            engine.check_list(candidate)
        except InputError:
            refused[best] = np.inf
            if refused.all():
                raise
            continue
        picks[candidate] += 1
        gap += gaps[best]
    return [replace(each, name=f"list {at}", weight=times) for at, (each, times) in enumerate(picks.items(), start=1)]


def _former_cards(
    series: MetaSeries, removed: Mapping[str, SeriesEvent], played: Collection[str]
) -> dict[str, SeriesEvent | None]:
    """The cards that the series once had and that are not in play, each with the event that removed it, if one did."""
    former = {card: removed.get(card_key(card)) for card in series.lists.cards} if series.lists else {}
    return {card: event for card, event in former.items() if event or card not in played}


# Cards that events would bring into play


def cards_to_adopt(scenario: Scenario) -> list[str]:
    """The cards that the scenario buffs or unbans."""
    events = [event for _, event in scenario.placed_events()]
    buffed = [event.card for event in events if isinstance(event, Buff) and event.card]
    return [*buffed, *(card for event in events if isinstance(event, Unban) for card in event.unbanned_cards)]


def former_holders(series: MetaSeries, names: Sequence[str]) -> dict[str, dict[str, float]]:
    """By card, the decks that ran it in its last eight weeks of play, with the share that each then had."""
    lists, found = series.lists, {}
    if lists is None or not names:
        return {}
    days, counted_in = lists.days(series.time), lists.entries["in_shares"].to_numpy(bool)
    for card in dict.fromkeys(filter(None, (find_card_name(name, lists.cards) for name in dict.fromkeys(names)))):
        if (holds := lists.holding([card_key(card)]) & counted_in & ~np.isnan(days)).any():
            # A few stray lists can hold a card long after the others have dropped it.
            last = np.quantile(days[holds], 0.98)
            then = counted_in & (days <= last) & (days > last - RECENT_DAYS)
            by_deck = pd.Series(holds[then]).groupby(lists.entries["archetype"].to_numpy(object)[then])
            shares = (by_deck.size() / then.sum())[by_deck.mean() >= HIT_HOLDING]
            found[card] = {str(deck): float(share) for deck, share in shares.items() if not is_unclassified(str(deck))}
    return found


# Notes


def _unmatched_note(
    scenario: Scenario, strays: Collection[str], without_lists: Sequence[str], given: Sequence[_Paired]
) -> Note:
    """A warning of lists whose archetypes the series does not know. If no list matches, that is an error."""
    near = without_lists or [name for name, _ in given]
    named = (f"{name!r} (nearest: {listed(map(repr, nearest(name, near, 2))) or 'none'})" for name in sorted(strays))
    cause, code = f"deck lists match no archetype: {'; '.join(named)}", "unmatched_lists"
    if not given:
        advice = "pair them up in [meta] aliases"
        raise InputError(f"these {cause}", scenario.file, "meta.decks", code=code, option="meta.aliases", advice=advice)
    finding = f"These {cause}. No card change reaches those decks."
    return warning(code, finding, option="meta.aliases", advice="Pair them up in [meta] aliases.")


def _assumption_notes(scenario: Scenario, evidence: RoleEvidence, series_lists: Sequence[DeckList]) -> Iterator[Note]:
    """What is assumed in place of missing lists, costs, sets and commanders."""
    use, cards, shares, lenders = evidence.use, evidence.cards, evidence.shares, evidence.borrowed
    events = [event for _, event in scenario.placed_events()]
    weights = use.now * np.array([shares.get(deck, 0.0) for deck in use.decks])[use.deck_of]
    played = +Counter({card: copies for card, copies in zip(use.cards, weights @ use.copies, strict=True) if card})

    def part_of_play(some: Counter[str]) -> str:
        largest, part = listed(name for name, _ in some.most_common(3)), some.total() / played.total()
        return f"{part:.0%} of the copies played ({counted(len(some), 'card')}, most of all {largest})"

    if lenders:
        pairs = listed((f"{name} that of {lender}" for name, lender in lenders.items()), most=3)
        finding = (
            f"{counted(len(lenders), 'deck')} with {sum(shares[name] for name in lenders):.0%} of play "
            f"{'has no list, and borrows' if len(lenders) == 1 else 'have no list, and borrow'} a neighbour's: {pairs}."
        )
        yield info("lists_borrowed", finding, option="meta.decks", advice="Give their own lists in [meta] decks.")
    costless = Counter({name: copies for name, copies in played.items() if not cards[name].has_cost})
    if costless and engine_for(scenario.rules).dearest_cost:
        finding = (
            f"There is no card data for {part_of_play(costless)}, so their costs and types are assumed. That "
            "bears on win rates after a change to cards."
        )
        note = warning if costless.total() / played.total() >= _MUCH_WITHOUT_DATA else info
        advice = "" if scenario.meta.card_file else "[meta] card_file gives card data."
        yield note("cards_without_data", finding, option="meta.card_file", advice=advice)
    setless = Counter({name: n for name, n in played.items() if not (cards[name].card_set or is_basic_resource(name))})
    if setless and any(isinstance(event, Rotation) and event.sets for event in events):
        finding = f"No set is known for {part_of_play(setless)}, so they do not rotate."
        advice = "Name those that should under the rotation's `cards`."
        yield warning("cards_without_set", finding, option="events.cards", advice=advice)
    is_commander = 2 * sum(len(deck.cards) == COMMANDER_DECK for deck in series_lists) > len(series_lists)
    if is_commander and any(isinstance(event, Ban) and event.banned_cards for event in events):
        finding = "A series' lists do not mark commanders, so a banned one counts as one card in a hundred."
        advice = "To end a commander's decks, ban them by `archetypes`."
        yield warning("commander_banned", finding, option="events.archetypes", advice=advice)


def borrowed_lists(
    start: Estimate, lists: Mapping[str, Sequence[DeckList]]
) -> dict[str, tuple[str, tuple[DeckList, ...]]]:
    """For each deck of `start` that has none of `lists`: the lender, and the lists that it borrows.

    The lender is the deck of its class, or else of any, whose matchups and name are most like its own. A neighbour
    that may be far off lends only the cards that other classes play too, and one that has no such card lends nothing.
    """
    names, classes = start.archetypes, [fold(name) for name in start.classes]
    lenders = [deck for deck, name in enumerate(names) if lists.get(name)]
    players: dict[str, set[str]] = {}
    for deck in lenders:
        for card in {card.name for each in lists[names[deck]] for card in each.cards}:
            players.setdefault(card, set()).add(classes[deck] or names[deck])
    covers_most, words = start.shares[lenders].sum() > 0.5, [set(fold(name).split()) for name in names]
    borrowed = {}
    for deck, name in enumerate(names):
        if deck in lenders or not lenders:
            continue
        kin = [other for other in lenders if classes[deck] and classes[other] == classes[deck]]
        gaps = np.sqrt((start.win_rates[deck] - start.win_rates) ** 2 @ start.shares)
        lender = min(kin or lenders, key=lambda other: gaps[other] - _WORD_WORTH * len(words[deck] & words[other]))
        is_near = bool(kin) or (covers_most and not classes[deck])
        cards = {card for card, groups in players.items() if is_near or len(groups) > 1}
        lent = tuple(_lent(each, name, cards) for each in lists[names[lender]])
        if any(card.name for each in lent for card in each.cards):
            borrowed[name] = names[lender], lent
    return borrowed


def _lent(deck: DeckList, borrower: str, cards: set[str]) -> DeckList:
    """Nothing that is stated of the lender's cards holds for the borrower."""
    lent = {
        card: replace(card, name=card.name if card.name in cards else "", key=False, role=None)
        for card in set(deck.cards)
    }
    held = tuple(lent[card] for card in deck.cards)
    return DeckList(borrower, held, deck.name, weight=deck.weight, undrawn=deck.undrawn)
