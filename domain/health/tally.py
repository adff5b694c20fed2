"""Counts this run's verdicts: in all, by type of event, and minute by minute."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from posixpath import dirname

from msgspec.structs import replace

from ...messages.events import moment
from ...messages.health import MemoryStatus, MinuteCounts, VerdictCounts
from ...messages.memories import Verdict

_TIMELINE_MINUTES = 180
_MOST_FOLDERS = 2000


def tallied(
    status: MemoryStatus, verdicts: Sequence[tuple[str, Verdict]], at: float
) -> MemoryStatus:
    """`status` with a batch of verdicts added, each given with the type of its event."""
    events, sources = status.events, dict(status.sources)
    for (source, verdict), times in Counter(verdicts).items():
        events = _added(events, verdict, times)
        sources[source] = _added(sources.get(source, VerdictCounts()), verdict, times)
    timeline = with_verdicts(status.timeline, (verdict for _, verdict in verdicts), at)
    return replace(status, events=events, sources=sources, timeline=timeline)


def with_verdicts(
    timeline: tuple[MinuteCounts, ...], verdicts: Iterable[Verdict], at: float
) -> tuple[MinuteCounts, ...]:
    minute = MinuteCounts(moment(at - at % 60), 0, 0)
    if timeline and timeline[-1].at == minute.at:
        timeline, minute = timeline[:-1], timeline[-1]
    counts = VerdictCounts(0, minute.accepted, minute.rejected)
    for verdict, times in Counter(verdicts).items():
        counts = _added(counts, verdict, times)
    minute = MinuteCounts(minute.at, counts.accepted, counts.rejected)
    return (*timeline[1 - _TIMELINE_MINUTES :], minute)


def count_folders(folders: Counter[str], paths: Iterable[str]) -> None:
    """Count each path under its folder. Past a limit, the quietest count under their parents."""
    folders.update(path.rpartition("/")[0] for path in paths)
    if len(folders) > _MOST_FOLDERS:
        for folder, count in folders.most_common()[_MOST_FOLDERS // 2 :]:
            if parent := folder.rpartition("/")[0]:
                folders[parent] += count
            folders[folder] -= count
        folders += Counter()  # drops the zeros


def busiest_folder(folders: Mapping[str, int]) -> str | None:
    """The deepest folder below which a third of all were counted."""
    below: Counter[str] = Counter()
    for folder, count in folders.items():
        while folder.strip("/"):
            below[folder] += count
            folder = dirname(folder)
    least = sum(folders.values()) / 3
    busy = (folder for folder, count in below.items() if count >= least)
    return max(busy, key=lambda folder: (folder.count("/"), below[folder]), default=None)


def _added(counts: VerdictCounts, verdict: Verdict, times: int) -> VerdictCounts:
    rejected = times if verdict in ("rejected", "invalid") else 0
    accepted = 0 if verdict == "duplicate" else times - rejected
    return VerdictCounts(
        counts.seen + times, counts.accepted + accepted, counts.rejected + rejected
    )
