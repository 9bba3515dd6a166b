import json
import zipfile
from collections import Counter

import numpy as np
import pandas as pd
import pytest
from pytest import approx  # noqa: PT013

from deckflux.core.errors import InputError
from deckflux.io.load import load
from deckflux.io.readers.collectobot import Play, logged_games
from deckflux.io.sources import files_in
from support.sheets import (
    hsreplay_names,
    hsreplay_snapshot,
    load_text,
    noted,
    result_of,
    shares_of,
    warned,
    write,
)

MATCHES = """date,source,tournament,player_a,player_b,archetype_a,archetype_b,winner
2024-01-06,paper,1,ann,bo,X,Y,a
2024-01-06,paper,1,Ann,cy,X,Y,draw
2024-01-06,paper,1,cy,bo,Y,Y,a
2024-01-06,paper,1,bo,,Y,bye,a
2024-01-07,online,2,bo,ann,X,Y,b
"""


def test_a_random_log_agrees_with_counting_by_hand(tmp_path):
    rng = np.random.default_rng(0)
    days = pd.Timestamp("2024-01-01") + pd.to_timedelta(rng.integers(21, size=600), "D")
    log = pd.DataFrame({"date": days, "deck1": rng.choice([*"ABC"], 600), "deck2": rng.choice([*"ABC"], 600)})
    log["winner"] = rng.choice(["a", "b", "draw"], 600)
    decks, score, games = Counter(), Counter(), Counter()
    for date, a, b, winner in log.itertuples(index=False):
        week = (date.day - 1) // 7
        for deck, opponent, side in ((a, b, "a"), (b, a, "b")):
            decks[week, deck] += 1
            games[week, deck, opponent] += 1
            score[week, deck, opponent] += 0.5 if winner == "draw" else winner == side
    series = load_text(tmp_path, log.to_csv(index=False))
    assert series.periods == ("2024-01-01", "2024-01-08", "2024-01-15")
    assert {(series.periods.index(row[0]), row[1]): row[3] for row in series.shares.to_numpy()} == decks
    for week, a, b in (key for key in games if key[1] != key[2]):
        expected = score[week, a, b] / games[week, a, b], games[week, a, b]
        assert result_of(series, a, b, series.periods[week]) == approx(expected)


@pytest.mark.slow
@pytest.mark.parametrize(
    "text",
    [
        "deck a,deck b,winner\nX,Y,X\nY,X,x\nX,Y,X\nX,Y,Y\n",
        "p1,p2,deck1,deck2,winner\na,b,X,Y,a\nb,a,Y,X,a\nc,d,X,Y,c\nc,d,X,Y,d\n",
        "deck1,deck2,winner\nX,Y,1\nY,X,2\nX,Y,0\nX,Y,0\n",
        "deck1,deck2,games_a,games_b\nX,Y,2,0\nY,X,1,2\nX,Y,2,1\nX,Y,0,2\n",
        "deck1,deck2,result\nX,Y,2-0\nY,X,1-2-0\nX,Y,2-1\nX,Y,0-2\n",
        "winning deck,losing deck\nX,Y\nX,Y\nX,Y\nY,X\n",
        "player,deck,opponent,opponent deck,result\n"
        + "".join(
            f"a{n},X,b{n},Y,{ours}\nb{n},Y,a{n},X,{theirs}\n" for n, (ours, theirs) in enumerate(["WL"] * 3 + ["LW"])
        ),
    ],
)
def test_spellings_of_a_result(tmp_path, text):
    series = load_text(tmp_path, text)
    assert result_of(series, "X", "Y") == (0.75, 4)
    assert shares_of(series) == {"X": 0.5, "Y": 0.5}


def test_a_result_that_names_neither_side_is_refused(tmp_path):
    with pytest.raises(InputError, match="line 3, column 'winner': 'maybe' is not a result"):
        load_text(tmp_path, MATCHES.replace("draw", "maybe"))


@pytest.mark.slow
def test_a_player_counts_once_in_a_tournament_and_has_a_spell(tmp_path):
    series = load_text(tmp_path, MATCHES)
    assert shares_of(series) == approx({"X": 2 / 5, "Y": 3 / 5})
    assert result_of(series, "X", "Y") == (0.5, 3)
    spells = series.players.drop(columns="period").to_numpy().tolist()
    assert sorted(spells[:3]) == [["ann", "X", 1, 0], ["bo", "Y", 0, 2], ["cy", "Y", 1, 0]]
    assert sorted(spells[3:]) == [["ann", "Y", 1, 0], ["bo", "X", 0, 1]]


@pytest.mark.slow
def test_a_weekly_tournament_may_keep_its_name(tmp_path):
    text = "date,event,player1,player2,deck1,deck2,winner\n2024-01-05,Friday,a,b,X,Y,1\n2024-01-12,Friday,a,b,X,Y,2\n"
    series = load_text(tmp_path, text)
    assert series.shares["count"].tolist() == [1, 1, 1, 1]
    assert series.players.query("player == 'a'")["wins"].tolist() == [1, 0]


