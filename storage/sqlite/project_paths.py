"""Gives ids to projects that are named by a path, as in a store or an export of version 1."""

import os
from collections.abc import Iterator
from functools import cache

from msgspec.structs import replace

from ...adapters.checkouts import read_checkout, with_history
from ...adapters.folders import unescaped
from ...adapters.projects import work_tree_of
from ...base.decoding import escaped
from ...domain.projects import clues
from ...domain.projects.paths import parents
from ...messages.events import Workspace
from ...messages.projects import Checkout
from .store import Store

_PENDING = "projects.are_paths"


def upgrade_projects(store: Store, now: float) -> None:
    """Finish the migration from version 1, if it is not finished."""
    if store.marks.get(_PENDING, False):
        for _ in assign_ids(store, now):
            pass
        store.marks.set(_PENDING, False)


def assign_ids(store: Store, now: float) -> Iterator[None]:
    """Replace each path in a `project` column by an id, and join what is one project.

    It yields wherever its transaction may be committed.
    """
    store.database.flush()
    query = "SELECT DISTINCT project FROM {} WHERE project GLOB '/*'"
    paths: set[str] = set()
    for table in store.projects.tables():
        paths.update(store.database.column(query.format(table)))
        yield
    checkouts = {path: _checkout_of(store, path) for path in sorted(paths)}
    started_in = {p: _started_in(store, p) for p, one in checkouts.items() if not one.is_git}
    ids: dict[str, str] = {}
    # A missing folder is recognised in the history of those that are there, so those go first.
    for path in sorted(checkouts, key=lambda path: checkouts[path].folder_id is None):
        if not started_in.get(path):
            ids[path] = _register(store, path, checkouts[path], now)
            _move(store, path, ids[path])
            yield
    for path, start in started_in.items():  # in order, so a parent has its id by now
        if start:
            ids[path] = store.projects.find(ids[start]).id
            _move(store, path, ids[path])
    for project in {store.projects.find(id).id for id in ids.values()}:
        store.projects.deduplicate(project)
        yield


def _checkout_of(store: Store, path: str) -> Checkout:
    """What is at `path`, unless the stored commits show that it was another repository."""
    checkout = with_history(read_checkout(path, Workspace(path)))
    commits = store.database.execute(
        "SELECT created_at, text FROM memories WHERE project = ? AND kind = 'commit' ORDER BY 1",
        (path,),
    )
    stored = [clues.of_message(*commit) for commit in commits]
    if not stored or checkout.problem or not checkout.history.isdisjoint(stored):
        return checkout
    return Checkout(path, path, is_git=True, clues=(stored[-1],))


def _register(store: Store, path: str, checkout: Checkout, now: float) -> str:
    if checkout.folder_id or not checkout.is_git or not os.path.exists(unescaped(path)):
        return store.projects.register(checkout, now)
    # Something else has its path now, and keeps it.
    former = f"{path}.before"
    return store.projects.register(replace(checkout, path=former, main=former), now)


def _started_in(store: Store, path: str) -> str | None:
    """The folder above `path` in which every session that wandered there was started."""
    starts = store.database.column(
        """SELECT DISTINCT (SELECT project FROM events WHERE session = visit.session
                            AND project NOT NULL ORDER BY at, seq)
           FROM (SELECT session FROM events WHERE project = ?1
                 UNION SELECT session FROM memories WHERE project = ?1) AS visit""",
        path,
    )
    return starts[0] if len(starts) == 1 and starts[0] in parents(path) else None


def _move(store: Store, path: str, project: str) -> None:
    """Move the rows of `path` to `project`, with their files' paths made relative."""
    files = store.database.execute(
        """SELECT id, kind, text, memories.path, work_tree FROM memories
           LEFT JOIN files ON files.path = CAST(memories.path AS BLOB)
           WHERE project = ? AND kind IN ('document', 'change') AND memories.path GLOB '/*'""",
        (path,),
    )
    top_of = cache(work_tree_of)
    for memory, kind, text, file, work_tree in files.fetchall():
        top = os.fsdecode(work_tree) if work_tree else top_of(os.path.dirname(file))
        relative = store.projects.relative(project, file)
        shown = text.partition("\n")[0].removeprefix("Changed ")
        if kind == "change" and file.endswith(f"/{shown}"):
            relative = shown
        elif top and (work_tree or read_checkout(top).main == path):
            relative = file.removeprefix(f"{escaped(top)}/")
        store.memories.update(memory, path=relative.removeprefix(f"{path}/"))
    store.projects.reassign(path, project)
