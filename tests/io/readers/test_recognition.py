"""Planted games, laid out in many ways, give one series, and close readings are refused. All data is synthetic."""

import json
from collections import Counter

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pytest import approx  # noqa: PT013

from deckflux.core.errors import InputError
from deckflux.io import grids
from deckflux.io.load import load
from support.sheets import load_text, noted, result_of, shares_of, warned, write

DECKS = ["Ash Aggro", "Birch Control", "Cedar Storm", "Elm Ramp"]


def planted(size=48):
    rng = np.random.default_rng(5)
    games = pd.DataFrame({"a": rng.choice(DECKS, size), "b": rng.choice(DECKS, size), "won": rng.random(size) < 0.55})
    games["a"] = games["a"].iloc[::3].reindex(games.index).ffill()  # three games in a row with one deck
    return games.assign(
        date=[f"2024-04-{8 + row // 12:02}" for row in range(size)],
        p=[f"ann{row % 9}" for row in range(size)],
        q=[f"ann{(row + 1 + row % 4) % 9}" for row in range(size)],
        result=np.where(games["won"], "Win", "Loss"),
        victor=games["a"].where(games["won"], games["b"]),
        own=np.where(games["won"], 2, rng.integers(2, size=size)),
        other=np.where(games["won"], rng.integers(2, size=size), 2),
    ).assign(champion=lambda rows: rows["p"].where(rows["won"], rows["q"]), flag=games["won"].astype(int))


G = planted()


SPELT = G.assign(
    serial=45390 + G.index // 12,
    unix=1712570400 + 3600 * G.index,
    lost=~G["won"],
    no=False,
    win_tick=np.where(G["won"], "x", ""),
    loss_tick=np.where(G["won"], "", "x"),
    win_one=np.where(G["won"], "1", ""),
    loss_one=np.where(G["won"], "", "1"),
    who=np.where(G["won"], "me", "them"),
    both=G["a"] + " vs " + G["b"],
    sentence=G["champion"] + " won 2-1-0",
    first=np.where(G.index % 3, "W", "L"),
)


def csv(headers, columns):
    return SPELT[columns.split()].to_csv(index=False, header=headers.split(",") if headers else False)


