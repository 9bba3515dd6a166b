import doctest
import functools
import importlib
import inspect
import pkgutil
import re
import runpy
import shutil
import typing
from pathlib import Path
from urllib.parse import unquote, urlsplit

import nbformat
import pytest

import deckflux
from deckflux import scenarios
from support.manual import PAGES, ROOT, Reader, anchors_of, blocks_of, links_of, shrink_runs

# The later of two values wins, so these shrink the examples whose size no scenario holds.
SMALLER = {
    ("analyze",): ("--resamples", 4),
    ("arena", "--synthetic"): ("--games", 5_000),
    ("compare", "scenarios/demo-meta/series"): ("--runs", 20),
    ("sweep",): ("--points", 88),
    ("balance",): ("--max-step", 1, "--max-changes", 1),
    ("--engine", "mygame/game.py"): ("--engine-games", 6_000),
}
WITH_DOCTESTS = sorted(
    module.name
    for module in pkgutil.walk_packages(deckflux.__path__, "deckflux.")
    if ">>> " in Path(module.module_finder.find_spec(module.name).origin).read_text("utf-8")
)


@pytest.fixture
def reader(cli, tmp_path, monkeypatch, unrendered):
    shutil.copytree(scenarios.FOLDER, tmp_path / "scenarios")
    shrink_runs(monkeypatch)

    def run(*arguments):
        return cli(
            *arguments, *(flag for words, flags in SMALLER.items() if {*words} <= {*arguments} for flag in flags)
        )

    return Reader(run)


@pytest.mark.slow
@pytest.mark.parametrize(
    "page", [page for page in PAGES if "```" in page.read_text("utf-8")], ids=lambda page: page.name
)
def test_a_pages_examples_run(reader, page):
    reader.follow(page.read_text("utf-8"))


@pytest.mark.slow
@pytest.mark.parametrize(
    ("language", "example", "complaint"),
    [
        ("console", "$ deckflux run nothing.toml", "nothing.toml"),
        ("sh", "deckflux analyze data/real --histroy 2", "histroy"),
        ("sh", "deckflux analyse data/real", "analyse"),
        ("sh", "make dmeo", "dmeo"),
        ("toml", "[behaviour]\nchra = 2", "chra"),
        ("python", "import deckflux\ndeckflux.run('data/real.toml', sede=1)", "sede"),
        ("python", "import deckflux\ndeckflux.odds(2, 4).exatc", "exatc"),
        ("pycon", ">>> 1 + 1\n3", "Expected"),
    ],
)
def test_a_wrong_example_is_caught(reader, language, example, complaint):
    with pytest.raises(Exception, match=complaint):
        reader.follow(f"```{language}\n{example}\n```")


@pytest.mark.slow
def test_the_tutorial_says_what_its_numbers_show(reader):
    for block in blocks_of((ROOT / "docs/start/tutorial.md").read_text("utf-8")):
        if block.file:
            Path(block.file).write_text(block.text, "utf-8")
    deckflux.import_data("ladder.csv", out="ladder")
    found = deckflux.run("patch.toml", agents=False, settings={"uncertainty.draws": 30}).candidates
    _, light, firm, buff = found.to_dict("records")
    assert (firm["share"] < 0.34 / 2, firm["top_deck"], firm["top_share"] > 0.34) == (True, "Dragons", True)
    for mild in (light, buff):
        assert 0.26 < mild["share"] < 0.28 < mild["share_high"]
        assert mild["chance_gone"] == 0
    assert buff["effective_decks"] == found["effective_decks"].max()


def test_only_what_depends_on_an_unreachable_example_is_passed_over(reader):
    reader.follow("```sh\ndeckflux import data/x --out x\ndeckflux analyze x --out y\ndeckflux init z\n```")
    assert [Path(name).exists() for name in "xyz"] == [False, False, True]


@pytest.mark.parametrize("name", WITH_DOCTESTS)
def test_docstring_examples_run(name):
    failed, attempted = doctest.testmod(importlib.import_module(name), verbose=False)
    assert attempted
    assert not failed


def markdown_of(path):
    if path.suffix == ".ipynb":
        return "\n\n".join(cell.source for cell in nbformat.read(path, 4).cells if cell.cell_type == "markdown")
    return path.read_text("utf-8")


@functools.cache
def anchors_in(path):
    return anchors_of(markdown_of(path))


@pytest.mark.parametrize("page", [*PAGES, *sorted(ROOT.glob("notebooks/*.ipynb"))], ids=lambda page: page.name)
def test_links_resolve(page):
    def resolves(link):
        target = page.parent / unquote(link.path) if link.path else page
        return target.exists() and (not link.fragment or unquote(link.fragment) in anchors_in(target))

    links = [urlsplit(link) for link in links_of(markdown_of(page))]
    assert [link.geturl() for link in links if not link.scheme and not resolves(link)] == []


def test_the_generated_pages_are_current():
    pages = runpy.run_path(str(ROOT / "scripts/make_reference.py"))["pages"]()
    stale = [path.name for path, text in pages.items() if path.read_text("utf-8") != text]
    assert not stale, "run: python scripts/make_reference.py"


def test_the_api_page_has_every_public_name():
    text = (ROOT / "docs/reference/api.md").read_text("utf-8")
    assert [name for name in deckflux.__all__ if not re.search(rf"`{name}[`(]", text)] == []


@pytest.mark.parametrize("name", deckflux.__all__)
def test_a_public_name_documents_each_argument(name):
    public = getattr(deckflux, name)
    text = f"{inspect.getdoc(public)} {inspect.getdoc(public.__init__)}"
    assert [word for word in inspect.signature(public).parameters if not re.search(rf"\b{word}[:`]", text)] == []


def test_results_hold_what_the_api_page_says():
    rows = re.findall(r"(?m)^\| `(\w+)\(.*\)` \| (`.*`) \|$", (ROOT / "docs/reference/api.md").read_text("utf-8"))
    assert len(rows) >= 12
    for function, members in rows:
        study = getattr(deckflux, function)
        result = study.__annotations__["return"]
        results = typing.get_args(result) or [study.__globals__.get(result, result)]
        held = [{*dir(each), *getattr(each, "__dataclass_fields__", ())} for each in results]
        assert any(set(re.findall(r"`(\w+)[^`]*`", members)) <= names for names in held), function


@pytest.mark.slow
def test_what_the_api_page_promises_exists(meta):
    model = deckflux.MetaModel({"meta": meta, "players": 20})
    things = {"world": model.world, "model": model, "self": next(iter(model.agents)), "series": model.series()}
    for owner, thing in (things | {"scenario": model.setup.scenario}).items():
        promised = re.findall(rf"`{owner}\.(\w+)", (ROOT / "docs/reference/api.md").read_text("utf-8"))
        assert promised, owner
        assert [name for name in promised if not hasattr(thing, name)] == [], owner
