import math

import openpyxl
import pytest
from pytest import approx  # noqa: PT013

from deckflux.core.errors import InputError
from deckflux.io.load import load
from support.sheets import load_text, noted, result_of, shares_of, warned, write

SHARES = "deck,share\nA,0.5\nB,0.3\nC,0.2\n"
SQUARE = ",A,B,C\nA,.5,.6,.25\nB,.4,.5,.5\nC,.75,.5,.5\n"


@pytest.mark.slow
@pytest.mark.parametrize(
    "text",
    [
        SHARES,
        "Archetype;Meta %\nA;50,0\nB;30\nC;20\nTotal;100\n",
        "rank,deck_name,count,share,wins,losses\n1,A,500,48%,9,9\n2,B,300,28.8%,9,9\n3,C,200,19.2%,9,9\n",
        "The meta\nA\t0.5\nB\t0.3\nC\t0.2\n",
        "deck,pct\nA,200\nB,120\nC,50\nc,30\n",
        "deck,share\nA,50%\nB,0.3\nC,0.2\n",
        "week,A,B,C\n1,10,10,80\n2,50,30,20\n",
        "deck,2024-01-01,2024-01-08\nA,1,5\nB,,3\nC,7,2\n",
        "deck,popularity,A,B,C\nA,50,50,60,25\nB,30,40,50,50\nC,20,75,50,50\n",
    ],
)
def test_share_lists(tmp_path, text):
    assert shares_of(load_text(tmp_path, text)) == approx({"A": 0.5, "B": 0.3, "C": 0.2})


@pytest.mark.slow
@pytest.mark.parametrize(
    ("text", "games"),
    [
        (SQUARE, math.nan),
        (
            "Win rates\nDecks\tC\tB\tA\t\nA\t25%\t60%\t-\t\nB\t50%\tx\t40%\t\nC\t\t50%\t75%\t\nOverall\t1\t2\t3\n",
            math.nan,
        ),
        (",A,B,C\nA,,60,25\nB,,,50\nC,,,\n", math.nan),
        (",A,B,C\nA,0,12,1\nB,8,0,2\nC,3,2,0\n", 20),
        (",A,B,C\nA,,11-7-2,1-3\nB,7-11-2,,2-2\nC,3-1,2-2,\n", 20),
        (",A,B,C\nA,,60% (20),25% (4)\nB,40% (20),,50% (4)\nC,75% (4),50% (4),\n", 20),
        ("deck1,deck2,wins,losses,ties,win_rate\nA,A,5,5,0,50\nA,A,5,5,0,50\nA,B,11,7,2,58.3\nB,A,7,11,2,38.3\n", 20),
        ("deck_name;opponent;win_rate;record\nA;B;61,11;11 - 7 - 2\n", 20),
        ("deck,vs,win %,games\nB,A,40,20\n", 20),
        ("deck,opponent,wins,games\nA,B,11,15\nB,A,4,5\n", 20),
        ("deck,opponent,wins\nA,B,12\nB,A,8\n", 20),
        ("archetype,opponent,win_rate\na,b,0.6\n", math.nan),
    ],
)
def test_matchup_tables(tmp_path, text, games):
    series = load_text(tmp_path, SHARES, text)
    assert result_of(series, "A", "B") == approx((0.6, games), nan_ok=True)
    assert warned(series) == []


@pytest.mark.slow
def test_counted_rates_are_shrunk_and_stated_ones_are_not(tmp_path):
    counts = "deck,opponent,wins,losses\nA,B,8,2\n"
    assert load_text(tmp_path, counts).snapshot().win_rates[0, 1] == approx((8 + 10) / (10 + 20))
    assert load_text(tmp_path, counts, prior_games=0).snapshot().win_rates[0, 1] == approx(0.8)
    assert load_text(tmp_path, SHARES, SQUARE).snapshot().win_rates[0, 1] == approx(0.6)


@pytest.mark.slow
def test_matchups_without_shares_start_from_a_stated_assumption(tmp_path):
    series = load_text(tmp_path, SQUARE)
    assert shares_of(series) == approx(dict.fromkeys("ABC", 1 / 3))
    assert warned(series) == ["no_shares"]
    by_games = load_text(tmp_path, "deck,opponent,wins,losses\nA,B,20,10\nA,C,5,5\n", shares_from="matchups")
    assert shares_of(by_games) == approx({"A": 0.5, "B": 0.375, "C": 0.125})


def test_a_markdown_table_is_read_if_its_file_is_named(tmp_path):
    (tmp_path / "meta.md").write_text("| deck | count |\n|---|---|\n| A | 3 |\n| B | 1 |\n")
    (tmp_path / "notes.md").write_text("From the spring.\n")
    assert shares_of(load(sorted(tmp_path.iterdir()))) == approx({"A": 0.75, "B": 0.25})


