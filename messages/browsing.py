"""Browsing the store a page at a time: projects, memories and sessions."""

from datetime import datetime
from typing import Annotated, Any, Literal

from msgspec import Meta, Struct

from .deliveries import AgentSession, Delivery, Stats
from .memories import Kind, Limit, Memory
from .requests import StoreQuery
from .rules import RuleOrigin, RuleScope, RuleState
from .sharing import Audience

Group = Literal["memories", "rules", "lessons"]
Order = Literal["newest", "oldest", "important", "repeated"]
Currency = Literal["current", "superseded"]
EntryType = Literal["told", "learned", "repeated"]
PageSize = Annotated[int, Meta(ge=1, le=1000)]


class RuleFacts(Struct, frozen=True):
    state: RuleState
    origin: RuleOrigin
    scope: RuleScope
    pinned: bool
    until: datetime | None
    times_said: int


class Card(Memory, frozen=True, kw_only=True):
    """A memory with what a list says of it. In a list, `text` is only its start."""

    file: str | None  # `path` as it is stored: relative to the project, if it is in one
    rule: RuleFacts | None
    copy_of: str | None
    withheld: bool
    shared_to: list[Audience]
    version: str  # differs after any change that a person could have made


class ProjectLabel(Struct, frozen=True):
    name: str
    place: str | None  # its folder, or else its remote


class Overview(Struct, frozen=True):
    """`revision` differs after every commit in one run of the service."""

    revision: int
    projects: dict[str, ProjectLabel]
    session_tokens: int


class GetOverview(StoreQuery[Overview], frozen=True, tag="overview"):
    pass


class ProjectTotals(Struct, frozen=True):
    id: str | None  # None for the memories of no project
    memories: int
    rules: int  # in force there, global ones too
    lessons: int
    sessions: int
    last_at: datetime | None


class CountProjects(StoreQuery[list[ProjectTotals]], frozen=True, tag="project_totals"):
    """The most recently active first."""


class MemoryPage(Struct, frozen=True):
    """`facets` counts each kind, or each state of a rule, among all that the other filters pass."""

    memories: list[Card]
    total: int
    offset: int  # that of the last page, if the one asked for is past it
    facets: dict[str, int]


class BrowseMemories(StoreQuery[MemoryPage], frozen=True, tag="browse"):
    """Those of `project`, or of none, or with `everywhere` of all. Each rule is listed once."""

    project: str | None = None
    everywhere: bool = False
    group: Group = "memories"
    facet: Kind | RuleState | None = None
    currency: Currency | None = None
    containing: str = ""
    order: Order = "newest"
    offset: Limit = 0
    limit: PageSize = 50


class GetCards(StoreQuery[dict[str, Card]], frozen=True, tag="cards"):
    """Those of these memories that exist, by id."""

    ids: tuple[str, ...]


class RelatedCard(Struct, frozen=True):
    type: str
    is_incoming: bool
    memory: Card


class MemoryDetail(Struct, frozen=True):
    """`relations` and `deliveries` are the latest of their totals."""

    memory: Card
    chain: list[dict[str, Any]]
    importance_parts: dict[str, float]
    relations: list[RelatedCard]
    total_relations: int
    deliveries: list[Delivery]
    total_deliveries: int
    session: AgentSession | None


class DescribeMemory(StoreQuery[MemoryDetail], frozen=True, tag="memory_detail"):
    id: str


class SessionRow(AgentSession, frozen=True):
    opening: str | None  # the start of what the person first typed
    learned: int


class SessionPage(Struct, frozen=True):
    sessions: list[SessionRow]
    total: int
    offset: int


class BrowseSessions(StoreQuery[SessionPage], frozen=True, tag="browse_sessions"):
    project: str | None = None
    live_only: bool = False
    offset: Limit = 0
    limit: PageSize = 50


class Trends(Struct, frozen=True):
    live: Stats
    with_imported: Stats


class GetTrends(StoreQuery[Trends], frozen=True, tag="trends"):
    project: str | None = None


class SessionEntry(Struct, frozen=True):
    """A memory that a session was told, or taught, or whose failure it met again."""

    type: EntryType
    at: datetime
    memory: Card
    delivery: Delivery | None


class SessionDetail(Struct, frozen=True):
    session: SessionRow
    entries: list[SessionEntry]  # oldest first
    total: int
    offset: int
    facets: dict[str, int]


class DescribeSession(StoreQuery[SessionDetail], frozen=True, tag="session_detail"):
    session: str
    facet: EntryType | None = None
    offset: Limit = 0
    limit: PageSize = 100
