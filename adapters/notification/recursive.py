"""Notification on macOS, where FSEvents follows a whole tree at no cost.

watchfiles rebuilds its stream for each path that it is given, and fails silently past 4,096. So
it is given only the topmost directories, and the events of those that were pruned are dropped.
"""

import fcntl
import os
from collections.abc import Iterable, Iterator

from .portable import Portable

_LONGEST_PATH = 1024


class Recursive(Portable):
    """Watches each root once. A directory that is added below one needs no new watcher."""

    is_recursive = True

    def __init__(self) -> None:
        super().__init__()
        self._tops: dict[str, str] = {}  # each as the system spells it

    def _targets(self) -> list[str]:
        tops = [
            directory
            for directory in self._wanted
            if os.path.dirname(directory) not in self._wanted or directory == "/"
        ]
        self._tops = {top: self._tops.get(top) or _true_path(top) for top in tops}
        return tops

    def _relevant(self, changes: Iterable[tuple[int, str]]) -> Iterator[tuple[int, str]]:
        aliases = [(top, true) for top, true in self._tops.items() if top != true]
        for change, path in changes:
            inside = (pair for pair in aliases if f"{path}/".startswith(f"{pair[1]}/"))
            for name in (path, *(top + path.removeprefix(true) for top, true in inside)):
                if name in self._wanted or os.path.dirname(name) in self._wanted:
                    yield change, name


def _true_path(directory: str) -> str:
    """FSEvents names a path without symlinks, and in the case that it has on the disk."""
    if not (get_path := getattr(fcntl, "F_GETPATH", None)):
        return directory
    try:
        descriptor = os.open(directory, os.O_RDONLY)
        try:
            return os.fsdecode(
                fcntl.fcntl(descriptor, get_path, bytes(_LONGEST_PATH)).rstrip(b"\0")
            )
        finally:
            os.close(descriptor)
    except OSError:
        return directory
