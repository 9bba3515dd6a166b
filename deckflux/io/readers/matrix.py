"""Square matchup tables. A cell is the row deck's result against the column deck."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import PurePath
from typing import NamedTuple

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
    columns: tuple[int, ...]  # the opponents' positions
    titles: tuple[str, ...]  # the line above it and its corner, which may say what it holds

    @cached_property
    def decks(self) -> list[str]:
        decks = self.table.names("archetype").astype(str)
        check_archetypes(len(decks), self.table.file)
        self.table.refuse(decks.map(deck_key).duplicated(), "{} has two rows", "archetype")
        return decks.tolist()

    @cached_property
    def opponents(self) -> list[str]:
        opponents = [self.table.headers[at] for at in self.columns]
        if (twice := pd.Index(opponents).map(deck_key).duplicated()).any():
            raise self.table.error(f"{opponents[int(twice.argmax())]!r} has two columns")
        return opponents

    @cached_property
    def coded(self) -> tuple[Ints, list[str]]:
        """A code for each deck and opponent, into the distinct texts. A mirror's mark is blank."""
        codes, texts = pd.factorize(self.table.cells[list(self.columns)].to_numpy(object).ravel())
        return codes.reshape(-1, len(self.columns)), ["" if fold(text) in _MIRROR_MARKS else text for text in texts]

    @cached_property
    def mirrors(self) -> Bools:
        return np.asarray(np.equal.outer([*map(deck_key, self.decks)], [*map(deck_key, self.opponents)]))

    def counts(self, texts: Sequence[str] = ()) -> Floats:
        """The cells as counts. `texts` replace the distinct ones."""
        codes, own = self.coded
        if negative := [text for text in texts or own if text.startswith(("-", "−")) and not values.is_blank(text)]:
            raise values.CellError(negative[0], "is negative")
        return np.asarray(values.parse_numbers(texts or own, counts=True, decimal=self.table.grid.decimal)[codes])

    def aligned(self, numbers: Floats, decks: list[str], opponents: list[str]) -> Floats:
        """Another table's numbers in the order of this one's rows and columns."""
        table = pd.DataFrame(numbers, index=[*map(deck_key, decks)], columns=[*map(deck_key, opponents)])
        return table.reindex(index=[*map(deck_key, self.decks)], columns=[*map(deck_key, self.opponents)]).to_numpy()

    def opposite(self, numbers: Floats) -> Floats:
        """For each cell, the one with the two decks swapped; NaN if there is none."""
        return self.aligned(numbers.T, self.opponents, self.decks)

    def mirrors_are(self, number: float, numbers: Floats) -> bool:
        return bool(self.mirrors.any() and (numbers[self.mirrors] == number).all())

    def refuse(self, bad: Bools, cause: str) -> None:
        """Raise for the first cell that `bad` marks."""
        if bad.any():
            table, (row, column) = self.table, np.argwhere(bad)[0].tolist()
            place = f"{table.grid.place(table.cells.index[row])}, column {self.opponents[column]!r}"
            raise InputError(cause, table.file, place) from None

    def unsure(self, cause: str, *choices: str) -> InputError:
        """The error for cells that could be read in two ways, which the option `matrix` settles."""
        advice = "give " + " or ".join(f"--matrix {choice}" for choice in choices)
        details = {"code": "ambiguous_matrix", "option": "matrix", "value": choices[0], "advice": advice}
        return self.table.error(cause, self.line, None, **details)

    @contextmanager
    def placing_errors(self) -> Iterator[None]:
        """Give a `CellError` the row and column of its cell."""
        try:
            yield
        except values.CellError as error:
            codes, texts = self.coded
            self.refuse(np.char.startswith(texts, error.text)[codes], str(error))
            raise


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
                return Part(MATRICES, matrix, grid.name, spread=Spread(matrix.table, "opponent", matrix.columns))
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
_WHOLE = re.compile(r"\d+([.,]0)?|[1-9]\d?\d?([ ,]\d{3})+")
_MIRROR_MARKS = frozenset({"x", "×", "mirror", "\\", "/"})
_CHART, _WINS = "score out of ten", "count of wins"
_TEN_GAMES = "opposite results all sum to 10, so these could be scores out of ten or the wins in ten games"


class _Results(NamedTuple):
    win_rates: Floats  # NaN where not known
    games: Floats
    kind: str  # what the cells were taken for


def _counted(wins: Floats, games: Floats, kind: str) -> _Results:
    return _Results(np.divide(wins, games, out=np.full(wins.shape, np.nan), where=games > 0), games, kind)


def is_result(text: str) -> bool:
    number = found[1] if (found := _RATE_AND_GAMES.fullmatch(text)) else text
    is_score = values.is_record(text) or _CHART_SCORE.fullmatch(text) is not None
    return values.is_number(number) or is_score or fold(text) in _MIRROR_MARKS


