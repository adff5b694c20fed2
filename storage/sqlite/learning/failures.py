"""Learned failures, and the keys that lead to them."""

from collections.abc import Iterable, Sequence
from typing import TypedDict, Unpack

import msgspec

from ....domain.learning.calls import abridged
from ....domain.learning.lessons import VERSION
from ....domain.learning.signatures import normalise_error
from ....messages.learning import (
    CallResult,
    Cause,
    ErrorLines,
    ErrorLinesSince,
    FixKind,
    ImportanceParts,
    KnownFailure,
    ScoredCall,
)
from ....messages.memories import Role
from ..database import AMONG, Database, as_json
from ..handlers import Transaction, handles


class FailureColumns(TypedDict, total=False):
    chance: float
    sessions: int
    fixed_at: float | None
    fixed_in: str | None
    fix_kind: FixKind | None
    cause: Cause
    traits: str
    topic: str
    everywhere: bool
    derived: int


_SELECT = f"SELECT {', '.join(KnownFailure._fields)} FROM"
_JOINED = "memories CROSS JOIN failures ON failures.memory = id"
_CORRECTIONS = """relations JOIN memories AS newer ON newer.id = relations.source
    WHERE type = 'supersedes' AND newer.kind != 'failure' AND target ="""
_IS_CORRECTED = f"EXISTS (SELECT 1 FROM {_CORRECTIONS} failures.memory)"
_LESSONS = f"""failures CROSS JOIN memories ON failures.memory = id
    WHERE failures.memory IN (SELECT id FROM memories WHERE lesson AND project IS ?
                              UNION SELECT memory FROM failures WHERE everywhere)
      AND lesson AND (NOT superseded OR {_IS_CORRECTED})"""
_PARTS = msgspec.json.Decoder(ImportanceParts)
_MOST_CORRECTIONS = 10
_MOST_ERRORS_AT_ONCE = 2000


