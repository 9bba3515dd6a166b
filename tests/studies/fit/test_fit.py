import tomllib
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from deckflux import scenarios
from deckflux.core.errors import InputError
from deckflux.io.folder import write_series_files
from deckflux.sim.choice.behaviour import Behaviour
from deckflux.sim.choice.tables import BehaviourFile
from deckflux.sim.scenario import Scenario
from deckflux.sim.scenario.loading import load_setup
from deckflux.studies.fit import fit
from deckflux.studies.fit.estimate import Estimate
from deckflux.studies.fit.study import settle_strength
from support.metas import make_series, random_series
from support.paths import FORMAT_1
from support.planted import played_series

PLANTED = {"win_rate_strength": 0.8, "char": 3.0, "reconsider": 0.2, "loss_factor": 2.0}


@pytest.fixture(scope="module")
def sequences():
    return played_series(decks=8, periods=10, players=2000, period_days=14, events=[], **PLANTED)


def shares_only(series):
    return replace(series, players=None)


@pytest.mark.parametrize("planted", [{"win_rate_strength": 1.0}, {"win_rate_strength": 0.3, "anchor": 0.5}])
def test_strength_is_recovered_from_shares_at_200k_games(planted):
    result = fit(shares_only(played_series(periods=16, **planted)))
    assert result.behaviour.win_rate_strength == pytest.approx(planted["win_rate_strength"], rel=0.2)
    assert list(result.intervals) == ["win_rate_strength"]


def test_shares_at_rest_identify_nothing(sequences):
    result = fit(shares_only(sequences))
    assert (result.behaviour, result.intervals) == (Behaviour(), {})
    assert "matchups changed too little" in result.answer


def test_sequences_recover_planted_behaviour_even_at_rest(sequences):
    result = fit(sequences)
    for key, planted in PLANTED.items():
        assert getattr(result.behaviour, key) == pytest.approx(planted, rel=0.15)
    assert result.behaviour.win_rate_response == "quartic"
    assert set(result.unidentified) >= {"imitation", "anchor"}


def test_the_intervals_hold_the_planted_values_about_four_times_in_five():
    planted = (played_series(decks=6, periods=6, players=2000, events=[], seed=seed, **PLANTED) for seed in range(8))
    intervals = [fit(series).intervals for series in planted]
    held = [
        ends[key][0] <= value <= ends[key][1] for ends in intervals for key, value in PLANTED.items() if key in ends
    ]
    assert len(held) >= 28
    assert 0.65 <= np.mean(held) <= 0.95


def test_forced_moves_and_launch_weeks_do_not_count_as_reconsidering():
    events = [
        {"period": 2, "kind": "ban", "archetypes": ["Deck 0"]},
        {"period": 4, "kind": "expansion", "new_decks": 3},
    ]
    result = fit(played_series(decks=6, periods=14, players=2000, events=events, reconsider=0.15))
    assert result.behaviour.reconsider == pytest.approx(0.15, rel=0.15)


def test_a_planted_response_shape_wins_on_held_out_players():
    planted = {"win_rate_response": "linear", "win_rate_strength": 4.0, "reconsider": 0.6}
    result = fit(played_series(decks=8, periods=10, players=2000, events=[], **planted))
    assert result.behaviour.win_rate_response == "linear"
    assert result.behaviour.win_rate_strength == pytest.approx(4.0, rel=0.2)
    free = result.responses.query("response == 'win_rate_response' and shape == 'free'")
    assert free["exponent"].item() == pytest.approx(1.0, abs=0.25)


def test_the_papers_own_players_are_recognised():
    result = fit(played_series(decks=8, periods=6, players=8000, events=[], preset="paper"))
    assert (result.behaviour.softness, result.behaviour.win_rate_response) == (0, "quartic")
    assert result.behaviour.win_rate_strength == pytest.approx(1.0, rel=0.2)
    assert result.behaviour.reconsider > 0.95


