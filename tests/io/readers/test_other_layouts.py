"""Less usual ways to lay out logs and sheets. All data is synthetic."""

import pandas as pd
import pytest
from pytest import approx  # noqa: PT013

from deckflux.core.errors import InputError
from deckflux.io.load import load
from support.layouts import assert_same_matchups, assert_same_shares, random_truth
from support.sheets import load_text, noted, result_of, shares_of, warned, write


def read(folder, rows, **options):
    return load_text(folder, rows.replace("|", "\n"), **options)


def log(header, *cells):
    return "|".join([header, *(f"Ash,Birch,{cell}" for cell in cells)])


@pytest.mark.slow
@pytest.mark.parametrize(
    ("rows", "rate", "games"),
    [
        (log("Blue Deck,Red Deck,Winner", "Blue", "Blue", "Red"), 2 / 3, 3),
        (log("deck_0,deck_1,winner", 0, 0, 1), 2 / 3, 3),
        (log("p1_deck,p2_deck,p2_won", 0, 0, 1), 2 / 3, 3),
        (log("Deck,Opponent,W/L", "W", "W", "L"), 2 / 3, 3),
        (log("Deck,Opponent,Result", "WW", "LWW", "WLL"), 2 / 3, 3),
        (log("deck1,deck2,p1_won,is_draw", "1,0", "0,1", "0,0", "1,0"), 2.5 / 4, 4),
        (log("Deck,Opponent,Won,Draw", "yes,yes", "no,yes", "yes,no"), 2 / 3, 3),
        (log("deck1,deck2,result,notes", "2-0,split", "1-1,ID", "0-2,", "2-0,double loss", "2-1,"), 2 / 3, 3),
        (log("deck1,deck2,winner,count", "a,30", "b,8", "draw,2"), 31 / 40, 40),
        ("deck1;deck2;winner;count|Ash;Birch;a;1.500|Ash;Birch;b;500", 0.75, 2000),
        (log("deck,opponent,won,n", "1,30", "0,10"), 0.75, 40),
        (log("deck,opponent,result,games", "W,2", "L,3"), 0.5, 2),
        (log("deck,opponent,result,games", "3-1,4", "0-2,2"), 0.5, 2),
        (log("deck,opponent,result,mulligan count", "W,2", "L,0"), 0.5, 2),
        (log("Deck,Opponent,W-D-L", "30-2-8"), 31 / 40, 40),
        (log("Deck,Opponent,Wins/Games", "6/10"), 0.6, 10),
        (log("Deck,Opponent,Win Rate (opp),Games", "25%,40"), 0.75, 40),
        (log("Deck,Opponent,Win % vs Opponent,Games", "75%,40"), 0.75, 40),
        (",Ash,Birch|Ash,-,6/10|Birch,3/10,-", 0.65, 10),
        (",Ash,Birch|Ash,-,60% (6/10)|Birch,4W 6L,-", 0.6, 10),
        ("Deck,Ash,Birch,Games|Ash,50%,60% (5),300|Birch,40% (5),50%,100", 0.6, 5),
        ("Deck,vs Ash,vs Birch|Ash,-,6-4|Birch,4-6,-", 0.6, 10),
        ("Wins,Ash,Birch,,Games,Ash,Birch|Ash,,6,,Ash,,11|Birch,5,,,Birch,11,", 6 / 11, 11),
        ("My Deck,Opp Deck,Result,,Deck,Wins,Losses|Ash,Birch,W,,Ash,1,1|Ash,Birch,L,,,,", 0.5, 2),
        ("P1,P1 Deck,,P2,P2 Deck,,Winner|al,Ash,,bo,Birch,,al|cy,Ash,,di,Birch,,di", 0.5, 2),
    ],
)
def test_a_matchup_comes_out_right(tmp_path, rows, rate, games):
    assert result_of(read(tmp_path, rows), "Ash", "Birch") == approx((rate, games))


