"""What a player hopes to hold, stated as counts or as cards of a deck list, turned into problems to solve."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from deckflux.core.cards import Card, DeckList
from deckflux.core.errors import InputError
from deckflux.core.names import card_key, find_card_name, find_deck_name, fold, unknown
from deckflux.core.notes import Note
from deckflux.core.words import counted, quoted
from deckflux.io.decklists.cards import CardData
from deckflux.io.decklists.read import cards_outside, read_deck_lists
from deckflux.io.files import StrPath
from deckflux.io.readers.common.account import left_out
from deckflux.studies.odds.dealing import Counts, Dealing, DrawProblem, London, Replacement

_MOST_PARTS = 6
_TABLE_COPIES = 10
_FEWEST_LANDS = 0.3  # of the deck, in the table of land drops
_POCKET_DECK, _MAGIC_DECK = 20, 60
_LAND, _BASIC, _OTHER = Card("", 0, types="Land"), Card("", 0, types="Basic"), Card("", 0)
_EVERY_LAND = ("land", "lands")


@dataclass(frozen=True)
class Question:
    """How cards are dealt, how many are needed, and what the user says of the deck's lands and Basic Pokémon."""

    dealing: Dealing
    at_least: list[int]
    lands: int | None = None
    land_drops: bool = False
    basics: int | None = None
    is_basic: bool = False  # the first wanted copies are among the `basics`

    def of_counts(self, copies: list[int], deck_size: int) -> list[DrawProblem]:
        """The combination of `copies` or, without any, a table's rows: ten numbers of copies, or of lands."""
        self.dealing.check(deck_size)
        if self.land_drops and self.lands is None:
            if copies:
                raise InputError("--land-drops beside --copies needs the number of --lands in the deck")
            fewest = max(round(_FEWEST_LANDS * deck_size), 1)
            counts = range(fewest, min(fewest + _TABLE_COPIES, deck_size + 1))
            return [replace(self, lands=count)._from_counts([], deck_size) for count in counts]
        if copies or self.land_drops:
            return [self._from_counts(copies, deck_size)]
        if self.lands:
            return [replace(self, lands=None)._from_counts([self.lands], deck_size, _LAND)]
        most = min(_TABLE_COPIES, (self.basics or deck_size) if self.is_basic else deck_size - (self.basics or 0))
        least = self.at_least[0]
        return [self._from_counts([count], deck_size) for count in range(least, max(most, least) + 1)]

    def of_list(self, cards: list[str], deck: DeckList) -> list[DrawProblem]:
        """The combination of `cards` or, without any, each card of the list."""
        self.dealing.check(len(deck.draw_pile))
        if cards or self.land_drops:
            return [self._from_cards(cards, deck)]
        copies = Counter(card.name for card in deck.draw_pile)
        if max(copies.values()) < self.at_least[0]:
            raise _error(deck, f"no card has {self.at_least[0]} copies")
        return [self._from_cards([name], deck) for name in copies if copies[name] >= self.at_least[0]]

    def _from_counts(self, copies: Sequence[int], deck_size: int, wanted: Card = _OTHER) -> DrawProblem:
        wanted_basics = copies[0] if self.is_basic else 0
        basics = wanted_basics if self.basics is None else self.basics
        if basics < wanted_basics:
            raise InputError(f"--basics counts all of the deck's, so it must be at least the {wanted_basics} wanted")
        cards = [_BASIC] * wanted_basics + [wanted] * (sum(copies) - wanted_basics)
        cards += [_BASIC] * (basics - wanted_basics) + [_LAND] * (self.lands or 0)
        if len(cards) > deck_size:
            raise InputError(f"{len(cards)} copies do not fit in a deck of {deck_size}")
        cards += [_OTHER] * (deck_size - len(cards))
        groups = [group for group, count in enumerate([*copies, deck_size - sum(copies)]) for _ in range(count)]
        needs, noun = self._needs(copies), "land" if wanted.is_land else "copy"
        label = " and ".join(f"{need} of {counted(count, noun)}" for need, count in zip(needs, copies, strict=True))
        return self._problem(cards, groups, needs, label)

    def _from_cards(self, wanted: Sequence[str], deck: DeckList) -> DrawProblem:
        """Each entry of `wanted` is a card's name, several apart by `|` if any of them will do, or "lands"."""
        held = {fold(card.name) for card in deck.draw_pile}
        land_group = next((group for group, part in enumerate(wanted) if means_lands(part, deck)), None)
        group_of: dict[str, int] = {}
        for group, part in enumerate(wanted):
            for name in () if group == land_group else [part] if fold(part) in held else part.split("|"):
                if (found := _drawn_card_name(name, deck)) in group_of:
                    raise InputError(f"{found!r} is named twice; for two copies of it, give --at-least 2")
                group_of[found] = group
        cards = _with_lands(deck, self.lands, group_of)
        groups = [group_of.get(card.name, len(wanted)) for card in cards]
        if land_group is not None:
            groups = _lands_in(land_group, cards, groups, len(wanted))
        needs, parts = self._needs([*map(groups.count, range(len(wanted)))]), []
        for group, need in enumerate(needs):
            names = " or ".join(name for name in group_of if group_of[name] == group)
            part = f"{need} of {names or counted(groups.count(group), 'land')}" if need > 1 or not names else names
            parts.append(f"({part})" if " or " in part and len(needs) > 1 else part)
        return self._problem(cards, groups, needs, " and ".join(parts))

    def _needs(self, copies: Sequence[int]) -> Counts:
        if len(copies) > _MOST_PARTS:
            raise InputError(f"a combination can have {_MOST_PARTS} parts at most, not {len(copies)}")
        if len(self.at_least) not in (1, len(copies)):
            raise InputError(f"give --at-least once, or once for each of the {len(copies)} parts of the combination")
        needs = tuple(self.at_least) * (len(copies) // len(self.at_least))
        for need, count in zip(needs, copies, strict=True):
            if need > count:
                raise InputError(f"no hand holds {need} copies when the deck has {count}")
        return needs

    def _problem(self, cards: Sequence[Card], groups: list[int], needs: Counts, label: str) -> DrawProblem:
        opening, unwanted = self.dealing.opening, len(needs)
        if isinstance(opening, Replacement):
            marked = [opening.keeps(group < unwanted, card.cost) for card, group in zip(cards, groups, strict=True)]
        else:
            marked = [card.is_land if isinstance(opening, London) else card.is_basic_pokemon for card in cards]
        if self.land_drops:
            groups = _lands_in(unwanted, cards, [group + (group == unwanted) for group in groups], unwanted)
            needs = (*needs, 0)
        return DrawProblem(tuple(groups), tuple(marked), needs, self.dealing.hand, self.land_drops, label)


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
    notes += left_out("sideboard_left_out", len(found[0].sideboard), "card", "of a sideboard or maybeboard")
    return found[0]


def by_listed_names(wanted: Sequence[str], deck: DeckList, data: CardData) -> list[str]:
    """The wanted cards under the list's names for them. One that is known but not in the deck is refused as such."""
    held, outside = [card.name for card in deck.cards], cards_outside([deck], data)
    for name in (data.name_of(name.strip()) for part in wanted for name in part.split("|")):
        where = outside.get(card_key(name))
        if where and find_card_name(name, held) is None and fold(name) not in _EVERY_LAND:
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
