import tomllib
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import deckflux
from deckflux.core.errors import InputError
from deckflux.core.series import SeriesEvent
from deckflux.io.folder import write_series_files
from deckflux.sim.choice.behaviour import Behaviour
from deckflux.studies.fit import fit
from deckflux.studies.fit.replay import Replay, split
from support import banned
from support.metas import make_series, random_series
from support.planted import patches, played_series


@pytest.mark.slow
def test_nothing_of_the_later_part_reaches_the_scored_fit_and_a_replay_changes_no_value():
    original = played_series(decks=5, periods=8, players=600, field_strength=0.4, drift=0.1)
    other = played_series(decks=9, periods=8, players=900, seed=2)

    def spliced(table):
        early, late = getattr(original, table), getattr(other, table)
        return pd.concat([early[early["period"] <= 5], late[late["period"] > 5]], ignore_index=True)

    events = (*(event for event in original.events if event.period <= 5), SeriesEvent(6, "expansion"))
    changed = replace(original, events=events, **{name: spliced(name) for name in ("shares", "matchups", "players")})
    before, after = (fit(each, replay=True) for each in (original, changed))
    assert before.with_turnover == fit(original).with_turnover
    earlier = "part == 'earlier'"
    pd.testing.assert_frame_equal(before.replay.scores.query(earlier), after.replay.scores.query(earlier))
    assert before.replay.distance("later", "fitted") != after.replay.distance("later", "fitted")


@pytest.mark.slow
def test_the_command_scores_the_held_out_part_and_writes_what_a_replay_needs(cli, tmp_path):
    planted = played_series(decks=6, periods=11, players=20_000, events=patches(11, 6, every=3), field_strength=0.35)
    series = replace(planted, players=None)
    write_series_files(series, tmp_path / "series")
    command = "fit", "series", "--replay", "--held-out", "0.25"
    found = cli(*command, "--out", "fitted.toml", "--report", "report", "--json").json
    later = {row["method"]: row["distance"] for row in found["replay"] if row["part"] == "later"}
    shares = series.share_table()
    assert later["nothing changes"] == pytest.approx((shares.loc[9:] - shares.loc[8]).abs().sum(axis=1).mean() / 2)
    assert later["fitted"] < min(later["defaults"], later["nothing changes"])
    assert f"3 held-out periods puts {later['fitted']:.1%}" in found["details"][-1]
    assert "tables/replay.csv" in (tmp_path / "report" / "report.html").read_text()

    record = tomllib.loads((tmp_path / "fitted.toml").read_text())["fit"]
    assert record["command"] == " ".join(["deckflux", *command])
    assert record["data"].endswith("0 to 11")
    assert record["replay_distance"]["later"]["fitted"] == round(later["fitted"], 3)
    scenario = {"meta": {"data": "series", "replay": True, "start": 8}, "players": 50_000, "replicates": 1, "games": 10}
    model = deckflux.MetaModel(scenario | {"behaviour": {"file": "fitted.toml"}})
    model.run_model()
    replayed = (model.series().share_table() - shares).loc[9:].abs().sum(axis=1).mean() / 2
    assert replayed == pytest.approx(later["fitted"], abs=0.006)


@pytest.mark.slow
def test_with_none_held_out_the_answer_says_so():
    result = fit(make_series({period: {"A": 3, "B": 1} for period in range(4)}), replay=True, held_out=0)
    assert "With none held out" in result.details[-1]
    assert result.replay.distance("earlier", "fitted") == pytest.approx(0, abs=1e-4)


def test_nothing_changes_is_told_no_more_of_a_relabel_than_the_replay():
    shares = {0: {"A": 1, "B": 1}, 1: {"A": 3, "B": 1}, 2: {"C": 3, "D": 1}, 3: {"C": 1}}
    replay = Replay(make_series(shares, events=(SeriesEvent(2, "relabel"),)), 0)
    assert replay.distance(replay.unchanged()) == pytest.approx((0.25 + 1) / 2)


@pytest.mark.parametrize(
    ("options", "code"),
    [
        ({"held_out": 0.3}, "held_out_without_replay"),
        *[({"replay": True, "held_out": bad}, "bad_held_out") for bad in (-0.1, 1, 30, np.nan)],
        ({"replay": True, "held_out": 0.6}, "too_few_periods"),
    ],
)
def test_a_bad_split_is_refused(options, code):
    with pytest.raises(InputError) as raised:
        fit(random_series(1, periods=6), **options)
    assert raised.value.code == code


def test_a_replay_plays_through_a_gap_and_is_scored_where_there_is_data():
    days = "2024-01-01", "2024-01-08", "2024-01-22", "2024-01-29"
    series = replace(make_series({day: {"A": 3, "B": 1} for day in days}), period_days=7.0)
    replay = Replay(series, days[0])
    gapless = Replay(make_series({week: {"A": 3, "B": 1} for week in range(5)}), 0)
    found, every_week = (each.runs(Behaviour(fade=0.5))[0][:, 0] for each in (replay, gapless))
    assert found == pytest.approx(every_week[[0, 1, 3, 4]])
    assert np.diff(every_week).max() < -0.01


def test_the_earlier_part_keeps_its_lists_and_none_of_the_later_ones():
    earlier, whole = split(banned.series([(42, banned.FIELD, ())]), 1 / 3)
    assert (len(earlier.periods), len(whole.periods)) == (4, 6)
    assert len(earlier.lists.entries) == 28 * sum(banned.FIELD.values())


def test_a_period_without_a_classified_deck_is_a_gap_in_the_replay():
    shares = {period: {"Unknown": 1} if period in (0, 3) else {"A": 3, "B": 1} for period in range(9)}
    assert fit(make_series(shares), replay=True).replay.periods == {"earlier": [1, 2, 4, 5, 6], "later": [6, 7, 8]}
