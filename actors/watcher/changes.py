"""Turns what the tree sees into what is worth reporting: settled saves, renames and deletions."""

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from itertools import islice

from msgspec.structs import replace

from ...domain.watching.pace import CROWD, Debouncer, SpeedLimit
from ...messages.channels import BATCH
from ...messages.watching import FileKind, FileObservation, FileStamp, Folder, Reason

# A missing file may yet turn up under another name, or its whole root may be on its way out.
_GRACE_SECONDS, _LONGEST_GRACE_SECONDS = 1.0, 20.0
# A document that was refused for its pace is read again once it has been left alone this long.
_RETRY_SECONDS = 2.5
# A source file that was found restless this often is some program's state, even once it rests.
_RESTLESS_SPELLS = 2
_DOCUMENTS_PER_BATCH = 16


class ChangeDetector:
    """Does no I/O. Each path waits here once, however often it changes and however slowly
    the pipeline takes it."""

    def __init__(self, debounce: float) -> None:
        self.found_by_scans = 0
        self._debounce = debounce
        self._debouncer, self._retries = Debouncer(debounce), Debouncer(_RETRY_SECONDS)
        self._refused: dict[str, FileObservation] = {}
        self._grace = max(_GRACE_SECONDS, 2 * debounce)
        self._unsettled: dict[str, tuple[FileObservation, float]] = {}
        self._spells: Counter[str] = Counter()
        self._live: dict[str, FileObservation] = {}
        self._backlog: dict[str, FileObservation] = {}
        self._crowds = SpeedLimit(CROWD, seconds=1)
        self._crowded_at: defaultdict[str, float] = defaultdict(lambda: -math.inf)

        self._missing: dict[str, tuple[FileStamp, FileKind]] = {}
        self._missing_by_stamp: dict[int, str] = {}
        self._in_doubt: set[str] = set()  # missing, and not yet judged deleted or out of reach
        self._doubt_began = self._doubt_ends = 0.0
        self._recognised: set[str | None] = set()  # volumes whose files have turned up on another

    @property
    def ready(self) -> int:
        return len(self._live) + len(self._backlog)

    @property
    def backlog(self) -> int:
        return len(self._backlog)

    @property
    def has_work(self) -> bool:
        return bool(self.ready or self._in_doubt)

    @property
    def deadline(self) -> float:
        can_judge = self._in_doubt and not self.ready
        doubt = self._doubt_ends if can_judge else math.inf
        return min(self._debouncer.deadline, self._retries.deadline, doubt)

    def settles_by(self, now: float) -> float:
        """When all that waits now will have been let go, if it changes no more."""
        return now + max(
            self._debounce * bool(self._unsettled), _RETRY_SECONDS * bool(self._refused)
        )

    def settled_before(self, now: float) -> float:
        """No save from before this still waits."""
        return now - (self._debounce + _GRACE_SECONDS) * bool(self._unsettled)

    def expect(self, documents: Iterable[tuple[str, FileStamp]]) -> None:
        """What memory holds counts as missing until a scan finds it."""
        for path, trace in documents:
            self._miss(path, trace, FileKind.DOCUMENT)

    def touched(self, observation: FileObservation, now: float) -> None:
        """A live event."""
        path = observation.path
        if self._reclaim(observation, now):
            observation = replace(observation, change="modified")
        if path not in self._unsettled:
            root = observation.folder.root
            if observation.kind is FileKind.SOURCE and self._crowds.is_reached(root, now):
                self._crowded_at[root] = now
        elif observation.change == "modified" and self._unsettled[path][0].change == "added":
            observation = replace(observation, change="added")
        self._unsettled[path] = observation, now
        self._debouncer.touch(path, now)

    def found(self, observation: FileObservation, now: float, *, is_news: bool) -> None:
        """A file met by a scan, reported if it differs from what is stored or else `is_news`."""
        known = self._reclaim(observation, now)
        is_moved = (
            observation.kind is FileKind.DOCUMENT
            and observation.trace.stamp in self._missing_by_stamp
        )
        if known != observation.trace and (known or is_news or is_moved):
            self._add_to_backlog(observation)

    def retry(self, observation: FileObservation, now: float) -> None:
        self._refused[observation.path] = observation
        self._retries.touch(observation.path, now)

    def lost(self, observation: FileObservation, now: float) -> None:
        """A file that is no longer there, or no longer in scope."""
        if isinstance(observation.kind, Reason):
            return
        path = observation.path
        self._debouncer.discard(path)
        del self._spells[path]
        waiting = [queue.pop(path, None) for queue in (self._unsettled, self._live, self._backlog)]
        if observation.kind is FileKind.DOCUMENT or not any(waiting):
            # Memory has not heard of this version, so if it comes back it must not pass for known.
            trace = replace(observation.trace, work_tree="") if any(waiting) else observation.trace
            self._prolong_doubt(now)
            self._miss(path, trace, observation.kind)

    def doubt_again(self) -> None:
        """A root is back, so what was out of reach can be judged anew."""
        self._in_doubt.update(self._missing)

    def advance(self, now: float) -> None:
        for path in self._debouncer.settled(now):
            observation, touched = self._unsettled.pop(path)
            spells, is_source = self._spells.pop(path, 0), observation.kind is FileKind.SOURCE
            if is_source and spells >= _RESTLESS_SPELLS:
                observation = replace(observation, kind=Reason.MACHINE_SPEED)
            elif is_source and touched <= self._crowded_at[observation.folder.root]:
                observation = replace(observation, kind=Reason.BULK)
            self._backlog.pop(path, None)
            self._live[path] = observation
        for path in self._debouncer.restless(now):
            observation, _ = self._unsettled[path]
            self._spells[path] += 1
            reason = (
                observation.kind if isinstance(observation.kind, Reason) else Reason.MACHINE_SPEED
            )
            self._live.setdefault(path, replace(observation, kind=reason))
        self._retries.restless(now)
        for path in self._retries.settled(now):
            if path not in self._missing:
                self._add_to_backlog(replace(self._refused[path], saved_at=now))
            del self._refused[path]

    def judge_missing(
        self, now: float, above: Callable[[str], tuple[Folder, str | None] | None]
    ) -> None:
        """Report as deleted the documents whose place is in plain view, and keep the rest.

        `above` gives the nearest readable folder over a path, with its volume.
        """
        if self.ready or now < self._doubt_ends:
            return
        for path in list(self._in_doubt):
            trace, kind = self._missing[path]
            self._in_doubt.discard(path)
            if kind is FileKind.SOURCE:
                self._unmiss(path)
            elif place := above(path):
                folder, volume = place
                if trace.volume in (volume, None) or trace.volume in self._recognised:
                    self._unmiss(path)
                    self._live[path] = FileObservation(path, folder, kind, trace, "deleted")

    def take(self, *, live_only: bool = False) -> list[FileObservation]:
        """The next batch. A save goes ahead of the backlog of a scan."""
        queue = self._live if self._live or live_only else self._backlog
        taken, documents = [], 0
        for path in list(islice(queue, BATCH)):
            if observation := self._paired(queue.pop(path)):
                taken.append(observation)
                documents += observation.kind is FileKind.DOCUMENT
            if documents == _DOCUMENTS_PER_BATCH:
                break
        return taken

    def _add_to_backlog(self, observation: FileObservation) -> None:
        self.found_by_scans += observation.path not in self._backlog
        self._backlog[observation.path] = observation

    def _prolong_doubt(self, now: float) -> None:
        if not self._in_doubt or now > self._doubt_ends:
            self._doubt_began = now
        self._doubt_ends = min(now, self._doubt_began + _LONGEST_GRACE_SECONDS) + self._grace

    def _paired(self, observation: FileObservation) -> FileObservation | None:
        """A file with the stamp of a missing one is that file, renamed."""
        old = self._missing_by_stamp.get(observation.trace.stamp)
        if (
            old is None
            or observation.change == "deleted"
            or self._missing[old][1] is not observation.kind
        ):
            return observation
        self._unmiss(old)
        if observation.kind is FileKind.DOCUMENT:
            return replace(observation, moved_from=old)
        return None if observation.change == "added" else observation

    def _reclaim(self, observation: FileObservation, now: float) -> FileStamp | None:
        if (
            observation.trace.stamp in self._missing_by_stamp
            and observation.path not in self._missing
        ):
            self._prolong_doubt(now)
        if observation.path not in self._missing or observation.change == "deleted":
            return None
        known = self._unmiss(observation.path)
        if known.volume != observation.trace.volume:
            self._recognised.add(known.volume)
        return known

    def _miss(self, path: str, trace: FileStamp, kind: FileKind) -> None:
        self._missing[path] = trace, kind
        self._missing_by_stamp.setdefault(trace.stamp, path)
        self._in_doubt.add(path)

    def _unmiss(self, path: str) -> FileStamp:
        trace, _ = self._missing.pop(path)
        if self._missing_by_stamp.get(trace.stamp) == path:
            del self._missing_by_stamp[trace.stamp]
        self._in_doubt.discard(path)
        return trace
