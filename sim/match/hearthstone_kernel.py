"""Hearthstone's shuffles, turns and matches, compiled. Hands are played in batches, each in a lane of byte arrays.

One byte holds a card's place: below `DEALT` in the unshuffled pile, `DEALT` in the opening hand, `DEALT` + n as the
nth draw, and `PLAYED` + the turn once it is played.

Loops over lanes become vector instructions. For that they keep to bytes, multiply by 0 or 1 in place of an `if`, and
take rows by index, since unpacked ones are not known to be contiguous. Otherwise they are ten times slower on some
processors or versions of Numba.
"""

from typing import NamedTuple

import numpy as np
from numpy import uint8 as byte

from deckflux.core.arrays import Bools, Floats, Ints
from deckflux.sim.compiled import Word, compiled, inlined, lowest_bit, substream, uniform
from deckflux.sim.match.engine import Lineup, list_of, seats_at, wins_with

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
def shuffle(places: Ints, deck_sizes: Ints, hand_sizes: Ints, rejects: Ints, keys: Ints) -> None:
    """Fill `places[card, lane]`. Cards that the mulligan `rejects` go back only after every replacement is drawn."""
    state = zeros(3)
    left, drawn, rejected = state[0], state[1], state[2]
    left[:] = deck_sizes
    for card in range(len(places)):
        for lane in range(LANES):
            places[card, lane] = max(byte(card), byte(NEVER * (byte(card) >= left[lane])))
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


# Turns. A deck's cards are numbered dearest first, so a turn is one pass in which each hand plays those that it can.


class Deal(NamedTuple):
    """The match rules, as the kernel takes them."""

    first_hand: int
    second_hand: int
    coin: int
    first_turn_draw: int
    hand_limit: int
    starting_mana: int
    max_mana: int
    turns: int


class Decks(NamedTuple):
    """Deck lists, one to a row. A shorter list ends in cards that are never dealt."""

    size: Ints  # [list, 1]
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
    places, sizes = zeros(decks.cost.shape[1] + 1), by_lane(decks.size, rows)[0][0]
    shuffle(places[:-1], sizes, held, by_lane(decks.rejects, rows)[0], keys)
    for lane in range(LANES):
        top[lane], end[lane] = DEALT + 1, DEALT + 1 + sizes[lane] - held[lane]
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
            for card in range(len(cheapest)):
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


# Samples and matches

# Enough that most batches hold one list, and few enough for the processor's cache.
_TABLES_AT_ONCE = 16_384


@compiled
def sample_gains(decks: Decks, deal: Deal, key: Word, gains: Floats) -> None:
    """Fill `gains[seat, sample, turn]` for the first list."""
    by_hand, by_place = gains.reshape(-1, deal.turns), np.zeros(NEVER + 1)
    for start in range(0, len(by_hand), LANES):
        keys = np.empty(min(LANES, len(by_hand) - start), np.uint64)
        for lane in range(len(keys)):
            keys[lane] = substream(key, start + lane)
        second = np.arange(start, start + len(keys)) >= gains.shape[1]
        places = play(decks, deal, np.zeros(len(keys), np.uint32), second, keys)
        for lane in range(len(keys)):
            for card in range(len(places)):
                by_place[places[card, lane]] += decks.value[0, card]
            for turn in range(deal.turns):
                by_hand[start + lane, turn], by_place[PLAYED + turn] = by_place[PLAYED + turn], 0.0


@compiled
def play_round(
    decks: Decks,
    deal: Deal,
    turn_weights: Floats,
    lineup: Lineup,
    archetype: Ints,
    skill: Floats,
    shift: int,
    key: Word,
    wins: Ints,
    pair_wins: Ints,
) -> int:
    """A `PlayRound`, once it is given the packed lists, the rules and `turn_weights[pace, turn]`."""
    half, first_player_wins = len(archetype) // 2, 0
    for start in range(0, half, _TABLES_AT_ONCE):
        tables = min(_TABLES_AT_ONCE, half - start)
        seats, rows, paces = np.empty((3, 2 * tables), np.uint32)
        keys = np.empty(2 * tables, np.uint64)
        for table in range(tables):
            match = substream(key, start + table)
            first, second = seats_at(start + table, half, shift, match)
            seats[table], seats[tables + table] = first, second
            paces[table] = paces[tables + table] = lineup.speed[archetype[first]] + lineup.speed[archetype[second]]
            for side in range(2):
                hand = side * tables + table
                rows[hand] = list_of(lineup, archetype[seats[hand]], uniform(match, 1 + side))
                keys[hand] = substream(match, 3 + side)
        scores = _scores(decks, deal, turn_weights, lineup.offset, rows, paces, keys)
        for table in range(tables):
            first, second = seats[table], seats[tables + table]
            lead = lineup.bias[archetype[first], archetype[second]] + lineup.first_player + skill[first] - skill[second]
            won = wins_with(lead + scores[table] - scores[tables + table], uniform(substream(key, start + table), 5))
            winner, loser = (first, second) if won else (second, first)
            wins[winner] += 1
            pair_wins[archetype[winner], archetype[loser]] += 1
            first_player_wins += won
    return first_player_wins


@inlined
def _scores(
    decks: Decks, deal: Deal, turn_weights: Floats, offset: Floats, rows: Ints, paces: Ints, keys: Ints
) -> Floats:
    """Play these hands, of which the later half go second."""
    weights = np.zeros((len(turn_weights), NEVER + 1))  # by a card's place
    for pace in range(len(turn_weights)):
        for turn in range(deal.turns):
            weights[pace, PLAYED + turn] = turn_weights[pace, turn]
    scores, order = np.empty(len(rows)), _by_list(rows, len(offset))
    for start in range(0, len(rows), LANES):
        hands = order[start : start + LANES]
        places = play(decks, deal, rows[hands], hands >= len(rows) // 2, keys[hands])
        for lane in range(len(hands)):
            row, pace = rows[hands[lane]], paces[hands[lane]]
            score = offset[row, pace]
            for card in range(len(places)):
                score += decks.value[row, card] * weights[pace, places[card, lane]]
            scores[hands[lane]] = score
    return scores


@inlined
def _by_list(rows: Ints, lists: int) -> Ints:
    """A stable `argsort`, by counting."""
    ends, order = np.bincount(rows, minlength=lists).cumsum(), np.empty(len(rows), np.uint32)
    for hand in range(len(rows) - 1, -1, -1):
        ends[rows[hand]] -= 1
        order[ends[rows[hand]]] = hand
    return order
