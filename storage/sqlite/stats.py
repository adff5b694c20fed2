"""Whether Riffle helps and what it costs, counted from what it observed in live sessions."""

from collections import Counter
from datetime import date, datetime
from statistics import median
from typing import get_args

from ...base.times import DAY
from ...messages.deliveries import OUTCOMES, DayStats, DeliveryOutcome, GetStats, Stats
from .deliveries import OF_AGENTS
from .handlers import Transaction, handles

_SESSIONS = f"""FROM agent_sessions
    WHERE is_live >= ?3 AND {OF_AGENTS} AND started_at >= ?1 AND (?2 IS NULL OR project = ?2)"""
# For each repeat: its session, and whether that was told of the failure before the call began.
_REPEATS = f"""
    SELECT own.session, EXISTS (
        SELECT 1 FROM deliveries WHERE (session, memory) = (own.session, own.memory)
           AND at < own.at AND invocation IS NOT own.invocation)
    FROM (SELECT session, memory, min(at) AS at, invocation FROM steps
          WHERE session IN (SELECT id {_SESSIONS}) AND role = 'outcome' AND matters = 1 AND failed
            AND memory IS NOT NULL GROUP BY session, memory) AS own
    JOIN memories ON id = own.memory WHERE memories.session IS NOT own.session"""


@handles(GetStats)
def _stats(tx: Transaction, request: GetStats) -> Stats:
    return stats_of(tx, request.project)


def stats_of(tx: Transaction, project: str | None, *, live_only: bool = True) -> Stats:
    db, days = tx.store.database, tx.settings.retention.event_days
    chosen = (tx.now - days * DAY, project, live_only)
    sessions = db.execute(
        f"SELECT id, started_at, tokens, prompts, answered {_SESSIONS}",
        chosen,
    ).fetchall()
    evidence = db.column(
        f"SELECT evidence FROM deliveries WHERE session IN (SELECT id {_SESSIONS})", *chosen
    )
    outcomes = Counter(OUTCOMES[seen] for seen in evidence)
    repeats = db.execute(_REPEATS, chosen).fetchall()
    repeats_in = Counter(session for session, _ in repeats)

    daily: dict[date, DayStats] = {}
    for session, started_at, spent, *_ in sessions:
        day = datetime.fromtimestamp(started_at).astimezone().date()
        before = daily.get(day, DayStats(day, 0, 0, 0))
        daily[day] = DayStats(
            day, before.sessions + 1, before.tokens + spent, before.repeats + repeats_in[session]
        )
    tokens = [row[2] for row in sessions]
    return Stats(
        days=days,
        sessions=len(sessions),
        prompts=sum(row[3] for row in sessions),
        prompts_answered=sum(row[4] for row in sessions),
        tokens=sum(tokens),
        median_tokens=median(tokens) if tokens else None,
        most_tokens=max(tokens, default=None),
        deliveries=len(evidence),
        outcomes={outcome: outcomes[outcome] for outcome in get_args(DeliveryOutcome)},
        repeats=len(repeats),
        repeats_forewarned=sum(was_told for _, was_told in repeats),
        daily=[daily[day] for day in sorted(daily)],
    )
