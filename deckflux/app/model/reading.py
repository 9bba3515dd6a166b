"""Read a data set's files into a series and its deck lists, in a folder laid out as its downloaded scenario needs."""

import re
import shutil
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace
from importlib.metadata import version
from pathlib import Path
from typing import Any

from deckflux.app.model.calendar import with_calendar
from deckflux.app.model.folder import AppFolder
from deckflux.app.model.forms import typed_number
from deckflux.app.model.joining import load_with_later_files
from deckflux.app.model.uploads import hiding_folders, note_without_folders, safe_name, without_folders
from deckflux.app.model.work import ATTACHED, DataSet, digest_of
from deckflux.app.wording import FIELDS
from deckflux.core.cards import DeckList
from deckflux.core.errors import InputError
from deckflux.core.notes import Note
from deckflux.core.series import MetaSeries
from deckflux.io.csv_text import write_csv
from deckflux.io.decklists.cards import read_card_data
from deckflux.io.decklists.read import read_deck_lists
from deckflux.io.folder import read_series, write_series_files
from deckflux.io.load import load
from deckflux.io.readers.events import events_table
from deckflux.io.survey import SETTINGS_FILE
from deckflux.io.text import read_toml

SCENARIO_FILE, SERIES, LISTS = "scenario.toml", "series", "decks"  # in a bundle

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
    return folder.cached(files_key(data), rename) if data.renames or _name_in(imported) != data.name else imported


def _name_in(series_folder: Path) -> object:
    return read_toml(series_folder / SETTINGS_FILE).get("name")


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
                series = load_with_later_files(raw, paths, keywords)
            else:
                series = load(raw if any("/" in file.name for file in data.files) else paths, **keywords)
    notes = tuple(note_without_folders(note, raw) for note in series.notes)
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
        return note_without_folders(note, *self._folders)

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
