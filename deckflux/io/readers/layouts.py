"""Several tables in one sheet, stacked or side by side. Each is offered to the readers alone."""

import re
from collections import Counter
from dataclasses import dataclass, field, replace
from itertools import groupby, pairwise
from typing import Literal

from deckflux.core.errors import InputError
from deckflux.core.names import fold
from deckflux.core.words import quoted
from deckflux.io import values
from deckflux.io.dates import period_in
from deckflux.io.grids import Grid, cells_of
from deckflux.io.preparation import Preparation
from deckflux.io.readers import matrix
from deckflux.io.readers.common import roles
from deckflux.io.readers.common.reader import MATCHES, MATCHUPS, SHARES, Found, Part
from deckflux.io.readers.common.recognition import guesses
from deckflux.io.readers.common.roles import meaning_of
from deckflux.io.readers.matrix import is_result
from deckflux.io.sources import Source
from deckflux.io.tables import match_roles

_MOST_CELLS = 500_000  # a larger table was not laid out for the eye
_LONGEST_PREAMBLE = 30
_PART_OF_EVENT = re.compile(r"(?i)\b(round|rd|top|finals?|semi.*|quarter.*|day|table|page)\b")
_Row = tuple[int, list[str]]
_Shape = Literal["square", "headed", "bare"]


@dataclass
class _Block:
    shape: _Shape
    title: str
    header: _Row  # of a bare list, an invented one
    rows: list[_Row] = field(default_factory=list)


def read_stacked(grid: Grid, options: Preparation) -> Found:
    """Several tables down one sheet, under titles or apart by empty rows. Each is offered to the readers alone."""
    if grid.title is not None or grid.cells.size > _MOST_CELLS or not _has_breaks(grid):
        return None
    blocks = _blocks(list(zip(grid.cells.index.tolist(), grid.cells.to_numpy(object).tolist(), strict=True)), options)
    if len(blocks) < 2:
        return None
    alike: dict[object, list[_Block]] = {}
    for at, block in enumerate(blocks):
        alike.setdefault(tuple(map(fold, block.header[1])) if block.shape == "headed" else at, []).append(block)
    return [_alone(grid, group[0]) if len(group) == 1 else _joined(grid, group, options) for group in alike.values()]


def _has_breaks(grid: Grid) -> bool:
    lines = grid.cells.index
    return lines[-1] - lines[0] >= len(lines) or bool(((grid.cells != "").sum(axis=1) == 1).any())


def _blocks(rows: list[_Row], options: Preparation) -> list[_Block]:
    """What stands above the first table is left out, as it is above a lone one."""
    blocks: list[_Block] = []
    mentions = Counter(fold(text) for _, row in rows for text in row)
    spacing = min((after[0] - before[0] for before, after in pairwise(rows)), default=1)
    titles: list[_Row] = []
    period = None  # which holds until another title names one
    for at, (line, row) in enumerate(rows):
        if sum(map(bool, row)) == 1:
            titles.append((line, row))
            continue
        texts = ["".join(cells) for _, cells in reversed(titles)]
        named = next(filter(None, map(period_in, texts)), None)
        title = next(iter(texts), "")
        if (period := named or period) and not period_in(title):
            title = f"{period} {title}".strip()
        current = blocks[-1] if blocks else None
        # Above the first table, only as many lines are searched as above a lone one.
        if current is None and at > _LONGEST_PREAMBLE:
            return []
        may_open = titles or current is None or line > rows[at - 1][0] + spacing or current.shape == "square"
        shape = _shape(rows[at : at + 30], current, bool(titles), mentions, options) if may_open else None
        if shape == "bare":
            blocks.append(_Block(shape, title, (line - 1, [""] * len(row)), [(line, row)]))
        elif shape:
            blocks.append(_Block(shape, title, (line, row)))
        elif current and named and current.shape != "bare" and not _is_dated(current):
            blocks.append(_Block(current.shape, title, current.header, [(line, row)]))
        elif current:
            current.rows += [*titles, (line, row)]
        titles = []
    if blocks:
        blocks[-1].rows += titles
    return [block for block in blocks if block.rows]


def _shape(
    rows: list[_Row], current: _Block | None, titled: bool, mentions: Counter[str], options: Preparation
) -> _Shape | None:
    """The shape of the table that begins with these rows; None if they go on with the `current` one."""
    first, *later = (row for _, row in rows)
    if not later:
        return None
    if _heads_square(first, later):
        return "square"
    if current and first == current.header[1]:
        return "headed" if titled else None
    if not any(map(is_result, first)):
        meanings = [meaning_of(text) for text in first]
        named = [text for text in first if text in options.columns.values()]
        is_header = (
            any(each.noun == "deck" for each in meanings) or "kind" in match_roles(first, roles.EVENTS, {}) or named
        )
        return (
            "headed"
            if is_header and sum(each.is_usual for each in meanings) + len(named) + ("kind" in first) > 1
            else None
        )
    pairs = [[text for text in row if text] for row in (first, later[0])]
    is_list = all(len(pair) == 2 and values.is_number(pair[1]) and mentions[fold(pair[0])] > 1 for pair in pairs)
    is_own = current is None or current.shape != "headed" or sum(map(bool, current.header[1])) > 2
    return "bare" if titled and is_list and is_own else None


