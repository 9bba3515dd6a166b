"""Files that share rows, stray dates, near names, and the weights of shares. All data is synthetic."""

import json

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from deckflux.core.errors import InputError
from deckflux.core.names import Aliases, decks_named
from deckflux.io.folder import write_series_files
from deckflux.io.load import load, reading_notes
from support.listed import Field, document
from support.paths import FORMAT_1
from support.sheets import load_text, note_of, noted, result_of, shares_of, warned, write


def games(size, seed=0, days=28, decks="ABC", players=False):
    rng = np.random.default_rng(seed)
    dates = pd.Timestamp("2024-03-01") + pd.to_timedelta(np.arange(size) * days // size, "D")
    log = pd.DataFrame({"date": dates.strftime("%Y-%m-%d"), "player": rng.choice(["ann", "bo", "cy"], size)})
    log = log.assign(deck=rng.choice([*decks], size), opponent=rng.choice([*decks], size))
    return log.assign(result=rng.choice(["win", "loss"], size)).drop(columns=[] if players else "player")


def counted_games(*tables):
    return load(list(tables), keep_partial=True, shares_from="opponents").shares["count"].sum()


EXPORTS = {
    "the same": lambda log: log,
    "other words for results": lambda log: log.assign(result=log["result"].str[0].str.upper()),
    "one row corrected": lambda log: log.assign(opponent=log["opponent"].mask(log.index == 100, "Z")),
    "newest first": lambda log: log[::-1],
    "sorted by deck": lambda log: log.sort_values(["deck", "opponent"]),
    "numbered afresh": lambda log: log.assign(note=[f"n{at}" for at in range(len(log))]),
    "other dates and case": lambda log: log.assign(
        date=log["date"].str.replace("-", "/"), deck=log["deck"].str.lower()
    ),
}


@pytest.mark.parametrize("players", [False, True])
@pytest.mark.parametrize("export", EXPORTS)
def test_a_log_and_its_later_export_count_once(export, players):
    log = games(300, players=players)
    log = log.assign(note=[f"n{at}" for at in range(300)]) if export == "numbered afresh" else log
    assert counted_games(log[:205], EXPORTS[export](log[52:])) == 300


@settings(max_examples=10, deadline=None, derandomize=True)
@given(st.integers(0, 150), st.integers(20, 150), st.booleans())
def test_undated_windows_of_one_log_count_once(first, shared, swap):
    log = games(320).drop(columns="date")
    assert counted_games(*[log[: first + shared], log[first:]][:: -1 if swap else 1]) == 320


@pytest.mark.parametrize(("sizes", "days"), [((30, 30), 28), ((300, 300), 28), ((20, 3000), 7), ((2000, 2000), 1)])
def test_separate_logs_keep_the_rows_that_agree_by_chance(sizes, days):
    assert counted_games(*(games(size, seed, days) for seed, size in enumerate(sizes))) == sum(sizes)


def test_a_tournament_that_two_tables_of_entries_hold_counts_once():
    rows = [(f"Cup {event}", f"p{player}", "AB"[player % 2]) for event in range(3) for player in range(8)]
    entries = pd.DataFrame(rows, columns=["tournament", "player", "deck"]).assign(date="2024-03-02")
    series = load([entries[:16], entries[8:]])
    assert series.shares["count"].sum() == 24
    assert noted(series, "repeated_rows", "8 rows")


@pytest.mark.parametrize("step", [1, -1])
def test_a_later_export_of_a_summary_replaces_its_unfinished_period(tmp_path, step):
    first = "date,deck,count\n2024-03-04,A,30\n2024-03-04,B,10\n"
    texts = [first + "2024-03-11,A,1\n2024-03-11,B,1\n", first + "2024-03-11,A,5\n2024-03-11,B,15\n"]
    assert load_text(tmp_path, *texts[::step]).shares["count"].tolist() == [30, 10, 5, 15]
    pairs = "date,deck,opponent,wins,losses\n2024-03-04,A,B,6,4\n"
    series = load_text(tmp_path, *[pairs, pairs + "2024-03-11,A,B,1,2\n"][::step])
    assert series.matchups["games"].tolist() == [10, 3]


def test_a_summary_is_known_again_with_other_spellings_and_more_decks(tmp_path):
    first = "date,deck,count,share\n2024-03-04,A,6,60%\n2024-03-04,B,4,40%\n"
    again = (
        "date;deck;count;share\n04.03.2024;a;6;60,0%\n04.03.2024;B;4;40,0%\n04.03.2024;C;0;0%\n11.03.2024;B;5;100%\n"
    )
    assert load_text(tmp_path, first, again).shares["count"].sum() == 15


@pytest.mark.parametrize(("address", "day", "entries"), [("x-77001", "02", 8), ("y", "01", 8), ("y-88002", "08", 16)])
def test_a_tournament_under_two_addresses_counts_once(tmp_path, address, day, entries):
    for name, uri, date in (("p", "w-77001", "01"), ("renamed", address, day)):
        players = [(player, "", {"Elf": 4, "Forest": 56}) for player in (name, *"abcdefg")]
        file = document(Field(f"2030-01-{date}", players, []), "Cup", "Pauper")
        file["Tournament"]["Uri"] = f"https://example.com/{uri}"
        write(tmp_path, f"{name}.json", json.dumps(file))
    assert len(load(tmp_path).lists.entries) == entries


def test_a_numbered_file_that_cannot_be_read_is_not_skipped(tmp_path):
    write(tmp_path, "log-1.csv", games(20).to_csv(index=False))
    write(tmp_path, "log-2.csv", games(20, 1).drop(columns="result").to_csv(index=False))
    with pytest.raises(InputError, match=r"log-2\.csv"):
        load(tmp_path)


@pytest.mark.parametrize("stray", ["1970-01-01", "2023-03-09", "2024-01-09", "2042-03-09"])
def test_a_game_with_a_stray_date_is_left_out_and_moves_no_period(tmp_path, stray):
    log = games(300)
    series = load_text(tmp_path, log.to_csv(index=False) + f"{stray},A,B,win\n")
    assert series.shares.equals(load(log).shares)
    assert series.days.decks.equals(load(log).days.decks)
    assert noted(series, "far_dates", "1 row", stray, "line 302")


WEEKS = [f"2024-03-{day:02}" for day in (4, 11, 18, 25)]


@pytest.mark.parametrize(
    ("text", "place"),
    [
        ("date,deck,count\n" + "".join(f"{day},A,5\n{day},B,4\n" for day in WEEKS) + "2042-03-25,C,1\n", "line 10"),
        ("date,deck,count\n2023-03-04,A,5\n2024-03-04,B,4\n2024-03-04,C,1\n", "line 2"),
        ("date,A,B\n" + "".join(f"{day},5,4\n" for day in WEEKS) + "2025-04-01,3,3\n", "line 6"),
        ("date,deck,opponent,wins,losses\n" + "".join(f"{day},A,B,5,4\n" for day in ["2004-03-01", *WEEKS]), "line 2"),
    ],
)
def test_a_summary_with_a_stray_date_is_refused_by_its_row(tmp_path, text, place):
    with pytest.raises(InputError, match=place) as raised:
        load_text(tmp_path, text)
    assert raised.value.code == "far_date"
    kept = load_text(tmp_path, text, start="1999-01-01", end="2099-01-01")
    assert len(load_text(tmp_path, text, start="2024-01-01", end="2024-12-31").periods) == len(kept.periods) - 1


def test_a_break_between_seasons_is_no_stray_date():
    log = games(300)
    later = log.assign(date=log["date"].str.replace("2024-03", "2025-07"))
    assert counted_games(pd.concat([log, later])) == 600


@pytest.mark.parametrize("other", ["ELAN'S MONO-RED", "Elans Mono Red", "Élan’s MonoRed", "“Élan's”  Mono – Red"])
def test_near_names_are_one_deck_wherever_they_meet(tmp_path, other):
    name, quoted = "Élan's Mono-Red", f'"{other}"'
    texts = (
        f"date,deck,count\n2024-03-04,{name},3\n2024-03-04,{quoted},3\n2024-03-04,Zoo,4\n",
        f"deck,opponent,wins,losses\n{quoted},Zoo,3,1\n",
        f"date,kind,label,archetypes\n2024-03-04,nerf,Patch,{quoted}\n",
    )
    series = load_text(tmp_path, *texts, families={other: "Red"})
    assert shares_of(series) == {name: 0.6, "Zoo": 0.4}
    assert (result_of(series, name, "Zoo"), series.classes, warned(series)) == ((0.75, 4), {name: "Red"}, [])
    assert series.events[0].archetypes == (name,)
    assert load_text(tmp_path, *texts, aliases={other: "Burn"}).events[0].archetypes == ("Burn",)
    assert decks_named(other, series.archetypes, Aliases()) == [name]


def test_a_stored_series_keeps_the_near_names_that_it_has():
    stored = load(FORMAT_1.parent / "coded-notes")
    assert {"Mono-Red", "Mono Red"} <= set(stored.archetypes)
    assert load(stored, min_share=0).archetypes == stored.archetypes
    assert Aliases().resolve("mono red", stored.archetypes) == "Mono Red"
    merged = load(stored, aliases={"Mono Red": "Mono-Red"})
    assert set(stored.archetypes) - set(merged.archetypes) == {"Mono Red"}


def test_a_deck_that_the_matchups_misspell_is_refused_until_an_alias_settles_it(tmp_path):
    texts = "deck,count\nControl Warrior,3\nZoo,1\n", "deck,opponent,wins,losses\nControl Warior,Zoo,3,1\n"
    with pytest.raises(InputError) as raised:
        load_text(tmp_path, *texts)
    assert raised.value.value == "Control Warior=Control Warrior"
    assert load_text(tmp_path, *texts, aliases={"Control Warior": "Control Warior"}).archetypes[0] == "Control Warrior"


@pytest.mark.parametrize(
    "texts",
    [
        ["deck,share\nA,30%\nB,20%\n"],
        ["deck,share\nA,0.3\nB,0.2\n"],
        ["deck,share,players\nA,30,60\nB,20,40\n"],
        ["deck,share\nA,30\nB,20\nOther,10\n"],
        ["date,deck,share\n2024-03-04,A,30\n", "date,deck,share\n2024-03-04,B,20\n"],
        [
            "date,event,deck,share,players\n2024-03-04,x,A,25,25\n2024-03-04,x,B,25,25\n2024-03-04,y,A,35,35\n2024-03-04,y,B,15,15\n"
        ],
    ],
)
def test_shares_well_short_of_a_whole_leave_the_rest_as_other(tmp_path, texts):
    series = load_text(tmp_path, *texts)
    assert shares_of(series) == pytest.approx({"A": 0.3, "B": 0.2, "Other": 0.5})
    write_series_files(series, tmp_path / "series")
    assert shares_of(load(tmp_path / "series")) == pytest.approx(shares_of(series))


def test_rounded_percents_beside_their_counts_leave_no_rest(tmp_path):
    rows = "deck,players,share\nA,400,40%\n" + "".join(f"D{at},4,0%\n" for at in range(150))
    assert shares_of(load_text(tmp_path, rows))["A"] == pytest.approx(0.4)


def test_fractions_of_line_ups_leave_no_rest(tmp_path):
    series = load_text(tmp_path, "deck,share\nA,0.9\nB,0.9\nC,0.6\nD,0.6\n")
    assert shares_of(series) == pytest.approx({"A": 0.3, "B": 0.3, "C": 0.2, "D": 0.2})


@pytest.mark.parametrize("header", ["event", "venue"])
def test_events_of_one_day_pool_by_their_counts(tmp_path, header):
    rows = f"{header},date,deck,players,share\n", "x,2024-03-04,A,60,75\nx,2024-03-04,B,20,25\n"
    small = "y,2024-03-04,A,2,10\ny,2024-03-04,B,18,90\n"
    for texts in (["".join(rows) + small], ["".join(rows), rows[0] + small]):
        assert shares_of(load_text(tmp_path, *texts)) == pytest.approx({"A": 0.62, "B": 0.38})


@pytest.mark.parametrize(
    ("texts", "place"),
    [
        (["deck,share\nA,1.500\nB,90\n"], "line 2"),
        (["deck,share,players\nA,50,50\nB,30,10\nC,20,40\n"], "line 3"),
        (["deck,share\nA,60\nB,40\nA,10\nB,90\n"], "line 4"),
        (["date,deck,share\n2024-03-04,A,60\n2024-03-04,B,40\n", "date,deck,count\n2024-03-04,A,9\n"], "2024-03-04"),
    ],
)
def test_shares_that_can_be_read_two_ways_are_refused(tmp_path, texts, place):
    with pytest.raises(InputError, match=place):
        load_text(tmp_path, *texts)


@pytest.mark.parametrize("size", [1, 20, 2000])
def test_the_reporters_edge_is_shrunk_by_the_games_behind_it(size):
    rows = [("A", "B", "win")] * size + [("B", "A", "win")] * size + [("A", "C", "win"), ("A", "C", "loss")] * 1000
    rows += [("A", "B", "loss"), ("B", "A", "loss")] * size * 4
    series = load(pd.DataFrame(rows, columns=["my deck", "opponent deck", "result"]), perspectives="average")
    variance = 0.25 / (10 * size)  # of the reporters' win rate, which is 20%
    edge = -0.3 * 0.05**2 / (0.05**2 + variance)
    assert result_of(series, "A", "C")[0] == pytest.approx(0.5 - edge)
    assert f"{100 * edge:+.1f}" in note_of(series, "perspectives").finding


def test_a_table_of_mostly_even_matchups():
    def table(rate):
        pairs = [(f"D{a}", f"D{b}", rate if b - a > 7 else 0.5) for a in range(10) for b in range(a + 1, 10)]
        return pd.DataFrame(pairs, columns=["deck", "opponent", "win_rate"])

    assert len(load(table(2 / 3)).matchups) == 3
    with pytest.raises(InputError, match="--filler none"):
        load(table(0.6))
    assert len(load(table(0.6), filler="none").matchups) == 45


def test_only_raw_tables_are_accounted_for_again(tmp_path):
    series = load(games(50))
    assert {"columns", "read", "shares_from"} <= {note.code for note in reading_notes(series.notes)}
    write_series_files(series, tmp_path)
    assert reading_notes(load(tmp_path).notes) == []