@pytest.mark.slow
def test_a_true_series_comes_back_from_tallies_and_from_a_row_for_each_player():
    truth = random_truth(3)
    matches = truth.matches.assign(result=lambda m: (m.games_a - m.games_b).clip(-1, 1))
    words = {1: "win", 0: "draw", -1: "loss"}
    keys = ["date", "deck_a", "deck_b", matches["result"].map(words)]
    tallies = matches.groupby(keys).size().rename("count").reset_index()
    sides = [
        matches.assign(deck=matches[deck], result=(sign * matches["result"]).map(words))[["date", "deck", "result"]]
        for deck, sign in (("deck_a", 1), ("deck_b", -1))
    ]
    for rows in (tallies, pd.concat(sides).rename_axis("match_id").reset_index()):
        series = load(rows)
        assert_same_shares(series, truth)
        assert_same_matchups(series, truth)


@pytest.mark.slow
@pytest.mark.parametrize("bye", ["Round 2 Bye,", "Free Win,", "---,---", "BYE,No Decklist", "bye,Birch"])
def test_a_stand_in_for_an_opponent_is_a_bye(tmp_path, bye):
    series = read(tmp_path, f"p1,deck1,p2,deck2,winner|al,Ash,bo,Birch,al|bo,Birch,{bye},bo")
    assert shares_of(series) == {"Ash": 0.5, "Birch": 0.5}
    assert noted(series, "byes", "1 row")


@pytest.mark.slow
def test_names_that_only_look_like_results(tmp_path):
    rows = "p1,deck1,p2,deck2,winner|al,Red Deck Wins,Bye,Ash,Red Deck Wins|cy,Ash,di,Red Deck Wins,Red Deck Wins"
    assert result_of(read(tmp_path, rows), "Red Deck Wins", "Ash") == (1, 2)


@pytest.mark.slow
@pytest.mark.parametrize(
    "rows",
    [
        "Week,Ash,Birch,Sample Size|1,30,10,40|2,60,20,80",
        "Week,Date,Ash,Birch|1,2026-03-02,3,1|2,2026-03-09,6,2",
        "Year,Week,Ash,Birch|2025,52,1,3|2026,1,3,1",
        "Deck,Dec-25,Jan-26,Change|Ash,60,75,15|Birch,40,25,-15",
        ",Ash,Birch|2026-03-02,1,3|2026-03-09,3,1",
        "Week 1,,,Week 2,|Deck,Share,,Deck,Share|Ash,60,,Birch,25|Birch,40,,Ash,75",
        "Deck,Ash,Birch,Num Players,Overall WR|Ash,50%,60%,30,55%|Birch,40%,50%,10,45%",
        "Patch,Deck,Count|Spring Set,Ash,30|Spring Set,Birch,10",
        "Event,Archetype,Times Played|Cup,Ash,30|Cup,Birch,10",
    ],
)
def test_only_decks_get_shares(tmp_path, rows):
    series = read(tmp_path, rows)
    assert shares_of(series) == approx({"Ash": 0.75, "Birch": 0.25})
    assert warned(series) == []


def test_a_stand_in_who_never_has_a_deck_or_wins_is_a_bye(tmp_path):
    series = read(tmp_path, "p1,deck1,p2,deck2,winner|al,Ash,Vapaa,,al|bo,Birch,Vapaa,,bo|al,Ash,bo,Birch,bo")
    assert (shares_of(series), noted(series, "byes", "2 rows")) == ({"Ash": 0.5, "Birch": 0.5}, True)


def test_records_that_may_be_wins_out_of_games_are_refused(tmp_path):
    with pytest.raises(InputError, match="may be wins out of games"):
        read(tmp_path, "Deck,Opponent,Record|A,B,6/10|A,C,1/4|B,C,5/12|C,D,7/9")


@pytest.mark.slow
def test_squares_and_logs_have_periods(tmp_path):
    squares = read(tmp_path, "Week,Deck,Ash,Birch|1,Ash,-,6-4|1,Birch,4-6,-|2,Ash,-,1-3|2,Birch,3-1,-")
    texts = {1: log("deck1,deck2,winner", *"aaaaaabbbb"), 2: log("deck1,deck2,winner", *"abbb")}
    logs = load([write(tmp_path, f"week-{week}.csv", text.replace("|", "\n")) for week, text in texts.items()])
    for series in (squares, logs):
        assert [result_of(series, "Ash", "Birch", week) for week in (1, 2)] == [(0.6, 10), (0.25, 4)]