def across(own, pattern, numbers="123"):
    rows = [
        [*games.iloc[0][["date", "a"]], *games[["b", "result"]].to_numpy().ravel()]
        for _, games in G.groupby(G.index // 3)
    ]
    headers = ["Date", own, *(part.format(number) for number in numbers for part in pattern.split(","))]
    return pd.DataFrame(rows, columns=headers).to_csv(index=False)


def records(**fields):
    return [{key: make(row) for key, make in fields.items()} for row in G.itertuples()]


LOGS = {
    "no header, winner's deck": csv("", "date a b victor"),
    "no header, results": csv("", "a b result"),
    "no header, scores": csv("", "date a b own other"),
    "no header, players too": csv("", "date p a q b champion"),
    "no header, result first": csv("", "result a b date"),
    "foreign headers": csv("Datum,Mazo,Contra,Ganador", "date a b victor"),
    "ids and scores": csv("date,id1,id2,k1,k2", "date a b own other"),
    "headers twice": csv("Player,Deck,Player,Deck,Winner", "p a q b champion"),
    "headers twice, scores": csv("Deck,Score,Deck,Score", "a own b other"),
    "sides by colour": csv("Red Player,Red Deck,Blue Player,Blue Deck,Winner", "p a q b champion"),
    "won by": csv("Player A,Deck A,Player B,Deck B,Won By", "p a q b champion"),
    "taken by": csv("Player A,Deck A,Player B,Deck B,Taken By", "p a q b champion"),
    "foreign players": csv("Gracz 1,Deck 1,Gracz 2,Deck 2,Zwyciezca", "p a q b champion"),
    "a stray win rate": G.assign(r=0.55, n=100)[["a", "b", "flag", "r", "n"]].to_csv(
        index=False, header=["deck", "opp_deck", "won", "win_rate", "games_so_far"]
    ),
    "unused headers twice": csv("deck,opponent,result,x,x", "a b result own p"),
    "people beside decks": csv("Result,Opponent,My Colors,Opponent Colors", "result q a b"),
    "a form's questions": csv("Timestamp,Which deck did you play?,Your opponent's deck,Did you win?", "date a b won"),
    "who began, beside scores": csv("P1,P2,Deck 1,Deck 2,Host,Score 1,Score 2", "p q a b p own other"),
    "ones and zeros above their total": csv("deck,opponent,win", "a b flag") + "Total,,27\n",
    "first and second": csv("first deck,second deck,winner", "a b victor"),
    "the opponent's archetype": csv("Opponent,Archetype,My Deck,Result", "q b a result"),
    "an archetype after the opponent": csv("Deck,Opponent,Archetype,Result", "a q b result"),
    "games beside their match": csv("My Deck,Opp Deck,G1,Match", "a b first result"),
    "a toss beside the duel": csv("Coin Toss,My Deck,Opponent Deck,Duel", "first a b result"),
    "a flag for concessions": csv("Deck,Opponent Deck,Result,Conceded", "a b result no"),
    "decks' names as their lists": csv("P1,P1 Decklist,P2,P2 Decklist,Result", "p a q b sentence"),
    "ticks": csv("My Deck,Opponent Deck,Win,Loss", "a b win_tick loss_tick"),
    "ones as ticks": csv("My Deck,Opponent Deck,Win,Loss", "a b win_one loss_one"),
    "only losses": csv("My Deck,Opp Deck,Lost", "a b lost"),
    "me and them": csv("my deck,their deck,winner", "a b who"),
    "both decks in a cell": csv("Date,Matchup,Winner", "date both victor"),
    "JSON Lines": G[["a", "b", "victor"]]
    .set_axis(["deck1", "deck2", "winner"], axis=1)
    .to_json(orient="records", lines=True),
    "a list of players": json.dumps(
        records(players=lambda g: [{"deck": g.a, "won": bool(g.won)}, {"deck": g.b, "won": not g.won}])
    ),
    "games across": across("Deck", "Deck{},Result{}"),
    "rounds across": across("My Deck", "Round {0} Opponent,Round {0} Result"),
    "short rounds across": across("Archetype", "R{0} Opp Deck,R{0} W/L"),
    "games across, unnumbered": across("Deck", "Opponent,Result"),
    "records": json.dumps(records(deck=lambda g: g.a, opponent=lambda g: g.b, won=lambda g: bool(g.won))),
    "nested records": json.dumps(
        {
            "matches": records(
                player1=lambda g: {"name": g.p, "deck": g.a},
                player2=lambda g: {"name": g.q, "deck": g.b},
                winner=lambda g: g.champion,
            )
        }
    ),
    "records of sides": json.dumps(
        records(
            playerDeck=lambda g: {"name": g.a, "cards": [1]},
            opponentDeck=lambda g: {"name": g.b},
            result=lambda g: g.result,
        )
    ),
}


def assert_planted(series):
    for a, b in ((0, 1), (1, 2), (0, 3)):
        ours, theirs = (G[(G["a"] == DECKS[x]) & (G["b"] == DECKS[y])]["won"] for x, y in ((a, b), (b, a)))
        games = len(ours) + len(theirs)
        assert result_of(series, DECKS[a], DECKS[b]) == approx(((ours.sum() + (~theirs).sum()) / games, games))
    assert warned(series) == []


@pytest.mark.slow
@pytest.mark.parametrize("layout", LOGS)
def test_a_log_in_any_layout_gives_its_games(tmp_path, layout):
    assert_planted(load_text(tmp_path, LOGS[layout], perspectives="pool"))


@pytest.mark.parametrize("time", ["serial", "unix"])
def test_a_log_without_a_header_is_dated_by_numbers(tmp_path, time):
    assert load_text(tmp_path, csv("", f"{time} a b result")).periods == ("2024-04-08",)
    with pytest.raises(InputError) as caught:
        load_text(tmp_path, csv("", f"{time} a b result") + "#VALUE!,Ash Aggro,Elm Ramp,Win\n")
    assert caught.value.place == "line 49, column 'column 1'"


@pytest.mark.parametrize(
    "layout", ["the opponent's archetype", "an archetype after the opponent", "only losses", "me and them", "ticks"]
)
def test_one_players_log_counts_the_opponents(tmp_path, layout):
    assert shares_of(load_text(tmp_path, LOGS[layout])) == approx(G["b"].value_counts(normalize=True).to_dict())


@pytest.mark.parametrize(
    "rows",
    [
        "name,player,record|Ash,al,3-0|Ash,bo,2-1|Elm,cy,1-2|Ash,di,0-3",
        "Player,Decklist,Match Record,Game Record|al,Ash,3-0,6-1|bo,Ash,2-1,4-3|cy,Elm,1-2,3-4|di,Ash,0-3,1-6",
        "Full name,Which deck are you bringing?|al,Ash|bo,Ash|cy,Elm|di,Ash",
        "Placement,Deck,Notes|1,Ash,close|2,Ash|3,Elm|4,Ash",
        "Deck|Ash|Ash|Elm|Ash",
        "Archetype,Winrate,Popularity|Ash,51,75% (150)|Elm,47,25% (50)",
        "Row Labels,Count of Deck|Ash,30|Elm,10|Grand Total,40",
        "Deck,COUNTA of Player|Ash,30|Elm,10|Grand Total,40",
    ],
)
def test_a_field_as_people_write_it(tmp_path, rows):
    assert shares_of(load_text(tmp_path, rows.replace("|", "\n"))) == {"Ash": 0.75, "Elm": 0.25}


@pytest.mark.parametrize(
    "rows",
    [
        "Match,Result|al vs bo,2-0|cy vs di,1-2|al vs cy,2-1",
        "Name,Player,Record|Al Ash,al9,3-0|Bo Elm,bo7,2-1",
        "Player,Decklist,Record|al,View,3-0|bo,View,2-1",
        "My Deck,Opponent,Result" + "".join(f"|Ash,rival{row},{'WL'[row % 2]}" for row in range(30)),
    ],
)
def test_people_and_links_are_not_taken_for_decks(tmp_path, rows):
    with pytest.raises(InputError) as caught:
        load_text(tmp_path, rows.replace("|", "\n"))
    assert caught.value.option == "columns"


def test_a_style_after_the_opponents_deck_is_not_that_deck(tmp_path):
    series = load_text(tmp_path, "Deck,Opponent,Archetype,Result\nAsh,Elm,Aggro,W\nAsh,Fir,Control,L\n")
    assert shares_of(series) == {"Elm": 0.5, "Fir": 0.5}


@pytest.mark.parametrize("games", ["G1,G2,G3", "Game 1 Result,Game 2 Result,Game 3 Result"])
def test_the_games_of_one_match_across_a_row(tmp_path, games):
    series = load_text(tmp_path, f"My Deck,Opp Deck,{games}\nAsh,Elm,W,W,\nAsh,Elm,L,W,L\n")
    assert (result_of(series, "Ash", "Elm"), noted(series, "games_across")) == ((0.6, 5), True)


def test_a_rate_keeps_the_games_in_its_brackets(tmp_path):
    series = load_text(tmp_path, "Matchup,Win rate\nAsh vs Elm,60% (120)\nAsh vs Fir,45% (20)\n")
    assert result_of(series, "Ash", "Elm") == approx((0.6, 120))


def test_a_date_among_notes_is_no_score(tmp_path):
    series = load_text(tmp_path, "deck1,deck2,winner,notes\nX,Y,X,2024-03-04\nX,Y,Y,close\n")
    assert result_of(series, "X", "Y") == (0.5, 2)


@pytest.mark.slow
@settings(max_examples=8)
@given(order=st.permutations(range(9)))
def test_the_order_of_columns_does_not_matter(order):
    log = G[["date", "p", "q", "a", "b", "champion", "own", "other"]].assign(table=range(len(G)))
    log.columns = ["Date", "P1", "P2", "P1 Deck", "P2 Deck", "Victor", "P1 Wins", "P2 Wins", "Table"]
    assert_planted(load(log.iloc[:, order]))


@pytest.mark.slow
@pytest.mark.parametrize(
    "headers",
    [
        "Player1,Deck1,Player2,Deck2,Player3,Deck3,Player4,Deck4",
        ",".join(f"Seat {seat} Player,Seat {seat} Commander" for seat in "1234"),
        "Player A,Deck A,Player B,Deck B,Player C,Deck C,Player D,Deck D",
        "P1,P1 Deck,P2,P2 Deck,P3,P3 Deck,P4,P4 Deck",
        "Player,Deck,Player,Deck,Player,Deck,Player,Deck",
    ],
)
def test_every_seat_of_a_pod_counts(tmp_path, headers):
    series = load_text(
        tmp_path,
        f"{headers},Winner\nal,V,bo,X,cy,Y,di,Z,di\nal,X,bo,X,cy,Y,,,al\nal,X,bo,Z,cy,Y,di,X,bo\n",
    )
    assert shares_of(series) == approx({"V": 1 / 11, "X": 5 / 11, "Y": 3 / 11, "Z": 2 / 11})
    assert (series.matchups.empty, noted(series, "pods"), warned(series)) == (True, True, [])


@pytest.mark.slow
@pytest.mark.parametrize(
    "rows",
    [
        "2024-04,,,2024-05,,|40,,,80,,|Ash,30,75%,Birch,60,75%|Birch,10,25%,Ash,20,25%",
        "April 2024,,May 2024,|Deck,Count,Deck,Count|Ash,30,Birch,60|Birch,10,Ash,20|Total,40,Total,80",
        "Week 1,,,Week 2,|Ash,30,,Birch,60|Birch,10,,Ash,15|,,,Ash,5",
        ",2024-04,,2024-05,|Deck,Count,Share,Count,Share|Ash,30,75%,20,25%|Birch,10,25%,60,75%",
        "Deck,2024-04 Count,2024-04 %,2024-05 Count,2024-05 %|Ash,30,75%,20,25%|Birch,10,25%,60,75%",
        "Season 1,,Season 2,|Deck,Games,Deck,Games|Ash,30,Birch,60|Birch,10,Ash,20",
        "Deck,Week 1,Week 2,Total|Ash,30,20,50|Birch,10,60,70",
        "2024-04-01,Ash,30|2024-04-01,Birch,10|2024-04-08,Ash,20|2024-04-08,Birch,60",
    ],
)
def test_periods_across_the_sheet(tmp_path, rows):
    series = load_text(tmp_path, rows.replace("|", "\n"))
    assert [shares_of(series, period)["Ash"] for period in series.periods] == [0.75, 0.25]
    assert series.shares["count"].sum() == 120


@pytest.mark.slow
@pytest.mark.parametrize(
    "rows",
    [
        "#,Deck,Games|1,Ash,30|2,Birch,10",
        "Deck,Count,%,Win,%|Ash,30,75%,15,50%|Birch,10,25%,6,60%",
        "1,Ash,30|2,Birch,10|3,Total,40",
        "Name,Deck,Wins,Losses,Matches|al,Ash,1,0,1|bo,Ash,0,2,2|cy,Ash,1,1,2|di,Birch,5,4,9",
        "Event,Players,Deck|Cup,64,Ash|Cup,64,Ash|Open,8,Ash|Open,8,Birch",
        "My Deck,Opp 1,Opp 2,Result|Elm,Ash,Ash,W|Elm,Birch,Ash,L",
        "Winner,Winner Class,Loser,Loser Class|al,Ash,bo,Birch|bo,Ash,al,Ash",
        "deck_0,deck_1,winner|Ash,Birch,0|Birch,Ash,0|Ash,Ash,1|Ash,Ash,1",
        "Winner,Deck,Loser,Deck|al,Ash,bo,Birch|bo,Birch,al,Ash|cy,Ash,di,Ash|di,Ash,cy,Ash",
    ],
)
def test_the_shares_come_from_the_right_column(tmp_path, rows):
    assert shares_of(load_text(tmp_path, rows.replace("|", "\n"))) == {"Ash": 0.75, "Birch": 0.25}


@pytest.mark.parametrize(
    "rows", ["a deck,b deck,winner|Mono-Red,Elm,Mono Red", ",Mono Red,Elm|Mono-Red,0.5,1|Elm,0,0.5"]
)
def test_a_deck_may_be_spelt_in_two_ways_within_a_table(tmp_path, rows):
    series = load_text(tmp_path, rows.replace("|", "\n"))
    (deck,) = set(series.archetypes) - {"Elm"}
    assert result_of(series, deck, "Elm")[0] == 1


def test_a_favourite_beside_a_matchup_is_not_its_opponent(tmp_path):
    text = "Deck,Opponent,Wins,Losses,Favored\nAsh,Elm,6,4,Ash\nAsh,Oak,4,7,Oak\nElm,Oak,9,1,Elm\n"
    assert result_of(load_text(tmp_path, text), "Ash", "Elm") == (0.6, 10)


def test_standings_as_json_records(tmp_path):
    decks = [{"id": "ash", "name": "Ash", "icons": ["a"]}] * 3 + [{"id": "birch", "name": "Birch"}, None]
    standings = [
        {
            "player": f"u{n}",
            "name": f"U {n}",
            "placing": n,
            "record": {"wins": 4 - n, "losses": n, "ties": 0},
            "deck": deck,
            "decklist": {"pokemon": []},
        }
        for n, deck in enumerate(decks)
    ]
    first = write(tmp_path, "standings.json", json.dumps(standings))
    assert load(first).players["wins"].tolist() == [4, 3, 2, 1, 0]
    pairings = [
        {"round": 1, "player1": f"u{n}", "player2": "u3", "winner": won} for n, won in enumerate(["u0", "u1", 0])
    ]
    write(tmp_path, "pairings.json", json.dumps([*pairings, {"round": 1, "player1": "u4", "winner": "u4"}]))
    series = load(tmp_path)
    assert shares_of(series) == approx({"Ash": 0.6, "Birch": 0.2, "Unknown": 0.2})
    assert result_of(series, "Ash", "Birch") == approx((2.5 / 3, 3))
    with pytest.raises(InputError) as caught:
        load(write(tmp_path, "bad.json", '[{"deck": "Ash", "count": 3}, {"deck": "Birch", "count": -1}]'))
    assert caught.value.place == "record 2, column 'count'"


def test_a_ruled_table_with_an_unused_header_twice(tmp_path):
    rule = " + ---- + ----- + \n"
    text = f"{rule} | Deck | Usage % | Raw | % | Real | % | \n{rule} | Ash | 75% | 30 | 75% | 9 | 90% | \n"
    text += f" | Birch | 25% | 10 | 25% | 1 | 10% | \n{rule}"
    assert shares_of(load_text(tmp_path, text)) == {"Ash": 0.75, "Birch": 0.25}


@pytest.mark.slow
@pytest.mark.parametrize(
    ("rows", "decks"),
    [
        (
            "deck,class,count|Control,Mage,1|Control,Priest,1|Zoo,Warlock,1|Face Hunter,Hunter,1",
            ["Control Mage", "Control Priest", "Face Hunter", "Zoo Warlock"],
        ),
        ("player,deck,colors|a,Aggro,Red|b,Aggro,White|c,Control,Blue", ["Aggro Red", "Aggro White", "Control Blue"]),
        ("player,deck,colors|a,Elves,G|b,Elves,BG|c,Storm,UR", ["Elves", "Storm"]),
        ("player,deck,class|" + "a,Zoo,Warlock|" * 20 + "b,Zoo,Mage|c,Freeze,Mage", ["Freeze", "Zoo"]),
        ("player,deck,archetype|a,Elves,Aggro|b,Goblins,Aggro|c,Storm,Combo", ["Elves", "Goblins", "Storm"]),
        ("player,deck,archetype|a,My elves,Elves|b,Green men,Elves|c,Boom,Storm", ["Elves", "Storm"]),
    ],
)
def test_what_tells_decks_apart(tmp_path, rows, decks):
    assert sorted(load_text(tmp_path, rows.replace("|", "\n")).archetypes) == decks


def test_one_name_in_several_classes_in_a_log(tmp_path):
    log = (
        "deck,my class,win,opponent deck,opponent class\n"
        + "Tempo,Mage,1,Control,Priest\nTempo,Mage,0,Control,Druid\n" * 2
    )
    series = load_text(tmp_path, log + "Tempo,Mage,0,Control,Priest\n")
    assert shares_of(series) == {"Control Priest": 0.6, "Control Druid": 0.4}
    assert result_of(series, "Tempo Mage", "Control Priest") == approx((2 / 3, 3))
    assert shares_of(load_text(tmp_path, log, columns={"class": "none", "opposing_class": "none"})) == {"Control": 1}


def test_beside_lists_a_class_is_no_archetype(tmp_path):
    entries = "player,class,list\n" + "".join(f"u{n},{'Forest' if n % 4 < 2 else 'Rune'},{n % 4}\n" for n in range(40))
    lists = "list,card,copies\n" + "".join(f"{n},{'ABCD'[n]} card {card},3\n" for n in range(4) for card in range(13))
    series = load_text(tmp_path, entries, lists)
    assert (series.lists.found, sorted(shares_of(series).values())) == (True, [0.25] * 4)
    assert [series.classes[deck] for deck in sorted(series.archetypes)] == ["Forest", "Forest", "Rune", "Rune"]
    assert load_text(tmp_path, entries).archetypes == ("Forest", "Rune")


def test_ids_that_a_spreadsheet_wrote_with_an_exponent(tmp_path):
    entries, lists = "player,deck,list\nal,Ash,100000\nbo,Birch,1e5\n", "list,card,copies\n{},Bolt,4\n1e5,Elf,4\n"
    assert load_text(tmp_path, entries, lists.format("1.00E+05")).lists.cards == ("Bolt", "Elf")
    with pytest.raises(InputError) as caught:
        load_text(tmp_path, entries, lists.format("1.23457E+14"))
    assert (caught.value.code, caught.value.place) == ("rounded_id", "line 2, column 'list'")


def test_typed_columns(tmp_path, monkeypatch):
    days = pd.to_datetime(["2024-03-02"] * 2 + ["2024-03-09"] * 2).tz_localize("Europe/Berlin")
    frame = pd.DataFrame({"date": days, "deck": ["Ash", "Birch"] * 2, "share": np.float16([0.6, 0.4, 0.3, 0.7])})
    frame.to_parquet(tmp_path / "s.parquet")
    for series in (load(frame), load(tmp_path / "s.parquet")):
        assert (series.periods, shares_of(series)["Ash"]) == (("2024-03-02", "2024-03-09"), approx(0.3, abs=1e-12))
    monkeypatch.setattr(grids, "_MOST_PARQUET_ROWS", 3)
    with pytest.raises(InputError) as caught:
        load(tmp_path / "s.parquet")
    assert caught.value.code == "too_many_rows"


@pytest.mark.slow
@pytest.mark.parametrize(
    ("rows", "code", "place", "value"),
    [
        ("Deck,Online Players,Paper Players|X,3,9|Y,7,1", "ambiguous_columns", "line 1", "count=Online Players"),
        ("deck,vs,wins,losses,win %|X,Y,30,10,25|X,Z,10,30,75", "ambiguous_columns", "line 1", "wins=wins"),
        ("deck,count,pilot|X,6,al|Y,4,bo", "ambiguous_columns", "line 1", "count=count"),
        ("deck,vs,win %,Partien|X,Y,60,40|X,Z,50,12|Y,Z,40,77", "ambiguous_columns", "line 1", "games=Partien"),
        ("Event,Archetype,Anzahl|Cup,X,30|Cup,Y,10|Cup,Z,4", "ambiguous_columns", "line 1", "count=Anzahl"),
        ("deck1,deck2,winner,count|X,Y,a,5|X,Y,a,9|X,Y,b,2", "ambiguous_columns", "line 1", "games=count"),
        ("Deck A,Deck B,A Wins,B Wins|X,Y,3,1|X,Z,1,3", "ambiguous_columns", "line 1", "score=A Wins"),
        ("deck1,deck2,winner|X,Y,1|X,Y,0", "ambiguous_result", "line 2, column 'winner'", "winner=winner"),
        (
            "deck a,deck b,winner|A,B,A|B,A,A|B,A,B",
            "ambiguous_result",
            "line 2, column 'winner'",
            "winning_deck=winner",
        ),
        ("deck1,deck2,winner,games1,games2|X,Y,b,0,2|X,Y,a,0,2", "results_disagree", "line 3", "winner=winner"),
        ("deck1,deck2,score,wer|X,Y,2-0,1|Y,X,2-1,2|X,Y,2-0,2|X,Y,2-1,1", "one_side_always_wins", None, "winner=wer"),
        (",X,Y,Z|X,,3,5|Y,7,,6|Z,5,4,", "ambiguous_matrix", "line 1", "rates"),
        (",X,Y,Z|X,,13,5|Y,13,,6|Z,5,6,", "ambiguous_matrix", "line 1", "wins"),
        (
            "Standard|deck1,deck2,winner|X,Y,X||Wild|deck1,deck2,winner|X,Y,Y",
            "several_tables",
            "line 6",
            "table=Standard",
        ),
    ],
)
def test_a_doubt_is_refused_with_a_choice_that_settles_it(tmp_path, rows, code, place, value):
    text = rows.replace("|", "\n")
    with pytest.raises(InputError) as caught:
        load_text(tmp_path, text)
    error = caught.value
    assert (error.code, error.place, error.value) == (code, place, value)
    choice = dict([value.split("=")]) if error.option == "columns" else value
    assert set(warned(load_text(tmp_path, text, **{error.option: choice}))) <= {"no_shares"}


@pytest.mark.slow
@pytest.mark.parametrize(
    ("rows", "place"),
    [
        ("Player,Deck 1,Deck 2,Record|al,Ash,Elm,3-1|bo,Elm,Oak,1-3|cy,Oak,Ash,2-2", "line 1"),
        ("Deck,Opponent Class,Result|Zoo,Mage,W|Zoo,Druid,L", "line 1"),
        ("Deck,Count,Deck,Count|Ash,30,Oak,60|Elm,10,Fir,20", "line 1"),
        ("deck,count,count|X,3,9|Y,7,1", "line 1"),
        ("date,id1,id2,k1,k2|2024-04-08,R1,R2,11,30|2024-04-09,R2,S1,35,20|2024-04-10,S1,R1,50,31", "line 1"),
        ("p1,p2,deck1,deck2,winner|0,7,X,Y,0|8,9,X,Y,0|8,7,X,Y,7", "line 2, column 'winner'"),
        ("deck,opponent,result" + "|X,Y,win" * 10 + "|X,Y," * 5, "line 12"),
        (",Ash,Birch,Cedar|Ash,,.6,.5|Brich,.4,,.5|Cedar,.5,.5,", "line 3"),
        ("al,Ash,bo,Elm,W|bo,Elm,cy,Oak,L|cy,Oak,al,Ash,W|al,Elm,cy,Ash,L", "line 1"),
    ],
)
def test_what_the_table_does_not_settle_is_refused(tmp_path, rows, place):
    with pytest.raises(InputError) as caught:
        load_text(tmp_path, rows.replace("|", "\n"))
    assert caught.value.place == place


def test_a_doubtful_table_in_a_folder_is_not_skipped(tmp_path):
    write(tmp_path, "rates.csv", "deck,opponent,win rate\nX,Y,0.6\n")
    write(tmp_path, "field.csv", "Deck,Online Players,Paper Players\nX,3,9\nY,7,1\n")
    with pytest.raises(InputError) as caught:
        load(tmp_path)
    assert caught.value.code == "ambiguous_columns"


def test_a_long_table_is_known_by_a_sample_and_read_whole():
    log = planted(6000)
    series = load(log[["a", "b", "victor"]].set_axis(range(3), axis=1))
    assert dict(series.shares[["archetype", "count"]].to_numpy().tolist()) == Counter([*log["a"], *log["b"]])
