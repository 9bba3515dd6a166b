"""What is built, and that it runs outside the checkout. scripts/check_package.py also installs it with pip."""

import os
import subprocess
import sys
import tarfile
import zipfile

import pytest

from support.manual import ROOT

FOLDERS = ("sim", "analysis", "scenarios")


def build(kind, source, out):
    command = [sys.executable, "-m", "hatchling", "build", "--target", kind, "--directory", out]
    subprocess.run(command, cwd=source, check=True, capture_output=True)
    (built,) = out.iterdir()
    return built


@pytest.fixture(scope="module")
def wheels(tmp_path_factory):
    """One from the checkout, as a git URL gives, and one from the sdist, which has no symbolic links."""
    folder = tmp_path_factory.mktemp("built")
    with tarfile.open(build("sdist", ROOT, folder / "sdist")) as sdist:
        assert all(member.isfile() for member in sdist)
        sdist.extractall(folder / "unpacked", filter="data")
    (unpacked,) = (folder / "unpacked").iterdir()
    return build("wheel", ROOT, folder / "direct"), build("wheel", unpacked, folder / "through-sdist")


def test_a_wheel_holds_the_sources_and_nothing_else(wheels):
    sources = {
        f"deckflux/{path.relative_to(ROOT).as_posix().removeprefix('deckflux/')}"
        for folder in ("deckflux", *FOLDERS)
        for path in (ROOT / folder).rglob("*")
        if path.is_file() and "__pycache__" not in path.parts
    }
    assert {"deckflux/py.typed", "deckflux/scenarios/starter/scenario.toml"} <= sources
    for wheel in wheels:
        with zipfile.ZipFile(wheel) as archive:
            assert sorted(name for name in archive.namelist() if ".dist-info/" not in name) == sorted(sources)


def test_the_demo_runs_from_the_wheel_beside_modules_of_the_same_names(wheels, tmp_path):
    site, work = tmp_path / "site", tmp_path / "work"
    with zipfile.ZipFile(wheels[1]) as archive:
        archive.extractall(site)
    work.mkdir()
    for name in FOLDERS:
        (work / f"{name}.py").write_text("raise SystemExit('a module of the user was imported')")
    program = """
import sys
sys.modules.update(dict.fromkeys(["streamlit", "distributed", "dask", "nbformat", "pytest"]))  # as without the extras
import deckflux.cli
from deckflux.scenarios import FOLDER
deckflux.run(FOLDER / "demo.toml", "out", agents=False, settings={"uncertainty.draws": 0}, jobs=1)
print(*(module.__file__ for name, module in sys.modules.items() if name.startswith("deckflux")), sep="\\n")
"""
    environment = os.environ | {"PYTHONPATH": str(site)}
    done = subprocess.run([sys.executable, "-c", program], cwd=work, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert all(line.startswith(str(site)) for line in done.stdout.splitlines())
    assert "Tempo Corsair" in (work / "out/report.html").read_text("utf-8")
