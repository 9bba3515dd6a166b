"""Columns that several kinds of table share: the date, the deck, its class and a record of wins and losses."""

import re
from collections.abc import Sequence
from contextlib import suppress
from decimal import Decimal
from functools import partial
from itertools import product

import numpy as np
import pandas as pd
from pandas.api.types import is_datetime64_any_dtype, union_categoricals

from deckflux.core.arrays import Ints
from deckflux.core.errors import InputError
from deckflux.core.names import fold
from deckflux.io import values
from deckflux.io.dates import as_versions, parse_periods
from deckflux.io.files import short_names
from deckflux.io.grids import recode
from deckflux.io.limits import check_archetypes
from deckflux.io.observations import NO_ARCHETYPE, days_of, time_kind
from deckflux.io.preparation import Preparation
from deckflux.io.readers.common.roles import record_order
from deckflux.io.tables import TOTAL_ROWS, Table, is_total

_EXPONENT = re.compile(r"\d([.,]\d+)?[eE]\+\d\d?")
_ROUNDED = re.compile(r"\d[.,]\d{1,5}[eE]\+[1-9]\d")  # from 11 digits on, spreadsheets keep only six
_SUSPECT_RECORDS = 4  # so many like 6/10, and none like 10/6, suggest wins out of games
_LONGEST_TOURNAMENT = pd.Timedelta(days=5)


def when_of(table: Table) -> pd.Series:
    """Each row's date, period number or patch; NaN throughout if the table has neither."""
    if "period" not in table:
        return pd.Series(np.nan, index=table.cells.index)
    when = table.periods("period")
    table.refuse(when.isna(), "the date or period is missing", "period")
    return when


def decks_of(table: Table, role: str) -> pd.Series:
    """A log's deck names, in which a blank is an unclassified deck."""
    decks = table.text(role)
    check_archetypes(len(decks.cat.categories), table.file)
    return recode(decks, (name or NO_ARCHETYPE for name in decks.cat.categories))


def id_of(text: str) -> str:
    """The form in which ids are compared. A column of numbers with blanks is often saved as 12.0, or 1.20E+01."""
    if text.isascii() and text.isdecimal():
        return text
    if "+" in text and _EXPONENT.fullmatch(text):
        return f"{Decimal(text.replace(',', '.')).normalize():f}"
    return text[:-2] if text.endswith(".0") and text[:-2].lstrip("-").isdecimal() else fold(text)


def ids_of(table: Table, role: str) -> pd.Series:
    """A column of ids, such as players or tournaments, as `id_of` spells them."""
    ids = table.text(role)
    if rounded := [text for text in ids.cat.categories.tolist() if "+" in text and _ROUNDED.fullmatch(text)]:
        cause = "{} is an id that a spreadsheet has rounded, so that several may look alike; save the ids as text"
        table.refuse(ids.isin(rounded), cause, role, code="rounded_id")
    return recode(ids, map(id_of, ids.cat.categories.tolist()))


def positions_in(known: pd.Index, ids: pd.Series) -> Ints:
    """The position of each of the categorical `ids` among the distinct `known` ones; -1 if it is not there."""
    return np.asarray(known.get_indexer(ids.cat.categories)[ids.cat.codes.to_numpy()])


def split_recurring(rows: pd.DataFrame) -> pd.DataFrame:
    """Give each day of a recurring tournament, whose name comes up over more than a few days, an id of its own."""
    if time_kind(rows["when"]) == "no dates":
        return rows
    ends = rows[["tournament", "when"]].groupby("tournament", observed=True)["when"].agg(["min", "max"])
    latest = ends["min"] + _LONGEST_TOURNAMENT if is_datetime64_any_dtype(rows["when"]) else ends["min"]
    recurs = rows["tournament"].isin(ends.index[(ends["max"] > latest) & (ends.index != "")])
    if not recurs.any():
        return rows
    codes = rows.groupby(["tournament", days_of(rows["when"]).where(recurs)], observed=True, dropna=False).ngroup()
    return rows.assign(tournament=codes.astype(str).mask(rows["tournament"] == "", "").astype("category"))


def classes_of(tables: Sequence[Table], options: Preparation) -> dict[str, str]:
    """Each deck's commonest class, from the columns of classes or the column that the options name."""
    sides = {"opponent": "opposing_class", "archetype": "class"}
    classes: dict[str, str] = {}
    if isinstance(families := options.families, str):
        sides, tables = {"archetype": families}, [table.with_column(families) or table for table in tables]
    for table, (deck, role) in product(tables, sides.items()):
        if role in table and deck in table:
            pairs = pd.DataFrame({"deck": table.text(deck), "family": table.text(role)})
            sizes = pairs[pairs["family"] != ""].groupby(["deck", "family"], observed=True).size()
            classes |= dict(sizes.sort_values(kind="stable").index.tolist())
    return classes


