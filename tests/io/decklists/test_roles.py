"""A card's role as a list states it."""

import pytest

from deckflux.core.cards import Card
from deckflux.core.errors import InputError
from deckflux.io.decklists.read import read_deck_lists
from deckflux.io.decklists.table import list_table


def roles(tmp_path, text, name="deck.csv"):
    (tmp_path / name).write_text(text, encoding="utf-8")
    [deck] = read_deck_lists([tmp_path / name])
    return {card.name: card.role for card in deck.cards}


def test_a_column_states_roles_and_is_written_back(tmp_path):
    stated = roles(tmp_path, "card,copies,Role,key\nAsh,2,CORE,\nElm,2,Filler,\nOak,1,,yes\nYew,1,,\nFir,1,support,\n")
    assert stated == {"Ash": "core", "Elm": "filler", "Oak": "core", "Yew": None, "Fir": "support"}
    assert roles(tmp_path, list_table(read_deck_lists([tmp_path / "deck.csv"])).to_csv(index=False)) == stated


def test_header_lines_state_roles(tmp_path):
    text = "# Key: Ash\n# core: Elm, the Old\n# Filler: Oak\n# Filler: Yew\n2 Ash\n2 Elm, the Old\n1 Oak\n1 Yew\n1 Fir"
    expected = {"Ash": "core", "Elm, the Old": "core", "Oak": "filler", "Yew": "filler", "Fir": None}
    assert roles(tmp_path, text, "deck.txt") == expected


def test_a_column_of_other_roles_is_not_read(tmp_path):
    assert set(roles(tmp_path, "card,copies,role\nAsh,2,removal\nElm,2,ramp\nOak,1,support\n").values()) == {None}


@pytest.mark.parametrize(
    ("name", "text", "place"),
    [
        ("a.csv", "card,copies,role\nAsh,2,core\nElm,2,vital\n", "line 3"),
        ("a.csv", "card,copies,role\nAsh,2,\nElm,2,filer\n", "line 3"),
        ("a.csv", "card,copies,role,key\nAsh,2,filler,yes\n", "line 2"),
        ("a.txt", "# Core: Ash\n# Filler: Ash\n2 Ash\n2 Elm\n", "line 2"),
        ("a.txt", "# Support: Asp\n2 Ash\n2 Elm\n", "line 1"),
    ],
)
def test_a_bad_role_is_refused_by_its_place(tmp_path, name, text, place):
    with pytest.raises(InputError) as error:
        roles(tmp_path, text, name)
    assert error.value.place.startswith(place)


def test_basic_resources_are_known_by_name_or_type():
    for name in ("Mountain", "Snow-Covered Island", "Wastes", "Fire Energy", "Basic {R} Energy"):
        assert Card(name, 0).is_basic
    assert Card("Gebirge", 0, types="Basic Land").is_basic
    assert not any(card.is_basic for card in (Card("Jet Energy", 0), Card("Pichu", 0, types="Basic Pokémon")))
