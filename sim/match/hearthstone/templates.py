"""Stand-in lists for archetypes that have none, and a style for lists that state none."""

import functools
import re
from collections.abc import Mapping, Sequence

import numpy as np

from deckflux.core.cards import Card, DeckList, Style

# Cards of cost 1, 2, ... in 30: assumed, and typical of each style.
_CURVES: dict[Style, tuple[int, ...]] = {
    "aggro": (10, 8, 6, 3, 3),
    "midrange": (6, 6, 6, 4, 4, 2, 2),
    "combo": (6, 8, 5, 4, 3, 2, 1, 1),
    "control": (3, 6, 5, 4, 4, 3, 2, 2, 1),
}
# What players' names for a deck say of it, short of naming the style. The first style with a match wins.
_HINTS: dict[Style, str] = {
    "control": "big|ramp|fatigue|highlander|reno|razakus|resurrect",
    "combo": "otk|miracle|storm|exodia|freeze|mill|malygos|mecha'?thun|togwaggle|shudderwock|quest (mage|rogue)",
    "aggro": "face|zoo|zoolock|burn|pirate|token|murloc",
    "midrange": "even|spiteful|handbuff",
}
# Mean costs, and the part of a list that costs 6 or more, at which a curve turns into the next style's.
_MIDRANGE_COST, _CONTROL_COST, _CONTROL_TOP_END = 2.75, 4.25, 0.25


def style_of(archetype: str, lists: Sequence[DeckList] = ()) -> Style:
    """The style that the main list states, else one that the name states or suggests, else the one its curve implies.

    A name that only suggests aggro, as "Token" does, gives midrange on a control deck's curve.
    """
    deck = max(lists, key=lambda each: each.weight, default=None)
    if deck is not None and deck.style:
        return deck.style
    if stated := _named(archetype, {style: style for style in _HINTS}):
        return stated
    by_curve = "midrange" if deck is None else _style_of_curve(deck)
    suggested = _named(archetype, _HINTS)
    if suggested == "aggro" and by_curve == "control":
        return "midrange"
    return suggested or by_curve


def _named(archetype: str, words: Mapping[Style, str]) -> Style | None:
    return next((style for style in words if re.search(rf"\b({words[style]})\b", archetype, re.I)), None)


def _style_of_curve(deck: DeckList) -> Style:
    costs = np.minimum([card.cost for card in deck.cards], 10)
    if costs.mean() >= _CONTROL_COST or np.mean(costs >= 6) >= _CONTROL_TOP_END:
        return "control"
    # One copy of everything is a price paid for late rewards, so even a cheap singleton list is no aggro deck.
    singleton = len({card.name for card in deck.cards}) == len(costs)
    return "aggro" if costs.mean() < _MIDRANGE_COST and not singleton else "midrange"


@functools.cache
def template_list(style: Style, deck_size: int) -> DeckList:
    """A list of nameless cards on the style's curve, which no card change can reach."""
    curve = np.repeat(np.arange(1, len(_CURVES[style]) + 1), _CURVES[style])
    costs = curve[(np.arange(deck_size) * len(curve)) // deck_size]
    return DeckList("", tuple(Card("", int(cost)) for cost in costs), style=style)
