"""Notification through watchfiles, on any platform.

Except on macOS, its recursive mode costs a watch for every directory, so it is given the pruned
list instead. That list is fixed once given: to change it is to build a new watcher.
"""

import os
import time
from collections.abc import Collection, Iterable

import trio
from watchfiles import Change
from watchfiles._rust_notify import RustNotify, WatchfilesRustInternalError

from .backend import Activity

_STEP_MS = 50
_TIMEOUT_MS = 200
_ATTEMPTS = 10
# watchfiles says nothing when the kernel's queue overflows. So after any activity
# everything is listed again: when a burst ends, and else as often as stays cheap.
_BURST = 1000
_SWEEP_SECONDS, _SWEEP_SECONDS_PER_DIRECTORY = 2.0, 0.02


class Portable:
    """The back end on watchfiles, which rebuilds its watcher when the directories change."""

    reports_losses = False
    is_recursive = False

    def __init__(self) -> None:
        self._wanted: dict[str, None] = {}  # in the order asked, so the deepest are refused first
        self._covered: set[str] = set()
        self._orphaned: set[str] = set()  # recreated since they were watched, so the watch is dead
        self._capacity: int | None = None  # how many fit, once the kernel has refused some
        self._watcher: RustNotify | None = None
        self._activity = Activity()
        self._unswept = 0
        self._swept = time.monotonic()
        self._limiter = trio.CapacityLimiter(1)

    @property
    def watched(self) -> Collection[str]:
        return self._wanted

    def watch(self, directory: str) -> bool:
        is_full = self._capacity is not None and len(self._wanted) >= self._capacity
        if directory not in self._wanted and (is_full or not _can_be_watched(directory)):
            return False
        self._wanted[directory] = None
        return True

    def unwatch(self, directory: str) -> None:
        self._wanted.pop(directory, None)

    def apply(self) -> None:
        if self._covered == set(self._targets()) and not self._orphaned:
            return
        # The new watcher starts before the old one stops, or writes in between would be lost.
        orphaned, self._orphaned = self._orphaned, set()
        watcher = self._build_watcher()
        self._collect(step_ms=10, timeout_ms=1)
        unbroken = set() if self.is_recursive else self._covered - orphaned
        self._activity.stale |= self._wanted.keys() - unbroken
        self.close()
        self._watcher, self._covered = watcher, set(self._targets())

    async def wait(self) -> None:
        if self._watcher is None and not self._has_activity():
            await trio.sleep_forever()
        await trio.to_thread.run_sync(self._listen, limiter=self._limiter)

    def read(self) -> Activity:
        self._collect(step_ms=1, timeout_ms=1)
        activity, self._activity = self._activity, Activity()
        return activity

    def close(self) -> None:
        if self._watcher is not None:
            self._watcher.close()
        self._watcher, self._covered = None, set()

    def _targets(self) -> list[str]:
        """The directories that the watcher is given."""
        return list(self._wanted)

    def _relevant(self, changes: Iterable[tuple[int, str]]) -> Iterable[tuple[int, str]]:
        return changes

    def _build_watcher(self) -> RustNotify | None:
        """One bad directory fails the whole list, and the error does not say which."""
        failures = 0
        while self._wanted:
            try:
                return RustNotify(self._targets(), False, False, 0, self.is_recursive, False)
            except (OSError, WatchfilesRustInternalError) as error:
                unwatchable = [
                    directory for directory in self._wanted if not _can_be_watched(directory)
                ]
                failures += not unwatchable
                has_come_back = isinstance(error, FileNotFoundError) and failures < _ATTEMPTS
                self._refuse(unwatchable if unwatchable or has_come_back else self._over_capacity())
        return None

    def _over_capacity(self) -> list[str]:
        if self._watcher is not None:
            self.close()  # there may be room for one watcher, though not for two
            time.sleep(_STEP_MS / 1000)  # its own thread gives the watches back
            return []
        self._capacity = len(self._wanted) * 2 // 3
        return list(self._wanted)[self._capacity :]

    def _refuse(self, directories: list[str]) -> None:
        for directory in directories:
            self.unwatch(directory)
        self._activity.refused.update(directories)

    def _has_activity(self) -> bool:
        return bool(self._activity.paths or self._activity.stale or self._activity.refused)

    def _listen(self) -> None:
        while not self._has_activity():
            trio.from_thread.check_cancelled()
            self._collect(_STEP_MS, _TIMEOUT_MS)

    def _collect(self, step_ms: int, timeout_ms: int) -> None:
        if self._watcher is None:
            return
        try:
            changes = self._watcher.watch(1, step_ms, timeout_ms, None)
        except (OSError, WatchfilesRustInternalError):  # such as a name that is not UTF-8
            self.close()
            self._activity.stale.update(self._wanted)
            return
        if isinstance(changes, str):
            changes = set()
        relevant = list(self._relevant(changes))
        for change, path in relevant:
            self._activity.paths.add(path)
            if change != Change.modified and path in self._covered:
                self._orphaned.add(path)
        self._unswept += len(changes if len(changes) >= _BURST else relevant)
        pause = max(_SWEEP_SECONDS, len(self._wanted) * _SWEEP_SECONDS_PER_DIRECTORY)
        is_due = time.monotonic() > self._swept + pause
        if self._unswept and (is_due or (self._unswept >= _BURST and not changes)):
            self._activity.stale.update(self._wanted)
            self._unswept, self._swept = 0, time.monotonic()


def _can_be_watched(directory: str) -> bool:
    try:
        directory.encode()
    except UnicodeEncodeError:
        return False
    return os.access(directory, os.R_OK)
