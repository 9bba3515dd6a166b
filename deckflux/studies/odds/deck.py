"""The list that a question is about, and what it leaves in doubt."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from deckflux.core.cards import DeckList
from deckflux.core.errors import InputError
from deckflux.core.names import fold, unknown
from deckflux.core.notes import Note, warn
from deckflux.core.words import counted
from deckflux.io.decklists.read import read_deck_lists
from deckflux.io.files import StrPath
from deckflux.io.tables import listed
from deckflux.studies.odds.wanted import drawn_card_name, may_be_land

_POCKET_DECK, _LARGE_DECK = 20, 60


def find_list(deck: StrPath | DeckList, name: str | None, card_file: Path | None, notes: list[Note]) -> DeckList:
    """The one list in a file or folder, or the one with this name or archetype."""
    source = deck.source if isinstance(deck, DeckList) else deck
    lists = found = [deck] if isinstance(deck, DeckList) else read_deck_lists([Path(deck)], card_file, notes=notes)
    if name is not None:
        found = [one for one in lists if fold(one.name) == fold(name)]
        found = found or [one for one in lists if fold(one.archetype) == fold(name)]
        if not found:
            raise InputError(unknown("list", name, [one.name for one in lists]), source)
    if len(found) > 1:
        names = ", ".join(repr(one.name) for one in found[:6]) + (", ..." if len(found) > 6 else "")
        raise InputError(f"there are {len(found)} lists here; choose one with --list: {names}", source)
    return found[0]


def with_basics(deck: DeckList, names: Sequence[str]) -> DeckList:
    basics = {drawn_card_name(name, deck) for name in names}
    cards = (replace(card, types="Basic Pokémon") if card.name in basics else card for card in deck.cards)
    return replace(deck, cards=tuple(cards))


def check_costs(deck: DeckList) -> None:
    if bare := list(dict.fromkeys(card.name for card in deck.draw_pile if not card.has_cost)):
        cause = (
            f"--keep-cost needs every cost, and there is none for {listed(bare, 3)}; give a --card-file that has them"
        )
        raise InputError(cause, deck.source, f"list {deck.name!r}")


def check_lands(deck: DeckList, notes: list[Note]) -> None:
    """For a question that counts the list's lands."""
    doubtful = [card.name for card in deck.draw_pile if may_be_land(card)]
    advice = "give a --card-file that has them, or the number of --lands"
    known = sum(card.is_land for card in deck.draw_pile)
    if known <= len(doubtful):
        cause = (
            f"the lands cannot be counted: {known} are known, and {len(doubtful)} cards are of unknown type; {advice}"
        )
        raise InputError(cause, deck.source, f"list {deck.name!r}")
    if doubtful:
        which = f"{counted(len(doubtful), 'card')} of unknown type ({listed(list(dict.fromkeys(doubtful)), 4)})"
        warn(f"The count of lands leaves out {which}; if some are lands, {advice}.", notes)


def check_game(deck: DeckList, notes: list[Note]) -> None:
    """For a list that is dealt by the default preset."""
    if flags := _likely_preset(deck):
        warn(f"This list of {len(deck.draw_pile)} was dealt as in Hearthstone; it probably wants {flags}.", notes)


def _likely_preset(deck: DeckList) -> str | None:
    """The flags for a list that does not look like Hearthstone's."""
    size = len(deck.draw_pile)
    is_pokemon = any("pokémon" in fold(card.types) for card in deck.cards)
    has_costs = all(card.has_cost for card in deck.cards)
    if size == _POCKET_DECK and (is_pokemon or not has_costs):
        return "--preset pocket"
    if is_pokemon:
        return "--preset plain --hand 7"
    if any(card.is_land for card in deck.cards) or (size >= _LARGE_DECK and not deck.source.endswith(".ydk")):
        return "--preset magic"
    return "--preset plain" if deck.source.endswith(".ydk") else None
