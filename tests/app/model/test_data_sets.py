import io
import shutil
import zipfile
from pathlib import Path

import pytest

import deckflux
from deckflux import scenarios
from deckflux.app.model import edits
from deckflux.app.model.scenarios import deck_roster, list_roster, zipped
from deckflux.app.model.uploads import files_under, zip_of
from deckflux.app.model.work import Change
from deckflux.core.errors import InputError
from support.app import SMALL, uploads
from support.scenarios import nerf, write_meta

SAMPLES = Path(__file__).parents[2] / "samples"
WEEKS = b"date,archetype,share\n2024-01-01,A,0.5\n2024-01-01,B,0.5\n2024-01-08,A,0.6\n2024-01-08,B,0.4\n"


def lists_of(*archetypes):
    rows = (f"{name},{name} {n},{1 + n % 6},2" for name in archetypes for n in range(15))
    return [("decks.csv", "\n".join(["archetype,card,cost,copies", *rows]).encode())]


def as_zip(files):
    return [("files.zip", zip_of(files))]


@pytest.mark.slow
def test_an_upload_takes_nothing_from_the_one_before(desk):
    desk.upload("first", [("weeks.csv", WEEKS)])
    desk.set(options={"start": "2024-01-08"})
    assert len(desk.now.series.periods) == 1
    desk.upload("second", [("weeks.csv", WEEKS.replace(b",A,", b",C,"))])
    desk.upload("second", [("weeks.csv", WEEKS.replace(b",A,", b",C,"))])
    assert (len(desk.now.series.periods), desk.now.series.archetypes) == (2, ("C", "B"))
    assert [data.name for data in desk.work.data_sets] == ["demo meta", "shares and matchups", "weeks", "weeks (2)"]


def test_removed_files_are_out_of_use_and_take_their_options_along(desk):
    desk.set(options={"prior_games": "5"})
    desk.do(edits.without_files, "files", desk.data.files)
    assert "has no files" in str(desk.now.series_error())
    assert not desk.data.options


@pytest.mark.slow
def test_a_refused_file_gets_the_command_lines_message_and_blocks_nothing(desk, cli, tmp_path):
    before, bad = desk.data, tmp_path / "week 2.csv"
    bad.write_text("archetype,share\nTempo Rogue,0.6\nZoo Warlock,-0.4\n")
    desk.upload("bad", uploads(bad))
    assert cli("import", bad.name).err.strip() == f"Error: {desk.now.series_error()}"
    assert str(desk.now.series_error()).startswith("week 2.csv, line 3")
    desk.upload("good", as_zip([("weeks.csv", WEEKS)]))
    assert desk.now.series.archetypes == ("A", "B")
    assert str(desk.folder.path) not in " ".join(desk.now.series.notes)
    assert desk.work.data_set("own") == before


@pytest.mark.slow
def test_a_pairing_outlasts_files_that_lack_its_deck(desk, sheets):
    desk.add_files("lists", lists_of("Pirates", "Big Priest"))
    desk.set(pairings={"Pirates": "Zoo Warlock"})
    desk.add_files("files", [(name, content.replace(b"Zoo Warlock", b"Zoolock")) for name, content in sheets])
    assert list(desk.now.choices.setup.catalogue.lists) == ["big priest"]
    desk.add_files("files", sheets)
    assert desk.now.choices.cards["Pirates 1"].decks == ["Zoo Warlock"]
    desk.set(pairings={"Jade Druid": "Pirates"})  # as a scenario may have it
    assert desk.now.choices.cards["Pirates 1"].decks == ["Jade Druid"]


@pytest.mark.slow
def test_the_rosters_say_where_each_list_went_and_which_decks_are_left_out(desk):
    desk.upload("few", [("few.csv", b"archetype,count\nBig,9000\nTiny,1\nOther,999\n")])
    desk.add_files("lists", lists_of("Big", "Tiny", "Stray"))
    setup = desk.now.choices.setup
    went = list_roster(setup, desk.now.bundle).set_index("list")
    assert went["deck"].str[:11].to_dict() == {"Big": "Big", "Stray": "No deck: th", "Tiny": "Tiny, which"}
    assert set(went["file"]) == {"decks.csv"}
    status = deck_roster(setup, desk.now.series).set_index("deck")["status"]
    assert status.str[:9].to_dict() == {"Big": "yes", "Other": "no: it po", "Tiny": "no: under"}


