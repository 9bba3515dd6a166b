"""Reads the manual's pages, and runs their examples. docs/reference/architecture.md gives the rules."""

import ast
import doctest
import inspect
import os
import re
import shlex
import sys
import tomllib
from dataclasses import dataclass, field
from pathlib import Path
from types import ModuleType

from markdown_it import MarkdownIt
from typer.main import get_command

import deckflux
from deckflux.cli import app
from deckflux.core.table import validated
from deckflux.sim.choice.sources import BehaviourFile
from deckflux.studies.goals import Goal
from support.paths import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]

# A placeholder, the reader's own or real data, a download, a cluster, or a server.
OUT_OF_REACH = re.compile(
    r"\b(DATA|SCENARIO)\b|(?<![\w/-])data/|\bdata get\b|\bget_data\(|\bscheduler\b|\bdeckflux app\b"
)
_MARKDOWN = MarkdownIt().enable("table")


@dataclass(frozen=True)
class Block:
    language: str
    text: str
    line: int
    file: str | None  # its name, if the paragraph above ends in "`name.ext`:"


def shrink_runs(monkeypatch):
    """Every study gets few players, replicates, games and draws, and runs in this process."""
    build = deckflux.Scenario.from_dict.__func__

    def small(cls, keys, file=None):
        asked = build(cls, keys, file)
        sizes = {"players": min(asked.players, 500), "replicates": min(asked.replicates, 2)}
        draws = dict(keys.get("uncertainty", {})) | {"draws": min(asked.uncertainty.draws, 8)}
        return build(cls, {**keys, **sizes, "uncertainty": draws}, file)

    monkeypatch.setattr("deckflux.execution.run.usable_cores", lambda: 1)  # workers take longer to start than to help
    monkeypatch.setattr("deckflux.analysis.comparison._MOST_THINNINGS", 2)
    monkeypatch.setattr("deckflux.studies.arena.study.VERIFYING_GAMES", 10_000)
    monkeypatch.setattr("deckflux.studies.arena.drafts._PICKS_TO_CALIBRATE", 10_000)
    monkeypatch.setattr("deckflux.studies.fit.calibration.study.SIMULATIONS", 32)
    monkeypatch.setattr("deckflux.studies.fit.calibration.study._OWN_PLAYERS", (200, 200))
    monkeypatch.setattr(deckflux.Scenario, "from_dict", classmethod(small))


def blocks_of(markdown):
    tokens = _MARKDOWN.parse(markdown)
    for number, token in enumerate(tokens):
        if token.type == "fence":
            named = re.search(r"`([\w/-]+\.\w+)`:$", tokens[number - 2].content) if number > 1 else None
            yield Block(token.info.strip(), token.content, token.map[0] + 1, named and named[1])


def links_of(markdown):
    inline = (child for token in _MARKDOWN.parse(markdown) for child in token.children or ())
    return [child.attrs.get("href") or child.attrs["src"] for child in inline if child.type in ("link_open", "image")]


def anchors_of(markdown):
    """As GitHub makes them from headings."""
    tokens, anchors = _MARKDOWN.parse(markdown), []
    for number, token in enumerate(tokens):
        if token.type == "heading_open":
            text = "".join(child.content for child in tokens[number + 1].children)
            anchors.append(re.sub(r"[^\w\- ]", "", text.lower()).replace(" ", "-"))
    return {f"{name}-{n}" if (n := anchors[:place].count(name)) else name for place, name in enumerate(anchors)}


def commands_of(block):
    lines = block.text.replace("\\\n", " ").splitlines()
    if block.language == "console":
        lines = [line[2:] for line in lines if line.startswith("$ ")]
    return [words for line in lines for part in line.split(" && ") if (words := shlex.split(part, comments=True))]


def check_flags(arguments):
    command = get_command(app)
    while hasattr(command, "commands") and not arguments[0].startswith("-"):
        command, arguments = command.commands[arguments[0]], arguments[1:]
    if not {"--help", "--version"} & set(arguments):
        command.make_context("deckflux", list(arguments))


