"""Removing the bytes of deleted rows from a database's file, a little at a time.

`secure_delete` zeroes a deleted row, but two kinds of copy outlast it. FTS5 keeps the row's terms
until it merges the segments that hold them. And a page whose cells were moved keeps their old
bytes in its unused middle. `VACUUM` would remove both, but it locks out every write while it
copies the whole file, so the index is merged in steps and the unused bytes are zeroed in place.
"""

import os
import struct

from ...base.errors import RiffleError
from ..identity import identity_of
from .database import Database, Outage, naming_outages

_MERGED_PAGES_A_STEP = 200
_BYTES_A_STEP = 8 * 1024 * 1024
# From SQLite's "Database File Format": a b-tree page's first byte, and the size of its header.
_HEADER_BYTES = {2: 12, 5: 12, 10: 8, 13: 8}
_FILE_HEADER_BYTES = 100
# Any other page begins with a page number, whose first byte is under 2 in a file this small.
_MOST_PAGES = 2**25

# Closing any descriptor of a file drops all of the process's POSIX locks on it, SQLite's too. So
# these stay open until `release`.
_descriptors: dict[tuple[int, int] | None, int] = {}


def merge_keywords(database: Database, *, is_first: bool) -> bool:
    """Merge some of the index. True if nothing was left to merge.

    A negative amount begins a merge of all segments, and FTS5 changes under two rows when idle.
    """
    before = database.total_changes
    pages = -_MERGED_PAGES_A_STEP if is_first else _MERGED_PAGES_A_STEP
    database.execute("INSERT INTO keywords (keywords, rank) VALUES ('merge', ?)", (pages,))
    return database.total_changes - before < 2


def wipe_pages(database: Database, path: str, first: int) -> int | None:
    """Zero the unused middle of some pages. Returns the next page, or None after the last.

    It is `first` again if a reader is in the way. Call it outside any transaction.
    """
    if not database.checkpoint():
        return first
    with database.transaction(locked=True):
        # With the lock held and the log empty, nothing else can write to the file.
        if os.path.getsize(f"{path}-wal"):
            return first
        size, count = database.value("PRAGMA page_size"), database.value("PRAGMA page_count")
        if count >= _MOST_PAGES or database.value("PRAGMA auto_vacuum"):
            raise RiffleError("the database is too large to wipe, or has auto_vacuum on")
        if (file := identity_of(path)) not in _descriptors:
            _descriptors[file] = os.open(path, os.O_RDWR)
        end = min(count, first + _BYTES_A_STEP // size)
        _zero_unused(_descriptors[file], size, first, end)
    with naming_outages():
        database.execute("PRAGMA shrink_memory")  # a cached page would bring the old bytes back
    return end if end < count else None


def wipe(database: Database, path: str) -> None:
    """Do it all at once, for a database that nothing else is using."""
    with database.transaction():
        database.execute("INSERT INTO keywords (keywords) VALUES ('optimize')")
    page: int | None = 0
    while page is not None:
        before, page = page, wipe_pages(database, path, page)
        if page == before:
            raise Outage(f"another program is reading {path}", "Let it finish, or close it.")


def release(path: str) -> None:
    """Call it once this process has closed its last connection to the database."""
    if (descriptor := _descriptors.pop(identity_of(path), None)) is not None:
        os.close(descriptor)


def _zero_unused(descriptor: int, size: int, first: int, end: int) -> None:
    data = os.pread(descriptor, (end - first) * size, first * size)
    for start in range(0, len(data), size):
        header = start + (_FILE_HEADER_BYTES if first == start == 0 else 0)
        if header_bytes := _HEADER_BYTES.get(data[header]):
            cells, content = struct.unpack_from(">HH", data, header + 3)
            low, high = header + header_bytes + 2 * cells, start + min(content or size, size)
            if data.count(0, low, high) < high - low:
                os.pwrite(descriptor, bytes(high - low), first * size + low)
    os.fsync(descriptor)
