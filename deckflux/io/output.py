"""Write results whole or not at all, and never over a user's own files.

An output folder holds a manifest of the files that deckflux wrote, with their checksums. New results are staged
inside the folder; then the old files step aside, the new ones move in, and replacing the manifest commits them.
Until that last rename everything can be undone, also by a later command if this one is killed.
"""

import errno
import hashlib
import json
import os
import shutil
import uuid
from collections.abc import Collection, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from pathlib import Path, PurePosixPath, PureWindowsPath

from deckflux.core.errors import InputError
from deckflux.core.notes import warn, warning
from deckflux.core.words import listed

REPORT = "report.html"
_TABLES = "tables"
_SERIES = "shares.csv"
STORE = ".deckflux-runs"  # the finished runs of a study that is not published yet

_FORMAT = 1
_MANIFEST, _LOCK, _STAGING = ".deckflux-files", ".deckflux-lock", ".deckflux-staging"
_SEAL = b"# Written by deckflux, which will not replace this file once it is edited. Checksum "
_FOREIGN = "deckflux did not write this file and will not replace it"
_EDITED = "this file was edited after deckflux wrote it"


@contextmanager
def output_folder(target: Path) -> Iterator[Path]:
    """Yield an empty staging folder. Its files replace the results in `target` only if the block ends well."""
    _check_writable(target)
    created = not target.exists()
    try:
        with explain_full_disk(target), _locked(target):
            _check_replaceable(target, ())
            staged = target / _STAGING / "new"
            try:
                staged.mkdir(parents=True)
                yield staged
                _publish(target)
            finally:
                _undo_unfinished(target)
            shutil.rmtree(target / STORE, ignore_errors=True)
    except BaseException:
        if created:
            _remove_if_unused(target)
        raise


def check_output_folder(target: Path, writes: Collection[str] = (REPORT,), reads: object = ()) -> None:
    """Refuse, before any long work starts, a folder into which the files `writes` could not be published.

    `reads` is the study's input: paths, lists of them, or objects in memory. Earlier results among it are refused too.
    """
    _check_writable(target)
    earlier = [target.resolve() / name for name in _read_manifest(target / _MANIFEST)]
    replaced = {*earlier, *(path.parent for path in earlier)} - {target.resolve()}
    for path in _paths_in(reads):
        if path.expanduser().resolve() in replaced:
            raise _refusal("out_holds_input", f"the new results in {target} would replace this input", path)
    is_shared = (target / _LOCK).exists() or (target / _STAGING).exists()
    with _locked(target) if is_shared else nullcontext():
        present = _results_in(target)
        # A study with a report may write more than it says. One without has named all its files.
        if writes and (REPORT not in writes or _SERIES in {*present} - {*writes}):
            _refuse_loss(target, present, writes)
        _check_replaceable(target, writes)


def restore_results(folder: Path) -> None:
    """Before reading `folder`, put back the results that a killed command was replacing in it or in its parent."""
    for target in (folder, folder.absolute().parent):
        if os.access(target / _STAGING / _MANIFEST, os.W_OK):
            with _locked(target):
                pass


def write_file(target: Path, text: str) -> None:
    """Write one text file (TOML, with # comments) atomically; replace only an unedited file that deckflux wrote."""
    check_output_file(target)
    body = (text if text.endswith("\n") else text + "\n").encode()
    with explain_full_disk(target):
        write_atomically(target, body + _seal(body), durable=True)


def check_output_file(target: Path) -> None:
    """Refuse, before any long work starts, a file that `write_file` would refuse."""
    _check_writable(target.parent)
    if target.is_dir():
        raise InputError("this is a folder; name a file for the output", target)
    if os.path.lexists(target):
        content = target.read_bytes() if target.is_file() and not target.is_symlink() else b""
        content = content.replace(b"\r\n", b"\n")  # git may have changed the line ends
        body, sealed, _ = content.rpartition(_SEAL)
        if not sealed:
            raise _refusal("out_holds_foreign_file", _FOREIGN, target, "move it")
        if content != body + _seal(body):
            raise _refusal("out_edited", _EDITED, target, "move it")


