"""Loads the model when it is wanted, gives every memory its vectors, and unloads it after."""

import io
from collections.abc import Callable
from functools import partial
from itertools import chain
from math import inf
from typing import Any, TypeVar

import trio
from msgspec.structs import replace

from ...adapters.model.files import ModelUnavailable
from ...adapters.model.process import ModelProcess, open_model
from ...adapters.runtime import Worker
from ...base.errors import Unavailable
from ...domain.search.backlog import Backlog
from ...domain.search.passages import passages_of
from ...messages.channels import Inbox, Outbox
from ...messages.health import EmbedderStatus, WorkDone
from ...messages.ports import Ports
from ...messages.search import Embedded, SaveVectors, Unembedded
from ...messages.supervision import Insight
from ...storage.sqlite.reader import StoreReader
from ...storage.sqlite.store import Store

T = TypeVar("T")

BATCH = 32
FIRST_RETRY, LAST_RETRY = 2.0, 900.0
RETRY_FOR_A_QUERY = 10.0
FLOOD, FLOOD_SECONDS = 200, 0.5
# Loading takes about a second. Past this it is a download, which no query should wait for.
LONGEST_LOAD = 8.0


class EmbedderPorts(Ports, frozen=True):
    memory: Outbox[SaveVectors]


class ModelLoader:
    """Holds the model's process while there is work for it, and works off the missing vectors."""

    def __init__(self, inbox: Inbox[Any], ports: EmbedderPorts) -> None:
        self._inbox, self._ports = inbox, ports
        self._name = ports.settings.model.name
        self._model: ModelProcess | None = None
        self._fingerprint: str | None = None
        self._reader, self._worker = StoreReader(ports.home.database), Worker()
        self._backlog, self._revision = Backlog(), 0
        self._wake = trio.Event()
        self._arrived = 0  # at the last look
        self._has_news = True
        self._is_wanted = True
        self._load_ended = trio.Event()
        self._tried_at = self._used_at = trio.current_time()
        self._failure: ModelUnavailable | None = None
        inbox.is_busy = True

    def store_advanced(self) -> None:
        """The store has changed, so some memory may lack its vectors."""
        self._has_news = True
        if not self._inbox.outage:
            self._inbox.is_busy = True
            self._wake.set()

    def model_failed(self, failure: ModelUnavailable) -> None:
        self._model, self._failure = None, failure
        self._wake.set()

    async def model(self, patience: float) -> ModelProcess | None:
        """The model, if it is loaded or becomes so within `patience` seconds."""
        self._used_at = now = trio.current_time()
        if self._model is None:
            is_due = not self._inbox.outage or now > self._tried_at + RETRY_FOR_A_QUERY
            if is_due and not self._is_wanted:
                self._want()
                self._wake.set()
        if not (self._inbox.outage or self._load_ended.is_set()):
            with trio.move_on_at(min(now + patience, self._tried_at + LONGEST_LOAD)):
                await self._load_ended.wait()
        return self._model

    async def run(self) -> None:
        delay = FIRST_RETRY
        while True:
            try:
                while not self._is_wanted:
                    if await self._has_work():
                        self._want()
                    else:
                        await self._sleep_until(inf)
                self._inbox.is_busy = True
                async with open_model(self._name, self._show_download) as model:
                    self._note_loaded(model)
                    await self._work(model)
                    self._model, self._is_wanted = None, False
                delay = FIRST_RETRY
                self._ports.log.info("model_unloaded", model=self._name)
            except (ModelUnavailable, Unavailable) as failure:
                self._note_failed(failure)
                self._wake = trio.Event()
                with trio.move_on_after(delay):
                    await self._wake.wait()
                delay = min(delay * 2, LAST_RETRY)
                self._want()

    async def _work(self, model: ModelProcess) -> None:
        """Embed what is missing, until nothing has needed the model for a while."""
        idle_seconds = self._ports.settings.model.idle_seconds
        while True:
            if failure := self._failure:
                raise failure
            if has_work := await self._has_work():
                await self._embed_next(model)
            # A query that waited for the load also gets the vectors of what was just remembered.
            self._load_ended.set()
            if not has_work:
                if trio.current_time() >= self._used_at + idle_seconds:
                    return
                await self._sleep_until(self._used_at + idle_seconds)

    async def _has_work(self) -> bool:
        """Add what has changed in the store to the backlog."""
        self._arrived = 0
        while self._has_news and self._fingerprint:
            self._has_news = False
            missing, revision = await self._read(
                partial(_missing, self._fingerprint, self._revision)
            )
            self._backlog.add(missing)
            self._arrived += len(missing)
            # A million take seconds to look through, which no query should wait for.
            if revision > self._revision + FLOOD and not missing and self._model:
                self._load_ended.set()
            self._has_news |= revision > self._revision + FLOOD
            self._revision = revision
            self._show_backlog()
        self._show_backlog()
        return bool(self._backlog)

    async def _embed_next(self, model: ModelProcess) -> None:
        """While an import outruns the model, only what is urgent is embedded, to free the CPU."""
        began, is_flooded = trio.current_time(), self._arrived > FLOOD
        seqs = await self._worker.run(partial(self._backlog.next, BATCH, urgent_only=is_flooded))
        if not seqs:
            self._load_ended.set()
            return await trio.sleep(FLOOD_SECONDS)
        memories, count = await self._read(lambda s: s.vectors.unembedded(model.fingerprint, seqs))
        if memories:
            await self._ports.memory.ask(
                SaveVectors(model.fingerprint, await _embed(model, memories))
            )
        self._used_at = trio.current_time()
        self._backlog.finished(count, self._used_at - began)

    async def _read(self, query: Callable[[Store], T]) -> T:
        return await self._worker.run(self._reader.read, query)

    def close(self) -> None:
        self._reader.close()

    async def _sleep_until(self, deadline: float) -> None:
        self._inbox.is_busy = False
        with trio.move_on_at(deadline):
            await self._wake.wait()
        self._wake = trio.Event()

    def _want(self) -> None:
        if not self._is_wanted:
            self._is_wanted = self._inbox.is_busy = True
            self._tried_at, self._load_ended = trio.current_time(), trio.Event()

    def _show_download(self, done: int, total: int) -> None:
        self._post(download=WorkDone(done, total))
        self._load_ended.set()

    def _show_backlog(self) -> None:
        backlog = self._backlog
        progress = WorkDone(backlog.done, backlog.done + len(backlog), backlog.seconds_left())
        self._post(embedding=progress if backlog else None)

    def _post(self, **fields: object) -> None:
        self._inbox.post(replace(self._inbox.last_posted(EmbedderStatus), **fields))

    def _note_loaded(self, model: ModelProcess) -> None:
        if model.fingerprint != self._fingerprint:  # also after a failure, which clears it
            self._backlog, self._revision = Backlog(), 0
        self._model, self._fingerprint, self._failure = model, model.fingerprint, None
        self._has_news, self._used_at = True, trio.current_time()
        self._post(model=self._name, download=None)
        self._inbox.recover()
        self._ports.log.info("model_loaded", model=self._name)

    def _note_failed(self, failure: Exception) -> None:
        self._model = self._fingerprint = None
        self._post(embedding=None)
        self._is_wanted = self._inbox.is_busy = False
        self._load_ended.set()
        if isinstance(failure, ModelUnavailable):
            self._post(model=None, download=None)
            if not self._inbox.outage:
                self._ports.log.warning("model_unavailable", cause=str(failure))
            cause, _, remedy = str(failure).rpartition("; ")
            self._inbox.degrade(
                Insight(
                    type="model_missing",
                    message=f"Recall runs on keywords only: {cause or remedy}.",
                    action=f"{remedy[:1].upper()}{remedy[1:]}. Riffle will catch up by itself.",
                )
            )


def _missing(model: str, revision: int, store: Store) -> tuple[list[tuple[int, float, str]], int]:
    return store.vectors.missing(model, revision)


async def _embed(model: ModelProcess, memories: list[Unembedded]) -> list[Embedded]:
    """All in one request: on a busy machine, each one costs a wait for the CPU."""
    passages = [passages_of(memory.text, memory.title) for memory in memories]
    rows = io.BytesIO(vectors := await model.embed(list(chain.from_iterable(passages))))
    row_bytes = len(vectors) // sum(map(len, passages))
    return [
        Embedded(memory.memory, memory.revision, len(own), rows.read(len(own) * row_bytes))
        for memory, own in zip(memories, passages, strict=True)
    ]
