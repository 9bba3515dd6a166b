"""Uploaded files. Their names are made safe to store, and messages name them without the app's own folders."""

import io
import os
import re
import zipfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import chain, count
from pathlib import Path
from typing import TypeVar

from deckflux.core.errors import InputError
from deckflux.core.names import fold
from deckflux.io.files import is_hidden, plain_name

T = TypeVar("T")
Upload = tuple[str, bytes]  # name, content

_LONGEST_NAME = 180  # bytes; file systems allow 255
_WINDOWS_DEVICE = re.compile(r"(con|prn|aux|nul|com\d|lpt\d) *(\.|$)", re.IGNORECASE)


def safe_name(name: str) -> str:
    """A plain, visible file name on any system. It keeps the suffix and any date, which the readers use.

    >>> safe_name("../../week 1.csv"), safe_name("a:b?.txt"), safe_name(".."), safe_name("NUL.txt")
    ('week 1.csv', 'a-b-.txt', 'file', 'file NUL.txt')
    """
    last = re.split(r"[/\\]", name)[-1]
    plain = re.sub(r'[<>:"|?*\x00-\x1f\ud800-\udfff]', "-", last)
    short = plain.encode()[-_LONGEST_NAME:].decode(errors="ignore")
    visible = re.sub(r"^[\s._~$]+|[\s.]+$", "", short) or "file"
    return f"file {visible}" if _WINDOWS_DEVICE.match(visible) else visible


def safe_path(name: str) -> str:
    """A relative path whose every part is a `safe_name`.

    >>> safe_path("../2024/week 1.csv")
    'file/2024/week 1.csv'
    """
    return "/".join(map(safe_name, re.split(r"[/\\]", name)))


def unused_name(name: str, taken: Iterable[str]) -> str:
    """The name, numbered if it is taken.

    >>> unused_name("week.csv.gz", ["Week.csv.gz", "week (2).csv.gz"]), unused_name("patch 1.2", ["patch 1.2"])
    ('week (3).csv.gz', 'patch 1.2 (2)')
    """
    stem, folded = re.sub(r"\.[A-Za-z]+$", "", plain_name(name)), set(map(fold, taken))
    numbered = (f"{stem} ({copy}){name.removeprefix(stem)}" for copy in count(2))
    return next(each for each in chain([name], numbered) if fold(each) not in folded)


def with_unique_names(uploads: Iterable[tuple[str, T]]) -> list[tuple[str, T]]:
    """Under safe names, of which any that come twice are numbered."""
    found: dict[str, tuple[str, T]] = {}
    for name, content in uploads:
        if fold(name := safe_path(name)) in found:
            name = unused_name(name, found)
        found[fold(name)] = name, content
    return list(found.values())


def files_under(path: Path) -> list[Upload]:
    files = (file for file in sorted(path.rglob("*")) if file.is_file() and not is_hidden(file.name))
    return [(file.relative_to(path).as_posix(), file.read_bytes()) for file in files]


def write_under(files: Iterable[Upload], folder: Path) -> list[Path]:
    paths = []
    for name, content in files:
        paths.append(path := folder / safe_path(name))
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content)
    return paths


def zip_of(files: Iterable[Upload]) -> bytes:
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as archive:
        for name, content in files:
            entry = zipfile.ZipInfo(name)  # without the time of day, so that the same files give the same zip
            entry.external_attr = 0o644 << 16
            archive.writestr(entry, content, zipfile.ZIP_DEFLATED)
    return buffer.getvalue()


def without_folders(text: str, *folders: Path, called: str = "the upload") -> str:
    """The text with files named from inside their folder, and with a folder itself `called` something else."""
    for folder in folders:
        text = text.replace(f"{folder}{os.sep}", "").replace(str(folder), called)
    return text


@contextmanager
def hiding_folders(*folders: Path, called: str = "the upload") -> Iterator[None]:
    """Errors raised inside name an uploaded file as the user knows it, and not where the app keeps it."""
    try:
        yield
    except InputError as error:
        file, place, finding = (
            without_folders(str(part), *folders, called=called) if part else None
            for part in (error.file, error.place, error.finding)
        )
        raise error.at(file, place, finding) from None
