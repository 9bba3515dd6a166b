"""Tables whose columns have roles, found in a file by their headers. Errors name file, line and column."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any

import numpy as np
import pandas as pd

from deckflux.core.arrays import Bools
from deckflux.core.errors import InputError
from deckflux.core.names import fold
from deckflux.core.notes import Note, warning
from deckflux.core.words import quoted
from deckflux.io import values
from deckflux.io.dates import DateOrder, in_seasons, in_year, needs_year, parse_dates, parse_periods
from deckflux.io.files import StrPath, in_file, short_names
from deckflux.io.grids import Grid, per_cell
from deckflux.io.sources import files_in, grids_of
from deckflux.io.text import ASSUMED, CodePage

# Role -> other headers for it, best first. Letter case, spaces, punctuation and "(units)" do not count.
Synonyms = Mapping[str, Sequence[str]]

_short_periods = lru_cache(maxsize=1024)(parse_periods)  # each of many small files is asked for them repeatedly
_BLANK = pd.CategoricalDtype([""])
NO_COLUMN = "none"  # as in --columns period=none


@lru_cache(maxsize=4096)  # each reader asks about the same headers
def header_key(header: str) -> str:
    """The form in which headers are compared."""
    text = re.sub(r"(?<=\w)\s*[(\[].*[)\]]$", "", fold(header))
    return re.sub(r"[\W_]+", "", text.replace("%", "pct").replace("#", "number"))


def position_of(header: str, row: Sequence[str]) -> int | None:
    """The position of a header that the user typed. An exact match goes first: "Wins (P2)" is not "Wins (P1)"."""
    for form in (fold, header_key):
        forms = [form(cell) for cell in row]
        if form(header) in forms:
            return forms.index(form(header))
    return None


def named_roles(row: Sequence[str], synonyms: Synonyms, columns: Mapping[str, str]) -> dict[str, int | None]:
    """The position of each role that the user's `columns` settle for this row; None for one that is to have none."""
    found = {role: position_of(header, row) for role, header in columns.items() if role in synonyms}
    return {role: at for role, at in found.items() if at is not None or fold(columns[role]) == NO_COLUMN}


def match_roles(row: Sequence[str], synonyms: Synonyms, columns: Mapping[str, str]) -> dict[str, int]:
    """The position of each role that the row names. A column takes one role, and the user's `columns` go first."""
    keys = [header_key(cell) for cell in row]
    named = named_roles(row, synonyms, columns)
    wanted = list(named.items())
    for role, others in synonyms.items():
        if role not in named:
            headers = others if role in others else (role, *others)  # its own name leads, unless it is ranked lower
            wanted += [(role, keys.index(key)) for key in map(header_key, headers) if key in keys]
    roles: dict[str, int] = {}
    for role, at in wanted:
        if at is not None and role not in roles and at not in roles.values():
            roles[role] = at
    return roles


_TOTALS = frozenset({"total", "totals", "grand total", "subtotal", "sum", "overall", "average", "gesamt", "summe"})
TOTAL_ROWS = "of totals"


def first_line(marked: pd.Series) -> int:
    """The line of the first row that is marked."""
    return int(marked.index[int(marked.argmax())])


def is_total(text: str) -> bool:
    return fold(text).rstrip(":") in _TOTALS


