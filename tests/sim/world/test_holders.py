"""The simulator and `core.exposure` agree on who holds a card and who is hit."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from deckflux import load
from deckflux.core.events import SeriesEvent
from deckflux.core.exposure import exposure
from deckflux.sim.expectation import expect
from deckflux.sim.scenario.loading import load_setup
from support.banned import day, tables

pytestmark = pytest.mark.slow

# Oddity is in one Elves list a day: first of 2, then of 8. A ban on day 35 takes Spark out of Burn's lists.
EARLY = {"Burn": 8, "Affinity": 5, "Faeries": 4, "Elves": 2, "Gates": 2}
LATE = EARLY | {"Elves": 8}
CARDS = ["Staple", "Oddity", "Elves card 8", "Burn card 0", "Gates card 7"]


@pytest.fixture(scope="module")
def series():
    stretches = [(21, EARLY, ()), (14, LATE, ()), (21, LATE, ["Spark"])]
    return load(tables(stretches, [(35, "ban", "Spark")]), period_length=7)


def setup_on(series, eve, events=()):
    return load_setup({"meta": {"data": series, "start": day(eve)}, "periods": 1, "events": events})


def hit_by(setup):
    run = expect(setup, setup.scenario.events)
    return {run.names[deck] for deck in run.world.roster.hit}


@pytest.mark.parametrize(("eve", "holders"), [(20, ["Elves"]), (27, ["Elves"]), (48, [])])
def test_a_deck_stops_being_a_holder_as_fewer_of_its_lists_hold_the_card(series, eve, holders):
    world = setup_on(series, eve).world()
    assert [world.names[deck] for deck in world.holders(["Oddity"])] == holders


@settings(max_examples=12)
@given(
    st.integers(8, 55).filter(lambda eve: eve % 7),
    st.lists(st.sampled_from(CARDS), min_size=1, max_size=2, unique=True),
)
def test_holders_are_the_decks_that_exposure_finds_hit(series, eve, cards):
    world = setup_on(series, eve).world()
    found = exposure(series, SeriesEvent(None, "ban", date=day(eve + 1), cards=tuple(cards)), decks=world.names)
    assert tuple(world.names[deck] for deck in world.holders(cards)) == found.hit_decks
    assert world.catalogue.reach(world.names, dict.fromkeys(cards, 0)).holding == pytest.approx(found.holding)


@pytest.mark.parametrize("eve", [20, 34, 48])
@pytest.mark.parametrize(
    ("kind", "keys"),
    [
        ("nerf", {"kind": "nerf", "change": "stat"}),
        ("ban", {"kind": "ban"}),
        ("ban", {"kind": "ban", "replace": True}),
        ("ban", {"kind": "ban", "replace": False}),
        ("limit", {"kind": "ban", "limit": 1}),
    ],
)
def test_an_event_hits_the_decks_that_its_row_in_a_calendar_does(series, eve, kind, keys):
    cards = ("Elves card 8", "Staple")
    row = SeriesEvent(None, kind, date=day(eve + 1), cards=cards)
    hit = hit_by(setup_on(series, eve, [keys | {"card": card} for card in cards]))
    assert hit == set(exposure(series, row).hit_decks) == {"Affinity", "Faeries", "Gates", "Elves"}


@pytest.mark.parametrize("keys", [{"kind": "nerf", "change": "stat"}, {"kind": "ban"}])
def test_a_card_in_few_of_a_decks_lists_does_not_hit_it_even_if_a_simulated_list_has_it(series, keys):
    setup = setup_on(series, 34, [keys | {"card": "Oddity"}])
    found = exposure(series, SeriesEvent(None, "ban", date=day(35), cards=("Oddity",)), decks=["Elves"])
    assert setup.world().decks_playing(["Oddity"])
    assert 0.125 < found.holding[0] < 0.2
    assert not hit_by(setup)


def test_a_limit_that_every_list_keeps_to_hits_nobody(series):
    row = SeriesEvent(None, "limit", date=day(21), cards=("Staple",), copies=4)
    assert not exposure(series, row).hit_decks
    assert not hit_by(setup_on(series, 20, [{"kind": "ban", "card": "Staple", "limit": 4}]))


def test_a_banned_card_has_no_holders(series):
    setup = setup_on(series, 20, [{"kind": "ban", "card": "Staple"}])
    assert len(setup.world().holders(["Staple"])) == 3
    assert expect(setup, setup.scenario.events).world.holders(["Staple"]) == []


@pytest.mark.parametrize(
    ("pattern", "decks"), [("*es", {"Faeries", "Elves", "Gates"}), (" BURN", {"Burn"}), ("a*y", {"Affinity"})]
)
def test_a_name_or_a_pattern_stands_for_the_same_decks(series, pattern, decks):
    world = setup_on(series, 20).world()
    assert {world.names[deck] for deck in world.find_archetypes([pattern])} == decks
    assert set(exposure(series, SeriesEvent(None, "nerf", archetypes=(pattern,))).hit_decks) == decks
