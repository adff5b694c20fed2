"""What has been read of the watched files, so that a scan can tell what is new."""

from collections.abc import Iterable
from os import fsdecode, fsencode
from typing import NamedTuple

from ...base.decoding import escaped
from ...messages.watching import (
    AcceptedPrefixes,
    FileStamp,
    GetWatchState,
    LastCommit,
    MemoriesOfFile,
    SeenUntil,
    WatchState,
)
from .database import Database
from .handlers import Transaction, handles


class StoredSection(NamedTuple):
    id: str
    text: str
    title: str | None
    position: int | None
    path: str
    project: str | None


class Files:
    def __init__(self, database: Database) -> None:
        self._db = database

    def stored(self) -> WatchState:
        documents = self._db.execute(
            "SELECT path, stamp, volume, work_tree FROM files WHERE stamp IS NOT NULL"
        )
        folders = self._db.execute("SELECT path, seen_until, last_commit FROM folders").fetchall()
        return WatchState(
            documents=[
                (fsdecode(path), FileStamp(stamp, volume, work_tree and fsdecode(work_tree)))
                for path, stamp, volume, work_tree in documents
            ],
            seen_until={fsdecode(path): at for path, at, _ in folders if at},
            last_commits={fsdecode(path): name for path, _, name in folders if name},
        )

    def digest(self, path: str) -> str | None:
        digest: str | None = self._db.value(
            "SELECT digest FROM files WHERE path = ?", fsencode(path)
        )
        return digest

    def record(self, path: str, digest: str, now: float, trace: FileStamp | None = None) -> None:
        work_tree = fsencode(trace.work_tree) if trace and trace.work_tree else None
        self._db.execute(
            "REPLACE INTO files VALUES (?, ?, ?, ?, ?, ?)",
            (fsencode(path), digest, now, trace and trace.stamp, trace and trace.volume, work_tree),
        )

    def drop(self, path: str) -> None:
        self._db.execute("DELETE FROM files WHERE path = ?", (fsencode(path),))

    def drop_below(self, folder: str) -> None:
        """Keep no path from inside `folder`, as when its project is forgotten."""
        bounds = (fsencode(folder), fsencode(f"{folder}/"), fsencode(f"{folder}0"))
        for table in ("files", "folders"):
            self._db.execute(
                f"DELETE FROM {table} WHERE path = ? OR (path >= ? AND path < ?)", bounds
            )

    def expire(self, before: float) -> None:
        """Let go of the source files that have not been saved since then."""
        self._db.execute("DELETE FROM files WHERE stamp IS NULL AND read_at < ?", (before,))

    def sections(self, file: str, project: str | None, path: str) -> list[StoredSection]:
        """The sections that `file` holds, and those that other copies of it hold at `path`."""
        rows = self._db.execute(
            """SELECT id, text, title, position, path, project
               FROM memories WHERE id IN (
                   SELECT memory FROM file_sections WHERE file = ?1 UNION
                   SELECT id FROM memories INDEXED BY memories_by_path
                   WHERE kind = 'document' AND (path = ?1 OR path = ?3 AND project IS ?2))
               ORDER BY position""",
            (escaped(file), project, path),
        )
        return [StoredSection(*row) for row in rows]

    def set_sections(self, file: str, memories: Iterable[str]) -> None:
        self._db.execute("DELETE FROM file_sections WHERE file = ?", (escaped(file),))
        rows = [(escaped(file), memory) for memory in memories]
        self._db.insert("INSERT OR IGNORE INTO file_sections", rows)

    def holders(self, memory: str) -> list[str]:
        """The files that held this section when they were last read."""
        return self._db.column("SELECT file FROM file_sections WHERE memory = ?", memory)

    def change_near(self, project: str | None, path: str, at: float, seconds: float) -> str | None:
        """The `change` memory of this file that was made within `seconds` of `at`."""
        memory: str | None = self._db.value(
            """SELECT id FROM memories INDEXED BY memories_by_path
               WHERE path = ? AND project IS ? AND kind = 'change'
               AND abs(created_at - ?) < ? ORDER BY created_at DESC""",
            path,
            project,
            at,
            seconds,
        )
        return memory

    def has_commit(self, project: str | None, at: float, text: str) -> bool:
        query = """SELECT 1 FROM memories INDEXED BY commits_by_time
                   WHERE kind = 'commit' AND project IS ? AND created_at = ? AND text = ?"""
        return bool(self._db.value(query, project, at, text))

    def accept(self, prefixes: Iterable[str]) -> None:
        self._db.executemany(
            "INSERT OR IGNORE INTO accepted_prefixes VALUES (?)", zip(map(escaped, prefixes))
        )


@handles(GetWatchState)
def _state(tx: Transaction, _: GetWatchState) -> WatchState:
    return tx.store.files.stored()


@handles(AcceptedPrefixes)
def _accepted_prefixes(tx: Transaction, _: AcceptedPrefixes) -> list[str]:
    return tx.store.database.column("SELECT prefix FROM accepted_prefixes")


@handles(MemoriesOfFile)
def _memories_of_file(tx: Transaction, request: MemoriesOfFile) -> list[str]:
    file, projects = escaped(request.path), tx.store.projects
    project = projects.owner_of(file)
    return tx.store.database.column(
        """SELECT id FROM memories WHERE id IN (
               SELECT memory FROM file_sections WHERE file = ?1 UNION SELECT id FROM memories
               WHERE path = ?1 OR path = ?2 AND +project = ?3 AND kind = 'change')
           ORDER BY position, created_at DESC""",
        file,
        projects.relative(project, file),
        project,
    )


@handles(SeenUntil)
def _mark_seen(tx: Transaction, seen: SeenUntil) -> None:
    tx.store.database.executemany(
        """INSERT INTO folders (path, seen_until) VALUES (?1, ?2)
           ON CONFLICT DO UPDATE SET seen_until = ?2""",
        ((fsencode(root), seen.at) for root in seen.roots),
    )


@handles(LastCommit)
def _mark_commit(tx: Transaction, commit: LastCommit) -> None:
    tx.store.database.execute(
        """INSERT INTO folders (path, last_commit) VALUES (?1, ?2)
           ON CONFLICT DO UPDATE SET last_commit = ?2""",
        (fsencode(commit.folder), commit.name),
    )
