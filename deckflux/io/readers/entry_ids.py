"""The ids that tie entries to their lists and matches. A column is one only if a table of those lies beside it."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from deckflux.core.errors import InputError
from deckflux.core.notes import Note
from deckflux.io.grids import Grid
from deckflux.io.headers import match_roles
from deckflux.io.preparation import Preparation
from deckflux.io.readers.common import roles
from deckflux.io.readers.common.columns import ids_of
from deckflux.io.readers.common.deck_roles import with_entry_roles
from deckflux.io.readers.common.reader import (
    ENTRIES,
    LISTS,
    PAIRINGS,
    TOURNAMENTS,
    Found,
    Kind,
    Part,
    Reader,
    not_understood,
)
from deckflux.io.readers.pairings import key_role
from deckflux.io.readers.skipped_files import DECK_LIST
from deckflux.io.table_search import find_table
from deckflux.io.tables import Table, listed

_WITH_IDS = Kind[Table]("table of entries with ids")
_SYNONYMS = {
    **roles.ENTRY_IDS,
    "archetype": roles.DECK,
    **{
        role: roles.DECKS[role]
        for role in ("period", "tournament", "player", "wins", "losses", "record", "year", "month")
    },
}
_SHAPES = [
    ["list", "entry"],
    *([key, role] for key in ("list", "entry") for role in ("period", "player", "tournament")),
]


def read(grid: Grid, options: Preparation) -> Found:
    """Entries that are known as such only by the ids of their lists or matches."""
    table = find_table(grid, _SYNONYMS, _SHAPES, options.columns)
    if table is None or "card" in match_roles(table.headers, roles.LISTS, options.columns):
        return None
    return [Part(_WITH_IDS, with_entry_roles(table), grid.name)]


def join(parts: list[Part[Any]], options: Preparation, notes: list[Note]) -> list[Part[Any]]:
    lists = [part.item for part in parts if part.kind is LISTS]
    has_pairings = any(part.kind is PAIRINGS and key_role(part.item) == "entry" for part in parts)
    parts = [
        _with_ids(part, lists, has_pairings, options) if part.kind in (ENTRIES, _WITH_IDS) else part for part in parts
    ]
    used = {role for part in parts if part.kind is ENTRIES for role in part.item.roles}
    if "list" not in used:
        parts = [Part(DECK_LIST, None, part.file) if part.kind is LISTS else part for part in parts]
    return [_if_joined(part, used) if part.kind is PAIRINGS else part for part in parts]


def _if_joined(matches: Part[Table], entry_roles: set[str]) -> Part[Any]:
    if (role := key_role(matches.item)) in entry_roles:
        return matches
    cause = f"these are matches between entries; give with them a table of entries that has the column {role!r}"
    if role == "player":
        cause += ". If the two sides are decks, name them as in --columns archetype=HEADER,opponent=HEADER"
    return not_understood(InputError(cause, matches.file))


def _with_ids(part: Part[Table], lists: Sequence[Table], has_pairings: bool, options: Preparation) -> Part[Any]:
    table = part.item
    own = {role: at for role, at in table.roles.items() if role not in roles.ENTRY_IDS}
    free = ["" if at in own.values() else header for at, header in enumerate(table.headers)]
    wanted: dict[str, Sequence[str]] = {}
    if lists:  # the header that the lists' own ids have goes first
        wanted["list"] = (*(each.header("list") for each in lists), "list", *roles.ENTRY_IDS["list"])
    if lists or has_pairings:
        wanted["entry"] = (*roles.ENTRY_IDS["entry"], "id") if has_pairings else roles.ENTRY_IDS["entry"]
    for role, headers in wanted.items():  # one column may be both ids
        own |= match_roles(free, {role: headers}, options.columns)
    if "archetype" in own and "list" not in options.columns and not _has_known_lists(replace(table, roles=own), lists):
        own = {role: at for role, at in own.items() if role != "list" and (role != "entry" or has_pairings)}
    if "archetype" in own or "list" in own:
        return replace(part, kind=ENTRIES, item=replace(table, roles=own))
    if "tournament" in own and "player" not in own and table.text("tournament").is_unique:
        return replace(part, kind=TOURNAMENTS, item=replace(table, roles=own))
    if lists:
        advice = "or as the list; name one as in --columns list=HEADER"
    else:
        advice = "name it as in --columns archetype=HEADER, or give a table of list, card and copies with it"
    cause = f"no column among {listed(table.headers)} is recognised as the archetype{' ' if lists else '; '}{advice}"
    return not_understood(InputError(cause, table.file))


def _has_known_lists(entries: Table, lists: Sequence[Table]) -> bool:
    """Beside archetypes, a column such as "decklist" may as well hold addresses."""
    ids = ids_of(entries, "list").cat.categories
    return any(ids.isin(ids_of(table, "list").cat.categories).any() for table in lists)


READER = Reader(Grid, read, join=join)
