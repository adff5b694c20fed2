"""Carries out `forget` and `redact`, one at a time, and needs no optional actor for it."""

from contextlib import closing, suppress
from typing import TypeVar

import trio
from msgspec.structs import replace

from ..adapters.runtime import Worker, background, now
from ..base.errors import RiffleError
from ..messages.channels import Inbox, Outbox
from ..messages.forgetting import (
    Erase,
    Erasure,
    Forget,
    Forgotten,
    MergeKeywords,
    Redact,
    Redacted,
    WipePages,
)
from ..messages.ports import Ports
from ..messages.search import PurgeIndex
from ..messages.supervision import CatchUp, Insight, InsightCleared, InsightUpdate, Tick
from ..storage.brain.scrubbing import carry_out
from ..storage.copies import erase_from_copies
from ..storage.erasing import ErasurePlan, plan_to_forget, plan_to_redact
from ..storage.erasures import Erasures, new_erasure_id
from ..storage.sqlite.reader import StoreReader
from ..storage.sqlite.traces import Traces, traces_of

T = TypeVar("T")

_RETRY_SECONDS = 300
_READER_SECONDS = 20  # how long wiping waits for a reader of the database to finish
_TRIAGE_SECONDS = 10
_MOST_PASSES = 3


class EraserPorts(Ports, frozen=True):
    triage: Outbox[CatchUp]
    recall: Outbox[PurgeIndex]
    maintenance: Outbox[CatchUp]
    memory: Outbox[Erase | MergeKeywords | WipePages | InsightUpdate]


async def eraser(inbox: Inbox[Forget | Redact | Tick], ports: EraserPorts) -> None:
    work = _Erasing(inbox, ports)
    async with background() as tasks:
        inbox.announce(Tick())  # a kill may have cut an erasure short
        tasks.start_soon(inbox.tick_every, _RETRY_SECONDS)
        async for mail in inbox:
            try:
                if isinstance(mail, Tick):
                    await work.resume()
                elif isinstance(mail, Forget):
                    mail.reply.answer(await work.forget(mail))
                else:
                    mail.reply.answer(await work.redact(mail))
            except (RiffleError, OSError) as error:
                if not isinstance(mail, Tick):
                    mail.reply.fail(error if isinstance(error, RiffleError) else _refusal(error))


class _Erasing:
    def __init__(self, inbox: Inbox[Forget | Redact | Tick], ports: EraserPorts) -> None:
        self._inbox, self._ports, self._run = inbox, ports, Worker().run
        self._record = Erasures(ports.home)

    async def forget(self, request: Forget) -> Forgotten:
        plan = await self._run(plan_to_forget, self._ports.home, request, new_erasure_id(now()))
        if request.dry_run:
            return plan.answer
        return replace(plan.answer, notices=(*plan.answer.notices, *await self._carry_out(plan)))

    async def redact(self, request: Redact) -> Redacted:
        plan = await self._run(plan_to_redact, self._ports.home, new_erasure_id(now()))
        if request.dry_run:
            return plan.answer
        return replace(plan.answer, notices=(*plan.answer.notices, *await self._carry_out(plan)))

    async def resume(self) -> None:
        for erasure in await self._run(self._record.unfinished):
            if traces := await self._run(self._traces_left, erasure):
                await self._erase(erasure, traces)
            await self._wipe(erasure)

    async def _carry_out(self, plan: ErasurePlan[T]) -> list[str]:
        # Pages go first: once a memory is erased, a start after a kill could not find its words.
        await self._run(_change_pages, plan)
        await self._run(self._record.begin, plan.erasure)
        await self._erase(plan.erasure, plan.traces)
        for _ in range(_MOST_PASSES):  # triage may be raising or moving an item meanwhile
            with trio.move_on_after(_TRIAGE_SECONDS), suppress(RiffleError):
                await self._ports.triage.ask(CatchUp())
            if not await self._run(_change_pages, plan):
                break
        return await self._wipe(plan.erasure)

    async def _erase(self, erasure: Erasure, traces: Traces) -> None:
        for step in traces.steps(erasure):
            await self._ports.memory.ask(step)
            self._inbox.count(1)

    async def _wipe(self, erasure: Erasure) -> list[str]:
        try:
            await self._ports.recall.ask(PurgeIndex())
            await self._wipe_database()
            await self._wait_for_backup()
            erasure, notices = await self._run(erase_from_copies, self._ports.home, erasure)
            await self._run(self._record.finish, erasure)
        except (RiffleError, OSError) as error:
            problem = f"its bytes could not yet be wiped: {str(error).rstrip('.')}."
            message, action = f"Something was removed, but {problem}", "Riffle keeps trying."
            await self._ports.memory.send(Insight("wipe_failed", message, action))
            raise RiffleError(f"it is removed, but {problem} {action}") from None
        await self._ports.memory.send(InsightCleared("wipe_failed"))
        return notices

    async def _wipe_database(self) -> None:
        memory, is_first = self._ports.memory, True
        while not await memory.ask(MergeKeywords(is_first)):
            is_first = False
        page, waited = 0, 0.0
        while (following := await memory.ask(WipePages(page))) is not None:
            if following != page:
                page, waited = following, 0
            elif (waited := waited + 0.2) > _READER_SECONDS:
                raise RiffleError("another program is reading the database; close it")
            else:
                await self._wait_for_backup()
                await trio.sleep(0.2)
            self._inbox.count(1)

    async def _wait_for_backup(self) -> None:
        """A backup that is under way holds what is being erased. A parked actor makes none."""
        with suppress(RiffleError):
            await self._ports.maintenance.ask(CatchUp())

    def _traces_left(self, erasure: Erasure) -> Traces | None:
        with closing(StoreReader(self._ports.home.database)) as reader:
            if erasure.id in reader.read(lambda store: store.forgetting.completed()):
                return None
            return reader.read(lambda store: traces_of(store.database, erasure))


def _change_pages(plan: ErasurePlan[T]) -> bool:
    changes = list(plan.page_changes())
    for change in changes:
        carry_out(change)
    return bool(changes)


def _refusal(error: OSError) -> RiffleError:
    return RiffleError(f"{error.filename}: {error.strerror}; mend that and try again")
