"""Projects, memories and sessions, a page at a time and with their totals."""

import re
from collections import Counter
from datetime import datetime

from msgspec.structs import asdict

from ...adapters.checkouts import folder_of
from ...base.errors import BadInput
from ...messages.browsing import (
    BrowseMemories,
    BrowseSessions,
    CountProjects,
    DescribeSession,
    EntryType,
    GetOverview,
    GetTrends,
    MemoryPage,
    Overview,
    ProjectLabel,
    ProjectTotals,
    SessionDetail,
    SessionEntry,
    SessionPage,
    SessionRow,
    Trends,
)
from ...messages.deliveries import AgentSession, Delivery, ListDeliveries
from ...messages.events import moment
from .cards import cards_of
from .database import Database
from .deliveries import OF_AGENTS, deliveries_of, sessions_where
from .handlers import Transaction, handles
from .stats import stats_of

_ORDERS = {
    "newest": "created_at DESC",
    "oldest": "created_at",
    "important": "importance DESC, created_at DESC",
    "repeated": "occurrences + recurrence_count DESC, created_at DESC",
}
_RULE_STATE = """CASE WHEN superseded THEN 'overturned'
                      WHEN state = 'active' AND until <= :now THEN 'expired' ELSE state END"""
_RULES = "rules CROSS JOIN memories ON id = memory WHERE origin != 'file'"
_LESSONS = "memories INDEXED BY memories_that_are_lessons"
_MEMORIES = "memories INDEXED BY memories_for_browsing WHERE importance >= 0"
_WILDCARD = re.compile("(?=[%_!])")
_LAST_ACTIVE = """
    SELECT project, max(at) FROM (
        SELECT project, last_at AS at FROM agent_sessions
        UNION ALL SELECT project, created_at FROM memories
        WHERE seq IN (SELECT max(seq) FROM memories GROUP BY project, kind))
    GROUP BY project"""
_LEARNED = "FROM memories WHERE session = ? AND kind != 'turn'"


@handles(GetOverview)
def _overview(tx: Transaction, _: GetOverview) -> Overview:
    labels = {
        id: ProjectLabel(
            project.name,
            folder_of(project)
            or next(iter([*project.remotes, *(one.main for one in project.paths)]), None),
        )
        for id, project in tx.store.projects.load().projects.items()
    }
    revision = tx.store.database.value("PRAGMA data_version")
    return Overview(revision, labels, tx.settings.hooks.session_tokens)


@handles(CountProjects)
def _count_projects(tx: Transaction, _: CountProjects) -> list[ProjectTotals]:
    db = tx.store.database
    counts = [
        Counter(dict(db.execute(f"{query} GROUP BY 1", {"now": tx.now})))
        for query in (
            "SELECT project, count(*) FROM memories",
            f"""SELECT iif(is_global, NULL, project), count(DISTINCT claim)
                FROM {_RULES} AND {_RULE_STATE} = 'active'""",
            f"SELECT project, count(*) FROM {_LESSONS} WHERE lesson AND NOT superseded",
            f"SELECT project, count(*) FROM agent_sessions WHERE {OF_AGENTS}",
        )
    ]
    last_at = Counter(dict(db.execute(_LAST_ACTIVE)))
    ids = dict.fromkeys([*tx.store.projects.load().projects, *counts[0], *counts[-1], None])
    memories, rules, lessons, sessions = counts
    return [
        ProjectTotals(
            id,
            memories[id],
            rules[id] + (rules[None] if id else 0),
            lessons[id],
            sessions[id],
            moment(last_at[id]) if last_at[id] else None,
        )
        for id in sorted(ids, key=lambda id: -last_at[id])
    ]


@handles(BrowseMemories)
def _browse(tx: Transaction, wanted: BrowseMemories) -> MemoryPage:
    db, values = tx.store.database, {**asdict(wanted), "now": tx.now}
    if wanted.containing:
        values["holders"] = _holders(db, wanted)
    rows, order = _matching(wanted), _ORDERS[wanted.order]
    if wanted.group == "rules":
        order = f"facet != 'active', pinned DESC, {order}"
    is_narrowed = wanted.group != "memories" or wanted.containing or wanted.currency
    counted = rows if is_narrowed else f"SELECT kind AS facet FROM memories WHERE {_scope(wanted)}"
    facets = dict(db.execute(f"SELECT facet, count(*) FROM ({counted}) GROUP BY facet", values))
    total = facets.get(wanted.facet, 0) if wanted.facet else sum(facets.values())
    values["offset"] = _within(wanted.offset, wanted.limit, total)
    page = db.execute(
        f"""SELECT seq FROM ({rows}) WHERE {"facet = :facet" if wanted.facet else "TRUE"}
            ORDER BY {order} LIMIT :limit OFFSET :offset""",
        values,
    ).fetchall()
    cards = cards_of(tx, [db.value("SELECT id FROM memories WHERE seq = ?", *row) for row in page])
    return MemoryPage(list(cards.values()), total, values["offset"], facets)


