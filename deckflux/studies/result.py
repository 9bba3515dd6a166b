"""What every study returns: pandas tables that can show, plot and save themselves."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from deckflux.io.csv_text import write_csv
from deckflux.io.files import StrPath
from deckflux.io.output import output_folder
from deckflux.reports.numbers import format_table, percent
from deckflux.reports.page import Page, prose_html, table_html

if TYPE_CHECKING:
    from matplotlib.figure import Figure

Formats = Mapping[str, Callable[[float], str]]

_ROWS_SHOWN = 20
_FRACTIONS = ("share", "win_rate", "fraction")


class Result(ABC):
    """The base of every study's result."""

    @property
    @abstractmethod
    def answer(self) -> str:
        """The finding, in a sentence or two."""

    @property
    @abstractmethod
    def table(self) -> pd.DataFrame:
        """The main table."""

    @abstractmethod
    def plot(self) -> "Figure":
        """The main figure."""

    @abstractmethod
    def report(self) -> Page:
        """The whole report."""

    @abstractmethod
    def to_json(self) -> dict[str, Any]:
        """What the command prints with `--json`."""

    def save(self, out: StrPath) -> Path:
        """Write `report.html` and each of its tables as CSV into the folder `out`, and return the report's path."""
        page = self.report()
        with output_folder(Path(out)) as folder:
            for name, table in page.tables.items():
                write_csv(table, folder / "tables" / f"{name}.csv")
            for name, text in self._files_that_hold_paths(Path(out)).items():
                (folder / name).write_text(text, "utf-8")
            self._write_files(folder)
            (folder / "report.html").write_text(page.html(), "utf-8")  # last, as figures may be drawn meanwhile
        return Path(out) / "report.html"

    def readable(self, table: pd.DataFrame | None = None) -> pd.DataFrame:
        """One of this result's tables, by default the main one, as text: in percent and points, as in its report."""
        table = self.table if table is None else table
        header, rows, _ = format_table(table, self._all_formats(table))
        return pd.DataFrame(rows, table.index, header)

    def _formats(self, table: pd.DataFrame) -> Formats:
        """How the columns of one of this result's tables read. Shares and win rates need no entry."""
        return {}

    def _all_formats(self, table: pd.DataFrame) -> Formats:
        fractions = (str(name) for name in table.select_dtypes("float") if str(name).endswith(_FRACTIONS))
        return {**dict.fromkeys(fractions, percent), **self._formats(table)}

    def _glance(self) -> pd.DataFrame:
        """What a notebook shows under the answer."""
        return self.table

    def _write_files(self, folder: Path) -> None:  # noqa: B027
        """Write whatever else belongs beside the report."""

    def _files_that_hold_paths(self, out: Path) -> dict[str, str]:
        """The names and texts of files that must know where they will end up."""
        return {}

    def _repr_html_(self) -> str:
        table = self._glance()
        blocks = [f"<p><b>{prose_html(self.answer)}</b></p>"]
        blocks += [f"<p><i>Warning: {prose_html(warning)}</i></p>" for warning in getattr(self, "warnings", ())]
        blocks.append(table_html(table.head(_ROWS_SHOWN), self._all_formats(table)))
        if len(table) > _ROWS_SHOWN:
            blocks.append(f"<p>The first {_ROWS_SHOWN} of {len(table):,} rows.</p>")
        # These classes stop Jupyter from typesetting a name such as "$5 Aggro $" as mathematics.
        return f'<div class="tex2jax_ignore mathjax_ignore">{"".join(blocks)}</div>'

    def __repr__(self) -> str:
        return f"<{type(self).__name__}: {self.answer}>"


def jsonable(value: Any) -> Any:
    """Plain Python for `json.dumps`: a table becomes a list of records, and a missing value None."""
    if isinstance(value, pd.DataFrame):
        return jsonable(value.to_dict("records"))
    if isinstance(value, Mapping):
        return {str(key): jsonable(item) for key, item in value.items()}
    if isinstance(value, np.ndarray | np.generic):
        return jsonable(value.tolist())
    if isinstance(value, list | tuple):
        return [jsonable(item) for item in value]
    if value is pd.NA or value is pd.NaT or (isinstance(value, float) and not math.isfinite(value)):
        return None
    return str(value) if isinstance(value, Path) else value
