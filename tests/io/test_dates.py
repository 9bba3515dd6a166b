"""Dates, weeks, months and patches as people write them. All data is synthetic."""

from pathlib import Path

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from deckflux.core.errors import InputError
from deckflux.io.dates import parse_dates, parse_periods
from deckflux.io.folder import write_series_files
from deckflux.io.load import load
from support.layouts import assert_same_matchups, assert_same_shares, random_truth, truths
from support.sheets import load_text, shares_of, write

SAMPLE = Path(__file__).parents[1] / "samples" / "patches" / "series"
PATCHES = ("1.9", "1.10", "1.11")
WEEKS = ("2025-12-22", "2025-12-29", "2026-01-05")
MONTHS = ("2025-11-01", "2025-12-01", "2026-01-01")
TIME_COLUMNS = [
    ({"patch": PATCHES}, PATCHES),
    ({"period": PATCHES}, PATCHES),
    ({"patch": ("1,9", "1,10", "1,11")}, PATCHES),
    ({"Season": ("S1", "S1", "S2"), "Week": (1, 10, 1)}, ("1.1", "1.10", "2.1")),
    ({"client_build": PATCHES}, PATCHES),
    ({"Year": (2025, 2026, 2026), "Week No": (52, 1, 2)}, WEEKS),
    ({"Game Version": ("v1.9", "V1.10", "v1.11")}, PATCHES),
    ({"period": ("Patch 9.2", "Patch 9.2b", "Patch 10.0.1")}, ("9.2", "9.2b", "10.0.1")),
    ({"Year": (2025, 2026, 2026), "Week": (52, 1, 2)}, WEEKS),
    ({"week": ("W52", "W01", "W02"), "yr": (25, 26, 26)}, WEEKS),
    ({"week": (202552, 202601, 202602)}, WEEKS),
    ({"week": ("2025-52", "2026-01", "2026-02")}, WEEKS),
    ({"period": ("Week 52, 2025", "Week 1, 2026", "Week 2, 2026")}, WEEKS),
    ({"year": (2025, 2025, 2026), "month": (12, 12, 1), "day": (22, 29, 5)}, WEEKS),
    ({"year": (2025, 2025, 2026), "month": ("Nov", "December", "jan")}, MONTHS),
    ({"year": (2025, 2025, 2026), "month": (11, 12, 1)}, MONTHS),
    ({"period": ("Nov-25", "Dec-25", "Jan-26")}, MONTHS),
    ({"week": ("Dec 22-28, 2025", "Dec 29 - Jan 4, 2026", "2026-01-05/2026-01-11")}, WEEKS),
    ({"year": (2025, 2025, 2026), "period": (12, 13, 1)}, ("2025.12", "2025.13", "2026.1")),
    ({"month": ("11/2025", "12/2025", "1/2026")}, MONTHS),
    ({"period": ("November 2025", "December 2025", "January 2026")}, MONTHS),
    ({"year": (2025, 2025, 2026), "quarter": ("Q3", "Q4", "Q1")}, ("2025-07-01", "2025-10-01", "2026-01-01")),
]


def retimed(rows, truth, columns):
    week = rows["date"].map(truth.dates.index)
    timed = {header: week.map(dict(enumerate(texts))) for header, texts in columns.items()}
    return rows.drop(columns="date").assign(**timed).to_csv(index=False)


def shares_in(*periods, header="period"):
    rows = [f"{period},Ash,{at + 1}\n{period},Birch,10\n" for at, period in enumerate(periods)]
    return f"{header},archetype,count\n" + "".join(rows)


@pytest.mark.slow
@pytest.mark.parametrize(("columns", "periods"), TIME_COLUMNS)
def test_each_way_to_write_time_gives_its_periods(columns, periods):
    series = load(pd.DataFrame(columns).assign(archetype="Ash", count=[1, 2, 3])[::-1])
    assert (series.periods, series.shares["count"].tolist()) == (periods, [1, 2, 3])


