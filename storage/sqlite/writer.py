"""The one write connection. Each method blocks, and is one piece of work on the store."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from importlib import import_module
from pkgutil import walk_packages
from typing import NamedTuple

from ...config.home import Home
from ...config.settings import Settings
from ...domain.health.tally import with_verdicts
from ...messages.health import MinuteCounts
from ...messages.maintenance import Expire, Import
from ...messages.memories import Draft, Outcome
from ...messages.pipeline import InvalidInput, Judged
from ...messages.projects import ProjectMap
from ...messages.supervision import Insight
from ..database_files import OpenFiles, last_stored_in
from ..export.importing import Steps, import_steps, take_step
from . import wiping
from .activity import add_activity
from .attention import switch_recurrence
from .database import Outage, open_for_writing
from .handlers import Transaction, handle
from .intake import record_events
from .project_paths import upgrade_projects
from .rejudging import bring_up_to_date
from .store import Store

_NOISE_SAVED_EVERY_SECONDS = 5

# Importing a module registers its handlers.
for _module in walk_packages(import_module(__package__).__path__, f"{__package__}."):
    import_module(_module.name)


class CommitSummary(NamedTuple):
    memories: int
    newest_step: int
    added: list[tuple[str, Draft]]
    wakes_followers: bool


class StoreWriter:
    _store: Store
    _files: OpenFiles
    _stored: int

    def __init__(self, home: Home, settings: Settings) -> None:
        self._home, self._settings = home, settings
        self._is_open = False
        self._memories = self._newest_step = 0
        self.projects = ProjectMap()
        self._advances: int | None = None
        self._unsaved: tuple[MinuteCounts, ...] = ()
        self._saved_at = 0.0
        self._imports: dict[str, Steps] = {}

    def open(self, now: float) -> None:
        if not self._is_open:
            self._connect()
        with self._store.transaction():  # only reads, so it works while the database is locked
            self.projects = self._store.projects.load()
        with self._transaction(now) as tx:
            upgrade_projects(tx.store, now)
            bring_up_to_date(tx.store, now)
            switch_recurrence(tx, enabled=self._settings.recurrence.enabled)

    def close(self, now: float) -> None:
        if self._is_open:
            with suppress(Outage):
                self.keep_files(now)
            with suppress(Outage), self._store.transaction():
                add_activity(self._store.database, self._unsaved)
            self._store.close()

    def record(self, batch: Sequence[Judged | InvalidInput], now: float) -> list[Outcome]:
        with self._transaction(now) as tx:
            db = tx.store.database
            changes, outcomes = db.total_changes, record_events(tx, batch)
            db.flush()
            unsaved = with_verdicts(self._unsaved, (one.verdict for one in outcomes), now)
            # Noise alone writes nothing, and counting it must not cost a sync for each batch.
            if db.total_changes != changes or now - self._saved_at >= _NOISE_SAVED_EVERY_SECONDS:
                add_activity(db, unsaved)
                unsaved, self._saved_at = (), now
        self._unsaved = unsaved
        return outcomes

    def serve(self, message: object, now: float) -> object:
        if isinstance(message, Import):
            return self._import_some(message, now)
        with self._transaction(now, durable=getattr(message, "is_durable", True)) as tx:
            answer = handle(tx, message)
        if isinstance(message, Expire):
            with self._guarding_files(now, checkpoints=True):
                self._store.database.checkpoint()
        return answer

    def wipe_pages(self, first: int, now: float) -> int | None:
        with self._guarding_files(now, checkpoints=True):
            return wiping.wipe_pages(self._store.database, self._home.database, first)

    def are_files_in_place(self) -> bool:
        return not self._is_open or self._files.are_in_place()

    def keep_files(self, now: float) -> None:
        """If the database's files were deleted or replaced, write them again from the open ones."""
        if self.are_files_in_place():
            return
        intruder = self._files.write_again(self._store.database, now)
        self._connect()
        message = "The database was deleted while Riffle ran, which wrote it again with no loss."
        action = "To start afresh, stop Riffle and delete all the home."
        if intruder:
            message = f"The database was replaced while Riffle ran. The newcomer is now {intruder}."
            action = "Nothing is lost. To use that file, stop Riffle before you move it in."
        with self._store.transaction():
            self._store.insights.note(Insight("database_deleted", message, action), now)

    def summary(self) -> CommitSummary:
        """What has been committed since this was last asked. It does not block."""
        added, self._store.memories.added = self._store.memories.added, []
        before, self._advances = self._advances, self._store.database.advances
        return CommitSummary(self._memories, self._newest_step, added, before != self._advances)

    def _import_some(self, request: Import, now: float) -> dict[str, int] | None:
        """After a step that failed it starts over, which is safe: twice is the same as once."""
        steps = self._imports.pop(request.path, None)
        with self._transaction(now) as tx:
            if steps is None or not request.is_under_way:
                steps = import_steps(tx.store, self._home, request, now)
            added = take_step(steps)
        if added is None:
            self._imports[request.path] = steps
        return added

    def _connect(self) -> None:
        self._imports.clear()  # they hold the old connection
        database = open_for_writing(self._home.database)
        self._stored = last_stored_in(database)  # the first read makes the log and its index
        self._store, self._files, self._is_open = Store(database), OpenFiles(self._home), True

    @contextmanager
    def _guarding_files(self, now: float, *, checkpoints: bool = False) -> Iterator[None]:
        """What the block commits is in the home's own files by its end, and can be acknowledged."""
        self.keep_files(now)
        self._files.check_unwritten(self._store.database)
        try:
            yield
        finally:
            self.keep_files(now)
            if checkpoints:
                self._files.note_own_write()
            self._files.note_commit(self._store.database, self._stored)

    @contextmanager
    def _transaction(self, now: float, *, durable: bool = True) -> Iterator[Transaction]:
        self._store.memories.added.clear()  # of a transaction that was rolled back
        with self._guarding_files(now):
            with self._store.transaction(durable=durable):
                yield Transaction(self._store, self._home, self._settings, now)
                self._memories = self._store.memories.count()
                self._newest_step = self._store.sessions.newest()
                projects, stored = self._store.projects.load(), last_stored_in(self._store.database)
            self._stored = stored
        self.projects = projects
