"""Each memory's vectors, by one model at a time, at a byte a number."""

import json
import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from ...domain.search.partition import StoredVectors
from ...messages.search import Embedded, SaveVectors, Unembedded
from . import search as searchable
from .database import Database, as_json
from .handlers import Transaction, handles

_CHANGES_AT_ONCE = 20_000
_BATCH_CHARACTERS = 8000
_LAST = 2**63 - 1


class Vectors:
    def __init__(self, database: Database) -> None:
        self._db = database

    def model(self) -> str | None:
        """The fingerprint of the model that made the newest vector."""
        model: str | None = self._db.value(
            "SELECT model FROM vectors ORDER BY revision DESC LIMIT 1"
        )
        return model

    def missing(self, model: str, revision: int) -> tuple[list[tuple[int, float, str]], int]:
        """The seq, time and kind of the next changed memories that lack the model's vectors.

        With them comes the revision to go on from, which is `revision` once all are read.
        """
        until = min(revision + _CHANGES_AT_ONCE, searchable.revision(self._db))
        found = self._db.value(
            """SELECT json_group_array(json_array(seq, created_at, kind))
               FROM journal CROSS JOIN memories ON seq = journal.memory
               WHERE revision > ? AND revision <= ? AND NOT EXISTS (
                   SELECT 1 FROM vectors WHERE memory = journal.memory AND model = ?)""",
            revision,
            until,
            model,
        )
        return json.loads(found), until

    def unembedded(self, model: str, seqs: Sequence[int]) -> tuple[list[Unembedded], int]:
        """Enough of these memories for one batch, and how many of `seqs` that deals with."""
        rows = self._db.execute(
            """SELECT key, seq, revision, title, text FROM json_each(?)
               CROSS JOIN memories ON seq = value CROSS JOIN journal ON journal.memory = seq
               WHERE NOT EXISTS (SELECT 1 FROM vectors WHERE memory = seq AND model = ?)""",
            (as_json(seqs), model),
        )
        found: list[Unembedded] = []
        characters = 0
        for place, *row in rows:
            found.append(Unembedded(*row))
            if (characters := characters + len(found[-1].text)) > _BATCH_CHARACTERS:
                rows.close()
                return found, place + 1
        return found, len(seqs)

    def save(self, model: str, memories: Sequence[Embedded]) -> None:
        """A memory that changed since it was read is skipped, and so is found missing again."""
        current = set(
            self._db.column(
                "SELECT memory FROM journal WHERE revision IN (SELECT value FROM json_each(?))",
                json.dumps([each.revision for each in memories]),
            )
        )
        saved = [each for each in memories if each.memory in current]
        self._db.executemany(
            "REPLACE INTO vectors (memory, model, passages, data) VALUES (?, ?, ?, ?)",
            [(each.memory, model, each.passages, _quantised(each)) for each in saved],
        )
        self._db.advance()

    def mean_of(self, seqs: Sequence[int]) -> dict[int, NDArray[np.float32]]:
        """One unit vector for all the text of each of these memories that `model` has embedded."""
        rows = self._db.execute(
            "SELECT memory, passages, data FROM vectors"
            " WHERE memory IN (SELECT value FROM json_each(?)) AND model = ?",
            (json.dumps(list(seqs)), self.model()),
        )
        return {seq: _mean(data, passages) for seq, passages, data in rows}

    def newest(self) -> int:
        """The revision of the newest vector."""
        return int(self._db.value("SELECT max(revision) FROM vectors") or 0)

    def of(self, model: str | None, seqs: Sequence[int], until: int = _LAST) -> StoredVectors:
        """The model's vectors of these memories, as they were saved up to the revision `until`."""
        rows = self._db.execute(
            """SELECT memory, passages, data FROM json_each(?) CROSS JOIN vectors ON memory = value
               WHERE model = ? AND revision <= ?""",
            (as_json(seqs), model, until),
        )
        return _stored(rows.fetchall())

    def after(self, model: str | None, revision: int, most: int) -> tuple[StoredVectors, int]:
        """The model's vectors among the next `most` that were saved, and the last's revision."""
        rows = self._db.execute(
            """SELECT memory, passages, data, model, revision FROM vectors WHERE revision > ?
               ORDER BY revision LIMIT ?""",
            (revision, most),
        ).fetchall()
        stored = _stored([row[:3] for row in rows if row[3] == model])
        return stored, rows[-1][4] if rows else revision


def _stored(rows: Sequence[tuple[int, int, bytes]]) -> StoredVectors:
    if not rows:
        return StoredVectors(
            np.zeros(0, np.int64), np.zeros(0, np.int64), np.zeros((0, 0), np.int8)
        )
    seqs, passages, data = zip(*rows, strict=True)
    vectors = np.frombuffer(b"".join(data), np.int8).reshape(sum(passages), -1)
    return StoredVectors(np.array(seqs), np.array(passages), vectors)


def _quantised(memory: Embedded) -> bytes:
    """Only a vector's direction matters, so each is stretched to use the whole range."""
    rows = np.frombuffer(memory.vectors, np.float32).reshape(memory.passages, -1)
    largest = np.maximum(np.abs(rows).max(axis=1, keepdims=True), 1e-9)
    return bytes(np.rint(rows * (127 / largest)).astype(np.int8))


def _mean(data: bytes, passages: int) -> NDArray[np.float32]:
    vector = np.frombuffer(data, np.int8).astype(np.float32)
    if passages > 1:
        rows = vector.reshape(passages, -1)
        vector = (rows / np.maximum(np.linalg.norm(rows, axis=1, keepdims=True), 1)).sum(axis=0)
    return vector / np.float32(max(math.sqrt(vector @ vector), 1e-9))


@handles(SaveVectors)
def _save(tx: Transaction, request: SaveVectors) -> None:
    tx.store.vectors.save(request.model, request.memories)
