"""Played matches against the observed ones, and what a card change does under each preset."""

import itertools
from dataclasses import replace

import numpy as np
import pytest
from scipy.special import expit

from benchmarks.workloads import starter
from deckflux import InputError
from deckflux.core.cards import Card, DeckList
from deckflux.sim.expectation import expect
from deckflux.sim.match.game import Archetype, Game, play_matches
from deckflux.sim.match.games import as_played, engine_for
from deckflux.sim.match.win_chances import over_seats
from deckflux.sim.rules import Rules
from deckflux.sim.scenario.loading import load_setup
from deckflux.studies.balance.levers import Budget, list_moves

OBSERVED = np.array([[0.5, 0.7, 0.35], [0.3, 0.5, 0.85], [0.65, 0.15, 0.5]])


def unknown_list(size):
    return DeckList("Deck", tuple(Card(f"Card {n // 4}", 0, has_cost=False) for n in range(size)))


def points_lost(setup, deck, **keys):
    """By `deck` against the others, in period 1."""
    world = setup.world()
    index, before = world.find_archetype(deck), world.game.win_rates
    scenario = setup.scenario.with_settings({"events": [{"kind": "nerf", **keys}]})
    scenario.events[0].apply(world)
    spared = [other for other in range(len(world.names)) if other not in world.roster.hit]
    return 100 * (before - world.game.win_rates)[index, spared].mean()


def test_best_of_three_against_every_order_of_results():
    edge = np.array([[0.3, 1.1], [-0.4, 0.3]])

    def by_enumeration(lead):
        on_play, on_draw, total = expit(edge[0, 1] + lead), 1 - expit(edge[1, 0] - lead), 0
        for lost_last, *results in itertools.product([True, False], repeat=4):
            chance = 0.5
            for won in results:
                wins = on_play if lost_last else on_draw
                chance, lost_last = chance * (wins if won else 1 - wins), not won
            total += chance * (sum(results) >= 2)
        return total

    win_rates, slopes = over_seats(expit(edge), expit(edge) * expit(-edge), 3)
    assert win_rates == pytest.approx(np.array([[0.5, by_enumeration(0)], [1 - by_enumeration(0), 0.5]]))
    assert slopes[0, 1] == pytest.approx((by_enumeration(1e-5) - by_enumeration(-1e-5)) / 2e-5)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("keys", "sizes", "skill"),
    [
        ({"preset": "magic"}, (60, 61, 250), 0.15),
        ({"preset": "magic", "best_of": 1}, (60, 80, 100), 0.15),
        ({"preset": "pocket"}, (20, 20, 20), 0.15),
        ({"preset": "plain", "best_of": 3, "first_player_win_rate": 0.75}, (40, 40, 55), 0.5),
    ],
    ids=str,
)
def test_played_matches_reproduce_the_observed_ones(keys, sizes, skill):
    rules, rng = Rules(**keys), np.random.default_rng(1)
    lists = [unknown_list(size) for size in sizes]
    swingy = replace(lists[0], cards=(Card("Bomb", 1, power=9, types="Sorcery"),) * 4 + lists[0].cards[4:])
    by_name = as_played({"Aggro": (lists[0], swingy), "Control": (lists[1],), "Third": (lists[2],)}, rules)
    archetypes = [Archetype.fresh(name, own, engine_for(rules)) for name, own in by_name.items()]
    game = Game(engine_for(rules), archetypes, OBSERVED, np.full(3, 1 / 3), skill**2)
    wins = play_matches(game, np.arange(60_000, dtype=np.int32) % 3, rng.normal(0, skill, 60_000), 5, rng).pair_wins
    assert game.win_rates == pytest.approx(OBSERVED)
    assert wins / (wins + wins.T) == pytest.approx(OBSERVED, abs=0.01)


