"""What became of each event, and the chains that tie events to memories."""

from collections.abc import Sequence
from typing import Any, NamedTuple, get_args

import msgspec

from ...messages.events import BaseEvent, moment
from ...messages.memories import ListEvents, Outcome, Role
from .database import Database, as_json
from .handlers import Transaction, handles

_COLUMNS = "events.id, type, at, session, verdict, reason, events.memory, importance, payload"


class RecordedOutcome(NamedTuple):
    outcome: Outcome
    receipt: str | None


class Events:
    def __init__(self, database: Database) -> None:
        self._db = database

    def earlier(self, event: str) -> RecordedOutcome | None:
        return self.outcomes([event]).get(event)

    def outcomes(self, events: Sequence[str]) -> dict[str, RecordedOutcome]:
        """What became of those with these ids. An invalid event uses up no id."""
        rows = self._db.execute(
            """SELECT id, verdict, reason, memory, importance, receipt FROM events
               WHERE id IN (SELECT value FROM json_each(?)) AND verdict != 'invalid'""",
            (as_json(events),),
        )
        return {row[0]: RecordedOutcome(Outcome(*row[:5]), row[5]) for row in rows}

    def record(self, event: BaseEvent, outcome: Outcome, receipt: str | None, now: float) -> None:
        """The row is written with the rest of its batch, or at `Database.flush`."""
        about = (event.id, receipt, event.type, event.time, now, event.session, event.project)
        verdict = (outcome.verdict, outcome.reason, outcome.memory, outcome.importance)
        self._db.defer(self._write, (*about, *verdict, as_json(event)))

    def _write(self, rows: Sequence[Sequence[object]]) -> None:
        self._db.insert(
            """REPLACE INTO events (id, receipt, type, at, received_at, session, project, verdict,
                   reason, memory, importance, payload)""",
            rows,
        )

    def record_invalid(self, event: str, reason: str, now: float) -> None:
        self._db.flush()
        self._db.execute(
            """INSERT OR IGNORE INTO events (id, type, at, received_at, verdict, reason, payload)
               VALUES (?1, 'invalid', ?2, ?2, 'invalid', ?3, '{}')""",
            (event, now, reason),
        )

    def link(self, memory: str, role: Role, event: str) -> None:
        """Put an event in a memory's chain, which keeps it for as long as the memory."""
        self._db.execute(
            "INSERT OR IGNORE INTO chains (memory, role, event) VALUES (?, ?, ?)",
            (memory, role, event),
        )

    def expire(self, before: float, seqs: tuple[int, int]) -> None:
        """Drop old events that are in no chain. Stored and counted ones leave their ids behind."""
        old = """seq BETWEEN ? AND ? AND received_at < ? AND payload IS NOT NULL
                 AND id NOT IN (SELECT event FROM chains)"""
        for change in (
            f"DELETE FROM events WHERE {old} AND verdict NOT IN ('stored', 'counted')",
            f"UPDATE events SET payload = NULL, receipt = NULL WHERE {old}",
        ):
            self._db.execute(change, (*seqs, before))

    def chain(self, memory: str) -> list[dict[str, Any]]:
        """Intent, action, outcome, then the fix."""
        rows = self._db.execute(
            f"""SELECT role, {_COLUMNS} FROM chains JOIN events ON events.id = chains.event
                WHERE chains.memory = ? AND payload IS NOT NULL ORDER BY at, seq""",
            (memory,),
        )
        chain = [_described(*row) | {"role": role} for role, *row in rows]
        return sorted(chain, key=lambda event: get_args(Role).index(event["role"]))

    def listing(self, wanted: ListEvents) -> list[dict[str, Any]]:
        """The latest `limit` that match, oldest first."""
        filters = {
            "id = ?": wanted.id,
            "type = ?": wanted.event_type,
            "session = ?": wanted.session,
            "importance >= ?": wanted.min_importance,
            "importance <= ?": wanted.max_importance,
        }
        given = {test: value for test, value in filters.items() if value is not None}
        tests = [*given, "1" if wanted.id else "payload IS NOT NULL"]
        rows = self._db.execute(
            f"SELECT {_COLUMNS} FROM events WHERE {' AND '.join(tests)} ORDER BY seq DESC LIMIT ?",
            (*given.values(), wanted.limit or -1),
        )
        return [_described(*row) for row in reversed(rows.fetchall())]


def _described(event: str, type: str, at: float, session: str | None, *rest: Any) -> dict[str, Any]:
    *outcome, payload = rest
    return {
        "type": type,
        "id": event,
        "at": moment(at),
        "session": session,
        **msgspec.json.decode(payload or "{}"),
        **msgspec.structs.asdict(Outcome(event, *outcome)),
    }


@handles(ListEvents)
def _list(tx: Transaction, request: ListEvents) -> dict[str, list[dict[str, Any]]]:
    return {"events": tx.store.events.listing(request)}
