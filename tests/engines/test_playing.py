"""What-ifs whose matchups come from an engine, against the same what-ifs on its true matchups."""

import json
import logging

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import deckflux
from deckflux import InputError, MetaSeries, load_engine
from deckflux.cli import main
from deckflux.engines import least_games, play_scenario
from deckflux.engines.allocation import MATCHUPS, Answer, Arm, Tally, allocate, answers_of, games_in
from deckflux.engines.steps import Step
from deckflux.execution import Compute
from deckflux.sim.events.matchups import series_of_matchups
from deckflux.sim.expectation import expect
from deckflux.sim.scenario.loading import load_setup
from support.engines import STRENGTH, calls, true_win_rates, write_engine

DECKS, HERE = list(STRENGTH), Compute(jobs=1)
NERF = {"kind": "setting", "values": {"edge": 0}}
ONLY_GAMES = {"uncertainty": {"appeal": 0, "behaviour": False}}
PAIRS = np.array(np.triu_indices(4, 1)).T


def true_launch(win_rates, **keys):
    return load_setup({"meta": {"data": series_of_matchups(DECKS, win_rates, np.full((4, 4), np.nan))}} | keys)


def last_shares(setup, events=()):
    return pd.Series(expect(setup, events).shares[-1], setup.start.archetypes)[DECKS]


def ladder(decks=("Ash", "Elm", "Oak", "Yew")):
    """People do far better with the second deck than the bots do."""
    rates = np.where(np.arange(len(decks)) == 1, 0.1, 0)
    matchups = series_of_matchups(decks, 0.5 + rates[:, None] - rates, np.full((len(decks),) * 2, np.nan)).matchups
    return MetaSeries(pd.DataFrame({"period": 1, "archetype": decks, "share": 1 / len(decks), "count": 1e4}), matchups)


def end_rates(setup):
    run = expect(setup, setup.scenario.events)
    return pd.DataFrame(run.world.game.win_rates, run.names, run.names)


def test_a_launch_and_its_patch_end_where_the_true_matchups_lead(tmp_path):
    engine = load_engine(write_engine(tmp_path, logs=False), budget=60_000)
    result = deckflux.run({"events": [NERF], **ONLY_GAMES}, engine=engine, agents=False, jobs=1)
    effects = result.effects.set_index("archetype").loc[DECKS]
    before, after = (last_shares(true_launch(true_win_rates(edge), periods=30)) for edge in (0.1, 0))
    assert np.allclose(effects["baseline_share"], before, atol=0.035)
    widths = effects["high"] - effects["low"]  # 2.6 standard errors
    assert ((effects["change"] - (after - before)).abs() < widths).all()
    assert widths.max() < 0.05
    assert 58_000 < result.to_json()["engine"]["games"] <= 60_000
    assert "engine_budget_spent" in [note.code for note in result.notes]
    changed = result.engine_games.query("event != ''")
    touched = changed["archetype"] == "Ash"
    assert changed["games"][touched].sum() > 8 * changed["games"][~touched].sum()


def test_play_stops_before_the_budget_once_other_doubts_make_the_interval(tmp_path):
    played = play_scenario(None, write_engine(tmp_path), HERE)
    assert (played.is_narrow, played.setup.launch) == (True, True)
    assert 1000 < played.games == played.table["games"].sum() < 50_000
    assert played.games <= len(set(calls(tmp_path))) == played.new_games < played.games + 48


def test_a_deck_that_nobody_will_play_gets_few_games(tmp_path):
    table = play_scenario(None, write_engine(tmp_path, "STRENGTH['Yew'] = -0.35", logs=False), HERE).table
    hopeless = table["opponent"] == "Yew"
    assert table["games"][hopeless].max() < table["games"][~hopeless].min() / 3


def test_with_a_ladder_only_the_change_is_added(tmp_path):
    scenario = {"meta": {"data": ladder(("ash", "Elm", "Quercus", "Fir")), "aliases": {"Oak": "Quercus"}}}
    played = play_scenario(scenario | {"events": [NERF]}, write_engine(tmp_path), HERE, budget=8000)
    rates = end_rates(played.setup)
    assert np.allclose(rates.loc["ash", ["Elm", "Quercus", "Fir"]], [0.35, 0.45, 0.45], atol=0.015)
    assert rates.loc["Elm", "Quercus"] == pytest.approx(0.6, abs=1e-6)
    assert "Yew" not in {deck for call in calls(tmp_path) for deck in call[:2]}
    assert {"decks_not_in_engine", "decks_not_in_data"} <= {note.code for note in played.setup.notes}


