"""Keeps the search index in step with the store, and in its files. Every call blocks."""

from ...domain.search.index import SearchIndex
from ...storage.index_files import DamagedIndex, IndexFiles
from ...storage.sqlite import search as searchable
from ...storage.sqlite.database import Database
from ...storage.sqlite.search import Cursor
from ...storage.sqlite.vectors import Vectors

BATCH = 1024
# What is not saved takes RAM, and has to be read again after a crash.
_MOST_UNSAVED_BYTES = 24_000_000
_WORTH_SAVING_BYTES = 2_000_000
_VECTOR_BYTES = 50


class Indexer:
    """`damage` says why the files were last given up, until someone has reported it."""

    def __init__(self, folder: str) -> None:
        self._files = IndexFiles(folder)
        self.index, self.cursor = SearchIndex(), Cursor()
        self.damage: str | None = None
        self._is_loaded = False
        self._unsaved = 0

    def backlog(self, db: Database) -> int:
        """At most so many changes of memories are not in the index."""
        try:
            if self._is_loaded:
                self._files.check()
            else:
                self._is_loaded = True
                self.index, self.cursor = self._files.load()
                if not searchable.continues(db, self.cursor):
                    self._start_over()
        except DamagedIndex as damage:
            self.damage = str(damage)
            self._start_over()
        model = Vectors(db).model() or self.cursor.model
        if self.cursor.model not in (None, model):
            self._start_over()
        # The first reading takes each memory's vectors along with it.
        vectors = self.cursor.vectors if self.cursor.revision else Vectors(db).newest()
        self.cursor = self.cursor._replace(model=model, vectors=vectors)
        return searchable.revision(db) - self.cursor.revision

    def step(self, db: Database) -> bool:
        """Take in a batch of changes, or else of vectors. False if there was none."""
        vectors, model = Vectors(db), self.cursor.model
        seqs, cursor = searchable.changes(db, self.cursor, BATCH)
        if seqs:
            rows = searchable.rows(db, seqs)
            stored = vectors.of(model, seqs, until=cursor.vectors)
            self.index.update(seqs, rows)
            self._unsaved += sum(len(row.terms) for row in rows)
        else:
            stored, newest = vectors.after(model, cursor.vectors, BATCH)
            cursor = cursor._replace(vectors=newest)
        self.index.add_vectors(stored)
        self._unsaved += _VECTOR_BYTES * len(stored.rows)
        before, self.cursor = self.cursor, cursor
        return cursor != before

    def save_if_due(self, *, is_at_rest: bool) -> None:
        if self._unsaved > (_WORTH_SAVING_BYTES if is_at_rest else _MOST_UNSAVED_BYTES):
            self.save()

    def save(self) -> None:
        """Afterwards no file holds anything of a memory that the index has seen removed."""
        if any(partition.is_changed for partition in self.index.partitions):
            self._unsaved = 0
            try:
                self._files.check()
                self._files.save(self.index, self.cursor)
            except DamagedIndex as damage:
                self.damage = str(damage)
                self._start_over()
            except OSError:  # such as a full disk; the index works as well from RAM
                self._files.discard()

    def release(self) -> None:
        self._files.release()

    def _start_over(self) -> None:
        self._files.discard()
        self.index, self.cursor, self._unsaved = SearchIndex(), Cursor(), 0
