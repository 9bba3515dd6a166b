"""Lists as their sites write them, and cards with several names. The cards are synthetic."""

import base64
import bz2
import gzip
import json
import lzma
import struct
from collections import Counter

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import hypergeom

import deckflux
from deckflux.core.errors import InputError
from deckflux.io.decklists.cards import card_named, read_card_data
from deckflux.io.decklists.read import read_deck_lists
from deckflux.sim.scenario.loading import load_setup

HERO = {"name": "Hero", "layout": "normal", "type_line": "Creature", "mana_cost": "{2}{U}"}
CARDS = [
    HERO,
    HERO | {"printed_name": "Twin, Online"},
    HERO | {"name": "Shelf"},
    HERO | {"name": "Oak", "flavor_name": "Hero"},
]
JSON_LINES = "\n".join(map(json.dumps, CARDS))


@pytest.fixture(scope="module")
def write(tmp_path_factory):
    folder = tmp_path_factory.mktemp("sites")

    def run(text, name="deck.txt"):
        (folder / name).write_bytes(text.encode() if isinstance(text, str) else text)
        return folder / name

    return run


def parts(path, cards=None):
    (deck,) = read_deck_lists([path], cards)
    undrawn = [card.name for card in deck.cards[len(deck.draw_pile) :]]
    return Counter(card.name for card in deck.draw_pile), undrawn, len(deck.sideboard)


@given(
    st.sampled_from(["Zap", "X Speed", "Ash // Elm", "Zed, the Last", "Erase (Not That One)", "Boss's Orders"]),
    st.sampled_from(["4 ", "4x ", "4 x ", "4×", "* 4 ", "4X "]),
    st.sampled_from(
        [
            "",
            " (abc) 12",
            " (PLST) OLD-25★",
            " [ABC]",
            " [ABC:140]",
            " (NEW) 12 (foil)",
            " [ABC] (F)",
            " <art> [ABC]",
            " (2x2)",
        ]
    ),
    st.sampled_from(["", " *F*", " *F* *E*"]),
    st.sampled_from(["", " [Burn]", " [Ramp,Maybeboard{noDeck}{noPrice}]", " [Card Draw{noPrice}]"]),
    st.sampled_from(["", " ^Have (new),#37d67a^", " #draw #!early game"]),
)
def test_a_name_comes_back_from_any_line(write, name, copies, printing, mark, category, label):
    text = f"{copies}{name}{printing}{mark}{category}{label}\n36 Cub\n20 Hill\n"
    assert parts(write(text)) == ({name: 4, "Cub": 36, "Hill": 20}, [], 0)


@pytest.mark.parametrize(
    ("text", "drawn", "undrawn", "aside"),
    [
        ("60x Hill [Land]\n15x Axe (abc) 4 [Sideboard]\n5x Elm [Cut{noDeck},Burn]", 60, [], 20),
        ("Maybeboard\n1x Elm [Maybeboard{noDeck}]\n\nRamp\n59x Hill [Ramp]\n\nSorcery\n1x Zap [Sorcery]", 60, [], 1),
        ("1x Boss (abc) 1 [Commander{top}]\n99x Hill [Land]\n2x Elm [Maybeboard]", 99, ["Boss"], 2),
        ("50x Hill [Land]\n10x Nest [Tokens]", 60, [], 0),
        ("23 Cub\n17 Mountain\n\n22 Axe", 40, [], 22),
        ("24 Cub\n17 Mountain\n\n30 Axe\n3 Forest", 41, [], 33),
        ("40 Cub\n20 Mountain\n\n20 Axe", 60, [], 20),
        ("40 Cub\n20 Mountain\n\n15 Axe\n\n10 Sticker Sheet", 60, [], 25),
        ("60 Cub\n\n20 Mountain", 80, [], 0),
        ("40 Cub\n\n20 Mountain", 60, [], 0),
        ("30 Cub\n\n30 Zap\n\n20 Mountain\n\n15 Axe", 80, [], 15),
        ("30 Cub\n10 Mountain\n\n20 Zap\n\n20 Elm", 80, [], 0),
        ("39 Cub\n60 Mountain\n\nSIDEBOARD:\n3 Axe\n\n1 Boss", 99, ["Boss"], 3),
        ("38 Cub\n60 Mountain\n\n12 Axe\n\n1 Boss\n1 Pal", 98, ["Boss", "Pal"], 12),
        ("1 Boss\n\n39 Cub\n60 Mountain", 99, ["Boss"], 0),
        ("60 Hill\n\nSTICKERS:\n10 Sheet", 60, [], 10),
        ("Monsters\n20 Imp\nSpells\n10 Pot\nTraps\n10 Pit\nExtra Deck\n15 Ark\nSide Deck\n15 Axe", 40, [], 30),
        ('Quantity,Name,Category\n99,Hill,Land\n1,Boss,Commander\n4,Elm,"Maybeboard,Ramp"', 99, ["Boss"], 4),
        ("Count,Name,Board\n60,Hill,mainboard\n4,Elm,maybeboard", 60, [], 4),
        ("My burn deck\n40 Cub\n20 Mountain", 60, [], 0),
    ],
)
def test_which_cards_are_shuffled_in(write, text, drawn, undrawn, aside):
    deck, outside, sideboard = parts(write(text))
    assert (deck.total(), outside, sideboard) == (drawn, undrawn, aside)


