"""Hearthstone as an `Engine`: its lists in the kernel's terms, and its styles and stand-in lists."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache, lru_cache, partial

import numpy as np

from deckflux.core.arrays import Floats, Ints
from deckflux.core.cards import Card, DeckList, Style
from deckflux.sim.match import hearthstone_kernel as kernel
from deckflux.sim.match.engine import Lineup, PlayRound, moments_of, turn_weights, without_cost, wrong_size
from deckflux.sim.rules import Rules
from deckflux.sim.streams import stream_key


@dataclass(frozen=True)
class Hearthstone:
    rules: Rules
    text_score = 0.085  # in real patches a change of text costs 2 points a copy, which is this many logits

    @property
    def dearest_cost(self) -> int:
        return self.rules.max_mana

    def check_list(self, deck: DeckList) -> None:
        if not all(card.has_cost for card in deck.cards):
            raise without_cost(deck)
        if len(deck.cards) not in self.rules.deck_sizes:
            raise wrong_size(deck, self.rules)

    def style_of(self, archetype: str, lists: Sequence[DeckList]) -> Style:
        return style_of(archetype, lists)

    def template_list(self, style: Style) -> DeckList:
        return template_list(style, self.rules.deck_size)

    def score_moments(self, deck: DeckList) -> Floats:
        return moments_of(sample_gains(deck, self.rules), self.rules)

    def round_of(self, lists: Sequence[DeckList], lineup: Lineup) -> PlayRound:
        packed = pack_lists(lists, self.rules), deal_of(self.rules), turn_weights(self.rules)
        return partial(kernel.play_round, *packed, lineup)


# Lists in the kernel's terms, and samples of what they draw and score

# Hands sampled from each seat: a list's mean score is then known to about 0.1 points of win rate.
_SCORE_SAMPLES = 8192


def deal_of(rules: Rules) -> kernel.Deal:
    return kernel.Deal(*(int(getattr(rules, name)) for name in kernel.Deal._fields))


@lru_cache(maxsize=2048)
def _packed(deck: DeckList, rules: Rules, width: int) -> tuple[Floats | Ints, ...]:
    # Order and mulligan follow the costs before any patch, so a patched list draws the same cards from the same key.
    cards = sorted(deck.cards, key=lambda card: (-card.cost, card.name))
    cards += [Card("", 0, power=0.0)] * (width - len(cards))
    keys = sorted({card.name for card in cards if card.key})
    rejects = [
        rules.mulligan != "keep" and card.cost > rules.keep_cost and not (card.key and rules.mulligan == "key")
        for card in cards
    ]
    key_cards = [sum(1 << at for at, card in enumerate(cards) if card.key and card.name == name) for name in keys]
    costs = [min(card.current_cost, kernel.NEVER) if card.value > 0 else kernel.NEVER for card in cards]
    return (
        np.array([len(deck.cards)], np.uint8),
        np.array(costs, np.uint8),
        np.array([max(card.value, 0.0) for card in cards] + [deck.key_bonus]),
        np.array([min(card.draws, len(cards)) for card in cards], np.uint8),
        np.array(rejects, np.uint8),
        np.array(key_cards + [0] * (len(cards) - len(keys)), np.uint64),
    )


def pack_lists(lists: Sequence[DeckList], rules: Rules) -> kernel.Decks:
    if any(len(deck.cards) not in rules.deck_sizes for deck in lists):  # the kernel does not check its indices
        raise ValueError(f"every list must hold {rules.deck_size} cards")
    width = max(len(deck.cards) for deck in lists)
    return kernel.Decks(*map(np.array, zip(*(_packed(deck, rules, width) for deck in lists), strict=True)))


def sample_gains(deck: DeckList, rules: Rules, samples: int = _SCORE_SAMPLES) -> Floats:
    """`[seat, sample, turn]`. Every list gets the same shuffles, so a card change shows without noise."""
    gains = np.empty((2, samples, rules.turns))
    kernel.sample_gains(pack_lists([deck], rules), deal_of(rules), stream_key(0, "scores"), gains)
    return gains


# Styles, and stand-in lists for archetypes that have none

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


@cache
def template_list(style: Style, deck_size: int) -> DeckList:
    """A list of nameless cards on the style's curve, which no card change can reach."""
    curve = np.repeat(np.arange(1, len(_CURVES[style]) + 1), _CURVES[style])
    costs = curve[(np.arange(deck_size) * len(curve)) // deck_size]
    return DeckList("", tuple(Card("", int(cost)) for cost in costs), style=style)
