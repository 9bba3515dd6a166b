"""What a change to a card does: to win rates, to players, and with a playtest."""

import numpy as np
import pytest

from deckflux.core.cards import CardChange
from deckflux.core.errors import InputError
from deckflux.sim.events import Event
from deckflux.sim.expectation import expect
from deckflux.sim.scenario.draws import draws_of
from deckflux.sim.scenario.loading import load_setup
from deckflux.studies.whatif import run
from support.metas import make_series
from support.scenarios import SHARES, WIN_RATES, expected, nerf

START = np.array(list(SHARES.values()))
ROGUE, PRIEST, ZOO, JADE, MILL, AGGRO = range(6)
OWN = {"kind": "nerf", "card": "Jade Druid card 2", "cost": 4, "role": "core"}
SHARED = {"kind": "nerf", "card": "Slayer", "cost": 6}


def points(run):
    return 100 * (run.world.game.win_rates - WIN_RATES) @ START


def log_odds_moved(run, deck, period=-1):
    share = run.shares[period, deck]
    return np.log(share / (1 - share) * (1 - START[deck]) / START[deck])


@pytest.mark.slow
@pytest.mark.parametrize(("change", "a_copy"), [("mana", 1.1), ("stat", 1.4), ("text", 2.0)])
@pytest.mark.parametrize(("kind", "sign"), [("nerf", -1), ("buff", 1)])
def test_the_usual_change_of_each_kind_costs_what_real_ones_have(meta, change, a_copy, kind, sign):
    moved = points(expected(meta, [{"kind": kind, "card": OWN["card"], "change": change}], periods=1))
    assert moved[JADE] / (1 - START[JADE]) / 2 == pytest.approx(sign * a_copy, rel=0.3)


@pytest.mark.slow
def test_most_of_a_card_nerfs_loss_is_there_in_its_own_period(meta):
    for event, deck in ((OWN, JADE), (SHARED | {"role": "core"}, ROGUE)):
        lost = START[deck] - expected(meta, [event], periods=12).shares[[1, -1], deck]
        assert lost[0] > 0.7 * lost[1] > 0.03


@pytest.mark.parametrize("field_strength", [0.05, 0.2])
def test_a_core_card_takes_the_whole_of_ownership_and_its_win_rate_is_not_counted_twice(meta, field_strength):
    plain = {"field_strength": field_strength, "win_rate_strength": 0, "frequency_strength": 0, "loss_factor": 1}
    even = meta | {"data": make_series({0: SHARES})}
    run = expected(
        even, [OWN | {"cost": None, "change": "text"}], behaviour=plain | {"char": 1, "overlap": 0}, periods=12
    )
    assert log_odds_moved(run, JADE) == pytest.approx(-1.7, abs=0.2)


@pytest.mark.slow
def test_with_the_new_parts_off_a_card_nerf_is_its_change_of_win_rate(meta):
    card = expected(meta, [OWN], patches={"ownership": 0, "announced": False})
    both = [nerf(deck, points(card)[at] / 100) for deck, at in (("Jade Druid", JADE), ("Aggro Druid", AGGRO))]
    stated = expected(meta, both, patches={"announced": False})
    assert card.shares[1] == pytest.approx(START, abs=1e-6)
    assert card.shares == pytest.approx(stated.shares, abs=0.002)


@pytest.mark.slow
def test_the_loss_grows_smoothly_from_nothing(meta):
    changes = [-0.0, -0.01, *np.linspace(-0.1, -1, 10)]
    moved = [log_odds_moved(expected(meta, [OWN | {"cost": None, "power_change": each}]), JADE) for each in changes]
    assert moved[0] == pytest.approx(0, abs=1e-5)
    assert moved[1] == pytest.approx(moved[2] / 10, rel=0.1)
    assert -0.5 < np.diff(moved).min() <= np.diff(moved).max() < 0


@pytest.mark.slow
def test_a_change_counts_the_same_in_halves_and_from_a_users_own_event(meta):
    class Errata(Event):
        def apply(self, world):
            world.change_cards(CardChange(frozenset({"Slayer"}), power_change=-0.5))

    whole, half = (SHARED | {"cost": None, "power_change": change} for change in (-0.5, -0.25))
    shares = expected(meta, [whole]).shares
    assert expected(meta, [half, half]).shares == pytest.approx(shares, abs=0.001)
    assert expected(meta, [Errata()]).shares == pytest.approx(shares, abs=1e-6)