def _read_cells(matrix: Matrix, stated: str | None) -> _Results:
    """The cells as results. `stated` is "rates" or "wins" if the user or a title says which. Raises `CellError`."""
    codes, texts = matrix.coded
    found = [_CHART_SCORE.fullmatch(text) for text in texts]
    if stated != "wins" and all(match or values.is_blank(text) for match, text in zip(found, texts, strict=True)):
        pairs = [[part.replace(",", ".") for part in match.groups()] if match else ["nan"] * 2 for match in found]
        own, other = np.array(pairs, float).T
        # Cells such as 6-4 are no records if a half or a mirror's 5-5 shows it.
        is_chart = stated == "rates" or (own % 1 > 0).any() or matrix.mirrors_are(5, own[codes])
        if is_chart and any(found) and not (np.abs(own + other - 10) > 1e-9).any():
            return _Results(own[codes] / 10, np.full(codes.shape, np.nan), _CHART)
    return _records(matrix, stated) if any(map(values.is_record, texts)) else _numbers(matrix, stated)


def _numbers(matrix: Matrix, stated: str | None) -> _Results:
    """Single numbers, each perhaps with its games: scores out of ten as in a fighting game's chart, rates, or wins."""
    (codes, texts), decimal = matrix.coded, matrix.table.grid.decimal
    found = [_RATE_AND_GAMES.fullmatch(text) for text in texts]
    games = np.array([float(re.sub(r"\D", "", match[2] or match[3])) if match else np.nan for match in found])[codes]
    texts = [match[1] if match else text for match, text in zip(found, texts, strict=True)]
    numbers = values.parse_numbers(texts, decimal=decimal)[codes]
    given, sums = numbers[~np.isnan(numbers)], (numbers + matrix.opposite(numbers))[~matrix.mirrors]
    sums = sums[~np.isnan(sums)]
    if stated != "wins" and "%" not in "".join(texts) and len(given) and 0 <= given.min() <= given.max() <= 10:
        is_no_count = stated == "rates" or (given % 1 > 0).any() or matrix.mirrors_are(5, numbers)
        if (is_no_count and np.median(np.abs(sums - 10)) <= 1) if len(sums) else 2 <= np.median(given) <= 8:
            return _Results(numbers / 10, games, _CHART)
    if len(sums) and not sums.any() and given.min() < 0:
        cause = "is an advantage, as opposite cells sum to 0, and says no win rate; write rates, or scores out of ten"
        raise values.CellError(next(text for text in texts if re.match(r"[-−]\.?\d", text)), cause)
    # Whole numbers are wins, unless opposite cells tend to sum to 100 or the mirrors are all 50.
    are_whole = len(sums) and all(values.is_blank(text) or _WHOLE.fullmatch(text) for text in texts)
    are_wins = are_whole and not matrix.mirrors_are(50, numbers) and np.median(np.abs(sums - 100)) > 5
    if stated == "rates" or not (stated or are_wins):
        rates = values.parse_rates(texts, decimal=decimal)[codes]
        return _Results(np.where(games == 0, np.nan, rates), games, "win rate")
    wins = matrix.counts(texts)
    if stated is None and len(sums) > 2 and (sums == 10).all():
        raise matrix.unsure(_TEN_GAMES, "rates", "wins")
    if stated is None and len(sums) > 4 and np.array_equal(wins, matrix.opposite(wins), equal_nan=True):
        cause = "every cell equals its opposite, as in a table of games played"
        raise matrix.unsure(f"{cause}; add the wins, or say that these are wins", "wins")
    return _counted(wins, np.nan_to_num(wins) + np.nan_to_num(matrix.opposite(wins)), _WINS)


def _records(matrix: Matrix, stated: str | None) -> _Results:
    """Cells such as 6-4-1 or 6/10. The opposite cells show what the order of the parts is."""
    codes, texts = matrix.coded
    apart = set(codes[~matrix.mirrors].tolist())  # a mirror may say 50% among records
    texts = [text if code in apart else "" for code, text in enumerate(texts)]
    wins, losses, draws = np.moveaxis(values.parse_records(texts)[codes], -1, 0)
    kind, against, records = "record", matrix.opposite(wins), [*filter(values.is_record, texts)]
    both = ~np.isnan(wins + against)
    if values.may_be_out_of(texts) and (not both.any() or (against != losses)[both].any()):
        if not both.any() and np.count_nonzero(losses > wins) < 3:  # more would hardly all be losing records
            cause = "could be wins out of games, or wins and losses; write wins-losses, as in 6-4"
            raise values.CellError(records[0], cause)
        draws = np.where(both & (losses == matrix.opposite(losses)), np.fmax(losses - wins - against, 0), 0)
        return _counted(wins + draws / 2, losses, "wins out of games")
    if (against == draws)[both].all() and not (against == losses)[both].all():
        losses, draws, kind = draws, losses, "record of wins, draws and losses"
    games = wins + losses + draws
    played = games[~np.isnan(games)]
    if stated is None and len(played) > 2 and (played == 10).all() and all(map(_CHART_SCORE.fullmatch, records)):
        raise matrix.unsure(_TEN_GAMES, "rates", "wins")
    return _counted(wins + draws / 2, games, kind)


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


