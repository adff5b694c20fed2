"""Noticing that the database's files were deleted, replaced or overwritten, and what saves it.

Two small things stand beside the database. `spare-link` is a second name for its file, a hard
link, so deleting `riffle.db` deletes no data. `last-stored` is the number of the last memory that
was acknowledged, by which an older database in its place is known.
"""

import os
from contextlib import closing, suppress
from pathlib import Path

from ..base.atomic import sync
from ..base.permissions import private
from ..base.times import file_stamp
from ..config.home import Home
from .identity import identity_of
from .sqlite.database import LOG_BYTES, Damaged, Database, Outage, naming_outages, open_for_writing

COMPANIONS = ("-wal", "-shm", "")


class HomeLost(Outage):
    def __init__(self) -> None:
        super().__init__("Riffle's home was deleted", "Run the command again.")


class Overwritten(Damaged):
    """Another program has written over the file. Only a new start can mend that."""


class DatabaseFiles:
    def __init__(self, home: Home) -> None:
        self._home = home
        self.spare = Path(home.path("spare-link"))
        self.damage_flag = Path(home.path("damaged"))
        """While it exists, the next start checks the database whatever its size."""
        self._last_stored = home.path("last-stored")

    def last_stored(self) -> int | None:
        try:
            return int(Path(self._last_stored).read_bytes())
        except (OSError, ValueError):
            return None

    def note_stored(self, number: int) -> None:
        """It is not synced: after a power cut it may be behind the database, which does no harm."""
        with suppress(OSError):
            descriptor = private(self._last_stored, os.O_WRONLY | os.O_CREAT)
            try:
                os.pwrite(descriptor, b"%-20d" % number, 0)
            finally:
                os.close(descriptor)

    def has_other_spare(self) -> bool:
        """Whether the spare link leads to a file that is no longer at the database's path."""
        return identity_of(str(self.spare)) not in (None, identity_of(self._home.database))

    def link_spare(self) -> None:
        with suppress(OSError):  # not every file system has hard links
            if self.has_other_spare():
                self.spare.unlink()
            os.link(self._home.database, self.spare)

    def set_aside(self, now: float) -> Path | None:
        """Move what there is of the database to a new folder. Returns its file there, if any."""
        if not self.has_other_spare():
            self.spare.unlink(missing_ok=True)
        if not os.path.exists(self._home.database):
            for orphan in files_of(Path(self._home.database)):
                orphan.unlink()
            return None
        target = self.new_set_aside_path(now)
        for file in files_of(Path(self._home.database)):
            file.rename(target.with_name(file.name))
        sync(target.parent)
        return target

    def new_set_aside_path(self, now: float) -> Path:
        parent = Path(self._home.path("set-aside"))
        parent.mkdir(mode=0o700, exist_ok=True)
        (folder := parent / f"{file_stamp(now)}-{os.urandom(2).hex()}").mkdir(mode=0o700)
        return folder / Path(self._home.database).name


class OpenFiles:
    """The files that a write connection has open, as they were after its last commit."""

    def __init__(self, home: Home) -> None:
        self._home, self._files = home, DatabaseFiles(home)
        self._lock, self._opened = identity_of(home.lock), self._identities()
        self._written, self._stored = self._last_write(), 0

    def are_in_place(self) -> bool:
        return self._identities() == self._opened

    def note_own_write(self) -> None:
        self._written = self._last_write()

    def note_commit(self, database: Database, stored: int) -> None:
        """A commit writes to the file itself only when the log is full, and never shortens it."""
        if (written := self._last_write()) and self._written and written != self._written:
            is_full = os.path.getsize(f"{self._home.database}-wal") >= LOG_BYTES
            if is_full and written[1] >= self._written[1]:
                self.note_own_write()
            self.check_unwritten(database)
        if stored != self._stored:
            self._files.note_stored(stored)
            self._stored = stored

    def check_unwritten(self, database: Database) -> None:
        """Raise `Overwritten` if another program has left the file damaged, or older."""
        if self._last_write() == self._written:
            return
        try:
            with naming_outages():
                database.execute("PRAGMA shrink_memory")
                database.check(thorough=True)
                if last_stored_in(database) < self._stored:
                    raise Damaged("it is older")
        except Damaged:
            self._files.damage_flag.touch(0o600)
            raise Overwritten("another program has written over it") from None
        self.note_own_write()  # it was only SQLite, in another process

    def write_again(self, database: Database, now: float) -> Path | None:
        """Copy the open database to its path, and close it. Returns where an intruder now is."""
        if identity_of(self._home.lock) != self._lock:
            raise HomeLost  # its path may be another service's by now
        partial = Path(f"{self._home.database}.partial")
        try:
            remove_database(partial)
            with closing(open_for_writing(str(partial))) as copy, naming_outages():
                database.backup(copy)
            if identity_of(self._home.database) == self._opened[-1]:
                os.unlink(self._home.database)  # only its log is gone, and the copy has that
            intruder = self._files.set_aside(now)
            partial.replace(self._home.database)
            sync(partial.parent)
        except OSError as error:
            cause = f"the database was deleted, and cannot be written again ({error.strerror})"
            raise Outage(cause, "Mend that, and leave Riffle running.") from None
        self._files.link_spare()
        database.close()
        return intruder

    def _identities(self) -> list[tuple[int, int] | None]:
        return [identity_of(self._home.database + companion) for companion in COMPANIONS]

    def _last_write(self) -> tuple[int, int] | None:
        with suppress(OSError):
            status = os.stat(self._home.database)
            return status.st_mtime_ns, status.st_size
        return None


def last_stored_in(database: Database) -> int:
    """The number of the last memory that was ever stored in it, whether or not that is left."""
    with naming_outages():
        return int(database.value("SELECT seq FROM sqlite_sequence WHERE name = 'memories'") or 0)


def files_of(database: Path) -> list[Path]:
    return [file for name in COMPANIONS if (file := Path(f"{database}{name}")).exists()]


def remove_database(database: Path) -> None:
    for file in files_of(database):
        file.unlink(missing_ok=True)
