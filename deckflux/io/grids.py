"""Grids of text cells that remember their line, which every table becomes; and delimited text as one."""

import csv
import io
import re
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import islice, zip_longest
from pathlib import PurePath

import numpy as np
import pandas as pd

from deckflux.core.arrays import Ints
from deckflux.core.errors import InputError
from deckflux.io.limits import check_cells
from deckflux.io.period_texts import period_in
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
    title: str | None = None  # of one among several tables in a sheet, where it may be ""
    doubt: str | None = None  # a warning about the grid as a whole, which may also explain an error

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
    return pd.DataFrame({at: categorical(cells.pop(at).to_numpy()) for at in cells.columns.tolist()})


def categorical(texts: np.ndarray) -> pd.Categorical:
    """With the categories in the order in which they first appear."""
    codes, categories = pd.factorize(texts)
    return pd.Categorical.from_codes(codes, pd.Index(categories, dtype=object))


def _per_cell(column: pd.Series, measure: Callable[[str], int]) -> Ints:
    return np.array([measure(text) for text in column.cat.categories.tolist()], int)[column.cat.codes.to_numpy()]


def tidy(cells: pd.DataFrame) -> pd.DataFrame:
    """Clean the texts, and drop the rows that hold nothing."""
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
