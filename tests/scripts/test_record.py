import copy
import math
from dataclasses import dataclass, replace

import pandas as pd
import pytest

import deckflux
from deckflux.scenarios import FOLDER
from scripts.record import command
from scripts.record.archetypes import adjusted_rand
from scripts.record.command import PICTURES, SECTIONS, main, remeasure
from scripts.record.inputs import Inputs
from scripts.record.records import figures_of, moved, read_records
from scripts.record.rendering import PAGE, README, render
from support.arena import drawn_games
from support.invented import write_tournaments
from support.paths import ROOT

COMMITTED = read_records(ROOT)


def with_figure(section, **figures):
    records = copy.deepcopy(COMMITTED)
    records[section] |= figures
    return records


def test_the_pages_agree_with_the_records():
    pages = render(COMMITTED).pages
    stale = [str(page) for page, text in pages.items() if (ROOT / page).read_text("utf-8") != text]
    assert not stale, "edit scripts/record/pages, and run: python -m scripts.record --pages"


def test_the_records_bear_out_every_sentence():
    assert render(COMMITTED).doubtful == []


def test_each_section_has_a_record_and_each_record_a_section():
    assert set(COMMITTED) == set(SECTIONS)


def test_a_figure_is_rewritten_in_tables_and_in_sentences():
    pages = render(with_figure("patches", mean=COMMITTED["patches"]["mean"] | {"ratio_known": 0.9321})).pages
    assert "**0.93 × pro rata's**" in pages[README]
    assert "| **0.93** |" in pages[PAGE]
    assert "has 0.93 × pro rata's error" in pages[PAGE]


def test_a_sentence_is_noticed_when_its_figure_moves():
    better = with_figure("patches", mean=COMMITTED["patches"]["mean"] | {"ratio_known": 0.5})
    assert render(better).doubtful == ["**Lists say little about how hard a patch hits.**"]


def test_only_the_marked_part_of_the_readme_is_rewritten():
    readme = f"Before.\n{(ROOT / README).read_text('utf-8')}After.\n"
    assert render(COMMITTED, readme.replace("| on real data |", "| edited |")).pages[README] == readme
    with pytest.raises(ValueError, match="should hold the line"):
        render(COMMITTED, "# A README without the marks\n")


def test_what_moved_is_listed_old_to_new():
    old = {"ratio": 0.5, "same": math.nan, "each": [{"error": 0.1}], "dropped": 1}
    new = {"ratio": 0.6, "same": math.nan, "each": [{"error": 0.2}], "added": "yes"}
    assert moved("bans", old, new) == [
        "bans.ratio: 0.5 -> 0.6",
        "bans.each.0.error: 0.1 -> 0.2",
        "bans.dropped: 1 -> (none)",
        "bans.added: (none) -> yes",
    ]


def test_a_failed_section_keeps_its_record_and_spares_the_others(tmp_path, monkeypatch, capsys):
    monkeypatch.setattr("scripts.record.patches.measure", lambda _: COMMITTED["patches"] | {"rotations": 7})
    assert main(["matchups", "patches", "--data", str(tmp_path), "--out", str(tmp_path), "--jobs", "1"]) == 1
    assert f"patches.rotations: {COMMITTED['patches']['rotations']} -> 7" in capsys.readouterr().out
    assert list(read_records(tmp_path)) == ["patches"]
    assert (tmp_path / PAGE).read_text("utf-8") == render(with_figure("patches", rotations=7)).pages[PAGE]


@pytest.mark.parametrize("arguments", [[], ["--data", "nowhere"], ["bands", "--data", "."], ["patches", "--pages"]])
def test_bad_arguments_are_refused_before_anything_is_measured(arguments, monkeypatch):
    monkeypatch.delattr(command, "remeasure")
    with pytest.raises(SystemExit, match="2"):
        main(arguments)


