"""Draws and play for decks of up to 250 cards, compiled.

A hand is a stack of cards for each cost and one of lands, with a mask of the stacks that are not empty. Dearer cards
have lower stacks, so the next play is on the lowest affordable bit. A game without mana has only cards that cost 0.
Indices in the inner loops are unsigned, which spares numba its test for negative ones.
"""

from typing import NamedTuple

import numba
import numpy as np
from numpy.typing import NDArray

from deckflux.core.arrays import Floats, Ints
from deckflux.sim.compiled import GOLDEN, Word, compiled, inlined, lowest_bit, mix, substream, uniform
from deckflux.sim.match.engine import Lineup, list_of, seats_at, wins_with

# A spell's stack is FREE less its cost. No game has as many turns as that, so stack 0 is never played.
FREE, LANDS = 61, 62
KEEP, LONDON, BASIC = range(3)
# The London mulligan keeps any hand of this size.
SMALLEST_HAND = 5

_ONE = np.uint64(1)
_SPELLS = np.uint64(2**LANDS - 1)
_NO_CARD = 255
# One scratch array holds the pile, the card below each card in its stack, and the top of each stack.
_BELOW, _TOP, _SCRATCH = np.uint64(256), np.uint64(512), 576


class Deal(NamedTuple):
    """The match rules, as the kernel takes them."""

    first_hand: int
    second_hand: int
    first_turn_draw: int
    turn_draws: int
    min_lands: int
    max_lands: int
    turns: int


Records = NDArray[np.void]
# One copy of a card. It is `sought` if the mulligan counts it: a land, or a Basic. Copies of a key card share one bit.
CARD = np.dtype([("value", "f8"), ("key_bit", "u8"), ("stack", "u1"), ("sought", "i1"), ("draws", "i2")], align=True)
# A list's first `pile` cards are shuffled, and the rest, up to `size`, start in hand.
LIST = np.dtype([("pile", "i8"), ("size", "i8"), ("mulligan", "i8"), ("all_keys", "u8"), ("key_bonus", "f8")])


@inlined
def _pick(start: int, end: int, state: Word) -> Word:
    """A random place from `start` up to `end`."""
    return np.uint64(start) + (((mix(state) >> np.uint64(32)) * np.uint64(end - start)) >> np.uint64(32))


@inlined
def _swap(pile: Ints, here: int | Word, there: int | Word) -> None:
    i, j = np.uint64(here), np.uint64(there)
    pile[i], pile[j] = pile[j], pile[i]


@inlined
def _opening_hand(
    cards: Records, size: int, mulligan: int, deal: Deal, hand: int, pile: Ints, state: Word
) -> tuple[int, int, Word]:
    """Put the hand at the front of `pile`. Return its size, where the cards that can be drawn end, and the state."""
    kept = hand
    while True:
        sought = 0
        for place in range(hand):
            state += GOLDEN
            _swap(pile, place, _pick(place, size, state))
            sought += cards[pile[np.uint64(place)]]["sought"]
        if mulligan != LONDON or kept <= SMALLEST_HAND or deal.min_lands <= sought <= deal.max_lands:
            break
        kept -= 1
    while mulligan == BASIC and hand and not sought:
        state += GOLDEN
        other = _pick(hand, size, state)
        if cards[pile[other]]["sought"]:
            _swap(pile, 0, other)
            sought = 1
    while hand > kept:  # to the bottom goes a land, if they are over half of the hand, or else the dearest spell
        flooded, worst = 2 * sought > hand, 0
        for place in range(1, hand):
            stack, other_stack = cards[pile[place]]["stack"], cards[pile[worst]]["stack"]
            if stack > other_stack if flooded else stack < other_stack:
                worst = place
        sought -= flooded
        hand, size = hand - 1, size - 1
        pile[worst], pile[hand], pile[size] = pile[hand], pile[size], pile[worst]
    return hand, size, state


