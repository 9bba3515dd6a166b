"""Stand-in lists for archetypes that have none, and a style for lists that state none."""

import functools
import re
from collections.abc import Sequence

import numpy as np

from deckflux.core.cards import Card, DeckList, Style

# Cards of cost 1, 2, ... in 30: assumed, and typical of each style.
_CURVES: dict[Style, tuple[int, ...]] = {
    "aggro": (10, 8, 6, 3, 3),
    "midrange": (6, 6, 6, 4, 4, 2, 2),
    "combo": (6, 8, 5, 4, 3, 2, 1, 1),
    "control": (3, 6, 5, 4, 4, 3, 2, 2, 1),
}
_STYLE_WORDS: dict[Style, str] = {
    "control": "control|big|ramp|fatigue|highlander|reno",
    "combo": "combo|otk|miracle|storm|exodia",
    "aggro": "aggro|face|zoo|zoolock|burn|pirate|token|murloc",
}


def style_of(archetype: str, lists: Sequence[DeckList] = ()) -> Style:
    """The style that the main list states, else the one its mean cost implies, else one that the name suggests."""
    deck = max(lists, key=lambda each: each.weight, default=None)
    if deck is None:
        named = (style for style, words in _STYLE_WORDS.items() if re.search(rf"\b({words})\b", archetype, re.I))
        return next(named, "midrange")
    if deck.style:
        return deck.style
    mean_cost = sum(min(card.cost, 10) for card in deck.cards) / len(deck.cards)
    return "aggro" if mean_cost < 2.75 else "midrange" if mean_cost < 3.75 else "control"


@functools.cache
def template_list(style: Style, deck_size: int) -> DeckList:
    """A list of nameless cards on the style's curve, which no card change can reach."""
    curve = np.repeat(np.arange(1, len(_CURVES[style]) + 1), _CURVES[style])
    costs = curve[(np.arange(deck_size) * len(curve)) // deck_size]
    return DeckList("", tuple(Card("", int(cost)) for cost in costs), style=style)
