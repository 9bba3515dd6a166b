"""The keys by which a table of a scenario names data."""

from os import PathLike
from pathlib import Path
from typing import Annotated, Any

import pandas as pd
from pydantic import BeforeValidator, Field, InstanceOf, model_validator
from pydantic.json_schema import SkipJsonSchema

from deckflux.core.series import MetaSeries
from deckflux.core.table import Table
from deckflux.io.load import load


def _as_paths(given: Any) -> Any:
    if isinstance(given, MetaSeries):
        return given
    paths = given if isinstance(given, list | tuple) else [given]
    return [Path(path).as_posix() if isinstance(path, PathLike) else path for path in paths]


PATHS = BeforeValidator(_as_paths, json_schema_input_type=str | list[str])
Data = Annotated[tuple[str, ...] | SkipJsonSchema[InstanceOf[MetaSeries]], PATHS]
OnePath = Annotated[str, BeforeValidator(lambda given: _as_paths([given])[0])]


class DataTable(Table):
    """A table that names data. From Python, `data` may also be a `MetaSeries` or DataFrames."""

    data: Data = Field(description="A series folder, or files that `import` reads.")
    prepare: dict[str, Any] = Field({}, description="Options of `import`, for raw files.")

    @model_validator(mode="before")
    @classmethod
    def _read_frames(cls, given: Any) -> Any:
        """No file can name a DataFrame, so it is prepared at once, and the series stands in its place."""
        data: Any = given.get("data") if isinstance(given, dict) else None
        items = data if isinstance(data, list | tuple) else [data]
        if not any(isinstance(item, pd.DataFrame) for item in items) or not isinstance(given.get("prepare", {}), dict):
            return given
        return given | {"data": load(data, **(cls.raw_options() | given.get("prepare", {}))), "prepare": {}}

    @classmethod
    def raw_options(cls) -> dict[str, Any]:
        """The options of `import` that this table's raw data is read with, unless `prepare` states them."""
        return {}