@pytest.mark.slow
def test_a_buff_draws_players_beyond_its_win_rate(meta):
    buff = {"kind": "buff", "card": OWN["card"], "cost": 1, "role": "core"}
    pulled, plain = (expected(meta, [buff], patches=keys) for keys in ({"buff_pull": 0.8}, {"buff_pull": 0}))
    assert log_odds_moved(pulled, JADE) > log_odds_moved(plain, JADE) + 0.2 > 0.4


@pytest.mark.slow
@pytest.mark.parametrize("ranges", [{}, {"card_size": [1, 4], "appeal_shock": [0, 0.3], "reaction": 0.3}])
@pytest.mark.parametrize("event", [SHARED, OWN, OWN | {"kind": "buff", "cost": 2}, nerf()])
def test_the_central_change_is_in_the_middle_of_the_draws(meta, event, ranges):
    setup = load_setup({"meta": meta, "events": [event], "periods": 4, "uncertainty": {"draws": 60} | ranges})
    central, drawn = expect(setup, setup.scenario.events), []
    for assumed in draws_of(setup, range(60)):
        shares = expect(setup, setup.scenario.events, setup.world(assumed)).shares
        drawn.append(shares[-1] - shares[0])
    below = (np.array(drawn) < central.shares[-1] - START).mean(axis=0)
    assert np.abs(below[list(central.world.roster.hit)] - 0.5).max() <= 0.15


@pytest.mark.slow
def test_a_playtest_is_weighed_against_the_calibration_by_its_games(meta):
    def moved(**keys):
        return points(expected(meta, [SHARED | keys], periods=1))[[ROGUE, MILL]]

    measured, usual = {"Tempo Rogue": -0.05, "mill rogue": 0.01}, moved()
    assert moved(playtest=measured, playtest_games=10**8) == pytest.approx([-5, 1], abs=0.25)
    assert moved(playtest=measured, playtest_games=1) == pytest.approx(usual, abs=0.02)
    last = SHARED | {"playtest": measured, "playtest_games": 10**8}
    both = expected(meta, [{"kind": "nerf", "card": "Mare", "cost": 8}, last], periods=1)
    assert points(both)[[ROGUE, MILL]] == pytest.approx([-5, 1], abs=0.25)
    # 625 games have a standard error of 2 points, which is the calibration's own.
    between = moved(playtest={"Mill Rogue": -0.06}, playtest_games={"Mill Rogue": 625})[1]
    assert between == pytest.approx((usual[1] - 6) / 2, abs=0.3)


def test_a_playtest_against_unchanged_decks_is_the_decks_own_change(meta):
    def hit(**keys):
        event = SHARED | {"playtest": {"Tempo Rogue": -0.02}, "playtest_games": 10**8} | keys
        return next(hit.points for hit in expected(meta, [event], periods=1).card_effects[0].hits if hit.deck == ROGUE)

    assert hit(playtest_against="unchanged") == pytest.approx(-2, abs=0.01)
    assert hit() < -2 / (1 - START[ROGUE])  # its mirror matches hid that much of the loss


@pytest.mark.slow
def test_a_playtest_narrows_the_intervals(meta):
    def widths(**keys):
        result = run({"meta": meta, "events": [OWN | keys], "uncertainty": {"draws": 20}}, agents=False, jobs=1)
        rows = (table.query("archetype == 'Jade Druid'") for table in (result.effects, result.card_changes))
        return np.array([(row["high"] - row["low"]).item() for row in rows])

    untested, tested = widths(), widths(playtest={"Jade Druid": -0.02}, playtest_games=20_000)
    assert (tested < [1, 0.25] * untested).all()


@pytest.mark.slow
@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"playtest": {"Zoo Warlock": -0.01}}, "no list of that deck holds 'Slayer'"),
        ({"playtest": {"Tempo Rogue": -2}}, "for -2 points write -0.02"),
        ({"playtest": {"Tempo Rogue": 0, "tempo rogue": 0}}, "twice"),
        ({"playtest_games": 100}, "go with playtest"),
        ({"playtest": {"Tempo Rogue": 0}, "playtest_games": {"Mill Rogue": 9}}, "only one of"),
        ({"playtest": {"Tempo Rogue": 0}, "playtest_games": 0}, "playtest_games"),
        ({"change": "words"}, "text"),
        ({"role": "key"}, "filler"),
        ({"role": {"Jade Druid": "core"}}, "no list of that deck holds"),
    ],
)
def test_a_faulty_card_change_is_refused(meta, keys, message):
    with pytest.raises(InputError, match=message):
        expected(meta, [SHARED | keys])