def write_atomically(target: Path, content: bytes, *, durable: bool = False) -> None:
    """Give `target` all of `content` or leave it as it was. `durable` also waits for the disk."""
    target.parent.mkdir(parents=True, exist_ok=True)
    partial = target.with_name(f".deckflux-{uuid.uuid4().hex}.partial")
    try:
        partial.write_bytes(content)
        if durable:
            _flush(partial)
        partial.replace(target)
    finally:
        partial.unlink(missing_ok=True)


@contextmanager
def explain_full_disk(target: Path) -> Iterator[None]:
    """Word a full disk or quota for the user, who knows `target` but not our hidden files."""
    try:
        yield
    except OSError as error:
        if error.errno not in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
            raise
        cause = "the disk is full, or a quota is used up. Nothing is lost: free some space and run the command again"
        raise OSError(error.errno, cause, str(target)) from None


@contextmanager
def _locked(target: Path) -> Iterator[None]:
    """Wait for any other command that is writing here, and clear up after one that was killed."""
    target.mkdir(parents=True, exist_ok=True)
    with _lock(target):
        _undo_unfinished(target)
        yield


def _lock(target: Path, timeout: float = -1) -> AbstractContextManager[object]:
    from filelock import FileLock  # slow to import, and most commands write nothing

    return FileLock(target / _LOCK, timeout=timeout)


def _refusal(code: str, cause: str, path: Path, remedy: str = "") -> InputError:
    """An error that writing elsewhere would avoid, as would the `remedy`."""
    advice = f"{remedy}, or choose another --out" if remedy else "choose another --out"
    return InputError(cause, path, code=code, option="out", advice=advice)


def _check_writable(folder: Path) -> None:
    nearest = next(path for path in (folder, *folder.absolute().parents) if os.path.lexists(path))
    if not nearest.is_dir():
        raise InputError("this is a file; name a folder for the output", nearest)
    if not os.access(nearest, os.W_OK | os.X_OK):
        raise _refusal("out_read_only", "this folder is read-only", nearest)


def _results_in(target: Path) -> list[str]:
    """The files that deckflux wrote and that are still there."""
    return [name for name in _read_manifest(target / _MANIFEST) if (target / name).exists()]


def _check_replaceable(target: Path, writes: Collection[str]) -> None:
    earlier = _read_manifest(target / _MANIFEST)
    for name, checksum in earlier.items():
        if os.path.lexists(target / name) and _checksum(target / name) != checksum:
            raise _refusal("out_edited", _EDITED, target / name, "move it")
    for name in writes:
        in_the_way = [target / parent for parent in Path(name).parents if (target / parent).is_file()]
        if name not in earlier and os.path.lexists(target / name):
            in_the_way.append(target / name)
        if in_the_way:
            raise _refusal("out_holds_foreign_file", _FOREIGN, in_the_way[0], "move it")


def _publish(target: Path) -> None:
    staging = target / _STAGING
    written = _files_in(staging / "new")
    earlier = _results_in(target)
    _refuse_loss(target, earlier, written)
    _check_replaceable(target, written)
    # A report answers another question if at most half of the shorter one's tables are in both.
    before, after = ({name for name in names if name.startswith(f"{_TABLES}/")} for names in (earlier, written))
    if before and after and 2 * len(before & after) <= min(len(before), len(after)):
        found = f"{target} held a report of another kind, which this one replaces."
        warn(warning("other_report_replaced", found), None)
    for name in written:
        _flush(staging / "new" / name)
    manifest = {"format": _FORMAT, "files": {name: _checksum(staging / "new" / name) for name in written}}
    write_atomically(staging / _MANIFEST, json.dumps(manifest, indent=1).encode() + b"\n", durable=True)
    # The report leaves first and arrives last, so where there is a report, all that goes with it is there too.
    for name in sorted(earlier, key=lambda name: name != REPORT):
        _move(name, target, staging / "old")
    for name in sorted(written, key=lambda name: name == REPORT):
        _move(name, staging / "new", target)
    (staging / _MANIFEST).replace(target / _MANIFEST)
    _remove_empty_folders(target, earlier)


