"""Messages that crashed their actor twice: one file each, since the store may be what is broken."""

import os
from collections.abc import Iterator, Sequence
from datetime import datetime
from pathlib import Path
from typing import Any, Literal

import msgspec

from ..base.atomic import write_durably
from ..config.home import Home
from ..domain.text.redaction import redact_data
from ..messages.events import moment
from ..messages.pipeline import PipelineMessage
from ..messages.supervision import Poisoned

_MOST_KEPT = 1000


class DeadLetter(msgspec.Struct, frozen=True):
    version: Literal[1]
    id: str
    at: datetime
    actor: str
    error: str
    type: str
    event: dict[str, Any] | None
    """Redacted, and fit to inject again. None for a message that nobody injected."""


class DeadLetters:
    """The folder of dead letters, which keeps the newest thousand."""

    def __init__(self, home: Home) -> None:
        self._folder = Path(home.dead_letters)

    def keep(self, report: Poisoned, now: float) -> None:
        message, event = report.message, None
        # What the watcher saw needs no retry, since its next scan finds it again.
        if isinstance(message, PipelineMessage) and message.origin == "injected":
            event = redact_data(msgspec.to_builtins(message.event)) | {"id": message.event.id}
        letter = DeadLetter(
            version=1,
            id=os.urandom(4).hex(),
            at=moment(now),
            actor=report.actor,
            error=report.error,
            type=event["type"] if event else type(message).__name__,
            event=event,
        )
        self._folder.mkdir(mode=0o700, exist_ok=True)
        write_durably(self._folder / f"{letter.id}.json", msgspec.json.encode(letter))
        files = sorted(self._folder.glob("*.json"), key=os.path.getmtime)
        for oldest in files[:-_MOST_KEPT]:
            oldest.unlink()

    def listing(self) -> list[DeadLetter]:
        return sorted(self._readable(), key=lambda letter: letter.at)

    def drop(self, letter: DeadLetter) -> None:
        (self._folder / f"{letter.id}.json").unlink(missing_ok=True)

    def drop_quoting(self, quotes: Sequence[str], project: str | None) -> None:
        """Drop the letters that hold any of these JSON-escaped texts, or are of this project."""
        for letter in self.listing():
            written, event = msgspec.json.encode(letter).decode(), letter.event or {}
            places = [f"{event.get(name)}/" for name in ("project", "cwd", "path")]
            is_of_project = project and any(place.startswith(f"{project}/") for place in places)
            if is_of_project or any(quote in written for quote in quotes):
                self.drop(letter)

    def _readable(self) -> Iterator[DeadLetter]:
        for file in self._folder.glob("*.json"):
            try:
                yield msgspec.json.decode(file.read_bytes(), type=DeadLetter)
            except (OSError, ValueError):
                continue
