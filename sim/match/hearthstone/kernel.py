"""Everything that numba compiles. It is one file because numba's cache does not see a change in another.

A deck's cards are numbered dearest first, and a hand is a bit mask, so the next play is the lowest set bit.
Indices in the inner loops are unsigned, which spares numba its test for negative ones.
Random numbers are a hash of a key and a counter (SplitMix64), so a match does not depend on the thread that plays it.
"""

import math
from collections.abc import Callable
from typing import Any, NamedTuple, TypeVar, cast

import numba
import numpy as np
from numba.extending import intrinsic

from deckflux.core.arrays import Floats, Ints

Function = TypeVar("Function", bound=Callable[..., Any])
Word = np.uint64

_NONE, _ONE = np.uint64(0), np.uint64(1)
_GOLDEN = np.uint64(0x9E3779B97F4A7C15)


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

    cost: Ints  # [list, card]
    value: Floats  # [list, card]
    draws: Ints  # [list, card]
    key_bit: Ints  # [list, card]; the copies of a key card share one bit
    affordable: Ints  # [list, mana]: mask of the cards worth playing for at most that mana
    rejects: Ints  # [list]: mask of the cards that the mulligan replaces
    all_keys: Ints  # [list]
    key_bonus: Floats  # [list]


class Field(NamedTuple):
    """What turns two hands into a result. A pace is the sum of the two archetypes' speeds."""

    first_list: Ints  # [archetype]: its first row in Decks
    list_chance: Floats  # [list]: cumulative within the archetype
    speed: Ints  # [archetype]
    turn_weights: Floats  # [pace, turn]
    offset: Floats  # [list, pace]
    bias: Floats  # [archetype, archetype]
    first_player: float


def _compiled(function: Function) -> Function:
    try:
        return cast(Function, numba.njit(function, cache=True, nogil=True, error_model="numpy"))
    except RuntimeError:  # neither the package nor the user's cache folder can be written
        return cast(Function, numba.njit(function, nogil=True, error_model="numpy"))


def _inlined(function: Function) -> Function:
    return cast(Function, numba.njit(function, inline="always", error_model="numpy"))


