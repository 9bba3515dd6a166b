"""Grids of text cells that remember their line. Delimited text, workbooks, Parquet, DataFrames and JSON become one."""

import csv
import datetime
import io
import re
import warnings
import zipfile
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import islice, zip_longest
from os import PathLike
from pathlib import Path, PurePath
from typing import Any, cast
from urllib.parse import unquote
from xml.etree.ElementTree import iterparse

import numpy as np
import pandas as pd
from pandas.api.types import is_integer_dtype

from deckflux.core.errors import InputError, import_extra
from deckflux.core.notes import Note, warning
from deckflux.core.period_labels import is_date
from deckflux.core.words import counted
from deckflux.io.dates import period_in
from deckflux.io.files import Content, StrPath
from deckflux.io.limits import check_cells, check_unpacked_size
from deckflux.io.values import UNSTORED, clean

_DELIMITERS = ("\t", ";", ",", "|")  # a tie goes to the earlier: commas may be decimal
_SAMPLE_ROWS = 200
_HEAD_ROWS = 30
_DECORATION = re.compile(r"```\w*|:?-{3,}:?|\+[-=+ ]{3,}\+|sep=.?")


@dataclass(frozen=True, eq=False)
class Grid:
    """A sheet's rows that hold something. `cells` is clean categorical text, indexed by line or sheet row from 1."""

    file: str
    cells: pd.DataFrame
    decimal: str | None = None  # the decimal mark that the format suggests
    sheet: str | None = None
    unit: str = "line"  # what messages call a row
    title: str | None = None  # of one among several tables in a sheet, where it may be ""
    caution: Note | None = None  # a note on the grid as a whole, which may also explain an error in it

    @property
    def name(self) -> str:
        sheet = f"{self.file}, sheet {self.sheet!r}" if self.sheet else self.file
        return f"{sheet}, table {self.title[:40].replace('/', ' ')!r}" if self.title else sheet

    @property
    def period(self) -> str | None:
        """The words for a period in its title, or else in the name of its sheet or file."""
        return period_in(self.title or "") or period_in(f"{self.sheet or ''} {PurePath(self.file).name}")

    @cached_property
    def head(self) -> dict[int, list[str]]:
        """The first rows by line: where a header may be."""
        first = self.cells.head(_HEAD_ROWS)
        return dict(zip(first.index.tolist(), first.to_numpy(object).tolist(), strict=True))

    def place(self, line: int) -> str:
        return f"{self.unit} {line}"


def text_grid(text: bytes, file: str) -> Grid:
    """Delimited text, as `to_utf8` gives it, as a grid."""
    sample = text[:1_000_000].decode(errors="ignore")
    delimiter = _find_delimiter(sample)
    width = max(map(len, _sample_rows(sample, delimiter)), default=0)
    if not width:
        return Grid(file, pd.DataFrame())
    check_cells(lines := text.count(b"\n"), width, file)
    try:
        cells = _parse(text, delimiter, width)
    except pd.errors.EmptyDataError:
        return Grid(file, pd.DataFrame())
    except pd.errors.ParserError as error:
        raise _broken_text(str(error), file) from None
    has_breaks = len(cells) < lines + (not text.endswith(b"\n"))  # within quoted cells
    breaks = sum(per_cell(cells[column], lambda text: text.count("\n")) for column in cells) if has_breaks else 0
    cells.index = pd.Index(np.arange(1, len(cells) + 1) + (np.cumsum(breaks) - breaks))
    return Grid(file, tidy(cells), decimal="," if delimiter == ";" else None)


def cells_of(rows: Mapping[int, Sequence[str]]) -> pd.DataFrame:
    """Categorical columns from rows of any lengths, by line."""
    columns = enumerate(zip_longest(*rows.values(), fillvalue=""))
    return pd.DataFrame({at: categorical(np.array(texts, object)) for at, texts in columns}, index=list(rows))


def recode(column: pd.Series, texts: Iterable[str]) -> pd.Series:
    """Give a categorical column new texts, one for each category; categories may merge."""
    if (texts := list(texts)) == column.cat.categories.tolist():
        return column
    values = categorical(np.array(texts, dtype=object)).take(column.cat.codes.to_numpy())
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
    columns = [column.to_numpy() for _, column in cells.items()][::-1]
    del cells
    return pd.DataFrame({at: categorical(columns.pop()) for at in range(width)})


def categorical(texts: np.ndarray) -> pd.Categorical:
    """The texts as a categorical, with the categories in the order in which they first appear."""
    codes, categories = pd.factorize(texts)
    return pd.Categorical.from_codes(codes, pd.Index(categories, dtype=object), validate=False)


