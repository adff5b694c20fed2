"""Flushing a file to the disk itself. Hooks import this, so it uses `os` and plain descriptors."""

import fcntl
import os


def flush(descriptor: int) -> None:
    """On macOS `fsync` stops at the drive's cache, and only `F_FULLFSYNC` goes past it."""
    if full_sync := getattr(fcntl, "F_FULLFSYNC", None):
        try:
            fcntl.fcntl(descriptor, full_sync)
            return
        except OSError:
            pass  # network and FAT volumes refuse it
    os.fsync(descriptor)
