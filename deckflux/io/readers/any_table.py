"""Any table: every kind that it could be is scored, and the best is read."""

from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np

from deckflux.core.errors import InputError
from deckflux.core.notes import Note
from deckflux.core.words import quoted
from deckflux.io import values
from deckflux.io.decklists.table import COLUMNS, SHAPES, with_copies
from deckflux.io.grids import Grid
from deckflux.io.preparation import Preparation
from deckflux.io.readers import events, matrix
from deckflux.io.readers.common import roles
from deckflux.io.readers.common.doubts import refusal
from deckflux.io.readers.common.reader import (
    AMBIGUOUS,
    CARD_FILE,
    DECK_LIST,
    DOCUMENT,
    EVENTS,
    LISTS,
    MATCHES,
    PAIRINGS,
    SHARES,
    TOURNAMENTS,
    Part,
    column_needed,
    not_understood,
)
from deckflux.io.readers.common.recognition import SEATS, TWO_DECKS, guesses, match_keys
from deckflux.io.readers.common.sheet import Guess, sheets_of
from deckflux.io.readers.entry_links import LIST_ROLES
from deckflux.io.readers.reshaping import wide_list
from deckflux.io.tables import Table, find_table, is_total, match_roles


def read(grid: Grid, options: Preparation) -> list[Part[Any]]:
    return [best_part(grid, options) or _unread(grid, options)]


def refuse_ambiguous(parts: list[Part[Any]], options: Preparation, notes: list[Note]) -> list[Part[Any]]:
    for part in parts:
        if part.kind is AMBIGUOUS:
            raise part.item
    return parts


def best_part(grid: Grid, options: Preparation) -> Part[Any] | None:
    """What the grid holds; None if it is no kind of table that is known."""
    found = guesses(grid, options.columns)
    best = found[0] if found else None
    scored = _by_headers(grid, options)
    # Under a header that is understood, a row of names is data.
    if (square := matrix.read(grid, options)) and (
        best is None or square.item.line <= max(best.sheet.line, 1) or best.score < TWO_DECKS
    ):
        scored.append((TWO_DECKS + 1 + len(square.item.opponents), square))
    is_summed = (
        best is not None
        and best.kind is SHARES
        and all(is_total(best.roles[role].header) for role in ("share", "count") if best.has(role))
    )
    if not scored and (best is None or is_summed) and (wide := wide_list(grid, options)) is not None:
        return wide
    score, part = max(scored, key=lambda each: each[0], default=(-np.inf, None))
    if best is None or (part is not None and score > best.score):
        return part
    error = refusal(best, found[1:]) or _lacks_sides(best)
    return _part(best) if error is None else not_understood(error, is_data=error.code == "ambiguous_columns")


def _by_headers(grid: Grid, options: Preparation) -> list[tuple[float, Part[Any]]]:
    """The kinds of table that have headers of their own, each with its score."""
    scored: list[tuple[float, Part[Any]]] = []
    if (calendar := events.find_calendar(grid, options)) is not None:
        scored.append(
            (len(calendar.roles) + (2 if events.has_known_kinds(calendar) else -0.5), Part(EVENTS, calendar, grid.name))
        )
    lists = find_table(grid, roles.LISTS, [LIST_ROLES], options.columns)
    if lists is None and (lists := find_table(grid, roles.LISTS, [["list", "card"]], options.columns)) is not None:
        with suppress(InputError):  # it may be a table of another kind
            lists = with_copies(lists)
    if lists is not None and "copies" in lists and not _names_variants(lists):
        scored.append((len(lists.roles) + 1, Part(LISTS, lists, grid.name)))
    if {"card", "cost"} & {column.meaning.noun for column in sheets_of(grid, {})[0].columns}:
        is_card_file = (
            find_table(grid, COLUMNS, SHAPES) is None and find_table(grid, COLUMNS, [["card", "cost"]]) is not None
        )
        scored.append((1.25, Part(CARD_FILE if is_card_file else DECK_LIST, None, grid.name)))
    return scored


