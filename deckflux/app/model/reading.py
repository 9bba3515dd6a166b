"""Read a data set's files, into a folder that is laid out just as its downloaded scenario needs."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from importlib.metadata import version
from pathlib import Path

from deckflux.app.model.folder import Folder
from deckflux.app.model.options import OPTIONS, for_load
from deckflux.app.model.stored import digest_of
from deckflux.app.model.uploads import caught_warnings, naming_uploads, safe_name, without_folders
from deckflux.app.model.work import DataSet
from deckflux.core.cards import DeckList
from deckflux.core.errors import InputError
from deckflux.core.notes import Note, texts_at
from deckflux.core.series import MetaSeries
from deckflux.io.decklists.read import read_deck_lists
from deckflux.io.folder import read_series, write_series_files
from deckflux.io.load import load
from deckflux.io.survey import SETTINGS_FILE
from deckflux.io.text import read_toml

SCENARIO_FILE, SERIES, LISTS, ATTACHED = "scenario.toml", "series", "decks", "files"

_RELEASE = version("deckflux")


def series_key(data: DataSet) -> str:
    return digest_of([_import_key(data), data.name, data.renames])


def bundle_key(data: DataSet) -> str:
    return digest_of([series_key(data), data.lists, data.card_files, data.attachments])


def cache_keys(data: DataSet) -> tuple[str, ...]:
    return _import_key(data), series_key(data), bundle_key(data)


def _import_key(data: DataSet) -> str:
    return digest_of([_RELEASE, data.files, data.options])


def series_of(data: DataSet, folder: Folder) -> MetaSeries:
    """Read back from its series folder, so that the page has the very numbers that the command line will."""
    return read_series(_series_folder(data, folder))


def _series_folder(data: DataSet, folder: Folder) -> Path:
    def rename(target: Path) -> None:
        aliases = {source: name for source, name in data.renames.items() if source != name}
        write_series_files(load(imported, name=data.name, aliases=aliases or None), target)

    imported = folder.cached(_import_key(data), lambda target: _import(data, folder, target))
    return folder.cached(series_key(data), rename) if data.renames or _name_in(imported) != data.name else imported


def _name_in(series_folder: Path) -> object:
    return read_toml(series_folder / SETTINGS_FILE).get("name")


def _import(data: DataSet, folder: Folder, target: Path) -> None:
    if not data.files:
        raise InputError("this data set has no files; add some, or remove it")
    with folder.scratch() as scratch:
        raw = scratch / "raw" / "upload"  # two levels down, because a reader may look in the folders beside a file
        paths, options = folder.copy_out(data.files, raw), dict(data.options)
        attached = {f"{ATTACHED}/{path.name}": path for path in folder.copy_out(data.attachments, scratch / ATTACHED)}
        for key in {"events", "aliases", "families"} & options.keys():
            if isinstance(text := options[key], str) and (text in attached or key != "aliases"):
                options[key] = attached.get(text) or safe_name(text)  # it can name no file but an upload
        is_whole = (raw / SETTINGS_FILE).is_file() or any("/" in file.name for file in data.files)
        with naming_uploads(raw, scratch / ATTACHED), _naming_options(), caught_warnings(raw) as warned:
            series = load(raw if is_whole else paths, **for_load(options) | {"name": data.name})
    notes = [Note(without_folders(note.text, raw), note.level) for note in series.notes]
    write_series_files(replace(series, notes=(*notes, *(Note(text, "warning") for text in warned))), target)


@contextmanager
def _naming_options() -> Iterator[None]:
    try:
        yield
    except InputError as error:
        if error.file is None and error.place in OPTIONS:
            raise InputError(error.cause, place=f"“{OPTIONS[error.place].label}”") from None
        raise


@dataclass(frozen=True, eq=False)
class Bundle:
    """A series with its deck lists, and the folder that holds all that their scenario reads."""

    path: Path
    series: MetaSeries
    lists: tuple[DeckList, ...] = ()
    warnings: tuple[str, ...] = ()  # on the lists

    @contextmanager
    def plain_errors(self) -> Iterator[None]:
        """Errors raised inside name neither this folder nor a scenario file, which the user has never seen."""
        with naming_uploads(self.path / LISTS, self.path / ATTACHED, self.path):
            try:
                yield
            except InputError as error:
                if error.file == self.path / SCENARIO_FILE:
                    raise InputError(error.cause) from None
                raise

    def plain(self, text: str) -> str:
        return without_folders(text, self.path / LISTS, self.path / ATTACHED, self.path)


def bundle_of(data: DataSet, folder: Folder, series: MetaSeries) -> Bundle:
    def fill(target: Path) -> None:
        shutil.copytree(_series_folder(data, folder), target / SERIES)
        folder.copy_out(data.lists, target / LISTS)
        folder.copy_out((*data.card_files, *data.attachments), target / ATTACHED)

    bundle = Bundle(folder.cached(bundle_key(data), fill), series)
    paths, notes = [bundle.path / LISTS / file.name for file in data.lists], list[Note]()
    with bundle.plain_errors():
        lists = read_deck_lists(paths, card_file_in(bundle, data), notes=notes) if paths else []
    return replace(bundle, lists=tuple(lists), warnings=tuple(map(bundle.plain, texts_at("warning", notes))))


def card_file_in(bundle: Bundle, data: DataSet) -> Path | None:
    return next((bundle.path / ATTACHED / file.name for file in data.card_files), None)
