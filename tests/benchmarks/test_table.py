import re

import pytest

from benchmarks.__main__ import BENCHMARKS, PAGE, main, with_rows
from benchmarks.release import against_release


def test_the_page_has_rows_for_every_benchmark_and_no_others():
    assert set(re.findall(r"(?m)^\| `(\w+)` \|", PAGE.read_text("utf-8"))) == set(BENCHMARKS)


def test_only_the_rows_of_the_named_benchmark_are_replaced():
    page = "Text.\n| `list` | a |\n| `lists` | b |\n| `lists` | c |\n| `demo` | `lists` |\n"
    assert with_rows(page, "lists", ["| new |"]) == "Text.\n| `list` | a |\n| new |\n| `demo` | `lists` |\n"


@pytest.mark.parametrize(("now", "most", "code"), [(5.0, 0.5, 0), (5.1, 0.5, 1), (10.9, 1.0, 0), (11.1, 1.0, 1)])
def test_the_exit_code_says_whether_every_row_holds(monkeypatch, now, most, code):
    rows = [against_release("holds", 10.0, 1.0), against_release("in question", 10.0, now, most)]
    monkeypatch.setitem(BENCHMARKS, "release", lambda: rows)
    monkeypatch.setattr("sys.argv", ["benchmarks", "release"])
    assert main() == code
