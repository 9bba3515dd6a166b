"""Square matchup tables. A cell is the row deck's result against the column deck."""

import re
from dataclasses import dataclass

import numpy as np
import pandas as pd

from deckflux.core.arrays import Floats
from deckflux.core.errors import InputError
from deckflux.core.names import fold
from deckflux.core.notes import Note
from deckflux.io import values
from deckflux.io.grids import Grid
from deckflux.io.headers import header_key
from deckflux.io.limits import check_archetypes
from deckflux.io.observations import short_names
from deckflux.io.preparation import Preparation
from deckflux.io.readers.common.reader import (
    Found,
    Kind,
    Part,
    Reader,
)
from deckflux.io.readers.common.roles import CLASS, SHARE
from deckflux.io.tables import Table, is_total, listed

_RATE_AND_GAMES = re.compile(r"(.*?)\s*\((?:n ?= ?)?(\d+)(?: games| matches)?\)")
_MIRROR_MARKS = frozenset({"x", "×", "mirror", "\\", "/"})
_SHARE_KEYS = frozenset(map(header_key, ("share", *SHARE)))
_CLASS_KEYS = frozenset(map(header_key, ("class", *CLASS)))
_SUMMARY_KEYS = frozenset({"winrate", "winpct", "wr", "avg", "mean", "games", "matches", "rank", "tier", "id", "field"})


@dataclass(frozen=True, eq=False)
class Matrix:
    """`table` has the role "archetype", and "share" and "class" where the sheet has such columns."""

    table: Table
    opponents: tuple[int, ...]  # column positions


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
                return [Part(MATRICES, _matrix(grid, line, at, shared), grid.name)]
    return None


def lost_row_names(grid: Grid) -> InputError | None:
    """The error for a row of names above nothing but numbers."""
    for line, row in grid.head.items():
        body = grid.cells.loc[line + 1 :]
        if sum(map(_is_name, row)) >= 3 and len(body) >= 3 and _are_results(body, least=1):
            cause = "this looks like a matchup table that lost its row names, and the order of rows is not guessed at"
            return InputError(f"{cause}; add a first column with each row's deck", grid.name, grid.place(line))
    return None


def matrix_rows(matrix: Matrix, options: Preparation, notes: list[Note]) -> pd.DataFrame:
    """A row for each cell with a result, in the columns of `Observations.matchups`."""
    table = matrix.table
    decks = table.names("archetype").astype(str)
    opponents = [table.headers[at] for at in matrix.opponents]
    check_archetypes(len(decks), table.file)
    table.refuse(decks.map(fold).duplicated(), "{} has two rows", "archetype")
    if (twice := pd.Index(opponents).map(fold).duplicated()).any():
        raise table.error(f"{opponents[int(twice.argmax())]!r} has two columns")
    cells = table.cells[list(matrix.opponents)].to_numpy(object)
    codes, distinct = pd.factorize(cells.ravel())
    texts = ["" if fold(text) in _MIRROR_MARKS else text for text in distinct]
    sides = _Sides(decks.tolist(), opponents)
    try:
        rates, games, kind = _results(texts, codes.reshape(cells.shape), sides, table.grid.decimal, options)
    except values.CellError as error:
        row, column = np.argwhere(np.char.startswith(cells.astype(str), error.text))[0]
        place = f"{table.grid.place(decks.index[row])}, column {opponents[column]!r}"
        raise InputError(str(error), table.file, place) from None
    notes.append(Note(f"{short_names([table.file])} is read as each row's {kind} against each column."))
    notes += sides.unmatched_notes(table)
    row, column = np.nonzero(~np.isnan(rates))
    pairs = {"archetype": decks.to_numpy()[row], "opponent": np.array(opponents, object)[column]}
    return pd.DataFrame({"when": np.nan, **pairs, "win_rate": rates[row, column], "games": games[row, column]})