class MatrixSet(NamedTuple):
    main: Matrix
    companions: dict[str, Matrix]  # the tables that count the rest of the same games, by what they hold
    measure: str | None = None  # what the main one holds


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
    main, table, (codes, texts) = tables.main, tables.main.table, tables.main.coded
    with main.placing_errors():
        rates, games, kind = _results(tables, options.matrix)
    beside = [f"its {measure} from {each.table.short_name}" for measure, each in tables.companions.items()]
    said = f"{table.short_name} is read as each row's {kind} against each column"
    said += f", with {listed(beside)}." if beside else "."
    is_guessed = kind == _WINS and not beside
    notes.append(choice_note("matrix_reading", said, "matrix") if is_guessed else info("matrix_reading", said))
    is_unstored = np.array([text == values.UNSTORED for text in texts])[codes] & ~main.mirrors
    main.refuse(is_unstored & np.isnan(main.opposite(rates)), "the cell has no value")
    if len(main.decks) == len(main.opponents) and options.aliases is None:
        rows, columns = ([*map(deck_key, names)] for names in (main.decks, main.opponents))
        for at, (down, across) in enumerate(zip(rows, columns, strict=True)):
            if down not in columns and across not in rows and nearest(down, [across]):
                cause = f"the row {main.decks[at]!r} and the column {main.opponents[at]!r} seem to be one deck"
                raise table.error(f"{cause}; spell them alike", int(table.cells.index[at]), code="matrix_lone_deck")
    row, column = np.nonzero(~np.isnan(rates))
    pairs = {"archetype": np.array(main.decks, object)[row], "opponent": np.array(main.opponents, object)[column]}
    numbers = {"win_rate": rates[row, column], "games": games[row, column]}
    return pd.DataFrame({"when": when_of(table).array[row], **pairs, **numbers})


def _sets(group: list[Matrix]) -> list[MatrixSet]:
    if len(group) == 1:
        holds_losses = any(_LOSSES.fullmatch(title) for title in group[0].titles)
        return [MatrixSet(group[0], {}, "losses" if holds_losses else None)]
    by_measure = {_measure(matrix): matrix for matrix in group}
    main = next((measure for measure in ("wins", "rates", None) if measure in by_measure), "")
    if len(by_measure) < len(group) or main == "" or (main and None in by_measure):
        return [MatrixSet(matrix, {}) for matrix in group]
    companions = {key: matrix for key, matrix in by_measure.items() if key in ("losses", "draws", "games") and key}
    return [MatrixSet(by_measure[main], companions, main)]


def _measure(matrix: Matrix) -> str | None:
    """What a table beside others holds: by its titles, its file's name, or its being symmetric."""
    grid, (codes, texts) = matrix.table.grid, matrix.coded
    for title in (*matrix.titles, (grid.sheet or PurePath(grid.file).stem) if grid.title is None else ""):
        for measure, words in _MEASURES.items():
            if re.search(rf"(?<![a-z])({words})(?![a-z])", re.sub("[_-]", " ", fold(title))):
                return measure
    is_symmetric = np.array_equal(codes, matrix.opposite(codes.astype(float)))
    return "games" if is_symmetric and all(text.isdecimal() or values.is_blank(text) for text in texts) else None


def _results(tables: MatrixSet, stated: str | None) -> _Results:
    """The results of a set's main table, completed by the counts in its companions."""
    main, counts = tables.main, {}
    for measure, matrix in tables.companions.items():
        with matrix.placing_errors():
            counts[measure] = given = main.aligned(matrix.counts(), matrix.decks, matrix.opponents)
        if measure != "losses":  # half a table of games or draws will do
            counts[measure] = np.where(np.isnan(given), main.opposite(given), given)
    games = counts.get("games")
    if tables.measure != "wins" or "%" in "".join(main.coded[1]):
        results = _read_cells(main, stated or ("rates" if tables.measure == "rates" else None))
        if tables.measure == "losses" and results.kind == _WINS:
            return _Results(1 - results.win_rates, results.games, "count of losses")
        if games is None or results.kind.startswith("record"):
            return results
        if results.kind != _WINS:
            return _Results(np.where(games == 0, np.nan, results.win_rates), games, results.kind)
    wins = main.counts()
    losses, draws = counts.get("losses", main.opposite(wins)), np.nan_to_num(counts.get("draws", 0))
    if games is None:
        return _counted(wins + draws / 2, np.nan_to_num(wins) + np.nan_to_num(losses) + draws, _WINS)
    main.refuse((wins > games) & ~main.mirrors, "there are more wins than games")
    main.refuse((wins > 0) & np.isnan(games) & ~main.mirrors, "these wins have no games in the table of games")
    if "draws" not in counts and ("losses" in counts or np.array_equal(games, main.opposite(games), equal_nan=True)):
        draws = np.fmax(games - wins - losses, 0)
    return _counted(wins + draws / 2, games, _WINS)