@pytest.mark.slow
@pytest.mark.parametrize(("columns", "periods"), [TIME_COLUMNS[at] for at in (0, 3, 5, 15)])
@settings(max_examples=1)
@given(truth=truths(decks=3))
def test_a_true_series_comes_back_by_patches_seasons_weeks_and_months(tmp_path_factory, columns, periods, truth):
    folder = tmp_path_factory.mktemp("time")
    log = truth.matches[["date", "player_a", "player_b", "deck_a", "deck_b", "games_a", "games_b"]]
    for tables in ([truth.share_rows()[::-1], truth.matchup_rows()], [log]):
        series = load_text(folder, *(retimed(rows, truth, columns) for rows in tables))
        assert series.periods == periods
        assert_same_shares(series, truth)
        assert_same_matchups(series, truth)


@pytest.mark.parametrize(
    "spelling",
    [
        "%Y-%m-%d-%H:%M",
        "%Y-%m-%d_%H-%M-%S",
        "%Y.%m.%d %H.%M",
        "%Y%m%d_%H%M%S",
        "%Y%m%d%H%M%S",
        "%Y%m%dT%H%M%SZ",
        "%Y/%m/%d %I:%M %p",
        "%Y-%m-%d %I:%M:%S %p",
        "%Y-%m-%d %H:%M:%S UTC",
        "%Y-%m-%d %H:%M:%S,000",
        "%d.%m.%Y-%H:%M",
        "%d/%m/%Y %Hh%M",
        "%Y年%m月%d日 %H:%M",
        "%a %b %d %H:%M:%S %Y",
    ],
)
@settings(max_examples=2)
@given(minutes=st.lists(st.integers(0, 10**7), min_size=1, max_size=4))
def test_timestamps(spelling, minutes):
    moments = [pd.Timestamp("2012-01-01") + pd.Timedelta(minutes=each) for each in minutes]
    assert parse_periods([moment.strftime(spelling) for moment in moments], "day-first").tolist() == moments


@pytest.mark.slow
def test_weeks_keep_their_numbers_unless_their_years_are_needed(tmp_path):
    one_year = shares_in("2024,1", "2024,2", header="year,week")
    assert load_text(tmp_path, one_year, "week,deck,opponent,win_rate\n2,Ash,Birch,0.6\n").periods == (1, 2)
    assert load_text(tmp_path, shares_in("2024,53", "2025,54", header="year,week")).periods == (53, 54)
    assert load_text(tmp_path, shares_in(202401, 202402, header="week")).periods == (202401, 202402)
    assert load_text(tmp_path, one_year, "date,kind\n2024-01-09,nerf\n").events[0].period == "2024-01-08"
    assert load_text(tmp_path, one_year, shares_in("2023,52", header="year,week")).periods[0] == "2023-12-25"


@pytest.mark.slow
def test_a_lone_patch_gives_way(tmp_path):
    shares = shares_in("35.6", header="patch")
    assert load_text(tmp_path, shares).find_period(1) == "35.6"
    series = load_text(tmp_path, shares, "date,deck,opponent,win_rate\n2026-06-01,Ash,Birch,0.6\n")
    assert series.matchups["win_rate"].tolist() == [0.6]


@pytest.mark.parametrize(
    "zone", ["Z", "+01:00", "-0800", " +09", " UTC", " GMT+1", " CET", " PST", "+01:00[Europe/Paris]"]
)
@pytest.mark.parametrize("time", ["00:30", "23:30:15", "23:30:15.250"])
@pytest.mark.parametrize("day", ["2026-03-22T", "2026-03-22 ", "22.03.2026 ", "Mar 22, 2026 "])
def test_a_time_with_a_zone_keeps_its_own_day(day, time, zone):
    assert parse_dates([day + time + zone])[0] == pd.Timestamp(f"2026-03-22 {time}")


def test_zones_and_times_since_1970():
    texts = ["Mon Mar 02 2026 20:05:00 GMT+0100 (Central European Time)", "2026-03-02-14:05-05:00", "1772478300.25"]
    texts += ["1772478300" + "000" * places for places in range(4)]
    assert [f"{time:%d %H:%M}" for time in parse_dates(texts)] == ["02 20:05", "02 14:05", *["02 19:05"] * 5]


