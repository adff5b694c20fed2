"""Writes that survive a power cut: a file is written as a draft, synced, and then named."""

import errno
import os
import stat
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from .syncing import flush

DRAFT_PREFIX = ".riffle-draft-"
_NO_HARD_LINKS = frozenset({errno.EPERM, errno.ENOTSUP, errno.ENOSYS})


def sync(path: Path) -> None:
    """Flush a file's bytes, or a folder's names, to the disk."""
    descriptor = os.open(path, os.O_RDONLY)
    try:
        flush(descriptor)
    finally:
        os.close(descriptor)


@contextmanager
def draft_of(path: Path) -> Iterator[Path]:
    """An empty, private file beside `path`. It is removed at the end, unless it was renamed."""
    descriptor, name = tempfile.mkstemp(dir=path.parent, prefix=DRAFT_PREFIX)
    os.close(descriptor)
    try:
        yield Path(name)
    finally:
        with suppress(OSError):
            os.unlink(name)


@contextmanager
def replacing(path: Path, rename: Callable[[Path, Path], None] | None = None) -> Iterator[BinaryIO]:
    """A private file that takes `path`'s place once it is whole. On an error, `path` stays."""
    with draft_of(path) as draft:
        with open(draft, "wb") as file:
            yield file
        sync(draft)
        (rename or os.replace)(draft, path)
    sync(path.parent)


def write_durably(path: Path, data: bytes, *, keep_mode: bool = False) -> None:
    """Afterwards `path` holds all of `data`. If this fails, it is as it was.

    The file is private, unless it exists and `keep_mode` asks for its mode and owner to stay.
    """
    with replacing(path) as file:
        if keep_mode and path.exists():
            old = path.stat()
            os.fchmod(file.fileno(), stat.S_IMODE(old.st_mode))
            if os.geteuid() == 0:
                os.fchown(file.fileno(), old.st_uid, old.st_gid)
        file.write(data)


def create_durably(path: Path, data: bytes) -> None:
    """Like `write_durably`, but raises `FileExistsError` if the name is taken."""
    with replacing(path, link_new) as file:
        file.write(data)


def link_new(draft: Path, path: Path) -> None:
    """Give `draft` the name `path`. Unlike a rename, a link fails if the name is taken."""
    try:
        os.link(draft, path)
    except OSError as error:
        if error.errno not in _NO_HARD_LINKS or os.path.lexists(path):
            raise
        os.rename(draft, path)


def remove_durably(path: Path) -> None:
    path.unlink(missing_ok=True)
    sync(path.parent)


def discard_drafts(folder: Path) -> None:
    """Remove the drafts that a killed process left in `folder`."""
    for draft in folder.glob(f"{DRAFT_PREFIX}*"):
        with suppress(OSError):
            draft.unlink()