class Failures:
    def __init__(self, database: Database) -> None:
        self._db = database

    def describe(self, memory: str, scored: ScoredCall, at: float) -> None:
        """Record what a call's result says of its failure, in place of what an earlier one said."""
        finding, diagnosis = scored.finding, scored.finding.diagnosis
        # Errors that read alike are still apart if they name different things, or none.
        is_vague = diagnosis.cause in ("near miss", "request", "usage") or not finding.marks
        self._db.execute(
            """INSERT INTO failures (memory, command_length, parts, last_seen, is_foldable)
               VALUES (?1, ?2, ?3, ?4, ?5) ON CONFLICT DO UPDATE
               SET command_length = ?2, parts = ?3, is_foldable = ?5""",
            (
                memory,
                len(abridged(scored.call.command)),
                as_json(scored.parts),
                at,
                not (is_vague or diagnosis.blamed),
            ),
        )
        self.classify(memory, finding)

    def classify(self, memory: str, finding: CallResult) -> None:
        self.set(
            memory,
            cause=finding.diagnosis.cause,
            traits=",".join(finding.traits),
            topic=finding.topic,
            everywhere=finding.is_about_the_machine,
            derived=VERSION,
        )

    def copy(self, source: str, target: str) -> None:
        """Describe one failure as another is. Like commands lead to both, the signature to one."""
        shared = "command_length, parts, last_seen, is_foldable, cause, traits, topic, derived"
        self._db.execute(
            f"""INSERT INTO failures (memory, {shared})
                SELECT ?, {shared} FROM failures WHERE memory = ?""",
            (target, source),
        )

    def reword_as(self, older: str, newer: str) -> None:
        shared = "command_length, cause, traits, topic"
        self._db.execute(
            f"""UPDATE failures SET ({shared}) = (SELECT {shared} FROM failures WHERE memory = ?2)
                WHERE memory = ?1""",
            (older, newer),
        )

    def set(self, memory: str, **columns: Unpack[FailureColumns]) -> None:
        assignments = ", ".join(f"{name} = ?" for name in columns)
        self._db.execute(
            f"UPDATE failures SET {assignments} WHERE memory = ?", (*columns.values(), memory)
        )

    def drop_keys(self, memory: str) -> None:
        self._db.execute("DELETE FROM failure_keys WHERE memory = ?", (memory,))

    def seen(self, memory: str, at: float, keys: Iterable[str] = ()) -> None:
        self._db.execute(
            """UPDATE failures SET last_seen = max(last_seen, ?1),
                   first_seen = min(ifnull(first_seen, ?1), ?1) WHERE memory = ?2""",
            (at, memory),
        )
        self._db.executemany(
            "INSERT OR IGNORE INTO failure_keys VALUES (?, ?)", [(key, memory) for key in keys]
        )

    def chain(self, memory: str, role: Role, events: Iterable[str]) -> None:
        """Make these events the whole of one role in a memory's chain."""
        self._db.execute("DELETE FROM chains WHERE memory = ? AND role = ?", (memory, role))
        self._db.executemany(
            "INSERT OR IGNORE INTO chains (memory, role, event) VALUES (?, ?, ?)",
            [(memory, role, e) for e in events],
        )

    def chained(self, memory: str, role: Role) -> list[str]:
        return self._db.column(
            "SELECT event FROM chains WHERE memory = ? AND role = ?", memory, role
        )

    def hand_over(self, source: str, target: str) -> None:
        """Have everything that led to one failure lead to another."""
        self._db.execute(
            """UPDATE events SET memory = ?2 WHERE id IN (SELECT event FROM steps WHERE memory = ?1
                   UNION SELECT event FROM chains WHERE memory = ?1 AND role = 'outcome')""",
            (source, target),
        )
        for table in ("failure_keys", "steps", "deliveries"):
            self._db.execute(
                f"UPDATE OR IGNORE {table} SET memory = ?2 WHERE memory = ?1", (source, target)
            )

    def get(self, memory: str) -> KnownFailure | None:
        return next(iter(self._read(f"{_JOINED} WHERE id = ?", memory)), None)

    def embedded_after(self, revision: int) -> tuple[int, KnownFailure | None]:
        """The next failure to have been given a vector, and the revision that this has read to."""
        row = self._db.execute(
            """SELECT revision, id FROM vectors CROSS JOIN memories ON seq = memory
               WHERE revision > ? AND +kind = 'failure' ORDER BY revision LIMIT 1""",
            (revision,),
        ).fetchone()
        if row is None:
            return self._db.value("SELECT max(revision) FROM vectors") or revision, None
        return row[0], self.get(row[1])

    def by_key(self, project: str | None, keys: Sequence[str], limit: int) -> list[KnownFailure]:
        """Of the project and of the machine: those with a fix first, then the most important."""
        return self._read(
            f"""failures CROSS JOIN memories ON failures.memory = id
                WHERE failures.memory IN (SELECT memory FROM failure_keys WHERE key {AMONG})
                  AND (project IS ? OR everywhere) AND (NOT superseded OR {_IS_CORRECTED})
                ORDER BY fix IS NULL, importance DESC, last_seen DESC LIMIT ?""",
            as_json(keys),
            project,
            limit,
        )

    def latest(self, project: str | None, limit: int) -> list[KnownFailure]:
        return self._read(
            f"""{_JOINED} WHERE project IS ? AND kind = 'failure' AND NOT superseded
                ORDER BY seq DESC LIMIT ?""",
            project,
            limit,
        )

    def led_to_by(self, keys: Sequence[str], among: Sequence[str]) -> list[str]:
        return self._db.column(
            f"SELECT memory FROM failure_keys WHERE key {AMONG} AND memory {AMONG}",
            as_json(keys),
            as_json(among),
        )

    def lessons(self, project: str | None, limit: int) -> list[KnownFailure]:
        """Those of the project and of the machine."""
        order = "sessions DESC, last_seen DESC"
        return self._read(f"{_LESSONS} ORDER BY {order} LIMIT ?", project, limit)

    def has_lesson_about(self, project: str | None, topics: Sequence[str]) -> bool:
        return bool(
            self._db.value(f"SELECT 1 FROM {_LESSONS} AND topic {AMONG}", project, as_json(topics))
        )

    def count_lessons(self) -> int:
        return int(self._db.value("SELECT count(*) FROM memories WHERE lesson"))

    def correction_of(self, memory: str) -> str | None:
        """What was last said in correction of a failure, or of that correction."""
        said = None
        for _ in range(_MOST_CORRECTIONS):
            row = self._db.execute(
                f"SELECT newer.id, newer.text FROM {_CORRECTIONS} ? ORDER BY newer.seq DESC",
                (memory,),
            ).fetchone()
            if row is None:
                break
            memory, said = row
        return said

    def derived_before(self, version: int, limit: int) -> list[KnownFailure]:
        return self._read(
            "failures CROSS JOIN memories ON memory = id WHERE derived < ? LIMIT ?", version, limit
        )

    def after(self, seq: int, limit: int) -> list[KnownFailure]:
        """The newest of those stored after `seq`, in every project."""
        if seq:
            return self._read(f"{_JOINED} WHERE seq > ? ORDER BY seq DESC LIMIT ?", seq, limit)
        return self._read(
            "failures CROSS JOIN memories ON memory = id ORDER BY seq DESC LIMIT ?", limit
        )

    def _read(self, clause: str, *parameters: object) -> list[KnownFailure]:
        rows = self._db.execute(f"{_SELECT} {clause}", parameters)
        return [
            KnownFailure._make((*row, tuple(filter(None, traits.split(","))), _PARTS.decode(parts)))
            for *row, traits, parts in rows
        ]


@handles(ErrorLinesSince)
def _error_lines(tx: Transaction, request: ErrorLinesSince) -> ErrorLines:
    newer = tx.store.failures.after(request.cursor, _MOST_ERRORS_AT_ONCE)
    lines = [normalise_error(line) for known in newer for line in known.error.split("\n")]
    return ErrorLines(lines, newer[0].seq if newer else request.cursor)
