import datetime
import gzip
import zipfile

import openpyxl
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from deckflux.core.errors import InputError
from deckflux.io import limits, values
from deckflux.io.dates import parse_periods
from deckflux.io.tables import read_table
from support.sheets import load_text, write

ROLES = {"date": (), "deck": ("archetype",), "count": (), "rate": ("win %",)}
CLEAN = "date,deck,count,rate\n2024-01-05,Café Mage,1200,0.25\n2024-01-19,NA,30,0.755\n"
EXPECTED = [["2024-01-05", "2024-01-19"], ["Café Mage", "NA"], [1200, 30], [0.25, 0.755]]


def contents(path):
    table = read_table(path, ROLES, ["deck"], notes=[])
    columns = table.dates("date").dt.strftime("%Y-%m-%d"), table.names("deck"), table.counts("count")
    return [*map(list, columns), list(table.rates("rate").round(9))]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252"])
@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
def test_encodings_and_line_ends(tmp_path, encoding, line_end):
    assert contents(write(tmp_path, "t.csv", CLEAN.replace("\n", line_end), encoding)) == EXPECTED


@pytest.mark.parametrize(
    "text",
    [
        CLEAN.replace(",", "\t"),
        "sep=;\n" + CLEAN.replace(",", ";").replace(".", ",").replace("1200", "1.200"),
        "My meta, January\n\n" + CLEAN + ",,,\nTotal,,1230,\n",
        CLEAN.replace("\n", ",\n").replace("date,deck,count,rate", " DATE , Archetype,Count (n),Win %"),
        CLEAN.replace("0.25", "25%").replace("0.755", "75.5 %").replace("1200", '"1,200"'),
        CLEAN.replace("0.25", "25").replace("0.755", "75.5").replace("Café Mage", "Cafe\u0301\xa0Mage "),
        CLEAN.replace("2024-01-05", "5/1/2024").replace("2024-01-19", "19/1/2024"),
        CLEAN.replace("2024-01-05", "1/5/24").replace("2024-01-19", "1/19/24"),
        CLEAN.replace("2024-01-05", "5 Jan 2024").replace("2024-01-19", "45310"),
        CLEAN.replace("rate\n", "rate\n,,-,%\n").replace("0.25\n", "0.25\ndate,deck,count,rate\n"),
        "```\n|date|deck|count|rate|\n|---|---|---|---|\n|2024-01-05|Café Mage|1200|.25|\n|2024-01-19|NA|30|.755|\n```",
    ],
)
def test_files_as_people_save_them(tmp_path, text):
    assert contents(write(tmp_path, "t.txt", text)) == EXPECTED


