"""Turns raw file events into debounced saves, renames and deletions."""

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from itertools import islice

from msgspec.structs import replace

from ...domain.watching.pace import BULK_FILES, Debouncer, SpeedLimit
from ...messages.channels import BATCH
from ...messages.watching import FileKind, FileObservation, FileStamp, Folder, Reason

# Wait before calling a missing file deleted: it may have been renamed, or its root unmounted.
_GRACE_SECONDS, _LONGEST_GRACE_SECONDS = 1.0, 20.0
# A document rejected for changing too fast is read again after this long without a change.
_RETRY_SECONDS = 2.5
# A source file that overruns the debounce this often is a program's state, not someone's edits.
_MAX_TIMES_OVERDUE = 2
# A root that vanishes this soon after this many deletions in it was being deleted, not moved.
_DELETING_SECONDS, _DELETING_DOCUMENTS = 30.0, 3
_DOCUMENTS_PER_BATCH = 16


class ChangeDetector:
    """Debounces saves, pairs up renames and confirms deletions, without I/O.

    A path is queued at most once, so memory stays bounded however slow the pipeline is.
    """

    def __init__(self, debounce: float) -> None:
        self.found_by_scans = 0
        self._debounce = debounce
        self._debouncer, self._retries = Debouncer(debounce), Debouncer(_RETRY_SECONDS)
        self._refused: dict[str, FileObservation] = {}
        self._grace = max(_GRACE_SECONDS, 2 * debounce)
        self._debouncing: dict[str, tuple[FileObservation, float]] = {}
        self._overdue_counts: Counter[str] = Counter()
        self._live: dict[str, FileObservation] = {}
        self._backlog: dict[str, FileObservation] = {}
        self._bulk_limit = SpeedLimit(BULK_FILES, seconds=1)
        self._bulk_at: defaultdict[str, float] = defaultdict(lambda: -math.inf)

        self._missing: dict[str, tuple[FileStamp, FileKind]] = {}
        self._missing_by_stamp: dict[int, str] = {}
        self._unconfirmed: set[str] = set()  # missing, but not yet known to be deleted
        self._grace_began = self._grace_ends = 0.0
        self._remounted: set[str | None] = set()  # volumes whose files have turned up on another
        self._deleting: dict[str, tuple[Folder, int, float]] = {}  # by root: how many, and until

    @property
    def ready(self) -> int:
        return len(self._live) + len(self._backlog)

    @property
    def backlog(self) -> int:
        return len(self._backlog)

    @property
    def has_work(self) -> bool:
        return bool(self.ready or self._unconfirmed)

    @property
    def deadline(self) -> float:
        can_confirm = self._unconfirmed and not self.ready
        grace_ends = self._grace_ends if can_confirm else math.inf
        return min(self._debouncer.deadline, self._retries.deadline, grace_ends)

    def drained_by(self, now: float) -> float:
        """When everything queued now will have been released, if nothing changes again."""
        return now + max(
            self._debounce * bool(self._debouncing), _RETRY_SECONDS * bool(self._refused)
        )

    def reported_until(self, now: float) -> float:
        """The time before which every save has left the debouncer."""
        return now - (self._debounce + _GRACE_SECONDS) * bool(self._debouncing)

    def expect(self, documents: Iterable[tuple[str, FileStamp]]) -> None:
        """Mark the stored documents as missing until a scan finds them."""
        for path, trace in documents:
            self._mark_missing(path, trace, FileKind.DOCUMENT)

    def touched(self, observation: FileObservation, now: float) -> None:
        """Record a live event."""
        path = observation.path
        if self._mark_found(observation, now):
            observation = replace(observation, change="modified")
        if path not in self._debouncing:
            root = observation.folder.root
            if observation.kind is FileKind.SOURCE and self._bulk_limit.is_reached(root, now):
                self._bulk_at[root] = now
        elif observation.change == "modified" and self._debouncing[path][0].change == "added":
            observation = replace(observation, change="added")
        self._debouncing[path] = observation, now
        self._debouncer.touch(path, now)

    def found(self, observation: FileObservation, now: float, *, is_new_content: bool) -> None:
        """Record a scanned file. It is reported if it is new, moved or changed since stored."""
        known = self._mark_found(observation, now)
        is_moved = (
            observation.kind is FileKind.DOCUMENT
            and observation.trace.stamp in self._missing_by_stamp
        )
        if known != observation.trace and (known or is_new_content or is_moved):
            self._add_to_backlog(observation)

    def retry(self, observation: FileObservation, now: float) -> None:
        self._refused[observation.path] = observation
        self._retries.touch(observation.path, now)

    def lost(self, observation: FileObservation, now: float) -> None:
        """Record a file that is gone, or no longer in scope."""
        if isinstance(observation.kind, Reason):
            return
        path = observation.path
        self._debouncer.discard(path)
        del self._overdue_counts[path]
        waiting = [queue.pop(path, None) for queue in (self._debouncing, self._live, self._backlog)]
        if observation.kind is FileKind.DOCUMENT or not any(waiting):
            # An unreported version must not match the stored one if the file comes back.
            trace = replace(observation.trace, work_tree="") if any(waiting) else observation.trace
            self._extend_grace(now)
            self._mark_missing(path, trace, observation.kind)

    def recheck_missing(self) -> None:
        """Check every missing file again, because a root has come back."""
        self._unconfirmed.update(self._missing)

    def advance(self, now: float) -> None:
        for path in self._debouncer.take_quiet(now):
            observation, touched = self._debouncing.pop(path)
            overdue, is_source = (
                self._overdue_counts.pop(path, 0),
                observation.kind is FileKind.SOURCE,
            )
            if is_source and overdue >= _MAX_TIMES_OVERDUE:
                observation = replace(observation, kind=Reason.MACHINE_SPEED)
            elif is_source and touched <= self._bulk_at[observation.folder.root]:
                observation = replace(observation, kind=Reason.BULK)
            self._backlog.pop(path, None)
            self._live[path] = observation
        for path in self._debouncer.take_overdue(now):
            observation, _ = self._debouncing[path]
            self._overdue_counts[path] += 1
            reason = (
                observation.kind if isinstance(observation.kind, Reason) else Reason.MACHINE_SPEED
            )
            self._live.setdefault(path, replace(observation, kind=reason))
        self._retries.take_overdue(now)
        for path in self._retries.take_quiet(now):
            if path not in self._missing:
                self._add_to_backlog(replace(self._refused[path], saved_at=now))
            del self._refused[path]

    def confirm_deletions(
        self,
        now: float,
        above: Callable[[str], tuple[Folder, str | None] | None],
        exists: Callable[[str], bool],
    ) -> None:
        """Report a missing document as deleted, unless its folder is unreadable or unmounted.

        `above` gives the nearest readable folder over a path, with its volume.
        """
        if self.ready or now < self._grace_ends:
            return
        self._deleting = {root: run for root, run in self._deleting.items() if now <= run[2]}
        deleted_roots = [
            folder
            for root, (folder, count, _) in self._deleting.items()
            if count >= _DELETING_DOCUMENTS and self._unconfirmed and not exists(root)
        ]
        for path in list(self._unconfirmed):
            trace, kind = self._missing[path]
            self._unconfirmed.discard(path)
            if kind is FileKind.SOURCE:
                self._clear_missing(path)
            elif place := above(path):
                folder, volume = place
                if trace.volume in (volume, None) or trace.volume in self._remounted:
                    self._delete(path, folder, now)
            elif inside := [one for one in deleted_roots if path.startswith(f"{one.root}/")]:
                self._delete(path, inside[0], now)

    def _delete(self, path: str, folder: Folder, now: float) -> None:
        trace = self._clear_missing(path)
        self._live[path] = FileObservation(path, folder, FileKind.DOCUMENT, trace, "deleted")
        _, count, _ = self._deleting.get(folder.root, (folder, 0, now))
        self._deleting[folder.root] = folder, count + 1, now + _DELETING_SECONDS

    def take(self, *, live_only: bool = False) -> list[FileObservation]:
        """The next batch. Live saves go before a scan's backlog."""
        queue = self._live if self._live or live_only else self._backlog
        taken, documents = [], 0
        for path in list(islice(queue, BATCH)):
            if observation := self._match_rename(queue.pop(path)):
                taken.append(observation)
                documents += observation.kind is FileKind.DOCUMENT
            if documents == _DOCUMENTS_PER_BATCH:
                break
        return taken

    def _add_to_backlog(self, observation: FileObservation) -> None:
        self.found_by_scans += observation.path not in self._backlog
        self._backlog[observation.path] = observation

    def _extend_grace(self, now: float) -> None:
        if not self._unconfirmed or now > self._grace_ends:
            self._grace_began = now
        self._grace_ends = min(now, self._grace_began + _LONGEST_GRACE_SECONDS) + self._grace

    def _match_rename(self, observation: FileObservation) -> FileObservation | None:
        """A file with the stamp of a missing one is that file, renamed."""
        old = self._missing_by_stamp.get(observation.trace.stamp)
        if (
            old is None
            or observation.change == "deleted"
            or self._missing[old][1] is not observation.kind
        ):
            return observation
        self._clear_missing(old)
        if observation.kind is FileKind.DOCUMENT:
            return replace(observation, moved_from=old)
        return None if observation.change == "added" else observation

    def _mark_found(self, observation: FileObservation, now: float) -> FileStamp | None:
        if (
            observation.trace.stamp in self._missing_by_stamp
            and observation.path not in self._missing
        ):
            self._extend_grace(now)
        if observation.path not in self._missing or observation.change == "deleted":
            return None
        known = self._clear_missing(observation.path)
        if known.volume != observation.trace.volume:
            self._remounted.add(known.volume)
        return known

    def _mark_missing(self, path: str, trace: FileStamp, kind: FileKind) -> None:
        self._missing[path] = trace, kind
        self._missing_by_stamp.setdefault(trace.stamp, path)
        self._unconfirmed.add(path)

    def _clear_missing(self, path: str) -> FileStamp:
        trace, _ = self._missing.pop(path)
        if self._missing_by_stamp.get(trace.stamp) == path:
            del self._missing_by_stamp[trace.stamp]
        self._unconfirmed.discard(path)
        return trace
