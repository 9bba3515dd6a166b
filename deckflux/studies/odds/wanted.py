"""What a player hopes to hold, stated as counts or as cards of a deck list, turned into problems to solve."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from deckflux.core.cards import Card, DeckList
from deckflux.core.errors import InputError
from deckflux.core.names import card_key, find_card_name, find_deck_name, fold, unknown
from deckflux.core.notes import Note, info
from deckflux.core.words import counted, quoted
from deckflux.io.decklists.cards import CardData
from deckflux.io.decklists.read import cards_outside, read_deck_lists
from deckflux.io.files import StrPath
from deckflux.studies.odds.dealing import Dealing, DrawProblem, London, Replacement

_MOST_PARTS = 6
_TABLE_COPIES = 10
_FEWEST_LANDS = 0.3  # of the deck, in the table of land drops
_POCKET_DECK, _MAGIC_DECK = 20, 60
_LAND, _BASIC, _OTHER = Card("", 0, types="Land"), Card("", 0, types="Basic"), Card("", 0)
_EVERY_LAND = ("land", "lands")


@dataclass(frozen=True)
class Makeup:
    """What the user says of a deck's lands and Basic Pokémon."""

    lands: int | None = None
    land_drops: bool = False
    basics: int | None = None
    is_basic: bool = False  # the first wanted copies are among the `basics`


@dataclass(frozen=True)
class Outcome:
    """One combination to hold: a row of the result."""

    label: str  # "" where only land drops are wanted
    problem: DrawProblem


def outcomes_of_counts(
    copies: list[int], at_least: list[int], deck_size: int, dealing: Dealing, makeup: Makeup
) -> list[Outcome]:
    """The combination of `copies` or, without any, a table's rows: ten numbers of copies, or of lands."""
    dealing.check(deck_size)
    if makeup.land_drops and makeup.lands is None:
        if copies:
            raise InputError("--land-drops beside --copies needs the number of --lands in the deck")
        fewest = max(round(_FEWEST_LANDS * deck_size), 1)
        counts = range(fewest, min(fewest + _TABLE_COPIES, deck_size + 1))
        return [_from_counts([], at_least, deck_size, dealing, replace(makeup, lands=count)) for count in counts]
    if makeup.lands and not (copies or makeup.land_drops):
        return [_from_counts([makeup.lands], at_least, deck_size, dealing, Makeup(), _LAND)]
    most = min(_TABLE_COPIES, makeup.basics or deck_size) if makeup.is_basic else deck_size - (makeup.basics or 0)
    table = range(at_least[0], max(min(_TABLE_COPIES, most), at_least[0]) + 1)
    asked = [copies] if copies or makeup.land_drops else [[count] for count in table]
    return [_from_counts(counts, at_least, deck_size, dealing, makeup) for counts in asked]


def outcomes_of_list(
    cards: list[str], at_least: list[int], deck: DeckList, dealing: Dealing, makeup: Makeup
) -> list[Outcome]:
    """The combination of `cards` or, without any, each card of the list."""
    dealing.check(len(deck.draw_pile))
    names = [card.name for card in deck.draw_pile]
    every_card = [[name] for name in dict.fromkeys(names) if names.count(name) >= at_least[0]]
    asked = [cards] if cards or makeup.land_drops else every_card
    if not asked:
        raise _error(deck, f"no card has {at_least[0]} copies")
    return [_from_cards(parts, at_least, deck, dealing, makeup) for parts in asked]


def _from_counts(
    copies: Sequence[int],
    at_least: Sequence[int],
    deck_size: int,
    dealing: Dealing,
    makeup: Makeup,
    wanted: Card = _OTHER,
) -> Outcome:
    wanted_basics = copies[0] if makeup.is_basic else 0
    basics = wanted_basics if makeup.basics is None else makeup.basics
    if basics < wanted_basics:
        raise InputError(f"--basics counts all of the deck's, so it must be at least the {wanted_basics} wanted")
    cards = [_BASIC] * wanted_basics + [wanted] * (sum(copies) - wanted_basics)
    cards += [_BASIC] * (basics - wanted_basics) + [_LAND] * (makeup.lands or 0)
    if len(cards) > deck_size:
        raise InputError(f"{len(cards)} copies do not fit in a deck of {deck_size}")
    needs = _needs(at_least, copies)
    groups = [group for group, count in enumerate([*copies, deck_size - sum(copies)]) for _ in range(count)]
    parts = [
        f"{need} of {counted(count, 'land' if wanted.is_land else 'copy')}"
        for need, count in zip(needs, copies, strict=True)
    ]
    cards += [_OTHER] * (deck_size - len(cards))
    return Outcome(" and ".join(parts), _problem(cards, groups, needs, dealing, makeup))


