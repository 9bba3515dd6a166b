"""How each table was read: the role of each column, the columns passed over, and the rows that are no data."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

from deckflux.core.names import fold, nearest
from deckflux.core.notes import Note
from deckflux.core.words import counted
from deckflux.io.headers import NO_COLUMN, position_of
from deckflux.io.observations import short_names
from deckflux.io.preparation import Preparation
from deckflux.io.readers.common.filters import Condition
from deckflux.io.readers.common.passed_over import passed_over_warnings
from deckflux.io.readers.common.reader import ENTRIES, MATCHES, MATCHUPS, SHARES, Kind, Part, Reading
from deckflux.io.readers.common.samples import Column, columns_of
from deckflux.io.tables import Table, listed

# Roles that a header may suggest, but that this kind of table has no use for.
_IDLE: Mapping[Kind[Any], set[str]] = {
    MATCHES: {"games", "win_rate", "losses"},
    MATCHUPS: {"player", "opposing_player", "score", "opposing_score", "mode", "rank", "opposing_class", "bye"},
    ENTRIES: {"share", "count"},
    SHARES: {"player"},
}
_MOST_LISTED = 40


def column_notes(reading: Reading) -> list[Note]:
    """The account of the columns. Files with the same headers share one."""
    alike: dict[tuple[Any, ...], list[Part[Table]]] = {}
    for part in reading.parts:
        if isinstance(table := part.item, Table) and not part.origin:  # a named format has no columns to choose
            alike.setdefault((part.kind, table.headers, *table.roles.items()), []).append(part)
    notes = []
    for parts in alike.values():
        notes += _account(parts, reading.options)
    return notes + _unused_names(reading)


def row_notes(tables: Sequence[Table]) -> list[Note]:
    """How many rows of these tables were no data, by reason."""
    counts: dict[str, Counter[str]] = {}
    for table in tables:
        for reason, cells in table.left_out:
            counts.setdefault(reason, Counter())[table.file] += cells.index.nunique()
    return [
        Note(f"Left out {counted(files.total(), 'row')} {reason} from {short_names(list(files))}.")
        for reason, files in counts.items()
    ]


def account_notes(files: str, uses: Sequence[str], passed_over: Sequence[str]) -> list[Note]:
    """`uses` are phrases such as "'Date' as period"."""
    rest = f" Passed over: {listed(passed_over, _MOST_LISTED)}." if passed_over else ""
    return [Note(f"Columns of {files}: {', '.join(uses)}.{rest}")]


def _account(parts: Sequence[Part[Table]], options: Preparation) -> list[Note]:
    kind, files = parts[0].kind, short_names([part.file for part in parts])
    table = max((part.item for part in parts), key=len)
    table = replace(table, roles={role: at for role, at in table.roles.items() if role not in _IDLE.get(kind, ())})
    uses = dict(_option_columns(table, options))
    for at in set(table.roles.values()):
        uses[at] = "as " + " and ".join(role for role in table.roles if table.roles[role] == at)
    columns = columns_of(table)
    rest = [column for column in columns if column.at not in uses and (column.header or column.distinct)]
    phrases = [f"{_quoted(columns[at])} {use}" for at, use in sorted(uses.items())]
    notes = account_notes(files, phrases, [_title(column) for column in rest])
    if kind in _IDLE:
        notes += [Note(f"in {files}, {text}", "warning") for text in passed_over_warnings(table, kind, columns, rest)]
    return notes


def _title(column: Column) -> str:
    return column.header or f"column {column.at + 1}"


def _quoted(column: Column) -> str:
    return listed([_title(column)])


def _option_columns(table: Table, options: Preparation) -> Iterator[tuple[int, str]]:
    conditions = (*options.only, *options.exclude, *options.exclude_from_shares)
    headers = [(Condition.parse(text).column, "in a condition") for text in conditions]
    headers += [(options.families, "for families")] if isinstance(options.families, str) else []
    return ((at, use) for header, use in headers if (at := position_of(header, table.headers)) is not None)


def _unused_names(reading: Reading) -> list[Note]:
    """A column that the user named is used, or the account says that it is not."""
    tables = [part.item for part in reading.parts if isinstance(part.item, Table)]
    headers = [header for table in tables for header in table.headers if header]
    notes = []
    for role, header in reading.options.columns.items():
        places = [(table, at) for table in tables if (at := position_of(header, table.headers)) is not None]
        if fold(header) != NO_COLUMN and not any(at in table.roles.values() and table.named for table, at in places):
            close = nearest(header, headers, most=1)
            cause = "no table has that header" + (f"; did you mean {close[0]!r}?" if close else ".")
            cause = f"the table that has it takes no {role}." if places else cause
            notes.append(Note(f"--columns {role}={header} is not used: {cause}", "warning"))
    return notes
