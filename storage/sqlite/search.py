"""What recall reads of memories, apart from their terms and vectors."""

import json
from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import msgspec

from ...domain.search.index import SearchScope
from ...domain.search.partition import IndexRow
from .database import Database, as_json

_COLUMNS = """seq, kind, project, speaker, created_at, confidence,
    recurrence_count + occurrences - 1, traits,
    CASE WHEN kind = 'turn' THEN ifnull(session, '')
         WHEN position IS NOT NULL THEN memories.path END,
    CASE WHEN kind = 'turn' THEN seq ELSE ifnull(position, 0) END,
    kind = 'note' AND NOT project_only, terms"""
_ROWS = msgspec.json.Decoder(list[IndexRow])


class Cursor(NamedTuple):
    """How far an index has followed the store.

    `seq` and `id` name the memory that changed at `revision`, and so tell this store from one that
    was put in its place and has since reached the same revision.
    """

    revision: int = 0
    seq: int = 0
    id: str | None = None
    model: str | None = None
    vectors: int = 0  # the revision of the newest vector


def revision(db: Database) -> int:
    return int(db.value("SELECT max(revision) FROM journal") or 0)


def continues(db: Database, cursor: Cursor) -> bool:
    """Whether the store has grown out of the state that the cursor was taken in."""
    changed_at = db.value("SELECT revision FROM journal WHERE memory = ?", cursor.seq) or 0
    id = _id_at(db, cursor.seq)
    is_same = id == cursor.id or (id is None and changed_at > cursor.revision)
    vectors = db.value("SELECT seq FROM sqlite_sequence WHERE name = 'vectors'") or 0
    return is_same and changed_at >= cursor.revision and vectors >= cursor.vectors


def changes(db: Database, cursor: Cursor, most: int) -> tuple[list[int], Cursor]:
    """The seqs of the next memories that were added, changed or removed, and the cursor then."""
    entries = db.value(
        """SELECT json_group_array(json_array(revision, memory)) FROM (
               SELECT * FROM journal WHERE revision > ? ORDER BY revision LIMIT ?)""",
        cursor.revision,
        most,
    )
    if not (found := json.loads(entries)):
        return [], cursor
    revision, seq = max(found)
    seqs = sorted(memory for _, memory in found)
    return seqs, cursor._replace(revision=revision, seq=seq, id=_id_at(db, seq))


def rows(db: Database, seqs: Sequence[int]) -> list[IndexRow]:
    """Those of the memories that recall may show."""
    # One JSON value, because sqlite3 releases and retakes the GIL for every row fetched.
    found = db.value(
        f"""SELECT json_group_array(json_array({_COLUMNS})) FROM json_each(?)
            CROSS JOIN memories ON seq = value CROSS JOIN keywords ON keywords.rowid = seq
            WHERE NOT (superseded OR withheld)""",
        as_json(seqs),
    )
    return _ROWS.decode(found)


def newest_holders(
    db: Database, terms: Sequence[Sequence[str]], scope: SearchScope, most: int
) -> list[int]:
    """The newest `most` memories that hold each term in some spelling, and that hold them all."""
    each = ["({})".format(" OR ".join(f'"{one}"' for one in spellings)) for spellings in terms]
    found: set[int] = set()
    for match in {*each, " AND ".join(each)} - {""}:
        found.update(
            db.column(
                """SELECT seq FROM keywords CROSS JOIN memories ON seq = keywords.rowid
                   WHERE keywords MATCH ?1 AND (?2 IS NULL OR project = ?2)
                     AND (?3 IS NULL OR kind = ?3)
                     AND (NOT ?4 OR project IS ?5 OR project IS NULL OR kind = 'note')
                   ORDER BY keywords.rowid DESC LIMIT ?6""",
                match,
                scope.project,
                scope.kind,
                scope.here_only,
                scope.here,
                most,
            )
        )
    return sorted(found)


def relations(db: Database, seqs: Sequence[int]) -> defaultdict[str, list[tuple[int, int]]]:
    """By type, the relations that these memories have to any other, as pairs of seqs."""
    found = db.value(
        """SELECT json_group_array(json_array(relations.type, one.seq, other.seq))
           FROM json_each(?) CROSS JOIN memories AS one ON one.seq = value
           CROSS JOIN relations ON relations.source = one.id
           CROSS JOIN memories AS other ON other.id = relations.target""",
        json.dumps(seqs),
    )
    by_type = defaultdict(list)
    for type, source, target in json.loads(found):
        by_type[type].append((source, target))
    return by_type


def _id_at(db: Database, seq: int) -> str | None:
    id: str | None = db.value("SELECT id FROM memories WHERE seq = ?", seq)
    return id
