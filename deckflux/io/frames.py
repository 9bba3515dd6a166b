"""Parquet files and pandas DataFrames as grids, so that they read like the same table in CSV."""

import datetime
import io
from collections.abc import Iterable, Sequence
from os import PathLike
from pathlib import Path, PurePath
from typing import Any, cast
from urllib.parse import unquote

import numpy as np
import pandas as pd
from pandas.api.types import is_integer_dtype

from deckflux.core.errors import InputError, import_extra
from deckflux.core.period_labels import is_date
from deckflux.io.files import Content, StrPath
from deckflux.io.grids import Grid, categorical, tidy
from deckflux.io.limits import check_cells, check_unpacked_size

_NO_PARTITION = "__HIVE_DEFAULT_PARTITION__"


def parquet_grid(content: Content) -> Grid:
    """Folders such as `date=2026-03-02` above the file are columns too. Columns of lists or records are left out."""
    try:
        arrow = import_extra("pyarrow", "parquet")
    except InputError as error:
        raise InputError(error.cause, content.name) from None
    parquet = import_extra("pyarrow.parquet", "parquet")
    try:
        file = parquet.ParquetFile(io.BytesIO(content.data))
        facts = file.metadata
        check_cells(facts.num_rows, len(file.schema_arrow), content.name)
        size = sum(facts.row_group(at).total_byte_size for at in range(facts.num_row_groups))
        check_unpacked_size(size, content.name)
        flat = [field.name for field in file.schema_arrow if not arrow.types.is_nested(field.type)]
        frame = file.read(flat).to_pandas(strings_to_categorical=True, integer_object_nulls=True, self_destruct=True)
    except (arrow.ArrowException, OSError) as error:
        raise InputError(f"the Parquet file is cut short or damaged ({error})", content.name) from None
    for key, value in partitions(content.name).items():
        if key not in frame:
            frame[key] = pd.Categorical.from_codes(np.zeros(len(frame), np.int8), pd.Index([value]))
    return frame_grid(frame, content.name)


def paths_and_grids(data: StrPath | pd.DataFrame | Sequence[StrPath | pd.DataFrame]) -> tuple[list[Path], list[Grid]]:
    """The paths among what a user gave, and the DataFrames as grids, which messages call by their places in a list."""
    is_one = isinstance(data, str | PathLike | pd.DataFrame | pd.Series) or not isinstance(data, Iterable)
    items: list[Any] = [data] if is_one else list(cast(Iterable[Any], data))
    paths, grids = [], []
    for place, item in enumerate(items, start=1):
        if isinstance(item, pd.DataFrame):
            grids.append(frame_grid(item, f"DataFrame {place}" if len(items) > 1 else "DataFrame"))
        elif isinstance(item, str | PathLike):
            paths.append(Path(item).expanduser())
        else:
            raise InputError(f"data should be paths or pandas DataFrames, not a {type(item).__name__}")
    return paths, grids


def frame_grid(frame: pd.DataFrame, name: str) -> Grid:
    """The header is row 0, and the others count from 1. An index that is more than row numbers is a column."""
    check_cells(*frame.shape, name)
    columns = [(header, frame.index.get_level_values(level)) for level, header in _index_headers(frame).items()]
    columns += [(_header(label), pd.Index(frame.iloc[:, at])) for at, label in enumerate(frame.columns)]
    if not columns:
        return Grid(name, pd.DataFrame())
    cells = pd.DataFrame({at: _cells(header, column) for at, (header, column) in enumerate(columns)})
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


def _index_headers(frame: pd.DataFrame) -> dict[int, str]:
    headers = {}
    for level, label in enumerate(frame.index.names):
        labels = frame.index.get_level_values(level)
        if label is not None and label not in list(frame.columns):
            headers[level] = _header(label)
        elif label is None and len(labels) and not is_integer_dtype(labels):
            headers[level] = "period" if is_date(_text(labels[0])) else "name"
    return headers


def _header(label: Any) -> str:
    return " ".join(filter(None, map(_text, label))) if isinstance(label, tuple) else _text(label)


def _cells(header: str, column: pd.Index) -> pd.Categorical:
    """Each distinct value is spelled once."""
    try:
        codes, distinct = pd.factorize(column)
    except TypeError:  # lists or dictionaries
        codes, distinct = np.full(len(column), -1), column[:0]
    if isinstance(distinct, pd.DatetimeIndex):
        moments = distinct.tz_convert(None) if distinct.tz else distinct
        unit: Any = "D" if (moments == moments.normalize()).all() else "s"
        texts = np.datetime_as_string(moments.to_numpy(), unit).tolist()
    else:
        texts = [_text(value) for value in np.asarray(distinct)]
    # Missing values have the code -1, and so take the last text.
    return categorical(np.array([header, *texts, ""], object)).take(np.append(0, np.where(codes < 0, -1, codes + 1)))


def _text(value: Any) -> str:
    if isinstance(value, str):
        return value
    if isinstance(value, pd.Period):
        value = value.start_time
    if isinstance(value, datetime.date):
        return value.isoformat().removesuffix("T00:00:00")
    if isinstance(value, float | np.floating):
        return str(int(value)) if float(value).is_integer() else f"{float(str(value)):.15g}"  # float32 0.6 is 0.6
    if isinstance(value, bytes):
        return value.decode(errors="replace")
    return "" if value is None else str(value)
