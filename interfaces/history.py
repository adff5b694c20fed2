"""Streams transcripts into the service, and keeps count of what became of them."""

from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path

import msgspec
from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn

from ..adapters.hosts.records import Skipped
from ..adapters.hosts.transcripts import events_in
from ..client import Client, in_batches
from ..config import limits
from ..messages.events import Turn

_EVENTS_AT_ONCE = 512
_MOST_HELD_BYTES = 128 * limits.MEGABYTE
_PLACES_KEPT = 20
_FAILED = ("invalid", "dead_letter")
_TURNED_OFF = ".riffleignore"
_OUTCOMES = msgspec.json.Decoder(dict)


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
        """Turns go first, so that search is useful while the calls are still being learned from."""
        console = Console(stderr=True)
        columns = TextColumn("{task.description}"), BarColumn(), MofNCompleteColumn()
        with Progress(
            *columns, console=console, transient=True, disable=not console.is_terminal
        ) as bar:
            for outcomes in self._client.inject_lines(self._batches(files, bar)):
                for outcome in _OUTCOMES.decode_lines(outcomes):
                    self._verdicts[outcome["verdict"]] += 1
                    if outcome["verdict"] in _FAILED or _TURNED_OFF in (outcome["reason"] or ""):
                        self._skip(f"event {outcome['event']}", outcome["reason"])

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

    def _batches(self, files: Sequence[Path], bar: Progress) -> Iterator[list[bytes]]:
        held: list[bytes] = []
        unread = iter(bar.track(files, description="Reading transcripts"))
        while True:
            yield from in_batches(self._turns(unread, held), _EVENTS_AT_ONCE)
            if not held:
                return
            task = bar.add_task("Learning from prompts and calls", total=len(held))
            for batch in in_batches(held, _EVENTS_AT_ONCE):
                yield batch
                bar.advance(task, len(batch))
            bar.remove_task(task)
            held.clear()

    def _turns(self, files: Iterator[Path], held: list[bytes]) -> Iterator[bytes]:
        """The turns of the next files. Their other events go to `held`, until that is full."""
        size = 0
        for file in files:
            for event in events_in(file):
                if isinstance(event, Skipped):
                    self._skip(f"{file}:{event.line}" if event.line else str(file), event.cause)
                    continue
                self._sessions.add(event.session)
                if isinstance(event, Turn):
                    yield msgspec.json.encode(event)
                else:
                    held.append(msgspec.json.encode(event))
                    size += len(held[-1])
            if size > _MOST_HELD_BYTES:
                return

    def _skip(self, place: str, cause: str) -> None:
        self._skipped[cause] += 1
        if self._skipped[cause] <= _PLACES_KEPT:
            self._places.setdefault(cause, []).append(place)
