"""Entries with list ids, beside tables of lists and of matches."""

from collections import Counter

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from deckflux.core.errors import InputError
from deckflux.io import limits
from deckflux.io.cleaning import lists as list_cleaning
from deckflux.io.load import load
from support.listed import (
    assert_same_lists,
    document,
    frames,
    lists_of,
    results_of,
    tournaments,
    true_results,
    write_documents,
    write_frames,
)
from support.sheets import load_text, note_of, noted, result_of, shares_of, warned

ENTRIES = "entry,player,archetype,list\n1,ann,A,x\n2,bo,B,y\n3,cy,B,y\n"
LISTS = "list,card,copies\nx,Bolt,4\nx,Mountain,20\ny,Elf,4\n"
MATCHES = "entry_a,entry_b,games_a,games_b\n"


def planted(name):
    """A found name begins with one of its deck's own cards."""
    return name.split()[0]


def in_other_words(tables):
    """Other headers, a winner's column, and entries' ids that hold only within a tournament."""
    entries, lists, matches = tables.values()
    event, first = entries["tournament"], entries.groupby("tournament")["entry"].transform("min")
    seats = entries["entry"] - first
    result = matches["games_a"].astype(str) + "-" + matches["games_b"].astype(str)
    sides = {f"P{n} Entry ID": seats[matches[f"entry_{side}"]].to_numpy() for n, side in enumerate("ab", 1)}
    headers = {"entry": "Entry ID", "date": "Event Date", "tournament": "Event", "player": "Pilot", "list": "Deck ID"}
    return {
        "a": entries.assign(entry=seats).rename(columns=headers),
        "b": lists.set_axis(["Deck ID", "Card Name", "Qty"], axis=1)[::-1],
        "c": pd.DataFrame({"Event": event[matches["entry_a"]].to_numpy(), **sides, "Result": result}),
    }


@pytest.mark.slow
@settings(max_examples=2)
@given(seed=st.integers(0, 10**6))
def test_every_layout_gives_the_true_series(tmp_path_factory, seed):
    fields, folder = tournaments(seed, weeks=2), tmp_path_factory.mktemp("layouts")
    series = load(write_frames(folder / "plain", frames(fields)))
    entries = series.lists.entries
    assert lists_of(series) == [cards for each in fields for _, _, cards in each.entries]
    assert [*map(planted, entries["archetype"])] == [deck for each in fields for _, deck, _ in each.entries]
    assert [*zip(entries["wins"], entries["losses"], strict=True)] == [
        each.record(seat) for each in fields for seat in range(len(each.entries))
    ]
    counts = {(row.period, planted(row.archetype)): row.count for row in series.shares.itertuples()}
    assert counts == Counter((each.day, deck) for each in fields for _, deck, _ in each.entries)
    assert results_of(series, planted) == true_results(fields)
    assert series.lists.found
    assert noted(series, "archetypes_found")
    assert not warned(series)
    for data in (
        write_frames(folder / "other", in_other_words(frames(fields)), sep=";"),
        write_documents(folder / "json", map(document, fields)),
        list(frames(fields).values()),
    ):
        again = load(data)
        assert_same_lists(again.lists, series.lists)
        assert results_of(again) == results_of(series)
        pd.testing.assert_frame_equal(again.shares, series.shares)
        pd.testing.assert_frame_equal(again.players, series.players)


def test_given_archetypes_are_kept_and_every_column_is_accounted_for(tmp_path):
    series = load_text(tmp_path, ENTRIES, LISTS, "entry_a,entry_b,games_a,games_b,table\n1,2,2,0,7\n")
    assert lists_of(series) == [{"Bolt": 4, "Mountain": 20}, {"Elf": 4}, {"Elf": 4}]
    assert series.lists.entries[["period", "archetype"]].to_numpy().tolist() == [[1, "A"], [1, "B"], [1, "B"]]
    assert not series.lists.found
    assert not noted(series, "archetypes_found")
    assert noted(series, "columns", "'list' as list, 'card' as card, 'copies' as copies.")
    assert noted(series, "columns", "'entry_b' as opposing_entry", "'games_a' as score", "'games_b' as opposing_score")


@pytest.mark.slow
def test_an_entry_without_an_archetype_takes_that_of_like_lists_so_far():
    tables = frames(tournaments(), named=True)
    truth, days = tables["entries"]["archetype"].copy(), tables["entries"]["date"]
    is_early_burn = (truth == "Burn") & (days == days[0])
    tables["entries"].loc[is_early_burn | (truth.index % 4 == 0), "archetype"] = ""
    names = load(list(tables.values())).lists.entries["archetype"]
    assert names[~is_early_burn].tolist() == truth[~is_early_burn].tolist()
    assert names[is_early_burn].str.startswith("Burn card").all()  # nobody had called it Burn yet


