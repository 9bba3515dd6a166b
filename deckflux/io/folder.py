"""The series folder: what `import` and `run` write, and what every command reads."""

from collections.abc import Sequence
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any, Literal

import numpy as np
import pandas as pd
import tomli_w
from pydantic import BaseModel, ConfigDict, Field
from pydantic_core import to_jsonable_python

from deckflux.core.arrays import Ints
from deckflux.core.errors import InputError
from deckflux.core.names import fold
from deckflux.core.notes import Level, Note
from deckflux.core.period_labels import is_version
from deckflux.core.played_lists import ENTRY_COLUMNS, PlayedLists
from deckflux.core.series import DAY_COLUMNS, PLAYER_DAY_COLUMNS, TOP_CUTS, DailyPlay, MetaSeries
from deckflux.core.table import validated
from deckflux.io.cleaning.assemble import assemble
from deckflux.io.csv_text import write_csv
from deckflux.io.dates import DateOrder
from deckflux.io.files import missing_path
from deckflux.io.grids import recode
from deckflux.io.output import restore_results
from deckflux.io.preparation import Preparation
from deckflux.io.readers.common.columns import id_of, ids_of, positions_in
from deckflux.io.readers.entry_links import LIST_ROLES, read_lists
from deckflux.io.readers.events import events_table
from deckflux.io.survey import DAYS_FILE, PLAYER_DAYS_FILE, SERIES_TABLES, SETTINGS_FILE, gather
from deckflux.io.tables import Table, read_table
from deckflux.io.text import read_toml

FORMAT = 1
SERIES_FILES = (*(f"{name}.csv" for name in SERIES_TABLES), SETTINGS_FILE)
ENTRIES_FILE, LISTS_FILE = "entries.csv.gz", "lists.csv.gz"

# How notes began before they had codes. Only those are here that further preparation replaces, or that code asks for.
_UNCODED_NOTES = {
    "overlapping": ("Snapshots may cover overlapping days",),
    "undated_matchups": ("The undated matchups hold in every period",),
    "period_length": ("Periods are ",),
    "families": ("Families that players stay in", "Families for Char", "Decks are in no", "Decks have no families"),
    "unclassified": ("Unclassified decks are ",),
    "rare_decks_pooled": ("A deck counts as ",),
    "thin_decks_pooled": ("Only decks that met each other ",),
    "calendar": ("The calendar has ",),
    "no_shares": ("Warning: no shares were given",),
    "no_matchups": ("There are no matchups",),
    "filled_pairs": ("Filled in ",),
    "prior_games": ("Counted win rates are shrunk ",),
    "stated_win_rates": ("Win rates without counts ",),
}


class _StoredNote(BaseModel):
    """A `Note` as a table of series.toml."""

    model_config = ConfigDict(extra="forbid", from_attributes=True)

    code: str = ""
    level: Level = "info"
    finding: str
    advice: str = ""
    option: str = ""
    value: str = ""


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
    notes: tuple[_StoredNote | str, ...] = ()
    aliases: dict[str, str] = Field(default_factory=dict)
    classes: dict[str, str] = Field(default_factory=dict)  # of decks that have no row in shares.csv
    preparation: dict[str, Any] = Field(default_factory=dict)