def per_cell(column: pd.Series, measure: Callable[[str], object], dtype: type = int) -> np.ndarray:
    """A measure of each cell of a categorical column, taken once for each distinct text."""
    texts: Any = column.array
    return np.asarray(np.array([*map(measure, texts.categories.tolist())], dtype)[texts.codes])


def tidy(cells: pd.DataFrame) -> pd.DataFrame:
    """Clean the texts, and drop the rows that hold nothing."""
    cells = pd.DataFrame({at: recode(cells[at], map(clean, cells[at].cat.categories.tolist())) for at in cells})
    used = np.zeros(len(cells), bool)
    for at in sorted(cells, key=lambda at: len(cells[at].cat.categories)):  # the quickest column is usually enough
        used |= per_cell(cells[at], lambda text: bool(text) and not _DECORATION.fullmatch(text), bool)
        if used.all():
            return cells
    return cells[used]


def _sample_rows(sample: str, delimiter: str) -> list[list[str]]:
    rows: list[list[str]] = []
    try:
        rows.extend(islice(csv.reader(io.StringIO(sample), delimiter=delimiter, skipinitialspace=True), _SAMPLE_ROWS))
    except csv.Error:  # an unclosed quote, which the full parse reports with its line
        rows.append([""])
    return rows


def _find_delimiter(sample: str) -> str:
    """The delimiter that the file declares, or else the one that splits most lines into equally many cells."""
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


# Workbooks.


_MERGE_OR_FORMULA = re.compile(rb"[<:](mergeCell|f)[ >/]")
_LITERALS = re.compile(r'"[^"]*"|\\.')
_NOT_SHOWN = re.compile(r"[_*].|\[[^\]]*\]")


def sheet_grids(content: Content) -> list[Grid]:
    """A grid for each visible sheet of a workbook, of what its cells show."""
    import openpyxl

    try:
        with warnings.catch_warnings(), zipfile.ZipFile(io.BytesIO(content.data)) as archive:
            warnings.simplefilter("ignore")  # about styles and extensions, which are not read
            book = openpyxl.load_workbook(io.BytesIO(content.data), read_only=True, data_only=True)
            recalculates = b'fullCalcOnLoad="1"' in archive.read("xl/workbook.xml")
            visible: list[Any] = [sheet for sheet in book.worksheets if sheet.sheet_state == "visible"]
            layouts = [_merged_and_unstored(archive.read(sheet._worksheet_path), recalculates) for sheet in visible]
            return [_sheet_grid(content.name, sheet, *layout) for sheet, layout in zip(visible, layouts, strict=True)]
    except InputError:
        raise
    except Exception as error:  # openpyxl raises whatever its XML parser meets
        raise InputError(f"the workbook is damaged ({error})", content.name) from None


def _sheet_grid(file: str, sheet: Any, merged: list[str], unstored: list[str]) -> Grid:
    from openpyxl.utils.cell import coordinate_to_tuple

    sheet.reset_dimensions()  # some programs state a wrong size
    lacking, rows, caution = set(map(coordinate_to_tuple, unstored)), {}, None
    for line, row in enumerate(sheet.iter_rows(), start=1):
        texts = [UNSTORED if lacking and (line, at) in lacking else _cell_text(cell) for at, cell in enumerate(row, 1)]
        while texts and not texts[-1]:  # cells that are only formatted
            texts.pop()
        if texts:
            rows[line] = texts
    _spread_merged(rows, merged)
    check_cells(len(rows), max(map(len, rows.values()), default=0), file)
    if unstored:
        found = f"some formulas have no stored value ({counted(len(unstored), 'cell')}, from {unstored[0]})"
        caution = warning("unstored_formulas", f"{found}; open the workbook in a spreadsheet program and save it.")
    return Grid(file, tidy(cells_of(rows)), decimal=".", sheet=sheet.title, unit="row", caution=caution)


def _merged_and_unstored(xml: bytes, recalculates: bool) -> tuple[list[str], list[str]]:
    """What openpyxl leaves out when it streams a sheet: merged ranges, and the cells of formulas without a value."""
    merged, formulas = [], {}
    for _, element in iterparse(io.BytesIO(xml)) if _MERGE_OR_FORMULA.search(xml) else ():
        tag = element.tag.rpartition("}")[2]
        if tag == "mergeCell":
            merged.append(element.attrib["ref"])
        elif tag == "c" and element.find("{*}f") is not None and "r" in element.attrib:
            # A formula may well give empty text.
            formulas[element.attrib["r"]] = element.findtext("{*}v") or ("" if element.get("t") == "str" else None)
        elif tag == "row":
            element.clear()
    # XlsxWriter stores 0 for every formula, and asks for them to be worked out.
    lacks_all = recalculates and set(formulas.values()) <= {None, "0"}
    return merged, [cell for cell, value in formulas.items() if lacks_all or value is None]


