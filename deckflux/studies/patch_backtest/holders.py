"""Which archetypes hold a card, and stand-in lists that hold it as they do."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from deckflux import scenarios
from deckflux.core.cards import Card, DeckList
from deckflux.core.errors import InputError
from deckflux.core.names import fold
from deckflux.io.decklists.table import read_flags
from deckflux.io.files import StrPath
from deckflux.io.tables import read_table
from deckflux.sim.match.hearthstone.templates import style_of, template_list

BUNDLED_HOLDERS = scenarios.FOLDER / "records" / "card-holders.csv"
DECK_SIZE = 30

_COLUMNS = {
    "card": ("card name",),
    "archetype": ("deck", "deck name"),
    "copies": ("count", "quantity", "qty"),
    "deck_size": (),
    "cost": ("mana", "mana cost", "mana value"),
    "key": ("key card", "combo piece"),
}
# A mean such as 1.4 copies is shared out among this many lists.
_LISTS = 4
_DEAREST = 9  # so that the card can still be played at one mana more


@dataclass(frozen=True)
class Holding:
    """An archetype holds a card: unless more is known, two copies in 30 at a cost of 3."""

    card: str
    archetype: str
    copies: float = 2.0  # the mean in a list of DECK_SIZE cards
    cost: int = 3
    key: bool = False  # the deck is built around it


def read_holders(path: StrPath) -> list[Holding]:
    """A table of `card` and `archetype`, with optional `copies`, `deck_size`, `cost` and `key`."""
    table = read_table(path, _COLUMNS, required=["card", "archetype"])
    if not len(table):
        raise table.error("the table has no rows")
    cards, archetypes = table.names("card"), table.names("archetype")
    sizes, costs = table.numbers("deck_size").fillna(DECK_SIZE), table.numbers("cost").fillna(Holding.cost)
    copies = table.numbers("copies").fillna(Holding.copies * sizes / DECK_SIZE)
    table.refuse(sizes < 1, "{} is not the size of a deck", "deck_size")
    table.refuse((copies <= 0) | (copies > sizes), "{} should be above 0, and at most the deck's size", "copies")
    table.refuse((costs < 0) | (costs % 1 > 0), "{} is not a whole number from 0 up", "cost")
    pairs = cards.astype(str).map(fold) + "\n" + archetypes.astype(str).map(fold)
    table.refuse(pairs.duplicated(), "{} is given twice for this card", "archetype")
    rows = zip(cards, archetypes, copies * DECK_SIZE / sizes, costs.astype(int), read_flags(table, "key"), strict=True)
    return [Holding(*row) for row in rows]


def stand_in_lists(archetype: str, holdings: Sequence[Holding]) -> tuple[DeckList, ...]:
    """Template lists in which the held cards take the places of those nearest in cost."""
    template = template_list(style_of(archetype), DECK_SIZE)
    variants = []
    for rounding in (np.arange(_LISTS) + 0.5) / _LISTS:
        plain, held = list(template.cards), []
        for holding in holdings:
            card = Card(holding.card, playable_cost(holding), key=holding.key)
            fewest = holding.key or rounding > 1 - 1 / _LISTS  # a key card is in every list, any other in the last
            copies = max(int(holding.copies + rounding), int(fewest))
            if copies > len(plain):
                raise InputError(f"the copies of the cards that one patch hits in {archetype!r} are more than a deck")
            for _ in range(copies):
                plain.pop(int(np.argmin([abs(other.cost - card.cost) for other in plain])))
                held.append(card)
        variants.append((*held, *plain))
    return tuple(
        replace(template, archetype=archetype, cards=cards, weight=variants.count(cards))
        for cards in dict.fromkeys(variants)
    )


def playable_cost(holding: Holding) -> int:
    return min(holding.cost, _DEAREST)
