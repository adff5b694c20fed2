"""The results of calls as they are kept in `events`, which outlast their steps."""

from collections.abc import Sequence
from typing import NamedTuple

import msgspec
from msgspec.structs import replace

from ....domain.learning.learner import REACH
from ....messages.events import ToolFinished
from ....messages.learning import KnownSessions
from ....messages.memories import Outcome
from ..database import AMONG, Database, as_json
from ..handlers import Transaction, handles

_RESULT = msgspec.json.Decoder(ToolFinished)
_KEPT = "type = 'tool_finished' AND payload IS NOT NULL"


class StoredResult(NamedTuple):
    seq: int
    event: ToolFinished
    memory: str | None

    @property
    def session_key(self) -> tuple[str | None, str | None]:
        return self.event.session, self.event.project


class Results:
    def __init__(self, database: Database) -> None:
        self._db = database

    def after(self, seq: int, limit: int) -> list[StoredResult]:
        return self._read("seq > ? ORDER BY seq LIMIT ?", seq, limit)

    def with_ids(self, events: Sequence[str]) -> list[StoredResult]:
        return self._read(f"id {AMONG} ORDER BY seq", as_json(events))

    def around(self, first: StoredResult, last: StoredResult) -> list[StoredResult]:
        """Those of one session from `first` to `last`, with as many on each side as a fix spans."""
        same, key = "session IS ? AND project IS ?", first.session_key
        before = self._read(f"{same} AND seq < ? ORDER BY seq DESC LIMIT {REACH}", *key, first.seq)
        between = self._read(f"{same} AND seq BETWEEN ? AND ?", *key, first.seq, last.seq)
        after = self._read(f"{same} AND seq > ? ORDER BY seq LIMIT {REACH}", *key, last.seq)
        return sorted((*before, *between, *after), key=lambda one: one.seq)

    def set_outcome(self, outcome: Outcome) -> None:
        """Record what has become of a result on its second reading."""
        self._db.execute(
            "UPDATE events SET (verdict, reason, memory, importance) = (?2, ?3, ?4, ?5)"
            " WHERE id = ?1",
            msgspec.structs.astuple(outcome),
        )

    def _read(self, clause: str, *parameters: object) -> list[StoredResult]:
        rows = self._db.execute(
            f"SELECT seq, payload, project, memory FROM events WHERE {_KEPT} AND {clause}",
            parameters,
        )
        # Projects are merged and renamed in the column, and not in the payload.
        return [
            StoredResult(seq, replace(_RESULT.decode(payload), project=project), memory)
            for seq, payload, project, memory in rows
        ]


@handles(KnownSessions)
def _known_sessions(tx: Transaction, _: KnownSessions) -> dict[str, list[str]]:
    query = "SELECT DISTINCT session FROM events WHERE session NOT NULL AND project NOT NULL"
    return {"sessions": tx.store.database.column(query)}
