"""What the import contracts in pyproject.toml do not cover, and that they would catch a circle."""

import ast
import graphlib
import os
import shutil
import subprocess
import sys

import grimp
import pytest

from support.paths import ROOT

FOLDERS = ("deckflux", "sim", "analysis", "scenarios")


@pytest.mark.slow
def test_no_module_imports_a_package_that_imports_it():
    graph = grimp.build_graph("deckflux", cache_dir=None)
    imports = {module: graph.find_modules_directly_imported_by(module) for module in graph.modules}
    order = list(graphlib.TopologicalSorter(imports).static_order())  # raises CycleError, which names the circle
    assert order.index("deckflux.sim.world.world") < order.index("deckflux.sim.model")


def test_no_init_file_holds_logic():
    files = [file for folder in FOLDERS for file in (ROOT / folder).rglob("__init__.py")]
    plain = ast.Expr | ast.Import | ast.ImportFrom | ast.Assign
    assert len(files) > 20
    assert [
        file for file in files if not all(isinstance(node, plain) for node in ast.parse(file.read_bytes()).body)
    ] == []


@pytest.mark.slow
def test_the_contracts_catch_a_circle_hidden_in_a_function(tmp_path):
    for folder in FOLDERS:
        inside = tmp_path / "deckflux" / folder.removeprefix("deckflux")
        shutil.copytree(ROOT / folder, inside, ignore=shutil.ignore_patterns(*FOLDERS, "__pycache__"))
    with (tmp_path / "deckflux/studies/whatif/result.py").open("a") as file:
        file.write("def hidden():\n    import deckflux.studies.whatif.report\n")
    program = "from importlinter.cli import lint_imports_command as lint; lint()"
    command = [sys.executable, "-c", program, "--config", ROOT / "pyproject.toml", "--no-cache"]
    environment = os.environ | {"PYTHONPATH": str(tmp_path), "PYTHONUTF8": "1"}
    done = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, encoding="utf-8")
    assert done.returncode == 1
    assert "between packages BROKEN" in done.stdout
