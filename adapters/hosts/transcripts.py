"""Finds the history of every host, and streams it as events."""

import os
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from ...base.decoding import escaped
from ...base.errors import BadInput
from ...messages.events import AgentEvent, Turn, moment
from .catalogue import HOSTS
from .claude_code_transcript import ClaudeCodeTranscript
from .codex_transcript import CodexTranscript
from .conversation import Conversation
from .event_factory import EventFactory
from .fields import Fields, Unreadable
from .gemini_transcript import GeminiTranscript
from .opencode_transcript import OpenCodeTranscript, database_records, folder_records
from .records import Skipped, document, records
from .workspaces import with_workspace

_READERS = (ClaudeCodeTranscript, CodexTranscript, GeminiTranscript, OpenCodeTranscript)
_TRANSCRIPT_NAME = re.compile(r".*\.jsonl(?:\.gz|\.zst)?|(?:session-|ses_).*\.json|opencode.*\.db")
# Claude Code also leaves files that hold only titles and snapshots, known by these keys.
_BOOKKEEPING = frozenset({"sessionId", "leafUuid", "messageId"})
_SQLITE = b"SQLite format 3\0"


def usual_places() -> list[Path]:
    """Where the hosts keep their history."""
    return [place for host in HOSTS.values() for place in host.history()]


def find(paths: Iterable[Path]) -> list[Path]:
    """The files given, and the transcripts below the folders given, oldest first.

    A folder that cannot be listed is among them too, so that `events_in` reports it.
    """
    found: set[Path] = set()
    for path in paths:
        if path.is_dir():
            walk = os.walk(path, onerror=lambda error: found.add(Path(error.filename)))
            files = (Path(folder, name) for folder, _, names in walk for name in names)
            named = (file for file in files if _TRANSCRIPT_NAME.fullmatch(file.name))
            found.update(file.resolve() for file in named if file.is_file())
        elif path.is_file():
            found.add(path.resolve())
        else:
            raise BadInput(f"{path} is neither a file nor a folder; check the path")
    return sorted(found, key=lambda file: (os.path.getmtime(file), file))


def events_in(path: Path) -> Iterator[AgentEvent | Turn | Skipped]:
    """The events of one transcript in order, whichever host wrote it."""
    try:
        yield from with_workspace(path, _events_in(path))
    except OSError as error:
        yield Skipped(0, error.strerror or "it cannot be read")
    except Unreadable as error:
        yield Skipped(0, str(error))


def _events_in(path: Path) -> Iterator[AgentEvent | Turn | Skipped]:
    # For records that name no session or time.
    factory = EventFactory(escaped(path.stem), "", moment(path.stat().st_mtime))
    transcript: Conversation | None = None
    foreign = ""
    for number, record in _records_in(path):
        if isinstance(record, Skipped):
            yield record
            continue
        if transcript is None:
            reader = next((reader for reader in _READERS if reader.recognises(record)), None)
            if reader is None:
                foreign = foreign or _why_foreign(record)
                continue
            transcript = reader(factory)
            transcript.found_at(path)
        try:
            yield from transcript.read(record)
        except Unreadable as error:
            yield Skipped(number, str(error))
        if transcript.is_reflection:
            yield Skipped(0, "it is a run of riffle reflect")
            return
    if transcript:
        yield from transcript.end_turn()
    elif foreign:
        yield Skipped(0, foreign)


def _records_in(path: Path) -> Iterable[tuple[int, Fields | Skipped]]:
    with path.open("rb") as file:
        start = file.read(1024)
    if start.startswith(_SQLITE):
        return database_records(path)
    if path.match("session/*/ses_*.json"):
        return folder_records(path)
    # A first line that only opens an object belongs to one indented document, whatever the name.
    first_line = start.replace(b"\0", b"").lstrip(b"\xef\xbb\xbf\xff\xfe \r\n").partition(b"\n")[0]
    if first_line.strip() == b"{":
        return [(0, document(path))]
    if b"\0\0\0\0" in start and path.suffix not in (".gz", ".zst", ".jsonl"):
        raise Unreadable("it is a binary file")
    return records(path)


def _why_foreign(record: Fields) -> str:
    if _BOOKKEEPING & record.raw.keys():
        return ""
    if record.name("role") and "message" in record:
        return "it is Cursor's, whose transcripts hold no results of calls"
    return "it is not a transcript of Claude Code, Codex, Gemini CLI or OpenCode"
