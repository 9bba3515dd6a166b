"""Sheets that are laid out for the eye, made into plain tables: parted where they hold several, or made long."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import groupby, pairwise
from typing import Literal

import numpy as np
import pandas as pd

from deckflux.core.errors import InputError
from deckflux.core.names import fold
from deckflux.core.notes import Note, info
from deckflux.core.words import counted, quoted
from deckflux.io import values
from deckflux.io.dates import parse_periods, period_in
from deckflux.io.grids import Grid, categorical, cells_of, recode
from deckflux.io.preparation import Preparation
from deckflux.io.readers import matrix
from deckflux.io.readers.common.columns import when_of, without_totals
from deckflux.io.readers.common.reader import ENTRIES, MATCHES, MATCHUPS, SHARES, Found, Part, Spread
from deckflux.io.readers.common.recognition import Sheet, guesses, sheets_of
from deckflux.io.readers.common.roles import EVENTS, meaning_of, words_of
from deckflux.io.readers.common.sample import Column
from deckflux.io.readers.matrix import is_result
from deckflux.io.readers.share_weights import period_totals, refuse_thousands
from deckflux.io.sources import Source
from deckflux.io.tables import Table, is_total, match_roles, refuse_unstored, table_under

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
    if grid.title is not None or grid.cells.size > _MOST_CELLS or any(map(all, grid.head.values())):
        return None
    runs = groupby(range(grid.cells.shape[1]), lambda at: bool((grid.cells[at] != "").any()))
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


# Groups of columns that repeat across the sheet: numbered games or seats, and periods.


_DECKS = ("deck", "faction", "opponent")
_RESULTS = ("result", "wins", "score", "record")
_NUMBER = re.compile(r"(?i)(?:(?<![a-z])(?:game|match|round|seat|rd?|g|m)[ _#.-]*)?(?<![\d.])(\d\d?)(?![\d.])")
_OTHER_PERIOD = re.compile(r"(?i)\d\d?[./-](\d\d?[./-])?\d{4}|\d{4}/\d\d?(/\d\d?)?|season \d+")
_VERSUS = re.compile(r"(?i)^(.+?) (?:vs?\.?|versus) (.+)$")
_RATE_AND_COUNT = re.compile(r"^([\d.,]+ ?%) ?\((\d[\d., ]*)\)$")
_LETTER = re.compile(r"(?i)(?<![a-z'’])([a-f])(?![a-z])")


def _stacked(body: pd.DataFrame, shared: Sequence[int], groups: Sequence[Sequence[int]], key: int) -> pd.DataFrame:
    """A row for each group of each row, unless its cell at `key` is blank: the group's number, `shared`, its own."""
    places = np.array([[*shared, *group] for group in groups])
    texts = body.to_numpy(object)[:, places].reshape(-1, places.shape[1])
    rows = pd.DataFrame(texts, body.index.repeat(len(groups)), range(1, 1 + places.shape[1]), object)
    rows.insert(0, 0, np.tile(np.arange(len(groups)), len(body)))
    return rows[~rows[1 + len(shared) + key].map(values.is_blank).astype(bool)] if key >= 0 else rows


def _long_grid(grid: Grid, line: int, headers: Sequence[str], rows: pd.DataFrame, note: Note | None = None) -> Grid:
    texts = np.vstack([np.array(headers, object), rows.to_numpy(object)])
    cells = pd.DataFrame({at: categorical(column) for at, column in enumerate(texts.T)}, index=[line, *rows.index])
    return replace(grid, cells=cells, title=grid.title or "", caution=grid.caution or note)


