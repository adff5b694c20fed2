"""The blocking half of the recall actor: from a query to its hits, on a read connection."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from datetime import datetime
from itertools import islice
from typing import TypeVar

import numpy as np

from ...domain.search import typos
from ...domain.search.candidates import COMMON_USES, SemanticQuery, gather, postings_of
from ...domain.search.hits import Ranking, limit_of
from ...domain.search.index import SearchIndex, SearchScope
from ...domain.search.query import Query, read_query
from ...domain.search.selection import hashed_vectors
from ...domain.search.terms import term
from ...domain.search.vector_index import VectorIndex
from ...messages.search import Hit, QueryVector, Recall
from ...storage.sqlite import keywords
from ...storage.sqlite import search as searchable
from ...storage.sqlite.database import Database, Outage, open_for_reading
from ...storage.sqlite.memories import Memories
from ...storage.sqlite.store import Store
from ...storage.sqlite.vectors import Vectors

T = TypeVar("T")

MOST_TYPOS = 3


class Searcher:
    """Reads what each step of a search needs. It opens the database on first use."""

    def __init__(self, database: str) -> None:
        self._path = database
        self._db: Database | None = None
        self._index = SearchIndex()
        self._use_vectors_of(None, 0)

    def close(self) -> None:
        """Give back the connection and the vectors. The index is small, and slow to read."""
        if self._db is not None:
            self._db.close()
        self._db = None
        self._use_vectors_of(None, 0)

    def catch_up(self) -> None:
        """Keep up with the store between queries, so that none waits for a long backlog."""
        with suppress(Outage), self.reading():  # the next query will report it
            pass

    def read_some_vectors(self) -> bool:
        """Catch up, and read on in the vectors. Whether there may be more."""
        with suppress(Outage), self.reading() as db:
            if self._model is None and (model := Vectors(db).model()):
                self._use_vectors_of(model, Vectors(db).dimensions())
            return self._read_vectors(db, batches=1)
        return False

    def look(self, look: Callable[[Store], T]) -> T:
        with self._connection().transaction():
            return look(Store(self._connection()))

    @contextmanager
    def reading(self) -> Iterator[Database]:
        """One view of the store, with the index in step."""
        if self._index.is_mostly_dead:
            self._index = SearchIndex()
            self._use_vectors_of(None, 0)
        with (db := self._connection()).transaction():
            if (revision := searchable.revision(db)) != self._index.revision:
                changed = searchable.changed_after(db, self._index.revision)
                self._index.update(revision, changed, searchable.rows(db, changed))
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
        with self.reading() as db:
            meaning = self._meaning(db, vector)
            mask = self._index.select(scope)
            uses = keywords.uses(db, sorted(query.spellings))
            uses |= keywords.uses(db, sorted(query.synonyms - query.spellings), COMMON_USES)
            postings = [postings_of(each, uses, self._index, mask) for each in query.terms]
            pool, rows = gather(self._index, mask, query, postings, meaning, limit_of(request), now)
            if not len(rows):
                return []
            ranking = Ranking(pool, request)
            rows = rows[ranking.shortlist]
            if meaning is None or (rows < 0).any():
                vectors = hashed_vectors(keywords.terms_of(db, ranking.seqs))
            else:
                vectors = meaning.vectors.units(rows)
            chosen = ranking.choose(vectors, searchable.relations(db, ranking.seqs))
            seqs = (seq for choice, _ in chosen for seq in (choice.shown.seq, *choice.contradicts))
            return ranking.hits(chosen, Memories(db).at(seqs))

    def _connection(self) -> Database:
        if self._db is None:
            self._db = open_for_reading(self._path)
        return self._db

    def _meaning(self, db: Database, query: QueryVector | None) -> SemanticQuery | None:
        if query is None:
            return None
        vector = np.frombuffer(query.vector, np.float32)
        if query.model != self._model:
            self._use_vectors_of(query.model, len(vector))
        self._read_vectors(db)
        return SemanticQuery(self._vectors, vector, query.background)

    def _use_vectors_of(self, model: str | None, dimensions: int) -> None:
        self._model, self._vectors_revision = model, 0
        self._vectors = VectorIndex(dimensions, expected=len(self._index.facts))

    def _read_vectors(self, db: Database, batches: int | None = None) -> bool:
        before = self._vectors_revision
        if self._model:
            for stored in islice(Vectors(db).since(self._model, before), batches):
                self._vectors.add(self._index.slots_of(stored.memories), stored.rows)
                self._vectors_revision = stored.revision
        return self._vectors_revision != before


def _spelling(db: Database, word: str) -> str | None:
    near = typos.one_edit_away(word)
    if known := keywords.known(db, near):
        return near[max(known, key=known.__getitem__)]
    if len(word) < typos.TWO_EDITS_FROM:
        return None
    return typos.two_edits_away(word, keywords.starting_with(db, term(word)[: typos.SHARED_START]))
