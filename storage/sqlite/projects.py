"""The projects and their aliases, and moving rows from one project to another."""

import os
from typing import Any

import msgspec
from msgspec import Struct
from msgspec.structs import astuple, replace

from ...adapters.checkouts import LocalDisk, ProjectFinder, folder_of, is_present
from ...base.errors import BadInput
from ...base.spelling import did_you_mean
from ...domain.projects.matching import combined, match, match_foreign, separated
from ...domain.projects.paths import parents
from ...domain.projects.questions import question_about
from ...domain.recurrence.shortlist import key_of
from ...domain.text.redaction import redact
from ...messages.projects import (
    Checkout,
    ListProjects,
    Match,
    MergeProjects,
    Project,
    ProjectMap,
    RegisterCheckout,
    RegisterName,
    RenameProject,
    ResolveProject,
    SessionFolder,
)
from .database import Database, as_json
from .handlers import Transaction, handles
from .marks import Marks
from .memories import Memories
from .triage import Proposals
from .watching import Files

_REVISION = "projects.revision"
_MAX_NAME = 100
_WITHDRAW = (
    "DELETE FROM proposals WHERE type = 'project' AND instr(pattern, ?) AND instr(pattern, ?)"
)
_COLUMNS = Project.__struct_fields__


class _Undo(Struct, frozen=True):
    source: Project
    target: Project
    memories: list[str]