@pytest.mark.slow
def test_patches_and_lists_follow_a_deck_that_is_renamed_and_merged(desk):
    playtested = {"kind": "nerf", "card": "Oracle", "cost": 4, "playtest": {"Mill Rogue": -0.02}}
    desk.do(edits.with_patch, "1", [Change(id="1", keys=nerf("Mill Rogue")), Change(id="2", keys=playtested)])
    decks = set(desk.now.series.archetypes)
    for old, new in (("Mill Rogue", "Mill"), ("Mill", "Tempo Rogue"), ("Tempo Rogue", "Rogue")):
        desk.do(edits.with_deck_name, old, new, decks)
        decks = decks - {old} | {new}
    assert desk.now.series.share_table()["Rogue"].tolist() == pytest.approx([0.38])
    assert desk.events()["A"][0]["archetypes"] == ["Rogue"]
    assert desk.events()["A"][1]["playtest"] == {"Rogue": -0.02}
    assert desk.now.choices.cards["Oracle"].decks == ["Rogue"]


@pytest.mark.slow
def test_a_series_with_lists_needs_no_others(desk):
    desk.upload("lists", as_zip((f"series/{name}", data) for name, data in files_under(SAMPLES / "lists" / "series")))
    stored, choices = deckflux.load(SAMPLES / "lists" / "series"), desk.now.choices
    assert (desk.data.name, desk.now.series.lists.cards) == (stored.name, stored.lists.cards)
    desk.do(edits.with_deck_name, choices.decks[0], "Renamed", choices.decks)
    assert desk.now.choices.decks == ["Renamed", *choices.decks[1:]]
    assert desk.now.choices.cards_of("Renamed") == choices.cards_of(choices.decks[0]) != []


@pytest.mark.slow
def test_a_saved_scenario_opens_as_it_was_and_runs_without_the_app(desk, tmp_path):
    desk.try_change(card="Slayer")
    desk.try_change(card="Mare", period=2)
    desk.try_change(subject="ban", cards=["Mare"])
    desk.do(edits.without_patch, desk.patch("A").id)
    desk.do(edits.with_patch_fields, desk.patch("C").id, name="No Mare", focus=["Zoo Warlock"])
    desk.set(settings=SMALL | {"periods": 3, "behaviour.preset": "magic"}, pairings={"Pirates": "Big Priest"})
    saved, content = desk.data, zipped(desk.now.scenario, desk.now.bundle)
    zipfile.ZipFile(io.BytesIO(content)).extractall(tmp_path / "unzipped")
    assert deckflux.run(tmp_path / "unzipped/scenario.toml", agents=False, jobs=1).effects.equals(
        desk.now.preview().effects
    )

    loose = [(Path(name).name, data) for name, data in files_under(tmp_path / "unzipped")]
    for name, files in (("zip", [("saved.zip", content)]), ("loose", loose)):
        desk.do(lambda data: None)
        desk.upload(name, files)
        assert [patch.heading for patch in desk.data.patches] == ["Patch B", "No Mare"]
        assert (desk.data.settings, desk.data.lists) == (saved.settings, saved.lists)
        assert zipped(desk.now.scenario, desk.now.bundle) == content


@pytest.mark.slow
def test_a_scenario_that_uses_every_key_gives_the_same_effects_on_the_page(desk, tmp_path):
    write_meta(folder := tmp_path / "by hand")
    settings = {"uncertainty.draws": 0}
    with pytest.raises(InputError, match=r"^scenario.toml: it needs 'meta', which did not come with it"):
        desk.upload("alone", uploads(shutil.copy(SAMPLES / "format-1" / "scenario.toml", folder)))
    desk.upload("whole", as_zip((f"by hand/{name}", content) for name, content in files_under(folder)))
    desk.set(settings=desk.data.settings | settings)
    direct = deckflux.run(folder / "scenario.toml", agents=False, settings=settings)
    assert desk.now.preview().effects["share"].tolist() == pytest.approx(direct.effects["share"].tolist())


@pytest.mark.slow
def test_a_scenario_reads_no_file_but_those_that_came_with_it(desk):
    text = f"[meta]\ndata = '{scenarios.FOLDER / 'demo-meta' / 'series'}'\n"
    with pytest.raises(InputError, match="did not come with it"):
        desk.upload("elsewhere", [("mine.toml", text.encode())])


@pytest.mark.slow
def test_a_real_snapshot_with_its_names_and_lists(real_data, desk):
    files = real_data / "hsreplay/matchups/hsreplay1126.json", real_data / "hsreplay/archetypes/2017-11-26.json"
    desk.upload("real", uploads(files[0]))
    desk.add_files("files", uploads(files[1]))
    desk.add_files("lists", uploads(*(real_data / "decks").iterdir()))
    assert desk.now.series.snapshot().win_rates == pytest.approx(deckflux.load(files).snapshot().win_rates)
    assert not desk.now.choices.cards_of("Highlander Priest")
    desk.set(pairings={"Razakus Priest": "Highlander Priest"})
    assert "Raza the Chained" in desk.now.choices.cards_of("Highlander Priest")