def test_sides_that_were_measured_apart_are_averaged(tmp_path):
    series = load_text(tmp_path, SHARES, SQUARE.replace("B,.4", "B,.2"))
    assert result_of(series, "A", "B")[0] == approx(0.7)
    assert noted(series, "not_antisymmetric", "'A' beats 'B' 60.0%")


@pytest.mark.parametrize(("typo", "mean"), [(".04", 0.78), (".6", 0.5)])
def test_a_slipped_or_copied_cell_is_refused_or_averaged_on_request(tmp_path, typo, mean):
    sheet = SQUARE.replace("B,.4", f"B,{typo}")
    with pytest.raises(InputError, match=r"'A' beats 'B' 60\.0%"):
        load_text(tmp_path, SHARES, sheet)
    assert result_of(load_text(tmp_path, SHARES, sheet, perspectives="average"), "A", "B")[0] == approx(mean)


@pytest.mark.slow
def test_a_filler_can_be_taken_as_not_observed(tmp_path):
    assert not load_text(tmp_path, SHARES, SQUARE).snapshot().filled.any()
    snapshot = load_text(tmp_path, SHARES, SQUARE, filler=0.5).snapshot()
    assert snapshot.filled[1, 2]
    assert snapshot.win_rates[1, 2] < 0.4  # C beats A, which beats B


@pytest.mark.parametrize(
    ("texts", "message"),
    [
        ([",A,B,C\n50,50,60,25\n48,40,50,50\n55,75,50,50\n"], "lost its row names"),
        ([",A,B,C\nA,.5,.6,.3\nB,.6,.5,.7\nC,.3,.7,.5\n"], "symmetric, not antisymmetric"),
        ([SQUARE.replace(".25", "1.25")], "line 2, column 'C': '1.25' is not between"),
        ([SQUARE + "B,.4,.5,.5\n"], "line 5.*two rows"),
        (["deck,share\nAlpha,1\n", "deck,opponent,win_rate\nAlfa,Beta,.6\n"], "'Alfa' may be 'Alpha'"),
        ([SHARES, SHARES.replace("0.5", "0.4")], "2 undated share lists"),
        (["deck,win rate\nA,0.5\nB,0.6\n"], "no column is recognised as a share"),
        (["deck,opponent,wins,games\nA,B,12,10\n"], "line 2: there are more wins than games"),
        (["deck,share\nA,0.5\nB,\n"], "line 3: the deck has no share"),
        (["period,deck,count\n1,A,5\n2,A,0\n"], "period 2: no deck was played"),
        (["deck,share\n"], "no deck was played"),
        (["deck,share\nUnknown,0.5\nOthers,0.5\n"], "no classified deck"),
        (["period,deck,count\n1,A,5\n", "date,deck,opponent,win_rate\n2024-01-01,A,B,.6\n"], "date them alike"),
    ],
)
def test_refusals(tmp_path, texts, message):
    with pytest.raises(InputError, match=message):
        load_text(tmp_path, *texts)


@pytest.mark.slow
def test_other_headers_and_dates_are_settled_by_options(tmp_path):
    text = "Fecha,Mazo,Cuota\n01/02/2024,A,3\n01/02/2024,B,1\n"
    columns = {"period": "fecha", "archetype": "Mazo", "count": "Cuota"}
    assert load_text(tmp_path, text, columns=columns, date_order="day-first").periods == ("2024-02-01",)
    assert load_text(tmp_path, text, columns=columns, date_order="month-first").periods == ("2024-01-02",)
    with pytest.raises(InputError, match="did you mean 'archetype'"):
        load_text(tmp_path, text, columns={"archtype": "Mazo"})


@pytest.mark.slow
def test_undated_sheets_take_dates_from_their_names(tmp_path):
    write(tmp_path, "meta-2024-03-04.csv", SHARES)
    write(tmp_path, "meta-2024-03-11.csv", SHARES)
    write(tmp_path, "matrix.csv", SQUARE)
    series = load(tmp_path)
    assert (series.periods, series.period_days) == (("2024-03-04", "2024-03-11"), 7)
    assert [result_of(series, "A", "C", period)[0] for period in series.periods] == [0.25, 0.25]
    assert noted(series, "undated_matchups")


@pytest.mark.slow
def test_a_workbook_may_hold_both_tables(tmp_path):
    book = openpyxl.Workbook()
    for title, text in (("Field", SHARES), ("Matchups", SQUARE)):
        sheet = book.create_sheet(title)
        for line in text.splitlines():
            sheet.append([float(cell) if "." in cell else cell for cell in line.split(",")])
    book.save(tmp_path / "meta.xlsx")
    assert load(tmp_path / "meta.xlsx").snapshot().field_win_rates[0] == approx(0.5 * 0.5 + 0.3 * 0.6 + 0.2 * 0.25)
    assert load(tmp_path / "meta.xlsx", sheet="field").matchups.empty
