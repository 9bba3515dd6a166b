"""How each table was read: the role of each column, the columns passed over, and the rows that are no data."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from deckflux.core.errors import InputError
from deckflux.core.names import fold, nearest
from deckflux.core.notes import Note, info
from deckflux.core.words import counted, quoted
from deckflux.io.files import in_file, short_names
from deckflux.io.preparation import Preparation
from deckflux.io.readers.common.filters import CONDITION_OPTIONS, Condition
from deckflux.io.readers.common.reader import MATCHUPS, PAIRINGS, Part, Reading
from deckflux.io.readers.common.roles import EVENTS
from deckflux.io.readers.common.sample import columns_of
from deckflux.io.readers.common.signs import score_of
from deckflux.io.tables import NO_COLUMN, Table, position_of

# Roles that a header may suggest, but that this kind of table has no use for.
_IDLE = {MATCHUPS: {"player", "opposing_player", "mode", "rank"}, PAIRINGS: {"period"}}
# What a column that is passed over could have been, by the role that it fits.
_LOOKS = {"period": "a date", "archetype": "a second column of decks", "opponent": "a second column of decks"}
_LOOKS |= {"share": "a share", "count": "a count", "winner": "a result", "wins": "a result", "record": "a result"}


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
    sheets = [(part, part.spread.table if part.spread else part.item) for part in reading.parts]
    sheets = [(part, table) for part, table in sheets if isinstance(table, Table)]
    _refuse_unused_names([table for _, table in sheets], reading.options)
    alike: dict[tuple[Any, ...], list[tuple[Part[Any], Table]]] = {}
    for part, table in sheets:
        if not part.origin:  # a named format has no columns to choose
            alike.setdefault((part.kind, table.headers, *table.roles.items()), []).append((part, table))
    return [note for group in alike.values() for note in _account(group, reading.options)]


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


def _account(sheets: Sequence[tuple[Part[Any], Table]], options: Preparation) -> list[Note]:
    parts, tables = zip(*sheets, strict=True)
    kind, spread, files = parts[0].kind, parts[0].spread, short_names([part.file for part in parts])
    table = max(tables, key=len).without_roles(*_IDLE.get(kind, ()))
    titles = [header or f"column {at + 1}" for at, header in enumerate(table.headers)]
    conditions = [Condition.parse(text, option) for option in CONDITION_OPTIONS for text in getattr(options, option)]
    served = {condition.column: "in a condition" for condition in conditions}
    served |= {options.families: "for families"} if isinstance(options.families, str) else {}
    uses = {at: use for header, use in served.items() if (at := position_of(header, table.headers)) is not None}
    roles = {at: [role for role in table.roles if table.roles[role] == at] for at in table.roles.values()}
    uses |= {at: f"as {' and '.join(names)}" for at, names in roles.items()}
    phrases = [f"{quoted([titles[at]])} {use}" for at, use in sorted(uses.items())]
    if spread:
        phrases.append(f"{quoted([titles[at] for at in spread.columns], 3)} as one {spread.role} each")
        roles |= {at: [spread.role] for at in spread.columns}
    used = {*uses, *roles}
    rest = [at for at, header in enumerate(table.headers) if at not in used and (header or any(table.cells[at] != ""))]
    columns = columns_of(table.cells, table.headers) if rest else []
    looks = {at: next((_LOOKS[role] for role in _LOOKS if score_of(columns[at], role, {}) > 0.55), None) for at in rest}
    passed_over = f" Passed over: {quoted([titles[at] for at in rest], 40)}." if rest else ""
    account = ColumnsNote(f"Columns of {files}: {', '.join(phrases)}.{passed_over}", code="columns", option="columns")
    account.columns = tuple(
        ColumnUse(file, kind.name, titles[at], tuple(roles.get(at, ())), at not in used, looks.get(at))
        for file in dict.fromkeys(short_names([part.file]) for part in parts)
        for at in sorted({*used, *rest})
    )
    how = [in_file(part.file, note) for part in parts for note in part.notes]
    return [account, *how, *(row_notes(tables) if spread else ())]


def _refuse_unused_names(tables: Sequence[Table], options: Preparation) -> None:
    """Raise if no table uses a column that the user named."""
    for role, header in options.columns.items():
        places = [(table, at) for table in tables if (at := position_of(header, table.headers)) is not None]
        is_used = any(at in table.roles.values() for table, at in places) or (options.events and role in EVENTS)
        if not is_used and fold(header) != NO_COLUMN:
            close = nearest(header, [each for table in tables for each in table.headers if each], most=1)
            cause = "no table has that header" + (f"; did you mean {close[0]!r}?" if close else "")
            cause = f"the table that has it takes no {role}" if places else cause
            cause = f"the choice of column {role}={header} cannot be used: {cause}"
            raise InputError(cause, code="named_column_unused", option="columns")
