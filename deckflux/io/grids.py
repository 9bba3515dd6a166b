"""Delimited text and workbook sheets as grids of text cells that remember their line."""

import csv
import datetime
import io
import re
import warnings
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from typing import Any

import numpy as np
import pandas as pd

from deckflux.core.errors import InputError
from deckflux.io.files import Content
from deckflux.io.limits import check_cells
from deckflux.io.values import clean

_DELIMITERS = ("\t", ";", ",", "|")  # a tie goes to the earlier: commas may be decimal
_SAMPLE_ROWS = 200
_HEAD_ROWS = 30
_DECORATION = re.compile(r"```\w*|:?-{3,}:?|sep=.?")


@dataclass(frozen=True, eq=False)
class Grid:
    """The rows that hold something. `cells` is categorical clean text, indexed by line (or sheet row) from 1."""

    file: str
    cells: pd.DataFrame
    decimal: str | None = None  # the decimal mark that the format suggests
    sheet: str | None = None
    unit: str = "line"  # what messages call a row

    @property
    def name(self) -> str:
        return f"{self.file}, sheet {self.sheet!r}" if self.sheet else self.file

    @cached_property
    def head(self) -> dict[int, list[str]]:
        """The first rows by line: where a header may be."""
        first = self.cells.head(_HEAD_ROWS)
        return dict(zip(first.index.tolist(), first.to_numpy(object).tolist(), strict=True))

    def place(self, line: int) -> str:
        return f"{self.unit} {line}"


def text_grid(text: bytes, file: str) -> Grid:
    """From what `to_utf8` gives."""
    sample = text[:1_000_000].decode(errors="ignore")
    delimiter = _find_delimiter(sample)
    width = max(map(len, _sample_rows(sample, delimiter)), default=0)
    if not width:
        return Grid(file, pd.DataFrame())
    check_cells(text.count(b"\n"), width, file)
    try:
        cells = _parse(text, delimiter, width)
    except pd.errors.EmptyDataError:
        return Grid(file, pd.DataFrame())
    except pd.errors.ParserError as error:
        raise _broken_text(str(error), file) from None
    breaks = sum(_per_cell(cells[column], lambda text: text.count("\n")) for column in cells) if b'"' in text else 0
    cells.index = pd.Index(np.arange(1, len(cells) + 1) + (np.cumsum(breaks) - breaks))
    return Grid(file, _tidy(cells), decimal="," if delimiter == ";" else None)


def recode(column: pd.Series, texts: Iterable[str]) -> pd.Series:
    """Give a categorical column new texts, one for each category; categories may merge."""
    values = _categorical(np.array(list(texts), dtype=object)).take(column.cat.codes.to_numpy())
    return pd.Series(values, index=column.index, name=column.name)


def _parse(text: bytes, delimiter: str, width: int) -> pd.DataFrame:
    cells = pd.read_csv(
        io.BytesIO(text),
        sep=delimiter,
        header=None,
        names=list(range(width)),
        dtype=object,  # asking for categories would sort them again and again
        na_filter=False,
        skip_blank_lines=False,
        skipinitialspace=True,
    )
    # Each column's texts are let go as soon as they are coded.
    return pd.DataFrame({at: _categorical(cells.pop(at).to_numpy()) for at in cells.columns.tolist()})


def _categorical(texts: np.ndarray) -> pd.Categorical:
    codes, categories = pd.factorize(texts)
    return pd.Categorical.from_codes(codes, pd.Index(categories, dtype=object))


def _per_cell(column: pd.Series, measure: Any) -> Any:
    return np.array([measure(text) for text in column.cat.categories.tolist()], int)[column.cat.codes.to_numpy()]


def _tidy(cells: pd.DataFrame) -> pd.DataFrame:
    cells = pd.DataFrame({at: recode(cells[at], map(clean, cells[at].cat.categories.tolist())) for at in cells})
    used = np.zeros(len(cells), bool)
    for at in cells:
        used |= _per_cell(cells[at], lambda text: bool(text) and not _DECORATION.fullmatch(text)) > 0
    return cells if used.all() else cells[used]


def _sample_rows(sample: str, delimiter: str) -> list[list[str]]:
    rows: list[list[str]] = []
    try:
        rows.extend(islice(csv.reader(io.StringIO(sample), delimiter=delimiter, skipinitialspace=True), _SAMPLE_ROWS))
    except csv.Error:  # an unclosed quote, which the full parse reports with its line
        rows.append([""])
    return rows


def _find_delimiter(sample: str) -> str:
    """The one that splits most lines alike."""
    if declared := re.match(r'"?sep=(.)"?\n', sample):
        return declared[1]

    def score(delimiter: str) -> float:
        widths = [len(row) for row in _sample_rows(sample, delimiter) if len(row) > 1]
        return len(widths) + max(Counter(widths).values(), default=0) / 2

    return max(_DELIMITERS, key=score)


def _broken_text(message: str, file: str) -> InputError:
    if found := re.search(r"Expected (\d+) fields in line (\d+), saw (\d+)", message):
        cause = f"this line has {found[3]} cells and the lines above have {found[1]}; quote text that holds a separator"
        return InputError(cause, file, f"line {found[2]}")
    if found := re.search(r"inside string starting at row (\d+)", message):
        return InputError("a quotation mark opens here and is never closed", file, f"line {int(found[1]) + 1}")
    return InputError(f"cannot be read as a table ({message.strip()})", file)


def sheet_grids(content: Content) -> list[Grid]:
    """One for each visible sheet of a workbook."""
    import openpyxl

    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # about styles and extensions, which are not read
            book = openpyxl.load_workbook(io.BytesIO(content.data), read_only=True, data_only=True)
            sheets = {sheet.title: _sheet_rows(sheet) for sheet in book.worksheets if sheet.sheet_state == "visible"}
    except Exception as error:  # openpyxl raises whatever its XML parser meets
        raise InputError(f"the workbook is damaged ({error})", content.name) from None
    grids = []
    for title, rows in sheets.items():
        check_cells(len(rows), max(map(len, rows.values()), default=0), content.name)
        cells = pd.DataFrame(list(rows.values()), index=list(rows), dtype=object).fillna("")
        cells = pd.DataFrame({at: _categorical(cells[at].to_numpy()) for at in cells}, index=cells.index)
        grids.append(Grid(content.name, _tidy(cells), decimal=".", sheet=title, unit="row"))
    return grids


def _sheet_rows(sheet: Any) -> dict[int, list[str]]:
    sheet.reset_dimensions()  # some programs state a wrong size
    rows = {}
    for line, row in enumerate(sheet.iter_rows(), start=1):
        texts = [_cell_text(cell) for cell in row]
        while texts and not texts[-1]:  # cells that are only formatted
            texts.pop()
        if texts:
            rows[line] = texts
    return rows


def _cell_text(cell: Any) -> str:
    value = cell.value
    if isinstance(value, datetime.datetime):
        return value.isoformat().removesuffix("T00:00:00")
    if isinstance(value, int | float) and not isinstance(value, bool):
        return f"{value * 100:.15g}%" if "%" in (cell.number_format or "") else f"{value:.15g}"
    return "" if value is None else str(value)
