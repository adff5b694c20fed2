"""File notification: a kernel back end for as many directories as fit, polling for the rest."""

import math
import os
import sys
from collections.abc import Callable
from typing import Literal

import trio

from ..runtime import Worker
from .backend import Activity, Backend
from .mounts import RemoteMounts

BackendName = Literal["auto", "inotify", "watchfiles", "poll"]
HAS_FSEVENTS = sys.platform == "darwin"
_SAVE_SECONDS = 0.1  # for an editor to finish, so that half a save is never read


class Notifier:
    """Gives each directory a kernel watch while the budget lasts, and lists the rest to poll."""

    def __init__(self, name: BackendName, budget: int) -> None:
        self._backend = _open_backend(name)
        self._budget = budget
        self._mounts = RemoteMounts() if name == "auto" else None
        self.polled: set[str] = set()
        self.remote: set[str] = set()  # those that are polled because of their mount

    @property
    def watched(self) -> int:
        """How many directories hold a kernel watch."""
        return len(self._backend.watched) if self._backend else 0

    @property
    def uncertain(self) -> set[str]:
        """The directories that may have changed although nothing has been reported."""
        if self._backend and not self._backend.reports_losses:
            return self.polled.union(self._backend.watched)
        return self.polled

    def watch(self, directory: str) -> None:
        if self._mounts and self._mounts.hold(directory):
            self.unwatch(directory)
            self.remote.add(directory)
            self.polled.add(directory)
            return
        self.remote.discard(directory)
        backend = self._backend
        fits = backend is not None and (self.watched < self._budget or directory in backend.watched)
        if backend and fits and backend.watch(directory):
            self.polled.discard(directory)
        else:
            self.polled.add(directory)

    def unwatch(self, directory: str) -> None:
        self.polled.discard(directory)
        self.remote.discard(directory)
        if self._backend:
            self._backend.unwatch(directory)

    def apply(self) -> None:
        if self._backend:
            self._backend.apply()

    async def wait(self) -> None:
        if self._backend:
            await self._backend.wait()
        else:
            await trio.sleep_forever()

    def read(self) -> Activity:
        activity = self._backend.read() if self._backend else Activity()
        self.polled |= activity.refused
        return activity

    def close(self) -> None:
        if self._backend:
            self._backend.close()


async def follow_file(path: str, changed: Callable[[], None]) -> None:
    """Call `changed` now, and whenever the file may have changed, however an editor saves it."""
    worker = Worker()
    paths = {path, await worker.run(os.path.realpath, path)}
    notifier = await worker.run(Notifier, "auto", len(paths))

    def look() -> bool:
        for file in paths:
            notifier.watch(os.path.dirname(file))
        notifier.apply()
        activity = notifier.read()
        return bool(notifier.polled or activity.stale or activity.paths & paths)

    try:
        await worker.run(look)
        changed()
        while True:
            with trio.move_on_after(1 if notifier.polled else math.inf):
                await notifier.wait()
            await trio.sleep(_SAVE_SECONDS)
            if await worker.run(look):
                changed()
    finally:
        notifier.close()


def _open_backend(name: BackendName) -> Backend | None:
    if name == "poll":
        return None
    if name != "watchfiles" and sys.platform == "linux":
        from .inotify import Inotify

        try:
            return Inotify()
        except OSError:  # the kernel limits instances as well as watches
            return None
    from .portable import Portable
    from .recursive import Recursive

    return Recursive() if HAS_FSEVENTS else Portable()
