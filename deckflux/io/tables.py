"""A table: columns with known roles, indexed by line. Every error names the file, the line and the column."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from deckflux.core.arrays import Bools
from deckflux.core.errors import InputError
from deckflux.core.names import fold
from deckflux.core.notes import Note
from deckflux.io import values
from deckflux.io.dates import DateOrder, parse_dates
from deckflux.io.files import short_names
from deckflux.io.grids import Grid
from deckflux.io.headers import position_of
from deckflux.io.period_texts import in_seasons, in_year, needs_year, parse_periods

_TOTALS = frozenset({"total", "totals", "grand total", "subtotal", "sum", "overall", "average", "gesamt", "summe"})
TOTAL_ROWS = "of totals"


def first_line(marked: pd.Series) -> int:
    return int(marked.index[int(marked.argmax())])


def is_total(text: str) -> bool:
    return fold(text).rstrip(":") in _TOTALS


def is_unit(text: str) -> bool:
    return re.fullmatch(r"|-|%|[(\[].*[)\]]", text) is not None


@dataclass(frozen=True, eq=False)
class Table:
    """The rows under a header. `cells` holds categorical text by column position, indexed by line."""

    grid: Grid
    cells: pd.DataFrame
    headers: tuple[str, ...]
    roles: Mapping[str, int]  # role -> column position
    date_order: DateOrder | None = None
    keeps_numbers: bool = False  # a week such as 202401 stays that number
    named: frozenset[str] = frozenset()  # the roles that the user settled
    left_out: tuple[tuple[str, pd.DataFrame], ...] = ()  # rows that are no data, by the words that end "2 rows ..."

    @property
    def file(self) -> str:
        return self.grid.name

    @property
    def short_name(self) -> str:
        return short_names([self.file])

    def __contains__(self, role: object) -> bool:
        return role in self.roles

    def __len__(self) -> int:
        return len(self.cells)

    def header(self, role: str) -> str:
        return self.headers[self.roles[role]]

    def rows(self, keep: Any) -> "Table":
        """The table with only the rows that a Boolean mask keeps."""
        return self if np.all(keep) else replace(self, cells=self.cells[keep])

    def without(self, unwanted: Any, reason: str) -> "Table":
        """The table without the rows that a Boolean mask marks, which it remembers for the account."""
        if not np.any(unwanted):
            return self
        return replace(self, cells=self.cells[~unwanted], left_out=(*self.left_out, (reason, self.cells[unwanted])))

    def without_roles(self, *unwanted: str) -> "Table":
        return replace(self, roles={role: at for role, at in self.roles.items() if role not in unwanted})

    def with_roles_renamed(self, **new: str) -> "Table":
        named = frozenset(new.get(role, role) for role in self.named)
        return replace(self, roles={new.get(role, role): at for role, at in self.roles.items()}, named=named)

    def with_column(self, header: str) -> "Table | None":
        """The table with `header` as one more role, or None if no column has that header."""
        if (at := position_of(header, self.headers)) is not None:
            return replace(self, roles={**self.roles, header: at})
        return self if header in self else None

    def error(self, cause: str, line: int | None = None, role: str | None = None) -> InputError:
        place = [self.grid.place(line)] if line is not None else []
        place += [f"column {self.header(role)!r}"] if role is not None else []
        return InputError(cause, self.file, ", ".join(place) or None)

    def warning(self, text: str) -> Note:
        return Note(f"in {self.short_name}, {text}.", "warning")

    def place_of_first(self, marked: pd.Series) -> str:
        return self.grid.place(first_line(marked))

    def refuse(self, bad: pd.Series, cause: str, role: str | None = None) -> None:
        """Raise for the first row that `bad` marks. "{}" in `cause` stands for its cell in the column `role`."""
        if bad.any():
            line = first_line(bad)
            if role:  # a wide sheet has several rows to a line
                cells = self.text(role).loc[[line]][bad.loc[[line]].to_numpy()]
                cause = cause.replace("{}", repr(cells.iloc[0]))
            raise self.error(cause, line, role)

    def text(self, role: str) -> pd.Series:
        """Categorical text; "" where blank or where the table has no such column."""
        if role not in self:
            return pd.Series("", index=self.cells.index, dtype="category")
        column = self.cells[self.roles[role]]
        codes = column.cat.codes.to_numpy()
        used = np.bincount(codes, minlength=len(column.cat.categories)) > 0
        kept = pd.Categorical.from_codes((np.cumsum(used) - 1)[codes], column.cat.categories[used])
        return pd.Series(kept, index=column.index)

    def names(self, role: str) -> pd.Series:
        """Text that may not be blank."""
        names = self.text(role)
        if len(names) > 1 and (names == "").all():
            raise self.error("the whole column is empty", role=role)
        self.refuse(names == "", "the cell is empty", role)
        return names

    def marks(self, role: str, test: Callable[[str], object]) -> Bools:
        """For each row, whether its text passes `test`; False if there is no such column."""
        if role not in self:
            return np.zeros(len(self), bool)
        column = self.text(role)
        return np.array([bool(test(text)) for text in column.cat.categories.tolist()], bool)[
            column.cat.codes.to_numpy()
        ]

    def numbers(self, role: str) -> pd.Series:
        """Floats; NaN where blank. A percent sign is dropped, not applied."""
        return self.parsed(role, lambda texts: values.parse_numbers(texts, decimal=self.grid.decimal))

    def counts(self, role: str) -> pd.Series:
        """Floats that are not negative, in which "1,200" is 1200; NaN where blank."""
        counts = self.parsed(role, lambda texts: values.parse_numbers(texts, counts=True, decimal=self.grid.decimal))
        self.refuse(counts < 0, "{} is negative", role)
        return counts

    def rates(self, role: str) -> pd.Series:
        """Fractions from fractions or percents; NaN where blank."""
        return self.parsed(role, lambda texts: values.parse_rates(texts, decimal=self.grid.decimal))

    def dates(self, role: str) -> pd.Series:
        return self.parsed(role, lambda texts: parse_dates(texts, self.date_order))

    def periods(self, role: str) -> pd.Series:
        """Dates, numbers or versions. A day, week or month is joined to the columns "year" and "month"."""
        header = "" if self.keeps_numbers else self.header(role)
        if "year" in self and (dates := self._in_years(role)) is not None:
            return dates
        return self.parsed(role, lambda texts: parse_periods(texts, self.date_order, self.grid.decimal, header))

    def _in_years(self, role: str) -> pd.Series | None:
        if not needs_year(self.text(role).cat.categories.tolist()):
            return None
        parts = pd.DataFrame({name: self.text(name) for name in (role, "year", "month")})
        codes = parts.groupby(list(parts), observed=True, sort=False).ngroup().to_numpy()
        distinct = parts.drop_duplicates()
        if all(map(values.is_blank, distinct["year"])):
            return None
        texts = []
        if fold(self.header("year")) != "season":
            self.refuse((distinct["year"] == "") & (distinct[role] != ""), "the year is missing", "year")
            texts = [in_year(text, self.header(role), *rest) for text, *rest in distinct.to_numpy(object)]
        if not any(texts):
            versions = in_seasons(distinct[role].tolist(), distinct["year"].tolist())
            return None if versions is None else versions.take(codes).set_axis(parts.index)
        try:
            return pd.Series(parse_dates(texts).take(codes), index=parts.index)
        except values.CellError as error:
            raise self.error(str(error), distinct.index[texts.index(error.text)], role) from None

    def parsed(self, role: str, parse: Callable[[list[str]], Any]) -> pd.Series:
        """Parse each distinct text of a column once. `parse` may raise `CellError`."""
        column = self.text(role)
        try:
            parsed = parse(column.cat.categories.tolist())
        except values.CellError as error:
            raise self.error(str(error), first_line(column == error.text), role) from None
        parsed = parsed.array if isinstance(parsed, pd.CategoricalIndex) else np.asarray(parsed)
        return pd.Series(parsed[column.cat.codes.to_numpy()], index=column.index)


def listed(names: Sequence[str], most: int = 8) -> str:
    """A few names, quoted, for a message."""
    given = [name for name in names if name]
    more = f" and {len(given) - most} more" if len(given) > most else ""
    return ", ".join(repr(name[:60]) for name in given[:most]) + more
