"""Win rates as means over draws, and what card changes do to them."""

import itertools
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import expit

from deckflux.core.cards import Card, CardChange, DeckList
from deckflux.sim.match.game import Archetype, Game, play_matches, score_change
from deckflux.sim.match.hearthstone_engine import Hearthstone
from deckflux.sim.match.threads import limit_threads
from deckflux.sim.rules import Rules
from support.scores import sample_scores

RULES = Rules()
ENGINE = Hearthstone(RULES)
OBSERVED = np.array([[0.5, 0.7, 0.15], [0.3, 0.5, 0.55], [0.85, 0.45, 0.5]])
EVEN = np.full(3, 1 / 3)


def deck_of(costs, keys=(), **fields):
    cards = [Card(f"card {n}", cost, key=n in keys, draws=n % 7 == 6) for n, cost in enumerate(costs)]
    return DeckList("test", tuple(cards * 2), **fields)


def game_of(*lists, skill_variance=0.0):
    archetypes = [
        Archetype.fresh("test", lists, ENGINE),
        *(Archetype.fresh(n, [], ENGINE) for n in ("aggro", "control")),
    ]
    return Game(ENGINE, archetypes, OBSERVED, EVEN, skill_variance)


def patch(game, direction, size=1.0, **fields):
    patched = game.copy()
    change = CardChange(frozenset({"card 0"}), **fields)
    patched.apply_score_change(0, score_change(game.builds[0], change, direction), size)
    return (patched.win_rates - game.win_rates)[0] @ EVEN


COMBO = deck_of([1, 2, 2, 3, 3, 3, 4, 4, 5, 5, 6, 2, 1, 7, 2], keys=(0, 1))


def test_the_quadrature_matches_brute_force_over_sampled_hands():
    game = game_of(COMBO)
    for i, j in itertools.combinations(range(3), 2):
        pace = game.archetypes[i].speed + game.archetypes[j].speed
        own, other = (
            sample_scores(played.deck, RULES, 8192)[:, :, pace] + played.offset[pace]
            for played in (game.archetypes[i].lists[0], game.archetypes[j].lists[0])
        )
        leads = [own - np.roll(other[::-1], shift, axis=1) for shift in range(1, 40)]
        brute = expit(game.bias[i, j] + np.array(leads) + np.array([[1], [-1]]) * game.first_player).mean()
        assert brute == pytest.approx(OBSERVED[i, j], abs=0.001)


def test_played_matches_follow_weighted_lists_after_one_of_them_is_nerfed():
    game = game_of(replace(COMBO, weight=3), deck_of([2] * 15))
    first, second = game.archetypes[0].lists
    game.set_lists(0, [replace(first, offset=first.offset - 1), second])
    deck = np.arange(60_000, dtype=np.int32) % 3
    wins = play_matches(game, deck, np.zeros(len(deck)), 10, np.random.default_rng(1)).pair_wins
    assert game.win_rates[0, 1] < 0.6
    assert wins / (wins + wins.T) == pytest.approx(game.win_rates, abs=0.007)


def test_threads_do_not_change_a_result():
    deck, skill = np.arange(9001, dtype=np.int32) % 3, np.linspace(-1, 1, 9001)
    alone = play_matches(game_of(COMBO), deck, skill, 5, np.random.default_rng(1))
    with limit_threads(2):
        together = play_matches(game_of(COMBO), deck, skill, 5, np.random.default_rng(1))
    assert np.array_equal(alone.wins, together.wins)
    assert np.array_equal(alone.pair_wins, together.pair_wins)
    assert alone.wins.sum() == alone.losses.sum() == alone.pair_wins.sum() == 4500 * 5
    assert alone.wins[-1000:].mean() > alone.wins[:1000].mean() + 1  # skill counts


@pytest.mark.slow
@given(st.lists(st.integers(0, 10), min_size=15, max_size=15), st.integers(1, 4), st.booleans())
def test_a_cost_increase_always_hurts_and_by_about_as_much_on_any_card(costs, increase, is_key):
    game = game_of(deck_of(costs, keys=(0, 1) if is_key else ()))
    dearer = patch(game, "worse", cost=costs[0] + increase)
    assert -0.05 * increase < dearer < -0.002


def test_card_size_scales_a_change():
    game = game_of(deck_of([3, 1, 1, 2, 2, 2, 3, 3, 4, 4, 5, 5, 6, 7, 1]))
    assert patch(game, "worse", 3.0, cost=4) == pytest.approx(3 * patch(game, "worse", cost=4), rel=0.05)
    assert patch(game, "better", cost=2) > 0.003
