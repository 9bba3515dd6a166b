from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from deckflux.core.card_holders import CardRecords, Holding
from deckflux.core.cards import Card, DeckList
from deckflux.core.errors import InputError
from deckflux.core.series import SeriesEvent
from deckflux.sim.choice.sources import BehaviourTable
from deckflux.sim.events import Ban, Buff, Nerf
from deckflux.studies.calendar_events import calendar_what_if, stand_in_lists
from deckflux.studies.experiment import Arm, Experiment
from support import banned
from support.patches import START, patched_series

BASE = DeckList("Any", tuple(Card(f"Card at {cost}", cost) for cost in range(10) for _ in range(3)))


def row(kind, *cards, decks=(), **fields):
    return SeriesEvent(None, kind, date=banned.day(28), cards=cards, archetypes=decks, **fields)


@pytest.fixture(scope="module")
def listed():
    """Burn takes over on the day of the rows."""
    return banned.series([(28, banned.FIELD, ()), (14, {"Burn": 20, "Elves": 3}, ())])


def with_lists(series, *rows, **options):
    series = replace(series, events=tuple(map(series.time.place, rows)))
    return calendar_what_if(series, series.events, periods=4, behaviour=BehaviourTable(), **options)


def without_lists(*rows, holders=()):
    series = patched_series(START | {"Ash": 0.9}, events=tuple(replace(each, period=1, date=None) for each in rows))
    options = {"behaviour": BehaviourTable(), "origin": 0, "records": CardRecords(holders)}
    return calendar_what_if(series, series.events, periods=4, **options)


def by_deck(what_if, values):
    return {deck: value for deck, value in zip(what_if.setup.start.archetypes, values, strict=True) if value}


def kept(what_if):
    """By deck, its last share as a fraction of its first."""
    (run,) = Experiment(what_if.setup, [Arm(what_if.events)]).expectation()
    start = what_if.setup.start
    return dict(zip(start.archetypes, run.shares[-1, : len(start.shares)] / start.shares, strict=True))


def codes(what_if):
    return [note.code for note in what_if.notes]


@pytest.mark.parametrize("origin", [None, banned.day(21)])
def test_the_start_is_the_meta_before_the_rows(listed, origin):
    what_if = with_lists(listed, row("ban", "Spark"), origin=origin)
    expected = {deck: count / 23 for deck, count in banned.FIELD.items()}
    assert by_deck(what_if, what_if.setup.start.shares) == pytest.approx(expected, abs=0.002)
    plain = without_lists(row("nerf", decks=("Ash",)))
    assert by_deck(plain, plain.setup.start.shares) == pytest.approx(START)


def test_each_kind_of_row_becomes_its_event_on_a_series_lists_with_bans_last(listed):
    rows = [row("ban", "spark"), row("limit", "Staple", copies=2), row("nerf", "Elves card 1"), row("buff", "Oddity")]
    what_if = with_lists(listed, *rows, row("rotation", "Gates card 2", "Unplayed"))
    assert what_if.events == (
        Nerf(card="Elves card 1", change="stat"),
        Buff(card="Oddity", change="stat"),
        Ban(cards=("Gates card 2", "Spark"), limit=0),
        Ban(cards=("Staple",), limit=2),
    )
    assert by_deck(what_if, what_if.helped) == pytest.approx({"Elves": 1 / 4})
    assert not what_if.notes


@pytest.mark.slow
def test_a_limit_costs_less_than_a_ban_and_nothing_if_no_list_exceeds_it(listed):
    limits = [with_lists(listed, row("limit", "Spark", copies=copies)) for copies in (0, 2, 4)]
    ban, limit, idle = (kept(each)["Burn"] for each in limits)
    assert ban == pytest.approx(kept(with_lists(listed, row("ban", "Spark")))["Burn"])
    assert ban < limit < 0.9
    assert not limits[-1].hit.any()
    assert idle > 0.9


@pytest.mark.slow
@pytest.mark.parametrize(
    ("kind", "low", "high"), [("ban", 0, 1e-9), ("limit", 0.1, 0.99), ("nerf", 0.1, 0.9), ("buff", 1.1, 9)]
)
def test_a_deck_that_is_only_named_moves_as_the_kind_says_with_lists_or_without(listed, kind, low, high):
    plain = without_lists(row(kind, decks=("As*",)))
    assert by_deck(plain, plain.hit) == {"Ash": True}
    assert low <= kept(plain)["Ash"] <= high
    mixed = with_lists(listed, row(kind, decks=("Gates",)), row("buff", "Oddity"))
    assert set(by_deck(mixed, mixed.hit)) == {"Gates", "Elves"}
    assert low <= kept(mixed)["Gates"] / kept(with_lists(listed, row("buff", "Oddity")))["Gates"] <= high


def test_each_kind_of_change_in_a_table_of_holders_becomes_its_event():
    holders = [Holding("A", "Ash", cost=9, kind="mana", mana=2), Holding("B", "Ash", kind="text"), Holding("C", "Elm")]
    what_if = without_lists(row("nerf", "A", "B", "C"), holders=holders)
    assert what_if.events == (Nerf(card="c", cost=4), Nerf(card="b", change="text"), Nerf(card="a", cost=10))
    assert codes(what_if) == ["card_change_assumed"]


