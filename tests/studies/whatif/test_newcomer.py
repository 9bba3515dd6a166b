"""Files as a newcomer would type them, and answers that must make sense to a designer."""

import numpy as np
import pytest

from deckflux.core.errors import InputError
from deckflux.io.load import load
from deckflux.sim.scenario import Scenario
from deckflux.studies.compare import compare
from deckflux.studies.whatif import run
from support.metas import make_series
from support.scenarios import expected, nerf, write_meta

QUICK = {"players": 2000, "replicates": 2, "periods": 3, "games": 2, "uncertainty": {"draws": 0}}
PAIR = {("A", "B"): 0.5}


@pytest.fixture
def meta(tmp_path):
    return write_meta(tmp_path)


@pytest.mark.slow
def test_a_rule_may_stand_beside_the_kind(meta):
    world = expected(meta, [{"kind": "rules", "hand_limit": 7, "rules": {"coin": False}}], periods=1).world
    assert (world.game.engine.rules.hand_limit, world.game.engine.rules.coin) == (7, False)


def test_a_number_will_do_for_a_name(meta):
    scenario = Scenario.from_dict({"name": 10.2, "meta": meta, "events": [nerf(1)]})
    assert (scenario.name, scenario.events[0].archetypes) == ("10.2", ("1",))


@pytest.mark.slow
@pytest.mark.parametrize(
    ("event", "message"),
    [
        ({"kind": "rules", "hand_limt": 7}, "did you mean 'hand_limit'"),
        ({"kind": "rules"}, "changes no rule"),
        ({"kind": "rules", "deck_size": 40}, "fixed at the start"),
        ({"kind": "expansion", "new_decks": [{"name": "other"}]}, "unclassified"),
        ({"kind": "expansion", "new_decks": ["Ramp"]}, "should be a table of keys, not 'Ramp'"),
        ({"kind": "nerf", "card": "Mare", "draws": 1}, "do not say that 'Mare' draws"),
    ],
)
def test_a_faulty_event_names_its_cause(meta, event, message):
    with pytest.raises(InputError, match=message):
        expected(meta, [event], periods=1)


@pytest.mark.slow
def test_the_answer_names_every_deck_that_a_ban_takes(meta):
    ban = {"kind": "ban", "card": "Mare", "replace": False}
    answer = run({**QUICK, "meta": meta, "events": [ban]}, agents=False).answer
    assert answer == "Tempo Rogue, which had 30% of play, is gone. So are Big Priest and Zoo Warlock."


@pytest.mark.slow
def test_an_expansion_is_about_its_new_deck_however_little_it_is_played(meta):
    flop = {"name": "Flop", "parent": "Mill Rogue", "strength": -2, "appeal": 0.001}
    keys = {**QUICK, "players": 200, "periods": 8, "meta": meta, "events": [{"kind": "expansion", "new_decks": [flop]}]}
    result = run(keys, jobs=1)
    assert result.effects.loc[result.effects["change"].abs().idxmax(), "archetype"] != "Flop"
    assert result.focus == "Flop"


@pytest.mark.slow
@pytest.mark.parametrize(("strength", "restless"), [(0.3, True), (0.02, False)])
def test_a_baseline_that_leaves_its_start_is_reported(strength, restless):
    even = make_series({1: dict.fromkeys("ABC", 1 / 3)}, PAIR)
    keys = {**QUICK, "periods": 12, "meta": {"data": even}, "behaviour": {"frequency_strength": strength}}
    result = run(keys, jobs=1)
    assert (np.abs(result.unpatched.last_shares - 1 / 3).sum(axis=1).mean() / 2 > 0.1) == restless
    assert any(note.code == "unsteady_crowd" for note in result.notes) == restless


