"""Matches between tournament entries, which name each side by its entry's id or its player, not by its deck."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from deckflux.core.errors import InputError
from deckflux.core.notes import Note
from deckflux.core.words import counted
from deckflux.io import values
from deckflux.io.files import short_names
from deckflux.io.grids import Grid
from deckflux.io.headers import match_roles, named_roles
from deckflux.io.preparation import Preparation
from deckflux.io.readers.common import roles
from deckflux.io.readers.common.account import row_notes
from deckflux.io.readers.common.columns import ids_of, positions_in
from deckflux.io.readers.common.header_words import meaning_of
from deckflux.io.readers.common.outcomes import Outcome
from deckflux.io.readers.common.reader import PAIRINGS, Found, Part, Reader, not_understood
from deckflux.io.readers.common.results import outcomes_of
from deckflux.io.readers.common.shapes import find_pair_table, holds_totals
from deckflux.io.readers.matches import outcome_notes, scores_of
from deckflux.io.tables import Table, first_line

_SIDES = {"entry": "archetype", "opposing_entry": "opponent"}
_PLAYERS = {"entry": "player", "opposing_entry": "opposing_player"}


def read(grid: Grid, options: Preparation) -> Found:
    """Results are found as in any log of matches, with the two entries in the decks' place."""
    for line, row in grid.head.items():
        if (sides := _side_headers(row, options)) is None:
            continue
        if (table := _table(grid, sides, options)) is None:
            cause = "a match needs both sides' games, or a result; name it as in --columns winner=HEADER"
            return [not_understood(InputError(cause, grid.name, grid.place(line)))]
        return [Part(PAIRINGS, table, grid.name)]
    return None


def read_by_player(grid: Grid, options: Preparation) -> Found:
    """Results between two players, with no deck or entry beside them."""
    for row in grid.head.values():
        found = match_roles(row, {role: roles.PAIRS[role] for role in _PLAYERS.values()}, options.columns)
        sides = {side: row[found[role]] for side, role in _PLAYERS.items() if role in found}
        if len(sides) == len(_SIDES) and (table := _table(grid, sides, options)) is not None:
            players = {role: table.roles[side] for side, role in _PLAYERS.items()}
            return [Part(PAIRINGS, replace(table, roles={**table.roles, **players}), grid.name)]
    return None


def key_role(matches: Table) -> str:
    """The role of the entries' column that these matches name their sides by."""
    return "player" if matches.roles.get("player") == matches.roles["entry"] else "entry"


def _table(grid: Grid, sides: dict[str, str], options: Preparation) -> Table | None:
    columns = {role: at for role, at in options.columns.items() if role not in _SIDES and at not in sides.values()}
    columns |= {deck: sides[side] for side, deck in _SIDES.items()}
    table = find_pair_table(grid, options.model_copy(update={"columns": columns}))
    if table is None or holds_totals(table) or _has_half_a_score(table):
        return None
    return table.with_roles_renamed(**{deck: side for side, deck in _SIDES.items()})


def _has_half_a_score(table: Table) -> bool:
    """One side's games alone would be read as the winner's seat."""
    if "winner" not in table or "winner" in table.named:
        return False
    return meaning_of(table.header("winner")).side == "a" and all(map(values.is_number, table.text("winner").head(50)))


def _side_headers(row: Sequence[str], options: Preparation) -> dict[str, str] | None:
    if any(map(values.is_number, row)):
        return None
    found = match_roles(row, roles.PAIRINGS, options.columns)
    settled = named_roles(row, roles.PAIRINGS, options.columns)
    for at, meaning in enumerate(map(meaning_of, row)):
        if "entry" in meaning.words and set(meaning.words) <= {"entry", "id", "number", "#", "p", "player", "s"}:
            role = {"a": "entry", "": "entry", "b": "opposing_entry"}.get(meaning.side)
            if role and role not in settled and at not in found.values():
                found.setdefault(role, at)
    return {role: row[at] for role, at in found.items()} if len(found) == len(_SIDES) else None


def played_matches(tables: Sequence[Table], entries: Sequence[Table], notes: list[Note]) -> pd.DataFrame:
    """The matches that were played: entry and opposing_entry, as positions among all rows of `entries`, and score."""
    by_tournament = all("tournament" in table for table in (*tables, *entries))
    finders = {"entry": _entry_keys, "player": _player_keys}
    known = {role: finders[role](entries, by_tournament) for role in set(map(key_role, tables))}
    checks: list[Note] = []
    found = pd.concat(
        [_matches(each, known[key_role(each)], by_tournament, checks) for each in tables], ignore_index=True
    )
    outcomes = found.pop("outcome").to_numpy()
    files = short_names([table.file for table in tables])
    notes.append(Note(f"Read {counted((outcomes <= Outcome.UNPLAYED_DRAW).sum(), 'match')} from {files}."))
    notes += [*checks, *row_notes(tables), *outcome_notes(outcomes)]
    return found.assign(score=scores_of(outcomes)).dropna(subset="score")


