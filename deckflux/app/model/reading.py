"""Read a data set's files into a series and its deck lists, in a folder laid out as its downloaded scenario needs."""

import re
import shutil
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from importlib.metadata import version
from pathlib import Path
from typing import Any

import pandas as pd

from deckflux.app.model.calendar import with_calendar
from deckflux.app.model.folder import AppFolder
from deckflux.app.model.forms import typed_number
from deckflux.app.model.uploads import hiding_folders, safe_name, without_folders
from deckflux.app.model.work import ATTACHED, DataSet, digest_of
from deckflux.app.wording import FIELDS
from deckflux.core.cards import DeckList
from deckflux.core.errors import InputError
from deckflux.core.notes import Note
from deckflux.core.series import DailyPlay, MetaSeries
from deckflux.core.time_axis import date_of
from deckflux.io.csv_text import write_csv
from deckflux.io.decklists.cards import read_card_data
from deckflux.io.decklists.read import read_deck_lists
from deckflux.io.folder import ENTRIES_FILE, LISTS_FILE, SERIES_FILES, read_series, write_series_files
from deckflux.io.load import Preparation, load
from deckflux.io.readers.events import events_table, read_calendar
from deckflux.io.survey import DAYS_FILE, PLAYER_DAYS_FILE, SETTINGS_FILE
from deckflux.io.text import read_toml
from deckflux.sim.scenario.launch import NO_SHARES, lacks_shares

SCENARIO_FILE, SERIES, LISTS = "scenario.toml", "series", "decks"  # in a bundle
OF_A_SERIES = (*SERIES_FILES, ENTRIES_FILE, LISTS_FILE, DAYS_FILE, PLAYER_DAYS_FILE)
_PERIODS_BEFORE = 500  # how far before the series an added file may begin

_PAIRS = {"columns": "ROLE=HEADER", "aliases": "OLD=NEW", "card_aliases": "OLD=NEW"}
_CONDITIONS = ("only", "exclude", "exclude_from_shares")
_NUMBERS = ("min_games", "prior_games", "min_share", "filler")
_RELEASE = version("deckflux")


def load_keywords(options: Mapping[str, Any]) -> dict[str, Any]:
    """The reading options, which are stored as they were typed, as `load` takes them."""
    read = dict(options)
    for key, text in options.items():
        if isinstance(text, str) and key in _PAIRS:
            read[key] = _pairs(text, key)
        elif isinstance(text, str) and key in _CONDITIONS:
            read[key] = [part.strip(' "') for part in text.split(";") if part.strip()]
        elif isinstance(text, str) and key in _NUMBERS:
            number = typed_number(text, FIELDS[key], 0, 10**9, counts=key.endswith("games"))
            read[key] = number / 100 if "%" in text else number
    return read


def _pairs(text: str, key: str) -> dict[str, str]:
    """From "a=b, c=d". A comma may be part of a name, and the quotes that a warning shows may come along."""
    parts = re.findall(r"([^=]*=[^=]*?|[^=]+)(?:,(?=.*=)|$)", text)
    pairs = [part.strip(' "').partition("=") for part in parts]
    if len(pairs) != text.count("=") or not all(name.strip() and value.strip() for name, _, value in pairs):
        raise InputError(f"should be {_PAIRS[key]}, not {text!r}", place=key)
    return {name.strip(): value.strip() for name, _, value in pairs}


def files_key(data: DataSet) -> str:
    """A digest of all that the series in the data set's files depends on."""
    return digest_of([_import_key(data), data.name, data.renames])


def series_key(data: DataSet) -> str:
    """The same, with the calendar as it was edited."""
    edits = [*data.calendar, *data.removed_rows]
    return digest_of([files_key(data), edits]) if edits else files_key(data)


def bundle_key(data: DataSet) -> str:
    """A digest of all that its bundle depends on."""
    return digest_of([series_key(data), data.lists, data.card_files, data.attachments])


