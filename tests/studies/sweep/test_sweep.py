from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from deckflux.core.errors import InputError
from deckflux.sim.agents import Player
from deckflux.sim.scenario import Scenario
from deckflux.studies.sweep import study, sweep
from deckflux.studies.whatif import run
from support.metas import make_series
from support.scenarios import nerf

NAME = "<b>=Tempo $x$"
SHARES = f"period,archetype,share,class\n1,{NAME},0.4,Rogue\n1,Miracle,0.1,Rogue\n1,Jade,0.3,Druid\n1,Zoo,0.2,Warlock\n"
MATCHUPS = f"period,archetype,opponent,win_rate\n1,{NAME},Jade,0.55\n1,{NAME},Zoo,0.48\n1,Jade,Zoo,0.56\n"
SCENARIO = f"""
periods = 4
uncertainty.draws = 0
meta.data = "meta"

[[events]]
kind = "nerf"
archetypes = ["{NAME}"]
win_rate_change = -0.03
"""


@pytest.fixture
def scenario(tmp_path):
    """A synthetic meta of four decks, and a nerf to the largest."""
    (tmp_path / "meta").mkdir()
    for name, text in {"meta/shares.csv": SHARES, "meta/matchups.csv": MATCHUPS, "nerf.toml": SCENARIO}.items():
        (tmp_path / name).write_text(text)
    return tmp_path / "nerf.toml"


def files_in(folder):
    return {path.relative_to(folder): path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}


@pytest.mark.slow
@pytest.mark.parametrize("agents", [False, True])
def test_each_point_is_the_run_with_those_settings(scenario, agents):
    fixed = {"players": 300, "replicates": 2, "segments": [{"name": "a", "share": 1}, {"name": "b", "share": 1}]}
    vary = {"behaviour.preset": ["default", "paper"], "behaviour.char": [1, 4], "segments.0.imitation": [0, 0.5]}
    table = sweep(scenario, vary, settings=fixed, agents=agents).table
    assert table["point"].nunique() == 8
    for _, rows in table[table["point"].isin([0, 3, 6])].groupby("point"):
        settings = fixed | rows[list(vary)].head(1).to_dict("records")[0]
        alone = pd.DataFrame(run(scenario, settings=settings, agents=agents).to_json()["effects"])
        columns = ["start_share", "baseline_share", "share", "change", "baseline_win_rate", "win_rate"]
        np.testing.assert_allclose(
            rows[columns], alone.set_index("archetype").loc[rows["archetype"], columns], atol=1e-12
        )


@pytest.mark.slow
def test_the_ranking_finds_the_key_that_matters(scenario):
    vary = {"games": (5, 6), "events.0.win_rate_change": (-0.08, -0.01), "patches.card_size": (1, 3)}
    result = sweep(scenario, vary, points=80)
    totals = result.sensitivity.set_index("key")["total"]
    assert totals.index[0] == "events.0.win_rate_change"
    assert totals["patches.card_size"] == 0  # no card changes
    assert f"{NAME}’s share falls every time" in result.answer
    assert "depends most on events.0.win_rate_change" in result.answer


@pytest.mark.slow
def test_without_keys_the_assumptions_are_swept(scenario):
    result = sweep(scenario, design="lhs", points=6, settings={"behaviour.char": 3})
    assert {"behaviour.field_strength", "behaviour.win_rate_strength"} < set(result.design.keys)
    assert not {"behaviour.char", "patches.card_size", "patches.appeal_shock"} & set(result.design.keys)
    assert not result.has_ranking


@pytest.mark.slow
def test_candidates_and_a_deck_that_an_event_brings(scenario, tmp_path):
    nerf = {"kind": "nerf", "archetypes": ["Jade"], "win_rate_change": -0.05}
    arrival = {"kind": "expansion", "new_decks": [{"name": "Cube", "parent": "Zoo"}]}
    keys = {"events": [arrival], "candidates": [{"name": "Nerf", "events": [nerf]}, {"name": "Wait"}]}
    vary = {"behaviour.char": [1, 3], "behaviour.win_rate_response": ["linear", "quartic"]}
    jade = sweep(Scenario.load(scenario).with_settings(keys), vary, archetype="jade", out=tmp_path / "out")
    assert jade.summary["lowest_at"].tolist() == [1, 0]
    assert "“Nerf” leaves it lowest every time" in " ".join(jade.details)
    cube = sweep(scenario, vary, settings=keys, archetype="CUBE", outcome="share")
    assert (cube.points.query("candidate == 'Wait'")["change"] == 0).all()  # the baseline has the expansion too
    assert (cube.points["share"] > 0).all()


@pytest.mark.slow
def test_a_failing_point_is_reported_and_the_rest_are_kept(cli, scenario):
    outcome = cli(
        "sweep",
        scenario,
        "--vary",
        "events.0.period=1,9",
        "--vary",
        "events.0.win_rate_change=-0.45,-0.02",
        "--json",
        "--out",
        "out",
    )
    assert [point["point"] for point in outcome.json["points"]] == [1]
    errors = [failure["error"] for failure in outcome.json["failures"]]
    assert ["out of reach" in errors[0], "after the last period" in errors[1]] == [True, True]
    assert "3 of 4 points failed" in outcome.err
    assert len(pd.read_csv("out/tables/failures.csv")) == 3


