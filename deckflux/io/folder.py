"""The series folder: what `import` and `run` write, and what every command reads."""

from collections.abc import Mapping
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any, Literal

import numpy as np
import pandas as pd
import tomli_w
from pydantic import BaseModel, ConfigDict, Field

from deckflux.core.errors import InputError
from deckflux.core.names import fold
from deckflux.core.period_labels import is_version
from deckflux.core.series import MetaSeries
from deckflux.core.table import validated
from deckflux.io.cleaning.assemble import assemble
from deckflux.io.csv_text import write_csv
from deckflux.io.dates import DateOrder
from deckflux.io.files import missing_path
from deckflux.io.gather import gather
from deckflux.io.output import restore_results
from deckflux.io.preparation import Preparation
from deckflux.io.readers.events import join_names
from deckflux.io.stored_days import read_days, write_days
from deckflux.io.stored_lists import read_stored_lists, write_lists
from deckflux.io.survey import SERIES_TABLES, SETTINGS_FILE
from deckflux.io.text import read_toml

FORMAT = 1
SERIES_FILES = (*(f"{name}.csv" for name in SERIES_TABLES), SETTINGS_FILE)
# A folder from before the key `overlapping` says so only in a note.
_OVERLAP_NOTES = ("Snapshots may cover overlapping days", "The undated matchups hold in every period")


class _Settings(BaseModel):
    """The keys of series.toml. Those that are left out are told from the tables."""

    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)

    format: Literal[1] = 1
    name: str = ""
    origin: str = ""
    synthetic: bool = False
    period_days: float | None = Field(None, gt=0)
    prior_games: float = Field(0, ge=0)
    overlapping: bool = False
    lists: Literal["given", "found"] | None = None  # how their archetypes came, if the folder holds lists
    notes: tuple[str, ...] = ()
    aliases: dict[str, str] = Field(default_factory=dict)
    classes: dict[str, str] = Field(default_factory=dict)  # of decks that have no row in shares.csv
    preparation: dict[str, Any] = Field(default_factory=dict)


def series_tables(folder: Path) -> dict[str, Path]:
    """The files of a series folder by what they hold; empty unless there are shares."""
    files = sorted(folder.iterdir(), key=lambda file: file.suffix.casefold() == ".csv") if folder.is_dir() else []
    suffixes = (".csv", ".tsv", ".txt", ".xlsx", ".csv.gz")
    found = {
        name: file for file in files for name in SERIES_TABLES if fold(file.name) in (name + end for end in suffixes)
    }
    return found if "shares" in found else {}


def read_series(
    folder: str | PathLike[str], encoding: str | None = None, date_order: DateOrder | None = None
) -> MetaSeries:
    """Read a series folder. One typed by hand needs only shares.csv.

    `encoding` and `date_order` are those of `Preparation`, for tables that a spreadsheet has saved again.
    """
    folder = Path(folder)
    if not folder.exists():
        raise missing_path(folder)
    restore_results(folder)
    settings = _read_settings(folder / SETTINGS_FILE) if (folder / SETTINGS_FILE).is_file() else {}
    tables = series_tables(folder)
    if not tables:
        raise InputError("a series folder needs a shares.csv", folder)
    written = "notes" in settings  # by deckflux, which leaves out a period length that the series does not have
    options = Preparation(prior_games=settings.get("prior_games"), encoding=encoding, date_order=date_order)
    seen, events = gather(list(tables.values()), options, exact=written)
    if seen.shares is None or seen.is_log:
        raise InputError("this needs the columns archetype, and count or share", tables["shares"])
    series = assemble(seen, events, options, folder.resolve().name, guess_families=False)
    if written:
        settings.setdefault("overlapping", any(note.startswith(_OVERLAP_NOTES) for note in settings["notes"]))
        settings["notes"] = tuple(dict.fromkeys([*settings["notes"], *seen.encoding_notes]))
    if (named := settings.get("lists")) is not None:
        settings["lists"] = read_stored_lists(folder, series, options, found=named == "found")
    settings["days"] = read_days(folder, series, options)
    settings["classes"] = {**settings.get("classes", {}), **series.classes}
    return replace(series, **{"period_days": None if written else series.period_days, "preparation": {}, **settings})


