"""Lend each deck that has no list those of its nearest neighbour, so that it does not escape every change to cards."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from deckflux.core.cards import DeckList
from deckflux.core.estimate import Estimate
from deckflux.core.names import fold

# A word in common in two decks' names counts as much as matchups that are this much closer, in root mean square.
_WORD_WORTH = 0.02


def borrowed_lists(
    start: Estimate, lists: Mapping[str, Sequence[DeckList]]
) -> dict[str, tuple[str, tuple[DeckList, ...]]]:
    """For each deck of `start` that has none of `lists`: the lender, and the lists that it borrows.

    The lender is the deck of its class, or else of any, whose matchups and name are most like its own. A neighbour
    that may be far off lends only the cards that other classes play too, and one that has no such card lends nothing.
    """
    names, classes = start.archetypes, [fold(name) for name in start.classes]
    lenders = [deck for deck, name in enumerate(names) if lists.get(name)]
    players: dict[str, set[str]] = {}
    for deck in lenders:
        for card in {card.name for each in lists[names[deck]] for card in each.cards}:
            players.setdefault(card, set()).add(classes[deck] or names[deck])
    covers_most = start.shares[lenders].sum() > 0.5
    borrowed = {}
    for deck, name in enumerate(names):
        if deck in lenders or not lenders:
            continue
        kin = [other for other in lenders if classes[deck] and classes[other] == classes[deck]]
        lender = min(kin or lenders, key=lambda other: _distance(start, deck, other))
        is_near = bool(kin) or (covers_most and not classes[deck])
        cards = {card for card, groups in players.items() if is_near or len(groups) > 1}
        lent = tuple(_lent(each, name, cards) for each in lists[names[lender]])
        if any(card.name for each in lent for card in each.cards):
            borrowed[name] = names[lender], lent
    return borrowed


def _distance(start: Estimate, deck: int, other: int) -> float:
    words, other_words = (set(fold(start.archetypes[each]).split()) for each in (deck, other))
    gap = np.sqrt(start.shares @ (start.win_rates[deck] - start.win_rates[other]) ** 2)
    return float(gap - _WORD_WORTH * len(words & other_words))


def _lent(deck: DeckList, borrower: str, cards: set[str]) -> DeckList:
    """Nothing that is stated of the lender's cards holds for the borrower."""
    lent = {
        card: replace(card, name=card.name if card.name in cards else "", key=False, role=None)
        for card in set(deck.cards)
    }
    return DeckList(
        borrower, tuple(lent[card] for card in deck.cards), deck.name, "", deck.weight, undrawn=deck.undrawn
    )
