"""Finds the history of Claude Code and Codex, and streams it as events."""

import os
from collections.abc import Iterable, Iterator
from pathlib import Path

from ...base.decoding import escaped
from ...base.errors import BadInput
from ...messages.events import AgentEvent, Turn, moment
from . import claude_code, codex
from .claude_code_transcript import ClaudeCodeTranscript
from .codex_transcript import CodexTranscript
from .event_factory import EventFactory
from .fields import Unreadable
from .records import Skipped, records

_READERS = (ClaudeCodeTranscript, CodexTranscript)
# Claude Code also leaves files that hold only titles and snapshots, known by these keys.
_BOOKKEEPING = frozenset({"sessionId", "leafUuid", "messageId"})


def usual_folders() -> list[Path]:
    """Where the hosts keep their history."""
    return [
        claude_code.config_folder() / "projects",
        codex.config_folder() / "sessions",
        codex.config_folder() / "archived_sessions",
    ]


def find(paths: Iterable[Path]) -> list[Path]:
    """The files given, and the transcripts below the folders given, oldest first."""
    found: set[Path] = set()
    for path in paths:
        if path.is_dir():
            found.update(file.resolve() for file in path.rglob("*.jsonl") if file.is_file())
        elif path.is_file():
            found.add(path.resolve())
        else:
            raise BadInput(f"{path} is neither a file nor a folder; check the path")
    return sorted(found, key=lambda file: (os.path.getmtime(file), file))


def events_in(path: Path) -> Iterator[AgentEvent | Turn | Skipped]:
    """The events of one transcript in order, whichever host wrote it."""
    try:
        yield from _events_in(path)
    except OSError as error:
        yield Skipped(0, error.strerror or "it cannot be read")


def _events_in(path: Path) -> Iterator[AgentEvent | Turn | Skipped]:
    # For records that name no session or time.
    factory = EventFactory(escaped(path.stem), "", moment(path.stat().st_mtime))
    transcript: ClaudeCodeTranscript | CodexTranscript | None = None
    foreign = False
    for number, record in records(path):
        if isinstance(record, Skipped):
            yield record
            continue
        if transcript is None:
            reader = next((reader for reader in _READERS if reader.recognises(record)), None)
            if reader is None:
                foreign = foreign or not _BOOKKEEPING & record.raw.keys()
                continue
            transcript = reader(factory)
        try:
            yield from transcript.read(record)
        except Unreadable as error:
            yield Skipped(number, str(error))
    if transcript:
        yield from transcript.end_turn()
    elif foreign:
        yield Skipped(0, "it is not a transcript of Claude Code or Codex")
