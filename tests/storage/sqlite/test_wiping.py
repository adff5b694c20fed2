import random
import re
from contextlib import closing
from pathlib import Path

from riffle.storage.sqlite import wiping
from riffle.storage.sqlite.database import open_for_reading, open_for_writing


def words_in(path):
    files = Path(path).parent.iterdir()
    return {w.decode() for f in files for w in re.findall(rb"word\d{5}x", f.read_bytes())}


def churned(path):
    """A database whose pages have been split and merged, and the rows that are left in it."""
    database, dice, rows = open_for_writing(path), random.Random(1), {}
    database.executescript(
        """CREATE TABLE t (id INTEGER PRIMARY KEY, text TEXT); CREATE INDEX i ON t (text);
           CREATE VIRTUAL TABLE keywords USING fts5 (terms);"""
    )
    for first in range(0, 6000, 200):
        with database.transaction(durable=False):
            for number in range(first, first + 200):
                id = dice.randrange(3000)
                rows[id] = f"word{number:05}x " + "-" * dice.choice([5, 50, 400, 900, 5000])
                database.execute("REPLACE INTO t VALUES (?, ?)", (id, rows[id]))
                database.execute(
                    "REPLACE INTO keywords (rowid, terms) VALUES (?, ?)", (id, rows[id])
                )
    return database, rows


def test_wiping_in_steps_leaves_every_row_and_no_byte_of_a_deleted_one(tmp_path, monkeypatch):
    monkeypatch.setattr(wiping, "_BYTES_A_STEP", 200_000)
    monkeypatch.setattr(wiping, "_MERGED_PAGES_A_STEP", 2)
    database, rows = churned(path := str(tmp_path / "a.db"))
    with closing(database):
        live, is_first, page = {text.split()[0] for text in rows.values()}, True, 0
        while not wiping.merge_keywords(database, is_first=is_first):
            is_first = False
            database.execute("INSERT INTO keywords VALUES ('written meanwhile')")
        database.checkpoint()
        assert words_in(path) > live  # which `secure_delete` alone leaves

        while (page := wiping.wipe_pages(database, path, page)) is not None:
            database.execute("INSERT INTO t (text) VALUES (NULL)")
        assert words_in(path) == live
        assert dict(database.execute("SELECT * FROM t WHERE text NOT NULL")) == rows
        database.check(thorough=True)
    wiping.release(path)


def test_wiping_waits_for_a_reader_of_an_older_state(tmp_path):
    with closing(open_for_writing(path := str(tmp_path / "a.db"))) as database:
        database.execute("CREATE TABLE t AS SELECT 'word' || '00001x' AS a")
        with closing(open_for_reading(path)) as reader, reader.transaction():
            reader.value("SELECT * FROM t")
            database.execute("DELETE FROM t")
            assert wiping.wipe_pages(database, path, 0) == 0
        assert wiping.wipe_pages(database, path, 0) is None
        assert words_in(path) == set()
    wiping.release(path)
