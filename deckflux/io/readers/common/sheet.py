"""A grid under the row that may be its header, and one reading of it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

from deckflux.core.errors import InputError
from deckflux.core.names import fold
from deckflux.core.words import listed
from deckflux.io import values
from deckflux.io.grids import Grid
from deckflux.io.readers.common.reader import Kind
from deckflux.io.readers.common.roles import meaning_of
from deckflux.io.readers.common.sample import Column, columns_of, rows_repeat
from deckflux.io.readers.common.signs import Roles, score_of
from deckflux.io.tables import NO_COLUMN, Table, is_total, position_of, table_under

_NAMED = 1.5  # the score of a column that the user names
_HEADER_ROWS = 3  # so many of the first rows are tried
# The ways to state a result. If the user names a column of one, the others give way.
_FORMS = [{"score", "opposing_score"}, {"wins", "losses"}]
_FORMS += [{role} for role in ("winner", "winning_deck", "record", "win_rate", "second_result", "opposing_result")]
# A column that the user names for a role may turn out to hold single results, or sums of them.
_ALSO = {"winner": ("wins", "record", "score"), "record": ("score",)}


@dataclass(eq=False)
class Sheet:
    """The columns under one row of a grid, which is taken for its header."""

    grid: Grid
    line: int  # of a table without a header, the line before its first
    headers: list[str]
    chosen: Mapping[str, str]  # the user's headers by role

    @cached_property
    def columns(self) -> list[Column]:
        rows = self.grid.cells.loc[self.line + 1 :]
        has_total = len(rows) > 1 and is_total(next(filter(None, rows.iloc[-1]), ""))  # whose sums are unlike the rest
        return columns_of(rows.iloc[:-1] if has_total else rows, self.headers)

    @cached_property
    def titles(self) -> list[str]:
        return [header or f"column {at + 1}" for at, header in enumerate(self.headers)]

    @cached_property
    def named(self) -> dict[str, int | None]:
        """The position of each role that the user settled here; None for one that is to have no column."""
        found = {role: position_of(header, self.titles) for role, header in self.chosen.items()}
        return {role: at for role, at in found.items() if at is not None or fold(self.chosen[role]) == NO_COLUMN}

    def score(self, column: Column, role: str, roles: Roles) -> float:
        named = self.named
        if not named:
            return score_of(column, role, roles)
        if role in named:
            return _NAMED * (named[role] == column.at)
        given = {each for each, at in named.items() if at is not None}
        if any(named.get(each) == column.at for each in _ALSO.get(role, ())):
            return _NAMED * (
                column.holds_records or (role == "winner" and (column.holds_flags or column.holds_own_results))
            )
        gives_way = any(role in form and not form & given for form in _FORMS) and any(form & given for form in _FORMS)
        return 0.0 if gives_way or column.at in named.values() else score_of(column, role, roles)

    def best(self, role: str, roles: Roles) -> list[tuple[float, Column]]:
        """The columns without a role that fit this one, best first."""
        taken = set(roles.values())
        scored = [(self.score(column, role, roles), column) for column in self.columns if column not in taken]
        return sorted((each for each in scored if each[0] > 0), key=lambda each: -each[0])

    def has(self, role: str) -> bool:
        """Whether a header says that its column has this role."""
        return any(score > 0.55 for score, _ in self.best(role, {}))

    def first(self, role: str, roles: Roles) -> dict[str, Column]:
        """The role with its best column, if it has one."""
        return dict.fromkeys([role], best[0][1]) if (best := self.best(role, roles)) else {}


@dataclass(frozen=True, eq=False)
class Guess:
    """One reading of a sheet: a kind of table, and a column for each of its roles."""

    sheet: Sheet
    kind: Kind[Table]
    roles: dict[str, Column]
    score: float
    rivals: list[tuple[str, Column]] = field(default_factory=list)  # columns that fit a role as well as its own

    def has(self, *roles: str) -> bool:
        return any(role in self.roles for role in roles)

    def left_over(self, role: str, least: float) -> list[Column]:
        """The columns without a role that would fit this one."""
        return [column for score, column in self.sheet.best(role, self.roles) if score >= least]

    def repeats(self, *roles: str) -> bool:
        """Whether two rows of one period and tournament are alike in these roles."""
        return rows_repeat(*map(self.roles.get, ("period", "year", "tournament", *roles)))

    def table(self) -> Table:
        sheet, roles = self.sheet, {role: column.at for role, column in self.roles.items()}
        named = {*sheet.named, *(role for role, at in roles.items() if at in sheet.named.values())}
        headers = [sheet.titles[at] if at in roles.values() else text for at, text in enumerate(sheet.headers)]
        return replace(table_under(sheet.grid, sheet.line, roles, headers), named=frozenset(named))

    def error(self, cause: str, *choices: str) -> InputError:
        """A refusal of the whole table. Each of the `choices` is a value of the option `columns` that settles it."""
        grid = self.sheet.grid
        advice = "give " + listed([f'--columns "{choice}"' for choice in choices], word="or")
        place = grid.place(max(self.sheet.line, int(grid.cells.index[0])))
        return InputError(
            cause, grid.name, place, code="ambiguous_columns", option="columns", value=choices[0], advice=advice
        )


def sheets_of(grid: Grid, chosen: Mapping[str, str]) -> list[Sheet]:
    """The rows that may be the header, the likeliest first, and the table without one if its first row is data."""
    rows = {line: row for line, row in grid.head.items() if sum(map(bool, row)) > 1 or row[0] == "period"} or grid.head
    typed = set(map(fold, chosen.values()))
    known = {line: sum(_is_known(text) or fold(text) in typed for text in row) for line, row in rows.items()}
    lines = sorted((line for line in rows if known[line]), key=lambda line: -known[line])
    most = max(sum(map(bool, row)) for row in rows.values())
    # A header may lack its corner, and a first row of data a cell.
    widest = next(line for line, row in rows.items() if sum(map(bool, row)) >= most - (most > 3 or not row[0]))
    is_data = _is_data(rows[widest], [row for line, row in rows.items() if line > widest])
    lines = [*lines[:_HEADER_ROWS], *([] if is_data else [widest])]
    by_text = {tuple(rows[line]): line for line in sorted(lines, reverse=True)}
    sheets = [Sheet(grid, line, rows[line], chosen) for line in dict.fromkeys(lines) if line in by_text.values()]
    if is_data and not any(line < widest for line in rows):
        sheets.append(Sheet(grid, widest - 1, [""] * len(rows[widest]), chosen))
    return sheets or [Sheet(grid, widest, rows[widest], chosen)]


def _is_known(text: str) -> bool:
    """Whether a cell may be a header. "Win", "Total" and "B" are as likely to be data."""
    meaning = meaning_of(text)
    is_word = len(text) > 1 and not text[0].isdigit() and not is_total(text) and meaning.strength >= 0.8
    return is_word and meaning.noun not in ("", "blank", "aside", "wins", "losses", "draws", "bye")


def _is_data(row: Sequence[str], below: Sequence[Sequence[str]]) -> bool:
    """Whether a row is like those below it: it has numbers or dates where they have, or names that come again."""
    if not below or any(meaning_of(text).is_usual and not meaning_of(text).side and _is_known(text) for text in row):
        return False
    counted = [at for at in range(len(row)) if any(_is_numeric(later[at]) for later in below)]
    if counted:
        return 2 * sum(_is_numeric(row[at]) for at in counted) >= len(counted)
    later = {text for each in below for text in each}
    return sum(text in later for text in row if text) > 1


def _is_numeric(text: str) -> bool:
    return text[:1].isdigit() or values.is_number(text)
