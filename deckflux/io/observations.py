"""What readers hand to preparation: rows with their own dates and names, not yet in periods."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Literal

import pandas as pd
from pandas.api.types import is_datetime64_any_dtype, is_numeric_dtype

from deckflux.core.notes import Note
from deckflux.core.period_labels import Period
from deckflux.core.played_lists import PlayedLists
from deckflux.core.series import DailyPlay

NO_ARCHETYPE = "Unknown"
_SIDES = ("archetype", "opponent")


@dataclass(eq=False)
class Observations:
    """Shares, matchups and players before cleaning.

    In every table `when` is a date, a period number, or NaN throughout where the source is undated.

    `shares`: when, archetype, count (NaN if not known) and weight (in proportion to the share at that `when`).
    A share list adds each deck's overall win_rate and games (NaN if not known), and what `share_weights` says
    of the play that it leaves out.
    `top_cuts`: the same of the entries that were left out of the shares.
    `matchups`: when, archetype, opponent, win_rate and games (NaN if not known), from the archetype's side.
    `spells`: player, when, archetype, wins and losses, in time order.
    `lists`: its entries have `when` in place of a period. Those with NO_ARCHETYPE are still to be named, so a table
    whose rows are single entries or matches says which they are, by position (-1 for one without a list), in the
    columns entry and opposing_entry.
    """

    source: str  # what messages call the files
    shares: pd.DataFrame | None = None
    top_cuts: pd.DataFrame | None = None
    matchups: pd.DataFrame | None = None
    spells: pd.DataFrame | None = None
    lists: PlayedLists | None = None
    days: DailyPlay | None = None  # of a series that is prepared again
    is_raw: bool = False  # not from a series, whose names and numbers are settled
    is_log: bool = False  # the shares count single games or entries, which must be gathered into periods
    spells_are_games: bool = False  # the rows of `spells` are single games, still to be joined
    overlapping: bool = False  # different dates may count the same games
    perspectives: Literal["average", "pool", "same"] | None = None  # None: told from the numbers
    classes: dict[str, str] = field(default_factory=dict)
    entry_classes: pd.Series | None = None  # of the entries of `lists`, in their order, where a column gives them
    aliases: dict[str, str] = field(default_factory=dict)
    origin: str = ""
    notes: list[Note] = field(default_factory=list)


@dataclass
class DeckTables:
    """The tables that name decks, while they are cleaned."""

    shares: pd.DataFrame
    matchups: pd.DataFrame
    spells: pd.DataFrame | None
    entries: pd.DataFrame | None = None  # with lists

    def decks(self, *tables: str) -> list[str]:
        """The decks that these tables name; by default all of them."""
        given = [rows for name in tables or vars(self) if (rows := getattr(self, name)) is not None]
        columns = [rows[side] for rows in given for side in _SIDES if side in rows]
        return list(dict.fromkeys(deck for column in columns for deck in column.unique()))

    def change_decks(self, change: Callable[[pd.DataFrame, str], pd.Series]) -> None:
        """Replace every column of decks by what `change` makes of its table and its name."""
        for name, rows in vars(self).items():
            if rows is not None:
                setattr(self, name, rows.assign(**{side: change(rows, side) for side in _SIDES if side in rows}))


def unknown_of(deck_class: str) -> str:
    """The label of unclassified decks whose class is known."""
    return f"{NO_ARCHETYPE} ({deck_class})" if deck_class else NO_ARCHETYPE


# The column `when` of observations: dates, period numbers or patches, or NaN throughout.


TimeKind = Literal["dates", "period numbers", "patches", "no dates"]  # as messages word it


def days_of(when: pd.Series) -> pd.Series:
    """The times without their time of day; numbers and patches as they are."""
    return when.dt.floor("D") if is_datetime64_any_dtype(when) else when


def time_kind(when: pd.Series) -> TimeKind:
    if is_datetime64_any_dtype(when):
        return "dates"
    if when.isna().all():
        return "no dates"
    return "period numbers" if is_numeric_dtype(when) else "patches"


def period_label(when: pd.Timestamp | float | str) -> Period | None:
    """One time as a series labels its periods; None if it is missing."""
    if isinstance(when, str):
        return when
    if pd.isna(when):
        return None
    if isinstance(when, pd.Timestamp):
        return when.isoformat(timespec="seconds").removesuffix("T00:00:00")
    return int(when) if float(when).is_integer() else float(when)
