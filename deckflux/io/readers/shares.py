"""Share lists: a row for each deck, with its share or count."""

import re
from dataclasses import replace
from itertools import product

import numpy as np
import pandas as pd

from deckflux.core.names import OTHER, fold
from deckflux.core.notes import Note, info
from deckflux.io import values
from deckflux.io.files import source_name
from deckflux.io.observations import Observations
from deckflux.io.readers.common.account import read_note, row_notes
from deckflux.io.readers.common.columns import classes_of, stack_tables, wins_and_games
from deckflux.io.readers.common.reader import ENTRIES, SHARES, Reading
from deckflux.io.readers.common.roles import meaning_of
from deckflux.io.readers.matrix import MATRICES
from deckflux.io.readers.share_weights import share_weights
from deckflux.io.tables import TOTAL_ROWS, Table, is_total

_WORDED = re.compile(r"(?i)\W*(all|totals?|sum)\b|.*\btotal\W*$")
_ROUNDING = 0.011  # of a sum of rounded shares
_USUAL_WIN_RATES = (0.35, 0.65)  # wins that are not about half of the counts are something else, such as titles


def observe(reading: Reading, needs_shares: bool) -> Observations | None:
    """The shares of the share lists or, without any, of the square tables that have a column of them."""
    options, row_filter, is_stored = reading.options, reading.row_filter, reading.is_stored
    sizes = {"share"} if reading.of(ENTRIES) else {"share", "count"}  # beside a square, a count may be of anything
    tables = reading.of(SHARES) or [each.table for each in reading.of(MATRICES) if sizes & each.table.roles.keys()]
    if not tables:
        return None
    checks: list[Note] = []
    tables = [row_filter.rows(table if is_stored else table.with_totals()) for table in tables]
    tables = [row_filter.share_rows(table if is_stored else _without_totals(table, checks)) for table in tables]
    notes = [read_note(sum(map(len, tables)), "share", tables), *checks, *row_notes(tables)]
    frames = [share_weights(table, notes, is_stored) for table in tables]
    if reading.of(SHARES):
        records = [_overall_records(table, notes, is_stored) for table in tables]
        frames = [pd.concat([frame, more], axis=1) for frame, more in zip(frames, records, strict=True)]
    return Observations(
        source=source_name([table.file for table in tables]),
        shares=stack_tables(frames, tables, SHARES.name),
        classes=classes_of(tables, options),
        notes=notes,
    )


def _overall_records(table: Table, notes: list[Note], is_stored: bool) -> pd.DataFrame:
    """The columns win_rate and games, NaN where not known. `is_stored` is for a table that deckflux wrote."""
    counts_are_games = "count" in table and not is_stored and not table.roles.keys() & {"games", "losses", "record"}
    if counts_are_games:
        table = replace(table, roles={**table.roles, "games": table.roles["count"]})
    if "wins" in table and "losses" not in table and not is_stored:
        rate = table.counts("wins").sum() / max(table.counts("games").sum(), 1)
        are_games = "games" in table and meaning_of(table.header("games")).noun == "games"
        if not are_games and not _USUAL_WIN_RATES[0] <= rate <= _USUAL_WIN_RATES[1]:
            found = f"{table.header('wins')!r} in {table.short_name} gives no win rates without games or losses."
            notes.append(info("overall_win_rates_unread", found))
            table = table.without_roles("wins")
    if not table.roles.keys() & {"wins", "record", "win_rate"}:
        return pd.DataFrame(np.nan, table.cells.index, ["win_rate", "games"])
    wins, games = wins_and_games(table)
    rates = wins / games
    if "win_rate" in table and rates.isna().any():
        rates = rates.fillna(table.rates("win_rate"))
    table.refuse(wins.notna() & games.isna() & rates.isna(), "the wins have no losses or games beside them")
    if counts_are_games and meaning_of(table.header("count")).noun != "games":
        found = f"Overall win rates are taken to rest on as many games as {table.header('count')!r} gives."
        notes.append(info("overall_games_assumed", found))
    return pd.DataFrame({"win_rate": rates, "games": games}).where(rates.notna() & (games != 0))


def _without_totals(table: Table, notes: list[Note]) -> Table:
    """A share list without its totals. What a total of counts has beyond its decks is "Other"."""
    may_be = table.marks("archetype", lambda name: is_total(name) or _WORDED.match(name))
    if not may_be.any():
        return table
    is_called = may_be & table.marks("archetype", lambda name: is_total(name) or meaning_of(name).is_heading)
    role = "share" if "share" in table else "count"
    numbers = np.full(len(table), np.nan)
    is_number = table.marks(role, values.is_number)  # a total's cell may hold anything, and a deck's is refused later
    numbers[is_number] = (table.rows(is_number).numbers if role == "share" else table.rows(is_number).counts)(role)
    keys = pd.DataFrame({each: table.text(each) for each in ("period", "year", "tournament")})
    groups = keys.groupby(list(keys), observed=True).ngroup().to_numpy()
    unwanted, others, names = is_called.copy(), {}, table.text("archetype").tolist()
    for at in np.flatnonzero(may_be & is_number).tolist():
        peers = ~is_called & (np.arange(len(table)) != at)
        has_peers = (peers & (groups == groups[at])).any()
        peers &= (groups == groups[at]) | ~has_peers
        since = max(np.flatnonzero(is_called[:at]), default=0)
        rest, block, number = np.nansum(numbers[peers]), np.nansum(numbers[since:at][peers[since:at]]), numbers[at]
        if min(abs(rest - number), abs(block - number)) <= (_ROUNDING * number if role == "share" else 0.5):
            unwanted[at] |= peers.sum() > 1
        elif not is_called[at] or fold(names[at]).startswith(("average", "overall", "subtotal")):
            continue
        elif role == "share" and _is_whole(rest + number) and not _is_whole(rest):
            unwanted[at] = False
            found = f"In {table.short_name}, {names[at]!r} is a deck: the shares are whole only with it."
            notes.append(info("total_is_deck", found))
        elif number < rest and not (role == "share" and number in (1, 100)):
            place = table.grid.place(int(table.cells.index[at]))
            found = f"{names[at]!r} in {place} is {number:g}, but the decks sum to {rest:g}; that row is left out."
            notes.append(table.warning("wrong_total", found, advice="If it is a deck, rename it."))
        elif role == "count" and has_peers and rest < 0.95 * number:
            others[groups[at]] = at, number - rest
    if others:
        cells = table.cells.astype(object)
        for (at, count), each in product(others.values(), table.roles.keys() - {"month", *keys}):
            cells.iloc[at, table.roles[each]] = {"archetype": OTHER, "count": f"{count:.0f}"}.get(each, "")
            unwanted[at] = False
        found = f'What the total in {table.short_name} has beyond its decks is "{OTHER}".'
        notes.append(info("total_beyond_decks", found))
        table = replace(table, cells=cells.astype("category"))
    return table.without(unwanted, TOTAL_ROWS)


def _is_whole(number: float) -> bool:
    return any(abs(number / whole - 1) <= _ROUNDING for whole in (1, 100))
