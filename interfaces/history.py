"""Streams transcripts into the service, and keeps count of what became of them."""

import json
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import msgspec
from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn

from ..adapters.hosts.records import Skipped
from ..adapters.hosts.transcripts import events_in
from ..client import Client
from ..config import limits

_EVENTS_AT_ONCE = 512
_PLACES_KEPT = 20
_FAILED = ("invalid", "dead_letter")
_TURNED_OFF = ".riffleignore"


class SkipCount(msgspec.Struct):
    cause: str
    count: int
    places: list[str]  # the first of them


class HistoryImport:
    """One run of `import-transcripts`, with its progress bar and totals."""

    def __init__(self, client: Client) -> None:
        self._client = client
        self._sessions: set[str | None] = set()
        self._verdicts: Counter[str] = Counter()
        self._skipped: Counter[str] = Counter()
        self._places: dict[str, list[str]] = {}

    def run(self, files: Sequence[Path]) -> None:
        console = Console(stderr=True)
        columns = "Reading transcripts", BarColumn(), MofNCompleteColumn()
        events = TextColumn("{task.fields[events]:,} events")
        with Progress(
            *columns, events, console=console, transient=True, disable=not console.is_terminal
        ) as bar:
            task = bar.add_task("", total=len(files), events=0)
            batches = self._batches(bar.track(files, task_id=task))
            for outcomes in self._client.inject_lines(batches):
                for outcome in map(json.loads, outcomes.splitlines()):
                    self._verdicts[outcome["verdict"]] += 1
                    if outcome["verdict"] in _FAILED or _TURNED_OFF in (outcome["reason"] or ""):
                        self._skip(f"event {outcome['event']}", outcome["reason"])
                bar.update(task, events=self._verdicts.total())

    def counts(self) -> dict[str, int]:
        return {
            "sessions": len(self._sessions),
            "events": self._verdicts.total(),
            "stored": self._verdicts["stored"],
            "skipped": self._skipped.total(),
            "counted": self._verdicts["counted"],
            "duplicates": self._verdicts["duplicate"],
        }

    def skips(self) -> list[SkipCount]:
        """Everything that was passed over, by cause, the commonest first."""
        causes = self._skipped.most_common()
        return [SkipCount(cause, count, self._places[cause]) for cause, count in causes]

    def _batches(self, files: Iterable[Path]) -> Iterator[list[bytes]]:
        batch: list[bytes] = []
        size = 0
        for file in files:
            for event in events_in(file):
                if isinstance(event, Skipped):
                    self._skip(f"{file}:{event.line}" if event.line else str(file), event.cause)
                    continue
                self._sessions.add(event.session)
                batch.append(msgspec.json.encode(event))
                size += len(batch[-1])
                if len(batch) >= _EVENTS_AT_ONCE or size >= limits.MEGABYTE:
                    yield batch
                    batch, size = [], 0
        if batch:
            yield batch

    def _skip(self, place: str, cause: str) -> None:
        self._skipped[cause] += 1
        if self._skipped[cause] <= _PLACES_KEPT:
            self._places.setdefault(cause, []).append(place)