def first_text(cells: pd.DataFrame, row: int) -> str:
    """The first cell that holds something in the row at this position."""
    return next(filter(None, (column.iloc[row] for _, column in cells.items())), "")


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
    left_out: tuple[tuple[str, pd.DataFrame], ...] = ()  # rows that are no data, each with a reason: "of totals"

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
        """The table without the rows that a Boolean mask marks, which it keeps in `left_out`."""
        if not np.any(unwanted):
            return self
        return replace(self, cells=self.cells[~unwanted], left_out=(*self.left_out, (reason, self.cells[unwanted])))

    def with_totals(self) -> "Table":
        """The table with its rows of totals put back, if their "Total" stands in the column of decks."""
        if not (dropped := [cells for reason, cells in self.left_out if reason == TOTAL_ROWS]):
            return self
        others = tuple(each for each in self.left_out if each[0] != TOTAL_ROWS)
        whole = replace(self, cells=pd.concat([self.cells, *dropped]).sort_index(kind="stable"), left_out=others)
        unnamed = ~whole.cells.index.isin(self.cells.index) & ~whole.marks("archetype", is_total)
        return whole.without(unnamed, TOTAL_ROWS)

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

    def place(self, line: int | None = None, role: str | None = None) -> str | None:
        """A line, a column or both, as messages word them."""
        parts = [self.grid.place(line)] if line is not None else []
        parts += [f"column {self.header(role)!r}"] if role is not None else []
        return ", ".join(parts) or None

    def error(self, cause: str, line: int | None = None, role: str | None = None, **details: str) -> InputError:
        """An error at this line and column. `details` are the keywords of `InputError`."""
        return InputError(cause, self.file, self.place(line, role), **details)

    def warning(self, code: str, finding: str, **details: str) -> Note:
        """A warning that names this table's file. The arguments are those of `notes.warning`."""
        return in_file(self.file, warning(code, finding, **details))

    def place_of_first(self, marked: pd.Series) -> str:
        return self.grid.place(first_line(marked))

    def refuse(self, bad: pd.Series, cause: str, role: str | None = None, **details: str) -> None:
        """Raise for the first row that `bad` marks. "{}" in `cause` stands for its cell in the column `role`."""
        if bad.any():
            line = first_line(bad)
            if role:  # a wide sheet has several rows to a line
                cells = self.text(role).loc[[line]][bad.loc[[line]].to_numpy()]
                cause = cause.replace("{}", repr(cells.iloc[0]))
            raise self.error(cause, line, role, **details)

    def text(self, role: str) -> pd.Series:
        """Categorical text; "" where blank or where the table has no such column."""
        if role not in self:
            return pd.Series(pd.Categorical.from_codes(np.zeros(len(self), np.int8), dtype=_BLANK), self.cells.index)
        column: Any = self.cells[self.roles[role]].array
        if not (used := np.bincount(column.codes, minlength=len(column.categories)) > 0).all():
            column = pd.Categorical.from_codes((np.cumsum(used) - 1)[column.codes], column.categories[used])
        return pd.Series(column, self.cells.index)

    def names(self, role: str) -> pd.Series:
        """`text`, in which a blank is an error."""
        if "" in (names := self.text(role)).cat.categories:
            if len(names) > 1 and (names == "").all():
                raise self.error("the whole column is empty", role=role)
            self.refuse(names == "", "the cell is empty", role)
        return names

    def marks(self, role: str, test: Callable[[str], object]) -> Bools:
        """For each row, whether its text passes `test`; False if there is no such column."""
        if role not in self:
            return np.zeros(len(self), bool)
        return per_cell(self.text(role), lambda text: bool(test(text)), bool)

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
        parse = _short_periods if len(self) <= 1000 else parse_periods
        return self.parsed(role, lambda texts: parse(tuple(texts), self.date_order, self.grid.decimal, header))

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
            raise error.at(self.file, self.place(distinct.index[texts.index(error.text)], role)) from None

    def parsed(self, role: str, parse: Callable[[list[str]], Any]) -> pd.Series:
        """Parse each distinct text of a column once. `parse` may raise `CellError`."""
        column = self.text(role)
        try:
            parsed = parse(column.cat.categories.tolist())
        except values.CellError as error:
            raise error.at(self.file, self.place(first_line(column == error.text), role)) from None
        parsed = parsed.array if isinstance(parsed, pd.CategoricalIndex) else np.asarray(parsed)
        return pd.Series(parsed[column.cat.codes.to_numpy()], index=column.index)


# Finding a table in any file, by the headers of its columns.


Shapes = Sequence[Sequence[str]]  # each is a set of roles that makes a table of some kind
_Named = Mapping[str, str]  # the headers that the user gave, by role
_NONE: _Named = {}


