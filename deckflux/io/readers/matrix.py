"""Square matchup tables. A cell is the row deck's result against the column deck."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import PurePath

import numpy as np
import pandas as pd

from deckflux.core.arrays import Bools, Floats, Ints
from deckflux.core.errors import InputError
from deckflux.core.names import deck_key, fold, nearest
from deckflux.core.notes import Note, info
from deckflux.core.words import listed
from deckflux.io import values
from deckflux.io.grids import Grid
from deckflux.io.limits import check_archetypes
from deckflux.io.preparation import Preparation, choice_note
from deckflux.io.readers.common.columns import when_of
from deckflux.io.readers.common.reader import Kind, Part, Spread
from deckflux.io.readers.common.roles import meaning_of
from deckflux.io.tables import Table, is_total, named_roles

# The roles of columns beside the decks', by the nouns of their headers.
_BESIDE = {"share": "share", "percent": "share", "faction": "class", "period": "period", "count": "count"}
_VERSUS = re.compile(r"(?i)^(?:vs\.?|versus|against)[ _]")


@dataclass(frozen=True, eq=False)
class Matrix:
    """A square table. `table` has the role "archetype", and any of "share", "count", "class" and "period"."""

    table: Table
    line: int  # of its header
    opponents: tuple[int, ...]  # column positions
    titles: tuple[str, ...] = ()  # the line above it and its corner, which may say what it holds


# Observed together with the long matchup tables, and with the share lists if they have a column of shares.
MATRICES = Kind[Matrix]("square matchup table")


def read(grid: Grid, options: Preparation) -> Part[Matrix] | None:
    """A square table: a row of names that come again down a column, with results where they cross."""
    width = grid.cells.shape[1]
    for at in dict.fromkeys([*range(min(4, width)), width - 1, max(width - 2, 0)]):
        down = {deck_key(text) for text in grid.cells[at].head(10_000).unique() if _is_name(text)}
        for line, row in grid.head.items():
            shared = [column for column, text in enumerate(row) if column != at and down & _spellings(text)]
            if len({row[column] for column in shared}) >= 2 and _are_results(grid.cells.loc[line + 1 :, shared]):
                matrix = _matrix(grid, line, at, shared, options)
                return Part(MATRICES, matrix, grid.name, spread=Spread(matrix.table, "opponent", matrix.opponents))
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


def _spellings(header: str) -> set[str]:
    return {deck_key(header), deck_key(_VERSUS.sub("", header))}


def _role_of(header: str) -> str | None:
    meaning = meaning_of(header)
    return _BESIDE.get(meaning.noun) if meaning.is_usual or meaning.is_heading else None


def _is_heading(text: str) -> bool:
    """Whether a row or a column is about all decks, and is none itself."""
    return is_total(text) or fold(text) == "field" or meaning_of(text).is_heading or _role_of(text) is not None


def _are_results(cells: pd.DataFrame, least: float = 0.6) -> bool:
    filled = [text for text in cells.iloc[:30, :30].to_numpy(object).ravel() if not values.is_blank(text)]
    return bool(filled) and bool(np.mean([is_result(text) for text in filled]) >= least)


def _matrix(grid: Grid, line: int, names: int, shared: list[int], options: Preparation) -> Matrix:
    headers, body = tuple(grid.head[line]), grid.cells.loc[line + 1 :]
    named = named_roles(headers, dict.fromkeys(_BESIDE.values(), ()), options.columns)
    roles = {"archetype": names} | {role: at for role, at in named.items() if at is not None and at not in shared}
    opponents = []
    for at, header in enumerate(headers):
        if at in roles.values() or not header or is_total(header):
            continue
        if at in shared or (not _is_heading(header) and _are_results(body[[at]])):
            opponents.append(at)
        elif (role := _role_of(header)) and role not in named and (body[at] != "").any():
            roles.setdefault(role, at)
    if "period" not in named and not body[names].duplicated().any():  # then dates are facts about the decks
        roles.pop("period", None)
    if all(_VERSUS.match(headers[at]) for at in opponents):
        headers = tuple(_VERSUS.sub("", header) for header in headers)
    table = Table(grid, body, headers, roles, options.date_order, named=frozenset(named))
    columns = {deck_key(headers[at]) for at in opponents}
    is_deck = [
        deck_key(name) in columns or (not _is_heading(name) and _are_results(body.loc[[at], opponents], least=0.01))
        for at, name in table.text("archetype").items()
    ]
    above = [text for text in grid.head.get(line - 1, ()) if text]
    title = grid.title or (above[0] if len(above) == 1 else "")
    decks = table.without(~np.array(is_deck, bool), "of totals or remarks")
    return Matrix(decks, line, tuple(opponents), (title, headers[names]))


# What the cells of a square matchup table are: rates, wins, records or scores out of ten.


_RATE_AND_GAMES = re.compile(
    r"(?i)(.*?)\s*(?:\((?:n ?= ?)?(\d+|\d{1,3}(?:[ ,.]\d{3})+)(?: games?| match(?:es)?)?\)"
    r"|(?<=%) ?(?:n ?= ?)?(\d+)(?: games?| match(?:es)?)?)"
)
_CHART_SCORE = re.compile(r"(\d\d?(?:[.,]\d+)?) ?[-–:] ?(\d\d?(?:[.,]\d+)?)")
_MIRROR_MARKS = frozenset({"x", "×", "mirror", "\\", "/"})
_CHART = "score out of ten"
_WINS, _RECORD, _RECORD_WITH_DRAWS_SECOND = "count of wins", "record", "record of wins, draws and losses"


class _UnsureError(InputError):
    """The cells could be read in two ways, which the option `matrix` settles."""

    def __init__(self, cause: str, *choices: str) -> None:
        advice = "give " + " or ".join(f"--matrix {choice}" for choice in choices)
        super().__init__(cause, code="ambiguous_matrix", option="matrix", value=choices[0], advice=advice)


def _ten_games() -> _UnsureError:
    cause = "opposite results all sum to 10, so these could be scores out of ten or the wins in ten games"
    return _UnsureError(cause, "rates", "wins")


@dataclass(frozen=True, eq=False)
class _Cells:
    """A table's distinct `texts`, with "" for a mirror's mark, and `codes[deck, opponent]` into them."""

    decks: list[str]
    opponents: list[str]
    texts: list[str]
    codes: Ints
    decimal: str | None

    @classmethod
    def of(cls, decks: list[str], opponents: list[str], cells: np.ndarray, decimal: str | None) -> "_Cells":
        codes, distinct = pd.factorize(cells.ravel())
        texts = ["" if fold(text) in _MIRROR_MARKS else text for text in distinct]
        return cls(decks, opponents, texts, codes.reshape(cells.shape), decimal)

    @property
    def mirrors(self) -> Bools:
        return np.asarray(np.equal.outer([*map(deck_key, self.decks)], [*map(deck_key, self.opponents)]))

    def counts(self) -> Floats:
        if negative := [text for text in self.texts if text.startswith(("-", "−")) and not values.is_blank(text)]:
            raise values.CellError(negative[0], "is negative")
        return np.asarray(values.parse_numbers(self.texts, counts=True, decimal=self.decimal)[self.codes])

    def opposite(self, numbers: Floats) -> Floats:
        """For each cell, the one with the two decks swapped; NaN if there is none."""
        return self.aligned(numbers.T, self.opponents, self.decks)

    def aligned(self, numbers: Floats, decks: list[str], opponents: list[str]) -> Floats:
        """Another table's numbers in the order of this one's rows and columns."""
        table = pd.DataFrame(numbers, index=[*map(deck_key, decks)], columns=[*map(deck_key, opponents)])
        return table.reindex(index=[*map(deck_key, self.decks)], columns=[*map(deck_key, self.opponents)]).to_numpy()

    def opposite_sums(self, numbers: Floats) -> Floats:
        sums = (numbers + self.opposite(numbers))[~self.mirrors]
        return np.asarray(sums[~np.isnan(sums)])


@dataclass(frozen=True, eq=False)
class _Results:
    """Each cell's win rate and games, NaN where not known. `kind` says what the cells were taken for."""

    win_rates: Floats
    games: Floats
    kind: str

    @classmethod
    def counted(cls, wins: Floats, games: Floats, kind: str) -> "_Results":
        return cls(np.divide(wins, games, out=np.full(wins.shape, np.nan), where=games > 0), games, kind)


