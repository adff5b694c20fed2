"""Messages that crashed their actor twice: one file each, since the store may be what is broken."""

import os
from collections.abc import Iterator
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

    def is_from(self, folders: tuple[str, ...]) -> bool:
        """Whether its event belongs below one of these, each of which ends in a slash."""
        places = ((self.event or {}).get(name) for name in ("project", "cwd", "path"))
        return any(f"{place}/".startswith(folders) for place in places)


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
        self.save(letter)
        files = sorted(self._folder.glob("*.json"), key=os.path.getmtime)
        for oldest in files[:-_MOST_KEPT]:
            oldest.unlink()

    def listing(self) -> list[DeadLetter]:
        return sorted(self._readable(), key=lambda letter: letter.at)

    def save(self, letter: DeadLetter) -> None:
        self._folder.mkdir(mode=0o700, exist_ok=True)
        write_durably(self.path_of(letter), msgspec.json.encode(letter))

    def drop(self, letter: DeadLetter) -> None:
        self.path_of(letter).unlink(missing_ok=True)

    def path_of(self, letter: DeadLetter) -> Path:
        return self._folder / f"{letter.id}.json"

    def _readable(self) -> Iterator[DeadLetter]:
        for file in self._folder.glob("*.json"):
            try:
                yield msgspec.json.decode(file.read_bytes(), type=DeadLetter)
            except (OSError, ValueError):
                continue