def _scope(wanted: BrowseMemories) -> str:
    reach = " OR project IS NULL OR is_global" if wanted.group == "rules" else ""
    return "TRUE" if wanted.everywhere else f"(project IS :project{reach})"


def _holders(db: Database, wanted: BrowseMemories) -> str:
    """The seqs of those that hold the text, as JSON, so that the texts are read only once."""
    holds = (f"{column} LIKE :pattern ESCAPE '!'" for column in ("text", "title", "path", "fix"))
    source = {"rules": _RULES, "lessons": f"{_LESSONS} WHERE lesson"}.get(wanted.group)
    [found] = db.execute(
        f"""SELECT json_group_array(seq) FROM {source or "memories WHERE TRUE"}
            AND {_scope(wanted)} AND ({" OR ".join(holds)})""",
        {"project": wanted.project, "pattern": f"%{_WILDCARD.sub('!', wanted.containing)}%"},
    ).fetchone()
    return str(found)


def _matching(wanted: BrowseMemories) -> str:
    """A query for all that pass the filters but `facet`, with the columns that order them."""
    tests = {
        _scope(wanted): True,
        "NOT superseded": wanted.currency == "current",
        "superseded": wanted.currency == "superseded",
        "+seq IN (SELECT value FROM json_each(:holders))": wanted.containing,
        "lesson": wanted.group == "lessons",
    }
    passed = " AND ".join(test for test, applies in tests.items() if applies)
    columns = "seq, created_at, importance, recurrence_count"
    if wanted.group == "rules":
        # With one max(), SQLite takes the other columns from its row: the pinned or the latest.
        return f"""SELECT {columns}, count(*) AS occurrences, pinned, {_RULE_STATE} AS facet,
                          max(said_at + 1e12 * pinned)
                   FROM {_RULES} AND {passed} GROUP BY project, claim, facet"""
    source = f"{_LESSONS} WHERE" if wanted.group == "lessons" else f"{_MEMORIES} AND"
    return f"SELECT {columns}, occurrences, kind AS facet FROM {source} {passed}"


@handles(BrowseSessions)
def _browse_sessions(tx: Transaction, wanted: BrowseSessions) -> SessionPage:
    db = tx.store.database
    passed = f"{OF_AGENTS} AND (?1 IS NULL OR project = ?1) AND is_live >= ?2"
    given = wanted.project, wanted.live_only
    total = db.value(f"SELECT count(*) FROM agent_sessions WHERE {passed}", *given)
    offset = _within(wanted.offset, wanted.limit, total)
    page = f"{passed} ORDER BY started_at DESC LIMIT ?3 OFFSET ?4"
    sessions = sessions_where(db, page, *given, wanted.limit, offset)
    return SessionPage([_as_row(tx, session) for session in sessions], total, offset)


@handles(GetTrends)
def _trends(tx: Transaction, wanted: GetTrends) -> Trends:
    return Trends(stats_of(tx, wanted.project), stats_of(tx, wanted.project, live_only=False))


@handles(DescribeSession)
def _describe_session(tx: Transaction, wanted: DescribeSession) -> SessionDetail:
    db, id = tx.store.database, tx.store.deliveries.find_session(wanted.session)
    if not (sessions := sessions_where(db, "id = ?", id)):
        raise BadInput(f"no session has the id {id[:80]!r}; `riffle sessions` lists them")
    taught = db.execute(
        f"""SELECT 'learned', created_at, id {_LEARNED}
            UNION ALL SELECT 'repeated', min(at), id FROM steps JOIN memories ON id = memory
            WHERE steps.session = ?1 AND role = 'outcome' AND matters = 1 AND failed
              AND memories.session IS NOT ?1 GROUP BY id""",
        (id,),
    )
    told = deliveries_of(tx, ListDeliveries(session=id))
    entries: list[tuple[EntryType, datetime, str, Delivery | None]] = [
        *(("told", one.at, one.memory, one) for one in told),
        *((type, moment(at), memory, None) for type, at, memory in taught),
    ]
    facets: Counter[str] = Counter(entry[0] for entry in entries)
    entries = sorted((e for e in entries if wanted.facet in (None, e[0])), key=lambda e: e[1])
    offset = _within(wanted.offset, wanted.limit, len(entries))
    page = entries[offset : offset + wanted.limit]
    cards = cards_of(tx, (memory for _, _, memory, _ in page))
    shown = [SessionEntry(type, at, cards[memory], one) for type, at, memory, one in page]
    return SessionDetail(_as_row(tx, sessions[0]), shown, len(entries), offset, dict(facets))


def _as_row(tx: Transaction, session: AgentSession) -> SessionRow:
    db = tx.store.database
    first_words = "SELECT substr(text, 1, 300) FROM passages WHERE session = ? ORDER BY seq LIMIT 1"
    return SessionRow(
        **asdict(session),
        opening=db.value(first_words, session.id),
        learned=db.value(f"SELECT count(*) {_LEARNED}", session.id),
    )


def _within(offset: int, limit: int, total: int) -> int:
    return min(offset, max(0, total - 1) // limit * limit)