def is_result(text: str) -> bool:
    number = found[1] if (found := _RATE_AND_GAMES.fullmatch(text)) else text
    is_score = values.is_record(text) or _CHART_SCORE.fullmatch(text) is not None
    return values.is_number(number) or is_score or fold(text) in _MIRROR_MARKS


def _read_results(cells: _Cells, stated: str | None) -> _Results:
    """The cells as results. `stated` is "rates" or "wins" if the user or a title says which. Raises `CellError`."""
    if (chart := _paired_scores(cells, stated)) is not None:
        return chart
    if any(map(values.is_record, cells.texts)):
        return _records(cells, stated)
    found = [_RATE_AND_GAMES.fullmatch(text) for text in cells.texts]
    games = np.array([float(re.sub(r"\D", "", match[2] or match[3])) if match else np.nan for match in found])
    games = games[cells.codes]
    texts = [match[1] if match else text for match, text in zip(found, cells.texts, strict=True)]
    numbers = values.parse_numbers(texts, decimal=cells.decimal)[cells.codes]
    sums, marked = cells.opposite_sums(numbers), any("%" in text for text in texts)
    if stated != "wins" and not marked and _is_chart(cells, numbers, stated):
        return _Results(numbers / 10, games, _CHART)
    if len(sums) and not sums.any() and np.nanmin(numbers) < 0:
        cause = "is an advantage, as opposite cells sum to 0, and says no win rate; write rates, or scores out of ten"
        raise values.CellError(next(text for text in texts if re.match(r"[-−]\.?\d", text)), cause)
    if (stated or _rates_or_wins(texts, numbers, cells)) == "rates":
        rates = values.parse_rates(texts, decimal=cells.decimal)[cells.codes]
        return _Results(np.where(games == 0, np.nan, rates), games, "win rate")
    wins = replace(cells, texts=texts).counts()
    if stated is None and len(sums) > 2 and (sums == 10).all():
        raise _ten_games()
    if stated is None and len(sums) > 4 and np.array_equal(wins, cells.opposite(wins), equal_nan=True):
        cause = (
            "every cell equals its opposite, as in a table of games played; add the wins, or say that these are wins"
        )
        raise _UnsureError(cause, "wins")
    games = np.nan_to_num(wins) + np.nan_to_num(cells.opposite(wins))
    return _Results.counted(wins, games, _WINS)


