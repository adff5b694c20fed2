"""What recall reads of memories, apart from their terms and vectors."""

import json
from collections import defaultdict
from collections.abc import Iterator, Sequence

from ...domain.search.index import IndexRow
from .database import Database

READ_AT_ONCE = 1024

_COLUMNS = """seq, kind, project, speaker, created_at, confidence,
    recurrence_count + occurrences - 1, NOT (superseded OR withheld), length, traits,
    CASE WHEN kind = 'turn' THEN ifnull(session, '')
         WHEN position IS NOT NULL THEN memories.path END,
    CASE WHEN kind = 'turn' THEN seq ELSE ifnull(position, 0) END,
    kind = 'note' AND NOT project_only"""


def revision(db: Database) -> int:
    return int(db.value("SELECT max(revision) FROM journal") or 0)


def changed_after(db: Database, revision: int) -> list[int]:
    """The seqs of the memories added, changed or removed since then, in order."""
    seqs = db.value("SELECT json_group_array(memory) FROM journal WHERE revision > ?", revision)
    return sorted(json.loads(seqs))


def rows(db: Database, seqs: Sequence[int]) -> Iterator[list[IndexRow]]:
    """Those of the memories that still exist, in the order given, a thousand at a time."""
    for start in range(0, len(seqs), READ_AT_ONCE):
        # One JSON value, because sqlite3 releases and retakes the GIL for every row fetched.
        found = db.value(
            f"""SELECT json_group_array(json_array({_COLUMNS})) FROM json_each(?)
                CROSS JOIN memories ON seq = value CROSS JOIN keywords ON keywords.rowid = seq""",
            json.dumps(seqs[start : start + READ_AT_ONCE]),
        )
        yield list(map(IndexRow._make, json.loads(found)))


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
