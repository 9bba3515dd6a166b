"""Hearthstone deck codes, with the cards that a collectible-only card file lacks."""

from dataclasses import dataclass
from pathlib import Path

from deckflux.core.errors import InputError
from deckflux.io.decklists.draft import MOST_COPIES, Line, check_whole
from deckflux.io.decklists.hearthstone_cards import HearthstoneCards

_FULL_FILE = "HearthstoneJSON's full cards.json"
_FARTHEST_COMPANION = 500  # in card numbers: those of 2025 lie within 20 of their Fabled card
_ASSUMED_ASSEMBLY_COST = 6  # two of Zilliax's modules cost 6.25 on average


@dataclass(frozen=True)
class DecodedDeck:
    lines: list[Line]  # without sideboards
    deck_class: str
    assumptions: list[str]  # warnings about cards that the card file lacks


def decode_deck(code: str, cards: HearthstoneCards | None, file: Path, place: str) -> DecodedDeck:
    from hearthstone.deckstrings import parse_deckstring

    try:
        counts, heroes, _, sideboards = parse_deckstring(code + "=" * (-len(code) % 4))
    except (ValueError, EOFError, TypeError):
        raise InputError("this deck code is cut short or damaged; copy it again", file, place) from None
    if cards is None:
        raise InputError("a deck code holds only card numbers; give a HearthstoneJSON card file too", file, place)
    numbers = [number for number, _ in counts]
    owners = _owners_of_missing(numbers, cards, file, place)
    lines, assumptions = [], []
    for number, copies in counts:
        copies = check_whole(copies, "copies", MOST_COPIES, file, place)
        card = cards.by_number[owners.get(number, number)].card
        name, cost = card.name, card.cost
        parts = [(part, count) for part, count, owner in sideboards if owner == number]
        is_assembled = bool(parts) and cost == 0  # a card that only carries its sideboard has a cost of its own
        if number in owners:
            name = f"{card.name}'s companion {number}"
            assumptions.append(
                f"{cards.path.name} lacks the companions of Fabled cards, so each is a stand-in that costs what its"
                f" Fabled card does; {_FULL_FILE} has them."
            )
        elif is_assembled and all(part in cards.by_number for part, _ in parts):
            cost = sum(cards.by_number[part].card.cost * count for part, count in parts)
        elif is_assembled:
            cost = _ASSUMED_ASSEMBLY_COST
            assumptions.append(
                f"{cards.path.name} lacks the modules that set the cost of {name}, so it is assumed to cost {cost};"
                f" {_FULL_FILE} has them."
            )
        lines.append(Line(name, copies, place, cost, card_set=card.card_set or None, is_assembled=is_assembled))
    entries = [cards.by_number.get(number) for number in [*heroes, *numbers]]
    deck_class = next((entry.card_class for entry in entries if entry and entry.card_class), "")
    return DecodedDeck(sorted(lines, key=lambda line: (line.cost, line.name)), deck_class, assumptions)


def _owners_of_missing(numbers: list[int], cards: HearthstoneCards, file: Path, place: str) -> dict[int, int]:
    """The Fabled card that brings each card which the file lacks. Any other missing card is an error."""
    room = {number: cards.by_number[number].companions for number in numbers if number in cards.by_number}
    owners = {}
    for missing in (number for number in numbers if number not in cards.by_number):
        near = [owner for owner, free in room.items() if free and abs(owner - missing) <= _FARTHEST_COMPANION]
        if not near:
            is_partial = all(entry.collectible for entry in cards.by_number.values())
            is_old = missing > max(cards.by_number)
            advice = f"use {_FULL_FILE}, or a newer one" if is_partial and not is_old else "use a newer card file"
            raise InputError(f"card number {missing} is not in {cards.path}; {advice}", file, place)
        owners[missing] = min((abs(owner - missing), owner) for owner in near)[1]
        room[owners[missing]] -= 1
    return owners
