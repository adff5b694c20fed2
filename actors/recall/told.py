"""What each agent has in its context, so that nothing is said to it twice."""

from dataclasses import dataclass, field

from ...messages.deliveries import RecordDelivery
from ...messages.events import SessionEvent, SessionStarted
from ...storage.sqlite.deliveries import ContextTimes

_AGENTS_KEPT = 256


@dataclass
class AgentContext:
    """What the store says of one agent, and what it was told since.

    The next hook can come before memory has committed what the last one was told.
    """

    times: ContextTimes = field(default_factory=ContextTimes)
    told_at: dict[str, float] = field(default_factory=dict)

    def update(self, times: ContextTimes, told_at: dict[str, float]) -> None:
        self.times = ContextTimes(*map(max, self.times, times))
        for memory, at in told_at.items():
            self.told_at[memory] = max(at, self.told_at.get(memory, at))

    def see(self, event: SessionEvent) -> None:
        if isinstance(event, SessionStarted):
            self.update(ContextTimes(event.time, event.time * event.lost_context), {})

    def record(self, block: RecordDelivery) -> None:
        briefed_at = block.at if block.occasion == "session_start" else 0
        self.update(
            ContextTimes(briefed_at=briefed_at), {one.memory: block.at for one in block.lines}
        )

    def knows(self, memory: str) -> bool:
        return memory in self.told_at and self.told_at[memory] >= self.times.lost_at

    def needs_briefing(self, event: SessionEvent) -> bool:
        """At a start, at the first event after an unanswered start, and at a subagent's first."""
        if isinstance(event, SessionStarted):
            return True
        is_new_subagent = event.agent is not None and not self.times.briefed_at
        return is_new_subagent or self.times.briefed_at < self.times.opened_at


class AgentContexts:
    """Those of the agents that were heard from last."""

    def __init__(self) -> None:
        self._contexts: dict[tuple[str, str], AgentContext] = {}

    def of(self, event: SessionEvent) -> AgentContext:
        if event.session is None:
            return AgentContext()
        key = event.session, event.agent or ""
        context = self._contexts[key] = self._contexts.pop(key, AgentContext())
        if len(self._contexts) > _AGENTS_KEPT:
            del self._contexts[next(iter(self._contexts))]
        return context