def _records(cells: _Cells, stated: str | None) -> _Results:
    """Cells such as 6-4-1 or 6/10. The opposite cells show what the order of the parts is."""
    apart = set(cells.codes[~cells.mirrors].tolist())  # a mirror may say 50% among records
    texts = [text if code in apart else "" for code, text in enumerate(cells.texts)]
    wins, losses, draws = np.moveaxis(values.parse_records(texts)[cells.codes], -1, 0)
    kind, against = _RECORD, cells.opposite(wins)
    both = ~np.isnan(wins + against)
    if values.may_be_out_of(texts) and not both.any():
        if np.count_nonzero(losses > wins) < 3:  # more would hardly all be losing records
            raise values.CellError(
                next(filter(values.is_record, texts)),
                "could be wins out of games, or wins and losses; write wins-losses, as in 6-4",
            )
        return _Results.counted(wins, losses, "wins out of games")
    if values.may_be_out_of(texts) and (against != losses)[both].any():
        draws = np.where(both & (losses == cells.opposite(losses)), np.fmax(losses - wins - against, 0), 0)
        return _Results.counted(wins + draws / 2, losses, "wins out of games")
    if (against == draws)[both].all() and not (against == losses)[both].all():
        losses, draws, kind = draws, losses, _RECORD_WITH_DRAWS_SECOND
    games = wins + losses + draws
    played = games[~np.isnan(games)]
    if (
        stated is None
        and len(played) > 2
        and (played == 10).all()
        and not np.nansum(draws)
        and all(map(_CHART_SCORE.fullmatch, filter(values.is_record, texts)))
    ):
        raise _ten_games()
    return _Results.counted(wins + draws / 2, games, kind)


