"""Magic, Pocket and a plain game as an `Engine`. They differ only by their rules."""

import functools
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from deckflux.core.arrays import Floats
from deckflux.core.cards import MANA_PRICE, MAX_DECK_SIZE, USUAL_LANDS, Card, DeckList, Style
from deckflux.sim.match import shuffled_kernel as kernel
from deckflux.sim.match.engine import SPEEDS, Lineup, PlayRound, moments_of, refusal, turn_weights, wrong_size
from deckflux.sim.rules import Rules
from deckflux.sim.streams import stream_key

# The key cards that are still missing are one 64-bit mask.
_MOST_KEYS = 64


@dataclass(frozen=True)
class Shuffled:
    rules: Rules
    text_score = 0.0  # a change of text is part of each copy's value

    @property
    def dearest_cost(self) -> int:
        return kernel.FREE - 1 if self.rules.has_lands else 0

    def check_list(self, deck: DeckList) -> None:
        held, size = len(deck.cards), self.rules.deck_size
        if held > MAX_DECK_SIZE:
            raise refusal(deck, f"the list has {held} cards, but a deck holds at most {MAX_DECK_SIZE}")
        if held < size or (held > size and self.rules.has_one_size):
            raise wrong_size(deck, self.rules)
        if not deck.draw_pile:
            raise refusal(deck, "the list has only commanders or companions, and no cards to draw")
        if (keys := len({card.name for card in deck.cards if card.key})) > _MOST_KEYS:
            raise refusal(deck, f"the list marks {keys} key cards, but at most {_MOST_KEYS} can be")

    def style_of(self, archetype: str, lists: Sequence[DeckList]) -> Style:
        """The style that the main list states, else the one that the name states, else midrange."""
        if lists and (stated := max(lists, key=lambda deck: deck.weight).style):
            return stated
        return next((style for style in SPEEDS if re.search(rf"\b{style}\b", archetype, re.I)), "midrange")

    def template_list(self, style: Style) -> DeckList:
        return DeckList("", (Card("", USUAL_COST, has_cost=False),) * self.rules.deck_size, style=style)

    def score_moments(self, deck: DeckList) -> Floats:
        return _dealt(deck, self.rules)[0]

    def round_of(self, lists: Sequence[DeckList], lineup: Lineup) -> PlayRound:
        return functools.partial(kernel.play_round, _scores_of(tuple(lists), self.rules), self.rules.best_of, lineup)


# What each copy in a list costs and is worth in play

# Assumed: the costs of the spells of a Magic list that does not say, whose mean is the usual cost.
USUAL_COST = 2
_USUAL_CURVE = (1, 2, 3, 1, 2, 4, 1, 2)
# What a usual spell is worth, and so any card in a game without mana.
_USUAL_VALUE = 1 + MANA_PRICE * USUAL_COST
# In power: the usual change of text, a fifth more than that of stats; and what one mana costs a spell whose cost is
# known, delay included, in Pauper's lists.
_TEXT_POWER, _MANA_POWER = 0.9, 0.7
# Scales a card without a stated power, so that a nerf costs about what it does in Hearthstone.
_ASSUMED_SCALE = 0.7
# No spell costs more than the lands among this many cards. A list that holds a dearer one has a way to cheat it out.
_CARDS_SEEN = 10


class Copy(NamedTuple):
    """One card of a list, as it is played."""

    card: Card
    cost: int | None  # None for a land
    value: float


def with_lands(deck: DeckList) -> list[Copy]:
    """Lands, and spells that cost their mana. Cards that may be either make up the lands to the usual fraction.

    Nothing says which of those are the lands, so they are pooled: each is worth their mean, as a land or as a spell.
    """
    unknown = {place: _cost_as_power(card) for place, card in enumerate(deck.draw_pile) if _may_be_land(card)}
    known_lands, size = sum(card.is_land for card in deck.draw_pile), len(deck.draw_pile)
    lacking = min(max(round(USUAL_LANDS * size) - known_lands, 0), len(unknown))
    dearest = round(_CARDS_SEEN * (known_lands + lacking) / size)
    copies = [_land(card) if card.is_land else _spell(card, dearest) for card in deck.cards]
    if unknown:
        land_value = sum(_land(card).value for card in unknown.values()) / len(unknown)
        spell_value = sum(_spell(card, dearest).value for card in unknown.values()) / len(unknown)
        for rank, (place, card) in enumerate(unknown.items()):
            cost = card.cost if card.has_cost else min(_USUAL_CURVE[rank % len(_USUAL_CURVE)], dearest)
            copies[place] = Copy(card, None, land_value) if rank < lacking else Copy(card, cost, spell_value)
    return copies


def with_usual_costs(deck: DeckList) -> DeckList:
    """A spell without a cost takes the usual one, from which a patch can move it. A stated power keeps its worth."""
    return replace(deck, cards=tuple(map(_costed, deck.cards)))