def refuse_repeated_ids(entries: Sequence[Table]) -> None:
    """For entries without matches. With them, `played_matches` does it."""
    _entry_keys(entries, by_tournament=all("tournament" in table for table in entries))


def _keys(table: Table, role: str, by_tournament: bool) -> pd.Series:
    """Where both tables name the tournament, an entry's id need only hold within it."""
    ids = ids_of(table, role)
    if not by_tournament:
        return ids
    keys = ids_of(table, "tournament").astype(object) + "\n" + ids.astype(object)
    return keys.mask(ids == "", "").astype("category")


def _all_keys(entries: Sequence[Table], role: str, by_tournament: bool) -> pd.Series:
    """Indexed by the table's number and the line."""
    keys = [_keys(table, role, by_tournament).astype(object) for table in entries]
    return pd.Series(pd.concat(keys, keys=range(len(entries))))


def _player_keys(entries: Sequence[Table], by_tournament: bool) -> pd.Series:
    """The position of each player's entry. One with several in a tournament, as a league allows, has none."""
    keys = _all_keys(entries, "player", by_tournament)
    again = keys.duplicated(keep=False) & (keys != "")
    if again.any() and not by_tournament:
        number, line = keys.index[int(again.argmax())]
        cause = "this player has several entries, and matches name only players; give both tables a column 'tournament'"
        raise entries[number].error(cause, line, "player")
    named = ((keys != "") & ~again).to_numpy()
    return pd.Series(np.flatnonzero(named), pd.Index(keys.to_numpy()[named], dtype=object))


def _entry_keys(entries: Sequence[Table], by_tournament: bool) -> pd.Series:
    """The position of each entry that has an id, by its key."""
    keys = _all_keys(entries, "entry", by_tournament)
    named = (keys != "").to_numpy()
    if (again := keys.duplicated().to_numpy() & named).any():
        (earlier, line), (later, later_line) = keys.index[keys == keys.iloc[int(again.argmax())]][:2]
        first = f"{entries[earlier].short_name}, {entries[earlier].grid.place(line)}"
        cause = f"the id {entries[later].text('entry')[later_line]!r} is also that of the entry in {first}"
        raise entries[later].error(f"{cause}; give each entry one row and its own id", later_line, "entry")
    return pd.Series(np.flatnonzero(named), pd.Index(keys.to_numpy()[named], dtype=object))


def _matches(table: Table, known: pd.Series, by_tournament: bool, notes: list[Note]) -> pd.DataFrame:
    as_log = table.with_roles_renamed(**_SIDES)
    if "player" not in table and "opposing_player" not in table:  # so that a blank side is a bye
        players = {"player": table.roles["entry"], "opposing_player": table.roles["opposing_entry"]}
        as_log = replace(as_log, roles={**as_log.roles, **players})
    outcomes = outcomes_of(as_log, notes)
    positions = np.append(known.to_numpy(), -1)
    sides = {role: positions[positions_in(known.index, _keys(table, role, by_tournament))] for role in _SIDES}
    lost = pd.Series(
        ((sides["entry"] < 0) | (sides["opposing_entry"] < 0)) & (outcomes != Outcome.BYE), table.cells.index
    )
    if lost.any():
        role = "entry" if sides["entry"][int(lost.argmax())] < 0 else "opposing_entry"
        one, key = ("an id", "the id") if key_role(table) == "entry" else ("a player", "the player")
        if lost.sum() == (outcomes != Outcome.BYE).sum():
            table.refuse(lost, f"no entry has {key} {{}}, and no match here is between known entries", role)
        first = f"first {table.text(role)[first_line(lost)]!r} in {table.place_of_first(lost)}"
        found = f"{counted(lost.sum(), 'match')} of {len(table):,}"
        notes.append(table.warning(f"{found} had {one} that no entry has, {first}. They are left out"))
    is_own = pd.Series((sides["entry"] == sides["opposing_entry"]) & (outcomes != Outcome.BYE), table.cells.index)
    table.refuse(is_own & ~lost, "the entry {} plays against itself", "entry")
    return pd.DataFrame({**sides, "outcome": outcomes})[~lost.to_numpy()]


READER, BY_PLAYER = Reader(Grid, read), Reader(Grid, read_by_player)
