"""Events: what happened, as a sender tells it."""

from datetime import UTC, datetime
from typing import Annotated, Any, Literal

from msgspec import Meta, Struct

from ..config import limits

Name = Annotated[str, Meta(max_length=limits.NAME_CHARACTERS)]


# How a person's words reached the agent: as a prompt, while refusing a call, while the agent
# worked, in answer to its question, or as the arguments of a slash command.
PromptOccasion = Literal["prompt", "refusal", "queued", "answer", "command"]


class Workspace(Struct, frozen=True, omit_defaults=True):
    """The folder in which a host was started, and what a transcript records of its repository."""

    folder: Name
    main: Name | None = None  # the work tree from which this worktree was added
    remote: Name | None = None
    branch: Name | None = None
    commits: tuple[Name, ...] = ()


class BaseEvent(Struct, frozen=True, kw_only=True, tag_field="type"):
    """`id` and `at` are optional on the wire. Its source fills them before an event travels."""

    id: Name | None = None
    at: datetime | None = None
    session: Name | None = None
    project: Name | None = None  # a folder or a name as it is sent, and the id after perception
    workspace: Workspace | None = None  # used to find the project, and not stored

    @property
    def type(self) -> str:
        return str(self.__struct_config__.tag)

    @property
    def key(self) -> str:
        """The id of an event that is under way."""
        assert self.id is not None
        return self.id

    @property
    def time(self) -> float:
        """The `at` of an event that is under way, in seconds since the epoch."""
        assert self.at is not None
        return self.at.timestamp()


def moment(seconds: float) -> datetime:
    """Seconds since the epoch as a time, which is written out as RFC 3339."""
    return datetime.fromtimestamp(seconds, UTC)


class Statement(BaseEvent, frozen=True, tag="statement"):
    text: str
    source: Literal["user", "agent", "hook"] = "user"
    correction_of: Name | None = None
    cwd: Name | None = None  # without `project`, the repository here is the project
    rule: bool = False  # a standing rule, however it is worded
    until: datetime | None = None  # when the rule ends; it implies `rule`


class Turn(BaseEvent, frozen=True, tag="turn"):
    text: str
    speaker: Name | None = None


class FileChanged(BaseEvent, frozen=True, tag="file_changed"):
    path: str
    change: Literal["added", "modified", "deleted"] = "modified"


class SessionEvent(BaseEvent, frozen=True, kw_only=True):
    """Something that a coding agent, or a person in a shell, did in a session."""

    cwd: Name | None = None
    branch: Name | None = None
    host: Name | None = None
    agent: Name | None = None  # a subagent's id


class SessionStarted(SessionEvent, frozen=True, tag="session_started"):
    source: Name | None = None  # startup, resume, clear, compact or subagent

    @property
    def lost_context(self) -> bool:
        """Whether the agent no longer has what it was told before."""
        return self.source in ("clear", "compact")


class Prompt(SessionEvent, frozen=True, tag="prompt"):
    text: str
    occasion: PromptOccasion = "prompt"
    context: Name | None = None  # the question that it answers, or the call that it refuses


class ToolStarted(SessionEvent, frozen=True, tag="tool_started"):
    tool: Name
    invocation: Name | None = None
    input: dict[str, Any] = {}


class ToolFinished(SessionEvent, frozen=True, tag="tool_finished"):
    tool: Name = ""
    invocation: Name | None = None
    input: dict[str, Any] = {}
    ok: bool | None = None  # None where the host does not say
    exit_code: Annotated[int, Meta(ge=-(2**63), le=2**63 - 1)] | None = None
    output: str | None = None
    interrupted: bool = False


class Fault(BaseEvent, frozen=True, tag="fault"):
    actor: Name


AgentEvent = SessionStarted | Prompt | ToolStarted | ToolFinished
Event = Statement | Turn | FileChanged | AgentEvent | Fault