def read_table(
    path: StrPath,
    synonyms: Synonyms,
    required: Sequence[str],
    *,
    code_page: CodePage = ASSUMED,
    notes: list[Note] | None = None,
) -> Table:
    """The first table in the file that has the `required` roles. `code_page` and `notes` are as for `to_utf8`."""
    return first_table(grids_of(files_in(path, code_page, notes), path, notes), synonyms, [required])


def first_table(grids: Sequence[Grid], synonyms: Synonyms, shapes: Shapes, columns: _Named = _NONE) -> Table:
    """As `find_table`, in the first grid that has one. It is an error if none has."""
    for grid in grids:
        if (table := find_table(grid, synonyms, shapes, columns)) is not None:
            return table
    raise missing_columns(grids[0], synonyms, shapes[0])


def find_table(grid: Grid, synonyms: Synonyms, shapes: Shapes, columns: _Named = _NONE) -> Table | None:
    """The table under the first row that names every role of one of the `shapes`; None if no row does."""
    for line, row in grid.head.items():
        roles = match_roles(row, synonyms, columns)
        if any(roles.keys() >= set(shape) for shape in shapes):
            return replace(table_under(grid, line, roles), named=frozenset(named_roles(row, synonyms, columns)))
    return None


def table_under(grid: Grid, line: int, roles: Mapping[str, int], headers: Sequence[str] = ()) -> Table:
    """The table under `line`, without its rows of units, totals and repeated headers. `headers` replace that line's."""
    above = grid.cells.loc[: line - 1]
    titles = (("above the header", above),) if len(above) else ()
    table = Table(grid, grid.cells.loc[line + 1 :], tuple(headers or grid.head[line]), roles, left_out=titles)
    for role, position in () if headers else roles.items():
        if table.headers[position] and table.headers.count(table.headers[position]) > 1:
            raise table.error("two columns have this name; rename or remove one", line, role)
    table = _without_other_rows(table)
    last = max(position for position, header in enumerate(table.headers) if header)
    if last + 1 < len(table.headers) and last in roles.values() and line in grid.head and grid.head[line][last]:
        cause = "this line has more cells than the header; quote text that holds a separator, or name the column"
        table.refuse(table.cells[last + 1] != "", cause)
    refuse_unstored(table, roles.values())
    return table


def refuse_unstored(table: Table, positions: Iterable[int]) -> None:
    """Raise if these columns hold a formula whose value the workbook does not store."""
    for at in positions if table.grid.sheet else ():
        table.refuse(table.cells[at] == values.UNSTORED, f"the column {table.headers[at]!r} lacks a value")


def missing_columns(grid: Grid, synonyms: Synonyms, required: Sequence[str]) -> InputError:
    """The error that says which required columns the likeliest header lacks."""
    line, row = likeliest_header(grid, synonyms)
    found = match_roles(row, synonyms, {})
    others = {role: ", ".join(map(repr, synonyms[role][:3])) for role in required if role not in found}
    lacking = [f"{role!r} (or {words})" if words else repr(role) for role, words in others.items()]
    return InputError(f"no column {' and no column '.join(lacking)}; found {quoted(row)}", grid.name, grid.place(line))


def likeliest_header(grid: Grid, synonyms: Synonyms) -> tuple[int, list[str]]:
    return max(grid.head.items(), key=lambda item: (len(match_roles(item[1], synonyms, {})), sum(map(bool, item[1]))))


def _without_other_rows(table: Table) -> Table:
    """The table without repeats of its header, a first row of units, and last rows of totals."""
    repeated = np.full(len(table), len(table.roles) > 1)
    for position in table.roles.values():
        repeated &= table.cells[position].array == table.headers[position]
    table = table.without(repeated, "repeating the header")
    if len(table) and all(is_unit(table.cells[at].iloc[0]) for at in table.cells):
        table = table.without(np.arange(len(table)) == 0, "of units")
    end = len(table)
    while end and is_total(first_text(table.cells, end - 1)):
        end -= 1
    return table if end == len(table) else table.without(np.arange(len(table)) >= end, TOTAL_ROWS)
