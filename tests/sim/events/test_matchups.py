"""Measured matchups as an event."""

import numpy as np
import pandas as pd
import pytest

import deckflux
from deckflux.sim.events.matchups import MeasuredChange, Setting, series_of_matchups
from deckflux.sim.expectation import expect
from deckflux.sim.scenario.loading import load_setup
from deckflux.studies.experiment import Arm, Experiment
from support.scenarios import NAMES, WIN_RATES, nerf, write_meta

STATED = "deck,opponent,win_rate\ntempo rogue,Big Priest,0.3\n"


@pytest.fixture
def scenario(tmp_path):
    meta = write_meta(tmp_path)

    def with_table(text, *earlier, **keys):
        (tmp_path / "after.csv").write_text(text)
        events = [*earlier, {"kind": "matchups", "data": "after.csv"}]
        return deckflux.Scenario.from_dict({"meta": meta, "events": events, **keys}, tmp_path / "s.toml")

    return with_table


def run_of(scenario):
    setup = load_setup(scenario)
    return expect(setup, setup.scenario.events)


@pytest.mark.parametrize(
    "text",
    [
        STATED,
        "deck,opponent,wins,losses\nBig Priest,Tempo Rogue,70000,30000\n",
        "Deck,Tempo Rogue,Big Priest\nTempo Rogue,50%,30%\nBig Priest,70%,50%\n",
    ],
)
def test_only_the_pairs_in_the_table_are_replaced(scenario, text):
    run, wanted = run_of(scenario(text)), WIN_RATES.copy()
    wanted[0, 1], wanted[1, 0] = 0.3, 0.7
    assert run.world.game.win_rates == pytest.approx(wanted, abs=2e-4)
    assert run.world.roster.hit == {0, 1}
    assert not run.world.appeal.from_events.any()


def test_the_table_replaces_what_an_earlier_event_did(scenario):
    run = run_of(scenario(STATED, {"kind": "nerf", "card": "Mare", "cost": 9}))
    assert run.world.game.win_rates[0, 1] == pytest.approx(0.3, abs=1e-5)
    later = run_of(scenario(STATED, nerf(period=2)))
    assert later.world.game.win_rates[0, 1] < 0.29


def test_players_are_told_at_once_unless_patches_are_unannounced(scenario):
    told, untold = (run_of(scenario(STATED, patches={"announced": each})).shares for each in (True, False))
    assert untold[1] == pytest.approx(untold[0], abs=1e-6)
    assert told[1, 0] < told[0, 0] - 0.02


def test_all_games_of_a_dated_log_count_alike(scenario):
    days = pd.date_range("2025-03-03", periods=16).repeat(50).strftime("%Y-%m-%d")
    winners = np.where(np.arange(800) < 200, "Tempo Rogue", "Big Priest")
    log = pd.DataFrame({"date": days, "deck": "Tempo Rogue", "opponent": "Big Priest", "winner": winners})
    table = load_setup(scenario(log.to_csv(index=False))).scenario.events[0].measured.estimate
    assert table.games[0, 1] == 800
    assert table.win_rates.min() == pytest.approx(0.25, abs=0.005)


def test_its_games_are_its_uncertainty(scenario):
    def spread(**keys):
        setup = load_setup(scenario("deck,opponent,wins,losses\nTempo Rogue,Big Priest,200,200\n", **keys))
        return np.std([arm.world.game.win_rates[0, 1] for _, arm in Experiment.of_scenario(setup).draws(range(100))])

    assert spread(periods=1) == pytest.approx(0.5 / np.sqrt(400), rel=0.2)
    assert spread(periods=1, uncertainty={"sampling": False}) < 1e-5


def test_it_brings_new_decks_and_warns_of_a_likely_misspelling(scenario):
    text = "deck,opponent,win_rate\nSky Mage,Big Priest,0.7\nSky Mage,Zoo Warlok,0.6\n"
    setup = load_setup(scenario(text))
    run = expect(setup, setup.scenario.events)
    new, rates = run.names.index("Sky Mage"), run.world.game.win_rates
    assert rates[new, [1, run.names.index("Zoo Warlok")]] == pytest.approx([0.7, 0.6], abs=1e-5)
    assert rates[:6, :6] == pytest.approx(WIN_RATES, abs=1e-5)
    assert run.shares[0, new] == 0
    assert run.shares[-1].argmax() == new
    assert [note.option for note in setup.notes if note.code == "new_deck_like_old"] == ["meta.aliases"]


@pytest.mark.parametrize("in_memory", [False, True])
def test_the_saved_scenario_runs_again(scenario, tmp_path, in_memory):
    given = scenario(STATED, uncertainty={"draws": 4})
    assert tmp_path / "after.csv" in given.files()
    if in_memory:
        given = given.with_settings({"events.0.data": pd.read_csv(tmp_path / "after.csv")})
    first = deckflux.run(given, tmp_path / "out", agents=False, jobs=1)
    again = deckflux.run(tmp_path / "out/as-run/scenario.toml", agents=False, jobs=1)
    pd.testing.assert_frame_equal(first.effects, again.effects)


def test_a_table_without_pairs_or_a_missing_one_is_refused_at_its_place(scenario):
    shares = scenario("archetype,share\nTempo Rogue,0.6\nBig Priest,0.4\n")
    for given in (shares, shares.with_settings({"events.0.data": "nowhere.csv"})):
        with pytest.raises(deckflux.InputError) as raised:
            load_setup(given)
        assert raised.value.place == "events.0.data"


def test_a_measured_change_shares_the_error_of_the_baseline():
    setup = load_setup({"meta": {"data": series_of_matchups(NAMES, WIN_RATES, np.full((6, 6), 50))}, "periods": 1})
    decks, change = (NAMES[1], NAMES[0], *NAMES[2:], "Not simulated"), np.zeros((7, 7))
    change[0, [1, 6]] = -0.04, 0.1
    measured = MeasuredChange({"cost": 1}, decks, change - change.T, np.full((7, 7), 0.005))
    experiment = Experiment(setup, [Arm(), Arm([Setting(values={"cost": 1}, measured=measured)])])
    before, after = (run.world.game.win_rates for run in experiment.expectation())
    assert (after - before)[0] == pytest.approx([0, 0.04, 0, 0, 0, 0], abs=1e-5)
    drawn = np.array([[run.world.game.win_rates[0, 1] for run in runs] for runs in experiment.draws(range(100))])
    assert drawn[:, 0].std() > 0.04
    assert np.diff(drawn).std() == pytest.approx(0.005, rel=0.2)
