"""Square matchup tables. A cell is the row deck's result against the column deck."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from deckflux.core.errors import InputError
from deckflux.core.names import fold
from deckflux.io import values
from deckflux.io.grids import Grid
from deckflux.io.headers import header_key
from deckflux.io.preparation import Preparation
from deckflux.io.readers.common.reader import (
    Found,
    Kind,
    Part,
    Reader,
    Spread,
)
from deckflux.io.readers.common.roles import CLASS, SHARE
from deckflux.io.readers.matrix_cells import is_result
from deckflux.io.tables import Table, is_total

_SHARE_KEYS = frozenset(map(header_key, ("share", *SHARE)))
_CLASS_KEYS = frozenset(map(header_key, ("class", *CLASS)))
_SUMMARY_KEYS = frozenset({"winrate", "winpct", "wr", "avg", "mean", "games", "matches", "rank", "tier", "id", "field"})


@dataclass(frozen=True, eq=False)
class Matrix:
    """`table` has the role "archetype", and "share" and "class" where the sheet has such columns."""

    table: Table
    opponents: tuple[int, ...]  # column positions
    titles: tuple[str, ...] = ()  # the line above it and its corner, which may say what it holds


# Observed together with the long matchup tables, and with the share lists if they have a column of shares.
MATRICES = Kind[Matrix]("square matchup table")


def read(grid: Grid, options: Preparation) -> Found:
    """A row of names that come again down a column, with results where they cross."""
    width = grid.cells.shape[1]
    for at in dict.fromkeys([*range(min(4, width)), width - 1, max(width - 2, 0)]):
        down = {fold(text) for text in grid.cells[at].head(10_000) if _is_name(text)}
        for line, row in grid.head.items():
            shared = [column for column, text in enumerate(row) if column != at and fold(text) in down]
            if len({row[column] for column in shared}) >= 2 and _are_results(grid.cells.loc[line + 1 :, shared]):
                matrix = _matrix(grid, line, at, shared)
                return [Part(MATRICES, matrix, grid.name, spread=Spread(matrix.table, "opponent", matrix.opponents))]
    return None


def lost_row_names(grid: Grid, has_known_headers: bool) -> InputError | None:
    """The error for a row of names above nothing but results. Under known headers, the first column is empty."""
    for line, row in grid.head.items():
        body = grid.cells.loc[line + 1 :]
        names = [at for at, text in enumerate(row) if _is_name(text)]
        if len(names) < 3 or len(body) < 3 or not _are_results(body, least=1):
            continue
        if not has_known_headers or (body[names[0]] == "").all():
            cause = "this looks like a matchup table that lost its row names, and the order of rows is not guessed at"
            return InputError(f"{cause}; give each row's deck in the first column", grid.name, grid.place(line))
    return None


def _is_name(text: str) -> bool:
    return any(map(str.isalpha, text)) and not values.is_number(text) and not values.is_record(text)


def _are_results(cells: pd.DataFrame, least: float = 0.6) -> bool:
    filled = [text for text in cells.iloc[:30, :30].to_numpy(object).ravel() if not values.is_blank(text)]
    return bool(filled) and bool(np.mean([is_result(text) for text in filled]) >= least)


def _matrix(grid: Grid, line: int, names: int, shared: list[int]) -> Matrix:
    headers = tuple(grid.head[line])
    roles = {"archetype": names}
    opponents = []
    for at, header in enumerate(headers):
        key = header_key(header)
        if at == names or not header or is_total(header):
            continue
        if at not in shared and key in _SHARE_KEYS | _CLASS_KEYS:
            if (grid.cells.loc[line + 1 :, at] != "").any():
                roles.setdefault("share" if key in _SHARE_KEYS else "class", at)
        elif at in shared or (key not in _SUMMARY_KEYS and _are_results(grid.cells.loc[line + 1 :, [at]])):
            opponents.append(at)
    table = Table(grid, grid.cells.loc[line + 1 :], headers, roles)
    columns = {fold(headers[at]) for at in opponents}
    is_deck = [
        fold(name) in columns
        or not (
            is_total(name) or header_key(name) in _SHARE_KEYS | _SUMMARY_KEYS or not _are_results(cells, least=0.01)
        )
        for name, cells in ((name, table.cells.loc[[at], opponents]) for at, name in table.text("archetype").items())
    ]
    above = [text for text in grid.head.get(line - 1, ()) if text]
    title = grid.title or (above[0] if len(above) == 1 else "")
    decks = table.without(~np.array(is_deck, bool), "of totals or remarks")
    return Matrix(decks, tuple(opponents), (title, headers[names]))


READER = Reader(Grid, read)