@pytest.mark.slow
def test_conditions_on_rows_and_on_their_tournaments(tmp_path):
    tournaments = "tournament,name,decks,matches\n1,Open,3,3\n2,Side event,2,1\n"
    for options in ({"exclude": "decks<3"}, {"only": ["source=Paper|web"]}, {"exclude": "date>=2024-01-07"}):
        assert result_of(load_text(tmp_path, MATCHES, tournaments, **options), "X", "Y") == (0.75, 2)
    series = load_text(tmp_path, MATCHES, exclude_from_shares="source=online")
    assert (shares_of(series)["X"], result_of(series, "X", "Y")) == (approx(1 / 3), (0.5, 3))
    assert warned(load_text(tmp_path, MATCHES, exclude="source=onlin")) == ["filter_without_effect"]
    with pytest.raises(InputError, match="did you mean 'source'"):
        load_text(tmp_path, MATCHES, exclude="sorce=online")


@pytest.mark.slow
def test_a_top_cut_stays_out_of_the_shares_but_keeps_its_spells(tmp_path):
    header = "date,tournament,player,archetype,colors,wins,losses\n"
    whole = "".join(f"2024-01-06,1,{n},{'XYYY'[n]},{'RUUU'[n]},{3 - n},{n}\n" for n in range(4))
    cut = "".join(f"2024-01-07,2,{n},X,R,5,1\n" for n in range(4))
    series = load_text(tmp_path, header + whole + cut)
    assert (shares_of(series)["X"], len(series.players), series.classes) == (0.25, 8, {"X": "R", "Y": "U"})
    assert shares_of(load_text(tmp_path, header + whole + cut, keep_top_cuts=True))["X"] == 5 / 8
    assert "only_top_cuts" in warned(load_text(tmp_path, header + cut))


@pytest.mark.slow
def test_logs_of_the_same_days_in_two_subfolders_are_not_joined_unasked(tmp_path):
    write(tmp_path, "modern/m.csv", MATCHES)
    write(tmp_path, "pauper/m.csv", MATCHES.replace("X", "Z"))
    with pytest.raises(InputError, match="seem to be different series"):
        load(tmp_path)
    assert set(load([tmp_path / "modern", tmp_path / "pauper"]).archetypes) == {"X", "Y", "Z"}


def game(number, ours, theirs, won, **more):
    (hero_deck, hero), (opponent_deck, opponent) = ours, theirs
    facts = {
        "id": number,
        "user_hash": "u",
        "mode": "ranked",
        "rank": 10,
        "added": f"2016-07-06T10:{number % 60:02}:00Z",
    }
    sides = {"hero": hero, "hero_deck": hero_deck, "opponent": opponent, "opponent_deck": opponent_deck}
    cards = [
        {"player": "me", "turn": 1, "card": {"id": "X_1", "name": "Wisp" if number else "Synthetic [card]", "mana": 2}}
    ]
    return {**facts, **sides, "result": "win" if won else "loss", "card_history": cards, **more}


@pytest.fixture
def tracker_log(tmp_path):
    """Zoo beats Tempo 60% of the time, but the reporting player wins 10 points more with either."""
    zoo, tempo = ("Zoo", "Warlock"), ("Tempo", "Mage")
    games = [game(n, zoo, tempo, n < 28) for n in range(40)] + [game(40 + n, tempo, zoo, n < 10) for n in range(20)]
    games += [game(60 + n, zoo, (None, "Mage"), True, rank=None, legend=7) for n in range(20)]
    games.append(game(99, (None, "Druid"), (None, "Druid"), True, mode="arena"))
    with zipfile.ZipFile(tmp_path / "month.zip", "w") as archive:
        archive.writestr("month.json", json.dumps({"games": games}))
    write(tmp_path, "day.json", json.dumps({"games": games[1:5]}))
    return tmp_path


@pytest.mark.slow
def test_a_trackers_log_counts_opponents_and_averages_the_perspectives(tracker_log):
    series = load(tracker_log)
    assert shares_of(series) == {"Tempo Mage": 0.5, "Zoo Warlock": 0.25, "Unknown": 0.25}
    assert result_of(series, "Zoo Warlock", "Tempo Mage") == approx((0.6, round(4 / (1 / 40 + 1 / 20))))
    assert series.classes == {"Tempo Mage": "Mage", "Zoo Warlock": "Warlock"}
    assert series.players[["wins", "losses"]].sum().tolist() == [58, 22]
    assert (series.players["archetype"] != series.players["archetype"].shift()).all()
    assert noted(series, "repeated_games", "4 games")
    assert series.origin.startswith("Collect-o-Bot")


