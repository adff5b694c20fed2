"""Agents: what is read from their events, what is learned, and what is handed back."""

from math import inf
from typing import Literal

from msgspec import Struct

from .events import AgentEvent
from .memories import Memory
from .requests import Request

Purpose = Literal[
    "look",  # reads or prints, and changes nothing
    "move",  # only sets the scene for the next command
    "files",
    "record",  # version control's local bookkeeping
    "fetch",
    "install",
    "prepare",  # starts a service, migrates, configures, generates
    "build",
    "test",
    "lint",
    "deploy",
    "run",
]
ResultKind = Literal[
    "success",
    "interrupted",
    "answer",  # a status that reports a finding, as that of `grep` does
    "slip",
    "transient",
    "failure",
    "near miss",
]


class Call(Struct, frozen=True):
    tool: str
    command: str  # the shell line, or for another tool its name and input
    shell: bool = True
    cwd: str | None = None
    edited: tuple[str, ...] = ()


class CallResult(Struct, frozen=True):
    """How a call ended. Only a failure or a near miss has a text and a signature."""

    nature: ResultKind
    reason: str
    failed: bool = True
    purpose: Purpose = "run"
    text: str = ""  # the command and the telling lines, as they were printed
    marks: tuple[str, ...] = ()  # the telling lines without what varies
    signature: str = ""


class ParsedRule(Struct, frozen=True):
    kind: Literal["correction", "statement"]
    text: str  # the sentence, as it was said
    avoid: str = ""
    prefer: str = ""


class ImportanceParts(Struct, frozen=True):
    """The parts of importance, each from 0 to 1."""

    severity: float = 0.0  # what was at risk
    novelty: float = 0.0  # the share of its telling lines never seen before
    actionability: float = 0.0  # whether it could become a rule
    repetition: float = 0.0
    recency: float = 1.0  # halves every two weeks after it last happened
    correction: float = 0.0  # whether a fix or a correction is known


class PromptSeen(Struct, frozen=True):
    """A person's prompt, and what it lays down."""

    lessons: tuple[ParsedRule, ...]


class CallStarted(Struct, frozen=True):
    call: Call
    hazard: str | None


class CallFinished(Struct, frozen=True):
    call: Call
    finding: CallResult


class ScoredCall(CallFinished, frozen=True):
    parts: ImportanceParts


AgentFacts = PromptSeen | CallStarted | CallFinished
AgentEffect = PromptSeen | CallStarted | ScoredCall


class ErrorLines(Struct, frozen=True):
    marks: list[str]
    cursor: int


class ErrorLinesSince(Request[ErrorLines], frozen=True):
    """The steady lines of the failures that were stored after `cursor`."""

    cursor: int


class RecordDelivery(Struct, frozen=True):
    session: str
    memories: tuple[str, ...]
    afresh: bool = False  # the session lost its context, and with it all that it was told before


class HookContext(Struct, frozen=True):
    text: str
    ask: bool = False


class HandBack(Request[HookContext | None], frozen=True):
    """What to tell an agent at this event, which is as the hook sent it: not yet redacted."""

    event: AgentEvent
    deadline: float = inf
    """On Trio's clock. Later advice reaches nobody, so it does not count as told."""


class KnownFixes(Struct, frozen=True):
    command: str | None  # None when nothing has failed here
    reason: str | None  # why the gate turned that failure away, if it did
    fixes: list[Memory]


class FindFix(Request[KnownFixes], frozen=True, tag="fix"):
    """What fixed `command`, or else the last one that failed in the session or the project."""

    cwd: str
    session: str | None = None
    command: str | None = None


AgentsRequest = RecordDelivery | ErrorLinesSince
RecallQuestion = HandBack | FindFix
COMMANDS: dict[type, str] = {FindFix: "recall"}
