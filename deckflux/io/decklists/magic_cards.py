"""Magic's cards from the JSON of Scryfall and MTGJSON."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from deckflux.core.cards import Card
from deckflux.core.errors import InputError
from deckflux.io.decklists.mana import parse_mana
from deckflux.io.values import clean

# These share names with cards, but go in no deck.
_NOT_CARDS = ("token", "double_faced_token", "art_series", "emblem", "planar", "scheme", "vanguard")
_JOKE_SETS = ("funny", "memorabilia", "token", "minigame")
_ROTATING_SETS = ("core", "expansion")
_SCRYFALL_KEYS = ("object", "name", "layout", "type_line", "mana_cost", "card_faces", "set", "set_type", "released_at")
_MTGJSON_KEYS = ("name", "layout", "type", "manaCost", "side", "isFunny", "setCode", "firstPrinting")


@dataclass(frozen=True)
class _Printing:
    name: Any
    types: Any
    mana: Any
    card_set: Any
    set_type: Any
    released: Any

    @property
    def rank(self) -> tuple[bool, bool, bool, str]:
        """The best is the newest in a set that rotates, since a card stays legal until that one leaves."""
        is_rebalanced = str(self.name).startswith("A-")
        return self.set_type not in _JOKE_SETS, not is_rebalanced, self.set_type in _ROTATING_SETS, str(self.released)


def without_unused(record: dict[str, Any]) -> dict[str, Any]:
    """For the JSON parser: a bulk file is mostly prices, links and rulings, which would fill gigabytes."""
    if "layout" not in record:
        return record
    return {key: record[key] for key in (_SCRYFALL_KEYS if "type" not in record else _MTGJSON_KEYS) if key in record}


def magic_cards(document: Any, file: str) -> list[Card]:
    """Every printing by its front face, a name's best first. None are found in any other JSON."""
    printings = sorted(_printings(document), key=lambda printing: printing.rank, reverse=True)
    return [_card(printing, file) for printing in printings]


def _printings(part: Any) -> Iterator[_Printing]:
    """Scryfall has an array of cards. MTGJSON has a set, sets by code, or faces by name. `data` may wrap any."""
    if isinstance(part, list):
        for item in part:
            yield from _printings(item)
    elif not isinstance(part, dict) or part.get("layout") in _NOT_CARDS:
        return
    elif "name" in part and ("type_line" in part or "card_faces" in part):
        yield _from_scryfall(part)
    elif "name" in part and "type" in part and "layout" in part:
        yield from _from_mtgjson([part], {})
    elif isinstance(part.get("cards"), list) and "code" in part:
        yield from _from_mtgjson(part["cards"], part)
    else:
        yield from _printings(list(part.values()))


def _from_scryfall(card: dict[str, Any]) -> _Printing:
    faces = card.get("card_faces")
    front = faces[0] if isinstance(faces, list) and faces and isinstance(faces[0], dict) else card
    name = front.get("name") if card.get("layout") == "reversible_card" else card["name"]
    facts = card.get("set"), card.get("set_type"), card.get("released_at", "")
    return _Printing(name, front.get("type_line", card.get("type_line")), front.get("mana_cost"), *facts)


def _from_mtgjson(faces: list[Any], card_set: dict[str, Any]) -> Iterator[_Printing]:
    for face in faces:
        if isinstance(face, dict) and face.get("side", "a") == "a" and face.get("layout") not in _NOT_CARDS:
            code = face.get("setCode") or card_set.get("code") or face.get("firstPrinting")
            facts = code, "funny" if face.get("isFunny") else card_set.get("type"), card_set.get("releaseDate", "")
            yield _Printing(face.get("name"), face.get("type"), face.get("manaCost"), *facts)


def _card(printing: _Printing, file: str) -> Card:
    parsed = parse_mana(str(printing.mana)) if printing.mana else ("", 0)
    if parsed is None or not isinstance(printing.name, str):
        cause = "a card needs a name, and a mana cost like '{1}{R}' or none"
        raise InputError(cause, file, f"card {printing.name!r}")
    mana, cost = parsed
    card_set = str(printing.card_set or "").upper()
    return Card(clean(printing.name), cost, card_set=card_set, types=str(printing.types or ""), mana=mana)
