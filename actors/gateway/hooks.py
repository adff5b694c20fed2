"""Hooks, live from the socket and late from the spool."""

import json
from collections import deque
from collections.abc import Mapping, Sequence
from contextlib import suppress

import trio
from msgspec.structs import replace

from ...adapters.hosts import shells
from ...adapters.hosts.host import FailedCommand, HookEvents
from ...adapters.runtime import Worker, background, now
from ...base.errors import RiffleError
from ...config import limits
from ...messages.events import moment
from ...messages.health import GatewayStatus
from ...messages.hooks import HookCount, HookCounts
from ...messages.learning import FindFix, HandBack
from ...messages.supervision import Insight
from ...storage import hook_counts
from ...storage.spool import Spool
from .connection import ClientGone, Connection
from .intake import EventIntake
from .payloads import HookPayload, parse_request, read_payload, read_spooled
from .projects import with_ids
from .repeats import RepeatFilter
from .transcripts import TranscriptFollower

_FILES_AT_ONCE = 256
_BYTES_AT_ONCE = 8 * limits.MEGABYTE
_LOOK_SECONDS = 30  # a hook says when it has spooled, so this is only for one that could not
_SAVE_SECONDS = 2
_LATE_SECONDS = 1
_LEARNER_SECONDS = 0.08
_SPOOL_FULL = "spool_full"


