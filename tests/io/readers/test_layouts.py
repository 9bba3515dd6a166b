"""Workbooks and square tables as people lay them out. All data is synthetic."""

import zipfile

import numpy as np
import openpyxl
import pandas as pd
import pytest
from hypothesis import given, settings

from deckflux.core.errors import InputError
from deckflux.io.load import load
from support.layouts import assert_same_matchups, assert_same_shares, random_truth, truths
from support.sheets import load_text, noted, result_of, shares_of, warned, write

SHARES = "deck,share\nAsh,0.5\nBirch,0.3\nCedar,0.2\n"
few = settings(max_examples=2)


def square(truth, cells, corner="Deck"):
    return pd.DataFrame(cells, pd.Index(truth.decks, name=corner), truth.decks).to_csv(float_format="%.15g")


def records(truth, week, form):
    wins, games = truth.wins[week].astype(int), truth.games[week].astype(int)
    cells = np.full(wins.shape, "50%", object)
    for at in zip(*np.nonzero(games), strict=True):
        cells[at] = form.format(won=wins[at], lost=games[at] - wins[at], rate=wins[at] / games[at])
    return square(truth, cells)


def rates(truth, week):
    return np.divide(
        truth.wins[week], truth.games[week], out=np.full_like(truth.wins[0], 0.5), where=truth.games[week] > 0
    )


def counts(truth, week, header=True):
    return pd.DataFrame({"deck": truth.decks, "count": truth.counts[week]}).to_csv(index=False, header=header)


WEEKLY_MATCHUPS = {
    "won and played": lambda t, w: f"Won\n{square(t, t.wins[w])}\nPlayed\n{square(t, t.games[w])}",
    "losses first": lambda t, w: f"Losses\n{square(t, t.wins[w].T)}Wins\n{square(t, t.wins[w])}",
    "titles in corners": lambda t, w: f"{square(t, rates(t, w), 'Win rate')}\n{square(t, t.games[w], 'Games')}",
    "games untitled": lambda t, w: f"{square(t, rates(t, w))}\n{square(t, t.games[w])}",
    "only losses": lambda t, w: square(t, t.wins[w].T, "Games lost"),
    "percent last": lambda t, w: records(t, w, "{won}-{lost}-0 ({rate:.0%})"),
    "percent first": lambda t, w: records(t, w, "{rate:.1%}\n({won}W - {lost}L)"),
    "fraction": lambda t, w: records(t, w, "{won}-{lost} ({rate:.3f})"),
}


@pytest.mark.slow
@pytest.mark.parametrize("layout", WEEKLY_MATCHUPS)
@few
@given(truth=truths(weeks=2, draws=False))
def test_a_true_series_comes_back_from_stacked_tables(tmp_path_factory, layout, truth):
    weeks = [f"Week {w + 9}\n{counts(truth, w)}\n{WEEKLY_MATCHUPS[layout](truth, w)}\n" for w in range(2)]
    series = load_text(tmp_path_factory.mktemp("stacked"), "League report\n\n" + "".join(weeks))
    assert (series.periods, warned(series)) == ((9, 10), [])
    assert_same_shares(series, truth)
    assert_same_matchups(series, truth)


@pytest.mark.parametrize("top", ["", "deck,count\n"])
def test_lists_under_the_titles_of_their_periods(tmp_path, top):
    truth = random_truth(4, weeks=2)
    series = load_text(tmp_path, top + "".join(f"Patch 1.{9 + w}\n{counts(truth, w, False)}" for w in range(2)))
    assert series.periods == ("1.9", "1.10")
    assert_same_shares(series, truth)


@pytest.mark.slow
def test_logs_under_other_titles_are_joined_or_kept_apart_as_the_user_says(tmp_path):
    text = "Standard\ndeck1,deck2,winner\nAsh,Birch,Ash\n\nWild\ndeck1,deck2,winner\nAsh,Birch,Birch\n"
    joined = load_text(tmp_path, text, columns={"tournament": "table"})
    assert result_of(joined, "Ash", "Birch") == (0.5, 2)
    assert result_of(load_text(tmp_path, text, only="table=Wild"), "Ash", "Birch") == (0, 1)