def _spread_merged(rows: dict[int, list[str]], merged: list[str]) -> None:
    """Repeat a merged cell in each row it spans, and put a band such as "Player 1" before the headers under it."""
    from openpyxl.worksheet.cell_range import CellRange

    last_line = max(rows, default=0)
    repeating = {line for line, row in list(rows.items())[:5] if _repeats_a_header(row)}
    for span in map(CellRange, merged):
        first = span.min_col - 1
        text = "".join(rows.get(span.min_row, [])[first : first + 1])
        for line in range(span.min_row + 1, min(span.max_row, last_line) + 1):
            if text and line in rows:
                rows[line] += [""] * (first + 1 - len(rows[line]))
                rows[line][first] = text
        is_band = text and span.max_col > span.min_col and sum(map(bool, rows[span.min_row])) > 1
        if is_band and span.max_row + 1 in repeating:
            under, across = rows[span.max_row + 1], slice(first, span.max_col)
            under[across] = [f"{text} {header}" if header else "" for header in under[across]]


def _repeats_a_header(row: list[str]) -> bool:
    given = [text for text in row if text]
    return len(given) > len(set(given)) and not any(character.isdigit() for text in given for character in text)


def _cell_text(cell: Any) -> str:
    """A value as its format shows it. A percent sign scales a number, unless the sign is quoted or escaped."""
    if isinstance(value := cell.value, bool) or not isinstance(value, int | float):
        return _value_text(value)
    if "%" in (number_format := cell.number_format or ""):
        if "%" in _NOT_SHOWN.sub("", _LITERALS.sub("", number_format)):
            return f"{value * 100:.15g}%"
        if any("%" in literal for literal in _LITERALS.findall(number_format)):
            return f"{value:.15g}%"
    is_patch = number_format == "0.00" and value % 1 and round(value, 2) == value  # such as 14.10
    return f"{value:.2f}" if is_patch else f"{value:.15g}"


# Parquet files and DataFrames, which are to read like the same table in CSV.


_MOST_PARQUET_ROWS = 10_000_000
_NO_PARTITION = "__HIVE_DEFAULT_PARTITION__"


def parquet_grid(content: Content) -> Grid:
    """A Parquet file, without nested columns. Folders such as `date=2026-03-02` above it are columns too."""
    try:
        arrow = import_extra("pyarrow", "parquet")
    except InputError as error:
        raise error.at(content.name) from None
    parquet = import_extra("pyarrow.parquet", "parquet")
    try:
        file = parquet.ParquetFile(io.BytesIO(content.data))
        facts = file.metadata
        if facts.num_rows > _MOST_PARQUET_ROWS:  # equal rows pack into almost nothing
            cause = f"{facts.num_rows:,} rows are more than the limit of {_MOST_PARQUET_ROWS:,}; split the file"
            raise InputError(cause, content.name, code="too_many_rows")
        check_cells(facts.num_rows, len(file.schema_arrow), content.name)
        size = sum(facts.row_group(at).total_byte_size for at in range(facts.num_row_groups))
        check_unpacked_size(size, content.name)
        flat = [field.name for field in file.schema_arrow if not arrow.types.is_nested(field.type)]
        # As dictionaries, texts that come again and again are held once.
        file = parquet.ParquetFile(io.BytesIO(content.data), read_dictionary=flat)
        frame = file.read(flat).to_pandas(strings_to_categorical=True, integer_object_nulls=True, self_destruct=True)
    except (arrow.ArrowException, OSError) as error:
        raise InputError(f"the Parquet file is cut short or damaged ({error})", content.name) from None
    for key, value in partitions(content.name).items():
        if key not in frame:
            frame[key] = pd.Categorical.from_codes(np.zeros(len(frame), np.int8), pd.Index([value]))
    return _frame_grid(frame, content.name)


def paths_and_grids(data: StrPath | pd.DataFrame | Sequence[StrPath | pd.DataFrame]) -> tuple[list[Path], list[Grid]]:
    """The paths among what a user gave, and the DataFrames as grids, which messages call by their places in a list."""
    is_one = isinstance(data, str | PathLike | pd.DataFrame | pd.Series) or not isinstance(data, Iterable)
    items: list[Any] = [data] if is_one else list(cast(Iterable[Any], data))
    paths, grids = [], []
    for place, item in enumerate(items, start=1):
        if isinstance(item, pd.DataFrame):
            grids.append(_frame_grid(item, f"DataFrame {place}" if len(items) > 1 else "DataFrame"))
        elif isinstance(item, str | PathLike):
            paths.append(Path(item).expanduser())
        else:
            raise InputError(f"data should be paths or pandas DataFrames, not a {type(item).__name__}")
    return paths, grids


