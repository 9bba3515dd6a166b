"""The compiled kernel, against closed forms and hands whose play is certain."""

from math import comb

import numpy as np
import pytest
from scipy.special import expit

from deckflux.core.cards import Card, DeckList
from deckflux.sim.match import hearthstone_kernel as kernel
from deckflux.sim.rules import Rules
from support.scores import sample_scores

# Copies, turn: keep going first, keep going second, full mulligan going first, full mulligan going second.
EXACT_ODDS = {
    (2, 1): (0.2529, 0.3103, 0.4125, 0.5098),
    (2, 4): (0.4184, 0.4690, 0.5427, 0.6226),
    (1, 4): (0.2333, 0.2667, 0.3185, 0.3795),
    (6, 2): (0.7017, 0.7733, 0.8644, 0.9265),
}
WEIGHTS = 0.1 * expit((10 - np.arange(1, 15)) / 1.5)
MIDRANGE = 2


def cards_seen(rules, turn, second, rejects, samples):
    """For each game, a mask of the cards kept or drawn by `turn`. `rejects` is the mask of those to replace."""
    rng, bits = np.random.default_rng(0), 1 << np.arange(rules.deck_size, dtype=np.uint64)
    last_seen = kernel.DEALT + turn - (not (second or rules.first_turn_draw))
    sizes = (rules.deck_size, rules.second_hand if second else rules.first_hand)
    sizes = [np.full(kernel.LANES, size, np.uint8) for size in sizes]
    rejected = np.repeat((bits & np.uint64(rejects) > 0).astype(np.uint8)[:, None], kernel.LANES, axis=1)
    places, seen = np.zeros_like(rejected), []
    for _ in range(0, samples, kernel.LANES):
        kernel.shuffle(places, *sizes, rejected, rng.integers(2**64, size=kernel.LANES, dtype=np.uint64))
        seen.append(bits @ (places <= last_seen))
    return np.concatenate(seen)


@pytest.mark.parametrize(("copies", "turn"), EXACT_ODDS)
def test_draw_odds_match_the_exact_table(copies, turn):
    wanted, others = 2**copies - 1, 2**30 - 2**copies
    seats = [(False, 0), (True, 0), (False, others), (True, others)]
    seen = [cards_seen(Rules(), turn, second, rejects, 400_000) for second, rejects in seats]
    assert [np.mean(masks & np.uint64(wanted) > 0) for masks in seen] == pytest.approx(
        EXACT_ODDS[copies, turn], abs=0.003
    )


def test_a_rejected_card_is_no_replacement_but_can_be_drawn_later():
    rules = Rules(deck_size=6, first_hand=3, second_hand=3, first_turn_draw=False)
    # Cards 0-2 are rejected. One of them stays only as the replacement for another, never for itself.
    hands = cards_seen(rules, 1, False, 0b111, 100_000)
    assert np.mean(hands == 0b111000) == pytest.approx((1 + 9 * 1 / 3 + 9 * 1 / 3 + 1) / comb(6, 3), abs=0.005)
    assert (cards_seen(rules, 4, False, 0b111, 100) == 0b111111).all()


def scores_of(cards, rules=None, **keys):
    return sample_scores(DeckList("test", tuple(cards), **keys), rules or Rules(), 4000)[:, :, MIDRANGE]


def test_a_deck_of_three_drops_plays_its_curve_and_the_coin_buys_a_turn():
    first, second = scores_of([Card("x", 3)] * 30)
    assert first == pytest.approx(2.5 * WEIGHTS @ [0, 0, 1, 1, 1, 2, 2, 2, 3, 1, 1, 1, 1, 1])
    assert second == pytest.approx(2.5 * WEIGHTS @ [0, 1, 1, 1, 1, 2, 2, 2, 3, 1, 1, 1, 1, 1])


def test_a_full_hand_burns_the_cards_drawn():
    rules = Rules(hand_limit=5, coin=False, starting_mana=1, max_mana=100, turns=14)
    first, _ = scores_of([Card("x", 7)] * 30, rules)
    roomy, _ = scores_of([Card("x", 0, power=1)] * 30, Rules(hand_limit=3, second_hand=2))
    assert first == pytest.approx(4.5 * WEIGHTS @ ([0] * 6 + [1] * 7 + [2]))
    assert roomy == pytest.approx(WEIGHTS @ ([3] + [1] * 13))  # the fourth card, drawn on turn 1, is lost


def test_cards_that_draw_keep_the_hand_full_until_the_deck_runs_out():
    first, _ = scores_of([Card("x", 1, draws=1)] * 30, Rules(hand_limit=30))
    assert first == pytest.approx(1.5 * WEIGHTS[:8] @ [1, 2, 3, 4, 5, 6, 7, 2])


def test_a_worthless_card_is_never_played():
    assert not scores_of([Card("x", 2, power=1.0, draws=1)] * 30).any()


def test_the_key_bonus_comes_when_every_key_card_has_been_played():
    keys = [Card(name, 0, power=1e-9, key=True) for name in "ab"]
    first, _ = scores_of(keys + [Card("blank", 0, power=0)] * 28, Rules(mulligan="keep", hand_limit=30))
    both_by_turn = np.array([0] + [comb(3 + turn, 2) / comb(30, 2) for turn in range(1, 15)])
    assert first.mean() == pytest.approx(10 * WEIGHTS @ np.diff(both_by_turn), abs=0.015)
