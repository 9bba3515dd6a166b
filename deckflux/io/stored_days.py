"""A series' play by day in its folder, as gzipped CSV. A folder may be without it."""

from pathlib import Path

import pandas as pd

from deckflux.core.daily import DAY_COLUMNS, PLAYER_DAY_COLUMNS, DailyPlay
from deckflux.core.series import MetaSeries
from deckflux.io.csv_text import write_csv
from deckflux.io.preparation import Preparation
from deckflux.io.stored_tables import read_stored, stored_decks

DAYS_FILE, PLAYER_DAYS_FILE = "days.csv.gz", "player-days.csv.gz"


def write_days(days: DailyPlay, folder: Path) -> None:
    for name, table in ((DAYS_FILE, days.decks), (PLAYER_DAYS_FILE, days.players)):
        if table is not None:
            write_csv(table.assign(date=table["date"].to_numpy("datetime64[D]").astype(str)), folder / name)


def read_days(folder: Path, series: MetaSeries, options: Preparation) -> DailyPlay | None:
    """The days of `series`, which was read from `folder`."""
    decks = _read(folder / DAYS_FILE, DAY_COLUMNS, series, options)
    if decks is None:
        return None
    return DailyPlay(decks, _read(folder / PLAYER_DAYS_FILE, PLAYER_DAY_COLUMNS, series, options))


def _read(file: Path, roles: tuple[str, ...], series: MetaSeries, options: Preparation) -> pd.DataFrame | None:
    if not file.is_file():
        return None
    table = read_stored(file, roles, options)
    dates = table.dates("date").astype("datetime64[s]")
    table.refuse(dates.isna(), "the date is missing", "date")
    columns = {"date": dates, "archetype": stored_decks(table, series)}
    if "player" in table:
        columns["player"] = table.names("player").astype(str)
    columns |= {role: table.counts(role).fillna(0.0) for role in roles if role not in columns}
    return pd.DataFrame(columns)[list(roles)].reset_index(drop=True)
