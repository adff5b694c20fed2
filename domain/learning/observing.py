"""Makes an agent's event safe to keep, and reads what it tells by itself."""

from typing import Any

from msgspec.structs import replace

from ...config import limits
from ...messages.events import ToolFinished, ToolStarted
from ...messages.learning import Begun, Ended
from ..text.redaction import redact, redact_data
from .calls import call_of, finding_of, hazards_in

# What a successful call printed teaches nothing, and is most of what an agent's tools produce.
_SUCCESS_EDGE_BYTES = 256


def begun(event: ToolStarted) -> tuple[ToolStarted, Begun]:
    event = replace(event, input=_cut(redact_data(event.input)))
    call = call_of(event.tool, event.input, event.cwd)
    hazard = next((hazard.name for hazard in hazards_in(call) if not hazard.routine), None)
    return event, Begun(call, hazard)


def ended(event: ToolFinished) -> tuple[ToolFinished, Ended]:
    # Redacting comes first: a cut could leave half a secret, which no pattern would know.
    secrets: list[str] = []
    given = _cut(redact_data(event.input, secrets))
    printed = event.output and edges(redact(event.output, secrets))
    event = replace(event, input=given, output=printed)
    call = call_of(event.tool, event.input, event.cwd)
    finding = finding_of(call, event)
    if printed and event.ok and event.input and finding.nature == "success":
        event = replace(event, output=edges(printed, _SUCCESS_EDGE_BYTES))
    return event, Ended(call, finding)


def edges(text: str, size: int = limits.OUTPUT_EDGE_BYTES) -> str:
    """The first and last `size` bytes of a long text."""
    data = text.encode(errors="replace")
    if len(data) <= 2 * size:
        return text
    first, last = (part.decode(errors="ignore") for part in (data[:size], data[-size:]))
    return f"{first}\n…\n{last}"


def _cut(value: Any) -> Any:
    match value:
        case str():
            return edges(value)
        case dict():
            return {key: _cut(item) for key, item in value.items()}
        case list():
            return [_cut(item) for item in value]
    return value
