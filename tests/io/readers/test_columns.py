import pytest
from hypothesis import given, settings
from pytest import approx  # noqa: PT013

from deckflux.core.errors import InputError
from deckflux.io.load import load
from deckflux.studies.importing import import_data
from support.layouts import assert_same_matchups, assert_same_shares, random_truth, truths
from support.sheets import load_text, noted, result_of, shares_of, warned, write


@pytest.mark.slow
@pytest.mark.parametrize(
    ("share_headers", "pair_headers"),
    [
        ("SnapshotDate,Deck Label,Num Players", "report_date,Deck_Arch,Opp_Arch,Pair_Wins,Pair_Losses"),
        ("Datum,Faction,deckcount", "Datum,Deck (mine),Deck (opponent),Total Wins,Total Losses"),
    ],
)
@settings(max_examples=3)
@given(truth=truths())
def test_sheets_under_other_headers_give_the_true_series(tmp_path_factory, share_headers, pair_headers, truth):
    shares = truth.share_rows().to_csv(index=False, header=share_headers.split(","))
    pairs = truth.matchup_rows().to_csv(index=False, header=pair_headers.split(","))
    series = load_text(tmp_path_factory.mktemp("sheets"), shares, pairs)
    assert series.periods == truth.dates
    assert_same_shares(series, truth)
    assert_same_matchups(series, truth)
    assert warned(series) == []


@pytest.mark.slow
@pytest.mark.parametrize("header", ["Num Matches", "match_count", "# of Games", "SampleSize", "n_games"])
def test_a_count_of_games_is_known_by_its_words(tmp_path, header):
    assert result_of(load_text(tmp_path, f"deck,opponent,win rate,{header}\nX,Y,0.6,40\n"), "X", "Y") == (0.6, 40)


@pytest.mark.slow
def test_the_account_names_every_column_wherever_it_is_shown(tmp_path, cli):
    path = write(tmp_path, "e.csv", "Place,EventDate,Deck,Archetype,Pilot\n1,2026-01-05,My burn,Red Rush,al\n")
    account = "Columns of e.csv: 'EventDate' as period, 'Archetype' as archetype, 'Pilot' as player. "
    account += "Passed over: 'Place' and 'Deck'."
    printed, document = cli("import", path), cli("import", path, "--json").json
    assert (account in printed.out, document["notes"][0]) == (True, account)
    assert "Passed over" in import_data(path).report().html()


@pytest.mark.parametrize(
    ("text", "account", "left_out"),
    [
        (
            "Deck,X,Y,Z,Tier\nX,,60,40,S\nY,40,,55,A\nZ,60,45,,A\nOverall,50,52,48,\n",
            "'Deck' as archetype, 'X', 'Y' and 'Z' as one opponent each. Passed over: 'Tier'.",
            "1 row of totals or remarks",
        ),
        (
            "deck,week 1,week 2,Notes\nX,1,3,new\nY,3,1,\nTotal,4,4,\n",
            "'deck' as archetype, 'week 1' and 'week 2' as one period each. Passed over: 'Notes'.",
            "1 row of totals",
        ),
        ("My meta\ndeck,count\nX,1\n", "'deck' as archetype, 'count' as count.", "1 row above the header"),
    ],
)
def test_the_account_of_a_sheet_that_is_laid_out_for_the_eye(tmp_path, text, account, left_out):
    series = load_text(tmp_path, text)
    assert series.notes[0] == f"Columns of file0.csv: {account}"
    assert noted(series, "rows_left_out", left_out)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("text", "passed_over", "looks", "role"),
    [
        ("deck,share,First Seen\nX,.5,2025-01-05\nY,.5,2025-03-01\n", "First Seen", None, None),
        ("date,pilot,deck,Played On\n2026-05-01,al,X,2026-01-05\n", "Played On", "a date", "period"),
        ("deck,vs,wins,losses,Pair Wins\nX,Y,9,4,6\n", "Pair Wins", "a result", "wins"),
        ("deck,archetype,count\nBurn,X,6\nElves,Y,4\n", "deck", "a second column of decks", "archetype"),
    ],
)
def test_a_usual_header_goes_before_another_until_the_user_names_that(tmp_path, text, passed_over, looks, role):
    path = write(tmp_path, "t.csv", text)
    (column,) = (each for each in import_data(path).to_json()["columns"] if each["passed_over"])
    assert (column["header"], column["looks_like"]) == (passed_over, looks)
    if role:
        assert noted(load(path, columns={role: passed_over}), "columns", f"{passed_over!r} as {role}")


@pytest.mark.parametrize(
    "text",
    [
        "rank,deck,count,share,Share Numeric,Best Matchup,Deck URL\n1,X,6,60%,60,Y,http://x\n2,Y,4,40%,40,X,http://y\n",
        "event,pilot,deck,players,points,OMW%\n1,al,X,32,9,55%\n1,bo,Y,32,3,44%\n",
        "date,End Date,deck,count\n2026-01-05,2026-01-11,X,1\n2026-01-12,2026-01-18,X,2\n",
        "deck1,deck2,Game 1 Result,Match Result,Games,On Play,Turns\nX,Y,L,W,3,yes,7\nX,Y,L,L,2,no,9\n",
    ],
)
def test_columns_that_change_nothing_give_no_warning(tmp_path, text):
    assert warned(load_text(tmp_path, text)) == []