def cache_keys(data: DataSet) -> tuple[str, ...]:
    """The keys of the folders that it may have in the cache."""
    return _import_key(data), files_key(data), bundle_key(data)


def _import_key(data: DataSet) -> str:
    return digest_of([_RELEASE, data.files, data.options])


def series_of(data: DataSet, folder: AppFolder) -> MetaSeries:
    """The series in its files, read back from a folder, so that the page has the very numbers of the command line."""
    return read_series(_series_folder(data, folder))


def _series_folder(data: DataSet, folder: AppFolder) -> Path:
    def rename(target: Path) -> None:
        aliases = {source: name for source, name in data.renames.items() if source != name}
        write_series_files(load(imported, name=data.name, aliases=aliases or None), target)

    imported = folder.cached(_import_key(data), lambda target: _import(data, folder, target))
    is_renamed = data.renames or read_toml(imported / SETTINGS_FILE).get("name") != data.name
    return folder.cached(files_key(data), rename) if is_renamed else imported


def _import(data: DataSet, folder: AppFolder, target: Path) -> None:
    if not data.files:
        raise InputError("this data set has no files; add some, or remove it")
    with folder.scratch() as scratch:
        raw = scratch / "raw" / "upload"  # two levels down, because a reader may look in the folders beside a file
        paths, options = folder.copy_out(data.files, raw), dict(data.options)
        attached = {f"{ATTACHED}/{path.name}": path for path in folder.copy_out(data.attachments, scratch / ATTACHED)}
        for key in {"events", "aliases", "card_aliases", "families"} & options.keys():
            if isinstance(text := options[key], str) and (text in attached or key not in _PAIRS):
                options[key] = attached.get(text) or safe_name(text)  # it can name no file but an upload
        with hiding_folders(raw, scratch / ATTACHED):
            keywords = load_keywords(options) | {"name": data.name}
            if (raw / SETTINGS_FILE).is_file():
                series = _with_later_files(raw, paths, keywords)
            else:
                series = load(raw if any("/" in file.name for file in data.files) else paths, **keywords)
    notes = tuple(note.with_finding(without_folders(note.finding, raw)) for note in series.notes)
    write_series_files(replace(series, notes=notes), target)


@dataclass(frozen=True, eq=False)
class Bundle:
    """A series with its deck lists, and the folder that holds all that their scenario reads."""

    path: Path
    series: MetaSeries
    lists: tuple[DeckList, ...] = ()
    notes: tuple[Note, ...] = ()  # from reading the lists

    @contextmanager
    def hiding_folder(self) -> Iterator[None]:
        """Errors raised inside name neither this folder nor a scenario file, which the user has never seen."""
        with hiding_folders(*self._folders):
            try:
                yield
            except InputError as error:
                if error.file == self.path / SCENARIO_FILE:
                    raise error.at(None) from None
                raise

    def without_folder(self, note: Note) -> Note:
        """The note, with files under the names that they were uploaded by."""
        return note.with_finding(self.name_of(note.finding))

    def name_of(self, path: str) -> str:
        """The name that a file in this folder was uploaded by."""
        return without_folders(path, *self._folders)

    @property
    def _folders(self) -> tuple[Path, ...]:
        return self.path / LISTS, self.path / ATTACHED, self.path


def bundle_of(data: DataSet, folder: AppFolder, in_files: MetaSeries) -> Bundle:
    def fill(target: Path) -> None:
        shutil.copytree(_series_folder(data, folder), target / SERIES, ignore=shutil.ignore_patterns("events.csv"))
        if series.events:
            write_csv(events_table(series.events), target / SERIES / "events.csv")
        folder.copy_out(data.lists, target / LISTS)
        folder.copy_out((*data.card_files, *data.attachments), target / ATTACHED)

    series = with_calendar(in_files, data)
    bundle = Bundle(folder.cached(bundle_key(data), fill), series)
    paths, notes = [bundle.path / LISTS / file.name for file in data.lists], list[Note]()
    with bundle.hiding_folder():
        if (cards := card_file_in(bundle, data)) and not paths:
            read_card_data(cards, notes)  # so that a bad one is refused now, and not with the first lists
        lists = read_deck_lists(paths, cards, notes=notes) if paths else []
    return replace(bundle, lists=tuple(lists), notes=tuple(notes))