class HookServer:
    """Commits hooks' payloads, gets each its reply, and counts how often each host's have fired."""

    def __init__(self, intake: EventIntake) -> None:
        self._intake, self._home = intake, intake.ports.home
        self.transcripts = TranscriptFollower(intake)
        self._spool = Spool(self._home.spool)
        self._live, self._late = Worker(), Worker()  # so that a backlog never delays an agent
        self._draining = trio.Lock()
        self._spooled, self._counted = trio.Event(), trio.Event()
        self._recent: deque[str] = deque(maxlen=1024)
        self._repeats = RepeatFilter()

    async def serve(self, line: bytes, connection: Connection) -> None:
        """Answer one hook, whose request line has been read.

        The acknowledgement and the hand-back are a line each, in either order, so that a slow
        commit does not cost the agent its answer, nor a slow search send the payload to the spool.
        """
        request = parse_request(line)
        if request.spooled:
            return self._spooled.set()
        body = await connection.exactly(request.size if request.size <= limits.LINE_BYTES else 0)
        payload = self._repeats.without_twin(await self._live.run(read_payload, request, body))
        sending = trio.Lock()

        async def send(reply: bytes) -> None:
            # A hook that has given up must not cancel the commit, which may be all but done.
            with suppress(ClientGone):
                async with sending:
                    await connection.send(reply + b"\n")

        async def hand_back() -> None:
            if output := await self._output_for(payload.reading, request.at + request.patience):
                await send(b">" + output)

        async with trio.open_nursery() as nursery:
            nursery.start_soon(hand_back)
            # Unacknowledged, it goes to the spool. The limit frees the connection in an outage.
            with suppress(RiffleError), trio.move_on_after(request.patience + _LATE_SECONDS):
                await self._commit([payload])
                await send(b"+")

    async def follow_spool(self) -> None:
        """Drain the spool at the start, and whenever it gains a file."""
        async with background() as tasks:
            tasks.start_soon(self._keep_counts)
            while True:
                self._spooled = trio.Event()
                with suppress(RiffleError):  # the files stay, for the next look
                    await self.drain_spool()
                with trio.move_on_after(_LOOK_SECONDS):
                    await self._spooled.wait()

    async def drain_spool(self) -> None:
        """Return once all that is in the spool now has been committed."""
        async with self._draining:
            await self._loaded_counts()
            try:
                await self._drain()
            except OSError as error:
                message = f"The spool cannot be drained: {error.strerror}."
                action = f"Check the permissions of {self._home.spool}."
                self._intake.inbox.degrade(Insight("spool_unreadable", message, action))
            else:
                self._intake.inbox.recover()

    async def _drain(self) -> None:
        if refused := await self._late.run(self._spool.sweep, now()):
            await self._report_refused(refused)
        waiting = deque(await self._late.run(self._spool.waiting))
        self._post(spooled=len(waiting))
        # What was spooled before a pause waits for its end, or perception would reject it.
        while waiting and (batch := await self._late.run(self._next_batch, waiting, now())):
            await self._commit(list(map(self._repeats.without_twin, batch.values())))
            await self._late.run(self._spool.delete, *batch)
            self._post(spooled=len(waiting))

    def _next_batch(self, waiting: deque[str], at: float) -> dict[str, HookPayload]:
        batch: dict[str, HookPayload] = {}
        room = 0 if self._home.paused else _BYTES_AT_ONCE
        while waiting and room > 0 and len(batch) < _FILES_AT_ONCE:
            name = waiting.popleft()
            room -= self._spool.size_of(name)
            batch[name] = read_spooled(self._spool, name, at)
        return batch

    async def _report_refused(self, refused: int) -> None:
        self._intake.ports.log.warning(_SPOOL_FULL, refused=refused)
        megabytes = limits.SPOOL_BYTES // limits.MEGABYTE
        message = f"The spool reached its limit of {megabytes} MB; hooks refused: {refused:,}."
        action = "Keep the service running, and recover them with `riffle import-transcripts`."
        await self._intake.ports.metacognition.send(Insight(_SPOOL_FULL, message, action))

    async def _output_for(self, reading: HookEvents, deadline: float) -> bytes | None:
        # Past the deadline nobody listens, and what is handed back would be marked as said.
        remaining = deadline - now()
        if reading.failed and self._intake.ports.settings.hooks.shell_hint:
            with trio.move_on_after(max(remaining, 0)), suppress(RiffleError):
                return await self._hint_for(reading.failed)
        if reading.reply is None or remaining <= 0:
            return None
        advice = []
        with trio.move_on_after(remaining) as listening, suppress(RiffleError):
            with trio.move_on_after(remaining / 2):
                await self._intake.wait_for_learner(_LEARNER_SECONDS)
            for event in filter(self._repeats.is_news, reading.answered):
                question = HandBack(event, deadline=listening.deadline)
                if given := await self._intake.ports.recall.ask(question):
                    advice.append(given)
        if not advice:
            return None
        text = "\n".join(given.text for given in advice)
        return json.dumps(reading.reply(text, any(given.ask for given in advice))).encode()

    async def _hint_for(self, failed: FailedCommand) -> bytes | None:
        await self._intake.wait_for_learner(_LEARNER_SECONDS)
        wanted = FindFix(cwd=failed.cwd, command=failed.command, unasked=True)
        known = await self._intake.ports.recall.ask(await with_ids(wanted, self._intake.resolver))
        if known.command and known.fixes and (fix := known.fixes[0].fix):
            return shells.hint(known.command, fix).encode()
        return None

    async def _commit(self, payloads: Sequence[HookPayload]) -> None:
        await self._intake.submit([one for payload in payloads for one in payload.arrivals()])
        counts = dict(await self._loaded_counts())
        for payload in payloads:
            if payload.id in self._recent:  # a slow hook's spooled copy
                continue
            self._recent.append(payload.id)
            self.transcripts.hear(payload)
            before = counts.get(payload.host, HookCount())
            last = max(before.last_fired or "", moment(payload.at).isoformat(timespec="seconds"))
            bad = before.bad + bool(payload.fault)
            counts[payload.host] = HookCount(before.fired + 1, bad, last)
        self._publish(counts)
        self._counted.set()

    async def _loaded_counts(self) -> Mapping[str, HookCount]:
        published = self._intake.ports.hook_counts
        if published.value is None:
            saved = await self._live.run(hook_counts.load, self._home)
            if published.value is None:  # another task may have been quicker
                self._publish(saved)
        return self._intake.inbox.last_posted(GatewayStatus).hooks

    def _publish(self, counts: Mapping[str, HookCount]) -> None:
        self._intake.ports.hook_counts.publish(HookCounts(counts))
        self._post(hooks=counts)

    def _post(self, **fields: object) -> None:
        inbox = self._intake.inbox
        inbox.post(replace(inbox.last_posted(GatewayStatus), **fields))

    async def _keep_counts(self) -> None:
        while True:
            await self._counted.wait()
            try:
                await trio.sleep(_SAVE_SECONDS)
            finally:
                self._counted = trio.Event()
                with trio.CancelScope(shield=True):
                    await self._late.run(hook_counts.save, self._home, await self._loaded_counts())