@functools.lru_cache(maxsize=8192)  # here and below: the same few cards fill hundreds of lists
def _costed(card: Card) -> Card:
    power = None if card.power is None else card.power + MANA_PRICE * USUAL_COST
    return card if card.has_cost or card.is_land else replace(card, cost=USUAL_COST, power=power)


def _may_be_land(card: Card) -> bool:
    """A table of costs alone gives a land the cost 0."""
    return not (card.types or card.mana or card.key or card.draws) and not (card.has_cost and card.cost)


@functools.lru_cache(maxsize=8192)
@functools.lru_cache(maxsize=4096)
def _cost_as_power(card: Card) -> Card:
    """A pooled card has no turn of its own to be played on, so a change of its cost cannot delay it."""
    return replace(card, new_cost=None, power_change=card.power_change - _MANA_POWER * (card.current_cost - card.cost))


@functools.lru_cache(maxsize=4096)
def _land(card: Card) -> Copy:
    """Its worth is its mana. A weaker land still makes that, and at worst sets its player back by a usual spell."""
    return Copy(card, None, _value(card, card.power or 0.0, least=-_USUAL_VALUE))


@functools.lru_cache(maxsize=8192)
@functools.lru_cache(maxsize=4096)
def _spell(card: Card, dearest: int) -> Copy:
    cost = max(min(card.cost, dearest) + card.current_cost - card.cost, 0)
    return Copy(card, cost, _value(card, card.power_before_patches - MANA_PRICE * card.current_cost))


def _value(card: Card, unpatched: float, least: float = 0.0) -> float:
    scale = _ASSUMED_SCALE if card.power is None else 1.0
    return scale * max(unpatched + card.power_change + _TEXT_POWER * card.text_change, least)


# Lists in the kernel's terms, and samples of what they score

# Games sampled from each seat: a list's mean score is then known to about 0.1 points of win rate.
_SCORE_SAMPLES = 4096
# A list with fewer lands than this does not live by them, and keeps any hand.
_FEWEST_LANDS = 0.2


def deal_of(rules: Rules) -> kernel.Deal:
    return kernel.Deal(*(int(getattr(rules, name)) for name in kernel.Deal._fields))


def copies_of(deck: DeckList, rules: Rules) -> list[Copy]:
    """In the list's own order, so that a patched list draws the same cards from the same key."""
    if rules.has_lands:
        return with_lands(deck)
    return [Copy(card, 0, _value(card, _USUAL_VALUE if card.power is None else card.power)) for card in deck.cards]


def _stack(copy: Copy) -> int:
    if copy.cost is None:
        return kernel.LANDS
    return max(kernel.FREE - copy.cost, 0) if copy.value > 0 else 0


@functools.lru_cache(maxsize=4096)
def _packed(deck: DeckList, rules: Rules) -> tuple[kernel.Records, kernel.Records]:
    """The kernel's `cards[card]`, and its one record of the list."""
    if len(deck.cards) > MAX_DECK_SIZE:  # the kernel does not check its indices
        raise ValueError(f"no list may hold more than {MAX_DECK_SIZE} cards")
    key_bits = {name: 1 << rank for rank, name in enumerate(sorted({card.name for card in deck.cards if card.key}))}
    rows = [
        (
            copy.value,
            key_bits[copy.card.name] if copy.card.key else 0,
            _stack(copy),
            copy.cost is None if rules.has_lands else copy.card.is_basic_pokemon,
            min(copy.card.draws, len(deck.cards)),
        )
        for copy in copies_of(deck, rules)
    ]
    cards, pile = np.array(rows, kernel.CARD), len(deck.draw_pile)
    sought, mulligan = cards["sought"][:pile], kernel.KEEP
    if rules.mulligan == "london" and sought.mean() >= _FEWEST_LANDS:
        mulligan = kernel.LONDON
    elif rules.mulligan == "basic" and sought.any():
        mulligan = kernel.BASIC
    facts = pile, len(cards), mulligan, sum(key_bits.values()), deck.key_bonus
    return cards, np.array([facts], kernel.LIST)


def sample_gains(deck: DeckList, rules: Rules, samples: int = _SCORE_SAMPLES) -> Floats:
    """`[seat, sample, turn]`: the value played. Every list gets the same shuffles, so a change shows without noise."""
    gains = np.empty((2, samples, rules.turns))
    kernel.sample_gains(*_packed(deck, rules), deal_of(rules), stream_key(0, "scores"), gains)
    return gains


@functools.lru_cache(maxsize=256)
def _dealt(deck: DeckList, rules: Rules) -> tuple[Floats, Floats]:
    """The moments of a list's score, and the scores `[pace, seat, sample]` of the games behind them.

    Each game of a match is one of these, drawn at random, which is ten times quicker than dealing it anew.
    """
    gains = sample_gains(deck, rules)
    return moments_of(gains, rules), np.einsum("pt,sgt->psg", turn_weights(rules), gains).astype(np.float32)


@functools.lru_cache(maxsize=4)
def _scores_of(lists: tuple[DeckList, ...], rules: Rules) -> Floats:
    return np.array([_dealt(deck, rules)[1] for deck in lists])
