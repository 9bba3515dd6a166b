"""Tournament entries: a row for each player's deck."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from deckflux.core.errors import InputError
from deckflux.core.names import fold
from deckflux.core.notes import Note
from deckflux.core.words import quoted
from deckflux.io.files import source_name
from deckflux.io.observations import Observations, days_of
from deckflux.io.preparation import Preparation
from deckflux.io.readers.common import columns, reader, roles
from deckflux.io.readers.common.account import read_note, row_notes
from deckflux.io.readers.common.columns import classes_of, decks_of, ids_of, records_of, when_of
from deckflux.io.readers.common.reader import ENTRIES, LISTS, PAIRINGS, Part, Reading, column_needed, not_understood
from deckflux.io.readers.common.results import without_byes
from deckflux.io.readers.common.sample import columns_of
from deckflux.io.readers.entry_links import entry_lists, entry_matchups, key_role, refuse_repeated_ids
from deckflux.io.readers.matches import count_decks, in_time_order
from deckflux.io.readers.top_cuts import drops_top_cuts, in_top_cuts
from deckflux.io.tables import Table, match_roles
from deckflux.io.values import is_blank


def observe(reading: Reading, needs_shares: bool) -> Observations | None:
    """The entries' spells, lists and matches, and their shares unless a share list gives those."""
    options, row_filter = reading.options, reading.row_filter
    unfiltered = reading.of(ENTRIES)
    tables = [row_filter.rows(table if reading.is_stored else without_byes(table, "archetype")) for table in unfiltered]
    if not tables:
        return None
    frames = [_entries(table, row_filter.share_rows(table) if needs_shares else table) for table in tables]
    entries = columns.stack_tables(frames, tables)
    del frames  # which would keep a second copy of a long table
    entries = columns.split_recurring(entries)
    notes = [read_note(len(entries), "entry", tables), *row_notes(tables)]
    cut = in_top_cuts(entries)
    if drops_top_cuts(entries, cut, options.keep_top_cuts, notes if needs_shares else []):
        entries["in_shares"] &= ~cut
    lists = classes = None
    if reading.of(LISTS):  # a top cut is chosen by its records, so they would bias its cards' win rates
        unbiased = entries.assign(wins=entries["wins"].mask(cut), losses=entries["losses"].mask(cut))
        lists = entry_lists(unbiased, tables, reading.of(LISTS), notes)
    if lists is not None:
        entries["entry"] = lists.entries.index.get_indexer(entries.index)
        if any("class" in table for table in tables):
            classes = pd.concat([table.text("class").astype(object) for table in tables], ignore_index=True)
            classes = classes[lists.entries.index]
    matchups = perspectives = None
    if logs := [row_filter.rows(log) for log in reading.of(PAIRINGS)]:
        matchups, perspectives = entry_matchups(entries, logs, unfiltered, tables, notes)
    elif lists is not None:
        refuse_repeated_ids(unfiltered)
    return Observations(
        source=source_name([table.file for table in tables]),
        shares=_shares(entries[entries["in_shares"]]) if needs_shares else None,
        top_cuts=None if entries["in_shares"].all() or not needs_shares else _shares(entries[~entries["in_shares"]]),
        matchups=matchups,
        spells=in_time_order(entries) if (entries["player"] != "").any() else None,
        lists=lists,
        is_log=True,
        perspectives=perspectives,
        entry_classes=classes,
        classes=classes_of(tables, options),
        notes=notes,
    )


def _entries(table: Table, share_rows: Table) -> pd.DataFrame:
    records = records_of(table)
    who = {"tournament": ids_of(table, "tournament"), "player": table.text("player")}
    rows = pd.DataFrame({"when": when_of(table), **who, "archetype": decks_of(table, "archetype")})
    wins, losses = (np.nan if records is None else records[each] for each in ("wins", "losses"))
    return rows.assign(wins=wins, losses=losses, in_shares=table.cells.index.isin(share_rows.cells.index))


def _shares(entries: pd.DataFrame) -> pd.DataFrame:
    if "entry" not in entries:
        return count_decks(entries)
    return entries[["archetype", "entry"]].assign(when=days_of(entries["when"]), count=1.0, weight=1.0)


