"""The records that machines exchange through a server, and the requests of the sync actor.

A record's body is stored as JSON. Changing one so that an older client would misread it needs a
new version of the server's schema.
"""

from datetime import datetime
from typing import Any, Literal

from msgspec import Struct, field

from .learning import Cause, FixKind, ImportanceParts
from .memories import RelationType, Source
from .projects import Project
from .requests import Request, StoreRequest
from .rules import RuleOrigin, RuleState
from .search import Recall, SearchResult
from .supervision import PostedStatus


class RecordBody(Struct, frozen=True, kw_only=True, omit_defaults=True, tag_field="type"):
    pass


class FailureFacts(Struct, frozen=True):
    """What was derived from a failure's calls, which stay on their machine."""

    parts: ImportanceParts
    last_seen: float
    first_seen: float | None
    cause: Cause
    traits: str
    chance: float
    sessions: int
    topic: str
    everywhere: bool
    derived: int
    keys: tuple[str, ...]


class MemoryCopy(RecordBody, frozen=True, kw_only=True, tag="memory"):
    """A rule, statement or lesson. It is a rule if it has a `state`."""

    kind: Literal["statement", "correction", "failure"]
    text: str
    source: Source
    created_at: float
    importance: int
    title: str | None = None
    quote: str | None = None
    project: str | None = None
    session: str | None = None
    approved: bool = False
    superseded: bool = False
    is_shared: bool = False
    relations: tuple[tuple[RelationType, str], ...] = ()
    state: RuleState | None = None
    origin: RuleOrigin | None = None
    is_global: bool = False
    pinned: bool = False
    until: float | None = None
    said_at: float | None = None
    lesson: bool = False
    occurrences: int = 1
    command_length: int = 0
    fix: str | None = None
    fix_kind: FixKind | None = None
    fixed_at: float | None = None
    failure: FailureFacts | None = None


class PageCopy(RecordBody, frozen=True, tag="page"):
    """A page of the wiki, redacted. `name` is its path within that folder."""

    name: str
    text: str


class DecidedItem(RecordBody, frozen=True, tag="decision"):
    """An item of triage that the person has decided. `matter` is a digest of its memories' ids."""

    fingerprint: str
    matter: str
    is_promoted: bool


class Stance(RecordBody, frozen=True, tag="stance"):
    """What the person has decided about a teammate's memory."""

    approved: bool = False
    superseded: bool = False
    retired: bool = False
    pinned: bool = False


class ProjectAliases(RecordBody, frozen=True, tag="project"):
    project: Project
    merged: tuple[str, ...] = ()  # its former ids


class Removed(RecordBody, frozen=True, tag="removed"):
    """It is gone, unless another machine has changed it meanwhile."""


class Forgotten(RecordBody, frozen=True, tag="forgotten"):
    """It is gone for good. `digest` is that of its tombstone."""

    digest: str | None = None


Body = MemoryCopy | PageCopy | DecidedItem | Stance | ProjectAliases | Removed | Forgotten


class SyncRecord(Struct, frozen=True):
    """`version` is its place in its owner's history on the server, once it has one."""

    key: str
    body: Body
    project: str | None = None
    version: int = 0


class TeamCopy(Struct, frozen=True):
    """A memory as teammates get it. `vector` is float32, by the model with that fingerprint."""

    id: str
    body: MemoryCopy
    project: Project | None
    model: str | None = None
    vector: bytes | None = None


class TeamFeed(Struct, frozen=True):
    """What one author shares of one project. `project` is empty for global memories."""

    author: str
    project: str
    aliases: Project | None
    version: int


class Subscription(Struct, frozen=True):
    """A feed of a project that this machine has, as `project`, and has read up to `version`."""

    feed: TeamFeed
    project: str | None
    version: int


class SyncLink(Struct, frozen=True):
    """The server that this machine has joined. `address` is for libpq, and holds no password."""

    address: str
    server: str  # for people to read
    role: str
    left_out: tuple[str, ...] = ()


class SyncCursors(Struct, frozen=True):
    """How far the server's records have been read, and how far the store's changes were sent."""

    version: int = 0
    journal: int = 0
    vectors: int = 0
    tombstones: int = 0  # how many there were when none was unsent


