"""Agents' sessions, what each was told, and what came of it."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from ...base.errors import BadInput
from ...domain.learning.feedback import OpenDelivery, PastDelivery
from ...messages.deliveries import (
    OUTCOMES,
    AgentSession,
    Delivery,
    JudgeDelivery,
    ListDeliveries,
    ListSessions,
    RecordDelivery,
)
from ...messages.events import Prompt, SessionEvent, SessionStarted, moment
from .database import AMONG, Database, as_json
from .handlers import Transaction, handles

OF_AGENTS = "ifnull(host, '') NOT IN ('bash', 'zsh')"

_SHORTEST_PREFIX = 4


class ContextTimes(NamedTuple):
    """When an agent last started, last lost its context, and was last briefed."""

    opened_at: float = 0
    lost_at: float = 0
    briefed_at: float = 0


class Deliveries:
    def __init__(self, database: Database) -> None:
        self._db = database

    def note_events(self, events: Sequence[SessionEvent]) -> None:
        """Bring the sessions of these events up to date."""
        by_session: dict[str | None, list[SessionEvent]] = {}
        for event in events:
            by_session.setdefault(event.session, []).append(event)
            if isinstance(event, SessionStarted):
                self._db.execute(
                    """INSERT INTO contexts (session, agent, opened_at, lost_at)
                       VALUES (?, ?, ?3, ?4) ON CONFLICT DO UPDATE
                       SET opened_at = max(opened_at, ?3), lost_at = max(lost_at, ?4)""",
                    (event.session, event.agent or "", event.time, event.time * event.lost_context),
                )
        for session, own in by_session.items():
            times = [event.time for event in own]
            self._db.execute(
                """INSERT INTO agent_sessions
                       (id, host, project, branch, started_at, last_at, prompts)
                   VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7) ON CONFLICT DO UPDATE
                   SET host = ifnull(host, ?2), project = ifnull(project, ?3),
                       branch = ifnull(?4, branch), started_at = min(started_at, ?5),
                       last_at = max(last_at, ?6), prompts = prompts + ?7""",
                (
                    session,
                    own[0].host,
                    own[0].project,
                    own[-1].branch,
                    min(times),
                    max(times),
                    sum(isinstance(event, Prompt) for event in own),
                ),
            )

    def context(self, session: str, agent: str) -> ContextTimes:
        query = (
            "SELECT opened_at, lost_at, briefed_at FROM contexts WHERE (session, agent) = (?, ?)"
        )
        return ContextTimes(*self._db.execute(query, (session, agent)).fetchone() or ())

    def told(self, session: str, agent: str) -> dict[str, float]:
        """When this agent was last told of each memory."""
        query = "SELECT memory, at FROM deliveries WHERE (session, agent) = (?, ?) ORDER BY at"
        return dict(self._db.execute(query, (session, agent)))

    def open_in(self, session: str) -> list[OpenDelivery]:
        """The failures that a session was told of, and of which nothing final has been seen."""
        rows = self._db.execute(
            """SELECT seq, memory, at, evidence, (
                   SELECT event FROM steps INDEXED BY steps_by_invocation
                   WHERE (session, invocation, role) = (?1, deliveries.invocation, 'outcome'))
               FROM deliveries JOIN failures USING (memory)
               WHERE session = ?1 AND (evidence IS NULL OR evidence = 'fix_tried')""",
            (session,),
        )
        return list(map(OpenDelivery._make, rows))

    def history(self, memories: Sequence[str]) -> defaultdict[str, list[PastDelivery]]:
        """For each memory, its deliveries that something was seen of, oldest first."""
        found = defaultdict(list)
        for memory, *past in self._db.execute(
            f"""SELECT memory, session, at, evidence FROM deliveries
                WHERE memory {AMONG} AND evidence IS NOT NULL ORDER BY at""",
            (as_json(memories),),
        ):
            found[memory].append(PastDelivery(*past))
        return found

    def find_session(self, given: str) -> str:
        """The session with this id, or the only one whose id begins so."""
        last = given + "\U0010ffff" * (len(given) >= _SHORTEST_PREFIX)
        query = "SELECT id FROM agent_sessions WHERE id BETWEEN ? AND ? ORDER BY id LIMIT 2"
        found: list[str] = self._db.column(query, given, last)
        if len(found) > 1 and found[0] != given:
            raise BadInput(f"more than one session's id begins {given[:80]!r}; give more of it")
        return found[0] if found else given

    def expire(self, before: float) -> None:
        self._db.execute("DELETE FROM deliveries WHERE at < ?", (before,))
        self._db.execute("DELETE FROM contexts WHERE max(opened_at, briefed_at) < ?", (before,))
        self._db.execute("DELETE FROM agent_sessions WHERE last_at < ?", (before,))


@handles(RecordDelivery)
def _record(tx: Transaction, block: RecordDelivery) -> None:
    db, who = tx.store.database, (block.session, block.agent)
    db.execute(
        """INSERT INTO agent_sessions
               (id, host, project, started_at, last_at, answered, tokens, is_live)
           VALUES (?1, ?2, ?3, ?4, ?4, ?5, ?6, TRUE) ON CONFLICT DO UPDATE
           SET answered = answered + ?5, tokens = tokens + ?6, is_live = TRUE""",
        (
            block.session,
            block.host,
            block.project,
            block.at,
            block.occasion == "prompt",
            block.tokens,
        ),
    )
    if block.occasion == "session_start":
        db.execute(
            """INSERT INTO contexts (session, agent, briefed_at) VALUES (?, ?, ?3)
               ON CONFLICT DO UPDATE SET briefed_at = max(briefed_at, ?3)""",
            (*who, block.at),
        )
    for line in block.lines:
        if line.is_broken_rule:
            db.execute(
                """UPDATE deliveries SET evidence = 'broken'
                   WHERE (session, agent, memory) = (?, ?, ?) AND at < ?""",
                (*who, line.memory, block.at),
            )
        db.execute(
            """INSERT INTO deliveries
                   (memory, session, agent, project, occasion, at, invocation, reason, text)
               SELECT id, ?, ?, ?, ?, ?, ?, ?, ? FROM memories WHERE id = ?""",
            (
                *who,
                block.project,
                block.occasion,
                block.at,
                block.invocation,
                line.reason,
                line.text,
                line.memory,
            ),
        )


@handles(JudgeDelivery)
def _judge(tx: Transaction, judged: JudgeDelivery) -> None:
    query = "UPDATE deliveries SET evidence = ? WHERE seq = ?"
    tx.store.database.execute(query, (judged.evidence, judged.seq))


@handles(ListDeliveries)
def _list_deliveries(tx: Transaction, wanted: ListDeliveries) -> dict[str, list[Delivery]]:
    return {"deliveries": deliveries_of(tx, wanted)}


def deliveries_of(tx: Transaction, wanted: ListDeliveries) -> list[Delivery]:
    """The latest `limit` that match, oldest first."""
    filters = {
        "session = ?": wanted.session and tx.store.deliveries.find_session(wanted.session),
        "memory = ?": wanted.memory and tx.store.memories.find(wanted.memory).id,
        "project = ?": wanted.project,
    }
    given = {test: value for test, value in filters.items() if value}
    rows = tx.store.database.execute(
        f"""SELECT memory, session, nullif(agent, ''), project, occasion, at, reason, evidence, text
            FROM deliveries WHERE {" AND ".join(given) or "TRUE"}
            ORDER BY at DESC, seq DESC LIMIT ?""",
        (*given.values(), wanted.limit or -1),
    )
    found = [
        Delivery(
            memory,
            session,
            agent,
            project,
            occasion,
            moment(at),
            reason,
            OUTCOMES[seen],
            seen,
            text,
        )
        for memory, session, agent, project, occasion, at, reason, seen, text in rows
    ]
    return found[::-1]


@handles(ListSessions)
def _list_sessions(tx: Transaction, wanted: ListSessions) -> dict[str, list[AgentSession]]:
    clause = f"{OF_AGENTS} AND (?1 IS NULL OR project = ?1) ORDER BY started_at DESC LIMIT ?2"
    found = sessions_where(tx.store.database, clause, wanted.project, wanted.limit or -1)
    return {"sessions": found}


def sessions_where(db: Database, clause: str, *parameters: object) -> list[AgentSession]:
    told = "SELECT count(*) FROM deliveries WHERE session = id"
    rows = db.execute(
        f"""SELECT id, host, project, branch, started_at, last_at, is_live, tokens,
                   ({told}), ({told} AND evidence = 'fix_worked')
            FROM agent_sessions WHERE {clause}""",
        parameters,
    )
    return [
        AgentSession(id, host, project, branch, moment(first), moment(last), bool(live), *counts)
        for id, host, project, branch, first, last, live, *counts in rows
    ]
