"""Finds what has changed here since it was last exchanged. What is not chosen here never leaves."""

from collections.abc import Iterator, Sequence
from typing import Any

from msgspec.structs import replace

from ....domain.projects.remotes import is_local
from ....domain.sharing.merging import memory_in, summary_of_body
from ....messages.projects import Project, ProjectPath
from ....messages.sync import (
    CollectChanges,
    CountUnsent,
    Forgotten,
    MarkSent,
    MemoryCopy,
    Outgoing,
    ProjectAliases,
    Removed,
    SyncCursors,
    SyncRecord,
    TeamCopy,
)
from ..database import AMONG, as_json
from ..handlers import Transaction, handles
from ..learning.recorder import FailureRecorder
from ..rulings import weigh_again
from ..sharing import team_copy_of
from ..store import Store
from .copies import attach_relations, read_copies
from .state import CURSORS, FORGOTTEN, HAS_ARRIVALS, bases_of, left_out, save_bases
from .team import changed_stances

_RECORDS_AT_ONCE = 500
_JOURNAL_AT_ONCE = 20_000
# An unconfirmed rule is most likely a sentence about one task, and a failure that is no lesson is
# shell history.
_IS_SYNCED = """author IS NULL AND (
    kind IN ('statement', 'correction') AND source != 'file'
        AND NOT EXISTS (SELECT 1 FROM rules WHERE rules.memory = id AND state = 'unconfirmed')
    OR kind = 'failure' AND (lesson OR approved)
    OR EXISTS (SELECT 1 FROM shares WHERE shares.memory = id AND audience = 'team')
    OR EXISTS (SELECT 1 FROM synced WHERE key = id))"""
_IS_WANTED = f"coalesce(project, '') NOT {AMONG}"
_CHANGED = f"""
    SELECT journal.revision, coalesce(id, key), id IS NULL, author IS NOT NULL
    FROM journal LEFT JOIN memories ON seq = journal.memory
                 LEFT JOIN synced ON synced.memory = journal.memory
    WHERE journal.revision > ? AND journal.revision <= ? AND journal.revision IS NOT synced.revision
      AND NOT EXISTS (SELECT 1 FROM tombstones WHERE tombstones.id = coalesce(memories.id, key))
      AND iif(id IS NULL, key IS NOT NULL, (author IS NOT NULL OR {_IS_SYNCED}) AND {_IS_WANTED})
    ORDER BY journal.revision LIMIT {_RECORDS_AT_ONCE}"""
_UNSENT_TOMBSTONES = "FROM tombstones LEFT JOIN synced ON key = id WHERE base IS NOT ?"


@handles(CollectChanges)
def _collect(tx: Transaction, request: CollectChanges) -> Outgoing:
    store, database = tx.store, tx.store.database
    cursors, skipped = store.marks.get(CURSORS, SyncCursors()), as_json(list(left_out(store)))
    attach_relations(store, tx.now)
    newest = database.value("SELECT coalesce(max(revision), 0) FROM journal")
    end = min(newest, cursors.journal + _JOURNAL_AT_ONCE)
    rows = database.execute(_CHANGED, (cursors.journal, end, skipped)).fetchall()
    end = rows[-1][0] if len(rows) == _RECORDS_AT_ONCE else end
    own = [id for _, id, is_gone, is_teammates in rows if not is_gone and not is_teammates]
    if store.marks.get(HAS_ARRIVALS, False):
        _weigh_against_arrivals(tx, own)
        store.marks.set(HAS_ARRIVALS, end < newest)

    embedded = database.execute(
        f"""SELECT revision, id FROM shares CROSS JOIN memories ON id = shares.memory
                                            CROSS JOIN vectors ON vectors.memory = seq
            WHERE audience = 'team' AND revision > ? AND {_IS_WANTED}
            ORDER BY revision LIMIT {_RECORDS_AT_ONCE}""",
        (cursors.vectors, skipped),
    ).fetchall()
    with_vectors = {id for _, id in embedded}
    copies = read_copies(store, [*own, *with_vectors])
    tombstones, counted = _tombstones(store, cursors.tombstones)
    candidates = [
        *(SyncRecord(id, copy, copy.project) for id, copy in copies.items()),
        *(SyncRecord(id, Removed()) for _, id, is_gone, _ in rows if is_gone),
        *changed_stances(store, [id for _, id, _, is_teammates in rows if is_teammates]),
        *request.brain,
        *tombstones,
    ]
    candidates[:0] = _projects(store, {record.project for record in candidates})
    bases = bases_of(store, [record.key for record in candidates])
    summaries = {record.key: summary_of_body(record.body) for record in candidates}
    records = [
        r for r in candidates if summaries[r.key] != bases.get(r.key) or r.key in with_vectors
    ]
    database.executemany(
        """INSERT INTO synced (key, sent, memory)
           VALUES (?1, ?2, (SELECT seq FROM memories WHERE id = ?1))
           ON CONFLICT DO UPDATE SET sent = ?2""",
        [(record.key, summaries[record.key]) for record in records],
    )
    vectors = embedded[-1][0] if embedded else cursors.vectors
    reached = SyncCursors(cursors.version, end, vectors, counted)
    if not records and reached != cursors:
        store.marks.set(CURSORS, reached)
    shared = [r.key for r in records if isinstance(r.body, MemoryCopy) and r.body.is_shared]
    for_team = list(_for_team(store, {id: copies[id] for id in shared}))
    return Outgoing(records, for_team, reached, is_last=not records and end == newest)


