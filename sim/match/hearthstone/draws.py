"""Deck lists and rules in the kernel's terms, and samples of what a list draws and scores."""

import functools
from collections.abc import Iterable, Sequence

import numpy as np

from deckflux.core.arrays import Floats, Ints
from deckflux.core.cards import DeckList
from deckflux.sim.match.hearthstone import kernel
from deckflux.sim.match.hearthstone.hands import Deal, Decks
from deckflux.sim.match.hearthstone.lanes import NEVER
from deckflux.sim.match.scores import moments_of
from deckflux.sim.rules import Rules
from deckflux.sim.streams import stream_key

# Hands sampled from each seat: a list's mean score is then known to about 0.1 points of win rate.
_SCORE_SAMPLES = 8192


def deal_of(rules: Rules) -> Deal:
    return Deal(*(int(getattr(rules, name)) for name in Deal._fields))


def _mask(flags: Iterable[bool]) -> int:
    return sum(1 << position for position, flag in enumerate(flags) if flag)


@functools.lru_cache(maxsize=2048)
def _packed(deck: DeckList, rules: Rules) -> tuple[Floats | Ints, ...]:
    # Order and mulligan follow the costs before any patch, so a patched list draws the same cards from the same key.
    cards = sorted(deck.cards, key=lambda card: (-card.cost, card.name))
    keys = sorted({card.name for card in cards if card.key})
    rejects = [
        rules.mulligan != "keep" and card.cost > rules.keep_cost and not (card.key and rules.mulligan == "key")
        for card in cards
    ]
    key_cards = [_mask(card.key and card.name == name for card in cards) for name in keys]
    return (
        np.array([min(card.current_cost, NEVER) if card.value > 0 else NEVER for card in cards], np.uint8),
        np.array([max(card.value, 0.0) for card in cards] + [deck.key_bonus]),
        np.array([min(card.draws, len(cards)) for card in cards], np.uint8),
        np.array(rejects, np.uint8),
        np.array(key_cards + [0] * (len(cards) - len(keys)), np.uint64),
    )


def pack_lists(lists: Sequence[DeckList], rules: Rules) -> Decks:
    if any(len(deck.cards) != rules.deck_size for deck in lists):  # the kernel does not check its indices
        raise ValueError(f"every list must hold {rules.deck_size} cards")
    return Decks(*map(np.array, zip(*(_packed(deck, rules) for deck in lists), strict=True)))


def cards_seen(rules: Rules, turn: int, second: bool, rejects: int, samples: int, seed: int = 0) -> Ints:
    """For each of `samples` games, dealt by the code that matches use, a mask of the cards kept or drawn by `turn`.

    Bit n stands for card n of the deck, and `rejects` is the mask of the cards that the mulligan replaces.
    """
    seen = np.empty(samples, np.uint64)
    mulligan = np.uint64(0 if rules.mulligan == "keep" else rejects)
    kernel.sample_cards_seen(deal_of(rules), second, mulligan, turn, stream_key(seed, "cards seen"), seen)
    return seen


def sample_gains(deck: DeckList, rules: Rules, samples: int = _SCORE_SAMPLES) -> Floats:
    """`[seat, sample, turn]`. Every list gets the same shuffles, so a card change shows without noise."""
    gains = np.empty((2, samples, rules.turns))
    kernel.sample_gains(pack_lists([deck], rules), deal_of(rules), stream_key(0, "scores"), gains)
    return gains


@functools.lru_cache(maxsize=8192)
def score_moments(deck: DeckList, rules: Rules) -> Floats:
    """`[moment, seat, pace]`: the mean of a list's score, then its second to fourth central moments."""
    return moments_of(sample_gains(deck, rules), rules)
