"""Counts this run's verdicts: in all, by type of event, and minute by minute."""

from collections import Counter
from collections.abc import Iterable

from msgspec.structs import replace

from ...messages.events import moment
from ...messages.health import MemoryStatus, MinuteCounts, VerdictCounts
from ...messages.memories import Verdict

_TIMELINE_MINUTES = 180


def tallied(
    status: MemoryStatus, verdicts: Iterable[tuple[str, Verdict]], at: float
) -> MemoryStatus:
    """`status` with a batch of verdicts added, each given with the type of its event."""
    events, sources = status.events, dict(status.sources)
    for (source, verdict), times in Counter(verdicts).items():
        events = _added(events, verdict, times)
        sources[source] = _added(sources.get(source, VerdictCounts()), verdict, times)
    timeline, minute = status.timeline, MinuteCounts(moment(at - at % 60), 0, 0)
    if timeline and timeline[-1].at == minute.at:
        timeline, minute = timeline[:-1], timeline[-1]
    minute = replace(
        minute,
        accepted=minute.accepted + events.accepted - status.events.accepted,
        rejected=minute.rejected + events.rejected - status.events.rejected,
    )
    timeline = (*timeline[1 - _TIMELINE_MINUTES :], minute)
    return replace(status, events=events, sources=sources, timeline=timeline)


def _added(counts: VerdictCounts, verdict: Verdict, times: int) -> VerdictCounts:
    rejected = times if verdict in ("rejected", "invalid") else 0
    accepted = 0 if verdict == "duplicate" else times - rejected
    return VerdictCounts(
        counts.seen + times, counts.accepted + accepted, counts.rejected + rejected
    )
