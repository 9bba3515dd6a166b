import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from pytest import approx  # noqa: PT013

from deckflux.core.errors import InputError
from support.layouts import assert_same_matchups, assert_same_shares, truths
from support.sheets import load_text, noted, result_of, shares_of, warned


def by_winner(matches, a, b, draw):
    return np.select([matches.games_a > matches.games_b, matches.games_a < matches.games_b], [a, b], draw)


def score(first, second):
    return first.astype(str) + "-" + second.astype(str) + "-0"


def winners_score(matches):
    games = matches[["games_a", "games_b"]]
    return score(games.max(axis=1), games.min(axis=1))


def sides(matches, *headers):
    return dict(zip(headers, (matches.player_a, matches.deck_a, matches.player_b, matches.deck_b), strict=True))


# Each layout gives its columns, and rows that are no played match: byes, agreed draws and the like.
def ties_as_zero(m):
    columns = sides(m, "player1", "deck1", "player2", "deck2") | {"winner": by_winner(m, m.player_a, m.player_b, "0")}
    return columns, [["x", m.deck_a[0], "", "", "x"], ["y", m.deck_a[0], "z", m.deck_b[0], "-1"]]


def winner_first(m):
    columns = sides(m, "playerOneId", "playerOneArchetype", "playerTwoId", "playerTwoArchetype")
    columns |= {"result": winners_score(m), "winnerId": by_winner(m, m.player_a, m.player_b, "")}
    return columns, [["x", m.deck_a[0], "-", "-", "2-0-0", "x"]]


def sentences(m):
    said = by_winner(m, m.player_a + " won " + winners_score(m), m.player_b + " won " + winners_score(m), "1-1-0 Draw")
    columns = sides(m, "Home Player", "Home Deck", "Away Player", "Away Deck") | {"Match Outcome": said}
    return columns, [["x", m.deck_a[0], "", "", "x was awarded a bye"], ["", "*** BYE ***", "y", m.deck_a[0], "?!"]]


def two_scores(m):
    columns = sides(m, "P1", "P1_Faction", "P2", "P2_Faction") | {"P1 Games Won": m.games_a, "P2 Games Won": m.games_b}
    return columns | {"IsBye": "False"}, [["x", m.deck_a[0], "y", m.deck_b[0], 2, 0, "True"]]


def unknown_headers(m):
    return {"Deck": m.deck_a, "Gegner": m.deck_b, "Sieger": by_winner(m, m.deck_a, m.deck_b, "draw")}, []


@pytest.mark.slow
@pytest.mark.parametrize("layout", [ties_as_zero, winner_first, sentences, two_scores, unknown_headers])
@settings(max_examples=3)
@given(truth=truths())
def test_a_log_in_any_layout_gives_the_true_series(tmp_path_factory, layout, truth):
    columns, extra = layout(truth.matches)
    log = pd.DataFrame({"EventDate": truth.matches.date, **columns})
    rows = [*log.to_numpy().tolist(), *([truth.dates[-1], *row] for row in extra)]
    text = pd.DataFrame(rows, columns=log.columns).to_csv(index=False)
    series = load_text(tmp_path_factory.mktemp("log"), text, period_length=7)
    assert series.periods == truth.dates
    assert_same_shares(series, truth)
    assert_same_matchups(series, truth)
    assert warned(series) == []
    left_out = ("byes", "agreed_draws", "unplayed_draws", "double_losses", "forfeits", "no_result")
    assert sum(int(note.split()[2]) for note in series.notes if note.code in left_out) == len(extra)


@pytest.mark.slow
@pytest.mark.parametrize("bye", ["BYE", "(bye)", "*** Bye ***", "Round Bye", "", "-"])
def test_a_bye_is_no_win(tmp_path, bye):
    series = load_text(tmp_path, f"p1,p2,deck1,deck2,winner\nal,bo,X,Y,al\ncy,{bye},Y,,cy\n{bye},bo,,Y,bo\n")
    assert shares_of(series) == {"X": 0.5, "Y": 0.5}
    assert series.players["wins"].tolist() == [1, 0]
    assert noted(series, "byes", "2 rows")


