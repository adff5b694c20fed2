"""Reads a transcript's new lines while its host is still writing it. Every call blocks."""

import os
import stat
from collections.abc import Iterable
from pathlib import Path

from msgspec.structs import replace

from ...config import limits
from ...messages.events import AgentEvent, Turn
from .claude_code_transcript import ClaudeCodeTranscript
from .codex_transcript import CodexTranscript
from .event_factory import EventFactory
from .fields import Unreadable, parse
from .records import Skipped

Found = list[AgentEvent | Turn | Skipped]

# The other hosts' hooks report every call.
_READERS = {reader.host: reader for reader in (ClaudeCodeTranscript, CodexTranscript)}
_BYTES_AT_ONCE = limits.MEGABYTE


def transcript_of(event: AgentEvent, named: str) -> str | None:
    """The file that holds this event, given the `transcript_path` of its hook."""
    if event.host not in _READERS or not os.path.isabs(named) or "\0" in named:
        return None
    if event.agent and event.host == ClaudeCodeTranscript.host:
        name = os.path.basename(f"agent-{event.agent}.jsonl")
        return os.path.join(named.removesuffix(".jsonl"), "subagents", name)
    return named


class TranscriptTail:
    """One transcript, from its start. `first` is the hook's event that led to it."""

    def __init__(self, path: str, first: AgentEvent) -> None:
        self.path, self._first = path, first
        self._start_over()

    def read(self) -> Found | None:
        """What some of the new whole lines hold, or None if there are none."""
        try:
            found = Path(self.path).stat()
            if not stat.S_ISREG(found.st_mode) or found.st_size == self._offset:
                return None
            if found.st_size < self._offset:  # it was written anew
                self._start_over()
            with open(self.path, "rb") as file:
                file.seek(self._offset)
                lines = file.read(_BYTES_AT_ONCE)
                lines += file.readline(limits.LINE_BYTES) if not lines.endswith(b"\n") else b""
        except OSError:
            return None
        whole, newline, unfinished = lines.rpartition(b"\n")
        is_too_long = len(unfinished) >= limits.LINE_BYTES
        if not newline and not is_too_long:
            return None
        self._offset += len(lines) if is_too_long else len(whole) + 1
        return [one for line in whole.split(b"\n") if newline for one in self._events_in(line)]

    def end_turn(self) -> Found:
        """The turns that were held back in case the agent went on, unless a call is running."""
        return [] if self._reader.open_calls else self._placed(self._reader.end_turn())

    def _start_over(self) -> None:
        first = self._first
        assert first.at is not None
        factory = EventFactory(first.session or "", first.cwd or "", first.at)
        self._reader = _READERS[first.host or ""](factory)
        self._offset = self._line = 0

    def _events_in(self, line: bytes) -> Found:
        self._line += 1
        try:
            events = list(self._reader.read(parse(line))) if line.strip() else []
        except Unreadable as cause:
            return [Skipped(self._line, str(cause))]
        except Exception as error:  # no line may stop the rest, or crash the gateway
            return [Skipped(self._line, f"reading it raised {type(error).__name__}")]
        return self._placed(events)

    def _placed(self, events: Iterable[AgentEvent | Turn]) -> Found:
        return [replace(event, workspace=self._first.workspace) for event in events]
