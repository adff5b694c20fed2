"""The only writer of the database. It answers a message only after the commit."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import TypeVar

import trio

from ...adapters.runtime import Worker, background, now
from ...base.errors import RiffleError
from ...domain.health.tally import Tally
from ...messages.channels import BATCH, CAPACITY, Inbox, Latest
from ...messages.mail import MemoryMail
from ...messages.maintenance import Erase, GetSourceTallies, InvalidInput
from ...messages.memories import StoreAdvanced
from ...messages.pipeline import Judged, Rejection
from ...messages.ports import Ports
from ...messages.requests import Request
from ...messages.supervision import Insight, Tick
from ...storage.sqlite.database import Outage
from .writer import StoreWriter

T = TypeVar("T")
_Event = Judged | InvalidInput

_UPKEEP_SECONDS = 3600
_FIRST_UPKEEP_SECONDS = 120
_RETRY_SECONDS = (0.05, 0.2, 0.5, 1.0)


class MemoryPorts(Ports, frozen=True):
    sequence: Latest[StoreAdvanced]


async def memory(inbox: Inbox[MemoryMail], ports: MemoryPorts) -> None:
    writer = _Writer(inbox, ports)
    try:
        await writer.commit(writer.writer.open)
        async with background() as tasks:
            tasks.start_soon(inbox.tick_every, _UPKEEP_SECONDS, _FIRST_UPKEEP_SECONDS)
            most = BATCH
            while batch := await inbox.batch(most):
                # Noise costs little but its commit, so a flood of it goes in larger batches.
                most = CAPACITY if all(map(_is_noise, batch)) else BATCH
                await writer.take(batch)
        with suppress(Outage):  # a service that is only ever run briefly gets its backups here
            await writer.worker.run(writer.writer.back_up, now())
    finally:
        with trio.CancelScope(shield=True):
            await writer.worker.run(writer.writer.close)


def _is_noise(mail: MemoryMail) -> bool:
    return isinstance(mail, Judged) and isinstance(mail.judgement, Rejection)


class _Writer:
    """The Trio half of the actor: it has the writer do the work in a thread, then tells of it."""

    def __init__(self, inbox: Inbox[MemoryMail], ports: MemoryPorts) -> None:
        self._inbox, self._ports = inbox, ports
        self.worker = Worker()
        self.writer = StoreWriter(ports.home, ports.settings)
        earlier = inbox.facts.get("events")
        self._tally = inbox.facts["events"] = earlier if isinstance(earlier, Tally) else Tally()

    async def take(self, batch: Sequence[MemoryMail]) -> None:
        """Events share a transaction. Each request has its own, so it can be refused alone."""
        events: list[_Event] = []
        for mail in batch:
            if isinstance(mail, _Event):
                events.append(mail)
                continue
            await self._settle(events)
            events = []
            match mail:
                case GetSourceTallies():
                    mail.reply.answer(self._tally.by_source())
                case Tick():
                    await self.commit(self.writer.tidy)
                case Erase():
                    await self._answer(mail, self.writer.erase)
                case _:
                    await self._answer(mail, self.writer.serve)
        await self._settle(events)

    async def commit(self, work: Callable[[float], T]) -> T:
        """Through an outage the message is held and tried again, and senders wait behind it."""
        attempts = 0
        while True:
            try:
                result = await self.worker.run(work, now())
            except Outage as outage:
                if attempts:  # once may be only another program's moment with the file
                    message = f"Nothing can be stored: {outage.cause}."
                    self._inbox.degrade(Insight("store_outage", message, outage.remedy))
                await trio.sleep(_RETRY_SECONDS[min(attempts, len(_RETRY_SECONDS) - 1)])
                attempts += 1
            else:
                self._inbox.recover()
                self._publish()
                return result

    async def _settle(self, events: Sequence[_Event]) -> None:
        if not events:
            return
        outcomes = await self.commit(lambda at: self.writer.settle(events, at))
        verdicts, log = [], self._ports.log
        for mail, outcome in zip(events, outcomes, strict=True):
            if not mail.reply.is_given:  # a crash upstream sends the same message twice
                source = mail.event.type if isinstance(mail, Judged) else "invalid"
                verdicts.append((source, outcome.verdict))
                mail.reply.answer(outcome)
                if outcome.verdict == "rejected":
                    log.debug("event_rejected", event_id=outcome.event, reason=outcome.reason)
        self._tally.count(verdicts, now())

    async def _answer(self, mail: T, serve: Callable[[T, float], object]) -> None:
        try:
            answer = await self.commit(lambda at: serve(mail, at))
        except RiffleError as refusal:
            if not isinstance(mail, Request):
                raise
            mail.reply.fail(refusal)
        else:
            if isinstance(mail, Request):
                mail.reply.answer(answer)

    def _publish(self) -> None:
        changes = self.writer.changes()
        self._inbox.facts["memories"] = changes.memories
        for stored, draft in changes.added:
            self._ports.log.info(
                "memory_stored", event_id=draft.event, memory=stored, kind=draft.kind
            )
        if changes.is_news:
            last = self._ports.sequence.value
            self._ports.sequence.publish(StoreAdvanced(last.sequence + 1 if last else 1))
