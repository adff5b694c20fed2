"""The blocking half of the recall actor: from a query to its hits, on a read connection."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from datetime import datetime
from typing import TypeVar

import numpy as np

from ...domain.search import typos
from ...domain.search.query import Query, read_query
from ...domain.search.terms import term
from ...messages.search import Hit, QueryVector, Recall
from ...storage.sqlite import keywords
from ...storage.sqlite.database import Database, Outage, open_for_reading
from ...storage.sqlite.store import Store
from .candidates import COMMON_USES, SemanticQuery, gather, postings_of
from .hits import hits_among
from .index import SearchIndex, SearchScope

T = TypeVar("T")

MOST_HITS = 1000
MOST_TYPOS = 3


class Searcher:
    """It opens the database when first asked, and again after `close`."""

    def __init__(self, database: str) -> None:
        self._path = database
        self._db: Database | None = None
        self._index = SearchIndex()

    def close(self) -> None:
        """Give back the connection and the vectors. The index is small, and slow to read."""
        if self._db is not None:
            self._db.close()
        self._db = None
        self._index.drop_vectors()

    def catch_up(self) -> None:
        """Keep up with the store between queries, so that none waits for a long backlog."""
        with suppress(Outage), self.reading():  # the next query will report it
            pass

    def read_some_vectors(self) -> bool:
        """Catch up, and read on in the vectors. Whether there may be more."""
        with suppress(Outage), self.reading() as db:
            return self._index.read_some_vectors(db)
        return False

    def look(self, look: Callable[[Store], T]) -> T:
        with self._connection().transaction():
            return look(Store(self._connection()))

    @contextmanager
    def reading(self) -> Iterator[Database]:
        """One view of the store, with the index in step."""
        if self._index.is_mostly_dead:
            self._index = SearchIndex()
        with (db := self._connection()).transaction():
            self._index.catch_up(db)
            yield db

    def read(self, text: str, scope: SearchScope, now: float) -> tuple[Query, list[str]]:
        """The query, and those of its words that no memory holds and that could be typos."""
        with self.reading() as db:
            today = datetime.fromtimestamp(now).astimezone().date()
            query = read_query(text, today, self._index.select(scope).speakers)
            suspects = {each.term: each.word for each in query.terms if each.may_be_typo}
            return query, [suspects[each] for each in keywords.unknown(db, list(suspects))]

    def spellings(self, words: Sequence[str]) -> dict[str, str]:
        """What was probably meant by each word that is near one of the store's."""
        with (db := self._connection()).transaction():
            return {word: meant for word in words[:MOST_TYPOS] if (meant := _spelling(db, word))}

    def search(
        self,
        request: Recall,
        scope: SearchScope,
        query: Query,
        vector: QueryVector | None,
        now: float,
    ) -> list[Hit]:
        limit = min(request.limit or MOST_HITS, MOST_HITS)
        with self.reading() as db:
            meaning = self._meaning(db, vector)
            selection = self._index.select(scope)
            uses = keywords.uses(db, sorted(query.spellings))
            uses |= keywords.uses(db, sorted(query.kin - query.spellings), COMMON_USES)
            postings = [postings_of(each, uses, self._index, selection) for each in query.terms]
            pool, rows = gather(self._index, selection, query, postings, meaning, limit, now)
            return hits_among(db, pool, rows, meaning, request, limit) if len(rows) else []

    def _connection(self) -> Database:
        if self._db is None:
            self._db = open_for_reading(self._path)
        return self._db

    def _meaning(self, db: Database, query: QueryVector | None) -> SemanticQuery | None:
        if query is None:
            return None
        vector = np.frombuffer(query.vector, np.float32)
        return SemanticQuery(
            self._index.vectors(db, query.model, len(vector)), vector, query.background
        )


def _spelling(db: Database, word: str) -> str | None:
    near = typos.one_slip_away(word)
    if known := keywords.known(db, near):
        return near[max(known, key=known.__getitem__)]
    if len(word) < typos.TWO_SLIPS_FROM:
        return None
    return typos.two_slips_away(word, keywords.starting_with(db, term(word)[: typos.SHARED_START]))
