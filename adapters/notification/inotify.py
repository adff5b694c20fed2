"""Linux's own notification: a watch costs microseconds, and an overflow is reported."""

import contextlib
from collections.abc import Collection

import trio
from inotify_simple import INotify, flags

from .backend import Activity

_ENTRY = flags.CREATE | flags.MODIFY | flags.ATTRIB | flags.DELETE
_MOVES = flags.MOVED_FROM | flags.MOVED_TO | flags.MOVE_SELF
_MASK = int(_ENTRY | _MOVES | flags.ONLYDIR | flags.DONT_FOLLOW | flags.EXCL_UNLINK)
_OVERFLOW, _DROPPED = int(flags.Q_OVERFLOW), int(flags.IGNORED)


class Inotify:
    """The back end on Linux."""

    reports_losses = True

    def __init__(self) -> None:
        self._kernel = INotify()
        self._numbers: dict[str, int] = {}
        self._directories: dict[int, str] = {}

    @property
    def watched(self) -> Collection[str]:
        return self._numbers

    def watch(self, directory: str) -> bool:
        try:
            number = self._kernel.add_watch(directory, _MASK)
        except OSError:
            self.unwatch(directory)
            return False
        if self._numbers.get(directory) != number:
            self.unwatch(directory)  # another directory had this name
            self._numbers.pop(self._directories.get(number, ""), None)  # it had another name
            self._numbers[directory], self._directories[number] = number, directory
        return True

    def unwatch(self, directory: str) -> None:
        if (number := self._numbers.pop(directory, None)) is not None:
            del self._directories[number]
            with contextlib.suppress(OSError):  # a deleted directory has lost its watch already
                self._kernel.rm_watch(number)

    def apply(self) -> None:
        pass

    async def wait(self) -> None:
        await trio.lowlevel.wait_readable(self._kernel.fileno())

    def read(self) -> Activity:
        activity = Activity()
        for number, mask, _, name in self._kernel.read(timeout=0):
            if mask & _OVERFLOW:
                activity.stale.update(self._numbers)
            elif directory := self._directories.get(number):
                activity.paths.add(f"{directory.rstrip('/')}/{name}" if name else directory)
                if mask & _DROPPED:
                    del self._directories[number], self._numbers[directory]
        return activity

    def close(self) -> None:
        self._kernel.close()