@pytest.mark.slow
def test_the_loser_of_a_game_goes_first_in_the_next():
    engine = engine_for(Rules(preset="plain", best_of=3, first_player_win_rate=0.8))
    game = Game(engine, [Archetype.fresh("Deck", [], engine)], np.full((1, 1), 0.5), np.ones(1), 0.0)
    results = play_matches(game, np.zeros(20_000, np.int32), np.zeros(20_000), 4, np.random.default_rng(1))
    win_win, win_lose_win, lose_win_win = 0.8 * 0.2, 0.8**3, 0.2 * 0.8 * 0.2
    assert results.first_player_wins / 40_000 == pytest.approx(win_win + win_lose_win + lose_win_win, abs=0.008)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("preset", "deck", "card", "changes"),
    [
        ("magic", "Cinder Rush", "Cinder Runner", ("stat", "text", "mana")),
        ("pocket", "Pyrolisk ex", "Pyrolisk ex", ("stat", "text")),
        ("plain", "Wolf Pack", "Wolf Alpha", ("stat", "text")),
    ],
)
def test_a_usual_nerf_to_a_central_card_costs_a_few_points(preset, deck, card, changes):
    setup = starter(preset)
    for change in changes:
        assert 2 < points_lost(setup, deck, card=card, change=change, role="core") < 4.3


@pytest.mark.slow
def test_cards_without_data_take_nerfs_of_the_same_size():
    known = starter("magic")
    unknown = load_setup(known.scenario.with_settings({"meta.card_file": None}))
    assert not unknown.world().cards()["Cinder Runner"].has_cost
    for keys in ({"change": "stat"}, {"change": "mana"}, {"cost": 2}):
        with_data, without = (
            points_lost(each, "Cinder Rush", card="Cinder Runner", **keys) for each in (known, unknown)
        )
        assert without == pytest.approx(with_data, rel=0.25)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("preset", "keys", "message"),
    [
        ("pocket", {"kind": "nerf", "card": "Tonic", "cost": 2}, "cards cost no mana"),
        ("plain", {"kind": "buff", "card": "Scout", "change": "mana"}, "cards cost no mana"),
        ("magic", {"kind": "nerf", "card": "Furnace Vault", "cost": 1}, "is a land"),
        ("magic", {"kind": "rules", "max_mana": 5}, "max_mana means nothing"),
        ("magic", {"kind": "rules", "preset": "pocket"}, "preset is fixed"),
    ],
)
def test_changes_that_mean_nothing_are_refused(preset, keys, message):
    with pytest.raises(InputError, match=message):
        expect(setup := starter(preset, events=[keys]), setup.scenario.events)


@pytest.mark.slow
def test_shorter_matches_bring_win_rates_nearer_to_even():
    setup = starter("magic", events=[{"kind": "rules", "best_of": 1}])
    world = setup.world()
    before = world.game.win_rates
    setup.scenario.events[0].apply(world)
    assert world.game.win_rates - 0.5 == pytest.approx((before - 0.5) / 1.5, abs=0.003)


@pytest.mark.slow
def test_balance_offers_no_cost_where_there_is_none():
    pocket, magic = starter("pocket").world(), starter("magic").world()
    assert {move.lever for move in list_moves(Budget(), pocket)} == {"power"}
    with pytest.raises(InputError, match="cards cost no mana"):
        list_moves(Budget(levers=["cost"]), pocket)
    priced = {move.target for move in list_moves(Budget(levers=["cost"]), magic)}
    assert priced == {name for name, card in magic.cards().items() if "Land" not in card.types}


@pytest.mark.parametrize(
    ("keys", "deck", "message"),
    [
        ({}, unknown_list(60), r"'Card 0' has no cost.*\[rules\] preset = \"magic\""),
        ({}, DeckList("", (Card("x", 1),) * 60), r'holds 30.*\[rules\] preset = "magic"'),
        ({}, DeckList("", (Card("x", 1),) * 20), r'holds 30.*\[rules\] preset = "pocket"'),
        ({}, DeckList("", (Card("x", 1),) * 29), "deck_size$"),
        ({"preset": "magic"}, unknown_list(59), "holds at least 60"),
        ({"preset": "magic"}, unknown_list(251), "at most 250"),
        ({"preset": "pocket"}, unknown_list(21), "holds 20"),
    ],
)
def test_lists_that_cannot_be_played(keys, deck, message):
    with pytest.raises(InputError, match=message):
        engine_for(Rules(**keys)).check_list(deck)
