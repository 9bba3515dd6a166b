"""A launch, against the logit equilibrium that a root finder gives."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.optimize import fsolve
from scipy.special import ndtri, softmax

import deckflux
from deckflux.sim.events.matchups import series_of_matchups
from deckflux.sim.expectation import expect
from deckflux.sim.scenario.loading import load_setup
from deckflux.studies.experiment import Experiment
from support.paths import ROOT

# With these keys players weigh nothing but the win rate against the field.
LOGIT = {"char": 1, "frequency_strength": 0, "win_rate_strength": 0, "loss_factor": 1}
CYCLE = np.array([[0.5, 0.9, 0.15], [0.1, 0.5, 0.8], [0.85, 0.2, 0.5]])
LOPSIDED = np.array([[0.5, 0.6, 0.62, 0.8], [0.4, 0.5, 0.55, 0.7], [0.38, 0.45, 0.5, 0.72], [0.2, 0.3, 0.28, 0.5]])


def matrix(win_rates, games=np.nan):
    return series_of_matchups([f"Deck {n}" for n in range(len(win_rates))], win_rates, np.full(win_rates.shape, games))


def launch(win_rates=LOPSIDED, games=np.nan, **keys):
    return {"meta": {"data": matrix(win_rates, games)}, "uncertainty": {"draws": 10}, **keys}


def logit_equilibrium(win_rates, log_appeal=0.0):
    pull = fsolve(lambda x: x - log_appeal - 20 * (win_rates @ softmax(x) - 0.5), np.zeros(len(win_rates)))
    assert pull == pytest.approx(log_appeal + 20 * (win_rates @ softmax(pull) - 0.5), abs=1e-5)
    return softmax(pull)


def codes(notes):
    return {note.code for note in notes if note.level == "warning"}


@settings(max_examples=15, derandomize=True, deadline=None)
@given(st.integers(2, 7), st.integers(0, 1000), st.sampled_from([0.1, 0.5]))
def test_a_launch_ends_at_the_logit_equilibrium_however_slow_its_players(decks, seed, reconsider):
    upper = np.triu(np.random.default_rng(seed).uniform(-0.15, 0.15, (decks, decks)), 1)
    setup = load_setup(launch(0.5 + upper - upper.T, behaviour=LOGIT | {"reconsider": reconsider}))
    shares = expect(setup, []).shares
    assert shares[0] == pytest.approx(1 / decks)
    assert shares[-1] == pytest.approx(logit_equilibrium(0.5 + upper - upper.T), abs=0.002)
    assert codes(setup.notes) <= {"launch_taken_over"}


def test_a_late_patch_has_time_to_settle_and_so_have_players_made_slower_later():
    after = LOPSIDED.T
    event = {"kind": "matchups", "period": 12, "data": matrix(after)}
    setup = load_setup(launch(behaviour=LOGIT, events=[event]))
    for each in (setup, setup.with_settings({"behaviour.reconsider": 0.1})):
        assert expect(each, each.scenario.events).shares[-1] == pytest.approx(logit_equilibrium(after), abs=0.002)


def test_each_draw_settles_by_its_own_appeal_which_all_arms_share():
    keys = {"draws": 60, "behaviour": False, "sampling": False}
    event = {"kind": "matchups", "data": matrix(LOPSIDED.T)}
    setup = load_setup(launch(behaviour=LOGIT, periods=30, uncertainty=keys, events=[event]))
    draws = Experiment.of_scenario(setup).draws(range(60))
    appeals = np.array([baseline.world.assumptions.log_appeal for baseline, _ in draws])
    assert np.sort(appeals[:, 2]) == pytest.approx(0.7 * ndtri((np.arange(60) + 0.5) / 60))
    assert np.abs(np.corrcoef(appeals.T) - np.eye(4)).max() < 0.4
    for appeal, (baseline, arm) in zip(appeals[:3], draws, strict=False):
        assert baseline.shares[-1] == pytest.approx(logit_equilibrium(LOPSIDED, appeal), abs=1e-4)
        assert arm.shares[-1] == pytest.approx(logit_equilibrium(LOPSIDED.T, appeal), abs=1e-4)


def test_intervals_come_from_the_games_and_from_appeal():
    def width(games, appeal):
        keys = {"draws": 40, "behaviour": False, "appeal": appeal}
        top = deckflux.run(launch(games=games, uncertainty=keys), agents=False, jobs=1).table.iloc[0]
        return top["share_high"] - top["share_low"]

    assert width(np.nan, 0) == pytest.approx(0, abs=1e-6)
    assert 0 < 3 * width(10_000, 0) < width(100, 0)
    assert width(np.nan, 0.7) > 0.1


def test_agents_settle_too_and_the_report_is_written(tmp_path):
    result = deckflux.run(launch(behaviour=LOGIT, replicates=2), tmp_path, jobs=1)
    assert result.table["share"].tolist() == pytest.approx(sorted(logit_equilibrium(LOPSIDED))[::-1], abs=0.02)
    assert result.focus == "Deck 0"
    assert result.focus in result.arms[0].bands
    assert codes(result.notes) == {"launch_taken_over"}
    assert load_setup(tmp_path / "as-run/scenario.toml").launch


def test_a_cycle_and_a_run_that_stops_early_are_told():
    restless = {"field_strength": 1}
    assert codes(load_setup(launch(CYCLE, behaviour=restless)).notes) == {"launch_cycles"}
    assert codes(load_setup(launch(periods=2)).notes) == {"launch_unsettled", "launch_taken_over"}
    assert load_setup(launch(periods=2)).periods == 2
    event = {"kind": "matchups", "data": matrix(CYCLE)}
    result = deckflux.run(
        launch(np.full((3, 3), 0.5), behaviour=LOGIT | {"field_strength": 2}, events=[event]), agents=False, jobs=1
    )
    assert "launch_cycles" in codes(result.notes) - codes(result.setup.notes)


def test_balance_and_sweep_judge_the_settled_meta():
    found = deckflux.balance(launch(), max_share=0.3, max_changes=1, jobs=1)
    assert not found.met or found.moves
    lopsided, even = (
        deckflux.balance(launch(each), max_win_rate=0.55, jobs=1) for each in (LOPSIDED, np.full((3, 3), 0.5))
    )
    assert lopsided.verdict_word != even.verdict_word  # both meet the goal: a deck that takes over mostly meets itself
    swept = deckflux.sweep(launch(behaviour=LOGIT), vary={"behaviour.reconsider": [0.1, 0.5]}, jobs=1)
    assert swept.points.query("archetype == 'Deck 0'")["share"].tolist() == pytest.approx(
        [logit_equilibrium(LOPSIDED)[0]] * 2, abs=0.01
    )


@pytest.fixture(scope="module")
def playtest():
    rng = np.random.default_rng(1)
    first, second = rng.integers(4, size=(2, 1500))
    winner = np.where(rng.random(1500) < LOPSIDED[first, second], first, second)
    log = pd.DataFrame({"deck": first, "opponent": second, "winner": winner})[first != second]
    return deckflux.load(log.map("Deck {}".format))


def test_a_playtest_is_a_launch_only_on_request_and_the_report_points_to_that(playtest):
    kept = load_setup({"meta": {"data": playtest}})
    assert not kept.launch
    assert "shares_look_assigned" in codes(kept.notes)
    assert "shares_look_assigned" not in codes(load_setup({"meta": {"data": playtest, "launch": False}}).notes)
    setup = load_setup({"meta": {"data": playtest, "launch": True}, "behaviour": LOGIT})
    assert expect(setup, []).shares[-1] == pytest.approx(logit_equilibrium(setup.start.win_rates), abs=0.002)


def test_a_deck_that_was_tested_only_early_is_launched_too():
    rows = [("2025-01-06", "Early", "Late", 0.7), ("2025-04-07", "Late", "Last", 0.5)]
    table = pd.DataFrame(rows, columns=["date", "deck", "opponent", "win_rate"])
    run = expect(load_setup({"meta": {"data": table}}), [])
    assert run.shares[0] == pytest.approx([1 / 3] * 3)
    assert run.names[run.shares[-1].argmax()] == "Early"


def test_shares_that_follow_win_rates_do_not_look_assigned():
    series = matrix(LOPSIDED)
    chosen = replace(series, shares=series.shares.assign(share=logit_equilibrium(LOPSIDED)), notes=())
    assert not codes(load_setup({"meta": {"data": chosen}}).notes)


def test_a_series_stored_without_shares_by_an_earlier_release_is_a_launch():
    setup = load_setup(ROOT / "tests/samples/launch/scenario.toml")
    assert setup.launch
    assert setup.scenario.uncertainty.appeal == 0.5
    baseline, arm = Experiment.of_scenario(setup).expectation()
    assert [run.names[run.shares[-1].argmax()] for run in (baseline, arm)] == ["Dragons", "Goblins"]
    assert load_setup({"meta": {"data": ROOT / "tests/samples/launch/series", "prepare": {"families": "none"}}}).launch


def test_a_launch_needs_win_rates_and_takes_no_heading():
    shares = pd.DataFrame({"archetype": ["Zoo", "Mill"], "share": [0.6, 0.4]})
    for meta, place in (({"data": shares}, "launch"), ({"data": matrix(CYCLE), "heading": {"Deck 0": 0.5}}, "heading")):
        with pytest.raises(deckflux.InputError) as raised:
            load_setup({"meta": meta | {"launch": True}})
        assert raised.value.place == f"meta.{place}"
