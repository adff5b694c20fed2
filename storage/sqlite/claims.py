"""Statements, corrections and notes, as recurrence compares them: in order, and by their words."""

from collections.abc import Sequence

import msgspec

from ...domain.recurrence.claims import Claim
from ...domain.recurrence.shortlist import USES_READ, key_of, word_keys
from ...messages.recurrence import RecordClaim
from .database import Database, as_json

_AMONG = "IN (SELECT value FROM json_each(?1))"
# No confidence is more than 20 boosts from its ceiling, so the count stops there.
_SELECT = """
    SELECT seq, id, kind, text, source, project, session, created_at, confidence, superseded,
           approved, coalesce(cluster, id),
           (SELECT count(*) FROM (SELECT 1 FROM recurrences INDEXED BY recurrences_waiting
                                  WHERE canonical = id AND boosts = 1 AND NOT applied LIMIT 20)),
           EXISTS (SELECT 1 FROM recurrences WHERE canonical = id),
           coalesce((SELECT state FROM rules WHERE rules.memory = id), 'active')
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

    def corrections_since(self, claim: RecordClaim) -> list[str]:
        """The corrections of its canonical that were stored while a claim waited for its vector."""
        return self._db.column(
            """SELECT relations.source FROM memories AS canonical
               JOIN relations ON target = canonical.id AND type = 'supersedes'
               WHERE canonical.seq = ?
                 AND (SELECT seq FROM memories WHERE id = relations.source) > ?
                 AND (relations.source, type, target) NOT IN (
                     SELECT source, type, target FROM approved_relations)""",
            claim.canonical,
            claim.seq,
        )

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
        self._index_words(claim.seq, claim.project, claim.words)

    def index_words_again(self, memory: str | None = None) -> None:
        """Rebuild the index of words, for all claims or for one whose text has changed."""
        indexed = "SELECT memory FROM settled_words" + " WHERE memory = seq" * bool(memory)
        rows = self._db.execute(
            f"""SELECT seq, project, text FROM memories
                WHERE {"id = ?1" if memory else "?1 IS NULL"} AND seq IN ({indexed})""",
            (memory,),
        ).fetchall()
        for seq, project, text in rows:
            self._db.execute("DELETE FROM settled_words WHERE memory = ?", (seq,))
            self._index_words(seq, project, word_keys(text))

    def reworded(self, memory: str) -> None:
        """Take an edited claim out of its cluster: the others may no longer say what it says."""
        self._db.execute(
            """UPDATE settled SET cluster = ?1 || ':' || (SELECT max(revision) FROM journal),
                   canonical = NULL
               WHERE memory = (SELECT seq FROM memories WHERE id = ?1)""",
            (memory,),
        )
        self.index_words_again(memory)

    def _index_words(self, seq: int, project: str | None, words: Sequence[int]) -> None:
        self._db.executemany(
            "INSERT OR IGNORE INTO settled_words VALUES (?, ?, ?)",
            [(word, key_of(project or ""), seq) for word in words],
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
