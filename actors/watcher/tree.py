"""The pruned tree: which directories are watched, and what each held when it was last seen."""

import os
import stat
from collections import OrderedDict
from dataclasses import dataclass, field
from typing import NamedTuple

from msgspec.structs import replace

from ...adapters.folders import (
    MARKER_NAMES,
    Locator,
    forget_tracked,
    markers_of,
    stamp_of,
    volume_of,
)
from ...adapters.notification import Notifier
from ...domain.watching.scope import Scope
from ...messages.watching import Change, FileKind, FileObservation, FileStamp, Folder
from .changes import ChangeDetector


class Visit(NamedTuple):
    is_live: bool  # a new file was just created, as opposed to found by a scan
    is_deep: bool  # the directories below are visited too, even if they are known


SCAN = Visit(is_live=False, is_deep=True)
EVENT = Visit(is_live=True, is_deep=True)
POLL = Visit(is_live=True, is_deep=False)


@dataclass(slots=True)
class Directory:
    folder: Folder
    device: int
    volume: str | None
    files: dict[str, int] = field(default_factory=dict)  # the stamp of each
    subdirectories: set[str] = field(default_factory=set)


class Tree:
    """The watched directories. An excluded one is never listed or watched. Methods block."""

    def __init__(
        self,
        scope: Scope,
        notifier: Notifier,
        changes: ChangeDetector,
        seen_until: dict[str, float],
    ) -> None:
        self.scope = scope
        self.directories: dict[str, Directory] = {}
        self.unreadable: set[str] = set()
        self.mount_points: set[str] = set()
        self.repositories: dict[str, Folder] = {}
        self.excluded_roots: set[str] = set()
        self._seen_until = seen_until  # by root: a scan reports the files saved after this
        self._notifier = notifier
        self._changes = changes
        self._visits: OrderedDict[str, Visit] = OrderedDict.fromkeys(sorted(scope.roots), SCAN)

    @property
    def is_walking(self) -> bool:
        return bool(self._visits)

    def rescope(self, scope: Scope, now: float) -> None:
        """Drop what `scope` leaves out, and find what it lets in."""
        before, self.scope = self.scope, scope
        for root in before.roots - scope.roots:
            self._drop(root, now)
        for root in sorted(scope.roots):
            self.plan(root, SCAN)

    def plan(self, path: str, visit: Visit) -> None:
        planned = self._visits.get(path, visit)
        self._visits[path] = Visit(planned.is_live, planned.is_deep or visit.is_deep)

    def walk(self, limit: int, now: float) -> None:
        """Make some of the planned visits, the shallowest first."""
        for _ in range(limit):
            if not self._visits:
                for root in self.scope.roots & self.directories.keys():
                    self._seen_until.pop(root, None)
                return
            self._visit(*self._visits.popitem(last=False), now)

    def handle_event(self, path: str, now: float) -> None:
        """Handle a kernel event for `path`."""
        above, name = os.path.split(path)
        if path in self.directories:
            self.plan(path, EVENT)
        if (directory := self.directories.get(above)) is None:
            return
        if name in MARKER_NAMES:
            self.plan(above, POLL)
        if name == ".gitignore" and (work_tree := directory.folder.work_tree) in self.directories:
            forget_tracked()
            self.plan(work_tree, POLL)
        try:
            status = os.lstat(path)
        except OSError:
            status = None
        mode, known = status.st_mode if status else 0, directory.files.get(name)
        if known is not None and not stat.S_ISREG(mode):
            self._lose(directory, name, now)
        if stat.S_ISDIR(mode):
            self.plan(path, EVENT)
        elif self.scope.exclusion_of(directory.folder, name, is_directory=False):
            return
        elif status and stat.S_ISREG(mode):
            directory.files[name] = stamp_of(status)
            observation = self._observation(
                directory, name, "added" if known is None else "modified"
            )
            # A change of mode is no save, though it may have made a document readable.
            if known != observation.trace.stamp or observation.kind is not FileKind.SOURCE:
                self._changes.touched(observation, now)
        elif not status and path not in self.directories:
            # A journal or lock that came and went is noise too, and is counted as such.
            observation = self._observation(directory, name, "deleted")
            if not isinstance(observation.kind, FileKind):
                self._changes.touched(observation, now)

    def nearest_folder(self, path: str) -> tuple[Folder, str | None] | None:
        """The nearest watched folder above `path` and its volume, unless it is unreadable."""
        while (above := os.path.dirname(path)) != path:
            if directory := self.directories.get(path := above):
                return None if path in self.unreadable else (directory.folder, directory.volume)
        return None

    def _visit(self, path: str, visit: Visit, now: float) -> None:
        above, name = os.path.split(path)
        is_root = path in self.scope.roots
        parent = None if is_root else self.directories.get(above)
        if parent is None and not is_root:
            return self._drop(path, now)
        outer = parent.folder if parent else Locator(self.scope).locate(above)
        self.excluded_roots.discard(path)
        if self.scope.exclusion_of(outer, name, is_directory=True):
            self.excluded_roots |= {path} & self.scope.roots
            return self._drop(path, now)
        try:
            status = os.lstat(path)
        except OSError:
            return self._drop(path, now)
        if not stat.S_ISDIR(status.st_mode):
            return self._drop(path, now)

        self._notifier.watch(path)  # before listing, or a file written in between is missed
        files, subdirectories = self._list(path)
        markers = markers_of(path, files.keys() | subdirectories)
        folder = self.scope.enter(outer, name, markers)
        if folder.exclusion:  # by a marker file inside it
            self._notifier.unwatch(path)
            return self._drop(path, now)
        starts_volume = parent is None or parent.device != status.st_dev
        volume = parent.volume if parent and not starts_volume else volume_of(path)
        if is_root and (path not in self.directories or self.directories[path].volume != volume):
            self._changes.recheck_missing()
        directory = Directory(folder, status.st_dev, volume)

        before = self.directories.get(path) or Directory(folder, status.st_dev, volume)
        if (before.folder, before.volume) != (folder, volume):
            visit = SCAN
        self.directories[path] = directory
        if parent:
            parent.subdirectories.add(name)
        if parent and starts_volume:
            self.mount_points.add(path)
        self.repositories.pop(path, None)
        if folder.work_tree and (is_root or folder.work_tree == path):
            self.repositories[path] = folder
        self._compare_files(before, directory, files, visit, now)
        self._compare_subdirectories(before, directory, subdirectories, visit, now)
        return None

    def _list(self, path: str) -> tuple[dict[str, os.stat_result], set[str]]:
        """The regular files and the directories. Links, pipes and devices are passed over."""
        files, subdirectories = {}, set()
        self.unreadable.discard(path)
        try:
            with os.scandir(path) as entries:
                for entry in entries:
                    try:
                        if entry.is_dir(follow_symlinks=False):
                            subdirectories.add(entry.name)
                        elif entry.is_file(follow_symlinks=False):
                            files[entry.name] = entry.stat(follow_symlinks=False)
                    except FileNotFoundError:
                        continue
        except OSError:
            self.unreadable.add(path)
        return files, subdirectories

    def _compare_files(
        self,
        before: Directory,
        directory: Directory,
        files: dict[str, os.stat_result],
        visit: Visit,
        now: float,
    ) -> None:
        folder = directory.folder
        if (before.volume, before.folder.work_tree) != (directory.volume, folder.work_tree):
            for name in [
                n for n in before.files if self.scope.kind_of(folder, n) is FileKind.DOCUMENT
            ]:
                self._lose(before, name, now)  # reported again below, under the new work tree
        for name, status in files.items():
            stamp, known = stamp_of(status), before.files.get(name)
            if (known is None or visit.is_deep) and self.scope.exclusion_of(folder, name, False):
                continue
            directory.files[name] = stamp
            if known == stamp:
                continue
            observation = self._observation(
                directory, name, "added" if known is None else "modified"
            )
            if visit.is_live or known is not None:
                self._changes.touched(observation, now)
            elif isinstance(observation.kind, FileKind):
                is_prose = observation.kind is FileKind.DOCUMENT and not self.scope.is_state(
                    folder, name
                )
                is_new = status.st_mtime > self._seen_until.get(folder.root, status.st_mtime)
                observation = replace(observation, saved_at=status.st_mtime)
                self._changes.found(observation, now, is_new_content=is_prose or is_new)
        for name in before.files.keys() - directory.files.keys():
            self._lose(before, name, now)

    def _compare_subdirectories(
        self, before: Directory, directory: Directory, names: set[str], visit: Visit, now: float
    ) -> None:
        folder = directory.folder
        for name in before.subdirectories - names:
            self._drop(folder.below(name), now)
        directory.subdirectories = before.subdirectories & names
        for name in sorted(names):
            if visit.is_deep or name not in directory.subdirectories:
                self.plan(folder.below(name), visit)

    def _drop(self, path: str, now: float) -> None:
        """Stop watching a directory and all below it, except nested roots."""
        above, name = os.path.split(path)
        if parent := self.directories.get(above):
            parent.subdirectories.discard(name)
        waiting = [path]
        while waiting:
            if directory := self.directories.pop(path := waiting.pop(), None):
                self._notifier.unwatch(path)
                self.unreadable.discard(path)
                self.mount_points.discard(path)
                self.repositories.pop(path, None)
                for name in list(directory.files):
                    self._lose(directory, name, now)
                below = map(directory.folder.below, directory.subdirectories)
                waiting += [inner for inner in below if inner not in self.scope.roots]

    def _lose(self, directory: Directory, name: str, now: float) -> None:
        self._changes.lost(self._observation(directory, name, "deleted"), now)
        del directory.files[name]

    def _observation(self, directory: Directory, name: str, change: Change) -> FileObservation:
        folder = directory.folder
        trace = FileStamp(directory.files.get(name, 0), directory.volume, folder.work_tree)
        return FileObservation(
            folder.below(name), folder, self.scope.kind_of(folder, name), trace, change
        )
