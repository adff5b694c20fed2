"""A connection to the SQLite file, and what its failures mean."""

import os
import sqlite3
import stat
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, TypeVar
from urllib.parse import quote

import msgspec

from ...base.errors import RiffleError, Unavailable

T = TypeVar("T")

AMONG = "IN (SELECT value FROM json_each(?))"
"""Tests membership of a list, which is bound as one parameter made by `as_json`."""

LOG_BYTES = 4000 * 4096
"""The size of the write-ahead log at which a commit moves it into the database's file."""

_OLDEST_SQLITE = (3, 35)
_BUSY_SECONDS = 1
_CHECKPOINT_MILLISECONDS = 50  # every write waits while a checkpoint waits for a reader
_ROWS_AT_ONCE = (64, 8, 1)  # few sizes, so that the statements stay prepared
_OUTAGES = {
    sqlite3.SQLITE_FULL: ("the disk is full", "Free some space."),
    sqlite3.SQLITE_IOERR: ("the disk is full or failing", "Free some space, or check the disk."),
    sqlite3.SQLITE_BUSY: ("the database is locked", "Close the other program that has it open."),
    sqlite3.SQLITE_READONLY: ("the database is read-only", "Make it writable."),
    sqlite3.SQLITE_CANTOPEN: ("the database cannot be opened", "Check the disk and permissions."),
}
_DAMAGE = (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)


def as_json(value: object) -> str:
    return msgspec.json.encode(value).decode()


class Outage(Unavailable):
    """The database cannot be used just now, through no fault of the message."""

    def __init__(self, cause: str, remedy: str) -> None:
        super().__init__(f"{cause}. {remedy}")
        self.cause, self.remedy = cause, remedy


class Damaged(Outage):
    def __init__(self, detail: str) -> None:
        remedy = "Restart Riffle, which sets the file aside and goes back to the last backup."
        super().__init__(f"the database is damaged ({detail})", remedy)


@contextmanager
def naming_outages() -> Iterator[None]:
    """Raise SQLite's errors about the world as `Outage`. Errors about the SQL stay as they are."""
    try:
        yield
    except sqlite3.Error as error:
        code = getattr(error, "sqlite_errorcode", 0) & 0xFF
        if code in _DAMAGE:
            raise Damaged(str(error)) from error
        if code in _OUTAGES:
            raise Outage(*_OUTAGES[code]) from error
        raise


class Database(sqlite3.Connection):
    """It may move between threads, but only one may use it at a time."""

    def __init__(self, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        self.advances = 0
        self._is_durable = True
        self._deferred: dict[Callable[[list[Any]], None], list[Any]] = {}

    @contextmanager
    def transaction(self, *, durable: bool = True, locked: bool = False) -> Iterator[None]:
        """All of the block is committed to disk, or none of it. Reading alone takes no lock.

        Unless it is `durable`, a power cut may undo it, until the next commit that is.
        If it is `locked`, it holds the write lock from its start.
        """
        with naming_outages():
            if durable != self._is_durable:
                self.execute(f"PRAGMA synchronous = {'FULL' if durable else 'NORMAL'}")
                self._is_durable = durable
            self.execute("BEGIN IMMEDIATE" if locked else "BEGIN")
            try:
                yield
                self.flush()
                self.execute("COMMIT")
            finally:
                self._deferred.clear()
                if self.in_transaction:
                    self.execute("ROLLBACK")

    def defer(self, work: Callable[[list[T]], None], row: T) -> None:
        """Have `work` done once for all such rows, before the commit at the latest."""
        self._deferred.setdefault(work, []).append(row)

    def flush(self) -> None:
        """Do the deferred work now."""
        while self._deferred:
            work, rows = self._deferred.popitem()
            work(rows)

    def advance(self) -> None:
        """Have the store's followers woken after this transaction."""
        self.advances += 1

    def check(self, *, thorough: bool = False) -> None:
        """Raise `Damaged` if SQLite finds the file unsound."""
        with naming_outages():
            findings = self.column(f"PRAGMA {'integrity' if thorough else 'quick'}_check")
        # SQLite 3.40 reports NULLs that are not there in some tables without a rowid.
        if real := [f for f in findings if f != "ok" and not f.startswith("NULL value in")]:
            raise Damaged(real[0].rpartition("\n")[2])

    def checkpoint(self) -> bool:
        """Move the write-ahead log into the file and cut it to nothing, unless it is being read."""
        with naming_outages():
            self.execute(f"PRAGMA busy_timeout = {_CHECKPOINT_MILLISECONDS}")
            try:
                return not self.value("PRAGMA wal_checkpoint(TRUNCATE)")
            finally:
                self.execute(f"PRAGMA busy_timeout = {_BUSY_SECONDS * 1000}")

    def leave_wal_mode(self) -> None:
        """Do without a write-ahead log, so that the one file is the whole database."""
        with naming_outages():
            self.execute("PRAGMA journal_mode = DELETE")

    def insert(self, statement: str, rows: Sequence[Sequence[object]]) -> None:
        """Many rows a statement: `executemany` gives up the GIL, and waits for it, at every row."""
        done = 0
        for size in _ROWS_AT_ONCE:
            while len(rows) - done >= size:
                places = ", ".join([f"({', '.join('?' * len(rows[0]))})"] * size)
                values = [value for row in rows[done : done + size] for value in row]
                self.execute(f"{statement} VALUES {places}", values)
                done += size

    def value(self, sql: str, *parameters: object) -> Any:
        """The first column of the first row, or None."""
        row = self.execute(sql, parameters).fetchone()
        return None if row is None else row[0]

    def column(self, sql: str, *parameters: object) -> list[Any]:
        return [row[0] for row in self.execute(sql, parameters)]


def is_writable(path: str) -> bool:
    try:
        return bool(os.stat(path).st_mode & stat.S_IWUSR) and os.access(path, os.W_OK)
    except OSError:
        return False


def open_for_reading(path: str) -> Database:
    return _connect(path, "ro")


def open_for_writing(path: str, *, create: bool = True) -> Database:
    if not os.path.exists(path):
        # SQLite gives its log and index files the mode of this one.
        os.close(os.open(path, os.O_CREAT * create | os.O_WRONLY, 0o600))
    if is_writable(path):
        for companion in (f"{path}-wal", f"{path}-shm"):  # made while the database was read-only
            if os.path.exists(companion) and not is_writable(companion):
                os.chmod(companion, 0o600)
    database = _connect(path, "rw")
    try:
        with naming_outages():
            database.executescript(
                """
                PRAGMA journal_mode = WAL;
                PRAGMA synchronous = FULL;
                PRAGMA fullfsync = ON;
                PRAGMA foreign_keys = ON;
                PRAGMA secure_delete = ON;
                PRAGMA temp_store = MEMORY;
                PRAGMA cache_size = -8000;
                PRAGMA wal_autocheckpoint = 4000;
                PRAGMA journal_size_limit = 16777216;
                """
            )
    except Outage:
        database.close()
        raise
    return database


def _connect(path: str, mode: str) -> Database:
    if sqlite3.sqlite_version_info < _OLDEST_SQLITE:
        raise RiffleError(
            f"this Python has SQLite {sqlite3.sqlite_version}, and Riffle needs 3.35 or later; "
            "install Riffle with a newer Python"
        )
    with naming_outages():
        return sqlite3.connect(
            f"file:{quote(os.fsencode(path))}?mode={mode}",
            uri=True,
            timeout=_BUSY_SECONDS,
            isolation_level=None,
            check_same_thread=False,
            cached_statements=256,
            factory=Database,
        )
