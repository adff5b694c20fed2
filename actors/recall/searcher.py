"""The blocking half of the recall actor: from a query to its hits, on a read connection."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from datetime import datetime
from functools import partial

import numpy as np

from ...config.home import Home
from ...domain.search import typos
from ...domain.search.candidates import SemanticQuery, gather
from ...domain.search.hits import Ranking, limit_of
from ...domain.search.index import Searched, SearchIndex, SearchScope
from ...domain.search.query import Query, read_query
from ...domain.search.selection import hashed_vectors
from ...domain.search.terms import term
from ...messages.search import QueryVector, Recall, SearchResult
from ...storage.identity import identity_of
from ...storage.sqlite import keywords
from ...storage.sqlite import search as searchable
from ...storage.sqlite.database import Database, Outage, open_for_reading
from ...storage.sqlite.memories import Memories
from ...storage.sqlite.vectors import Vectors
from .indexer import BATCH, Indexer

MOST_TYPOS = 3
# A query brings the index up to date if it takes no more batches than this. A hook has less time.
_BATCHES_FOR_A_QUERY, _BATCHES_FOR_A_HOOK = 20, 2
_HOLDERS_MEANWHILE = 300


class Searcher:
    """Reads what each step of a search needs. It opens the database on first use."""

    def __init__(self, home: Home) -> None:
        self._path, self._identity = home.database, identity_of(home.database)
        self._db: Database | None = None
        self._opened = self._identity
        self.indexer = Indexer(home.path("index"))

    def close(self) -> None:
        if self._db is not None:
            self._db.close()
        self._db = None

    def follow(self) -> bool:
        """Take one step after the store. Whether there may be more to take."""
        with suppress(Outage):  # the next query will report it
            with self._reading() as db:
                self.indexer.backlog(db)
                has_moved = self.indexer.step(db)
            self.indexer.save_if_due(is_at_rest=not has_moved)
            return has_moved
        return False

    def rest(self) -> None:
        """Save the index, and give back the RAM that it and the connection take."""
        if identity_of(self._path) == self._identity:  # or else the home is no longer this store's
            self.indexer.save()
        self.indexer.release()
        self.close()

    def read(self, request: Recall, scope: SearchScope, now: float) -> tuple[Query, list[str]]:
        """The query, and those of its words that no memory holds and that could be typos."""
        with self._reading() as db:
            self._catch_up(db, request)
            today = datetime.fromtimestamp(now).astimezone().date()
            query = read_query(request.query, today, self.indexer.index.speakers(scope))
            suspects = {each.term: each.word for each in query.terms if each.may_be_typo}
            return query, [suspects[each] for each in keywords.unknown(db, list(suspects))]

    def spellings(self, words: Sequence[str]) -> dict[str, str]:
        """What was probably meant by each word that is near one of the store's."""
        with self._reading() as db:
            return {word: meant for word in words[:MOST_TYPOS] if (meant := _spelling(db, word))}

    def search(
        self,
        request: Recall,
        scope: SearchScope,
        query: Query,
        vector: QueryVector | None,
        now: float,
    ) -> SearchResult:
        with self._reading() as db:
            if self._catch_up(db, request):
                searched = Searched(self.indexer.index, scope)
            else:
                searched, vector = _meanwhile(db, query, scope), None
            meaning = None
            if vector:
                numbers = np.frombuffer(vector.vector, np.float32)
                read = partial(Vectors(db).of, vector.model)
                is_indexed = vector.model == self.indexer.cursor.model
                meaning = SemanticQuery(numbers, vector.background, read, is_indexed)
            pool = gather(searched, query, meaning, limit_of(request), now)
            if pool is None:
                return SearchResult([], [], keywords_only=not vector)
            ranking = Ranking(pool, request, vector.routine if vector else 0)
            vectors = ranking.vectors
            if vectors is None:
                vectors = hashed_vectors(keywords.terms_of(db, ranking.seqs))
            chosen = ranking.choose(vectors, searchable.relations(db, ranking.seqs))
            seqs = (seq for choice, _ in chosen for seq in (choice.shown.seq, *choice.contradicts))
            return SearchResult(*ranking.hits(chosen, Memories(db).at(seqs)), not vector)

    @contextmanager
    def _reading(self) -> Iterator[Database]:
        if (file := identity_of(self._path)) and file != self._opened:
            self.close()  # the writer has made the file again, after it was deleted
            self._opened = file
        if self._db is None:
            self._db = open_for_reading(self._path)
        with self._db.transaction():
            yield self._db

    def _catch_up(self, db: Database, request: Recall) -> bool:
        """Whether the index now has every memory. It is left alone if that would take long."""
        batches = _BATCHES_FOR_A_QUERY if request.patience else _BATCHES_FOR_A_HOOK
        if self.indexer.backlog(db) > batches * BATCH:
            return False
        for _ in range(batches + 1):  # the last may go to new vectors
            if not self.indexer.step(db):
                break
        return True


def _meanwhile(db: Database, query: Query, scope: SearchScope) -> Searched:
    """An index of what FTS5 finds for this one query, while the whole index is being built."""
    terms = [each.spellings for each in query.terms]
    seqs = searchable.newest_holders(db, terms, scope, _HOLDERS_MEANWHILE)
    index = SearchIndex()
    index.update([], searchable.rows(db, seqs))
    return Searched(index, scope, unindexed=Memories(db).count() - len(seqs))


def _spelling(db: Database, word: str) -> str | None:
    near = typos.one_edit_away(word)
    if known := keywords.known(db, near):
        return near[max(known, key=known.__getitem__)]
    if len(word) < typos.TWO_EDITS_FROM:
        return None
    return typos.two_edits_away(word, keywords.starting_with(db, term(word)[: typos.SHARED_START]))
