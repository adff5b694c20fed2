"""Follows the transcripts of live sessions, for what hooks never carry.

That is calls which the host rejected, failures of file, search and MCP tools, what the person
types while refusing a call or while the agent works, and the turns of the conversation.
"""

import os
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from math import inf

import trio
from msgspec.structs import replace

from ...adapters.hosts.records import Skipped
from ...adapters.hosts.tail import Found, TranscriptTail
from ...adapters.runtime import Worker
from ...base.decoding import escaped
from ...base.errors import RiffleError
from ...messages.health import GatewayStatus
from ...messages.pipeline import Arrived
from .intake import EventIntake
from .payloads import HookPayload

# A hook's own report of a call is given time to come first. A quiet file is read ever less often.
_SOONEST_SECONDS, _LATEST_SECONDS = 1, 60
_TURN_OVER_SECONDS = 120
_QUIET_SECONDS = 3600
_TRANSCRIPTS_KEPT = 128
_EVENT_IDS_KEPT = 8192


@dataclass
class _Followed:
    tail: TranscriptTail
    active_at: float = 0
    due: float = inf


class TranscriptFollower:
    """Reads each transcript soon after a hook names it, and on until it has gone quiet."""

    def __init__(self, intake: EventIntake) -> None:
        self._intake, self._home = intake, intake.ports.home
        self._worker, self._reading = Worker(), trio.Lock()
        self._followed: dict[str, _Followed] = {}
        self._from_hooks: dict[str | None, None] = {}  # ids, oldest first
        self._nap = trio.CancelScope()

    def hear(self, payload: HookPayload) -> None:
        """Note a hook whose events are committed."""
        if not (path := payload.transcript):
            return
        events, now = payload.reading.events, trio.current_time()
        followed = self._followed.pop(path, None) or _Followed(TranscriptTail(path, events[0]))
        followed.active_at, followed.due = now, min(followed.due, now + _SOONEST_SECONDS)
        self._followed[path] = followed
        self._nap.deadline = min(self._nap.deadline, followed.due)
        self._from_hooks |= dict.fromkeys(event.id for event in events)
        if len(self._followed) > _TRANSCRIPTS_KEPT:
            del self._followed[next(iter(self._followed))]
        while len(self._from_hooks) > _EVENT_IDS_KEPT:
            del self._from_hooks[next(iter(self._from_hooks))]

    async def run(self) -> None:
        while True:
            due = min((followed.due for followed in self._followed.values()), default=inf)
            with trio.CancelScope(deadline=due) as self._nap:
                await trio.sleep_forever()
            await self.read(until=trio.current_time())

    async def read(self, until: float = inf) -> None:
        """Return once the transcripts that are due by `until` have been read and committed."""
        async with self._reading:
            for path, followed in list(self._followed.items()):
                if followed.due > until:
                    continue
                try:
                    while (
                        found := await self._worker.run(self._unpaused, followed.tail.read)
                    ) is not None:
                        await self._submit(path, found)
                        followed.active_at = trio.current_time()
                    if trio.current_time() > followed.active_at + _TURN_OVER_SECONDS:
                        held = await self._worker.run(self._unpaused, followed.tail.end_turn)
                        await self._submit(path, held or [])
                except RiffleError:  # those lines are lost to this tail, so the next starts over
                    self._followed.pop(path, None)
                quiet = trio.current_time() - followed.active_at
                wait = min(max(quiet, _SOONEST_SECONDS), _LATEST_SECONDS)
                followed.due = trio.current_time() + wait if quiet < _QUIET_SECONDS else inf

    def _unpaused(self, read: Callable[[], Found | None]) -> Found | None:
        """Whatever predates the last `resume` may be from the pause, and is dropped."""
        if self._home.paused or (found := read()) is None:
            return None
        resumed = -inf
        with suppress(OSError):
            resumed = os.path.getmtime(self._home.resumed_flag)
        return [one for one in found if isinstance(one, Skipped) or one.time >= resumed]

    async def _submit(self, path: str, found: Found) -> None:
        inbox, arrivals = self._intake.inbox, []
        for one in found:
            if not isinstance(one, Skipped):
                if one.id not in self._from_hooks:
                    arrivals.append(Arrived(event=one))
                continue
            status = inbox.last_posted(GatewayStatus)
            inbox.post(replace(status, skipped_lines=status.skipped_lines + 1))
            place = {"path": escaped(path), "line": one.line}
            self._intake.ports.log.info("transcript_line_skipped", **place, cause=one.cause)
        await self._intake.submit(arrivals)