@dataclass(frozen=True)
class _Sides:
    decks: list[str]
    opponents: list[str]

    def opposite(self, cells: Floats) -> Floats:
        """For each cell, the one with the two decks swapped; NaN if there is none."""
        rows, columns = pd.Index([*map(fold, self.decks)]), pd.Index([*map(fold, self.opponents)])
        return pd.DataFrame(cells.T, index=columns, columns=rows).reindex(index=rows, columns=columns).to_numpy()

    def unmatched_notes(self, table: Table) -> list[Note]:
        both = set(map(fold, self.decks)) & set(map(fold, self.opponents))
        lone = [name for name in (*self.decks, *self.opponents) if fold(name) not in both]
        found = f"in {short_names([table.file])}, {listed(lone, 4)} is only a row or only a column; is it misspelt?"
        return [Note(found, "warning")] if lone else []


def _is_name(text: str) -> bool:
    return any(map(str.isalpha, text)) and not values.is_number(text) and not values.is_record(text)


def _is_result(text: str) -> bool:
    number = found[1] if (found := _RATE_AND_GAMES.fullmatch(text)) else text
    return values.is_number(number) or values.is_record(text) or fold(text) in _MIRROR_MARKS


def _are_results(cells: pd.DataFrame, least: float = 0.6) -> bool:
    filled = [text for text in cells.iloc[:30, :30].to_numpy(object).ravel() if not values.is_blank(text)]
    return bool(filled) and bool(np.mean([_is_result(text) for text in filled]) >= least)


def _matrix(grid: Grid, line: int, names: int, shared: list[int]) -> Matrix:
    headers = tuple(grid.head[line])
    roles = {"archetype": names}
    opponents = []
    for at, header in enumerate(headers):
        key = header_key(header)
        if at == names or not header or is_total(header):
            continue
        if at not in shared and key in _SHARE_KEYS | _CLASS_KEYS:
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
    return Matrix(table.rows(np.array(is_deck, bool)), tuple(opponents))


def _results(
    texts: list[str], codes: np.ndarray, sides: _Sides, decimal: str | None, options: Preparation
) -> tuple[Floats, Floats, str]:
    """Win rates and games by cell, from the distinct texts and each cell's code; and what the cells were."""
    if any(map(values.is_record, texts)):
        wins, losses, draws = np.moveaxis(values.parse_records(texts)[codes], -1, 0)
        return _rates(wins + draws / 2, wins + losses + draws), wins + losses + draws, "record"
    found = [_RATE_AND_GAMES.fullmatch(text) for text in texts]
    games = np.array([float(match[2]) if match else np.nan for match in found])[codes]
    texts = [match[1] if match else text for match, text in zip(found, texts, strict=True)]
    numbers = values.parse_numbers(texts, decimal=decimal)[codes]
    if (options.matrix or _kind(texts, numbers, sides)) == "rates":
        return np.where(games == 0, np.nan, values.parse_rates(texts, decimal=decimal)[codes]), games, "win rate"
    if negative := [text for text in texts if text.startswith(("-", "−")) and not values.is_blank(text)]:
        raise values.CellError(negative[0], "is negative")
    wins = values.parse_numbers(texts, counts=True, decimal=decimal)[codes]
    games = np.nan_to_num(wins) + np.nan_to_num(sides.opposite(wins))
    return _rates(wins, games), games, "count of wins (--matrix)"


def _rates(wins: Floats, games: Floats) -> Floats:
    return np.asarray(np.divide(wins, games, out=np.full(wins.shape, np.nan), where=games > 0))


def _kind(texts: list[str], numbers: Floats, sides: _Sides) -> str:
    """Whole numbers are wins, unless opposite cells tend to sum to 100 or the mirrors are all 50."""
    given = [text for text in texts if not values.is_blank(text)]
    if any("%" in text or not re.fullmatch(r"\d+([.,]0)?|[1-9]\d?\d?([ ,]\d{3})+", text) for text in given):
        return "rates"
    mirrors = np.equal.outer([*map(fold, sides.decks)], [*map(fold, sides.opponents)])
    sums = (numbers + sides.opposite(numbers))[~mirrors]
    sums = sums[~np.isnan(sums)]
    return "rates" if not len(sums) or (numbers[mirrors] == 50).all() or np.median(np.abs(sums - 100)) <= 5 else "wins"


READER = Reader(Grid, read)
