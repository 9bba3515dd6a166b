import pytest
from hypothesis import given
from hypothesis import strategies as st

from deckflux.core.errors import InputError
from deckflux.io.decklists.cards import read_card_data
from deckflux.io.decklists.read import read_deck_lists
from deckflux.io.folder import write_series_files
from deckflux.io.load import load
from deckflux.io.text import NotTextError, read_toml, to_utf8
from support.sheets import load_text, note_of, noted, warned, write

UNICODE = ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "utf-32-le", "utf-32-be"]
WESTERN = ["Rogue", "Café", "Æther Vial", "Lim-Dûl’s", "Größe", "“Zoo” – 5€", "Pokémon", "Añejo"]
EASTERN = ["Колода", "盗賊", "덱", "Łódź", "🔥"]


def table_of(names):
    return "deck,count\n" + "".join(f"{name},{count}\n" for count, name in enumerate(names, start=1))


@pytest.mark.slow
@pytest.mark.parametrize("encoding", [*UNICODE, "cp1252"])
@given(data=st.data(), line_end=st.sampled_from(["\n", "\r\n", "\r"]))
def test_every_encoding_gives_the_text_and_only_a_code_page_warns(encoding, data, line_end):
    names = WESTERN if encoding == "cp1252" else WESTERN + EASTERN
    text, notes = table_of(data.draw(st.lists(st.sampled_from(names), min_size=1, max_size=8))), []
    stored = text.replace("\n", line_end).encode(encoding)
    assert to_utf8(stored, "f", notes=notes) == text.encode()
    assert [note.level for note in notes] == (["warning"] if encoding == "cp1252" and not text.isascii() else [])


@pytest.mark.parametrize(
    ("stored", "text"),
    [
        (b"", ""),
        (b"BM Control,1\n", "BM Control,1\n"),  # as a bitmap begins
    ],
)
def test_text_that_looks_like_something_else(stored, text):
    assert to_utf8(stored, "f") == text.encode()


@pytest.mark.parametrize("encoding", ["utf-16-le", "utf-16-be"])
@pytest.mark.parametrize("separator", ",\t")
def test_a_table_of_digits_without_a_byte_order_mark(encoding, separator):
    text = "Café,0.456,0.789,0.654,0.987\n".replace(",", separator) * 9
    assert to_utf8(text.encode(encoding), "f") == text.encode()


def test_one_accent_at_the_end_of_a_long_file_counts():
    text = "Rogue,1\n" * 200_000 + "Café,1\n"
    for encoding in ("utf-8", "cp1252"):
        assert to_utf8(text.encode(encoding), "f", notes=[]) == text.encode()


def test_a_clean_log_is_not_copied():
    stored = "Café,1\n".encode() * 1000
    assert to_utf8(stored, "f") is stored


@pytest.mark.parametrize(
    ("stored", "error", "message"),
    [
        (bytes(range(256)) * 4, NotTextError, "not a text file"),
        (bytes(range(32)) * 4, NotTextError, "not a text file"),
        (b"%PDF-1.4", NotTextError, "not a text file"),
        ("Café,1\nCafé".encode()[:-1], InputError, "cut short"),
        ("deck\nデッキ、1".encode("shift_jis"), NotTextError, "encoding is unusual.*UTF-8$"),
    ],
)
def test_what_cannot_be_decoded_is_named(stored, error, message):
    with pytest.raises(error, match=message):
        to_utf8(stored, "f")


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "encoding"), [("Колода", "cp1251"), ("デッキ、盗賊", "shift_jis"), ("Łódź", "cp1250")]
)
def test_a_named_encoding_holds_for_every_file_that_is_not_unicode(tmp_path, name, encoding):
    write(tmp_path, "in/field.csv", table_of([name, "B"]), encoding)
    write(tmp_path, "in/results.csv", f"deck,opponent,win_rate\n{name},B,0.6\n")
    options = {
        "aliases": write(tmp_path, "aliases.csv", f"from,to\nB,{name} 2\n", encoding),
        "families": write(tmp_path, "families.csv", f"deck,class\n{name},{name} 3\n", encoding),
        "events": write(tmp_path, "calendar.csv", f"period,kind,label\n1,ban,{name} 4\n", encoding),
    }
    series = load(tmp_path / "in", encoding=encoding, **options)
    assert (series.archetypes, series.classes) == ((f"{name} 2", name), {name: f"{name} 3"})
    assert (series.events[0].label, len(series.matchups), warned(series)) == (f"{name} 4", 1, [])


@pytest.mark.slow
def test_a_series_that_was_saved_again_in_a_code_page(tmp_path):
    write_series_files(load_text(tmp_path, table_of(["Колода"])), folder := tmp_path / "series")
    write(folder, "shares.csv", (folder / "shares.csv").read_text("utf-8-sig"), "cp1251")
    assert noted(load(folder), "assumed_encoding", "shares.csv", "'Êîëîäà'")
    assert load(folder, encoding="cp1251").archetypes == ("Колода",)


@pytest.mark.parametrize("name", ["cp125", "hex", ""])
def test_an_unknown_encoding_is_refused(tmp_path, name):
    with pytest.raises(InputError, match="encoding: should be the name of an encoding"):
        load_text(tmp_path, table_of(["A"]), encoding=name)


def test_toml_from_notepad_and_its_errors(tmp_path):
    assert read_toml(write(tmp_path, "a.toml", 'name = "é"\rx = 1\r', "utf-16")) == {"name": "é", "x": 1}
    with pytest.raises(InputError, match=r"line 2.*straight quotes"):
        read_toml(write(tmp_path, "b.toml", "x = 1\nname = “a”\n"))


@pytest.mark.parametrize(
    "text", ["a = " + "[" * 3000 + "]" * 3000, "a = " + "[" * 99 + "]" * 99, "a." * 1500 + "a = 1"]
)
def test_deeply_nested_toml_is_refused(tmp_path, text):
    with pytest.raises(InputError, match=r"a\.toml.*nested too deeply"):
        read_toml(write(tmp_path, "a.toml", text))


def test_only_readers_that_take_an_encoding_advise_one(tmp_path):
    lists = write(tmp_path, "burn.txt", "4 Café Imp\n4 Bolt\n", "cp1252")
    cards = write(tmp_path, "cards.csv", "card,cost\nCafé Imp,3\nBolt,1\n", "cp1252")
    (deck,) = read_deck_lists([lists], cards, notes=(notes := []))
    assert (deck.cards[0].name, deck.cards[0].cost) == ("Café Imp", 3)
    assert [note.text.split()[0] for note in notes] == ["cards.csv", "burn.txt"]
    assert {(note.code, note.option) for note in notes} == {("assumed_encoding", "")}  # --encoding would not help
    series = load(write(tmp_path, "shares.csv", table_of(["Café"]), "cp1252"))
    assert note_of(series, "assumed_encoding").option == "encoding"


@pytest.mark.parametrize("read", [load, read_card_data, lambda path: read_deck_lists([path])])
@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('```json\n{"deckStats": []}\n```', "line 1, column 1: not valid JSON: .* at '```json'"),
        ('// saved on Monday\n{"deckStats": []}', "not valid JSON: .* at '// saved on Monday'"),
        ('{"deckStats": [1, 2,\n]}', "not valid JSON: .*remove the comma"),
    ],
)
def test_json_that_was_pasted_or_edited_is_refused_for_its_slip(tmp_path, read, text, message):
    with pytest.raises(InputError, match=message):
        read(write(tmp_path, "pasted.json", text))