def _paired_scores(cells: _Cells, stated: str | None) -> _Results | None:
    """Cells such as 6-4 as a chart out of ten, if a half or a mirror's 5-5 shows that they are no records."""
    found = [_CHART_SCORE.fullmatch(text) for text in cells.texts]
    if stated == "wins" or not all(
        match or values.is_blank(text) for match, text in zip(found, cells.texts, strict=True)
    ):
        return None
    first, second = (
        np.array([float(match[side].replace(",", ".")) if match else np.nan for match in found]) for side in (1, 2)
    )
    if not any(found) or (np.abs(first + second - 10) > 1e-9).any():
        return None
    scores = first[cells.codes]
    if stated == "rates" or (first % 1 > 0).any() or _mirrors_are(5, scores, cells):
        return _Results(scores / 10, np.full(scores.shape, np.nan), _CHART)
    return None


def _is_chart(cells: _Cells, numbers: Floats, stated: str | None) -> bool:
    """Whether single numbers are scores out of ten, as in a fighting game's matchup chart."""
    given, sums = numbers[~np.isnan(numbers)], cells.opposite_sums(numbers)
    if not len(given) or given.min() < 0 or given.max() > 10:
        return False
    if not len(sums):
        return bool(2 <= np.median(given) <= 8)
    is_no_count = stated == "rates" or (given % 1 > 0).any() or _mirrors_are(5, numbers, cells)
    return bool(is_no_count and np.median(np.abs(sums - 10)) <= 1)


def _mirrors_are(number: float, numbers: Floats, cells: _Cells) -> bool:
    return bool(cells.mirrors.any() and (numbers[cells.mirrors] == number).all())


def _rates_or_wins(texts: list[str], numbers: Floats, cells: _Cells) -> str:
    """Whole numbers are wins, unless opposite cells tend to sum to 100 or the mirrors are all 50."""
    given = [text for text in texts if not values.is_blank(text)]
    if any("%" in text or not re.fullmatch(r"\d+([.,]0)?|[1-9]\d?\d?([ ,]\d{3})+", text) for text in given):
        return "rates"
    sums = cells.opposite_sums(numbers)
    return (
        "rates" if not len(sums) or _mirrors_are(50, numbers, cells) or np.median(np.abs(sums - 100)) <= 5 else "wins"
    )


# From square tables to matchups. Separate tables of wins, losses, draws and games are read as one set.


# The words in a title that say what a table holds. The first match decides, so "Games won" are wins.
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
    """The tables, grouped by period and by whether they count the same games."""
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
    with _errors_placed_in(tables.main):
        results = _results(tables, cells, counts, options)
    beside = [f"its {measure} from {each.table.short_name}" for measure, each in tables.companions.items()]
    said = f"{table.short_name} is read as each row's {results.kind} against each column"
    said += f", with {listed(beside)}." if beside else "."
    is_guessed = results.kind == _WINS and not beside
    notes.append(choice_note("matrix_reading", said, "matrix") if is_guessed else info("matrix_reading", said))
    is_unstored = np.array([text == values.UNSTORED for text in cells.texts])[cells.codes] & ~cells.mirrors
    if (is_lost := is_unstored & np.isnan(cells.opposite(results.win_rates))).any():
        raise _cell_error(tables.main, np.argwhere(is_lost)[0], "the cell has no value")
    if len(cells.decks) == len(cells.opponents) and options.aliases is None:
        _refuse_misspelt(table, cells)
    row, column = np.nonzero(~np.isnan(results.win_rates))
    pairs = {"archetype": np.array(cells.decks, object)[row], "opponent": np.array(cells.opponents, object)[column]}
    numbers = {"win_rate": results.win_rates[row, column], "games": results.games[row, column]}
    return pd.DataFrame({"when": when_of(table).array[row], **pairs, **numbers})


def _refuse_misspelt(table: Table, cells: _Cells) -> None:
    """Raise if a row and the column in its place are each the only one with their name."""
    rows, columns = ([*map(deck_key, names)] for names in (cells.decks, cells.opponents))
    for at, (row, column) in enumerate(zip(rows, columns, strict=True)):
        if row not in columns and column not in rows and nearest(row, [column]):
            cause = f"the row {cells.decks[at]!r} and the column {cells.opponents[at]!r} seem to be one deck"
            cause += "; spell them alike"
            raise table.error(cause, int(table.cells.index[at]), code="matrix_lone_deck")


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
    """What a table beside others holds: by its titles, its file's name, or its being symmetric."""
    grid = matrix.table.grid
    if measure := _measure(*matrix.titles) or (grid.title is None and _measure(grid.sheet or PurePath(grid.file).stem)):
        return measure
    cells = _cells(matrix)
    is_symmetric = np.array_equal(cells.codes, cells.opposite(cells.codes.astype(float)))
    return "games" if is_symmetric and all(text.isdecimal() or values.is_blank(text) for text in cells.texts) else None


