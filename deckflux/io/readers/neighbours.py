"""Files that the user did not name, but that belong with those named."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from deckflux.core.errors import InputError
from deckflux.core.notes import Note
from deckflux.io.files import Content, is_hidden, read_bytes
from deckflux.io.preparation import Preparation
from deckflux.io.readers import events
from deckflux.io.readers.common.reader import Part
from deckflux.io.sources import File, Json, files_in
from deckflux.io.tables import Table
from deckflux.io.text import NotTextError

_MOST_FILES = 500
_LARGEST_FILE = 5_000_000  # bytes


def json_nearby(folder: Path, holding: bytes) -> Iterator[Json]:
    """Each distinct JSON file with these bytes in `folder`, the folder above, and the subfolders of both."""
    found = [
        file
        for home in (folder, folder.parent)
        for pattern in ("*.json", "*/*.json")
        for file in sorted(home.glob(pattern))
    ]
    seen: set[bytes] = set()
    for file in [file for file in dict.fromkeys(found) if not is_hidden(file.parent.name)][:_MOST_FILES]:
        with suppress(InputError, OSError):
            data = read_bytes(file) if file.stat().st_size < _LARGEST_FILE else b""
            if data not in seen and holding in data.replace(b"\0", b""):  # which is enough to read UTF-16 as ASCII
                seen.add(data)
                yield Json(str(file), File(Content(str(file), data)).json())


def calendar_beside(folders: Sequence[Path], options: Preparation, notes: list[Note]) -> list[Part[Table]]:
    """The calendar in the events.csv of the first of these folders that has one."""
    path = next((folder / "events.csv" for folder in folders if (folder / "events.csv").is_file()), None)
    if path is None:
        return []
    try:
        grids = [grid for file in files_in(path, options.code_page, notes) for grid in file.grids()]
    except NotTextError:
        return []
    parts = [part for grid in grids for part in events.read(grid, options) or ()]
    if parts:
        notes.append(Note(f"Events are from the events.csv in {path.parent.name} (--events)."))
    return parts
