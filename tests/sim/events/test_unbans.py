"""Unbans, and buffs of cards that nobody plays."""

import datetime

import pandas as pd
import pytest

import deckflux
from deckflux import InputError
from support.card_metas import write_card_meta
from support.scenarios import expected


def shares(run, period=-1):
    return dict(zip(run.names, run.shares[period], strict=True))


@pytest.mark.parametrize("keys", [{}, {"limit": 1}, {"replace": False}, {"replace": True}])
@pytest.mark.parametrize("key", ["", "yes"])
def test_an_unban_undoes_the_scenarios_own_ban(tmp_path, keys, key):
    meta = write_card_meta(tmp_path, key={"Ash engine": key})
    events = [{"kind": "ban", "card": "Ash engine", **keys}, {"kind": "unban", "card": "ash engine", "period": 3}]
    run = expected(meta, events, periods=20, bans={"new_decks": 0, "comeback": 0, "likeness": 0})
    assert shares(run, 2)["Ash"] < 0.9 * shares(run, 0)["Ash"]
    assert shares(run)["Ash"] == pytest.approx(shares(run, 0)["Ash"], rel=0.1)
    assert run.world.game.archetypes[run.names.index("Ash")].builds.copies["Ash engine"] == 2


@pytest.mark.parametrize("replace", ["adapt", True, False])
def test_a_deck_returns_only_when_the_card_that_it_needs_does(tmp_path, replace):
    meta = write_card_meta(tmp_path, key={"Ash engine": "yes"})
    events = [
        {"kind": "ban", "cards": ["Ash engine", "Ash spare"], "replace": replace},
        {"kind": "unban", "card": "Ash spare", "period": 2},
        {"kind": "unban", "card": "Ash engine", "period": 5},
    ]
    run = expected(meta, events, periods=8)
    assert shares(run, 4)["Ash"] == 0
    assert shares(run)["Ash"] > 0.05


@pytest.mark.parametrize("event", [{"kind": "unban"}, {"kind": "buff", "change": "text"}])
def test_adopters_take_a_card_up_and_it_can_then_be_nerfed(tmp_path, event):
    meta, event = write_card_meta(tmp_path), event | {"card": "Old Relic", "adopters": ["Birch"]}
    unknown, core = (expected(meta, [event | keys]) for keys in ({}, {"role": "core"}))
    assert shares(core)["Birch"] > shares(unknown)["Birch"] > 1.1 * shares(unknown, 0)["Birch"]
    assert {unknown.names[deck] for deck in unknown.world.roster.hit} == {"Birch"}
    nerfed = expected(meta, [event, {"kind": "nerf", "card": "Old Relic", "change": "text", "period": 2}])
    assert shares(nerfed)["Birch"] < 0.95 * shares(unknown)["Birch"]


@pytest.mark.parametrize(
    ("event", "code"),
    [
        ({"kind": "unban", "card": "Old Relic"}, "no_adopters"),
        ({"kind": "buff", "card": "Old Relic", "cost": 2}, "no_adopters"),
        ({"kind": "buff", "card": "Nonsense", "cost": 2}, "unknown_card"),
        ({"kind": "unban", "card": "Ash engine"}, "card_not_banned"),
    ],
)
def test_a_card_that_cannot_come_into_play_is_refused(tmp_path, event, code):
    (tmp_path / "cards.csv").write_text("name,cost,type\nOld Relic,3,Minion\n")
    with pytest.raises(InputError) as raised:
        expected(write_card_meta(tmp_path) | {"card_file": str(tmp_path / "cards.csv")}, [event])
    assert raised.value.code == code


@pytest.mark.slow
def test_the_decks_that_once_ran_a_card_come_back_with_it():
    """Synthetic: Storm had 40% with its engine, and nobody has played it in the twenty weeks since the ban."""
    first, entries = datetime.date(2030, 1, 5), []
    for week in range(30):
        decks = ["Elves"] * 15 + ["Burn"] * 15 + ["Storm"] * (20 * (week < 10))
        entries += [(first + datetime.timedelta(weeks=week), f"p{n}", deck, deck) for n, deck in enumerate(decks)]
    lists = [(deck, f"{deck} card {n}", 4) for deck in ("Elves", "Burn", "Storm") for n in range(9)]
    lists += [(deck, "Island", 24) for deck in ("Elves", "Burn", "Storm")]
    tables = [
        pd.DataFrame(entries, columns=["date", "player", "archetype", "list"]),
        pd.DataFrame(lists, columns=["list", "card", "copies"]),
        pd.DataFrame({"date": [first + datetime.timedelta(weeks=10)], "kind": "ban", "cards": "Storm card 0"}),
    ]
    run = expected({"data": deckflux.load(tables)}, [{"kind": "unban", "card": "Storm card 0"}], periods=12)
    assert shares(run, 0)["Storm"] < 0.01
    assert 0.05 < shares(run)["Storm"] < 0.4


def test_an_unban_brings_back_the_players_of_the_lists_that_needed_the_card(tmp_path):
    meta = write_card_meta(tmp_path, key={"Ash tech A": "yes"})
    events = [{"kind": "ban", "card": "Ash tech A"}, {"kind": "unban", "card": "Ash tech A", "period": 3}]
    run = expected(meta, events, periods=20, bans={"new_decks": 0, "comeback": 0, "likeness": 0})
    assert shares(run, 2)["Ash"] < 0.6 * shares(run, 0)["Ash"]
    assert shares(run)["Ash"] == pytest.approx(shares(run, 0)["Ash"], rel=0.1)
