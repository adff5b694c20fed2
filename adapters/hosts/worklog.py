"""What an agent says and does between a prompt and its answer, gathered into searchable turns."""

from collections.abc import Iterator

from ...domain.learning.output import causes, lines_of, shows_failure
from ...domain.text.length import one_line
from ...domain.text.redaction import redact
from ...messages.events import Turn
from .event_factory import SHELL, EventFactory, HostCall, HostResult

# About a section of a document. A turn for each step would be five times as many memories.
TURN_CHARACTERS = 1000
_COMMAND_CHARACTERS = 240
_ERROR_CHARACTERS = 400
_OUTPUT_READ = 16_000
_LINES_READ = 40
_PATH_COMPONENTS = 3


class WorkLog:
    """Keeps words whole, the start of each command, and the lines that say why a call failed.

    What a call printed is otherwise left out, and so is a step that the session has already taken.
    """

    def __init__(self) -> None:
        self._entries: list[str] = []
        self._first: tuple[EventFactory, str] | None = None
        self._seen: set[str] = set()

    def said(self, words: str, factory: EventFactory, mark: str) -> Iterator[Turn]:
        if self._size() + len(words) > TURN_CHARACTERS:
            yield from self.close()
        self._add(words, factory, mark)

    def called(
        self, call: HostCall, result: HostResult | None, factory: EventFactory
    ) -> Iterator[Turn]:
        entry = _entry(call, result)
        if entry and entry not in self._seen:
            self._seen.add(entry)
            # A turn rather ends before words, which open a step, than between them and their calls.
            if self._size() > 1.5 * TURN_CHARACTERS:
                yield from self.close()
            self._add(entry, factory, call.invocation)

    def close(self) -> Iterator[Turn]:
        """What has been gathered, as one turn with the time of its first step."""
        first, entries = self._first, self._entries
        self._first, self._entries = None, []
        if first:
            factory, mark = first
            yield factory.turn("assistant", "\n".join(entries), mark)

    def _add(self, entry: str, factory: EventFactory, mark: str) -> None:
        self._first = self._first or (factory, mark)
        self._entries.append(entry)

    def _size(self) -> int:
        return sum(map(len, self._entries))


def _entry(call: HostCall, result: HostResult | None) -> str:
    # Redacting comes first: a cut could leave half a secret, which no pattern would know.
    secrets: list[str] = []
    command = call.input.get("command", "") if call.tool == SHELL else ""
    error = _error_of(result, command, secrets) if result and not result.interrupted else ""
    if command:
        step = f"$ {one_line(redact(command, secrets), _COMMAND_CHARACTERS)}"
    elif call.acts or error:
        path = call.input.get("file_path", "").split("/")[-_PATH_COMPONENTS:]
        step = f"{call.tool} {'/'.join(path)}".strip()
    else:
        return ""
    return f"{step}\n{error}" if error else step


def _error_of(result: HostResult, command: str, secrets: list[str]) -> str:
    """Why the call failed, or nothing. A pipe hides a failure's status, so its end is read."""
    if result.ok is not False:
        may_hide = result.ok is None or "2>&1" in command
        if not (may_hide and shows_failure(lines_of(result.output[-_ERROR_CHARACTERS * 2 :]))):
            return ""
    redact(command, secrets)
    rows = redact(result.output, secrets)[-_OUTPUT_READ:].split("\n")
    if len(rows) > 2 * _LINES_READ:
        del rows[_LINES_READ:-_LINES_READ]
    return one_line(" ".join(causes(lines_of("\n".join(rows)))), _ERROR_CHARACTERS)
