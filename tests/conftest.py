import json
import os
import sys
from dataclasses import dataclass
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("quick", max_examples=30, derandomize=True, deadline=None, database=None)
settings.load_profile("quick")

MAIN = sys.modules["__main__"]
REAL_DATA = Path(os.environ.get("DECKFLUX_REAL_DATA", Path(__file__).parents[2] / "shared" / "data"))


@pytest.fixture(autouse=True)
def _own_main_module():
    """Streamlit leaves a page in the place of `__main__`, which a spawned process would then run."""
    sys.modules["__main__"] = MAIN


@pytest.fixture(scope="session")
def real_data():
    if not REAL_DATA.is_dir():
        pytest.skip("the real data may not be redistributed; set DECKFLUX_REAL_DATA to a copy of it")
    return REAL_DATA


@dataclass
class Outcome:
    code: int
    out: str
    err: str

    @property
    def json(self):
        assert self.code == 0, self.err
        return json.loads(self.out)


@pytest.fixture
def cli(capsys, tmp_path, monkeypatch):
    """Run a command in this process, from an empty folder."""
    from deckflux.cli import main

    monkeypatch.chdir(tmp_path)

    def run(*arguments):
        capsys.readouterr()
        with pytest.raises(SystemExit) as stopped:
            main([str(argument) for argument in arguments])
        return Outcome(stopped.value.code, *capsys.readouterr())

    return run


@pytest.fixture
def real_workers():
    """`with real_workers():` makes even a short study use a worker process, and fails unless one did some tasks."""
    from support.workers import real_workers

    return real_workers


@pytest.fixture(scope="session")
def meta(tmp_path_factory):
    """The [meta] table of a small synthetic meta with deck lists."""
    from support.scenarios import write_meta

    return write_meta(tmp_path_factory.mktemp("synthetic"))


@pytest.fixture
def unrendered(monkeypatch):
    """Reports build their figures but leave them out: rendering is slow, and each study's own tests cover it."""
    monkeypatch.setattr("deckflux.reports.page.Page.figure", lambda *_, **__: None)
