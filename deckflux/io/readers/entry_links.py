"""The tables that tournament entries link to by ids: their deck lists, and the matches between them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
import pandas as pd
from scipy.sparse import csr_array, vstack

from deckflux.core.arrays import Ints
from deckflux.core.cards import MAX_DECK_SIZE
from deckflux.core.names import card_key, front_face
from deckflux.core.notes import Note, info
from deckflux.core.played_lists import ENTRY_COLUMNS, PlayedLists, first_equal_rows
from deckflux.core.words import counted
from deckflux.io.decklists.cards import sideboard_rows
from deckflux.io.files import short_names
from deckflux.io.limits import check_card_names, check_listed_entries
from deckflux.io.observations import days_of, time_kind
from deckflux.io.readers.common.account import left_out, read_note, row_notes
from deckflux.io.readers.common.columns import ids_of, positions_in
from deckflux.io.readers.common.outcomes import Outcome
from deckflux.io.readers.common.results import outcomes_of
from deckflux.io.readers.matches import is_listed_twice, outcome_notes, scores_of
from deckflux.io.tables import Table, first_line
from deckflux.io.values import is_blank

LIST_ROLES = ("list", "card", "copies")
# Sideboards are left out, except for Magic's companions, which start every game there but can always be played.
_COMPANIONS = (
    "Gyruda, Doom of Depths; Jegantha, the Wellspring; Kaheera, the Orphanguard; Keruga, the Macrosage; "
    "Lurrus of the Dream-Den; Lutri, the Spellchaser; Obosh, the Preypiercer; Umori, the Collector; "
    "Yorion, Sky Nomad; Zirda, the Dawnwaker"
)
COMPANIONS = frozenset(map(card_key, _COMPANIONS.split("; ")))


@dataclass(frozen=True, eq=False)
class ListsById:
    """Lists by their ids. Equal lists share a row of `copies`."""

    ids: pd.Index
    rows: Ints  # for each id
    copies: csr_array  # [list, card]
    cards: tuple[str, ...]

    def rows_of(self, ids: pd.Series) -> Ints:
        """The row of `copies` for each id; -1 for an id that no list has."""
        return np.append(self.rows, -1)[positions_in(self.ids, ids)]


def read_lists(tables: Sequence[Table], notes: list[Note]) -> ListsById:
    """All lists of these tables. Spellings of a card that differ by accents, case or back face take the first."""
    tables = [_without_sideboards(table) for table in tables]
    notes += row_notes(tables)
    spellings: dict[str, str] = {}
    for table in tables:
        for name in table.names("card").cat.categories.tolist():
            spellings.setdefault(card_key(name), front_face(name))
        check_card_names(len(spellings), table.file)
    blocks = [_lists_in(table, pd.Index(list(spellings), dtype=object), notes) for table in tables]
    ids = pd.Index(np.concatenate([ids for ids, _ in blocks]), dtype=object)
    copies = blocks[0][1] if len(blocks) == 1 else csr_array(vstack([block for _, block in blocks], format="csr"))
    rows = first_equal_rows(copies)
    repeated = ids.duplicated()
    if (differs := pd.Series(rows[~repeated], ids[~repeated]).reindex(ids).to_numpy() != rows).any():
        list_id = ids[int(differs.argmax())]
        earlier, *_, later = (table for table in tables if (ids_of(table, "list") == list_id).any())
        cause = f"{earlier.short_name} has another list with the id {list_id!r}; give each list its own"
        raise later.error(cause, first_line(ids_of(later, "list") == list_id), "list")
    return ListsById(ids[~repeated], rows[~repeated], copies, tuple(spellings.values()))


def _without_sideboards(table: Table) -> Table:
    if "sideboard" not in table:
        return table
    is_companion = table.marks("card", lambda name: card_key(name) in COMPANIONS)
    return table.without(sideboard_rows(table) & ~is_companion, "of sideboards")


def _lists_in(table: Table, card_keys: pd.Index, notes: list[Note]) -> tuple[np.ndarray, csr_array]:
    """One table's ids, and the list of each."""
    copies = table.counts("copies")
    table.refuse(~(copies % 1 == 0), "{} is not a whole number of copies", "copies")
    table, copies = table.rows((copies > 0).to_numpy()), copies[copies > 0]
    ids = ids_of(table, "list")
    table.refuse(ids == "", "the cell is empty", "list")
    lists = ids.cat.codes.to_numpy()
    too_long = np.bincount(lists, copies.to_numpy()) > MAX_DECK_SIZE
    if too_long.any():
        cause = f"the list {{}} has more than the limit of {MAX_DECK_SIZE} cards; do several lists share this id?"
        table.refuse(pd.Series(too_long[lists], ids.index), cause, "list")
    cards = table.parsed("card", lambda names: card_keys.get_indexer(pd.Index([*map(card_key, names)]))).to_numpy()
    shape = len(ids.cat.categories), len(card_keys)
    matrix = csr_array((copies.to_numpy(np.int32), (lists.astype(np.int32), cards.astype(np.int32))), shape=shape)
    matrix.sum_duplicates()
    if matrix.nnz < len(table):
        again = pd.Series(lists.astype(np.int64) * len(card_keys) + cards, ids.index).duplicated()
        is_doubled = again.groupby(lists).transform("mean") >= 0.5
        cause = "the list {} names all its cards again; keep one copy of it, or give each list its own id"
        table.refuse(again & is_doubled & (again.groupby(lists).transform("sum") > 2), cause, "list")
        found = f"In {table.short_name}, a list names a card again in {counted(again.sum(), 'row')}"
        notes.append(info("repeated_card", f"{found}, first in {table.place_of_first(again)}. The copies are added."))
    return ids.cat.categories.to_numpy(object), matrix


