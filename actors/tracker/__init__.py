"""Counts verdicts by prefix, and owns the exclusions and the list of watched folders."""

import math
from collections.abc import Callable
from typing import TypeVar, TypeVarTuple, assert_never

from ...adapters.notification import follow_file
from ...adapters.runtime import Worker, background, now
from ...base.errors import BadInput
from ...domain.watching import insights as watch_insights
from ...domain.watching.rejections import NoisyPrefix, RejectionWindow
from ...messages.channels import Inbox, Latest, Outbox
from ...messages.mail import MemoryMail, MetacognitionMail
from ...messages.memories import StoreAdvanced
from ...messages.ports import Ports
from ...messages.supervision import CatchUp, Tick
from ...messages.triage import ApprovedExclusions, Proposal
from ...messages.watching import (
    AcceptedPrefixes,
    EditExclusions,
    EditRoots,
    Exclusions,
    TrackerCommand,
    Verdicts,
)
from .state import ExclusionState

T = TypeVar("T")
Ts = TypeVarTuple("Ts")

_LAPSE_CHECK_SECONDS = 3600


class _FileTouched:
    """The exclusions file may have been edited."""


TrackerMail = Verdicts | TrackerCommand | StoreAdvanced | Tick | _FileTouched


class TrackerPorts(Ports, frozen=True):
    triage: Outbox[Proposal]
    metacognition: Outbox[MetacognitionMail]
    memory: Outbox[MemoryMail]
    exclusions: Latest[Exclusions]


async def tracker(inbox: Inbox[TrackerMail], ports: TrackerPorts) -> None:
    worker = Worker()
    state = await worker.run(ExclusionState, ports.home, ports.settings, ports.exclusions.value)
    learner = _ExclusionLearner(state, worker, ports, await ports.memory.ask(AcceptedPrefixes()))
    await learner.start()
    async with background() as tasks:
        tasks.start_soon(inbox.tick_every, _LAPSE_CHECK_SECONDS)
        tasks.start_soon(follow_file, ports.home.exclusions, lambda: inbox.announce(_FileTouched()))
        async for mail in inbox:
            match mail:
                case Verdicts():
                    await learner.count(mail)
                    mail.reply.answer(None)
                case Tick():
                    await learner.change(state.review, now())
                case _FileTouched():
                    await learner.change(state.reread, now())
                case CatchUp():
                    await learner.catch_up()
                    mail.reply.answer(None)
                case StoreAdvanced():
                    await learner.hear_of_approvals()
                case EditRoots():
                    mail.reply.answer(await learner.change(state.edit_roots, mail))
                case EditExclusions():
                    await learner.edit(mail)
                case _:
                    assert_never(mail)


class _ExclusionLearner:
    """The Trio half of the actor: it has the state changed in a thread, then tells of it."""

    def __init__(
        self, state: ExclusionState, worker: Worker, ports: TrackerPorts, accepted: list[str]
    ) -> None:
        self._state, self._worker, self._ports = state, worker, ports
        self._limits = ports.settings.tracker
        self._window = RejectionWindow(
            self._limits.threshold, self._limits.window_minutes * 60, accepted
        )
        self._told = state.conditions()
        self._settled: set[str] = set()  # prefixes with nothing more to be done in this run

    async def start(self) -> None:
        self._state.approved = await self._ports.memory.ask(ApprovedExclusions())
        await self.change(self._state.start, self._window.has_accepted, now())

    async def change(self, work: Callable[[*Ts], T], *arguments: *Ts) -> T:
        result = await self._worker.run(work, *arguments)
        self._ports.exclusions.publish(self._state.exclusions)
        for news in self._state.take_news():
            log = self._ports.log.warning if news.is_warning else self._ports.log.info
            log(news.event, **news.fields)
        before, self._told = self._told, self._state.conditions()
        await self._ports.metacognition.send_all(watch_insights.difference(before, self._told))
        return result

    async def count(self, verdicts: Verdicts) -> None:
        """A prefix can lapse, and be learned, by the events' own times."""
        state = self._state
        for verdict in verdicts.accepted:
            self._window.accept(verdict.prefix)
            # It may have been on its way while the prefix was learned. A person's own entry stays.
            if state.lapses.get(verdict.prefix, math.inf) < math.inf:
                await self.change(state.lapse, [verdict.prefix])
        for prefix, event, at in verdicts.rejected_in_applications:
            if at >= state.lapses.get(prefix, math.inf):
                await self.change(state.lapse, [prefix])
            is_open = prefix not in state.lapses and prefix not in self._settled
            if is_open and (noisy := self._window.reject(prefix, event, at)):
                await self._learn(noisy)
        for prefix, event, at in verdicts.rejected_in_projects:
            if prefix not in self._settled and (noisy := self._window.reject(prefix, event, at)):
                self._settled.add(prefix)
                await self._ports.triage.send(watch_insights.suggestion(noisy, state.bases))

    async def hear_of_approvals(self) -> None:
        approved = await self._ports.memory.ask(ApprovedExclusions())
        if approved != self._state.approved:
            self._state.approved = approved
            await self.change(self._state.refresh)

    async def catch_up(self) -> None:
        """Take in a person's decisions and edits, without waiting to be told of them."""
        await self.hear_of_approvals()
        await self.change(self._state.reread, now())

    async def edit(self, request: EditExclusions) -> None:
        await self.catch_up()
        try:
            await self.change(self._state.edit, request, self._window.has_accepted)
        except BadInput as refusal:
            request.reply.fail(refusal)
        else:
            request.reply.answer(self._state.listing())

    async def _learn(self, noisy: NoisyPrefix) -> None:
        if not self._state.spares(noisy.prefix):  # `never` may have been edited just now
            await self.change(self._state.reread, now())
        if self._state.spares(noisy.prefix):
            return
        if self._state.exclusions.learned_this_run < self._limits.max_per_run:
            await self.change(self._state.learn, noisy)
        else:
            self._settled.add(noisy.prefix)
            cap = watch_insights.cap_reached(noisy, self._limits.max_per_run, self._state.bases)
            await self._ports.metacognition.send(cap)
