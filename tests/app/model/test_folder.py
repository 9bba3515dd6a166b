import os
import shutil
import tomllib
from pathlib import Path

import pytest
import tomli_w

from deckflux.app.model import edits
from deckflux.app.model.folder import WORK_FILE
from deckflux.app.model.offers import offers_for
from deckflux.core.errors import InputError
from support.app import Desk

SAMPLE = Path(__file__).parents[2] / "samples" / "app-folder"


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file() and path.name[0] != "."}


@pytest.mark.slow
def test_the_stored_sample_opens_whole(tmp_path):
    desk = Desk(shutil.copytree(SAMPLE, tmp_path / "work"))
    assert [(patch.letter, patch.heading) for patch in desk.data.patches] == [("B", "Dearer Ogre"), ("C", "Patch C")]
    scenario = desk.now.scenario
    assert [[event.kind for event in each.events] for each in scenario.candidates] == [["nerf"], ["ban", "expansion"]]
    assert (scenario.periods, scenario.behaviour.stated(), scenario.meta.aliases) == (
        4,
        {"char": 3},
        {"Brutes": "Ogres"},
    )
    assert desk.now.series.periods == ("2030-02-01", "2030-02-08")
    assert desk.now.series.share_table().iloc[-1].to_dict() == pytest.approx({"Ogres": 0.5, "Elves": 0.3, "Imps": 0.2})
    assert desk.now.request("recommendation").keywords["max_share"] == 0.45
    assert desk.now.reviewable() == {"2030-02-08": "2030-02-08: Errata"}
    assert "A synthetic report" in desk.folder.report_of(*desk.work.results_of(desk.data.id, "study"))
    assert desk.now.preview().effects.set_index(["candidate", "archetype"])["change"]["Dearer Ogre", "Ogres"] < 0
    desk.take_back()
    assert [patch.letter for patch in desk.data.patches] == ["A", "B", "C"]


@pytest.mark.slow
def test_the_stored_sample_of_format_2_opens_whole(tmp_path):
    desk = Desk(shutil.copytree(SAMPLE.with_name("app-folder-2"), tmp_path / "work"))
    events = [(event.label, event.date) for event in desk.now.series.events]
    assert events == [("Patch 1.1", "2030-03-12"), ("Ban list", "2030-03-25")]
    assert [event.kind for event in desk.now.scenario.arms()["Playtest"]] == ["ban", "matchups"]
    first, second = desk.work.results_of(desk.data.id, "study")
    assert (desk.now.prediction(), desk.folder.report_of(second)) == (first, "A synthetic report")
    desk.accept(desk.data.id, offers_for(desk.now)[0])
    assert desk.now.series.periods == ("2030-03-04", "2030-03-11", "2030-03-18")


def test_format_1_keeps_its_prediction_its_replay_and_what_its_calendar_amended(weeks):
    file, study = weeks.folder.path / WORK_FILE, {"data_set": "weeks", "fingerprint": "0" * 32}
    keys = tomllib.loads(file.read_text("utf-8")) | {"format": 1}
    keys["results"] = [study | {"id": "1" * 32, "study": "study"}, study | {"id": "2" * 32, "study": "replay"}]
    keys["data_sets"][-1] |= {
        "calendar": [{"when": "2030-02-18", "label": "Amended", "decks": ["Ogres"]}],
        "forms": {"asked": {"prediction": "weeks", "replayed_decks": ["Ogres"]}},
    }
    file.write_text(tomli_w.dumps(keys), "utf-8")
    assert weeks.now.prediction().id == "1" * 32
    assert [each.id for each in weeks.work.results_of("weeks", "synthetic")] == ["2" * 32]
    weeks.save(*weeks.now.calendar, when="2030-02-25")
    assert [(event.label, event.date) for event in weeks.now.series.events] == [("Amended", "2030-02-25")]


def test_two_apps_on_one_folder_see_and_keep_each_others_work(desk):
    other = Desk(desk.folder.path)
    desk.do(edits.with_setting, "periods", 5)
    other.do(edits.with_setting, "seed", 7)
    assert desk.work == other.work == Desk(desk.folder.path).work
    assert (desk.data.settings["periods"], desk.data.settings["seed"]) == (5, 7)


@pytest.mark.parametrize(
    ("damage", "told"),
    [
        (
            lambda text: text.replace("format = 2", "format = 3\nnew = 1"),
            "has format 3, and this deckflux reads format 2",
        ),
        (lambda text: text + '\nname = "cut sh', "the saved work is damaged"),
        (lambda text: text.replace('digest = "', 'digest = "../', 1), r"data_sets\.0\.files\.0\.digest: .* is damaged"),
        (lambda text: "", "damaged .*'format' is missing"),
    ],
)
def test_a_newer_or_damaged_folder_is_named_and_left_as_it_is(desk, damage, told):
    file = desk.folder.path / WORK_FILE
    file.write_text(damage(file.read_text("utf-8")), "utf-8")
    before = contents(desk.folder.path)
    for action in (lambda: Desk(desk.folder.path), lambda: desk.use("demo")):
        with pytest.raises(InputError, match=told) as refusal:
            action()
        assert refusal.value.file == file
    assert contents(desk.folder.path) == before


def test_a_users_own_folder_or_file_is_refused(tmp_path):
    (tmp_path / "notes.txt").write_text("mine")
    for path, told in ((tmp_path, "holds other files"), (tmp_path / "notes.txt", "this is a file")):
        with pytest.raises(InputError, match=told):
            Desk(path)
    assert [path.name for path in tmp_path.iterdir()] == ["notes.txt"]


def test_a_save_that_fails_loses_nothing(desk, monkeypatch):
    def refuse(*_):
        raise PermissionError(13, "Permission denied")

    before = desk.work
    with monkeypatch.context() as patched:
        patched.setattr(Path, "replace", refuse)
        with pytest.raises(InputError, match="cannot keep its work here: Permission denied"):
            desk.do(edits.with_setting, "periods", 5)
    assert desk.work == Desk(desk.folder.path).work == before


def test_only_the_apps_own_unused_files_are_tidied_away(desk):
    (unused,) = desk.folder.keep([("old.csv", b"x")])
    desk.do(edits.without_files, "lists", desk.data.lists)
    (desk.folder.path / "uploads" / "mine.csv").write_text("mine")
    before = {path.name for path in (desk.folder.path / "uploads").iterdir()}
    for path in desk.folder.path.glob("*/*"):
        os.utime(path, (0, 0))
    again = Desk(desk.folder.path)
    assert {path.name for path in (desk.folder.path / "uploads").iterdir()} == before - {unused.digest}
    again.take_back()
    assert len(again.now.bundle.lists) == 4


def test_a_lost_upload_is_named_and_can_be_added_again(desk, sheets):
    shutil.rmtree(desk.folder.path / "cache")
    (desk.folder.path / "uploads" / desk.data.files[0].digest).unlink()
    desk = Desk(desk.folder.path)
    assert desk.now.series_error().file == "shares.csv"
    desk.offer("own", "files", sheets[:1])
    assert not desk.now.series_error()
