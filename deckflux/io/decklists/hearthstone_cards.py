"""A HearthstoneJSON card file: names, costs, sets, classes and plain card draw."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from deckflux.core.cards import Card
from deckflux.core.errors import InputError
from deckflux.core.names import fold
from deckflux.io.json_values import whole_of
from deckflux.io.sources import files_in
from deckflux.io.values import clean

_NUMBERS = {"a": 1, "one": 1, "two": 2, "three": 3, "four": 4, "five": 5}
_PLAIN_DRAW = re.compile(rf"(?:battlecry: )?(?:draw|each player draws) (\d+|{'|'.join(_NUMBERS)}) cards?")
# VANILLA is the retired Classic format, with its cards as they were in 2014. The next two hold former Core cards.
_SET_RANKS = {"VANILLA": -2, "CORE_HIDDEN": -1, "PLACEHOLDER_202204": -1, "CORE": 1}
_MOST_COMPANIONS = 9  # of a "Fabled+" card
_TWO_WORD_CLASSES = {"DEMONHUNTER": "Demon Hunter", "DEATHKNIGHT": "Death Knight"}


@dataclass(frozen=True)
class CardEntry:
    card: Card
    number: int  # in deck codes
    card_class: str  # "" for a neutral card
    collectible: bool
    legendary: bool
    companions: int = 0  # at most this many cards that cannot be collected come into a deck with it


@dataclass(frozen=True)
class HearthstoneCards:
    path: Path
    by_number: Mapping[int, CardEntry]  # the numbers in deck codes
    by_id: Mapping[str, CardEntry]  # the ids in game logs
    by_name: Mapping[str, CardEntry]  # folded names of collectible cards, each with its current printing
    by_name_and_set: Mapping[tuple[str, str], CardEntry]  # both folded

    def find(self, name: str, card_set: str = "") -> CardEntry | None:
        """The printing in this set, or else the current one."""
        return self.by_name_and_set.get((fold(name), fold(card_set))) or self.by_name.get(fold(name))


def read_hearthstone_cards(path: Path) -> HearthstoneCards:
    records = [record for file in files_in(path) if is_hearthstone(document := file.json()) for record in document]
    if not records:
        raise InputError("this is not a HearthstoneJSON card file: no card has a 'name' and a 'dbfId'", path)
    return hearthstone_cards(records, path)


def is_hearthstone(document: Any) -> bool:
    return isinstance(document, list) and any(map(_is_card, document))


def hearthstone_cards(records: list[Any], path: Path) -> HearthstoneCards:
    entries = [(record, _entry(record, path)) for record in records if _is_card(record)]
    # A hero portrait is collectible too, but has no cost, and may share its name with a card.
    playable = sorted((entry for record, entry in entries if entry.collectible and "cost" in record), key=_currency)
    return HearthstoneCards(
        path,
        by_number={entry.number: entry for _, entry in entries},
        by_id={str(record.get("id")): entry for record, entry in entries},
        by_name={fold(entry.card.name): entry for entry in playable},
        by_name_and_set={(fold(entry.card.name), fold(entry.card.card_set)): entry for entry in playable},
    )


def class_name(key: str) -> str:
    """As people write a class that the game calls DEMONHUNTER or mage."""
    return _TWO_WORD_CLASSES.get(key.upper(), key.title())


def _is_card(record: Any) -> bool:
    return isinstance(record, dict) and {"name", "dbfId"} <= record.keys()


def _currency(entry: CardEntry) -> tuple[int, int]:
    """Orders a name's printings so that the one in play today comes last."""
    return _SET_RANKS.get(entry.card.card_set.upper(), 0), entry.number


def plain_draws(text: str) -> int:
    """The cards that playing this text always draws. Triggers, choices, conditions and searches count as none.

    >>> plain_draws("<b>Battlecry:</b> Draw 2 cards."), plain_draws("If your hand is empty, draw a card.")
    (2, 0)
    """
    # A line that is bold from end to end is a keyword of its own, such as Taunt.
    text = re.sub(r"(?m)^(?:\[x])?<b>[^:<-]*</b> *$", ".", text)
    words = fold(re.sub(r"<[^>]*>|\[x]", "", text).replace("_", " "))
    total = 0
    for sentence in words.split("."):
        if found := _PLAIN_DRAW.fullmatch(sentence.strip()):
            total += _NUMBERS.get(found[1]) or int(found[1])
        elif re.search(r"choose|(?<!battlecry)(?<!overload):|\bif\b|\bwhen|\bafter\b|\bat the\b", sentence):
            break  # what follows may hang on this condition
    return total


def _companions(text: str) -> int:
    found = re.search(r"<b>[^<]*\bFabled(\+?)", text) or re.match(r"(?:\[x])?Fabled(\+?)", text)
    return 0 if not found else _MOST_COMPANIONS if found[1] else 2


def _entry(record: Mapping[str, Any], path: Path) -> CardEntry:
    name, cost, text = record["name"], whole_of(record.get("cost", 0)), record.get("text", "")
    number = whole_of(record["dbfId"])
    if isinstance(name, dict):
        raise InputError("this card file holds every language; use the one for a single language, such as enUS", path)
    if not (isinstance(name, str) and cost is not None and number is not None):
        raise InputError("'name' must be text, and 'cost' and 'dbfId' whole numbers", path, f"card {name!r}")
    card_class = str(record.get("cardClass") or record.get("playerClass") or "NEUTRAL")
    return CardEntry(
        Card(clean(name), cost, draws=plain_draws(str(text)), card_set=str(record.get("set", ""))),
        number=number,
        card_class="" if card_class == "NEUTRAL" else class_name(card_class),
        collectible=bool(record.get("collectible")),
        legendary=record.get("rarity") == "LEGENDARY",
        companions=_companions(str(text)),
    )
