"""Files that only their owner can read. Hooks import this, so it imports only `os`."""

import os


def private(path: str, flags: int) -> int:
    """An `opener` for `open()` that creates the file for its owner alone."""
    return os.open(path, flags, 0o600)
