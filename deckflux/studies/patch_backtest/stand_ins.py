"""Stand-in lists that hold the cards of a patch as the real decks do."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from deckflux.core.cards import Card, DeckList
from deckflux.core.errors import InputError
from deckflux.sim.match.hearthstone.templates import style_of, template_list
from deckflux.studies.card_holders import DECK_SIZE, MOST_MANA, Holding

# A mean such as 1.4 copies is shared out among this many lists.
_LISTS = 4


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
    """Low enough that the card can still be played after a nerf."""
    return min(holding.cost, MOST_MANA - holding.mana)
