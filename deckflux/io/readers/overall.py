"""Each deck's overall win rate, from the columns beside a share list's shares."""

from dataclasses import replace

import numpy as np
import pandas as pd

from deckflux.core.errors import InputError
from deckflux.core.notes import Note
from deckflux.io.headers import match_roles, named_roles
from deckflux.io.preparation import Preparation
from deckflux.io.readers.common import roles
from deckflux.io.readers.common.columns import wins_and_games
from deckflux.io.readers.common.recognition import OpenRoles
from deckflux.io.tables import Table

_RESULTS = ("wins", "record", "win_rate")
# Wins that are not about half of a list's counts are something else, such as tournaments won.
_USUAL_WIN_RATES = (0.35, 0.65)


def with_overall_roles(table: Table, options: Preparation) -> Table:
    """The share list with the roles of its results too. One column may be both its count and its games."""
    taken = {at for role, at in table.roles.items() if role not in ("count", *roles.OVERALL)}
    headers = ["" if at in taken else header for at, header in enumerate(table.headers)]
    named = named_roles(headers, roles.OVERALL, options.columns)
    usual = match_roles(headers, roles.OVERALL, options.columns)
    found = OpenRoles(replace(table, roles={**table.roles, **usual}, named=table.named | set(named)))
    found.fill("win_rate", found.free("win_rate"), lambda column: column.numbers is not None)
    found.fill("draws", found.free_amounts("draws"))
    found.fill("games", found.free_amounts("games"))
    return found.done() if found.has_any(*_RESULTS) else table


def overall_records(table: Table, options: Preparation, notes: list[Note], exact: bool) -> pd.DataFrame:
    """The columns win_rate and games, NaN where not known. `exact` is for a table that deckflux wrote.

    The shares stand without the win rates, so columns that cannot be read give a warning and not an error.
    """
    table = with_overall_roles(table, options)
    if any(role in table for role in _RESULTS):
        try:
            return _records(table, notes, exact)
        except InputError as error:
            if exact:
                raise
            place = ", ".join(filter(None, [table.short_name, error.place]))
            notes.append(Note(f"the overall win rates are left out ({place}: {error.cause}).", "warning"))
    return pd.DataFrame(np.nan, table.cells.index, ["win_rate", "games"])


def _records(table: Table, notes: list[Note], exact: bool) -> pd.DataFrame:
    borrowed = "count" in table and not exact and not table.roles.keys() & {"games", "losses", "record"}
    if borrowed:
        table = replace(table, roles={**table.roles, "games": table.roles["count"]})
    wins, games = wins_and_games(table)
    rates = wins / games
    if borrowed and wins.notna().any() and not _USUAL_WIN_RATES[0] <= rates.mean() <= _USUAL_WIN_RATES[1]:
        raise table.error("these are not about half of the counts; add a column of games or losses", role="wins")
    if "win_rate" in table and rates.isna().any():
        rates = rates.fillna(table.rates("win_rate"))
    table.refuse(wins.notna() & games.isna() & rates.isna(), "the wins have no losses or games beside them")
    if borrowed:
        notes.append(Note(f"Overall win rates are taken to rest on as many games as {table.header('count')!r} gives."))
    return pd.DataFrame({"win_rate": rates, "games": games}).where(rates.notna() & (games != 0))
