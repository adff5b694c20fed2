"""Hook payloads that wait for the service, one private file each.

A file holds what the hook would have sent: its request line, then the raw payload. Its name
carries the time, for order; the size, so that the bound costs one listing; and the format's
version, so that an older service leaves a newer file alone. Hooks import this, so it uses `os`
and plain strings.
"""

import os
import time

from ..base.permissions import private
from ..base.syncing import flush
from ..config import limits

_SUFFIX = ".hook1"
_UNFINISHED = ".part"
_REFUSALS = "refused"
_BLOCK_BYTES = 4096
_ABANDONED_SECONDS = 60


class Spool:
    """The spool folder. Hooks add entries, and the gateway reads and deletes them."""

    def __init__(self, folder: str) -> None:
        self._folder = folder

    def put(self, request: bytes) -> bool:
        """Keep `request` durably, or note a refusal and return False if the spool is full."""
        if self.size() + len(request) > limits.SPOOL_BYTES:
            # The count is the file's length: appending a byte needs no lock.
            with open(self._path(_REFUSALS), "ab", opener=private) as refusals:
                refusals.write(b".")
            return False
        path = self._path(f"{time.time_ns():020}-{os.getpid()}-{len(request)}")
        try:
            with open(path + _UNFINISHED, "xb", opener=private) as file:
                file.write(request)
                file.flush()
                flush(file.fileno())
            os.rename(path + _UNFINISHED, path + _SUFFIX)
            folder = os.open(self._folder, os.O_RDONLY)
            try:
                flush(folder)
            finally:
                os.close(folder)
        except OSError:
            self.delete(os.path.basename(path) + _UNFINISHED)
            raise
        return True

    def waiting(self) -> list[str]:
        """The names of the entries, oldest first."""
        return sorted(name for name in self._names() if name.endswith(_SUFFIX))

    def size(self) -> int:
        """The room that the spool takes on disk, in bytes."""
        sizes = map(self.size_of, self._names())
        return sum(size + -size % _BLOCK_BYTES for size in sizes)

    def read(self, name: str) -> bytes:
        with open(self._path(name), "rb") as file:
            return file.read(2 * limits.LINE_BYTES)

    def delete(self, *names: str) -> None:
        for name in names:
            try:
                os.unlink(self._path(name))
            except FileNotFoundError:
                continue

    def sweep(self, now: float) -> int:
        """Delete what killed hooks left half written, and take the count of refused payloads."""
        refused, abandoned = 0, f"{int((now - _ABANDONED_SECONDS) * 1e9):020}"
        for name in self._names():
            if name == _REFUSALS:
                refused = self.size_of(name)
                self.delete(name)
            elif name.endswith(_UNFINISHED) and name < abandoned:
                self.delete(name)
        return refused

    def size_of(self, name: str) -> int:
        stated = name.removesuffix(_SUFFIX).rpartition("-")[2]
        if name.endswith(_SUFFIX) and stated.isdecimal():
            return int(stated)
        try:
            return os.stat(self._path(name)).st_size
        except FileNotFoundError:
            return 0

    def _names(self) -> list[str]:
        try:
            return os.listdir(self._folder)
        except FileNotFoundError:
            return []

    def _path(self, name: str) -> str:
        return os.path.join(self._folder, name)
