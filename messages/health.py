"""Health: what each actor adds to `status`, and the insights that metacognition stores."""

from collections.abc import Mapping
from datetime import datetime
from typing import Annotated

from msgspec import Meta, Struct

from .hooks import HookCount
from .requests import Request, StoreQuery, StoreRequest
from .supervision import PostedStatus


class WorkDone(Struct, frozen=True, omit_defaults=True):
    done: int
    total: int
    seconds_left: int | None = None


class VerdictCounts(Struct, frozen=True):
    seen: int = 0
    accepted: int = 0
    rejected: int = 0


class MinuteCounts(Struct, frozen=True):
    at: datetime
    accepted: int
    rejected: int


class GatewayStatus(PostedStatus, frozen=True):
    spooled: int = 0
    skipped_lines: int = 0  # of live transcripts
    hooks: Mapping[str, HookCount] = {}


class WatcherStatus(PostedStatus, frozen=True):
    watched_directories: int = 0
    polled_directories: int = 0
    scan: WorkDone | None = None


class TriageStatus(PostedStatus, frozen=True):
    pending: int = 0


class EmbedderStatus(PostedStatus, frozen=True):
    model: str | None = None
    download: WorkDone | None = None
    embedding: WorkDone | None = None


class MemoryStatus(PostedStatus, frozen=True):
    """The verdicts are this run's: in all, by type of event, and in the latest busy minutes."""

    memories: int = 0
    events: VerdictCounts = VerdictCounts()
    sources: Mapping[str, VerdictCounts] = {}
    timeline: tuple[MinuteCounts, ...] = ()


class SourceCounts(Struct, frozen=True):
    """This run's verdicts by type of event, and its rejected files by folder."""

    by_type: Mapping[str, VerdictCounts]
    noise_by_folder: Mapping[str, int]


class GetSourceCounts(Request[SourceCounts], frozen=True):
    pass


class GetActivity(StoreQuery[list[MinuteCounts]], frozen=True, tag="activity"):
    """The verdicts of every run, in steps of `minutes` from `since`. Quiet steps are left out."""

    since: datetime
    minutes: Annotated[int, Meta(ge=1, le=2**20)] = 1


class StoredInsight(Struct, frozen=True):
    type: str
    message: str
    action: str
    at: datetime
    first_at: datetime


class ListInsights(StoreRequest[dict[str, list[StoredInsight]]], frozen=True, tag="insights"):
    pass


class ReadInsights(StoreQuery[list[StoredInsight]], frozen=True, tag="stored_insights"):
    """As they stand, without having metacognition look again."""
