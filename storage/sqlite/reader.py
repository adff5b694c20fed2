"""A read connection, for an actor that must not wait on the writer."""

from collections.abc import Callable
from typing import TypeVar

from ..identity import identity_of
from .database import open_for_reading
from .store import Store

T = TypeVar("T")


class StoreReader:
    """It opens the database when first used, and again after `close`. Every call blocks."""

    def __init__(self, path: str) -> None:
        self._path = path
        self._store: Store | None = None
        self._file: tuple[int, int] | None = None

    def read(self, query: Callable[[Store], T]) -> T:
        """What `query` finds in one snapshot of the store."""
        if (file := identity_of(self._path)) and file != self._file:
            self.close()  # the writer has made the file again, after it was deleted
            self._file = file
        if self._store is None:
            self._store = Store(open_for_reading(self._path))
        with self._store.transaction():
            return query(self._store)

    def close(self) -> None:
        if self._store is not None:
            self._store.close()
        self._store = None