def _names_variants(table: Table) -> bool:
    """In a scenario's table of decks, "list" tells one archetype's lists apart, and is no id."""
    deck = match_roles(table.headers, {"archetype": roles.DECK}, {}).get("archetype")
    if deck is None or deck == table.roles["list"]:
        return False
    return bool(table.cells[[deck, table.roles["list"]]].drop_duplicates().duplicated(table.roles["list"]).any())


def _part(guess: Guess) -> Part[Table]:
    table, kind = guess.table(), guess.kind
    if kind is SEATS:
        return Part(MATCHES, _paired_rows(table, guess), table.file)
    if kind is PAIRINGS and "opposing_entry" not in table:  # the players stand for their entries
        sides = {"entry": table.roles["player"], "opposing_entry": table.roles["opposing_player"]}
        table = replace(table, roles={**table.roles, **sides})
    return Part(kind, table, table.file)


def _paired_rows(table: Table, seats: Guess) -> Table:
    """A log with a row for each match, from one with a row for each of its two players."""
    keys = match_keys(seats)
    sizes = table.cells.groupby(keys, observed=True, sort=False)[keys[0]].transform("size").to_numpy()
    table = table.without(sizes == 1, "of byes, or without the other player's row,")
    order = np.argsort(table.cells.groupby(keys, observed=True, sort=False).ngroup().to_numpy(), kind="stable")
    cells, second = table.cells.iloc[order[::2]].copy(deep=False), table.cells.iloc[order[1::2]]
    positions, headers = dict(table.roles), list(table.headers)
    other_side = {"archetype": "opponent", "winner": "opposing_result"}
    for role in ("archetype", "player", "class", "winner", "score"):
        if role in positions:
            positions[other_side.get(role, f"opposing_{role}")] = len(headers)
            cells[len(headers)] = second[positions[role]].array
            headers.append(f"{headers[positions[role]]} (row 2)")
    return replace(table, cells=cells, headers=tuple(headers), roles=positions)


def _lacks_sides(guess: Guess) -> InputError | None:
    """A tournament has one row, and so one winner."""
    if guess.kind is TOURNAMENTS and guess.left_over("winner", 0.9) and guess.roles["tournament"].repeats:
        cause = "these look like matches, but no two columns name their sides"
        return column_needed(cause, "player=HEADER,opposing_player=HEADER", guess.sheet.grid.name)
    return None


def _unread(grid: Grid, options: Preparation) -> Part[Any]:
    """A document, or the error that says what the table lacks."""
    sheet = sheets_of(grid, options.columns)[0]
    has = set(filter(sheet.has, ("archetype", "opponent", "period", "winner", "record", "wins", "opposing_entry")))
    if (lost := matrix.lost_row_names(grid, bool(has))) is not None:
        return not_understood(lost)
    has_numbers = any(values.is_number(text) for row in grid.head.values() for text in row)
    if len(grid.cells) > 1 and not (has or has_numbers or any(each.holds_results for each in sheet.columns[1:])):
        return Part(DOCUMENT, None, grid.name)
    if "opposing_entry" in has:
        lacking, example = "both sides' games, or a result", "winner"
    elif "opponent" in has and has & {"winner", "record", "wins"}:
        lacking, example = "the deck of each of two sides", "archetype=HEADER,opponent"
    elif {"archetype", "opponent"} <= has:
        is_log = any(each.holds_own_results for each in sheet.columns)
        lacking, example = "results (winner; wins and losses; record; or win_rate)", "winner" if is_log else "win_rate"
    elif "archetype" in has:
        lacking, example = "a share, a count, a player or an opponent", "share"
    else:
        lacking, example = "the archetype", "archetype"
    cause = f"no column is recognised as {lacking} among {quoted([*filter(None, sheet.headers)] or sheet.titles, 40)}"
    place = grid.place(max(sheet.line, int(grid.cells.index[0])))
    return not_understood(column_needed(cause, f"{example}=HEADER", grid.name, place))