# Pairings: matches that name each side by its entry's id or its player, not by its deck.


_SIDES = {"entry": "archetype", "opposing_entry": "opponent"}


def key_role(matches: Table) -> str:
    """The role of the entries' column that these matches name their sides by."""
    return "player" if matches.roles.get("player") == matches.roles["entry"] else "entry"


def _played_matches(tables: Sequence[Table], entries: Sequence[Table], notes: list[Note]) -> pd.DataFrame:
    """The matches that were played: entry and opposing_entry, as positions among all rows of `entries`, and score."""
    by_tournament = all("tournament" in table for table in (*tables, *entries))
    known = {role: _entry_keys(entries, role, by_tournament) for role in set(map(key_role, tables))}
    checks: list[Note] = []
    found = pd.concat([_matches(each, known[key_role(each)], by_tournament, checks) for each in tables])
    outcomes = found.pop("outcome").to_numpy()
    notes.append(read_note((outcomes <= Outcome.UNPLAYED_DRAW).sum(), "match", tables))
    notes += [*checks, *row_notes(tables), *outcome_notes(outcomes)]
    return found.assign(score=scores_of(outcomes)).dropna(subset="score")


def refuse_repeated_ids(entries: Sequence[Table]) -> None:
    """Raise if two entries have one id. For entries with matches, `entry_matchups` checks this."""
    _entry_keys(entries, "entry", by_tournament=all("tournament" in table for table in entries))


def _keys(table: Table, role: str, by_tournament: bool) -> pd.Series:
    """The key by which each row's entry is looked up: its id, within its tournament if both tables name that."""
    ids = ids_of(table, role)
    if not by_tournament:
        return ids
    keys = ids_of(table, "tournament").astype(object) + "\n" + ids.astype(object)
    return keys.mask(ids == "", "").astype("category")


def _entry_keys(entries: Sequence[Table], role: str, by_tournament: bool) -> pd.Series:
    """The position of each entry by its key. A player with several in one tournament, as in a league, has none."""
    keys = pd.concat([_keys(table, role, by_tournament).astype(object) for table in entries], keys=range(len(entries)))
    again = keys.duplicated(keep=False) & (keys != "")
    if again.any() and (role == "entry" or not by_tournament):
        (earlier, line), (later, later_line) = keys.index[keys == keys.iloc[int(again.argmax())]][:2]
        if role == "player":
            cause = "this player has several entries, and matches name only players"
            raise entries[earlier].error(f"{cause}; give both tables a column 'tournament'", line, role)
        first = f"{entries[earlier].short_name}, {entries[earlier].grid.place(line)}"
        cause = f"the id {entries[later].text(role)[later_line]!r} is also that of the entry in {first}"
        raise entries[later].error(f"{cause}; give each entry one row and its own id", later_line, role)
    named = ((keys != "") & ~again).to_numpy()
    return pd.Series(np.flatnonzero(named), pd.Index(keys.to_numpy()[named], dtype=object))


def _matches(table: Table, known: pd.Series, by_tournament: bool, notes: list[Note]) -> pd.DataFrame:
    """A row for each match between `known` entries: their two positions, and the outcome."""
    as_log = table.with_roles_renamed(**_SIDES)
    if "player" not in table and "opposing_player" not in table:  # so that a blank side is a bye
        players = {"player": table.roles["entry"], "opposing_player": table.roles["opposing_entry"]}
        as_log = replace(as_log, roles={**as_log.roles, **players})
    outcomes = outcomes_of(as_log, notes)
    positions = np.append(known.to_numpy(), -1)
    sides = {role: positions[positions_in(known.index, _keys(table, role, by_tournament))] for role in _SIDES}
    is_match = pd.Series(outcomes != Outcome.BYE, table.cells.index)
    is_unknown = is_match & ((sides["entry"] < 0) | (sides["opposing_entry"] < 0))
    if is_unknown.any():
        role = "entry" if sides["entry"][int(is_unknown.argmax())] < 0 else "opposing_entry"
        one, key = ("an id", "the id") if key_role(table) == "entry" else ("a player", "the player")
        if is_unknown.equals(is_match):
            table.refuse(is_unknown, f"no entry has {key} {{}}, and no match here is between known entries", role)
        found = f"{counted(is_unknown.sum(), 'match')} of {len(table):,} had {one} that no entry has"
        notes.append(table.warning("unknown_entry", f"{found}, {_first(table, role, is_unknown)}. They are left out."))
    plays_itself = is_match & ~is_unknown & (sides["entry"] == sides["opposing_entry"])
    table.refuse(plays_itself, "the entry {} plays against itself", "entry")
    return pd.DataFrame({**sides, "outcome": outcomes})[~is_unknown.to_numpy()]


