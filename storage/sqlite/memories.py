"""Memories and their relations. Every change goes through here, to keep the indexes in step."""

import hashlib
import os
from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import Any, TypedDict, Unpack

import msgspec
from msgspec.structs import replace

from ...base.errors import BadInput
from ...domain.learning.trust import starting_confidence
from ...messages.events import moment
from ...messages.maintenance import Reindex
from ...messages.memories import (
    Draft,
    Kind,
    ListEvents,
    ListMemories,
    Memory,
    Relation,
    RelationType,
    ShowMemory,
)
from . import keywords
from .database import AMONG, Database, as_json
from .handlers import Transaction, handles

_FIELDS = Memory.__struct_fields__[:-1]
_SELECT = f"SELECT seq, {', '.join(_FIELDS)} FROM memories"
_SHORTEST_PREFIX = 4
_PAGE = 1000

# These come back by themselves, under a new event id, at the next scan.
_FOUND_AGAIN: tuple[Kind, ...] = ("document", "change", "commit", "note")


class MemoryChanges(TypedDict, total=False):
    text: str
    title: str | None
    project: str | None
    path: str | None
    position: int | None
    created_at: float
    event: str | None
    importance: int
    importance_parts: dict[str, float] | None
    confidence: float
    recurrence_count: int
    occurrences: int
    fix: str | None
    lesson: bool
    approved: bool
    withheld: bool
    copy_of: str | None
    project_only: bool


def digest_of(kind: Kind, text: str) -> str | None:
    """What a tombstone keeps of a memory that a scan could find again."""
    if kind not in _FOUND_AGAIN:
        return None
    return hashlib.sha256(" ".join((kind, *text.split())).encode()).hexdigest()[:32]