def test_ties_count_half_and_unplayed_draws_and_byes_not_at_all(tmp_path):
    series = load_text(tmp_path, ENTRIES, LISTS, MATCHES + "1,2,2,0\n3,1,1,1\n1,3,0,0\n1,,2,0\n2,bye,2,0\n")
    assert result_of(series, "A", "B") == (0.75, 2)
    assert noted(series, "byes", "2 rows")
    assert noted(series, "unplayed_draws")
    assert not warned(series)


def test_matches_listed_from_either_side_count_once(tmp_path):
    series = load_text(tmp_path, ENTRIES, MATCHES + "1,2,2,0\n2,1,0,2\n1,3,1,2\n3,1,2,1\n")
    assert result_of(series, "A", "B") == (0.5, 2)
    assert series.lists is None


@pytest.mark.slow
def test_a_condition_drops_entries_with_their_lists_and_matches(tmp_path):
    series = load_text(tmp_path, ENTRIES, LISTS, MATCHES + "1,2,2,0\n3,1,2,0\n", exclude="player=bo")
    assert result_of(series, "A", "B") == (0, 1)
    assert len(series.lists.entries) == 2
    assert load_text(tmp_path, ENTRIES, LISTS, only="archetype=B").lists.cards == ("Elf",)


def test_ids_that_match_nothing_are_counted_with_their_line(tmp_path):
    series = load_text(
        tmp_path, ENTRIES + "4,di,A,\n5,ed,A,z\n", LISTS + "w,Elf,1\n", MATCHES + "1,2,2,0\n2,9,2,1\n4,2,0,2\n"
    )
    assert shares_of(series)["A"] == 0.6
    assert len(series.lists.entries) == 3
    assert result_of(series, "A", "B") == (0.5, 2)
    assert noted(series, "read", "2 entries had none")
    assert noted(series, "unplayed_lists", "1 list", "'w'")
    assert noted(series, "unknown_list", "file0.csv", "1 entry of 5", "'z'", "line 6")
    assert noted(series, "unknown_entry", "file2.csv", "1 match of 3", "'9'", "line 3")


def test_a_list_is_its_main_deck_and_companion_under_one_name_a_card(tmp_path):
    lists = "list,card,copies,board\nx,Fire // Ice,3,main\nx,Lórien Revealed,4,main\nx,Duress,2,side\n"
    lists += 'x,"Yorion, Sky Nomad",1,side\ny,fire,2,main\ny,Lorien Revealed,1,main\ny,Lorien Revealed,2,main\n'
    series = load_text(tmp_path, ENTRIES, lists)
    assert lists_of(series)[:2] == [
        {"Fire": 3, "Lórien Revealed": 4, "Yorion, Sky Nomad": 1},
        {"Fire": 2, "Lórien Revealed": 3},
    ]
    assert noted(series, "repeated_card", "1 row", "line 8")


@pytest.mark.parametrize(
    ("texts", "words"),
    [
        ((ENTRIES + "2,di,A,x\n", LISTS), r"file0.csv.*line 5.*'2' is also that of the entry in file0.csv, line 3"),
        ((ENTRIES, LISTS, "list,card,copies\ny,Elf,3\n"), r"file2.csv.*line 2.*file1.csv has another list"),
        ((ENTRIES, LISTS + "y,Forest,2.5\n"), r"file1.csv.*line 5.*not a whole number"),
        ((ENTRIES, LISTS + "y,Forest,247\n"), r"file1.csv.*line 4.*limit of 250 cards"),
        ((ENTRIES, LISTS, MATCHES + "1,2,2,0\n3,3,2,0\n"), r"file2.csv.*line 3.*against itself"),
        ((ENTRIES, LISTS, MATCHES + "7,8,2,0\n"), r"file2.csv.*line 2.*no entry has the id '7'"),
        ((ENTRIES, LISTS, "entry_a,entry_b,games_a\n1,2,2\n1,3,1\n"), r"file2.csv.*both sides' games"),
        (("player,list\nann,\nbo,\n", LISTS), r"file0.csv.*'list'.*whole column is empty"),
        (("player,list\nann,q\n", LISTS), r"file0.csv.*line 2.*no list has the id 'q'"),
        (("player,list\nann,x\n",), "no table of list, card and copies"),
        ((MATCHES + "1,2,2,0\n",), "give with them a table of entries"),
    ],
)
def test_bad_tables_are_refused_with_file_and_line(tmp_path, texts, words):
    with pytest.raises(InputError, match=words):
        load_text(tmp_path, *texts)


@pytest.mark.parametrize("limit", ["MAX_LISTED_ENTRIES", "MAX_CARD_NAMES"])
def test_input_past_a_limit_is_refused(tmp_path, monkeypatch, limit):
    monkeypatch.setattr(limits, limit, 2)
    with pytest.raises(InputError, match=r"3 .* more than the limit of 2"):
        load_text(tmp_path, ENTRIES, LISTS)


