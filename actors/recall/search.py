"""The Trio side of a search: it gets the query's vector, and runs the rest in a thread."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

import trio
from msgspec.structs import replace

from ...adapters import runtime
from ...adapters.allocator import release_free_memory
from ...base.errors import BadInput, RiffleError
from ...base.spelling import did_you_mean
from ...domain.search.index import SearchScope
from ...domain.search.query import corrected
from ...domain.search.stages import STAGES
from ...messages.channels import Inbox, Outbox
from ...messages.ports import Ports
from ...messages.search import EmbedQuery, KnownWords, Recall, SearchResult
from .searcher import Searcher

# A loaded model answers in milliseconds. Past this the embedder is stuck, and keywords will do.
EMBEDDER_SECONDS = 2.0
_EMBEDDER_SECONDS_FOR_A_HOOK = 0.1
_BETWEEN_READS_SECONDS = 0.05  # so that a stream of small commits is read in batches


class Search:
    """Runs searches in a thread, and between them has the index follow the store."""

    def __init__(
        self, inbox: Inbox[Any], ports: Ports, embedder: Outbox[EmbedQuery | KnownWords]
    ) -> None:
        self._searcher = Searcher(ports.home)
        self._worker = runtime.Worker(gives_way=False)
        self._inbox, self._ports, self._embedder = inbox, ports, embedder
        self._used_at = trio.current_time()
        self._has_read = True  # since the last rest
        self._wake = trio.Event()

    async def search(self, request: Recall) -> SearchResult:
        _check(request)
        self._has_read, self._used_at = True, trio.current_time()
        now, searcher = runtime.now(), self._searcher
        scope = SearchScope(
            request.project, request.kind, request.here, request.here_only, request.is_unasked
        )
        with runtime.right_of_way():
            query, unknown = await self._worker.run(searcher.read, request, scope, now)
            spellings = await self._spellings(unknown, request.patience) if unknown else {}
            query = corrected(query, spellings)
            vector = None
            with _waiting_for_model(request.patience):
                vector = await self._embedder.ask(EmbedQuery(query.meaning, request.patience))
            found = await self._worker.run(searcher.search, request, scope, query, vector, now)
        if searcher.indexer.damage:
            self.store_advanced()
        return replace(found, corrected=spellings)

    async def warm(self) -> None:
        """Have the model start loading, ahead of a likely query."""
        await self._known_words([], patience=0)

    def store_advanced(self) -> None:
        self._has_read = self._inbox.is_busy = True
        self._wake.set()

    async def follow_store(self) -> None:
        """Keep the index up to date, in steps that a query can come between."""
        while True:
            await self._wake.wait()
            self._wake = trio.Event()
            await self._catch_up()
            self._inbox.is_busy = self._wake.is_set()
            await trio.sleep(_BETWEEN_READS_SECONDS)

    async def rest_when_idle(self) -> None:
        """Free most of the RAM after a while without a query."""
        idle_seconds = self._ports.settings.model.idle_seconds
        while True:
            await trio.sleep(max(idle_seconds / 4, 1))
            if self._has_read and trio.current_time() > self._used_at + idle_seconds:
                self._has_read = False
                await self.rest()
                await self._worker.run(release_free_memory)

    async def purge(self) -> None:
        """Return once the index's files hold nothing of the memories that are gone."""
        await self._catch_up()
        await self._worker.run(self._searcher.indexer.save)

    async def rest(self) -> None:
        await self._worker.run(self._searcher.rest)

    def close(self) -> None:
        self._searcher.close()

    async def _catch_up(self) -> None:
        indexer, has_more = self._searcher.indexer, True
        while has_more:
            has_more = await self._worker.run(self._searcher.follow)
            if damage := indexer.damage:
                indexer.damage = None
                self._ports.log.warning("index_damaged", cause=damage)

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
