import ast
import re

import nbformat
import pandas as pd
import pytest
from nbclient import NotebookClient

import deckflux
from support.manual import ROOT
from support.scenarios import nerf

NOTEBOOKS = sorted(ROOT.glob("notebooks/*.ipynb"))
each_notebook = pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda path: path.stem)


def code_cells(notebook):
    return [cell for cell in notebook.cells if cell.cell_type == "code"]


@pytest.mark.slow
@each_notebook
def test_a_notebook_runs_and_shows_its_results(path, tmp_path):
    notebook = nbformat.read(path, 4)
    NotebookClient(notebook, timeout=600, resources={"metadata": {"path": tmp_path}}).execute()

    outputs = [output for cell in code_cells(notebook) for output in cell.outputs]
    assert [output.text for output in outputs if output.get("name") == "stderr"] == []
    for cell in code_cells(notebook):
        if re.search(r"\.plot\w*\(.*\)$", cell.source):
            assert "image/svg+xml" in cell.outputs[-1].data
    assert any("image/svg+xml" in output.get("data", ()) for output in outputs)
    assert list(tmp_path.iterdir()) == []


@each_notebook
def test_a_notebook_is_clean_and_uses_only_public_names(path):
    cells = code_cells(nbformat.read(path, 4))
    source = "\n".join(cell.source for cell in cells)
    imports = {
        ast.unparse(node) for node in ast.walk(ast.parse(source)) if isinstance(node, ast.Import | ast.ImportFrom)
    }
    assert not any(cell.outputs or cell.execution_count for cell in cells)
    assert {line for line in imports if "deckflux" in line} == {
        "import deckflux",
        "from deckflux.scenarios import FOLDER",
    }
    assert set(re.findall(r"\bdeckflux\.(\w+)", source)) <= {*deckflux.__all__, "scenarios"}
    assert len(re.findall(r"(?m)^DATA = FOLDER", source)) == source.count("FOLDER /") == 1


@pytest.fixture(scope="module")
def what_if(meta):
    scenario = {"meta": meta, "events": [nerf()], "uncertainty": {"draws": 0}}
    return deckflux.run(scenario, agents=False, jobs=1)


@pytest.mark.slow
def test_a_result_shows_percentages_and_points(what_if):
    row = what_if.effects.set_index("archetype").loc["Tempo Rogue"]
    shown = what_if.readable().set_index("archetype").loc["Tempo Rogue"]
    assert (shown["start share"], shown["change"]) == ("30.0%", f"−{-100 * row['change']:.1f}")
    assert f">{shown['change']}<" in what_if._repr_html_()
    assert what_if.readable(pd.DataFrame({"fraction": [0.25, None]}))["fraction"].tolist() == ["25.0%", "–"]


def test_a_long_table_says_that_it_is_cut():
    result = deckflux.odds(trials=100)
    assert f"The first 20 of {len(result.table)} rows" in result._repr_html_()
    assert result._repr_html_().count("<tr>") == 21


def test_names_stay_text_in_a_notebook(tmp_path):
    pd.DataFrame({"archetype": ["<b>$5 Aggro $", "Other deck"], "share": [0.6, 0.4]}).to_csv(
        tmp_path / "s.csv", index=False
    )
    shown = deckflux.analyze(tmp_path / "s.csv")._repr_html_()
    assert "&lt;b&gt;$5 Aggro $" in shown
    assert "mathjax_ignore" in shown
