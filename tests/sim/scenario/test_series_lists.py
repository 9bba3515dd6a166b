import pandas as pd
import pytest

from deckflux import InputError, load
from deckflux.sim.expectation import expect
from deckflux.sim.scenario.loading import load_setup
from support.banned import FIELD, FIRST_DAY, day, series, tables

pytestmark = pytest.mark.slow

AFTER = {"Affinity": 9, "Faeries": 4, "Elves": 4, "Newcomer": 6}
BAN = {"kind": "ban", "card": "Spark"}


@pytest.fixture(scope="module")
def banned():
    """Spark goes on day 31, in the middle of the fifth week."""
    return series([(14, FIELD | {"Gates": 9}, ()), (17, FIELD, ()), (25, AFTER, ["Spark"])], [(31, "ban", "Spark")])


def setup_of(data, start=None, **keys):
    return load_setup({"meta": {"data": data, "start": start}, "periods": 2, **keys})


def notes_of(setup):
    return {note.code: note for note in setup.notes}


@pytest.mark.parametrize("start", [28, 30, 31])
def test_a_start_in_the_week_of_a_ban_sees_nothing_of_it(banned, start):
    cut_short = series([(14, FIELD | {"Gates": 9}, ()), (17, FIELD, ())])
    runs = [setup_of(*given, events=[BAN]) for given in ((banned, day(start)), (cut_short, None))]
    assert [setup.last_day for setup in runs] == [day(30)] * 2
    whole, short = (expect(setup, setup.scenario.events) for setup in runs)
    assert whole.names == short.names
    assert whole.shares == pytest.approx(short.shares, abs=1e-12)


def test_the_last_period_is_kept_though_its_last_day_has_no_lists():
    data = series([(27, FIELD, ())], keep_partial=True)
    setup = setup_of(data)
    assert (setup.start.period, setup.last_day) == (day(21), day(26))


def test_a_start_before_any_period_has_ended_is_refused(banned):
    with pytest.raises(InputError, match=day(3)) as refused:
        setup_of(banned, day(3))
    assert refused.value.place == "meta.start"


def test_lists_without_dates_are_as_old_as_their_period():
    entries, lists = tables([(7, FIELD | {"Elves": 1}, ()), (14, FIELD, ())])
    week = (pd.to_datetime(entries["date"]) - FIRST_DAY).dt.days // 7 + 1
    setup = setup_of(load([entries.drop(columns="date").assign(period=week), lists]), 2)
    # Oddity is in the one Elves list a day of week 1, and in one of four of week 2. Week 3 is yet to come.
    holding = setup.catalogue.reach(["Elves"], {"Oddity": 0}).holding
    assert holding == pytest.approx([(0.5**0.5 + 1) / (0.5**0.5 + 4)])
    assert setup.last_day is None


def test_a_card_that_is_already_banned_points_to_an_earlier_start(banned):
    setup = setup_of(banned, events=[BAN])
    assert "Burn" not in setup.start.archetypes
    with pytest.raises(InputError, match=day(31)) as refused:
        expect(setup, setup.scenario.events)
    assert (refused.value.code, refused.value.option, refused.value.place) == ("card_removed", "meta.start", "events.0")


def test_a_misspelt_card_gets_the_nearest_names(banned):
    setup = setup_of(banned, day(20), events=[{"kind": "ban", "cards": ["Spark", "Stapel"]}])
    with pytest.raises(InputError, match=r"events.0.*did you mean 'Staple'"):
        expect(setup, setup.scenario.events)


def test_lists_bring_their_rules_and_their_mix(banned):
    setup = setup_of(banned, day(20))
    assert setup.scenario.rules.preset == "magic"
    assert setup.archetypes[setup.start.archetypes.index("Elves")].builds.copies["Oddity"] == 1
    assert setup_of(banned, day(20), rules={"preset": "plain"}).scenario.rules.preset == "plain"


def test_a_warning_says_how_much_of_play_has_no_card_data(banned, tmp_path):
    note = notes_of(setup_of(banned, day(20)))["cards_without_data"]
    assert (note.level, note.option) == ("warning", "meta.card_file")
    assert "60% of the copies" in note.finding
    known = [f"{deck} card {number},Instant,{{1}}" for deck in FIELD for number in range(9)]
    (tmp_path / "cards.csv").write_text("\n".join(["Name,Type,Cost", *known, "Staple,Instant,{U}", "Oddity,Land,"]))
    meta = {"data": banned, "start": day(10), "card_file": tmp_path / "cards.csv"}
    note = notes_of(load_setup({"meta": meta}))["cards_without_data"]
    assert (note.level, note.advice) == ("info", "")
    assert f"{8 / 30 * 4 / 60:.0%} of the copies played (1 card, most of all Spark)" in note.finding


@pytest.mark.parametrize(("start", "last_day"), [(29, 29), (30, 30), (40, 30)])
def test_a_start_after_the_last_whole_period_takes_the_days_up_to_it(start, last_day):
    data = series([(31, FIELD, ())])
    assert setup_of(data, day(start)).last_day == day(last_day)
    with pytest.raises(InputError, match=r"meta\.start.*no period holds that day"):
        setup_of(data, day(start + 365))


@pytest.mark.parametrize("spelling", ["Staple", "Stáple"])
def test_one_ban_reaches_a_card_that_a_file_spells_with_an_accent(banned, tmp_path, spelling):
    (tmp_path / "Gates.txt").write_text("4 Stáple\n56 Island\n", "utf-8")
    meta = {"data": banned, "start": day(20), "decks": str(tmp_path)}
    setup = load_setup({"meta": meta, "periods": 1, "events": [{"kind": "ban", "card": spelling}]})
    run = expect(setup, setup.scenario.events)
    assert {run.names[deck] for deck in run.world.roster.hit} == {"Affinity", "Faeries", "Gates"}


def test_a_rotation_of_sets_names_the_cards_that_are_in_none(banned, tmp_path):
    known = [f"{deck} card {number},Instant,New" for deck in FIELD for number in range(9)]
    (tmp_path / "cards.csv").write_text("\n".join(["Name,Type,Set", *known, "Staple,Instant,Old", "Oddity,Land,Old"]))
    meta = {"data": banned, "start": day(10), "card_file": tmp_path / "cards.csv"}
    setup = load_setup({"meta": meta, "events": [{"kind": "rotation", "sets": ["Old"]}]})
    assert "2% of the copies played (1 card, most of all Spark)" in notes_of(setup)["cards_without_set"].finding


def test_a_deck_goes_with_the_commander_that_its_file_marks(banned, tmp_path):
    (tmp_path / "Gates.txt").write_text("Commander\n1 Warden\n\nDeck\n99 Island\n")
    meta = {"data": banned, "start": day(20), "decks": str(tmp_path)}
    setup = load_setup({"meta": meta, "periods": 1, "events": [{"kind": "ban", "card": "Warden"}]})
    run = expect(setup, setup.scenario.events)
    assert run.shares[-1, run.names.index("Gates")] == 0
    assert "commander_banned" not in notes_of(setup)


def test_a_ban_among_lists_of_a_hundred_warns_that_commanders_are_not_marked():
    entries, lists = tables([(14, FIELD, ())])
    hundreds = load([entries, lists.replace({"copies": {24: 64}})], period_length=7)
    assert "commander_banned" in notes_of(setup_of(hundreds, events=[BAN]))
