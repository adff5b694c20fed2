"""Making the database fit to open, whatever has happened to it since the last run."""

import os
from collections.abc import Sequence
from contextlib import closing, suppress
from pathlib import Path

from ..config import limits
from ..config.home import Home
from ..messages.supervision import Insight
from .backups import back_up, backups_of, discard_partial, restore, sound_version
from .database_files import DatabaseFiles, last_stored_in
from .erasures import Erasures
from .sqlite.database import Damaged, Outage, open_for_reading, open_for_writing
from .sqlite.migrations import MIGRATIONS, migrate
from .sqlite.store import Store

# Checking a larger database would delay the start, so maintenance does it before each backup.
_CHECKED_AT_START_BYTES = 64 * limits.MEGABYTE
_WAYS_BACK = "`riffle restore` goes to another backup, and `riffle import` reads an export."


def prepare(home: Home, now: float, migrations: Sequence[str] = MIGRATIONS) -> list[Insight]:
    """Recover and migrate the database. Returns what a person must be told."""
    files = DatabaseFiles(home)
    acknowledged, news = files.last_stored(), []
    discard_partial(home)
    try:
        version = _usable_version(home, files, migrations)
    except Damaged as damage:
        news.append(_recover(home, files, damage, now))
        version = sound_version(home.database, migrations)
    files.damage_flag.unlink(missing_ok=True)
    with closing(open_for_writing(home.database)) as database:
        if 0 < version < len(migrations):
            back_up(database, home, f"before-version-{len(migrations)}", now)
        migrate(database, migrations)
        store, stored = Store(database), last_stored_in(database)
        Erasures(home).take_over(store, now)
        Erasures(home).catch_up(store)
        if stored < (acknowledged or 0):
            news.append(_loss(files, (acknowledged or 0) - stored, now))
        # A full disk or a lock is the running service's to report, and to outlast.
        with suppress(Outage), database.transaction():
            store.insights.clear_transient()
            for insight in news:
                store.insights.note(insight, now)
    files.note_stored(stored)
    files.link_spare()
    return news


def _usable_version(home: Home, files: DatabaseFiles, migrations: Sequence[str]) -> int:
    """Raises `Damaged`. An empty store is a first run only if nothing shows an earlier one."""
    exists = os.path.exists(home.database)
    is_small = exists and os.path.getsize(home.database) <= _CHECKED_AT_START_BYTES
    version = sound_version(home.database, migrations, check=is_small or files.damage_flag.exists())
    if not version and (files.last_stored() or backups_of(home) or files.has_other_spare()):
        raise Damaged("it is empty")
    if version and files.last_stored() is None and backups_of(home, "daily"):
        with closing(open_for_reading(home.database)) as database:
            if not last_stored_in(database):
                raise Damaged("it is empty")
    return version


def _recover(home: Home, files: DatabaseFiles, damage: Damaged, now: float) -> Insight:
    was_there, kept = os.path.exists(home.database), None
    if files.has_other_spare():
        kept = files.set_aside(now) if was_there else None  # or else its log may still be here
        files.spare.rename(home.database)
        with suppress(Damaged):
            if sound_version(home.database):
                message = "The database was deleted, and Riffle got it back from its spare link."
                return Insight("database_deleted", message, "To start afresh, delete all the home.")
    for backup in backups_of(home):
        with suppress(Damaged):
            kept = restore(home, backup, now) or kept
            result = f"Riffle went back to the backup {backup.name}"
            break
    else:
        kept = files.set_aside(now) or kept
        result = "There was no backup, so Riffle began a new one"
    if not was_there:
        return Insight("database_deleted", f"The database was deleted. {result}.", _WAYS_BACK)
    message = f"{damage.cause.capitalize()}, and was set aside as {kept}. {result}."
    return Insight("database_damaged", message, _WAYS_BACK)


def _loss(files: DatabaseFiles, count: int, now: float) -> Insight:
    lost = "memory" if count == 1 else f"{count:,} memories"
    message = f"The database is an older one, and lacks the last {lost} that Riffle stored."
    if not files.has_other_spare():
        return Insight("memories_lost", message, _WAYS_BACK)
    kept: Path = files.spare.rename(files.new_set_aside_path(now))
    action = f"The one that it replaced is {kept}. To go back, stop Riffle and move that in again."
    return Insight("memories_lost", message, action)
