"""What readers are offered: an unpacked file and, from the readers that open one, its JSON or its grids."""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import pandas as pd

from deckflux.core.errors import InputError
from deckflux.core.notes import Note, warn
from deckflux.io.dates import parse_dates
from deckflux.io.files import Content, StrPath, in_file, plain_name, unpack
from deckflux.io.grids import Grid, parquet_grid, sheet_grids, text_grid
from deckflux.io.text import ASSUMED, CodePage, parse_json, to_utf8
from deckflux.io.values import CellError, clean

_JSON_START = re.compile(r'\s*(\{|\[\s*[\[{"\]\d])')


@dataclass(frozen=True, eq=False)
class File:
    """An unpacked file, which is decoded once, when a reader first asks for its text."""

    content: Content
    code_page: CodePage = ASSUMED
    notes: list[Note] | None = None  # for the warning that a code page was assumed; see `warn`

    @property
    def name(self) -> str:
        return self.content.name

    @cached_property
    def utf8(self) -> bytes:
        r"""The text, with "\n" for every line end. Raises `NotTextError`."""
        return to_utf8(self.content.data, self.name, self.code_page, self.notes)

    @property
    def text(self) -> str:
        return self.utf8.decode()

    @property
    def has_json_name(self) -> bool:
        return plain_name(self.name).casefold().endswith((".json", ".jsonl"))

    @property
    def is_json(self) -> bool:
        """Whether it is meant as JSON, by its name or its first characters."""
        return not self.content.is_binary_table and (self.has_json_name or _JSON_START.match(self.head()) is not None)

    def json(self) -> Any:
        return parse_json(self.text, self.name)

    def head(self, size: int = 5000) -> str:
        """The text in the first `size` bytes."""
        return self.utf8[:size].decode(errors="ignore")

    def grids(self) -> list[Grid]:
        """One grid for a text or Parquet file, and one for each visible sheet. Empty ones are left out."""
        if self.content.is_workbook:
            grids = sheet_grids(self.content)
        else:
            grids = [parquet_grid(self.content) if self.content.is_parquet else text_grid(self.utf8, self.name)]
        return [grid for grid in grids if len(grid.cells)]


@dataclass(frozen=True, eq=False)
class Json:
    """A parsed JSON file."""

    name: str
    document: Any = field(repr=False)


Source = File | Json | Grid


def files_in(path: StrPath, code_page: CodePage = ASSUMED, notes: list[Note] | None = None) -> Iterator[File]:
    """The file itself, what a gzip holds, or each member of a zip."""
    return (File(content, code_page, notes) for content in unpack(path))


def warn_of_grids(grids: Iterable[Grid], notes: list[Note] | None = None) -> None:
    """Pass each grid's caution to `warn`, once for each sheet."""
    for note in dict.fromkeys(in_file(replace(grid, title=None).name, grid.caution) for grid in grids if grid.caution):
        warn(note, notes)


def grids_of(files: Iterable[File], name: StrPath, notes: list[Note] | None) -> list[Grid]:
    """All grids of these files, which an error calls `name`. There is at least one."""
    grids = [grid for file in files for grid in file.grids()]
    if not grids:
        raise InputError("the file is empty", name)
    warn_of_grids(grids, notes)
    return grids


# Values in JSON as programs store them: a number may be 4, 4.0 or "4", and a text may be null.


def text_of(value: object) -> str:
    return "" if value is None else clean(str(value))


def whole_of(value: object) -> int | None:
    """The value as a whole number that is not negative; None if it is none."""
    text = str(value).strip().removesuffix(".0")
    return int(text) if text.isdecimal() and len(text) < 16 else None


def moment_of(value: object) -> pd.Timestamp | None:
    """The value as a time, to the second; None if it is no date."""
    with suppress(CellError):
        if pd.notna(moment := parse_dates([text_of(value)])[0]):
            return moment.floor("s")
    return None


def number_in(record: Any, key: str, file: str, place: str, *, is_percent: bool = False) -> float:
    """The count of games, or the percent, under `key`. Anything else is an error."""
    value = record.get(key) if isinstance(record, dict) else None
    if isinstance(value, str) and re.fullmatch(r"\s*\d+(\.\d+)?\s*", value):
        value = float(value)
    most, wanted = (100, "a percent from 0 to 100") if is_percent else (1e15, "a count of games")
    if isinstance(value, bool) or not isinstance(value, int | float) or not 0 <= value <= most:
        raise InputError(f"{key} is {'missing' if value is None else repr(value)}; it should be {wanted}", file, place)
    return float(value)
