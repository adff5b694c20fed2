"""This run's verdicts: in all, by source, and minute by minute."""

from collections import Counter, defaultdict
from collections.abc import Iterable

from ...messages.events import moment
from ...messages.maintenance import SourceTally
from ...messages.memories import Verdict

_TIMELINE_MINUTES = 180


class Tally:
    def __init__(self) -> None:
        self._seen = 0
        self._sources: defaultdict[str, SourceTally] = defaultdict(SourceTally)
        self._minutes: defaultdict[int, SourceTally] = defaultdict(SourceTally)

    def count(self, verdicts: Iterable[tuple[str, Verdict]], at: float) -> None:
        """Add a batch of verdicts, each with its source."""
        for (source, verdict), times in Counter(verdicts).items():
            self._seen += times
            for tally in (self._sources[source], self._minutes[int(at // 60)]):
                if verdict in ("rejected", "invalid"):
                    tally.rejected += times
                elif verdict != "duplicate":
                    tally.accepted += times
        if len(self._minutes) > _TIMELINE_MINUTES:
            del self._minutes[min(self._minutes)]

    def by_source(self) -> dict[str, SourceTally]:
        return {name: SourceTally(t.accepted, t.rejected) for name, t in self._sources.items()}

    def totals(self) -> dict[str, int]:
        return {
            "seen": self._seen,
            "accepted": sum(tally.accepted for tally in self._sources.values()),
            "rejected": sum(tally.rejected for tally in self._sources.values()),
        }

    def timeline(self) -> list[dict[str, object]]:
        """The latest minutes in which anything happened, oldest first."""
        return [
            {"at": moment(minute * 60), "accepted": tally.accepted, "rejected": tally.rejected}
            for minute, tally in sorted(self._minutes.items())
        ]