class Projects:
    """Keeps the `ProjectMap`. A merge rewrites every table that has a `project` column."""

    def __init__(self, database: Database, memories: Memories) -> None:
        self._db, self._memories, self._marks = database, memories, Marks(database)
        self._proposals, self._files = Proposals(database), Files(database)
        self._loaded: tuple[str, ProjectMap] = "", ProjectMap()

    def load(self) -> ProjectMap:
        """Every project. It is the same object for as long as none has changed."""
        revision = self._marks.get(_REVISION, "")
        if revision != self._loaded[0]:
            projects = map(_from_row, self._db.execute("SELECT * FROM projects ORDER BY rowid"))
            merged = dict(self._db.execute("SELECT source, target FROM project_merges"))
            self._loaded = revision, ProjectMap({one.id: one for one in projects}, merged)
        return self._loaded[1]

    def relative(self, project: str | None, path: str) -> str:
        """`path` from the top of the project's checkout that holds it, if one does."""
        known = self.load()
        owner = known.get(project or "")
        for folder in parents(path) if owner else ():
            if known.by_path.get(folder) is owner:
                return path[len(folder) :].lstrip("/")
        return path

    def owner_of(self, path: str) -> str | None:
        """The project of the nearest known folder above `path`."""
        by_path = self.load().by_path
        return next((by_path[folder].id for folder in parents(path) if folder in by_path), None)

    def folder_of(self, id: str | None) -> str | None:
        """A folder of the project that is still there."""
        project = self.load().get(id or "")
        return folder_of(project) if project else None

    def start_of(self, session: str) -> str | None:
        """The folder in which a session was started, if its start is on record."""
        folder: str | None = self._db.value(
            """SELECT json_extract(payload, '$.cwd') FROM events
               WHERE session = ? AND type = 'session_started'
                 AND ifnull(json_extract(payload, '$.source'), 'startup') IN ('startup', 'resume')
               ORDER BY at DESC""",
            session,
        )
        return folder

    def register(self, checkout: Checkout, now: float) -> str:
        """The id of the checkout's project, which is created or given new aliases as needed."""
        found = match(self.load(), checkout, LocalDisk())
        if found.split_from:
            former = self.load().projects[found.split_from]
            paths = tuple(one for one in former.paths if one.folder_id != checkout.folder_id)
            self.save(replace(former, paths=paths))
            self._files.drop_below(checkout.path)  # the next scan gives it its own documents
        return self._apply(found, now)

    def adopt(self, foreign: Project, now: float) -> str:
        """The id here of another machine's project. Its own id is kept as an alias."""
        mine = self._apply(match_foreign(self.load(), foreign, LocalDisk()), now)
        if mine != foreign.id:
            self._redirect(foreign.id, mine)
        return mine

    def add_alias(self, former: str, project: str) -> bool:
        """Have another machine's former id lead to `project`, unless it means something here."""
        known = self.load()
        if (
            (target := known.get(project))
            and not known.get(former)
            and not self.has_memories(former)
        ):
            self._redirect(former, target.id)
            return True
        return False

    def attach(self, folder: str, now: float) -> None:
        """Record `folder` if it is a checkout of a known project. It never creates one."""
        checkout, found = ProjectFinder().find(self.load(), folder)
        if checkout.folder_id and found.project.id in self.load().projects:
            self.register(checkout, now)

    def find(self, given: str) -> Project:
        """The project with this id, or this name if it is only a name. Raises `BadInput`."""
        if project := self.load().get(given):
            return project
        if self.has_memories(given):
            return Project(given, given)
        hint = did_you_mean(given, (one.name for one in self.load().projects.values()))
        what = "there" if given.startswith("p-") else f"named {given[:80]!r}"
        raise BadInput(f"no project is known {what}{hint or '; `riffle projects` lists them'}")

    def names_of(self, id: str) -> list[str]:
        """Each value that has stood for the project, as an older backup may still have it."""
        known = self.load()
        paths = known.projects[id].paths if id in known.projects else ()
        merged = (old for old, new in known.merged.items() if new == id)
        return list(
            dict.fromkeys((id, *merged, *(p for one in paths for p in (one.path, one.main))))
        )

    def save(self, project: Project) -> None:
        """Store a project. A path belongs to the project that was last seen there."""
        known = self.load()
        if known.projects.get(project.id) == project:
            return
        paths = {one.path for one in project.paths}
        losers = {known.by_path[path].id for path in paths & known.by_path.keys()} - {project.id}
        changed, ids = [project], {one.folder_id for one in project.paths}
        for loser in map(known.projects.__getitem__, losers):
            kept = tuple(one for one in loser.paths if one.path not in paths)
            lost = (one for one in loser.paths if one.path in paths and one.folder_id not in ids)
            changed.append(replace(loser, paths=kept, displaced=(*loser.displaced, *lost)))
        name = project.name
        if name != project.id and not known.get(name) and self.has_memories(name):
            changed.append(Project(name, name))  # or its name would lead to the newcomer
        places = ", ".join(f"?{number}" for number, _ in enumerate(_COLUMNS, 1))
        self._db.executemany(
            f"INSERT INTO projects VALUES ({places}) "
            f"ON CONFLICT DO UPDATE SET ({', '.join(_COLUMNS)}) = ({places})",
            map(_to_row, changed),
        )
        self._touch()

    def remove(self, project: str) -> None:
        """Drop a project's aliases, as when it is forgotten."""
        self._db.execute("DELETE FROM projects WHERE id = ?", (project,))
        self._db.execute("DELETE FROM project_merges WHERE target = ?", (project,))
        self._db.execute(_WITHDRAW, (project, project))
        self._touch()

    def merge(self, source: Project, target: Project, decision: str | None = None) -> None:
        """Make `source` part of `target`. With a `decision`, `unmerge` can take it back."""
        moved = self._db.column("SELECT id FROM memories WHERE project = ?", source.id)
        self._db.execute("DELETE FROM projects WHERE id = ?", (source.id,))
        self._db.execute(_WITHDRAW, (source.id, target.id))
        self._redirect(source.id, target.id)
        self.save(combined(target, source))
        if decision:
            self._db.execute(
                "UPDATE project_merges SET decision = ?, undo = ? WHERE source = ?",
                (decision, as_json(_Undo(source, target, moved)), source.id),
            )

    def unmerge(self, decision: str) -> None:
        """Give a merged project back its aliases, and the memories that it had then."""
        query = "DELETE FROM project_merges WHERE decision = ? RETURNING target, undo"
        for target, record in self._db.execute(query, (decision,)).fetchall():
            undo = msgspec.json.decode(record, type=_Undo)
            self.save(separated(self.load().projects[target], undo.target, undo.source))
            self.save(undo.source)
            self._move_memories(undo.memories, undo.source.id)
            for one in (*undo.source.paths, *undo.target.paths):
                self._files.drop_below(one.path)  # a scan restores what the merge made one

    def reassign(self, source: str, target: str) -> None:
        """Move every row of `source` to `target`, in every table."""
        self._db.flush()
        memories = self._db.column("SELECT id FROM memories WHERE project = ?", source)
        self._move_memories(memories, target)
        self._db.execute(
            """UPDATE events SET payload = json_replace(payload, '$.project', ?2)
               WHERE project = ?1 AND payload NOT NULL""",
            (source, target),
        )
        for table in self.tables():
            update = f"UPDATE OR IGNORE {table} SET project = ? WHERE project = ?"
            self._db.execute(update, (target, source))
            self._db.execute(f"DELETE FROM {table} WHERE project = ?", (source,))

    def deduplicate(self, project: str) -> None:
        """Keep one memory of a commit or a section that came from several clones."""
        twins = self._db.execute(
            """SELECT id, first FROM (
                   SELECT id, first_value(id) OVER (
                       PARTITION BY kind, text, title, iif(kind = 'commit', created_at, path), copy
                       ORDER BY seq) AS first
                   -- A file may hold one section twice, and then keeps both.
                   FROM (SELECT *, iif(event NOT NULL, row_number() OVER (
                             PARTITION BY event, text, title ORDER BY position), 1) AS copy
                         FROM memories WHERE project = ? AND kind IN ('commit', 'document')))
               WHERE id != first AND id NOT IN (SELECT source FROM relations)
                                 AND id NOT IN (SELECT target FROM relations)""",
            (project,),
        ).fetchall()
        if twins:
            self._db.executemany(
                "UPDATE OR IGNORE file_sections SET memory = ?2 WHERE memory = ?1", twins
            )
            self._memories.remove([twin for twin, _ in twins])

    def tables(self) -> list[str]:
        """The tables that have a project's id in a column named `project`."""
        return self._db.column(
            """SELECT t.name FROM sqlite_master AS t, pragma_table_info(t.name) AS c
               WHERE t.type = 'table' AND c.name = 'project' AND c.type = 'TEXT'"""
        )

    def _apply(self, found: Match, now: float) -> str:
        project, known = found.project, self.load()
        absorbed = [known.projects[one] for one in found.absorbs]
        self.save(project)
        for source in absorbed:
            self.merge(source, self.load().projects[project.id])
        if found.doubt:
            self._proposals.offer(question_about(project, known.projects[found.doubt]), now)
        return project.id

    def _redirect(self, source: str, target: str) -> None:
        self._db.execute("UPDATE project_merges SET target = ? WHERE target = ?", (target, source))
        self._db.execute(
            "INSERT OR IGNORE INTO project_merges (source, target) VALUES (?, ?)", (source, target)
        )
        self._touch()
        self.reassign(source, target)
        self.deduplicate(target)

    def _move_memories(self, memories: list[str], project: str) -> None:
        seqs = as_json(self._memories.reassign(memories, project))
        self._db.execute(
            "UPDATE settled_words SET project = ? WHERE memory IN (SELECT value FROM json_each(?))",
            (key_of(project), seqs),
        )

    def has_memories(self, project: str) -> bool:
        return bool(self._db.value("SELECT 1 FROM memories WHERE project = ?", project))

    def _touch(self) -> None:
        # Random, so that a map loaded in a transaction that is rolled back is never used again.
        self._marks.set(_REVISION, os.urandom(8).hex())


