"""Moving files so that no failure and no kill can lose one.

A batch is written as drafts beside its targets, synced, entered in a journal and linked into
place. Only then are the sources removed. After an interruption, a move whose source is still
there unchanged is rolled back, and any other counts as done.
"""

import hashlib
import json
import os
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import NamedTuple

from ...base import atomic

JOURNAL_FORMAT = 1
_SYNCS_AT_ONCE = 16


class Move(NamedTuple):
    """Paths are relative to the brain. `before` is what the source held when it was read."""

    source: str
    target: str
    before: bytes
    after: bytes


class Moved(NamedTuple):
    """A journal entry, with digests in place of contents."""

    source: str
    target: str
    before: str
    after: str


class Mover:
    """Moves batches of files under one root, through a journal."""

    def __init__(self, root: Path) -> None:
        self._root = root
        self._journal = root / ".moves.json"

    def move(self, moves: Iterable[Move]) -> list[Moved]:
        """Carry out `moves`. They stay in the journal until `close`, and after an error."""
        entries: list[Moved] = []
        drafts: list[Path] = []
        with ExitStack() as stack:
            for source, target, before, after in moves:
                drafts.append(stack.enter_context(atomic.draft_of(self._root / target)))
                drafts[-1].write_bytes(after)
                # An item's age is read from its file's modification time, so keep that.
                status = (self._root / source).stat()
                os.utime(drafts[-1], ns=(status.st_atime_ns, status.st_mtime_ns))
                entries.append(Moved(source, target, _digest(before), _digest(after)))
            _sync_all(drafts)
            journal = {"format": JOURNAL_FORMAT, "moves": entries}
            atomic.write_durably(self._journal, json.dumps(journal).encode())
            for draft, entry in zip(drafts, entries, strict=True):
                atomic.link_new(draft, self._root / entry.target)
        self._sync(entry.target for entry in entries)
        for entry in entries:
            if self._holds(entry.source, entry.before):  # an edit made meanwhile stays pending
                os.unlink(self._root / entry.source)
        self._sync(entry.source for entry in entries)
        return entries

    def mend(self) -> list[Moved] | None:
        """Recover an interrupted batch and return its completed moves. None if there is none."""
        try:
            journal = json.loads(self._journal.read_bytes())
            entries = [Moved(*entry) for entry in journal["moves"]]
        except FileNotFoundError:
            return None
        except (ValueError, LookupError, TypeError):
            return []  # a damaged journal is no reason to remove anything
        completed = []
        for entry in entries:
            if not self._holds(entry.source, entry.before):
                completed.append(entry)
            elif self._holds(entry.target, entry.after):
                os.unlink(self._root / entry.target)
        self._sync(entry.target for entry in entries)
        return [entry for entry in completed if (self._root / entry.target).exists()]

    def close(self) -> None:
        """Delete the journal. Call it once the effects of the batch are committed."""
        atomic.remove_durably(self._journal)

    def _holds(self, path: str, digest: str) -> bool:
        try:
            return _digest((self._root / path).read_bytes()) == digest
        except (FileNotFoundError, IsADirectoryError):
            return False

    def _sync(self, paths: Iterable[str]) -> None:
        for folder in {os.path.dirname(path) for path in paths}:
            with suppress(FileNotFoundError):
                atomic.sync(self._root / folder)


def _sync_all(paths: Iterable[Path]) -> None:
    """Syncs that wait at the same time share one commit of the file system's journal."""
    with ThreadPoolExecutor(_SYNCS_AT_ONCE) as pool:
        list(pool.map(atomic.sync, paths))


def _digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()
