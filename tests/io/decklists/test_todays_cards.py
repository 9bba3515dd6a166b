"""Reprints, companions, modules, Firestone's files and other games' exports. The cards and decks are synthetic."""

import gzip
import json
from collections import Counter

import pytest
from hearthstone.deckstrings import write_deckstring
from hypothesis import given, settings

import deckflux
from deckflux.core.errors import InputError
from deckflux.core.notes import InputWarning
from deckflux.io.decklists.read import read_deck_lists
from deckflux.io.load import load
from support.layouts import assert_same_shares, truths
from support.sheets import shares_of, warned, write

FABLED, ROBOT, BAND = 500, 800, 900


def card(number, name, cost, card_set="NEW", **more):
    return {
        "dbfId": number,
        "id": f"X_{number}",
        "name": name,
        "cost": cost,
        "set": card_set,
        "collectible": True,
        **more,
    }


COLLECTIBLE = [card(100 + at, f"Filler {at}", 1 + at % 6) for at in range(20)]
COLLECTIBLE += [
    card(FABLED, "Elder Ash", 5, text="[x]<b>Fabled, Rush</b>"),
    card(ROBOT, "Robot", 0),
    card(BAND, "Band", 4),
]
OTHERS = [
    card(at, f"Token {at}", cost, collectible=False) for at, cost in {501: 1, 502: 2, 801: 4, 802: 5, 803: 2}.items()
]


def code(*singles, pairs=1, sideboard=()):
    cards = [(number, 1) for number in singles] + [(100 + at, 2) for at in range(pairs)]
    return write_deckstring(cards, [637], 2, [(part, 1, owner) for part, owner in sideboard])


def read(folder, text, cards):
    return read_deck_lists([write(folder, "lists.txt", text)], write(folder, "cards.json", json.dumps(cards)))


def costs(deck):
    return {card.name: card.cost for card in deck.cards if "Filler" not in card.name}


@pytest.mark.parametrize("order", [1, -1])
def test_a_name_in_several_sets_is_todays_card(tmp_path, order):
    printings = [card(1, "Wave", 3, "CORE"), card(2, "Wave", 4, "LEGACY"), card(3, "Wave", 5, "VANILLA")]
    for cards, card_set, cost in ((printings, "", 3), (printings[1:], "", 4), (printings, "vanilla", 5)):
        assert costs(read(tmp_path, f"archetype,card,set\nAsh,Wave,{card_set}\n", cards[::order])[0]) == {"Wave": cost}


def test_companions_that_the_card_file_lacks_get_stand_ins(tmp_path):
    text = code(FABLED, 501, 502)
    assert costs(read(tmp_path, text, COLLECTIBLE + OTHERS)[0]) == {"Elder Ash": 5, "Token 501": 1, "Token 502": 2}
    with pytest.warns(InputWarning, match="lacks the companions"):
        assert list(costs(read(tmp_path, text, COLLECTIBLE)[0]).values()) == [5, 5, 5]
    for other, advice in (
        (code(501), "full cards.json"),
        (code(FABLED, 501, 502, 503), "full"),
        (code(FABLED, 9000), "a newer card"),
    ):
        with pytest.raises(InputError, match=advice):
            read(tmp_path, other, COLLECTIBLE)


def test_modules_set_a_cost_in_each_list(tmp_path):
    codes = [code(ROBOT, BAND, sideboard=[(801, ROBOT), (last, ROBOT), (101, BAND)]) for last in (802, 803)]
    clipboard = "### A\n# 1x (9) Robot\n#   1x (4) Arm\n#   1x (5) Leg\n### B\n# 1x (6) Robot\n#   1x (6) Head\n"
    assert [costs(deck)["Robot"] for deck in read(tmp_path, clipboard, COLLECTIBLE)] == [9, 6]
    lists = read(tmp_path, "\n".join(codes), COLLECTIBLE + OTHERS)
    assert list(map(costs, lists)) == [{"Robot": 9, "Band": 4}, {"Robot": 6, "Band": 4}]
    with pytest.warns(InputWarning, match="Robot, so it is assumed to cost 6"):
        read(tmp_path, codes[0], COLLECTIBLE)


def firestone(folder, decks, updated="2026-06-14T08:59:54.000Z", ranks="legend", **more):
    keys = "archetypeName", "decklist", "totalGames", "totalWins"
    entries = [{"playerClass": "demonhunter", **dict(zip(keys, deck, strict=True))} for deck in decks]
    document = {"lastUpdated": updated, "rankBracket": ranks, "timePeriod": "past-3", "format": "standard", **more}
    path = folder / f"{ranks}-{updated[:10]}.json.gz"
    path.write_bytes(gzip.compress(json.dumps({**document, "deckStats": entries}).encode()))
    return path


