"""The record of what recurred, whether or not it has been applied, and a person's verdicts."""

from collections.abc import Sequence
from typing import NamedTuple

from ...domain.recurrence.claims import boosted
from ...messages.events import moment
from ...messages.recurrence import Canonical, RecordClaim, Restatement
from .claims import Claims
from .database import Database, as_json
from .handlers import Transaction, handles

ENABLED = "recurrence.enabled"

_AT_ONCE = 64
_COUNTS = """
    SELECT id, text, project, confidence, recurrence_count + (
        SELECT count(*) FROM recurrences WHERE canonical = id AND boosts = 1 AND NOT applied
    ) AS times, seq
    FROM memories WHERE kind IN ('statement', 'correction') AND NOT superseded"""


class UnappliedRecurrence(NamedTuple):
    """A recurrence that is yet to be applied. `restates` leaves out what has been forgotten."""

    memory: str
    canonical: int
    boosts: bool
    restates: list[str]


class Recurrence:
    def __init__(self, database: Database) -> None:
        self._db = database
        self.claims = Claims(database)

    def record(self, claim: RecordClaim, restates: Sequence[str]) -> None:
        """The first of `restates` is the canonical, which each session boosts only once."""
        self._db.execute(
            """INSERT OR IGNORE INTO recurrences VALUES (?1, ?2, ?3, ?4, ?5, NOT EXISTS (
                   SELECT 1 FROM recurrences WHERE canonical = ?2 AND session = ?3), FALSE)""",
            (claim.memory, restates[0], claim.session, claim.at, as_json(restates)),
        )

    def take_waiting(self, limit: int) -> list[UnappliedRecurrence]:
        """Some recurrences that are yet to be applied. From now on they count as applied."""
        rows = self._db.execute(
            """SELECT memory, seq, boosts, restates FROM recurrences INDEXED BY recurrences_waiting
               CROSS JOIN memories ON id = canonical WHERE NOT applied LIMIT ?""",
            (limit,),
        ).fetchall()
        self._db.executemany(
            "UPDATE recurrences SET applied = TRUE WHERE memory = ?", [row[:1] for row in rows]
        )
        remaining = "SELECT id FROM memories WHERE id IN (SELECT value FROM json_each(?))"
        return [
            UnappliedRecurrence(memory, canonical, boosts, self._db.column(remaining, restates))
            for memory, canonical, boosts, restates in rows
        ]

    def count_boosts(self, since: float) -> int:
        return int(self._db.value("SELECT total(boosts) FROM recurrences WHERE at >= ?", since))

    def distribution(self) -> dict[int, int]:
        return dict(self._db.execute(f"SELECT times, count(*) FROM ({_COUNTS}) GROUP BY times"))

    def top_canonicals(self, limit: int) -> list[Canonical]:
        rows = self._db.execute(f"{_COUNTS} AND times ORDER BY times DESC, seq LIMIT ?", (limit,))
        return [Canonical(*row) for *row, _ in rows]

    def latest(self, limit: int) -> list[Restatement]:
        rows = self._db.execute(
            """SELECT memory, canonical, text, at, applied FROM recurrences
               CROSS JOIN memories ON id = memory ORDER BY at DESC, seq DESC LIMIT ?""",
            (limit,),
        )
        return [
            Restatement(memory, canonical, text, moment(at), bool(applied))
            for memory, canonical, text, at, applied in rows
        ]

    def sample_canonicals(self, size: int) -> list[int]:
        """The seqs of boosted canonicals: the unjudged at random, then those judged longest ago."""
        return self._db.column(
            """SELECT seq FROM memories LEFT JOIN canonical_verdicts ON canonical = id
               WHERE id IN (SELECT canonical FROM recurrences) ORDER BY at, random() LIMIT ?""",
            size,
        )

    def restatements_of(self, canonical: int, limit: int) -> list[int]:
        """The seqs of memories that were counted as saying what the canonical says."""
        return self._db.column(
            """SELECT seq FROM memories WHERE id IN (
                   SELECT memory FROM recurrences
                   WHERE canonical = (SELECT id FROM memories WHERE seq = ?) LIMIT ?)""",
            canonical,
            limit,
        )

    def judge(self, canonical: str, is_right: bool, now: float) -> None:
        self._db.execute(
            "REPLACE INTO canonical_verdicts VALUES (?, ?, ?)", (canonical, is_right, now)
        )

    def latest_verdicts(self, limit: int) -> list[bool]:
        query = "SELECT is_right FROM canonical_verdicts ORDER BY at DESC LIMIT ?"
        return [bool(verdict) for verdict in self._db.column(query, limit)]


@handles(RecordClaim)
def _record_claim(tx: Transaction, claim: RecordClaim) -> None:
    store = tx.store
    # Any of them may have been forgotten since the learner read it.
    remaining = store.memories.existing([claim.memory, *claim.contradicts, *claim.restates])
    if claim.memory not in remaining:
        return
    store.recurrence.claims.add(claim)
    for correction in store.recurrence.claims.corrections_since(claim):
        store.memories.relate(correction, "supersedes", claim.memory)
    for other in filter(remaining.__contains__, claim.contradicts):
        store.memories.relate(claim.memory, "contradicts", other)
    if restates := [other for other in claim.restates if other in remaining]:
        store.recurrence.record(claim, restates)
        apply_boosts(tx)


def apply_boosts(tx: Transaction) -> None:
    """If recurrence is on, give the recorded links and boosts their effect on the memories."""
    store = tx.store
    while store.marks.get(ENABLED, False) and (waiting := store.recurrence.take_waiting(_AT_ONCE)):
        for memory, seq, boosts, restates in waiting:
            for earlier in restates:
                store.memories.relate(memory, "restates", earlier)
            if boosts:
                canonical = store.memories.at([seq])[seq]
                store.memories.update(
                    canonical.id,
                    confidence=boosted(canonical.confidence, canonical.source),
                    recurrence_count=canonical.recurrence_count + 1,
                )
