import ast
import re
import sys
from types import ModuleType

import nbformat
import pandas as pd
import pytest
from nbclient import NotebookClient

import deckflux
from support.manual import ROOT, shrink_runs
from support.scenarios import nerf

NOTEBOOKS = sorted(ROOT.glob("notebooks/*.ipynb"))
*IN_PROCESS, IN_JUPYTER, WITH_WIDGETS = NOTEBOOKS
PLOTS = re.compile(r"\.plot\w*\(.*\)$")


def code_cells(notebook):
    return [cell for cell in notebook.cells if cell.cell_type == "code"]


def shown_by(source, namespace):
    """Run a cell, and return the value of its last line, if that is an expression."""
    *statements, last = ast.parse(source).body
    if not isinstance(last, ast.Expr):
        return exec(source, namespace)
    exec(compile(ast.Module(statements, []), "<cell>", "exec"), namespace)
    return eval(compile(ast.Expression(last.value), "<cell>", "eval"), namespace)


@pytest.mark.slow
@pytest.mark.filterwarnings("error::UserWarning")
@pytest.mark.parametrize("path", IN_PROCESS, ids=lambda path: path.stem)
def test_a_notebook_runs_and_has_results_to_show(path, tmp_path, monkeypatch, capsys):
    """In this process, which has the libraries loaded already, and without rendering the figures."""
    shrink_runs(monkeypatch)
    monkeypatch.chdir(tmp_path)
    module, figures = ModuleType("notebook"), []
    monkeypatch.setitem(sys.modules, module.__name__, module)
    for cell in code_cells(nbformat.read(path, 4)):
        shown = shown_by(cell.source, vars(module))
        if PLOTS.search(cell.source):
            figures.append(shown)
        elif hasattr(shown, "_repr_html_"):
            assert "<table" in shown._repr_html_()

    assert figures
    assert all(hasattr(figure, "_repr_svg_") for figure in figures)
    assert capsys.readouterr().err == ""
    assert list(tmp_path.iterdir()) == []


@pytest.mark.slow
def test_a_notebook_shows_its_results_in_jupyter(tmp_path):
    notebook = nbformat.read(IN_JUPYTER, 4)
    NotebookClient(notebook, timeout=600, resources={"metadata": {"path": tmp_path}}).execute()

    outputs = [output for cell in code_cells(notebook) for output in cell.outputs]
    assert [output.text for output in outputs if output.get("name") == "stderr"] == []
    assert any("text/html" in output.get("data", ()) for output in outputs)
    figures = [cell.outputs[-1].data for cell in code_cells(notebook) if PLOTS.search(cell.source)]
    assert figures
    assert all("image/svg+xml" in figure for figure in figures)
    assert list(tmp_path.iterdir()) == []


@pytest.mark.slow
def test_the_notebook_of_mesas_visualisation_shows_widgets(tmp_path):
    notebook = nbformat.read(WITH_WIDGETS, 4)
    NotebookClient(notebook, timeout=600, resources={"metadata": {"path": tmp_path}}).execute()

    assert "application/vnd.jupyter.widget-view+json" in code_cells(notebook)[-1].outputs[-1].data
    assert "Traceback" not in str(notebook.metadata.widgets)


@pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda path: path.stem)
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