def read_numbered(grid: Grid, options: Preparation) -> Found:
    """Several games across a row ("Opponent 1, Result 1, Opponent 2, ..."), or the three or more seats of a pod."""
    sheet = sheets_of(grid, options.columns)[0]
    stems = _numbered_stems(sheet.headers)
    decks = [stem for stem in stems if meaning_of(stem).noun in _DECKS and meaning_of(stem).side in ("", "a", "b")]
    if any(at in places.values() for at in sheet.named.values() for places in stems.values()):
        return None
    if not decks:  # "Game 1, Game 2, Game 3" against one opponent, unless another column says how the match went
        games = [[at] for stem in ("", "Result") for at in stems.get(stem, {}).values()]
        are_results = games and sheet.columns[games[0][0]].holds_results and sheet.has("opponent")
        return _games(sheet, ["Result"], games) if are_results and not guesses(grid, options.columns) else None
    columns = {number: sheet.columns[at] for number, at in stems[decks[0]].items()}
    numbers = sorted(number for number, column in columns.items() if column.distinct)
    people = [each for each in sheet.columns if each.meaning.noun in ("player", "name") and not each.meaning.side]
    first = columns[min(columns)]
    if len(numbers) < 2 or not first.holds_names or any(map(first.shares_names_with, people)):
        return None
    stems = {stem: places for stem, places in stems.items() if set(numbers) <= set(places)}
    groups = [[places[number] for places in stems.values()] for number in numbers]
    shared = [at for at in range(len(sheet.headers)) if not any(at in group for group in groups)]
    own = [meaning_of(sheet.headers[at]) for at in shared]
    has_own_deck = any(each.noun in _DECKS[:2] and each.side in ("", "a") for each in own)
    meanings = {stem: meaning_of(stem) for stem in stems}
    has_opponents = any(each.side == "b" and each.noun in _DECKS for each in meanings.values())
    if any(each.noun in _RESULTS for each in meanings.values()) and (has_own_deck or has_opponents):
        theirs = [stem for stem, each in meanings.items() if each.noun in (*_DECKS, "player") and not each.side]
        headers = [f"Opponent {stem}" if stem in theirs and has_own_deck else stem for stem in stems]
        return _games(sheet, headers, groups)
    if len(groups) + has_opponents < 3 or (has_own_deck and not has_opponents):
        return None
    deck = min(decks, key=lambda stem: meaning_of(stem).noun != "deck")
    rows = _stacked(grid.cells.loc[sheet.line + 1 :], shared, groups, list(stems).index(deck)).drop(columns=0)
    return _pods(grid, sheet, [*(sheet.headers[at] for at in shared), *stems], rows, deck)


def _games(sheet: Sheet, headers: list[str], groups: list[list[int]]) -> Found:
    """A row for each group of columns that holds something, under these `headers`."""
    shared = [at for at in range(len(sheet.headers)) if not any(at in group for group in groups)]
    rows = _stacked(sheet.grid.cells.loc[sheet.line + 1 :], shared, groups, -1).drop(columns=0)
    rows = rows[~rows.iloc[:, len(shared) :].map(values.is_blank).all(axis=1)]
    note = info("games_across", f"each row is read as up to {counted(len(groups), 'game')}, one for each number.")
    return [_long_grid(sheet.grid, sheet.line, [*(sheet.headers[at] for at in shared), *headers], rows, note)]


def _numbered_stems(headers: Sequence[str]) -> dict[str, dict[int, int]]:
    """For each header that comes with several numbers or letters, or just comes again, its position by number."""
    stems: dict[str, dict[int, int]] = {}
    repeats = Counter(headers)
    for at, header in enumerate(headers):
        marks = [*_NUMBER.finditer(header)] or [*_LETTER.finditer(header)]
        if len(marks) == 1 and repeats[header] == 1:
            stem = re.sub(r"[\W_]+", " ", f"{header[: marks[0].start()]} {header[marks[0].end() :]}").strip()
            mark = marks[0][1].casefold()
            stems.setdefault(stem, {})[int(mark) if mark.isdecimal() else "_abcdef".index(mark)] = at
        elif header and repeats[header] > 1:
            stems.setdefault(header, {})[len(stems.get(header, ())) + 1] = at
    return {stem: places for stem, places in stems.items() if len(places) > 1}