class SyncReport(Struct, frozen=True):
    joined: bool = False
    server: str | None = None
    role: str | None = None
    problem: str | None = None
    synced_at: datetime | None = None


class SyncStatus(PostedStatus, frozen=True):
    sync: SyncReport = SyncReport()


class BrainRevised(Struct, frozen=True):
    """Only a wake-up: a file of the brain has changed."""

    at: float


# What clients ask of the sync actor. `environment` is the client's PG* variables.


class SyncRequest(Request[dict[str, Any]], frozen=True):
    owner = "sync"
    cwd: str | None = None
    environment: dict[str, str] = field(default_factory=dict)


class JoinServer(SyncRequest, frozen=True, kw_only=True, tag="sync_join"):
    """With `dry_run` it only checks the server, and says what would be sent."""

    url: str
    left_out: tuple[str, ...] = ()
    dry_run: bool = False


class LeaveServer(SyncRequest, frozen=True, tag="sync_leave"):
    pass


class GetSyncStatus(SyncRequest, frozen=True, tag="sync_status"):
    pass


class SyncNow(SyncRequest, frozen=True, tag="sync_now"):
    pass


class LeaveOutProject(SyncRequest, frozen=True, kw_only=True, tag="sync_exclude"):
    project: str
    undo: bool = False


class TeamSearchResult(SearchResult, frozen=True, kw_only=True):
    team_problem: str | None  # why the server was not searched; the local hits stand


class RecallWithTeam(Recall, frozen=True, tag="recall_team"):
    owner = "sync"


# What the sync actor asks of triage.


class ReadBrain(Request[list[SyncRecord]], frozen=True):
    """Pages and decisions that differ from `bases`, which are summaries by key."""

    bases: dict[str, str]
    left_out: frozenset[str]


class WriteBrain(Request[None], frozen=True):
    """Take in these pages and decisions, each with the summary that both sides last agreed on."""

    records: list[tuple[SyncRecord, str | None]]


# What it asks of memory. If a power cut undoes an exchange, it is only repeated.


class OpenSync(StoreRequest[SyncCursors], frozen=True):
    """Say which server this machine has joined, if any. `has_lost` if that has lost records."""

    link: SyncLink | None
    has_lost: bool = False


class CountUnsent(StoreRequest[dict[str, Any]], frozen=True):
    """With `everything`, also what some server has been sent."""

    left_out: tuple[str, ...]
    everything: bool = False


class BrainBases(StoreRequest[ReadBrain], frozen=True):
    pass


class Outgoing(Struct, frozen=True):
    """`cursors` are those to keep once the server has `records`."""

    records: list[SyncRecord]
    shared: list[TeamCopy]
    cursors: SyncCursors
    is_last: bool


class CollectChanges(StoreRequest[Outgoing], frozen=True):
    is_durable = False
    brain: list[SyncRecord]


class MarkSent(StoreRequest[SyncCursors], frozen=True):
    """The last of `sent` has this `version`, and the others those just before it."""

    is_durable = False
    sent: Outgoing
    version: int


class Arrivals(Struct, frozen=True):
    """What must be done outside the store before records can count as taken in."""

    to_forget: tuple[str, ...]
    brain: WriteBrain


class PrepareRecords(StoreRequest[Arrivals], frozen=True):
    is_durable = False
    records: list[SyncRecord]
    projects: list[ProjectAliases]


class ApplyRecords(StoreRequest[SyncCursors], frozen=True):
    is_durable = False
    records: list[SyncRecord]


class ChooseFeeds(StoreRequest[list[Subscription]], frozen=True):
    """Those of projects that this machine has, and that have something new."""

    feeds: list[TeamFeed]


class HeldFrom(StoreRequest[tuple[str, ...]], frozen=True):
    """Those of these memories that are here, and are this teammate's."""

    author: str
    memories: list[str]


class ApplyTeamRecords(StoreRequest[None], frozen=True):
    is_durable = False
    subscription: Subscription
    records: list[SyncRecord]


class KnownHere(StoreRequest[set[str]], frozen=True):
    """Those of these memories that this machine holds, or has forgotten."""

    memories: list[str]
