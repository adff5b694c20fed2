"""An event on its way: arrived at perception, observed for heuristic, judged for memory.

One `reply` travels with it all the way, and memory answers it after the commit.
"""

from typing import Literal

from msgspec import Struct

from .events import Event
from .learning import AgentEffect, AgentFacts
from .memories import Draft, Outcome
from .requests import Request
from .rules import ParsedRule
from .watching import FileEffect, FileEvent, FileFacts

# A `live` or `scan` event comes from the watcher. Unless it is stored, it leaves no row.
Origin = Literal["injected", "live", "scan"]


class PipelineMessage(Request[Outcome], frozen=True, kw_only=True):
    event: Event | FileEvent
    origin: Origin = "injected"
    receipt: str | None = None
    """Names one sending of the event. The same receipt again gets the first outcome again."""


class Arrived(PipelineMessage, frozen=True, kw_only=True):
    """As it was sent, with its `id` and `at` filled. It may hold secrets."""


class Rejection(Struct, frozen=True):
    reason: str
    importance: int | None = None
    is_recorded: bool = True
    """False where even the event must leave no trace: capture is paused or turned off."""


Facts = Rejection | FileFacts | AgentFacts | None


class Observed(PipelineMessage, frozen=True, kw_only=True):
    """Redacted, with its project found, and with what perception had to read or work out."""

    facts: Facts


class Keep(Struct, frozen=True):
    draft: Draft
    correction_of: str | None = None
    rule: ParsedRule | None = None
    until: float | None = None


class RecordOnly(Struct, frozen=True):
    """Record the event and store nothing."""

    reason: str


Judgement = Rejection | Keep | RecordOnly | FileEffect | AgentEffect


class Judged(PipelineMessage, frozen=True, kw_only=True):
    judgement: Judgement


class InvalidInput(Request[Outcome], frozen=True):
    """Input that is no event. It goes straight to memory, so that `why` can explain it."""

    event: str
    reason: str
