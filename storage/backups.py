"""Copies of the database, and the way back from them."""

import os
import shutil
import time
from calendar import timegm
from collections.abc import Sequence
from contextlib import closing, suppress
from pathlib import Path

from ..base.atomic import sync
from ..base.times import DAY
from ..config import limits
from ..config.home import Home
from ..config.settings import RetentionSettings
from ..messages.maintenance import Unwiped
from ..messages.supervision import Insight
from .sqlite.database import (
    Damaged,
    Database,
    Outage,
    naming_outages,
    open_for_reading,
    open_for_writing,
)
from .sqlite.insights import Insights
from .sqlite.migrations import MIGRATIONS, migrate, version_of
from .sqlite.store import Store

_COMPANIONS = ("-wal", "-shm", "")
_STAMP = "%Y%m%dT%H%M%SZ"
_MIGRATION_BACKUPS = 3
# Checking a larger database would delay the start, so maintenance does it before each backup.
_CHECKED_AT_START_BYTES = 64 * limits.MEGABYTE
_DAMAGE_FOUND = "damaged"


def prepare(home: Home, now: float, migrations: Sequence[str] = MIGRATIONS) -> Insight | None:
    """Make the database fit to open. Returns what a person must be told, if it was damaged."""
    news, flag = None, Path(home.path(_DAMAGE_FOUND))
    try:
        version = _sound_version(home.database, migrations, at_any_size=flag.exists())
        if version == 0 and os.path.exists(home.database) and backups_of(home):
            raise Damaged("it is empty")
    except Damaged as damage:
        news = _recover(home, damage, now)
        version = _sound_version(home.database, migrations)
    flag.unlink(missing_ok=True)
    with closing(open_for_writing(home.database)) as database:
        if 0 < version < len(migrations):
            back_up(database, home, f"before-version-{len(migrations)}", now)
        migrate(database, migrations)
        # A full disk or a lock is the running service's to report, and to outlast.
        with suppress(Outage), database.transaction():
            insights = Insights(database)
            insights.clear_transient()
            if news:
                insights.note(news, now)
    return news


def backups_of(home: Home, label: str = "*") -> list[Path]:
    """Newest first."""
    return sorted(Path(home.backups).glob(f"{'[0-9]' * 8}T{'[0-9]' * 6}Z-{label}.db"), reverse=True)


def back_up(database: Database, home: Home, label: str, now: float) -> Path:
    Path(home.backups).mkdir(mode=0o700, exist_ok=True)
    target, partial = Path(home.backups, f"{_stamp(now)}-{label}.db"), Path(home.backups, "partial")
    partial.unlink(missing_ok=True)
    partial.touch(0o600)
    try:
        with naming_outages():
            database.execute("VACUUM INTO CAST(? AS TEXT)", (os.fsencode(partial),))
        sync(partial)
        partial.replace(target)
    finally:
        partial.unlink(missing_ok=True)
    sync(target.parent)
    return target


def back_up_daily(home: Home, retention: RetentionSettings, now: float) -> None:
    """Check and copy the database if no backup is from the last day, and drop the oldest ones."""
    made = (
        timegm(time.strptime(backup.name.partition("-")[0], _STAMP))
        for backup in backups_of(home, "daily")
    )
    # In either direction, so that a clock that was once far ahead does not end all backups.
    is_due = retention.daily_backups and all(abs(now - at) >= DAY for at in made)
    with closing(open_for_writing(home.database)) as database:
        with database.transaction():
            memories = Store(database).memories.count()
        if is_due and memories:
            try:
                database.check()
            except Damaged:
                Path(home.path(_DAMAGE_FOUND)).touch(0o600)  # the next start then recovers
                raise
            back_up(database, home, "daily", now)
        database.checkpoint()
    for old in (
        *backups_of(home, "daily")[retention.daily_backups :],
        *backups_of(home, "before-*")[_MIGRATION_BACKUPS:],
    ):
        remove_backup(old)


def wipe(home: Home, unwiped: Unwiped) -> None:
    """Take forgotten memories and projects out of every backup."""
    for backup in backups_of(home):
        try:
            with closing(open_for_writing(str(backup))) as database:
                migrate(database)
                forgetting = (store := Store(database)).forgetting
                with database.transaction():
                    forgetting.erase(forgetting.add_tombstones(unwiped.tombstones), None)
                    for project in unwiped.projects:
                        forgetting.erase(forgetting.of_project(project), project)
                        store.projects.remove(project)
                forgetting.vacuum()
                database.leave_wal_mode()
        except Damaged:
            remove_backup(backup)  # it cannot be restored, and it may hold the text


def remove_backup(backup: Path) -> None:
    for companion in _COMPANIONS:
        Path(f"{backup}{companion}").unlink(missing_ok=True)


def restore(home: Home, backup: Path, now: float) -> Path | None:
    """Put a sound backup in the database's place. Returns where the replaced file now is."""
    _sound_version(str(backup))
    partial = Path(f"{home.database}.partial")
    partial.touch(0o600)
    shutil.copyfile(backup, partial)
    sync(partial)
    replaced = _set_aside(home, now) if os.path.exists(home.database) else None
    partial.replace(home.database)
    sync(Path(home.root))
    return replaced


def set_aside_in(home: Home) -> list[Path]:
    return sorted(Path(home.path("set-aside")).glob("*/riffle.db"))


def _recover(home: Home, damage: Damaged, now: float) -> Insight:
    for backup in backups_of(home):
        try:
            kept = restore(home, backup, now)
        except Damaged:
            continue
        result = f"Riffle went back to the backup {backup.name}"
        break
    else:
        kept, result = _set_aside(home, now), "There was no backup, so Riffle began a new one"
    return Insight(
        "database_damaged",
        f"{damage.cause.capitalize()}, and was set aside as {kept}. {result}.",
        "`riffle restore` goes to another backup, and `riffle import` reads an export.",
    )


def _set_aside(home: Home, now: float) -> Path:
    parent = Path(home.path("set-aside"))
    parent.mkdir(mode=0o700, exist_ok=True)
    folder = parent / f"{_stamp(now)}-{os.urandom(2).hex()}"
    folder.mkdir(mode=0o700)
    for companion in _COMPANIONS:
        if (file := Path(home.database + companion)).exists():
            file.rename(folder / file.name)
    sync(folder)
    return folder / Path(home.database).name


def _sound_version(
    path: str, migrations: Sequence[str] = MIGRATIONS, *, at_any_size: bool = True
) -> int:
    """The version of a database that passes SQLite's own check. It is only read."""
    if not os.path.exists(path):
        return 0
    with closing(open_for_reading(path)) as database:
        version = version_of(database, migrations)
        if at_any_size or os.path.getsize(path) <= _CHECKED_AT_START_BYTES:
            database.check()
    return version


def _stamp(now: float) -> str:
    return time.strftime(_STAMP, time.gmtime(now))
