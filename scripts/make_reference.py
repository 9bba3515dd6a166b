"""Write the pages that are generated from the code: docs/reference/commands.md and docs/scenario.schema.json."""

import inspect
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any, Literal, NamedTuple, get_args, get_origin, get_type_hints

from typer.main import get_command

from deckflux.cli.entry import PANELS, app
from deckflux.studies.starter import SCHEMA_FILE, scenario_schema

DOCS = Path(__file__).parents[1] / "docs"
_INTRODUCTION = """\
# Commands

<!-- Generated from the command line by scripts/make_reference.py. Edit the help texts, not this page. -->

`deckflux COMMAND --help` explains each option of a command. Progress and warnings go to stderr. The exit code is 0 for
success, 2 for bad input, and 1 for trouble with the disk. In JSON, a missing value is `null`.
"""


class Entry(NamedTuple):
    """An argument or option."""

    spelling: str
    meaning: str


def pages() -> dict[Path, str]:
    return {DOCS / "reference/commands.md": commands_page(), DOCS / SCHEMA_FILE: scenario_schema()}


def commands_page() -> str:
    root: Any = get_command(app)
    ranked = sorted(root.commands.items(), key=lambda item: ([*PANELS].index(item[1].rich_help_panel), item[0]))
    commands = [leaf for name, command in ranked for leaf in _leaves(name, command)]
    uses = Counter(entry for _, command in commands for entry in _entries(command))
    shared = "".join(f"- `{entry.spelling}`: {entry.meaning}\n" for entry, count in uses.items() if count > 1)
    sections = [_section(name, command, uses) for name, command in commands]
    return "\n".join([_INTRODUCTION, *sections, f"## Shared arguments and options\n\n{shared}"])


def _leaves(name: str, command: Any) -> Iterator[tuple[str, Any]]:
    if not hasattr(command, "commands"):
        yield name, command
    for word, inner in getattr(command, "commands", {}).items():
        yield from _leaves(f"{name} {word}", inner)


def _entries(command: Any) -> list[Entry]:
    types = get_type_hints(inspect.unwrap(command.callback))
    shown = [each for each in command.params if not each.hidden]
    return [Entry(_spelling(each, types[each.name]), _meaning(each)) for each in shown]


def _section(name: str, command: Any, uses: Counter[Entry]) -> str:
    spelt = [(_spelling(each, None), each) for each in command.params if _is_argument(each)]
    usage = " ".join(["deckflux", name, *(text if each.required else f"[{text}]" for text, each in spelt)])
    summary = inspect.cleandoc(command.help).split("\n\n")[0]
    flags = [entry for entry in _entries(command) if entry.spelling.startswith("-")]
    own = [entry.spelling for entry in flags if uses[entry] == 1]
    shared = [entry.spelling.split()[0] for entry in flags if uses[entry] > 1]
    lines = [f"- {title}: `{'`, `'.join(each)}`\n" for title, each in (("Options", own), ("Shared", shared)) if each]
    return f"## {name}\n\n`{usage}`: {summary}\n\n{''.join(lines)}"


def _is_argument(parameter: Any) -> bool:
    return bool(parameter.param_type_name == "argument")


def _spelling(parameter: Any, kind: Any) -> str:
    if _is_argument(parameter):
        return str(parameter.metavar or parameter.name.upper()).replace("[", "").replace("]", "")
    flags = " / ".join([*parameter.opts, *parameter.secondary_opts])
    return flags if parameter.is_flag else f"{flags} {parameter.metavar or _placeholder(kind)}"


def _placeholder(kind: Any) -> str:
    """From the annotation, because what Typer makes of it differs between its versions."""
    if get_origin(kind) is Literal:
        return "|".join(map(str, get_args(kind)))
    if inner := get_args(kind):
        return _placeholder(inner[0])
    return {int: "N", float: "X", Path: "PATH"}.get(kind, "TEXT")


def _meaning(parameter: Any) -> str:
    default, text = parameter.default, " ".join((parameter.help or "").split())
    unset = parameter.required or default is None or default is False or default in ((), [], "")
    return text if unset else f"{text} Default: `{default}`."


if __name__ == "__main__":
    for path, text in pages().items():
        path.write_text(text, "utf-8", newline="\n")