def test_a_logged_game_keeps_its_cards_and_names_a_broken_one(tmp_path):
    games = [
        game(0, ("Zoo", "Warlock"), (None, "Mage"), True, coin=True),
        game(1, ("Zoo", "Warlock"), (None, "Mage"), False),
    ]
    games[1]["card_history"][0]["turn"] = None
    (file,) = files_in(write(tmp_path, "log.json", json.dumps({"games": games}), "utf-16"))
    whole, broken = logged_games(file)
    assert (whole.archetype, whole.opponent, whole.coin) == ("Zoo Warlock", "Unknown (Mage)", "True")
    assert whole.plays() == [Play(True, 1, "X_1", "Synthetic [card]", 2)]
    with pytest.raises(InputError, match=r"log\.json, game 2: not a Collect-o-Bot game"):
        broken.plays()


@pytest.mark.slow
@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({"shares_from": "players"}, {"Zoo Warlock": 60 / 80, "Tempo Mage": 20 / 80}),
        ({"ranks": "5-15"}, {"Tempo Mage": 2 / 3, "Zoo Warlock": 1 / 3}),
        ({"ranks": "legend-10", "unclassified": "spread"}, {"Tempo Mage": 0.75, "Zoo Warlock": 0.25}),
        ({"unclassified": "drop"}, {"Tempo Mage": 2 / 3, "Zoo Warlock": 1 / 3}),
        ({"unclassified": "class"}, {"Tempo Mage": 0.5, "Zoo Warlock": 0.25, "Other Mage": 0.25}),
        ({"mode": "all"}, {"Tempo Mage": 40 / 81, "Zoo Warlock": 20 / 81, "Unknown": 21 / 81}),
    ],
)
def test_options_of_a_trackers_log(tracker_log, options, expected):
    assert shares_of(load(tracker_log, **options)) == approx(expected)


@pytest.mark.slow
def test_perspectives_may_be_pooled(tracker_log):
    assert result_of(load(tracker_log, perspectives="pool"), "Zoo Warlock", "Tempo Mage") == approx((38 / 60, 60))


PAIRS = {(1, 2): (300, 60.0), (2, 1): (100, 50.0), (3, 1): (50, 40.0), (-4, 1): (50, 30.0)}


def test_snapshots_keep_one_name_for_an_id(tmp_path):
    for name, as_of in (("b", "2017-12-10T01:00:00Z"), ("a", "2017-12-10T18:00:00Z"), ("c", "2017-12-01T05:00:00Z")):
        write(tmp_path, f"hs/snapshots/{name}.json", hsreplay_snapshot(as_of, PAIRS))
    write(tmp_path, "hs/names/2017-01-01.json", hsreplay_names({1: "Old Warlock", 3: "Big Priest"}))
    near = hsreplay_names({1: "Zoo Warlock", 2: "Tempo Mage"})
    write(tmp_path, "hs/names/2017-12-09.json", f'{{"results": {near}}}')
    write(tmp_path, "hs/events.csv", "date,kind,label\n2017-12-07,expansion,New set\n2018-02-01,nerf,Later\n")
    series = load(tmp_path / "hs/snapshots")
    assert series.periods == ("2017-12-01T05:00:00", "2017-12-10T01:00:00", "2017-12-10T18:00:00")
    assert shares_of(series) == {"Zoo Warlock": 0.6, "Tempo Mage": 0.2, "Big Priest": 0.1, "Unknown": 0.1}
    assert result_of(series, "Zoo Warlock", "Tempo Mage") == approx(((180 + 50) / 400, 400))
    assert (series.aliases, series.period_days) == ({"Old Warlock": "Zoo Warlock"}, None)
    assert [event.period for event in series.events] == ["2017-12-10T01:00:00", None]
    assert noted(series, "name_lists_nearby")


def test_a_snapshot_without_names_still_reads(tmp_path):
    series = load(write(tmp_path, "far/away/s.json", hsreplay_snapshot("2017-12-01T05:00:00Z", PAIRS)))
    assert series.archetypes[0] == "Archetype 1"
    assert warned(series) == ["no_name_list"]


@pytest.mark.parametrize(("shared", "counted"), [(950, 1010), (0, 2010)])
def test_sides_that_share_most_of_their_games_count_them_once(tmp_path, shared, counted):
    rng = np.random.default_rng(1)
    pairs = {}
    for a, b in zip(*np.triu_indices(10, 1), strict=True):
        common = rng.binomial(shared, 0.5)
        pairs[a, b] = 1010, (common + rng.binomial(1010 - shared, 0.5)) / 10.1
        pairs[b, a] = 1000, 100 - (common + rng.binomial(1000 - shared, 0.5)) / 10
    series = load(write(tmp_path, "far/away/s.json", hsreplay_snapshot("2017-12-01T05:00:00Z", pairs)))
    assert set(series.matchups["games"]) == {counted}


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("60.0", "160.0", r"series\.data\.1\.2: win_rate is 160"),
        ("as_of", "at", "date is missing"),
        ("}}}}", "", "cut short"),
    ],
)
def test_a_broken_snapshot_is_refused(tmp_path, old, new, message):
    with pytest.raises(InputError, match=message):
        load(write(tmp_path, "s.json", hsreplay_snapshot("2017-12-01T05:00:00Z", PAIRS).replace(old, new)))