@handles(MarkSent)
def _mark_sent(tx: Transaction, request: MarkSent) -> SyncCursors:
    records, first = request.sent.records, request.version - len(request.sent.records) + 1
    save_bases(tx.store, [replace(one, version=n) for n, one in enumerate(records, first)])
    tx.store.marks.set(CURSORS, cursors := replace(request.sent.cursors, version=request.version))
    return cursors


@handles(CountUnsent)
def _count(tx: Transaction, request: CountUnsent) -> dict[str, Any]:
    store, database = tx.store, tx.store.database
    skipped = as_json(list(left_out(store, request.left_out)))
    after = 0 if request.everything else store.marks.get(CURSORS, SyncCursors()).journal
    rows = database.execute(
        f"""SELECT project, CASE WHEN kind = 'note' THEN 'wiki_notes'
                                 WHEN kind = 'failure' THEN 'lessons'
                                 WHEN id IN (SELECT memory FROM rules) THEN 'rules'
                                 ELSE 'statements' END, count(*)
            FROM journal CROSS JOIN memories ON seq = journal.memory
            WHERE revision > ? AND (kind = 'note' OR {_IS_SYNCED}) AND {_IS_WANTED} AND (? OR
                  journal.revision IS NOT (SELECT synced.revision FROM synced WHERE key = id))
            GROUP BY 1, 2""",
        (after, skipped, request.everything),
    ).fetchall()
    kinds = dict.fromkeys(("rules", "statements", "lessons", "wiki_notes"), 0)
    for _, kind, count in rows:
        kinds[kind] += count
    sent = "" if request.everything else FORGOTTEN
    kinds["forgettings"] = database.value(f"SELECT count(*) {_UNSENT_TOMBSTONES}", sent)
    known = store.projects.load()

    def names(ids: set[str] | frozenset[str]) -> list[str]:
        return sorted(project.name if (project := known.get(id)) else id for id in ids)

    return {
        "unsent": kinds,
        "projects": names({project for project, *_ in rows if project}),
        "left_out": names(left_out(store, request.left_out)),
        "shared": database.value("SELECT count(*) FROM shares WHERE audience = 'team'"),
        "from_teammates": database.value("SELECT count(*) FROM memories WHERE author NOT NULL"),
    }


def _weigh_against_arrivals(tx: Transaction, unsent: Sequence[str]) -> None:
    """Settle what two machines learned apart. Only the second to push does, so both agree."""
    store = tx.store
    bases = bases_of(store, unsent)
    for id, copy in read_copies(store, unsent).items():
        base, now = memory_in(bases.get(id)), memory_in(summary_of_body(copy))
        if copy.state and not (base and now and (base.state, base.text) == (now.state, now.text)):
            weigh_again(store, id, tx.now)
        elif copy.failure and id not in bases and not copy.approved and not copy.is_shared:
            twin = store.database.value(
                """SELECT id FROM memories CROSS JOIN synced ON key = id
                   WHERE lesson AND project IS ? AND title = ? AND base NOT NULL""",
                copy.project,
                copy.title,
            )
            older, newer = store.failures.get(twin), store.failures.get(id)
            if older and newer and older.cause != "silent":
                FailureRecorder(tx).merge(older, newer)


def _tombstones(store: Store, counted: int) -> tuple[list[SyncRecord], int]:
    """Those that are unsent, and the count at which there is no need to look again."""
    if (count := store.database.value("SELECT count(*) FROM tombstones")) == counted:
        return [], counted
    query = f"SELECT id, digest {_UNSENT_TOMBSTONES} LIMIT {_RECORDS_AT_ONCE}"
    rows = store.database.execute(query, (FORGOTTEN,)).fetchall()
    return [SyncRecord(id, Forgotten(digest)) for id, digest in rows], -1 if rows else count


def _projects(store: Store, named: set[str | None]) -> Iterator[SyncRecord]:
    """These projects, and those sent before, whose aliases may have changed."""
    known, skipped = store.projects.load(), left_out(store)
    before = store.database.column("SELECT substr(key, 9) FROM synced WHERE key GLOB 'project:*'")
    for id in sorted({*filter(None, named), *before} - skipped):
        if id in known.projects:
            merged = tuple(sorted(old for old, new in known.merged.items() if new == id))
            aliases = ProjectAliases(_without_worktrees(known.projects[id]), merged)
            yield SyncRecord(f"project:{id}", aliases)
        elif id in before:
            yield SyncRecord(f"project:{id}", Removed())


def _without_worktrees(project: Project) -> Project:
    """Its paths go only where no remote tells other machines which project it is."""
    if not all(map(is_local, project.remotes)):
        return Project(project.id, project.name, project.is_git, project.roots, project.remotes)
    mains = (ProjectPath(p.main, p.main, None, p.head) for p in project.paths if p.path == p.main)
    return replace(project, paths=tuple(mains), displaced=())


def _for_team(store: Store, copies: dict[str, MemoryCopy]) -> Iterator[TeamCopy]:
    query = f"SELECT id, seq FROM memories WHERE id {AMONG}"
    seqs = dict(store.database.execute(query, (as_json(list(copies)),)))
    vectors, model = store.vectors.mean_of(list(seqs.values())), store.vectors.model()
    for id, copy in copies.items():
        if body := team_copy_of(store, id, copy):
            project = store.projects.load().get(copy.project or "")
            if project and project.is_git:
                project = _without_worktrees(project)
            elif copy.project:
                project = Project(copy.project, project.name if project else copy.project)
            vector = vectors.get(seqs[id])
            yield TeamCopy(id, body, project, model, None if vector is None else vector.tobytes())
