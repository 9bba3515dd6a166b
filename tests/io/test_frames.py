"""Parquet files and DataFrames. All data is synthetic."""

import sys

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings

import deckflux
from deckflux.core.errors import InputError
from deckflux.io.load import load
from support.layouts import assert_same_matchups, assert_same_shares, random_truth, truths
from support.sheets import result_of, write


def telemetry(truth):
    """Typed columns, and one of lists that is of no use."""
    log = truth.matches.drop(columns="week").astype({"deck_a": "category", "games_a": "Int8", "games_b": "float32"})
    nights = pd.to_datetime(log["date"]).dt.tz_localize("Asia/Tokyo") + pd.Timedelta(hours=1, milliseconds=5)
    return log.assign(date=nights, cards=[[1, 2]] * len(log))


def as_file(truth, folder):
    telemetry(truth).to_parquet(folder / "games.parquet")
    return folder / "games.parquet"


def as_partitions(truth, folder):
    truth.matches.drop(columns="week").to_parquet(folder, partition_cols=["date"])
    write(folder, "_SUCCESS", "")
    return folder


def as_wide_frame_and_file(truth, folder):
    wide = pd.DataFrame(truth.counts, pd.to_datetime(list(truth.dates)), truth.decks)
    return [wide, write(folder, "matchups.csv", truth.matchup_rows().to_csv(index=False))]


LAYOUTS = {
    "file": as_file,
    "partitions": as_partitions,
    "frame": lambda truth, _: telemetry(truth)[::-1],
    "frames": lambda truth, _: [truth.share_rows().set_index(["date", "deck"]), truth.matchup_rows()],
    "wide frame and file": as_wide_frame_and_file,
}


@pytest.mark.slow
@pytest.mark.parametrize("layout", LAYOUTS)
@settings(max_examples=2)
@given(truth=truths())
def test_a_true_series_comes_back(tmp_path_factory, layout, truth):
    series = load(LAYOUTS[layout](truth, tmp_path_factory.mktemp("frames")))
    assert series.periods == truth.dates
    assert_same_shares(series, truth)
    assert_same_matchups(series, truth)


def test_a_square_frame_is_left_as_it_was():
    rates = pd.DataFrame([[np.nan, 0.6], [0.4, np.nan]], ["Ash", "Birch"], ["Ash", "Birch"], "float32")
    before = rates.copy()
    assert result_of(load(rates), "Ash", "Birch")[0] == pytest.approx(0.6, abs=1e-12)
    pd.testing.assert_frame_equal(rates, before)


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (pd.DataFrame({"deck": ["Ash", "Birch"], "count": [3, -1]}), "DataFrame, row 2, column 'count': '-1' is neg"),
        ([pd.DataFrame({"deck": ["Ash"], "count": [3]}), pd.DataFrame()], "DataFrame 2: the table is empty"),
        (pd.Series([1, 2]), "paths or pandas DataFrames, not a Series"),
    ],
)
def test_bad_frames(data, message):
    with pytest.raises(InputError, match=message):
        load(data)


def test_parquet_that_cannot_be_read(tmp_path, monkeypatch):
    path = as_file(random_truth(0), tmp_path)
    path.write_bytes(path.read_bytes()[:-20])
    with pytest.raises(InputError, match=r"games\.parquet: the Parquet file is cut short or damaged"):
        load(path)
    monkeypatch.setitem(sys.modules, "pyarrow", None)
    with pytest.raises(InputError, match=r"games\.parquet: this needs the 'parquet' extra"):
        load(path)


@pytest.mark.slow
def test_studies_take_frames(tmp_path):
    truth = random_truth(2, weeks=5)
    frames = [truth.share_rows(), truth.matchup_rows()]
    assert_same_shares(deckflux.analyze(frames, resamples=0).series, truth)
    assert_same_shares(deckflux.fit(frames[0]).series, truth)
    result = deckflux.run({"meta": {"data": frames}, "periods": 1, "uncertainty": {"draws": 2}}, agents=False)
    assert result.setup.start.period == truth.dates[-1]
    with pytest.raises(InputError, match="there is no patch to score"):
        deckflux.backtest_patches(frames[0])
    with pytest.raises(InputError, match="DataFrame, row 1, column 'result': 'maybe' is not a result"):
        deckflux.arena(pd.DataFrame({"class": ["Ash"], "opponent": "Birch", "result": "maybe", "cards": "Spark"}))


@pytest.mark.slow
def test_a_scenario_prepares_its_frames():
    frame = pd.DataFrame({"Mazo": ["Ash", "Birch", "Cedar"], "count": [3, 1, 4], "region": ["EU", "EU", "US"]})
    prepare = {"columns": {"archetype": "Mazo"}, "only": "region=EU"}
    scenario = deckflux.Scenario.from_dict({"meta": {"data": frame, "prepare": prepare}})
    assert scenario.meta.data.shares["share"].tolist() == [0.75, 0.25]


@pytest.mark.slow
def test_the_account_of_columns_is_a_table_too():
    frame = pd.DataFrame({"Archetype": ["Ash", "Ash", "Birch"], "Deck": [*"XYZ"], "Pilot": ["al", "bo", "cy"]})
    columns = deckflux.import_data(frame).to_json()["columns"]
    assert [(each["header"], each["roles"], each["passed_over"], each["looks_like"]) for each in columns] == [
        ("Archetype", ["archetype"], False, None),
        ("Deck", [], True, "a second column of decks"),
        ("Pilot", ["player"], False, None),
    ]
