"""What the transcripts of all hosts share: turns, and calls that wait for their results."""

import dataclasses
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar

from msgspec.structs import replace

from ...domain.text.length import one_line
from ...domain.text.redaction import redact
from ...domain.text.shape import ill_shaped, own_words
from ...messages.events import AgentEvent, PromptOccasion, Turn
from .event_factory import EventFactory, HostCall, HostResult
from .fields import Fields
from .worklog import WorkLog

Events = Iterator[AgentEvent | Turn]

_REFLECTION = "<riffle-reflect>"
_LONGEST_READ = 4000
_LONGEST_CONTEXT = 200
_CALLS_AFTER_A_FAILURE = 6


@dataclass(frozen=True)
class OpenCall:
    factory: EventFactory
    call: HostCall


class Conversation:
    """The state of one transcript while it is read, record by record."""

    host: ClassVar[str]

    def __init__(self, factory: EventFactory) -> None:
        self.factory = dataclasses.replace(factory, host=self.host)
        self.open_calls: dict[str, OpenCall] = {}
        self._words: list[tuple[str, EventFactory, str]] = []  # since the last call began
        self._work = WorkLog()
        self._since_failure = _CALLS_AFTER_A_FAILURE
        self.is_reflection: bool | None = None  # known at the first prompt

    def found_at(self, path: Path) -> None:
        """Told where the file lies, for a host whose records leave the project out."""

    def read(self, record: Fields) -> Events:
        raise NotImplementedError

    def advance(self, record: Fields, session: str = "", cwd: str = "", branch: str = "") -> None:
        """Take the time, session, folder and branch from a record, where it gives them."""
        last = self.factory
        self.factory = EventFactory(
            session or last.session,
            cwd or last.cwd,
            record.time("timestamp") or last.at,
            branch or last.branch,
            last.host,
            last.agent,
        )

    def person_said(self, text: str, prompt_mark: str, turn_mark: str) -> Events:
        yield from self.end_turn()
        if self.is_reflection is None and not ill_shaped(text):
            self.is_reflection = text.lstrip().startswith(_REFLECTION)
        if not (self.is_reflection or ill_shaped(text)):
            yield self.factory.prompt(text, prompt_mark)
            yield self.factory.turn("user", own_words(text), turn_mark)

    def person_remarked(
        self, text: str, occasion: PromptOccasion, mark: str = "", context: str = ""
    ) -> Events:
        """Words that were no prompt of their own. `context` is what they answer or refuse."""
        if not ill_shaped(text):
            about = one_line(redact(context[:_LONGEST_READ]), _LONGEST_CONTEXT) or None
            yield replace(self.factory.prompt(text.strip(), mark), occasion=occasion, context=about)

    def agent_said(self, text: str, mark: str) -> None:
        """Hold `text`, which is the final answer unless the agent goes on working."""
        if words := own_words(text):
            # Some hosts record one message more than once.
            self._words = [said for said in self._words if said[0] != words]
            self._words.append((words, self.factory, mark))

    def end_turn(self) -> Events:
        answer = self._words.pop() if self._words else None
        yield from self._log_words()
        yield from self._work.close()
        if answer:
            words, factory, mark = answer
            yield factory.turn("assistant", words, mark)

    def begin(self, call: HostCall) -> Events:
        yield from self._log_words()
        self.open_calls[call.invocation] = OpenCall(self.factory, call)
        if call.acts:
            yield self.factory.started(call)

    def finish(self, invocation: str, result: HostResult | None) -> Events:
        """Close a call, in the folder where it began. None closes it without an outcome."""
        opened = self.open_calls.pop(invocation, None)
        if opened:
            yield from self._work.called(opened.call, result, opened.factory)
        if not (opened and result):
            return
        # What is read or looked up just after a failure may be its fix.
        self._since_failure += 1
        if result.ok is False and not opened.call.acts:
            self._since_failure = 0
        if opened.call.acts or self._since_failure <= _CALLS_AFTER_A_FAILURE:
            factory = dataclasses.replace(opened.factory, at=self.factory.at)
            yield factory.finished(opened.call, result)

    def _log_words(self) -> Events:
        words, self._words = self._words, []
        for said in words:
            yield from self._work.said(*said)
