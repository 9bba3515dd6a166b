import json
from dataclasses import dataclass
from types import SimpleNamespace

import numpy as np
import pandas as pd

from deckflux.core.notes import info, warning
from deckflux.reports.numbers import points
from deckflux.studies.result import Result

DECKS = pd.DataFrame({"deck": ["Ash", "Elm"], "share": [0.12345, np.nan], "change": [-0.031, 0.02]})


@dataclass(frozen=True, eq=False, repr=False)
class Example(Result):
    TABLES = ("decks", "absent", ("checks", "verdict.checks"))
    JSON = ("answer", ("rows", "decks"), "warnings")
    FORMATS = {"change": points}  # noqa: RUF012

    decks: pd.DataFrame
    absent: pd.DataFrame | None = None
    verdict = SimpleNamespace(checks=DECKS[["deck"]])
    notes = (info("pooled", "Pooled."), warning("thin", "Thin.", option="seed", advice="Give --seed."))
    answer = "Ash leads."
    table = DECKS

    def plot(self):
        raise NotImplementedError

    def report(self):
        page = self._open_page("Example")
        page.table(self.decks, "decks", rows=1)
        return page


def test_a_result_saves_the_tables_that_it_declares_whole_and_unrounded(tmp_path):
    report = Example(DECKS).save(tmp_path, word=lambda note: note.finding)
    assert sorted(file.name for file in (tmp_path / "tables").iterdir()) == ["checks.csv", "decks.csv"]
    pd.testing.assert_frame_equal(pd.read_csv(tmp_path / "tables" / "decks.csv"), DECKS, check_dtype=False)
    assert [text in report.read_text("utf-8") for text in ("Thin.", "--seed", "Pooled.")] == [True, False, False]


def test_its_json_has_the_declared_keys_and_no_nan():
    document = json.loads(json.dumps(Example(DECKS).to_json(), allow_nan=False))
    assert list(document) == ["answer", "rows", "warnings"]
    assert (document["rows"][1]["share"], document["warnings"]) == (None, ["Thin. Give --seed."])


def test_its_tables_read_in_percent_and_points():
    assert Example(DECKS).readable().to_numpy().tolist() == [["Ash", "12.3%", "−3.1"], ["Elm", "–", "+2.0"]]


def test_only_a_warning_that_changes_the_answer_stands_above_it_and_those_of_a_kind_are_one():
    class Warned(Example):
        verdict_word = "Clear"
        notes = (*(warning("thin", f"{deck} is thin.") for deck in ("Ash", "Elm")), warning("no_win_rates", "Even."))

    page = Warned(DECKS).report().html()
    places = [page.index(text) for text in ("Even.", ">Clear<", "Ash leads.", "Ash is thin. Elm is thin.")]
    assert places == sorted(places)