def card_file_in(bundle: Bundle, data: DataSet) -> Path | None:
    return next((bundle.path / ATTACHED / file.name for file in data.card_files), None)


# Later files for a prepared series, such as the demo or a saved scenario's, which `load` reads only alone


def _with_later_files(folder: Path, paths: Sequence[Path], options: Mapping[str, Any]) -> MetaSeries:
    """The series in `folder`, with those of `paths` that are no part of it. A later file's periods replace others."""
    later = [path for path in paths if path.parent != folder or path.name not in OF_A_SERIES]
    series = _prepared(folder, dict(options), has_raw_files=bool(later))
    calendars = [path for path in later if (error := refusal_of(path)) and error.code == "no_data"]
    for path in calendars:
        series = replace(series, events=(*series.events, *read_calendar(path, Preparation.of(options), [])))
    if not (tables := [path for path in later if path not in calendars]):
        return series
    alike: dict[str, Any] = {"aliases": dict(series.aliases) or None}
    if series.time.is_dated and (days := series.period_days):  # so that a log is cut on the same weekday
        alike |= {"period_length": int(days), "start": date_of(series.time.starts[0] - _PERIODS_BEFORE * days)}
    return _joined(series, load(tables, **alike | dict(options)), tables[-1])


def refusal_of(path: Path | Sequence[Path]) -> InputError | None:
    """Why this file alone is no series. For a deck list or a card file, the error's option says which it is."""
    try:
        load(path)
    except InputError as error:
        return error
    return None


def _prepared(folder: Path, options: dict[str, Any], has_raw_files: bool) -> MetaSeries:
    try:
        return load(folder, **options)
    except InputError as error:
        if not (has_raw_files and error.code == "needs_raw_files" and options.pop(error.option, None)):
            raise
    return _prepared(folder, options, has_raw_files)


def _joined(old: MetaSeries, new: MetaSeries, file: Path) -> MetaSeries:
    def rows(earlier: pd.DataFrame | None, later: pd.DataFrame | None, key: str = "period") -> Any:
        if earlier is None or later is None or earlier.empty or later.empty:
            return earlier if later is None or later.empty else later
        return pd.concat([earlier[~earlier[key].isin(later[key])], later], ignore_index=True)

    has_shares, is_timeless = not lacks_shares(new), new.periods == (1,)
    if is_timeless and (not has_shares or len(old.periods) == 1):  # a table without dates is of the last period
        last = old.periods[-1]
        new = replace(new, shares=new.shares.assign(period=last), matchups=new.matchups.assign(period=last))
    elif is_timeless or new.time.is_dated != old.time.is_dated:
        column = "a date" if old.time.is_dated else "a period"
        raise InputError(f"each row needs {column}, as the data has; its last is {old.periods[-1]}", file)
    notes = [note for note in new.notes if note.level == "warning" and note.code not in (NO_SHARES, "no_matchups")]
    events = tuple(dict.fromkeys([*old.events, *new.events]))
    joined = replace(old, matchups=rows(old.matchups, new.matchups), events=events, notes=(*old.notes, *notes))
    if not has_shares:
        return joined
    if old.lists is not None:
        raise InputError("this data was prepared with its lists, so add its original files together with this", file)
    return replace(
        joined,
        shares=rows(old.shares, new.shares),
        players=rows(old.players, new.players),
        classes={**new.classes, **old.classes},
        lists=new.lists,
        notes=tuple(note for note in joined.notes if note.code != NO_SHARES),
        days=DailyPlay(rows(old.days.decks, new.days.decks, "date").sort_values("date", kind="stable"))
        if old.days and new.days
        else None,
    )
