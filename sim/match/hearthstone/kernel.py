"""Hearthstone's samples and matches, compiled, over batches of `hands`."""

import numpy as np

from deckflux.core.arrays import Floats, Ints
from deckflux.sim.compiled import Word, compiled, inlined, substream, uniform
from deckflux.sim.match.engine import Lineup
from deckflux.sim.match.hearthstone.hands import Deal, Decks, play
from deckflux.sim.match.hearthstone.lanes import DEALT, LANES, NEVER, PLAYED, shuffle, zeros
from deckflux.sim.match.tables import list_of, seats_at, wins_with

# Enough that most batches hold one list, and few enough for the processor's cache.
_TABLES_AT_ONCE = 16_384


@inlined
def _keys_from(key: Word, start: int, end: int) -> Ints:
    """Those of one batch of samples."""
    keys = np.empty(min(LANES, end - start), np.uint64)
    for lane in range(len(keys)):
        keys[lane] = substream(key, start + lane)
    return keys


@compiled
def sample_cards_seen(deal: Deal, second: bool, rejects: Word, turn: int, key: Word, seen: Ints) -> None:
    """Fill `seen` with masks of the cards kept or drawn by `turn`."""
    last_seen = DEALT + (turn if second or deal.first_turn_draw else max(turn - 1, 0))
    hand_sizes = np.full(LANES, deal.second_hand if second else deal.first_hand, np.uint8)
    places, rejected = zeros(deal.deck_size), zeros(deal.deck_size)
    for card in range(deal.deck_size):
        rejected[card] = (rejects >> np.uint64(card)) & np.uint64(1)
    seen[:] = 0
    for start in range(0, len(seen), LANES):
        keys = _keys_from(key, start, len(seen))
        shuffle(places, hand_sizes, rejected, keys)
        for card in range(deal.deck_size):
            for lane in range(len(keys)):
                seen[start + lane] |= np.uint64(places[card, lane] <= last_seen) << np.uint64(card)


@compiled
def sample_gains(decks: Decks, deal: Deal, key: Word, gains: Floats) -> None:
    """Fill `gains[seat, sample, turn]` for the first list."""
    by_hand, by_place = gains.reshape(-1, deal.turns), np.zeros(NEVER + 1)
    for start in range(0, len(by_hand), LANES):
        keys = _keys_from(key, start, len(by_hand))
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
