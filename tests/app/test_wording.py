"""The page speaks of its own fields, and never of flags, scenario keys or commands."""

import ast
from pathlib import Path

import pytest

from deckflux.app import wording
from deckflux.app.model.opening import DEMO
from deckflux.app.model.reading import load_keywords
from deckflux.app.widgets import TABS
from deckflux.app.wording import FIELDS, READING_OPTIONS, error_text, note_text
from deckflux.core.errors import InputError
from deckflux.core.notes import info, warning
from deckflux.io.preparation import Preparation
from support.app import Designer
from support.listed import frames, tournaments
from support.paths import ROOT


def test_every_option_of_load_has_a_field():
    assert set(Preparation.model_fields) - set(READING_OPTIONS) == {"name", "origin", "events"}


def test_typed_options_are_read_as_load_takes_them():
    typed = {"aliases": '"Ash, the Red=Ash", B=C', "only": "a=1; b>=2", "keep_partial": "yes", "min_share": "1%"}
    assert Preparation.of(load_keywords(typed)).given() == {
        "aliases": {"Ash, the Red": "Ash", "B": "C"},
        "only": ["a=1", "b>=2"],
        "keep_partial": True,
        "min_share": 0.01,
    }


@pytest.mark.parametrize(
    ("note", "shown"),
    [
        (
            warning("x", "Two are alike.", option="aliases", advice="Give --aliases."),
            "Two are alike. See “Names to merge” on the Data tab.",
        ),
        (
            info("x", "It is unused.", option="columns", value="share=Use"),
            "It is unused. To change that, set “Columns to use” to share=Use.",
        ),
        (info("x", "No bootstrap was run.", option="resamples", advice="Give --resamples."), "No bootstrap was run."),
        (info("x", "", option="backtest", advice="See `deckflux backtest`."), ""),
        (warning("no_patch", "None.", option="lock"), f"None. {wording.ADVICE_BY_CODE['no_patch']}"),
        (info("x", "The deck --Ogres is in [meta]."), "The deck --Ogres is in [meta]."),  # a name is left as it is
    ],
)
def test_a_note_gets_the_pages_advice_by_its_code_or_else_its_option(note, shown):
    assert note_text(note) == shown


def test_an_error_keeps_its_file_and_place_and_one_in_a_field_is_named_by_that():
    error = InputError("this is not Unicode", "a.csv", "line 2", option="encoding", advice="give --encoding")
    assert error_text(error) == "a.csv, line 2: this is not Unicode. See “Text encoding” on the Data tab."
    assert error_text(InputError("should be a date", place="start")) == "“First day”: should be a date"


def test_a_fault_goes_to_the_terminal_and_not_to_the_page(caplog):
    assert "secret" not in error_text(KeyError("secret"))
    assert "secret" in caplog.text


def test_the_page_has_advice_only_for_codes_that_are_given_somewhere():
    sources = (path for folder in ("deckflux", "sim") for path in (ROOT / folder).rglob("*.py"))
    trees = (ast.parse(path.read_text("utf-8")) for path in sources if path.name != Path(wording.__file__).name)
    strings = {node.value for tree in trees for node in ast.walk(tree) if isinstance(node, ast.Constant)}
    assert set(wording.ADVICE_BY_CODE) - strings == set()


@pytest.mark.slow
@pytest.mark.usefixtures("unrendered")
@pytest.mark.parametrize("data_set", [DEMO, "lists"])
def test_no_flag_key_or_command_shows_on_a_tab_or_in_a_report(desk, data_set):
    """`Desk.study` and `Designer` fail on any that they see."""
    if data_set == DEMO:
        desk.use(DEMO)
    else:
        tables = frames(tournaments(weeks=12, each=12))
        desk.upload("lists", [(f"{name}.csv", table.to_csv(index=False).encode()) for name, table in tables.items()])
    desk.keep_studies_small()
    card = desk.now.choices.cards_of(desk.now.choices.decks[0])[-2]
    periods = desk.now.series.periods
    desk.try_change(subject="card", card=card, card_action="text")
    desk.try_change(subject="ban", cards=[card], reaction="illegal")
    desk.fill(data_set, "goals", max_share=None if data_set == DEMO else "34")  # which has three decks
    desk.fill(data_set, "limits", roles={"core": [card]}, max_changes=1, max_step=1, levers=["strength"])
    desk.save(when=str(periods[-3]), kind="nerf", cards=[card])
    for study in ("study", "recommendation", "forecast", "review", "synthetic"):
        desk.study(study)
    designer, labels = Designer(desk, panels=["names"]), set()
    for tab in TABS:
        assert not designer.open(tab).text("problem")
        labels |= {getattr(element, "label", "") for element in designer.app._tree}
    shown_on_demand = {FIELDS["candidate"], FIELDS["matchup_tolerance"]}
    assert set(FIELDS.values()) - labels <= shown_on_demand
