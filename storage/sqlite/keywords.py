"""The keyword index: each memory's terms, in FTS5.

Terms are made by `domain.search.terms`. The search index is built from them, and FTS5 itself
answers while that is being built, and says which words the store knows.
"""

import json
import sqlite3
from collections.abc import Iterable, Sequence

from ...domain.search.english import traits_of
from ...domain.search.terms import spaced_terms

# The folders further up are the same for a whole project, and say nothing of one file.
PATH_COMPONENTS = 3
REBUILT_AT_ONCE = 1000


def add(db: sqlite3.Connection, seqs: Sequence[int]) -> None:
    memories = db.execute(
        "SELECT seq, kind, text, title, path, fix FROM memories"
        " WHERE seq IN (SELECT value FROM json_each(?)) ORDER BY seq",
        [json.dumps(list(seqs))],
    )
    db.executemany(
        "INSERT INTO keywords (rowid, terms, length, traits) VALUES (?, ?, ?, ?)",
        [_row(*memory) for memory in memories],
    )


def remove(db: sqlite3.Connection, seqs: Iterable[int]) -> None:
    db.executemany("DELETE FROM keywords WHERE rowid = ?", [(seq,) for seq in seqs])


def faults(db: sqlite3.Connection) -> int:
    """How many memories the index lacks, and how many it has that are gone."""
    [(count,)] = db.execute(
        """SELECT count(*) FROM (
               SELECT seq FROM (SELECT seq FROM memories UNION ALL SELECT rowid FROM keywords)
               GROUP BY seq HAVING count(*) = 1)"""
    )
    return int(count)


def rebuild(db: sqlite3.Connection) -> None:
    db.execute("DELETE FROM keywords")
    seqs = [seq for (seq,) in db.execute("SELECT seq FROM memories")]
    for start in range(0, len(seqs), REBUILT_AT_ONCE):
        add(db, seqs[start : start + REBUILT_AT_ONCE])
    db.execute("INSERT INTO keywords (keywords) VALUES ('rebuild')")


def unknown(db: sqlite3.Connection, terms: Sequence[str]) -> list[str]:
    """Those of the terms that no memory holds."""
    rows = db.execute(
        "SELECT value FROM json_each(?)"
        " WHERE NOT EXISTS (SELECT 1 FROM keyword_uses WHERE term = value)",
        [json.dumps(terms, ensure_ascii=False)],
    )
    return [term for (term,) in rows]


def known(db: sqlite3.Connection, terms: Iterable[str]) -> dict[str, int]:
    """Those of the terms that some memory holds, and how many do."""
    rows = db.execute(
        "SELECT term, doc FROM keyword_counts WHERE term IN (SELECT value FROM json_each(?))",
        [json.dumps(list(terms), ensure_ascii=False)],
    )
    return dict(rows)


def starting_with(db: sqlite3.Connection, prefix: str, most: int = 2000) -> list[str]:
    rows = db.execute(
        "SELECT term FROM keyword_counts WHERE term >= ? AND term < ? LIMIT ?",
        [prefix, prefix + "\x7f", most],
    )
    return [term for (term,) in rows]


def terms_of(db: sqlite3.Connection, seqs: Sequence[int], length: int = 2000) -> list[str]:
    """The first terms of each memory, with spaces between."""
    [(terms,)] = db.execute(
        "SELECT json_group_array((SELECT substr(terms, 1, ?) FROM keywords WHERE rowid = value))"
        " FROM json_each(?)",
        [length, json.dumps(seqs)],
    )
    return [each or "" for each in json.loads(terms)]


def _row(
    seq: int, kind: str, text: str, title: str | None, path: str | None, fix: str | None
) -> tuple[int, str, int, int]:
    tail = path and "/".join(path.split("/")[-PATH_COMPONENTS:])
    terms = spaced_terms(" ".join(filter(None, (text, title, tail, fix))))
    return seq, terms, terms.count(" ") + 1, traits_of(text) if kind == "turn" else 0