def test_lines_that_read_two_ways_follow_the_others(write):
    assert parts(write("2 X Speed P-A 2\n18 Pup A1 96"))[0] == {"X Speed": 2, "Pup": 18}
    assert parts(write("2 X Zap\n18 X Hill"))[0] == {"Zap": 2, "Hill": 18}
    assert parts(write("7 Fish x3\nImp x37"))[0] == {"7 Fish": 3, "Imp": 37}


def test_basic_energy_is_one_card_under_each_name(write):
    (deck,) = read_deck_lists([write("Energy: 3\n2 Basic {R} Energy SVE 2\n1 Fire Energy")])
    assert {(card.name, card.is_basic) for card in deck.cards} == {("Basic {R} Energy", True)}


@pytest.mark.parametrize("header", ["Card Count", "Anzahl", "#", "x", "In deck", "Copies in deck", "Card number"])
@pytest.mark.parametrize("deck", ["Deck,", ""])
def test_copies_under_any_header(write, header, deck):
    rows = "".join(f"Card {n},{deck and 'Ash,'}{n + 100},2,{copies}\n" for n, copies in enumerate([4] * 10 + [20]))
    found = parts(write(f"Card,{deck}Number,Attack,{header}\n{rows}", "deck.csv"))[0]
    assert (found["Card 0"], found.total()) == (4, 60)


def ydke(*decks):
    return "ydke://" + "".join(base64.b64encode(struct.pack(f"<{len(d)}I", *d)).decode() + "!" for d in decks)


def test_ydke_links_are_their_ydk_files(write):
    link = ydke([89631139] * 3 + [4031928] * 37, [7], [8, 8])
    file = "#main\n" + "89631139\n" * 3 + "04031928\n" * 37 + "#extra\n7\n!side\n8\n8\n"
    assert parts(write(link)) == parts(write(file)) == ({"89631139": 3, "4031928": 37}, [], 3)
    lists = read_deck_lists([write(f"# Archetype: Dragons\n{link}\nFish: {link}\n")])
    assert [deck.archetype for deck in lists] == ["Dragons", "Fish"]
    names = write("id,name\n89631139,Dragon\n", "cards.csv")
    found = deckflux.odds(deck=write(link), card_file=names, cards="Dragon", turn=1, trials=10)
    assert found.exact == pytest.approx(hypergeom.sf(0, 40, 3, 5))


@pytest.mark.parametrize(
    "text",
    [
        "1xOP01-001\n4xOP01-016\n2xST01-004\n44xP-084",
        "1xOP01-001 4xOP01-016 2xST01-004 44xP-084",
        "4 OP01-016 Ann\n2 ST01-004_p1 Bo (Alt Art)\n44 P-084 Bo\n1 OP01-001 Cap",
        "Leader\n1 Cap (OP01-001)\n\nCharacter\n4 Ann (OP01-016)\n2 Bo (ST01-004)\n44 Bo (P-084)\n\nDON!!\n10 DON!!",
    ],
)
def test_one_pieces_cards_go_by_their_numbers_and_the_leader_is_not_drawn(write, text):
    def chance(card):
        return deckflux.odds(deck=write(text), cards=card, turn=0, trials=10).exact

    assert chance("ST01-004") == pytest.approx(hypergeom.sf(0, 50, 2, 5))
    assert chance("Ann" if "Ann" in text else "OP01-016") == pytest.approx(hypergeom.sf(0, 50, 4, 5))
    for card in ("Bo", "OP01-001"):
        with pytest.raises(InputError):
            chance(card)


@pytest.mark.parametrize(
    ("text", "place"),
    [
        ("23 Cub\n17 Mountain\n\n20 Axe", "line 4"),
        ("Zap\n36 Cub\n20 Mountain", "line 1"),
        (ydke([1, 2, 3], [], [])[:-5], "line 1"),
        ("4xOP01-016\n1xOP01-001\n46xP-084", "line 1"),
        ("card,copies,board\nZap,4,main\nElm,2,binder", "line 3, column 'board'"),
        ("deck,card,In deck\nAsh,Zap,4\nash,Elm,36\nAsh,Hill,#REF!", None),
        ("deck,card,p,q\nAsh,Zap,2,3\nAsh,Elm,1,2", None),
    ],
)
def test_what_could_be_read_two_ways_is_refused(write, text, place):
    with pytest.raises(InputError) as error:
        parts(write(text))
    assert error.value.place == place