def test_lists_that_no_entry_plays_are_refused(tmp_path):
    others = LISTS.replace("y,", "z,").replace("x,", "w,")
    with pytest.raises(InputError) as caught:
        load_text(tmp_path, ENTRIES, others)
    assert (caught.value.code, caught.value.place) == ("no_known_list", "line 2, column 'list'")
    assert load_text(tmp_path, ENTRIES, others, columns={"list": "none"}).lists is None


def test_a_scenarios_table_of_decks_beside_entries_is_skipped(tmp_path):
    series = load_text(tmp_path, ENTRIES, "deck,list,card,copies\nA,x,Bolt,4\nB,x,Elf,4\n")
    assert series.lists is None
    assert noted(series, "skipped_files", "file1.csv", "deck list")


@pytest.mark.slow
def test_clustering_sees_nothing_past_the_end_and_steps_begin_at_events(monkeypatch):
    fields = tournaments(weeks=5)
    fields[2].day = "2030-01-15"  # in the second week, after its ban
    fields[4].entries[0][2]["Later"] = 1
    events = [
        ("2030-01-14", "ban", "burn CARD 0"),
        ("2030-01-26", "unban", "Burn card 0"),
        ("2030-01-26", "rotation", "Control card 2"),
        ("2030-01-26", "release", "Elves card 3"),
    ]
    calls = []

    def spy(copies, cards, lists, steps, ignored_from):
        calls.append((cards, pd.Series(steps).rank(method="dense").tolist(), steps, ignored_from))
        return ["Deck"] * len(lists)

    monkeypatch.setattr(list_cleaning, "find_archetypes", spy)
    calendar = pd.DataFrame(events, columns=["date", "kind", "cards"])
    series = load([*frames(fields).values(), calendar], end="2030-01-26", period_length="4w")
    ((cards, ranks, steps, ignored_from),) = calls
    assert "Later" not in cards
    assert series.lists.cards == cards
    assert ranks == [number for number, each in enumerate(fields[:4], 1) for _ in each.entries]
    assert ignored_from == {"Burn card 0": steps[ranks.index(3)], "Control card 2": steps[-1]}
    assert [event.kind for event in series.events] == ["ban", "unban", "rotation", "release"]


def test_lists_hold_top_cuts_and_entries_outside_the_periods(tmp_path):
    days = [f"2030-01-{day:02}" for day in range(1, 17)]
    entries = "date,tournament,archetype,list,record\n" + "".join(f"{day},{day},A,x,1-1\n" for day in days)
    entries += "2030-01-03,league,B,y,5-0\n"
    assert load_text(tmp_path, entries, LISTS, start="2030-01-02", keep_top_cuts=True).archetypes == ("A", "B")
    series = load_text(tmp_path, entries, LISTS, start="2030-01-02")
    rows = series.lists.entries
    assert series.archetypes == ("A",)
    assert rows["date"].is_monotonic_increasing
    assert rows["period"].tolist() == ["2030-01-02"] * 8 + ["2030-01-09"] * 7 + [None]
    assert rows.loc[~rows["in_shares"], "archetype"].tolist() == ["B"]


def test_a_pooled_deck_is_other_in_the_lists_as_in_the_shares(tmp_path):
    entries = "week,player,archetype,list\n1,a,A,x\n1,b,A,x\n1,c,B,y\n2,a,A,x\n2,b,B,y\n"
    series = load_text(tmp_path, entries, LISTS, min_share=0.4)
    assert series.lists.entries["archetype"].tolist() == ["A", "A", "Other", "A", "B"]


@pytest.mark.parametrize("named", [False, True])
def test_matches_may_name_their_sides_by_player(tmp_path, named):
    fields = tournaments()
    tables = frames(fields, named)
    entries, matches = tables["entries"], tables["matches"]
    sides = {f"Player {n}": matches[side].map(entries["player"]) for n, side in ((1, "entry_a"), (2, "entry_b"))}
    event = matches["entry_a"].map(entries["tournament"])
    tables["matches"] = matches[["games_a", "games_b"]].assign(tournament=event, **sides)
    series = load(write_frames(tmp_path, tables), period_length=7, keep_partial=True)
    assert results_of(series, planted) == true_results(fields)
    tables["matches"] = tables["matches"].drop(columns="tournament")
    with pytest.raises(InputError, match=r"entries\.csv, line 2.*several entries.*'tournament'"):
        load(write_frames(tmp_path, tables))


def test_matches_with_only_one_side_are_not_taken_for_a_table_of_tournaments(tmp_path):
    (tmp_path / "entries.csv").write_text("tournament,player,archetype\n1,ann,X\n1,bo,Y\n")
    (tmp_path / "matches.csv").write_text("tournament,player1,winner\n1,ann,ann\n1,bo,ann\n")
    assert note_of(load(tmp_path), "unread_file").value == "player=HEADER,opposing_player=HEADER"
    (tmp_path / "matches.csv").write_text("tournament,size,winner\n1,2,ann\n2,2,bo\n")
    assert not warned(load(tmp_path))