@compiled
def _play_side(
    cards: Records, lists: Records, deal: Deal, second: bool, state: Word, scratch: Ints, gains: Floats
) -> None:
    """Play one side of a game, and write each turn's gain into `gains`."""
    deck = lists[0]
    for place in range(deck["size"]):
        scratch[np.uint64(place)] = place
    for place in range(LANDS + 1):
        scratch[_TOP + np.uint64(place)] = _NO_CARD
    hand = min(deal.second_hand if second else deal.first_hand, deck["pile"])
    drawn, end, state = _opening_hand(cards, deck["pile"], deck["mulligan"], deal, hand, scratch, state)
    for place in range(deck["pile"], deck["size"]):
        _swap(scratch, end, place)
        _swap(scratch, drawn, end)
        drawn, end = drawn + 1, end + 1
    taken, lands, held, keys_missing = 0, 0, np.uint64(0), deck["all_keys"]
    for turn in range(deal.turns):
        owed = deal.turn_draws if turn > 0 or second or deal.first_turn_draw else 0
        mana, may_drop, gain = lands, True, 0.0
        while True:
            due = min(drawn + owed, end)
            while taken < due:
                if taken >= drawn:
                    state += GOLDEN
                    _swap(scratch, taken, _pick(taken, end, state))
                card = np.uint64(scratch[np.uint64(taken)])
                stack = np.uint64(cards[card]["stack"])
                scratch[_BELOW + card], scratch[_TOP + stack] = scratch[_TOP + stack], card
                held |= _ONE << stack
                taken += 1
            drawn = due
            if may_drop and held > _SPELLS:
                stack, may_drop, lands, mana = np.uint64(LANDS), False, lands + 1, mana + 1
            else:
                dearest = np.uint64(FREE - mana)
                playable = (held & _SPELLS) >> dearest
                if not playable:
                    break
                unspent = lowest_bit(playable)
                stack, mana = dearest + unspent, numba.int64(unspent)
            card = np.uint64(scratch[_TOP + stack])
            scratch[_TOP + stack] = scratch[_BELOW + card]
            held ^= np.uint64(scratch[_BELOW + card] == _NO_CARD) << stack
            played = cards[card]
            gain += played["value"]
            owed = played["draws"]
            if keys_missing:
                keys_missing &= ~played["key_bit"]
                if not keys_missing:
                    gain += deck["key_bonus"]
        gains[turn] = gain


@compiled
def sample_gains(cards: Records, lists: Records, deal: Deal, key: Word, gains: Floats) -> None:
    """Fill `gains[seat, sample, turn]`."""
    scratch = np.empty(_SCRATCH, np.uint8)
    samples = gains.shape[1]
    for index in range(2 * samples):
        seat, sample = divmod(index, samples)
        _play_side(cards, lists, deal, seat == 1, substream(key, index), scratch, gains[seat, sample])


@compiled
def play_round(
    scores: Floats,
    best_of: int,
    lineup: Lineup,
    archetype: Ints,
    skill: Floats,
    shift: int,
    key: Word,
    wins: Ints,
    pair_wins: Ints,
) -> int:
    """A `PlayRound`, once it is given the `scores[list, pace, seat, sample]` of games that were dealt beforehand."""
    half = len(archetype) // 2
    opener_wins = 0
    for table in range(half):
        match = substream(key, table)
        opener, other = seats_at(table, half, shift, match)
        i, j = archetype[opener], archetype[other]
        pace = lineup.speed[i] + lineup.speed[j]
        rows = list_of(lineup, i, uniform(match, 1)), list_of(lineup, j, uniform(match, 2))
        edge = lineup.bias[i, j] + skill[opener] - skill[other]
        edge += lineup.offset[rows[0], pace] - lineup.offset[rows[1], pace]
        won, games, games_won = False, 0, 0
        while 2 * max(games_won, games - games_won) < best_of:
            lead = edge + (-lineup.first_player if won else lineup.first_player)  # the last game's loser goes first
            for side in range(2):
                dealt = _pick(0, scores.shape[3], substream(match, 3 + 3 * games + side))
                score = scores[rows[side], pace, int(won != (side == 1)), dealt]
                lead += -score if side else score
            won = wins_with(lead, uniform(match, 5 + 3 * games))
            games, games_won = games + 1, games_won + won
        winner, loser = (opener, other) if won else (other, opener)
        wins[winner] += 1
        pair_wins[archetype[winner], archetype[loser]] += 1
        opener_wins += won
    return opener_wins
