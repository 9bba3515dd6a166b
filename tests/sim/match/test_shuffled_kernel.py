"""Opening hands, mulligans and land drops against closed forms. Only the cards that a test counts have value."""

from dataclasses import replace
from math import comb

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.stats import hypergeom

from deckflux.core.cards import Card, CardChange, DeckList
from deckflux.sim.match.shuffled_engine import sample_gains, with_lands
from deckflux.sim.rules import Rules

pytestmark = pytest.mark.slow

GAMES = 60_000
LAND = Card("Land", 0, power=1, types="Land")
BARE_LAND = Card("Land", 0, types="Land")
BLANK = Card("Blank", 0, power=0, types="Sorcery")
COUNTED = Card("Counted", 0, power=1, types="Sorcery")
BASIC = Card("Basic", 0, power=1, types="Basic Pokémon")


def played_by_turn(cards, games=GAMES, undrawn=0, **rules):
    """`[seat, game, turn]`."""
    return sample_gains(DeckList("", tuple(cards), undrawn=undrawn), Rules(**rules), games).cumsum(axis=2)


def assert_follows(counts, chances):
    assert np.bincount(counts.astype(int), minlength=len(chances)) / len(counts) == pytest.approx(chances, abs=0.007)


@pytest.mark.parametrize(("size", "lands"), [(60, 24), (80, 30), (250, 100)])
def test_land_drops_on_the_play_and_on_the_draw(size, lands):
    drops = played_by_turn([LAND] * lands + [BLANK] * (size - lands), preset="magic", mulligan="keep")
    for seat in (0, 1):
        for turn in (1, 3, 5):
            exact = hypergeom.sf(turn - 1, size, lands, 6 + turn + seat)
            assert (drops[seat, :, turn - 1] == turn).mean() == pytest.approx(exact, abs=0.007)
    assert np.diff(drops).max() == 1


@pytest.mark.parametrize("lands", [15, 24, 38])
def test_the_london_mulligan_keeps_two_to_five_lands_and_stops_at_five_cards(lands):
    dealt = hypergeom.pmf(np.arange(8), 60, lands, 7)
    back = 1 - dealt[2:6].sum()
    # By the lands dealt, those left once one card or two have gone to the bottom.
    of_six, of_five = [0, 1, 2, 3, 3, 4, 5, 6], [0, 1, 2, 3, 3, 3, 4, 5]
    exact = np.zeros(8)
    exact[2:6] = dealt[2:6]
    np.add.at(exact, of_six[2:6], back * dealt[2:6])
    np.add.at(exact, of_five, back**2 * dealt)
    rules = {"preset": "magic", "turn_draws": 0}
    assert_follows(played_by_turn([LAND] * lands + [BLANK] * (60 - lands), **rules)[0, :, -1], exact)
    hands = played_by_turn([LAND] * lands + [COUNTED] * (60 - lands), **rules)[0, :, -1]
    assert_follows(7 - hands, [1 - back, back * (1 - back), back**2])


def test_a_card_put_on_the_bottom_is_not_drawn():
    rules = {"preset": "magic", "deck_size": 10, "min_lands": 7, "max_lands": 7}
    assert (played_by_turn([LAND] * 4 + [COUNTED] * 6, 500, **rules)[:, :, -1] == 8).all()


def test_a_list_that_does_not_live_by_lands_keeps_its_seven_cards():
    assert (played_by_turn([LAND] * 4 + [COUNTED] * 56, 500, preset="magic", turn_draws=0)[:, :, -1] == 7).all()


def test_a_spell_waits_for_its_lands():
    three = Card("Three", 3, power=2.5, types="Creature")
    cast = played_by_turn([BARE_LAND] * 24 + [three] * 4 + [BLANK] * 32, preset="magic", mulligan="keep")[0]
    ways = sum(comb(24, n) * (comb(36, 9 - n) - comb(32, 9 - n)) for n in range(3, 10))
    assert not cast[:, 1].any()
    assert_follows(cast[:, 2], [1 - ways / comb(60, 9), ways / comb(60, 9)])


def test_a_commander_is_always_at_hand():
    played = played_by_turn([BARE_LAND] * 36 + [BLANK] * 63 + [COUNTED], 2000, undrawn=1, preset="magic")
    assert (played == 1).all()


@pytest.mark.parametrize("basics", [1, 4])
def test_a_pocket_hand_always_holds_a_basic(basics):
    exact = hypergeom.pmf(np.arange(basics + 1), 20, basics, 5)
    exact[:2] = 0, exact[0] + exact[1]
    hands = played_by_turn([BASIC] * basics + [BLANK] * (20 - basics), preset="pocket", turn_draws=0)[0, :, 0]
    assert hands.min() == 1
    assert_follows(hands, exact)


@pytest.mark.parametrize(("preset", "size"), [("pocket", 20), ("plain", 40)])
def test_without_basics_or_mana_draws_are_hypergeometric(preset, size):
    dear = Card("Dear", 9, power=1)
    played = played_by_turn([dear] * 3 + [BLANK] * (size - 3), preset=preset, turn_draws=2, first_turn_draw=False)
    for seat, turn, seen in ((0, 0, 5), (1, 0, 7), (0, 2, 9)):
        assert_follows(played[seat, :, turn], hypergeom.pmf(np.arange(4), size, 3, seen))


@settings(max_examples=25, derandomize=True, deadline=None)
@given(st.integers(7, 250), st.integers(0, 3), st.integers(0, 20))
def test_each_card_of_any_deck_is_played_once(size, draws, hand):
    cards = [Card(f"Card {n}", 0, power=n + 1, draws=draws) for n in range(size)]
    rules = {"preset": "plain", "deck_size": size, "first_hand": min(hand, size), "turns": 60, "turn_draws": 5}
    assert (played_by_turn(cards, 5, **rules)[:, :, -1] == size * (size + 1) / 2).all()


@pytest.mark.parametrize(("basics", "spells", "lands"), [(0, 0, 21), (5, 20, 21), (25, 0, 25), (4, 50, 10)])
def test_cards_without_data_make_up_the_usual_lands(basics, spells, lands):
    unknown = [Card(f"Card {n}", 2, has_cost=False) for n in range(60 - basics - spells)]
    copies = with_lands(DeckList("", (*[BARE_LAND] * basics, *[COUNTED] * spells, *unknown)))
    assert sum(copy.cost is None for copy in copies) == lands


def test_the_stand_in_for_a_land_is_a_weaker_land():
    deck = DeckList("", (replace(BARE_LAND, power=0),) * 24 + (BLANK,) * 36)
    banned = CardChange(frozenset({"Land"}), power_change=-1, stand_in=True)(deck)
    drops = played_by_turn([LAND] * 24 + [BLANK] * 36, 500, preset="magic")
    assert not played_by_turn(deck.cards, 500, preset="magic").any()
    assert (played_by_turn(banned.cards, 500, preset="magic") == -drops).all()
