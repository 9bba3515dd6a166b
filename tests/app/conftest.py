import shutil
from pathlib import Path

import pandas as pd
import pytest

from support.app import Desk, uploads
from support.scenarios import write_meta


@pytest.fixture
def sheets(meta):
    """The small synthetic meta, as a share list and a matchup table to upload."""
    return uploads(*(Path(meta["data"], name) for name in ("shares.csv", "matchups.csv")))


@pytest.fixture(scope="session")
def _folder_with_the_meta(tmp_path_factory):
    folder = tmp_path_factory.mktemp("app")
    meta, desk = write_meta(folder / "files"), Desk(folder / "work")
    desk.upload("own", uploads(*(Path(meta["data"], name) for name in ("shares.csv", "matchups.csv"))))
    desk.add_files("lists", uploads(meta["decks"]))
    desk.keep_studies_small()
    assert not desk.now.start_error()
    return desk


@pytest.fixture
def desk(_folder_with_the_meta, tmp_path):
    """The work of someone who has uploaded that meta and its deck lists."""
    desk = Desk(shutil.copytree(_folder_with_the_meta.folder.path, tmp_path / "work"))
    read = _folder_with_the_meta.cache._slots  # which spares each test reading the files again
    desk.cache._slots = {kind: slots.copy() for kind, slots in read.items()}
    return desk


@pytest.fixture
def weeks(desk):
    """Ten weeks in which Ogres halves after the sixth."""
    days = pd.date_range("2030-01-07", periods=10, freq="7D")
    counts = [{"Ogres": 4000 if week < 6 else 2000, "Elves": 3000, "=Imps": 3000 + 10 * week} for week in range(10)]
    rows = [f"{day.date()},{deck},{n}" for day, own in zip(days, counts, strict=True) for deck, n in own.items()]
    calendar = b"date,kind,label,cards\n2030-02-18,nerf,Errata,Club\n"
    desk.upload("weeks", [("weeks.csv", "\n".join(["date,archetype,count", *rows]).encode()), ("events.csv", calendar)])
    desk.keep_studies_small()
    return desk
