"""Hearthstone's turns, compiled, for a batch of hands in `lanes`.

A deck's cards are numbered dearest first, so a turn is a pass over them in which each hand plays those that it can.
"""

from typing import NamedTuple

import numpy as np
from numpy import uint8 as byte

from deckflux.core.arrays import Bools, Floats, Ints
from deckflux.sim.compiled import compiled, inlined, lowest_bit
from deckflux.sim.match.hearthstone.lanes import DEALT, LANES, NEVER, PLAYED, by_lane, shuffle, zeros


class Deal(NamedTuple):
    """The match rules, as the kernel takes them."""

    deck_size: int
    first_hand: int
    second_hand: int
    coin: int
    first_turn_draw: int
    hand_limit: int
    starting_mana: int
    max_mana: int
    turns: int


class Decks(NamedTuple):
    """Deck lists, one to a row."""

    cost: Ints  # [list, card]; `NEVER` for a card that is not worth playing
    value: Floats  # [list, card], and then the key bonus
    draws: Ints  # [list, card]
    rejects: Ints  # [list, card]: 1 if the mulligan replaces it
    key_cards: Ints  # [list, key card]: mask of its copies, then zeros


@compiled
def play(decks: Decks, deal: Deal, rows: Ints, second: Bools, keys: Ints) -> Ints:
    """Shuffle and play each lane's list, and return the places `[card, lane]`. The key bonus is one more card."""
    # A hand holds the cards at places below its `top`, which rises to `end`. The coin is the last of its `budget`.
    state = zeros(8)
    seat, coin, held, budget, owed = state[0], state[1], state[2], state[3], state[4]
    top, end, first_lost = state[5], state[6], state[7]
    for lane in range(len(rows)):
        seat[lane], held[lane] = second[lane], deal.second_hand if second[lane] else deal.first_hand
    places = zeros(deal.deck_size + 1)
    shuffle(places[:-1], held, by_lane(decks.rejects, rows)[0], keys)
    for lane in range(LANES):
        top[lane], end[lane] = DEALT + 1, DEALT + 1 + deal.deck_size - held[lane]
        coin[lane] = seat[lane] * deal.coin
        held[lane] += coin[lane]
    (costs, cheapest), (draws, _) = by_lane(decks.cost, rows), by_lane(decks.draws, rows)

    for turn in range(deal.turns):
        mana, all_draw = min(deal.starting_mana + turn, deal.max_mana), turn > 0 or deal.first_turn_draw > 0
        for lane in range(LANES):
            budget[lane], owed[lane] = mana + coin[lane], all_draw | seat[lane]
        most, mark = mana + deal.coin, byte(PLAYED + turn)
        while most >= 0:  # a hand that plays a card which draws waits, and starts again with the new cards
            if _draw(owed, held, byte(deal.hand_limit), top, end, first_lost):
                _burn(places[:-1], first_lost, top)
            for card in range(deal.deck_size):
                if cheapest[card] > most:
                    continue
                for lane in range(LANES):
                    place, cost, left, due = places[card, lane], costs[card, lane], budget[lane], owed[lane]
                    plays = byte((place < top[lane]) & (cost <= left) & (due == 0))
                    places[card, lane] = max(place, byte(mark * plays))
                    budget[lane] = left - byte(cost * plays)
                    held[lane] -= plays
                    owed[lane] = due + byte(draws[card, lane] * plays)
            _spend_coins(coin, budget, held)
            most = _most_mana_waiting(budget, owed)
    _place_key_bonus(decks.key_cards, rows, places)
    return places


@inlined
def _draw(owed: Ints, held: Ints, limit: byte, top: Ints, end: Ints, first_lost: Ints) -> bool:
    """Draw the cards that are owed, and say whether a full hand lost any."""
    lost = byte(0)
    for lane in range(LANES):
        drawn = min(owed[lane], byte(end[lane] - top[lane]))
        kept = min(drawn, byte(limit - held[lane]))
        first_lost[lane], lost = top[lane] + kept, byte(lost | byte(drawn - kept))
        held[lane] += kept
        top[lane] += drawn
        owed[lane] = 0
    return bool(lost)


@inlined
def _burn(places: Ints, first_lost: Ints, top: Ints) -> None:
    for card in range(len(places)):
        for lane in range(LANES):
            place = places[card, lane]
            places[card, lane] = max(place, byte(NEVER * ((first_lost[lane] <= place) & (place < top[lane]))))


@inlined
def _spend_coins(coin: Ints, budget: Ints, held: Ints) -> None:
    for lane in range(LANES):
        spent = coin[lane] & byte(budget[lane] == 0)
        coin[lane] -= spent
        held[lane] -= spent


@inlined
def _most_mana_waiting(budget: Ints, owed: Ints) -> int:
    """Among the hands that are owed cards; -1 if there are none."""
    most = byte(0)
    for lane in range(LANES):
        most = max(most, byte(byte(budget[lane] + 1) * (owed[lane] > 0)))
    return int(np.int64(most) - 1)


@inlined
def _place_key_bonus(key_cards: Ints, rows: Ints, places: Ints) -> None:
    """It comes with the first copy of the key card that is played last."""
    for lane, row in enumerate(rows):
        last = 0
        for key in range(key_cards.shape[1]):
            copies, first = key_cards[row, key], NEVER
            if not copies:
                break
            while copies:
                place = places[lowest_bit(copies), lane]
                first, copies = min(first, place if place >= PLAYED else NEVER), copies & (copies - np.uint64(1))
            last = max(last, first)
        places[-1, lane] = last