@pytest.mark.slow
def test_an_interrupted_sweep_resumes_to_the_same_files(cli, scenario, monkeypatch, real_workers):
    def interrupt(_label, done, _total):
        if done == 4:
            raise KeyboardInterrupt

    vary = {"behaviour.char": "1,2,3", "behaviour.imitation": "0:0.8:2"}
    options = [f"--vary={key}={values}" for key, values in vary.items()]
    with real_workers():
        whole = cli("sweep", scenario, *options, "--out", "whole", "--jobs", 2)
    assert NAME in whole.out
    with pytest.raises(KeyboardInterrupt):
        sweep(scenario, vary, out="resumed", jobs=1, progress=interrupt)
    assert len(list(Path("resumed").rglob("*.npz"))) == 4
    ran = []
    monkeypatch.setattr("deckflux.studies.sweep.study._experiment_at", counted(ran))
    assert cli("sweep", scenario, *options, "--out", "resumed", "--jobs", 1).code == 0
    assert len(ran) == 2
    assert files_in("resumed") == files_in("whole")
    assert NAME not in Path("whole/report.html").read_text("utf-8")
    assert len(pd.read_csv("whole/tables/sweep.csv")) == 6 * 4


@pytest.mark.slow
def test_points_that_share_a_task_with_a_faulty_one_are_kept(scenario, monkeypatch):
    vary = {"events.0.win_rate_change": [-0.01, -0.49, -0.02, -0.03, -0.04]}
    alone = sweep(scenario, vary, jobs=1)
    monkeypatch.setattr(study, "_FEWEST_TASKS", 2)
    together = sweep(scenario, vary, jobs=1)
    assert together.table["point"].unique().tolist() == [0, 2, 3, 4]
    pd.testing.assert_frame_equal(together.table, alone.table)


def counted(calls):
    original = study._experiment_at
    return lambda *given: calls.append(given) or original(*given)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--vary", "players=100,200"], "add --agents"),
        (["--archetype", "Jaed"], "did you mean 'Jade'"),
        (["--outcome", "wins"], "unknown outcome"),
        (["--design", "sobel"], "did you mean 'sobol'"),
        (["--points", "10000000000"], "2 to 100,000 points"),
        (["--vary", "meta.min_share=0:0.01:3000"], "limit of 2,000"),
        (["--vary", "events.0.period=8,9"], "every point failed"),
    ],
)
def test_bad_requests_exit_2_and_write_nothing(cli, scenario, options, cause):
    outcome = cli("sweep", scenario, *options, "--out", "out")
    assert (outcome.code, cause in outcome.err) == (2, True), outcome.err
    assert not Path("out").exists()


def test_too_many_rows_are_refused(scenario, monkeypatch):
    monkeypatch.setattr(study, "MAX_ROWS", 11)
    with pytest.raises(InputError, match="12") as refused:
        sweep(scenario, {"behaviour.char": [1, 2, 3]})
    assert refused.value.code == "too_many_rows"


@pytest.mark.slow
def test_a_banned_deck_has_no_win_rate_to_rank(scenario, tmp_path):
    ban = {"events": [{"kind": "ban", "archetypes": ["Zoo"]}]}
    vary = {"behaviour.char": [1, 2], "behaviour.anchor": [0.5, 1]}
    result = sweep(scenario, vary, settings=ban, archetype="Zoo", outcome="win_rate", out=tmp_path / "out")
    assert result.points["win_rate"].isna().all()
    assert not result.has_ranking
    assert "not legal" in result.answer


@pytest.mark.slow
@pytest.mark.parametrize(
    ("key", "values", "fixed"),
    [
        ("behaviour.anchor", [0.99, 1.0], {}),
        ("behaviour.anchor", [0.99, 1.0], {"behaviour.anchor": 0.5}),
        ("behaviour.softness", [0.005, 0.2], {}),
        ("behaviour.frequency_response", ["linear", "quartic"], {}),
        ("behaviour.frequency_strength", [0.1, 0.3], {}),
    ],
)
def test_a_point_resolves_its_behaviour_as_a_run_does(key, values, fixed):
    four = make_series({0: {"A": 30, "B": 25, "C": 25, "D": 20}}, {("A", "B"): 0.52, ("C", "D"): 0.5})
    scenario = {"meta": {"data": four}, "events": [nerf("A")], "uncertainty": {"draws": 0}}
    swept = sweep(scenario, {key: values}, settings=fixed).table.query("archetype == 'A'")["change"]
    runs = (run(scenario, settings=fixed | {key: value}, agents=False).effects for value in values)
    assert swept.tolist() == pytest.approx([each.query("archetype == 'A'")["change"].item() for each in runs])


def test_players_of_ones_own_play_every_point(scenario):
    class Jaded(Player):
        def step(self):
            self.deck = "Jade"

    small = {"players": 40, "replicates": 1, "periods": 1}
    table = sweep(scenario, {"behaviour.char": [1, 3]}, player=Jaded, settings=small, jobs=1).table
    assert table.query("archetype == 'Jade'")["share"].tolist() == [1, 1]


def test_a_key_that_a_segment_sets_for_itself_is_pointed_out(scenario):
    segments = {"segments": [{"name": "set", "share": 1, "imitation": 0.1}]}
    result = sweep(scenario, {"behaviour.imitation": [0, 0.5], "behaviour.char": [1, 3]}, settings=segments, jobs=1)
    assert [note.option for note in result.notes if note.code == "segment_overrides_key"] == ["behaviour.imitation"]
    assert result.sensitivity.set_index("key").loc["behaviour.imitation", "total"] == pytest.approx(0, abs=1e-9)