@pytest.mark.slow
@pytest.mark.parametrize(
    "text",
    [
        "deck1,deck2,result,Sieger\nX,Y,2-0,X\nY,X,2-1,X\nY,X,2-1,X\nY,X,2-0,Y\n",
        "deck1,deck2,result,loser\nX,Y,2-0,Y\nY,X,2-1,Y\nY,X,2-1,Y\nY,X,2-0,X\n",
        "deck1,deck2,result1,result2\nX,Y,W,L\nY,X,L,W\nY,X,L,L\nX,Y,D,D\nY,X,D,D\n",
        "deck1,deck2,P1 Points,P2 Points\nX,Y,3,0\nY,X,0,3\nX,Y,1,1\nX,Y,1,1\n",
        "deck1,deck2,score1,score2\nX,Y,2,0\nY,X,0,2\nX,Y,ID,ID\nX,Y,W,L\nX,Y,0,2\n",
        "p1,p2,deck1,deck2,winner\n1,5.0,X,Y,1.0\n2,6.0,Y,X,6.0\n3,7.0,X,Y,0.0\n4,8.0,X,Y,0.0\n9,0,X,,9.0\n",
    ],
)
def test_further_ways_to_record_a_result(tmp_path, text):
    series = load_text(tmp_path, text)
    assert (result_of(series, "X", "Y"), shares_of(series)["X"], warned(series)) == ((0.75, 4), 0.5, [])


def test_a_slip_in_the_only_column_that_names_winners_is_refused(tmp_path):
    with pytest.raises(InputError, match="line 4, column 'winnerName': 'edd' is not a result"):
        load_text(
            tmp_path, "p1,p2,deck1,deck2,result,winnerName\nal,bo,X,Y,2-0,al\ncy,di,X,Y,2-1,di\ned,fi,X,Y,2-0,edd\n"
        )


def test_opponents_who_are_players_are_no_decks(tmp_path):
    with pytest.raises(InputError, match="column 'opponent': these are players"):
        load_text(tmp_path, "player,deck,opponent,result\nal,X,bo,win\nbo,Y,al,loss\n")


def test_a_losing_player_may_be_a_bye(tmp_path):
    series = load_text(tmp_path, "Winner,Loser,WinnerDeck,LoserDeck\nal,bo,X,Y\ncy,BYE,X,\n")
    assert shares_of(series) == {"X": 0.5, "Y": 0.5}


def test_a_named_opponent_without_a_deck_is_no_bye(tmp_path):
    series = load_text(tmp_path, "p1,p2,deck1,deck2,winner\nal,bo,X,Y,al\ncy,di,Y,,cy\n")
    assert shares_of(series)["Unknown"] == 0.25


@pytest.mark.slow
@pytest.mark.parametrize(
    "text",
    [
        "deck1,deck2,result\nX,Y,2-0-0\nX,Y,1-1-1\nX,Y,0-0-3\nX,Y,0-0\n",
        "deck1,deck2,result\nX,Y,win\nX,Y,draw\nX,Y,ID\nX,Y,Draw 0-0-0\n",
        "deck1,deck2,games1,games2,draws\nX,Y,2,0,0\nX,Y,0,0,1\nX,Y,0,0,3\nX,Y,0,0,0\n",
        "deck1,deck2,winner,score\nX,Y,a,2-0\nX,Y,draw,1-1\nX,Y,draw,0-0-3\nX,Y,draw,0-0\n",
    ],
)
def test_draws_without_a_game_are_counted_apart(tmp_path, text):
    series = load_text(tmp_path, text)
    assert result_of(series, "X", "Y") == (0.75, 2)
    assert series.shares["count"].tolist() == [4, 4]
    assert noted(series, "agreed_draws", "1 row")
    assert noted(series, "unplayed_draws", "1 row")


