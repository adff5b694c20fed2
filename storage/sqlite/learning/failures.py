"""Learned failures, the keys that lead to them, and the rules that a project has been given."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import msgspec

from ....domain.learning.signatures import normalise_error
from ....messages.learning import ErrorLines, ErrorLinesSince, ImportanceParts, KnownFailure
from ....messages.memories import Role
from ..database import AMONG, Database, as_json
from ..handlers import Transaction, handles


class Rule(NamedTuple):
    id: str
    kind: str
    text: str
    created_at: float


_SELECT = f"SELECT {', '.join(KnownFailure._fields)} FROM"
_JOINED = "memories CROSS JOIN failures ON failures.memory = id"
_PARTS = msgspec.json.Decoder(ImportanceParts)
_LONGEST_RULE = 400
_MOST_ERRORS_AT_ONCE = 2000


class Failures:
    def __init__(self, database: Database) -> None:
        self._db = database

    def describe(
        self, memory: str, command_length: int, parts: ImportanceParts, at: float, is_foldable: bool
    ) -> None:
        self._db.execute(
            """INSERT INTO failures (memory, command_length, parts, last_seen, is_foldable)
               VALUES (?1, ?2, ?3, ?4, ?5) ON CONFLICT DO UPDATE
               SET command_length = ?2, parts = ?3, last_seen = max(last_seen, ?4),
                   is_foldable = ?5""",
            (memory, command_length, as_json(parts), at, is_foldable),
        )

    def seen(self, memory: str, at: float, keys: Iterable[str] = ()) -> None:
        self._db.execute(
            "UPDATE failures SET last_seen = max(last_seen, ?) WHERE memory = ?", (at, memory)
        )
        self._db.executemany(
            "INSERT OR IGNORE INTO failure_keys VALUES (?, ?)", [(key, memory) for key in keys]
        )

    def fixed(self, memory: str, at: float | None, unproven_in: str | None) -> None:
        self._db.execute(
            "UPDATE failures SET fixed_at = ?, fixed_in = ? WHERE memory = ?",
            (at, unproven_in, memory),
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
            "UPDATE events SET memory = ?2 WHERE id IN (SELECT event FROM steps WHERE memory = ?1)",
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
        """Those with a fix first, then the most important."""
        return self._read(
            f"""failures CROSS JOIN memories ON failures.memory = id
                WHERE failures.memory IN (SELECT memory FROM failure_keys WHERE key {AMONG})
                  AND project IS ? AND NOT superseded
                ORDER BY fix IS NULL, importance DESC, last_seen DESC LIMIT ?""",
            as_json(keys),
            project,
            limit,
        )

    def latest(self, project: str | None, limit: int) -> list[KnownFailure]:
        return self._of_project(project, "seq DESC", limit)

    def gravest(self, project: str | None, limit: int) -> list[KnownFailure]:
        return self._of_project(project, "importance DESC, last_seen DESC", limit)

    def after(self, seq: int, limit: int) -> list[KnownFailure]:
        """The newest of those stored after `seq`, in every project."""
        if seq:
            return self._read(f"{_JOINED} WHERE seq > ? ORDER BY seq DESC LIMIT ?", seq, limit)
        return self._read(
            "failures CROSS JOIN memories ON memory = id ORDER BY seq DESC LIMIT ?", limit
        )

    def rules(self, project: str | None, limit: int) -> list[Rule]:
        """The project's and the global corrections and short statements, newest first."""
        rules = [
            Rule(*row)
            for scope in {project, None}
            for kind in ("correction", "statement")
            for row in self._db.execute(
                """SELECT id, kind, text, created_at FROM memories
                   WHERE project IS ? AND kind = ? AND NOT (superseded OR withheld)
                     AND length(text) <= ?
                   ORDER BY seq DESC LIMIT ?""",
                (scope, kind, _LONGEST_RULE, limit),
            )
        ]
        return sorted(rules, key=lambda rule: -rule.created_at)

    def _of_project(self, project: str | None, order: str, limit: int) -> list[KnownFailure]:
        return self._read(
            f"""{_JOINED} WHERE project IS ? AND kind = 'failure' AND NOT superseded
                ORDER BY {order} LIMIT ?""",
            project,
            limit,
        )

    def _read(self, clause: str, *parameters: object) -> list[KnownFailure]:
        rows = self._db.execute(f"{_SELECT} {clause}", parameters)
        return [KnownFailure._make((*row, _PARTS.decode(parts))) for *row, parts in rows]


@handles(ErrorLinesSince)
def _error_lines(tx: Transaction, request: ErrorLinesSince) -> ErrorLines:
    newer = tx.store.failures.after(request.cursor, _MOST_ERRORS_AT_ONCE)
    lines = [normalise_error(line) for known in newer for line in known.error.split("\n")]
    return ErrorLines(lines, newer[0].seq if newer else request.cursor)
