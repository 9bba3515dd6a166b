"""Logs with a row for each player of a match, which an id pairs up. They are read into logs of matches."""

from dataclasses import replace

import numpy as np
import pandas as pd

from deckflux.core.names import fold
from deckflux.io.grids import Grid
from deckflux.io.preparation import Preparation
from deckflux.io.readers.common.header_words import words_of
from deckflux.io.readers.common.outcomes import OWN_RESULTS, Outcome, outcome_of
from deckflux.io.readers.common.reader import MATCHES, Found, Part, Reader
from deckflux.io.readers.common.samples import Column, columns_of
from deckflux.io.readers.common.shapes import MOST_GAMES_WON, find_decks
from deckflux.io.tables import Table

_MATCH = frozenset({"match", "game", "table", "pairing", "battle", "duel"})
_ID = frozenset({"id", "uuid", "guid", "number", "no", "#", "key"})
_PAIRED, _MOST_SLIPS = 0.7, 0.2  # of the rows


def read(grid: Grid, options: Preparation) -> Found:
    if not any(_names_match(header) for row in grid.head.values() for header in row):
        return None
    table = find_decks(grid, options)
    if table is None or table.roles.keys() & {"share", "count", "losses"}:
        return None
    columns = columns_of(table)
    ids = [column.at for column in columns if _names_match(column.header)]
    result = next(filter(_tells_result, columns), None)
    if not ids or result is None:
        return None
    keys = ids + [column.at for column in columns if "round" in words_of(column.header)]
    keys += [table.roles["tournament"]] if "tournament" in table else []
    matches = table.cells.groupby(keys, observed=True, sort=False)
    sizes = matches[keys[0]].transform("size").to_numpy()
    if sizes.max() > 2 or np.mean(sizes == 2) < _PAIRED:
        return None
    numbers = matches.ngroup().to_numpy()[sizes == 2]
    table = table.without(sizes == 1, "of byes, or without the other player's row,")
    order = np.argsort(numbers, kind="stable")
    log = _side_by_side(table, table.cells.iloc[order[::2]], table.cells.iloc[order[1::2]], result)
    return [Part(MATCHES, replace(log, roles={**log.roles, "match": ids[0]}), grid.name)]


def _names_match(header: str) -> bool:
    words = set(words_of(header))
    return bool(words & _MATCH) and words <= _MATCH | _ID


def _tells_result(column: Column) -> bool:
    """Of this match alone, and not the player's record so far."""
    if column.meaning.noun not in ("result", "wins", "score") or not column.distinct:
        return column.holds_results
    if column.numbers is not None:
        return column.holds_amounts and bool(np.nanmax(column.numbers) <= MOST_GAMES_WON)
    # A slip among them is refused when they are read.
    slips = {text for text in column.distinct if outcome_of(fold(text), OWN_RESULTS) == Outcome.UNREADABLE}
    return bool(np.mean([text in slips for text in column.texts if text]) < _MOST_SLIPS)


def _side_by_side(table: Table, first: pd.DataFrame, second: pd.DataFrame, result: Column) -> Table:
    own, other = ("score", "opposing_score") if result.holds_amounts else ("winner", "opposing_result")
    roles = {role: at for role, at in table.roles.items() if role not in ("wins", "record")} | {own: result.at}
    cells, headers = first.copy(deep=False), list(table.headers)
    for role, opposing in (
        ("archetype", "opponent"),
        ("player", "opposing_player"),
        ("class", "opposing_class"),
        (own, other),
    ):
        if role in roles:
            roles[opposing] = len(headers)
            cells[len(headers)] = second[roles[role]].array
            headers.append(f"{headers[roles[role]]} (row 2)")
    return replace(table, cells=cells, headers=tuple(headers), roles=roles)


READER = Reader(Grid, read)
