"""Moving files so that no failure and no kill can lose one.

A batch is written beside its targets and synced, entered in a journal, given its names, and
only then are the sources removed. After any interruption one rule settles each move: while its
source is still there unchanged it is taken back, and otherwise it stands.
"""

import errno
import hashlib
import json
import os
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from ...base import atomic as durable

JOURNAL_FORMAT = 1
DRAFT_PREFIX = ".riffle-draft-"
_SYNCS_AT_ONCE = 16
_NO_HARD_LINKS = frozenset({errno.EPERM, errno.ENOTSUP, errno.ENOSYS})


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
    def __init__(self, root: Path) -> None:
        self._root = root
        self._journal = root / ".moves.json"

    def move(self, moves: Iterable[Move]) -> list[Moved]:
        """Carry out `moves`. They stay in the journal until `close`, and after an error."""
        entries: list[Moved] = []
        drafts: list[Path] = []
        try:
            for source, target, before, after in moves:
                drafts.append((self._root / target).with_name(f"{DRAFT_PREFIX}{len(drafts)}"))
                # An item's age is its file's, so the time moves with it.
                _write(drafts[-1], after, like=(self._root / source).stat())
                entries.append(Moved(source, target, _digest(before), _digest(after)))
            _sync_all(drafts)
            journal = {"format": JOURNAL_FORMAT, "moves": entries}
            replace(self._journal, json.dumps(journal).encode())
            for draft, entry in zip(drafts, entries, strict=True):
                _name(draft, self._root / entry.target)
        finally:
            _discard(drafts)
        self._sync(entry.target for entry in entries)
        for entry in entries:
            if self._holds(entry.source, entry.before):  # an edit made meanwhile stays pending
                os.unlink(self._root / entry.source)
        self._sync(entry.source for entry in entries)
        return entries

    def mend(self) -> list[Moved] | None:
        """Settle an interrupted batch and give the moves that stand, or None if there is none."""
        try:
            journal = json.loads(self._journal.read_bytes())
            entries = [Moved(*entry) for entry in journal["moves"]]
        except FileNotFoundError:
            return None
        except (ValueError, LookupError, TypeError):
            return []  # Nothing is removed on the word of a damaged journal.
        standing = []
        for entry in entries:
            if not self._holds(entry.source, entry.before):
                standing.append(entry)
            elif self._holds(entry.target, entry.after):
                os.unlink(self._root / entry.target)
        self._sync(entry.target for entry in entries)
        return [entry for entry in standing if (self._root / entry.target).exists()]

    def close(self) -> None:
        """End the batch, once all that follows from it is on disk too."""
        self._journal.unlink(missing_ok=True)
        durable.sync(self._root)

    def _holds(self, path: str, digest: str) -> bool:
        try:
            return _digest((self._root / path).read_bytes()) == digest
        except (FileNotFoundError, IsADirectoryError):
            return False

    def _sync(self, paths: Iterable[str]) -> None:
        for folder in {os.path.dirname(path) for path in paths}:
            with suppress(FileNotFoundError):
                durable.sync(self._root / folder)


def create(path: Path, data: bytes) -> None:
    """Make `path` durably, whole or not at all, and never over another file."""
    draft = path.with_name(f"{DRAFT_PREFIX}new")
    try:
        _write(draft, data)
        durable.sync(draft)
        _name(draft, path)
    finally:
        _discard([draft])
    durable.sync(path.parent)


def replace(path: Path, data: bytes) -> None:
    """Give `path` new contents durably, whole or not at all."""
    draft = path.with_name(f"{DRAFT_PREFIX}new")
    try:
        _write(draft, data)
        durable.sync(draft)
        os.replace(draft, path)
    finally:
        _discard([draft])
    durable.sync(path.parent)


def remove(path: Path) -> None:
    path.unlink(missing_ok=True)
    durable.sync(path.parent)


def discard_drafts(folder: Path) -> None:
    """Remove what a killed process left half made."""
    _discard(folder.glob(f"{DRAFT_PREFIX}*"))


def _write(path: Path, data: bytes, like: os.stat_result | None = None) -> None:
    # A draft left by a kill may be a second name of a finished file: never write through it.
    path.unlink(missing_ok=True)
    descriptor = os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600)
    try:
        rest = memoryview(data)
        while rest:
            rest = rest[os.write(descriptor, rest) :]
        if like:
            os.utime(descriptor, ns=(like.st_atime_ns, like.st_mtime_ns))
    finally:
        os.close(descriptor)


def _sync_all(paths: Iterable[Path]) -> None:
    """Syncs that wait at the same time share one commit of the file system's journal."""
    with ThreadPoolExecutor(_SYNCS_AT_ONCE) as pool:
        list(pool.map(durable.sync, paths))


def _name(draft: Path, path: Path) -> None:
    """Unlike a rename, a link fails if the name was taken in the meantime."""
    try:
        os.link(draft, path)
    except OSError as error:
        if error.errno not in _NO_HARD_LINKS or os.path.lexists(path):
            raise
        os.rename(draft, path)


def _discard(drafts: Iterable[Path]) -> None:
    for draft in drafts:
        with suppress(OSError):
            os.unlink(draft)


def _digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()