@intrinsic  # type: ignore[untyped-decorator]
def _lowest_bit(_context: Any, _mask: Any) -> Any:
    def generate(context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        return builder.cttz(arguments[0], context.get_constant(numba.boolean, True))

    return numba.uint64(numba.uint64), generate


@_inlined
def _mix(word: Word) -> Word:
    word = (word ^ (word >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    word = (word ^ (word >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return word ^ (word >> np.uint64(31))


@_inlined
def _substream(key: Word, index: int) -> Word:
    return _mix(key + np.uint64(index) * _GOLDEN)


@_inlined
def _uniform(key: Word, index: int) -> float:
    return float((_substream(key, index) >> np.uint64(11)) * 2.0**-53)


@_inlined
def _draw(pile: Ints, left: int, state: Word) -> tuple[Word, int, Word]:
    """One step of a Fisher-Yates shuffle: the card's bit, the cards left, and the next random state."""
    state += _GOLDEN
    slot = ((_mix(state) >> np.uint64(32)) * np.uint64(left)) >> np.uint64(32)
    card = pile[slot]
    pile[slot] = pile[np.uint64(left - 1)]
    return _ONE << np.uint64(card), left - 1, state


@_inlined
def _opening_hand(pile: Ints, deck_size: int, hand_size: int, rejects: Word, state: Word) -> tuple[Word, int, Word]:
    """Deal and mulligan. Rejected cards go back only after every replacement is drawn."""
    for card in range(deck_size):
        pile[card] = card
    hand, left = np.uint64(0), deck_size
    for _ in range(hand_size):
        bit, left, state = _draw(pile, left, state)
        hand |= bit
    rejected = hand & rejects
    hand ^= rejected
    waiting = rejected
    while waiting:
        bit, left, state = _draw(pile, left, state)
        hand |= bit
        waiting &= waiting - _ONE
    while rejected:
        pile[left] = _lowest_bit(rejected)
        left += 1
        rejected &= rejected - _ONE
    return hand, left, state


@_inlined
def _play_hand(decks: Decks, row: int, deal: Deal, second: bool, state: Word, pile: Ints, gains: Floats) -> None:
    """Play one side of a match, and write each turn's gain into `gains`."""
    held = deal.second_hand if second else deal.first_hand
    hand, left, state = _opening_hand(pile, deal.deck_size, held, decks.rejects[row], state)
    # The top card is drawn ahead of its turn, so that play never waits for the random number.
    top, left, state = _draw(pile, left, state) if left else (_NONE, left, state)
    coin = second and deal.coin > 0
    held += coin
    keys_missing = decks.all_keys[row]
    for turn in range(deal.turns):
        mana = min(deal.starting_mana + turn, deal.max_mana)
        owed = 1 if turn > 0 or second or deal.first_turn_draw else 0
        gain = 0.0
        while True:
            while owed > 0 and top:
                owed -= 1
                if held < deal.hand_limit:
                    hand |= top
                    held += 1
                top, left, state = _draw(pile, left, state) if left else (_NONE, left, state)
            playable = hand & decks.affordable[row, np.uint64(mana)]
            if coin:  # spent the first time it buys a dearer card
                with_coin = hand & decks.affordable[row, np.uint64(mana + 1)]
                if with_coin and not (playable >> _lowest_bit(with_coin)) & _ONE:
                    playable, coin = with_coin, False
                    mana += 1
                    held -= 1
            if not playable:
                break
            card = _lowest_bit(playable)
            hand ^= _ONE << card
            held -= 1
            mana -= decks.cost[row, card]
            gain += decks.value[row, card]
            owed = decks.draws[row, card]
            if keys_missing:
                keys_missing &= ~decks.key_bit[row, card]
                if not keys_missing:
                    gain += decks.key_bonus[row]
        gains[turn] = gain


@_compiled
def sample_cards_seen(deal: Deal, second: bool, rejects: Word, turn: int, key: Word, seen: Ints) -> None:
    """Fill `seen` with masks of the cards kept or drawn by `turn`."""
    pile = np.empty(deal.deck_size, np.uint8)
    hand_size = deal.second_hand if second else deal.first_hand
    draws = turn if second or deal.first_turn_draw else turn - 1
    for sample in range(len(seen)):
        hand, left, state = _opening_hand(pile, deal.deck_size, hand_size, rejects, _substream(key, sample))
        for _ in range(min(draws, left)):
            bit, left, state = _draw(pile, left, state)
            hand |= bit
        seen[sample] = hand


@_compiled
def sample_gains(decks: Decks, deal: Deal, key: Word, gains: Floats) -> None:
    """Fill `gains[seat, sample, turn]` for the first list."""
    pile = np.empty(deal.deck_size, np.uint8)
    samples = gains.shape[1]
    for index in range(2 * samples):
        seat, sample = divmod(index, samples)
        _play_hand(decks, 0, deal, seat == 1, _substream(key, index), pile, gains[seat, sample])


@_compiled
def play_round(
    decks: Decks,
    deal: Deal,
    field: Field,
    archetype: Ints,
    skill: Floats,
    shift: int,
    key: Word,
    wins: Ints,
    pair_wins: Ints,
) -> int:
    """Seat k of the first half meets seat k + shift of the second. Tally; return the first players' wins."""
    pile, gains = np.empty(deal.deck_size, np.uint8), np.empty(deal.turns)
    half = len(archetype) // 2
    first_player_wins = 0
    for table in range(half):
        luck = _substream(key, table)
        first, second = table, half + (table + shift) % half
        if _uniform(luck, 0) < 0.5:
            first, second = second, first
        i, j = archetype[first], archetype[second]
        pace = field.speed[i] + field.speed[j]
        lead = field.bias[i, j] + field.first_player + skill[first] - skill[second]
        for seat in range(2):
            row, pick = field.first_list[j if seat else i], _uniform(luck, 1 + seat)
            while pick >= field.list_chance[row]:
                row += 1
            _play_hand(decks, row, deal, seat == 1, _substream(luck, 3 + seat), pile, gains)
            score = field.offset[row, pace]
            for turn in range(deal.turns):
                score += field.turn_weights[pace, turn] * gains[turn]
            lead += -score if seat else score
        won = _uniform(luck, 5) * (1 + math.exp(-lead)) < 1
        winner, loser = (first, second) if won else (second, first)
        wins[winner] += 1
        pair_wins[archetype[winner], archetype[loser]] += 1
        first_player_wins += won
    return first_player_wins


@_compiled
def choose_decks(
    deck: Ints, segment: Ints, wins: Ints, losses: Ints, leaving: Floats, cumulative: Floats, key: Word, chosen: Ints
) -> None:
    """Fill `chosen` from `leaving[segment, deck, had a losing record]` and `cumulative[segment, from, to]`."""
    for player in range(len(deck)):
        group, current = segment[player], deck[player]
        if _uniform(key, 2 * player) < leaving[group, current, int(losses[player] > wins[player])]:
            pick, low, span = _uniform(key, 2 * player + 1), 0, cumulative.shape[2]
            while span > 1:  # a binary search without branches to mispredict
                half = span // 2
                low += half * (cumulative[group, current, low + half - 1] <= pick)
                span -= half
            current = low
        chosen[player] = current
