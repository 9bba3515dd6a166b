"""Walk files and folders, and offer each file to the readers."""

import hashlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from deckflux.core.errors import InputError
from deckflux.core.names import fold
from deckflux.core.notes import Note
from deckflux.io.files import Content, is_hidden, missing_path, short_names, unpack
from deckflux.io.frames import partitions
from deckflux.io.grids import Grid
from deckflux.io.preparation import Preparation
from deckflux.io.readers.common.reader import DOCUMENT, NOT_UNDERSTOOD, Kind, Part, not_understood
from deckflux.io.readers.registry import READERS
from deckflux.io.readers.tournament_files.reader import begins_as_tournament
from deckflux.io.sources import File, Source, warn_of_doubts
from deckflux.io.stored_days import DAYS_FILE, PLAYER_DAYS_FILE
from deckflux.io.text import NotTextError

SETTINGS_FILE = "series.toml"
SERIES_TABLES = ("shares", "matchups", "events", "players")

_SETTINGS = Kind[None]("settings file", "skipped", "a scenario is for `deckflux run`")
_SERIES = Kind[None]("series folder", "skipped")
_COPY = Kind[None]("a copy of another file", "skipped")
_DOCUMENTS = frozenset({".md", ".rst", ".html", ".htm", ".py", ".r", ".ipynb", ".svg", ".log", ".sh", ".yml", ".yaml"})
_DEEPEST_TABLE, _DEEPEST_FOLDER = 4, 8  # tournaments are filed by site, year, month and day
_LONGEST_SHEET = 1000  # rows; a longer table is a log