@pytest.mark.slow
def test_a_series_folder_gives_no_warning_with_or_without_its_settings(tmp_path):
    log = write(tmp_path, "log.csv", random_truth(0).matches.drop(columns="week").to_csv(index=False))
    written = import_data(log, out=tmp_path / "series").series
    assert load(tmp_path / "series").notes == written.notes
    (tmp_path / "series/series.toml").unlink()
    assert warned(load(tmp_path / "series")) == []


@pytest.mark.parametrize(
    ("text", "columns", "rate"),
    [
        ("deck1,deck2,result,own,other\nX,Y,b,2,0\n", {"score": "own", "opposing_score": "other"}, 1),
        ("deck,opponent,wins,losses,adjusted\nX,Y,6,4,0.9\n", {"win_rate": "adjusted"}, 0.9),
        ("deck,opponent,Rate (old),Rate (new)\nX,Y,0.3,0.9\n", {"win_rate": "Rate (new)"}, 0.9),
    ],
)
def test_named_columns_win(tmp_path, text, columns, rate):
    assert result_of(load_text(tmp_path, text, columns=columns), "X", "Y")[0] == rate


def test_a_named_count_wins_over_shares_and_a_misspelt_name_is_told(tmp_path):
    text = "deck,share,seats\nX,0.5,3\nY,0.5,1\n"
    assert shares_of(load_text(tmp_path, text, columns={"count": "seats"}))["X"] == 0.75
    with pytest.raises(InputError, match="'seats'") as caught:
        load_text(tmp_path, text, columns={"count": "seets"})
    assert caught.value.code == "named_column_unused"


@pytest.mark.parametrize("text", ["period,deck,share\n,X,.75\n,Y,.25\n", "deck,share,count\nX,,3\nY,,1\n"])
def test_an_empty_column_is_passed_over(tmp_path, text):
    series = load_text(tmp_path, text)
    assert (shares_of(series)["X"], noted(series, "columns", "Passed over"), warned(series)) == (0.75, True, [])


def test_an_empty_column_of_decks_is_named_and_one_of_shares_leaves_a_matrix(tmp_path):
    with pytest.raises(InputError, match="column 'deck': the whole column is empty"):
        load_text(tmp_path, "deck,share\n,.75\n,.25\n")
    assert result_of(load_text(tmp_path, "deck,share,X,Y\nX,,50,60\nY,,40,50\n"), "X", "Y")[0] == approx(0.6)


def test_true_totals_are_left_out_and_counted(tmp_path):
    text = "deck,count\n,(n)\nX,5\nY,3\nSubtotal,8\ndeck,count\nZ,2\nSubtotal,2\nTotal,10\nAverage,3.3\n"
    series = load_text(tmp_path, text)
    assert (shares_of(series), warned(series)) == ({"X": 0.5, "Y": 0.3, "Z": 0.2}, [])
    assert all(
        noted(series, "rows_left_out", words)
        for words in ("4 rows of totals", "1 row of units", "1 row repeating the header")
    )


def test_a_total_in_other_words_is_known_by_its_sum(tmp_path):
    assert shares_of(load_text(tmp_path, "deck,count\nAll In,3\nY,1\nAll decks,4\n")) == {"All In": 0.75, "Y": 0.25}


@pytest.mark.slow
def test_a_total_that_is_not_the_total(tmp_path):
    assert shares_of(load_text(tmp_path, "deck,share\nX,50%\nY,30%\nTotal,20%\n"))["Total"] == approx(0.2)
    series = load_text(tmp_path, "deck,count\nX,30\nAverage,9\nY,10\n")
    assert shares_of(series) == {"X": 0.75, "Y": 0.25}
    assert shares_of(load_text(tmp_path, "deck,count\nX,30\nY,10\nTotal decks,50\n")) == {
        "X": 0.6,
        "Y": 0.2,
        "Other": 0.2,
    }
    series = load_text(tmp_path, "deck,week 1,week 2\nX,1,3\nY,3,1\nTotal,4,2\n")
    assert (shares_of(series), noted(series, "wrong_total", "line 4")) == ({"X": 0.75, "Y": 0.25}, True)
    assert load_text(tmp_path, "deck,opponent,wins,losses\nX,Y,6,4\nX,Total,2,4\n").archetypes == ("X", "Y")


@pytest.mark.slow
def test_names_that_differ_only_by_marks(tmp_path):
    assert shares_of(load_text(tmp_path, 'deck,count\n"X ""Y""-Z",1\nX “Y”–Z,2\nW,1\n'))['X "Y"-Z'] == 0.75
    both = "deck,count\nMono-Red,3\nMono Red,1\n"
    assert shares_of(load_text(tmp_path, both)) == {"Mono-Red": 1}
    assert warned(load_text(tmp_path, both, aliases={"Mono Red": "Mono-Red"})) == []
    series = load_text(tmp_path, "deck,count\nÉlan,3\nY,1\n", "deck,opponent,wins,losses\nElan,Y,3,1\n")
    assert (result_of(series, "Élan", "Y"), warned(series)) == ((0.75, 4), [])
