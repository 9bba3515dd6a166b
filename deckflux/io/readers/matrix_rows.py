"""From square tables to matchups. Tables of wins, losses, draws and games that belong together give them together."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import PurePath

import numpy as np
import pandas as pd

from deckflux.core.arrays import Floats
from deckflux.core.errors import InputError
from deckflux.core.names import fold
from deckflux.core.notes import Note
from deckflux.core.words import counted
from deckflux.io import values
from deckflux.io.limits import check_archetypes
from deckflux.io.preparation import Preparation
from deckflux.io.readers.common.columns import when_of
from deckflux.io.readers.matrix import Matrix
from deckflux.io.readers.matrix_cells import Cells, Results, read_results
from deckflux.io.tables import listed

# What a title says that a table holds. The first that fits holds: "Games won" are wins.
_MEASURES = {
    "rates": r"win ?rates?|wr|percent(age)?s?|pct|%",
    "wins": r"won|wins|victories",
    "losses": r"lost|losses|defeats",
    "draws": r"drawn|draws|tied|ties",
    "games": r"played|games|matches|samples?|counts?|totals?|n",
}
_LOSSES = re.compile(r"(?i)(games |matches )?(lost|losses):?")


@dataclass(frozen=True, eq=False)
class MatrixSet:
    """A table of results, and the tables that count the rest of the same games, by what they hold."""

    main: Matrix
    companions: dict[str, Matrix]
    measure: str | None = None


def matrix_sets(matrices: Sequence[Matrix]) -> list[MatrixSet]:
    by_period: dict[str | None, list[Matrix]] = {}
    dated = []
    for matrix in matrices:
        if "period" in matrix.table:
            when = when_of(matrix.table)
            dated += [MatrixSet(replace(matrix, table=matrix.table.rows(when == each)), {}) for each in when.unique()]
        else:
            by_period.setdefault(matrix.table.grid.period, []).append(matrix)
    return dated + [each for group in by_period.values() for each in _sets(group)]


def matrix_rows(tables: MatrixSet, options: Preparation, notes: list[Note]) -> pd.DataFrame:
    """A row for each cell with a result, in the columns of `Observations.matchups`."""
    cells, table = _cells(tables.main), tables.main.table
    counts = {measure: _counts(matrix, cells) for measure, matrix in tables.companions.items()}
    with _located(tables.main):
        results = _results(tables, cells, counts, options)
    beside = [f"its {measure} from {each.table.short_name}" for measure, each in tables.companions.items()]
    said = f"{table.short_name} is read as each row's {results.kind} against each column"
    notes.append(Note(f"{said}, with {' and '.join(beside)}." if beside else f"{said}."))
    if results.doubt:
        notes.append(table.warning(results.doubt))
    both = set(map(fold, cells.decks)) & set(map(fold, cells.opponents))
    if lone := [deck for deck in (*cells.decks, *cells.opponents) if fold(deck) not in both]:
        only = f"{listed(lone, 4)} is only a row or only a column"
        notes.append(Note(f"in {table.short_name}, {only}; is it misspelt?", "warning"))
    row, column = np.nonzero(~np.isnan(results.win_rates))
    pairs = {"archetype": np.array(cells.decks, object)[row], "opponent": np.array(cells.opponents, object)[column]}
    numbers = {"win_rate": results.win_rates[row, column], "games": results.games[row, column]}
    return pd.DataFrame({"when": when_of(table).array[row], **pairs, **numbers})


def _sets(group: list[Matrix]) -> list[MatrixSet]:
    if len(group) == 1:
        holds_losses = any(_LOSSES.fullmatch(title) for title in group[0].titles)
        return [MatrixSet(group[0], {}, "losses" if holds_losses else None)]
    by_measure = {_measure_among_others(matrix): matrix for matrix in group}
    main = next((measure for measure in ("wins", "rates", None) if measure in by_measure), "")
    if len(by_measure) < len(group) or main == "" or (main and None in by_measure):
        return [MatrixSet(matrix, {}) for matrix in group]
    companions = {key: matrix for key, matrix in by_measure.items() if key in ("losses", "draws", "games") and key}
    return [MatrixSet(by_measure[main], companions, main)]


def _measure(*titles: str) -> str | None:
    for title in titles:
        for measure, words in _MEASURES.items():
            if re.search(rf"(?<![a-z])({words})(?![a-z])", fold(title).replace("_", " ").replace("-", " ")):
                return measure
    return None


def _measure_among_others(matrix: Matrix) -> str | None:
    grid = matrix.table.grid
    if measure := _measure(*matrix.titles) or (grid.title is None and _measure(grid.sheet or PurePath(grid.file).stem)):
        return measure
    cells = _cells(matrix)
    is_symmetric = np.array_equal(cells.codes, cells.opposite(cells.codes.astype(float)))
    return "games" if is_symmetric and all(text.isdecimal() or values.is_blank(text) for text in cells.texts) else None


def _results(tables: MatrixSet, cells: Cells, counts: dict[str, Floats], options: Preparation) -> Results:
    if tables.measure == "losses":
        results = read_results(cells, options.matrix)
        is_count = results.kind.startswith("count")
        return replace(results, win_rates=1 - results.win_rates, kind="count of losses") if is_count else results
    if tables.measure != "wins" or any("%" in text for text in cells.texts):
        results = read_results(cells, options.matrix or ("rates" if tables.measure == "rates" else None))
        if "games" not in counts or results.kind.startswith("record"):
            return results
        if not results.kind.startswith("count"):
            games = _either_way(counts["games"], cells)
            return replace(results, win_rates=np.where(games == 0, np.nan, results.win_rates), games=games)
    wins = cells.counts()
    losses = counts.get("losses", cells.opposite(wins))
    draws = np.nan_to_num(_either_way(counts["draws"], cells)) if "draws" in counts else np.zeros_like(wins)
    if "games" not in counts:
        games = np.nan_to_num(wins) + np.nan_to_num(losses) + draws
        return Results.counted(wins + draws / 2, games, "count of wins")
    games = _either_way(counts["games"], cells)
    if (too_many := (wins > games) & ~cells.mirrors).any():
        row, column = np.argwhere(too_many)[0]
        raise _cell_error(tables.main, row, column, "there are more wins than games")
    if "draws" not in counts and ("losses" in counts or np.array_equal(games, cells.opposite(games), equal_nan=True)):
        draws = np.fmax(games - wins - losses, 0)
    uncounted = int((~np.isnan(wins) & np.isnan(games) & ~cells.mirrors).sum())
    doubt = f"the wins in {counted(uncounted, 'cell')} are left out, as no games are given for them"
    return Results.counted(wins + draws / 2, games, "count of wins", doubt if uncounted else None)


def _either_way(counts: Floats, cells: Cells) -> Floats:
    """Half a table of games or draws will do."""
    return np.where(np.isnan(counts), cells.opposite(counts), counts)


def _cells(matrix: Matrix) -> Cells:
    table = matrix.table
    decks = table.names("archetype").astype(str)
    opponents = [table.headers[at] for at in matrix.opponents]
    check_archetypes(len(decks), table.file)
    table.refuse(decks.map(fold).duplicated(), "{} has two rows", "archetype")
    if (twice := pd.Index(opponents).map(fold).duplicated()).any():
        raise table.error(f"{opponents[int(twice.argmax())]!r} has two columns")
    return Cells.of(decks.tolist(), opponents, table.cells[list(matrix.opponents)].to_numpy(object), table.grid.decimal)


def _counts(matrix: Matrix, like: Cells) -> Floats:
    cells = _cells(matrix)
    with _located(matrix):
        return like.aligned(cells.counts(), cells.decks, cells.opponents)


@contextmanager
def _located(matrix: Matrix) -> Iterator[None]:
    try:
        yield
    except values.CellError as error:
        texts = matrix.table.cells[list(matrix.opponents)].to_numpy(str)
        row, column = np.argwhere(np.char.startswith(texts, error.text))[0]
        raise _cell_error(matrix, row, column, str(error)) from None


def _cell_error(matrix: Matrix, row: int, column: int, cause: str) -> InputError:
    table = matrix.table
    place = f"{table.grid.place(table.cells.index[row])}, column {table.headers[matrix.opponents[column]]!r}"
    return InputError(cause, table.file, place)
