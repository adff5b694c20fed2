"""Copies of the database, and the way back from them."""

import os
import time
from calendar import timegm
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path

from ..base.atomic import sync
from ..base.times import DAY, FILE_STAMP, file_stamp
from ..config.home import Home
from ..config.settings import RetentionSettings
from .database_files import DatabaseFiles, last_stored_in, remove_database
from .erasures import Erasures
from .sqlite.database import (
    Damaged,
    Database,
    Outage,
    naming_outages,
    open_for_reading,
    open_for_writing,
)
from .sqlite.migrations import MIGRATIONS, migrate, version_of
from .sqlite.store import Store

_MIGRATION_BACKUPS = 3


def backups_of(home: Home, label: str = "*") -> list[Path]:
    """Newest first."""
    return sorted(Path(home.backups).glob(f"{'[0-9]' * 8}T{'[0-9]' * 6}Z-{label}.db"), reverse=True)


def set_aside_in(home: Home) -> list[Path]:
    return sorted(Path(home.path("set-aside")).glob("*/riffle.db"))


def back_up(database: Database, home: Home, label: str, now: float) -> Path:
    """The copy gets a backup's name only once it has been read back and found sound."""
    Path(home.backups).mkdir(mode=0o700, exist_ok=True)
    target = Path(home.backups, f"{file_stamp(now)}-{label}.db")
    partial = target.with_name("partial")
    partial.unlink(missing_ok=True)
    partial.touch(0o600)
    try:
        with naming_outages():
            database.execute("VACUUM INTO CAST(? AS TEXT)", (os.fsencode(partial),))
        sync(partial)
        try:
            with closing(open_for_reading(str(partial))) as copy:
                copy.check()
        except Damaged:
            raise Outage("the copy that was written is damaged", "Check the disk.") from None
        partial.replace(target)
    finally:
        partial.unlink(missing_ok=True)
    sync(target.parent)
    return target


def back_up_daily(home: Home, retention: RetentionSettings, now: float) -> None:
    """Check and copy the database if no backup is from the last day, and drop the oldest ones."""
    made = (
        timegm(time.strptime(backup.name.partition("-")[0], FILE_STAMP))
        for backup in backups_of(home, "daily")
    )
    # In either direction, so that a clock that was once far ahead does not end all backups.
    is_due = retention.daily_backups and all(abs(now - at) >= DAY for at in made)
    with closing(open_for_reading(home.database)) as database:
        if is_due and last_stored_in(database):
            try:
                database.check()
            except Damaged:
                DatabaseFiles(home).damage_flag.touch(0o600)  # the next start then recovers
                raise
            back_up(database, home, "daily", now)
    for old in (
        *backups_of(home, "daily")[retention.daily_backups :],
        *backups_of(home, "before-*")[_MIGRATION_BACKUPS:],
    ):
        remove_database(old)


def check_backup(backup: Path) -> None:
    """Raise `Damaged` unless it can be restored."""
    if not sound_version(str(backup)):
        raise Damaged("it is empty")


def restore(home: Home, backup: Path, now: float) -> Path | None:
    """Put a sound backup in the database's place. Returns where the replaced file now is.

    What was forgotten since the backup was made is erased from it first.
    """
    check_backup(backup)
    files, partial = DatabaseFiles(home), Path(f"{home.database}.partial")
    remove_database(partial)
    with closing(open_for_writing(str(partial))) as database:
        with closing(open_for_reading(str(backup))) as source, naming_outages():
            source.backup(database)  # a kill while it was being wiped may have left it a log
        migrate(database)
        Erasures(home).catch_up(Store(database))
        stored = last_stored_in(database)
    sync(partial)
    replaced = files.set_aside(now)
    partial.replace(home.database)
    sync(Path(home.root))
    files.note_stored(stored)
    files.link_spare()
    return replaced


def discard_partial(home: Home) -> None:
    """Remove the half-made copies that a kill left, which `forget` would never reach."""
    remove_database(Path(home.backups, "partial"))
    remove_database(Path(f"{home.database}.partial"))


def sound_version(path: str, migrations: Sequence[str] = MIGRATIONS, *, check: bool = True) -> int:
    """The version of a database that passes SQLite's own check. It is only read."""
    if not os.path.exists(path):
        return 0
    with closing(open_for_reading(path)) as database:
        version = version_of(database, migrations)
        if check:
            database.check()
    return version