def _first(table: Table, role: str, marked: pd.Series) -> str:
    return f"first {table.text(role)[first_line(marked)]!r} in {table.place_of_first(marked)}"


# Entries' lists and matches, looked up by their ids.


def entry_lists(
    entries: pd.DataFrame, tables: Sequence[Table], list_tables: Sequence[Table], notes: list[Note]
) -> PlayedLists | None:
    """The entries that have a list, with their index in `entries`; None if there are none."""
    check_listed_entries(len(entries), tables[0].file)
    lists = read_lists(list_tables, notes)
    rows = np.concatenate([_list_rows(table, lists, notes) for table in tables])
    files = short_names([table.file for table in list_tables])
    lacking = f"; {counted((rows < 0).sum(), 'entry')} had none" if (rows < 0).any() else ""
    found = f"{counted(len(lists.ids), 'list')} of {counted(len(lists.cards), 'card')}"
    notes.append(info("read", f"Read {found} from {files}{lacking}."))
    played = np.concatenate([ids_of(table, "list").cat.categories.to_numpy(object) for table in tables])
    if len(unplayed := lists.ids[~lists.ids.isin(played)]):
        notes += left_out("unplayed_lists", len(unplayed), "list", f"that no entry here plays, first {unplayed[0]!r}")
    listed = entries.assign(when=days_of(entries["when"]), list=rows)[rows >= 0].sort_values("when", kind="stable")
    dates = listed["when"] if time_kind(listed["when"]) == "dates" else pd.Series(pd.NaT, listed.index)
    listed = listed.assign(date=dates.astype("datetime64[s]"))[["when", *ENTRY_COLUMNS[1:]]]
    return PlayedLists(listed, lists.copies, lists.cards) if len(listed) else None


def _list_rows(table: Table, lists: ListsById, notes: list[Note]) -> Ints:
    """Each entry's row among the `lists`; -1 if it has none."""
    ids = ids_of(table, "list")
    if "archetype" not in table and len(table) and (ids == "").all():
        raise table.error("the whole column is empty", role="list")
    rows = lists.rows_of(ids)
    is_unknown = ~ids.isin([*filter(is_blank, ids.cat.categories.tolist())]) & (rows < 0)
    if is_unknown.any():
        if (rows < 0).all():
            table.refuse(is_unknown, "no list has the id {}, and no entry here has a known list", "list")
        found = f"{counted(is_unknown.sum(), 'entry')} of {len(table):,} had an id that no list has"
        found += f", {_first(table, 'list', is_unknown)}. They count without a list."
        notes.append(table.warning("unknown_list", found))
    return rows


def entry_matchups(
    entries: pd.DataFrame, logs: Sequence[Table], unfiltered: Sequence[Table], kept: Sequence[Table], notes: list[Note]
) -> tuple[pd.DataFrame, Literal["pool", "same"]]:
    """A row for each match between `entries`, and how their perspectives combine.

    `entries` are the `kept` rows of the `unfiltered` tables. Matches of the other rows are left out.
    """
    played = _played_matches(logs, unfiltered, notes)
    is_kept = np.concatenate([a.cells.index.isin(b.cells.index) for a, b in zip(unfiltered, kept, strict=True)])
    both = played[is_kept[played["entry"]] & is_kept[played["opposing_entry"]]]
    notes += left_out("matches_of_dropped_entries", len(played) - len(both), "match", "of entries that are left out")
    a, b = ((np.cumsum(is_kept) - 1)[both[side]] for side in ("entry", "opposing_entry"))
    side_a, side_b = (entries.iloc[rows].reset_index(drop=True) for rows in (a, b))
    matches = side_a.filter(["tournament", "archetype", "entry"]).assign(when=days_of(side_a["when"]))
    matches = matches.assign(opponent=side_b["archetype"], player=a, opposing_player=b, score=both["score"].to_numpy())
    matchups = matches.filter(["when", "archetype", "opponent", "entry"]).assign(win_rate=matches["score"], games=1.0)
    if "entry" in entries:
        matchups["opposing_entry"] = side_b["entry"]
    return matchups, "same" if is_listed_twice(matches) else "pool"
