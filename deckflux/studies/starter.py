"""A folder to start from: a commented scenario, sample tables, and the scenario's JSON Schema."""

import json
import os
from pathlib import Path
from typing import Any

import pandas as pd
from pydantic.json_schema import GenerateJsonSchema, JsonSchemaValue
from pydantic_core import CoreSchema, core_schema

from deckflux import scenarios
from deckflux.core.errors import InputError
from deckflux.core.names import unknown
from deckflux.io.files import StrPath
from deckflux.io.output import check_output_folder, explain_full_disk, write_atomically
from deckflux.sim.rules import PRESETS
from deckflux.sim.scenario import Scenario

SCHEMA_FILE = "scenario.schema.json"
_STARTERS = (*PRESETS, "engine")
_HOLDS = {
    "scenario.toml": "changes to compare",
    "shares.csv": "how much each deck is played (synthetic)",
    "matchups.csv": "who beats whom (synthetic)",
    "decks.csv": "the cards in each deck (synthetic)",
    "cards.csv": "the cards' types and costs (synthetic)",
    "game.py": "what deckflux needs of an engine: its decks, its settings, and how to play one game",
    "skirmish.py": "an invented card game with bots, which stands in for yours",
    SCHEMA_FILE: "the scenario's keys, for your editor",
}


def init(folder: StrPath, preset: str = "hearthstone") -> pd.DataFrame:
    """Write a scenario and sample tables to edit, and return each `file` with what it `holds`.

    Args:
        folder: Where to write them. If a different file there has one of their names, none is written.
        preset: The game: hearthstone, magic, pocket or plain. Or engine, for a game with its own rules and bots.
    """
    if preset not in _STARTERS:
        raise InputError(unknown("preset", preset, _STARTERS), option="preset")
    folder = Path(folder)
    check_output_folder(folder, writes=())
    contents = {folder / name: content for name, content in _files_of(preset).items()}
    for path, content in contents.items():
        if os.path.lexists(path) and not (path.is_file() and path.read_bytes() == content):
            raise InputError("this exists already, and init replaces nothing; name another folder", path)
    # Not through output_folder: these files are the user's from now on, and no later result may replace them.
    with explain_full_disk(folder):
        for path, content in contents.items():
            if not path.exists():
                write_atomically(path, content)
    return pd.DataFrame({"file": map(str, contents), "holds": [_HOLDS[path.name] for path in contents]})


def _files_of(preset: str) -> dict[str, bytes]:
    source = scenarios.FOLDER / "starter" / ("" if preset == "hearthstone" else preset)
    samples = {name: (source / name).read_bytes() for name in _HOLDS if (source / name).exists()}
    return samples | {SCHEMA_FILE: scenario_schema().encode()} if "scenario.toml" in samples else samples


def scenario_schema() -> str:
    """The text of the JSON Schema of a scenario file."""
    schema = Scenario.model_json_schema(schema_generator=_ForToml)
    about = {"$schema": _ForToml.schema_dialect, "title": "deckflux scenario", "description": "A what-if."}
    return json.dumps(about | schema | about, indent=2) + "\n"


class _ForToml(GenerateJsonSchema):
    """TOML has no null, and an event's kind must be written although Python has a default for it."""

    def nullable_schema(self, schema: core_schema.NullableSchema) -> JsonSchemaValue:
        return self.generate_inner(schema["schema"])

    def default_schema(self, schema: core_schema.WithDefaultSchema) -> JsonSchemaValue:
        described = super().default_schema(schema)
        if "default" in described and described["default"] is None:
            del described["default"]
        return described

    def model_fields_schema(self, schema: core_schema.ModelFieldsSchema) -> JsonSchemaValue:
        described = super().model_fields_schema(schema)
        if "kind" in described["properties"]:
            described["required"] = ["kind", *described.get("required", ())]
        return described

    def encode_default(self, dft: Any) -> Any:
        return {} if hasattr(dft, "model_dump") else super().encode_default(dft)

    def field_title_should_be_set(self, schema: CoreSchema | Any) -> bool:
        return False