def series_tables(folder: Path) -> dict[str, Path]:
    """The files of a series folder by what they hold; empty unless there are shares."""
    files = sorted(folder.iterdir(), key=lambda file: file.suffix.casefold() == ".csv") if folder.is_dir() else []
    suffixes = (".csv", ".tsv", ".txt", ".xlsx", ".csv.gz")
    names = {name + suffix: name for name in SERIES_TABLES for suffix in suffixes}
    found = {names[fold(file.name)]: file for file in files if fold(file.name) in names}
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
    observed, events = gather(list(tables.values()), options, is_stored=written)
    if observed.shares is None or observed.is_log:
        raise InputError("this needs the columns archetype, and count or share", tables["shares"])
    series = assemble(observed, events, options, folder.resolve().name, guess_families=False)
    if written:
        saved_again = [note for note in observed.notes if note.code == "assumed_encoding"]
        settings["notes"] = tuple(dict.fromkeys([*settings["notes"], *saved_again]))
    if (named := settings.get("lists")) is not None:
        settings["lists"] = _read_lists(folder, series, options, found=named == "found")
    if (decks := _read_days(folder / DAYS_FILE, DAY_COLUMNS, series, options)) is not None:
        settings["days"] = DailyPlay(decks, _read_days(folder / PLAYER_DAYS_FILE, PLAYER_DAY_COLUMNS, series, options))
    settings["classes"] = {**settings.get("classes", {}), **series.classes}
    return replace(series, **{"period_days": None if written else series.period_days, "preparation": {}, **settings})


def write_series_files(series: MetaSeries, folder: Path) -> None:
    """Write the series into an empty staging folder (see `output_folder`)."""
    tables = {"shares": _shares_table(series)}
    if len(series.matchups):
        tables["matchups"] = _matchups_table(series.matchups)
    if series.events:
        tables["events"] = events_table(series.events)
    if series.players is not None and len(series.players):
        tables["players"] = series.players[["period", "player", "archetype", "wins", "losses"]]
    header = "patch" if is_version(series.periods[0]) else "period"  # which says that 1.9 is no decimal
    for name, table in tables.items():
        write_csv(table.rename(columns={"period": header}), folder / f"{name}.csv")
    if series.lists is not None:
        _write_lists(series.lists, folder)
    if series.days is not None:
        for name, rows in ((DAYS_FILE, series.days.decks), (PLAYER_DAYS_FILE, series.days.players)):
            if rows is not None:
                write_csv(rows.assign(date=rows["date"].to_numpy("datetime64[D]").astype(str)), folder / name)
    (folder / SETTINGS_FILE).write_text(tomli_w.dumps(_settings(series)), "utf-8", newline="")


def _read_settings(path: Path) -> dict[str, Any]:
    document = read_toml(path)
    if isinstance(stated := document.get("format"), int) and stated > FORMAT:
        cause = f"this series has format {stated}, and this deckflux reads format {FORMAT}; upgrade it"
        raise InputError(cause, path, code="newer_format")
    settings = validated(_Settings, document, path).model_dump(exclude_unset=True, exclude={"format"})
    if "notes" in settings:
        notes = settings["notes"] = [*map(_note, settings["notes"])]
        # The oldest folders have no key `overlapping`, and say so only in a note.
        settings.setdefault("overlapping", any(note.code in ("overlapping", "undated_matchups") for note in notes))
    return settings


def _note(stored: dict[str, Any] | str) -> Note:
    """An earlier release stored a note as a plain sentence. This is the one place that reads deckflux's prose."""
    if not isinstance(stored, str):
        return Note(**stored)
    note = Note.parse(stored)
    code = next((code for code, starts in _UNCODED_NOTES.items() if stored.startswith(starts)), "")
    return Note(note.finding, note.level, code)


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
        "notes": [_StoredNote.model_validate(note).model_dump(exclude_defaults=True) for note in series.notes],
        "aliases": series.aliases or None,
        "classes": {deck: family for deck, family in series.classes.items() if family and deck not in played} or None,
        "preparation": series.preparation or None,
    }
    stated = {key: value for key, value in settings.items() if value is not None}
    return dict(to_jsonable_python(stated, fallback=np.generic.item))


def _shares_table(series: MetaSeries) -> pd.DataFrame:
    """The table for shares.csv. It has counts alone where they give the shares, so there is one number to edit."""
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
    """The table for matchups.csv: wins and losses where they were counted, a draw being half of each."""
    table = matchups[["period", "archetype", "opponent"]]
    rates, games = matchups["win_rate"].astype(float), matchups["games"].astype(float)
    wins = (2 * rates * games).round() / 2
    if np.allclose(wins, rates * games, rtol=0, atol=1e-7):
        return table.assign(wins=wins, losses=games - wins)
    return table.assign(win_rate=rates, games=games) if games.notna().any() else table.assign(win_rate=rates)