def _to_row(project: Project) -> list[object]:
    return [as_json(value) if isinstance(value, tuple) else value for value in astuple(project)]


def _from_row(row: tuple[Any, ...]) -> Project:
    id, name, is_git, *aliases = row
    values = id, name, bool(is_git), *map(msgspec.json.decode, aliases)
    return msgspec.convert(dict(zip(_COLUMNS, values, strict=True)), Project)


@handles(RegisterCheckout)
def _register(tx: Transaction, request: RegisterCheckout) -> str:
    return tx.store.projects.register(request.checkout, tx.now)


@handles(RegisterName)
def _register_name(tx: Transaction, request: RegisterName) -> None:
    tx.store.projects.save(Project(request.name, request.name))


@handles(SessionFolder)
def _session_folder(tx: Transaction, request: SessionFolder) -> str | None:
    return tx.store.projects.start_of(request.session)


@handles(ListProjects)
def _list(tx: Transaction, request: ListProjects) -> dict[str, list[dict[str, Any]]]:
    projects = tx.store.projects
    if request.cwd and not tx.home.paused:
        projects.attach(request.cwd, tx.now)
    query = "SELECT DISTINCT project FROM memories WHERE project NOT NULL"
    names = {name: Project(name, name) for name in tx.store.database.column(query)}
    listed = [_described(tx, one) for one in {**names, **projects.load().projects}.values()]
    return {"projects": sorted(listed, key=lambda one: (one["name"].casefold(), one["id"]))}


@handles(ResolveProject)
def _resolve(tx: Transaction, request: ResolveProject) -> dict[str, Any]:
    return _described(tx, tx.store.projects.find(request.project))


@handles(RenameProject)
def _rename(tx: Transaction, request: RenameProject) -> dict[str, Any]:
    projects, name = tx.store.projects, redact(request.name.strip())
    project = projects.find(request.project)
    if not 0 < len(name) <= _MAX_NAME or not name.isprintable() or name[0] in "/.~":
        raise BadInput(
            f"a name is one line of up to {_MAX_NAME} characters that does not begin like a path"
        )
    known = projects.load()
    others = [one for one in known.projects.values() if one.id != project.id]
    is_taken = name != project.id and not known.get(name) and projects.has_memories(name)
    if is_taken or any(name in (one.id, one.name) for one in others):
        raise BadInput(f"another project is named {name}; choose a new name, or merge the two")
    projects.save(project := replace(project, name=name))
    return _described(tx, project)


@handles(MergeProjects)
def _merge(tx: Transaction, request: MergeProjects) -> dict[str, Any]:
    projects = tx.store.projects
    source, target = projects.find(request.project), projects.find(request.into)
    if source.id == target.id:
        raise BadInput(f"both are the project {target.name} already; there is nothing to merge")
    projects.merge(source, target)
    return _described(tx, projects.find(target.id))


def _described(tx: Transaction, project: Project) -> dict[str, Any]:
    count = "SELECT count(*) FROM memories WHERE project = ?"
    paths = sorted(project.paths, key=lambda one: not is_present(one))
    return {
        "id": project.id,
        "name": project.name,
        "paths": [one.path for one in paths],
        "folder": folder_of(project),
        "remotes": project.remotes,
        "memories": tx.store.database.value(count, project.id),
    }