@pytest.mark.parametrize("pack", [bytes, gzip.compress, lzma.compress, bz2.compress])
@pytest.mark.parametrize(
    "text", [JSON_LINES, "[\n" + JSON_LINES.replace("\n", ",\n") + "\n]", json.dumps(CARDS, indent=1)], ids=len
)
def test_printed_names_are_one_card_in_any_card_file(write, pack, text):
    file = write(pack(text.encode()), "cards")
    assert parts(write("2 Hero\n2 Twin, Online\n56 Oak"), file)[0] == {"Hero": 4, "Oak": 56}
    assert card_named(read_card_data(file), "twin, online").cost == 3
    with pytest.raises(InputError, match="cut short"):
        read_card_data(write(pack(text.encode())[:-2], "cards"))


def test_odds_take_aliases_and_say_where_a_missing_card_is(write):
    def chance(card, **options):
        deck = write("2 Hero\n2 Twin, Online\n56 Island\n\n3 Axe")
        return deckflux.odds(deck=deck, cards=card, turn=0, trials=10, **options).exact

    cards, table = write(JSON_LINES, "cards.jsonl"), write('alias,card\n"Twin, Online",Hero', "aliases.csv")
    for options in (
        {"card_file": cards},
        *({"card_aliases": each} for each in (cards, table, {"twin, online": "Hero"})),
    ):
        assert (
            chance("Hero", **options) == chance("Twin, Online", **options) == pytest.approx(hypergeom.sf(0, 60, 4, 7))
        )
    for card, where in (("axe", "only in the sideboard"), ("Shelf", "in the card file")):
        with pytest.raises(InputError, match=where):
            chance(card, card_file=cards)
    with pytest.raises(InputError) as error:
        chance("Hero", card_aliases={"Twin Online": "Hero"})
    assert error.value.code == "misspelt_card_alias"


def test_odds_say_how_they_read_a_table(write):
    found = deckflux.odds(deck=write("Card,Foil,In deck\nZap,,4\nHill,,56", "deck.csv"), turn=0, trials=10)
    (note,) = (note for note in found.notes if note.code == "list_columns")
    assert "'In deck' as copies" in note


def tournament():
    """Two decks, of which the first has a card under either of two names."""
    decks = {0: ["Hero", "A", "B"], 1: ["Twin, Online", "A", "B"], 2: ["C", "D", "E"]}
    rows = [
        (deck, card, copies)
        for deck, cards in decks.items()
        for card, copies in zip([*cards, "Island"], [4, 4, 4, 48], strict=True)
    ]
    entries = pd.DataFrame({"date": "2030-01-01", "player": [f"p{n}" for n in range(30)], "list": [0, 1, 2] * 10})
    return [entries, pd.DataFrame(rows, columns=["list", "card", "copies"])]


def test_import_merges_aliased_cards_and_shows_a_typical_list():
    imported = deckflux.import_data(tournament(), card_aliases={"Twin, Online": "Hero"})
    assert imported.series.lists.copies.shape == (2, 7)
    assert list(imported.typical_lists["cards"]) == ["4 A; 4 B; 4 Hero; 48 Island", "4 C; 4 D; 4 E; 48 Island"]


def test_import_finds_the_copies_under_any_header():
    entries, lists = tournament()
    series = deckflux.load([entries, lists.rename(columns={"copies": "In deck"})])
    assert list(series.lists.copies.sum(axis=1)) == [60] * 3


def test_a_banned_card_that_is_nearly_spelled_is_refused():
    calendar = pd.DataFrame({"date": ["2030-01-01"], "kind": "ban", "cards": "Twin Online"})
    with pytest.raises(InputError) as error:
        deckflux.load([*tournament(), calendar])
    assert error.value.code == "misspelt_ban"


@pytest.mark.slow
def test_a_scenario_reaches_a_card_by_either_name(write):
    series, cards = deckflux.load(tournament()), str(write(JSON_LINES, "cards.jsonl"))
    for meta in ({"card_file": cards}, {"card_aliases": {"Twin, Online": "Hero"}}):
        world = load_setup({"meta": {"data": series, **meta}}).world()
        assert world.find_card("Twin, Online") == "Hero"
        assert "Twin, Online" not in world.catalogue.played
    decks = write(f"# Archetype: {series.archetypes[0]}\n4 Hero\n56 Island\n\n3 Axe")
    world = load_setup({"meta": {"data": series, "decks": str(decks), "card_file": cards}}).world()
    for card in ("Axe", "Shelf"):
        with pytest.raises(InputError) as error:
            world.find_card(card)
        assert error.value.code == "card_in_no_deck"
