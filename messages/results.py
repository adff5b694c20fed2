"""The dicts that the client returns. It needs only the standard library.

Times are RFC 3339 strings. A later release may add keys.
"""

from typing import Any, Literal, NotRequired, TypedDict

Kind = Literal[
    "statement", "correction", "failure", "document", "change", "commit", "turn", "note"
]  # fmt: skip
Source = Literal["user", "agent", "hook", "file", "import"]
RelationType = Literal["restates", "supersedes", "contradicts", "related"]
Verdict = Literal[
    "stored", "counted", "observed", "rejected", "duplicate", "invalid", "dead_letter"
]  # fmt: skip


class OutcomeDict(TypedDict):
    """What became of an event."""

    event: str
    verdict: Verdict
    reason: str | None
    memory: str | None
    importance: int | None


class RelationDict(TypedDict):
    type: RelationType
    to: str


class MemoryDict(TypedDict):
    id: str
    kind: Kind
    text: str
    title: str | None
    speaker: str | None
    project: str | None
    project_id: str | None
    session: str | None
    source: Source
    path: str | None
    created_at: str
    event: str | None
    importance: int
    confidence: float
    recurrence_count: int
    occurrences: int
    fix: str | None
    lesson: bool | None
    superseded: bool
    quote: str | None
    author: str | None
    relations: list[RelationDict]


class HitDict(MemoryDict):
    score: float
    matched: list[str]
    restatements: int
    contradicts: list[str]
    is_cut: NotRequired[bool]
    explain: NotRequired[dict[str, float]]


class RecallDict(TypedDict):
    hits: list[HitDict]
    nearest: list[HitDict]
    keywords_only: bool
    team_problem: NotRequired[str | None]
    corrected: dict[str, str]


class ListDict(TypedDict):
    memories: list[MemoryDict]


class ShowDict(MemoryDict):
    chain: list[dict[str, Any]]
    importance_parts: dict[str, float]
    related_from: list[dict[str, str]]


class ActorDict(TypedDict):
    name: str
    state: str
    restarts: int
    mailbox: int
    capacity: int
    processed: int
    problem: str | None
    in_flight: int


class StatusDict(TypedDict):
    """The keys that are not required are there only while the service runs."""

    running: bool
    pid: int | None
    memories: int | None
    pending: int | None
    watched_directories: int
    model: str | None
    events: dict[str, int]
    actors: list[ActorDict]
    version: NotRequired[str]
    paused: NotRequired[bool]
    idle: NotRequired[bool]
    polled_directories: NotRequired[int]
    timeline: NotRequired[list[dict[str, Any]]]