@pytest.mark.slow
@pytest.mark.parametrize("shares", [(1, 1, 1), (1, 1, 1, 1, 1), (30, 20, 25, 25), (51, 49)])
def test_by_default_a_few_decks_of_similar_share_stay_at_rest(shares):
    start = make_series({1: dict(zip("ABCDE", shares, strict=False))}, PAIR)
    result = run({**QUICK, "periods": 12, "games": 2, "meta": {"data": start}}, players=5000, replicates=6, jobs=1)
    assert (result.effects["share"] - result.effects["start_share"]).abs().sum() / 2 < 0.02


@pytest.mark.slow
@pytest.mark.parametrize("labels", [[1, 2, 3, 4], ["2024-01-01", "2024-01-08", "2024-01-15", "2024-01-22"]])
def test_a_run_is_compared_from_the_period_that_it_started_from(tmp_path, labels):
    shares = dict(zip(labels, (0.1, 0.8, 0.7, 0.6), strict=True))
    observed = make_series({label: {"A": share, "B": 1 - share} for label, share in shares.items()}, PAIR)
    still = {**QUICK, "meta": {"data": observed, "start": labels[1]}, "behaviour": {"reconsider": 0}}
    run(still, tmp_path / "out", jobs=1)
    for sides in ((observed, tmp_path / "out/baseline"), (tmp_path / "out/baseline", observed)):
        assert compare(*sides).periods["raw_distance"].tolist() == pytest.approx([0, 0.1, 0.2])
    assert len(compare(tmp_path / "out/baseline", tmp_path / "out/scenario").periods) == 4


@pytest.mark.parametrize(("scores", "rate", "games"), [(["2-1", "2-0", "0-2", "2-1"], 0.75, 4), (["61-39"], 0.61, 100)])
def test_one_score_column_holds_a_match_or_a_matchup(tmp_path, scores, rate, games):
    (tmp_path / "log.csv").write_text("deck 1,deck 2,score\n" + "".join(f"X,Y,{score}\n" for score in scores))
    start = (series := load(tmp_path / "log.csv", prior_games=0)).snapshot(series.periods[0], archetypes=["X", "Y"])
    assert (start.win_rates[0, 1], start.games[0, 1]) == pytest.approx((rate, games))


@pytest.mark.parametrize(("header", "won", "lost"), [("result", "W", "L"), ("won", "True", "False")])
def test_a_trackers_log_counts_opponents_whatever_its_result_is_called(tmp_path, header, won, lost):
    (tmp_path / "log.csv").write_text(f"my deck,opp deck,{header}\nX,Y,{won}\nX,Y,{lost}\nX,Y,{won}\nX,X,{lost}\n")
    assert load(tmp_path / "log.csv").share_table().iloc[0].to_dict() == {"Y": 0.75, "X": 0.25}


@pytest.mark.slow
def test_no_command_replaces_its_own_input(cli, meta, tmp_path):
    run({**QUICK, "players": 100, "meta": meta}, tmp_path / "out", jobs=1)
    before = {path: path.read_bytes() for path in (tmp_path / "out").rglob("*.*") if path.is_file()}
    (tmp_path / "next.toml").write_text('[meta]\ndata = "out/scenario"')
    for command in (
        "analyze out/scenario --out",
        "analyze out/scenario/shares.csv --out",
        "compare meta out/baseline --out",
        "backtest out/scenario --out",
        "fit out/scenario --report",
        "run next.toml --out",
        "balance next.toml --max-share 0.25 --out",
    ):
        outcome = cli(*command.split(), "out")
        assert (outcome.code, "would replace this input" in outcome.err) == (2, True), command
    assert {path: path.read_bytes() for path in before} == before


@pytest.mark.slow
def test_another_commands_report_does_not_replace_a_runs_series(cli, tmp_path):
    run({**QUICK, "meta": {"data": make_series({1: {"A": 0.7, "B": 0.3}}, PAIR)}}, tmp_path / "out", jobs=1)
    outcome = cli("odds", "--copies", 2, "--turn", 4, "--out", "out")
    assert (outcome.code, "would replace" in outcome.err) == (2, True)
    assert (tmp_path / "out/scenario/shares.csv").exists()
