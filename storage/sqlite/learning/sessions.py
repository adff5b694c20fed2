"""The course of each agent session: its prompts and calls in order, and what it was told."""

from collections.abc import Iterable
from typing import NamedTuple

import msgspec

from ....messages.events import ToolFinished, ToolStarted
from ....messages.memories import Role
from ..database import Database


class StepRow(NamedTuple):
    event: str
    session: str
    at: float
    role: Role
    digest: str
    invocation: str
    failed: bool = False
    is_sure: bool = True
    matters: bool = False
    memory: str | None = None


_COLUMNS = ", ".join(f"steps.{name}" for name in StepRow._fields)
_POSITION = "(SELECT at, seq FROM steps WHERE event = ?2)"
_PROMPTS = "session = ?1 AND role = 'intent' AND matters = 0"
_CALLS = "session = ?1 AND role = 'outcome' AND matters = 1"
_CALL = msgspec.json.Decoder(ToolStarted | ToolFinished)


class Sessions:
    def __init__(self, database: Database) -> None:
        self._db = database

    def add(self, entry: StepRow) -> None:
        """Record an entry, or what has since become known of it."""
        self._db.execute(
            f"""INSERT INTO steps ({", ".join(StepRow._fields)})
                VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9, ?10)
                ON CONFLICT DO UPDATE SET is_sure = ?8, matters = ?9, memory = ?10""",
            entry,
        )

    def drop(self, event: str) -> None:
        self._db.execute("DELETE FROM steps WHERE event = ?", (event,))

    def halves(self, entry: StepRow, role: Role) -> list[StepRow]:
        """The entries of the same invocation in that role, the nearest in time first."""
        return self._entries(
            """INDEXED BY steps_by_invocation WHERE session = ? AND invocation = ? AND role = ?
               ORDER BY abs(at - ?), seq DESC LIMIT 4""",
            *(entry.session, entry.invocation, role, entry.at),
        )

    def unsure(self, entry: StepRow, within: float) -> list[StepRow]:
        """Recent calls of the same command whose host did not say how they ended."""
        return self._entries(
            f"WHERE {_CALLS} AND at BETWEEN ?2 - ?3 AND ?2 + ?3 AND NOT is_sure AND digest = ?4"
            " ORDER BY abs(at - ?2) LIMIT 1",
            *(entry.session, entry.at, within, entry.digest),
        )

    def unanswered(self, prompt: StepRow) -> list[StepRow]:
        """The risky actions before a prompt that have had no result, and are not yet learned."""
        return self._entries(
            """WHERE session = ?1 AND role = 'action' AND matters = 1 AND at < ?2 AND NOT EXISTS (
                   SELECT 1 FROM steps AS half INDEXED BY steps_by_invocation WHERE session = ?1
                      AND half.invocation = steps.invocation AND half.role = 'outcome')""",
            *(prompt.session, prompt.at),
        )

    def intent_of(self, entry: StepRow, slack: float) -> str | None:
        """The last prompt before a call. Failing that, one stamped just after it."""
        before = self._db.value(
            f"SELECT event FROM steps WHERE {_PROMPTS} AND (at, seq) < {_POSITION}"
            " ORDER BY at DESC, seq DESC LIMIT 1",
            *(entry.session, entry.event),
        )
        intent: str | None = before or self._db.value(
            f"SELECT event FROM steps WHERE {_PROMPTS} AND at <= ?2 ORDER BY at, seq LIMIT 1",
            *(entry.session, entry.at + slack),
        )
        return intent

    def learned_since(self, session: str, at: float) -> list[StepRow]:
        """The outcomes from then on that stand in the chain of a failure."""
        return self._entries(
            f"""WHERE {_CALLS} AND at >= ?2
                  AND event = (SELECT event FROM memories WHERE id = steps.memory)""",
            *(session, at),
        )

    def around(self, entry: StepRow, reach: int) -> tuple[list[StepRow], list[StepRow]]:
        """The calls that matter before and after this one, in order."""
        before, after = (
            self._entries(
                f"WHERE {_CALLS} AND (at, seq) {side} {_POSITION}"
                f" ORDER BY at {way}, seq {way} LIMIT ?3",
                *(entry.session, entry.event, reach),
            )
            for side, way in (("<", "DESC"), (">", "ASC"))
        )
        return before[::-1], after

    def last_failed(self, project: str, session: str | None) -> StepRow | None:
        """The session's latest failed call, or without a session the project's."""
        if session:
            found = self._entries(f"WHERE {_CALLS} AND failed ORDER BY at DESC LIMIT 1", session)
        else:
            found = self._entries(
                """JOIN events ON events.id = steps.event WHERE failed AND project = ?
                   ORDER BY steps.at DESC, steps.seq DESC LIMIT 1""",
                project,
            )
        return found[0] if found else None

    def call(self, event: str) -> ToolStarted | ToolFinished | None:
        """A tool event as it was recorded, unless it has expired or been forgotten."""
        payload = self._db.value("SELECT payload FROM events WHERE id = ?", event)
        found: ToolStarted | ToolFinished | None = _CALL.decode(payload) if payload else None
        return found

    def told(self, session: str) -> set[str]:
        return set(self._db.column("SELECT memory FROM told WHERE session = ?", session))

    def tell(self, session: str, memories: Iterable[str], now: float) -> None:
        self._db.executemany(
            "INSERT OR IGNORE INTO told SELECT ?, id, ? FROM memories WHERE id = ?",
            [(session, now, memory) for memory in memories],
        )

    def forget_told(self, session: str) -> None:
        self._db.execute("DELETE FROM told WHERE session = ?", (session,))

    def expire(self, before: float) -> None:
        self._db.execute("DELETE FROM told WHERE at < ?", (before,))
        self._db.execute(
            """DELETE FROM steps WHERE NOT EXISTS (
                   SELECT 1 FROM events WHERE id = steps.event AND received_at >= ?)""",
            (before,),
        )

    def _entries(self, clause: str, *parameters: object) -> list[StepRow]:
        rows = self._db.execute(f"SELECT {_COLUMNS} FROM steps {clause}", parameters)
        return [StepRow(*row) for row in rows]