def test_what_is_missing_is_named_and_left_at_its_default(sequences):
    bare = replace(
        sequences,
        classes={},
        matchups=sequences.matchups.iloc[:0],
        players=sequences.players.assign(wins=np.nan, losses=np.nan),
    )
    result = fit(bare)
    reasons = {"char": "share a class", "win_rate_strength": "no matchups", "loss_factor": "wins and losses"}
    for key, reason in reasons.items():
        assert reason in result.unidentified[key]
        assert getattr(result.behaviour, key) == getattr(Behaviour(), key)
    assert "reconsider" in result.intervals


@pytest.mark.parametrize("decks", [["A"], ["A", "B", "Unknown"]])
def test_a_handful_of_players_identifies_no_choice(decks):
    rows = [(player, period, decks[player % len(decks)], 1, 0) for period in range(4) for player in range(3)]
    spells = pd.DataFrame(rows, columns=["player", "period", "archetype", "wins", "losses"])
    result = fit(make_series({period: dict.fromkeys(decks, 1) for period in range(4)}, players=spells))
    assert result.behaviour == Behaviour()
    assert "identifies no parameter" in result.report().html()


@pytest.mark.parametrize(
    ("overall", "pairwise", "expected"),
    [
        ((0.6, 0.1), (0.02, 0.01), 0.6),  # players follow winners without picking counters
        ((0.6, 2.0), (0.02, 0.01), None),
        ((0.6, 2.0), (0.5, 0.02), 0.5),
        ((0.6, 0.1), (0.4, 0.1), 0.5),
        ((1.5, 0.1), (0.4, 0.02), 1.5),
    ],
)
def test_switches_set_the_strength_only_where_they_show_one(overall, pairwise, expected):
    settled = settle_strength(*(Estimate("win_rate_strength", "", *each) for each in (overall, pairwise)))
    assert (settled and round(settled.value, 9)) == expected


def test_one_period_is_too_few():
    with pytest.raises(InputError, match="at least 2 periods"):
        fit(random_series(1, periods=1))


def test_the_command_writes_a_file_that_a_scenario_carries(cli, tmp_path, sequences):
    (tmp_path / "series").mkdir()
    write_series_files(sequences, tmp_path / "series")
    document = cli("fit", "series", "--out", "fitted.toml", "--report", "report", "--json").json
    setup = load_setup(Scenario.from_dict({"meta": {"data": "series"}, "behaviour": {"file": "fitted.toml"}}))
    assert setup.behaviour.common.model_dump() == document["behaviour"]
    assert setup.behaviour.fitted_ranges == {key: tuple(ends) for key, ends in document["intervals"].items()}
    assert setup.behaviour.common.char == pytest.approx(3.0, rel=0.15)
    assert (
        tomllib.loads((tmp_path / "report" / "behaviour.toml").read_text())["fit"]["command"] == "deckflux fit series"
    )


def test_the_command_keeps_a_users_own_file(cli, tmp_path):
    (tmp_path / "shares.csv").write_text("period,archetype,share\n1,A,0.5\n1,B,0.5\n2,A,0.6\n2,B,0.4\n")
    (tmp_path / "mine.toml").write_text("mine")
    assert cli("fit", "shares.csv", "--out", "mine.toml").code == 2
    assert (tmp_path / "mine.toml").read_text() == "mine"
    assert "the series has no matchups" in cli("fit", "shares.csv").out


@pytest.mark.parametrize("name", ["hearthstone", "magic", "pocket"])
def test_each_preset_says_what_made_it_and_leaves_the_rest_alone(name):
    preset = BehaviourFile.load(scenarios.FOLDER / "presets" / f"{name}.toml")
    assert preset.fit["command"].startswith("deckflux fit data/")
    assert all(getattr(preset.behaviour, key) == getattr(Behaviour(), key) for key in preset.fit["unidentified"])
    assert preset.intervals.keys().isdisjoint(preset.fit["unidentified"])


def test_a_format_1_behaviour_file_still_reads():
    sample = BehaviourFile.load(FORMAT_1 / "behaviour.toml")
    assert (sample.behaviour.char, sample.intervals["char"]) == (1.93, (1.85, 2.01))
