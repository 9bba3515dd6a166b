"""Logs in which a row stands for several games that ended alike."""

from dataclasses import replace

import numpy as np

from deckflux.io import values
from deckflux.io.readers.common.samples import Column, columns_of
from deckflux.io.tables import Table

_COUNT_WORDS = {"count", "n", "num", "number", "#", "of", "total", "freq", "frequency", "times", "occurrences"}
_COUNT_WORDS |= {"weight", "game", "games", "match", "matches", "played"}
_LONGEST_MATCH = 7  # games


def with_count(log: Table) -> Table:
    """The log, with the role "games" only if the user gave it or a column is sure to count its rows."""
    if "games" in log.named:
        return log
    at = count_column(log)
    return log.without_roles("games") if at is None else replace(log, roles={**log.roles, "games": at})


def count_column(log: Table) -> int | None:
    """The one column of counts in a log without players, in which no two rows say the same of the same decks."""
    if "player" in log or "opposing_player" in log:
        return None
    columns = columns_of(log)
    taken = {at for role, at in log.roles.items() if role != "games"}
    counts = [column for column in columns if column.at not in taken and _may_count_rows(column, log.grid.decimal)]
    has_scores = "score" in log or any(columns[at].holds_records for at in taken)
    if has_scores and any("games" in column.meaning.words for column in counts):
        return None
    if len(counts) != 1 or ("tournament" in log and counts[0].goes_with(columns[log.roles["tournament"]])):
        return None
    # A column that differs in every row is an id or a measure, and tells no groups of games apart.
    keys = [each.at for each in columns if each.at in taken or (each.holds_names and each.repeats)]
    return None if log.cells[keys].duplicated().any() else counts[0].at


def may_be_match_length(column: Column) -> bool:
    """Whether a column of games may say how long each match was."""
    if column.numbers is None or "games" not in column.meaning.words:
        return False
    longest, shortest = np.nanmax(column.numbers), np.nanmin(column.numbers)
    return bool(longest <= 3 or (longest <= _LONGEST_MATCH and 2 * shortest > longest))


def _may_count_rows(column: Column, decimal: str | None) -> bool:
    """Not "Mulligan Count", and not a total so far. A slip among the counts is refused when they are read."""
    meaning = column.meaning
    if meaning.noun not in ("count", "games") or meaning.side or set(meaning.words) - _COUNT_WORDS:
        return False
    try:
        numbers = values.parse_numbers([*filter(values.is_number, column.texts)], counts=True, decimal=decimal)
    except values.CellError:
        return False
    if len(numbers) <= len(column.texts) / 2 or (numbers % 1).any():
        return False
    is_running = len(numbers) > 2 and (np.diff(numbers) > 0).all()
    return bool(numbers.max() > 1 and not (is_running or may_be_match_length(column)))
