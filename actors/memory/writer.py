"""The blocking half of the memory actor: each method is one piece of work on the store."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import NamedTuple, assert_never

from ...base.errors import RiffleError
from ...config.home import Home
from ...config.settings import Settings
from ...messages.health import ListInsights
from ...messages.learning import AgentsRequest
from ...messages.mail import StoreRequest
from ...messages.maintenance import Erase, Import, InvalidInput, Reindex, ResolveIds
from ...messages.memories import Draft, MemoryQuery, Outcome
from ...messages.pipeline import Judged
from ...messages.recurrence import RecurrenceRequest
from ...messages.search import VectorsRequest
from ...messages.supervision import Insight, InsightCleared
from ...messages.triage import TriageRequest
from ...messages.watching import FilesRequest
from ...storage.export.tables import import_records
from ...storage.sqlite.database import Outage, open_for_writing
from ...storage.sqlite.store import Store
from . import agents, events, files, forgetting, queries, recurrence, triage, upkeep, vectors


class CommitSummary(NamedTuple):
    memories: int
    added: list[tuple[str, Draft]]
    is_news: bool


class StoreWriter:
    _store: Store

    def __init__(self, home: Home, settings: Settings) -> None:
        self._home, self._settings = home, settings
        self._is_open = False
        self._memories = 0
        self._advances: int | None = None

    def open(self, now: float) -> None:
        if not self._is_open:
            self._store, self._is_open = Store(open_for_writing(self._home.database)), True
        with suppress(Outage):  # tidying tries again
            forgetting.finish(self._store, self._home)
        with self._transaction():
            recurrence.start(self._store, self._settings, now)

    def close(self) -> None:
        if self._is_open:
            self._store.close()

    def settle(self, batch: Sequence[Judged | InvalidInput], now: float) -> list[Outcome]:
        with self._transaction():
            return events.settle(self._store, batch, self._settings, now)

    def serve(self, request: StoreRequest, now: float) -> object:
        with self._transaction():
            return _serve(self._store, request, self._home, self._settings, now)

    def erase(self, request: Erase, now: float) -> None:
        with self._transaction():
            forgetting.erase(self._store, self._home, request)
        try:
            forgetting.finish(self._store, self._home)
        except Outage as outage:
            raise RiffleError(
                f"it is forgotten, but its bytes could not yet be wiped: {outage} "
                "Riffle then wipes them by itself"
            ) from None

    def tidy(self, now: float) -> None:
        with self._transaction():
            upkeep.expire(self._store, self._settings, now)
            recurrence.review(self._store, now)
        self.back_up(now)
        self._store.database.empty_log()

    def back_up(self, now: float) -> None:
        # These need room for a second copy, and the lack of it must not hold up ordinary writes.
        try:
            forgetting.finish(self._store, self._home)
            upkeep.back_up_daily(self._store, self._home, self._settings, now)
        except (Outage, OSError) as error:
            failed = Insight("backup_failed", f"No backup was made: {error}", "Free some space.")
            self.serve(failed, now)
        else:
            self.serve(InsightCleared("backup_failed"), now)

    def changes(self) -> CommitSummary:
        """What has been committed since this was last asked. It does not block."""
        added, self._store.memories.added = self._store.memories.added, []
        before, self._advances = self._advances, self._store.database.advances
        return CommitSummary(self._memories, added, before != self._advances)

    @contextmanager
    def _transaction(self) -> Iterator[None]:
        self._store.memories.added.clear()  # of a transaction that was rolled back
        with self._store.transaction():
            yield
            self._memories = self._store.memories.count()


def _serve(
    store: Store, request: StoreRequest, home: Home, settings: Settings, now: float
) -> object:
    match request:
        case Insight():
            store.insights.note(request, now)
            return None
        case InsightCleared():
            store.insights.clear(request)
            return None
        case ListInsights():
            return {"observations": store.insights.listing()}
        case Import():
            return import_records(store, home, request.path)
        case Reindex():
            return {"memories": store.memories.reindex()}
        case ResolveIds():
            return forgetting.choose(store, request)
    if isinstance(request, MemoryQuery):
        return queries.serve(store, request)
    if isinstance(request, FilesRequest):
        return files.serve(store, request, settings, now)
    if isinstance(request, AgentsRequest):
        return agents.serve(store, request, settings, now)
    if isinstance(request, VectorsRequest):
        return vectors.serve(store, request, settings, now)
    if isinstance(request, RecurrenceRequest):
        return recurrence.serve(store, request, settings, now)
    if isinstance(request, TriageRequest):
        return triage.serve(store, request, settings, now)
    assert_never(request)
