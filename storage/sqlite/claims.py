"""Statements, corrections and notes, as recurrence compares them: in order, and by their words."""

from collections.abc import Sequence

import msgspec

from ...domain.recurrence.claims import Claim
from ...domain.recurrence.shortlist import USES_READ, key_of
from ...messages.recurrence import RecordClaim
from .database import Database, as_json

_AMONG = "IN (SELECT value FROM json_each(?1))"
# No confidence is more than 20 boosts from its ceiling, so the count stops there.
_SELECT = """
    SELECT seq, id, kind, text, source, project, session, created_at, confidence, superseded,
           approved, coalesce(cluster, id),
           (SELECT count(*) FROM (SELECT 1 FROM recurrences INDEXED BY recurrences_waiting
                                  WHERE canonical = id AND boosts = 1 AND NOT applied LIMIT 20)),
           EXISTS (SELECT 1 FROM recurrences WHERE canonical = id)
    FROM memories LEFT JOIN settled ON memory = seq"""
_USES = "SELECT json_group_array(memory) FROM (SELECT memory FROM settled_words WHERE word = ?"
_USES_ELSEWHERE = 16
_decode_seqs = msgspec.json.Decoder(list[int]).decode


class Claims:
    def __init__(self, database: Database) -> None:
        self._db = database

    def after(self, seq: int) -> Claim | None:
        """The next claim in stored order."""
        kinds = "+kind IN ('statement', 'correction', 'note')"
        query = f"{_SELECT} WHERE seq > ? AND {kinds} ORDER BY seq LIMIT 1"
        row = self._db.execute(query, (seq,)).fetchone()
        return Claim(*row) if row else None

    def last_seq(self) -> int:
        """That of the newest memory, of any kind."""
        return self._db.value("SELECT max(seq) FROM memories") or 0

    def valid_at(self, seqs: Sequence[int], when: int) -> list[Claim]:
        """These claims and their canonicals, without those superseded before seq `when`.

        Vectors can come late, and a correction that was stored in the meantime must not count.
        """
        rows = self._db.execute(
            f"""{_SELECT}
                WHERE seq IN (SELECT value FROM json_each(?1)
                              UNION SELECT canonical FROM settled WHERE memory {_AMONG})
                  AND (NOT superseded OR ?2 < (
                      SELECT min(newer.seq) FROM relations
                      JOIN memories AS newer ON newer.id = relations.source
                      WHERE target = memories.id AND type = 'supersedes'))""",
            (as_json(seqs), when),
        )
        return [Claim(*row) for row in rows]

    def is_correction_of_another(self, memory: str) -> bool:
        """Before a claim is compared, only `correction_of` can have given it such a relation."""
        corrects = "source = ? AND type IN ('supersedes', 'contradicts')"
        return bool(self._db.value(f"SELECT 1 FROM relations WHERE {corrects}", memory))

    def count_superseded_by(self, memory: str) -> int:
        supersedes = "source = ? AND type = 'supersedes'"
        return int(self._db.value(f"SELECT count(*) FROM relations WHERE {supersedes}", memory))

    def uses(self, words: Sequence[int], project: str | None) -> list[list[int]]:
        """For each word, the latest compared claims of the project that have it."""
        query = f"{_USES} AND project = ? ORDER BY memory DESC LIMIT {USES_READ})"
        place = key_of(project or "")
        return [_decode_seqs(self._db.value(query, word, place)) for word in words]

    def uses_elsewhere(self, words: Sequence[int], project: str) -> list[list[int]]:
        """For each word, some compared claims of other projects that have it."""
        before = f"{_USES} AND project < ? ORDER BY project DESC LIMIT {_USES_ELSEWHERE})"
        after = f"{_USES} AND project > ? ORDER BY project LIMIT {_USES_ELSEWHERE})"
        place = key_of(project)
        return [
            [seq for q in (before, after) for seq in _decode_seqs(self._db.value(q, word, place))]
            for word in words
        ]

    def add(self, claim: RecordClaim) -> None:
        """Make a claim one of those that later ones are compared with."""
        saved_at = claim.at if claim.is_save else None
        self._db.execute(
            "REPLACE INTO settled VALUES (?, ?, ?, ?, ?)",
            (claim.seq, saved_at, claim.cluster, claim.canonical, claim.nearest),
        )
        project = key_of(claim.project or "")
        self._db.executemany(
            "INSERT OR IGNORE INTO settled_words VALUES (?, ?, ?)",
            [(word, project, claim.seq) for word in claim.words],
        )

    def count_saved(self, since: float) -> int:
        return int(self._db.value("SELECT count(*) FROM settled WHERE saved_at >= ?", since))

    def sample_pairs(self, size: int) -> list[tuple[int, int]]:
        """The seqs of earlier and later claims that are close, no two pairs worded alike."""
        return self._db.execute(
            """SELECT earlier.seq, later.seq FROM settled
               JOIN memories AS later ON later.seq = memory
               JOIN memories AS earlier ON earlier.seq = nearest
               GROUP BY min(earlier.text, later.text), max(earlier.text, later.text)
               ORDER BY random() LIMIT ?""",
            (size,),
        ).fetchall()
