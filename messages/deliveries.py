"""Deliveries: what each session was told and why, and what came of it."""

from datetime import date, datetime
from typing import Literal

from msgspec import Struct

from .memories import Limit, Memory
from .requests import Request, StoreRequest

Occasion = Literal["session_start", "prompt", "before_call", "after_failure"]
DeliveryOutcome = Literal["helped", "ignored", "wrong", "unknown"]
Evidence = Literal["fix_tried", "fix_worked", "fix_failed", "failed_anyway", "works_now", "broken"]

OUTCOMES: dict[Evidence | None, DeliveryOutcome] = {
    None: "unknown",
    "fix_tried": "unknown",
    "fix_worked": "helped",
    "fix_failed": "wrong",
    "works_now": "wrong",
    "failed_anyway": "ignored",
    "broken": "ignored",
}


class ToldLine(Struct, frozen=True):
    memory: str
    text: str
    reason: str
    is_broken_rule: bool = False


class RecordDelivery(Struct, frozen=True, kw_only=True):
    """One block of context. That of a session's start is recorded even if it is empty."""

    session: str
    agent: str  # empty for the main agent
    host: str | None
    project: str | None
    occasion: Occasion
    at: float
    invocation: str | None
    tokens: int
    lines: tuple[ToldLine, ...]


class JudgeDelivery(Struct, frozen=True):
    seq: int
    evidence: Evidence


class Delivery(Struct, frozen=True):
    memory: str
    session: str
    agent: str | None
    project: str | None
    occasion: Occasion
    at: datetime
    reason: str
    outcome: DeliveryOutcome
    evidence: Evidence | None
    text: str


class ListDeliveries(StoreRequest[dict[str, list[Delivery]]], frozen=True, tag="told"):
    session: str | None = None
    project: str | None = None
    memory: str | None = None
    limit: Limit = 0


class AgentSession(Struct, frozen=True):
    """`is_live` is false for a session that was only imported, and so could be told nothing."""

    id: str
    host: str | None
    project: str | None
    branch: str | None
    started_at: datetime
    last_at: datetime
    is_live: bool
    tokens: int
    told: int
    helped: int


class ListSessions(StoreRequest[dict[str, list[AgentSession]]], frozen=True, tag="sessions"):
    project: str | None = None
    limit: Limit = 0


class DayStats(Struct, frozen=True):
    day: date
    sessions: int
    tokens: int
    repeats: int


class Stats(Struct, frozen=True, kw_only=True):
    """Of the live sessions that began in the last `days`.

    A repeat is a session's meeting with a failure that an earlier session had met.
    """

    days: float
    sessions: int
    prompts: int
    prompts_answered: int
    tokens: int
    median_tokens: float | None
    most_tokens: int | None
    deliveries: int
    outcomes: dict[DeliveryOutcome, int]
    repeats: int
    repeats_forewarned: int
    daily: list[DayStats]


class GetStats(StoreRequest[Stats], frozen=True, tag="stats"):
    project: str | None = None


class BriefingPreview(Struct, frozen=True):
    memories: list[Memory]
    left_out: list[str]
    text: str
    tokens: int


class PreviewBriefing(Request[BriefingPreview], frozen=True, tag="brief"):
    """What a session that starts in `project` would be told. Nothing is recorded."""

    owner = "recall"
    project: str | None = None
    cwd: str | None = None
    host: str | None = None
