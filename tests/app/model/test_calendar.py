import io
import zipfile

import pytest

import deckflux
from deckflux.app.model import edits
from deckflux.app.model.calendar import without_row
from deckflux.app.model.opening import DEMO
from deckflux.app.model.scenarios import zipped
from deckflux.core.errors import InputError

pytestmark = pytest.mark.slow


def days(desk):
    return [(event.label, event.date) for event in desk.now.series.events]


def test_a_row_keeps_its_identity_through_edits_renames_and_newer_files(weeks):
    for when in ("2030-02-20", "2030-02-25"):
        weeks.save(*weeks.now.calendar, when=when, decks=["Ogres"])
    weeks.do(edits.with_deck_name, "Ogres", "Brutes", ["Ogres"])
    newer = b"date,kind,label,cards\n2030-02-18,nerf,Errata,Club\n2030-03-04,buff,Relief,Bow\n"
    weeks.add_files("files", [("events.csv", newer)])
    assert days(weeks) == [("Errata", "2030-02-25"), ("Relief", "2030-03-04")]
    assert weeks.now.series.events[0].archetypes == ("Brutes",)
    for row in weeks.now.calendar:
        weeks.do(without_row, row.id)
    assert days(weeks) == []
    weeks.take_back()
    assert days(weeks) == [("Relief", "2030-03-04")]


def test_a_second_nerf_of_one_day_is_a_row_of_its_own_and_the_same_one_is_refused(weeks):
    weeks.save(when="2030-02-18", label="Second", cards=["Bow"])
    weeks.save(weeks.now.calendar[1], label="Other")
    assert days(weeks) == [("Errata", "2030-02-18"), ("Other", "2030-02-18")]
    with pytest.raises(InputError, match="already"):
        weeks.save(when="2030-02-18", cards=["club"])


def test_a_limit_keeps_its_copies(weeks):
    for kind in ("limit", "unban"):
        weeks.save(when="2030-03-04", kind=kind, copies=2, cards=["Club"])
    added = {event.kind: (event.period, event.copies) for event in weeks.now.series.events[1:]}
    assert added == {"limit": ("2030-03-04", 2), "unban": ("2030-03-04", None)}


def test_a_saved_scenario_has_the_pages_calendar(desk, tmp_path):
    desk.use(DEMO)
    desk.do(without_row, desk.now.calendar[0].id)
    desk.save(when="23", label="Late", decks=["Coral Knight"])
    zipfile.ZipFile(io.BytesIO(zipped(desk.now.scenario, desk.now.bundle))).extractall(tmp_path / "saved")
    events = deckflux.load(tmp_path / "saved" / "series").events
    assert [(event.label, event.period) for event in events] == [("Deep Tides", 11), ("Patch 2.1", 17), ("Late", 23)]
    assert desk.now.bundle.series.events == desk.now.analysis.series.events == events


def test_an_announced_ban_happens_with_and_without_a_patch_unless_a_patch_tries_it(weeks):
    def elves():
        return weeks.now.preview().effects.set_index("archetype").loc["Elves"]

    weeks.try_change(subject="deck", deck="Ogres")
    weeks.save(when="2030-03-25", kind="ban", decks=["Elves"])
    assert [event.period for event in weeks.now.scenario.background] == [2]
    assert elves()[["baseline_share", "share"]].tolist() == [0, 0]
    weeks.do(edits.with_setting, "meta.start", "2030-03-04")
    assert not weeks.now.scenario.events
    weeks.take_back()
    weeks.try_change("A", deck="Elves", deck_action="ban")
    assert elves()["baseline_share"] > 0.3


def test_an_announced_unban_goes_to_the_decks_that_its_row_names(weeks):
    weeks.try_change(subject="deck", deck="Ogres")
    weeks.save(when="2030-03-18", kind="unban", cards=["Bow"], decks=["Elves"])
    assert weeks.now.preview().effects.set_index("archetype").loc["Elves", "baseline_share"] > 0.38
