"""All that the recall actor can look up, with the blocking work on a thread of its own."""

from collections.abc import Callable
from contextlib import suppress
from typing import TypeVar

import trio

from ...adapters import runtime
from ...adapters.allocator import release_free_memory
from ...adapters.projects import project_named
from ...base.errors import BadInput, RiffleError
from ...base.spelling import did_you_mean
from ...domain.search.index import SearchScope
from ...domain.search.query import Query, corrected
from ...domain.search.stages import STAGES
from ...messages.channels import Outbox
from ...messages.requests import Request
from ...messages.search import EmbedderRequest, EmbedQuery, KnownWords, Recall, SearchResult
from ...storage.sqlite.store import Store
from .searcher import Searcher

T = TypeVar("T")

# A loaded model answers in milliseconds. Past this the embedder is stuck, and keywords will do.
EMBEDDER_SECONDS = 2.0


class Search:
    def __init__(self, database: str, embedder: Outbox[EmbedderRequest], has_model: bool) -> None:
        self._searcher = Searcher(database)
        self._worker = runtime.Worker()
        self._embedder, self._has_model = embedder, has_model
        self._is_in_use = False
        self._has_index = False
        self._stirred = trio.Event()

    async def search(self, request: Recall) -> SearchResult:
        _check(request)
        now, self._is_in_use = runtime.now(), True
        with runtime.right_of_way():
            scope, query, unknown = await self._worker.run(self._understand, request, now)
            spellings = await self._spellings(unknown, request.patience) if unknown else {}
            query = corrected(query, spellings)
            vector = await self._ask(EmbedQuery(query.meaning, request.patience), request.patience)
            hits = await self._worker.run(self._searcher.search, request, scope, query, vector, now)
        if vector is None:  # the model may be on its way
            self._stirred.set()
        return SearchResult(hits, keywords_only=vector is None, corrected=spellings)

    async def warm(self) -> None:
        """Have the model start loading, and the vectors be read, ahead of a likely query."""
        self._is_in_use = True
        await self._ask(KnownWords([], patience=0), patience=0)
        self._stirred.set()

    async def read_ahead(self) -> None:
        """Keep up with the store while it is in use, in steps that a query can come between."""
        while True:
            await self._stirred.wait()
            self._stirred = trio.Event()
            while self._is_in_use and await self._worker.run(self._step_ahead):
                pass

    async def read(self, look: Callable[[Store], T]) -> T:
        """What `look` finds in one view of the store, which it cannot write to."""
        return await self._worker.run(self._searcher.look, look)

    async def hear_of_news(self) -> None:
        """The store has changed. While nobody asks, an import need not share its time with this."""
        self._stirred.set()
        if not self._has_index:
            self._has_index = True
            await self._worker.run(self._searcher.catch_up)

    async def rest(self) -> None:
        """Give back most of what is held in RAM, and stay ready to answer a hook by keywords."""
        self._is_in_use = False
        await self._worker.run(self._searcher.catch_up)
        await self._worker.run(self._searcher.close)
        await self._worker.run(release_free_memory)

    def close(self) -> None:
        self._searcher.close()

    def _step_ahead(self) -> bool:
        """Whether there may be more to read."""
        if self._has_model:
            return self._searcher.read_some_vectors()
        self._searcher.catch_up()
        return False

    def _understand(self, request: Recall, now: float) -> tuple[SearchScope, Query, list[str]]:
        scope = SearchScope(request.project, request.kind, _project_at(request), request.here_only)
        return scope, *self._searcher.read(request.query, scope, now)

    async def _spellings(self, unknown: list[str], patience: float) -> dict[str, str]:
        """A word that the model knows is no typo, though no memory holds it."""
        real = await self._ask(KnownWords(unknown, patience), patience) or ()
        typos = [word for word in unknown if word not in real]
        return await self._worker.run(self._searcher.spellings, typos) if typos else {}

    async def _ask(self, request: Request[T], patience: float) -> T | None:
        with suppress(RiffleError), trio.move_on_after(patience + EMBEDDER_SECONDS):
            return await self._embedder.ask(request)
        return None


def _check(request: Recall) -> None:
    if not request.query.strip():
        raise BadInput("the query is empty; say what to look for")
    for stage in set(request.without) - {*STAGES, "variety"}:
        raise BadInput(f"ranking has no stage {stage[:40]!r}{did_you_mean(stage, STAGES)}")


def _project_at(request: Recall) -> str | None:
    """Outside git, a folder is the project of what agents did in it."""
    return project_named(request.cwd) if request.cwd else None
