"""A series' play by day in its folder, as gzipped CSV. A folder may be without it."""

from pathlib import Path

import pandas as pd

from deckflux.core.daily import DAY_COLUMNS, PLAYER_DAY_COLUMNS, DailyPlay
from deckflux.io.csv_text import write_csv
from deckflux.io.table_search import read_table

DAYS_FILE, PLAYER_DAYS_FILE = "days.csv.gz", "player-days.csv.gz"


def write_days(days: DailyPlay, folder: Path) -> None:
    for name, table in ((DAYS_FILE, days.decks), (PLAYER_DAYS_FILE, days.players)):
        if table is not None:
            write_csv(table.assign(date=table["date"].to_numpy("datetime64[D]").astype(str)), folder / name)


def read_days(folder: Path) -> DailyPlay | None:
    decks = _read(folder / DAYS_FILE, DAY_COLUMNS)
    return None if decks is None else DailyPlay(decks, _read(folder / PLAYER_DAYS_FILE, PLAYER_DAY_COLUMNS))


def _read(file: Path, roles: tuple[str, ...]) -> pd.DataFrame | None:
    if not file.is_file():
        return None
    table = read_table(file, dict.fromkeys(roles, ()), roles)
    table.names("date")
    columns: dict[str, pd.Series] = {"date": table.dates("date").astype("datetime64[s]")}
    for role in roles[1:]:
        is_name = role in PLAYER_DAY_COLUMNS
        columns[role] = table.names(role).astype(str) if is_name else table.counts(role).fillna(0.0)
    return pd.DataFrame(columns).reset_index(drop=True)
