"""What can be checked of a database by reading it."""

from contextlib import closing
from typing import NamedTuple

from ...messages.health import StoredInsight
from ..database_files import last_stored_in
from . import keywords
from .database import Damaged, open_for_reading
from .migrations import MIGRATIONS, version_of
from .store import Store


class Health(NamedTuple):
    memories: int
    index_faults: int
    without_vectors: int
    last_stored: int
    insights: list[StoredInsight]


def examine(path: str) -> Health | None:
    """None for a sound database that is yet to be migrated. Raises `Damaged`."""
    with closing(open_for_reading(path)) as database, database.transaction():
        version = version_of(database)
        database.check(thorough=True)
        if table := database.value("PRAGMA foreign_key_check"):
            raise Damaged(f"a row of {table} refers to one that is gone")
        if version < len(MIGRATIONS):
            return None
        store = Store(database)
        memories = database.value("SELECT count(*) FROM memories")
        embedded = database.value(
            "SELECT count(*) FROM vectors WHERE model = ?", store.vectors.model()
        )
        faults = keywords.faults(database) + abs(memories - store.memories.count())
        return Health(
            memories,
            faults,
            memories - embedded,
            last_stored_in(database),
            store.insights.listing(),
        )
