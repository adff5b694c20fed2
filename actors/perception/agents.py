"""Reads an agent's event."""

from typing import assert_never

from msgspec.structs import replace

from ...domain.learning.observing import begun, edges, ended
from ...domain.learning.prompts import lessons_in
from ...domain.text.redaction import redact
from ...messages.events import AgentEvent, Prompt, SessionStarted, ToolFinished, ToolStarted
from ...messages.learning import AgentFacts, Said


def observe(event: AgentEvent) -> tuple[AgentEvent, AgentFacts | None]:
    """The event redacted and cut to size, and what can be read from it alone."""
    match event:
        case SessionStarted():
            return event, None
        case Prompt():
            text = redact(event.text)
            return replace(event, text=edges(text)), Said(tuple(lessons_in(text)))
        case ToolStarted():
            return begun(event)
        case ToolFinished():
            return ended(event)
        case _:
            assert_never(event)