def test_games_that_nobody_won_are_draws(tmp_path):
    files = [write(tmp_path, "wins.csv", ",Ash,Birch\nAsh,,5\nBirch,3,\n")]
    files += [write(tmp_path, "games.csv", ",Birch,Ash\nBirch,,10\nAsh,,\n")]
    assert result_of(load(files), "Ash", "Birch") == (0.6, 10)
    write(tmp_path, "games.csv", ",Birch,Ash\nBirch,,4\nAsh,4,\n")
    with pytest.raises(InputError, match="line 2, column 'Birch': there are more wins than games"):
        load(files)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("rows", "options", "games"),
    [
        ("Ash,,3,5.5\nBirch,7,,6\nCedar,4.5,4,", {}, np.nan),
        ("Ash,5,3,5\nBirch,7,5,6\nCedar,5,4,5", {}, np.nan),
        ("Ash,-,3-7,5.5-4.5\nBirch,7-3,-,6-4\nCedar,4.5-5.5,4-6,-", {}, np.nan),
        ("Ash,,3,5\nBirch,7,,6\nCedar,5,4,", {"matrix": "rates"}, np.nan),
        ("Ash,,3,5\nBirch,7,,6\nCedar,5,4,", {"matrix": "wins"}, 10),
        ("Ash,,3-7,5-5\nBirch,7-3,,6-4\nCedar,5-5,4-6,", {"matrix": "wins"}, 10),
        ("Ash,,3,5.5\nBirch,,,6\nCedar,,,", {}, np.nan),
        ("Ash,,2-2-6,1-0-1\nBirch,6-2-2,,1-1-0\nCedar,1-0-1,0-1-1,", {}, 10),  # wins, draws, losses
        ("Ash,,30% 1200 games,50% (4)\nBirch,70% 1200 games,,\nCedar,50% (4),,", {}, 1200),
    ],
)
def test_a_win_rate_of_three_tenths(tmp_path, rows, options, games):
    series = load_text(tmp_path, SHARES, f",Ash,Birch,Cedar\n{rows}\n", **options)
    np.testing.assert_allclose(result_of(series, "Ash", "Birch"), (0.3, games))
    assert warned(series) == []


@pytest.mark.parametrize(
    ("rows", "message"),
    [("Ash,0,+1\nBirch,-1,0", "sum to 0"), ("Ash,,6-4 (40%)\nBirch,4-6 (60%),", "does not fit its record")],
)
def test_cells_that_make_no_sense_are_refused(tmp_path, rows, message):
    with pytest.raises(InputError, match=message):
        load_text(tmp_path, f",Ash,Birch\n{rows}\n")


@pytest.mark.parametrize("cell", ["0.5", "2-2 (50%)"])
def test_a_square_table_with_an_empty_column_of_names_is_refused(tmp_path, cell):
    with pytest.raises(InputError, match=r"line 1: .* lost its row names"):
        load_text(tmp_path, "Deck,Ash,Birch,Cedar\n" + f",{cell},{cell},{cell}\n" * 3)


def workbook(folder, rows, merged=(), number_format=None):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    for cells in merged:
        book.active.merge_cells(cells)
    for row in book.active.iter_rows() if number_format else ():
        for cell in row:
            cell.number_format = number_format
    book.save(folder / "book.xlsx")
    return folder / "book.xlsx"


@pytest.mark.slow
@few
@given(truth=truths(weeks=2))
def test_a_true_series_comes_back_from_merged_cells(tmp_path_factory, truth):
    log = truth.matches.sort_values(["date", "deck_a"], ignore_index=True)
    rows = log[["date", "deck_a", "games_a", "deck_b", "games_b"]].to_numpy().tolist()
    merged = ["A1:E1", "A2:A3", "B2:C2", "D2:E2"]
    for column, keys in (("A", ["date"]), ("B", ["date", "deck_a"])):
        merged += [f"{column}{at[0] + 4}:{column}{at[-1] + 4}" for at in log.groupby(keys).indices.values()]
    headers = [["League"], ["Date", "Player 1", None, "Player 2"], [None, "Deck", "Wins", "Deck", "Wins"]]
    series = load(workbook(tmp_path_factory.mktemp("merged"), headers + rows, merged))
    assert_same_shares(series, truth)
    assert_same_matchups(series, truth)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("number_format", "stored"), [("0%", 0.6), ('0"%"', 60), (r"0.0\%", 60), ('0" %"', 60), ("0.0_%", 0.6)]
)
def test_percent_formats(tmp_path, number_format, stored):
    book = workbook(tmp_path, [["deck", "opponent", "win rate"], ["Ash", "Birch", stored]], (), number_format)
    assert result_of(load(book), "Ash", "Birch")[0] == pytest.approx(0.6)


def with_stored_values(path, value):
    with zipfile.ZipFile(path) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    with zipfile.ZipFile(path, "w") as archive:
        for name, data in members.items():
            archive.writestr(name, data.replace(b"<v />", b"<v></v>").replace(b"<v></v>", b"<v>%d</v>" % value))
    return path


@pytest.mark.slow
def test_formulas_without_stored_values_are_named(tmp_path):
    rows = [["deck", "count"], ["Ash", "=1+2"], ["Birch", 1]]
    with pytest.raises(InputError, match=r"row 2: .*B2"):
        load(workbook(tmp_path, rows))
    with pytest.raises(InputError, match="B2"):
        load(with_stored_values(workbook(tmp_path, rows), 0))
    assert shares_of(load(with_stored_values(workbook(tmp_path, rows), 3)))["Ash"] == 0.75
    half = load(workbook(tmp_path, [["", "Ash", "Birch"], ["Ash", 0.5, 0.6], ["Birch", "=1-C2", 0.5]]))
    assert result_of(half, "Birch", "Ash")[0] == pytest.approx(0.4)
    assert noted(half, "unstored_formulas", "B3")