@pytest.mark.slow
def test_the_error_of_a_change_counts_in_full_against_decks_that_the_engine_lacks(tmp_path):
    data = ladder(("Ash", "Elm", "Oak", *(f"Fir {number}" for number in range(12))))
    engine = load_engine(write_engine(tmp_path, logs=False), budget=600)
    keys = {"meta": {"data": data}, "events": [NERF], "uncertainty": {"behaviour": False, "draws": 60}}
    runs = [deckflux.run(keys, seed=seed, engine=engine, agents=False, jobs=1) for seed in range(12)]
    ash = pd.DataFrame([run.effects.set_index("archetype").loc["Ash"] for run in runs])
    assert (ash["high"] - ash["low"]).mean() / 2.56 == pytest.approx(ash["change"].std(), rel=0.5)
    assert not any(run.played.is_narrow for run in runs)


def test_a_setting_that_keeps_its_value_needs_no_game(tmp_path):
    scenario = {"meta": {"data": ladder()}, "events": [NERF | {"values": {"edge": 0.1}}]}
    played = play_scenario(scenario, write_engine(tmp_path), HERE)
    assert (played.games, played.setup.scenario.events[0].measured.errors.max()) == (0, 0)


def test_a_ladder_without_a_change_of_settings_needs_no_game(tmp_path):
    scenario = {"meta": {"data": ladder()}, "events": [{"kind": "ban", "archetypes": "Elm"}]}
    assert play_scenario(scenario, write_engine(tmp_path), HERE).games == 0


def test_settings_stay_changed_until_they_are_changed_back(tmp_path):
    events = [NERF | {"period": 1}, {"kind": "nerf", "card": "fire imp", "cost": 4, "period": 2}]
    events += [{"kind": "setting", "values": {"edge": 0.1}, "period": 3}]
    played = play_scenario({"meta": {"data": ladder()}, "events": events}, write_engine(tmp_path), HERE, budget=20_000)
    assert np.allclose(end_rates(played.setup).loc["Yew", ["Ash", "Oak"]], [0.5, 0.56], atol=0.025)


@pytest.mark.parametrize(
    ("event", "values"),
    [
        ({"kind": "nerf", "card": "Fire Imp", "cost": 3}, {"Fire Imp.cost": 3}),
        ({"kind": "buff", "card": "Fire Imp", "change": "mana"}, {"Fire Imp.cost": 1}),
        ({"kind": "ban", "card": "Fire Imp", "limit": 1}, {"fire_imp_limit": 1}),
        ({"kind": "nerf", "card": "Wolf", "power_change": -1}, {"cards.Wolf.power": 2}),
    ],
)
def test_an_event_of_a_card_reaches_the_engine_as_a_setting(tmp_path, event, values):
    engine = write_engine(tmp_path, "SETTINGS['cards'] = {'Wolf': {'power': 3}}", logs=False)
    played = play_scenario({"meta": {"data": ladder()}, "events": [event]}, engine, HERE, budget=200)
    assert played.setup.scenario.events[0].values == values
    assert played.scenario.events[0].kind == event["kind"]


@pytest.mark.parametrize(
    ("keys", "code", "place"),
    [
        ({"events": [{"kind": "nerf", "card": "Wolf", "cost": 3}]}, "no_card_setting", "events.0"),
        ({"events": [{"kind": "nerf", "card": "Fire Imp", "change": "text"}]}, "no_card_setting", "events.0"),
        ({"events": [{"kind": "buff", "card": "Fire Imp", "cost": 3}]}, "wrong_direction", "events.0"),
        ({"events": [NERF, {"kind": "setting", "values": {"egde": 0}}]}, "unknown_setting", "events.1"),
        ({"meta": {"data": ladder(("Ash", "Fir"))}}, "no_shared_decks", "meta"),
    ],
)
def test_what_the_engine_cannot_play_is_refused_before_any_game(tmp_path, keys, code, place):
    with pytest.raises(InputError) as caught:
        play_scenario(keys, write_engine(tmp_path), HERE)
    assert (caught.value.code, caught.value.place, (tmp_path / "calls.log").exists()) == (code, place, False)


def test_a_setting_that_changes_no_game_has_no_effect_and_a_warning(tmp_path):
    engine = load_engine(write_engine(tmp_path, logs=False), budget=3000)
    result = deckflux.run({"events": [NERF | {"values": {"unused": 2}}]}, engine=engine, agents=False, jobs=1)
    assert np.allclose(result.effects[["change", "low", "high"]], 0, atol=1e-6)
    assert "setting_changed_no_game" in [note.code for note in result.notes]


def test_variants_share_the_baselines_games_and_fresh_seeds_share_none(tmp_path):
    engine, variants = load_engine(write_engine(tmp_path)), [{"edge": 0}, {"edge": 0.2}]
    with pytest.raises(InputError, match="288"):
        play_scenario(None, engine, HERE, variants=variants, budget=least_games(engine, 2) - 1)
    played = play_scenario(None, engine, HERE, variants=variants, budget=3000)
    ash = [last_shares(played.setup, events)["Ash"] for events in (played.events[:1], (), played.events[1:])]
    assert ash == sorted(ash)
    searched = calls(tmp_path)
    play_scenario(None, engine, HERE, variants=variants[:1], budget=500, fresh=True)
    assert {call[3] for call in searched}.isdisjoint(call[3] for call in calls(tmp_path)[len(searched) :])