def _frame_grid(frame: pd.DataFrame, name: str) -> Grid:
    """A DataFrame, with its header as row 0. An index that is more than row numbers becomes a column."""
    check_cells(*frame.shape, name)
    columns = []
    for level, label in enumerate(frame.index.names):
        labels = frame.index.get_level_values(level)
        if label is not None and label not in list(frame.columns):
            columns.append((_value_text(label), labels))
        elif label is None and len(labels) and not is_integer_dtype(labels):
            columns.append(("period" if is_date(_value_text(labels[0])) else "name", labels))
    for label, column in frame.items():
        # An index cannot hold half-precision numbers. By way of their texts, 0.6 stays 0.6.
        widened = column.astype(str).astype(float) if column.dtype == np.float16 else column
        columns.append((_value_text(label), pd.Index(widened)))
    if not columns:
        return Grid(name, pd.DataFrame())
    cells = pd.DataFrame({at: _frame_cells(header, column) for at, (header, column) in enumerate(columns)})
    if frame.columns.equals(pd.RangeIndex(frame.shape[1])) and len(columns) == frame.shape[1]:
        cells = cells.iloc[1:]  # as read with header=None
    return Grid(name, tidy(cells), decimal=".", unit="row")


def partitions(name: str) -> dict[str, str]:
    """The columns that the folders above a file name."""
    found = {}
    for folder in PurePath(name).parts[-2::-1]:
        key, equals, value = folder.partition("=")
        if not equals:
            break
        found[key] = "" if value == _NO_PARTITION else unquote(value)
    return found


def _frame_cells(header: str, column: pd.Index) -> pd.Categorical:
    """A column as text under its header. Each distinct value is converted only once."""
    try:
        codes, distinct = pd.factorize(column)
    except TypeError:  # lists or dictionaries
        codes, distinct = np.full(len(column), -1), column[:0]
    if isinstance(distinct, pd.DatetimeIndex):
        moments = distinct.tz_localize(None)  # a time with a zone keeps its own day
        unit: Any = "D" if (moments == moments.normalize()).all() else "s"
        texts = np.datetime_as_string(moments.to_numpy(), unit).tolist()
    else:
        texts = [_value_text(value) for value in np.asarray(distinct)]
    # Missing values have the code -1, and so take the last text.
    return categorical(np.array([header, *texts, ""], object)).take(np.append(0, np.where(codes < 0, -1, codes + 1)))


def _value_text(value: Any) -> str:
    if isinstance(value, str):
        return value
    if isinstance(value, tuple):  # a header of several levels
        return " ".join(filter(None, map(_value_text, value)))
    if isinstance(value, pd.Period):
        value = value.start_time
    if isinstance(value, datetime.date):
        return value.isoformat().removesuffix("T00:00:00")
    if isinstance(value, float | np.floating):
        return str(int(value)) if float(value).is_integer() else f"{float(str(value)):.15g}"  # float32 0.6 is 0.6
    if isinstance(value, bytes):
        return value.decode(errors="replace")
    return "" if value is None else str(value)


# JSON, in which a list of records is a table and their nested fields are its columns.


_DEEPEST_FIELD = 3
_MOST_SEATS = 6


def record_grids(document: Any, file: str) -> list[Grid]:
    """A grid for the document if it is a list of records, or else for each such list under one of its keys."""
    lists = document if isinstance(document, dict) else {"": document}
    tables = {key: rows for key, rows in lists.items() if isinstance(rows, list) and rows and isinstance(rows[0], dict)}
    # A date beside the lists is that of all their records.
    dates = {key: value for key, value in lists.items() if key.casefold() == "date" and isinstance(value, str)}
    grids = []
    for key, records in tables.items():
        if odd := [number for number, record in enumerate(records, start=1) if not isinstance(record, dict)]:
            raise InputError("this is not a record, as those before it are", file, f"record {odd[0]}")
        rows = [dict(_fields(dates | record)) for record in records]
        headers = list(dict.fromkeys(header for row in rows for header in row))
        check_cells(len(rows), len(headers), file)
        columns = (np.array([header, *(row.get(header, "") for row in rows)], object) for header in headers)
        cells = tidy(pd.DataFrame(dict(enumerate(map(categorical, columns)))))
        grids.append(Grid(file, cells, decimal=".", unit="record", title=key if len(tables) > 1 else None))
    return grids


def _fields(record: dict[str, Any], path: tuple[str, ...] = ()) -> Iterator[tuple[str, str]]:
    for key, value in record.items():
        if isinstance(value, dict) and len(path) < _DEEPEST_FIELD:
            yield from _fields(value, (*path, key))
        elif key == "players" and isinstance(value, list) and len(value) <= _MOST_SEATS and not path:
            yield from _fields({f"player {seat}": each for seat, each in enumerate(value, start=1)})
        elif value is not None and not isinstance(value, dict | list):
            yield ".".join((*path, key)), _value_text(value)
