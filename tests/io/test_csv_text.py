import csv

import pandas as pd
from hypothesis import given
from hypothesis import strategies as st

from deckflux.io.csv_text import guard, unguard, write_csv


@given(st.text("'=+-@\t\ra ", max_size=4))
def test_guarded_text_is_no_formula_and_comes_back(text):
    assert not guard(text).startswith(tuple("=+-@\t\r"))
    assert unguard(guard(text)) == text


def test_text_is_guarded_in_cells_and_headers_and_numbers_are_not(tmp_path):
    write_csv(pd.DataFrame({"=deck": ["=1+1", 'a,"b"\nc', None], "change": [-0.5, 1, None]}), tmp_path / "new/t.csv")
    with (tmp_path / "new/t.csv").open(newline="") as file:
        assert list(csv.reader(file)) == [["'=deck", "change"], ["'=1+1", "-0.5"], ['a,"b"\nc', "1"], ["", ""]]


def test_only_a_file_that_needs_a_byte_order_mark_has_one(tmp_path):
    for name, start in (("Rogue", b"deck"), ("盗賊", b"\xef\xbb\xbfdeck")):
        write_csv(pd.DataFrame({"deck": [name]}), tmp_path / "t.csv")
        assert (tmp_path / "t.csv").read_bytes() == start + f"\n{name}\n".encode()
