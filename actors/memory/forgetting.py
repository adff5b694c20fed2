"""`forget`: out of the store, the dead letters and the backups. A kill midway is mended later."""

from contextlib import closing
from pathlib import Path

from ...config.home import Home
from ...messages.maintenance import Erase, ResolveIds
from ...storage.backups import backups_of, remove_backup
from ...storage.dead_letters import DeadLetters
from ...storage.sqlite.database import Damaged, open_for_writing
from ...storage.sqlite.migrations import migrate
from ...storage.sqlite.store import Store

_UNWIPED_MEMORIES = "forgetting.memories"
_UNWIPED_PROJECTS = "forgetting.projects"


def choose(store: Store, request: ResolveIds) -> tuple[str, ...]:
    """One unknown id refuses them all. Forgetting a memory a second time is no fault."""
    named = [
        id if store.forgetting.is_buried(id) else store.memories.find(id).id for id in request.ids
    ]
    of_project = store.forgetting.of_project(request.project) if request.project else []
    return tuple(dict.fromkeys([*named, *of_project]))


def erase(store: Store, home: Home, request: Erase) -> None:
    quotes = store.forgetting.quotes(request.memories, request.project)
    DeadLetters(home).drop_quoting(quotes, request.project)
    store.forgetting.erase(request.memories, request.project)
    store.marks.set(_UNWIPED_MEMORIES, [*store.marks.get(_UNWIPED_MEMORIES, []), *request.memories])
    if request.project:
        store.files.drop_below(request.project)
        store.marks.set(
            _UNWIPED_PROJECTS, [*store.marks.get(_UNWIPED_PROJECTS, []), request.project]
        )


def finish(store: Store, home: Home) -> None:
    """Wipe what has been erased since this last succeeded."""
    with store.transaction():
        memories: list[str] = store.marks.get(_UNWIPED_MEMORIES, [])
        projects: list[str] = store.marks.get(_UNWIPED_PROJECTS, [])
        tombstones = store.forgetting.tombstones(memories)
    if not memories and not projects:
        return
    store.forgetting.wipe()
    for backup in backups_of(home):
        try:
            _erase_from(backup, tombstones, projects)
        except Damaged:
            remove_backup(backup)  # it is no way back, and it may hold the text
    with store.transaction():
        store.marks.set(_UNWIPED_MEMORIES, [])
        store.marks.set(_UNWIPED_PROJECTS, [])


def _erase_from(
    backup: Path, tombstones: list[tuple[str, str | None]], projects: list[str]
) -> None:
    with closing(open_for_writing(str(backup))) as database:
        migrate(database)
        copy = Store(database)
        with copy.transaction():
            copy.forgetting.erase(copy.forgetting.bury(tombstones), None)
            for project in projects:
                copy.forgetting.erase(copy.forgetting.of_project(project), project)
        copy.forgetting.wipe()
        database.stand_alone()
