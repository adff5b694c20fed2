"""Turns what the tree sees into what is worth reporting: settled saves, renames and deletions."""

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from itertools import islice

from msgspec.structs import replace

from ...domain.watching.pace import CROWD, Debouncer, SpeedLimit
from ...messages.channels import BATCH
from ...messages.watching import Folder, Kind, Reason, Sighting, Trace

# A missing file may yet turn up under another name, or its whole root may be on its way out.
_GRACE_SECONDS, _LONGEST_GRACE_SECONDS = 1.0, 20.0
# A document that was refused for its pace is read again once it has been left alone this long.
_RETRY_SECONDS = 2.5
# A source file that was found restless this often is some program's state, even once it rests.
_RESTLESS_SPELLS = 2
_DOCUMENTS_PER_BATCH = 16


class Changes:
    """Does no I/O. Each path waits here once, however often it changes and however slowly
    the pipeline takes it."""

    def __init__(self, debounce: float) -> None:
        self.found_by_scans = 0
        self._debounce = debounce
        self._debouncer, self._retries = Debouncer(debounce), Debouncer(_RETRY_SECONDS)
        self._refused: dict[str, Sighting] = {}
        self._grace = max(_GRACE_SECONDS, 2 * debounce)
        self._unsettled: dict[str, tuple[Sighting, float]] = {}
        self._spells: Counter[str] = Counter()
        self._live: dict[str, Sighting] = {}
        self._backlog: dict[str, Sighting] = {}
        self._crowds = SpeedLimit(CROWD, seconds=1)
        self._crowded_at: defaultdict[str, float] = defaultdict(lambda: -math.inf)

        self._missing: dict[str, tuple[Trace, Kind]] = {}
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

    def expect(self, documents: Iterable[tuple[str, Trace]]) -> None:
        """What memory holds counts as missing until a scan finds it."""
        for path, trace in documents:
            self._miss(path, trace, Kind.DOCUMENT)

    def touched(self, sighting: Sighting, now: float) -> None:
        """A live event."""
        path = sighting.path
        if self._reclaim(sighting, now):
            sighting = replace(sighting, change="modified")
        if path not in self._unsettled:
            root = sighting.folder.root
            if sighting.kind is Kind.SOURCE and self._crowds.is_reached(root, now):
                self._crowded_at[root] = now
        elif sighting.change == "modified" and self._unsettled[path][0].change == "added":
            sighting = replace(sighting, change="added")
        self._unsettled[path] = sighting, now
        self._debouncer.touch(path, now)

    def found(self, sighting: Sighting, now: float, *, is_news: bool) -> None:
        """A file met by a scan, reported if it differs from what is stored or else `is_news`."""
        known = self._reclaim(sighting, now)
        is_moved = sighting.kind is Kind.DOCUMENT and sighting.trace.stamp in self._missing_by_stamp
        if known != sighting.trace and (known or is_news or is_moved):
            self._add_to_backlog(sighting)

    def retry(self, sighting: Sighting, now: float) -> None:
        self._refused[sighting.path] = sighting
        self._retries.touch(sighting.path, now)

    def lost(self, sighting: Sighting, now: float) -> None:
        """A file that is no longer there, or no longer in scope."""
        if isinstance(sighting.kind, Reason):
            return
        path = sighting.path
        self._debouncer.discard(path)
        del self._spells[path]
        waiting = [queue.pop(path, None) for queue in (self._unsettled, self._live, self._backlog)]
        if sighting.kind is Kind.DOCUMENT or not any(waiting):
            # Memory has not heard of this version, so if it comes back it must not pass for known.
            trace = replace(sighting.trace, work_tree="") if any(waiting) else sighting.trace
            self._prolong_doubt(now)
            self._miss(path, trace, sighting.kind)

    def doubt_again(self) -> None:
        """A root is back, so what was out of reach can be judged anew."""
        self._in_doubt.update(self._missing)

    def advance(self, now: float) -> None:
        for path in self._debouncer.settled(now):
            sighting, touched = self._unsettled.pop(path)
            spells, is_source = self._spells.pop(path, 0), sighting.kind is Kind.SOURCE
            if is_source and spells >= _RESTLESS_SPELLS:
                sighting = replace(sighting, kind=Reason.MACHINE_SPEED)
            elif is_source and touched <= self._crowded_at[sighting.folder.root]:
                sighting = replace(sighting, kind=Reason.BULK)
            self._backlog.pop(path, None)
            self._live[path] = sighting
        for path in self._debouncer.restless(now):
            sighting, _ = self._unsettled[path]
            self._spells[path] += 1
            reason = sighting.kind if isinstance(sighting.kind, Reason) else Reason.MACHINE_SPEED
            self._live.setdefault(path, replace(sighting, kind=reason))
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
            if kind is Kind.SOURCE:
                self._unmiss(path)
            elif place := above(path):
                folder, volume = place
                if trace.volume in (volume, None) or trace.volume in self._recognised:
                    self._unmiss(path)
                    self._live[path] = Sighting(path, folder, kind, trace, "deleted")

    def take(self, *, live_only: bool = False) -> list[Sighting]:
        """The next batch. A save goes ahead of the backlog of a scan."""
        queue = self._live if self._live or live_only else self._backlog
        taken, documents = [], 0
        for path in list(islice(queue, BATCH)):
            if sighting := self._paired(queue.pop(path)):
                taken.append(sighting)
                documents += sighting.kind is Kind.DOCUMENT
            if documents == _DOCUMENTS_PER_BATCH:
                break
        return taken

    def _add_to_backlog(self, sighting: Sighting) -> None:
        self.found_by_scans += sighting.path not in self._backlog
        self._backlog[sighting.path] = sighting

    def _prolong_doubt(self, now: float) -> None:
        if not self._in_doubt or now > self._doubt_ends:
            self._doubt_began = now
        self._doubt_ends = min(now, self._doubt_began + _LONGEST_GRACE_SECONDS) + self._grace

    def _paired(self, sighting: Sighting) -> Sighting | None:
        """A file with the stamp of a missing one is that file, renamed."""
        old = self._missing_by_stamp.get(sighting.trace.stamp)
        if (
            old is None
            or sighting.change == "deleted"
            or self._missing[old][1] is not sighting.kind
        ):
            return sighting
        self._unmiss(old)
        if sighting.kind is Kind.DOCUMENT:
            return replace(sighting, moved_from=old)
        return None if sighting.change == "added" else sighting

    def _reclaim(self, sighting: Sighting, now: float) -> Trace | None:
        if sighting.trace.stamp in self._missing_by_stamp and sighting.path not in self._missing:
            self._prolong_doubt(now)
        if sighting.path not in self._missing or sighting.change == "deleted":
            return None
        known = self._unmiss(sighting.path)
        if known.volume != sighting.trace.volume:
            self._recognised.add(known.volume)
        return known

    def _miss(self, path: str, trace: Trace, kind: Kind) -> None:
        self._missing[path] = trace, kind
        self._missing_by_stamp.setdefault(trace.stamp, path)
        self._in_doubt.add(path)

    def _unmiss(self, path: str) -> Trace:
        trace, _ = self._missing.pop(path)
        if self._missing_by_stamp.get(trace.stamp) == path:
            del self._missing_by_stamp[trace.stamp]
        self._in_doubt.discard(path)
        return trace
