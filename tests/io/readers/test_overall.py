"""Overall win rates in a share list, and periods that overlap."""

import numpy as np
import pytest

from deckflux.core.errors import InputError
from deckflux.io.folder import write_series_files
from deckflux.io.load import load
from support.paths import ROOT
from support.sheets import hsreplay_snapshot, load_text, noted, warned, write

SAMPLE = ROOT / "tests" / "samples" / "overall-win-rates"


def records(series):
    return series.shares.set_index("archetype").loc[["A", "B"], ["win_rate", "games"]].to_numpy()


def stored(series, folder):
    folder.mkdir()
    write_series_files(series, folder)
    return load(folder)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("text", "games"),
    [
        ("deck,games,wins\nA,200,120\nB,100,45\n", (200, 100)),
        ("deck,count,wins\nA,200,120\nB,100,45\n", (200, 100)),
        ("deck,players,Total Games,Total Wins\nA,20,200,120\nB,10,100,45\n", (200, 100)),
        ("deck,count,wins,losses,ties\nA,20,115,75,10\nB,10,45,55,0\n", (200, 100)),
        ("deck,share,record\nA,60%,120-80\nB,40%,45-55\n", (200, 100)),
        ("deck,games,Win %\nA,200,60%\nB,100,45%\nTotal,300,55%\n", (200, 100)),
        ("deck;share;winrate\nA;0,6;60,0\nB;0,4;45,0\n", (np.nan, np.nan)),
        ("deck,share,wins,losses,win rate\nA,60,120,80,\nB,40,,,0.45\n", (200, np.nan)),
    ],
)
def test_each_way_to_write_a_record_is_read_and_stored(tmp_path, text, games):
    series = load_text(tmp_path, text)
    expected = np.column_stack([(0.6, 0.45), games])
    assert records(series) == pytest.approx(expected, nan_ok=True)
    assert not warned(series)
    again = stored(series, tmp_path / "stored")
    assert records(again) == pytest.approx(expected, nan_ok=True)
    assert again.shares["count"].tolist() == pytest.approx(series.shares["count"].tolist(), nan_ok=True)


def test_merged_decks_and_periods_add_up_their_records(tmp_path):
    text = "date,deck,games,wins\n2024-01-01,A,100,70\n2024-01-01,B,100,30\n2024-01-08,C,300,150\n2024-01-08,B,100,50\n"
    series = load(load_text(tmp_path, text), aliases={"C": "A"}, period_length="2w")
    assert records(series) == pytest.approx(np.array([[220 / 400, 400], [80 / 200, 200]]))


@pytest.mark.parametrize("text", ["deck,players,wins\nA,60,3\nB,40,1\n", "deck,share,wins\nA,60,30\nB,40,10\n"])
def test_wins_that_are_no_record_give_no_win_rates(tmp_path, text):
    series = load_text(tmp_path, text)
    assert series.shares["share"].tolist() == pytest.approx([0.6, 0.4])
    assert (series.has_overall_win_rates, noted(series, "overall_win_rates_unread", "'wins'")) == (False, True)


@pytest.mark.parametrize(
    ("text", "place", "role"),
    [
        ("deck,games,wins\nA,60,70\nB,40,10\n", "line 2", "wins"),
        ("deck,share,win rate\nA,60,good\nB,40,45%\n", "line 2, column 'win rate'", "win_rate"),
    ],
)
def test_a_record_that_cannot_be_is_refused_unless_passed_over(tmp_path, text, place, role):
    with pytest.raises(InputError) as caught:
        load_text(tmp_path, text)
    assert caught.value.place == place
    assert load_text(tmp_path, text, columns={role: "none"}).shares["share"].tolist() == pytest.approx([0.6, 0.4])


def test_the_stored_sample_opens_whole():
    series = load(SAMPLE)
    assert series.overlapping
    assert series.shares["win_rate"].tolist() == pytest.approx([0.55, 0.45, 0.475, 0.56, 0.44, np.nan], nan_ok=True)
    assert series.shares["games"].tolist() == pytest.approx([400, 300, 200, 500, np.nan, np.nan], nan_ok=True)


@pytest.mark.slow
def test_undated_matchups_are_the_same_games_in_every_period(tmp_path):
    shares = "week,deck,count\n" + "".join(f"{week},{deck},500\n" for week in range(5) for deck in "AB")
    series = load_text(tmp_path, shares, "deck,opponent,wins,losses\nA,B,30,10\n")
    assert stored(series, tmp_path / "stored").estimate().games[0, 1] == pytest.approx(40)


@pytest.mark.slow
def test_snapshots_overlap_also_once_they_are_stored(tmp_path):
    for day in (1, 2):
        pairs = {(1, 2): (100, 60.0), (2, 1): (100, 40.0)}
        write(tmp_path, f"raw/{day}.json", hsreplay_snapshot(f"2017-12-0{day}T05:00:00Z", pairs))
    assert stored(load(tmp_path / "raw"), tmp_path / "new").overlapping
