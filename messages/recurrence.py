"""What recurs, and how well that is being judged."""

from datetime import datetime
from typing import Annotated

from msgspec import Meta, Struct

from .requests import StoreRequest

SampleSize = Annotated[int, Meta(ge=1, le=1000)]


class GateReport(Struct, frozen=True):
    """`saves` and `boosts` are those of the last 7 days, and `judged` counts canonicals."""

    saves: int
    boosts: int
    rate_holds: bool
    judged: int
    precision: float | None
    precision_holds: bool


class Canonical(Struct, frozen=True):
    """`recurrence_count` includes the boosts that are only recorded so far."""

    id: str
    text: str
    project: str | None
    confidence: float
    recurrence_count: int


class Restatement(Struct, frozen=True, rename={"memory": "from", "canonical": "to"}):
    memory: str
    canonical: str
    text: str
    at: datetime
    applied: bool


class Attention(Struct, frozen=True):
    """`distribution` is how many statements and corrections have each recurrence count."""

    enabled: bool
    boost_rate: float
    gates: GateReport
    distribution: dict[int, int]
    top_canonicals: list[Canonical]
    recent_restates: list[Restatement]


class Pair(Struct, frozen=True):
    """Two stored texts for a person to compare. `id` is the first one's."""

    id: str
    first: str
    second: str
    cosine: float


class AttentionStatus(StoreRequest[Attention], frozen=True, tag="attention_status"):
    pass


class SamplePairs(StoreRequest[dict[str, list[Pair]]], frozen=True, tag="sample_pairs"):
    """Statements at random, each with the closest earlier one that is worded differently."""

    size: SampleSize


class SampleCanonicals(StoreRequest[dict[str, list[Pair]]], frozen=True, tag="sample_canonicals"):
    """Boosted canonicals, the unjudged first, each with its least alike restatement."""

    size: SampleSize


class JudgeCanonical(StoreRequest[GateReport], frozen=True, tag="judge_canonical"):
    id: str
    is_right: bool


class EnableRecurrence(StoreRequest[Attention], frozen=True, tag="enable_recurrence"):
    """Turn recurrence on for this run. The setting decides again at the next start."""


class RecordClaim(Struct, frozen=True, kw_only=True):
    """How a new claim compares with the earlier ones. `restates` has the canonical first."""

    memory: str
    seq: int
    project: str | None
    session: str
    at: float
    is_save: bool  # a note is none, and does not count towards the boost rate
    cluster: str
    words: tuple[int, ...] = ()
    canonical: int | None = None
    nearest: int | None = None
    contradicts: tuple[str, ...] = ()
    restates: tuple[str, ...] = ()


class ReviewGates(Struct, frozen=True):
    """Measure the gates again, and bring their insights up to date."""
