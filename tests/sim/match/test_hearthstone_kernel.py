"""Hands played side by side, against plain Python that plays one card at a time."""

import random

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from benchmarks.plain_match import PlainGame
from deckflux.core.cards import Card, DeckList
from deckflux.sim.match import hearthstone_engine as engine
from deckflux.sim.match import hearthstone_kernel as kernel
from deckflux.sim.match.engine import turn_weights
from deckflux.sim.match.game import Archetype, Game, ScoredList, play_matches
from deckflux.sim.match.hearthstone_engine import Hearthstone
from deckflux.sim.rules import Rules

pytestmark = pytest.mark.slow

RULES = st.builds(
    Rules,
    deck_size=st.sampled_from([8, 30, 64]),
    first_hand=st.integers(0, 4),
    second_hand=st.integers(0, 4),
    coin=st.booleans(),
    first_turn_draw=st.booleans(),
    mulligan=st.sampled_from(["keep", "curve", "key"]),
    hand_limit=st.sampled_from([5, 10, 250]),
    starting_mana=st.sampled_from([0, 1, 100]),
    max_mana=st.sampled_from([3, 10, 100]),
    turns=st.sampled_from([3, 14, 60]),
    game_length=st.just(20.0),
)


def any_list(size, rng):
    kinds = [
        Card(
            f"Card {number}",
            cost=rng.choice([0, 1, 2, 3, 4, 6, 9, 100, 300]),
            power=rng.choice([None, None, 0.0, 200.0]),
            draws=rng.choice([0, 0, 0, 1, 2, 300]),
            key=rng.random() < 0.1,
            new_cost=rng.choice([None] * 5 + [0, 7]),
        )
        for number in range(size // 2)
    ]
    return DeckList("Any", tuple(rng.choices(kinds, k=size)))


def game_of(lists, rules):
    engine, count = Hearthstone(rules), len(lists)
    archetypes = [Archetype.fresh("Any", [deck], engine) for deck in lists]
    return Game(engine, archetypes, np.full((count, count), 0.5), np.full(count, 1 / count), 0.0)


@settings(max_examples=60)
@given(RULES, st.integers(0, 1000))
def test_each_lane_scores_what_its_shuffle_does_when_played_alone(rules, seed):
    rng, count = np.random.default_rng(seed), 70
    lists = [any_list(rules.deck_size, random.Random(3 * seed + number)) for number in range(3)]
    decks, plain = engine.pack_lists(lists, rules), PlainGame(game_of(lists, rules), random.Random())
    rows, second = rng.integers(3, size=count, dtype=np.uint32), rng.random(count) < 0.5
    keys = rng.integers(2**64, size=count, dtype=np.uint64)
    played = kernel.play(decks, engine.deal_of(rules), rows, second, keys)
    dealt, sizes = np.zeros((rules.deck_size, kernel.LANES), np.uint8), np.zeros(kernel.LANES, np.uint8)
    sizes[:count] = np.where(second, rules.second_hand, rules.first_hand)
    kernel.shuffle(dealt, kernel.by_lane(decks.size, rows)[0][0], sizes, kernel.by_lane(decks.rejects, rows)[0], keys)
    weights = np.zeros(256)
    weights[kernel.PLAYED : kernel.PLAYED + rules.turns] = turn_weights(rules)[2]

    for lane, (row, size) in enumerate(zip(rows, sizes[:count].tolist(), strict=True)):
        assert sorted(dealt[:, lane] - kernel.DEALT) == [0] * size + list(range(1, rules.deck_size - size + 1))
        order, deck = np.argsort(dealt[:, lane], kind="stable").tolist(), plain.lists[row][0]
        alone = plain.score_of(deck, order[:size], order[size:][::-1], bool(second[lane]), 2) - deck.offset[2]
        assert decks.value[row] @ weights[played[:, lane]] == pytest.approx(alone, abs=1e-9)


def test_lists_of_30_and_40_play_together_as_each_does_alone():
    rules, rng = Rules(), np.random.default_rng(0)
    lists = [any_list(size, random.Random(size)) for size in (30, 40)]
    rows, second = rng.integers(2, size=200, dtype=np.uint32), rng.random(200) < 0.5
    keys = rng.integers(2**64, size=200, dtype=np.uint64)
    mixed = kernel.play(engine.pack_lists(lists, rules), engine.deal_of(rules), rows, second, keys)
    for row, deck in enumerate(lists):
        own, lanes = Rules(deck_size=len(deck.cards)), np.flatnonzero(rows == row)
        alone = kernel.play(engine.pack_lists([deck], own), engine.deal_of(own), 0 * rows, second, keys)
        assert (mixed[[*range(len(deck.cards)), -1]][:, lanes] == alone[:, lanes]).all()
        assert (mixed[len(deck.cards) : -1, lanes] == kernel.NEVER).all()


@pytest.mark.parametrize("players", [2, 450, 40_000])
def test_a_hand_counts_for_the_player_who_holds_it(players):
    strong, blank = (DeckList("Test", (Card("x", 0, power=power),) * 30) for power in (1000.0, 0.0))
    game = game_of([blank, blank], Rules())
    game.set_lists(1, [ScoredList(strong, np.zeros(5))])
    deck = np.arange(players, dtype=np.int32) % 2
    results = play_matches(game, deck, np.zeros(players), 3, np.random.default_rng(1))
    assert results.pair_wins[0, 1] == 0 < results.pair_wins[1, 0]
    assert results.wins.sum() == 3 * players // 2
    assert results.wins[deck == 1].sum() == results.pair_wins[1].sum()