def write_series_files(series: MetaSeries, folder: Path) -> None:
    """Write the series into an empty staging folder (see `output_folder`)."""
    tables = {"shares": _shares_table(series)}
    if len(series.matchups):
        tables["matchups"] = _matchups_table(series.matchups)
    if series.events:
        tables["events"] = _events_table(series)
    if series.players is not None and len(series.players):
        tables["players"] = series.players[["period", "player", "archetype", "wins", "losses"]]
    header = "patch" if is_version(series.periods[0]) else "period"  # which says that 1.9 is no decimal
    for name, table in tables.items():
        write_csv(table.rename(columns={"period": header}), folder / f"{name}.csv")
    if series.lists is not None:
        write_lists(series.lists, folder)
    if series.days is not None:
        write_days(series.days, folder)
    (folder / SETTINGS_FILE).write_text(tomli_w.dumps(_settings(series)), "utf-8", newline="")


def _read_settings(path: Path) -> dict[str, Any]:
    document = read_toml(path)
    if isinstance(stated := document.get("format"), int) and stated > FORMAT:
        raise InputError(f"this series has format {stated}, and this deckflux reads format {FORMAT}; upgrade it", path)
    return validated(_Settings, document, path).model_dump(exclude_unset=True, exclude={"format"})


def _settings(series: MetaSeries) -> dict[str, Any]:
    played = set(series.archetypes)
    settings = {
        "format": FORMAT,
        "name": series.name,
        "origin": series.origin,
        "synthetic": series.synthetic,
        "period_days": series.period_days,
        "prior_games": series.prior_games,
        "overlapping": series.overlapping or None,
        "lists": None if series.lists is None else "found" if series.lists.found else "given",
        "notes": series.notes,
        "aliases": series.aliases or None,
        "classes": {deck: family for deck, family in series.classes.items() if family and deck not in played} or None,
        "preparation": series.preparation or None,
    }
    return dict(_plain(settings))


def _plain(value: Any) -> Any:
    """What TOML can hold: it has no null."""
    if isinstance(value, Mapping):
        return {str(key): _plain(item) for key, item in value.items() if item is not None}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    if isinstance(value, np.generic):
        return value.item()
    return str(value) if isinstance(value, PathLike) else value


def _shares_table(series: MetaSeries) -> pd.DataFrame:
    """Counts alone where they give the shares, so that there is one number to edit."""
    shares = series.shares
    counts = shares["count"].astype(float)
    implied = counts / counts.groupby(shares["period"], observed=True).transform("sum")
    table = shares[["period", "archetype"]].copy()
    if counts.notna().any():
        table["count"] = counts
    if not np.allclose(implied, shares["share"], rtol=0, atol=1e-12):
        table["share"] = shares["share"]
    if series.has_overall_win_rates:
        overall = shares.reindex(columns=["win_rate", "games"]).astype(float)
        rates, games = overall["win_rate"], overall["games"]
        wins = (rates * games).round(9)
        records = pd.DataFrame({"wins": wins, "losses": (games - wins).round(9), "win_rate": rates.where(games.isna())})
        table = pd.concat([table, records.dropna(axis=1, how="all")], axis=1)
    if any(series.classes.values()):
        table["class"] = [series.classes.get(deck, "") for deck in shares["archetype"]]
    return table


def _matchups_table(matchups: pd.DataFrame) -> pd.DataFrame:
    """Wins and losses where they were counted, a draw being half of each."""
    table = matchups[["period", "archetype", "opponent"]]
    rates, games = matchups["win_rate"].astype(float), matchups["games"].astype(float)
    wins = (2 * rates * games).round() / 2
    if np.allclose(wins, rates * games, rtol=0, atol=1e-7):
        return table.assign(wins=wins, losses=games - wins)
    return table.assign(win_rate=rates, games=games) if games.notna().any() else table.assign(win_rate=rates)


def _events_table(series: MetaSeries) -> pd.DataFrame:
    rows = [
        (event.date, event.period, event.kind, event.label, join_names(event.cards), join_names(event.archetypes))
        for event in series.events
    ]
    columns = ["date", "period", "kind", "label", "cards", "archetypes"]
    return pd.DataFrame(rows, columns=columns, dtype=object).fillna("")