@pytest.mark.slow
@pytest.mark.parametrize(
    ("headers", "results"),
    [
        ("result", "2-1 0-2 2-0 1-2 2-0"),
        ("result", "W(2-1) L(2-0) W L W"),
        ("games won,games lost", "2,1 0,2 2,0 1,2 2,0"),
        ("My Score,Opp Score", "2,1 0,2 2,0 1,2 2,0"),
        ("record", "2-1 0-2 2-0 1-2 2-0"),
        ("result,score", "W,2-1 L,2-0 W,2-0 L,2-1 W,2-0"),
    ],
)
def test_one_players_log_counts_opponents_however_it_scores(tmp_path, headers, results):
    rows = "".join(f"X,{deck},{result}\n" for deck, result in zip("YYYZZ", results.split(), strict=True))
    series = load_text(tmp_path, f"my deck,opponent deck,{headers}\n{rows}")
    assert shares_of(series) == {"Y": 0.6, "Z": 0.4}
    assert result_of(series, "X", "Y") == approx((2 / 3, 3))
    assert warned(series) == []


@pytest.mark.slow
@pytest.mark.parametrize(
    ("text", "rate", "code", "named"),
    [
        ("deck1,deck2,result\nX,Y,2-0\nY,X,2-1\nX,Y,2-0\nX,Y,2-1\n", 0.75, "one_side_always_wins", "4 matches"),
        ("deck,opponent,result\n" + "X,Y,win\n" * 10, 1, "one_side_always_wins", "10 matches"),
        ("deck1,deck2,winner,games1,games2\nX,Y,a,0,2\n" + "X,Y,b,0,2\n" * 99, 0.01, "results_disagree", "line 2"),
        ("deck1,deck2,winner\nX,Y,a\nX,Z,b\nX,Y,b\nX,Z,a\nX,Z,a\n", 0.5, "deck_in_every_match", "'X'"),
        ("deck1,deck2,winner\nX,Y,b\nX,,a\nY,,a\nX,,a\n", 0, "byes", "3 rows"),
        ("deck1,deck2,result,games1,games2\nX,Y,close,2,1\nX,Y,easy,0,2\n", 0.5, "columns", "over: 'result'"),
    ],
)
def test_a_reading_that_rests_on_the_values_is_stated(tmp_path, text, rate, code, named):
    series = load_text(tmp_path, text)
    assert result_of(series, "X", "Y")[0] == approx(rate)
    assert (warned(series), noted(series, code, named)) == ([], True)


def test_a_deck_in_every_match_is_one_players_own(tmp_path):
    log = "deck1,deck2,winner\nX,Y,a\nZ,X,b\nY,X,b\nX,Z,b\nX,Z,a\n"
    assert shares_of(load_text(tmp_path, log)) == {"Z": 0.6, "Y": 0.4}
    assert shares_of(load_text(tmp_path, log, shares_from="both"))["X"] == 0.5


@pytest.mark.slow
def test_decks_named_like_sides(tmp_path):
    unsure = "deck1,deck2,winner\nA,B,A\nB,A,A\nB,A,A\nB,A,B\n"
    series = load_text(tmp_path, unsure)
    assert result_of(series, "A", "B")[0] == 0.75
    for text, options, rate in [
        (unsure, {"columns": {"winning_deck": "winner"}}, 0.75),
        (unsure + "C,D,A\n", {}, 0.5),  # A won a match that deck A did not play
        ("deck1,deck2,winner,score\nA,B,A,2-0\nB,A,A,2-1\nB,A,A,2-0\nB,A,B,0-2\n", {}, 0.5),
    ]:
        series = load_text(tmp_path, text, **options)
        assert (result_of(series, "A", "B")[0], warned(series)) == (rate, [])


def test_a_side_that_is_also_a_name_is_not_guessed_among_names(tmp_path):
    with pytest.raises(InputError, match=r"line 4.*'B' is not a result"):
        load_text(tmp_path, "deck1,deck2,winner\nB,R,B\nR,G,G\nR,G,B\n")


def test_two_columns_of_many_wins_are_totals(tmp_path):
    assert result_of(load_text(tmp_path, "deck a,deck b,wins a,wins b\nX,Y,60,40\n"), "X", "Y") == (0.6, 100)
