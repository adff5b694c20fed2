"""Serves the queries that only read the store."""

from typing import TypeVar, cast

from ...adapters.runtime import Worker, now
from ...config.home import Home
from ...config.settings import Settings
from ...messages.requests import StoreQuery
from ...storage.sqlite.handlers import Transaction, handle
from ...storage.sqlite.reader import StoreReader
from ...storage.sqlite.store import Store

T = TypeVar("T")


class QueryServer:
    """It has its own connection and thread, so that browsing delays no search and no hook."""

    def __init__(self, home: Home, settings: Settings) -> None:
        self._home, self._settings = home, settings
        self._reader, self._worker = StoreReader(home.database), Worker(gives_way=False)

    async def answer(self, query: StoreQuery[T]) -> T:
        def read(store: Store) -> T:
            return cast(T, handle(Transaction(store, self._home, self._settings, at), query))

        at = now()
        return await self._worker.run(self._reader.read, read)

    def close(self) -> None:
        self._reader.close()
