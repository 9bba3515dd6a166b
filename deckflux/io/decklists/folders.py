"""The files that a user means by a few paths."""

from collections.abc import Sequence
from pathlib import Path

from deckflux.core.errors import InputError
from deckflux.io.files import is_hidden


def files_under(paths: Sequence[Path], ignored: Sequence[str] = ()) -> list[Path]:
    """Each file once. Inside a folder, hidden files and those that match an `ignored` pattern are left out."""
    files: dict[Path, Path] = {}
    for path in paths:
        found = _inside(path, ignored) if path.is_dir() else [path]
        if not found:
            raise InputError("this folder holds no files to read", path)
        files |= {file.resolve(): file for file in found}
    return list(files.values())


def _inside(folder: Path, ignored: Sequence[str]) -> list[Path]:
    return [
        file
        for file in sorted(folder.rglob("*"), key=Path.as_posix)
        if file.is_file()
        and not any(map(is_hidden, file.relative_to(folder).parts))
        and not any(map(Path(file.name.lower()).match, ignored))
    ]
