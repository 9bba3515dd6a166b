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
from deckflux.io.readers.common import reader, roles
from deckflux.io.readers.common.reader import MATCHES, PAIRINGS, SHARES, Part, column_needed, not_understood
from deckflux.io.readers.common.recognition import SEATS, TWO_DECKS, Guess, guesses, match_keys, refusal, sheets_of
from deckflux.io.readers.entry_links import LIST_ROLES
from deckflux.io.readers.layouts import wide_list
from deckflux.io.tables import Table, find_table, is_total, match_roles


def refuse_ambiguous(parts: list[Part[Any]], options: Preparation, notes: list[Note]) -> list[Part[Any]]:
    for part in parts:
        if part.kind is reader.AMBIGUOUS:
            raise part.item
    return parts


def read(grid: Grid, options: Preparation) -> list[Part[Any]]:
    found = guesses(grid, options.columns)
    best = found[0] if found else None
    scored = _by_headers(grid, options)
    square = matrix.read(grid, options)
    # Under a header that is understood, a row of names is data.
    if square and (best is None or square.item.line <= max(best.sheet.line, 1) or best.score < TWO_DECKS):
        scored.append((TWO_DECKS + 1 + len(square.item.columns), square))
    sizes = [best.roles[role].header for role in ("share", "count") if best.has(role)] if best else []
    may_be_wide = best is None or (best.kind is SHARES and all(map(is_total, sizes)))
    if may_be_wide and not scored and (wide := wide_list(grid, options)):
        return [wide]
    score, part = max(scored, key=lambda each: each[0], default=(-np.inf, None))
    if best is None or (part and score > best.score):
        return [part or _unread(grid, options)]
    if error := refusal(best, found[1:]):
        return [Part(reader.AMBIGUOUS, error, grid.name)]
    if best.kind is reader.TOURNAMENTS and best.left_over("winner", 0.9) and best.roles["tournament"].repeats:
        cause = "these look like matches, but no two columns name their sides"
        return [not_understood(column_needed(cause, "player=HEADER,opposing_player=HEADER", grid.name))]
    return [_part(best)]


def _by_headers(grid: Grid, options: Preparation) -> list[tuple[float, Part[Any]]]:
    """The kinds of table that have headers of their own, each with its score."""
    scored: list[tuple[float, Part[Any]]] = []
    if (calendar := events.find_calendar(grid, options)) is not None:
        score = len(calendar.roles) + (2 if events.has_known_kinds(calendar) else -0.5)
        scored.append((score, Part(reader.EVENTS, calendar, grid.name)))
    lists = find_table(grid, roles.LISTS, [LIST_ROLES], options.columns)
    if lists is None and (lists := find_table(grid, roles.LISTS, [["list", "card"]], options.columns)) is not None:
        with suppress(InputError):  # it may be a table of another kind
            lists = with_copies(lists)
    if lists is not None and "copies" in lists and not _names_variants(lists):
        scored.append((len(lists.roles) + 1, Part(reader.LISTS, lists, grid.name)))
    if {"card", "cost"} & {roles.meaning_of(header).noun for header in sheets_of(grid, {})[0].headers}:
        has_costs = find_table(grid, COLUMNS, [["card", "cost"]]) is not None
        is_card_file = has_costs and find_table(grid, COLUMNS, SHAPES) is None
        scored.append((1.25, Part(reader.CARD_FILE if is_card_file else reader.DECK_LIST, None, grid.name)))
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


def _unread(grid: Grid, options: Preparation) -> Part[Any]:
    """A document, or the error that says what the table lacks."""
    sheet = sheets_of(grid, options.columns)[0]
    has = set(filter(sheet.has, ("archetype", "opponent", "period", "winner", "record", "wins", "opposing_entry")))
    if (lost := matrix.lost_row_names(grid, bool(has))) is not None:
        return not_understood(lost)
    has_numbers = any(values.is_number(text) for row in grid.head.values() for text in row)
    if len(grid.cells) > 1 and not (has or has_numbers or any(each.holds_results for each in sheet.columns[1:])):
        return Part(reader.DOCUMENT, None, grid.name)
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
