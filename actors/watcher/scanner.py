"""The blocking half of the watcher: each step drains the kernel, walks a little, and reports."""

import math
import os
from collections.abc import Sequence
from typing import NamedTuple

from ...adapters import git
from ...adapters.folders import Locator, volume_of
from ...adapters.notification import Notifier
from ...config.settings import WatchSettings
from ...domain.watching.scope import Scope
from ...messages.watching import FileObservation, Folder, WatchState
from .changes import ChangeDetector
from .tree import POLL, SCAN, Tree

_VISITS_PER_STEP = 500
# Intervals grow with the size of the tree, so that polling takes a small share of a core.
_POLL_SECONDS, _POLL_SECONDS_PER_DIRECTORY, _POLL_SECONDS_PER_FILE = 0.5, 0.003, 0.0002
_ROOT_CHECK_SECONDS, _ROOT_CHECK_SECONDS_PER_PLACE = 1.0, 0.05
_IDLE_ROOT_CHECK_SECONDS = 5.0


class ScanRequest(NamedTuple):
    """The loop's input to one step."""

    scope: Scope
    has_room: bool  # in the pipeline, for another batch
    poll_now: bool
    too_fast: Sequence[FileObservation]


class ScanResult(NamedTuple):
    observations: list[FileObservation]
    moved_heads: list[Folder]
    next_step: float
    is_busy: bool


class Scanner:
    """Schedules the blocking work: reading kernel events, walking, polling and checking roots."""

    def __init__(
        self, settings: WatchSettings, scope: Scope, stored: WatchState, now: float
    ) -> None:
        self.notifier = Notifier(settings.backend, settings.max_directories)
        self.changes = ChangeDetector(settings.debounce_ms / 1000)
        self.changes.expect(stored.documents)
        self.tree = Tree(scope, self.notifier, self.changes, dict(stored.seen_until))
        self.seen_until = now
        """Every save before this time has been reported, in polled directories too."""
        self._polled_at = self._roots_checked_at = now
        self._polled_files = 0
        self._heads: dict[str, object] = {}
        self._parents: dict[str, Folder] = {}
        self._awaited_until = now
        self._is_flushing = self._are_heads_due = False

    @property
    def missing_roots(self) -> list[str]:
        tree = self.tree
        return sorted(
            root
            for root in tree.scope.roots - tree.excluded_roots
            if root not in tree.directories or root in tree.unreadable
        )

    def step(self, request: ScanRequest, now: float) -> ScanResult:
        tree, changes = self.tree, self.changes
        if request.scope is not tree.scope:
            tree.rescope(request.scope, now)
        for observation in request.too_fast:
            changes.retry(observation, now)
        self._is_flushing |= request.poll_now
        if request.poll_now or (not tree.is_walking and now >= self._next_poll()):
            self._poll(self.notifier.uncertain if request.poll_now else self.notifier.polled, now)
        if request.poll_now or now >= self._next_root_check():
            self._check_roots(now)
        self._drain(now)
        was_walking = tree.is_walking
        tree.walk(_VISITS_PER_STEP, now)
        if not tree.is_walking:
            self.notifier.apply()
            if was_walking:
                self._drain(now)  # a back end whose watches start late names folders to list again

        changes.advance(now)
        if tree.is_walking:
            # Live saves go now. The backlog waits for the walk, to see both ends of a rename.
            return ScanResult(
                changes.take(live_only=True) if request.has_room else [], [], now, True
            )
        self.seen_until = changes.reported_until(self._polled_at if self.notifier.polled else now)
        changes.confirm_deletions(now, tree.nearest_folder, os.path.lexists)
        observations = changes.take() if request.has_room else []
        return ScanResult(
            observations, self._moved_heads(), self._next_step(now), self._is_busy(now)
        )

    def _poll(self, paths: set[str], now: float) -> None:
        polled = filter(None, map(self.tree.directories.get, self.notifier.polled))
        self._polled_at, self._polled_files = now, sum(len(one.files) for one in polled)
        for path in paths:
            self.tree.plan(path, POLL)

    def _drain(self, now: float) -> None:
        activity = self.notifier.read()
        for path in activity.stale | activity.refused:
            self.tree.plan(path, POLL)
        for path in activity.paths:
            self.tree.handle_event(path, now)

    def _check_roots(self, now: float) -> None:
        """Look for what no watch reports: a recreated root, a mount, an ignore file above."""
        tree = self.tree
        self._roots_checked_at, self._are_heads_due = now, True
        locator = Locator(tree.scope)
        for path in (*tree.scope.roots, *tree.mount_points):
            directory = tree.directories.get(path)
            outer = locator.locate(os.path.dirname(path))
            is_same_place = self._parents.setdefault(path, outer) == outer
            self._parents[path] = outer
            is_same = path in tree.excluded_roots or volume_of(path) == (
                directory and directory.volume
            )
            if not (is_same and is_same_place):
                tree.plan(path, SCAN)

    def _moved_heads(self) -> list[Folder]:
        repositories, moved = self.tree.repositories, []
        unknown = repositories.keys() - self._heads.keys()
        due, self._are_heads_due = repositories if self._are_heads_due else unknown, False
        for path in due:
            folder = repositories[path]
            stamp = git.head_stamp(folder.work_tree or path), folder.riffleignores
            if self._heads.get(path) != stamp:
                if path in self._heads:  # git may track other files now
                    self.tree.plan(path, POLL)
                self._heads[path] = stamp
                moved.append(folder)
        return moved

    def _is_busy(self, now: float) -> bool:
        """A file that never stops changing must not keep `status --wait` waiting for ever."""
        if self._is_flushing:
            self._is_flushing, self._awaited_until = False, self.changes.drained_by(now)
        return self.changes.has_work or self.tree.is_walking or now < self._awaited_until

    def _next_step(self, now: float) -> float:
        awaited = self._awaited_until if now < self._awaited_until else math.inf
        if self.tree.is_walking:
            return now
        return min(self.changes.deadline, self._next_poll(), self._next_root_check(), awaited)

    def _next_poll(self) -> float:
        if not (polled := len(self.notifier.polled)):
            return math.inf
        pause = polled * _POLL_SECONDS_PER_DIRECTORY + self._polled_files * _POLL_SECONDS_PER_FILE
        return self._polled_at + max(_POLL_SECONDS, pause)

    def _next_root_check(self) -> float:
        tree = self.tree
        least = (
            _ROOT_CHECK_SECONDS
            if tree.repositories or self.missing_roots
            else _IDLE_ROOT_CHECK_SECONDS
        )
        places = len(tree.repositories) + 10 * (len(tree.scope.roots) + len(tree.mount_points))
        return self._roots_checked_at + max(least, places * _ROOT_CHECK_SECONDS_PER_PLACE)
