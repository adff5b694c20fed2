"""Proposals, and a person's decisions on them."""

from datetime import datetime
from typing import Literal

from msgspec import Struct

from .memories import Draft, Memory, StoreAdvanced
from .requests import Request, StoreRequest
from .rules import RuleScope
from .supervision import CatchUp, Tick

ItemType = Literal["note", "link", "conflict", "merge", "exclusion", "project"]


class Proposal(Struct, frozen=True, kw_only=True):
    """`memories` are ids: for a `merge` the canonical first, for a `conflict` the newer first."""

    key: str  # the same matter always has the same key
    type: ItemType
    title: str
    reason: str
    memories: tuple[str, ...] = ()
    pattern: str | None = None  # an `exclusion`'s folder, or the two ids of a `project`
    score: float = 0.5  # from 0 to 1: the best are raised first


class Item(Struct, frozen=True):
    """What a file in the queue says. With a `problem` it can be rejected but not promoted."""

    filename: str
    type: ItemType
    title: str
    since: float
    problem: str | None = None
    fingerprint: str | None = None
    memories: tuple[str, ...] = ()
    keep: str | None = None
    pattern: str | None = None
    scope: RuleScope | None = None
    wording: str | None = None  # of a note that the service wrote, as it reads now


# What clients ask of triage.


class PendingItem(Struct, frozen=True):
    filename: str
    type: ItemType
    title: str
    age_days: int
    stale: bool
    created_at: datetime
    problem: str | None


class Decided(Struct, frozen=True, omit_defaults=True):
    """`paths` are relative to the home. A warning tells of an effect that could not be had."""

    paths: list[str]
    warnings: list[str] = []


class ListPending(Request[dict[str, list[PendingItem]]], frozen=True, tag="pending"):
    owner = "triage"
    catch_up: bool = True  # a client that polls would have proposals raised as they come


class OpenItem(Request[dict[str, object]], frozen=True, tag="item"):
    owner = "triage"
    filename: str


class Promote(Request[Decided], frozen=True, tag="promote"):
    owner = "triage"
    filenames: tuple[str, ...]
    keep: str | None = None
    scope: RuleScope | None = None
    at: datetime | None = None  # the time to stamp, by which its maker can later undo it


class Reject(Request[Decided], frozen=True, tag="reject"):
    owner = "triage"
    filenames: tuple[str, ...]
    reason: str | None = None
    at: datetime | None = None


class Undo(Request[Decided], frozen=True, tag="undo"):
    """With `decided_at`, only those of the files that still bear that decision's stamp."""

    owner = "triage"
    filenames: tuple[str, ...]
    decided_at: datetime | None = None


class EditItem(Request[None], frozen=True, tag="edit_item"):
    """Reword a pending item, if it is still the `version` that was opened."""

    owner = "triage"
    filename: str
    text: str
    version: str


class Queued(Struct, frozen=True):
    """Without a `filename` nothing waits for the person, for the `reason` given."""

    filename: str | None
    is_new: bool = False
    reason: str | None = None


class ProposeRule(Request[Queued], frozen=True, tag="propose"):
    """`project` is the one in which `quote` was said. None stands for words outside any."""

    owner = "triage"
    text: str
    quote: str
    project: str | None = None


class BrainChanged(Struct, frozen=True):
    pass


# What triage asks of memory.


class ProposalCandidate(Struct, frozen=True):
    proposal: Proposal
    memories: tuple[Memory, ...]
    fingerprint: str


class BestCandidates(StoreRequest[list[ProposalCandidate]], frozen=True):
    """As many as the daily cap leaves room for, and no more than `most`."""

    most: int


class ItemSubject(Struct, frozen=True):
    """The memory that an item is about, and why its claim no longer holds, if it does not."""

    memory: Memory
    retraction: str | None


class GetSubjects(StoreRequest[dict[str, ItemSubject]], frozen=True):
    memories: tuple[str, ...]


class MarkRaised(StoreRequest[None], frozen=True):
    key: str
    fingerprint: str
    is_asked_for: bool = False  # such an item uses up none of the daily cap


class RecordDecisions(StoreRequest[list[str]], frozen=True):
    """Give promotions their effects, or take them back. Each is named for its undoing."""

    promoted: dict[str, Item]
    undone: tuple[str, ...]


class IndexedPages(StoreRequest[list[str]], frozen=True):
    pass


class IndexPages(StoreRequest[None], frozen=True):
    """Make these the only notes at each path."""

    pages: dict[str, list[Draft]]


class ApprovedExclusions(StoreRequest[list[str]], frozen=True):
    pass


Decision = Promote | Reject | Undo
TriageQuestion = ListPending | OpenItem | EditItem | Decision | ProposeRule | CatchUp
TriageMail = TriageQuestion | Proposal | StoreAdvanced | BrainChanged | Tick
