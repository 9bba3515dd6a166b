import gc
import io
import zipfile
from dataclasses import replace
from pathlib import Path, PureWindowsPath

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

import deckflux
from deckflux.app.dataset import Dataset, demo_dataset
from deckflux.app.uploads import safe_name, save
from deckflux.app.work import Work
from deckflux.sim.events import Nerf
from support.app import uploads

SMALL = {"players": 500, "replicates": 2, "periods": 3, "uncertainty.draws": 5}


@pytest.mark.slow
@given(st.text(max_size=300))
@example("../../up.csv")
@example("C:\\data\\up.csv")
@example("..")
@example("デッキ" * 100 + ".csv")
def test_any_name_becomes_one_plain_file_name(name):
    safe = safe_name(name)
    assert Path(safe).parts == PureWindowsPath(safe).parts == (safe,)
    assert not safe.startswith(".")
    assert len(safe.encode()) < 240


def test_files_of_one_name_are_all_kept_inside_the_folder(tmp_path):
    paths = save([("../a.csv", b"1"), ("A.csv", b"2"), ("x/a.csv", b"3")], tmp_path / "in")
    assert {path.name: path.read_bytes() for path in paths} == {"a.csv": b"1", "A (2).csv": b"2", "a (3).csv": b"3"}
    assert [path.name for path in tmp_path.iterdir()] == ["in"]


@pytest.mark.slow
def test_a_zip_reads_like_its_files_and_leaves_nothing_behind(sheets):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, content in sheets:
            archive.writestr(name, content)
    zipped, loose = Dataset.uploaded([("week.zip", buffer.getvalue())], {}), Dataset.uploaded(sheets, {})
    assert zipped.series.matchups.equals(loose.series.matchups)
    assert zipped.series.shares.equals(loose.series.shares)
    folder = zipped.folder
    del zipped
    gc.collect()
    assert not folder.exists()


@pytest.mark.slow
def test_notes_name_an_upload_and_not_where_it_is_kept(sheets, monkeypatch):
    def load_with_a_note(paths, **options):
        return replace(deckflux.load(paths, **options), notes=(f"Read {paths[0]}.",))

    monkeypatch.setattr("deckflux.app.dataset.load", load_with_a_note)
    assert Dataset.uploaded(sheets, {}).series.notes == ("Read shares.csv.",)


def assert_the_command_line_agrees(work, cli, folder):
    zipfile.ZipFile(io.BytesIO(work.data.zipped_with(work.scenario()))).extractall(folder / "unzipped")
    from_the_page = deckflux.run(work.setup(), jobs=1).to_json()
    assert min(effect["change"] for effect in from_the_page["effects"]) < 0
    assert cli("run", "unzipped/scenario.toml", "--json", "--jobs", 1).json == from_the_page


@pytest.mark.slow
def test_the_command_line_gives_the_same_numbers_from_an_upload(sheets, meta, cli, tmp_path):
    data = Dataset.uploaded(sheets, {}).with_lists(uploads(meta["decks"]))
    patches = ((Nerf(card="Mare", cost=9),), (Nerf(archetypes=("Big Priest",), win_rate_change=-0.03),))
    work = Work(data, behaviour={"preset": "magic", "char": 3.0}, settings=SMALL | {"seed": 7}, patches=patches)
    assert_the_command_line_agrees(work, cli, tmp_path)


@pytest.mark.slow
def test_the_command_line_gives_the_same_numbers_from_an_earlier_start_of_the_demo(cli, tmp_path):
    work = Work(demo_dataset(), start=3, settings=SMALL, patches=((Nerf(card="Barrow Charger", cost=9),),))
    assert_the_command_line_agrees(work, cli, tmp_path)


@pytest.mark.slow
def test_a_real_snapshot_with_its_names_and_lists(real_data, cli, tmp_path):
    files = real_data / "hsreplay/matchups/hsreplay1126.json", real_data / "hsreplay/archetypes/2017-11-26.json"
    data = Dataset.uploaded(uploads(*files), {}).with_lists(uploads(*(real_data / "decks").iterdir()))
    assert data.series.snapshot().win_rates == pytest.approx(deckflux.load(files).snapshot().win_rates)
    aliases = {"Razakus Priest": "Highlander Priest"}
    work = Work(data, aliases=aliases, settings=SMALL, patches=((Nerf(card="Bonemare", cost=9),),))
    assert "Razakus Priest" in work.stray_lists()
    assert work.setup().catalogue.lists_of("Highlander Priest")
    assert_the_command_line_agrees(work, cli, tmp_path)
