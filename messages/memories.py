"""Memories, outcomes, and the requests that read or remove them."""

from datetime import datetime
from typing import Annotated, Any, Literal

from msgspec import Meta, Struct

from .requests import StoreRequest
from .results import Kind as Kind
from .results import RelationType as RelationType
from .results import Source as Source
from .results import Verdict as Verdict

Role = Literal["intent", "action", "outcome", "fix"]

Limit = Annotated[int, Meta(ge=0, le=2**31)]


class Draft(Struct, frozen=True, kw_only=True):
    """A memory that is yet to be stored. Its text is already redacted."""

    kind: Kind
    text: str
    source: Source
    created_at: float
    importance: int
    event: str | None = None
    project: str | None = None
    session: str | None = None
    title: str | None = None
    speaker: str | None = None
    path: str | None = None
    position: int | None = None  # of a section in its file
    fix: str | None = None
    importance_parts: dict[str, float] | None = None
    quote: str | None = None  # the person's words, on a rule that an agent proposed
    copy_of: str | None = None  # of a wiki note: the memory that it was promoted from
    project_only: bool = False  # of a wiki note: other projects do not find it


class Relation(Struct, frozen=True):
    type: RelationType
    to: str


class Memory(Struct, frozen=True):
    id: str
    kind: Kind
    text: str
    title: str | None
    speaker: str | None
    project: str | None
    session: str | None
    source: Source
    path: str | None
    created_at: datetime
    event: str | None
    importance: int
    confidence: float
    recurrence_count: int
    occurrences: int
    fix: str | None
    lesson: bool | None  # whether a failure would bite again, and is not work in progress
    superseded: bool
    quote: str | None
    author: str | None  # the teammate who shared it
    relations: tuple[Relation, ...]


class Outcome(Struct, frozen=True):
    event: str
    verdict: Verdict
    reason: str | None = None
    memory: str | None = None
    importance: int | None = None


class StoreAdvanced(Struct, frozen=True):
    """Only a wake-up: a follower asks memory for what is new since its own cursor."""

    sequence: int


class ListMemories(StoreRequest[dict[str, Any]], frozen=True, tag="list"):
    kind: Kind | None = None
    project: str | None = None
    event_type: str | None = None
    min_importance: Limit = 0
    max_importance: Limit = 100
    limit: Limit = 50
    after: tuple[int, float, int] | None = None  # the `next` of the page before
    is_paged: bool = False  # answer with one page, and with `next` unless it is the last


class ShowMemory(StoreRequest[dict[str, Any]], frozen=True, tag="show"):
    id: str


class ListEvents(StoreRequest[dict[str, list[dict[str, Any]]]], frozen=True, tag="events"):
    id: str | None = None
    event_type: str | None = None
    session: str | None = None
    min_importance: Limit | None = None
    max_importance: Limit | None = None
    limit: Limit = 0
