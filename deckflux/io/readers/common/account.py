"""How each table was read: the role of each column, the columns passed over, and the rows that are no data."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from deckflux.core.names import fold, nearest
from deckflux.core.notes import Note
from deckflux.core.words import counted
from deckflux.io.files import short_names
from deckflux.io.headers import NO_COLUMN, position_of
from deckflux.io.preparation import Preparation
from deckflux.io.readers.common.filters import Condition
from deckflux.io.readers.common.passed_over import passed_over_doubts
from deckflux.io.readers.common.reader import ENTRIES, MATCHES, MATCHUPS, PAIRINGS, SHARES, Kind, Part, Reading
from deckflux.io.tables import Table, listed

# Roles that a header may suggest, but that this kind of table has no use for.
_IDLE: Mapping[Kind[Any], set[str]] = {
    MATCHES: {"win_rate", "losses"},
    MATCHUPS: {"player", "opposing_player", "score", "opposing_score", "mode", "rank", "opposing_class", "bye"},
    PAIRINGS: {"games", "win_rate", "losses", "period", "mode", "rank", "class", "opposing_class"},
    ENTRIES: {"share", "count"},
    SHARES: {"player"},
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
    looks_like: str | None  # "a date", say, if passing it over is a warning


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
    return notes + _unused_names(reading)


def _sheet(part: Part[Any]) -> Any:
    return part.spread.table if part.spread else part.item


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


def _account(parts: Sequence[Part[Any]], tables: Sequence[Table], options: Preparation) -> list[Note]:
    kind, spread, files = parts[0].kind, parts[0].spread, short_names([part.file for part in parts])
    table = max(tables, key=len)
    table = table.without_roles(*_IDLE.get(kind, ()))
    uses = dict(_option_columns(table, options))
    roles = {at: [role for role in table.roles if table.roles[role] == at] for at in table.roles.values()}
    uses |= {at: f"as {' and '.join(names)}" for at, names in roles.items()}
    phrases = [f"{_titles(table, [at])} {use}" for at, use in sorted(uses.items())]
    if spread:
        phrases.append(f"{_titles(table, spread.columns, most=2)} as one {spread.role} each")
        roles |= {at: [spread.role] for at in spread.columns}
    used = {*uses, *roles}
    rest = [at for at, header in enumerate(table.headers) if at not in used and (header or any(table.cells[at] != ""))]
    is_checked = rest and (spread or (kind in _IDLE and kind is not PAIRINGS))
    doubts = list(passed_over_doubts(table, kind, rest, is_spread=bool(spread))) if is_checked else []
    looks = {doubt.at: doubt.looks for doubt in doubts}
    passed_over = f" Passed over: {_titles(table, rest)}." if rest else ""
    account = ColumnsNote(f"Columns of {files}: {', '.join(phrases)}.{passed_over}")
    account.columns = tuple(
        ColumnUse(file, kind.name, _title(table, at), tuple(roles.get(at, ())), at not in used, looks.get(at))
        for file in dict.fromkeys(short_names([part.file]) for part in parts)
        for at in sorted({*used, *rest})
    )
    warnings = [Note(f"in {files}, {doubt.text}", "warning") for doubt in doubts]
    return [account, *warnings, *(row_notes(tables) if spread else ())]


def _title(table: Table, at: int) -> str:
    return table.headers[at] or f"column {at + 1}"


def _titles(table: Table, positions: Sequence[int], most: int = _MOST_LISTED) -> str:
    return listed([_title(table, at) for at in positions], most)


def _option_columns(table: Table, options: Preparation) -> Iterator[tuple[int, str]]:
    conditions = (*options.only, *options.exclude, *options.exclude_from_shares)
    headers = [(Condition.parse(text).column, "in a condition") for text in conditions]
    headers += [(options.families, "for families")] if isinstance(options.families, str) else []
    return ((at, use) for header, use in headers if (at := position_of(header, table.headers)) is not None)


def _unused_names(reading: Reading) -> list[Note]:
    """A column that the user named is used, or the account says that it is not."""
    tables = [table for part in reading.parts if isinstance(table := _sheet(part), Table)]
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
