"""Replies on disk, so that nothing is paid for twice.

Format 1 is one SQLite table, `entries(key, value)`, with JSON values and `user_version = 1`.
Each `put` is its own transaction in a write-ahead log: a killed process loses nothing it stored.
"""

import json
import secrets
import sqlite3
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import closing, suppress
from pathlib import Path
from typing import Any

from perpend.errors import SetupError
from perpend.system.storage import home

VERSION = 1
_LOCK_SECONDS = 30
_DAMAGE = (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)
_PUT = "INSERT OR REPLACE INTO entries VALUES (?, ?)"
_MARK_AS_NEW = "PRAGMA application_id = 1"
_SALVAGE_GAP = 10_000


def cache_path() -> Path:
    return home() / "cache.sqlite"


class CacheError(SetupError):
    """The cache cannot be used. No other model would fare better."""


class Cache:
    """JSON values by key. Threads may share one object, and processes one file."""

    def __init__(self, path: Path, notify: Callable[[str], None] = lambda message: None) -> None:
        self.path = path
        self._notify = notify
        self._lock = threading.Lock()
        self._db: sqlite3.Connection | None = None
        self._inode: int | None = None
        self._run("SELECT 1 FROM entries LIMIT 1")

    def get(self, key: str) -> Any | None:
        rows = self._run("SELECT CAST(value AS BLOB) FROM entries WHERE key = ?", key)
        try:
            return json.loads(rows[0][0]) if rows else None
        except (ValueError, TypeError):  # Damage within one row is only a miss.
            return None

    def put(self, key: str, value: Any) -> None:
        self._run(_PUT, key, json.dumps(value, separators=(",", ":")))

    def clear(self) -> None:
        """Forget every entry and give the space back."""
        for statement in ("DELETE FROM entries", _MARK_AS_NEW, "VACUUM"):
            self._run(statement)
        self._run("PRAGMA wal_checkpoint(TRUNCATE)")

    @property
    def predates_upgrade(self) -> bool:
        """Whether release 0.2.0 or an earlier one made the file, and may have replies in it."""
        return not self._run("PRAGMA application_id")[0][0]

    @property
    def count(self) -> int:
        return int(self._run("SELECT count(*) FROM entries")[0][0])

    @property
    def size(self) -> int:
        """Bytes on disk."""
        return sum(file.stat().st_size for file in _files(self.path) if file.exists())

    def close(self) -> None:
        """Let go of the file. Later use opens it again."""
        with self._lock:
            self._disconnect()

    def _run(self, statement: str, *values: str) -> list[Any]:
        with self._lock:
            try:
                try:
                    return self._connect().execute(statement, values).fetchall()
                except sqlite3.DatabaseError as error:
                    if _code(error) not in _DAMAGE:
                        raise
                self._recover()
                return self._connect().execute(statement, values).fetchall()
            except (sqlite3.Error, OSError) as error:
                raise CacheError(
                    f"The cache {self.path} cannot be used: {error}.",
                    hint="Free disk space or set PERPEND_HOME to a folder that you can write, then "
                    "run the same command; or add --no-cache.",
                ) from None

    def _connect(self) -> sqlite3.Connection:
        if self._db is None:
            self.path.parent.mkdir(parents=True, exist_ok=True)
            if not self.path.exists():
                self.path.touch(mode=0o600)  # It holds the user's text.
            self._inode = self.path.stat().st_ino
            db = sqlite3.connect(
                self.path, timeout=_LOCK_SECONDS, isolation_level=None, check_same_thread=False
            )
            try:
                self._prepare(db)
            except BaseException:
                db.close()
                raise
            self._db = db
        return self._db

    def _prepare(self, db: sqlite3.Connection) -> None:
        version = db.execute("PRAGMA user_version").fetchone()[0]
        if version > VERSION:
            raise CacheError(
                f"The cache {self.path} has format {version}, from a newer perpend.",
                hint="Upgrade perpend, set PERPEND_HOME to another folder, or add --no-cache.",
            )
        _use_log(db)
        db.execute("PRAGMA synchronous = NORMAL")
        db.execute("CREATE TABLE IF NOT EXISTS entries (key TEXT PRIMARY KEY, value TEXT)")
        if version < VERSION:
            db.execute(_MARK_AS_NEW)
            db.execute(f"PRAGMA user_version = {VERSION}")

    def _disconnect(self) -> None:
        if self._db is not None:
            self._db.close()
            self._db = None

    def _recover(self) -> None:
        """Set the damaged file aside, and start a new one with what can still be read."""
        self._disconnect()
        if not self.path.exists() or self.path.stat().st_ino != self._inode:
            return  # Another process has done it.
        aside = self.path.with_name(f"{self.path.name}.damaged-{secrets.token_hex(3)}")
        for old, new in reversed(list(zip(_files(self.path), _files(aside), strict=True))):
            with suppress(FileNotFoundError):
                old.rename(new)
        with self._connect() as db:
            db.execute("BEGIN IMMEDIATE")
            saved = db.executemany(_PUT, _readable_rows(aside)).rowcount
        self._notify(f"The cache was damaged. {saved} entries were saved; the rest is in {aside}.")


def _use_log(db: sqlite3.Connection) -> None:
    """Switch to the write-ahead log. SQLite does not wait for another process that does so too."""
    deadline = time.monotonic() + _LOCK_SECONDS
    while True:
        try:
            db.execute("PRAGMA journal_mode = WAL")
            return
        except sqlite3.OperationalError as error:
            if _code(error) != sqlite3.SQLITE_BUSY or time.monotonic() > deadline:
                raise
            time.sleep(0.01)


def _readable_rows(path: Path) -> Iterator[tuple[str, str]]:
    """Rows one by one, so that a bad page costs only its own."""
    with closing(sqlite3.connect(path)) as db:
        db.execute("PRAGMA writable_schema = ON")  # Also opens a file that was cut short.
        row_id = failures = 0
        while failures < _SALVAGE_GAP:
            try:
                row = db.execute(
                    "SELECT rowid, key, value FROM entries WHERE rowid > ? LIMIT 1", (row_id,)
                ).fetchone()
            except sqlite3.DatabaseError:
                row_id, failures = row_id + 1, failures + 1
                continue
            if row is None:
                return
            row_id, failures = max(row[0], row_id + 1), 0
            yield row[1:]


def _code(error: sqlite3.Error) -> int:
    return getattr(error, "sqlite_errorcode", 0) & 0xFF


def _files(path: Path) -> list[Path]:
    return [path.with_name(path.name + suffix) for suffix in ("", "-wal", "-shm")]