@pytest.mark.slow
@settings(max_examples=2)
@given(truth=truths(draws=False))
def test_a_true_series_comes_back_from_firestones_files(tmp_path_factory, truth):
    folder = tmp_path_factory.mktemp("firestone")
    wins = truth.wins.sum(axis=2)
    for date, games, won in zip(truth.dates, truth.counts, wins, strict=True):
        for second, (ranks, counts) in enumerate({"legend": (won, won), "diamond": (games - won, 0 * won)}.items()):
            firestone(folder, zip(truth.decks, [code()] * 4, *counts, strict=True), f"{date}T09:00:0{second}Z", ranks)
    series = load(folder)
    assert [period[:10] for period in series.periods] == list(truth.dates)
    assert_same_shares(series, truth)
    rates = series.shares.pivot_table("win_rate", "period", "archetype")[list(truth.decks)]
    assert rates.to_numpy() == pytest.approx(wins / truth.counts)
    assert (series.origin, series.classes["Ash Burn"]) == ("Firestone", "Demon Hunter")


def test_firestones_files_that_do_not_add_up_are_refused(tmp_path):
    decks = [("ash-dh", code(), 3, 2), ("demon-hunter", code(), 1, 0)]
    legend = firestone(tmp_path, decks)
    assert shares_of(load(legend)) == {"ash-dh": 0.75, "Unknown": 0.25}
    later = firestone(tmp_path, decks, "2026-06-20", "all")
    assert warned(load([legend, later])) == ["mixed_samples"]
    for more, message in (({"ranks": "all"}, "do not add up"), ({"ranks": "diamond", "format": "wild"}, "one format")):
        with pytest.raises(InputError, match=message):
            load([legend, firestone(tmp_path, decks, **more)])
    with pytest.raises(InputError, match="deckStats, entry 1: there are more wins than games"):
        load(firestone(tmp_path, [("ash-dh", code(), 3, 4)]))


@pytest.mark.slow
def test_a_card_is_nerfed_from_firestones_files_alone(tmp_path):
    fabled, plain = code(FABLED, 501, 502, 119, pairs=13), code(pairs=15)
    firestone(tmp_path, [("ash", fabled, 300, 160), ("ash", plain, 100, 50), ("birch", plain, 400, 190)])
    firestone(
        tmp_path,
        [("ash", fabled, 200, 100), ("birch", code(pairs=20), 5, 2), ("ash", code(pairs=9), 5, 2)],
        ranks="diamond",
    )
    cards = write(tmp_path, "cards.json", json.dumps(COLLECTIBLE))
    meta = {"data": str(tmp_path), "decks": str(tmp_path), "card_file": str(cards)}
    nerf = {"kind": "nerf", "period": 1, "card": "Elder Ash", "cost": 9}
    result = deckflux.run({"meta": meta, "events": [nerf], "periods": 3, "uncertainty": {"draws": 2}}, agents=False)
    assert [deck.weight for deck in result.setup.catalogue.lists_of("ash")] == [500, 100]
    assert result.focus == "ash"
    assert [len(deck.cards) for deck in result.setup.catalogue.lists_of("birch")] == [30, 40]
    assert {"assumed_companions", "odd_list_sizes"} <= {note.code for note in result.setup.notes}


def test_firestones_samples(real_data):
    series = load(real_data / "firestone-2026" / "samples")
    assert (series.periods, series.shares["count"].sum()) == (("2026-06-14T08:59:56",), 196_785 + 74_989)


@pytest.mark.parametrize(
    "text",
    [
        "About\nName Burn\n\nCompanion\n1 Cat (ABC) 1\n\n"
        "Deck\n4 Bolt (ABC) 12\n56 Hill (ABC) 250\n\nSideboard\n3 Bolt\n",
        "4 Bolt\n56 Hill\n\n3 Charm\n2 Bolt\n",
        "56x Hill\n4x Bolt\nSB: 3 Charm\n",
        "Lands (56)\n56 Hill\n\nInstants (4)\n4 Bolt\n",
        "Pokémon: 56\n56 Hill SVI 86\n\nEnergy: 4\n3 Bolt SVE 2\n1 Bolt PR-SV 12\n\nTotal Cards: 60\n",
        "copies\tcard\n4\tBolt\n56\tHill\n",
        "Card Name,Quantity,ID #,Sideboarded\nBolt,4,11,No\nHill,56,12,No\nCharm,3,13,Yes\n",
        '<?xml version="1.0" encoding="utf-8"?>\n<Deck><Cards Quantity="4" Sideboard="false" Name="Bolt"/>'
        '<Cards Quantity="56" Sideboard="false" Name="Hill"/><Cards Quantity="3" Sideboard="true" Name="Bolt"/></Deck>',
    ],
)
def test_other_games_exports(tmp_path, text):
    path = write(tmp_path, "burn.txt", text)
    assert Counter(card.name for card in read_deck_lists([path])[0].draw_pile) == {"Bolt": 4, "Hill": 56}


def test_odds_from_a_list_without_costs(tmp_path):
    path = write(tmp_path, "deck.ydk", "#created by\n#main\n" + "11\n" * 3 + "22\n" * 37 + "#extra\n11\n!side\n11\n")
    chance = deckflux.odds(deck=path, cards="11", hand=5, turn=0, trials=10).exact
    assert chance == pytest.approx(1 - 35 * 34 * 33 / (40 * 39 * 38))
