"""The Trio side of a search: it gets the query's vector, and runs the rest in a thread."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress

import trio

from ...adapters import runtime
from ...adapters.allocator import release_free_memory
from ...base.errors import BadInput, RiffleError
from ...base.spelling import did_you_mean
from ...config.settings import ModelSettings
from ...domain.search.index import SearchScope
from ...domain.search.query import Query, corrected
from ...domain.search.stages import STAGES
from ...messages.channels import Outbox
from ...messages.search import EmbedQuery, KnownWords, Recall, SearchResult
from .searcher import Searcher

# A loaded model answers in milliseconds. Past this the embedder is stuck, and keywords will do.
EMBEDDER_SECONDS = 2.0
_EMBEDDER_SECONDS_FOR_A_HOOK = 0.1


class Search:
    """Runs searches in a thread, and keeps their index in RAM only while it is in use."""

    def __init__(
        self, database: str, embedder: Outbox[EmbedQuery | KnownWords], model: ModelSettings
    ) -> None:
        self._searcher = Searcher(database)
        self._worker = runtime.Worker(gives_way=False)
        self._embedder, self._model = embedder, model
        self._is_in_use = self._has_index = False
        self._used_at = trio.current_time()
        self._has_read = True  # since the index was last unloaded
        self._wake = trio.Event()

    async def search(self, request: Recall) -> SearchResult:
        _check(request)
        self._note_use()
        now = runtime.now()
        with runtime.right_of_way():
            scope, query, unknown = await self._worker.run(self._parse, request, now)
            spellings = await self._spellings(unknown, request.patience) if unknown else {}
            query = corrected(query, spellings)
            vector = None
            with _waiting_for_model(request.patience):
                vector = await self._embedder.ask(EmbedQuery(query.meaning, request.patience))
            hits = await self._worker.run(self._searcher.search, request, scope, query, vector, now)
        if vector is None:  # the model may be on its way
            self._wake.set()
        return SearchResult(hits, keywords_only=vector is None, corrected=spellings)

    async def warm(self) -> None:
        """Have the model start loading, and the vectors be read, ahead of a likely query."""
        self._note_use()
        await self._known_words([], patience=0)
        self._wake.set()

    async def read_ahead(self) -> None:
        """Keep up with the store while it is in use, in steps that a query can come between."""
        while True:
            await self._wake.wait()
            self._wake = trio.Event()
            while self._is_in_use and await self._worker.run(self._step_ahead):
                pass

    async def store_advanced(self) -> None:
        """Only the first time is the index read at once. Later, an import keeps the CPU."""
        self._has_read = True
        self._wake.set()
        if not self._has_index:
            self._has_index = True
            await self._worker.run(self._searcher.catch_up)

    async def unload_when_idle(self) -> None:
        """Free most of the RAM after a while without a query. Keyword search stays ready."""
        idle_seconds = self._model.idle_seconds
        while True:
            await trio.sleep(max(idle_seconds / 4, 1))
            if self._has_read and trio.current_time() > self._used_at + idle_seconds:
                self._is_in_use = self._has_read = False
                await self._worker.run(self._searcher.catch_up)
                await self._worker.run(self._searcher.close)
                await self._worker.run(release_free_memory)

    def close(self) -> None:
        self._searcher.close()

    def _note_use(self) -> None:
        self._is_in_use = self._has_read = True
        self._used_at = trio.current_time()

    def _step_ahead(self) -> bool:
        """Whether there may be more to read."""
        if self._model.name != "none":
            return self._searcher.read_some_vectors()
        self._searcher.catch_up()
        return False

    def _parse(self, request: Recall, now: float) -> tuple[SearchScope, Query, list[str]]:
        scope = SearchScope(request.project, request.kind, request.here, request.here_only)
        return scope, *self._searcher.read(request.query, scope, now)

    async def _spellings(self, unknown: list[str], patience: float) -> dict[str, str]:
        """A word that the model knows is no typo, though no memory holds it."""
        real = await self._known_words(unknown, patience)
        typos = [word for word in unknown if word not in real]
        return await self._worker.run(self._searcher.spellings, typos) if typos else {}

    async def _known_words(self, words: list[str], patience: float) -> list[str]:
        with _waiting_for_model(patience):
            return await self._embedder.ask(KnownWords(words, patience))
        return []


@contextmanager
def _waiting_for_model(patience: float) -> Iterator[None]:
    """Leave the block if the model is missing or slow. The search then goes on without it."""
    seconds = patience + EMBEDDER_SECONDS if patience else _EMBEDDER_SECONDS_FOR_A_HOOK
    with suppress(RiffleError), trio.move_on_after(seconds):
        yield


def _check(request: Recall) -> None:
    if not request.query.strip():
        raise BadInput("the query is empty; say what to look for")
    for stage in set(request.without) - {*STAGES, "variety"}:
        raise BadInput(f"ranking has no stage {stage[:40]!r}{did_you_mean(stage, STAGES)}")