def _from_cards(
    wanted: Sequence[str], at_least: Sequence[int], deck: DeckList, dealing: Dealing, makeup: Makeup
) -> Outcome:
    """Each entry of `wanted` is a card's name, several apart by `|` if any of them will do, or "lands"."""
    held = list(dict.fromkeys(card.name for card in deck.draw_pile))
    group_of: dict[str, int] = {}
    land_group = None
    for group, alternatives in enumerate(wanted):
        if land_group is None and means_lands(alternatives, deck):
            land_group = group
            continue
        is_one_name = "|" not in alternatives or fold(alternatives) in map(fold, held)
        for name in [alternatives] if is_one_name else alternatives.split("|"):
            if (found := _drawn_card_name(name, deck)) in group_of:
                raise InputError(f"{found!r} is named twice; for two copies of it, give --at-least 2")
            group_of[found] = group
    cards = _with_lands(deck, makeup.lands, group_of)
    groups = [group_of.get(card.name, len(wanted)) for card in cards]
    if land_group is not None:
        groups = _lands_in(land_group, cards, groups, len(wanted))
    needs = _needs(at_least, [groups.count(group) for group in range(len(wanted))])
    parts = [_part([name for name in group_of if group_of[name] == group], need) for group, need in enumerate(needs)]
    if land_group is not None:
        parts[land_group] = f"{needs[land_group]} of {counted(groups.count(land_group), 'land')}"
    label = " and ".join(f"({part})" if " or " in part and len(parts) > 1 else part for part in parts)
    return Outcome(label, _problem(cards, groups, needs, dealing, makeup))


def means_lands(name: str, deck: DeckList) -> bool:
    """Whether the name stands for any land, and is no card of the list."""
    return fold(name) in _EVERY_LAND and find_card_name(name, [card.name for card in deck.cards]) is None


def _drawn_card_name(name: str, deck: DeckList) -> str:
    held = [card.name for card in deck.draw_pile]
    if found := find_card_name(name, held):
        return found
    if outside := find_card_name(name, [card.name for card in deck.cards]):
        raise _error(deck, f"{outside!r} starts outside the deck, and is never drawn")
    raise _error(deck, unknown("card", name.strip(), held))


def _may_be_land(card: Card) -> bool:
    """Whether nothing is known of its type, and no cost rules out a land."""
    return not card.types and card.cost == 0


def _with_lands(deck: DeckList, lands: int | None, wanted: dict[str, int]) -> list[Card]:
    """To reach a stated number of lands, cards of unknown type that are not wanted count as lands."""
    cards = list(deck.draw_pile)
    if lands is None:
        return cards
    known = sum(card.is_land for card in cards)
    untyped = [at for at, card in enumerate(cards) if _may_be_land(card) and card.name not in wanted]
    if not known <= lands <= known + len(untyped):
        possible = f"{known} to {known + len(untyped)}" if untyped else known
        raise _error(deck, f"this list has {possible} lands, not {lands}")
    for at in untyped[: lands - known]:
        cards[at] = replace(cards[at], types="Land")
    return cards


def _lands_in(land_group: int, cards: Sequence[Card], groups: Sequence[int], unwanted: int) -> list[int]:
    """Each card's group once the lands are in `land_group`. The groups below `unwanted` must hold no land."""
    for card, group in zip(cards, groups, strict=True):
        if card.is_land and group < unwanted:
            raise InputError(f"{card.name!r} is a land, and would count twice; ask for it or for lands, not both")
    return [land_group if card.is_land else group for card, group in zip(cards, groups, strict=True)]


def _problem(
    cards: Sequence[Card], groups: list[int], needs: tuple[int, ...], dealing: Dealing, makeup: Makeup
) -> DrawProblem:
    opening, unwanted = dealing.opening, len(needs)
    if isinstance(opening, Replacement):
        marked = [opening.keeps(group < unwanted, card.cost) for card, group in zip(cards, groups, strict=True)]
    else:
        marked = [card.is_land if isinstance(opening, London) else card.is_basic_pokemon for card in cards]
    if makeup.land_drops:
        groups = _lands_in(unwanted, cards, [group + (group == unwanted) for group in groups], unwanted)
        needs = (*needs, 0)
    return DrawProblem(tuple(groups), tuple(marked), needs, dealing.hand, makeup.land_drops)


