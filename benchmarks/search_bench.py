"""A collection in a search index of its own, without a service, for fitting to look inside."""

import sqlite3
from copy import copy
from datetime import UTC, datetime
from pathlib import Path

import numpy as np

from riffle.adapters.model.onnx import load
from riffle.domain.search.background import UNRELATED, background
from riffle.domain.search.candidates import SemanticQuery, gather
from riffle.domain.search.english import traits_of
from riffle.domain.search.index import Searched, SearchIndex, SearchScope
from riffle.domain.search.partition import IndexRow, StoredVectors
from riffle.domain.search.passages import passages_of
from riffle.domain.search.query import read_query
from riffle.domain.search.terms import spaced_terms

from .harness import MODEL
from .search_collections import NOW


class CachedModel:
    """The model, with every vector that it has made kept in `folder`, or else in RAM."""

    def __init__(self, folder):
        self._model = load(MODEL)
        self.fingerprint = self._model.fingerprint
        path = folder and Path(folder, f"vectors-{self.fingerprint}.db")
        self._db = sqlite3.connect(path or ":memory:", isolation_level=None)
        self._db.execute("PRAGMA synchronous = OFF")
        self._db.execute("CREATE TABLE IF NOT EXISTS vectors (text PRIMARY KEY, vector)")
        self._unrelated = self.embed(UNRELATED)

    def background(self, vector):
        return background(vector, self._unrelated)

    def embed(self, texts):
        return np.array([self.embed_query(text) for text in texts])

    def embed_query(self, text):
        for (vector,) in self._db.execute("SELECT vector FROM vectors WHERE text = ?", [text]):
            return np.frombuffer(vector, np.float32)
        vector = self._model.embed_query(text)
        self._db.execute("INSERT INTO vectors VALUES (?, ?)", (text, vector.tobytes()))
        return vector


class Bench:
    """A draft's seq is its index, plus 1."""

    def __init__(self, drafts, model):
        self._model, self._rows, self._vectors = model, [], []
        for seq, draft in enumerate(drafts, 1):
            self._rows.append(_row(seq, draft))
            rows = model.embed(passages_of(draft.text, draft.title))
            self._vectors.append(np.rint(rows * 127 / abs(rows).max(1, keepdims=True)).astype("b"))

    def searched(self, indexes):
        """An index of only these drafts."""
        index = SearchIndex()
        index.update([], [self._rows[each] for each in indexes])
        index.add_vectors(self._stored([each + 1 for each in indexes]))
        return Searched(index, SearchScope())

    def hiding(self, searched, indexes):
        """The same index, in which these drafts cannot be found."""
        fewer = copy(searched)
        fewer.within = searched.within & ~np.isin(searched.column("seq") - 1, indexes)
        return fewer

    def pool(self, searched, question, *, with_model=True):
        query = read_query(question, datetime.fromtimestamp(NOW, UTC).date(), searched.speakers)
        vector = self._model.embed_query(query.meaning)
        meaning = SemanticQuery(vector, self._model.background(vector), self._stored)
        return gather(searched, query, meaning if with_model else None, 10, NOW)

    def _stored(self, seqs):
        vectors = [self._vectors[seq - 1] for seq in seqs]
        passages = np.array(list(map(len, vectors)))
        return StoredVectors(np.array(seqs), passages, np.concatenate(vectors))


def _row(seq, draft):
    is_turn = draft.kind == "turn"
    return IndexRow(
        seq=seq,
        kind=draft.kind,
        project=None,
        speaker=draft.speaker,
        created_at=draft.created_at,
        confidence=0.6,
        repeats=0,
        traits=traits_of(draft.text) if is_turn else 0,
        thread=draft.session or draft.path,
        position=seq,
        everywhere=0,
        terms=spaced_terms(" ".join(filter(None, (draft.text, draft.title, draft.path)))),
    )
