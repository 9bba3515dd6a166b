"""What a player hopes to hold, stated as counts or as cards of a list."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from deckflux.core.cards import Card, DeckList
from deckflux.core.errors import InputError
from deckflux.core.names import find_card_name, fold, unknown
from deckflux.core.words import counted
from deckflux.studies.odds.dealing import Dealing
from deckflux.studies.odds.exact import Draw
from deckflux.studies.odds.openings import London, Replacement

_MOST_PARTS = 6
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
class Wanted:
    label: str  # "" where only land drops are wanted
    draw: Draw


def from_counts(
    copies: Sequence[int], at_least: Sequence[int], deck_size: int, dealing: Dealing, makeup: Makeup
) -> Wanted:
    wanted_basics = copies[0] if makeup.is_basic else 0
    basics = wanted_basics if makeup.basics is None else makeup.basics
    if basics < wanted_basics:
        raise InputError(f"--basics counts all of the deck's, so it must be at least the {wanted_basics} wanted")
    cards = [_BASIC] * wanted_basics + [_OTHER] * (sum(copies) - wanted_basics)
    cards += [_BASIC] * (basics - wanted_basics) + [_LAND] * (makeup.lands or 0)
    if len(cards) > deck_size:
        raise InputError(f"{len(cards)} copies do not fit in a deck of {deck_size}")
    needs = _needs(at_least, copies)
    groups = [group for group, count in enumerate([*copies, deck_size - sum(copies)]) for _ in range(count)]
    parts = [f"{need} of {counted(count, 'copy')}" for need, count in zip(needs, copies, strict=True)]
    cards += [_OTHER] * (deck_size - len(cards))
    return Wanted(" and ".join(parts), _draw(cards, groups, needs, dealing, makeup))


def from_lands(lands: int, at_least: Sequence[int], deck_size: int, dealing: Dealing) -> Wanted:
    """So many lands by a turn, whatever the turn."""
    if lands > deck_size:
        raise InputError(f"{lands} lands do not fit in a deck of {deck_size}")
    deck = DeckList("", (_LAND,) * lands + (_OTHER,) * (deck_size - lands))
    return from_cards(["lands"], at_least, deck, dealing, Makeup())


def from_cards(
    wanted: Sequence[str], at_least: Sequence[int], deck: DeckList, dealing: Dealing, makeup: Makeup
) -> Wanted:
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
            if (found := drawn_card_name(name, deck)) in group_of:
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
    return Wanted(label, _draw(cards, groups, needs, dealing, makeup))


def means_lands(name: str, deck: DeckList) -> bool:
    return fold(name) in _EVERY_LAND and find_card_name(name, [card.name for card in deck.cards]) is None


def drawn_card_name(name: str, deck: DeckList) -> str:
    held = [card.name for card in deck.draw_pile]
    if found := find_card_name(name, held):
        return found
    outside = find_card_name(name, [card.name for card in deck.cards])
    cause = (
        f"{outside!r} starts outside the deck, and is never drawn" if outside else unknown("card", name.strip(), held)
    )
    raise InputError(cause, deck.source, f"list {deck.name!r}")


def may_be_land(card: Card) -> bool:
    """Nothing says whether it is one."""
    return not card.types and card.cost == 0


def _with_lands(deck: DeckList, lands: int | None, wanted: dict[str, int]) -> list[Card]:
    """To reach a stated number of lands, cards of unknown type that are not wanted count as lands."""
    cards = list(deck.draw_pile)
    if lands is None:
        return cards
    known = sum(card.is_land for card in cards)
    doubtful = [at for at, card in enumerate(cards) if may_be_land(card) and card.name not in wanted]
    if not known <= lands <= known + len(doubtful):
        possible = f"{known} to {known + len(doubtful)}" if doubtful else known
        raise InputError(f"this list has {possible} lands, not {lands}", deck.source, f"list {deck.name!r}")
    for at in doubtful[: lands - known]:
        cards[at] = replace(cards[at], types="Land")
    return cards


def _lands_in(land_group: int, cards: Sequence[Card], groups: Sequence[int], unwanted: int) -> list[int]:
    for card, group in zip(cards, groups, strict=True):
        if card.is_land and group < unwanted:
            raise InputError(f"{card.name!r} is a land, and would count twice; ask for it or for lands, not both")
    return [land_group if card.is_land else group for card, group in zip(cards, groups, strict=True)]


def _draw(cards: Sequence[Card], groups: list[int], needs: tuple[int, ...], dealing: Dealing, makeup: Makeup) -> Draw:
    opening, unwanted = dealing.opening, len(needs)
    if isinstance(opening, Replacement):
        marked = [opening.keeps(group < unwanted, card.cost) for card, group in zip(cards, groups, strict=True)]
    else:
        marked = [card.is_land if isinstance(opening, London) else card.is_basic for card in cards]
    if makeup.land_drops:
        groups = _lands_in(unwanted, cards, [group + (group == unwanted) for group in groups], unwanted)
        needs = (*needs, 0)
    return Draw(tuple(groups), tuple(marked), needs, dealing.hand, makeup.land_drops)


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