def test_archives_and_workbooks_are_told_by_content(tmp_path):
    (tmp_path / "gzipped").write_bytes(gzip.compress(CLEAN.encode()))
    with zipfile.ZipFile(tmp_path / "zipped", "w") as archive:
        archive.writestr("__MACOSX/._t.csv", b"\0\5\26\7")
        archive.writestr("t.csv", CLEAN)
    book = openpyxl.Workbook()
    book.active.append(["Read me first"])
    sheet = book.create_sheet("Data")
    for row in [list(ROLES), [], [datetime.date(2024, 1, 5), "Café Mage", 1200, 0.25], ["2024-01-19", "NA", 30, 0.755]]:
        sheet.append(row)
    sheet["D3"].number_format = "0%"
    book.save(tmp_path / "workbook")
    assert [contents(tmp_path / name) for name in ("gzipped", "zipped", "workbook")] == [EXPECTED] * 3


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (CLEAN.replace("2024-01-05", "5/1/2024").replace("2024-01-19", "9/1/2024"), "line 2.*day or the month first"),
        (CLEAN.replace("1200", "1.200"), "line 2, column 'count'.*thousands separator"),
        (CLEAN.replace("0.755", "75.5"), "line 2.*could be a fraction"),
        (CLEAN.replace("0.755", "1.2"), "line 3.*not between 0 and 1"),
        (CLEAN.replace("Café Mage", '"Café\nMage"').replace("30", "many"), "line 4, column 'count': 'many' is not a"),
        (CLEAN.replace("30", "-30"), "line 3.*negative"),
        (CLEAN.replace("0.755", "0,755"), "line 3: this line has more cells than the header"),
        (CLEAN.replace("NA", '"NA'), "line 3: a quotation mark"),
        (CLEAN.replace("2024-01-19", "2024-02-30"), "line 3.*not a date"),
        (CLEAN.replace("deck", "mazo"), "no column 'deck'.*'mazo'"),
        (CLEAN.replace("rate", "count"), "two columns have this name"),
        ("\n", "empty"),
    ],
)
def test_what_is_wrong_or_ambiguous_is_named(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        contents(write(tmp_path, "t.csv", text))


def test_a_gzip_that_packs_unusually_well_is_read_whole(tmp_path):
    (tmp_path / "t.gz").write_bytes(gzip.compress(b"deck\n" + b"A\n" * 50_000))
    assert len(read_table(tmp_path / "t.gz", ROLES, ["deck"])) == 50_000


def test_a_cut_archive_is_refused(tmp_path):
    (tmp_path / "cut.gz").write_bytes(gzip.compress(CLEAN.encode())[:-12])
    with pytest.raises(InputError, match="cut short"):
        contents(tmp_path / "cut.gz")


@pytest.mark.slow
@given(st.lists(st.integers(-(10**11), 10**11), min_size=1), st.sampled_from([",.", ".,", "\xa0,", "'."]))
def test_any_grouping_of_digits_gives_the_number(cents, marks):
    texts = [f"{number / 100:,.2f}".translate(str.maketrans(",.", marks)) for number in cents]
    assert values.parse_numbers(texts).tolist() == [number / 100 for number in cents]


@pytest.mark.slow
@given(
    st.lists(st.dates(datetime.date(2000, 1, 1), datetime.date(2060, 1, 1)), min_size=1, max_size=5),
    st.sampled_from(["%d/%m/%Y", "%d.%m.%y", "%Y/%m/%d", "%B %d, %Y", "%d-%b-%Y", "%Y%m%d"]),
)
def test_any_spelling_of_dates_gives_the_date(dates, spelling):
    assert list(parse_periods([date.strftime(spelling) for date in dates], "day-first").date) == dates


def test_periods_may_be_numbered_and_times_are_local():
    assert parse_periods(["Week 9", "week 10"]).tolist() == [9, 10]
    assert parse_periods(["2024-01-05T23:30:00-02:00"])[0] == pd.Timestamp("2024-01-05 23:30")


@pytest.mark.slow
@pytest.mark.parametrize(
    ("limit", "value", "message"),
    [
        ("MAX_FILE_BYTES", 20, "larger than the limit"),
        ("MAX_CELLS", 11, "4 rows of 3 columns"),
        ("MAX_ARCHETYPES", 2, "3 archetypes"),
        ("MAX_PERIODS", 2, "3 periods"),
    ],
)
def test_limits(tmp_path, monkeypatch, limit, value, message):
    text = "period,deck,count\n1,A,1\n2,B,1\n3,C,1\n"
    assert len(load_text(tmp_path, text).periods) == 3
    monkeypatch.setattr(limits, limit, value)
    with pytest.raises(InputError, match=message):
        load_text(tmp_path, text)


def test_an_archive_may_not_unpack_past_the_limit(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "MAX_UNPACKED_BYTES", 10_000)
    (tmp_path / "a.gz").write_bytes(gzip.compress(b"a" * 10_001))
    with zipfile.ZipFile(tmp_path / "a.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("one.csv", "a" * 6000)
        archive.writestr("two.csv", "a" * 6000)
    for name in ("a.gz", "a.zip"):
        with pytest.raises(InputError, match="unpacks to more than"):
            contents(tmp_path / name)
