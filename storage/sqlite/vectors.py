"""Each memory's vectors, by one model at a time, at a byte a number."""

import json
import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...messages.search import Backlog, Embedded, MissingVectors, SaveVectors, Unembedded
from .database import Database
from .handlers import Transaction, handles

BACKLOG_MEMORIES = 32
BACKLOG_CHARACTERS = 16_000
READ_AT_ONCE = 1024


class VectorBatch(NamedTuple):
    """`memories` has the seq that each of `rows` belongs to."""

    revision: int
    memories: NDArray[np.int64]
    rows: NDArray[np.int8]


class Vectors:
    def __init__(self, database: Database) -> None:
        self._db = database

    def model(self) -> str | None:
        """The fingerprint of the model that made the newest vector."""
        model: str | None = self._db.value(
            "SELECT model FROM vectors ORDER BY revision DESC LIMIT 1"
        )
        return model

    def dimensions(self) -> int:
        """How many numbers the newest vector has."""
        sql = "SELECT length(data) / passages FROM vectors ORDER BY revision DESC LIMIT 1"
        return int(self._db.value(sql) or 0)

    def missing(self, wanted: MissingVectors) -> Backlog:
        newest = self._db.value("SELECT max(revision) FROM journal") or 0
        rows = self._db.execute(
            """SELECT seq, revision, title, text FROM journal CROSS JOIN memories ON seq = memory
               WHERE revision > ? AND kind IN (SELECT value FROM json_each(?))
                 AND NOT EXISTS (SELECT 1 FROM vectors WHERE memory = seq AND model = ?)
               ORDER BY revision""",
            (wanted.revision, json.dumps(wanted.kinds), wanted.model),
        )
        found: list[Unembedded] = []
        characters = 0
        for row in rows:
            found.append(last := Unembedded(*row))
            characters += len(last.text)
            if len(found) == BACKLOG_MEMORIES or characters > BACKLOG_CHARACTERS:
                rows.close()
                return Backlog(found, last.revision, newest - last.revision)
        return Backlog(found, newest, 0)

    def save(self, model: str, memories: Sequence[Embedded]) -> None:
        """A memory that changed since it was read is skipped, and so is found missing again."""
        current = self._db.column(
            "SELECT memory FROM journal WHERE revision IN (SELECT value FROM json_each(?))",
            json.dumps([each.revision for each in memories]),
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

    def since(self, model: str, revision: int) -> Iterator[VectorBatch]:
        """The model's vectors that were saved after `revision`, a thousand at a time."""
        while batch := self._db.execute(
            "SELECT revision, memory, passages, data FROM vectors WHERE revision > ? AND model = ?"
            " ORDER BY revision LIMIT ?",
            (revision, model, READ_AT_ONCE),
        ).fetchall():
            revisions, memories, passages, data = zip(*batch, strict=True)
            rows = np.frombuffer(b"".join(data), np.int8).reshape(sum(passages), -1)
            revision = revisions[-1]
            yield VectorBatch(revision, np.repeat(memories, passages), rows)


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


@handles(MissingVectors)
def _missing(tx: Transaction, request: MissingVectors) -> Backlog:
    return tx.store.vectors.missing(request)


@handles(SaveVectors)
def _save(tx: Transaction, request: SaveVectors) -> None:
    tx.store.vectors.save(request.model, request.memories)