def check_calls(source):
    for call in ast.walk(ast.parse(source)):
        if isinstance(call, ast.Call) and re.fullmatch(r"deckflux\.\w+", ast.unparse(call.func)):
            keywords = {each.arg: each.value for each in call.keywords if each.arg}
            bound = inspect.signature(getattr(deckflux, call.func.attr)).bind(*call.args, **keywords)
            if isinstance(goal := bound.arguments.get("goal"), dict):  # **goal takes any keyword
                assert goal.keys() <= Goal.model_fields.keys(), list(goal)


def check_keys(text):
    """A TOML example is part of a scenario or a behaviour file, unless it is the description of a series."""
    keys = tomllib.loads(text)
    if keys.keys() & {"intervals", "fit"}:
        validated(BehaviourFile, keys)
    elif "origin" not in keys:
        deckflux.Scenario.from_dict(keys | {"meta": {"data": "series"} | keys.get("meta", {})})


@dataclass
class Reader:
    """Follows one page from top to bottom in the working folder."""

    cli: object
    module: ModuleType = field(default_factory=lambda: ModuleType("page"))
    missing: set = field(default_factory=set)  # what the examples that could not be run would have made

    def follow(self, markdown):
        sys.modules["page"] = self.module
        try:
            for block in blocks_of(markdown):
                try:
                    self._try(block)
                except Exception as error:
                    error.add_note(f"in the example at line {block.line}:\n{block.text}")
                    raise
        finally:
            del sys.modules["page"]

    def _try(self, block):
        if block.language == "toml":
            check_keys(block.text)
        if block.language in ("sh", "bash", "console"):
            for words in commands_of(block):
                self._command(*words)
        elif block.language in ("python", "pycon") and not (block.file or "").endswith(".py"):
            self._python(block.text)
        elif block.file and self._in_reach(block.text):
            Path(block.file).parent.mkdir(parents=True, exist_ok=True)
            Path(block.file).write_text(block.text, "utf-8")
        elif block.file:
            self.missing.add(block.file)

    def _in_reach(self, text):
        return not OUT_OF_REACH.search(text) and self.missing.isdisjoint(re.findall(r"""(?:^|[ "'=])([\w.-]+)""", text))

    def _command(self, program, *arguments):
        if program == "cd" and Path(arguments[0]).is_dir():
            os.chdir(arguments[0])
        elif program.endswith("python") and arguments[0].endswith(".py"):
            assert (ROOT / arguments[0]).is_file()
        elif program == "make":
            assert all(f"\n{goal}:" in (ROOT / "Makefile").read_text() for goal in arguments if "=" not in goal)
        elif Path(program).name == "deckflux":
            self._deckflux(arguments)

    def _deckflux(self, arguments):
        check_flags(arguments)
        made = {arguments[arguments.index("--out") + 1]} if "--out" in arguments else set()
        needs = [word for word in arguments[1:] if word not in made]
        if OUT_OF_REACH.search(shlex.join(["deckflux", *arguments])) or not self._in_reach(" ".join(needs)):
            self.missing |= (made or {arguments[2]}) if arguments[:2] == ("data", "get") else made
            return
        outcome = self.cli(*arguments)
        assert outcome.code == 0, outcome.err
        self.missing -= made

    def _python(self, text):
        examples = doctest.DocTestParser().get_examples(text)
        check_calls("".join(example.source for example in examples) or text)
        if not self._in_reach(text):
            return
        if examples:
            test, report = doctest.DocTest(examples, {}, "page", None, 0, text), []
            test.globs = vars(self.module)
            runner = doctest.DocTestRunner(optionflags=doctest.NORMALIZE_WHITESPACE | doctest.ELLIPSIS, verbose=False)
            assert not runner.run(test, out=report.append, clear_globs=False).failed, "".join(report)
        else:
            exec(compile(text, "<example>", "exec"), vars(self.module))
