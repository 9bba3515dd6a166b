"""The data behind the page: a folder laid out just as the downloaded scenario needs it."""

import functools
import io
import shutil
import tempfile
import weakref
import zipfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Self

from deckflux import scenarios
from deckflux.app.uploads import Upload, caught_warnings, naming_uploads, safe_name, save, without_folders
from deckflux.core.cards import DeckList
from deckflux.core.errors import InputError
from deckflux.core.notes import Note
from deckflux.core.series import MetaSeries
from deckflux.io.decklists.read import read_deck_lists
from deckflux.io.folder import read_series, write_series_files
from deckflux.io.load import load
from deckflux.io.survey import SETTINGS_FILE
from deckflux.sim.scenario import Scenario

SCENARIO_FILE, SERIES_FOLDER, _LISTS_FOLDER = "scenario.toml", "series", "decks"


class _Scratch:
    """A temporary folder that lasts as long as something refers to this."""

    def __init__(self) -> None:
        self.path = Path(tempfile.mkdtemp(prefix="deckflux-app-")).resolve()
        weakref.finalize(self, shutil.rmtree, self.path, ignore_errors=True)


@dataclass(frozen=True, eq=False)
class Dataset:
    """Never changed: an upload makes a new one, so that a bad upload cannot harm the one in use."""

    folder: Path
    series: MetaSeries
    lists: tuple[DeckList, ...] = ()
    list_keys: Mapping[str, str] = field(default_factory=dict)  # the keys of [meta] that name the lists
    list_files: tuple[Upload, ...] = ()
    list_warnings: tuple[str, ...] = ()
    scratch: _Scratch | None = None

    @classmethod
    def uploaded(cls, files: Sequence[Upload], options: Mapping[str, Any]) -> Self:
        """Read the files as `import` does, with its options."""
        scratch = _Scratch()
        folder = scratch.path
        # Two levels down, because a reader may look in the folders beside a file.
        raw = folder / "raw" / "upload"
        paths = save(files, raw)
        with naming_uploads(raw), caught_warnings(raw) as warned:
            if (raw / SETTINGS_FILE).is_file():
                series = load(raw, **options)
            else:
                series = load(paths, **{"name": paths[0].stem if len(paths) > 1 else None, **options})
        notes = tuple(Note(without_folders(note.text, raw), note.level) for note in series.notes)
        notes += tuple(Note(text, "warning") for text in warned)
        shutil.rmtree(raw.parent)
        write_series_files(replace(series, notes=notes), folder / SERIES_FOLDER)
        # Read back, so that the page works on the very numbers that the command line will read.
        return cls(folder, read_series(folder / SERIES_FOLDER), scratch=scratch)

    def with_lists(self, files: Sequence[Upload]) -> Self:
        """The same series with these deck lists instead. A JSON file among them is the card file."""
        scratch = _Scratch()
        folder = scratch.path
        shutil.copytree(self.folder / SERIES_FOLDER, folder / SERIES_FOLDER)
        json_files = [file for file in files if safe_name(file[0]).lower().endswith(".json")]
        card_files = [file for file in json_files if b'"deckStats"' not in file[1]]  # which are Firestone's lists
        list_files = [file for file in files if file not in card_files]
        if len(card_files) > 1 or (card_files and not list_files):
            cause = "a JSON file here is taken for the card file; give one at most, together with deck lists"
            raise InputError(cause, card_files[-1][0])
        changed = type(self)(folder, self.series, list_files=tuple(files), scratch=scratch)
        if not files:
            return changed
        card_file = next(iter(save(card_files, folder)), None)
        with changed.plain_errors(), caught_warnings(folder / _LISTS_FOLDER, folder) as warned:
            lists = read_deck_lists(save(list_files, folder / _LISTS_FOLDER), card_file)
        keys = {"decks": _LISTS_FOLDER} | ({"card_file": card_file.name} if card_file else {})
        return replace(changed, lists=tuple(lists), list_keys=keys, list_warnings=tuple(warned))

    @contextmanager
    def plain_errors(self) -> Iterator[None]:
        """Errors raised inside name neither this folder nor a scenario file, which the user has never seen."""
        with naming_uploads(self.folder / _LISTS_FOLDER, self.folder):
            try:
                yield
            except InputError as error:
                if error.file == self.folder / SCENARIO_FILE:
                    raise InputError(error.cause) from None
                raise

    def zipped_with(self, scenario: Scenario) -> bytes:
        """A zip of the scenario file and all that it reads."""
        buffer = io.BytesIO()
        files = {path.relative_to(self.folder).as_posix(): path for path in sorted(self.folder.rglob("*"))}
        contents = {name: path.read_bytes() for name, path in files.items() if path.is_file()}
        with zipfile.ZipFile(buffer, "w") as archive:
            for name, content in {SCENARIO_FILE: scenario.to_toml().encode(), **contents}.items():
                entry = zipfile.ZipInfo(name)  # without the time of day, so that one scenario gives one zip
                entry.external_attr = 0o644 << 16
                archive.writestr(entry, content, zipfile.ZIP_DEFLATED)
        return buffer.getvalue()


@functools.cache
def demo_dataset() -> Dataset:
    folder = scenarios.FOLDER / "demo-meta"
    lists = tuple(read_deck_lists([folder / "decks.csv"]))
    return Dataset(folder, read_series(folder / SERIES_FOLDER), lists, {"decks": "decks.csv"})
