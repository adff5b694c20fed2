"""How far a memory is believed, by where it came from."""

from ...messages.memories import Kind, Source

_STARTING_CONFIDENCE: dict[Source, float] = {
    "user": 0.8,
    "agent": 0.6,
    "file": 0.6,
    "import": 0.6,
    "hook": 0.3,
}


def starting_confidence(kind: Kind, source: Source) -> float:
    return 1.0 if kind == "note" else _STARTING_CONFIDENCE[source]


def may_supersede(source: Source, older_is_personal: bool) -> bool:
    """Only a person overrules what a person stated or approved."""
    return source == "user" or not older_is_personal
