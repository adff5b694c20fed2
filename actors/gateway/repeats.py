"""Drops what hooks report twice, before it is stored or answered."""

from dataclasses import replace

from ...adapters.hosts.host import HookEvents
from ...messages.events import AgentEvent, SessionStarted
from .payloads import HookPayload

_TWIN_SECONDS = 10
_KEPT = 1024


class RepeatFilter:
    """Remembers the latest payloads and compactions.

    With both a plug-in and `setup` in place, a host sends every payload to each. And Gemini CLI's
    last compression is found again by every hook that follows it.
    """

    def __init__(self) -> None:
        self._first: dict[int, tuple[bool, float]] = {}  # by checksum: from a plug-in, and when
        self._compactions: dict[str | None, None] = {}

    def without_twin(self, payload: HookPayload) -> HookPayload:
        """`payload`, emptied if the same bytes have just come by the other route."""
        from_plugin, at = self._first.get(payload.checksum, (payload.from_plugin, payload.at))
        if from_plugin != payload.from_plugin and abs(payload.at - at) < _TWIN_SECONDS:
            return replace(payload, reading=HookEvents(), transcript=None)
        self._first[payload.checksum] = payload.from_plugin, payload.at
        if len(self._first) > _KEPT:
            del self._first[next(iter(self._first))]
        return payload

    def is_news(self, event: AgentEvent) -> bool:
        """False for a compaction that has been answered."""
        if not isinstance(event, SessionStarted) or event.source != "compact":
            return True
        if event.id in self._compactions:
            return False
        self._compactions[event.id] = None
        if len(self._compactions) > _KEPT:
            del self._compactions[next(iter(self._compactions))]
        return True