def records_of(table: Table) -> pd.DataFrame | None:
    """Wins, losses and draws from their own columns or from one of records; NaN where blank."""
    if "wins" in table and "losses" in table:
        draws = table.counts("draws").fillna(0.0) if "draws" in table else 0.0
        return pd.DataFrame({"wins": table.counts("wins"), "losses": table.counts("losses"), "draws": draws})
    texts = table.text("record").cat.categories.tolist()
    if not any(map(values.is_record, texts)):
        return None
    order = record_order(table.header("record"))
    if not order and len(texts) >= _SUSPECT_RECORDS and values.may_be_out_of(texts):
        cause = "these may be wins out of games; head the column 'Wins/Games' or 'Wins/Losses'"
        raise table.error(cause, role="record")
    places = {"wdl": (0, 2, 1), "lw": (1, 0, 2)}.get(order, (0, 1, 2))
    wins, losses, ties = (table.parsed("record", partial(_record_part, at)) for at in places)
    if order == "wg":
        table.refuse(wins > losses, "there are more wins than games")
    return pd.DataFrame({"wins": wins, "losses": losses - wins if order == "wg" else losses, "draws": ties})


def _record_part(at: int, texts: Sequence[str]) -> np.ndarray:
    return values.parse_records(texts)[:, at]


def wins_and_games(table: Table) -> tuple[pd.Series, pd.Series]:
    """Each row's wins, a draw being half of one, and its games; NaN where the table does not count them."""
    blank = pd.Series(np.nan, index=table.cells.index)
    games = table.counts("games") if "games" in table else blank
    if (records := records_of(table)) is not None:
        total = records.sum(axis=1, skipna=False).fillna(games)
        table.refuse(records["losses"].notna() & total.isna(), "the losses have no wins beside them")
        wins = records["wins"] + records["draws"] / 2
    elif "wins" in table:
        wins, total = table.counts("wins") + (table.counts("draws").fillna(0) / 2 if "draws" in table else 0), games
    else:
        return blank, games
    table.refuse(wins > total, "there are more wins than games")
    return wins, total


def stack_tables(frames: Sequence[pd.DataFrame], tables: Sequence[Table], summary_kind: str = "") -> pd.DataFrame:
    """The rows that were read from each of several tables, as one frame. All must be dated alike.

    Undated tables take their periods from the names of their files or sheets, if each names a different one. Failing
    that, logs make one period together; tables that sum up a period, whose `summary_kind` is given, are refused.
    """
    if len(frames) > 1 and all(frame["when"].isna().all() for frame in frames):
        labels, periods = [table.grid.period or "" for table in tables], None
        with suppress(values.CellError):
            periods = parse_periods(labels) if len({*labels} - {""}) == len(tables) else None
        if periods is not None:
            frames = [frame.assign(when=period) for frame, period in zip(frames, periods, strict=True)]
        elif summary_kind:
            files = short_names([table.file for table in tables], most=12)
            cause = f"these are {len(frames)} undated {summary_kind}s: {files}"
            cause += ". Give one of them, or put a date in each name"
            raise InputError(cause, code="undated_tables", option="sheet", advice="--sheet picks a workbook's sheet")
    kinds = {time_kind(frame["when"]): table.file for frame, table in zip(frames, tables, strict=True) if len(frame)}
    if len(kinds) > 1:
        (kind, file), (other_kind, other) = list(kinds.items())[:2]
        raise InputError(f"this file has {kind} but {other} has {other_kind}; date them alike", file)
    return stack(frames)


def stack(frames: Sequence[pd.DataFrame]) -> pd.DataFrame:
    """Like `pd.concat`, but categorical columns stay so, which keeps a long log small."""
    filled = [frame for frame in frames if len(frame)] or frames[:1]
    if len(filled) == 1:
        return filled[0].reset_index(drop=True)
    rows = pd.DataFrame({column: _joined([frame[column] for frame in filled]) for column in filled[0]})
    return rows.assign(when=as_versions(rows["when"])) if time_kind(filled[0]["when"]) == "patches" else rows


def _joined(columns: list[pd.Series]) -> pd.Series:
    if isinstance(columns[0].dtype, pd.CategoricalDtype):
        alike = [pd.Categorical.from_codes(each.cat.codes, each.cat.categories.astype(object)) for each in columns]
        return pd.Series(union_categoricals(alike))
    return pd.concat(columns, ignore_index=True)


def without_totals(table: Table, role: str = "archetype") -> Table:
    return table.without(table.marks(role, is_total), TOTAL_ROWS)
