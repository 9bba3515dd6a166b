"""`balance` and `sweep` over an engine's settings, against an engine whose true matchups are known."""

import itertools
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import deckflux
from deckflux.sim.events.matchups import series_of_matchups
from deckflux.sim.expectation import expect
from deckflux.sim.scenario.loading import load_setup
from deckflux.studies.factors import usual_levels

ENGINE = """
import random

DECKS = ["Ash", "Elm", "Oak", "Yew"]
SETTINGS = {"ash_power": 14, "elm_power": 10, "art": 5, "rules": "new"}

def chance(a, b, settings):
    power = {"Ash": settings["ash_power"], "Elm": settings["elm_power"], "Oak": 10, "Yew": 10}
    return 0.5 + 0.03 * (power[a] - power[b])

def play(a, b, settings, seed):
    return int(random.Random(seed).random() < chance(a, b, settings))
"""
# Dominion, by the bots of an engine that was written elsewhere.
DOMINION = """
import logging
import random

from pyminion.bots import examples
from pyminion.expansions.base import base_set, chapel, smithy
from pyminion.game import Game

logging.disable()
DECKS = {"Money": examples.BigMoney, "Smithy": examples.BigMoneySmithy, "Chapel": examples.ChapelBot}
SETTINGS = {"smithy_draws": 3}

def play(a, b, settings, seed):
    random.seed(seed)
    smithy.play = lambda player, game, **_: (smithy.generic_play(player), player.draw(settings["smithy_draws"]))
    players = [DECKS[a]("a"), DECKS[b]("b")]
    game = Game(players.copy(), [base_set], [smithy, chapel], random_order=False, log_stdout=False)
    winners = game.play().winners
    return (players[0] in winners) / len(winners)
"""
QUICK = {"uncertainty.draws": 20, "periods": 12}


@pytest.fixture(scope="module")
def engine(tmp_path_factory):
    file = tmp_path_factory.mktemp("engine") / "game.py"
    file.write_text(ENGINE)
    return file


def true_top_share(**values):
    code = {}
    exec(ENGINE, code)
    decks, changed = code["DECKS"], code["SETTINGS"] | values
    rates = np.array([[code["chance"](a, b, changed) for b in decks] for a in decks])
    series = series_of_matchups(decks, rates, np.full(rates.shape, 1e6), name="truth")
    return expect(load_setup({"meta": {"data": series}, "periods": 12}), ()).shares[-1].max()


@pytest.mark.slow
def test_the_patch_is_the_smallest_that_truly_works_and_runs_as_written(engine, tmp_path):
    grid = itertools.product(range(10, 15), range(10, 14))
    sizes = {(ash, elm): 4 - ash + elm for ash, elm in grid if true_top_share(ash_power=ash, elm_power=elm) <= 0.54}
    engine = deckflux.load_engine(engine, budget=40_000)
    result = deckflux.balance(engine=engine, max_share=0.54, settings=QUICK, out=tmp_path / "out", jobs=1)
    (event,) = result.events
    patched = {"ash_power": 14, "elm_power": 10} | event.values
    assert "art" not in patched
    assert sizes[patched["ash_power"], patched["elm_power"]] == min(sizes.values())
    assert result.patches["confirmed"][result.chosen]
    assert result.games <= 40_000
    rerun = deckflux.run(tmp_path / "out/patch.toml", engine=engine, agents=False, jobs=1)
    assert rerun.effects["share"].max() == pytest.approx(true_top_share(**patched), abs=0.08)


@pytest.mark.slow
def test_only_the_values_given_are_tried_and_the_budget_is_kept(engine):
    small = deckflux.load_engine(engine, budget=10_000)
    result = deckflux.balance(engine=small, vary={"ash_power": [13, 20]}, max_share=0.3, settings=QUICK, jobs=1)
    assert (result.met, [event.values for event in result.events]) == (False, [{"ash_power": 13}])
    assert result.games <= 10_000


@pytest.mark.slow
def test_nerfs_only_rules_out_a_setting_that_helps_a_deck(engine):
    keys = {"vary": {"elm_power": [10, 14]}, "max_share": 0.7, "settings": QUICK, "jobs": 1}
    engine = deckflux.load_engine(engine, budget=10_000)
    assert deckflux.balance(engine=engine, **keys).met
    assert not deckflux.balance(engine=engine, nerfs_only=True, **keys).events


@pytest.mark.parametrize(
    ("keys", "code"),
    [
        ({"vary": {"ash_powr": [1, 2]}}, "unknown_setting"),
        ({"vary": {"ash_power": ["a", "b"]}}, "setting_of_wrong_type"),
        ({"lock": ["Ash"]}, "unknown_lock"),
        ({"lock": ["*"]}, "all_locked"),
        ({"levers": ["cost"]}, "levers_with_engine"),
    ],
)
def test_a_request_that_an_engine_cannot_meet_is_refused(engine, keys, code):
    with pytest.raises(deckflux.InputError) as refused:
        deckflux.balance(engine=engine, max_share=0.4, **keys)
    assert refused.value.code == code


@pytest.mark.slow
def test_a_sweep_of_a_setting_follows_the_truth_and_confirms_the_goal(engine):
    result = deckflux.sweep(engine=engine, vary={"ash_power": (10, 14, 3)}, max_share=0.4, settings=QUICK, jobs=1)
    assert result.archetype == "Ash"
    truth = [true_top_share(ash_power=power) for power in (10, 12, 14)]
    assert result.points["share"].tolist() == pytest.approx(truth, abs=0.08)
    assert result.points["confirmed"].tolist() == [True, False, False]


@settings(max_examples=50, deadline=None)
@given(st.integers(-500, 500) | st.floats(-50, 50).map(lambda value: round(value, 3)))
def test_usual_values_keep_a_settings_type_and_sign(value):
    levels = usual_levels(value)
    assert value in levels
    assert len(levels) > 3
    assert all(type(level) is type(value) and level * value >= 0 for level in levels)


@pytest.mark.slow
def test_the_starter_game_has_one_deck_too_strong_which_a_dearer_wolf_cures(cli):
    cli("init", "mine", "--preset", "engine")
    flags = "--vary", "wolf_cost=2,3", "--max-share", 0.4, "--engine-games", 10_000, "--jobs", 1, "--json"
    found = cli("balance", "--engine", "mine/game.py", *flags).json
    assert found["effects"][0]["archetype"] == "Wolves"
    assert found["effects"][0]["baseline_share"] > 0.5
    assert (found["met"], found["events"][0]["values"]) == (True, {"wolf_cost": 3})


@pytest.mark.slow
def test_a_smithy_that_draws_nothing_loses_its_players_in_pyminion(tmp_path):
    pytest.importorskip("pyminion")
    Path(file := tmp_path / "dominion.py").write_text(DOMINION)
    small = deckflux.load_engine(file, budget=400)
    result = deckflux.sweep(engine=small, vary={"smithy_draws": [3, 0]}, archetype="Smithy", settings=QUICK, jobs=1)
    as_printed, useless = result.points["share"]
    assert as_printed > 1 / 3 > useless
