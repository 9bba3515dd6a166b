"""What is built, and that it runs outside the checkout. scripts/check_package.py also installs it with pip."""

import os
import shutil
import subprocess
import sys
import sysconfig
import tarfile
import venv
import zipfile
from pathlib import Path

import pytest

from deckflux.execution.fingerprint import source_fingerprint
from support.paths import ROOT

pytestmark = pytest.mark.slow

FOLDERS = ("sim", "analysis", "scenarios")


def build(kind, source, out):
    command = [sys.executable, "-m", "hatchling", "build", "--target", kind, "--directory", out]
    subprocess.run(command, cwd=source, check=True, capture_output=True)
    (built,) = out.iterdir()
    return built


@pytest.fixture(scope="module")
def linkless(tmp_path_factory):
    """The checkout as Git makes it on Windows, where a symbolic link is a text file that holds its target."""
    copy = tmp_path_factory.mktemp("linkless")
    for folder in ("deckflux", "scripts", *FOLDERS):
        shutil.copytree(ROOT / folder, copy / folder, symlinks=True, ignore=shutil.ignore_patterns("__pycache__"))
    for file in ("pyproject.toml", "README.md", "LICENSE", ".gitignore"):
        shutil.copy(ROOT / file, copy)
    for folder in FOLDERS:
        (copy / "deckflux" / folder).unlink()
        (copy / "deckflux" / folder).write_text(f"../{folder}")
    return copy


@pytest.fixture(scope="module")
def wheels(tmp_path_factory, linkless):
    """From the checkout, as a git URL gives; from the sdist; and from a checkout without symbolic links."""
    folder = tmp_path_factory.mktemp("built")
    with tarfile.open(build("sdist", ROOT, folder / "sdist")) as sdist:
        assert all(member.isfile() for member in sdist)
        sdist.extractall(folder / "unpacked", filter="data")
    (unpacked,) = (folder / "unpacked").iterdir()
    return [build("wheel", source, folder / str(number)) for number, source in enumerate((ROOT, unpacked, linkless))]


def test_a_wheel_holds_the_sources_and_nothing_else(wheels):
    sources = {
        f"deckflux/{path.relative_to(ROOT).as_posix().removeprefix('deckflux/')}"
        for folder in ("deckflux", *FOLDERS)
        for path in (ROOT / folder).rglob("*")
        if path.is_file() and "__pycache__" not in path.parts
    } - {f"deckflux/{folder}" for folder in FOLDERS}
    assert {"deckflux/py.typed", "deckflux/__init__.pyi", "deckflux/scenarios/starter/scenario.toml"} <= sources
    for wheel in wheels:
        with zipfile.ZipFile(wheel) as archive:
            assert sorted(name for name in archive.namelist() if ".dist-info/" not in name) == sorted(sources)


def test_an_editable_install_runs_the_sources_of_a_checkout_without_links(linkless, tmp_path):
    venv.create(tmp_path / "venv")
    paths = sysconfig.get_paths("venv", vars=dict.fromkeys(("base", "platbase"), str(tmp_path / "venv")))
    with zipfile.ZipFile(build("wheel:editable", linkless, tmp_path / "built")) as archive:
        assert not [name for name in archive.namelist() if name.startswith("deckflux/")]  # copies would go stale
        archive.extractall(paths["purelib"])
    Path(paths["purelib"], "dependencies.pth").write_text(sysconfig.get_path("purelib"))
    program = """
import deckflux.analysis.tiers, deckflux.scenarios, deckflux.sim.match
from deckflux.execution.fingerprint import source_fingerprint
print(source_fingerprint(), deckflux.sim.__file__, deckflux.analysis.__file__, deckflux.scenarios.__file__, sep="\\n")
"""
    command = [Path(paths["scripts"], "python"), "-I", "-c", program]
    digest, *files = subprocess.check_output(command, cwd=tmp_path, text=True).splitlines()
    assert files == [str(linkless / folder / "__init__.py") for folder in FOLDERS]
    assert digest == source_fingerprint()


@pytest.mark.skipif(not shutil.which("make"), reason="needs make")
@pytest.mark.parametrize(("system", "folder"), [("Windows_NT", "Scripts"), ("", "bin")])
def test_make_finds_the_environments_programs(system, folder, tmp_path):
    (tmp_path / "pyproject.toml").touch()
    command = ["make", "--dry-run", "--file", ROOT / "Makefile", "demo", "test", f"OS={system}"]
    printed = subprocess.check_output(command, cwd=tmp_path, text=True)
    programs = {line.split()[0] for line in printed.splitlines() if line.startswith(".venv")}
    assert programs == {f".venv/{folder}/{name}" for name in ("python", "deckflux", "pytest")}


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
