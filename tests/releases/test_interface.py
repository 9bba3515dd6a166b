"""A program written against a release keeps working. Each release's list is recorded once, and never edited."""

import importlib
from pathlib import Path

import pytest

from support import interface

RELEASED = [line for file in sorted(Path(__file__).parent.glob("*.txt")) for line in file.read_text().splitlines()]
# What has been taken out since, on purpose. The changelog's upgrade steps must name each.
WITHDRAWN = {
    "backtest-patches": ("observed_preset", "learned", "constants", "ranges", "chosen"),
    "scenario.patches": ("preset",),
    "scenario.bans": ("rebuild",),
    "deckflux.MetaModel": ("keys",),  # the name of its ** parameter, which no call can use
}


def is_withdrawn(line):
    return any(owner in line and name in line for owner, names in WITHDRAWN.items() for name in names)


def test_the_changelog_names_what_was_withdrawn():
    changelog = (Path(__file__).parents[2] / "CHANGELOG.md").read_text("utf-8")
    assert [name for names in WITHDRAWN.values() for name in names if f"`{name}" not in changelog] == []


def released(*kinds):
    lines = {line for line in RELEASED if line.startswith(kinds) and not is_withdrawn(line)}
    assert lines
    return lines


def test_every_command_takes_its_released_flags_and_arguments():
    assert released("command ") - set(interface.flags()) == set()


def test_every_public_name_takes_its_released_arguments():
    offered = set(interface.public_names())
    offered |= {line.removesuffix("=") for line in offered}  # an argument may gain a default
    assert released("python ") - offered == set()


def test_what_the_docs_imported_is_still_there():
    wanted = [line.split()[1:] for line in released("import ")]
    assert [(module, name) for module, name in wanted if not hasattr(importlib.import_module(module), name)] == []


@pytest.mark.slow
def test_objects_have_the_members_that_the_docs_showed():
    held = interface.members_by_owner()
    wanted = [line.split()[1:] for line in released("member ")]
    assert sorted((owner, member) for owner, member in wanted if member not in held[owner]) == []


def test_a_scenario_takes_every_released_key():
    assert released("key ") - set(interface.scenario_keys()) == set()


@pytest.mark.slow
def test_commands_give_their_released_json_keys_files_and_columns(tmp_path):
    assert released("json ", "file ") - set(interface.outputs(tmp_path)) == set()
