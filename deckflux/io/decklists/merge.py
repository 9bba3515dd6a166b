"""From drafts to deck lists in which a card is the same card everywhere."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from deckflux.core.cards import Card, DeckList
from deckflux.core.errors import InputError
from deckflux.core.names import fold, unknown
from deckflux.io.decklists.card_file import CardFile
from deckflux.io.decklists.draft import Draft, Line
from deckflux.io.values import clean

_Mentions = list[tuple[Path, Line]]


def merge(drafts: Sequence[Draft], card_file: CardFile | None, needs_costs: bool = True) -> list[DeckList]:
    mentions: dict[str, _Mentions] = {}
    archetypes: dict[str, str] = {}
    for draft in drafts:
        if not any(line.copies for line in draft.lines):
            raise InputError(f"the list of {draft.archetype!r} has no cards", draft.file, draft.place)
        archetypes.setdefault(fold(draft.archetype), clean(draft.archetype))
        for line in draft.lines:
            mentions.setdefault(fold(line.name), []).append((draft.file, line))
    cards = {name: _card(seen, card_file, needs_costs) for name, seen in mentions.items()}
    lists = [_deck_list(draft, archetypes[fold(draft.archetype)], cards) for draft in drafts]
    played = {deck.archetype for deck in lists if deck.weight > 0}
    for deck in lists:
        if deck.archetype not in played:
            raise InputError(f"every list of {deck.archetype!r} has weight 0", deck.source)
    return _numbered(lists)


def _card(seen: _Mentions, card_file: CardFile | None, needs_costs: bool) -> Card:
    """What the lists state wins over the card file, which may be from another patch."""
    file, first = seen[0]
    # A reprint is in several sets, so lists may differ here.
    card_set = next((line.card_set for _, line in seen if line.card_set), "")
    entry = card_file.find(first.name, card_set) if card_file else None
    plain = [(file, line) for file, line in seen if not line.is_assembled]
    agreed = {"cost": _agreed(plain or seen[:1], "cost"), **{key: _agreed(seen, key) for key in ("power", "draws")}}
    stated = {key: value for key, value in agreed.items() if value is not None}
    if entry is None and "cost" not in stated and needs_costs:
        cause = f"{first.name!r} has no cost; state it, or give a HearthstoneJSON card file"
        if card_file:
            cause = unknown("card", first.name, [known.card.name for known in card_file.by_name.values()])
        raise InputError(cause, file, first.place)
    card = entry.card if entry else Card(clean(first.name), stated.get("cost", 0))
    return replace(card, card_set=card_set or card.card_set, **stated)


def _agreed(seen: _Mentions, key: str) -> Any:
    stated = [(file, line, getattr(line, key)) for file, line in seen if getattr(line, key) is not None]
    for file, line, value in stated[1:]:
        first_file, first, expected = stated[0]
        if value != expected:
            cause = f"{line.name!r} has {key} {value:g} here but {expected:g} in {first_file}, {first.place}"
            raise InputError(f"{cause}; make them agree, or use lists from one patch", file, line.place)
    return stated[0][2] if stated else None


def _deck_list(draft: Draft, archetype: str, cards: dict[str, Card]) -> DeckList:
    keys = {fold(line.name) for line in draft.lines if line.key}
    held: list[Card] = []
    for line in draft.lines:
        card = replace(cards[fold(line.name)], key=fold(line.name) in keys)
        held += [replace(card, cost=line.cost or 0) if line.is_assembled else card] * line.copies
    return DeckList(
        archetype,
        tuple(held),
        name=clean(draft.name),
        deck_class=clean(draft.deck_class),
        weight=DeckList.weight if draft.weight is None else draft.weight,
        style=draft.style,
        key_bonus=DeckList.key_bonus if draft.key_bonus is None else draft.key_bonus,
        source=str(draft.file),
    )


def _numbered(lists: list[DeckList]) -> list[DeckList]:
    """Give every list of an archetype a name of its own."""
    taken: set[tuple[str, str]] = set()
    named = []
    for deck in lists:
        name, number = deck.name or deck.archetype, 1
        while (deck.archetype, name) in taken:
            number += 1
            name = f"{deck.name or deck.archetype} ({number})"
        taken.add((deck.archetype, name))
        named.append(replace(deck, name=name))
    return named
