"""The record of what was forgotten, kept outside the database so that no restore undoes it.

Each erasure is a file in `forgotten/`. Until every copy is wiped, it holds the texts to look for,
and a start after a kill goes on from it. Then it is replaced by one that holds only ids.
"""

import os
from collections.abc import Collection
from pathlib import Path

import msgspec

from ..base import atomic
from ..base.errors import RiffleError
from ..config.home import Home
from ..messages.forgetting import Erasure
from .sqlite.forgetting import erase
from .sqlite.store import Store
from .sqlite.traces import Traces, traces_of

_UNFINISHED = ".unfinished"
_FINISHED = ".json"
_VERSION_1_MARKS = ("forgetting.memories", "forgetting.projects")


def new_erasure_id(now: float) -> str:
    return f"{now * 1000:013.0f}-{os.urandom(4).hex()}"


class Erasures:
    def __init__(self, home: Home) -> None:
        self._folder = Path(home.path("forgotten"))

    def begin(self, erasure: Erasure) -> None:
        self._folder.mkdir(mode=0o700, exist_ok=True)
        atomic.write_durably(self._path(erasure, _UNFINISHED), msgspec.json.encode(erasure))

    def finish(self, erasure: Erasure) -> None:
        if erasure.tombstones or erasure.events:
            ids = Erasure(erasure.id, erasure.tombstones, erasure.events)
            atomic.write_durably(self._path(erasure, _FINISHED), msgspec.json.encode(ids))
        atomic.discard_drafts(self._folder)
        atomic.remove_durably(self._path(erasure, _UNFINISHED))

    def unfinished(self) -> list[Erasure]:
        return [_read(file) for file in sorted(self._folder.glob(f"*{_UNFINISHED}"))]

    def catch_up(self, store: Store) -> None:
        """Apply each erasure that this database has missed, and leave its bytes to be wiped."""
        with store.transaction():
            completed = store.forgetting.completed()
        for erasure in self._other_than(completed):
            self.begin(erasure)
            apply(store, erasure)

    def take_over(self, store: Store, now: float) -> None:
        """Version 1 marked in the database what it had erased and not yet wiped."""
        with store.transaction():
            memories, projects = (store.marks.get(mark, list[str]()) for mark in _VERSION_1_MARKS)
            if memories or projects:
                tombstones = tuple(store.forgetting.tombstones(memories))
                self.begin(Erasure(new_erasure_id(now), tombstones, projects=tuple(projects)))
                for mark in _VERSION_1_MARKS:
                    store.marks.set(mark, [])

    def _other_than(self, ids: Collection[str]) -> list[Erasure]:
        files = {
            file.stem: file
            for suffix in (_FINISHED, _UNFINISHED)
            for file in self._folder.glob(f"[0-9]*{suffix}")
        }
        return [_read(file) for id, file in sorted(files.items()) if id not in ids]

    def _path(self, erasure: Erasure, suffix: str) -> Path:
        return self._folder / f"{erasure.id}{suffix}"


def apply(store: Store, erasure: Erasure) -> Traces:
    """Carry out an erasure at once, on a database that nothing else is writing to."""
    with store.transaction():
        if erasure.id in store.forgetting.completed():
            return Traces()
        traces = traces_of(store.database, erasure, is_a_copy=True)
        for step in traces.steps(erasure):
            erase(store, step)
    return traces


def _read(file: Path) -> Erasure:
    try:
        return msgspec.json.decode(file.read_bytes(), type=Erasure)
    except ValueError:
        raise RiffleError(
            f"{file} is damaged; delete it, and check that what you forgot is gone"
        ) from None
