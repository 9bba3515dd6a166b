"""Find the table in any file (CSV, TSV, gzip, zip, xlsx; any encoding), by the headers of its columns.

table = read_table(path, {"card": ("name", "card name"), "copies": ("count", "qty")}, required=["card"])
cards, copies = table.names("card"), table.counts("copies")
"""

from collections.abc import Container, Mapping, Sequence
from dataclasses import replace

import numpy as np

from deckflux.core.errors import InputError
from deckflux.core.notes import Note
from deckflux.io.files import StrPath
from deckflux.io.grids import Grid
from deckflux.io.headers import Synonyms, match_roles, named_roles
from deckflux.io.sources import files_in, grids_of
from deckflux.io.tables import TOTAL_ROWS, Table, is_total, is_unit, listed
from deckflux.io.text import ASSUMED, CodePage

Shapes = Sequence[Sequence[str]]  # each is a set of roles that makes a table of some kind


def read_table(
    path: StrPath,
    synonyms: Synonyms,
    required: Sequence[str],
    *,
    code_page: CodePage = ASSUMED,
    notes: list[Note] | None = None,
) -> Table:
    """The first table in the file that has the `required` roles. The last two arguments are `to_utf8`'s."""
    return first_table(grids_of(files_in(path, code_page, notes), path, notes), synonyms, [required])


def first_table(
    grids: Sequence[Grid], synonyms: Synonyms, shapes: Shapes, columns: Mapping[str, str] | None = None
) -> Table:
    """As `find_table`, in the first grid that has one. It is an error if none has."""
    for grid in grids:
        if (table := find_table(grid, synonyms, shapes, columns)) is not None:
            return table
    raise missing_columns(grids[0], synonyms, shapes[0])


def has_shape(roles: Container[str], shapes: Shapes) -> bool:
    return any(all(role in roles for role in shape) for shape in shapes)


def find_table(
    grid: Grid, synonyms: Synonyms, shapes: Shapes, columns: Mapping[str, str] | None = None
) -> Table | None:
    """The table under the first row that names every role of one of the `shapes`; None if no row does.

    `columns` maps roles to unusual headers.
    """
    for line, row in grid.head.items():
        roles = match_roles(row, synonyms, columns or {})
        if has_shape(roles, shapes):
            return replace(table_under(grid, line, roles), named=frozenset(named_roles(row, synonyms, columns or {})))
    return None


def table_under(grid: Grid, line: int, roles: Mapping[str, int]) -> Table:
    """The table whose header is on `line`, without its rows of units, totals and repeated headers."""
    headers = tuple(grid.head[line])
    above = grid.cells.loc[: line - 1]
    titles = (("above the header", above),) if len(above) else ()
    table = Table(grid, grid.cells.loc[line + 1 :], headers, roles, left_out=titles)
    for role, position in roles.items():
        if headers[position] and headers.count(headers[position]) > 1:
            raise table.error("two columns have this name; rename or remove one", line, role)
    table = _without_other_rows(table)
    last = max(position for position, header in enumerate(headers) if header)
    if last + 1 < len(headers) and last in roles.values():
        cause = "this line has more cells than the header; quote text that holds a separator, or name the column"
        table.refuse(table.cells[last + 1] != "", cause)
    return table


def missing_columns(grid: Grid, synonyms: Synonyms, required: Sequence[str]) -> InputError:
    """The error that says which required columns the likeliest header lacks."""
    line, row = likeliest_header(grid, synonyms)
    found = match_roles(row, synonyms, {})
    lacking = [f"{role!r}{_or_else(synonyms[role])}" for role in required if role not in found]
    return InputError(f"no column {' and no column '.join(lacking)}; found {listed(row)}", grid.name, grid.place(line))


def likeliest_header(grid: Grid, synonyms: Synonyms) -> tuple[int, list[str]]:
    return max(grid.head.items(), key=lambda item: (len(match_roles(item[1], synonyms, {})), sum(map(bool, item[1]))))


def _or_else(others: Sequence[str]) -> str:
    return f" (or {', '.join(map(repr, others[:3]))})" if others else ""


def _without_other_rows(table: Table) -> Table:
    repeated = np.full(len(table), len(table.roles) > 1)
    for position in table.roles.values():
        repeated &= (table.cells[position] == table.headers[position]).to_numpy()
    table = table.without(repeated, "repeating the header")
    if len(table) and all(map(is_unit, table.cells.iloc[0])):
        table = table.without(np.arange(len(table)) == 0, "of units")
    end = len(table)
    while end and is_total(next(text for text in table.cells.iloc[end - 1] if text)):
        end -= 1
    return table if end == len(table) else table.without(np.arange(len(table)) >= end, TOTAL_ROWS)