def test_the_adjusted_rand_index_is_that_of_a_worked_example():
    # Of 15 pairs, 6 are together in one grouping, 3 in the other and 2 in both: (2 − 1.2) / (4.5 − 1.2).
    assert adjusted_rand(pd.Series([*"aaabbb"]), pd.Series([*"xxyyzz"])) == pytest.approx(8 / 33)


@dataclass(frozen=True)
class InventedInputs(Inputs):
    """Invented tournaments stand in for Magic's, and the demo's series for the other games."""

    loaded: dict | None = None

    def path(self, path):
        stand_ins = {"magic-lists": "lists", "magic": "labelled", "collectobot": "games.csv", "cards": "cards.json"}
        return self.data / stand_ins.get(path.split("/")[0], path)

    def series(self, path, name=None, **_):
        return replace(self.loaded.get(path.split("/")[0], self.loaded["demo"]), name=name or path)


@pytest.fixture(scope="module")
def invented(tmp_path_factory):
    data = tmp_path_factory.mktemp("invented")
    write_tournaments(data / "lists", days=84)
    write_tournaments(data / "labelled", days=84, labelled=True)
    write_tournaments(data / "nerfed", days=84, kind="nerf")
    for folder in ("lists", "labelled"):
        for table in ("entries", "lists"):
            rows = pd.read_csv(data / folder / f"{table}.csv")
            (data / folder / f"{table}.csv").unlink()
            rows = rows.assign(rank=rows.index) if (folder, table) == ("labelled", "entries") else rows
            rows.to_csv(data / folder / f"{table}.csv.gz", index=False)
    drawn_games(600).to_csv(data / "games.csv", index=False)
    (data / "cards.json").write_text('[{"id": "C0", "dbfId": 1, "name": "Card 0", "cost": 1, "type": "MINION"}]')
    (data / "patches").mkdir()
    (data / "patches/holders.csv").write_text("card,archetype\nSpark,Swarm Hexer\n")
    (data / "clash-royale").mkdir()
    (data / "clash-royale/holders.csv").write_text("date,card,archetype,held\n1,Spark,*,1\n")
    (data / "patches/card-changes.csv").write_text("card,kind\nSpark,stat\n")
    listed = deckflux.load(data / "lists", period_length="7d")
    loaded = {
        "demo": deckflux.load(FOLDER / "demo-meta/series"),
        "magic": listed,
        "magic-lists": listed,
        "shadowverse": deckflux.load(data / "nerfed", period_length="7d"),
    }
    loaded["clash-royale"] = loaded["shadowverse"]
    return InventedInputs(data, data, quick=True, loaded=loaded)


@pytest.mark.slow
@pytest.mark.parametrize("section", SECTIONS)
def test_a_section_measures_invented_data_and_fills_in_the_pages(section, invented, tmp_path, capsys):
    remeasure([section], replace(invented, pictures=tmp_path / PICTURES), tmp_path)
    assert section in read_records(tmp_path), capsys.readouterr().out
    record = read_records(tmp_path)[section]
    assert set(record) == set(COMMITTED[section])
    assert any(isinstance(figure, float) and math.isfinite(figure) for _, figure in figures_of(record, section))
    assert (tmp_path / PAGE).read_text("utf-8") != (ROOT / PAGE).read_text("utf-8")
    assert (tmp_path / PICTURES / f"{section}.png").exists() == (ROOT / PICTURES / f"{section}.png").exists()


@pytest.mark.slow
def test_a_slice_of_the_real_data_gives_the_committed_figures(real_data, tmp_path):
    assert main(["starts", "matchups", "--data", str(real_data), "--out", str(tmp_path), "--jobs", "2"]) == 0
    for section in ("starts", "matchups"):
        measured, committed = (dict(figures_of(each[section], section)) for each in (read_records(tmp_path), COMMITTED))
        assert measured == pytest.approx(committed, abs=2e-3), f"run: make record DATA=... SECTIONS={section}"
