"""What this store remembers of the server: its link, its cursors, and each record's base."""

from collections.abc import Iterable, Sequence

import msgspec
from msgspec.structs import replace

from ....domain.sharing.merging import summary_of_body
from ....messages.sync import (
    BrainBases,
    Forgotten,
    OpenSync,
    ReadBrain,
    SyncCursors,
    SyncLink,
    SyncRecord,
)
from ..database import AMONG, as_json
from ..handlers import Transaction, handles
from ..store import Store

CURSORS = "sync.cursors"
FEEDS = "sync.feeds"
HAS_ARRIVALS = "sync.has_arrivals"  # set until what was waiting to be sent has been weighed again
FORGOTTEN = summary_of_body(Forgotten())
_LINK, _LAST_LINK = "sync.link", "sync.last_link"


def link_of(store: Store) -> SyncLink | None:
    return _link_at(store, _LINK)


def left_out(store: Store, given: Iterable[str] | None = None) -> frozenset[str]:
    """The present ids of the projects that are not synced."""
    link, merged = link_of(store), store.projects.load().merged
    ids = given if given is not None else link.left_out if link else ()
    return frozenset(merged.get(id, id) for id in ids)


def local_project(store: Store, project: str | None) -> str | None:
    return project and store.projects.load().merged.get(project, project)


def bases_of(store: Store, keys: Sequence[str]) -> dict[str, str | None]:
    query = f"SELECT key, base FROM synced WHERE key {AMONG}"
    return dict(store.database.execute(query, (as_json(keys),)))


def bases_for(store: Store, records: Sequence[SyncRecord]) -> dict[str, str | None]:
    """What to merge each record against, for those that have been exchanged before.

    One that this machine has seen or sent is its own base, so that what is here stands.
    """
    by_key = {record.key: record for record in records}
    rows = store.database.execute(
        f"SELECT key, version, base, sent FROM synced WHERE key {AMONG}", (as_json(list(by_key)),)
    )
    bases = {}
    for key, version, base, sent in rows:
        theirs = summary_of_body(by_key[key].body)
        bases[key] = theirs if theirs == sent or by_key[key].version <= version else base
    return bases


def save_bases(store: Store, records: Sequence[SyncRecord]) -> None:
    """Record that the server has these."""
    rows = [(one.key, one.version, summary_of_body(one.body)) for one in records]
    store.database.execute(
        """INSERT INTO synced (key, version, base, memory)
           SELECT key, version, base, (SELECT seq FROM memories WHERE id = key) FROM (
               SELECT json_extract(value, '$[0]') AS key, json_extract(value, '$[1]') AS version,
                      json_extract(value, '$[2]') AS base FROM json_each(?)) WHERE true
           ON CONFLICT DO UPDATE SET version = excluded.version, base = excluded.base, sent = NULL,
                                     memory = coalesce(excluded.memory, memory), revision = NULL""",
        (as_json(rows),),
    )


def _link_at(store: Store, mark: str) -> SyncLink | None:
    fields: dict[str, object] = store.marks.get(mark, {})
    return msgspec.convert(fields, SyncLink) if fields else None


@handles(OpenSync)
def _open(tx: Transaction, request: OpenSync) -> SyncCursors:
    store, link, last = tx.store, request.link, _link_at(tx.store, _LAST_LINK)
    cursors = store.marks.get(CURSORS, SyncCursors())
    if link == link_of(store) and not request.has_lost:
        return cursors
    is_another = link and last and (link.server, link.role) != (last.server, last.role)
    if link is None or is_another:  # they could no longer follow their authors
        store.memories.remove(
            store.database.column("SELECT id FROM memories WHERE author NOT NULL")
        )
        store.marks.set(FEEDS, {})
    if request.has_lost or is_another:
        store.database.execute("UPDATE synced SET base = NULL, sent = NULL, revision = NULL")
        if is_another:  # versions say nothing across servers, and its team was shared nothing
            store.database.execute("UPDATE synced SET version = 0")
            store.database.execute("DELETE FROM shares WHERE audience = 'team'")
        cursors = SyncCursors()
    elif link and last and left_out(store, last.left_out) - left_out(store, link.left_out):
        cursors = replace(cursors, version=0, journal=0)  # both passed over a project
    store.marks.set(CURSORS, cursors)
    store.marks.set(_LINK, link or {})
    store.marks.set(_LAST_LINK, link or last or {})
    return cursors


@handles(BrainBases)
def _brain_bases(tx: Transaction, _: BrainBases) -> ReadBrain:
    rows = tx.store.database.execute(
        """SELECT key, coalesce(base, '') FROM synced
           WHERE key GLOB 'page:*' OR key GLOB 'decision:*'"""
    )
    return ReadBrain(dict(rows), left_out(tx.store))
