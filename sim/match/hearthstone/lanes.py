"""A batch of hands, each in a lane of byte arrays, and its shuffle.

One byte holds a card's place: below `DEALT` in the unshuffled pile, `DEALT` in the opening hand, `DEALT` + n as the
nth draw, and `PLAYED` + the turn once it is played.

Loops over lanes become vector instructions. For that they keep to bytes, multiply by 0 or 1 in place of an `if`, and
take rows by index, since unpacked ones are not known to be contiguous. Otherwise they are ten times slower on some
processors or versions of Numba. Other kernels hold this code: after editing, delete `__pycache__`.
"""

import numpy as np
from numpy import uint8 as byte

from deckflux.core.arrays import Ints
from deckflux.sim.compiled import compiled, inlined, substream

# An odd multiple of 64, so that a lane's bytes do not all fall in the same few cache sets.
LANES = 448
DEALT, PLAYED, NEVER = 64, 192, 255

_SET_ASIDE = 254
_CACHE_LINE = 64


@inlined
def zeros(rows: int) -> Ints:
    """`[row, lane]`, starting on a cache line: vectors that straddle two take half as long again."""
    room = np.zeros(rows * LANES + _CACHE_LINE, byte)
    start = -np.int64(room.ctypes.data) % _CACHE_LINE
    return room[start : start + rows * LANES].reshape(rows, LANES)


@compiled
def by_lane(table: Ints, rows: Ints) -> tuple[Ints, Ints]:
    """`[card, lane]` of `table[list, card]` for each lane's list, and each card's least. Equal `rows` are quickest."""
    spread, least = zeros(table.shape[1]), np.full(table.shape[1], NEVER, byte)
    start = 0
    for end in range(1, len(rows) + 1):
        if end == len(rows) or rows[end] != rows[start]:
            for card in range(len(least)):
                value = table[rows[start], card]
                least[card] = min(least[card], value)
                for lane in range(np.uint64(start), np.uint64(end)):
                    spread[card, lane] = value
            start = end
    return spread, least


@compiled
def shuffle(places: Ints, hand_sizes: Ints, rejects: Ints, keys: Ints) -> None:
    """Fill `places[card, lane]`. Cards that the mulligan `rejects` go back only after every replacement is drawn."""
    state = zeros(3)
    left, drawn, rejected = state[0], state[1], state[2]
    left[:] = len(places)
    for card in range(len(places)):
        places[card] = card
    _take(places, hand_sizes, left, drawn, keys, byte(0))
    for card in range(len(places)):
        for lane in range(LANES):
            is_rejected = byte(places[card, lane] == DEALT) & rejects[card, lane]
            places[card, lane] = max(places[card, lane], byte(_SET_ASIDE * is_rejected))
            rejected[lane] += is_rejected
    _take(places, rejected, left, drawn, keys, byte(0))
    for card in range(len(places)):
        for lane in range(LANES):
            is_back = byte(places[card, lane] == _SET_ASIDE)
            places[card, lane] -= byte(byte(_SET_ASIDE - left[lane]) * is_back)
            left[lane] += is_back
    _take(places, left.copy(), left, drawn, keys, byte(1))


@compiled
def _take(places: Ints, wanted: Ints, left: Ints, drawn: Ints, keys: Ints, are_draws: byte) -> None:
    """Steps of a Fisher-Yates shuffle: a card leaves its slot in the pile, and the last card takes it."""
    state = zeros(2)
    slots, lasts = state[0], state[1]
    for step in range(max(wanted)):
        for lane in range(len(keys)):
            chance = substream(keys[lane], drawn[lane] + 1) >> np.uint64(32)
            slots[lane] = (chance * np.uint64(left[lane])) >> np.uint64(32)
        for lane in range(LANES):
            takes = byte(wanted[lane] > byte(step))
            left[lane] -= takes
            drawn[lane] += takes
            is_done = byte(takes - 1)  # then no card is at either place
            slots[lane], lasts[lane] = slots[lane] | is_done, left[lane] | is_done
        mark = byte(DEALT + (step + 1) * are_draws)
        for card in range(len(places)):
            for lane in range(LANES):
                place, slot, last = places[card, lane], slots[lane], lasts[lane]
                moved = byte(byte(place ^ slot) * (place == last))
                places[card, lane] = max(byte(place ^ moved), byte(mark * (place == slot)))