def files_of(folder):
    return {file.relative_to(folder): file.read_bytes() for file in folder.rglob("*") if file.is_file()}


@pytest.mark.slow
def test_files_are_the_same_at_any_jobs_and_from_the_store(tmp_path, capsys):
    (tmp_path / "patch.toml").write_text('replicates = 2\nplayers = 200\n[[events]]\nkind = "setting"\nvalues.edge = 0')
    outputs = []
    for number, (folder, jobs) in enumerate([("a", "1"), ("a", "1"), ("b", "2")]):
        (tmp_path / folder).mkdir(exist_ok=True)
        engine = write_engine(tmp_path / folder, "import time", "time.sleep(0.0005)", logs=False)
        options = ["--engine", str(engine), "--engine-games", "3000", "--jobs", jobs, "--set", "uncertainty.draws=10"]
        with pytest.raises(SystemExit, match="0"):
            main(["run", str(tmp_path / "patch.toml"), *options, "--out", str(tmp_path / f"out{number}"), "--json"])
        outputs.append((json.loads(capsys.readouterr().out), files_of(tmp_path / f"out{number}")))
    assert outputs[0] == outputs[1] == outputs[2]


def test_only_the_caller_names_an_engine(tmp_path):
    engine = load_engine(write_engine(tmp_path, "open('loaded', 'w')", logs=False), budget=300)
    deckflux.run({"events": [NERF], "uncertainty": {"draws": 0}}, tmp_path / "out", engine=engine, agents=False, jobs=1)
    (tmp_path / "loaded").unlink()
    file = str(tmp_path / "game.py")
    scenarios = [tmp_path / "out/as-run/scenario.toml", {"engine": file}, {"meta": {"data": file}}]
    for scenario in [*scenarios, {"meta": {"data": ladder()}, "events": [NERF]}]:
        with pytest.raises(InputError):
            deckflux.run(scenario, jobs=1)
    assert not (tmp_path / "loaded").exists()
    assert deckflux.run(scenarios[0], engine=engine, agents=False, jobs=1).played.new_games == 0


@pytest.mark.slow
def test_a_cluster_plays_the_same_games_without_the_engines_folder(tmp_path, monkeypatch):
    distributed = pytest.importorskip("distributed")
    (tmp_path / "helper.py").write_text("EDGE = 0.1")
    file = write_engine(tmp_path, "from helper import EDGE", logs=False)
    here = play_scenario(None, file, HERE, budget=500).table
    engine = load_engine(file, store=tmp_path / "other.sqlite")
    options = {
        "host": "127.0.0.1",
        "protocol": "tcp://",
        "dashboard_address": "127.0.0.1:0",
        "processes": False,
        "silence_logs": logging.CRITICAL,
    }
    with distributed.LocalCluster(n_workers=1, threads_per_worker=2, **options) as cluster:
        monkeypatch.setattr("deckflux.engines.host.digest_of", lambda _: "")  # as on a machine without the files
        there = play_scenario(None, engine, Compute(scheduler=cluster.scheduler_address), budget=500)
    pd.testing.assert_frame_equal(here, there.table)


def test_weights_are_the_squared_slopes_of_the_simulators_shares():
    keys = {"periods": 60, **ONLY_GAMES}
    setup, squares = true_launch(true_win_rates(), **keys), []
    for first, second in PAIRS:
        moved = true_win_rates()
        moved[first, second] += 1e-4
        squares.append((((last_shares(true_launch(moved, **keys)) - last_shares(setup)) / 1e-4) ** 2).sum())
    places = np.array([setup.start.archetypes.index(deck) for deck in DECKS])[PAIRS]
    shares, _ = answers_of(setup, [Arm((), ())], places, [MATCHUPS])
    assert np.allclose(shares.weights[MATCHUPS], squares, rtol=0.25)


@settings(max_examples=30, derandomize=True, deadline=None)
@given(st.lists(st.floats(0.01, 1), min_size=6, max_size=6), st.integers(20_000, 100_000))
def test_games_go_by_neymans_rule_within_the_budget(weights, budget):
    step, weights = Step("{}", "other"), np.array(weights)
    seeds = allocate([Answer({step: weights}, 1e-12)], {step: np.ones(6)}, {step: np.full(6, 8)}, budget)
    assert 0.99 * budget <= games_in(seeds) <= budget
    assert np.allclose(seeds[step], budget / 4 * np.sqrt(weights) / np.sqrt(weights).sum(), atol=2)


def test_the_variance_of_a_change_is_found_for_the_pairs_that_it_touches():
    rng = np.random.default_rng(1)
    chances = [0.1 * (0 in pair) for pair in PAIRS]
    scores = [rng.choice([-0.5, 0, 0.5], 4000, p=[chance, 1 - 2 * chance, chance]) for chance in chances]
    assert np.allclose(Tally.of(PAIRS, scores).variance(), np.array(chances) / 2, rtol=0.1, atol=1e-4)
