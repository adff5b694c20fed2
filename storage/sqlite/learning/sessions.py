"""Each session's prompts and calls, in order."""

from typing import NamedTuple

import msgspec

from ....domain.learning.calls import call_of
from ....domain.learning.fixes import AT_ONCE, Step
from ....domain.learning.learner import REACH
from ....messages.events import BaseEvent, ToolFinished, ToolStarted
from ....messages.learning import Call
from ....messages.memories import Role
from ..database import Database


class StepRow(NamedTuple):
    """A prompt, or the start or result of a call. The `steps` table explains the fields."""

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
_SAVED = "saved"  # the digest of a step that is a file's save. Its invocation is the path
_EDITING_SECONDS = 4 * 3600
_CALL = msgspec.json.Decoder(ToolStarted | ToolFinished)


class Sessions:
    def __init__(self, database: Database) -> None:
        self._db = database

    def add(self, step: StepRow) -> None:
        """Record a step, or what has since become known of it."""
        self._db.execute(
            f"""INSERT INTO steps ({", ".join(StepRow._fields)})
                VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9, ?10)
                ON CONFLICT DO UPDATE SET failed = ?7, is_sure = ?8, matters = ?9, memory = ?10""",
            step,
        )

    def drop(self, event: str) -> None:
        self._db.execute("DELETE FROM steps WHERE event = ?", (event,))

    def halves(self, step: StepRow, role: Role) -> list[StepRow]:
        """The steps of the same invocation in that role, the nearest in time first."""
        return self._rows(
            """INDEXED BY steps_by_invocation WHERE session = ? AND invocation = ? AND role = ?
               ORDER BY abs(at - ?), seq DESC LIMIT 4""",
            step.session,
            step.invocation,
            role,
            step.at,
        )

    def unsure(self, step: StepRow, within: float) -> list[StepRow]:
        """Recent calls of the same command whose host did not say how they ended."""
        return self._rows(
            f"""INDEXED BY steps_unsure WHERE {_CALLS} AND NOT is_sure AND digest = ?4
                AND at BETWEEN ?2 - ?3 AND ?2 + ?3 ORDER BY abs(at - ?2) LIMIT 1""",
            step.session,
            step.at,
            within,
            step.digest,
        )

    def unanswered(self, prompt: StepRow) -> list[StepRow]:
        """The risky actions before a prompt that have had no result, and are not yet learned."""
        return self._rows(
            """WHERE session = ?1 AND role = 'action' AND matters = 1 AND at < ?2 AND NOT EXISTS (
                   SELECT 1 FROM steps AS half INDEXED BY steps_by_invocation WHERE session = ?1
                      AND half.invocation = steps.invocation AND half.role = 'outcome')""",
            prompt.session,
            prompt.at,
        )

    def intent_of(self, step: StepRow, slack: float) -> str | None:
        """The last prompt before a call. Failing that, one stamped just after it."""
        before = self._db.value(
            f"SELECT event FROM steps WHERE {_PROMPTS} AND (at, seq) < {_POSITION}"
            " ORDER BY at DESC, seq DESC LIMIT 1",
            step.session,
            step.event,
        )
        intent: str | None = before or self._db.value(
            f"SELECT event FROM steps WHERE {_PROMPTS} AND at <= ?2 ORDER BY at, seq LIMIT 1",
            step.session,
            step.at + slack,
        )
        return intent

    def learned_since(self, session: str, at: float) -> list[StepRow]:
        """The outcomes from then on that stand in the chain of a failure."""
        return self._rows(
            f"""WHERE {_CALLS} AND at >= ?2
                  AND event = (SELECT event FROM memories WHERE id = steps.memory)""",
            session,
            at,
        )

    def add_save(self, event: BaseEvent, path: str) -> None:
        """Make a file's save a step of each session here whose last word was a silent failure.

        No hook reports what a person does in an editor.
        """
        self._db.execute(
            """INSERT OR IGNORE INTO steps
                   (event, session, at, role, digest, invocation, failed, is_sure, matters)
               SELECT DISTINCT ?1 || ' in ' || steps.session, steps.session, ?2, 'outcome', ?3, ?4,
                      0, 1, 1
               FROM failures CROSS JOIN memories ON id = failures.memory
                    CROSS JOIN steps ON steps.memory = id
               WHERE cause = 'silent' AND last_seen > ?2 - ?5 AND project = ?6
                 AND steps.at BETWEEN ?2 - ?5 AND ?2""",
            (event.key, event.time, _SAVED, path, _EDITING_SECONDS, event.project),
        )

    def follows_a_failure(self, step: StepRow) -> bool:
        """Whether a stored failure is among the few calls before this one."""
        return bool(
            self._db.value(
                f"""SELECT count(memory) FROM (SELECT memory FROM steps WHERE {_CALLS} AND at <= ?2
                                               ORDER BY at DESC, seq DESC LIMIT {AT_ONCE})""",
                step.session,
                step.at,
            )
        )

    def has_met(self, session: str, memory: str) -> bool:
        query = "SELECT 1 FROM steps WHERE memory = ? AND session = ?"
        return bool(self._db.value(query, memory, session))

    def count_meeting_both(self, one: str, other: str) -> int:
        met = "SELECT session FROM steps WHERE memory = ?"
        return int(self._db.value(f"SELECT count(*) FROM ({met} INTERSECT {met})", one, other))

    def occurrences_of(self, memory: str) -> list[str]:
        return self._db.column("SELECT event FROM steps WHERE memory = ? ORDER BY at", memory)

    def prompts_until(self, session: str, at: float) -> list[str]:
        """The last few things that were asked, the latest first."""
        return self._db.column(
            f"""SELECT json_extract(payload, '$.text') FROM (
                    SELECT event, at AS asked FROM steps WHERE {_PROMPTS} AND at <= ?2
                    ORDER BY at DESC LIMIT 10)
                JOIN events ON id = event WHERE payload IS NOT NULL ORDER BY asked DESC""",
            session,
            at,
        )

    def last_failure_in(self, session: str, at: float) -> StepRow | None:
        """The last stored failure, if it is among the calls that a fix could still follow."""
        recent = self._rows(
            f"WHERE {_CALLS} AND at <= ?2 ORDER BY at DESC, seq DESC LIMIT {REACH}", session, at
        )
        return next((step for step in recent if step.failed and step.memory), None)

    def is_kept(self, event: str) -> bool:
        return bool(self._db.value("SELECT payload IS NOT NULL FROM events WHERE id = ?", event))

    def newest(self) -> int:
        """The seq of the newest step."""
        return int(self._db.value("SELECT max(seq) FROM steps") or 0)

    def changed_between(self, after: int, until: int) -> list[tuple[str, float, float]]:
        """The sessions with calls that matter among these seqs, and the times that those span."""
        return self._db.execute(
            """SELECT session, min(at), max(at) FROM steps NOT INDEXED
               WHERE seq > ? AND seq <= ? AND role = 'outcome' AND matters = 1
               GROUP BY session ORDER BY min(seq)""",
            (after, until),
        ).fetchall()

    def calls(self, session: str, first: float, last: float, until: int) -> list[Step]:
        """The calls that matter between two times, and `REACH` on each side, up to seq `until`.

        Without a stored failure among them there is nothing to learn, and none is returned.
        """
        select = f"SELECT steps.seq, {_COLUMNS} FROM steps WHERE {_CALLS} AND +seq <= ?4 AND"
        rows = self._db.execute(
            f"""SELECT * FROM ({select} at < ?2 ORDER BY at DESC, seq DESC LIMIT {REACH})
                UNION ALL {select} at BETWEEN ?2 AND ?3
                UNION ALL SELECT * FROM ({select} at > ?3 ORDER BY at, seq LIMIT {REACH})""",
            (session, first, last, until),
        )
        found = [(seq, StepRow(*row)) for seq, *row in rows]
        if not any(row.memory for _, row in found):
            return []
        return [step for seq, row in found if (step := self._step(seq, row))]

    def results_after_deliveries(self, after: int, until: int) -> dict[str, list[Step]]:
        """By session, the results among these seqs in sessions that have been told something."""
        found: dict[str, list[Step]] = {}
        for seq, *row in self._db.execute(
            f"""SELECT seq, {_COLUMNS} FROM steps NOT INDEXED
                WHERE seq > ? AND seq <= ? AND role = 'outcome'
                  AND EXISTS (SELECT 1 FROM deliveries WHERE deliveries.session = steps.session)
                ORDER BY at""",
            (after, until),
        ).fetchall():
            if step := self._step(seq, StepRow(*row)):
                found.setdefault(step.session, []).append(step)
        return found

    def start_of(self, outcome: StepRow) -> ToolStarted | ToolFinished | None:
        actions = self.halves(outcome, "action")
        return self.call(actions[0].event) if actions else None

    def call_of(self, outcome: StepRow, event: ToolFinished) -> Call:
        """The call that ended, taken from its start where the result does not repeat it."""
        source = event if event.input else self.start_of(outcome) or event
        return call_of(source.tool, source.input, source.cwd)

    def _step(self, seq: int, row: StepRow) -> Step | None:
        if row.digest == _SAVED:
            call = Call("Edit", f"Edit {row.invocation}", False, edited=(row.invocation,))
            saved = row.event.removesuffix(f" in {row.session}")
            return Step(saved, row.at, call, seq=seq, session=row.session)
        event = self.call(row.event)
        if not isinstance(event, ToolFinished):
            return None
        return Step(
            event=row.event,
            at=row.at,
            call=self.call_of(row, event),
            failed=bool(row.failed),
            memory=row.memory,
            seq=seq,
            session=row.session,
            project=event.project or (self.start_of(row) or event).project,
            output=event.output or "",
        )

    def last_failed(self, project: str, session: str | None) -> StepRow | None:
        """The session's latest failed call, or without a session the project's."""
        if session:
            found = self._rows(f"WHERE {_CALLS} AND failed ORDER BY at DESC LIMIT 1", session)
        else:
            found = self._rows(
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

    def expire(self, before: float, seqs: tuple[int, int]) -> None:
        self._db.execute(
            """DELETE FROM steps WHERE seq BETWEEN ? AND ? AND NOT EXISTS (
                   SELECT 1 FROM events WHERE id = steps.event AND received_at >= ?)""",
            (*seqs, before),
        )

    def _rows(self, clause: str, *parameters: object) -> list[StepRow]:
        rows = self._db.execute(f"SELECT {_COLUMNS} FROM steps {clause}", parameters)
        return [StepRow(*row) for row in rows]
