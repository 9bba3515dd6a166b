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
from deckflux.io.readers.common.reader import MATCHES, MATCHUPS, SHARES, Found, Part
from deckflux.io.readers.common.recognition import guesses
from deckflux.io.readers.common.roles import EVENTS, meaning_of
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
    if grid.title is not None or grid.cells.size > _MOST_CELLS:
        return None
    lines, texts = grid.cells.index.tolist(), grid.cells.to_numpy(object)
    has_breaks = lines[-1] - lines[0] >= len(lines) or ((texts != "").sum(axis=1) == 1).any()
    if not has_breaks or len(blocks := _blocks(list(zip(lines, texts.tolist(), strict=True)), options)) < 2:
        return None
    alike: dict[object, list[_Block]] = {}
    for at, block in enumerate(blocks):
        alike.setdefault(tuple(map(fold, block.header[1])) if block.shape == "headed" else at, []).append(block)
    return [_joined(grid, group, options) for group in alike.values()]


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
        named = sum(text in options.columns.values() for text in first)
        is_header = named or any(each.noun == "deck" for each in meanings) or "kind" in match_roles(first, EVENTS, {})
        known = sum(each.is_usual for each in meanings) + named + ("kind" in first)
        return "headed" if is_header and known > 1 else None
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


def _joined(grid: Grid, blocks: list[_Block], options: Preparation) -> Grid:
    """Tables with one header make one, and their titles a column: "period" if they all name one, else "table"."""
    if len(blocks) == 1:
        header = [] if blocks[0].shape == "bare" else [blocks[0].header]
        return replace(grid, cells=cells_of(dict(header + blocks[0].rows)), title=blocks[0].title)
    periods = [period_in(block.title) or "" for block in blocks]
    by_period = all(periods) and not _is_dated(blocks[0])
    titles = periods if by_period else [block.title for block in blocks]
    rows = [(blocks[0].header[0], ["period" if by_period else "table", *blocks[0].header[1]])]
    rows += [(line, [title, *row]) for block, title in zip(blocks, titles, strict=True) for line, row in block.rows]
    choices = (*options.only, *options.exclude, *options.columns.values())
    is_one_event = all(not title or _PART_OF_EVENT.search(title) or period_in(title) for title in titles)
    if not (by_period or is_one_event or any(fold(text).startswith("table") for text in choices)):
        cause = f"the tables {quoted(titles, 4)} may be of different formats, or be tournaments of one"
        advice = f'give --only "table={titles[0]}" for one of them, or --columns tournament=table for all'
        place, value = grid.place(blocks[1].header[0]), f"table={titles[0]}"
        raise InputError(cause, grid.name, place, code="several_tables", option="only", value=value, advice=advice)
    return replace(grid, cells=cells_of(dict(rows)), title="")


# Several tables across one sheet, apart by empty columns. Each is offered to the readers on its own.


def read_side_by_side(grid: Grid, options: Preparation) -> Found:
    """An empty column may be mere spacing. It parts tables if one is whole before it, and another begins after it."""
    if grid.title is not None or grid.cells.size > _MOST_CELLS:
        return None
    runs = groupby(range(grid.cells.shape[1]), lambda at: any(grid.cells[at].unique()))
    tables: list[list[int]] = []
    for columns in (list(run) for is_filled, run in runs if is_filled):
        if tables and not (_begins_table(grid, columns, options) and _is_whole(grid, tables[-1], options)):
            tables[-1] += range(tables[-1][-1] + 1, columns[-1] + 1)
        else:
            tables.append(columns)
    if len(tables) < 2:
        return None
    found: list[Part[object] | Source] = []
    for columns in tables:
        part = _column_part(grid, columns)
        line, row = next(iter(part.head.items()))
        if sum(map(bool, row)) == 1:
            alone = replace(part, cells=part.cells.loc[line + 1 :], title="".join(row))
        else:
            alone = replace(part, title=f"from column {columns[0] + 1}")
        found += read_stacked(part, options) or [alone]
    return found


def _column_part(grid: Grid, columns: list[int]) -> Grid:
    cells = grid.cells[columns].set_axis(range(len(columns)), axis=1)
    return replace(grid, cells=cells[(cells != "").any(axis=1)])


def _is_whole(grid: Grid, columns: list[int], options: Preparation) -> bool:
    """Players with their decks are not: they may be one side of a log."""
    part = _column_part(grid, columns)
    best = next(iter(guesses(part, options.columns)), None)
    is_whole = best is not None and best.kind in (MATCHES, MATCHUPS, SHARES) and any(best.sheet.headers)
    return is_whole or matrix.read(part, options) is not None


def _begins_table(grid: Grid, columns: list[int], options: Preparation) -> bool:
    """It has decks of its own with numbers beside them, whether or not a reader knows its kind."""
    rows = [row for row in _column_part(grid, columns).head.values() if sum(map(bool, row)) > 1]
    if len(rows) < 2:
        return False
    first = meaning_of(rows[0][0])
    has_decks = first.noun == "deck" and not first.side and first.strength > 0.8
    return (has_decks and any(map(values.is_number, rows[1]))) or _is_whole(grid, columns, options)