def _results(tables: MatrixSet, cells: _Cells, counts: dict[str, Floats], options: Preparation) -> _Results:
    """The results of a set's main table, completed by the counts in its companions."""
    if tables.measure == "losses":
        results = _read_results(cells, options.matrix)
        is_count = results.kind == _WINS
        return replace(results, win_rates=1 - results.win_rates, kind="count of losses") if is_count else results
    if tables.measure != "wins" or any("%" in text for text in cells.texts):
        results = _read_results(cells, options.matrix or ("rates" if tables.measure == "rates" else None))
        if "games" not in counts or results.kind in (_RECORD, _RECORD_WITH_DRAWS_SECOND):
            return results
        if results.kind != _WINS:
            games = _symmetric(counts["games"], cells)
            return replace(results, win_rates=np.where(games == 0, np.nan, results.win_rates), games=games)
    wins = cells.counts()
    losses = counts.get("losses", cells.opposite(wins))
    draws = np.nan_to_num(_symmetric(counts["draws"], cells)) if "draws" in counts else np.zeros_like(wins)
    if "games" not in counts:
        games = np.nan_to_num(wins) + np.nan_to_num(losses) + draws
        return _Results.counted(wins + draws / 2, games, _WINS)
    games = _symmetric(counts["games"], cells)
    if (too_many := (wins > games) & ~cells.mirrors).any():
        raise _cell_error(tables.main, np.argwhere(too_many)[0], "there are more wins than games")
    if "draws" not in counts and ("losses" in counts or np.array_equal(games, cells.opposite(games), equal_nan=True)):
        draws = np.fmax(games - wins - losses, 0)
    if (uncounted := (wins > 0) & np.isnan(games) & ~cells.mirrors).any():
        raise _cell_error(tables.main, np.argwhere(uncounted)[0], "these wins have no games in the table of games")
    return _Results.counted(wins + draws / 2, games, _WINS)


def _symmetric(counts: Floats, cells: _Cells) -> Floats:
    """Games or draws with each blank filled from the opposite cell, since half such a table will do."""
    return np.where(np.isnan(counts), cells.opposite(counts), counts)


def _cells(matrix: Matrix) -> _Cells:
    table = matrix.table
    decks = table.names("archetype").astype(str)
    opponents = [table.headers[at] for at in matrix.opponents]
    check_archetypes(len(decks), table.file)
    table.refuse(decks.map(deck_key).duplicated(), "{} has two rows", "archetype")
    if (twice := pd.Index(opponents).map(deck_key).duplicated()).any():
        raise table.error(f"{opponents[int(twice.argmax())]!r} has two columns")
    return _Cells.of(
        decks.tolist(), opponents, table.cells[list(matrix.opponents)].to_numpy(object), table.grid.decimal
    )


def _counts(matrix: Matrix, like: _Cells) -> Floats:
    cells = _cells(matrix)
    with _errors_placed_in(matrix):
        return like.aligned(cells.counts(), cells.decks, cells.opponents)


@contextmanager
def _errors_placed_in(matrix: Matrix) -> Iterator[None]:
    """Give a `CellError` the row and column of its cell."""
    try:
        yield
    except _UnsureError as error:
        raise error.at(matrix.table.file, matrix.table.place(matrix.line)) from None
    except values.CellError as error:
        texts = matrix.table.cells[list(matrix.opponents)].to_numpy(str)
        raise _cell_error(matrix, np.argwhere(np.char.startswith(texts, error.text))[0], str(error)) from None


def _cell_error(matrix: Matrix, cell: Ints, cause: str) -> InputError:
    table, (row, column) = matrix.table, cell.tolist()
    place = f"{table.grid.place(table.cells.index[row])}, column {table.headers[matrix.opponents[column]]!r}"
    return InputError(cause, table.file, place)