def _part(names: Sequence[str], need: int) -> str:
    return (f"{need} of " if need > 1 else "") + " or ".join(names)


def _needs(at_least: Sequence[int], copies: Sequence[int]) -> tuple[int, ...]:
    if len(copies) > _MOST_PARTS:
        raise InputError(f"a combination can have {_MOST_PARTS} parts at most, not {len(copies)}")
    if len(at_least) not in (1, len(copies)):
        raise InputError(f"give --at-least once, or once for each of the {len(copies)} parts of the combination")
    needs = tuple(at_least) * (len(copies) // len(at_least))
    for need, count in zip(needs, copies, strict=True):
        if need > count:
            raise InputError(f"no hand holds {need} copies when the deck has {count}")
    return needs


def find_list(deck: StrPath | DeckList, name: str | None, data: CardData, notes: list[Note]) -> DeckList:
    """The one list in a file or folder, or the one with this name or archetype."""
    source = deck.source if isinstance(deck, DeckList) else deck
    lists = found = [deck] if isinstance(deck, DeckList) else read_deck_lists([Path(deck)], data, notes=notes)
    if name is not None:
        found = [one for one in lists if fold(one.name) == fold(name)]
        found = found or [one for one in lists if find_deck_name(name, [one.archetype])]
        if not found:
            raise InputError(unknown("list", name, [one.name for one in lists]), source)
    if len(found) > 1:
        names = quoted((one.name for one in found), word="or")
        raise InputError(f"there are {len(found)} lists here; choose one with --list: {names}", source)
    if aside := found[0].sideboard:
        notes.append(
            info("sideboard_left_out", f"Left out {counted(len(aside), 'card')} of a sideboard or maybeboard.")
        )
    return found[0]


def by_listed_names(wanted: Sequence[str], deck: DeckList, data: CardData) -> list[str]:
    """The wanted cards under the list's names for them. One that is known but not in the deck is refused as such."""
    held, outside = [card.name for card in deck.cards], cards_outside([deck], data)
    for name in (data.name_of(name.strip()) for part in wanted for name in part.split("|")):
        if (
            find_card_name(name, held) is None
            and (where := outside.get(card_key(name)))
            and fold(name) not in _EVERY_LAND
        ):
            raise _error(deck, f"{name!r} is {where.replace('in no list', 'not in this list')}, so it is never drawn")
    return ["|".join(map(data.name_of, part.split("|"))) for part in wanted]


def with_basics(deck: DeckList, names: Sequence[str]) -> DeckList:
    basics = {_drawn_card_name(name, deck) for name in names}
    cards = (replace(card, types="Basic Pokémon") if card.name in basics else card for card in deck.cards)
    return replace(deck, cards=tuple(cards))


def check_costs(deck: DeckList) -> None:
    if costless := [card for card in deck.draw_pile if not card.has_cost]:
        cause = f"--keep-cost needs every cost, and there is none for {_names(costless)}"
        raise _error(deck, f"{cause}; give a --card-file that has them")


def check_lands_are_known(deck: DeckList) -> None:
    untyped = [card for card in deck.draw_pile if _may_be_land(card)]
    known = sum(card.is_land for card in deck.draw_pile)
    if untyped or not known:
        unknowns = f", and {_names(untyped)} may be lands too" if untyped else ""
        cause = f"the lands cannot be counted: {known} are known{unknowns}"
        raise _error(deck, f"{cause}; give the number of --lands, or a --card-file that has every card")


def rules_of(deck: DeckList) -> tuple[str, dict[str, Any]] | None:
    """The game that a list is from and its keys of `Rules`, unless that may be Hearthstone."""
    size, is_pokemon = len(deck.draw_pile), any("pokémon" in fold(card.types) for card in deck.cards)
    if size == _POCKET_DECK and (is_pokemon or not all(card.has_cost for card in deck.cards)):
        return "Pokémon TCG Pocket", {"preset": "pocket"}
    if is_pokemon or deck.game == "Pokémon":
        return "Pokémon", {"preset": "plain", "first_hand": 7, "second_hand": 7}
    if deck.game:
        return deck.game, {"preset": "plain", "first_turn_draw": False}
    return ("Magic", {"preset": "magic"}) if size >= _MAGIC_DECK or any(card.is_land for card in deck.cards) else None


def _names(cards: Sequence[Card]) -> str:
    return quoted(dict.fromkeys(card.name for card in cards), 4)


def _error(deck: DeckList, cause: str) -> InputError:
    return InputError(cause, deck.source, f"list {deck.name!r}")
