"""An upload is checked first, and the data set changes only when a way to take it is accepted."""

import pandas as pd
import pytest

from deckflux.app.model.opening import DEMO
from deckflux.app.model.scenarios import zipped
from deckflux.app.model.uploads import zip_of
from deckflux.app.tabs.data import EXAMPLES
from deckflux.core.errors import InputError
from support.shipped import ladder

pytestmark = pytest.mark.slow

NEXT_WEEK = b"date,archetype,count\n2030-03-18,Ogres,10\n2030-03-18,Elves,30\n2030-03-18,=Imps,60\n"
BAD = b"date,archetype,count\n2030-03-18,Ogres,-4\n"
SHORT_LIST = b"archetype,card,cost,copies\nBig Priest,Mare,7,2\n"


def example(name):
    return name, EXAMPLES[name]["text"].encode()


def test_a_new_week_under_the_old_name_can_join_the_history(weeks):
    add, swap = weeks.offers("files", [("weeks.csv", NEXT_WEEK)])
    assert (add.gains, add.losses) == (("Adds 1 week (2030-03-18 to 2030-03-24).",), ())
    assert swap.losses[0].startswith("Removes 10 weeks")
    assert len(weeks.now.series.periods) == 10
    weeks.accept("weeks", add)
    assert len(weeks.now.series.periods) == 11
    assert [file.name for file in weeks.data.files] == ["weeks.csv", "events.csv", "weeks (2).csv"]


def test_bad_files_replace_nothing_and_block_nothing(weeks):
    files = weeks.data.files
    for name in ("weeks.csv", "other.csv"):
        (offer,) = weeks.offers("files", [(name, BAD)])
        assert offer.error.place.startswith("line 2")
        with pytest.raises(InputError):
            weeks.accept("weeks", offer)
    assert weeks.data.files == files
    weeks.add_files("files", [("next.csv", NEXT_WEEK)])
    assert len(weeks.now.series.periods) == 11


def test_files_that_were_refused_in_a_new_data_set_give_way_but_good_ones_do_not(desk):
    desk.upload("bad", [("a.csv", BAD), ("b.csv", BAD + b"\n"), example("events.csv")])
    *_, offer = desk.offers("files", [("c.csv", NEXT_WEEK)])
    desk.accept("bad", offer)
    assert [file.name for file in desk.data.files] == ["events.csv", "c.csv"]


@pytest.mark.parametrize(("role", "content"), [("lists", SHORT_LIST), ("card_files", b"no cards")])
def test_bad_lists_and_card_data_are_refused_too(desk, role, content):
    assert all(offer.error for offer in desk.offers(role, [("decks.csv", content)]))
    assert len(desk.now.bundle.lists) == 4


def test_a_file_that_adds_nothing_is_refused(desk, sheets):
    assert desk.offers("files", sheets)[0].error
    assert desk.offers("files", [("notes.md", b"Some notes")])[0].error


def test_the_demo_reads_a_further_week_matchups_and_a_calendar(desk):
    desk.use(DEMO)
    desk.add_files("files", [("week.csv", b"period,deck,count\n24,Coral Knight,30\n24,Rune Arcanist,10\n")])
    desk.add_files("files", [("test.csv", b"deck,opponent,wins,losses\nCoral Knight,Rune Arcanist,9,1\n")])
    desk.add_files("files", [("patches.csv", b"period,kind,label\n24,nerf,Patch 3\n")])
    series = desk.now.series
    assert (len(series.periods), series.share_table().loc[24, "Coral Knight"]) == (25, 0.75)
    assert (series.events[-1].label, series.synthetic) == ("Patch 3", True)
    assert series.matchups["games"].iloc[-1] == 10


def test_a_reopened_scenario_reads_a_further_week_of_its_log(desk):
    games = ladder(days_after=10, players=20)
    old = games[games["date"] < "2025-04-14"].to_csv(index=False).encode()
    new = games[games["date"] >= "2025-04-14"].to_csv(index=False).encode()
    desk.upload("whole", [("old.csv", old), ("new.csv", new)])
    whole = desk.now.series
    desk.upload("old", [("old.csv", old)])
    desk.upload("reopened", [("saved.zip", zipped(desk.now.scenario, desk.now.bundle))])
    desk.add_files("files", [("new.csv", new)])
    pd.testing.assert_frame_equal(desk.now.series.share_table(), whole.share_table())
    assert (desk.now.series.end_day, desk.now.series.has_days) == (whole.end_day, True)


@pytest.mark.parametrize("is_zipped", [False, True])
def test_lists_and_card_data_that_come_with_the_data_are_used(desk, is_zipped):
    files = [example(name) for name in ("shares.csv", "matchups.csv", "events.csv", "decks.csv", "cards.csv")]
    files.append(("Pirates.txt", "".join(f"2 Pirate {letter}\n" for letter in "ABCDEFGHIJKLMNO").encode()))
    desk.upload("all", [("all.zip", zip_of(files))] if is_zipped else files)
    desk.set(settings={"rules.preset": "plain", "rules.deck_size": 30})
    cards = desk.now.choices.cards
    assert (cards["Flame"].decks, cards["Flame"].card.card_set, cards["Pirate A"].decks) == (
        ["Dragons"],
        "Base",
        ["Pirates"],
    )
    assert [note.code for note in desk.now.series.notes if "file" in note.code] == []


@pytest.mark.parametrize("name", list(EXAMPLES)[:4])
def test_each_example_of_data_is_enough_to_start(desk, name):
    desk.upload("example", [example(name)])
    assert set(desk.now.choices.decks) == {"Dragons", "Pirates", "Golems"}
