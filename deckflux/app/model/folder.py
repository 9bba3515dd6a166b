"""The app's folder: the work in one file, and beside it the uploads, the results and what was read from the uploads."""

import re
import shutil
import time
import uuid
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import tomli_w
from filelock import FileLock

from deckflux.app.model.uploads import Upload, files_under, with_unique_names, write_under, zip_of
from deckflux.app.model.work import SavedResult, StoredFile, Work, digest_of
from deckflux.core.errors import InputError
from deckflux.core.table import validated
from deckflux.execution.fingerprint import source_fingerprint
from deckflux.io.files import is_hidden
from deckflux.io.output import explain_full_disk, write_atomically
from deckflux.io.text import read_toml

FORMAT = 2
WORK_FILE = "deckflux-app.toml"

_UPLOADS, _RESULTS, _CACHE = "uploads", "results", "cache"
_OURS = re.compile(r"[0-9a-f]{32}(\.partial)?")
_SECONDS_KEPT = 3600  # another app on this folder may be about to refer to what it has just written


class AppFolder:
    """Several apps may share one folder: each change is made under a lock, to the work as it is on disk."""

    def __init__(self, path: Path) -> None:
        self.path = path.expanduser().resolve()
        self._file = self.path / WORK_FILE
        self._lock = FileLock(self.path / ".deckflux-app-lock")
        self._known: tuple[bytes, Work] | None = None

    def create(self) -> bool:
        """Make it, unless it is there. One that holds anything else is refused. Return whether it is new."""
        if self._file.exists():
            self.read()
            return False
        if self.path.exists() and not self.path.is_dir():
            raise InputError("this is a file; name a folder for the app's work, and open files on its page", self.path)
        with self._writing():
            if self.path.exists() and not all(is_hidden(each.name) for each in self.path.iterdir()):
                cause = f"this folder holds other files and no {WORK_FILE}; name a new or empty one"
                raise InputError(cause, self.path)
            self._write(Work(format=FORMAT))
        return True

    def read(self) -> Work:
        try:
            content = self._file.read_bytes()
        except OSError as error:
            raise InputError(f"the work cannot be read: {error.strerror}", self._file) from None
        known = self._known
        if known is None or known[0] != content:
            known = self._known = content, self._parsed()
        return known[1]

    def update(self, change: Callable[[Work], Work]) -> None:
        """Save what `change` makes of the work, whole or not at all."""
        with self._writing(), self._lock:
            work = self.read()
            if (changed := change(work)) != work:
                self._write(changed)

    def keep(self, uploads: Iterable[Upload]) -> tuple[StoredFile, ...]:
        """Store the uploads, each under its digest."""
        files = []
        for name, content in with_unique_names(uploads):
            files.append(file := StoredFile(name=name, digest=digest_of(content)))
            with self._writing():
                write_atomically(self.path / _UPLOADS / file.digest, content, durable=True)
        return tuple(files)

    def content_of(self, file: StoredFile) -> bytes:
        stored = self.path / _UPLOADS / file.digest
        content = stored.read_bytes() if stored.is_file() else None
        if content is None or digest_of(content) != file.digest:
            raise InputError("its copy in the app's folder is missing or damaged; add the file again", file.name)
        return content

    def copy_out(self, files: Iterable[StoredFile], target: Path) -> list[Path]:
        """Write the files under their own names."""
        return write_under(((file.name, self.content_of(file)) for file in files), target)

    def cached(self, key: str, fill: Callable[[Path], object]) -> Path:
        """A folder that `fill` has written, now or earlier."""
        target = self.path / _CACHE / _cache_name(key)
        if not target.is_dir():
            with self.scratch() as staged:
                fill(staged)
                with self._lock:
                    if not target.exists():
                        staged.rename(target)
        return target

    @contextmanager
    def scratch(self) -> Iterator[Path]:
        """An empty folder, which is deleted afterwards."""
        path = self.path / _CACHE / f"{uuid.uuid4().hex}.partial"
        try:
            with self._writing():
                path.mkdir(parents=True)
                yield path
        finally:
            shutil.rmtree(path, ignore_errors=True)

    def result_folder(self, result_id: str) -> Path:
        return self.path / _RESULTS / result_id

    def report_of(self, saved: SavedResult) -> str:
        if not (file := self.result_folder(saved.id) / "report.html").is_file():
            raise InputError("the report is no longer in the app's folder; run it again")
        return file.read_text("utf-8", "replace")

    def tables_of(self, saved: SavedResult) -> bytes:
        """A zip of the report's tables, whole."""
        return zip_of(file for file in files_under(self.result_folder(saved.id)) if file[0].startswith("tables/"))

    def tidy(self, cache_keys: Collection[str]) -> None:
        """Delete what the app wrote and nothing refers to any more."""
        work = self.read()
        versions = (files for data in work.every_version for files in (data, data.forms.upload))
        digests = {file.digest for files in versions for _, file in files.every_file}
        digests |= {file.digest for data in work.every_version for file in data.forms.draft.uploaded}
        results, cached = {each.id for each in work.results}, set(map(_cache_name, cache_keys))
        for name, used in ((_UPLOADS, digests), (_RESULTS, results), (_CACHE, cached)):
            for path in (self.path / name).glob("*"):
                is_old = time.time() - path.lstat().st_mtime > _SECONDS_KEPT
                if _OURS.fullmatch(path.name) and path.name not in used and is_old:
                    if path.is_dir():
                        shutil.rmtree(path, ignore_errors=True)
                    else:
                        path.unlink(missing_ok=True)

    def _parsed(self) -> Work:
        try:
            keys = read_toml(self._file)
            if not isinstance(stated := keys.get("format"), int) or stated <= FORMAT:
                with suppress(AttributeError, KeyError, TypeError):  # the validation says what is damaged
                    _migrate(keys)
                return validated(Work, keys, self._file)
        except InputError as error:
            cause = f"the saved work is damaged ({error.cause}); mend this file, or name another folder"
            raise InputError(cause, self._file, error.place) from None
        raise InputError(f"it has format {stated}, and this deckflux reads format {FORMAT}; upgrade it", self._file)

    def _write(self, work: Work) -> None:
        content = tomli_w.dumps(work.model_dump(exclude_defaults=True, exclude_none=True)).encode()
        write_atomically(self._file, content, durable=True)
        self._known = content, work

    @contextmanager
    def _writing(self) -> Iterator[None]:
        try:
            with explain_full_disk(self.path):
                yield
        except OSError as error:
            raise InputError(f"the app cannot keep its work here: {error.strerror}", self.path) from None


def _migrate(keys: dict[str, Any]) -> None:
    """Format 1 kept one result of each study, and a row of its calendar hid the files' rows of that kind and day."""
    if keys["format"] != 1:
        return
    results, keys["format"] = keys.get("results", []), FORMAT
    studies = {each["data_set"]: each["id"] for each in results if each["study"] == "study"}
    for result in results:
        if result["study"] == "replay":
            result |= {"study": "synthetic", "label": "a replay"}
    for data in (*keys.get("data_sets", []), *(step["before"] for step in keys.get("steps", []) if "before" in step)):
        data["calendar"] = [row | {"id": digest_of(row)} for row in data.get("calendar", [])]
        data["removed_rows"] = [f"{row.get('kind', 'nerf')} {row['when']}" for row in data["calendar"]]
        asked = data.get("forms", {}).get("asked", {})
        asked.pop("replayed_decks", None)
        asked["prediction"] = studies.get(asked.get("prediction"), "")


def _cache_name(key: str) -> str:
    """Other code may read the same files in another way, so it does not share their cached folders."""
    return digest_of([source_fingerprint(), key])
