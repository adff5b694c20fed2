"""Taking memories out of a database so that none of their bytes stay in its files."""

from collections.abc import Sequence

from ...messages.maintenance import Erase, GetUnwiped, MarkWiped, ResolveIds, Unwiped
from ..dead_letters import DeadLetters
from . import keywords
from .database import Database, Outage, as_json, naming_outages
from .handlers import Transaction, handles
from .memories import Memories, digest_of
from .passages import Passages

_AMONG = "IN (SELECT value FROM json_each(?1))"
_BLANK = "UPDATE events SET payload = NULL, reason = 'it was forgotten', project = NULL"
_SHORTEST_QUOTE = 12  # a shorter text would be found in events that have nothing to do with it
_CHECKPOINT_TRIES = 5
_UNWIPED_MEMORIES = "forgetting.memories"
_UNWIPED_PROJECTS = "forgetting.projects"


class Forgetting:
    def __init__(self, database: Database, memories: Memories) -> None:
        self._db, self._memories = database, memories

    def of_project(self, project: str) -> list[str]:
        return self._db.column("SELECT id FROM memories WHERE project = ? ORDER BY seq", project)

    def is_forgotten(self, memory: str) -> bool:
        return bool(self._db.value("SELECT 1 FROM tombstones WHERE id = ?", memory))

    def tombstones(self, memories: Sequence[str]) -> list[tuple[str, str | None]]:
        query = f"SELECT id, digest FROM tombstones WHERE id {_AMONG}"
        return self._db.execute(query, (as_json(memories),)).fetchall()

    def add_tombstones(self, tombstones: Sequence[tuple[str, str | None]]) -> list[str]:
        """Take in another database's tombstones. Returns the memories here that they stand for."""
        self._db.executemany("INSERT OR IGNORE INTO tombstones VALUES (?, ?)", tombstones)
        ids, digests = {id for id, _ in tombstones}, {digest for _, digest in tombstones if digest}
        return [
            id
            for id, kind, text in self._db.execute("SELECT id, kind, text FROM memories")
            if id in ids or (digests and digest_of(kind, text) in digests)
        ]

    def quotes(self, memories: Sequence[str], project: str | None) -> list[str]:
        """The texts of these memories as JSON writes them, but for those of the whole `project`."""
        texts = self._db.column(
            f"SELECT text FROM memories WHERE id {_AMONG} AND (?2 IS NULL OR project IS NOT ?2)",
            as_json(memories),
            project,
        )
        return [as_json(text)[1:-1] for text in texts if len(text) >= _SHORTEST_QUOTE]

    def erase(self, memories: Sequence[str], project: str | None) -> None:
        """Remove the memories and the content of their events. The ids of both stay."""
        given = (as_json(memories),)
        rows = self._db.execute(f"SELECT id, kind, text FROM memories WHERE id {_AMONG}", given)
        self._db.executemany(
            "INSERT OR IGNORE INTO tombstones VALUES (?, ?)",
            [(id, digest_of(kind, text)) for id, kind, text in rows.fetchall()],
        )
        # One that is gone already may still be in a backup or an export.
        self._db.execute(
            "INSERT OR IGNORE INTO tombstones SELECT value, NULL FROM json_each(?)", given
        )
        # A call that was counted into a memory is not in its chain, and neither is its other half.
        call = "(session, json_extract(payload, '$.invocation'))"
        self._db.execute(
            f"""{_BLANK} WHERE type IN ('tool_started', 'tool_finished')
                AND {call} IN (SELECT {call[1:-1]} FROM events WHERE memory {_AMONG})""",
            given,
        )
        self._db.execute(
            f"""{_BLANK} WHERE memory {_AMONG}
                OR id IN (SELECT event FROM memories WHERE id {_AMONG})
                OR id IN (SELECT event FROM chains WHERE memory {_AMONG}
                          EXCEPT SELECT event FROM chains WHERE memory NOT {_AMONG})""",
            given,
        )
        for quote in self.quotes(memories, project):
            self._db.execute(f"{_BLANK} WHERE instr(payload, ?)", (quote,))
        if project is not None:
            self._db.execute(f"{_BLANK} WHERE project = ?", (project,))
        said = self._db.column(f"SELECT text FROM memories WHERE id {_AMONG}", *given)
        Passages(self._db).forget((text for text in said if len(text) >= _SHORTEST_QUOTE), project)
        self._db.execute(
            """DELETE FROM tallies WHERE project = ? OR EXISTS (
                   SELECT 1 FROM events WHERE id = event AND reason = 'it was forgotten')""",
            (project,),
        )
        self._memories.remove(memories)
        keywords.scrub(self._db)

    def vacuum(self) -> None:
        """Write the file afresh and empty its log. Call it outside any transaction.

        `secure_delete` zeroes what is deleted, but not the copies left where a page was split.
        """
        with naming_outages():
            self._db.execute("PRAGMA temp_store = FILE")  # or the copy would be made in RAM
            try:
                self._db.execute("VACUUM")
            finally:
                self._db.execute("PRAGMA temp_store = MEMORY")
        if not any(self._db.checkpoint() for _ in range(_CHECKPOINT_TRIES)):
            raise Outage("another program is reading the database", "Let it finish, or close it.")


@handles(ResolveIds)
def _resolve(tx: Transaction, request: ResolveIds) -> tuple[str, ...]:
    """One unknown id refuses them all. Forgetting a memory a second time is no error."""
    forgetting, memories = tx.store.forgetting, tx.store.memories
    named = [id if forgetting.is_forgotten(id) else memories.find(id).id for id in request.ids]
    of_project = forgetting.of_project(request.project) if request.project else []
    return tuple(dict.fromkeys([*named, *of_project]))


@handles(Erase)
def _erase(tx: Transaction, request: Erase) -> None:
    store = tx.store
    quotes = store.forgetting.quotes(request.memories, request.project)
    names = store.projects.names_of(request.project) if request.project else []
    DeadLetters(tx.home).drop_quoting(quotes, request.project)
    for name in names[1:]:
        DeadLetters(tx.home).drop_quoting((), name)
    store.forgetting.erase(request.memories, request.project)
    store.marks.set(_UNWIPED_MEMORIES, [*store.marks.get(_UNWIPED_MEMORIES, []), *request.memories])
    if project := request.project:
        for name in names:
            store.files.drop_below(name)
        store.projects.remove(project)
        store.marks.set(_UNWIPED_PROJECTS, [*store.marks.get(_UNWIPED_PROJECTS, []), *names])


@handles(GetUnwiped)
def _unwiped(tx: Transaction, _: GetUnwiped) -> Unwiped:
    tombstones = tx.store.forgetting.tombstones(tx.store.marks.get(_UNWIPED_MEMORIES, []))
    return Unwiped(tuple(tombstones), tuple(tx.store.marks.get(_UNWIPED_PROJECTS, [])))


@handles(MarkWiped)
def _mark_wiped(tx: Transaction, request: MarkWiped) -> None:
    """What was erased while the wipe was under way stays marked."""
    memories = {id for id, _ in request.wiped.tombstones}
    for mark, wiped in ((_UNWIPED_MEMORIES, memories), (_UNWIPED_PROJECTS, request.wiped.projects)):
        waiting: list[str] = tx.store.marks.get(mark, [])
        tx.store.marks.set(mark, [name for name in waiting if name not in wiped])
