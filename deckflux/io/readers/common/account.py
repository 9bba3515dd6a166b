"""How each table was read: the role of each column, the columns passed over, and the rows that are no data."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from deckflux.core.errors import InputError
from deckflux.core.names import fold, nearest
from deckflux.core.notes import Note, info
from deckflux.core.words import counted, quoted
from deckflux.io.files import in_file, short_names
from deckflux.io.preparation import Preparation
from deckflux.io.readers.common.filters import CONDITION_OPTIONS, Condition
from deckflux.io.readers.common.reader import MATCHUPS, PAIRINGS, Kind, Part, Reading
from deckflux.io.readers.common.roles import EVENTS
from deckflux.io.readers.common.sample import Column, columns_of
from deckflux.io.readers.common.signs import score_of
from deckflux.io.tables import NO_COLUMN, Table, position_of

# Roles that a header may suggest, but that this kind of table has no use for.
_IDLE: Mapping[Kind[Any], set[str]] = {
    MATCHUPS: {"player", "opposing_player", "mode", "rank"},
    PAIRINGS: {"period"},
}
_MOST_LISTED = 40


@dataclass(frozen=True)
class ColumnUse:
    """How one column was read. One without `roles` that is not `passed_over` serves an option."""

    file: str
    table: str  # the kind of table
    header: str
    roles: tuple[str, ...]
    passed_over: bool
    looks_like: str | None  # "a date", say, if it is passed over but could have had a role


class ColumnsNote(Note):
    """The sentence on a table's columns, with the facts behind it. Only the sentence is stored with a series."""

    columns: tuple[ColumnUse, ...] = ()


def column_notes(reading: Reading) -> list[Note]:
    """The account of the columns. Files with the same headers share one."""
    alike: dict[tuple[Any, ...], list[Part[Any]]] = {}
    for part in reading.parts:
        if isinstance(table := _sheet(part), Table) and not part.origin:  # a named format has no columns to choose
            alike.setdefault((part.kind, table.headers, *table.roles.items()), []).append(part)
    notes = []
    for parts in alike.values():
        notes += _account(parts, [*map(_sheet, parts)], reading.options)
    _refuse_unused_names(reading)
    return notes


def _sheet(part: Part[Any]) -> Any:
    return part.spread.table if part.spread else part.item


def read_note(count: float, noun: str, tables: Sequence[Table]) -> Note:
    """How many entries, matches or the like these tables gave."""
    return info("read", f"Read {counted(count, noun)} from {short_names([table.file for table in tables])}.")


def left_out(code: str, count: float, noun: str, which: str) -> list[Note]:
    """The note "Left out 3 rows of byes.", or none if the `count` is 0."""
    return [info(code, f"Left out {counted(count, noun)} {which}.")] if count else []


def row_notes(tables: Sequence[Table]) -> list[Note]:
    """How many rows of these tables were no data, by reason."""
    counts: dict[str, Counter[str]] = {}
    for table in tables:
        for reason, cells in table.left_out:
            counts.setdefault(reason, Counter())[table.file] += cells.index.nunique()
    return [
        info("rows_left_out", f"Left out {counted(files.total(), 'row')} {reason} from {short_names(list(files))}.")
        for reason, files in counts.items()
    ]


def _account(parts: Sequence[Part[Any]], tables: Sequence[Table], options: Preparation) -> list[Note]:
    kind, spread, files = parts[0].kind, parts[0].spread, short_names([part.file for part in parts])
    table = max(tables, key=len)
    table = table.without_roles(*_IDLE.get(kind, ()))
    uses = dict(_option_columns(table, options))
    roles = {at: [role for role in table.roles if table.roles[role] == at] for at in table.roles.values()}
    uses |= {at: f"as {' and '.join(names)}" for at, names in roles.items()}
    phrases = [f"{_titles(table, [at])} {use}" for at, use in sorted(uses.items())]
    if spread:
        phrases.append(f"{_titles(table, spread.columns, most=3)} as one {spread.role} each")
        roles |= {at: [spread.role] for at in spread.columns}
    used = {*uses, *roles}
    rest = [at for at, header in enumerate(table.headers) if at not in used and (header or any(table.cells[at] != ""))]
    columns = columns_of(table.cells, table.headers) if rest else []
    looks = {at: _looks_like(columns[at]) for at in rest}
    passed_over = f" Passed over: {_titles(table, rest)}." if rest else ""
    account = ColumnsNote(f"Columns of {files}: {', '.join(phrases)}.{passed_over}", code="columns", option="columns")
    account.columns = tuple(
        ColumnUse(file, kind.name, _title(table, at), tuple(roles.get(at, ())), at not in used, looks.get(at))
        for file in dict.fromkeys(short_names([part.file]) for part in parts)
        for at in sorted({*used, *rest})
    )
    how = [in_file(part.file, note) for part in parts for note in part.notes]
    return [account, *how, *(row_notes(tables) if spread else ())]


def _title(table: Table, at: int) -> str:
    return table.headers[at] or f"column {at + 1}"


def _titles(table: Table, positions: Sequence[int], most: int = _MOST_LISTED) -> str:
    return quoted([_title(table, at) for at in positions], most)


def _option_columns(table: Table, options: Preparation) -> Iterator[tuple[int, str]]:
    conditions = [Condition.parse(text, option) for option in CONDITION_OPTIONS for text in getattr(options, option)]
    headers = [(condition.column, "in a condition") for condition in conditions]
    headers += [(options.families, "for families")] if isinstance(options.families, str) else []
    return ((at, use) for header, use in headers if (at := position_of(header, table.headers)) is not None)


def _refuse_unused_names(reading: Reading) -> None:
    """Raise if no table uses a column that the user named."""
    options = reading.options
    tables = [table for part in reading.parts if isinstance(table := _sheet(part), Table)]
    for role, header in options.columns.items():
        places = [(table, at) for table in tables if (at := position_of(header, table.headers)) is not None]
        is_used = any(at in table.roles.values() for table, at in places) or (options.events and role in EVENTS)
        if not is_used and fold(header) != NO_COLUMN:
            close = nearest(header, [each for table in tables for each in table.headers if each], most=1)
            cause = "no table has that header" + (f"; did you mean {close[0]!r}?" if close else "")
            cause = f"the table that has it takes no {role}" if places else cause
            cause = f"the choice of column {role}={header} cannot be used: {cause}"
            raise InputError(cause, code="named_column_unused", option="columns")


def _looks_like(column: Column) -> str | None:
    """What a column that is passed over could have been."""
    looks = {"period": "a date", "archetype": "a second column of decks", "opponent": "a second column of decks"}
    looks |= {"share": "a share", "count": "a count", "winner": "a result", "wins": "a result", "record": "a result"}
    return next((what for role, what in looks.items() if score_of(column, role, {}) > 0.55), None)
