"""Writes that survive a power cut."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from .permissions import private


def sync(path: Path) -> None:
    """Flush a file's bytes, or a folder's names, to the disk."""
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


@contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    """A private file that takes `path`'s place once it is whole. On an error, `path` stays."""
    partial = path.with_name(f".{path.name}.partial")
    try:
        with open(partial, "wb", opener=private) as file:
            yield file
        sync(partial)
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def write_durably(path: Path, data: bytes) -> None:
    """Afterwards `path` holds all of `data`, privately. If this fails, it is as it was."""
    with replacing(path) as file:
        file.write(data)
    sync(path.parent)
