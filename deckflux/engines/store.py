"""The games that an engine has played, kept in an SQLite file so that none is played twice."""

import sqlite3
import threading
import weakref
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from deckflux.core.errors import InputError
from deckflux.core.notes import warn, warning
from deckflux.engines.host import digest_of

_FORMAT = 1
_LOCK_SECONDS = 60.0  # another command may be writing
_TABLES = f"""
CREATE TABLE IF NOT EXISTS engines (id INTEGER PRIMARY KEY, version TEXT, follows_seed INTEGER DEFAULT 0);
CREATE TABLE IF NOT EXISTS files (engine INTEGER, path TEXT, digest TEXT, PRIMARY KEY (engine, path));
CREATE TABLE IF NOT EXISTS games (
    engine INTEGER, seeds TEXT, settings TEXT, a TEXT, b TEXT, first INTEGER, scores BLOB
);
CREATE INDEX IF NOT EXISTS games_by_settings ON games (engine, seeds, settings);
PRAGMA user_version = {_FORMAT};
"""

Row = tuple[str, str, int, bytes]  # two decks, the number of their first game here, and the scores from it on


class GameStore:
    """The games of one version of an engine. The methods are safe across threads.

    A version is what the engine declares, together with every file that it has been seen to read. Games of other
    versions stay in the `file`, so undoing an edit brings them back; without one, games are kept in memory. `files` are
    the digests of those that the engine read as it loaded, by their paths from its `folder`.
    """

    def __init__(self, file: Path | None, folder: Path, version: str, files: Mapping[str, str]) -> None:
        self.file, self._folder, self._version, self._lock = file, folder, version, threading.Lock()
        with self._explained():
            try:
                self._open(files)
            except (sqlite3.OperationalError, OSError) as error:
                finding = f"the engine's games cannot be kept in {file} ({error}), so a later run will play them again"
                warn(warning("games_not_kept", finding), None)
                self.file = None
                self._open(files)

    def moved_to(self, file: Path) -> "GameStore":
        return GameStore(file, self._folder, self._version, self.files)

    @property
    def files(self) -> dict[str, str]:
        return dict(self._execute("SELECT path, digest FROM files WHERE engine = ?"))

    @property
    def follows_seed(self) -> bool:
        """Whether this version has passed the check of its seeds."""
        return bool(self._execute("SELECT follows_seed FROM engines WHERE id = ?")[0][0])

    def record_that_it_follows_seed(self) -> None:
        self._execute("UPDATE engines SET follows_seed = 1 WHERE id = ?")

    def forget(self) -> None:
        self._execute("DELETE FROM games WHERE engine = ?")

    def rows(self, seeds: str, settings: str) -> list[Row]:
        query = "SELECT a, b, first, scores FROM games WHERE engine = ? AND seeds = ? AND settings = ? ORDER BY first"
        return self._execute(query, seeds, settings)

    def add(self, seeds: str, settings: str, rows: Iterable[Row], files: Mapping[str, str]) -> None:
        """Keep games, with any further files that the engine read for them."""
        with self._explained(), self._database:
            self._add_files(files)
            keyed = [(self._engine, seeds, settings, *row) for row in rows]
            self._database.executemany("INSERT INTO games VALUES (?, ?, ?, ?, ?, ?, ?)", keyed)

    def _open(self, files: Mapping[str, str]) -> None:
        if self.file:
            self.file.parent.mkdir(parents=True, exist_ok=True)
        database = self._database = sqlite3.connect(self.file or ":memory:", _LOCK_SECONDS, check_same_thread=False)
        weakref.finalize(self, database.close)
        stated = database.execute("PRAGMA user_version").fetchone()[0]
        if stated > _FORMAT:
            raise InputError("a newer deckflux stored these games", self.file, code="newer_format", advice="upgrade")
        if not stated and database.execute("SELECT 1 FROM sqlite_master").fetchone():
            raise InputError("deckflux did not write this database, and will not change it", self.file, option="store")
        database.execute("PRAGMA synchronous = OFF")  # waiting for the disk would take longer than a quick task
        with database:
            database.executescript(f"BEGIN IMMEDIATE; {_TABLES}")
            known = [row[0] for row in database.execute("SELECT id FROM engines WHERE version = ?", [self._version])]
            self._engine = next((engine for engine in known if self._is_current(engine, files)), None)
            if self._engine is None:
                self._engine = database.execute("INSERT INTO engines (version) VALUES (?)", [self._version]).lastrowid
            self._add_files(files)

    def _is_current(self, engine: int, loaded: Mapping[str, str]) -> bool:
        stored = dict(self._database.execute("SELECT path, digest FROM files WHERE engine = ?", [engine]))
        now = ((loaded.get(name) or digest_of(self._folder / name)) == digest for name, digest in stored.items())
        return loaded.keys() <= stored.keys() and all(now)

    def _execute(self, query: str, *values: str) -> list[Any]:
        """Run a query whose first parameter is this version."""
        with self._explained(), self._database:
            return self._database.execute(query, [self._engine, *values]).fetchall()

    def _add_files(self, files: Mapping[str, str]) -> None:
        rows = [(self._engine, *each) for each in files.items()]
        self._database.executemany("INSERT OR IGNORE INTO files VALUES (?, ?, ?)", rows)

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            with self._lock:
                yield
        except sqlite3.OperationalError as error:
            raise InputError(f"the engine's games cannot be stored ({error})", self.file, code="store_failed") from None
        except sqlite3.DatabaseError as error:
            cause, advice = f"this is not a sound store of games ({error})", "move it away, and they are played again"
            raise InputError(cause, self.file, code="store_damaged", advice=advice) from None