def _heads_square(first: list[str], later: list[list[str]]) -> bool:
    under = (pair for row in later[:2] for pair in zip(first, row, strict=True))
    if not any(is_result(cell) and not is_result(name) for name, cell in under):
        return False
    for at in range(min(4, len(first))):
        down = {fold(row[at]) for row in later if row[at] and not is_result(row[at])}
        shared = [column for column, text in enumerate(first) if column != at and fold(text) in down]
        cells = [row[column] for row in later[:2] for column in shared if not values.is_blank(row[column])]
        if len({first[column] for column in shared}) > 1 and cells and all(map(is_result, cells)):
            return True
    return False


def _is_dated(block: _Block) -> bool:
    return block.shape == "headed" and any(meaning_of(text).noun == "period" for text in block.header[1])


def _alone(grid: Grid, block: _Block) -> Grid:
    rows = block.rows if block.shape == "bare" else [block.header, *block.rows]
    return _stacked_part(grid, rows, block.title)


def _joined(grid: Grid, blocks: list[_Block], options: Preparation) -> Grid:
    """Tables with one header make one, and their titles a column: "period" if they all name one, else "table"."""
    periods = [period_in(block.title) or "" for block in blocks]
    by_period = all(periods) and not _is_dated(blocks[0])
    titles = periods if by_period else [block.title for block in blocks]
    rows = [(blocks[0].header[0], ["period" if by_period else "table", *blocks[0].header[1]])]
    rows += [(line, [title, *row]) for block, title in zip(blocks, titles, strict=True) for line, row in block.rows]
    is_chosen = any(
        fold(text).startswith("table") for text in (*options.only, *options.exclude, *options.columns.values())
    )
    if not (by_period or is_chosen or all(map(_is_part_of_whole, blocks))):
        cause = f"the tables {quoted(titles, 4)} may be of different formats, or be tournaments of one"
        advice = f'give --only "table={titles[0]}" for one of them, or --columns tournament=table for all'
        place, value = grid.place(blocks[1].header[0]), f"table={titles[0]}"
        raise InputError(cause, grid.name, place, code="several_tables", option="only", value=value, advice=advice)
    return _stacked_part(grid, rows, "")


def _is_part_of_whole(block: _Block) -> bool:
    return bool(not block.title or _PART_OF_EVENT.search(block.title) or period_in(block.title))


def _stacked_part(grid: Grid, rows: list[_Row], title: str) -> Grid:
    return replace(grid, cells=cells_of(dict(rows)), title=title)


# Several tables across one sheet, apart by empty columns. Each is offered to the readers on its own.


def read_side_by_side(grid: Grid, options: Preparation) -> Found:
    """An empty column may be mere spacing. It parts tables if one is whole before it, and another begins after it."""
    if grid.title is not None or grid.cells.size > _MOST_CELLS:
        return None
    runs = groupby(range(grid.cells.shape[1]), lambda at: bool((grid.cells[at] != "").any()))
    tables: list[list[int]] = []
    for columns in (list(run) for is_filled, run in runs if is_filled):
        if tables and not (
            _begins_table(_column_part(grid, columns), options) and _is_whole(_column_part(grid, tables[-1]), options)
        ):
            tables[-1] += range(tables[-1][-1] + 1, columns[-1] + 1)
        else:
            tables.append(columns)
    if len(tables) < 2:
        return None
    found: list[Part[object] | Source] = []
    for columns in tables:
        part = _column_part(grid, columns)
        found += read_stacked(part, options) or [_titled(part, columns[0])]
    return found


def _column_part(grid: Grid, columns: list[int]) -> Grid:
    cells = grid.cells[columns].set_axis(range(len(columns)), axis=1)
    return replace(grid, cells=cells[(cells != "").any(axis=1)])


def _titled(part: Grid, first_column: int) -> Grid:
    line, row = next(iter(part.head.items()))
    if sum(map(bool, row)) == 1:
        return replace(part, cells=part.cells.loc[line + 1 :], title="".join(row))
    return replace(part, title=f"from column {first_column + 1}")


def _is_whole(part: Grid, options: Preparation) -> bool:
    """Players with their decks are not: they may be one side of a log."""
    best = next(iter(guesses(part, options.columns)), None)
    is_whole = best is not None and best.kind in (MATCHES, MATCHUPS, SHARES) and any(best.sheet.headers)
    return is_whole or matrix.read(part, options) is not None


def _begins_table(part: Grid, options: Preparation) -> bool:
    """It has decks of its own with numbers beside them, whether or not a reader knows its kind."""
    rows = [row for row in part.head.values() if sum(map(bool, row)) > 1]
    if len(rows) < 2:
        return False
    first = meaning_of(rows[0][0])
    is_summary = (
        first.noun == "deck" and not first.side and first.strength > 0.8 and any(map(values.is_number, rows[1]))
    )
    return is_summary or _is_whole(part, options)
