import inspect
from pathlib import Path

import pytest

from deckflux import Scenario
from deckflux.cli.commands.start import import_
from deckflux.io.load import Preparation, load
from deckflux.sim.scenario.loading import load_series
from deckflux.studies.importing import import_data
from support.sheets import shares_of, write

SHARES = "date,deck,count\n2024-01-01,<b>[red]A,6\n2024-01-01,B,2\n2024-01-01,C,2\n2024-01-08,B,5\n2024-01-08,C,5\n"
MATCHUPS = "date,deck,opponent,wins,losses\n2024-01-01,<b>[red]A,B,3,1\n"
OTHER_FILES = {
    "README.md": ("# Our data\n", "document"),
    "zoo.txt": ("### Zoo\n# 2x (1) Imp\n", "deck list"),
    "lists.csv": ("archetype,card,count\nB,Imp,2\n", "deck list"),
    "cards.json": ('[{"dbfId": 1, "name": "Imp", "cost": 1}]', "card file"),
}


@pytest.fixture
def inputs(tmp_path):
    for name, text in {"field.csv": SHARES, "results.csv": MATCHUPS}.items():
        write(tmp_path, f"in/{name}", text)
    return tmp_path / "in"


@pytest.mark.slow
def test_import_writes_a_series_and_accounts_for_it(cli, inputs):
    for name, (text, _) in OTHER_FILES.items():
        write(inputs, name, text)
    write(inputs, "odd.csv", "x,y,z\n1,a,b\n")
    outcome = cli("import", inputs, "--out", inputs / "series", "--aliases", "C=B", "--prior-games", "5")
    assert outcome.code == 0
    for words in (
        "2 archetypes in 2 periods of 7 days",
        "<b>[red]A",
        "lists.csv and zoo.txt (deck list)",
        "(card file)",
    ):
        assert words in outcome.out
    assert "Warning: Skipped odd.csv" in outcome.err
    series = load(inputs / "series")
    assert shares_of(series, "2024-01-01") == {"<b>[red]A": 0.6, "B": 0.4}
    assert series.preparation == {"aliases": {"C": "B"}, "prior_games": 5}
    assert cli("import", inputs, "--out", inputs / "series").code == 0
    assert load(inputs / "series").shares["count"].sum() == 20  # its own output was not read as more data


@pytest.mark.slow
def test_json_gives_the_coverage_of_each_period(cli, inputs):
    first = cli("import", inputs, "--json").json["periods"][0]
    assert (first["archetypes"], first["decks_counted"], first["pairs"], first["pairs_observed"]) == (3, 10, 3, 1)
    assert first["play_observed"] == pytest.approx(0.6 * 0.2 / (2 * 0.6 * 0.2 + 0.2 * 0.2))


@pytest.mark.parametrize("name", OTHER_FILES)
def test_a_file_that_is_not_data_is_told_what_it_is(cli, tmp_path, name):
    text, kind = OTHER_FILES[name]
    outcome = cli("import", write(tmp_path, name, text), "--out", "series")
    assert (outcome.code, f"This is a {kind}" in outcome.err, Path("series").exists()) == (2, True, False)


@pytest.mark.slow
def test_bad_input_loses_nothing(cli, inputs):
    cli("import", inputs, "--out", "series")
    before = Path("series/shares.csv").read_bytes()
    assert "did you mean 'field.csv'" in cli("import", inputs / "feild.csv", "--out", "series").err
    write(inputs, "field.csv", SHARES + "2024-01-15,B,lots\n")
    outcome = cli("import", inputs, "--out", "series")
    assert (outcome.code, "field.csv, line 7, column 'count'" in outcome.err) == (2, True)
    assert Path("series/shares.csv").read_bytes() == before
    own = write(inputs, "own/shares.csv", SHARES)
    assert (cli("import", own, "--out", own.parent).code, own.read_text()) == (2, SHARES)


@pytest.mark.slow
def test_import_leaves_a_runs_folder_as_it_is(cli, inputs, unrendered):
    scenario = write(inputs.parent, "s.toml", '[meta]\ndata = "in"\n')
    small = "--players", 200, "--replicates", 1, "--set", "uncertainty.draws=0"
    assert cli("run", scenario, "--out", "out", "--jobs", "1", *small).code == 0
    before = {path: path.read_bytes() for path in Path("out").rglob("*.*") if path.is_file()}
    outcome = cli("import", inputs, "--out", "out")
    assert (outcome.code, "another command's results" in outcome.err) == (2, True)
    assert {path: path.read_bytes() for path in Path("out").rglob("*.*") if path.is_file()} == before


@pytest.mark.slow
def test_the_encoding_is_a_flag(cli, tmp_path):
    name = "Колода"
    path = write(tmp_path, "field.csv", f"deck,count\n{name},3\n", "cp1251")
    assert "Warning: field.csv is not Unicode" in cli("import", path).err
    named = cli("import", path, "--encoding", "windows-1251", "--json").json
    assert (named["archetypes"][0]["archetype"], named["warnings"]) == (name, [])


def test_a_scenario_names_the_encoding_of_its_data(tmp_path):
    write(tmp_path, "field.csv", "deck,count\nŁódź,3\n", "cp1250")
    path = write(tmp_path, "s.toml", '[meta]\ndata = "field.csv"\nprepare = { encoding = "cp1250" }\n')
    assert load_series(Scenario.load(path)).archetypes == ("Łódź",)


@pytest.mark.slow
def test_a_step_without_notes_warns_on_the_terminal(cli, tmp_path):
    deck = write(tmp_path, "deck.txt", "# 2x (1) Café\n# 28x (2) Imp\n", "cp1252")
    outcome = cli("odds", "--deck", deck, "--card", "Imp", "--turn", "1")
    assert (outcome.code, outcome.err.startswith("Warning: deck.txt is not Unicode")) == (0, True)


@pytest.mark.slow
def test_the_report_is_saved_with_the_series(inputs, tmp_path):
    html = import_data(inputs).save(tmp_path / "saved").read_text("utf-8")
    assert ("&lt;b&gt;[red]A" in html, "<b>[red]" in html, "<svg" in html) == (True, False, True)
    assert load(tmp_path / "saved").periods == ("2024-01-01", "2024-01-08")


def test_every_option_is_a_flag():
    assert set(inspect.signature(import_).parameters) - {"data", "out", "as_json"} == set(Preparation.model_fields)
