"""Share lists: a row for each deck, with its share or count."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd

from deckflux.core.errors import InputError
from deckflux.core.names import fold
from deckflux.core.notes import Note, info, warning
from deckflux.io import values
from deckflux.io.dates import period_in
from deckflux.io.files import source_name
from deckflux.io.grids import Grid
from deckflux.io.observations import Observations
from deckflux.io.preparation import Preparation
from deckflux.io.readers.common import roles
from deckflux.io.readers.common.account import read_note, row_notes
from deckflux.io.readers.common.columns import (
    classes_of,
    stack_tables,
    when_of,
    wins_and_games,
    without_totals,
    wrong_total,
)
from deckflux.io.readers.common.guessing import OpenRoles, columns_of
from deckflux.io.readers.common.reader import ENTRIES, SHARES, Found, Part, Reading, Spread
from deckflux.io.readers.common.roles import meaning_of
from deckflux.io.readers.common.shapes import find_deck_table, holds_shares
from deckflux.io.readers.matrix import MATRICES
from deckflux.io.readers.share_weights import period_totals, refuse_thousands, share_weights
from deckflux.io.tables import TOTAL_ROWS, Table, find_table, is_total, match_roles, named_roles, table_under


def read(grid: Grid, options: Preparation) -> Found:
    table = find_deck_table(grid, options)
    if table is None or not holds_shares(table):
        return None
    return [Part(SHARES, _with_overall_roles(table, options), grid.name)]


def observe(reading: Reading, needs_shares: bool) -> Observations | None:
    """The shares of the share lists or, without any, of the square tables that have a column of them."""
    options, row_filter, is_stored = reading.options, reading.row_filter, reading.is_stored
    tables = reading.of(SHARES) or _matrices_with_shares(reading)
    if not tables:
        return None
    checks: list[Note] = []
    tables = [
        row_filter.share_rows(
            row_filter.rows(table if is_stored else _without_worded_totals(_settle_totals(table, checks), checks))
        )
        for table in tables
    ]
    notes = [read_note(sum(map(len, tables)), "share", tables), *checks, *row_notes(tables)]
    frames = [share_weights(table, notes, is_stored) for table in tables]
    if reading.of(SHARES):
        records = [_overall_records(table, options, notes, is_stored) for table in tables]
        frames = [pd.concat([frame, more], axis=1) for frame, more in zip(frames, records, strict=True)]
    return Observations(
        source=source_name([table.file for table in tables]),
        shares=stack_tables(frames, tables, SHARES.name),
        classes={deck: family for table in tables for deck, family in classes_of(table, options).items()},
        notes=notes,
    )


def _matrices_with_shares(reading: Reading) -> list[Table]:
    """The square tables that have a column of shares. One of counts may count anything, so entries go before it."""
    sizes = {"share"} if reading.of(ENTRIES) else {"share", "count"}
    return [matrix.table for matrix in reading.of(MATRICES) if sizes & set(matrix.table.roles)]


# Each deck's overall win rate, from the columns beside a share list's shares.


_RESULTS = ("wins", "record", "win_rate")
# Wins that are not about half of a list's counts are something else, such as tournaments won.
_USUAL_WIN_RATES = (0.35, 0.65)


def _with_overall_roles(table: Table, options: Preparation) -> Table:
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


def _overall_records(table: Table, options: Preparation, notes: list[Note], is_stored: bool) -> pd.DataFrame:
    """The columns win_rate and games, NaN where not known. `is_stored` is for a table that deckflux wrote.

    The shares stand without the win rates, so columns that cannot be read give a warning and not an error.
    """
    table = _with_overall_roles(table, options)
    if any(role in table for role in _RESULTS):
        try:
            return _records(table, notes, is_stored)
        except InputError as error:
            if is_stored:
                raise
            place = ", ".join(filter(None, [table.short_name, error.place]))
            found = f"The overall win rates are left out ({place}: {error.finding})."
            notes.append(warning("overall_win_rates_unread", found))
    return pd.DataFrame(np.nan, table.cells.index, ["win_rate", "games"])


def _records(table: Table, notes: list[Note], is_stored: bool) -> pd.DataFrame:
    counts_are_games = "count" in table and not is_stored and not table.roles.keys() & {"games", "losses", "record"}
    if counts_are_games:
        table = replace(table, roles={**table.roles, "games": table.roles["count"]})
    wins, games = wins_and_games(table)
    rates = wins / games
    if counts_are_games and wins.notna().any() and not _USUAL_WIN_RATES[0] <= rates.mean() <= _USUAL_WIN_RATES[1]:
        raise table.error("these are not about half of the counts; add a column of games or losses", role="wins")
    if "win_rate" in table and rates.isna().any():
        rates = rates.fillna(table.rates("win_rate"))
    table.refuse(wins.notna() & games.isna() & rates.isna(), "the wins have no losses or games beside them")
    if counts_are_games:
        found = f"Overall win rates are taken to rest on as many games as {table.header('count')!r} gives."
        notes.append(info("overall_games_assumed", found))
    return pd.DataFrame({"win_rate": rates, "games": games}).where(rates.notna() & (games != 0))


# Other layouts, which are reshaped into share lists.


def read_sheet(grid: Grid, options: Preparation) -> Found:
    """Shares laid out for the eye: decks by periods, or two columns without a header."""
    if (wide := _find_wide_list(grid, options)) is not None:
        return [wide]
    table = _find_bare_list(grid)
    return None if table is None else [Part(SHARES, table, grid.name)]


def _find_bare_list(grid: Grid) -> Table | None:
    """Names and numbers in two columns without a header. Whole numbers are counts, unless they sum to 100."""
    rows = {line: [at for at, text in enumerate(row) if text] for line, row in grid.head.items()}
    for line, used in rows.items():
        numeric = [at for at in used if values.is_number(grid.head[line][at])]
        if len(used) == 2 and len(numeric) == 1 and all(rows[later] == used for later in rows if later > line):
            if len(rows.get(line - 1, ())) > 1 or line == max(rows):
                return None  # under a header that was not understood, the numbers could be anything
            positions = {"archetype": sum(used) - numeric[0], "share": numeric[0]}
            headers = tuple(f"column {at + 1}" for at in range(grid.cells.shape[1]))
            return _counts_or_shares(without_totals(Table(grid, grid.cells.loc[line:], headers, positions)))
    return None


def _find_wide_list(grid: Grid, options: Preparation) -> Part[Table] | None:
    """A row for each period and a column for each deck, or the other way round, as a long table."""
    table = find_table(grid, roles.DECKS, [["archetype"], ["period"]], options.columns) or _by_first_column(grid)
    if table is None or "player" in table or "tournament" in table or {"archetype", "period"} <= set(table.roles):
        return None
    down, across = ("archetype", "period") if "archetype" in table else ("period", "archetype")
    # Totals are checked with the long table's. Among decks across the top, "Hero" is one.
    table = _with_totals(table) if down == "archetype" else table.without_roles("class")
    known = {role: at for role, at in table.roles.items() if role in (down, "class", "year", "month")}
    spread = [at for at in range(len(table.headers)) if at not in table.roles.values() and _is_value_column(table, at)]
    if across == "period" and not all(any(map(str.isdigit, table.headers[at])) for at in spread):
        return None
    if len(spread) < 2 or not _are_numbers(table.cells[spread]):
        return None
    beside = {at: table.cells[column] for at, column in enumerate(known.values(), start=2)}
    parts = [pd.DataFrame({0: table.headers[at], 1: table.cells[at], **beside}, dtype=object) for at in spread]
    cells = pd.concat(parts).sort_index(kind="stable")
    cells = cells[~cells[1].map(values.is_blank).astype(bool)].astype("category")
    positions = {role: at for at, role in enumerate((across, "share", *known))}
    headers = (across, "share", *map(table.header, known))
    long = _counts_or_shares(without_totals(Table(grid, cells, headers, positions, options.date_order)))
    if "count" not in long and not _sums_to_whole(period_totals(long.numbers("share"), when_of(long)), 0.3):
        refuse_thousands(long)
        return None
    return Part(SHARES, long, grid.name, spread=Spread(replace(table, roles=known), across, spread))


def _by_first_column(grid: Grid) -> Table | None:
    """A wide table whose corner is empty or no usual header: dates down the first column, or decks beside dates."""
    line, row = next(((line, row) for line, row in grid.head.items() if sum(map(bool, row)) > 1), (0, []))
    if len(row) < 3 or line == grid.cells.index[-1]:
        return None
    first = columns_of(Table(grid, grid.cells.loc[line + 1 :], tuple(row), {}))[0]
    if first.dates is not None and not any(map(values.is_number, row)):
        return table_under(grid, line, {"period": 0})
    is_deck = first.meaning.noun in ("deck", "faction") or (not row[0] and all(map(period_in, row[1:])))
    return table_under(grid, line, {"archetype": 0}) if is_deck and first.holds_names else None


def _is_value_column(table: Table, at: int) -> bool:
    header = table.headers[at]
    is_heading = not header or is_total(header) or (meaning_of(header).is_heading and not re.search(r"\d", header))
    return not is_heading and any(map(values.is_number, table.cells[at].unique()))


def _are_numbers(cells: pd.DataFrame) -> bool:
    first = cells.head(50).to_numpy(object).ravel()
    return len(first) > 0 and bool(np.mean([values.is_number(text) or values.is_blank(text) for text in first]) > 0.9)


def _counts_or_shares(table: Table) -> Table:
    """The table with its numbers as counts if they are whole and do not sum to 1 or 100, and else as shares."""
    numbers = table.numbers("share")
    if table.marks("share", lambda text: "%" in text).any():
        return table
    # Beside semicolons, 1.500 is a count unless the decimals make a whole.
    counts = table.counts("share") if table.grid.decimal == "," and not (numbers < 0).any() else numbers
    if (counts.dropna() % 1 != 0).any() or _sums_to_whole(period_totals(numbers, when_of(table)), 0.02):
        return table
    return replace(table, roles={"count" if role == "share" else role: at for role, at in table.roles.items()})


def _sums_to_whole(totals: pd.Series, tolerance: float) -> bool:
    return any(bool(((totals / whole - 1).abs() <= tolerance).all()) for whole in (1, 100))


# Rows called "Total" or "Average", and whether their numbers bear that out.


_WORDED = re.compile(r"(?i)\W*(all|totals?|sum)\b|.*\btotal\W*$")
_ROUNDING = 0.011  # of a sum of rounded shares


def _with_totals(table: Table) -> Table:
    """The table with its rows of totals put back, if their "Total" stands in the column of decks."""
    dropped = [cells for reason, cells in table.left_out if reason == TOTAL_ROWS]
    others = tuple(each for each in table.left_out if each[0] != TOTAL_ROWS)
    whole = replace(table, cells=pd.concat([table.cells, *dropped]).sort_index(kind="stable"), left_out=others)
    unnamed = ~whole.cells.index.isin(table.cells.index) & ~whole.marks("archetype", is_total)
    return whole.without(unnamed, TOTAL_ROWS)


def _settle_totals(table: Table, notes: list[Note]) -> Table:
    """A share list without its totals. A row called "Total" is a deck if the shares sum to a whole only with it."""
    table = without_totals(table)
    if TOTAL_ROWS not in dict(table.left_out) or not len(table):
        return table
    whole = _with_totals(table)
    role = "share" if "share" in table else "count"
    try:
        numbers = whole.numbers(role) if role == "share" else whole.counts(role)
    except InputError:  # a total's cell may hold anything, and a deck's is refused later
        return table
    rows = pd.DataFrame(
        {"name": whole.text("archetype"), "number": numbers, "is_total": whole.marks("archetype", is_total)}
    )
    rows["group"] = _period_keys(whole).to_numpy()
    rows = rows.reset_index(names="line")
    are_decks, mismatches = np.zeros(len(rows), bool), []
    groups = dict(list(rows.groupby("group")))
    for at in np.flatnonzero(rows["is_total"] & rows["number"].notna()):
        row = rows.iloc[at]
        peers = groups[row["group"]] if not groups[row["group"]]["is_total"].all() else rows
        rest = peers.loc[~peers["is_total"], "number"].sum()
        if _is_sum_or_mean(peers, int(at), role == "share"):
            continue
        if role == "share" and _is_whole(rest + row["number"]) and not _is_whole(rest):
            are_decks[at] = True
        else:
            place = table.grid.place(row["line"])
            mismatches.append(f"{row['name']!r} in {place} is {row['number']:g}, and the decks sum to {rest:g}")
    if mismatches:
        notes.append(wrong_total(table, mismatches[0]))
    if not are_decks.any():
        return table
    deck = rows["name"][are_decks].iloc[0]
    notes.append(
        info("total_is_deck", f"In {table.short_name}, {deck!r} is a deck: the shares are whole only with it.")
    )
    return whole.without(rows["is_total"].to_numpy() & ~are_decks, TOTAL_ROWS)


def _without_worded_totals(table: Table, notes: list[Note]) -> Table:
    """A share list without rows such as "All decks" or "Total (12 decks)" that are the sum of their period's others."""
    worded = table.marks("archetype", _WORDED.match)
    if not worded.any():
        return table
    numbers = table.counts("count") if "count" in table else table.numbers("share")
    periods = numbers.groupby(_period_keys(table).to_numpy())
    is_sum = np.isclose(2 * numbers, periods.transform("sum"), rtol=0 if "count" in table else _ROUNDING / 2)
    is_sum &= (periods.transform("size") > 2).to_numpy()
    is_large = worded & ~is_sum & (2 * numbers >= 0.8 * periods.transform("sum"))
    for name in table.text("archetype")[is_large].unique():
        if meaning_of(name).is_heading:
            found = f"{name!r} is not the total of the other rows, so it is read as a deck."
            rows = f"archetype={name}"
            advice = f'If it is none, give --exclude "{rows}".'
            notes.append(table.warning("total_is_deck", found, option="exclude", value=rows, advice=advice))
    return table.without(worded & is_sum, TOTAL_ROWS)


def _period_keys(table: Table) -> pd.Series:
    parts = [table.text(role).astype(str) for role in ("period", "year", "tournament")]
    return parts[0] + "/" + parts[1] + "/" + parts[2]


def _is_whole(number: float) -> bool:
    return any(abs(number / whole - 1) <= _ROUNDING for whole in (1, 100))


def _is_sum_or_mean(peers: pd.DataFrame, at: int, are_shares: bool) -> bool:
    """Whether a row is the sum or the mean of its period's decks, or of those since the last total."""
    name, number = fold(peers["name"][at]), peers["number"][at]
    decks = peers.loc[~peers["is_total"], "number"]
    above = peers.index[peers["is_total"] & (peers.index < at)]
    block = decks.loc[above[-1] if len(above) else 0 : at]
    rounding = max(0.02 * number, 0 if are_shares else 0.5)
    is_mean = any(abs(part.mean() - number) <= rounding for part in (decks, block))
    if is_mean and name.startswith(("average", "overall")):
        return True
    # A list of the leading decks alone still has 100% for its total.
    return (are_shares and number in (1, 100) and decks.sum() <= 1.05 * number) or any(
        abs(part.sum() - number) <= (_ROUNDING * number if are_shares else 0.5) for part in (decks, block)
    )
