"""Agents: what is read from their events, what is learned, and what is handed back."""

from math import inf
from typing import Annotated, Literal, NamedTuple

from msgspec import Meta, Struct

from .deliveries import JudgeDelivery, PreviewBriefing
from .events import AgentEvent, ToolFinished
from .memories import Memory
from .recurrence import RecordClaim, ReviewGates
from .reflection import RecordPhrase
from .requests import Request, StoreRequest
from .rules import ParsedRule as ParsedRule
from .triage import Proposal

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


Cause = Literal[
    "blocked",  # by a hook, a sandbox or a server's policy
    "missing program",
    "shell syntax",
    "unknown option",
    "unknown task",  # a subcommand, script, target or skill
    "wrong folder",
    "missing module",
    "setup",  # a version, variable, service or lock file is not as the tool needs it
    "access",
    "request",  # a server turned it down
    "schema",  # a database has no such table or column
    "usage",
    "missing path",
    "too large",
    "protocol",  # the host's own rules for its tools, such as reading a file before editing it
    "repository",  # the state of the work tree or of a branch
    "conflict",
    "test",
    "code",  # a compiler's or linter's finding
    "exception",
    "silent",  # no output is known, as in a person's shell
    "other",
    "near miss",
]


FixKind = Literal[
    "command",  # the work was done in another way
    "remedy",  # something else had to be run first
    "edit",
    "nothing",  # it passed by itself
    "given",  # a person wrote it
]


class Diagnosis(Struct, frozen=True):
    cause: Cause = "other"
    line: str = ""  # the one that says why
    blamed: str = ""  # the program, option, module or path that it names
    is_about_the_line: bool = False  # and not about something that the command went on to run
    advice: str = ""  # a sentence of the output that says what to do


class Call(Struct, frozen=True):
    tool: str
    command: str  # the shell line, or for another tool its name and input
    shell: bool = True
    cwd: str | None = None
    edited: tuple[str, ...] = ()
    path: str = ""  # what a file or search tool was pointed at
    named: tuple[tuple[str, str], ...] = ()  # another tool's short arguments


class CallResult(Struct, frozen=True):
    """How a call ended. Only a failure or a near miss has a text and a signature."""

    nature: ResultKind
    reason: str
    failed: bool = True
    purpose: Purpose = "run"
    text: str = ""  # the command and the telling lines, as they were printed
    marks: tuple[str, ...] = ()  # the telling lines without what varies
    signature: str = ""
    diagnosis: Diagnosis = Diagnosis()
    culprit: tuple[str, ...] = ()  # of the commands on the line, the words of the one that failed
    summary: str = ""  # what failed and why, in one short line
    traits: tuple[str, ...] = ()  # what else says whether it is a lesson
    topic: str = ""  # a digest of the program that failed
    likeness: tuple[str, ...] = ()  # keys that like commands share
    is_about_the_machine: bool = False
    checks: tuple[str, ...] = ()  # the linters' rules that it broke


class Tally(NamedTuple):
    """Something that a session did, which is counted once for that session."""

    kind: str
    name: str
    has_stopped_working: bool = False


class ImportanceParts(Struct, frozen=True):
    """The parts of importance, each from 0 to 1."""

    severity: float = 0.0  # what was at risk
    novelty: float = 0.0  # the share of its telling lines never seen before
    actionability: float = 0.0  # whether it could become a rule
    repetition: float = 0.0
    recency: float = 1.0
    correction: float = 0.0  # whether a fix or a correction is known


class PromptSeen(Struct, frozen=True):
    """The part of a prompt that the person typed, and the rules in that."""

    typed: str
    rules: tuple[ParsedRule, ...]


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


class ErrorLinesSince(StoreRequest[ErrorLines], frozen=True):
    """The normalised error lines of the failures that were stored after `cursor`."""

    cursor: int


class KnownFailure(NamedTuple):
    """A stored failure. `fixed_in` is the session of a fix that is not proven yet."""

    seq: int
    id: str
    text: str
    project: str | None
    session: str | None
    event: str | None
    created_at: float
    importance: int
    occurrences: int
    fix: str | None
    approved: bool
    command_length: int
    last_seen: float
    fixed_at: float | None
    fixed_in: str | None
    is_foldable: bool
    title: str | None
    superseded: bool
    cause: Cause
    chance: float  # that it is a lesson
    sessions: int
    first_seen: float | None
    fix_kind: FixKind | None
    topic: str
    everywhere: bool
    derived: int
    traits: tuple[str, ...]
    parts: ImportanceParts

    @property
    def useful_fix(self) -> str | None:
        """The fix, unless it only names edited files, or today's rules have not found it."""
        return self.fix if self.fix_kind in ("command", "remedy", "given") else None

    @property
    def command(self) -> str:
        return self.text[: self.command_length]

    @property
    def error(self) -> str:
        return self.text[self.command_length + 1 :]


class StepsRecorded(Struct, frozen=True):
    """Memory has committed the steps of agents' sessions up to this seq."""

    seq: int


class StepsLearned(Struct, frozen=True):
    """All that the steps up to this seq teach has been committed."""

    seq: int


class SetFix(Struct, frozen=True):
    """Give a failure its fix, or with no `text` take it away."""

    memory: str
    text: str | None = None
    events: tuple[str, ...] = ()
    at: float | None = None
    unproven_in: str | None = None  # the session, until the failed work is seen to succeed
    kind: FixKind | None = None


class WithdrawFailure(Struct, frozen=True):
    """Take back one occurrence, and with the last the memory."""

    memory: str


class MergeFailures(Struct, frozen=True):
    older: str
    newer: str


class Reassess(Struct, frozen=True):
    """A stored result, as today's rules read it."""

    event: ToolFinished
    scored: ScoredCall


class Classify(Struct, frozen=True):
    """Say whether an outdated failure is a lesson, and leave the memory itself as it was stored."""

    memory: str
    finding: CallResult | None  # None once its call's result is gone
    fix: SetFix | None


LearnedChange = (
    JudgeDelivery
    | SetFix
    | WithdrawFailure
    | MergeFailures
    | Reassess
    | Classify
    | RecordClaim
    | RecordPhrase
    | ReviewGates
    | Proposal
)


class Relearned(Struct, frozen=True):
    results: int  # how many were read; none when there are no more
    last: int
    lessons: int  # how many there were before these


class Relearn(Request[Relearned], frozen=True, tag="relearn"):
    """Learn again from the next stored results after this seq."""

    owner = "learner"
    after: Annotated[int, Meta(ge=0, le=2**62)] = 0


class RelearnRules(StoreRequest[dict[str, int]], frozen=True, tag="relearn_rules"):
    """Read the person's words again. The reply counts the `rules` changed, and all `lessons`."""


class KnownSessions(StoreRequest[dict[str, list[str]]], frozen=True, tag="known_sessions"):
    """The ids of the sessions of which any event is on record."""


class Cursors(Struct, frozen=True):
    """How far the learner has read: the seq of each kind of row, or a vector's revision."""

    step: int = 0
    claim: int = 0
    vector: int = 0
    passage: int = 0


class ApplyChanges(StoreRequest[None], frozen=True):
    """Commit what was learned together with the cursors, so that nothing is learned twice."""

    is_durable = False
    changes: tuple[LearnedChange, ...]
    cursors: Cursors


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

    owner = "recall"
    cwd: str
    session: str | None = None
    command: str | None = None
    unasked: bool = False  # only the fixes that are worth volunteering
    here: str = ""  # the id of the project at `cwd`, which the gateway fills in


RecallQuestion = HandBack | FindFix | PreviewBriefing