def test_a_ban_removes_only_the_holders_that_are_built_around_the_card():
    what_if = without_lists(row("ban", "A"), holders=[Holding("A", "Ash", key=True), Holding("A", "Elm")])
    assert (by_deck(what_if, what_if.removed), set(by_deck(what_if, what_if.hit))) == ({"Ash": True}, {"Ash", "Elm"})


def test_a_table_with_every_card_overrules_the_lists_and_one_of_changes_adds_to_them(listed):
    what_if = with_lists(listed, row("nerf", "Spark"), records=CardRecords([Holding("Spark", "Gates")]))
    assert by_deck(what_if, what_if.hit) == {"Gates": True}
    what_if = with_lists(listed, row("nerf", "Spark"), records=CardRecords(changes=[Holding("Spark", "", kind="text")]))
    assert what_if.events == (Nerf(card="Spark", change="text"),)


@pytest.mark.parametrize(
    ("given_row", "code", "named"),
    [
        (row("unban", "Relic"), "no_adopters", "Relic"),
        (row("hotfix", "Spark"), "direction_unknown", "hotfix"),
        (row("nerf", "Sprak"), "card_not_in_lists", "'Spark'"),
        (row("nerf", decks=("Brun",)), "unknown_deck", "'Burn'"),
    ],
)
def test_what_cannot_be_simulated_is_a_warning(listed, given_row, code, named):
    what_if = with_lists(listed, given_row)
    assert (what_if.events, codes(what_if), what_if.hit.any()) == ((), [code], False)
    assert named in what_if.notes[0].finding


def test_an_unban_goes_to_the_decks_that_once_ran_the_card_or_that_the_row_names():
    after = banned.FIELD | {"Burn": 2}
    series = banned.series([(28, banned.FIELD, ()), (28, after, ["Spark"])], [(28, "ban", "Spark")])
    for decks, helped in (((), "Burn"), (("Elves",), "Elves")):
        unban = series.time.place(replace(row("unban", "Spark", decks=decks), date=banned.day(56)))
        data = replace(series, events=(*series.events, unban))
        what_if = calendar_what_if(data, [unban], periods=4, behaviour=BehaviourTable())
        (run,) = Experiment(what_if.setup, [Arm(what_if.events)]).expectation()
        assert by_deck(what_if, what_if.helped) == {helped: 1}
        assert run.names[(run.shares[-1] - run.shares[0]).argmax()] == helped


def test_a_buff_of_an_unplayed_card_goes_to_the_decks_that_the_row_names(listed):
    what_if = with_lists(listed, row("buff", "Relic", decks=("Elves",)))
    (run,) = Experiment(what_if.setup, [Arm(what_if.events)]).expectation()
    assert run.names[(run.shares[-1] - run.shares[0]).argmax()] == "Elves"


def test_lists_from_long_before_the_rows_are_not_used():
    series = banned.series([(91, banned.FIELD, ())])
    stale = replace(series, lists=series.lists.where((series.lists.entries["date"] < banned.day(7)).to_numpy()))
    what_if = with_lists(stale, replace(row("nerf", "Spark", decks=("Burn",)), date=banned.day(84)))
    assert not what_if.from_lists
    assert by_deck(what_if, what_if.hit) == {"Burn": True}


def test_a_card_without_known_holders_is_a_warning():
    assert codes(without_lists(row("nerf", "Wand"))) == ["hit_decks_unknown"]


@given(st.lists(st.tuples(st.floats(0.15, 4), st.integers(0, 20)), min_size=1, max_size=6))
def test_stand_in_lists_hold_the_mean_copies(cards):
    holdings = [Holding(f"Card {number}", "Ash", *card) for number, card in enumerate(cards)]
    lists = stand_in_lists("Ash", BASE, holdings)
    assert {len(deck.cards) for deck in lists} == {30}
    for held in holdings:
        copies = [sum(card.name == held.card for card in deck.cards) for deck in lists]
        assert abs(np.average(copies, weights=[deck.weight for deck in lists]) - held.copies) <= 0.1251


def test_more_copies_than_a_deck_are_refused():
    with pytest.raises(InputError, match="more than a deck"):
        stand_in_lists("Ash", BASE, [Holding(card, "Ash", 20) for card in "AB"])


def test_a_deck_banned_by_name_goes_also_if_another_ban_touches_its_lists(listed):
    what_if = with_lists(listed, row("ban", decks=("Gates",)), row("ban", "Staple"))
    (run,) = Experiment(what_if.setup, [Arm(what_if.events)]).expectation()
    assert list(by_deck(what_if, what_if.removed)) == ["Gates"]
    assert run.shares[-1, run.names.index("Gates")] == 0 < run.shares[-1, run.names.index("Faeries")]


def test_a_misspelt_card_does_not_remove_the_deck_named_beside_it(listed):
    what_if = with_lists(listed, row("ban", "Sprak", decks=("Burn",)))
    assert (what_if.events, [note.code for note in what_if.notes]) == ((), ["card_not_in_lists"])