def test_weeks_that_iso_lacks_stay_in_order():
    assert list(parse_dates(["2025-W52", "2025-W53", "2026-W02"]).day) == [22, 29, 5]
    assert list(parse_dates(["2025-W51", "2026-W00", "2026-W01"]).day) == [22, 29, 5]


@pytest.mark.slow
def test_versions_and_decimals_are_told_apart(tmp_path):
    assert load_text(tmp_path, shares_in("1.8", "1.9", "1.11")).periods == ("1.8", "1.9", "1.11")
    assert load_text(tmp_path, shares_in("25.09", "25.1", header="patch")).periods == ("25.09", "25.10")
    assert load_text(tmp_path, shares_in("0.5", "1", "1.5")).periods == (0.5, 1, 1.5)
    with pytest.raises(InputError, match="as patches"):
        load_text(tmp_path, shares_in("1.11", "1.8", "1.9"))
    named = load_text(tmp_path, shares_in("1.11", "1.8", "1.9", header="step"), columns={"period": "step"})
    assert named.periods == (1.11, 1.8, 1.9)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (shares_in("14.8", "14.9", "14.1", header="patch"), r"line 6, column 'patch': '14\.1' .* may be 14\.10"),
        (shares_in("1.48E+01", header="patch"), "is not a version"),
        (shares_in(51, 52, 1, header="week"), "line 6, column 'week': '1' follows '52'"),
        (shares_in("02.03", "09.03", header="date"), r"'02\.03' is not a date"),
        (shares_in("Nov-23", "Nov-30", "Dec-14", header="date"), "'Nov-23' is not a date"),
        (shares_in("2023,54", "2024,1", header="year,week"), "line 2, column 'week'.* not a week"),
        (shares_in("2024,1", ",2", header="year,week"), "line 4, column 'year': the year is missing"),
    ],
)
def test_doubtful_time_is_refused(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        load_text(tmp_path, text)


@pytest.mark.slow
def test_patches_across_the_top_and_in_names(tmp_path):
    wide = load_text(tmp_path, "deck,1.9,1.10,1.11\nAsh,1,2,3\nBirch,10,10,10\n")
    files = [write(tmp_path, f"patch_{at}.csv", f"Ash,{n + 1}\nBirch,10\n") for n, at in enumerate(PATCHES)]
    for series in (wide, load(sorted(files))):
        assert (series.periods, shares_of(series, "1.10")["Ash"]) == (PATCHES, pytest.approx(2 / 12))


@pytest.mark.slow
def test_patches_are_found_cut_and_filtered_in_their_own_order(tmp_path):
    text = shares_in("1.1", "1.9", "1.10", "1.11", header="patch")
    series = load_text(tmp_path, text)
    assert [series.find_period(wanted) for wanted in ("1.1", "Patch 1.10", 1.9)] == ["1.1", "1.10", "1.9"]
    with pytest.raises(InputError, match="put it in quotes"):
        series.find_period(1.10)
    assert load(series, start="1.9", end="v1.10").periods == ("1.9", "1.10")
    assert load_text(tmp_path, text, only="patch>=1.9").periods == PATCHES


@pytest.mark.slow
def test_a_series_of_patches_is_stored_whole(tmp_path):
    truth, columns = random_truth(1), {"patch": ("1.8", "1.9", "1.11")}
    events = "patch,kind,label\n1.9.1,nerf,Hotfix\n1.10,buff,No data\n2.0,ban,Later\n"
    series = load_text(tmp_path, retimed(truth.matches.drop(columns="week"), truth, columns), events)
    write_series_files(series, tmp_path / "stored")
    for stored in (load(tmp_path / "stored"), load(SAMPLE)):
        assert stored.periods == columns["patch"]
        assert [event.period for event in stored.events] == ["1.9", "1.11", None]
        assert stored.players["period"].unique().tolist() == list(stored.periods)
        assert_same_shares(stored, truth)
        assert_same_matchups(stored, truth)


@pytest.mark.slow
def test_a_scenario_replays_patches_in_their_order():
    import deckflux

    result = deckflux.run(
        {"meta": {"data": str(SAMPLE), "start": "1.9", "replay": True}, "players": 100, "uncertainty": {"draws": 2}},
        replicates=1,
    )
    assert result.setup.period_labels == ("1.9", "1.11")
