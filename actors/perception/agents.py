"""Reads an agent's event."""

from typing import assert_never

from msgspec.structs import replace

from ...domain.learning.observing import head_and_tail, read_result, read_start
from ...domain.learning.prompts import rules_in
from ...domain.text.redaction import redact
from ...messages.events import AgentEvent, Prompt, SessionStarted, ToolFinished, ToolStarted
from ...messages.learning import AgentFacts, PromptSeen


def observe(event: AgentEvent) -> tuple[AgentEvent, AgentFacts | None]:
    """The event redacted and cut to size, and what can be read from it alone."""
    match event:
        case SessionStarted():
            return event, None
        case Prompt():
            text = redact(event.text)
            return replace(event, text=head_and_tail(text)), PromptSeen(tuple(rules_in(text)))
        case ToolStarted():
            return read_start(event)
        case ToolFinished():
            return read_result(event)
        case _:
            assert_never(event)
