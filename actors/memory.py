"""The only writer of the database. It answers a message only after the commit."""

from collections import Counter
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, TypeVar

import trio
from msgspec.structs import replace

from ..adapters.runtime import Worker, background, now
from ..base.errors import RiffleError
from ..domain.health.tally import count_folders, tallied
from ..messages.channels import BATCH, CAPACITY, Inbox, Latest
from ..messages.deliveries import RecordDelivery
from ..messages.events import FileChanged
from ..messages.forgetting import WipePages
from ..messages.health import GetSourceCounts, MemoryStatus, SourceCounts
from ..messages.learning import StepsRecorded
from ..messages.memories import StoreAdvanced
from ..messages.pipeline import InvalidInput, Judged, Rejection
from ..messages.ports import Ports
from ..messages.projects import ProjectMap
from ..messages.requests import Reply, Request, StoreRequest
from ..messages.supervision import Insight, InsightUpdate, Tick
from ..messages.triage import Proposal
from ..messages.watching import LastCommit, SeenUntil
from ..storage.database_files import Overwritten
from ..storage.sqlite.database import Outage
from ..storage.sqlite.writer import StoreWriter

T = TypeVar("T")
_EventMail = Judged | InvalidInput
_Notice = InsightUpdate | Proposal | RecordDelivery | SeenUntil | LastCommit
MemoryMail = _EventMail | StoreRequest[Any] | _Notice | GetSourceCounts | WipePages | Tick

_RETRY_SECONDS = (0.05, 0.2, 0.5, 1.0)
_LOOK_SECONDS = 3


class MemoryPorts(Ports, frozen=True):
    sequence: Latest[StoreAdvanced]
    steps_recorded: Latest[StepsRecorded]
    projects: Latest[ProjectMap]
    restart: Callable[[], None]
    holds_home: Callable[[], bool]


async def memory(inbox: Inbox[MemoryMail], ports: MemoryPorts) -> None:
    committer = _Committer(inbox, ports)
    try:
        await committer.commit(committer.writer.open)
        async with background() as tasks:
            tasks.start_soon(committer.watch_files)
            await _commit_batches(inbox, committer)
    finally:
        with trio.CancelScope(shield=True):
            await committer.worker.run(committer.writer.close, now())


async def _commit_batches(inbox: Inbox[MemoryMail], committer: "_Committer") -> None:
    most = BATCH
    while batch := await inbox.batch(most):
        # Noise costs little but its commit, so a flood of it goes in larger batches.
        most = CAPACITY if all(map(_is_noise, batch)) else BATCH
        # Events share a transaction. Each request has its own, so it can be refused alone.
        events: list[_EventMail] = []
        for mail in batch:
            if isinstance(mail, _EventMail):
                events.append(mail)
            else:
                await committer.record(events)
                events = []
                await committer.serve(mail)
        await committer.record(events)


def _is_noise(mail: MemoryMail) -> bool:
    return isinstance(mail, Judged) and isinstance(mail.judgement, Rejection)


class _Committer:
    """Runs the writer in a thread, waits out its outages, and reports each commit."""

    def __init__(self, inbox: Inbox[MemoryMail], ports: MemoryPorts) -> None:
        self._inbox, self._ports = inbox, ports
        self.worker, self.writer = Worker(), StoreWriter(ports.home, ports.settings)
        self._noise_by_folder: Counter[str] = Counter()

    async def watch_files(self) -> None:
        """A commit notices a deleted database. This does when nothing is being committed."""
        while True:
            await trio.sleep(_LOOK_SECONDS)
            if not self.writer.are_files_in_place():
                self._inbox.announce(Tick())

    async def record(self, events: Sequence[_EventMail]) -> None:
        if not events:
            return
        outcomes = await self.commit(partial(self.writer.record, events))
        verdicts, noisy_paths, log = [], [], self._ports.log
        for mail, outcome in zip(events, outcomes, strict=True):
            if not mail.reply.is_given:  # a crash upstream sends the same message twice
                source = mail.event.type if isinstance(mail, Judged) else "invalid"
                verdicts.append((source, outcome.verdict))
                mail.reply.answer(outcome)
                if outcome.verdict == "rejected":
                    log.debug("event_rejected", event_id=outcome.event, reason=outcome.reason)
                    if isinstance(mail.event, FileChanged):
                        noisy_paths.append(mail.event.path)
        count_folders(self._noise_by_folder, noisy_paths)
        self._inbox.post(tallied(self._inbox.last_posted(MemoryStatus), verdicts, now()))

    async def serve(self, mail: MemoryMail) -> None:
        if isinstance(mail, GetSourceCounts):
            by_type = self._inbox.last_posted(MemoryStatus).sources
            return mail.reply.answer(SourceCounts(by_type, dict(self._noise_by_folder)))
        work: Callable[[float], Any] = partial(self.writer.serve, mail)
        if isinstance(mail, WipePages):
            work = partial(self.writer.wipe_pages, mail.first)
        elif isinstance(mail, Tick):
            work = self.writer.keep_files
        try:
            answer = await self.commit(work)
        except RiffleError as refusal:
            if not isinstance(mail, Request):
                raise
            mail.reply.fail(refusal)
        else:
            if isinstance(mail, Request):
                reply: Reply[Any] = mail.reply
                reply.answer(answer)

    async def commit(self, work: Callable[[float], T]) -> T:
        """During an outage the work is tried again and again, and senders wait behind it."""
        attempts = 0
        while True:
            try:
                result = await self.worker.run(work, now())
            except Outage as outage:
                if self._ports.holds_home() and isinstance(outage, Overwritten):
                    self._ports.restart()
                self._ports.projects.publish(self.writer.projects)  # readers wait for the first
                if attempts:  # a single failure may be only another program's brief lock
                    message = f"Nothing can be stored: {outage.cause}."
                    self._inbox.degrade(Insight("store_outage", message, outage.remedy))
                await trio.sleep(_RETRY_SECONDS[min(attempts, len(_RETRY_SECONDS) - 1)])
                attempts += 1
            else:
                self._inbox.recover()
                self._report()
                return result

    def _report(self) -> None:
        summary, ports = self.writer.summary(), self._ports
        self._inbox.post(replace(self._inbox.last_posted(MemoryStatus), memories=summary.memories))
        for stored, draft in summary.added:
            ports.log.info("memory_stored", event_id=draft.event, memory=stored, kind=draft.kind)
        ports.projects.publish(self.writer.projects)
        ports.steps_recorded.publish(StepsRecorded(summary.newest_step))
        if summary.wakes_followers:
            last = ports.sequence.value
            ports.sequence.publish(StoreAdvanced(last.sequence + 1 if last else 1))