@dataclass
class Survey:
    """The parts that the inputs hold, in the order of their files."""

    options: Preparation
    parts: list[Part[Any]] = field(default_factory=list)
    encoding_notes: list[Note] = field(default_factory=list)
    _join_notes: list[Note] = field(default_factory=list)
    _doubtful: list[Grid] = field(default_factory=list)
    _digests: set[bytes] = field(default_factory=set)

    @property
    def has_data(self) -> bool:
        return any(part.kind.use == "data" for part in self.parts)

    def add(self, path: Path, *, required: bool = True) -> None:
        """A table that is not understood is an error in a `required` file, and a warning in one found in a folder."""
        if not path.exists():
            raise missing_path(path)
        if path.is_dir():
            read_apart = {Path(file).resolve() for file in self.options.files.values()}
            if (path / "shares.csv").exists():  # a series folder that has lost its settings
                read_apart |= {(path / name).resolve() for name in (DAYS_FILE, PLAYER_DAYS_FILE)}
            for file in self._walk(path):
                if file.resolve() not in read_apart:
                    self.add(file, required=file.parent == path and fold(file.stem) in SERIES_TABLES)
        elif path.suffix.casefold() == ".toml":
            self.parts.append(Part(_SETTINGS, None, str(path)))
        elif path.suffix.casefold() in _DOCUMENTS or fold(path.stem) in ("readme", "license", "licence"):
            self.parts.append(Part(DOCUMENT, None, str(path)))
        else:
            for content in unpack(path):
                self._add_content(content, required and content.name == str(path))

    def add_grid(self, grid: Grid) -> None:
        """A table that was given in memory."""
        parts = [part for _, part in self._offer(grid)] if len(grid.cells) else []
        if not parts:
            raise InputError("the table is empty", grid.name)
        if all(part.kind is NOT_UNDERSTOOD for part in parts):
            raise _errors_in(parts)[0]
        self.parts += parts

    def join(self) -> None:
        """Once all inputs are added, settle the parts whose meaning depends on others."""
        for reader in READERS:
            if reader.join is not None:
                self.parts = reader.join(self.parts, self.options, self._join_notes)

    def explained(self, error: InputError) -> InputError:
        """The error, with any doubt about the grid that it is in."""
        doubts = [grid.doubt for grid in self._doubtful if str(error.file) in (grid.name, grid.file)]
        return InputError(f"{error.cause}. Here {doubts[0]}", error.file, error.place) if doubts else error

    def notes(self) -> list[Note]:
        """What was skipped, and why."""
        kinds = dict.fromkeys(part.kind for part in self.parts if part.kind.use == "skipped")
        notes = self._join_notes + [Note(f"Skipped {short_names(self._files(kind))} ({kind.name}).") for kind in kinds]
        for error in _errors_in(self.parts):
            notes.append(Note(f"skipped {short_names([str(error.file)])}: {error.cause}.", "warning"))
        warn_of_doubts(self._doubtful, notes)
        return notes

    def nothing_found(self, paths: Sequence[Path | str]) -> InputError:
        """The error for inputs that hold no shares, matchups or games."""
        if series := self._files(_SERIES):
            return InputError(f"this is not a series, but it holds some; name one: {', '.join(series[:6])}", paths[0])
        if errors := _errors_in(self.parts):
            return errors[0]
        cause = "there are no shares, matchups or games here"
        advised = [part for part in self.parts if part.kind.advice]
        if not advised:
            return InputError(cause, paths[0])
        part = min(advised, key=lambda part: (part.kind is DOCUMENT, part.kind.use != "skipped"))
        return InputError(f"{cause}. This is a {part.kind.name}: {part.kind.advice}", part.file)

    def _files(self, kind: Kind[Any]) -> list[str]:
        return [part.file for part in self.parts if part.kind is kind]

    def _walk(self, folder: Path, depth: int = 0) -> Iterator[Path]:
        for entry in sorted(folder.iterdir()):
            if is_hidden(entry.name):
                continue
            if entry.is_file():
                if depth <= _DEEPEST_TABLE or begins_as_tournament(entry):
                    yield entry
            elif (entry / SETTINGS_FILE).is_file():
                self.parts.append(Part(_SERIES, None, str(entry)))
            elif entry.is_dir() and depth < _DEEPEST_FOLDER and not _holds_report(entry) and not _holds_report(folder):
                yield from self._walk(entry, depth + 1)

    def _add_content(self, content: Content, required: bool) -> None:
        digest = hashlib.sha1(content.data, usedforsecurity=False).digest()
        if content.is_parquet:  # its folders may hold columns
            digest += repr(partitions(content.name)).encode()
        named_digest = digest + Path(content.name).name.encode()
        if self._digests & {digest, named_digest}:
            self.parts.append(Part(_COPY, None, content.name))
            return
        encoding_notes: list[Note] = []
        file = File(content, self.options.code_page, encoding_notes)
        try:
            found = list(self._offer(file))
        except NotTextError as error:
            found = [(file, not_understood(error))]
        parts = [part for _, part in found]
        errors = _errors_in(parts)
        if required and errors and all(part.kind in (NOT_UNDERSTOOD, DOCUMENT) for part in parts):
            raise errors[0]
        self.parts += parts
        if any(part.kind.use != "skipped" for part in parts):
            self.encoding_notes += encoding_notes
        # Equal sheets under other names may be different weeks.
        is_sheet = any(isinstance(source, Grid) and len(source.cells) <= _LONGEST_SHEET for source, _ in found)
        self._digests.add(named_digest if content.is_workbook or is_sheet or errors else digest)

    def _offer(self, source: Source) -> Iterator[tuple[Source, Part[Any]]]:
        """The parts that the first reader to recognise `source` finds, each with the innermost source that held it."""
        if isinstance(source, Grid) and source.doubt:
            self._doubtful.append(source)
        for reader in READERS:
            if isinstance(source, reader.takes) and (found := reader.read(source, self.options)) is not None:
                for each in found:
                    if isinstance(each, Part):
                        yield source, each
                    else:
                        yield from self._offer(each)
                return


def _errors_in(parts: Sequence[Part[Any]]) -> list[InputError]:
    return [part.item for part in parts if part.kind is NOT_UNDERSTOOD]


def _holds_report(folder: Path) -> bool:
    return (folder / "report.html").is_file()
