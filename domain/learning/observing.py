"""Makes an agent's event safe to keep, and reads what it tells by itself."""

from typing import Any

from msgspec.structs import replace

from ...config import limits
from ...messages.events import ToolFinished, ToolStarted
from ...messages.learning import CallFinished, CallStarted
from ..text.redaction import redact, redact_data
from .calls import call_of, hazards_in, result_of

# What a successful call printed teaches nothing, and is most of what an agent's tools produce.
_SUCCESS_EDGE_BYTES = 256


def read_start(event: ToolStarted) -> tuple[ToolStarted, CallStarted]:
    event = replace(event, input=_cut(redact_data(event.input)))
    call = call_of(event.tool, event.input, event.cwd)
    hazard = next((hazard.name for hazard in hazards_in(call) if not hazard.routine), None)
    return event, CallStarted(call, hazard)


def read_result(event: ToolFinished) -> tuple[ToolFinished, CallFinished]:
    # Redacting comes first: a cut could leave half a secret, which no pattern would know.
    secrets: list[str] = []
    given = _cut(redact_data(event.input, secrets))
    printed = event.output and head_and_tail(redact(event.output, secrets))
    event = replace(event, input=given, output=printed)
    call = call_of(event.tool, event.input, event.cwd)
    finding = result_of(call, event)
    if printed and event.ok and event.input and finding.nature == "success":
        event = replace(event, output=head_and_tail(printed, _SUCCESS_EDGE_BYTES))
    return event, CallFinished(call, finding)


def head_and_tail(text: str, size: int = limits.OUTPUT_EDGE_BYTES) -> str:
    """The first and last `size` bytes of a long text."""
    data = text.encode(errors="replace")
    if len(data) <= 2 * size:
        return text
    first, last = (part.decode(errors="ignore") for part in (data[:size], data[-size:]))
    return f"{first}\n…\n{last}"


def _cut(value: Any) -> Any:
    match value:
        case str():
            return head_and_tail(value)
        case dict():
            return {key: _cut(item) for key, item in value.items()}
        case list():
            return [_cut(item) for item in value]
    return value