def _undo_unfinished(target: Path) -> None:
    """Put the earlier results back unless the new ones were committed. Safe to repeat if itself cut short."""
    staging = target / _STAGING
    if (staging / _MANIFEST).exists():
        written = _read_manifest(staging / _MANIFEST)
        for name in sorted(written, key=lambda name: name != REPORT):
            if not (staging / "new" / name).exists() and _checksum(target / name) == written[name]:
                _move(name, target, staging / "new")
        for name in sorted(_files_in(staging / "old"), key=lambda name: name == REPORT):
            if not os.path.lexists(target / name):
                _move(name, staging / "old", target)
        _remove_empty_folders(target, written)
        (staging / _MANIFEST).unlink()
    if staging.exists():
        shutil.rmtree(staging)


def _read_manifest(path: Path) -> dict[str, str]:
    if not path.exists():
        return {}
    try:
        manifest = json.loads(path.read_bytes())
        newer, files = manifest["format"] > _FORMAT, dict(manifest.get("files", {}))
    except (ValueError, KeyError, TypeError):
        raise _refusal("out_damaged", "this list of results is damaged", path, "delete its folder") from None
    if newer:
        raise _refusal("newer_format", "a newer deckflux wrote these results", path, "upgrade")
    # Windows' rules for paths also cover POSIX's. A name that leads out of the folder was never ours.
    inside = [name for name in files if not PureWindowsPath(name).anchor and ".." not in PureWindowsPath(name).parts]
    return {name: files[name] for name in inside}


def _files_in(folder: Path) -> list[str]:
    return sorted(path.relative_to(folder).as_posix() for path in folder.rglob("*") if path.is_file())


def _move(name: str, source: Path, destination: Path) -> None:
    (destination / name).parent.mkdir(parents=True, exist_ok=True)
    (source / name).replace(destination / name)


def _remove_empty_folders(target: Path, names: Collection[str]) -> None:
    for folder in sorted({parent for name in names for parent in Path(name).parents[:-1]}, reverse=True):
        with suppress(OSError):
            (target / folder).rmdir()


def _remove_if_unused(target: Path) -> None:
    with suppress(OSError):
        with _lock(target, timeout=0):
            if {path.name for path in target.iterdir()} == {_LOCK}:
                (target / _LOCK).unlink()
        target.rmdir()


def _flush(path: Path) -> None:
    with path.open("rb+") as file:
        os.fsync(file)


def _checksum(path: Path) -> str | None:
    if path.is_symlink() or not path.is_file():
        return None
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _seal(body: bytes) -> bytes:
    return _SEAL + hashlib.sha256(body).hexdigest()[:16].encode() + b"\n"


def _paths_in(given: object) -> list[Path]:
    if isinstance(given, list | tuple):
        return [path for each in given for path in _paths_in(each)]
    return [Path(given)] if isinstance(given, str | os.PathLike) else []


def _refuse_loss(target: Path, earlier: Collection[str], written: Collection[str]) -> None:
    """Refuse to replace another command's products, or a report by results that have none.

    A report is `report.html` with its `tables/`. All else (a series, a behaviour file, a patch) is a product, which
    other commands read. Only the command that wrote a product writes one of that name again.
    """
    old, new = ({PurePosixPath(name).parts[0] for name in names} - {REPORT, _TABLES} for names in (earlier, written))
    if old.isdisjoint(new) and (old or (REPORT in earlier and REPORT not in written)):
        results = f"another command's results ({listed(sorted(old))})" if old else "a report"
        cause = f"this folder holds {'a series' if _SERIES in old else results}, which these results would replace"
        raise _refusal("out_holds_other_results", cause, target, "delete it")
