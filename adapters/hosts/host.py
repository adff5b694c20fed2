"""What an adapter offers: payloads in, replies out, and its place in the host's settings."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from ...messages.events import AgentEvent
from .event_factory import EventFactory, HostCall, call_of
from .fields import Fields, Unreadable
from .program import Program
from .settings_files import SettingsEdit

Reply = Callable[[str, bool], dict[str, object]]
"""From the text to hand back, and whether to ask the person first, to what the hook prints."""


@dataclass(frozen=True)
class HookInvocation:
    """One run of a hook, with the fields that most hosts name alike."""

    id: str
    at: datetime
    payload: Fields

    @property
    def event(self) -> str:
        return self.payload.name("hook_event_name")

    @property
    def factory(self) -> EventFactory:
        session, agent = self.payload.name("session_id"), self.payload.name("agent_id")
        return EventFactory(session, self.payload.folder("cwd"), self.at, agent=agent)

    @property
    def prompt(self) -> str:
        if not isinstance(self.payload.raw.get("prompt"), str):
            raise Unreadable("it holds no prompt")
        return self.payload.text("prompt")

    @property
    def call(self) -> HostCall:
        if not (tool := self.payload.name("tool_name")):
            raise Unreadable("it names no tool")
        invocation = self.payload.name("tool_use_id") or self.id
        return call_of(invocation, tool, self.payload["tool_input"])


@dataclass(frozen=True)
class FailedCommand:
    """A command that has failed in a person's own shell, which can show them its fix."""

    command: str
    cwd: str


@dataclass(frozen=True)
class HookEvents:
    """The events in one hook payload. `reply` is None where the host takes no context.

    The hand-back answers the events in `answered`. That can include a call's start which an
    earlier hook stored, since some hosts take a warning only with the result.
    """

    events: Sequence[AgentEvent] = ()
    reply: Reply | None = None
    answered: Sequence[AgentEvent] = ()
    failed: FailedCommand | None = None


def answering(reply: Reply, *events: AgentEvent) -> HookEvents:
    """The usual case, in which every event is both stored and answered."""
    return HookEvents(events, reply, events)


def ignored(event: str, known: frozenset[str]) -> HookEvents:
    """No events, for a hook that the host is `known` to have. Any other is unreadable."""
    if event not in known:
        raise Unreadable("its hook_event_name is missing or unknown")
    return HookEvents()


def context_reply(event: str) -> Reply:
    """The reply that Claude Code, Codex and Gemini CLI all take. It never allows or denies."""
    return lambda text, _ask: {
        "hookSpecificOutput": {"hookEventName": event, "additionalContext": text}
    }


@dataclass(frozen=True)
class Host:
    """A coding agent or a shell."""

    name: str
    title: str
    read: Callable[[HookInvocation], HookEvents]
    edits: Callable[[Program], Sequence[SettingsEdit]]  # the one that holds the hooks comes first
    next_step: str
    programs: tuple[str, ...] = ()  # any of these on PATH shows that it is installed
    history: Callable[[], list[Path]] = list  # where it keeps its transcripts
