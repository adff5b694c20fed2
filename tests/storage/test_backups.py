import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from riffle.base.errors import RiffleError
from riffle.config.home import Home
from riffle.config.layers import load_settings
from riffle.messages.memories import Draft, ListMemories
from riffle.storage import backups, recovery
from riffle.storage.backups import back_up, backups_of, set_aside_in
from riffle.storage.recovery import prepare
from riffle.storage.sqlite.database import Damaged, Outage, open_for_reading, open_for_writing
from riffle.storage.sqlite.migrations import MIGRATIONS
from riffle.storage.sqlite.store import Store


def draft(text):
    return Draft(kind="statement", text=text, source="user", created_at=0, importance=60)


def add(home, *texts):
    with closing(open_for_writing(home.database)) as database, database.transaction():
        for text in texts:
            Store(database).memories.add(draft(text))


def texts_in(path):
    with closing(open_for_reading(str(path))) as database:
        return sorted(memory.text for memory in Store(database).memories.listing(ListMemories()))


@pytest.fixture
def stored(tmp_path):
    home = Home(tmp_path / "a home? #1 100%")
    home.create()
    prepare(home, 0)
    add(home, "first")
    return home


def test_a_migration_is_preceded_by_a_backup(stored):
    prepare(stored, 0, [*MIGRATIONS, "UPDATE memories SET text = upper(text);"])
    [backup] = backups_of(stored)
    assert (texts_in(backup), texts_in(stored.database)) == (["first"], ["FIRST"])
    assert backup.stat().st_mode & 0o777 == 0o600


def test_a_migration_that_fails_changes_nothing(stored):
    with pytest.raises(sqlite3.OperationalError):
        prepare(stored, 0, [*MIGRATIONS, "UPDATE memories SET text = 'lost'; SELECT no_column;"])
    assert prepare(stored, 0) == []
    assert texts_in(stored.database) == ["first"]


def test_a_database_from_a_newer_version_is_refused_untouched(stored):
    prepare(stored, 0, [*MIGRATIONS, "CREATE TABLE future (x);"])
    before = Path(stored.database).read_bytes()
    with pytest.raises(RiffleError, match=r"newer Riffle.*upgrade"):
        prepare(stored, 0)
    assert Path(stored.database).read_bytes() == before


@pytest.mark.parametrize(
    "damage",
    [
        lambda data: b"not a database" * 999,
        lambda data: data[: len(data) // 2],
        lambda data: data[:8192] + b"\xff" * (len(data) - 8192),
        lambda data: b"",
    ],
)
def test_a_damaged_database_is_set_aside_for_the_newest_sound_backup(stored, damage):
    with closing(open_for_writing(stored.database)) as database:
        back_up(database, stored, "daily", 100)
        back_up(database, stored, "daily", 200).write_bytes(b"damaged too" * 999)
    add(stored, "second")
    damaged = damage(Path(stored.database).read_bytes())
    Path(stored.database).write_bytes(damaged)

    assert "went back to the backup" in prepare(stored, 300)[0].message
    assert texts_in(stored.database) == ["first"]
    assert [path.read_bytes() for path in set_aside_in(stored)] == [damaged]


def test_without_a_backup_a_new_database_is_begun(stored):
    Path(stored.database).write_bytes(b"not a database" * 999)
    assert "no backup" in prepare(stored, 0)[0].message
    assert (texts_in(stored.database), len(set_aside_in(stored))) == ([], 1)


def test_a_full_disk_is_an_outage_that_leaves_no_half_of_a_batch(stored):
    with closing(open_for_writing(stored.database)) as database:
        store = Store(database)
        database.execute(f"PRAGMA max_page_count = {database.value('PRAGMA page_count') + 5}")

        def store_too_much():
            with store.transaction():
                for text in ("small", "large " * 99999):
                    store.memories.add(draft(text))

        with pytest.raises(Outage, match="the disk is full"):
            store_too_much()
        assert store.memories.count() == 1
    assert texts_in(stored.database) == ["first"]


def test_a_sound_database_is_never_taken_for_damaged(stored):
    """A key that does not lead its table makes some releases of SQLite report false NULLs."""
    awkward = """CREATE TABLE t (a TEXT NOT NULL, b TEXT NOT NULL, c TEXT NOT NULL,
                     PRIMARY KEY (a, c)) WITHOUT ROWID;
                 INSERT INTO t VALUES ('a', 'b', 'c');"""
    for _ in range(2):
        assert prepare(stored, 0, [*MIGRATIONS, awkward]) == []


def test_damage_to_a_large_database_is_found_before_a_backup_and_mended_at_the_next_start(
    stored, monkeypatch
):
    monkeypatch.setattr(recovery, "_CHECKED_AT_START_BYTES", 0)
    retention = load_settings().retention
    backups.back_up_daily(stored, retention, 0)
    with closing(open_for_writing(stored.database)) as database:
        page = database.value("SELECT rootpage FROM sqlite_schema WHERE name = 'tombstones'")
    with open(stored.database, "r+b") as file:
        file.seek((page - 1) * 4096)
        file.write(b"\xff" * 4096)
    assert prepare(stored, 0) == []

    with pytest.raises(Damaged):
        backups.back_up_daily(stored, retention, 2 * 86400)
    assert len(backups_of(stored)) == 1
    assert "went back to the backup" in prepare(stored, 0)[0].message
