"""Everything that a program can rely on, as lines of text: flags, arguments, members, and JSON, CSV and scenario keys.

`python -m support.interface FOLDER`, in tests/, prints the lines to keep for a release, and leaves each command's
output in FOLDER.
"""

import contextlib
import csv
import importlib
import inspect
import io
import json
import re
import shutil
import sys
from pathlib import Path

import typer.main

import deckflux
from deckflux.scenarios import FOLDER

SMALL = "--set uncertainty.draws=5 --set players=300 --set replicates=2 --set periods=4 --jobs 1"
VARY = "--vary behaviour.char=1,3 --vary behaviour.imitation=0,0.2"
COMMANDS = {
    "init": "init starter",
    "data list": "data list --cache cache",
    "import": "import series/shares.csv series/matchups.csv --out import",
    "run": f"run starter/scenario.toml {SMALL} --out run",
    "run with candidates": f"run scenarios/demo.toml {SMALL} --out candidates",
    "analyze": "analyze series --resamples 3 --out analyze",
    "compare": "compare run/baseline run/scenario --out compare",
    "fit": "fit series --out behaviour.toml --report fit",
    "backtest": "backtest series --jobs 1 --out backtest",
    "backtest-patches": "backtest-patches series --draws 2 --jobs 1 --out patches",
    "sweep": f"sweep starter/scenario.toml {VARY} --jobs 1 --out sweep",
    "balance": f"balance starter/scenario.toml --max-share 0.25 --max-changes 1 --lever power {SMALL} --out balance",
    "arena": "arena --synthetic --games 4000 --out arena",
    "arena --powers": "arena games.csv --powers --out powers",
    "odds": "odds --copies 2 --turn 4 --trials 1000 --out odds",
    "odds --shots": "odds --shots 3 --targets 1,30,30 --trials 1000 --out shots",
}
# Which keys these hold depends on the data.
OPEN_TABLES = ("intervals", "unidentified", "preparation")
MEASURES = (
    *("ais_tables", "comparison", "equilibrium", "event_study", "events", "information", "intervals", "kernels"),
    *("matchups", "resampling", "sequences", "tiers"),
)


def flags(command=None, name="deckflux"):
    if command is None:
        from deckflux.cli import app

        command = typer.main.get_command(app)
    yield f"command {name}"
    arguments = [each for each in command.params if each.param_type_name == "argument"]
    yield from (f"command {name} takes argument {position}" for position in range(len(arguments)))
    for option in (each for each in command.params if each not in arguments):
        yield from (f"command {name} takes {flag}" for flag in (*option.opts, *option.secondary_opts))
    for word, inner in getattr(command, "commands", {}).items():
        yield from flags(inner, f"{name} {word}")


def signature(name, function):
    yield name
    for position, parameter in enumerate(inspect.signature(function).parameters.values()):
        optional = parameter.default is not parameter.empty
        yield f"{name} takes {parameter.name}{'=' if optional else ''}"
        if parameter.kind is parameter.POSITIONAL_OR_KEYWORD:
            yield f"{name} takes {parameter.name} at {position}"


def public_names():
    for name in deckflux.__all__:
        yield from signature(f"python deckflux.{name}", getattr(deckflux, name))


def measures():
    for module in (importlib.import_module(f"deckflux.analysis.{name}") for name in MEASURES):
        for name, value in vars(module).items():
            if not name.startswith("_") and callable(value) and getattr(value, "__module__", "") == module.__name__:
                yield f"import {module.__name__} {name}"


def homes():
    for name in deckflux.__all__:
        module = getattr(deckflux, name).__module__
        yield f"import {re.sub(r'[.](study|base)$', '', module)} {name}"


def scenario_keys():
    schema = deckflux.Scenario.model_json_schema()

    def keys(node, path):
        if "$ref" in node:
            node = schema["$defs"][node["$ref"].rpartition("/")[2]]
        kind = node.get("properties", {}).get("kind", {}).get("const")
        for key, inner in node.get("properties", {}).items():
            named = f"{path}[{kind}].{key}" if kind else f"{path}.{key}"
            yield f"key {named}"
            yield from keys(inner, named)
        yield from (f"key {path} = {value}" for value in node.get("enum", ()))
        for inner in (*node.get("anyOf", ()), *node.get("oneOf", ()), *filter(None, [node.get("items")])):
            yield from keys(inner, path)

    return keys(schema, "scenario")


def json_keys(value, path):
    if isinstance(value, list):
        for item in value:
            yield from json_keys(item, f"{path}[]")
    elif isinstance(value, dict) and not path.endswith(OPEN_TABLES):
        for key, item in value.items():
            yield f"{path}.{key}"
            yield from json_keys(item, f"{path}.{key}")


def write_inputs(folder):
    from support.arena import drawn_games

    shutil.copytree(FOLDER, folder / "scenarios")
    shutil.copytree(FOLDER / "demo-meta/series", folder / "series")
    drawn_games(1500).to_csv(folder / "games.csv", index=False)


def outputs(folder):
    """Run every command in `folder`, and name the keys of its JSON and the columns of its files."""
    from deckflux.cli import main

    write_inputs(folder)
    for name, command in COMMANDS.items():
        words = command.split()
        with contextlib.chdir(folder), contextlib.redirect_stdout(io.StringIO()) as printed:
            try:
                main([*words, "--json"])
            except SystemExit as stopped:
                if stopped.code:
                    raise
        (folder / f"{name}.json").write_text(printed.getvalue())
        yield from json_keys(json.loads(printed.getvalue()), f"json {name}: ")
        out = folder / words[-1]
        for file in sorted(out.rglob("[!.]*.*")):
            yield f"file {name}: {file.relative_to(out).as_posix()}"
            if file.suffix == ".csv":
                header = next(csv.reader(file.read_text("utf-8-sig").splitlines()))
                yield from (f"file {name}: {file.relative_to(out).as_posix()} has {column}" for column in header)


if __name__ == "__main__":
    lines = [*flags(), *public_names(), *homes(), *measures(), *scenario_keys(), *outputs(Path(sys.argv[1]))]
    print(*dict.fromkeys(lines), sep="\n")