# The ids that tie entries to their lists and matches. A column counts as one only if such a table was given too.


def join(parts: list[Part[Any]], options: Preparation, notes: list[Note]) -> list[Part[Any]]:
    """Settle which columns of entries are ids, and set aside the lists and matches that no entries refer to."""
    lists = [part.item for part in parts if part.kind is LISTS]
    has_pairings = any(part.kind is PAIRINGS and key_role(part.item) == "entry" for part in parts)
    parts = [_with_ids(part, lists, has_pairings, options) if part.kind is ENTRIES else part for part in parts]
    used = {role for part in parts if part.kind is ENTRIES for role in part.item.roles}
    if "list" not in used:
        parts = [Part(reader.DECK_LIST, None, part.file) if part.kind is LISTS else part for part in parts]
    return [_if_joined(part, used) if part.kind is PAIRINGS else part for part in parts]


def _if_joined(matches: Part[Table], entry_roles: set[str]) -> Part[Any]:
    """The matches, if some table of entries has the column by which they name their sides."""
    if (role := key_role(matches.item)) in entry_roles:
        return matches
    cause = f"these are matches between entries; give with them a table of entries that has the column {role!r}"
    if role == "player":
        cause += ", unless the two sides are decks"
        return not_understood(column_needed(cause, "archetype=HEADER,opponent=HEADER", matches.file))
    return not_understood(InputError(cause, matches.file))


def _with_ids(part: Part[Table], lists: Sequence[Table], has_pairings: bool, options: Preparation) -> Part[Any]:
    """The entries with the roles list and entry, or whatever else the table turns out to be without them."""
    table = part.item
    positions = {role: at for role, at in table.roles.items() if role not in ("list", "entry")}
    free = ["" if at in positions.values() else header for at, header in enumerate(table.headers)]
    wanted: dict[str, Sequence[str]] = {}
    if lists:  # the header that the lists' own ids have goes first
        wanted["list"] = (*(each.header("list") for each in lists), *roles.LIST_ID)
    if lists or has_pairings:
        wanted["entry"] = (*roles.ENTRY_ID, "id") if has_pairings else roles.ENTRY_ID
    for role, headers in wanted.items():  # one column may be both ids
        positions |= match_roles(free, {role: headers}, options.columns)
    if "list" in positions and "archetype" in positions:
        if not _has_known_lists(replace(table, roles=positions), lists):
            del positions["list"]
            if not has_pairings:
                positions.pop("entry", None)
        elif "archetype" not in table.named and roles.meaning_of(table.header("archetype")).noun == "faction":
            positions["class"] = positions.pop("archetype")  # the lists tell its decks apart
    if "list" in table and not lists and columns_of(table.cells, table.headers)[table.roles["list"]].holds_titles:
        positions.setdefault("archetype", table.roles["list"])
    if "archetype" in positions or "list" in positions:
        return replace(part, kind=ENTRIES, item=replace(table, roles=positions))
    if "tournament" in positions and "player" not in positions and table.text("tournament").is_unique:
        return replace(part, kind=reader.TOURNAMENTS, item=replace(table, roles=positions))
    cause = f"no column among {quoted(table.headers)} is recognised as the archetype"
    if lists:
        return not_understood(column_needed(f"{cause} or as the list", "list=HEADER", table.file))
    cause = f"no table of list, card and copies is given, and {cause}"
    return not_understood(column_needed(cause, "archetype=HEADER", table.file))


def _has_known_lists(entries: Table, lists: Sequence[Table]) -> bool:
    """Whether any id is that of a list. Beside archetypes, a column "decklist" may as well hold web addresses."""
    ids = ids_of(entries, "list")
    if any(ids.cat.categories.isin(ids_of(table, "list").cat.categories).any() for table in lists):
        return True
    is_id = ~entries.marks("list", lambda text: is_blank(text) or "/" in text)
    if "list" in entries.named or any(fold(table.header("list")) == fold(entries.header("list")) for table in lists):
        cause = f"no list in {lists[0].short_name} has the id {{}}, or that of any other entry here"
        advice = "--columns list=none reads the entries alone"
        marked = pd.Series(is_id, ids.index)
        entries.refuse(marked, cause, "list", code="no_known_list", option="columns", value="list=none", advice=advice)
    return False