def _pods(grid: Grid, sheet: Sheet, headers: list[str], rows: pd.DataFrame, deck: str) -> Found:
    """Every seat is an entry. The winner of a pod beat no one deck, so there are no matchups."""
    whose = "The opponents' decks" if meaning_of(deck).side == "b" else "All of them"
    note = info("pods", f"each row has three or more decks. {whose} count in the shares, and there are no matchups.")
    long = _long_grid(grid, sheet.line, headers, rows)
    seats = Sheet(long, sheet.line, headers, sheet.chosen)
    own = () if meaning_of(deck).side == "b" else ("player", "class")
    decks = {"archetype": seats.columns[headers.index(deck)]}
    table = table_under(long, sheet.line, seats.filled(decks, "tournament", "period", "year", "month", *own))
    if "tournament" in table and "player" in table:
        keys = [table.roles[role] for role in ("period", "tournament", "player", "archetype") if role in table]
        again = table.cells[keys].duplicated() & (table.text("player") != "")
        table = table.rows(~again.to_numpy())
    return [Part(ENTRIES, table, grid.name, notes=(note,))]


def read_double_cells(grid: Grid, options: Preparation) -> Found:
    """A column with two things in each cell, "Ash vs Birch" or "37% (150)", as two columns."""
    if not any(_VERSUS.match(text) or _RATE_AND_COUNT.match(text) for row in grid.head.values() for text in row[:40]):
        return None
    sheet = sheets_of(grid, options.columns)[0]
    for column in sheet.columns:
        noun, header = column.meaning.noun, column.header
        are_decks = noun == "opponent" or column.holds_decks  # under "Match" may stand two people
        if noun in ("share", "win_rate") and column.mostly(_RATE_AND_COUNT.fullmatch):
            pattern, headers = _RATE_AND_COUNT, (header, "count" if noun == "share" else "games")
        elif are_decks and column.mostly(_VERSUS.fullmatch) and not sheet.has("archetype"):
            pattern, headers = _VERSUS, ("deck 1", "deck 2")
        else:
            continue
        whole, cells = grid.cells[column.at], grid.cells.copy(deep=False)
        halves = {text: (pattern.findall(text) or [(text, "")])[0] for text in whole.cat.categories} | {header: headers}
        for side, at in enumerate((column.at, cells.shape[1])):
            cells[at] = recode(whole, (halves[text][side] for text in whole.cat.categories))
        return [replace(grid, cells=cells, title=grid.title or "")]
    return None


def read_dated_blocks(grid: Grid, options: Preparation) -> Found:
    """Blocks of the same columns, each under its period. Columns to the left of the first belong to them all."""
    for line, cells in list(grid.head.items())[:8]:
        # Each header may have its period before it: "2024-04 Count", "2024-04 %".
        periods = [period_in(text) or "" for text in cells]
        is_banded = all(text != period for text, period in zip(cells, periods, strict=True) if period) and any(periods)
        is_banded &= len(set(periods)) < len(periods) - 1 and all(periods.count(each) > 1 for each in periods if each)
        row = [text if at == periods.index(text) else "" for at, text in enumerate(periods)] if is_banded else cells
        starts = [at for at, text in enumerate(row) if text and _is_period(text)]
        widths = {after - before for before, after in pairwise(starts)}
        if len(widths) != 1 or min(widths) < 2 or any(row[at] for at in range(starts[0], len(row)) if at not in starts):
            continue
        filled = [at for at in range(starts[0], len(row)) if (grid.cells.loc[line + 1 :, at] != "").any()]
        groups = [[at for at in filled if start <= at < start + min(widths)] for start in starts]
        shared = list(range(starts[0]))
        later = [(at, texts) for at, texts in grid.head.items() if at > line - is_banded]
        if len({len(group) for group in groups}) > 1 or not later or sum(map(len, groups)) < len(filled):
            return None
        tops = {tuple(later[0][1][at].replace(row[group[0]], "").strip() for at in group if group) for group in groups}
        headers = [row[at] for at in shared] + [""] * len(groups[0])
        if not any(values.is_number(text) for top in tops for text in top):
            if len(tops) > 1:
                return None
            line, headers = later[0][0], [later[0][1][at] or row[at] for at in shared] + list(*tops)
        rows = _stacked(grid.cells.loc[line + 1 :], shared, groups, -1)
        own = rows.iloc[:, 1 + len(shared) :]
        # A lone number in a block is its total.
        is_total = ((own != "").sum(axis=1) < 2) & own.map(lambda text: not text or values.is_number(text)).all(axis=1)
        rows = rows[(own != "").any(axis=1) if shared else ~is_total]
        rows[0] = np.array([row[at] for at in starts], object)[rows[0]]
        return [_long_grid(grid, line, ["period", *headers], rows)]
    return None


