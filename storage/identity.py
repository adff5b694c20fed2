"""Notices that an open file's name has been deleted, or given to another file."""

import os


def identity_of(path: str) -> tuple[int, int] | None:
    """The device and inode. No other file can have them while this one is held open."""
    try:
        status = os.stat(path)
    except (FileNotFoundError, NotADirectoryError):
        return None
    return status.st_dev, status.st_ino