def _write_lists(lists: PlayedLists, folder: Path) -> None:
    entries = lists.entries[list(ENTRY_COLUMNS)]
    texts = {
        "period": ["" if period is None else str(period) for period in entries["period"]],
        "date": entries["date"].dt.strftime("%Y-%m-%d").fillna(""),
        "in_shares": entries["in_shares"].astype(int),
    }
    write_csv(entries.assign(**texts), folder / ENTRIES_FILE)
    cells = lists.copies.tocoo()
    cards = pd.Categorical.from_codes(cells.col, pd.Index(lists.cards, dtype=object))
    write_csv(pd.DataFrame({"list": cells.row, "card": cards, "copies": cells.data}), folder / LISTS_FILE)


def _read_lists(folder: Path, series: MetaSeries, options: Preparation, found: bool) -> PlayedLists:
    """The lists of `series`, which was read from `folder`."""
    for name in (ENTRIES_FILE, LISTS_FILE):
        if not (folder / name).exists():
            cause = "this series has lists, but the file is missing; put it back, or take 'lists' out of series.toml"
            raise InputError(cause, folder / name)
    table = _read_stored(folder / ENTRIES_FILE, ENTRY_COLUMNS, options)
    lists = read_lists([_read_stored(folder / LISTS_FILE, LIST_ROLES, options)], [])
    rows = pd.Series(lists.rows_of(ids_of(table, "list")), table.cells.index)
    table.refuse(rows < 0, f"no list in {LISTS_FILE} has the id {{}}", "list")
    entries = {role: _column(table, role, series) for role in ENTRY_COLUMNS if role not in ("period", "list")}
    entries |= {"period": _entry_periods(table, series), "list": rows, "in_shares": entries["in_shares"] > 0}
    frame = pd.DataFrame(entries)[list(ENTRY_COLUMNS)]
    return PlayedLists(frame, lists.copies, lists.cards, found).where(np.ones(len(table), bool))


def _entry_periods(table: Table, series: MetaSeries) -> pd.Series:
    """Each entry's period; None for a blank, and for a period that was taken out of the shares by hand."""
    labels = [*map(str, series.periods)]
    places: Ints
    if series.time.is_dated:
        places = pd.to_datetime(labels, format="ISO8601").get_indexer(pd.Index(table.dates("period")))
    else:
        places = positions_in(pd.Index([*map(id_of, labels)]), ids_of(table, "period"))
    return pd.Series(np.array([*series.periods, None], object)[places], table.cells.index, object)


def _read_days(file: Path, roles: Sequence[str], series: MetaSeries, options: Preparation) -> pd.DataFrame | None:
    """A table of play by day, which a folder may be without."""
    if not file.is_file():
        return None
    table = _read_stored(file, roles, options)
    rows = pd.DataFrame({role: _column(table, role, series) for role in (*roles, TOP_CUTS) if role in table})
    table.refuse(rows["date"].isna(), "the date is missing", "date")
    return rows.fillna(0.0).reset_index(drop=True)


def _read_stored(file: Path, roles: Sequence[str], options: Preparation) -> Table:
    table = read_table(file, dict.fromkeys([*roles, TOP_CUTS], ()), roles, code_page=options.code_page)
    return replace(table, date_order=options.date_order)


def _column(table: Table, role: str, series: MetaSeries) -> pd.Series:
    """A column of entries or days. Decks are spelled as in the series' shares."""
    if role == "date":
        return table.dates(role).astype("datetime64[s]")
    if role not in ("archetype", "player"):
        return table.counts(role)
    names, spelling = table.names(role), {fold(name): name for name in series.archetypes if role == "archetype"}
    return recode(names, (spelling.get(fold(name), name) for name in names.cat.categories)).astype(str)
