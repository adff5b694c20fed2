"""Reads a memory's rows as one `MemoryCopy`, and writes one back as rows."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

import msgspec

from ....domain.learning.trust import starting_confidence
from ....domain.rules.parsing import as_rule
from ....messages.memories import RelationType
from ....messages.sync import FailureFacts, MemoryCopy
from ..database import AMONG, as_json
from ..memories import digest_of
from ..store import Store

_NOTE = "note:"  # a wiki note has an id of its own on each machine, so it goes by its digest
_OF_MEMORY = (
    "kind",
    "text",
    "title",
    "quote",
    "project",
    "session",
    "source",
    "created_at",
    "importance",
    "occurrences",
    "fix",
    "approved",
    "superseded",
)
_OF_RULE = ("state", "origin", "is_global", "pinned", "until", "said_at")
_OF_FAILURE = ("command_length", "fix_kind", "fixed_at")
_FACTS = FailureFacts.__struct_fields__[:-1]
_COLUMNS = (*_OF_MEMORY, *_OF_RULE, *_OF_FAILURE, "lesson")
_READ = f"""
    SELECT id, {", ".join((*_COLUMNS, *_FACTS))},
           EXISTS (SELECT 1 FROM shares WHERE memory = id AND audience = 'team')
    FROM memories LEFT JOIN rules ON rules.memory = id LEFT JOIN failures ON failures.memory = id
    WHERE id {AMONG} AND kind IN ('statement', 'correction', 'failure')"""


def read_copies(store: Store, ids: Sequence[str]) -> dict[str, MemoryCopy]:
    database, given = store.database, (as_json(ids),)
    relations, keys = _relations_from(store, ids), defaultdict(list)
    query = f"SELECT memory, key FROM failure_keys WHERE memory {AMONG} ORDER BY key"
    for memory, key in database.execute(query, given):
        keys[memory].append(key)
    copies = {}
    for id, *row, is_shared in database.execute(_READ, given):
        fields = dict(zip(_COLUMNS, row, strict=False))
        facts = dict(zip(_FACTS, row[len(_COLUMNS) :], strict=True))
        if facts["parts"]:
            fields["failure"] = facts | {
                "parts": msgspec.json.decode(facts["parts"]),
                "keys": keys[id],
            }
        if fields["state"] == "expired":  # each machine tells that by its own clock
            fields["state"] = "active"
        fields |= {"is_shared": is_shared, "relations": sorted(relations[id])}
        present = {name: value for name, value in fields.items() if value is not None}
        copies[id] = msgspec.convert(present, MemoryCopy, strict=False)
    return copies


def add_copies(
    store: Store, copies: Mapping[str, MemoryCopy], now: float, author: str | None = None
) -> None:
    """Store memories that are not here. Their relations wait for `attach_relations`."""
    store.database.insert(
        f"INSERT INTO memories (id, confidence, author, lesson, {', '.join(_OF_MEMORY)})",
        [
            (
                id,
                starting_confidence(copy.kind, copy.source),
                author,
                copy.lesson if copy.kind == "failure" else None,
                *(getattr(copy, name) for name in _OF_MEMORY),
            )
            for id, copy in copies.items()
        ],
    )
    query = f"SELECT seq FROM memories WHERE id {AMONG} ORDER BY seq"
    store.memories.index(store.database.column(query, as_json(list(copies))))
    for id, copy in copies.items():
        if copy.state or copy.failure or copy.relations or copy.is_shared:
            _write_details(store, id, None, copy, now)


def update_copy(store: Store, id: str, old: MemoryCopy, new: MemoryCopy, now: float) -> None:
    names = (*_OF_MEMORY, "lesson")
    changes: Any = {n: getattr(new, n) for n in names if getattr(new, n) != getattr(old, n)}
    if changes:
        store.memories.update(id, **changes)
    store.memories.touch(id)
    if new.text != old.text:
        store.rules.parse_again(memory=id)
        store.recurrence.claims.reworded(id)
    _write_details(store, id, old, new, now)
    store.rules.refresh_copies([id])


def attach_relations(store: Store, now: float) -> None:
    """Make each waiting relation whose target is here by now."""
    database = store.database
    waiting = database.execute(
        """SELECT source, type, target FROM waiting_relations
           WHERE target GLOB 'note:*' OR target IN (SELECT id FROM memories)"""
    ).fetchall()
    notes = _notes_by_name(store) if any(t.startswith(_NOTE) for *_, t in waiting) else {}
    for source, type, name in waiting:
        if (target := notes.get(name, name)).startswith(_NOTE):
            continue
        database.execute(
            "DELETE FROM waiting_relations WHERE (source, type, target) = (?, ?, ?)",
            (source, type, name),
        )
        if type == "supersedes" and store.proposals.supersedes(target, source):
            _reinstate(store, source, now)
        store.memories.relate(source, type, target)
        store.rules.refresh_copies([target])


def _reinstate(store: Store, winner: str, now: float) -> None:
    """Two machines decided one conflict in opposite ways. The first to reach the server stands."""
    above = "SELECT source FROM relations WHERE target = ? AND type = 'supersedes'"
    for loser in store.database.column(above, winner):
        store.memories.unrelate(loser, "supersedes", winner)
    if (rule := store.rules.get(winner)) and rule.state == "overturned":
        store.rules.update(winner, now, state="active")
    store.rules.refresh_copies([winner])


def _write_details(
    store: Store, id: str, old: MemoryCopy | None, new: MemoryCopy, now: float
) -> None:
    database = store.database
    if new.state and new.origin:
        if not (old and old.state):
            store.rules.add(id, as_rule(new.text), new.origin, new.said_at or 0, now)
        if old or (new.state, new.is_global, new.pinned, new.until) != ("active", 0, 0, None):
            store.rules.update(
                id,
                now,
                state=new.state,
                is_global=new.is_global,
                pinned=new.pinned,
                until=new.until,
                said_at=new.said_at or 0,
            )
    if facts := new.failure:
        row = {name: getattr(new, name) for name in _OF_FAILURE}
        row |= {name: getattr(facts, name) for name in _FACTS} | {"parts": as_json(facts.parts)}
        columns, places = ", ".join(row), ", ".join(f":{name}" for name in row)
        # It is not folded here, or two machines could each fold away the one that the other keeps.
        database.execute(
            f"""INSERT INTO failures (memory, is_foldable, {columns}) VALUES (:id, 0, {places})
                ON CONFLICT DO UPDATE SET ({columns}) = ({places})""",
            row | {"id": id},
        )
        store.failures.drop_keys(id)
        database.insert("INSERT OR IGNORE INTO failure_keys", [(key, id) for key in facts.keys])
    if new.is_shared:
        database.execute("INSERT OR IGNORE INTO shares VALUES (?, 'team', NULL)", (id,))
    elif old and old.is_shared:
        database.execute("DELETE FROM shares WHERE memory = ? AND audience = 'team'", (id,))

    before = {*(old.relations if old else ())}
    for type, name in before - {*new.relations}:
        database.execute(
            "DELETE FROM waiting_relations WHERE (source, type, target) = (?, ?, ?)",
            (id, type, name),
        )
        target = _notes_by_name(store).get(name, name) if name.startswith(_NOTE) else name
        store.memories.unrelate(id, type, target)
        store.rules.refresh_copies([target])
    added = [(id, *relation) for relation in {*new.relations} - before]
    database.insert("INSERT OR IGNORE INTO waiting_relations", added)


def _relations_from(store: Store, ids: Sequence[str]) -> dict[str, set[tuple[RelationType, str]]]:
    """Less restatements, which each machine finds for itself."""
    rows = store.database.execute(
        """SELECT relations.source, type, target, iif(kind = 'note', text, NULL)
           FROM relations CROSS JOIN memories ON id = target
           WHERE relations.source IN (SELECT value FROM json_each(?1)) AND type != 'restates'
             AND (kind = 'note' OR memories.source != 'file')
           UNION ALL SELECT *, NULL FROM waiting_relations
           WHERE source IN (SELECT value FROM json_each(?1))""",
        (as_json(ids),),
    )
    relations = defaultdict(set)
    for source, type, target, note in rows:
        relations[source].add((type, target if note is None else _name_of_note(note)))
    return relations


def _notes_by_name(store: Store) -> dict[str, str]:
    rows = store.database.execute(
        "SELECT text, id FROM memories WHERE path IS NOT NULL AND kind = 'note'"
    )
    return {_name_of_note(text): id for text, id in rows}


def _name_of_note(text: str) -> str:
    return f"{_NOTE}{digest_of('note', text)}"