class Memories:
    def __init__(self, database: Database) -> None:
        self._db = database
        self.added: list[tuple[str, Draft]] = []
        """What `add` has stored since this was last cleared, for the log."""

    def add(self, draft: Draft) -> str | None:
        """The new memory's id, or None for the text of a file or commit that was forgotten."""
        digest = digest_of(draft.kind, draft.text)
        if digest and self._db.value("SELECT 1 FROM tombstones WHERE digest = ?", digest):
            return None
        parts = draft.importance_parts
        while True:
            memory = os.urandom(6).hex()
            # The event may have been on its way through the pipeline while its project was merged.
            row = self._db.execute(
                """INSERT INTO memories (id, kind, text, title, speaker, project, session, source,
                       path, position, created_at, event, importance, importance_parts, confidence,
                       fix, quote)
                   VALUES (?, ?, ?, ?, ?,
                       coalesce((SELECT target FROM project_merges WHERE source = ?6), ?6),
                       ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)
                   ON CONFLICT (id) DO NOTHING""",
                (
                    memory,
                    draft.kind,
                    draft.text,
                    draft.title,
                    draft.speaker,
                    draft.project,
                    draft.session,
                    draft.source,
                    draft.path,
                    draft.position,
                    draft.created_at,
                    draft.event,
                    draft.importance,
                    as_json(parts) if parts else None,
                    starting_confidence(draft.kind, draft.source),
                    draft.fix,
                    draft.quote,
                ),
            )
            if row.rowcount and row.lastrowid:
                self._db.defer(self.index, row.lastrowid)
                self.added.append((memory, draft))
                return memory

    def index(self, seqs: Sequence[int]) -> None:
        """Take in rows that have just been inserted. FTS5 takes many at once far faster."""
        keywords.add(self._db, seqs)
        self._db.execute("UPDATE totals SET memories = memories + ?", (len(seqs),))
        self._changed(seqs)

    def reindex(self) -> int:
        keywords.rebuild(self._db)
        self._db.execute("UPDATE totals SET memories = (SELECT count(*) FROM memories)")
        self._changed(self._db.column("SELECT seq FROM memories"))
        return self.count()

    def update(self, memory: str, **changes: Unpack[MemoryChanges]) -> None:
        seqs = self._seqs([memory])
        values: dict[str, Any] = dict(changes)
        if values.get("importance_parts"):
            values["importance_parts"] = as_json(values["importance_parts"])
        reworded = values.keys() & {"text", "title", "path", "fix", "project", "created_at"}
        if reworded:
            keywords.remove(self._db, seqs)
        assignments = ", ".join(f"{name} = ?" for name in values)
        self._db.execute(
            f"UPDATE memories SET {assignments} WHERE id = ?", (*values.values(), memory)
        )
        if reworded:
            keywords.add(self._db, seqs)
        self._changed(seqs)

    def touch(self, memory: str) -> None:
        """Tell the journal's followers that something about it has changed in another table."""
        self._changed(self._seqs([memory]))

    def reassign(self, memories: Sequence[str], project: str) -> list[int]:
        """Move memories to another project, and return their seqs."""
        seqs = self._seqs(memories)
        self._db.execute(
            f"UPDATE memories SET project = ? WHERE seq {AMONG}", (project, as_json(seqs))
        )
        self._changed(seqs)
        return seqs

    def remove(self, memories: Sequence[str]) -> None:
        """Drop memories, and their rows in every other table. What they superseded stays so."""
        seqs = self._seqs(memories)
        related = self._db.column(
            f"SELECT source FROM relations WHERE target {AMONG}", as_json(memories)
        )
        self._changed([*self._seqs(related), *seqs])
        keywords.remove(self._db, seqs)
        self._db.execute(f"DELETE FROM memories WHERE seq {AMONG}", (as_json(seqs),))
        self._db.execute("UPDATE totals SET memories = memories - ?", (len(seqs),))

    def relate(self, source: str, type: RelationType, target: str) -> None:
        self._db.execute("INSERT OR IGNORE INTO relations VALUES (?, ?, ?)", (source, type, target))
        self._relation_changed(source, type, target)

    def unrelate(self, source: str, type: RelationType, target: str) -> None:
        self._db.execute(
            "DELETE FROM relations WHERE source = ? AND type = ? AND target = ?",
            (source, type, target),
        )
        self._relation_changed(source, type, target)

    def get(self, memory: str) -> Memory | None:
        return next(iter(self._read("WHERE id = ?", memory).values()), None)

    def existing(self, memories: Sequence[str]) -> set[str]:
        return set(self._db.column(f"SELECT id FROM memories WHERE id {AMONG}", as_json(memories)))

    def at(self, seqs: Iterable[int]) -> dict[int, Memory]:
        return self._read(f"WHERE seq {AMONG}", as_json(list(seqs)))

    def find(self, given: str) -> Memory:
        """The memory with this id, or the only one whose id begins so."""
        last = given + "\U0010ffff" * (len(given) >= _SHORTEST_PREFIX)
        found = list(self._read("WHERE id BETWEEN ? AND ? LIMIT 2", given, last).values())
        if len(found) == 1:
            return found[0]
        if found:
            raise BadInput(f"more than one memory has an id that begins {given!r}; give more of it")
        raise BadInput(f"no memory has the id {given[:80]!r}; `riffle list` shows the ids")

    def listing(self, wanted: ListMemories) -> list[Memory]:
        """Most important first, then newest."""
        found = self._read(
            """WHERE importance >= ?1 AND +importance <= ?2 AND (?3 IS NULL OR kind = ?3)
                 AND (?4 IS NULL OR project = ?4)
                 AND (?5 IS NULL OR ?5 = (SELECT type FROM events WHERE id = memories.event))
                 AND (importance, created_at, seq) < (?7, ?8, ?9)
               ORDER BY importance DESC, created_at DESC, seq DESC LIMIT ?6""",
            wanted.min_importance,
            wanted.max_importance,
            wanted.kind,
            wanted.project,
            wanted.event_type,
            wanted.limit or -1,
            *(wanted.after or (wanted.max_importance + 1, 0, 0)),
        )
        return list(found.values())

    def page(self, wanted: ListMemories) -> tuple[list[Memory], tuple[int, float, int] | None]:
        """The start of the listing, and where to go on from if there may be more."""
        found = self.listing(replace(wanted, limit=min(wanted.limit or _PAGE, _PAGE)))
        if len(found) < _PAGE or wanted.limit == _PAGE:
            return found, None
        place = "SELECT importance, created_at, seq FROM memories WHERE id = ?"
        return found, self._db.execute(place, (found[-1].id,)).fetchone()

    def related_from(self, memory: str) -> list[dict[str, str]]:
        rows = self._db.execute("SELECT type, source FROM relations WHERE target = ?", (memory,))
        return [{"type": type, "from": source} for type, source in rows]

    def importance_parts(self, memory: str) -> dict[str, float]:
        parts = self._db.value("SELECT importance_parts FROM memories WHERE id = ?", memory)
        return msgspec.json.decode(parts or "{}", type=dict[str, float])

    def is_personal(self, memory: str) -> bool:
        """Whether a person stated or approved it."""
        personal = """source = 'user' OR kind = 'note' OR approved OR author NOT NULL OR EXISTS (
            SELECT 1 FROM rules WHERE memory = id AND origin = 'prompt' AND state = 'active')"""
        return bool(self._db.value(f"SELECT {personal} FROM memories WHERE id = ?", memory))

    def stale_changes(self, before: float, below: int, seqs: tuple[int, int]) -> list[str]:
        """Old `change` memories of little importance, which no person has had a hand in."""
        return self._db.column(
            """SELECT id FROM memories NOT INDEXED WHERE seq BETWEEN ? AND ?
                 AND kind = 'change' AND created_at < ? AND importance < ?
                 AND NOT approved AND id NOT IN (SELECT source FROM relations)
                 AND id NOT IN (SELECT target FROM relations)""",
            *seqs,
            before,
            below,
        )

    def count(self) -> int:
        self._db.flush()
        return int(self._db.value("SELECT memories FROM totals"))

    def _relation_changed(self, source: str, type: RelationType, target: str) -> None:
        if type == "supersedes":
            self._db.execute(
                """UPDATE memories SET superseded = EXISTS (
                       SELECT 1 FROM relations WHERE target = ?1 AND type = 'supersedes')
                   WHERE id = ?1""",
                (target,),
            )
        self._changed(self._seqs([source, target]))

    def _changed(self, seqs: Iterable[int]) -> None:
        self._db.insert("REPLACE INTO journal (memory)", list(zip(seqs)))
        self._db.advance()

    def _seqs(self, memories: Sequence[str]) -> list[int]:
        self._db.flush()  # a row is indexed before it is changed
        return self._db.column(f"SELECT seq FROM memories WHERE id {AMONG}", as_json(memories))

    def _read(self, clause: str, *parameters: object) -> dict[int, Memory]:
        rows = {
            seq: dict(zip(_FIELDS, row, strict=True))
            for seq, *row in self._db.execute(f"{_SELECT} {clause}", parameters)
        }
        relations = defaultdict(list)
        for source, type, target in self._db.execute(
            f"SELECT source, type, target FROM relations WHERE source {AMONG}",
            (as_json([row["id"] for row in rows.values()]),),
        ):
            relations[source].append(Relation(type, target))
        for row in rows.values():
            row["created_at"] = moment(row["created_at"])
            row["lesson"] = bool(row["lesson"]) if row["kind"] == "failure" else None
            row["superseded"] = bool(row["superseded"])
            row["relations"] = tuple(relations.get(row["id"], ()))
        return {seq: Memory(**row) for seq, row in rows.items()}


@handles(ListMemories)
def _list(tx: Transaction, request: ListMemories) -> dict[str, Any]:
    if request.is_paged:
        return dict(zip(("memories", "next"), tx.store.memories.page(request), strict=True))
    return {"memories": tx.store.memories.listing(request)}


@handles(ShowMemory)
def _show(tx: Transaction, request: ShowMemory) -> dict[str, Any]:
    memories, events = tx.store.memories, tx.store.events
    memory = memories.find(request.id)
    chain = events.chain(memory.id)
    if not chain and memory.event:
        chain = events.listing(ListEvents(id=memory.event))
    return msgspec.structs.asdict(memory) | {
        "chain": chain,
        "importance_parts": memories.importance_parts(memory.id),
        "related_from": memories.related_from(memory.id),
    }


@handles(Reindex)
def _reindex(tx: Transaction, _: Reindex) -> dict[str, int]:
    return {"memories": tx.store.memories.reindex()}