def _is_period(text: str) -> bool:
    return period_in(text) is not None or _OTHER_PERIOD.fullmatch(text) is not None


# Shares with a row for each deck and a column for each period, or the other way round.


def wide_list(grid: Grid, options: Preparation) -> Part[Table] | None:
    sheet = sheets_of(grid, options.columns)[0]
    if not any(sheet.headers):
        sheet = Sheet(grid, sheet.line + 1, grid.head[sheet.line + 1], options.columns)
    decks = [each for score, each in sheet.best("archetype", {}) if score > 0.4 or (each.at == 0 and not each.header)]
    times = [each for score, each in sheet.best("period", {}) if each.meaning.is_usual or each.at == 0]
    is_log = any(score > 0.9 for role in ("player", "tournament") for score, _ in sheet.best(role, {}))
    if is_log or bool(decks) == bool(times):
        return None
    across = "period" if decks else "archetype"
    if decks:
        roles = sheet.filled({"archetype": decks[0]}, "class")
    else:
        roles = sheet.filled({"period": times[0]}, "year", "month")
    spread = [each for each in sheet.columns if each.at not in roles.values() and _is_value_column(each)]
    if len(spread) < 2 or not (_are_periods(spread, options) if decks else _are_decks(spread)):
        return None
    table = table_under(grid, sheet.line, roles)
    table = table.with_totals() if decks else table  # they are checked with the long table's
    refuse_unstored(table, [each.at for each in spread])
    rows = _stacked(table.cells, list(table.roles.values()), [[each.at] for each in spread], 0)
    rows[0] = np.array([each.header for each in spread], object)[rows[0]]
    positions = {role: at for at, role in enumerate((across, *roles, "share"))}
    headers = (across, *map(table.header, roles), "share")
    long = without_totals(Table(grid, rows.astype("category"), headers, positions, options.date_order))
    numbers = long.numbers("share")
    off = [(period_totals(numbers, when_of(long)) / whole - 1).abs() for whole in (1, 100)]
    # Whole numbers are counts unless they sum to 1 or 100. Beside semicolons, 1.500 is one too.
    is_percent = long.marks("share", lambda text: "%" in text).any() or any((each <= 0.02).all() for each in off)
    counts = long.counts("share") if grid.decimal == "," and not is_percent and not (numbers < 0).any() else numbers
    if not is_percent and (counts.dropna() % 1 == 0).all():
        long = long.with_roles_renamed(share="count")
    elif not any((each <= 0.3).all() for each in off):
        refuse_thousands(long)
        return None
    return Part(SHARES, long, grid.name, spread=Spread(table, across, [each.at for each in spread]))


def _is_value_column(column: Column) -> bool:
    header, meaning = column.header, column.meaning
    is_heading = meaning.is_heading or (meaning.is_usual and meaning.noun != "faction")
    is_heading &= not re.search(r"\d", header)
    return bool(header) and not is_total(header) and not is_heading and column.numbers is not None


def _are_periods(columns: list[Column], options: Preparation) -> bool:
    headers = [column.header for column in columns]
    try:
        parse_periods(headers, options.date_order or "day-first")
    except values.CellError:
        return all(map(_is_period, headers))  # then the error is theirs
    return not any("top" in words_of(header) for header in headers)


def _are_decks(columns: list[Column]) -> bool:
    """Not the two sides of something, such as "k1" and "k2", or numbers beside the names of two sides."""
    are_sides = all(each.meaning.side and len(each.header) > 1 for each in columns)
    return not are_sides and not any(each.meaning.side and each.holds_names for each in columns[0].peers)
