"""Files on disk: which ones a path means, and their bytes, whether plain, compressed or zipped."""

import bz2
import gzip
import io
import lzma
import re
import zipfile
import zlib
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from os import PathLike
from pathlib import Path, PurePath, PurePosixPath
from typing import Any

from deckflux.core.errors import InputError
from deckflux.core.names import nearest
from deckflux.core.notes import Note
from deckflux.core.words import listed
from deckflux.io.limits import MAX_UNPACKED_BYTES, check_file_size, check_unpacked_size

StrPath = str | PathLike[str]

_CHUNK_BYTES = 1 << 24
_USUAL_PACKING = 20  # gzip shrinks a log about tenfold
_LEFT_BEHIND = ("thumbs.db", "desktop.ini", "_success", "_metadata", "_common_metadata")
BROKEN_ARCHIVE = (zipfile.BadZipFile, OSError, zlib.error, lzma.LZMAError, EOFError, NotImplementedError, RuntimeError)
_OPENERS: dict[bytes, Callable[..., Any]] = {
    rb"\x1f\x8b": gzip.open,
    rb"\xfd7zXZ\x00": lzma.open,
    rb"BZh[1-9](1AY&SY|\x17rE8P)": bz2.open,
}


@dataclass(frozen=True)
class Content:
    """One unpacked file. `name` is what messages call it."""

    name: str
    data: bytes = field(repr=False)
    is_workbook: bool = False

    @property
    def is_parquet(self) -> bool:
        return self.data.startswith(b"PAR1\x15")  # the last byte begins a page's header, or an empty file's footer

    @property
    def is_binary_table(self) -> bool:
        return self.is_workbook or self.is_parquet


def missing_path(path: Path) -> InputError:
    """The error for a path that does not exist, with the nearest names beside it."""
    beside = [entry.name for entry in path.parent.iterdir()] if path.parent.is_dir() else []
    close = nearest(path.name, beside, most=1)
    return InputError("no such file or folder" + (f"; did you mean {close[0]!r}?" if close else ""), path)


def read_bytes(path: StrPath) -> bytes:
    path = Path(path)
    if path.is_dir():
        raise InputError("this is a folder; a file is needed here", path)
    if not path.exists():
        raise missing_path(path)
    check_file_size(path.stat().st_size, path)
    try:
        return path.read_bytes()
    except OSError as error:
        raise InputError(f"cannot be read: {error.strerror}", path) from None


def unpack(path: StrPath) -> Iterator[Content]:
    """The file itself, what a .gz, .xz or .bz2 holds, or each member of a zip. An xlsx workbook stays whole."""
    yield from _unpack(str(path), read_bytes(path), nested=False)


def decompressor(head: bytes) -> Callable[..., Any] | None:
    """The `open` for a compressed file that begins with these bytes."""
    return next((opener for mark, opener in _OPENERS.items() if re.match(mark, head)), None)


def plain_name(name: str) -> str:
    """A file's name without .gz, .xz or .bz2."""
    return re.sub(r"(?i)\.(gz|xz|bz2)$", "", name)


def is_hidden(name: str) -> bool:
    """Whether a file or folder is one that an operating system, an editor or Spark leaves behind."""
    return name.startswith((".", "~$", "__")) or name.casefold() in _LEFT_BEHIND


def _unpack(name: str, data: bytes, nested: bool) -> Iterator[Content]:
    try:
        if (opener := decompressor(data)) and not nested:
            yield from _unpack(name, _decompressed(name, data, opener), nested=True)
        elif data.startswith((b"PK\x03\x04", b"PK\x05\x06")):
            yield from _unzip(name, data, nested)
        else:
            yield Content(name, data)
    except BROKEN_ARCHIVE as error:
        raise InputError(f"the archive is cut short, damaged or locked ({error})", name) from None


def _decompressed(name: str, data: bytes, opener: Callable[..., Any]) -> bytes:
    """A stated size cannot be trusted, so an unusually large file is measured first."""
    with opener(io.BytesIO(data)) as stream:
        unpacked: bytes = stream.read(min(_USUAL_PACKING * len(data), MAX_UNPACKED_BYTES))
        check_unpacked_size(len(unpacked), name)
        if not stream.peek(1):
            return unpacked
        del unpacked
        while stream.read(_CHUNK_BYTES):
            check_unpacked_size(stream.tell(), name)
        size = stream.tell()
        stream.seek(0)
        return bytes(stream.read(size))


def _unzip(name: str, data: bytes, nested: bool) -> Iterator[Content]:
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        check_unpacked_size(sum(member.file_size for member in archive.infolist()), name)
        if "xl/workbook.xml" in archive.namelist():
            yield Content(name, data, is_workbook=True)
        elif nested or "mimetype" in archive.namelist():  # an archive in an archive, or an OpenDocument file
            yield Content(name, data)
        else:
            for member in sorted(archive.infolist(), key=lambda member: member.filename):
                if not member.is_dir() and not any(map(is_hidden, PurePosixPath(member.filename).parts)):
                    with archive.open(member) as stream:
                        unpacked = stream.read(member.file_size)
                    yield from _unpack(f"{name}/{member.filename}", unpacked, nested=True)


def source_name(files: Sequence[str]) -> str:
    """What errors call these files."""
    return files[0] if len(files) == 1 else short_names(files)


def short_names(files: Sequence[str], most: int = 3) -> str:
    """File names without their folders, which mean nothing on another machine."""
    names = list(dict.fromkeys(PurePath(file).name for file in files))
    return listed(names) if len(names) <= most else f"{listed(names, 2)} files"


def in_file(name: str, note: Note) -> Note:
    """The note, saying first which file or table it is about. Its finding must begin in lower case."""
    return note.with_finding(f"In {short_names([name])}, {note.finding}")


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
