"""What every study returns: pandas tables that can show, plot and save themselves."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cached_property
from operator import attrgetter
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np
import pandas as pd

from deckflux.core.notes import Note, merged_warnings, texts_at
from deckflux.io.csv_text import write_csv
from deckflux.io.files import StrPath
from deckflux.io.output import output_folder
from deckflux.reports.numbers import format_table, percent
from deckflux.reports.page import Page, Wording, in_full, prose_html, table_html

if TYPE_CHECKING:
    from matplotlib.figure import Figure

Formats = Mapping[str, Callable[[float], str]]
Declared = tuple[str | tuple[str, str], ...]

_ROWS_SHOWN = 20
_FRACTIONS = ("share", "win_rate", "fraction")


class Result(ABC):
    """The base of every study's result. A subclass declares what is saved and printed, and words and draws it.

    `TABLES` and `JSON` list attributes. An entry is an attribute's name, or a pair of the name to publish and the
    attribute, which may be dotted: `("checks", "verdict.checks")`.
    """

    TABLES: ClassVar[Declared] = ()  # saved as tables/NAME.csv, unless the attribute is None
    JSON: ClassVar[Declared] = ()  # the keys that `--json` prints, in order
    FORMATS: ClassVar[Formats] = {}  # how numbers read, by column; shares and win rates need no entry
    # The codes of the warnings without which the answer misleads. They stand above it, and all others below.
    CHANGES_ANSWER: ClassVar[tuple[str, ...]] = (
        "no_win_rates",
        "shares_look_assigned",
        "launch_unsettled",
        "launch_cycles",
    )

    if TYPE_CHECKING:  # a subclass may give it as a field or as a property

        @property
        def notes(self) -> Sequence[Note]:
            """What to know besides the answer, warnings included."""

    @cached_property
    def warnings(self) -> tuple[str, ...]:
        """The sentences of the notes that are warnings."""
        return tuple(texts_at("warning", self.notes))

    @property
    def remarks(self) -> tuple[Note, ...]:
        """The notes that are not warnings."""
        return tuple(note for note in self.notes if note.level == "info")

    @property
    def warnings_above(self) -> list[Note]:
        """The warnings that change the answer, one of each kind."""
        return [note for note in merged_warnings(self.notes) if note.code in self.CHANGES_ANSWER]

    @property
    def warnings_below(self) -> list[Note]:
        """The other warnings, one of each kind."""
        return [note for note in merged_warnings(self.notes) if note.code not in self.CHANGES_ANSWER]

    @property
    def verdict_word(self) -> str:
        """The answer in a word or two; empty if it is no verdict."""
        return ""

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

    def to_json(self) -> dict[str, Any]:
        """What the command prints with `--json`."""
        return dict(jsonable(self._attributes(self.JSON)))

    def csv_tables(self) -> dict[str, pd.DataFrame]:
        """The tables that `save` writes, by the names of their files."""
        return {name: table for name, table in self._attributes(self.TABLES).items() if table is not None}

    def save(self, out: StrPath, word: Wording = in_full) -> Path:
        """Write `report.html` and each table as CSV, and return the report's path.

        Args:
            out: The folder to write into. Files of your own in it are never overwritten.
            word: Gives the sentences for each note in the report; by default, those of the command line.
        """
        page = self.report()
        with output_folder(Path(out)) as folder:
            for name, table in self.csv_tables().items():
                write_csv(table, folder / "tables" / f"{name}.csv")
            self._write_files(folder, Path(out))
            (folder / "report.html").write_text(page.html(word), "utf-8")  # last, as figures may be drawn meanwhile
        return Path(out) / "report.html"

    def readable(self, table: pd.DataFrame | None = None) -> pd.DataFrame:
        """A table as text, in percent and points, as the report shows it.

        Args:
            table: One of this result's tables, or some of its rows and columns; by default the main one.
        """
        table = self.table if table is None else table
        header, rows, _ = format_table(table, self._all_formats(table))
        return pd.DataFrame(rows, table.index, header)

    def _formats(self, table: pd.DataFrame) -> Formats:
        """Override this only where `FORMATS` will not do, because the formats depend on the table."""
        return self.FORMATS

    def _all_formats(self, table: pd.DataFrame) -> Formats:
        fractions = (str(name) for name in table.select_dtypes("float") if str(name).endswith(_FRACTIONS))
        return {**dict.fromkeys(fractions, percent), **self._formats(table)}

    def _attributes(self, declared: Declared) -> dict[str, Any]:
        pairs = ((entry, entry) if isinstance(entry, str) else entry for entry in declared)
        return {name: attrgetter(attribute)(self) for name, attribute in pairs}

    def _open_page(
        self,
        title: str,
        facts: Iterable[str] = (),
        synthetic: bool = False,
        warn: bool = True,
        details: Iterable[str] = (),
    ) -> Page:
        """The top of the report: the title, a line of the `facts` that are not empty, the answer and the warnings.

        Without `warn`, it is left to the caller to place `warnings_below`.
        """
        page = Page(title, " · ".join(filter(None, [*facts, "synthetic data" if synthetic else ""])))
        page.warning(*self.warnings_above)
        page.answer(self.answer, self.verdict_word)
        page.text(*details)
        page.warning(*self.warnings_below if warn else ())
        return page

    def _glance(self) -> pd.DataFrame:
        """What a notebook shows under the answer."""
        return self.table

    def _write_files(self, folder: Path, out: Path) -> None:  # noqa: B027
        """Write whatever else belongs beside the report into `folder`, which will be published as `out`."""

    def _repr_html_(self) -> str:
        table = self._glance()
        word = f"<mark>{prose_html(self.verdict_word)}</mark> " if self.verdict_word else ""
        blocks = [f"<p>{word}<b>{prose_html(self.answer)}</b></p>"]
        blocks += [f"<p><i>{prose_html(note)}</i></p>" for note in merged_warnings(self.notes)]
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
    if isinstance(value, np.ndarray | np.generic | pd.Series):
        return jsonable(value.tolist())
    if isinstance(value, list | tuple):
        return [jsonable(item) for item in value]
    if value is pd.NA or value is pd.NaT or (isinstance(value, float) and not math.isfinite(value)):
        return None
    return str(value) if isinstance(value, Path) else value
